package match

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	// A batch grows to fullBatch events. It starts small, since a seek may want only a few ticks.
	firstBatch, fullBatch = 128, 4096
	// batches hold enough for a pass to go on while the decoder loads every peer's next chunk.
	batches = 16
	// batchTicks ends a batch of few events sooner, since their values may be large.
	batchTicks = 32
	// maxTick bounds the events of one tick that are sorted in memory.
	maxTick = 1 << 15
)

// spare has the memory of batches, since the inspector makes many short passes a second.
var spare = sync.Pool{New: func() any { return new(batch) }}

// ordered yields a query's events by time, while another goroutine decodes the
// next. A recording orders them by tick and then by arrival, which puts one client's
// whole log before the next one's when ticks are few. Each peer keeps its own order.
func (p *Pass) ordered(ctx context.Context, q replay.Query) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		ctx, cancel := context.WithCancel(ctx)
		giveWay := runtime.Gosched
		if p.Unattended {
			giveWay = func() {}
		}
		ready, free := make(chan batch, batches), make(chan batch, batches) // by value, so that no two cores use one cache line
		d := &decoder{ctx: ctx, r: p.Reader, handlers: slices.Clone(p.onDecode[:]), giveWay: giveWay, size: firstBatch, ready: ready, free: free}
		free <- *spare.Get().(*batch)
		taken := 2
		go d.run(q)
		defer func() {
			cancel()
			for b := range ready { // it must be done with the reader before the caller closes that
				spare.Put(&b)
			}
			for len(free) > 0 {
				spare.Put(new(<-free))
			}
		}()
		for b := range ready {
			if b.panic != "" {
				panic(b.panic)
			}
			if !yield(&b) {
				free <- b
				return
			}
			// Giving way just after waking the decoder would swap the two cores.
			giveWay()
			free <- b
			// The lead grows with the pass, so that one which stops early wastes little.
			if taken < batches {
				free <- *spare.Get().(*batch)
				taken++
			}
		}
	}
}

// decoder is the goroutine that reads ahead.
type decoder struct {
	ctx         context.Context
	r           *replay.Reader
	handlers    []func(*event.Event) // by kind
	giveWay     func()
	ready, free chan batch
	packer
	size  int // of the batch, when it is full
	ticks int // in it
}

func (d *decoder) run(q replay.Query) {
	defer func() {
		if p := recover(); p != nil {
			d.panic = fmt.Sprintf("%v\n\n%s", p, debug.Stack())
		}
		d.ready <- d.batch
		close(d.ready)
	}()
	d.begin(*spare.Get().(*batch), d.size)
	err := d.read(q)
	d.sortTick()
	d.err = err
}

func (d *decoder) read(q replay.Query) error {
	tick, count := int64(0), 0
	for e, err := range d.r.Events(d.ctx, q) {
		if err == nil && e.Tick != tick {
			d.sortTick()
			d.ticks++
			tick, count, err = e.Tick, 0, d.pass()
		}
		if err != nil {
			return err
		}
		if run := d.handlers[e.Kind]; run != nil {
			run(e)
		}
		count++
		switch {
		case count <= maxTick:
			d.add(e)
		case count == maxTick+1: // the tick is too long to sort, so it is read again
			d.runs, q.From, q.To = d.runs[:d.tick], event.Some(tick), event.Some(tick)
			if err := d.merge(q); err != nil {
				return err
			}
		}
	}
	return nil
}

// pass hands the batch over if it is large enough. Its events must be in order.
func (d *decoder) pass() error {
	d.tick = len(d.runs)
	if len(d.briefs) < d.size && d.ticks < batchTicks {
		return nil
	}
	d.giveWay()
	select {
	case next := <-d.free:
		d.ready <- d.batch
		d.size, d.ticks = min(max(d.size, 2*len(d.briefs)), fullBatch), 0
		d.begin(next, d.size)
		return nil
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
}

// merge reads each peer on its own, and always takes the earliest event.
func (d *decoder) merge(q replay.Query) error {
	type source struct {
		head *event.Event
		next func() (*event.Event, error, bool)
	}
	var sources []source // the server's first, so that it wins a tie
	for _, p := range d.r.Info().Peers {
		if len(q.Peers) == 0 || slices.Contains(q.Peers, p.ID) {
			own := q
			own.Peers = []string{p.ID}
			next, stop := iter.Pull2(d.r.Events(d.ctx, own))
			defer stop()
			sources = append(sources, source{next: next})
		}
	}
	for len(sources) > 0 {
		first := 0
		for i, s := range sources {
			if s.head == nil || sources[first].head != nil && s.head.Time < sources[first].head.Time {
				first = i
			}
		}
		s := &sources[first]
		if s.head != nil {
			d.add(s.head)
		}
		e, err, ok := s.next()
		if err = cmp.Or(err, d.pass()); err != nil {
			return err
		}
		s.head = e
		if !ok {
			sources = slices.Delete(sources, first, first+1)
		}
	}
	return nil
}
