package rates

import (
	"context"
	"math"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
)

// addStaleness asks the diff, which knows which write each apply came from.
func (m *meter) addStaleness(ctx context.Context, r *replay.Reader) error {
	roster, err := locate.NewRoster(r)
	if err != nil {
		return err
	}
	to := m.q.Span.To
	if !m.q.Span.Query().To.OK {
		to = math.MaxInt64
	}
	var tick int64
	return diff.Delays(ctx, r, m.q.Span.From, to, func(d diff.Delay) {
		if d.Tick != tick {
			tick = d.Tick
			m.q.Span.Reached(r.TimeOf(tick))
		}
		of := roster.At(d.Actor, d.Tick)
		if m.q.Client != "" && d.Client != m.q.Client || !m.selects(of, d.Prop) {
			return
		}
		if row := m.rows[m.rowName(of, d.Prop)]; row != nil {
			row.Stale.Add(d.Age)
		}
	})
}
