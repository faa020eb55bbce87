package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// maxParts bounds the parts that are followed one by one in a mirror.
const maxParts = 1024

// Mirror is one property of one actor on one client.
type Mirror struct {
	// What each change of the server's touches comes first, to share the processor's cache lines.
	Property  *Property
	Copy      *Copy
	Peer      *Peer
	Kind      event.Kind // of the event that wrote its value
	Applied   bool       // replication has written to this copy
	Hidden    bool       // events were lost since it was last reported
	Watched   bool       // an analysis has asked that none of its applies be routine
	relation  relation
	fit       fit
	author    author
	withheld  bool // it is not meant to be current
	regressed bool // it was up to date, and then took an earlier value
	restated  bool // its Kind is an opening's
	value     leaf.Tree

	Key      Key[Mirror]
	Wrote    Stamp         // when the client last reported its value
	Since    Stamp         // when behind, the first change that it lacks
	lacks    int64         // the version of the change at Since
	clock    Stamp         // the allowance runs from here
	resumed  time.Duration // or from here, if later
	due      time.Duration // of its timer; 0 if it has none
	anchor   time.Duration // its relation rests on events from this time on
	span     *Span
	refusal  *refusal
	carriers []carrier // the sends that would bring it up to date
	latest   carrier   // the last send of the property, needed or not
	place    int32     // in its peer's list of those behind, from 1; else 0

	Part leaf.Path // that the client last wrote; nil for the whole value
	// parts are the only places where a value that is written in parts may differ from
	// the server's, so that a write costs its path. If nil, that is not known.
	parts []position
}

// author is how a client came by a value that the server does not have.
type author uint8

const (
	replication author = iota
	guess              // the client's own, from before any was sent
	overwrite          // a write that the client had no right to make
)

// Value returns the client's whole value.
func (m *Mirror) Value() event.Value { return m.value.Value() }

// At returns a part of the client's value, or of the declared default if it has none.
func (m *Mirror) At(path leaf.Path) event.Value {
	if m.Kind == 0 {
		return path.In(m.Property.Member.Default)
	}
	return m.value.At(path)
}

// Has returns the latest version of the property that the client has, or 0.
func (m *Mirror) Has() int64 {
	switch {
	case m.relation == current || m.relation == authoritative:
		return m.Property.Version
	case m.relation == behind && m.Kind != 0:
		return m.lacks - 1
	}
	return 0
}

// Behind reports whether the client is waiting for this version of the property.
func (m *Mirror) Behind(version int64) bool {
	return m.relation == behind && m.lacks <= version && m.judged()
}

// Expected reports whether the client is meant to have the property's changes,
// and would be seen to get them.
func (m *Mirror) Expected() bool {
	return m.relation != predicted && m.relation != authoritative && m.judged()
}

// Accounted reports whether the client's value is, or was, the server's.
func (m *Mirror) Accounted() bool {
	return m.Property.Known && (m.relation == current || m.relation == behind)
}

// Span returns the span that the client is in, or nil.
func (m *Mirror) Span() *Span { return m.span }

// Withheld reports whether the client's value is not meant to be current.
func (m *Mirror) Withheld() bool { return m.withheld }

// Unresolved reports whether a null in the client's value stands for an actor
// that had not arrived.
func (m *Mirror) Unresolved() bool { return m.fit == unresolved }

// Carried reports whether an update that the client lacks has been sent.
func (m *Mirror) Carried() bool {
	return slices.ContainsFunc(m.carriers, func(k carrier) bool { return !k.spawn })
}

// IsGhost reports whether m stands for a destroy that the client has yet to follow.
func (m *Mirror) IsGhost() bool { return m.Property.index < 0 }

// judged reports whether the recording can show the client to be out of date.
func (m *Mirror) judged() bool {
	if !m.Peer.Present || !m.Peer.Aligned || m.Hidden || m.withheld || !m.Property.Known {
		return false
	}
	if m.Peer.culled {
		return m.Copy.Has
	}
	return !m.Copy.dropped
}

func (m *Mirror) allowance() time.Duration { return m.Peer.Allowance(m.Copy.Actor) }

// Mirror returns a client's side of a property, which it may not have yet.
func (s *State) Mirror(p *Property, client *Peer) *Mirror {
	return s.mirror(s.Keep(p.Actor, client), p)
}

func (s *State) mirror(k *Copy, p *Property) *Mirror {
	if m := k.Mirror(p); m != nil {
		return m
	}
	if missing := len(k.Actor.Properties) - len(k.mirrors); missing > 0 {
		k.mirrors = append(k.mirrors, make([]*Mirror, missing)...)
	}
	m := &Mirror{Property: p, Copy: k, Peer: k.Peer, Key: s.keys.mirrors.New(), resumed: Never}
	k.mirrors[p.index] = m
	m.withheld = s.withheld(m) != ""
	m.Hidden = k.Peer.Gap != Never && k.Peer.Gap >= max(p.began, k.Actor.Spawned.Time)
	return m
}

// mirrorNamed returns the mirror that an event names, or nil.
func (s *State) mirrorNamed(client *Peer, e *event.Event) *Mirror {
	if a := s.find(e.Actor); a != nil && e.Prop != "" {
		s.change.Mirror = s.Mirror(s.property(a, e.Prop), client)
	}
	return s.change.Mirror
}

// backdate gives a new mirror the standing that it would have had, had it been
// followed since the client joined.
func (s *State) backdate(m *Mirror) {
	p, joined := m.Property, m.Peer.Joined
	lacks := p.absentSince
	if lacks.number == 0 {
		m.catchUp()
		return
	}
	m.clock = lacks.Stamp
	if joined.Time > lacks.Time {
		m.clock = joined
		for i := len(p.history) - 1; i >= 0 && p.history[i].number > p.absentSince.number && (i == len(p.history)-1 || lacks.Time > joined.Time); i-- {
			lacks = p.history[i].change
		}
	}
	m.relation, m.Since, m.lacks, m.anchor = behind, lacks.Stamp, lacks.number, m.clock.Time
	s.sync(m)
}

// reset follows the end of the client's copy.
func (s *State) reset(m *Mirror) {
	s.closeSpan(m)
	*m = Mirror{Property: m.Property, Copy: m.Copy, Peer: m.Peer, Key: m.Key, withheld: m.withheld, due: m.due, place: m.place}
	s.keys.mirrors.renew(&m.Key)
	s.restart(m)
}

func (m *Mirror) catchUp() {
	m.relation, m.author, m.regressed, m.anchor, m.parts = current, replication, false, StillOn, m.parts[:0]
	if m.parts == nil && m.Property.inParts {
		m.parts = []position{}
	}
}

// age follows a change of the server's value.
func (s *State) age(m *Mirror, w *Write) {
	p := m.Property
	if m.relation == authoritative {
		m.parts = nil
		return
	}
	same, sure := p.Member.Slack.Tell(m.value.Gist(), p.value.Gist())
	if !sure {
		same = p.Member.Slack.Close(m.At(w.Path), w.New)
	}
	if w.Path != nil {
		same = m.agePart(w.Path, same, s.Now)
	} else if p.inParts {
		m.parts = nil
	}
	switch {
	case same:
		m.catchUp()
	case m.Kind == event.KindSet && (p.Member.Predicted || p.Member.Lockstep()):
		m.relation = predicted
	case m.relation == current || m.relation == unjudged:
		if m.relation == unjudged {
			m.withheld = s.withheld(m) != ""
		}
		m.relation, m.Since, m.lacks, m.clock, m.resumed, m.anchor = behind, s.Now, p.Version, s.Now, Never, s.Now.Time
		if m.fit == unresolved {
			m.fit = exact
		}
	default:
		return
	}
	s.sync(m)
}

// agePart follows a change to one part, which the client may happen to have. It
// reports whether the client now has the whole value.
func (m *Mirror) agePart(path leaf.Path, has bool, now Stamp) bool {
	p := m.Property
	if m.relation == current {
		m.parts = append([]position{}, m.parts[:0]...)
	}
	if m.parts == nil {
		return has && p.Member.Slack.Close(m.At(nil), p.Value())
	}
	covered := false
	m.parts = slices.DeleteFunc(m.parts, func(part position) bool {
		if !part.path.Overlaps(path) {
			return false
		}
		covered = covered || len(part.path) <= len(path)
		return has && p.Member.Slack.Close(m.At(part.path), p.At(part.path))
	})
	if !has && !covered {
		m.parts = append(m.parts, position{relation: behind, lacks: change{now, p.Version}, path: path})
	}
	same := len(m.parts) == 0
	if len(m.parts) > maxParts {
		m.parts = nil
	}
	return same
}

// relocate finds the client's value in the server's history, after it has changed
// at path. What it held there before is in the search.
func (m *Mirror) relocate(path leaf.Path, how *search) position {
	p := m.Property
	how.mirror = m
	if !p.inParts && path == nil {
		return p.locate(nil, m.At(nil), how)
	}
	scope := path
	for _, part := range m.parts {
		if len(part.path) < len(scope) && part.path.Overlaps(path) {
			scope = part.path
		}
	}
	if m.parts == nil {
		scope = nil
	}
	if len(scope) < len(path) {
		var before leaf.Tree
		before.Set(m.At(scope))
		before.Put(path[len(scope):], *how.before)
		whole := before.Value()
		how.before = &whole
	}
	parts := slices.DeleteFunc(m.parts, func(part position) bool { return part.path.Overlaps(scope) })
	how.parts, p.inParts = &parts, true
	at := p.locate(scope, m.At(scope), how)
	for _, part := range parts {
		at = at.worse(part)
	}
	m.parts = nil
	if len(parts) <= maxParts {
		m.parts = append(parts, []position{}...)
	}
	return at
}

// restart begins the allowance again, for a client that has had no chance to be
// up to date until now.
func (s *State) restart(m *Mirror) {
	p := m.Property
	if m.IsGhost() || !p.Known {
		return
	}
	s.closeSpan(m)
	m.clock, m.resumed, m.anchor, m.parts = s.Now, Never, s.Now.Time, nil
	switch {
	case p.Member.Slack.Close(m.At(nil), p.Value()):
		m.catchUp()
	case m.Kind == event.KindSet && (p.Member.Predicted || p.Member.Lockstep()):
		m.relation = predicted
	case m.relation != behind:
		var at position
		if !m.value.IsZero() {
			at = p.locate(nil, m.At(nil), &search{oldest: s.Now.Time - Memory})
		}
		if at.relation != behind {
			at.lacks = change{p.Changed, p.Version}
		}
		m.relation, m.Since, m.lacks = behind, at.lacks.Stamp, at.lacks.number
		if at.relation == current {
			m.catchUp()
		}
	}
	s.sync(m)
}

// list puts m among its peer's mirrors that are behind, or takes it off.
func (m *Mirror) list(on bool) {
	all := m.Peer.behind
	switch last := len(all) - 1; {
	case on && m.place == 0:
		m.Peer.behind, m.place = append(all, m), int32(len(all)+1)
	case !on && m.place != 0:
		all[m.place-1], all[last].place = all[last], m.place
		all[last], m.Peer.behind, m.place = nil, all[:last], 0
	}
}
