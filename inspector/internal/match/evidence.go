package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Evidence is the facts that bear on a span's cause. The doctor's checks say which
// cause they add up to.
type Evidence struct {
	// Of a span that began with a foreign value:
	Count       int64 // of such values
	Overwritten bool  // the client wrote over the server's value; also in a stale span
	Mangled     bool  // the wire turned the server's value into it
	Sampled     bool  // it was seen, not applied

	// Of a span that began when the allowance ran out:
	Allowance time.Duration
	Clock     Stamp      // when the allowance began
	Sent      Stamp      // the last send before the span; else Never
	Packet    *Packet    // of that send, if reported
	Lost      bool       // it was sent, and every packet that carried it is missing
	Dormancy  *Interval  // if that kept the value back
	Saturated *Interval  // if that did
	Refused   Stamp      // when the update was discarded or dropped; else Never
	Reason    string     // given for that
	Discarded bool       // the client threw away the last update to reach it
	Spender   Spender    // if the budget may be to blame
	Checked   Stamp      // when the server last considered the actor; else Never
	Site      string     // of the write, if reported
	Siblings  []string   // the actor's other properties that were written in that tick, and sent
	Multicast *Multicast // wrote the value before the client had the actor
	Ghost     bool       // the copy is of a life that has ended
	Regressed bool       // the client was up to date, and took an earlier value
	Unrelayed bool       // the owner's write never reached the server
	Hitched   bool       // the server stood still for most of the span
	// WhileDormant says that the actor was dormant, for anyone, at the latest write.
	WhileDormant bool
	Restated     bool // the server reported the value right after a gap, so it may be older
	Shadowed     bool // a send may have been lost in a gap
	Snapshots    bool // the server sends all actors at once
	Holds        bool // the server reports holds

	carriers         []carrier // up to the span's opening
	dormant, starved *Interval // the latest of each at its opening
	hitch            Interval
	refusedByClient  bool
}

// gather notes how things stood when a client's allowance ran out.
func (s *State) gather(m *Mirror, span *Span) {
	p, k := m.Property, m.Copy
	span.Evidence = Evidence{
		Overwritten: m.author == overwrite, Allowance: m.allowance(), Clock: m.clock, Sent: never(), Refused: never(),
		Regressed: m.regressed, Unrelayed: p.relayed < m.lacks && !m.Carried(), WhileDormant: p.whileDormant,
		Ghost:    m.IsGhost() || k.ghost != nil && k.ghost.span != nil && k.ghost.span.Proof().Holds(),
		Restated: m.Since.Time == s.Server.Gap, Shadowed: m.Since.Time <= s.Server.Gap+s.Period,
		Snapshots: s.snapshots, Holds: s.Server.Reports(event.KindHold), carriers: slices.Clone(m.carriers), hitch: s.Hitch.Interval,
		Checked: p.Actor.Checked, Site: p.siteOf(m.lacks),
	}
	for _, other := range p.Actor.Properties {
		if sibling := k.Mirror(other); other != p && sibling != nil && other.sentSince(m.Since.Tick, sibling.latest.version) {
			span.Siblings = append(span.Siblings, other.name)
		}
	}
	if r := m.refusal; r != nil {
		span.Refused, span.Reason, span.refusedByClient = r.at, r.reason, r.byClient
	}
	if h := s.Delay(m, Dormant); h != nil && h.Until >= m.Since.Time && (h.From.Time <= p.Changed.Time || h.From.Time >= m.clock.Time) {
		span.dormant = h
	}
	if h := s.Delay(m, Saturated); h != nil && h.Until >= m.clock.Time {
		span.starved = h
	}
	if span.starved != nil || span.Reason == Saturated || m.Peer.Budget.V > 0 && len(m.carriers) == 0 {
		span.Spender = s.Spender(m.Peer)
	}
	if call := p.Multicast; call != nil && k.Has && k.Arrived.Time > call.Made.Time && !m.Carried() && (span.starved == nil || !p.Member.Sent) {
		span.Multicast = call
	}
}

// conclude adds what shows only once the packets' fates are known.
func (s *State) conclude(span *Span) {
	sent, lost := false, true
	for _, k := range span.carriers {
		missing := k.packet.Missing()
		if !k.spawn || missing && !span.HasActor {
			sent, lost, span.Sent, span.Packet = true, lost && missing, k.sent, k.packet
		}
	}
	span.Lost = sent && lost
	span.Discarded = span.refusedByClient && (!span.Lost || !span.Packet.Lost.Known() && span.Refused.Time >= span.Sent.Time)
	// A hold is to blame if it took up much of the allowance, and no send that
	// arrived slipped out ahead of it.
	waited := span.From - span.Clock.Time
	blocked := func(h *Interval) bool {
		return h != nil && h.Until > span.Clock.Time+waited/2 && (lost || span.carriers[0].sent.Time >= h.From.Time)
	}
	if blocked(span.starved) {
		span.Saturated = span.starved
	}
	if h := span.dormant; h != nil && !span.Lost && (blocked(h) || !sent && h.From.Time <= span.Since.Time) {
		span.Dormancy = h
	}
	h := span.hitch
	if h.Until < span.Clock.Time {
		h = s.Hitch.Interval // a tick's length may be reported when it is over
	}
	span.Hitched = h.Until >= span.Clock.Time && h.Until-h.From.Time > waited/2 && span.To <= h.Until+time.Second+4*span.Peer.RTT
}

// explained reports whether some recorded event stood in the update's way.
func (e *Evidence) explained() bool {
	return e.Overwritten || e.Multicast != nil || e.Saturated != nil ||
		!e.Ghost && (e.Discarded || e.Dormancy != nil || e.Lost || e.Hitched || e.Reason == Saturated)
}
