package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newTimelineCommand() *cobra.Command {
	var flags reportFlags
	var o inspector.TimelineOptions
	cmd := &cobra.Command{
		Use:   "timeline FILE --actor A",
		Short: "List one actor's events, on every peer",
		Long: `List one actor's writes, applies, notifies, calls, holds and marks in order, on
every peer. Checks and sends outnumber the rest, so they need --all.

Columns: tick, t, peer, ev, prop, rpc, path, value, detail, life.`,
		Example: `  repscope timeline match.rscope --actor Door_3
  repscope timeline match.rscope --actor '7#2' --prop Stat/CurrentHp --peer ana
  repscope timeline match.rscope --actor 7 --from 80s --to 85s --all`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				return inspector.WriteTimeline(cmd.Context(), w, r, o)
			})
		},
	}
	flags.add(cmd)
	flags.addRange(cmd)
	cmd.Flags().StringVar(&o.Actor, "actor", "", "the actor `A`: an id, a name, or 7#2 for one life")
	cmd.Flags().StringVar(&o.Prop, "prop", "", "only the property `NAME`")
	cmd.Flags().StringVar(&o.Peer, "peer", "", "only what `PEER` saw")
	cmd.Flags().BoolVar(&o.All, "all", false, "include check and send events")
	return cmd
}
