package world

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

// Opinion is a verdict as it looks at one moment. What follows may change it:
// see [World.Resolve].
type Opinion struct {
	Verdict Verdict
	Cause   string
	Since   event.Opt[int64] // the first change that the client lacks
	// Unanchored says that the opinion depends on events before the seed.
	Unanchored bool

	at    time.Duration
	span  *Span
	proof Proof
}

// Ghost returns the cell that waits for p to destroy its copy of a, or nil.
func (a *Actor) Ghost(p *Peer) *Cell {
	if k := a.copyIfAny(p); k != nil {
		return k.ghost
	}
	return nil
}

// Judge gives a cell's verdict. Its age is taken at the time given, which is a
// tick's start, although the world has seen all of that tick.
func (w *World) Judge(c *Cell, at time.Duration) Opinion {
	p, peer := c.Prop, c.Peer
	unknown := func(why string) Opinion { return Opinion{Verdict: Unknown, Cause: why} }
	switch {
	case peer.End == Never:
		return unknown("the client reported nothing")
	case at > peer.End+c.allowance() && peer.Aligned:
		return unknown("after the client's last event")
	case c.blind && peer.Gap == Never:
		return unknown("before the client's first event")
	case c.blind:
		return unknown("gap on the client")
	case !p.Known && len(p.history) > 0 && w.Server.Gap >= p.Changed.Time:
		return unknown("gap on the server")
	case !p.Known:
		return unknown("not reported by the server")
	}
	if c.state == behind && c.span == nil && !c.ghost() && !c.Value.IsZero() && p.locate(c.Value, c.search(w, c.Value)).state == current {
		return Opinion{Verdict: Equal}
	}
	k := p.Actor.Copy(peer)
	switch {
	case c.state == authoritative:
		return Opinion{Verdict: Equal, Cause: "the owner has authority"}
	case c.state == current && c.unresolved:
		return Opinion{Verdict: Withheld, Cause: "refers to an actor that had not arrived"}
	case c.state == current && (c.Kind != 0 || p.Value.IsZero()):
		return Opinion{Verdict: Equal}
	case c.state == current && k.Has:
		return Opinion{Verdict: Equal, Cause: "inferred from the declared default"}
	case c.state == predicted:
		return Opinion{Verdict: Predicted}
	case c.withheld:
		return Opinion{Verdict: Withheld, Cause: w.withheld(c)}
	case !peer.Aligned:
		return unknown("the client's clock is not aligned")
	case k.dropped:
		return unknown("the client destroyed its copy")
	case peer.culled && !k.Has:
		return unknown("not spawned on the client, perhaps by design")
	case c.state == current && at > max(p.Actor.Spawned.Time, peer.Joined.Time)+c.allowance():
		return unknown("not reported by the client")
	case c.state == unjudged || c.state == foreign && c.span == nil:
		o := unknown("the server may have held it unreported")
		o.Unanchored = w.seeded != Never
		return o
	}
	return w.judgeLate(c, at)
}

func (w *World) judgeLate(c *Cell, at time.Duration) Opinion {
	o := Opinion{Verdict: Lagging, at: at, span: c.span, Unanchored: !c.anchored && w.seeded != Never}
	if c.state == foreign {
		o.at = w.Now.Time
	} else if c.span != nil && at <= c.span.From {
		o.span = nil
	}
	if c.state == behind {
		o.Since = event.Some(c.Since.Tick)
	}
	if c.ghost() {
		o.Cause, o.proof = "destroyed on the server", Proof{Decl: c.Prop.Decl, Peer: c.Peer, Need: Destroys}
	} else if !c.Applied && c.Kind != event.KindSample {
		o.proof = Proof{Decl: c.Prop.Decl, Peer: c.Peer, Need: Mirrors}
	}
	for _, reason := range [...]string{saturated, dormant} {
		if h := c.delayedBy(reason); h != nil && h.until == stillOn {
			o.Cause = reason
		}
	}
	overdue := c.state == behind && at > c.clock.Time+c.allowance()
	if o.span == nil && overdue {
		if o.Cause = "loss under repair"; c.repaired(c.carriers, false)+c.allowance() < at {
			o.Verdict, o.Cause = Unknown, "after the client's last event"
		}
	}
	return o
}

// Pending reports whether events still to come may change the opinion.
func (w *World) Pending(o Opinion) bool {
	s := o.span
	if s == nil || s.excuse != "" {
		return false
	}
	if len(s.doubts) > 0 {
		return s.From <= o.at
	}
	c := s.cell
	if c == nil {
		return s.unheard
	}
	if s.polled && !s.sampled || c.Peer.Reports(event.KindGap) && c.Peer.heard < o.at || w.Server.Reports(event.KindGap) && w.Server.heard < o.at {
		return true
	}
	if c.Value.IsZero() && c.Peer.Reports(event.KindSample) {
		return true
	}
	n := len(c.carriers)
	return n > 0 && c.carriers[0].packet != nil && !c.carriers[0].packet.Arrived &&
		w.Now.Time < max(s.From, c.carriers[n-1].sent.Time)+(patience+2)*c.allowance()
}

// Unproved reports whether the opinion rests on a habit that the client has not
// shown so far.
func (o Opinion) Unproved() bool {
	if s := o.span; s != nil && s.excuse == "" {
		return !s.Decl.Shows(s.Peer, s.need) || s.need&Public != 0 && !s.Decl.public()
	}
	return !o.proof.Holds()
}

// SendsUnproved reports whether the cause would be NeverSent if the server had
// been seen to send the property at all.
func (w *World) SendsUnproved(o Opinion) bool {
	s := o.span
	if s == nil || s.excuse != "" || s.Decl.Sent || s.snapshots || !w.Server.Reports(event.KindSend) {
		return false
	}
	return s.cause == NeverSent || s.cause == "" && len(s.carriers) == 0 && s.dormancy == nil && s.full == nil
}

// Resolve corrects an earlier opinion by what has happened since. The world is
// of no further use after it.
func (w *World) Resolve(o Opinion) Opinion {
	s := o.span
	if s != nil && s.cell != nil {
		w.ended = true
		w.Now.Time = max(w.Now.Time, o.at+1)
		w.cutSpan(s.cell, w.Now.Time)
	}
	switch {
	case s == nil && !o.proof.Holds(), s != nil && !s.Proved():
		o.Verdict, o.Cause, o.Since = Unknown, "not reported by the client", event.Opt[int64]{}
		o.Unanchored = false
	case s == nil:
	case s.excuse == Equal || s.excuse == "" && s.Verdict == Diverged && o.at < s.From:
		o.Verdict, o.Cause = Equal, ""
	case s.excuse == Unknown || s.excuse == "" && o.at > s.To:
		o.Verdict, o.Cause = Unknown, "the recording cannot tell"
	case s.excuse == Lagging || o.at <= s.From && s.Verdict == Stale:
		o.Verdict, o.Cause = Lagging, "loss under repair"
	default:
		o.Verdict, o.Cause, o.Since = s.Verdict, s.Cause(), event.Some(s.Since.Tick)
		o.Unanchored = o.Unanchored || w.seeded != Never && w.SendsUnproved(o)
	}
	return o
}
