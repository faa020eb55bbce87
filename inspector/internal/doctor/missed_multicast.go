package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// lasting is how long a multicast's write must stand, once a joiner lacks it,
// to be state rather than a passing effect.
const lasting = 5 * time.Second

func missedMulticast() *check {
	return &check{
		code: "missed-multicast", level: Warning, needs: []need{needCalls, needHandlers},
		about: "A multicast's handler wrote a value (a `set` whose `by` is the call's id), and a client that got the actor later lacks it. " +
			"A value that other code replaces within 5 s of that arrival is taken for a passing effect.",
		fix: "Keep lasting state in a replicated property with a notify, and multicasts for passing effects.",
		fixes: fixes{
			"unreal":   "Keep lasting state in a ReplicatedUsing property, and NetMulticast functions for passing effects.",
			"godot":    "Keep lasting state in a property of a MultiplayerSynchronizer, and RPCs for passing effects.",
			"colyseus": "Keep lasting state in room.state, and broadcast for passing effects.",
		},
		replaces: []replacement{{codes: staleness()}},
		cause: &cause{
			explains:  func(s *match.Span) bool { return s.Multicast != nil },
			fromWrite: true,
			report:    func(x exam, o occurrence, s *match.Span) { reportMissed(x, o, s.Multicast, s.Value) },
		},
		start: func(x exam) {
			x.OnArrival(func(k *match.Copy, _ bool) {
				if slices.ContainsFunc(k.Actor.Properties, func(p *match.Property) bool { return p.Multicast != nil }) {
					arrived := x.Now
					x.At(arrived.Time+k.Peer.Allowance(k.Actor), func() { checkJoiner(x, k, arrived) })
				}
			})
		},
	}
}

// checkJoiner looks, once a late copy has had time to fill, for what only a
// multicast ever wrote.
func checkJoiner(x exam, k *match.Copy, arrived match.Stamp) {
	a, client := k.Actor, k.Peer
	if !k.Has || k.Arrived != arrived || !client.Present || !client.Aligned || x.Withholds(a, client) {
		return
	}
	for _, p := range a.Properties {
		call, m := p.Multicast, x.Mirror(p, client)
		if call == nil || call.Made.Time >= arrived.Time || m.Hidden || m.Carried() || p.Member.Slack.Close(m.At(nil), call.Value) {
			continue
		}
		if h := x.Delay(m, match.Saturated); h != nil && h.Until >= arrived.Time && p.Member.Sent {
			continue
		}
		value, filled := m.Value(), arrived.Time+client.Allowance(a)
		x.At(arrived.Time+lasting, func() {
			caughtUp := m.Applied && m.Wrote.Time > filled || m.Kind == event.KindSample && !m.Value().Equal(value)
			// A span that is proved makes its own report.
			if p.Multicast == nil || caughtUp || m.Span() != nil && m.Span().Proof().Holds() {
				return
			}
			o := about(call.Made, a, p.Member, client)
			o.seen, o.until = event.Some(arrived.Tick), arrived.Tick
			// If it replicates, this client may only not be saying what it gets.
			o.provided = func() bool { return !o.member.Applied && !o.member.Sent || o.member.Reports(client, match.Mirrors) }
			client.IfWitnessed(arrived.Time, filled, func() { reportMissed(x, o, call, value) })
		})
	}
}

func reportMissed(x exam, o occurrence, call *match.Multicast, held event.Value) {
	joined := o.client.Joined
	o.at, o.describe = call.Made, func(t *tally) (string, []string) {
		message := fmt.Sprintf("The multicast %s set %s to %s at tick %d; %s the actor later, never ran the call, and had %s.",
			call.RPC, t.subject(), leaf.Brief(call.Value), t.at.Tick, t.who("got", "got"), leaf.Brief(held))
		evidence := []string{when(call.Made, "%s is called, and its handler writes %s", call.RPC, leaf.Brief(call.Value))}
		if joined.Time > call.Made.Time {
			evidence = append(evidence, when(joined, "%s joins", t.client.ID))
		}
		return message, append(evidence, "the value is not sent to "+t.client.ID)
	}
	x.report(o)
}
