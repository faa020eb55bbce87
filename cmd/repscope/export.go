package main

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newExportCommand() *cobra.Command {
	var flags reportFlags
	var out output
	var o inspector.ExportOptions
	cmd := &cobra.Command{
		Use:   "export FILE --format FORMAT -o OUT",
		Short: "Export events, a bandwidth trace or a page to attach to a ticket",
		Long: `Export a recording for other programs.

  events   event lines, which import reads back
  csv      bandwidth: a row for each interval, client, direction, class and item
  parquet  the same rows
  trace    ticks, bandwidth and calls, for Perfetto and Chrome's performance panel
  html     one self-contained page: charts, top spenders, rates and findings

Without --format, the output's extension decides. Without -o, it goes to stdout.`,
		Example: `  repscope export match.rscope --format events -o match.jsonl
  repscope export match.rscope --format csv --every 100ms --from 80s --to 90s -o spike.csv
  repscope export match.rscope --format parquet --where 'class == "Character"' -o pawns.parquet
  repscope export match.rscope -o report.html`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			out.path = cmp.Or(out.path, "-")
			flags.format = strings.ToLower(cmp.Or(flags.format, formatOf(out.path)))
			if flags.format == "parquet" && out.path == "-" && isTerminal(cmd.OutOrStdout()) {
				return errors.New("parquet is binary; add -o FILE, or redirect stdout")
			}
			if o.Every <= 0 {
				return errors.New("--every must be above zero, such as 1s or 100ms")
			}
			return flags.run(cmd, args[0], func(stdout io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				if out.path == "-" {
					return inspector.Export(cmd.Context(), stdout, r, o)
				}
				return out.writeStream(cmd, args, func(w io.Writer) error { return inspector.Export(cmd.Context(), w, r, o) })
			})
		},
	}
	cmd.Flags().StringVar(&flags.format, "format", "", "events, csv, parquet, trace or html")
	completeWith(cmd, "format", "events", "csv", "parquet", "trace", "html")
	flags.addWhere(cmd)
	flags.addRange(cmd)
	out.addFlags(cmd, "write to `OUT`, or - for stdout")
	cmd.Flags().DurationVar(&o.Every, "every", time.Second, "the interval of csv, parquet and trace")
	addTrafficFlags(cmd, &o.Direction, "both", &o.Client)
	return cmd
}

// formatOf guesses an export's format from its file's name.
func formatOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return "csv"
	case ".parquet":
		return "parquet"
	case ".trace", ".json":
		return "trace"
	case ".html", ".htm":
		return "html"
	}
	return "events"
}
