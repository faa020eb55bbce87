package world

import (
	"context"
	"maps"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Seed says where to take up a match without replaying what came before.
type Seed struct {
	Tick   int64
	Ledger *Ledger
	Habits *Habits
	// Values says whether an actor's properties are wanted; nil for all actors.
	Values func(actor string) bool
	// Client, if set, is the only client whose copies are wanted. Others are
	// restored too if [World.SharesAuthority].
	Client string
}

// Resume returns the world after seed.Tick, built from the peers' states there.
// It has no history, so whatever is out of date seems to have just become so:
// see [Opinion.Unanchored].
func Resume(ctx context.Context, r *replay.Reader, seed Seed) (*World, error) {
	facts, err := seed.Ledger.at(ctx, r, seed.Tick)
	if err != nil {
		return nil, err
	}
	w := New(r)
	w.Recall(seed.Habits)
	w.Now = Stamp{seed.Tick, r.TimeOf(seed.Tick)}
	w.seeded, w.touch.Peer = w.Now.Time, w.Server
	s := seeder{w: w, r: r, Seed: seed}
	for _, f := range facts {
		if f.kind == event.KindClass {
			w.declare(&event.Event{Class: f.text, Value: f.value, UpdateHz: f.rate})
		}
	}
	if err := s.server(); err != nil {
		return nil, err
	}
	for _, f := range facts {
		s.restore(f)
	}
	for _, p := range w.byIndex[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if p.End != Never && (seed.Client == "" || seed.Client == p.ID || w.SharesAuthority()) {
			if err := s.client(p); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

type seeder struct {
	Seed
	w *World
	r *replay.Reader
}

func (s seeder) stamp(tick int64) Stamp { return Stamp{tick, s.r.TimeOf(tick)} }

func (s seeder) wanted(actor string) bool { return s.Values == nil || s.Values(actor) }

func (s seeder) server() error {
	w := s.w
	state, err := s.r.State(event.Server, s.Tick)
	if err != nil {
		return err
	}
	w.Server.heard, w.Server.First = w.Now.Time, s.r.Info().Start
	var e event.Event
	for id, from := range state.Actors {
		a := w.living(id)
		a.Name, a.updateHz, a.Spawned = from.Name, from.UpdateHz.V, s.stamp(from.Spawned)
		w.reclass(a, w.class(from.Class))
		if !s.wanted(id) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(from.Props)) {
			had := from.Props[name]
			p := w.prop(a, name)
			e.Kind, e.Value = had.Kind, had.Value
			w.write(p, &e)
			p.Known, p.Changed, p.relayed = !had.Unknown, s.stamp(had.Tick), p.Version
			p.history[0].Stamp, p.inborn = p.Changed, had.Tick <= from.Spawned+1 || leaf.Blank(had.Value)
			p.Decl.Relayed = p.Decl.Relayed || had.Kind == event.KindApply
		}
	}
	for id, from := range state.Actors {
		if from.Owner != "" || from.Client != "" || from.RemoteRole != "" {
			e.Owner, e.Client, e.RemoteRole = from.Owner, from.Client, from.RemoteRole
			w.own(w.actors[id], &e)
		}
	}
	return nil
}

func (s seeder) restore(f *fact) {
	w := s.w
	switch f.kind {
	case event.KindJoin:
		w.join(w.Peer(f.peer))
		w.Peer(f.peer).Joined = f.Stamp
	case event.KindLeave:
		w.Peer(f.peer).Left = f.Stamp
	case event.KindGap:
		w.Peer(f.peer).Gap = f.Time
	case event.KindLink:
		w.Peer(f.peer).measure(&event.Event{RTT: f.rate, Budget: f.limit})
	case event.KindHold:
		if a := w.actors[f.actor]; a != nil {
			list, to := w.holdsOf(a, f.peer)
			*list = append(*list, hold{f.reason, f.prop, interval{f.Stamp, stillOn}})
			a.slept = a.slept || f.reason == dormant
			w.reconsider(a, to)
		}
	}
}

func (s seeder) client(p *Peer) error {
	w := s.w
	state, err := s.r.State(p.ID, s.Tick)
	if err != nil || len(state.Actors) == 0 {
		return err
	}
	p.heard, p.First = w.Now.Time, max(p.Joined.Time, w.Server.First)
	if p.Left.Time == Never && (!w.Server.Reports(event.KindJoin) || !w.Server.Reports(event.KindSend)) {
		w.join(p)
	}
	for id, from := range state.Actors {
		a := w.copied(id)
		k := a.Copy(p)
		k.Has, k.Arrived, k.role, k.owns = true, s.stamp(from.Spawned), from.Role, from.Client == p.ID
		k.Unsure = p.Gap >= k.Arrived.Time
		if !s.wanted(id) {
			continue
		}
		for name, had := range from.Props {
			s.value(w.cell(w.prop(a, name), p), had)
		}
	}
	for _, a := range w.Actors() {
		for _, prop := range a.Props {
			if c := prop.Cell(p); c != nil && c.Kind == 0 {
				c.blind = p.Gap >= max(a.Spawned.Time, p.Joined.Time) && p.Gap != Never
			}
		}
	}
	return nil
}

func (s seeder) value(c *Cell, had event.Property) {
	w := s.w
	if c.Kind = had.Kind; had.Kind == event.KindUnset {
		c.Kind = event.KindApply
	}
	c.Value, c.Wrote, c.blind = had.Value, s.stamp(had.Tick), had.Unknown
	if c.Kind != event.KindSet {
		w.learnHabits(c, c.Kind)
	}
	c.Applied, c.state = c.Kind == event.KindApply, unjudged
	c.withheld = w.withheld(c) != ""
	if c.Kind == event.KindSet && c.Prop.Actor.Alive && w.mayWrite(c) {
		w.ownerWrite(c, &event.Event{Kind: event.KindSet, Value: c.Value})
		return
	}
	w.restart(c)
}
