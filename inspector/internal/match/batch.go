package match

import (
	"cmp"
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// batch is whole ticks of events, on their way from one core to another. That costs
// by the byte, so common events travel in a fifth of their size.
type batch struct {
	runs   []run
	briefs []brief
	words  []words
	full   []event.Event
	tick   int // where the latest tick starts among the runs
	err    error
	panic  string
}

// run is consecutive events of one peer at one moment.
type run struct {
	Stamp
	peer     string
	from, to int           // in briefs
	order    time.Duration // its time, unless the peer's clock has stepped back
}

// brief is the fields that most events have.
type brief struct {
	kind                   event.Kind
	hasSeq, hasBits, hasOf bool
	// more is a place, from 1, in batch.words. If it is negative the event is in batch.full.
	more               int32
	actor, prop, other string
	seq, bits, of      int64
	value              event.Value
}

// words are the other fields of most calls, holds and marks.
type words struct {
	rpc, id, by, text, what, reason, callKind string
	reliable                                  event.Opt[bool]
	recipients                                []string
}

// briefKinds have no fields but those of a brief and its words, and a path, site or level.
const briefKinds uint64 = 1<<event.KindSend | 1<<event.KindApply | 1<<event.KindSet | 1<<event.KindSample | 1<<event.KindNotify | 1<<event.KindCheck |
	1<<event.KindPacket | 1<<event.KindRecv | 1<<event.KindAck | 1<<event.KindLost | 1<<event.KindCall | 1<<event.KindExec | 1<<event.KindMark |
	1<<event.KindHold | 1<<event.KindRelease

func (b *batch) add(e *event.Event) {
	n, last := len(b.briefs), len(b.runs)-1
	if last < b.tick || b.runs[last].Time != e.Time || !identical(b.runs[last].peer, e.Peer) {
		b.runs, last = append(b.runs, run{Stamp: Stamp{e.Tick, e.Time}, peer: e.Peer, from: n}), last+1
	}
	if n == cap(b.briefs) {
		b.briefs = slices.Grow(b.briefs, n+firstBatch)
	}
	b.runs[last].to = n + 1
	b.briefs = b.briefs[:n+1]
	r := &b.briefs[n]
	r.kind, r.more, r.actor, r.prop = e.Kind, 0, e.Actor, e.Prop
	r.other = e.To
	if e.From != "" {
		r.other = e.From
	}
	r.seq, r.bits, r.of, r.hasSeq, r.hasBits, r.hasOf = e.Seq.V, e.Bits.V, e.Of.V, e.Seq.OK, e.Bits.OK, e.Of.OK
	r.value = e.Value
	switch {
	case briefKinds>>e.Kind&1 == 0 || len(e.Site)+len(e.Level) > 0 || !e.Path.IsZero():
		b.full = append(b.full, *e)
		r.more = -int32(len(b.full))
	case len(e.RPC)+len(e.By)+len(e.ID)+len(e.Text)+len(e.What)+len(e.Reason) > 0:
		b.words = append(b.words, words{e.RPC, e.ID, e.By, e.Text, e.What, e.Reason, e.CallKind, e.Reliable, e.Recipients})
		r.more = int32(len(b.words))
	}
}

// expand returns r as an event: in plain if it has no words, else in worded, unless it is a full one.
func (b *batch) expand(r *brief, plain, worded *event.Event) *event.Event {
	e := plain
	switch {
	case r.more < 0:
		return &b.full[-r.more-1]
	case r.more > 0:
		w := &b.words[r.more-1]
		e = worded
		e.Peer, e.Tick, e.Time = plain.Peer, plain.Tick, plain.Time
		e.RPC, e.ID, e.By, e.Text, e.What, e.Reason = w.rpc, w.id, w.by, w.text, w.what, w.reason
		e.CallKind, e.Reliable, e.Recipients = w.callKind, w.reliable, w.recipients
	}
	e.Kind, e.Actor, e.Prop, e.To, e.From = r.kind, r.actor, r.prop, r.other, ""
	e.Value = r.value
	if r.kind == event.KindRecv || r.kind == event.KindApply || r.kind == event.KindExec {
		e.To, e.From = "", r.other
	}
	e.Seq.V, e.Bits.V, e.Of.V, e.Seq.OK, e.Bits.OK, e.Of.OK = r.seq, r.bits, r.of, r.hasSeq, r.hasBits, r.hasOf
	return e
}

// sortTick puts the latest tick in order of time. A peer's clock may step back, and
// its lines must not be reordered for that.
func (b *batch) sortTick() {
	runs := b.runs[b.tick:]
	if slices.IsSortedFunc(runs, func(x, y run) int { return cmp.Compare(x.Time, y.Time) }) {
		return
	}
	latest := map[string]time.Duration{}
	for i := range runs {
		r := &runs[i]
		r.order = r.Time
		if at, ok := latest[r.peer]; ok {
			r.order = max(r.Time, at)
		}
		latest[r.peer] = r.order
	}
	slices.SortFunc(runs, func(x, y run) int { return cmp.Or(cmp.Compare(x.order, y.order), x.from-y.from) })
}

// reset empties the batch, with room for about this many events.
func (b *batch) reset(size int) {
	*b = batch{runs: b.runs[:0], briefs: slices.Grow(b.briefs[:0], size+size/2), words: slices.Grow(b.words[:0], size/4), full: b.full[:0]}
}
