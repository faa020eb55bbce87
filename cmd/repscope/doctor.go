package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay"
)

func newDoctorCommand() *cobra.Command {
	var flags reportFlags
	var files inspector.DoctorOptions
	cmd := &cobra.Command{
		Use:   "doctor FILE...",
		Short: "Name the causes of replication bugs, in one match or a folder",
		Long: `Read the recording once and list what went wrong: to whom, from which tick, on
what evidence, and the usual fix. An error is proved by the recording, a warning
is very likely wrong, and a hint depends on intent. The exit code is 1 if an
error is listed. Checks that lacked the events they need are named on stderr.

Several files, or a folder, are read in parallel. Rows then gain the column file,
and the table gives each finding once, with how many files have it.

--rules adds your own checks, in TOML; 'repscope find --help' has the language:

  [[rule]]
  name  = "dead-heal"
  never = 'was.down && now.hp > was.hp'
  # optional: class, peer, for, level, message

Columns: code, level, tick, actor, client, count, message, evidence, fix, class,
prop, rpc, clients, seen, cause.`,
		Example: `  repscope doctor match.rscope
  repscope doctor match.rscope --where 'level != "hint"' --format json
  repscope doctor match.rscope --from 1:20 --to 1:30 --rules rules.toml
  repscope doctor soak/ --baseline known.json --format junit > report.xml`,
		Args: needInputs,
		RunE: func(cmd *cobra.Command, args []string) error {
			doctor, err := inspector.NewDoctor(files)
			if err != nil {
				return err
			}
			if !namesSeveral(args) {
				defer collectLessOften()()
				return flags.run(cmd, args[0], func(w io.Writer, r *replay.Reader, o inspector.ReportOptions) error {
					return failOnErrors(doctor.Write(cmd.Context(), w, args[0], r, o))
				})
			}
			matches, err := listMatches(cmd, args)
			if err != nil {
				return err
			}
			return flags.runAll(cmd, matches, func(w io.Writer, m inspector.Matches, o inspector.ReportOptions) error {
				return failOnErrors(doctor.WriteAll(cmd.Context(), w, m, o))
			})
		},
	}
	cmd.Flags().StringVar(&flags.format, "format", "table", "table, json, csv or junit")
	completeWith(cmd, "format", "table", "json", "csv", "junit")
	flags.addWhere(cmd)
	flags.addRange(cmd)
	addDoctorFlags(cmd, &files)
	return cmd
}

func addDoctorFlags(cmd *cobra.Command, o *inspector.DoctorOptions) {
	cmd.Flags().StringVar(&o.Rules, "rules", "", "also test the rules in `FILE`")
	cmd.Flags().StringVar(&o.Baseline, "baseline", "", "hide the findings that are in `FILE`, an earlier report as JSON")
}

func failOnErrors(found int, err error) error {
	switch {
	case err != nil || found == 0:
		return err
	case found == 1:
		return checkFailed("found 1 error")
	}
	return checkFailed(fmt.Sprintf("found %d errors", found))
}
