package world

import (
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// need returns the habits that make the client's silence about a value evidence.
func (w *World) need(c *Cell) Habit {
	p := c.Prop
	switch {
	case c.ghost():
		return Destroys
	case c.Applied || c.Kind == event.KindSample:
		return 0
	case c.Carried():
		return Mirrors
	}
	need := Mirrors | p.constructed(p.Value)
	if p.Decl.Declared {
		return need
	}
	// An undeclared property may be for its actor's owner only, or skip the owner.
	k := p.Actor.Copy(c.Peer)
	switch owns, _ := p.Actor.owns(c.Peer); {
	case owns && k.Has:
		need |= Possessions
	case owns:
	case p.Actor.Owner != nil || k.role == "simulated" && !w.Server.Reports(event.KindOwner):
		need |= Strangers
	case !w.Server.Reports(event.KindOwner):
		need |= Public
	}
	return need
}

// constructed returns the habits that a client needs to be missing v, if that may
// be what every copy is constructed with. An engine sends nothing for such a
// value, and a game that logs from its notifies hears nothing of it.
func (p *Prop) constructed(v event.Value) Habit {
	switch {
	case !p.inborn || !p.Decl.Default.IsZero() || !v.Equal(p.first):
		return 0
	case leaf.Blank(v):
		return Initials | Blanks
	}
	return Initials
}

// outgrow follows the replacement of a value that a silent client may have been
// constructed with. Only from now is that client known to lack anything.
func (w *World) outgrow(c *Cell, initial Habit) {
	if c.state == behind && c.Kind == 0 && !c.Carried() && !c.Prop.Decl.Shows(c.Peer, initial) &&
		(c.Prop.Actor.Copy(c.Peer).Has || !c.Peer.Reports(event.KindSpawn)) {
		w.closeSpan(c)
		c.catchUp()
	}
}

func (w *World) learnHabits(c *Cell, kind event.Kind) {
	const all = Mirrors | Applies | Initials | Blanks | Strangers | Possessions
	p := c.Prop
	if p.Decl.Shows(c.Peer, all) {
		return
	}
	h := Mirrors
	if kind == event.KindApply {
		h |= Applies
	} else {
		h |= Initials | Blanks // polling sees whatever is there
	}
	toldOwners := w.Server.Reports(event.KindOwner)
	if owns, _ := p.Actor.owns(c.Peer); owns {
		h |= Possessions
	} else if toldOwners || p.Actor.Copy(c.Peer).role == "simulated" {
		h |= Strangers
	}
	if !c.Applied && p.inborn && p.Decl.Slack.Close(c.Value, p.first) {
		if h |= Initials; leaf.Blank(c.Value) {
			h |= Blanks
		}
	}
	if !toldOwners && !p.Decl.public() && w.shared(c) {
		p.Decl.learn(w.Server, Public)
	}
	p.Decl.learn(c.Peer, h)
}

// shared reports whether another client is getting the same value. One that had
// it long ago may only have owned the actor before.
func (w *World) shared(c *Cell) bool {
	recent := w.Now.Time - c.allowance()
	newcomer := c.Prop.Actor.Copy(c.Peer).Arrived.Time >= recent
	return slices.ContainsFunc(c.Prop.cells, func(other *Cell) bool {
		return other != nil && other != c && (other.Applied || other.Kind == event.KindSample) &&
			(other.Wrote.Time >= recent || newcomer && other.state == current)
	})
}

func (d *Decl) public() bool { return len(d.habits) > 0 && d.habits[0]&Public != 0 }

// private reports whether several clients mirror the property, and yet no two of
// them on the same actor.
func (d *Decl) private() bool {
	mirroring := 0
	for _, h := range d.habits {
		if h&Mirrors != 0 {
			mirroring++
		}
	}
	return mirroring > 1 && !d.public()
}
