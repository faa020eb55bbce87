package world

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay/event"
)

const (
	// linger is how long a destroyed actor is kept for events still on their way.
	linger = 5 * time.Second
	// maxGhosts bounds the destroyed actors kept because a client still has them.
	maxGhosts = 1024
	// cullDelay is how long an engine may leave an irrelevant actor's copy in place.
	cullDelay = 5 * time.Second
)

// Actor is one id. Its lives share it, because a client may still be getting one
// life's values when the server has begun the next.
type Actor struct {
	ID, Name  string
	Class     *Class
	Alive     bool  // on the server
	Spawned   Stamp // of the latest life; Never if the server never had it
	Destroyed Stamp // of the latest life to end, or Never
	Props     []*Prop
	Owner     *Peer // the owning connection, or nil
	Note      any   // for the caller; cleared with each life

	updateHz    float64
	byName      map[string]*Prop // only for an actor with many properties
	copies      []*Copy          // by peer
	holds       holds            // from everyone
	life        Prop             // stands for its existence, in a ghost's Cell
	ownerKnown  bool
	ownerUnsure bool // a gap followed
	client      *Peer
	remoteRole  string
	ownerID     string
	owned       []*Actor
	retireAt    time.Duration
	haunting    bool // it is among the world's ghosts
	slept       bool // it has been held as dormant
}

// Copy is an actor on one client.
type Copy struct {
	Has       bool
	Unsure    bool  // a gap followed, so Has may be wrong
	Arrived   Stamp // when Has last became true
	Destroyed Stamp // when it last became false, or Never
	Addressed bool  // a call has run on it, which shows that it exists
	Note      any   // for the caller

	role     string
	owns     bool          // by the client's own account
	lostAt   time.Duration // when the client last ceased to own it
	gainedAt time.Duration
	dropped  bool // the client destroyed it while the server's lived
	holds    holds
	ghost    *Cell // the server's destroy is yet to be followed
}

// Label names the actor in a sentence.
func (a *Actor) Label() string { return Label(a.ID, a.Name, a.Class.Name) }

// Label names an actor in a sentence: Door_3 if that is its name, else Door[3].
func Label(id, name, class string) string {
	switch {
	case name != "":
		return name
	case class == event.UnknownClass || class == "":
		return "actor[" + id + "]"
	}
	return class + "[" + id + "]"
}

// Copy returns p's copy, whether or not p has it yet.
func (a *Actor) Copy(p *Peer) *Copy {
	for len(a.copies) <= p.Index {
		a.copies = append(a.copies, nil)
	}
	if a.copies[p.Index] == nil {
		a.copies[p.Index] = &Copy{Destroyed: Stamp{Time: Never}, lostAt: Never, gainedAt: Never}
	}
	return a.copies[p.Index]
}

func (a *Actor) copyIfAny(p *Peer) *Copy {
	if p.Index < len(a.copies) {
		return a.copies[p.Index]
	}
	return nil
}

// Prop returns the named property, or nil if no peer has reported it.
func (a *Actor) Prop(name string) *Prop {
	if a.byName != nil {
		return a.byName[name]
	}
	for _, p := range a.Props {
		if p.name == name {
			return p
		}
	}
	return nil
}

func (a *Actor) updateDelay() time.Duration {
	if a == nil {
		return 0
	}
	if hz := cmp.Or(a.updateHz, a.Class.UpdateHz); hz > 0 {
		return Seconds(2 / hz)
	}
	return 0
}

func (a *Actor) eachCell(p *Peer, visit func(*Cell)) {
	for _, prop := range a.Props {
		if c := prop.Cell(p); c != nil {
			visit(c)
		}
	}
	if k := a.copyIfAny(p); k != nil && k.ghost != nil {
		visit(k.ghost)
	}
}

// Actor returns the actor with this id, or nil.
func (w *World) Actor(id string) *Actor { return w.actors[id] }

// Actors returns every actor, in the order of [locate.CompareIDs].
func (w *World) Actors() []*Actor {
	return slices.SortedFunc(maps.Values(w.actors), func(a, b *Actor) int { return locate.CompareIDs(a.ID, b.ID) })
}

func (w *World) find(id string) *Actor {
	if w.lastActor == nil || w.lastActor.ID != id {
		w.lastActor = w.actors[id]
	}
	w.touch.Actor = w.lastActor
	return w.lastActor
}

// named is find for an event that brings an id into being.
func (w *World) named(id string) *Actor {
	a := w.find(id)
	if a == nil {
		a = &Actor{ID: id, Class: w.class(event.UnknownClass), Spawned: Stamp{Time: Never}, Destroyed: Stamp{Time: Never}}
		a.life = Prop{Actor: a, Decl: a.Class.Life, Known: true}
		w.actors[id], w.lastActor, w.touch.Actor = a, a, a
	}
	return a
}

// living is named for an event that shows the server to have the actor.
func (w *World) living(id string) *Actor {
	a := w.named(id)
	if !a.Alive {
		a.Alive, a.Spawned, a.Name, a.updateHz, a.Note = true, w.Now, "", 0, nil
		w.reclass(a, w.class(event.UnknownClass))
		for _, k := range a.copies {
			if k == nil {
				continue
			}
			k.dropped, k.Note = false, nil
			if k.Arrived.Time > a.Destroyed.Time && k.Arrived.Time >= w.Now.Time-Skew {
				w.exorcise(k) // the copy is of this life, on a clock that runs a little early
			}
		}
	}
	return a
}

// mentioned is living for an event that may come just before the actor's spawn,
// or just after its destroy, which it does not undo.
func (w *World) mentioned(id string) *Actor {
	if a := w.find(id); a != nil && a.Destroyed.Time != Never {
		return a
	}
	return w.living(id)
}

func (w *World) spawn(e *event.Event) {
	if a := w.find(e.Actor); a != nil && a.Alive && e.Class != "" && e.Class != a.Class.Name && a.Class.Name != event.UnknownClass {
		w.destroy(a) // the destroy went unreported
	}
	a := w.living(e.Actor)
	if e.Class != "" && e.Class != a.Class.Name {
		w.reclass(a, w.class(e.Class))
		w.reconsider(a, nil)
	}
	a.Name = cmp.Or(e.Name, a.Name)
	if e.UpdateHz.OK {
		a.updateHz = e.UpdateHz.V
	}
}

func (w *World) reclass(a *Actor, c *Class) {
	a.Class = c
	c.Owned = c.Owned || a.ownerKnown
	for _, p := range a.Props {
		p.Decl = w.decl(c, p.name)
	}
}

func (w *World) destroy(a *Actor) {
	a.life.Decl = a.Class.Life
	for _, p := range w.Clients {
		if k := a.copyIfAny(p); k != nil && k.Has {
			w.haunt(a, p)
		}
	}
	for _, p := range a.Props {
		p.forget(w)
	}
	for i, k := range a.copies {
		if k != nil {
			k.holds = holds{}
			k.Has = k.Has && w.byIndex[i].Present
		}
	}
	a.Alive, a.Destroyed, a.holds = false, w.Now, holds{}
	w.disown(a)
	w.retireLater(a)
}

// haunt starts waiting for p to destroy its copy of a.
func (w *World) haunt(a *Actor, p *Peer) {
	k := a.Copy(p)
	if k.ghost != nil || !p.Present || !p.Reports(event.KindDestroy) && !p.Reports(event.KindSample) {
		return
	}
	since := w.Now
	if !a.Alive {
		since = a.Destroyed
	}
	c := &Cell{Prop: &a.life, Peer: p, state: behind, Since: since, clock: w.Now, resumed: Never, blind: k.Unsure}
	if w.Withholds(a, p) {
		c.resumed = w.Now.Time + cullDelay
	}
	k.ghost = c
	w.sync(c)
}

func (w *World) exorcise(k *Copy) {
	if k.ghost != nil {
		k.ghost.state = current
		w.closeSpan(k.ghost)
		k.ghost = nil
	}
}

func (w *World) retireLater(a *Actor) {
	a.retireAt = w.Now.Time + linger
	w.timers.push(timer{due: a.retireAt, actor: a})
}

// retire forgets an actor that is gone, so that ids never used again cost nothing.
func (w *World) retire(a *Actor) {
	if a.Alive || w.Now.Time < a.retireAt || w.actors[a.ID] != a {
		return
	}
	if !slices.ContainsFunc(a.copies, func(k *Copy) bool { return k != nil && k.ghost != nil }) {
		w.remove(a)
		return
	}
	if !a.haunting {
		a.haunting, w.ghosts = true, append(w.ghosts, a)
	}
	if len(w.ghosts) > maxGhosts {
		oldest := w.ghosts[0]
		w.ghosts[0], oldest.haunting = nil, false
		if w.ghosts = w.ghosts[1:]; !oldest.Alive && w.actors[oldest.ID] == oldest {
			w.remove(oldest)
		}
	}
}

func (w *World) remove(a *Actor) {
	for _, k := range a.copies {
		if k != nil {
			w.exorcise(k)
		}
	}
	for _, p := range a.Props {
		w.versions -= len(p.history)
		p.history, p.cells = nil, nil
	}
	delete(w.actors, a.ID)
	a.Props, a.byName, a.owned, w.lastActor = nil, nil, nil, nil
}

// copied returns the actor that a client's event names. One that the server does
// not have is the client's own, unless the server's spawn is about to follow.
func (w *World) copied(id string) *Actor {
	if a := w.find(id); a != nil {
		return a
	}
	a := w.named(id)
	w.retireLater(a)
	return a
}

// called finds a call's actor, which may be known by nothing else where the
// server reports no spawns.
func (w *World) called(id string) {
	if w.find(id) == nil && id != "" && !w.Server.Reports(event.KindSpawn) {
		w.copied(id)
	}
}

func (w *World) arrive(a *Actor, p *Peer, k *Copy) {
	k.Has, k.Unsure, k.Arrived, w.touch.Arrived = true, false, w.Now, true
	if k.dropped || p.culled {
		k.dropped = false
		a.eachCell(p, w.restart)
	}
	// A gap since the destroy may hide a new life.
	if !a.Alive && a.Destroyed.Time > w.Server.Gap {
		w.haunt(a, p)
	}
}

func (w *World) spawnCopy(p *Peer, e *event.Event) {
	a := w.copied(e.Actor)
	if a.Spawned.Time == Never && e.Class != "" {
		w.reclass(a, w.class(e.Class))
	}
	a.Class.Life.learn(p, Spawns)
	k := a.Copy(p)
	if a.Alive {
		w.exorcise(k)
	}
	// What a constructor writes next is not a write over replicated state.
	a.eachCell(p, func(c *Cell) { c.Applied = false })
	if k.Unsure = false; !k.Has {
		w.arrive(a, p, k)
	}
	if e.Role != "" && e.Role != k.role {
		k.role = e.Role
		w.reconsider(a, p)
	}
}

func (w *World) destroyCopy(p *Peer, e *event.Event) {
	a := w.find(e.Actor)
	if a == nil {
		return
	}
	k := a.Copy(p)
	if k.ghost != nil {
		a.life.Decl.learn(p, Destroys)
	} else {
		a.Class.Life.learn(p, Destroys)
	}
	w.touch.Changed = k.Has && k.ghost == nil && a.Alive
	k.dropped = w.touch.Changed
	k.Has, k.Unsure, k.Destroyed, k.role, k.owns = false, false, w.Now, "", false
	k.Addressed = false
	w.exorcise(k)
	a.eachCell(p, func(c *Cell) {
		w.closeSpan(c)
		*c = Cell{Prop: c.Prop, Peer: p, withheld: c.withheld, armed: c.armed, listed: c.listed}
		w.restart(c)
	})
	if !a.Alive && a.haunting {
		w.retire(a)
	}
}
