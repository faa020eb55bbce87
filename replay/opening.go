package replay

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Opening yields what stood before q.From, as events: the [Standing] of the match
// and the state of each of q.Peers, with holds and values only for q.Actors. Followed by
// q's own events, they leave a reader as the whole recording would, but for its
// history. It yields nothing if q starts with the recording.
//
// Each event has the tick and time of the one that it restates, so they are not
// in order of time. A peer's latest gap follows the values that it hid, and a
// client that has gone has its leave. The events belong to the reader.
func (r *Reader) Opening(ctx context.Context, q Query) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		if !q.From.OK || q.From.V <= r.Info().FirstTick {
			return
		}
		standing, err := r.checkpoints.at(ctx, r, q.From.V-1)
		if err == nil {
			o := opening{q: q, yield: yield, timeOf: r.TimeOf, stateOf: func(peer string) (*event.State, error) { return r.State(peer, q.From.V-1) }}
			for _, p := range r.Info().Peers {
				o.peers = append(o.peers, p.ID)
			}
			err = o.run(ctx, standing)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

type opening struct {
	peers   []string // the server first
	stateOf func(peer string) (*event.State, error)
	timeOf  func(tick int64) time.Duration
	q       Query
	yield   func(*event.Event, error) bool
	stopped bool
	actors  map[string]bool // q's
}

func (o *opening) wants(actor string) bool { return len(o.actors) == 0 || o.actors[actor] }

func (o *opening) emit(e *event.Event) {
	if !o.stopped && (len(o.q.Kinds) == 0 || slices.Contains(o.q.Kinds, e.Kind)) {
		o.stopped = !o.yield(e, nil)
	}
}

func (o *opening) run(ctx context.Context, standing *Standing) error {
	facts := standing.declarations()
	o.actors = map[string]bool{}
	for _, id := range o.q.Actors {
		o.actors[id] = true
	}
	for _, peer := range o.peers {
		var gap *event.Event
		for _, f := range facts {
			if f.Peer == peer && f.Kind == event.KindGap {
				gap = &f.Event
			} else if f.Peer == peer {
				o.emit(&f.Event)
			}
		}
		if len(o.q.Peers) == 0 || slices.Contains(o.q.Peers, peer) {
			err := cmp.Or(o.state(peer, gap), ctx.Err())
			if o.stopped {
				return nil
			} else if err != nil {
				return err
			}
		}
		if peer == event.Server {
			for e := range standing.holdEvents() {
				if o.wants(e.Actor) {
					o.emit(e)
				}
			}
		}
	}
	return nil
}

// state restates a peer's actors, with its latest gap, which may be nil.
func (o *opening) state(peer string, gap *event.Event) error {
	state := &event.State{}
	if len(o.q.Kinds) == 0 || slices.Contains(o.q.Kinds, event.KindSpawn) {
		var err error
		state, err = o.stateOf(peer)
		if err != nil {
			return err
		}
	}
	hidden := false
	for id, a := range state.Actors {
		if o.q.NoValues || !o.wants(id) {
			a.Props = nil
		}
		for _, p := range a.Props {
			hidden = hidden || p.Unknown
		}
	}
	if gap != nil && !hidden {
		o.emit(gap)
	}
	for e := range restate(state) {
		if e.Kind == event.KindGap {
			e.Tick = o.q.From.V - 1
		}
		e.Peer, e.Time = peer, o.timeOf(e.Tick)
		if e.Kind == event.KindGap && gap != nil {
			e = gap
		}
		o.emit(e)
	}
	return nil
}

// checkpoints spare a seek from reading a match's standing events from its start.
type checkpoints struct {
	mu    sync.Mutex
	saved []checkpoint // by tick
}

// checkpoint is the Standing after a tick. It is immutable.
type checkpoint struct {
	tick     int64
	standing *Standing
}

// maxCheckpoints is about how many are kept, whatever the match's length.
const maxCheckpoints = 128

// at returns the Standing after a tick. The caller must not change it.
func (c *checkpoints) at(ctx context.Context, r *Reader, tick int64) (*Standing, error) {
	info := r.Info()
	spacing := max((info.End-info.Start)/maxCheckpoints, 5*time.Second)
	q, s, since := Query{To: event.Some(tick), Kinds: standingKinds()}, &Standing{}, info.Start
	if from, ok := c.before(tick); ok {
		if from.tick == tick {
			return from.standing, nil
		}
		q.From, s, since = event.Some(from.tick+1), from.standing.clone(), r.TimeOf(from.tick)
	}
	last := tick
	for e, err := range r.Events(ctx, q) {
		if err != nil {
			return nil, err
		}
		if e.Tick > last && e.Time > since+spacing {
			c.save(checkpoint{e.Tick - 1, s.clone()})
			since = e.Time
		}
		s.Apply(e)
		last = e.Tick
	}
	// Lines may still come for the last ticks of a recording that is being written.
	if at := r.TimeOf(tick); at > since+spacing && (info.Complete || at < info.End-spacing) {
		c.save(checkpoint{tick, s})
	}
	return s, nil
}

func (c *checkpoints) before(tick int64) (checkpoint, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, saved := range slices.Backward(c.saved) {
		if saved.tick <= tick {
			return saved, true
		}
	}
	return checkpoint{}, false
}

func (c *checkpoints) save(point checkpoint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, found := slices.BinarySearchFunc(c.saved, point.tick, func(p checkpoint, tick int64) int { return cmp.Compare(p.tick, tick) })
	if !found {
		c.saved = slices.Insert(c.saved, i, point)
	}
	// A recording that is still being written would add them for ever.
	if len(c.saved) > 2*maxCheckpoints {
		odd := true
		c.saved = slices.DeleteFunc(c.saved, func(checkpoint) bool { odd = !odd; return odd })
	}
}
