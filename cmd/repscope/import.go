package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func newImportCommand() *cobra.Command {
	var out output
	var skipBad bool
	cmd := &cobra.Command{
		Use:   "import -o RECORDING FILE...",
		Short: "Make a recording from files of event lines",
		Long: `Make a recording from files of event lines; - is standard input.

A file may be compressed with gzip or zstd, be UTF-16, hold one JSON array, or be
an engine's log with events among its lines. Each file has its own clock, and is
aligned with the server's by packets, else by "start", else by values.`,
		Example: `  repscope import -o match.rscope events.jsonl
  repscope import -o match.rscope server.log ana.log bob.log.gz
  ./game | repscope import -o match.rscope --skip-bad -`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				return fmt.Errorf("no input given; usage: %s", cmd.UseLine())
			}
			return out.writeRecording(cmd, names, func(path string) error { return importFiles(cmd, path, names, skipBad) })
		},
	}
	out.addFlags(cmd, "the recording to write")
	cmd.Flags().BoolVar(&skipBad, "skip-bad", false, "record a gap for a bad line and go on")
	return cmd
}

func importFiles(cmd *cobra.Command, path string, names []string, skipBad bool) error {
	var sources []recorder.Source
	var total int64 // bytes in the regular files
	sized := true
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("%s is given twice", name)
		}
		if name == "-" {
			sources, sized = append(sources, recorder.Source{Name: "stdin", Reader: cmd.InOrStdin()}), false
			continue
		}
		f, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
		}
		defer func() { _ = f.Close() }() // it was only read
		info, err := f.Stat()
		if err != nil {
			return err
		}
		if info.IsDir() {
			return fmt.Errorf("%s is a folder; name the files in it", name)
		}
		if info.Mode().IsRegular() && isRecording(name) {
			return fmt.Errorf("%s is already a recording; 'repscope export --format events' turns it into event lines", name)
		}
		sources = append(sources, recorder.Source{Name: name, Reader: f})
		total, sized = total+info.Size(), sized && info.Mode().IsRegular()
	}
	progress := newProgress(cmd, "importing")
	defer progress.stop()
	err := recorder.Import(cmd.Context(), path, sources, recorder.ImportOptions{
		SkipBad: skipBad,
		Warn: func(err error) {
			progress.clear()
			warn(cmd, "warning: %v", err)
		},
		Progress: func(bytes int64) {
			if sized {
				progress.set(float64(bytes) / float64(total))
			} else {
				progress.setText("%.1f MB", float64(bytes)/1e6)
			}
		},
	})
	if _, ok := errors.AsType[*event.LineError](err); ok {
		return fmt.Errorf("%w; mend the line, or add --skip-bad", err)
	}
	return err
}

func isRecording(path string) bool {
	r, err := replay.Open(path)
	return err == nil && r.Close() == nil
}
