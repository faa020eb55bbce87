package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// ownership is what the server has said of an actor's owner.
type ownership struct {
	ownerBasis ownerBasis
	client     *Peer  // the connection that it named
	ownerID    string // the actor that it named
	remoteRole string
	owned      []*Actor
}

type ownerBasis uint8

const (
	ownerUnstated ownerBasis = iota
	ownerStated
	ownerHidden // a gap followed
)

// OwnerKnown reports whether Owner can be relied on: the server reports owners
// for this class, and has lost no events since.
func (a *Actor) OwnerKnown() bool {
	return a.ownerBasis == ownerStated || a.ownerBasis == ownerUnstated && a.Class.owned
}

func (s *State) own(a *Actor, e *event.Event) {
	var client *Peer
	if e.Client != "" && e.Client != event.Server {
		client = s.Peer(e.Client)
	}
	s.change.Changed = client != a.client || e.Owner != a.ownerID
	if e.Owner != a.ownerID {
		s.unlink(a)
		if e.Owner != "" {
			owner := s.copied(e.Owner) // its spawn may be yet to come
			owner.owned, s.change.Actor = append(owner.owned, a), a
		}
	}
	a.client, a.ownerID, a.remoteRole, a.ownerBasis, a.Class.owned = client, e.Owner, e.RemoteRole, ownerStated, true
	s.inherit(a)
}

// inherit works out the owning connection of a and of all that it owns. The walk ends
// where nothing changes, so owners may form a circle.
func (s *State) inherit(a *Actor) {
	owner := a.client
	if parent := s.Actor(a.ownerID); owner == nil && parent != nil {
		owner = parent.Owner
	}
	changed := s.handOver(a, owner)
	s.reconsider(a, nil)
	if changed {
		for _, owned := range a.owned {
			s.inherit(owned)
		}
	}
}

// handOver reports whether the owner is another than before.
func (s *State) handOver(a *Actor, to *Peer) bool {
	if a.Owner == to {
		return false
	}
	if a.Owner != nil {
		s.Keep(a, a.Owner).lostAt = s.Now.Time
	}
	if to != nil {
		s.Keep(a, to).gainedAt = s.Now.Time
	}
	a.Owner = to
	return true
}

func (s *State) unlink(a *Actor) {
	if owner := s.Actor(a.ownerID); owner != nil {
		owner.owned = slices.DeleteFunc(owner.owned, func(b *Actor) bool { return b == a })
	}
}

func (s *State) disown(a *Actor) {
	s.unlink(a)
	s.handOver(a, nil)
	a.ownership = ownership{owned: a.owned}
}

func (s *State) ownCopy(p *Peer, e *event.Event) {
	if a := s.find(e.Actor); a != nil {
		k, claimed := s.Keep(a, p), e.Client == p.ID
		s.change.Changed = claimed != k.claimed
		k.role, k.claimed = e.Role, claimed
		s.reconsider(a, p)
	}
}

// Owns reports whether the client owns the actor, and whether anybody said.
func (k *Copy) Owns() (owns, known bool) {
	if k.Actor.ownerBasis == ownerStated {
		return k.Actor.Owner == k.Peer, true
	}
	owns = k.claimed || k.role == "autonomous"
	return owns, owns
}

// Autonomous reports whether the copy has that role, and whether anybody said.
func (k *Copy) Autonomous() (autonomous, known bool) {
	owns, known := k.Owns()
	if known && (!owns || k.Actor.remoteRole != "") {
		return owns && k.Actor.remoteRole == "autonomous", true
	}
	return k.role == "autonomous", k.role != ""
}

// OwnedLately reports whether p owns a, or did within the allowance and may
// not know better yet.
func (s *State) OwnedLately(a *Actor, p *Peer) bool {
	return a.Owner == p || s.Now.Time <= a.Copy(p).lostAt+p.Allowance(a)
}

// Gained reports whether p last came to own a between two times.
func (a *Actor) Gained(p *Peer, from, to time.Duration) bool {
	at := a.Copy(p).gainedAt
	return at >= from && at <= to
}

// HandedOver reports whether p last came or ceased to own a between two times.
func (a *Actor) HandedOver(p *Peer, from, to time.Duration) bool {
	at := a.Copy(p).lostAt
	return a.Gained(p, from, to) || at >= from && at <= to
}

// mayWrite reports whether the client has authority over the property.
func (m *Mirror) mayWrite() bool {
	if !m.Property.Member.OwnerWrites() {
		return false
	}
	owns, known := m.Copy.Owns()
	return owns || !known
}

// excluded reports whether the property's condition keeps it from the client.
// Where the recording cannot tell, a client that has not had it is excused. What it had
// before a gap hid the owner does not count.
func (s *State) excluded(m *Mirror) bool {
	cond, initial := m.Property.Member.Condition, !m.Applied && len(m.carriers) > 0
	var meets, known bool
	switch cond {
	case "":
		return false
	case "never":
		return true
	case "initial-only":
		return !initial
	case "initial-or-owner":
		owns, _ := m.Copy.Owns()
		return !owns && !initial
	case "owner-only", "skip-owner":
		meets, known = m.Copy.Owns()
		meets = meets != (cond == "skip-owner")
	case "simulated-only", "autonomous-only":
		meets, known = m.Copy.Autonomous()
		meets = meets != (cond == "simulated-only")
	default:
		return !s.Server.Reports(event.KindHold) && !m.Carried()
	}
	if !known {
		had := m.Applied && (m.Copy.Actor.ownerBasis != ownerHidden || m.Wrote.Time > s.Server.Gap)
		return !had && !m.Carried()
	}
	return !meets
}
