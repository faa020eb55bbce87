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
	var o inspector.TableOptions
	var checks inspector.DoctorOptions
	cmd := &cobra.Command{
		Use:   "export FILE... --format FORMAT -o OUT",
		Short: "Export events, bandwidth, a page, or one table of many matches",
		Long: `Export a recording for other programs.

  events   event lines, which import reads back
  csv      bandwidth: a row for each interval, client, direction, class and item
  parquet  the same rows
  trace    ticks, bandwidth and calls, for Perfetto and Chrome's performance panel
  html     one self-contained page: charts, top spenders, rates and findings

Without --format, the output's extension decides. Without -o, it goes to stdout.

With --table, several files or a folder, it writes one table for all the matches,
as parquet or csv. Each row begins with file, match_id, match and build.`,
		Example: `  repscope export match.rscope --format events -o match.jsonl
  repscope export match.rscope --format csv --every 100ms --from 80s --to 90s -o spike.csv
  repscope export match.rscope --format parquet --where 'class == "Character"' -o pawns.parquet
  repscope export match.rscope -o report.html
  repscope export soak/ --format parquet --table findings -o findings.parquet`,
		Args: needInputs,
		RunE: func(cmd *cobra.Command, args []string) error {
			out.path = cmp.Or(out.path, "-")
			flags.format = strings.ToLower(cmp.Or(flags.format, formatOf(out.path)))
			if flags.format == "parquet" && out.path == "-" && isTerminal(cmd.OutOrStdout()) {
				return errors.New("parquet is binary; add -o FILE, or redirect stdout")
			}
			if o.Every <= 0 {
				return errors.New("--every must be above zero, such as 1s or 100ms")
			}
			if o.Table != "" || o.By != "" || checks != (inspector.DoctorOptions{}) || namesSeveral(args) {
				return exportTable(cmd, args, &flags, &out, o, checks)
			}
			if flags.format == "html" {
				defer collectLessOften()()
			}
			return flags.run(cmd, args[0], func(stdout io.Writer, r *replay.Reader, shared inspector.ReportOptions) error {
				o.ReportOptions = shared
				if out.path == "-" {
					return inspector.Export(cmd.Context(), stdout, r, o.ExportOptions)
				}
				return out.writeStream(cmd, args, func(w io.Writer) error { return inspector.Export(cmd.Context(), w, r, o.ExportOptions) })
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
	cmd.Flags().StringVar(&o.Table, "table", "", "write the table `NAME`: findings, rates, events or bandwidth")
	completeWith(cmd, "table", "findings", "rates", "events", "bandwidth")
	cmd.Flags().StringVar(&o.By, "by", "", "group the table of rates by class, actor or prop")
	completeWith(cmd, "by", "class", "actor", "prop")
	addDoctorFlags(cmd, &checks)
	return cmd
}

func exportTable(cmd *cobra.Command, args []string, flags *reportFlags, out *output, o inspector.TableOptions, checks inspector.DoctorOptions) (err error) {
	if checks != (inspector.DoctorOptions{}) {
		o.Doctor, err = inspector.NewDoctor(checks)
	}
	files, listErr := listMatches(cmd, args)
	if err = cmp.Or(err, listErr); err != nil {
		return err
	}
	return flags.runAll(cmd, files, func(stdout io.Writer, m inspector.Matches, shared inspector.ReportOptions) error {
		o.ReportOptions = shared
		if out.path == "-" {
			return inspector.ExportTable(cmd.Context(), stdout, m, o)
		}
		var partial error // the table of the other files is worth having
		err := out.writeStream(cmd, append(files, checks.Rules, checks.Baseline), func(w io.Writer) error {
			err := inspector.ExportTable(cmd.Context(), w, m, o)
			if unread, ok := errors.AsType[inspector.UnreadError](err); ok && unread.Unread < unread.Files {
				partial, err = err, nil
			}
			return err
		})
		return cmp.Or(err, partial)
	})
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
