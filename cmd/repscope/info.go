package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newInfoCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "info FILE",
		Short: "Summarise a recording: its size, peers, clocks and level of events",
		Long: `Summarise a recording: its ticks, actors and events, whether it is complete,
each peer's clock offset and how that was found, the level of events that the
game reported, and what the next level would unlock.`,
		Example: `  repscope info match.rscope
  repscope info match.rscope --format json`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				return inspector.WriteInfo(cmd.Context(), w, r, shared)
			})
		},
	}
	flags.add(cmd)
	return cmd
}
