package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// cullDelay is how long an engine may leave an irrelevant actor's copy in place.
const cullDelay = 5 * time.Second

// Copy is an actor on one client. One is kept only once the client has the actor,
// is sent it or is overdue for it, so what a client never sees costs nothing.
type Copy struct {
	Actor     *Actor // nil if none is kept
	Peer      *Peer
	Key       Key[Copy]
	Has       bool
	Arrived   Stamp // when Has last became true
	Destroyed Stamp // when it last became false, or Never
	Addressed bool  // a call has run on it, which shows that it exists

	mirrors   []*Mirror // by property; some may be nil
	ghost     *Mirror   // the server's destroy, if the client has yet to follow it
	role      string
	lostAt    time.Duration // when the client last ceased to own it
	gainedAt  time.Duration
	spawnSent time.Duration
	claimed   bool // the client says that it owns it
	dropped   bool // the client destroyed it while the server's lived
	unsure    bool // a gap followed, so Has may be wrong
}

// Copy returns p's copy, whether or not p has it. Do not change it.
func (a *Actor) Copy(p *Peer) *Copy {
	if i, found := a.place(p); found {
		return a.copies[i]
	}
	return &p.absent
}

// Copies returns the copies that are kept.
func (a *Actor) Copies() []*Copy { return a.copies }

func (a *Actor) place(p *Peer) (int, bool) {
	// Most actors are on every client, or on nearly all.
	if i := p.Index - 1; uint(i) < uint(len(a.copies)) && a.copies[i].Peer == p {
		return i, true
	}
	return slices.BinarySearchFunc(a.copies, p.Index, func(k *Copy, index int) int { return k.Peer.Index - index })
}

// Lacks reports whether p is known not to have the actor.
func (a *Actor) Lacks(p *Peer) bool {
	k := a.Copy(p)
	return !k.Has && !k.unsure && (k.Actor != nil || p.Gap < a.Spawned.Time || p.Gap == Never)
}

// Keep returns p's copy, and follows it from now on.
func (s *State) Keep(a *Actor, p *Peer) *Copy {
	i, found := a.place(p)
	if found {
		return a.copies[i]
	}
	k := new(Copy)
	*k = p.absent
	k.Actor, k.Key, k.unsure = a, s.keys.copies.New(), a.Alive && !a.Lacks(p)
	a.copies = slices.Insert(a.copies, i, k)
	for _, property := range a.Properties {
		if property.Known && p.Present && p.End != Never {
			s.backdate(s.mirror(k, property))
		}
	}
	return k
}

// expect keeps a copy that is about to be overdue, unless none is due.
func (s *State) expect(a *Actor, p *Peer) {
	if a.Alive && p.Present && p.End != Never && !p.culled && !s.Withholds(a, p) {
		s.Keep(a, p)
	}
}

// Mirror returns the client's side of a property, or nil.
func (k *Copy) Mirror(p *Property) *Mirror {
	if p.index < len(k.mirrors) {
		return k.mirrors[p.index]
	}
	return nil
}

// Ghost returns the mirror that waits for the client to destroy the copy, or nil.
func (k *Copy) Ghost() *Mirror { return k.ghost }

func (k *Copy) each(visit func(*Mirror)) {
	for _, m := range k.mirrors {
		if m != nil {
			visit(m)
		}
	}
	if k.ghost != nil {
		visit(k.ghost)
	}
}

func (s *State) arrive(k *Copy) {
	a := k.Actor
	k.Has, k.unsure, k.Arrived, s.change.Arrived = true, false, s.Now, true
	if k.dropped || k.Peer.culled {
		k.dropped = false
		k.each(s.restart)
	}
	// A gap since the destroy may hide a new life.
	if !a.Alive && a.Destroyed.Time > s.Server.Gap {
		s.awaitDestroy(k)
	}
}

func (s *State) spawnCopy(p *Peer, e *event.Event) {
	a := s.copied(e.Actor)
	if !a.Spawned.Known() && e.Class != "" {
		s.reclass(a, s.class(e.Class))
	}
	a.Class.Life.learn(p, Spawns)
	k := s.Keep(a, p)
	if a.Alive {
		s.endGhost(k)
	}
	// What a constructor writes next is not a write over replicated state.
	k.each(func(m *Mirror) { m.Applied = false })
	k.unsure = false
	if !k.Has {
		s.arrive(k)
	}
	if e.Role != "" && e.Role != k.role {
		k.role = e.Role
		s.reconsider(a, p)
	}
}

func (s *State) destroyCopy(p *Peer, e *event.Event) {
	a := s.find(e.Actor)
	if a == nil {
		return
	}
	k, life := s.Keep(a, p), a.Class.Life
	if k.ghost != nil {
		life = k.ghost.Property.Member
	}
	life.learn(p, Destroys)
	k.dropped = k.Has && k.ghost == nil && a.Alive
	s.change.Changed = k.dropped
	k.Has, k.unsure, k.Destroyed, k.role, k.claimed, k.Addressed = false, false, s.Now, "", false, false
	s.endGhost(k)
	k.each(s.reset)
	s.forgetIfDone(a)
}

// awaitDestroy starts waiting for a client to destroy its copy.
func (s *State) awaitDestroy(k *Copy) {
	a, p := k.Actor, k.Peer
	if k.ghost != nil || !p.Present || !p.Reports(event.KindDestroy, event.KindSample) {
		return
	}
	since := s.Now
	if !a.Alive {
		since = a.Destroyed
	}
	life := &Property{Actor: a, Member: a.Class.Life, Known: true, index: -1}
	k.ghost = &Mirror{Property: life, Copy: k, Peer: p, relation: behind, Since: since, clock: s.Now, resumed: Never, Hidden: k.unsure}
	if s.wasWithheld(a, p) {
		k.ghost.resumed = s.Now.Time + cullDelay
	}
	s.sync(k.ghost)
}

func (s *State) endGhost(k *Copy) {
	if k.ghost != nil {
		k.ghost.relation = current
		s.closeSpan(k.ghost)
		k.ghost.list(false)
		k.ghost = nil
	}
}

// ghostWritten follows a client's write to a copy of a life that has ended.
func (s *State) ghostWritten(k *Copy, kind event.Kind) {
	a, span := k.Actor, k.ghost.span
	switch {
	case a.Alive && kind != event.KindSet && s.Now.Time > a.Spawned.Time && (span != nil || !k.ghost.Property.Member.Reports(k.Peer, Destroys)):
		// The copy is following the id's new life.
		k.ghost.dropSpan(Unknown)
		s.endGhost(k)
	case span != nil && kind == event.KindSample:
		span.needs, span.polling = 0, borneOut
	}
}
