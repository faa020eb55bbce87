package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func leakedValue() *check {
	return &check{
		code: "leaked-value", level: Error, needs: []need{needConditions},
		about: "A client was sent, or applied, a property that its `cond` keeps from it. It needs `owner` events for a condition on ownership, and is " +
			"excused within an allowance of a change of owner. `skip-owner` and `simulated-only` keep no secret, so there only sends count, and " +
			"not those that come with the actor. For `initial-only` and `initial-or-owner`, a later change counts, on an actor that has never been dormant.",
		fix: "Apply the condition on every path that sends the property, snapshots and spawns included. Whatever reaches a client, its player can read.",
		fixes: fixes{
			"unreal":   "Register the property with DOREPLIFETIME_CONDITION and COND_OwnerOnly, and check the actor's Owner. Whatever reaches a client, its player can read.",
			"godot":    "Give the property a MultiplayerSynchronizer of its own, with public_visibility off and set_visibility_for its owner.",
			"colyseus": "Mark the field @view(), and add the instance to its owner's StateView only.",
		},
		start: func(x exam) {
			x.On(func(e *event.Event, c *match.Change) {
				if m := c.Mirror; m != nil && m.Property.Member.Condition != "" && m.Withheld() && forbidden(x, m, e.Kind) {
					suspectLeak(x, m, e.Kind)
				}
			}, event.KindSend, event.KindApply)
		},
	}
}

// forbidden reports whether a property's condition is known to rule out a send or an apply.
func forbidden(x exam, m *match.Mirror, kind event.Kind) bool {
	p, k, a := m.Property, m.Copy, m.Copy.Actor
	if kind == event.KindApply && p.Member.Sent {
		return false // the send counts
	}
	owns, ownerKnown := a.Owner == m.Peer, a.OwnerKnown()
	autonomous, roleKnown := k.Autonomous()
	later := k.Has && p.Changed.Time > k.Arrived.Time && x.Now.Time > k.Arrived.Time+m.Peer.Allowance(a) && p.Changed.Time > x.Server.Gap
	switch p.Member.Condition {
	case "never":
		return true
	case "owner-only":
		return ownerKnown && !owns
	case "autonomous-only":
		return ownerKnown && roleKnown && !autonomous
	case "skip-owner":
		return ownerKnown && owns && later && kind == event.KindSend
	case "simulated-only":
		return ownerKnown && autonomous && later && kind == event.KindSend
	case "initial-or-owner":
		later = later && ownerKnown && !owns
		fallthrough
	case "initial-only":
		return later && x.Delay(m, match.Dormant) == nil
	}
	return false
}

// suspectLeak waits an allowance, since the owner may be about to change.
func suspectLeak(x exam, m *match.Mirror, kind event.Kind) {
	a, client, now, value := m.Copy.Actor, m.Peer, x.Now, m.Property.At(m.Part)
	o, wait, whose := about(now, a, m.Property.Member, client), client.Allowance(a), "no connection owns the actor"
	if a.Owner != nil {
		whose = "the actor belongs to " + a.Owner.ID
	}
	if kind == event.KindApply {
		value = m.At(m.Part)
	}
	o.scope, o.describe = perClass, func(t *tally) (string, []string) {
		verb := map[event.Kind]string{event.KindSend: "was sent", event.KindApply: "applied"}[kind]
		message := fmt.Sprintf("%s %s %s at tick %d, though the property is %s; its value was %s.", client.ID, verb, t.subject(), t.at.Tick, t.member.Condition, leaf.Brief(value))
		evidence := []string{when(t.at, "%s, to %s", kind, client.ID)}
		if t.member.Condition != "never" && t.member.Condition != "initial-only" {
			evidence = append(evidence, whose)
		}
		return message + t.times(), evidence
	}
	x.At(now.Time+wait, func() {
		excused := a.HandedOver(client, now.Time-wait, x.Now.Time) || x.Server.Gap >= now.Time
		if !excused || o.member.Condition == "never" {
			x.report(o)
		}
	})
}
