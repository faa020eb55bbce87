package inspector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/digest"
	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/replay"
)

// CompareOptions are the choices of [WriteCompare]. From and To apply to each
// recording. Where works as in [BandwidthOptions].
type CompareOptions struct {
	ReportOptions
	// MaxGrowth, if set, is the share by which a client's mean bandwidth may grow
	// in either direction: 0.1 is 10%. More gives an error that wraps [ErrOverBudget].
	MaxGrowth *float64
}

// WriteCompare writes the bandwidth, rates and findings of a and b side by side.
func WriteCompare(ctx context.Context, w io.Writer, a, b *replay.Reader, o CompareOptions) error {
	style, styleErr := o.style()
	_, where, err := filter.Stages(o.Where, traffic.ItemColumns(), digest.Columns())
	if err = cmp.Or(styleErr, err); err != nil {
		return err
	}
	sides := [2]struct {
		name    string
		r       *replay.Reader
		q       traffic.Query
		profile *digest.Profile
	}{{name: "A", r: a}, {name: "B", r: b}}
	for i, side := range sides {
		if sides[i].q, err = o.trafficQuery(side.r, "", traffic.Both, ""); err != nil {
			return fmt.Errorf("in %s: %w", side.name, err)
		}
	}
	// One pass keeps its second core only half busy.
	sides[0].q.Span.Progress = nil
	done := make(chan error)
	go func() {
		var err error
		sides[0].profile, err = digest.Survey(ctx, a, sides[0].q)
		done <- err
	}()
	sides[1].profile, err = digest.Survey(ctx, b, sides[1].q)
	if err = cmp.Or(<-done, err); err != nil {
		return err
	}
	for _, side := range sides {
		for _, message := range side.profile.Notes {
			o.note("in %s, %s", side.name, message)
		}
	}
	rows := digest.Compare(sides[0].profile, sides[1].profile)
	shown := rows
	if style.Format == table.FormatTable && where == nil {
		shown = slices.DeleteFunc(slices.Clone(rows), digest.Row.Dull)
		if hidden := len(rows) - len(shown); hidden > 0 {
			o.note("left out %s with no change; --format csv has them", text.Plural(int64(hidden), "row"))
		}
	}
	if err := writeFiltered(w, style, digest.Columns(), where, shown); err != nil || o.MaxGrowth == nil {
		return err
	}
	return checkGrowth(rows, *o.MaxGrowth)
}

func checkGrowth(rows []digest.Row, limit float64) error {
	ways := map[digest.Measure]string{digest.Bandwidth: "to", digest.BandwidthIn: "from"}
	var over []string
	checked := false
	for _, row := range rows {
		if ways[row.Measure] == "" || !row.A.OK || !row.B.OK {
			continue
		}
		if checked = true; row.Status() == "new" || row.Change().V > limit {
			over = append(over, fmt.Sprintf("bandwidth %s each client grew from %s to %s (%s)",
				ways[row.Measure], text.BitRate(row.A.V), text.BitRate(row.B.V), row.DescribeChange()))
		}
	}
	switch {
	case !checked:
		return errors.New("growth cannot be checked: both recordings need packet events, or send events with bits")
	case len(over) > 0:
		return fmt.Errorf("%w of %s%% growth: %s", ErrOverBudget, text.Number(100*limit), strings.Join(over, "; "))
	}
	return nil
}
