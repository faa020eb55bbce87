package doctor

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	// leastWrap is the smallest power of two that is looked at. wideWrap is the least
	// at which its multiples count too, and chance is no explanation for some seconds.
	leastWrap, wideWrap = 1 << 7, 1 << 15
	wideWindow          = 10 * time.Second
)

func counterWrap() *check {
	return &check{
		code: "counter-wrap", level: Error, needs: []need{needViews, needDrops},
		about: "A client began to discard updates at the moment that the tick, or the `seq` of its packets, passed a power of two from 128 up, or a " +
			"multiple of 32,768, or that the `seq` went back to zero from such a power. It had discarded none for 2 s, and does not apply that property again " +
			"within an allowance. Below 32,768 it takes two discards, the first within two ticks and a round trip of at least 150 ms. From there up it takes one, within 10 s.",
		fix: "Compare such counters with serial arithmetic, by the sign of their difference in their own width, or widen them.",
		replaces: []replacement{{[]string{"update-discarded"}, func(this, other *tally) bool {
			return sameClient(this, other) && other.at.Time >= this.at.Time-2*match.MinAllowance
		}}},
		start: func(x exam) {
			w := &wraps{exam: x}
			x.OnTick(w.tick)
			x.On(w.packet, event.KindPacket)
			x.On(w.drop, event.KindDrop)
		},
	}
}

type wraps struct {
	exam
	lastTick int64
	ticks    crossing
	clients  []wrapNote
}

// crossing is a counter passing a power of two. The zero crossing is none.
type crossing struct {
	at      match.Stamp
	counter string
	value   int64
}

type wrapNote struct {
	seq      event.Opt[int64]
	seqs     crossing
	dropped  *match.Stamp // its latest discard
	discards *int64       // since a crossing, while they go on
}

// passed returns the power of two that a counter passes from one value to the next, or 0.
func passed(from, to int64) int64 {
	switch top := int64(1) << bits.Len64(uint64(from)); {
	case top >= leastWrap && (to >= top || to < from/2 && top-from <= 4):
		return top
	case to/wideWrap > from/wideWrap:
		return to / wideWrap * wideWrap
	}
	return 0
}

func (w *wraps) note(client *match.Peer) *wrapNote {
	w.clients = append(w.clients, make([]wrapNote, max(0, client.Index+1-len(w.clients)))...)
	return &w.clients[client.Index]
}

func (w *wraps) tick(tick int64) {
	if value := passed(w.lastTick, tick); value > 0 {
		w.ticks = crossing{match.Stamp{Tick: value, Time: w.Reader.TimeOf(value)}, "the tick", value}
	}
	w.lastTick = tick
}

func (w *wraps) packet(e *event.Event, c *match.Change) {
	if c.Peer != w.Server || !e.Seq.OK {
		return
	}
	n := w.note(c.To)
	if value := passed(n.seq.V, e.Seq.V); n.seq.OK && value > 0 {
		n.seqs = crossing{w.Now, "the seq of its packets", value}
	}
	n.seq = e.Seq
}

func (w *wraps) drop(e *event.Event, c *match.Change) {
	m, now := c.Mirror, w.Now
	if m == nil || c.Peer != m.Peer || !c.Peer.Aligned {
		return
	}
	n := w.note(c.Peer)
	again := n.dropped != nil && now.Time < n.dropped.Time+2*time.Second
	n.dropped = &now
	if again {
		if n.discards != nil {
			*n.discards++
		}
		return
	}
	n.discards = nil
	for _, crossed := range [...]crossing{w.ticks, n.seqs} {
		window := max(c.Peer.RTT, 150*time.Millisecond) + 2*w.Period
		if crossed.value >= wideWrap {
			window = wideWindow
		}
		// The update before must be from before the crossing, and this one from after it.
		if crossed.value > 0 && now.Time <= crossed.at.Time+window && m.Applied && m.Wrote.Time <= crossed.at.Time+c.Peer.Allowance(nil)/2 {
			n.discards = new(int64(1))
			w.suspect(m, crossed, e.Reason, n.discards)
			return
		}
	}
}

func (w *wraps) suspect(m *match.Mirror, crossed crossing, reason string, discards *int64) {
	o, dropped := about(crossed.at, m.Copy.Actor, m.Property.Member, m.Peer), w.Now
	o.scope, o.seen, o.describe = perMatch, event.Some(dropped.Tick), func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s updates from tick %d, when %s passed %s. %s discarded %s, starting with %s.", t.who("began to discard", "began to discard"),
			t.at.Tick, crossed.counter, text.Count(crossed.value), m.Peer.ID, text.Count(*discards), t.subject())
		return message, []string{when(t.at, "%s passes %d", crossed.counter, crossed.value), when(dropped, "dropped: %s", reason)}
	}
	due := dropped.Time + m.Peer.Allowance(m.Copy.Actor)
	w.At(due, func() {
		if m.Wrote.Time < dropped.Time && (*discards > 1 || crossed.value >= wideWrap) {
			m.Peer.IfWitnessed(crossed.at.Time, min(due, m.Peer.End), func() { w.report(o) })
		}
	})
}
