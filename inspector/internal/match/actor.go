package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay/event"
)

const (
	// linger is how long a destroyed actor is kept for events still on their way.
	linger = 5 * time.Second
	// maxGhosts bounds the destroyed actors kept because a client still has them.
	maxGhosts = 1024
	// manyProperties is how many are worth a map.
	manyProperties = 12
)

// Actor is one id. Its lives share it, because a client may still be getting one
// life's values when the server has begun the next.
type Actor struct {
	ID, Name   string
	Key        Key[Actor]
	Class      *Class
	Alive      bool  // on the server
	Spawned    Stamp // of the latest life; Never if the server never had it
	Destroyed  Stamp // of the latest life to end, or Never
	Checked    Stamp // when the server last considered this life for an update, or Never
	UpdateHz   event.Opt[float64]
	Properties []*Property
	Owner      *Peer // the owning connection, or nil

	updateDelay time.Duration        // two periods of its updates
	byName      map[string]*Property // nil unless it has many
	recent      [32]uint8            // places in Properties, by the address of a name
	copies      []*Copy              // in the order of their peers
	forgetAt    time.Duration
	holding
	ownership
}

// Label names the actor in a sentence.
func (a *Actor) Label() string { return Label(a.ID, a.Name, a.Class.Name) }

// Label names an actor in a sentence: Door_3 if that is its name, else Door[3]. An id
// that starts with its class is as good as a name.
func Label(id, name, class string) string {
	switch {
	case name != "":
		return name
	case class != event.UnknownClass && !strings.HasPrefix(id, class):
		return class + "[" + id + "]"
	case strings.ContainsFunc(id, unicode.IsLetter):
		return id // which is all the name that it has
	}
	return "actor[" + id + "]"
}

// Property returns the named property, or nil if no peer has reported it.
func (a *Actor) Property(name string) *Property {
	if a.byName != nil {
		return a.byName[name]
	}
	for _, p := range a.Properties {
		if p.name == name {
			return p
		}
	}
	return nil
}

func (s *State) property(a *Actor, name string) *Property {
	recent := &a.recent[address(name)%uint8(len(a.recent))]
	if i := int(*recent); i < len(a.Properties) && identical(a.Properties[i].name, name) {
		s.change.Property = a.Properties[i]
		return a.Properties[i]
	}
	p := a.Property(name)
	if p == nil {
		p = &Property{Actor: a, Key: s.keys.properties.New(), Member: s.member(a.Class, name), name: name, index: len(a.Properties), began: Never}
		a.Properties = append(a.Properties, p)
		if a.byName == nil && len(a.Properties) > manyProperties {
			a.byName = map[string]*Property{}
		}
		for i := len(a.byName); a.byName != nil && i < len(a.Properties); i++ {
			a.byName[a.Properties[i].name] = a.Properties[i]
		}
	}
	s.change.Property, p.name, *recent = p, name, uint8(p.index)
	return p
}

// Actor returns the actor with this id, or nil.
func (s *State) Actor(id string) *Actor { return s.actors.get(id) }

// Actors returns every actor, in the order of [locate.CompareIDs]. The list is shared.
func (s *State) Actors() []*Actor {
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Values(s.actors.all), func(a, b *Actor) int { return locate.CompareIDs(a.ID, b.ID) })
	}
	return s.sorted
}

func (s *State) find(id string) *Actor {
	s.change.Actor = s.actors.get(id)
	return s.change.Actor
}

// named is find for an event that brings an id into being.
func (s *State) named(id string) *Actor {
	a := s.find(id)
	if a == nil {
		a = &Actor{ID: id, Key: s.keys.actors.New(), Class: s.class(event.UnknownClass), Spawned: never(), Destroyed: never(), Checked: never()}
		s.actors.put(id, a)
		s.change.Actor, s.sorted = a, nil
	}
	return a
}

// living is named for an event that shows the server to have the actor.
func (s *State) living(id string) *Actor {
	a := s.named(id)
	if a.Alive {
		return a
	}
	a.Alive, a.Spawned, a.Checked, a.Name, a.UpdateHz = true, s.Now, never(), "", event.Opt[float64]{}
	s.keys.actors.renew(&a.Key)
	s.reclass(a, s.class(event.UnknownClass))
	for _, k := range a.copies {
		k.dropped = false
		s.keys.copies.renew(&k.Key)
		if k.Arrived.Time > a.Destroyed.Time && k.Arrived.Time >= s.Now.Time-Skew {
			s.endGhost(k) // the copy is of this life, on a clock that runs a little early
		}
	}
	s.At(s.Now.Time+MinAllowance, func() {
		for _, p := range s.Clients {
			s.expect(a, p)
		}
	})
	return a
}

// mentioned is living for an event that may come just before the actor's spawn,
// or just after its destroy, which it does not undo.
func (s *State) mentioned(id string) *Actor {
	if a := s.find(id); a != nil && a.Destroyed.Known() {
		return a
	}
	return s.living(id)
}

// copied returns the actor that a client's event names. One that the server does
// not have is the client's own, unless the server's spawn is about to follow.
func (s *State) copied(id string) *Actor {
	a := s.find(id)
	if a == nil {
		a = s.named(id)
		s.forgetLater(a)
	}
	return a
}

func (s *State) spawn(e *event.Event) {
	s.stepHolds(e)
	if a := s.find(e.Actor); a != nil && a.Alive && e.Class != "" && e.Class != a.Class.Name && a.Class.Name != event.UnknownClass {
		s.destroy(a) // the destroy went unreported
	}
	a := s.living(e.Actor)
	a.Name, a.UpdateHz = cmp.Or(e.Name, a.Name), cmp.Or(e.UpdateHz, a.UpdateHz)
	s.reclass(a, s.class(cmp.Or(e.Class, a.Class.Name)))
	s.reconsider(a, nil)
}

func (s *State) reclass(a *Actor, c *Class) {
	a.Class, a.updateDelay = c, 0
	if hz := cmp.Or(a.UpdateHz.V, c.UpdateHz.V); hz > 0 {
		a.updateDelay = Seconds(2 / hz)
	}
	c.owned = c.owned || a.ownerBasis == ownerStated
	for _, p := range a.Properties {
		p.Member = s.member(c, p.name)
	}
}

func (s *State) destroy(a *Actor) {
	for _, run := range s.onDestroy {
		run(a)
	}
	for _, k := range a.copies {
		if k.Has {
			s.awaitDestroy(k)
		}
		k.Has = k.Has && k.Peer.Present
	}
	for _, p := range a.Properties {
		s.endProperty(p)
	}
	a.Alive, a.Destroyed, a.past = false, s.Now, nil
	s.disown(a)
	s.forgetLater(a)
}

func (s *State) forgetLater(a *Actor) {
	a.forgetAt = max(s.Now.Time, s.seek) + linger
	s.At(a.forgetAt, func() { s.forgetIfDone(a) })
}

// forgetIfDone forgets an actor that is gone, so that ids never used again cost nothing.
func (s *State) forgetIfDone(a *Actor) {
	switch {
	case a.Alive || a.holds > 0 || s.Now.Time < a.forgetAt || s.Actor(a.ID) != a || s.Ended():
	case !slices.ContainsFunc(a.copies, func(k *Copy) bool { return k.ghost != nil }):
		s.forget(a)
	case !slices.Contains(s.ghosts, a):
		s.ghosts = append(s.ghosts, a)
	}
	if len(s.ghosts) > maxGhosts {
		oldest := s.ghosts[0]
		s.ghosts[0], s.ghosts = nil, s.ghosts[1:]
		if !oldest.Alive && s.Actor(oldest.ID) == oldest {
			s.forget(oldest)
		}
	}
}

func (s *State) forget(a *Actor) {
	for _, k := range a.copies {
		s.endGhost(k)
		k.each(func(m *Mirror) {
			m.list(false)
			s.keys.mirrors.Free(m.Key)
		})
		s.keys.copies.Free(k.Key)
		k.mirrors = nil
	}
	for _, p := range a.Properties {
		s.versions -= len(p.history)
		s.keys.properties.Free(p.Key)
	}
	s.keys.actors.Free(a.Key)
	s.actors.remove(a.ID)
	a.Properties, a.byName, a.owned, s.sorted = nil, nil, nil, nil
}
