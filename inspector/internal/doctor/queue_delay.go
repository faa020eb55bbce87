package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	queueSlack = time.Second
	minDelayed = 3
)

func queueDelay() *check {
	return &check{
		code: "queue-delay", level: Warning, needs: []need{needCalls, needExecs},
		about: "Three or more reliable calls on one connection ran over a second later than the round trip and losses explain. Each lost packet " +
			"explains the time until its loss was known, and a round trip more. A wait for the actor to spawn, for the client to load, or " +
			"through a frame of over 0.5 s or a server hitch does not count.",
		fix: "Something fills the reliable queue faster than the link drains it. Spread large transfers over time, or move them to a channel of their own.",
		fixes: fixes{
			"godot": "Something fills the reliable channel faster than the link drains it. Spread large transfers over time, or give them a transfer channel of their own.",
		},
		start: func(x exam) {
			delayed := map[*match.Peer]int{}
			busy := map[*match.Peer]time.Duration{} // when each peer last loaded, or had a long frame
			x.On(func(e *event.Event, c *match.Change) {
				if seconds, _ := e.Value.Float(); e.Kind == event.KindPhase && e.Client == "" || e.Use == "frame" && seconds > queueSlack.Seconds()/2 {
					busy[c.Peer] = x.Now.Time + match.Skew
				}
			}, event.KindPhase, event.KindGauge)
			x.onReliableRun(func(c *calls.Call, f *calls.Fate) {
				client := c.Client(f)
				if f.At.Time-c.Time <= queueSlack+client.RTT {
					return
				}
				since := max(c.Time, f.On.First, client.Joined.Time)
				if c.Subject != nil {
					since = max(since, c.Subject.Copy(f.On).Arrived.Time)
				}
				late := f.At.Time - since - client.RTT - lostTime(x.Route(c.Caller, f.On), since, f.At.Time, client.RTT)
				if late <= queueSlack {
					return
				}
				o, on := describeDelay(x, c, *f, client), f.On
				o.provided = func() bool { return delayed[client] >= minDelayed }
				// A long frame is reported when it is over, after the calls that it held up.
				x.At(x.Now.Time+match.Skew, func() {
					if at, ok := busy[on]; !ok || at < o.at.Time {
						delayed[client]++
						x.report(o)
					}
				})
			})
		},
	}
}

// lostTime returns how much of the time between two moments went on repairing losses.
func lostTime(route *match.Route, from, to, rtt time.Duration) (sum time.Duration) {
	const noticed = 300 * time.Millisecond // where the sender does not say when
	covered := from
	for _, k := range route.Since(from - fateWait) {
		if !k.Missing() || k.Sent.Time > to-rtt {
			continue
		}
		end := min(max(k.Lost.Time, k.Sent.Time+noticed)+rtt, to)
		sum, covered = sum+max(end-max(covered, k.Sent.Time), 0), max(covered, end)
	}
	return sum
}

func describeDelay(x exam, c *calls.Call, f calls.Fate, client *match.Peer) occurrence {
	o, caller, rtt := aboutCall(c, client, f.At), c.Caller, client.RTT
	o.quoted = []string{describeLink(client)}
	if top := x.Spender(client).Items; caller == x.Server && len(top) > 0 {
		o.quoted = append(o.quoted, "most bits went on "+memberName(top[0]))
	}
	o.scope, o.seen, o.length = perMatch, event.Some(f.At.Tick), f.At.Time-c.Time
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s called the reliable %s at tick %d, and it ran on %s only %s later", capitalName(caller), t.subject(), t.at.Tick, peerName(f.On), text.Duration(f.At.Time-t.at.Time))
		if rtt > 0 {
			message += ", with a round trip of " + text.Duration(rtt)
		}
		return message + fmt.Sprintf(". %s ran late, by up to %s.", text.Plural(t.count, "call"), text.Duration(t.length)), []string{when(f.At, "it runs")}
	}
	return o
}
