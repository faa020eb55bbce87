package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// Reporting is a set of things that a peer has been seen to report of one member.
// A missing event is evidence only against a peer that reports such events.
type Reporting uint16

// What a peer may report.
const (
	Mirrors Reporting = 1 << iota // it applies or samples the property
	Applies                       // it applies it
	Initial                       // it mirrors the value that an actor starts with
	Blank                         // it does so even when that is zero, false or empty
	Unowned                       // it mirrors it on actors that it does not own
	Owned                         // it mirrors it on actors that it owns
	// Public is a fact about the game, kept as the server's: two clients mirror the
	// property on one actor. It is taken for granted while only one mirrors it at all.
	Public
	Notifies
	Spawns
	Destroys
	Execs
)

// Reports says whether p reports everything in r: it has been seen to, or has said so.
func (m *Member) Reports(p *Peer, r Reporting) bool {
	if r&Public != 0 && m.private() {
		return false
	}
	if p.Index < len(m.reported) {
		r &^= m.reported[p.Index]
	}
	return r&^Public == 0 || r&^(Public|m.promised(p)) == 0
}

// promised returns what follows from reports events. No engine sends a value that
// every copy is constructed with, so Initial and Blank never do.
func (m *Member) promised(p *Peer) (r Reporting) {
	for _, each := range [...]struct {
		kind    event.Kind
		follows Reporting
	}{{event.KindNotify, Notifies}, {event.KindExec, Execs}, {event.KindSpawn, Spawns}, {event.KindDestroy, Destroys}, {event.KindApply, Mirrors | Applies}} {
		if p.Promises(each.kind) {
			r |= each.follows
		}
	}
	// A declared property that the server never sends cannot have reached the client.
	if m.Declared && !m.Sent && m.server.Promises(event.KindSend) && p.Reports(event.KindApply) {
		r |= Mirrors
	}
	// One that nobody gets is not for owners only, nor for all but them.
	if !m.Mirrored() {
		r |= Owned | Unowned
	}
	return r
}

// Spawned reports whether any client has been seen to spawn an actor of the class.
func (c *Class) Spawned() bool {
	return slices.ContainsFunc(c.Life.reported, func(r Reporting) bool { return r&Spawns != 0 })
}

// Mirrored reports whether any client has been seen to apply or sample the property.
func (m *Member) Mirrored() bool {
	return slices.ContainsFunc(m.reported, func(r Reporting) bool { return r&Mirrors != 0 })
}

// SendsReported says whether the server's silence about sending the property counts.
func (m *Member) SendsReported() bool { return m.Sent || m.server.Promises(event.KindSend) }

func (m *Member) learn(p *Peer, r Reporting) {
	for len(m.reported) <= p.Index {
		m.reported = append(m.reported, 0)
	}
	m.reported[p.Index] |= r
}

// Ran notes that p reports running this RPC.
func (m *Member) Ran(p *Peer) { m.learn(p, Execs) }

func (m *Member) public() bool { return len(m.reported) > 0 && m.reported[0]&Public != 0 }

// private reports whether several clients mirror the property, and yet no two of
// them on the same actor.
func (m *Member) private() bool {
	mirroring := 0
	for _, r := range m.reported {
		mirroring += int(r & Mirrors)
	}
	return mirroring > 1 && !m.public()
}

// Proof is a condition that only the whole recording can settle: that a peer
// reports the events whose absence is the evidence. The zero Proof holds.
type Proof struct {
	Member *Member
	Peer   *Peer
	Needs  Reporting
	// ServerWrites also requires that clients have no authority over the property.
	ServerWrites bool
}

// Holds reports whether the events so far meet the condition.
func (p Proof) Holds() bool {
	return p.Member == nil || p.Member.Reports(p.Peer, p.Needs) && (!p.ServerWrites || !p.Member.Relayed)
}

// needs returns what a client must report for its silence about a value to count.
func (s *State) needs(m *Mirror) Reporting {
	p, k := m.Property, m.Copy
	switch {
	case m.IsGhost():
		return Destroys
	case m.Applied || m.Kind == event.KindSample:
		return 0
	case m.Carried():
		return Mirrors
	}
	needs := Mirrors | p.constructed()
	if p.Member.Declared {
		return needs
	}
	// An undeclared property may be for its actor's owner only, or skip the owner.
	switch owns, _ := k.Owns(); {
	case owns && k.Has:
		needs |= Owned
	case owns:
	case p.Actor.Owner != nil || k.role == "simulated" && !s.Server.Reports(event.KindOwner):
		needs |= Unowned
	case !s.Server.Reports(event.KindOwner):
		needs |= Public
	}
	return needs
}

// constructed returns what a client must report to be missing p's value, if that
// may be what every copy is constructed with. An engine sends nothing for such a
// value, and a game that logs from its notifies hears nothing of it.
func (p *Property) constructed() Reporting {
	if !p.atInitial || !p.Member.Default.IsZero() {
		return 0
	}
	return initial(p.Value())
}

// initial returns what it takes to report this as a starting value.
func initial(v event.Value) Reporting {
	if leaf.Blank(v) {
		return Initial | Blank
	}
	return Initial
}

// assumeConstructed follows the replacement of a value that a silent client may
// have been constructed with. Only from now is that client known to lack anything.
func (s *State) assumeConstructed(m *Mirror, needs Reporting) {
	if m.Kind == 0 && !m.Carried() && !m.Property.Member.reportedBy(m.Peer, needs, s.Now.Time) && (m.Copy.Has || !m.Peer.Reports(event.KindSpawn)) {
		s.closeSpan(m)
		m.catchUp()
	}
}

// learnFrom notes what an apply or a sample shows of a client's reporting.
func (s *State) learnFrom(m *Mirror, kind event.Kind) {
	p, r := m.Property, Mirrors|Applies
	if kind == event.KindSample {
		r = Mirrors | Initial | Blank // polling sees whatever is there
	} else if !m.Applied && p.isInitial(m.Value()) {
		r |= initial(m.Value())
	}
	toldOwners := s.Server.Reports(event.KindOwner)
	if owns, _ := m.Copy.Owns(); owns {
		r |= Owned
	} else if toldOwners || m.Copy.role == "simulated" {
		r |= Unowned
	}
	if !toldOwners && !p.Member.public() && s.shared(m) {
		p.Member.learn(s.Server, Public)
	}
	if r&Initial != 0 {
		p.Member.started(m.Peer, r, s.Now.Time)
	}
	p.Member.learn(m.Peer, r)
}

// firstStart is when a peer first reported a starting value, and a blank one; else StillOn.
type firstStart struct{ initial, blank time.Duration }

// started notes that p has reported a starting value.
func (m *Member) started(p *Peer, r Reporting, at time.Duration) {
	for len(m.starts) <= p.Index {
		m.starts = append(m.starts, firstStart{StillOn, StillOn})
	}
	first := &m.starts[p.Index]
	if first.initial = min(first.initial, at); r&Blank != 0 {
		first.blank = min(first.blank, at)
	}
}

// reportedBy reports whether p had reported such a starting value by a time. What an
// earlier pass learned later than that must not make this one judge otherwise.
func (m *Member) reportedBy(p *Peer, r Reporting, at time.Duration) bool {
	return p.Index < len(m.starts) && m.starts[p.Index].initial <= at && (r&Blank == 0 || m.starts[p.Index].blank <= at)
}

// shared reports whether another client is getting the same value. One that had
// it long ago may only have owned the actor before.
func (s *State) shared(m *Mirror) bool {
	recent := s.Now.Time - m.allowance()
	return slices.ContainsFunc(m.Property.Actor.copies, func(k *Copy) bool {
		other := k.Mirror(m.Property)
		return other != nil && other != m && (other.Applied || other.Kind == event.KindSample) &&
			(other.Wrote.Time >= recent || m.Copy.Arrived.Time >= recent && other.relation == current)
	})
}

// Learned is what a whole pass found out about how a game reports, for a later
// pass that sees only part of the match. It is immutable.
type Learned struct {
	peers   []string
	members map[memberKey]Member
}

type memberKey struct {
	class, name string
	rpc         bool
}

// Learned returns what s has found out so far.
func (s *State) Learned() *Learned {
	l := &Learned{members: make(map[memberKey]Member, len(s.members))}
	for _, p := range s.byIndex {
		l.peers = append(l.peers, p.ID)
	}
	for _, m := range s.members {
		l.members[memberKey{m.Class.Name, m.Name, m.RPC}] = Member{Slack: m.Slack, Sent: m.Sent, Relayed: m.Relayed, inParts: m.inParts,
			reported: slices.Clone(m.reported), starts: slices.Clone(m.starts)}
	}
	return l
}

// Recall adds l, which may be nil, to what s knows.
func (s *State) Recall(l *Learned) {
	s.learned = l
	for _, m := range s.members {
		s.recall(m)
	}
}

func (s *State) recall(m *Member) {
	if s.learned == nil {
		return
	}
	l := s.learned.members[memberKey{m.Class.Name, m.Name, m.RPC}]
	m.Slack.Quantum, m.Sent, m.Relayed = max(m.Slack.Quantum, l.Slack.Quantum), m.Sent || l.Sent, m.Relayed || l.Relayed
	m.inParts = m.inParts || l.inParts
	for i, r := range l.reported {
		m.learn(s.Peer(s.learned.peers[i]), r)
	}
	for i, at := range l.starts {
		m.started(s.Peer(s.learned.peers[i]), Initial, at.initial)
		m.started(s.Peer(s.learned.peers[i]), Blank, at.blank)
	}
}
