package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// series is one gauge of one peer.
type series struct {
	by          *match.Peer
	client      *match.Peer // whose gauge it is; nil if the server's own
	actor, name string
}

// reading is one value of a gauge.
type reading struct {
	series
	value float64
	limit float64 // zero if it has none
}

// maxSeries bounds the gauges that a check follows, which may come and go with actors.
const maxSeries = 4096

// onGauge calls run with each reading of the gauges that have a use, and that gauge's note.
// A note starts afresh after a gap or a reconnection.
func onGauge[T any](x exam, use string, run func(reading, *T)) {
	type noted struct {
		note T
		last time.Duration
	}
	notes := map[series]*noted{}
	x.On(func(e *event.Event, c *match.Change) {
		if e.Use != use {
			return
		}
		r := reading{series: series{c.Peer, c.Peer, e.Actor, e.Name}, limit: e.Max.V}
		r.value, _ = e.Value.Float()
		if c.Peer == x.Server {
			r.client = nil
			if e.Client != "" {
				r.client = x.Peer(e.Client)
			}
		}
		if len(notes) == maxSeries {
			clear(notes)
		}
		n := notes[r.series]
		if n == nil || c.Peer.Gap >= n.last || r.client != nil && max(r.client.Joined.Time, r.client.Left.Time) > n.last {
			n = &noted{}
			notes[r.series] = n
		}
		n.last = x.Now.Time
		run(r, &n.note)
	}, event.KindGauge)
}

// aboutGauge starts an occurrence on a gauge.
func (x exam) aboutGauge(at match.Stamp, s series) occurrence {
	o := occurrence{scope: perMatch, at: at, seen: event.Some(x.Now.Tick), client: s.client, actor: s.actor}
	if a := x.Actor(s.actor); a != nil {
		o.name, o.member = a.Name, a.Class.Life
	}
	return o
}

// gaugeName names a gauge in a sentence, as in ana's "snapshots" for Tank.
func gaugeName(t *tally, s series) string {
	name := fmt.Sprintf("%s's %q", capitalName(s.by), s.name)
	if s.client != nil && s.client != s.by {
		name += " of " + s.client.ID
	}
	if s.actor != "" {
		name += " for " + t.label()
	}
	return name
}
