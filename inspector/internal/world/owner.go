package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// maxChain bounds a walk along owners, which a game may have made circular.
const maxChain = 16

// OwnerKnown reports whether Owner can be relied on: the server reports owners
// for this class, and has lost no events since.
func (a *Actor) OwnerKnown() bool { return (a.ownerKnown || a.Class.Owned) && !a.ownerUnsure }

func (w *World) own(a *Actor, e *event.Event) {
	var client *Peer
	if e.Client != "" && e.Client != event.Server {
		client = w.Peer(e.Client)
	}
	w.touch.Changed = client != a.client || e.Owner != a.ownerID
	if e.Owner != a.ownerID {
		w.unlink(a)
		if owner := w.actors[e.Owner]; owner != nil {
			owner.owned = append(owner.owned, a)
		}
	}
	a.client, a.ownerID, a.remoteRole = client, e.Owner, e.RemoteRole
	a.ownerKnown, a.ownerUnsure, a.Class.Owned = true, false, true
	w.inherit(a, 0)
}

// inherit works out the owning connection of a and of all that it owns.
func (w *World) inherit(a *Actor, depth int) {
	before := a.Owner
	a.Owner = a.client
	if owner := w.actors[a.ownerID]; a.Owner == nil && owner != nil {
		a.Owner = owner.Owner
	}
	if before != a.Owner && before != nil {
		a.Copy(before).lostAt = w.Now.Time
	}
	if before != a.Owner && a.Owner != nil {
		a.Copy(a.Owner).gainedAt = w.Now.Time
	}
	w.reconsider(a, nil)
	if before != a.Owner && depth < maxChain {
		for _, owned := range a.owned {
			w.inherit(owned, depth+1)
		}
	}
}

func (w *World) unlink(a *Actor) {
	if owner := w.actors[a.ownerID]; owner != nil {
		owner.owned = slices.DeleteFunc(owner.owned, func(b *Actor) bool { return b == a })
	}
}

func (w *World) disown(a *Actor) {
	w.unlink(a)
	if a.Owner != nil {
		a.Copy(a.Owner).lostAt = w.Now.Time
	}
	a.Owner, a.client, a.ownerID, a.remoteRole, a.ownerKnown, a.ownerUnsure = nil, nil, "", "", false, false
}

func (w *World) ownCopy(p *Peer, e *event.Event) {
	if a := w.find(e.Actor); a != nil {
		k := a.Copy(p)
		owns := e.Client == p.ID
		w.touch.Changed = owns != k.owns
		k.role, k.owns = e.Role, owns
		w.reconsider(a, p)
	}
}

// owns reports whether p owns a, and whether anybody said.
func (a *Actor) owns(p *Peer) (owns, known bool) {
	if a.ownerKnown && !a.ownerUnsure {
		return a.Owner == p, true
	}
	if k := a.copyIfAny(p); k != nil && (k.owns || k.role == "autonomous") {
		return true, true
	}
	return false, false
}

// OwnedLately reports whether p owns a, or did within the allowance and may
// not know better yet.
func (w *World) OwnedLately(a *Actor, p *Peer) bool {
	k := a.copyIfAny(p)
	return a.Owner == p || k != nil && w.Now.Time <= k.lostAt+p.Allowance(a)
}

// Gained reports whether p last came to own a between two times.
func (a *Actor) Gained(p *Peer, from, to time.Duration) bool {
	k := a.copyIfAny(p)
	return k != nil && k.gainedAt >= from && k.gainedAt <= to
}

// autonomous reports whether p's copy has that role, and whether anybody said.
func (a *Actor) autonomous(p *Peer) (autonomous, known bool) {
	owns, known := a.owns(p)
	if known && (!owns || a.remoteRole != "") {
		return owns && a.remoteRole == "autonomous", true
	}
	if k := a.copyIfAny(p); k != nil && k.role != "" {
		return k.role == "autonomous", true
	}
	return false, false
}

// excluded reports whether the property's condition keeps it from the client.
// Where the recording cannot tell, a client that has never had it is excused.
func (w *World) excluded(c *Cell) bool {
	a, cond := c.Prop.Actor, c.Prop.Decl.cond
	initial := !c.Applied && len(c.carriers) > 0
	var meets, known bool
	switch cond {
	case "":
		return false
	case "never":
		return true
	case "initial-only":
		return !initial
	case "owner-only", "initial-or-owner", "skip-owner":
		meets, known = a.owns(c.Peer)
		meets = meets != (cond == "skip-owner") || cond == "initial-or-owner" && initial
	case "simulated-only", "autonomous-only":
		meets, known = a.autonomous(c.Peer)
		meets = meets != (cond == "simulated-only")
	default:
		return !w.Server.Reports(event.KindHold) && !c.Carried()
	}
	if !known {
		if cond == "initial-or-owner" {
			return !initial
		}
		return !c.Applied && !c.Carried()
	}
	return !meets
}
