package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newActorsCommand() *cobra.Command {
	var flags reportFlags
	var o inspector.ActorsOptions
	cmd := &cobra.Command{
		Use:   "actors FILE",
		Short: "List the lives of actors",
		Long: `List each life of each actor. An id that is used again after a destroy has
several lives; other commands name one of them as 7#2.

Columns: actor, life, class, name, spawned, destroyed.`,
		Example: `  repscope actors match.rscope
  repscope actors match.rscope --where 'class == "Character"'
  repscope actors match.rscope --peer ana --from 1:00 --to 1:30`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				return inspector.WriteActors(cmd.Context(), w, r, o)
			})
		},
	}
	flags.add(cmd)
	flags.addRange(cmd)
	cmd.Flags().StringVar(&o.Peer, "peer", "server", "list the actors that `PEER` had")
	return cmd
}
