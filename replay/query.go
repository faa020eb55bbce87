package replay

import (
	"context"
	"io/fs"
	"iter"
	"math"
	"slices"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/block"
)

// Query chooses events. The zero Query chooses all, and the narrower a query,
// the less is decoded.
type Query struct {
	From, To event.Opt[int64] // ticks, inclusive
	Peers    []string
	Kinds    []event.Kind
	// Actors chooses these actors' events, in all their lives, and gaps.
	// The empty id stands for the events that name no actor.
	Actors   []string
	NoValues bool // leave each event's Value absent
}

// Events yields the chosen events by tick. Within a tick they come as they
// reached the writer, so times of different peers may be out of order. Each
// peer's events are always in its own order.
//
// Every event has its peer, tick and time. The event belongs to the
// reader: do not change it, and copy it to keep it. Its strings and values may be kept as they are.
// An error, which ends the sequence, is the context's or that of a closed Reader.
func (r *Reader) Events(ctx context.Context, q Query) iter.Seq2[*event.Event, error] {
	return r.events(ctx, q, block.KnownKinds)
}

// events is Events among the given kinds, which may be those of a later release.
func (r *Reader) events(ctx context.Context, q Query, kinds block.Kinds) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		scratch, ok := r.scratches.Get().(*block.Scratch)
		if !ok {
			scratch = new(block.Scratch)
		}
		cursors := r.snapshot.Load().cursors(q, kinds, scratch)
		defer func() {
			r.scratches.Put(scratch)
			for _, c := range cursors {
				c.close()
			}
		}()
		for {
			if err := r.interrupted(ctx); err != nil {
				yield(nil, err)
				return
			}
			if len(cursors) == 0 || !takeTurn(cursors, yield) {
				return
			}
			if cursors[0].status == atEnd {
				cursors[0] = cursors[len(cursors)-1]
				cursors = cursors[:len(cursors)-1]
			}
			siftDown(cursors)
		}
	}
}

// takeTurn yields the first cursor's events until another's is due, or it is time to
// see whether the reading is still wanted. It reports whether yield wants more.
func takeTurn(heap []*cursor, yield func(*event.Event, error) bool) bool {
	const checkEvery = 1024
	c, rival := heap[0], heap[min(1, len(heap)-1)]
	if len(heap) > 2 && heap[2].before(rival) {
		rival = heap[2]
	}
	for range checkEvery {
		if c.status != atChunk && !yield(c.event(), nil) {
			return false
		}
		c.advance()
		if c.status != atEvent || rival.before(c) {
			break
		}
	}
	return true
}

func (r *Reader) interrupted(ctx context.Context) error {
	if r.store.Closed() {
		return fs.ErrClosed
	}
	return ctx.Err()
}

// cursors returns a heap of the peers that have something for q.
func (s *snapshot) cursors(q Query, kinds block.Kinds, scratch *block.Scratch) (cursors []*cursor) {
	filter := block.Filter{Kinds: kinds, Actors: q.Actors, NoValues: q.NoValues, Scratch: scratch}
	if len(q.Kinds) > 0 {
		filter.Kinds &= block.KindsOf(q.Kinds...)
	}
	from, to := int64(math.MinInt64), int64(math.MaxInt64)
	if q.From.OK {
		from = q.From.V
	}
	if q.To.OK {
		to = q.To.V
	}
	for i, p := range s.peers {
		if len(q.Peers) > 0 && !slices.Contains(q.Peers, p.id) {
			continue
		}
		start := uint32(0)
		if from > s.origin.tick {
			start = s.chunkBefore(uint32(i), func(h heading) bool { return s.place(h.last).Tick >= from })
		}
		c := s.newCursor(uint32(i), start, filter, from, to)
		if c.advance(); c.status != atEnd {
			cursors = append(cursors, c)
		}
	}
	slices.SortStableFunc(cursors, func(a, b *cursor) int {
		switch {
		case a.before(b):
			return -1
		case b.before(a):
			return 1
		}
		return 0
	})
	return cursors
}

func (c *cursor) before(other *cursor) bool {
	return c.at.Tick < other.at.Tick || c.at.Tick == other.at.Tick && c.at.Arrival < other.at.Arrival
}

// siftDown restores the heap after its first cursor has moved. It may run once an
// event, where container/heap's indirect calls would cost as much as decoding.
func siftDown(heap []*cursor) {
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if child >= len(heap) || !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
		i = child
	}
}
