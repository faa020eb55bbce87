package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newPacketsCommand() *cobra.Command {
	var flags reportFlags
	var o inspector.PacketsOptions
	var seq int64
	cmd := &cobra.Command{
		Use:   "packets FILE",
		Short: "List packets and their fates, or open one",
		Long: `List packets with their sizes and fates: acked, lost, received (the sender heard
nothing, but the receiver logged it), or unknown.

Columns: tick, t, from, to, seq, bits, fate, delay, client, direction.
With --seq, each packet is a tree of actor, component, property and call, a row
to a node, with depth, kind, name, actor, class, prop, rpc, bits (inclusive) and
exclusive_bits.`,
		Example: `  repscope packets match.rscope --client ana --from 80s --to 81s
  repscope packets match.rscope --where 'fate == "lost" || bits > 8000'
  repscope packets match.rscope --client ana --direction out --seq 2400`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				if cmd.Flags().Changed("seq") {
					o.Seq = &seq
				}
				return inspector.WritePackets(cmd.Context(), w, r, o)
			})
		},
	}
	flags.add(cmd)
	flags.addRange(cmd)
	addTrafficFlags(cmd, &o.Direction, "both", &o.Client)
	cmd.Flags().Int64Var(&seq, "seq", 0, "show the contents of the packets numbered `N`")
	return cmd
}
