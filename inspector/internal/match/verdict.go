package match

import (
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Verdict says how a client's value stands to the server's.
type Verdict string

// The verdicts. Only Stale and Diverged are alarms.
const (
	Equal     Verdict = "equal"
	Lagging   Verdict = "lagging"
	Withheld  Verdict = "withheld"
	Predicted Verdict = "predicted"
	Stale     Verdict = "stale"
	Diverged  Verdict = "diverged"
	Unknown   Verdict = "unknown"
)

// Alarm reports whether v means that something is wrong.
func (v Verdict) Alarm() bool { return v == Stale || v == Diverged }

// Assessment is a verdict as it looks at one moment. What follows may change it:
// see [State.Resolve].
type Assessment struct {
	Verdict Verdict
	Why     string           // a few words, or nothing; for an alarm, see Span
	Span    *Span            // that the client is in, or may turn out to be
	Since   event.Opt[int64] // the first change that the client lacks

	at    time.Duration
	proof Proof
}

func unknown(why string) Assessment { return Assessment{Verdict: Unknown, Why: why} }

// Assess gives a mirror's verdict. Its age is taken at the time given, which is a
// tick's start, although the state has seen all of that tick.
func (s *State) Assess(m *Mirror, at time.Duration) Assessment {
	p, client, k := m.Property, m.Peer, m.Copy
	switch {
	case client.End == Never:
		return unknown("the client reported nothing")
	case at > client.End+m.allowance() && client.Aligned:
		return unknown("after the client's last event")
	case m.Hidden && client.Gap == Never:
		return unknown("before the client's first event")
	case m.Hidden && m.withheld && m.value.IsZero() && p.Known:
		return Assessment{Verdict: Withheld, Why: s.withheld(m)}
	case m.Hidden:
		return unknown("gap on the client")
	case !p.Known && len(p.history) > 0 && s.Server.Gap >= p.Changed.Time:
		return unknown("gap on the server")
	case !p.Known:
		return unknown("not reported by the server")
	case m.withheld && (m.relation == behind || m.relation == current && m.fit == exact && !p.Member.Slack.Close(m.At(nil), p.Value())):
		// To have all that it was sent is not to have the server's value.
		return Assessment{Verdict: Withheld, Why: s.withheld(m)}
	case m.relation == behind && m.span == nil && !m.value.IsZero() && s.lookAgain(m).relation == current:
		return Assessment{Verdict: Equal}
	case m.relation == authoritative:
		return Assessment{Verdict: Equal, Why: "the owner has authority"}
	case m.relation == current && m.fit == unresolved:
		return Assessment{Verdict: Withheld, Why: "refers to an actor that had not arrived"}
	case m.relation == current && m.Kind != 0:
		return Assessment{Verdict: Equal}
	case m.relation == current && k.Has:
		return Assessment{Verdict: Equal, Why: "inferred from the declared default"}
	case m.relation == predicted:
		return Assessment{Verdict: Predicted}
	case m.withheld:
		return Assessment{Verdict: Withheld, Why: s.withheld(m)}
	case !client.Aligned:
		return unknown("the client's clock is not aligned")
	case k.dropped:
		return unknown("the client destroyed its copy")
	case client.culled && !k.Has:
		return unknown("not spawned on the client, perhaps by design")
	case m.relation == current && at > max(p.Actor.Spawned.Time, client.Joined.Time)+m.allowance():
		return unknown("not reported by the client")
	case m.relation == unjudged || m.relation == foreign && m.span == nil:
		return unknown("the server may have held it unreported")
	}
	return s.assessLate(m, at)
}

func (s *State) assessLate(m *Mirror, at time.Duration) Assessment {
	a := Assessment{Verdict: Lagging, at: at, Span: m.span}
	if m.relation == foreign {
		a.at = s.Now.Time
	} else if m.span != nil && at <= m.span.From {
		a.Span = nil
	}
	if m.relation == behind {
		a.Since = event.Some(m.Since.Tick)
	}
	a.proof = Proof{Member: m.Property.Member, Peer: m.Peer, Needs: Mirrors}
	if m.IsGhost() {
		a.Why, a.proof.Needs = "destroyed on the server", Destroys
	}
	for _, reason := range [...]string{Saturated, Dormant} {
		if h := s.Delay(m, reason); h != nil && h.Until == StillOn {
			a.Why = reason
		}
	}
	switch {
	case m.relation != behind || at <= m.clock.Time+m.allowance():
	case at > m.repaired(m.clock, m.carriers, false)+m.allowance():
		a.Verdict, a.Why = Unknown, "after the client's last event" // unless it is in a span
	case len(m.carriers) > 0:
		a.Why = "loss under repair"
	}
	return a
}

// Pending reports whether events still to come may change the verdict.
func (s *State) Pending(a Assessment) bool {
	span := a.Span
	switch {
	case span == nil:
		return false
	case len(span.unconfirmed) > 0:
		return span.From <= a.at
	case span.mirror == nil:
		return span.awaiting
	}
	m := span.mirror
	silent := func(p *Peer) bool { return p.Reports(event.KindGap) && p.Heard < a.at }
	if span.polling == polled || silent(m.Peer) || silent(s.Server) || m.value.IsZero() && m.Peer.Reports(event.KindSample) {
		return true
	}
	n := len(m.carriers)
	return n > 0 && m.carriers[0].packet != nil && !m.carriers[0].packet.Arrived &&
		s.Now.Time < max(span.From, m.carriers[n-1].sent.Time)+(patience+2)*m.allowance()
}

// Unproved reports whether the verdict rests on the absence of events that the
// client has not been seen to report so far.
func (a Assessment) Unproved() bool {
	if span := a.Span; span != nil && span.excuse == "" {
		if m := span.mirror; m != nil && m.Copy.ghost != nil && !m.Copy.ghost.Property.Member.Reports(m.Peer, Destroys) {
			return true // if it does, the cause is that the copy is a ghost
		}
		return !span.Member.Reports(span.Peer, span.needs) || span.needs&Public != 0 && !span.Member.public()
	}
	return !a.proof.Holds()
}

// SendsUnproved reports whether the cause rests on the absence of a send, of a
// property that the server has not been seen to send so far.
func (s *State) SendsUnproved(a Assessment) bool {
	span := a.Span
	return span != nil && span.excuse == "" && span.Overdue() && !span.Member.SendsReported() && !span.Snapshots && !span.Ghost &&
		s.Server.Reports(event.KindSend) && !span.explained() && span.dormant == nil && span.starved == nil
}

// Proved reports whether the client reports what the verdict takes to be missing.
func (a Assessment) Proved() bool {
	if a.Span != nil {
		return a.Span.Proof().Holds()
	}
	return a.proof.Holds()
}

// Resolve corrects an earlier assessment by what has happened since. Its Span is then
// nil unless the verdict is an alarm.
func (s *State) Resolve(a Assessment) Assessment {
	if !a.Proved() {
		return unknown("not reported by the client")
	}
	if a.Span == nil {
		return a
	}
	span := *a.Span
	if span.mirror != nil {
		s.review(&span, max(s.Now.Time, a.at+1), true)
	}
	a.Span = nil
	switch {
	case span.excuse == Equal || !span.Overdue() && a.at < span.From:
		a.Verdict, a.Why = Equal, ""
	case span.excuse == Unknown || a.at > span.To:
		a.Verdict, a.Why = Unknown, "the recording cannot tell"
	case span.excuse == Lagging || span.Overdue() && a.at <= span.From:
		a.Verdict, a.Why = Lagging, "loss under repair"
	default:
		a.Verdict, a.Span = span.Verdict, &span
	}
	return a
}
