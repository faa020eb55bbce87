package feed

import (
	"context"

	"github.com/repscope/repscope/replay/event"
)

const (
	batchEvents = 256     // few enough to stay in a core's cache
	batchBytes  = 1 << 20 // of text, so that long lines make short batches
)

// batch is events read in one go, and what ended the reading, if anything did.
type batch struct {
	events []event.Event
	lines  []int
	err    error
}

// Ahead parses a feed on another goroutine, in batches that it reuses.
type Ahead struct {
	ctx         context.Context
	full, empty chan *batch
	current     *batch
	next        int // in current
}

// ReadAhead starts reading f, up to depth batches ahead, until ctx ends. The
// caller must leave f alone until [Ahead.Next] has returned f's error.
func ReadAhead(ctx context.Context, f *Feed, depth int) *Ahead {
	a := &Ahead{ctx: ctx, full: make(chan *batch, depth), empty: make(chan *batch, depth), current: &batch{}}
	for range depth - 1 {
		a.empty <- &batch{}
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case b := <-a.empty:
				err := b.fill(f)
				if a.full <- b; err != nil {
					return
				}
			case <-ctx.Done():
			}
		}
	}()
	return a
}

func (b *batch) fill(f *Feed) error {
	if b.events == nil {
		b.events, b.lines = make([]event.Event, batchEvents), make([]int, batchEvents)
	}
	b.events = b.events[:batchEvents]
	n := 0
	for end := f.Offset() + batchBytes; n < batchEvents && f.Offset() < end; n++ {
		if b.err = f.Read(&b.events[n]); b.err != nil {
			break
		}
		b.lines[n] = f.Line()
	}
	clear(b.events[n:]) // their values may be large
	b.events = b.events[:n]
	return b.err
}

// Next returns the next event, which the caller may change and must not keep
// past the next call. The error is [io.EOF] at the end.
func (a *Ahead) Next() (*event.Event, error) {
	for a.next == len(a.current.events) {
		if a.current.err != nil {
			return nil, a.current.err
		}
		a.empty <- a.current
		select {
		case a.current = <-a.full:
			a.next = 0
		case <-a.ctx.Done():
			a.current, a.next = &batch{err: a.ctx.Err()}, 0
		}
	}
	a.next++
	return &a.current.events[a.next-1], nil
}

// Line returns the line of the latest event.
func (a *Ahead) Line() int { return a.current.lines[a.next-1] }
