package match

import (
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// Property is one property of one actor, as its authority has it.
type Property struct {
	Actor   *Actor
	Member  *Member
	Key     Key[Property]
	Known   bool  // its value was reported in this life, and no gap followed
	Sampled bool  // only polled, so values may have come and gone unseen
	Changed Stamp // when its value last did
	Version int64 // counts changes
	// Multicast, if set, is the call whose handler wrote the present value.
	Multicast *Multicast

	name        string
	index       int // among the actor's; -1 for the one that stands for its life
	value       leaf.Tree
	history     []version // oldest first
	base        leaf.Tree // the whole value as of the oldest version
	unconfirmed []*Span   // with client values that the server may yet prove to have held
	began       time.Duration
	// absentSince is the change since which a client with no value has been out of date.
	absentSince change
	// initial is the first value, if that may be what the actor is constructed with on
	// every peer. It is filled in once the value has moved on, and atInitial is false.
	initial      event.Value
	atInitial    bool
	whileDormant bool          // the latest change was made while the actor was dormant, for anyone
	inParts      bool          // some write was to a part
	byOwner      bool          // the owner has written it
	ownerWrote   time.Duration // when it last did
	relayed      int64         // the latest of the owner's versions that the server has
	sent         int64         // the latest version sent to a client that had the actor
}

// change names one version of a property.
type change struct {
	Stamp
	number int64
}

// Write is what a set, apply, sample or unset did on its peer.
type Write struct {
	Path     leaf.Path   // of the part that it changed; nil for the whole value
	Old, New event.Value // of that part
	OldKind  event.Kind  // of the event that had last written on a client
	OldStamp Stamp       // of the server's change before
	// Age is how long the client had been out of date; Never if the write did not help.
	Age       time.Duration
	WasHidden bool // a gap had hidden Old
	Overwrote bool // a client wrote over a value that is the server's to write
}

// store makes a write of a member, and notes it in s.write. A first write to a part leaves the
// other parts as the class declares them.
func (s *State) store(t *leaf.Tree, e *event.Event, of *Member, first bool) {
	w := &s.write
	w.Path, w.Age, w.Overwrote, s.change.Write = nil, Never, false, w
	w.New = e.Value
	if e.Path.IsZero() {
		s.change.Changed = t.Swap(&e.Value, *s.gist, &w.Old)
		return
	}
	if first && leaf.Container(of.Default) {
		w.Old, w.New, s.change.Changed = event.Value{}, of.Default.With(e.Path, e.Value), true
		t.Set(w.New)
		return
	}
	w.Path, w.Old = t.Write(e.Path, e.Value)
	w.New = t.At(w.Path)
	s.change.Changed = !w.New.Equal(w.Old)
}

// Value returns the whole value. [Property.At] is cheaper for a part of a large one.
func (p *Property) Value() event.Value { return p.value.Value() }

// At returns a part of the value.
func (p *Property) At(path leaf.Path) event.Value { return p.value.At(path) }

// isInitial reports whether v may be what the actor is constructed with.
func (p *Property) isInitial(v event.Value) bool {
	if p.atInitial {
		return p.Member.Slack.Close(v, p.Value())
	}
	return !p.initial.IsZero() && p.Member.Slack.Close(v, p.initial)
}

func (s *State) serverWrite(e *event.Event) {
	if a := s.find(e.Actor); e.Kind == event.KindUnset && (a == nil || !a.Alive || a.Property(e.Prop) == nil) {
		return
	}
	p := s.property(s.living(e.Actor), e.Prop)
	p.Member.Relayed = p.Member.Relayed || e.Kind == event.KindApply
	if p.byOwner && p.Known && s.echoes(p, e) {
		return
	}
	s.authorityWrite(p, e)
	p.relayed = p.Version
}

// echoes reports whether a server's write only repeats one of the owner's.
func (s *State) echoes(p *Property, e *event.Event) bool {
	path, before := leaf.PathOf(e.Path), p.relayed
	at := p.locate(path, e.Value, &search{oldest: s.Now.Time - shortMemory})
	switch {
	case at.relation == current:
		p.relayed = p.Version
	// The owner's writes may reach the server out of order, but a set that goes back is the server's own.
	case at.relation == behind && (at.lacks.number > p.relayed || e.Kind == event.KindApply || p.inParts):
		p.relayed = at.lacks.number - 1
	default:
		return false
	}
	s.change.Changed = p.relayed > before
	return true
}

// authorityWrite records a value of the server's, or of an owner with authority,
// and ages the clients' mirrors.
func (s *State) authorityWrite(p *Property, e *event.Event) {
	a, w := p.Actor, &s.write
	fresh, wasKnown, constructed := p.began == Never, p.Known, p.constructed()
	// A value may be built in parts as its actor spawns.
	building := !e.Path.IsZero() && s.Now.Time == a.Spawned.Time
	if p.atInitial && !building {
		p.initial = p.Value()
	}
	if constructed != 0 && wasKnown {
		for _, client := range s.Clients {
			if !client.Reports(event.KindSpawn) {
				s.expect(a, client)
			}
		}
	}
	s.store(&p.value, e, p.Member, fresh)
	w.OldStamp, s.change.Changed = p.Changed, s.change.Changed || fresh
	p.Sampled = e.Kind == event.KindSample && (p.Sampled || s.change.Changed)
	if !s.change.Changed && p.Known {
		s.polledAgain(p)
		return
	}
	switch {
	case fresh:
		p.began, p.initial = s.Now.Time, event.Value{}
		p.atInitial = s.Now.Time <= a.Spawned.Time+s.Period || leaf.Blank(w.New)
	case !building:
		p.atInitial = w.Path == nil && !p.initial.IsZero() && w.New.Equal(p.initial)
	}
	whole := e.Path.IsZero() || e.Path.Len() == 0
	p.Known, p.inParts = p.Known || whole || a.Spawned.Time > s.Server.Gap, p.inParts || !whole
	p.Member.inParts = p.Member.inParts || !whole
	p.Changed, p.Multicast, p.whileDormant = s.Now, s.multicast(e.By, p.Value), a.dormancies > 0
	p.Version++
	s.remember(p, newVersion(change{s.Now, p.Version}, w.Path, &w.New, p.value.Gist(), e.Site))
	if !p.Known {
		return
	}
	if p.Member.Slack.Close(w.Path.In(p.Member.Default), w.New) && p.Member.Slack.Close(p.Member.Default, p.Value()) {
		p.absentSince = change{}
	} else if !wasKnown || p.absentSince.number == 0 {
		p.absentSince = change{s.Now, p.Version}
	}
	s.confirm(p, p.Value, p.Sampled)
	for _, k := range a.copies {
		if !k.Peer.Present || k.Peer.End == Never || k.Peer == s.Server {
			continue
		}
		m := s.mirror(k, p)
		if constructed != 0 && wasKnown {
			s.assumeConstructed(m, constructed)
		}
		s.age(m, w)
	}
}

// endProperty ends its life. Its history stays, for values still in flight.
func (s *State) endProperty(p *Property) {
	for _, k := range p.Actor.copies {
		if m := k.Mirror(p); m != nil {
			s.closeSpan(m)
			m.relation, m.carriers, m.refusal, m.withheld, m.parts = unjudged, nil, nil, false, nil
			s.keys.mirrors.renew(&m.Key)
		}
	}
	if len(p.history) > 0 {
		p.Version++
		s.remember(p, version{change: change{s.Now, p.Version}})
	}
	p.value.Set(event.Value{})
	p.Known, p.Multicast, p.byOwner, p.began, p.atInitial = false, nil, false, Never, false
	s.keys.properties.renew(&p.Key)
}
