package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// maxUnconfirmed bounds the foreign values of one span that wait for the server's word.
const maxUnconfirmed = 256

// applied is a value that a client took, and that the server has not held yet. A
// clock that runs early would explain it, so it waits an allowance for the server.
type applied struct {
	at    Stamp
	path  leaf.Path
	value event.Value
}

// diverge notes that a client has come by a value that the server has not held.
func (s *State) diverge(m *Mirror, at position, partial bool) {
	overwritten, mangled := m.author == overwrite, at.fit == asMangled
	if span := m.span; span != nil && (span.Overdue() || span.Overwritten != overwritten || span.Mangled != mangled) {
		s.closeSpan(m)
	}
	if !m.judged() {
		return
	}
	span, fresh := m.span, m.span == nil
	if fresh {
		span = s.openSpan(m, Diverged)
		span.Overwritten, span.Mangled, span.Sampled, span.Path, span.partial = overwritten, mangled, m.Kind == event.KindSample, at.path, partial
	}
	span.Count++
	if overwritten || mangled || !fresh && len(span.unconfirmed) == 0 || len(span.unconfirmed) == maxUnconfirmed {
		return
	}
	span.unconfirmed = append(span.unconfirmed, applied{s.Now, at.path, m.Value()})
	if fresh {
		m.Property.unconfirmed = append(m.Property.unconfirmed, span)
		s.awaitServer(span, s.Now.Time+m.allowance())
	}
}

// confirm withdraws the foreign values that a value of the server's matches. If
// that was only polled, the others may have been the server's between two polls.
func (s *State) confirm(p *Property, value func() event.Value, polled bool) {
	for i := len(p.unconfirmed) - 1; i >= 0; i-- {
		span, v := p.unconfirmed[i], value()
		span.unconfirmed = slices.DeleteFunc(span.unconfirmed, func(a applied) bool {
			return p.Member.Slack.Close(a.path.In(a.value), a.path.In(v))
		})
		switch m := span.mirror; {
		case len(span.unconfirmed) == 0:
			s.settle(span, false)
			span.excuse = Equal
			if m != nil {
				m.catchUp()
				m.parts = nil
			}
		case polled:
			s.settle(span, false)
		default:
			first := span.unconfirmed[0]
			span.From, span.Since, span.Path, span.Value = first.at.Time, first.at, first.path, first.value
		}
	}
}

func (s *State) awaitServer(span *Span, until time.Duration) {
	s.At(until, func() {
		p := span.property
		if len(span.unconfirmed) == 0 || p.Sampled && p.Known || s.Ended() {
			return
		}
		switch due := span.unconfirmed[0].at.Time + span.Peer.Allowance(p.Actor); {
		case due > s.Now.Time:
			s.awaitServer(span, due)
		case s.Server.MayHaveLost(due):
			s.awaitServer(span, s.nextLook())
		default:
			s.settle(span, !p.Sampled)
		}
	})
}

// polledAgain follows a report of the server's that found nothing changed.
func (s *State) polledAgain(p *Property) {
	for i := len(p.unconfirmed) - 1; i >= 0 && p.Sampled; i-- {
		span := p.unconfirmed[i]
		if s.Now.Time-span.unconfirmed[0].at.Time > span.Peer.Allowance(p.Actor) {
			// A value that was gone again may have been the server's between two polls.
			s.settle(span, span.mirror != nil)
		}
	}
}

// settle ends a span's wait for the server, with its values found foreign or not.
func (s *State) settle(span *Span, foreign bool) {
	p := span.property
	span.unconfirmed, p.unconfirmed = nil, slices.DeleteFunc(p.unconfirmed, func(other *Span) bool { return other == span })
	switch m := span.mirror; {
	case !foreign && m != nil:
		m.dropSpan(Unknown)
		m.relation, m.parts = unjudged, nil
	case !foreign:
		span.excuse = Unknown
	case m == nil:
		s.emit(span)
	}
}
