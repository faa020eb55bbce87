package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

// span turns a stale or diverged span into a finding, unless its cause has one
// of its own.
func (d *doctor) span(s *world.Span) {
	o := occurrence{code: s.Cause(), at: s.Since, actor: s.Actor, name: s.Name, decl: s.Decl, client: s.Peer, proof: s.Proof()}
	describe := describeStale
	switch o.code {
	case world.ClientWrite, world.LossySend, world.ServerHitch:
		return
	case world.MissedMulticast:
		o.at = s.Multicast.Made
		seen, _ := diff.Ticks(d.r, s)
		d.reportMissed(o, s.Multicast, s.Value, seen)
		return
	case world.GhostActor:
		if s.Decl.Name != "" {
			return
		}
		describe = describeGhost
	case world.WrongValue:
		// A poll may catch a passing value of the client's own making.
		if leaf.Any(s.Path.In(s.Value), leaf.NotFinite) || s.Observed && s.To-s.From <= s.Peer.Allowance(nil) {
			return
		}
		describe = describeWrong
	case world.Starved:
		o.scope = perMatch
	case world.DormantWrite, world.LostUpdate, world.UpdateDiscarded:
		o.scope = perActor
	default:
		if s.Unsent() {
			o.code = world.NeverSent
		}
		if s.Value.IsZero() && !s.HasActor {
			o.scope = perActor
		}
	}
	kept := s.Detached()
	t := d.reportUntil(o, s.Closed, func(t *tally) (string, []string) {
		t.seen, _ = diff.Ticks(d.r, kept)
		return describe(t, kept)
	})
	t.count += max(s.Count-1, 0)
	t.longest = max(t.longest, s.To-s.Since.Time)
	switch spender := s.Spender.Item; {
	case s.Unsent():
		t.finally = kept.Cause
	case o.code == world.Starved && spender != nil && spender.RPC:
		t.finally = d.unlessOverflowed(world.Starved, spender)
	}
}

// change words the write that a client missed, without its ending.
func change(t *tally, s *world.Span) string {
	subject, value := s.Path.Under(t.subject()), s.Path.In(s.Server)
	switch {
	case s.Decl.Name == "":
		return fmt.Sprintf("%s was destroyed at tick %d", subject, t.at.Tick)
	case value.IsZero():
		return fmt.Sprintf("%s was removed at tick %d", subject, t.at.Tick)
	case s.Restated:
		return fmt.Sprintf("%s was already %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
	case s.Value.IsZero() && s.Cause() != world.DormantWrite || s.Regressed:
		return fmt.Sprintf("%s was %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
	}
	return fmt.Sprintf("%s changed to %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
}

// outcome words what the clients were left with.
func outcome(t *tally, s *world.Span) string {
	held, length := leaf.Brief(s.Path.In(s.Value)), text.Duration(s.To-s.Since.Time)
	switch {
	case s.Decl.Name == "":
		held = "it"
	case s.Value.IsZero() && !s.HasActor && s.Peer.Reports(event.KindSpawn):
		held = "no such actor"
	}
	// Other actors and later spans had other values, so only the first is quoted.
	who := t.who
	if t.crowd || t.count > int64(len(t.clients)) {
		who = func(one, _ string) string { return s.Peer.ID + " " + one }
	}
	if s.Ongoing {
		return fmt.Sprintf("%s %s %s later.", who("still has", "still have"), held, length)
	}
	return fmt.Sprintf("%s %s %s later.", who("still had", "still had"), held, length)
}

func packetName(k *world.Packet) string {
	if k == nil || !k.Seq.OK {
		return "a packet"
	}
	return fmt.Sprintf("packet %d", k.Seq.V)
}

func describeStale(t *tally, s *world.Span) (string, []string) {
	var how string
	switch t.code {
	case world.DormantWrite:
		if how = " while dormant"; s.Held.Time > s.Since.Time {
			how = ", and the actor went dormant before that was sent"
		}
	case world.Starved:
		how = ", but the connection was saturated"
	case world.LostUpdate:
		if how = fmt.Sprintf(" and travelled only in %s, which was lost", packetName(s.Packet)); s.Ongoing {
			how += " and never sent again"
		}
	case world.NeverSent:
		how = " and was not sent, though nothing held it"
	case world.UpdateDiscarded:
		how = fmt.Sprintf(", but %s discarded the update (%s)", s.Peer.ID, s.Reason)
	default:
		how = unexplained(s)
	}
	message := change(t, s) + how + "; " + outcome(t, s)
	if t.code == world.Starved {
		message += spent(s.Spender)
	}
	if t.crowd || t.count > int64(len(t.clients)) {
		message += fmt.Sprintf(" %s went stale %s times, for up to %s.", text.Plural(int64(len(t.clients)), "client"), text.Count(t.count), text.Duration(t.longest))
	}
	return message, staleEvidence(t, s)
}

func unexplained(s *world.Span) string {
	switch {
	case s.Unrelayed:
		return " on its owner, and the server never applied that"
	case s.Regressed:
		return fmt.Sprintf(", when %s went back to an earlier state", s.Peer.ID)
	case s.Packet != nil && s.Packet.Arrived:
		return fmt.Sprintf(" and was sent in %s, which arrived", packetName(s.Packet))
	case s.Sent.Time != world.Never:
		return fmt.Sprintf(" and was sent at tick %d", s.Sent.Tick)
	}
	return ", and the recording does not show what became of it"
}

func spent(s world.Spender) string {
	if s.Item == nil {
		return " Sends with bits would show what spent the budget."
	}
	what := s.Item.Class.Name
	if what == "" || what == event.UnknownClass {
		return fmt.Sprintf(" The largest spender was %s.", s.Item.Name)
	}
	if what = fmt.Sprintf(" %s spent %s of the bits sent", what, text.Percent(s.Share)); s.Item.Name != "" {
		what += ", most of all on " + s.Item.Name
	}
	return what + "."
}

func staleEvidence(t *tally, s *world.Span) []string {
	var lines []string
	client := s.Peer.ID
	held := func() {
		if t.code == world.DormantWrite {
			lines = append(lines, when(s.Held, "held as dormant"))
		} else {
			lines = append(lines, when(s.Held, "held from %s as saturated", client))
		}
	}
	if s.Held.Time != world.Never && s.Held.Time <= s.Since.Time {
		held()
	}
	if s.Decl.Name == "" {
		lines = append(lines, when(s.Since, "destroyed on the server"))
	} else {
		lines = append(lines, when(s.Since, "the server has %s", leaf.Brief(s.Path.In(s.Server))))
	}
	if s.Held.Time > s.Since.Time {
		held()
	}
	if s.Sent.Time != world.Never {
		lines = append(lines, when(s.Sent, "sent to %s in %s", client, packetName(s.Packet)))
	}
	switch k := s.Packet; {
	case k != nil && !k.Arrived && k.Lost.Time != world.Never:
		lines = append(lines, when(k.Lost, "%s reported lost", packetName(k)))
	case k.Missing(s.Peer):
		lines = append(lines, fmt.Sprintf("%s never received %s", client, packetName(k)))
	}
	if s.Refused.Time != world.Never {
		lines = append(lines, when(s.Refused, "dropped: %s", s.Reason))
	}
	if t.code == world.Starved && s.Spender.Limit > 0 && s.Spender.Rate > 0 {
		lines = append(lines, fmt.Sprintf("%s sent, of a budget of %s", text.BitRate(s.Spender.Rate), text.BitRate(s.Spender.Limit)))
	}
	return append(lines, fmt.Sprintf("tick %d: %s is past its allowance of %s", t.seen, client, text.Duration(s.Allowance)))
}

func describeGhost(t *tally, s *world.Span) (string, []string) {
	return change(t, s) + "; " + outcome(t, s), staleEvidence(t, s)
}

func describeWrong(t *tally, s *world.Span) (string, []string) {
	subject, value := s.Path.Under(t.subject()), leaf.Brief(s.Path.In(s.Value))
	verb, kind := "applied", "apply"
	if s.Observed {
		verb, kind = "was seen holding", "sample"
	}
	message := fmt.Sprintf("%s %s %s for %s at tick %d, a value that the server did not hold or send; the server had %s.",
		s.Peer.ID, verb, value, subject, t.at.Tick, leaf.Brief(s.Path.In(s.Server)))
	return message + t.times(), []string{
		when(s.Since, "%s of %s on %s", kind, value, s.Peer.ID),
		fmt.Sprintf("no write or send of that value in the %s before", text.Duration(world.Memory)),
	}
}
