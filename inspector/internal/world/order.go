package world

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// maxBatch bounds the events of one tick that are sorted in memory.
const maxBatch = 1 << 15

// Ordered yields a query's events by time. A recording orders them by tick and
// then by arrival, which puts one client's whole log before the next one's when
// ticks are few and far between. Each peer keeps its own order.
func Ordered(ctx context.Context, r *replay.Reader, q replay.Query) iter.Seq2[*event.Event, error] {
	peers := r.Info().Peers
	if len(peers) < 2 {
		return r.Events(ctx, q)
	}
	return func(yield func(*event.Event, error) bool) {
		var b batch
		var merged event.Opt[int64] // a tick that was too long to sort
		for e, err := range r.Events(ctx, q) {
			switch {
			case err != nil:
				yield(nil, err)
				return
			case merged.OK && e.Tick == merged.V:
				continue
			case len(b.events) > 0 && e.Tick != b.events[0].Tick:
				if !b.flush(yield) {
					return
				}
			case len(b.events) == maxBatch:
				b.events, merged = b.events[:0], event.Some(e.Tick)
				one := q
				one.From, one.To = merged, merged
				if !merge(ctx, r, one, peers, yield) {
					return
				}
				continue
			}
			b.events = append(b.events, *e)
		}
		b.flush(yield)
	}
}

type batch struct {
	events []event.Event
	order  []place
	latest map[string]time.Duration
}

type place struct {
	time  time.Duration
	index int
}

func (b *batch) flush(yield func(*event.Event, error) bool) bool {
	events := b.events
	b.events, b.order = events[:0], b.order[:0]
	sorted := true
	for i := range events {
		b.order = append(b.order, place{events[i].Time, i})
		sorted = sorted && (i == 0 || events[i-1].Time <= events[i].Time)
	}
	if !sorted {
		b.sort(events)
	}
	for _, p := range b.order {
		if !yield(&events[p.index], nil) {
			return false
		}
	}
	return true
}

func (b *batch) sort(events []event.Event) {
	if b.latest == nil {
		b.latest = map[string]time.Duration{}
	}
	clear(b.latest)
	// A peer's clock may step back, and its lines must not be reordered for that.
	for i := 0; i < len(events); {
		peer := events[i].Peer
		latest, ok := b.latest[peer]
		if !ok {
			latest = events[i].Time
		}
		for ; i < len(events) && events[i].Peer == peer; i++ {
			latest = max(latest, events[i].Time)
			b.order[i].time = latest
		}
		b.latest[peer] = latest
	}
	slices.SortFunc(b.order, func(x, y place) int {
		if x.time != y.time {
			return cmp.Compare(x.time, y.time)
		}
		return x.index - y.index
	})
}

// merge reads each peer on its own and always yields the earliest event.
func merge(ctx context.Context, r *replay.Reader, q replay.Query, peers []replay.Peer, yield func(*event.Event, error) bool) bool {
	type source struct {
		head *event.Event
		next func() (*event.Event, error, bool)
	}
	var sources []source
	for _, p := range peers {
		if len(q.Peers) > 0 && !slices.Contains(q.Peers, p.ID) {
			continue
		}
		own := q
		own.Peers = []string{p.ID}
		next, stop := iter.Pull2(r.Events(ctx, own))
		defer stop()
		e, err, ok := next()
		if err != nil {
			yield(nil, err)
			return false
		}
		if ok {
			sources = append(sources, source{e, next})
		}
	}
	for len(sources) > 0 {
		first := 0
		for i, s := range sources {
			if t := sources[first].head.Time; s.head.Time < t || s.head.Time == t && s.head.Peer == event.Server {
				first = i
			}
		}
		if !yield(sources[first].head, nil) {
			return false
		}
		e, err, ok := sources[first].next()
		if err != nil {
			yield(nil, err)
			return false
		}
		if sources[first].head = e; !ok {
			sources = slices.Delete(sources, first, first+1)
		}
	}
	return true
}
