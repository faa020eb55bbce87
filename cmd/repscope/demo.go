package main

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/server"
)

// demoMatch has faults whose symptoms differ: a value that never arrives, one
// that a client made up, and a call that never runs. docs/tutorial.md walks
// through it.
func demoMatch() server.Config {
	return server.Config{Clients: 3, Duration: 30 * time.Second, Seed: 1, Net: "average", Faults: []string{"dormant-cage", "client-heals", "call-unowned"}}
}

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Simulate a match with a few faults and open it in the inspector",
		Long: `Simulate half a minute of three bots in a game with three replication bugs, and
open the inspector on what the doctor found. Enter shows a finding happen, w
tells why, and ? lists the keys. With no terminal it prints the findings.

The recording is removed afterwards. To keep the same one:

  repscope simulate -o demo.rscope --seed 1 --net average \
    --fault dormant-cage --fault client-heals --fault call-unowned`,
		Example: `  repscope demo`,
		Args:    needArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "repscope-demo-")
			if err != nil {
				return err
			}
			defer func() { _ = os.RemoveAll(dir) }() // the system clears what is left
			path := filepath.Join(dir, "demo.rscope")
			if err := recordSimulation(cmd, path, demoMatch()); err != nil {
				return err
			}
			if isTerminal(cmd.OutOrStdout()) && os.Getenv("TERM") != "dumb" {
				return readRecording(cmd, path, func(r *replay.Reader) error {
					return inspector.Inspect(cmd.Context(), r, inspector.InspectOptions{Findings: true})
				})
			}
			return (&reportFlags{}).run(cmd, path, func(w io.Writer, r *replay.Reader, o inspector.ReportOptions) error {
				_, err := inspector.WriteFindings(cmd.Context(), w, r, o)
				return err
			})
		},
	}
}
