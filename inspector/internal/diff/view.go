package diff

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// view is one replay up to a tick, and the rows that came of it.
type view struct {
	*Seeker
	tick   int64
	seed   event.Opt[int64] // replay from after this; unset for the start
	client string
	actors map[string]bool // nil for all
	deep   bool            // this is the second look, from further back
	whole  bool            // read on to the end

	w        *world.World
	rows     []Row
	opinions []world.Opinion          // by row
	anchors  []time.Duration          // by row: when the client last heard of the property
	strays   map[string]time.Duration // possible ghosts from before the seed, with their arrivals
}

func (v *view) read(ctx context.Context) error {
	var habits *world.Habits
	if index := v.known(); index != nil && !v.whole {
		habits = index.habits
	}
	q := replay.Query{Kinds: Kinds()}
	if v.actors != nil && !v.whole {
		q.Actors = append(slices.Collect(maps.Keys(v.actors)), "")
	}
	if v.seed.OK {
		seed := world.Seed{Tick: v.seed.V, Ledger: &v.ledger, Habits: habits, Client: v.client}
		if v.actors != nil {
			seed.Values = func(actor string) bool { return v.actors[actor] }
		}
		var err error
		if v.w, err = world.Resume(ctx, v.r, seed); err != nil {
			return err
		}
		if q.From = event.Some(v.seed.V + 1); v.client != "" && !v.w.SharesAuthority() {
			q.Peers = []string{event.Server, v.client}
		}
	} else {
		v.w = world.New(v.r)
		v.w.Recall(habits)
	}
	ended, err := v.replay(ctx, q)
	if err != nil {
		return err
	}
	if v.opinions == nil {
		if err := v.judge(); err != nil {
			return err
		}
	}
	if ended {
		v.w.Finish()
	}
	// Only the whole recording shows that a peer never reports a property.
	unproved := func(o world.Opinion) bool { return o.Unproved() || (v.deep || !v.seed.OK) && v.w.SendsUnproved(o) }
	if habits == nil && !v.whole && slices.ContainsFunc(v.opinions, unproved) {
		index, err := Survey(ctx, v.r, Scope{}, nil)
		if err != nil {
			return err
		}
		v.Use(index)
		v.w.Recall(index.habits)
	}
	for i, o := range v.opinions {
		o = v.w.Resolve(o)
		row := &v.rows[i]
		row.Verdict, row.Cause, row.Since, v.opinions[i] = o.Verdict, o.Cause, o.Since, o
	}
	return nil
}

// replay runs to the tick, judges, and runs on while a verdict may yet change.
// It reports whether it came to the recording's end.
func (v *view) replay(ctx context.Context, q replay.Query) (bool, error) {
	limit, at := v.r.TimeOf(v.tick)+lookAhead, v.tick
	var pending []world.Opinion
	for e, err := range world.Ordered(ctx, v.r, q) {
		if err != nil {
			return false, err
		}
		if e.Tick > at {
			if at = e.Tick; v.opinions == nil {
				if err := v.judge(); err != nil {
					return false, err
				}
				pending = slices.Clone(v.opinions)
			}
			pending = slices.DeleteFunc(pending, func(o world.Opinion) bool { return !v.w.Pending(o) })
			if !v.whole && (len(pending) == 0 || v.w.Now.Time > limit) {
				return false, nil
			}
		}
		v.w.Step(e)
	}
	return true, nil
}

func (v *view) judge() error {
	w, at := v.w, v.r.TimeOf(v.tick)
	w.Advance(world.Stamp{Tick: v.tick, Time: at})
	if v.tick >= v.r.Info().LastTick {
		at = w.Now.Time
	}
	v.opinions, v.strays = []world.Opinion{}, map[string]time.Duration{}
	for _, a := range w.Actors() {
		if v.actors != nil && !v.actors[a.ID] {
			continue
		}
		for _, p := range w.Clients {
			if v.client != "" && v.client != p.ID {
				continue
			}
			if err := v.judgeCopy(a, p, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *view) judgeCopy(a *world.Actor, p *world.Peer, at time.Duration) error {
	k, ghost := a.Copy(p), a.Ghost(p)
	if a.Spawned.Time == world.Never {
		if !k.Has || !v.seed.OK || k.Arrived.Tick > v.seed.V {
			return nil
		}
		// It is the client's own, or a ghost from before the seed.
		was, err := v.wasDestroyed(a.ID)
		if old, ok := v.strays[a.ID]; was && (!ok || k.Arrived.Time < old) {
			v.strays[a.ID] = k.Arrived.Time
		}
		return err
	}
	if !a.Alive && ghost == nil {
		return nil
	}
	before := len(v.rows)
	for _, prop := range a.Props {
		c := v.w.CellFor(prop, p)
		if prop.Value.IsZero() && c.Value.IsZero() {
			continue
		}
		if a.Alive {
			v.add(c, v.w.Judge(c, at))
		} else {
			v.add(c, v.w.Judge(ghost, at))
		}
	}
	if !a.Alive && len(v.rows) == before {
		v.add(ghost, v.w.Judge(ghost, at))
	}
	return nil
}

func (v *view) add(c *world.Cell, o world.Opinion) {
	a, d := c.Prop.Actor, c.Prop.Decl
	row := Row{Client: c.Peer.ID, Actor: a.ID, Class: a.Class.Name, Name: a.Name, Prop: d.Name, Value: c.Value,
		Tolerance: tolerance(d), HasActor: a.Copy(c.Peer).Has, Authority: event.Server}
	if c.Prop.Known {
		row.Server = c.Prop.Value
	}
	if c.Blind() {
		row.Value = event.Value{}
	}
	if d.OwnerWrites() && a.Owner != nil {
		row.Authority = a.Owner.ID
	}
	anchor := max(a.Spawned.Time, c.Peer.Joined.Time)
	if c.Kind == event.KindApply {
		anchor = c.Wrote.Time
	} else if c.Kind != 0 {
		// A client's own write is judged by whether it had applied anything before.
		anchor = min(anchor, a.Copy(c.Peer).Arrived.Time)
	}
	if c.Prop.Known {
		anchor = min(anchor, c.Prop.Changed.Time)
	}
	v.rows, v.opinions, v.anchors = append(v.rows, row), append(v.opinions, o), append(v.anchors, anchor)
}

// unsettled returns the actors whose verdicts depend on what came before the
// seed, each with the time to go back to. Where the index has the answer, it
// corrects the row instead.
func (v *view) unsettled() map[string]time.Duration {
	open := v.strays
	var spans map[[3]string]*Span
	for i, o := range v.opinions {
		if !o.Unanchored {
			continue
		}
		if spans == nil {
			spans = v.spansHere()
		}
		row := &v.rows[i]
		if s := spans[[3]string{row.Client, row.Actor, row.Prop}]; s != nil {
			row.Verdict, row.Cause, row.Since = s.Verdict, s.Cause, s.Since
		} else if anchor, ok := open[row.Actor]; !ok || v.anchors[i] < anchor {
			open[row.Actor] = v.anchors[i]
		}
	}
	return open
}

func (v *view) spansHere() map[[3]string]*Span {
	spans := map[[3]string]*Span{}
	if index := v.known(); index != nil {
		for i := 0; i < len(index.Spans) && index.Spans[i].From <= v.tick; i++ {
			if s := &index.Spans[i]; s.To >= v.tick {
				spans[[3]string{s.Client, s.Actor, s.Prop}] = s
			}
		}
	}
	return spans
}
