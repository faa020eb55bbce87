package event

// State is one peer's world: the actors it has, and their properties.
// The zero State is empty and ready to use. It is not safe for concurrent use.
type State struct {
	Actors map[string]*Actor // by id
}

// Actor is one life of an actor, as one peer has it.
type Actor struct {
	ID         string
	Class      string // [UnknownClass] if never reported
	Name       string
	Role       string
	RemoteRole string
	Owner      string // the owning actor
	Client     string // the owning connection
	UpdateHz   Opt[float64]
	Spawned    int64 // the tick at which it appeared on this peer
	Props      map[string]Property
}

// Property is a property's latest value on one peer.
type Property struct {
	Value Value
	Tick  int64 // of the latest event that wrote it
	Kind  Kind  // of that event: set, apply or sample; removing a part counts as a set or an apply
	// Unknown says that a gap followed. Value is then only the last one seen.
	// A write to a part does not make the whole known again.
	Unknown bool
}

// Apply changes s as e changed its peer. The caller passes one peer's events,
// in order; kinds that change no state are ignored.
func (s *State) Apply(e *Event) {
	switch e.Kind {
	case KindSet, KindApply, KindSample:
		s.actor(e).write(e, e.Value)
	case KindUnset:
		if a := s.Actors[e.Actor]; a != nil {
			a.write(e, Value{})
		}
	case KindSpawn:
		// A second spawn adds to what is known, unless its class shows that
		// the id has a new life whose destroy went unreported.
		if a := s.Actors[e.Actor]; a != nil && e.Class != "" && a.Class != e.Class && a.Class != UnknownClass {
			delete(s.Actors, e.Actor)
		}
		s.actor(e).describe(e)
	case KindDestroy:
		delete(s.Actors, e.Actor)
	case KindOwner:
		if a := s.Actors[e.Actor]; a != nil {
			a.Owner, a.Client, a.Role, a.RemoteRole = e.Owner, e.Client, e.Role, e.RemoteRole
		}
	case KindGap:
		for _, a := range s.Actors {
			for name, p := range a.Props {
				p.Unknown = true
				a.Props[name] = p
			}
		}
	}
}

// actor returns e's actor, creating it if need be.
func (s *State) actor(e *Event) *Actor {
	a := s.Actors[e.Actor]
	if a == nil {
		if s.Actors == nil {
			s.Actors = map[string]*Actor{}
		}
		a = &Actor{ID: e.Actor, Class: UnknownClass, Spawned: e.Tick, Props: map[string]Property{}}
		s.Actors[e.Actor] = a
	}
	return a
}

func (a *Actor) describe(e *Event) {
	if e.Class != "" {
		a.Class = e.Class
	}
	if e.Name != "" {
		a.Name = e.Name
	}
	if e.Role != "" {
		a.Role = e.Role
	}
	if e.UpdateHz.OK {
		a.UpdateHz = e.UpdateHz
	}
}

func (a *Actor) write(e *Event, v Value) {
	unknown := false
	if e.Path.raw().Text() != "" {
		old := a.Props[e.Prop]
		v, unknown = old.Value.With(e.Path, v), old.Unknown
	}
	if v.IsZero() {
		delete(a.Props, e.Prop)
		return
	}
	kind := e.Kind
	if kind == KindUnset {
		if kind = KindSet; e.Applied {
			kind = KindApply
		}
	}
	a.Props[e.Prop] = Property{Value: v, Tick: e.Tick, Kind: kind, Unknown: unknown}
}
