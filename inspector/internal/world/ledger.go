package world

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// checkpoints is about how many a ledger keeps, whatever the match's length.
const checkpoints = 128

// Ledger finds the facts at a tick that a peer's state leaves out: classes,
// connections, holds and gaps. It reads those kinds once and keeps checkpoints.
// The zero Ledger is ready to use, for one recording. It is safe for concurrent use.
type Ledger struct {
	mu    sync.Mutex
	saved []checkpoint // by tick
}

type checkpoint struct {
	tick  int64
	facts []*fact
}

// fact is an event that is still in force. It is immutable.
type fact struct {
	factKey
	Stamp
	order       int64
	text        string
	value       event.Value
	rate, limit event.Opt[float64]
}

type factKey struct {
	kind                event.Kind
	actor, peer, reason string
	prop                string
}

// book is the facts in force, by the actor that they concern; "" for the rest.
type book struct {
	facts map[string]map[factKey]*fact
	order int64
}

func (b *book) put(f *fact) {
	if b.facts[f.actor] == nil {
		b.facts[f.actor] = map[factKey]*fact{}
	}
	b.facts[f.actor][f.factKey], b.order = f, max(b.order, f.order)
}

func (b *book) step(e *event.Event) {
	f := fact{factKey: factKey{kind: e.Kind}, Stamp: Stamp{e.Tick, e.Time}, order: b.order + 1}
	switch {
	case e.Kind == event.KindGap:
		f.peer = e.Peer
	case e.Kind == event.KindLink:
		if f.peer = e.Peer; e.Peer == event.Server {
			f.peer = e.Client
		}
		if old := b.facts[""][f.factKey]; old != nil {
			f.rate, f.limit = old.rate, old.limit
		}
		f.rate, f.limit = cmp.Or(e.RTT, f.rate), cmp.Or(e.Budget, f.limit)
	case e.Peer != event.Server:
		return
	case e.Kind == event.KindClass:
		// A later line adds to an earlier one, unless it only repeats it.
		f.text, f.value, f.rate, f.prop, f.reason = e.Class, e.Value, e.UpdateHz, e.Class, e.Value.String()
		if old := b.facts[""][f.factKey]; old != nil {
			f.rate = cmp.Or(f.rate, old.rate)
		}
	case e.Kind == event.KindJoin:
		f.peer = e.Client
		if b.facts[""][f.factKey] != nil {
			return
		}
	case e.Kind == event.KindLeave:
		f.peer = e.Client
		delete(b.facts[""], factKey{kind: event.KindJoin, peer: e.Client})
		for _, facts := range b.facts {
			maps.DeleteFunc(facts, func(k factKey, _ *fact) bool { return k.kind == event.KindHold && k.peer == e.Client })
		}
	case e.Kind == event.KindHold:
		f.factKey = factKey{event.KindHold, e.Actor, e.To, e.Reason, e.Prop}
		if b.facts[e.Actor][f.factKey] != nil {
			return
		}
	case e.Kind == event.KindRelease && e.Reason != "":
		delete(b.facts[e.Actor], factKey{event.KindHold, e.Actor, e.To, e.Reason, e.Prop})
		return
	case e.Kind == event.KindRelease:
		maps.DeleteFunc(b.facts[e.Actor], func(k factKey, _ *fact) bool { return k.peer == e.To && k.prop == e.Prop })
		return
	default:
		delete(b.facts, e.Actor)
		return
	}
	kept := f
	b.put(&kept)
}

func (b *book) list() []*fact {
	var all []*fact
	for _, facts := range b.facts {
		all = slices.AppendSeq(all, maps.Values(facts))
	}
	slices.SortFunc(all, func(x, y *fact) int { return cmp.Compare(x.order, y.order) })
	return all
}

// at returns the facts in force after a tick, oldest first.
func (l *Ledger) at(ctx context.Context, r *replay.Reader, tick int64) ([]*fact, error) {
	info := r.Info()
	spacing := max((info.End-info.Start)/checkpoints, 5*time.Second)
	q := replay.Query{To: event.Some(tick), Kinds: []event.Kind{event.KindClass, event.KindJoin, event.KindLeave,
		event.KindHold, event.KindRelease, event.KindDestroy, event.KindLink, event.KindGap}}
	b := book{facts: map[string]map[factKey]*fact{}}
	since := info.Start
	if from, ok := l.before(tick); ok {
		if from.tick == tick {
			return from.facts, nil
		}
		for _, f := range from.facts {
			b.put(f)
		}
		q.From, since = event.Some(from.tick+1), r.TimeOf(from.tick)
	}
	var last event.Opt[int64]
	for e, err := range r.Events(ctx, q) {
		if err != nil {
			return nil, err
		}
		if last.OK && e.Tick > last.V && e.Time > since+spacing {
			l.save(checkpoint{e.Tick - 1, b.list()})
			since = e.Time
		}
		b.step(e)
		last = event.Some(e.Tick)
	}
	facts := b.list()
	if r.TimeOf(tick) > since+spacing {
		l.save(checkpoint{tick, facts})
	}
	return facts, nil
}

func (l *Ledger) before(tick int64) (checkpoint, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range slices.Backward(l.saved) {
		if c.tick <= tick {
			return c, true
		}
	}
	return checkpoint{}, false
}

func (l *Ledger) save(c checkpoint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, found := slices.BinarySearchFunc(l.saved, c.tick, func(c checkpoint, tick int64) int { return cmp.Compare(c.tick, tick) }); !found {
		l.saved = slices.Insert(l.saved, i, c)
	}
	// A recording that is still being written would add them for ever.
	if len(l.saved) > 2*checkpoints {
		odd := true
		l.saved = slices.DeleteFunc(l.saved, func(checkpoint) bool { odd = !odd; return odd })
	}
}
