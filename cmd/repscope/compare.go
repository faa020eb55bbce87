package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newCompareCommand() *cobra.Command {
	var flags reportFlags
	var maxGrowth string
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Show what grew, what shrank and which findings are new in B",
		Long: `Set two recordings side by side: bandwidth in all, by class and by item; rates
and staleness by class; and findings. Bandwidth is in bits a second for each
connected client, so matches of different lengths and sizes compare.

Columns: measure, name, a, b, change ((b - a) / a), status, detail.
In --where, terms on client, direction, class, actor, kind, prop and rpc choose
what is measured, also for --max-growth; other terms choose rows.`,
		Example: `  repscope compare before.rscope after.rscope
  repscope compare before.rscope after.rscope --where 'status == "new" || change > 0.2'
  repscope compare before.rscope after.rscope --max-growth 10%   # exit 1 if exceeded`,
		Args: needArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var o inspector.CompareOptions
			if cmd.Flags().Changed("max-growth") {
				share, err := parsePercent(maxGrowth)
				if err != nil {
					return fmt.Errorf("--max-growth %q: %w", maxGrowth, err)
				}
				o.MaxGrowth = &share
			}
			defer collectLessOften()()
			return readRecording(cmd, args[0], func(a *replay.Reader) error {
				return flags.run(cmd, args[1], func(w io.Writer, b *replay.Reader, shared inspector.ReportOptions) error {
					o.ReportOptions = shared
					return inspector.WriteCompare(cmd.Context(), w, a, b, o)
				})
			})
		},
	}
	flags.add(cmd)
	flags.addRange(cmd)
	cmd.Flags().StringVar(&maxGrowth, "max-growth", "", "exit 1 if a client's mean bandwidth grew by more than `PERCENT`, such as 10%")
	return cmd
}

// parsePercent returns a share of one. It insists on the sign, since a gate must
// not have to guess whether 0.5 is a half or half a percent.
func parsePercent(s string) (float64, error) {
	number, signed := strings.CutSuffix(strings.TrimSpace(s), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(percent) || math.IsInf(percent, 0) || percent < 0 || !signed && percent != 0 {
		return 0, errors.New("give a percentage of zero or more, such as 10%")
	}
	return percent / 100, nil
}
