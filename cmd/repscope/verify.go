package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newVerifyCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check every byte of a recording, and name the damaged ticks",
		Long: `Check and decode all of a recording. Exit 2 if any of it is damaged.

Each row is a peer's lost ticks. A row with no peer is damage to the file's
structure, which itself cost no events.

Columns: peer, from, to, cause.`,
		Example: `  repscope verify match.rscope
  repscope verify match.rscope --format json`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, o inspector.ReportOptions) error {
				return inspector.WriteDamage(cmd.Context(), w, r, o)
			})
		},
	}
	flags.add(cmd)
	return cmd
}
