package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// The causes of a span. Each is also the code of the doctor's finding.
const (
	DormantWrite    = "dormant-write"
	Starved         = "starved"
	LostUpdate      = "lost-update"
	NeverSent       = "never-sent"
	UpdateDiscarded = "update-discarded"
	StaleValue      = "stale-value"
	ClientWrite     = "client-write"
	WrongValue      = "wrong-value"
	GhostActor      = "ghost-actor"
	MissedMulticast = "missed-multicast"
	LossySend       = "lossy-send"
	ServerHitch     = "server-hitch"
)

// Evidence is what bears on a span's cause.
type Evidence struct {
	Allowance time.Duration
	Held      Stamp      // when the dormancy or saturation began; else Never
	Sent      Stamp      // the last send before the span; else Never
	Packet    *Packet    // of that send, if reported
	Refused   Stamp      // when the update was discarded or dropped; else Never
	Reason    string     // given for that
	Spender   Spender    // for Starved
	Multicast *Multicast // for MissedMulticast
	Count     int64      // of foreign values, in a diverged span
	Observed  bool       // the foreign value was sampled, not applied
	Restated  bool       // the server reported the value right after a gap, so it may be older
	Unrelayed bool       // the owner's write never reached the server

	cause     string
	clock     Stamp
	carriers  []carrier // up to the span's opening
	dormancy  *interval
	full      *interval
	asleep    bool // the latest write was made while dormant
	discarded bool
	shadowed  bool // a send may have been lost in a gap
	hitch     interval
	snapshots bool
}

// Cause returns the code of what caused the span. NeverSent needs the server to
// report sends of the property, so like [Span.Proved] it may come late.
func (s *Span) Cause() string {
	if s.cause == NeverSent && !s.Decl.Sent && !s.snapshots {
		return StaleValue
	}
	return s.cause
}

// Unsent reports whether no send was seen, whatever that turns out to prove.
func (s *Span) Unsent() bool { return s.cause == NeverSent }

// gather notes how things stood when a client's allowance ran out.
func (w *World) gather(c *Cell, s *Span) {
	p, k := c.Prop, c.Prop.Actor.Copy(c.Peer)
	never := Stamp{Time: Never}
	s.Held, s.Sent, s.Refused = never, never, never
	s.clock, s.carriers, s.hitch, s.snapshots = c.clock, slices.Clone(c.carriers), w.hitch, w.snapshots
	s.Allowance, s.shadowed = c.allowance(), c.Since.Time <= w.Server.Gap+w.Period
	s.Restated = c.Since.Time == w.Server.Gap
	s.Unrelayed = p.byOwner && p.relayed < c.lacks
	if r := c.refusal; r != nil {
		s.Refused, s.Reason, s.discarded = r.at, r.reason, r.byClient
	}
	if h := c.delayedBy(dormant); h != nil && h.until >= c.Since.Time && (h.from.Time <= p.Changed.Time || h.from.Time >= c.clock.Time) {
		s.dormancy, s.asleep = &interval{h.from, h.until}, p.asleep
	}
	if h := c.delayedBy(saturated); h != nil && h.until >= c.clock.Time {
		s.full = &interval{h.from, h.until}
	}
	if s.full != nil || s.Reason == saturated || c.Peer.Budget > 0 && len(c.carriers) == 0 {
		s.Spender = w.Spender(c.Peer)
	}
	switch m := p.Multicast; {
	case c.overwrote:
		s.cause = ClientWrite
	case c.ghost() || k.ghost != nil && k.ghost.span != nil && k.ghost.span.Proved():
		s.cause = GhostActor
	case m != nil && k.Has && k.Arrived.Time > m.Made.Time && !c.Carried() && (s.full == nil || !p.Decl.Sent):
		s.cause, s.Multicast = MissedMulticast, m
	}
}

// conclude names the most specific cause, now that the packets' fates are known.
func (s *Span) conclude(w *World) {
	if s.cause == ClientWrite || s.cause == MissedMulticast {
		return
	}
	sent, lost := false, len(s.carriers) > 0
	for _, k := range s.carriers {
		missing := k.packet.Missing(s.Peer)
		if k.spawn && (!missing || s.HasActor) {
			continue
		}
		sent, lost = true, lost && missing
		s.Sent, s.Packet = k.sent, k.packet
	}
	lost = lost && sent
	// A hold is to blame if it took up much of the allowance, and a send did not
	// slip out ahead of it.
	middle := s.clock.Time + (s.From-s.clock.Time)/2
	blocked := func(h *interval) bool {
		return h != nil && h.until > middle && (!sent || lost || s.carriers[0].sent.Time >= h.from.Time)
	}
	ghost := s.cause == GhostActor
	switch {
	case ghost && !blocked(s.full):
	case s.discarded && (!lost || s.Packet.Lost.Time == Never && s.Refused.Time >= s.Sent.Time):
		s.cause = UpdateDiscarded
	case s.Regressed || s.Unrelayed:
		s.cause = StaleValue
	case blocked(s.full) && (!s.HasActor || !s.asleep):
		// Dormancy keeps back neither an actor's arrival nor a write from before it.
		s.cause, s.Held = Starved, s.full.from
	case !lost && s.dormancy != nil && (blocked(s.dormancy) || !sent && s.dormancy.from.Time <= s.Since.Time):
		s.cause, s.Held = DormantWrite, s.dormancy.from
	case blocked(s.full):
		s.cause, s.Held = Starved, s.full.from
	case s.Reason == saturated && !s.discarded && (!sent || lost):
		s.cause = Starved
	case lost:
		s.cause = LostUpdate
	case s.hitched(w):
		s.cause = ServerHitch
	case sent || s.shadowed:
		s.cause = StaleValue
	case s.Spender.Limit > 0 && s.Spender.Rate >= 0.95*s.Spender.Limit && !w.Server.Reports(event.KindHold):
		s.cause = Starved
	default:
		s.cause = NeverSent
	}
	if s.cause != DormantWrite && s.cause != GhostActor && s.cause != LostUpdate && s.clock.Time > s.Since.Time {
		s.Since = s.clock
	}
}

// hitched reports whether the span is no more than the server standing still.
func (s *Span) hitched(w *World) bool {
	h := s.hitch
	if h.until < s.clock.Time {
		h = w.hitch // a tick's length may be reported when it is over
	}
	length := h.until - h.from.Time
	return h.until >= s.clock.Time && length > (s.From-s.clock.Time)/2 && s.To <= h.until+time.Second+4*s.Peer.RTT
}
