package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func newCutCommand() *cobra.Command {
	var out output
	var from, to string
	cmd := &cobra.Command{
		Use:   "cut FILE --from T --to T -o OUT",
		Short: "Save part of a match as a recording of its own",
		Long: `Save a range of ticks as a clip that opens alone. Ticks and times keep their
numbers. The clip's first tick restates the header, classes, clients, holds and
every peer's state, after a gap that stands for the history left out.`,
		Example: `  repscope cut match.rscope --from 1:20 --to 1:35 -o bug.rscope
  repscope cut match.rscope --from 4000 -o ending.rscope`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return readRecording(cmd, args[0], func(r *replay.Reader) error {
				first, err := inspector.FindTick(r, from)
				if err != nil {
					return fmt.Errorf("--from: %w", err)
				}
				last, err := inspector.FindTick(r, to)
				if err != nil {
					return fmt.Errorf("--to: %w", err)
				}
				if last < first {
					return fmt.Errorf("--from is tick %d, which is after --to, tick %d", first, last)
				}
				return copyTicks(cmd, &out, args[0], r, replay.CopyOptions{From: event.Some(first), To: event.Some(last)})
			})
		},
	}
	cmd.Flags().StringVar(&from, "from", "start", "start at `T`: a tick (1234) or a time (83.5s, 1:23.5)")
	cmd.Flags().StringVar(&to, "to", "end", "stop after `T`: a tick, a time or end")
	out.addFlags(cmd, "write the clip to `OUT`")
	return cmd
}

// copyTicks writes a range of r, the recording at input, to the output.
func copyTicks(cmd *cobra.Command, out *output, input string, r *replay.Reader, o replay.CopyOptions) error {
	bar := newProgress(cmd, cmd.Name())
	defer bar.clear()
	o.Progress = bar.set
	return out.writeRecording(cmd, []string{input}, func(path string) error {
		return replay.Copy(cmd.Context(), path, r, o)
	})
}
