package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newRPCsCommand() *cobra.Command {
	var flags reportFlags
	var o inspector.CallsOptions
	cmd := &cobra.Command{
		Use:   "rpcs FILE",
		Short: "Follow each call to the peers that ran it, or did not",
		Long: `List remote calls in the order made, each with its fate on every peer: ran,
dropped, left-out, lost, in-flight or unknown, with the reason and the delay.

Columns: tick, t, peer, actor, class, rpc, id, kind, reliable, args, fates.`,
		Example: `  repscope rpcs match.rscope --from 80s --to 85s
  repscope rpcs match.rscope --actor 7 --where 'rpc == "ServerAttack"'
  repscope rpcs match.rscope --where 'any(fates, .fate == "dropped")'`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				return inspector.WriteCalls(cmd.Context(), w, r, o)
			})
		},
	}
	flags.add(cmd)
	flags.addRange(cmd)
	cmd.Flags().StringVar(&o.Actor, "actor", "", "only calls on the actor `A`: an id, a name, or 7#2 for one life")
	return cmd
}
