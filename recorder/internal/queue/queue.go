// Package queue carries events from any number of goroutines to one reader,
// in bounded memory.
package queue

import (
	"slices"
	"sync"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/replay/event"
)

const (
	blockLen = 64
	// maxUnsignalled is the most pushes that pass between signals. Waking a
	// thread costs as much as hundreds of pushes, so the reader polls as well.
	maxUnsignalled = 2048
)

type block [blockLen]event.Event

// Config sizes a Queue.
type Config struct {
	Limit   int  // events
	Reserve int  // events for which memory is allocated at once; the rest when first needed
	Wait    bool // Push waits for room instead of dropping
	// Wake is signalled, without blocking, when there is much to read.
	Wake chan<- struct{}
}

// Queue is a bounded queue of events. An event that finds it full is dropped
// and leaves a gap for its peer, unless the queue waits.
//
// Len, At and Pop belong to the reader. The rest is safe for concurrent use.
type Queue struct {
	config Config
	ring   []*block // event number n is in ring[n/blockLen%len(ring)]

	mu         sync.Mutex
	room       sync.Cond
	head, tail uint64 // numbers of the oldest event and of the next one pushed
	signalled  uint64 // tail at the latest signal
	open       *block // holds event number tail
	free       []*block
	err        error
	losses     []loss         // not yet written as gaps; while there are any, events are dropped
	lossOf     map[string]int // index in losses, by peer
	dropped    int64
	scratch    event.Event
}

// loss is a run of one peer's dropped events.
type loss struct {
	peer        string
	count       int64
	first, last clock.Stamp
}

// New returns an empty queue.
func New(config Config) *Queue {
	config.Limit = max(config.Limit, 8)
	q := &Queue{config: config, ring: make([]*block, config.Limit/blockLen+2), lossOf: map[string]int{}}
	q.room.L = &q.mu
	q.free = make([]*block, 0, len(q.ring))
	for range min(config.Reserve/blockLen, len(q.ring)) {
		q.free = append(q.free, new(block))
	}
	return q
}

// Push copies e into the queue, as seen by peer if it names none. It returns
// e's own fault, or the error given to Fail. Dropping is not an error.
func (q *Queue) Push(e *event.Event, peer string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.config.Wait && q.err == nil && q.spare() == 0 {
		q.wake()
		q.room.Wait()
	}
	if q.err != nil {
		return q.err
	}
	full := q.spare() == 0 || len(q.losses) > 0
	slot := &q.scratch
	if !full {
		slot = q.next()
	}
	// Validating the copy keeps the caller's event off the heap.
	if *slot = *e; slot.Peer == "" {
		slot.Peer = peer
	}
	if err := slot.Validate(); err != nil {
		return err
	}
	if full {
		q.lose(slot)
		return nil
	}
	if slot.Recipients != nil {
		slot.Recipients = slices.Clone(slot.Recipients)
	}
	if slot.Header != nil {
		slot.Header = new(*slot.Header)
	}
	q.commit()
	return nil
}

// AwaitEmpty returns once every event has been popped, or the queue has failed.
func (q *Queue) AwaitEmpty() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && q.head != q.tail {
		q.wake()
		q.room.Wait()
	}
}

func (q *Queue) spare() int { return q.config.Limit - int(q.tail-q.head) }

// next returns the place of the next event, which commit then publishes.
func (q *Queue) next() *event.Event {
	if q.open == nil {
		if n := len(q.free); n > 0 {
			q.open, q.free = q.free[n-1], q.free[:n-1]
		} else {
			q.open = new(block)
		}
		*q.blockOf(q.tail) = q.open
	}
	return &q.open[q.tail%blockLen]
}

func (q *Queue) commit() {
	if q.tail++; q.tail%blockLen == 0 {
		q.open = nil
		if q.tail-max(q.head, q.signalled) >= uint64(min(q.config.Limit/4, maxUnsignalled)) {
			q.signalled = q.tail
			q.wake()
		}
	}
}

func (q *Queue) blockOf(n uint64) **block { return &q.ring[n/blockLen%uint64(len(q.ring))] }

func (q *Queue) wake() {
	select {
	case q.config.Wake <- struct{}{}:
	default:
	}
}

func (q *Queue) lose(e *event.Event) {
	peer := clock.PeerOf(e)
	i, ok := q.lossOf[peer]
	if !ok {
		i, q.lossOf[peer] = len(q.losses), len(q.losses)
		q.losses = append(q.losses, loss{peer: peer, first: clock.StampOf(e), last: clock.StampOf(e)})
		q.wake()
	}
	q.losses[i].count++
	q.losses[i].last.Advance(e)
	q.dropped++
}

// writeGaps ends an overflow once half the queue is free, so that a queue on
// the brink does not alternate events and gaps. A loss that spans time gets a
// second gap at its end, from which later lines inherit their tick and time.
func (q *Queue) writeGaps() {
	if len(q.losses) == 0 || q.spare() < q.config.Limit/2 {
		return
	}
	for len(q.losses) > 0 && q.spare() >= 2 {
		l := q.losses[len(q.losses)-1]
		q.losses = q.losses[:len(q.losses)-1]
		delete(q.lossOf, l.peer)
		*q.next() = l.first.Gap(l.peer, l.count)
		q.commit()
		if l.last != l.first {
			*q.next() = l.last.Gap(l.peer, 0)
			q.commit()
		}
	}
}

// Len returns the number of events that At may be asked for, and whether the
// queue has failed, in which case a length of zero is final.
func (q *Queue) Len() (n int, ended bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.tail - q.head), q.err != nil
}

// Limit returns the most events that the queue holds.
func (q *Queue) Limit() int { return q.config.Limit }

// At returns the i-th oldest event. The reader may change it until it is popped.
func (q *Queue) At(i int) *event.Event {
	n := q.head + uint64(i)
	return &(*q.blockOf(n))[n%blockLen]
}

// Pop removes the n oldest events.
func (q *Queue) Pop(n int) {
	for i := range n {
		e := q.At(i) // let go of what may be large
		e.Value, e.Path, e.Text, e.Recipients, e.Header = event.Value{}, event.Value{}, "", nil, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	end := q.head + uint64(n)
	for b := q.head / blockLen; b < end/blockLen; b++ {
		q.free = append(q.free, *q.blockOf(b * blockLen))
	}
	q.head = end
	q.writeGaps()
	q.room.Broadcast()
}

// Fail makes every Push from now on return err. The first error stays. What
// is already queued can still be read.
func (q *Queue) Fail(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err == nil {
		q.err = err
	}
	q.room.Broadcast()
	q.wake()
}

// Dropped returns the number of events dropped so far.
func (q *Queue) Dropped() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dropped
}
