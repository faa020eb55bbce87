package export

import (
	"context"
	"io"
	"time"

	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/replay"
)

// CSV writes q's bandwidth trace, and returns notes on what the recording lacked.
func CSV(ctx context.Context, w io.Writer, r *replay.Reader, q traffic.Query, every time.Duration) ([]string, error) {
	header := r.Info().Header
	out := table.NewWriter(w, table.Style{Format: table.FormatCSV}, append(traffic.IntervalColumns(),
		table.Column[*traffic.Interval]{Name: "match", Type: table.Name, Get: func(*traffic.Interval) any { return header.Name }},
		table.Column[*traffic.Interval]{Name: "build", Type: table.Name, Get: func(*traffic.Interval) any { return header.Build }},
	))
	notes, err := traffic.Trace(ctx, r, q, every, out.Write)
	if err != nil {
		return nil, err
	}
	return notes, out.Close()
}
