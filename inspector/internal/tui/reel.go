package tui

import (
	"context"
	"maps"
	"runtime"

	"github.com/repscope/repscope/inspector/internal/tui/widget"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	reelPage = 2 // seconds, with as many again on each side
	// maxReel bounds a reel's events. Replaying more is no quicker than seeking.
	maxReel = 30_000
)

// reel is the few seconds around the playhead, decoded, so that a step or a
// frame of playback reads nothing. It does not change once it is read.
type reel struct {
	reelKey
	before map[string]*event.State // by peer
	events []*event.Event
}

type reelKey struct {
	span    widget.Span
	client  string
	edition int
}

// readReel returns nil if the span has too many events.
func readReel(ctx context.Context, r *replay.Reader, key reelKey) (*reel, error) {
	rl, peers := &reel{reelKey: key, before: map[string]*event.State{}}, peersOf(key.client)
	for _, peer := range peers {
		var err error
		if rl.before[peer], err = stateBefore(r, peer, key.span); err != nil {
			return nil, err
		}
	}
	err := events(ctx, r, key.span, replay.Query{Peers: peers, Kinds: stateKinds()}, func(e *event.Event) bool {
		rl.events = append(rl.events, new(*e))
		return len(rl.events) <= maxReel
	})
	if err != nil || len(rl.events) > maxReel {
		return nil, err
	}
	return rl, nil
}

// state returns a peer's state after a tick of the reel.
func (rl *reel) state(peer string, tick int64) (*event.State, error) {
	s := &event.State{Actors: make(map[string]*event.Actor, len(rl.before[peer].Actors))}
	for id, a := range rl.before[peer].Actors {
		own := *a
		own.Props = maps.Clone(a.Props)
		s.Actors[id] = &own
	}
	for i := 0; i < len(rl.events) && rl.events[i].Tick <= tick; i++ {
		if e := rl.events[i]; e.Peer == peer {
			s.Apply(e)
		}
	}
	return s, nil
}

// stateKinds are the events that change a state.
func stateKinds() []event.Kind {
	return []event.Kind{event.KindSpawn, event.KindDestroy, event.KindOwner, event.KindSet, event.KindUnset, event.KindSample, event.KindApply, event.KindGap}
}

// peersOf returns the server, and the client if there is one.
func peersOf(client string) []string {
	if client == "" {
		return []string{event.Server}
	}
	return []string{event.Server, client}
}

// events calls do with each event of a query in a span, until it returns false.
func events(ctx context.Context, r *replay.Reader, span widget.Span, q replay.Query, do func(*event.Event) bool) error {
	if q.To = event.Some(span.To); span.From > r.Info().FirstTick {
		q.From = event.Some(span.From) // else open, for clients' earlier lines
	}
	n := 0
	for e, err := range r.Events(ctx, q) {
		if err != nil || !do(e) {
			return err
		}
		// With a read on every core, a frame would wait out Go's 10 ms time slice.
		if n++; n%128 == 0 {
			runtime.Gosched()
		}
	}
	return nil
}

// stateBefore returns a peer's world as a span begins.
func stateBefore(r *replay.Reader, peer string, span widget.Span) (*event.State, error) {
	if span.From <= r.Info().FirstTick {
		return &event.State{}, nil
	}
	return r.State(peer, span.From-1)
}
