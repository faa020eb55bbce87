package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/block"
)

// CopyOptions are the choices of [Copy]. The zero value copies everything.
type CopyOptions struct {
	From, To event.Opt[int64]    // ticks, inclusive
	Progress func(share float64) // if set, is told often how much is done
}

// Copy writes a range of r to a new recording, which it makes as [Create]
// does. What cannot be read becomes gaps. After an error the copy is incomplete.
//
// A copy that starts after the first tick opens with what it needs to stand
// alone: the header, classes, clients, holds and every peer's state, after a
// gap that stands for the history left out.
func Copy(ctx context.Context, path string, r *Reader, o CopyOptions) error {
	w, err := Create(path)
	if err != nil {
		return err
	}
	err = w.copyRange(ctx, r, o)
	return cmp.Or(err, w.finish(err == nil))
}

func (w *Writer) copyRange(ctx context.Context, r *Reader, o CopyOptions) error {
	info := r.Info()
	for _, p := range info.Peers {
		w.SetClock(p.ID, p.Clock)
	}
	from, to := info.FirstTick, info.LastTick
	if o.To.OK {
		to = min(to, o.To.V)
	}
	if o.From.OK && o.From.V > from {
		from = o.From.V
		if err := writeOpening(ctx, w, r, from); err != nil {
			return err
		}
	}
	reported := from
	for e, err := range r.Events(ctx, Query{From: o.From, To: o.To}) {
		if err == nil {
			err = w.copy(e)
		}
		if err != nil {
			return err
		}
		if o.Progress != nil && e.Tick > reported {
			reported = e.Tick
			o.Progress(distance(from, e.Tick) / distance(from, to))
		}
	}
	if !o.To.OK || w.clock.now.tick >= to || w.summary.ticks.empty() {
		return nil
	}
	// The range ends on a tick that was skipped. Begin it, so the clip reaches it.
	return w.copy(&event.Event{Kind: event.KindTick, Peer: event.Server, Tick: to, HasTick: true, Time: r.TimeOf(to), HasTime: true})
}

// copy writes an event at the tick that a recording has already given it.
func (w *Writer) copy(e *event.Event) error {
	if w.err != nil {
		return w.err
	}
	s, err := w.stream(e.Peer)
	switch {
	case err != nil:
	case s.index == 0:
		err = w.writeServer(e)
	default:
		w.add(s, e, block.Stamp{Tick: max(e.Tick, s.peer.lastTick), Micros: toMicros(e.Time), Arrival: w.arrive()})
	}
	return cmp.Or(err, w.commitIfFull())
}

func writeOpening(ctx context.Context, w *Writer, r *Reader, tick int64) error {
	standing, left, err := standingEvents(ctx, r, tick-1)
	if err != nil {
		return err
	}
	info, start := r.Info(), r.TimeOf(tick)
	write := func(peer string, e *event.Event) {
		e.Peer, e.Tick, e.Time, e.HasTick, e.HasTime = peer, tick, start, true, true
		if err == nil {
			err = w.copy(e)
		}
	}
	write(event.Server, &event.Event{Kind: event.KindMatch, Header: &info.Header})
	for _, p := range info.Peers {
		if p.LastTick < tick && left[p.ID] {
			continue
		}
		state, stateErr := r.State(p.ID, tick-1)
		if stateErr != nil {
			return stateErr
		}
		if p.ID != event.Server && len(state.Actors) == 0 {
			continue
		}
		write(p.ID, &event.Event{Kind: event.KindGap})
		restore := func(holds bool) {
			for _, e := range standing {
				if p.ID == event.Server && (e.Kind == event.KindHold) == holds {
					write(p.ID, e)
				}
			}
		}
		restore(false)
		for e := range restate(state) {
			write(p.ID, e)
		}
		restore(true)
	}
	return err
}

// standingEvents returns the server's declarations that still hold after a
// tick, in their order, and the clients that have left by then.
func standingEvents(ctx context.Context, r *Reader, tick int64) (_ []*event.Event, left map[string]bool, _ error) {
	type key struct {
		kind                   event.Kind
		name, to, prop, reason string
	}
	type entry struct {
		order int
		event event.Event
	}
	// Grouped by actor, so that a destroy or release looks only at its own.
	groups, order := map[string]map[key]*entry{}, 0
	left = map[string]bool{}
	for e, err := range r.Events(ctx, Query{To: event.Some(tick), Peers: []string{event.Server}, Kinds: []event.Kind{
		event.KindClass, event.KindJoin, event.KindLeave, event.KindLink, event.KindHold, event.KindRelease, event.KindDestroy}}) {
		if err != nil {
			return nil, nil, err
		}
		switch e.Kind {
		case event.KindDestroy:
			delete(groups, e.Actor)
		case event.KindRelease:
			maps.DeleteFunc(groups[e.Actor], func(k key, _ *entry) bool {
				return k.to == e.To && k.prop == e.Prop && (e.Reason == "" || k.reason == e.Reason)
			})
		case event.KindLeave:
			left[e.Client] = true
			for _, group := range groups {
				maps.DeleteFunc(group, func(k key, old *entry) bool { return k.to == e.Client || old.event.Client == e.Client })
			}
		default:
			if e.Kind == event.KindJoin {
				delete(left, e.Client)
			}
			if groups[e.Actor] == nil {
				groups[e.Actor] = map[key]*entry{}
			}
			order++
			groups[e.Actor][key{e.Kind, e.Class + e.Client, e.To, e.Prop, e.Reason}] = &entry{order, *e}
		}
	}
	var entries []*entry
	for _, group := range groups {
		entries = slices.AppendSeq(entries, maps.Values(group))
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.order, b.order) })
	standing := make([]*event.Event, len(entries))
	for i, en := range entries {
		standing[i] = &en.event
	}
	return standing, left, nil
}
