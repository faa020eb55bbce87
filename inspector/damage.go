package inspector

import (
	"context"
	"io"

	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
)

// WriteDamage checks all of r and writes a row for each damaged part. A sound
// recording has no table at all. It ignores o.From and o.To.
func WriteDamage(ctx context.Context, w io.Writer, r *replay.Reader, o ReportOptions) error {
	tick := func(d replay.Damage, tick int64) any {
		if d.Peer == "" {
			return nil // the damage is to the file's structure
		}
		return tick
	}
	rows, err := newRows(w, o, []table.Column[replay.Damage]{
		{Name: "peer", Type: table.ID, Get: func(d replay.Damage) any { return d.Peer }},
		{Name: "from", Title: "from tick", Type: table.Integer, Get: func(d replay.Damage) any { return tick(d, d.From) }},
		{Name: "to", Title: "to tick", Type: table.Integer, Get: func(d replay.Damage) any { return tick(d, d.To) }},
		{Name: "cause", Type: table.Text, Get: func(d replay.Damage) any { return d.Cause }},
	})
	if err != nil {
		return err
	}
	if err := r.Verify(ctx); err != nil {
		return err
	}
	damage := r.Damage()
	if len(damage) == 0 {
		info := r.Info()
		o.note("every check passed: %d events, ticks %d to %d", info.Events, info.FirstTick, info.LastTick)
		if rows.style.Format == table.FormatTable {
			return nil
		}
	}
	return rows.writeAll(damage)
}
