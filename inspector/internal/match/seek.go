package match

import (
	"context"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// open takes up what stood at the start of the pass.
func (p *Pass) open(ctx context.Context) error {
	q := p.query
	if !p.tick.OK && p.narrowed && !p.Server.Reports(event.KindJoin) {
		p.admitAll()
	}
	if p.tick.OK || !q.From.OK || q.From.V <= p.Reader.Info().FirstTick {
		return nil
	}
	p.stage, p.tick, p.seek = opening, event.Some(q.From.V-1), p.Reader.TimeOf(q.From.V-1)
	q.NoValues = !slices.Contains(q.Kinds, event.KindSet)
	if slices.Contains(q.Kinds, event.KindHold) {
		for e, err := range p.Reader.Opening(ctx, q) {
			if err != nil {
				return err
			}
			change := p.Step(e)
			for _, h := range p.onOpening {
				h(e, change)
			}
		}
	}
	p.resume(Stamp{p.tick.V, p.seek})
	return nil
}

// admitAll connects each client at its first event, which may be of an actor that the pass is not given.
func (p *Pass) admitAll() {
	for _, client := range p.byIndex[1:] {
		if start, from := p.startOf(client), p.query.From; start != StillOn && (!from.OK || start >= p.Reader.TimeOf(from.V)) {
			p.At(start-1, func() { p.admit(client, event.KindMark) })
		}
	}
}

// resume ends an opening, whose events came at their own times, at the time of the seek.
func (s *State) resume(at Stamp) {
	s.stage, s.Now = reading, at
	for _, p := range s.byIndex {
		if p.Heard != Never || p == s.Server {
			p.Heard, p.First = at.Time, max(p.Joined.Time, s.start)
		}
	}
	for _, a := range s.Actors() {
		for _, p := range s.Clients {
			s.expect(a, p)
		}
		for _, k := range a.copies {
			for _, p := range a.Properties {
				if m := s.mirror(k, p); m.relation != authoritative {
					m.relation, m.withheld = unjudged, s.withheld(m) != ""
					s.restart(m)
				}
			}
		}
	}
}

// Unanchored reports whether a mirror's verdict, so far, may depend on something from before
// the seek that an opening does not restate. Each case says what that is.
func (s *State) Unanchored(m *Mirror) bool {
	p, seek := m.Property, s.seek
	if p.byOwner {
		seek += m.allowance() // the server's echo of a write from before it passes for a new one
	}
	_, ownerKnown := m.Copy.Owns()
	gapBefore := m.Peer.Gap != Never && m.Peer.Gap <= s.seek && (m.Hidden || m.Peer.Gap >= p.Actor.Spawned.Time)
	switch {
	case s.seek == Never || m.Peer.End == Never:
		return false
	case m.span != nil: // any of these, and its cause
		return true
	case m.IsGhost(): // when the actor was destroyed
		return m.anchor <= seek
	case p.Member.OwnerWrites() && p.ownerWrote <= s.seek && s.disputed(p): // who wrote last, and who was the owner then
		return true
	case !p.Known: // that the server removed the value
		return len(p.history) == 0 && !m.value.IsZero() && s.Server.Reports(event.KindUnset)
	case s.patchy(m): // whether all of it has been written since a gap
		return true
	case gapBefore && m.value.IsZero() && !m.withheld: // whether the property is older than that gap
		return p.began > m.Peer.Gap && (s.learned == nil || p.Member.Reports(m.Peer, Mirrors))
	case m.Hidden:
		return false
	case m.relation == current && m.Kind != 0 || m.relation == authoritative:
		return false
	case m.Kind == event.KindSet: // what the client had applied before its own write
		return m.relation != predicted || m.restated
	case p.Member.Condition != "" && (m.withheld || m.Kind == 0 || m.Wrote.Time <= s.Server.Gap) && (!ownerKnown || s.Server.Gap > p.Actor.Spawned.Time) && !s.Withholds(p.Actor, m.Peer):
		return true // whether the value was sent in spite of its condition
	case m.withheld:
		return false
	case m.relation == behind && p.began > s.seek && p.Actor.Spawned.Time <= s.seek: // an earlier value, or that the client destroyed its copy
		return m.Kind != 0 || !m.Copy.Has || s.Server.Reports(event.KindUnset)
	}
	return m.relation == unjudged || m.relation == foreign || m.anchor <= seek // the server's earlier values
}

// disputed reports whether a client has written p, and it is not the one value that the server has had.
func (s *State) disputed(p *Property) bool {
	return p.byOwner && (p.Version > 1 || s.Server.Gap != Never) || slices.ContainsFunc(p.Actor.copies, func(k *Copy) bool {
		m := k.Mirror(p)
		return m != nil && m.Kind == event.KindSet && m.relation != current && m.relation != authoritative
	})
}

// patchy reports whether a value may have been written only in parts since a gap.
func (s *State) patchy(m *Mirror) bool {
	p, spawned := m.Property, m.Property.Actor.Spawned.Time
	if p.Member.inParts {
		gap := max(s.Server.Gap, m.Peer.Gap) // that of a clip's start is followed by whole values
		return gap > s.start && gap >= spawned-linger && spawned <= s.seek+linger
	}
	return s.learned == nil && s.Server.Gap > spawned && p.Changed.Time <= s.seek && leaf.Container(p.Value())
}

// heardBeforeGap returns the time of p's last event before the present one, a gap. A pass
// over some actors has not been given all that p said.
func (s *State) heardBeforeGap(p *Peer) time.Duration {
	heard := p.Heard
	if !s.narrowed || s.stage == opening {
		return heard
	}
	q := replay.Query{From: event.Some(s.reader.TickAt(max(heard, s.seek)) - 1), To: event.Some(s.Now.Tick), Peers: []string{p.ID}, Kinds: Verdicts(), NoValues: true}
	for e, err := range s.reader.Events(context.Background(), q) {
		if err != nil || e.Kind == event.KindGap && e.Time > p.Gap { // after an error, the pass itself is about to fail
			break
		}
		heard = max(heard, min(e.Time, s.Now.Time))
	}
	return heard
}
