package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server"
)

func newSimulateCommand() *cobra.Command {
	var out output
	var match matchFlags
	cmd := &cobra.Command{
		Use:   "simulate -o FILE",
		Short: "Record a match between bots on the built-in server, in virtual time",
		Long: `Record a match between bots on the built-in server, as fast as it will run.
The same flags always give the same events. One bot joins late and one reconnects.

` + faultsHelp(),
		Example: `  repscope simulate -o match.rscope
  repscope simulate -o cage.rscope --scenario survivor --fault dormant-cage --net average
  repscope simulate -o slow.rscope --scenario ownership --update-hz NetActor=1`,
		Args: needArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := match.parse(cmd)
			if err != nil {
				return err
			}
			if config.Duration <= 0 {
				return fmt.Errorf("--duration is %v; give a time above zero, such as 30s", config.Duration)
			}
			return out.writeRecording(cmd, nil, func(path string) error { return recordSimulation(cmd, path, config) })
		},
	}
	out.addFlags(cmd, "the recording to write")
	match.add(cmd)
	cmd.Flags().IntVar(&match.config.Clients, "clients", 3, "number of bots")
	cmd.Flags().DurationVar(&match.config.Duration, "duration", 30*time.Second, "length of the match")
	return cmd
}

// recordSimulation writes a new recording. A signal ends the match early and keeps what was played.
func recordSimulation(cmd *cobra.Command, path string, config server.Config) error {
	rec, err := recorder.Create(path, recorder.Options{Wait: true})
	if err != nil {
		return err
	}
	bar := newProgress(cmd, "simulating")
	var played time.Duration
	err = server.Simulate(cmd.Context(), config, func(e *event.Event) error {
		if e.Kind == event.KindTick {
			played = e.Time
			bar.set(float64(played) / float64(config.Duration))
		}
		return rec.Record(e)
	})
	bar.stop()
	if errors.Is(err, context.Canceled) {
		warn(cmd, "interrupted; the recording ends after %v of the match", played.Round(time.Millisecond))
		err = nil
	}
	if closeErr := rec.Close(); err == nil {
		err = closeErr
	}
	return err
}
