package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	maxCarriers = 256
	// patience is how many allowances a lost value may wait to be sent again, and
	// still count as being repaired.
	patience = 3
)

// carrier is one send of something that a client lacks.
type carrier struct {
	packet  *Packet // nil if the game reports none
	sent    Stamp
	version int64
	path    leaf.Path
	spawn   bool // it carried the actor, and perhaps not this property
}

// Send is when a version of a property was last sent to a client.
type Send struct {
	Version int64
	Time    time.Duration
	Packet  *Packet // nil if the game reports none
}

// LastSend returns the zero Send if there has been none.
func (m *Mirror) LastSend() Send { return Send{m.latest.version, m.latest.sent.Time, m.latest.packet} }

// refusal is an update that a client discarded, or that the server dropped.
type refusal struct {
	reason   string
	at       Stamp
	byClient bool
}

func (s *State) refuse(client *Peer, e *event.Event) {
	if m := s.mirrorNamed(client, e); m != nil && m.relation == behind {
		m.refusal = &refusal{e.Reason, s.Now, s.change.Peer == client}
	}
}

func (s *State) send(e *event.Event) {
	to, a := s.recipient(e.To), s.find(e.Actor)
	if !to.Present && !to.Left.Known() {
		s.join(to)
	}
	s.change.Packet, s.wired = to.Down.latest, s.wired || !e.Value.IsZero()
	switch {
	case e.Prop != "" && a != nil:
		s.sendProperty(s.Mirror(s.property(a, e.Prop), to), e)
	case e.RPC != "":
		s.spend(to, s.RPC(a, e.RPC), e.Bits.V)
	case e.What == "snapshot" && e.Actor == "":
		if !s.snapshots {
			s.listAll()
		}
		for _, m := range to.behind {
			s.snapshot(m)
		}
	case a != nil:
		s.spend(to, a.Class.Life, e.Bits.V)
		s.sendActor(s.Keep(a, to), e.What)
	}
}

// listAll starts to list the mirrors that are behind, which only a server that sends
// all actors at once has a use for. Such a server shows a client every actor not held.
func (s *State) listAll() {
	s.snapshots = true
	for _, a := range s.Actors() {
		for _, p := range s.Clients {
			s.expect(a, p)
			a.Copy(p).each(func(m *Mirror) { m.list(m.relation == behind) })
		}
	}
}

func (s *State) sendActor(k *Copy, what string) {
	switch what {
	case "snapshot":
		for _, p := range k.Actor.Properties {
			p.Member.Sent = true
		}
		k.each(s.snapshot)
	case "destroy":
		if k.ghost != nil {
			s.carry(k.ghost, &carrier{})
		}
	case "spawn":
		k.spawnSent = s.Now.Time
		if k.dropped {
			k.dropped = false
			k.each(s.restart)
		}
		if !k.Has {
			k.each(func(m *Mirror) { s.carry(m, &carrier{spawn: true}) })
		}
	}
}

func (s *State) snapshot(m *Mirror) {
	held := func(h replay.Hold) bool { return m.Property.under(h.Prop) }
	if !m.withheld && !slices.ContainsFunc(s.Holds(m.Copy.Actor, m.Peer), held) {
		s.carry(m, &carrier{})
	}
}

func (s *State) sendProperty(m *Mirror, e *event.Event) {
	p, k := m.Property, m.Copy
	p.Member.Sent, p.Multicast, s.change.Mirror = true, nil, m
	s.spend(m.Peer, p.Member, e.Bits.V)
	var path leaf.Path
	if !e.Path.IsZero() {
		path = leaf.PathOf(e.Path)
	}
	if !e.Value.IsZero() && p.Known {
		s.encode(m, path, &e.Value)
		if m.relation == behind && path == nil && s.change.Loss == nil && m.value.Equal(&e.Value, *s.gist) {
			m.catchUp()
			s.sync(m)
		}
	}
	if k.dropped && s.Now.Time > k.Destroyed.Time+m.allowance() {
		// The server goes on as if the client had the actor.
		k.dropped = false
		k.each(func(m *Mirror) {
			s.restart(m)
			m.regressed = true
		})
	}
	if m.latest.version == p.Version {
		s.resent, s.change.Resent = m.LastSend(), &s.resent
	}
	m.latest.packet, m.latest.sent, m.latest.version, m.latest.path = m.Peer.Down.latest, s.Now, p.Version, path
	s.carry(m, &m.latest)
	if m.withheld && p.Member.Condition != "" {
		s.reconsiderMirror(m)
	}
	s.change.Routine = p.sent == p.Version && s.change.Resent == nil && s.change.Loss == nil && path == nil && !m.withheld && k.spawnSent != s.Now.Time
	if k.Has {
		p.sent = p.Version
	}
}

func (s *State) carry(m *Mirror, send *carrier) {
	if m.relation != behind {
		return
	}
	p, n := m.Property, len(m.carriers)
	k := carrier{m.Peer.Down.latest, s.Now, p.Version, send.path, send.spawn}
	if p.byOwner && p.Member.Relayed {
		k.version = p.relayed
	}
	switch {
	case k.version < m.lacks:
	case n > 0 && m.carriers[n-1].spawn && m.carriers[n-1].packet == k.packet && m.carriers[n-1].sent == k.sent:
		m.carriers[n-1] = k
	case n < maxCarriers:
		m.carriers = append(m.carriers, k)
	case m.repaired(m.clock, m.carriers[:n/2+1], true) == m.carriers[n/2].sent.Time:
		// The older half was all loss under repair, and folds into the clock.
		m.resumed = m.carriers[n/2].sent.Time
		m.carriers = append(slices.Delete(m.carriers, 0, n/2), k)
	default:
		m.carriers[n-1] = k
	}
}

// repaired returns when the allowance starts, given that each timely resend
// after a loss starts it again. With hindsight, a packet that the client has not
// listed by now counts as lost; without, it may only be slow.
func (m *Mirror) repaired(clock Stamp, carriers []carrier, hindsight bool) time.Duration {
	start, allowance := max(clock.Time, m.resumed), m.allowance()
	var lost *carrier
	for i := range carriers {
		k := &carriers[i]
		limit := start + allowance
		if lost != nil {
			limit = max(start, lost.packet.Lost.Time) + allowance
			if lost.version == k.version {
				limit += (patience - 1) * allowance
			}
		}
		if k.sent.Time > limit {
			break
		}
		if lost != nil {
			start = max(start, k.sent.Time)
		}
		switch {
		case k.packet != nil && (k.packet.Lost.Known() || hindsight && k.packet.Missing()):
			lost = k
		case !k.spawn:
			return start
		}
	}
	return start
}
