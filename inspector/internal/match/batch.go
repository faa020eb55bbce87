package match

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// batch is whole ticks of events, on their way from one core to another. That costs by
// the byte, so a common event travels in a twentieth of its size, and most share their values.
type batch struct {
	runs   []run
	briefs []brief
	names  []string // the first is empty
	values []value  // the first is absent
	words  []words
	full   []event.Event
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
	kind               event.Kind
	has                uint8
	actor, prop, other uint16 // in batch.names
	value              int32  // in batch.values
	more               int32  // from 1 in batch.words, or from -1 in batch.full
	seq, number        int64  // the number is bits or of, as no kind has both
}

// What a brief has.
const (
	hasSeq = 1 << iota
	hasBits
	hasOf
	hasFrom // and not to
)

type value struct {
	event.Value
	gist leaf.Gist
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

// packer fills a batch.
type packer struct {
	batch
	tick int // where the latest tick starts among the runs
	// Where a name or a value may be already, by a hash.
	recentNames  [256]uint16
	recentValues [1024]int32
}

func (b *packer) add(e *event.Event) {
	n, last := len(b.briefs), len(b.runs)-1
	if last < b.tick || b.runs[last].Time != e.Time || !identical(b.runs[last].peer, e.Peer) {
		b.runs, last = append(b.runs, run{Stamp: Stamp{e.Tick, e.Time}, peer: e.Peer, from: n}), last+1
	}
	b.runs[last].to = n + 1
	b.briefs = append(b.briefs, brief{})
	r := &b.briefs[n]
	if !e.Value.IsZero() {
		r.value = b.value(&e.Value)
	}
	if briefKinds>>e.Kind&1 == 0 || len(e.Site)+len(e.Level) > 0 || !e.Path.IsZero() || len(b.names) > math.MaxUint16-3 {
		b.full = append(b.full, *e)
		r.more = -int32(len(b.full))
		return
	}
	r.kind, r.actor, r.prop, r.other = e.Kind, b.name(e.Actor), b.name(e.Prop), b.name(e.To)
	r.seq, r.number, r.has = e.Seq.V, e.Bits.V|e.Of.V, flag(e.Seq.OK, hasSeq)|flag(e.Bits.OK, hasBits)|flag(e.Of.OK, hasOf)
	if e.From != "" {
		r.other, r.has = b.name(e.From), r.has|hasFrom
	}
	if len(e.RPC)+len(e.By)+len(e.ID)+len(e.Text)+len(e.What)+len(e.Reason) > 0 {
		b.words = append(b.words, words{e.RPC, e.ID, e.By, e.Text, e.What, e.Reason, e.CallKind, e.Reliable, e.Recipients})
		r.more = int32(len(b.words))
	}
}

func flag(on bool, bit uint8) uint8 {
	if on {
		return bit
	}
	return 0
}

func (b *packer) name(s string) uint16 {
	if s == "" {
		return 0
	}
	return b.place(s)
}

func (b *packer) place(s string) uint16 {
	at := &b.recentNames[address(s)]
	if int(*at) >= len(b.names) || !identical(b.names[*at], s) {
		*at, b.names = uint16(len(b.names)), append(b.names, s)
	}
	return *at
}

func (b *packer) value(v *event.Value) int32 {
	gist := leaf.GistOf(v)
	at := &b.recentValues[gist.Hash()%uint64(len(b.recentValues))]
	if int(*at) >= len(b.values) || b.values[*at].Value != *v {
		*at, b.values = int32(len(b.values)), append(b.values, value{*v, gist})
	}
	return *at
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
	e.Value = b.values[r.value].Value
	e.Kind, e.Actor, e.Prop, e.To, e.From = r.kind, b.names[r.actor], b.names[r.prop], b.names[r.other], ""
	if r.has&hasFrom != 0 {
		e.To, e.From = "", e.To
	}
	e.Seq, e.Bits, e.Of = event.Opt[int64]{V: r.seq, OK: r.has&hasSeq != 0}, event.Opt[int64]{}, event.Opt[int64]{}
	if r.has&hasBits != 0 {
		e.Bits = event.Some(r.number)
	} else if r.has&hasOf != 0 {
		e.Of = event.Some(r.number)
	}
	return e
}

// sortTick puts the latest tick in order of time. A peer's clock may step back, and
// its lines must not be reordered for that.
func (b *packer) sortTick() {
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

// begin takes the memory of a batch that is done with.
func (b *packer) begin(old batch, size int) {
	b.tick, b.batch = 0, batch{runs: old.runs[:0], briefs: slices.Grow(old.briefs[:0], size+size/2), names: append(old.names[:0], ""),
		values: append(old.values[:0], value{}), words: slices.Grow(old.words[:0], size/4), full: old.full[:0]}
}
