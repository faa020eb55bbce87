package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	// A stream has this many calls a second, and stalls this often within stallWindow.
	busyStream, minStalls = 8, 3
	stallWindow           = 30 * time.Second
	minStall              = 40 * time.Millisecond
)

func headOfLine() *check {
	return &check{
		code: "head-of-line", level: Warning, needs: []need{needCalls, needExecs, needQuality},
		about: "Reliable calls that had arrived waited behind a lost packet, three times in 30 s, in a stream with eight calls within a second: inputs come " +
			"in bursts. A call waited if it ran over 40 ms and a tick after its packet's `recv`. Without that, its delay is compared with the stream's least.",
		fix: "Send such a stream unreliably, and repeat the last few in each message, so that one loss holds nothing up.",
		fixes: fixes{
			"unreal": "Make the function Unreliable, and repeat the last few inputs in each call, so that one loss holds nothing up.",
			"godot":  `Annotate the method "unreliable_ordered", and repeat the last few inputs in each call; or give it a transfer channel of its own.`,
		},
		replaces: []replacement{{[]string{"rpc-flood", "queue-delay"}, sameMember}},
		start: func(x exam) {
			streams := map[delivery]*orderedStream{}
			x.onReliableRun(func(c *calls.Call, f *calls.Fate) {
				key := delivery{c.Member, c.Caller, f.On}
				if streams[key] == nil {
					streams[key] = &orderedStream{least: match.StillOn}
				}
				streams[key].take(x, c, f)
			})
		},
	}
}

// delivery is the calls of one RPC from one peer to another.
type delivery struct {
	rpc      *match.Member
	from, to *match.Peer
}

// onReliableRun calls run as each reliable call first runs on another peer, if the delay can be told.
func (x exam) onReliableRun(run func(*calls.Call, *calls.Fate)) {
	x.On(func(_ *event.Event, change *match.Change) {
		c, on := x.calls.Current, change.Peer
		if c.Reliable.V && c.Caller != on && c.Caller.Aligned && on.Aligned && max(on.Gap, c.Caller.Gap) < c.Time && !x.Hitched(c.Time) {
			if f := c.Fate(on); f.Runs == 1 {
				run(c, f)
			}
		}
	}, event.KindExec)
}

type orderedStream struct {
	actor   string
	calls   burst // on that actor
	busy    time.Duration
	least   time.Duration // delay
	stalls  burst
	stalled time.Duration // when the last stall ended
}

func (s *orderedStream) take(x exam, c *calls.Call, f *calls.Fate) {
	if c.Actor != s.actor && c.Time > s.busy {
		s.actor, s.calls = c.Actor, burst{stamps: s.calls.stamps[:0]}
	}
	if c.Actor != s.actor {
		return
	}
	if added, _ := s.calls.add(c.Stamp, busyStream, time.Second); added > 0 {
		s.busy = c.Time + time.Second
	}
	s.least = min(s.least, f.At.Time-c.Time)
	waited, route := f.At.Time-c.Time-s.least, x.Route(c.Caller, f.On)
	if k := f.Packet; k != nil && k.Received != match.Never {
		waited = f.At.Time - k.Received
	} else if k.Missing() {
		return
	}
	if c.Time > s.busy || waited <= minStall+x.Period || f.At.Time <= s.stalled+x.Period {
		return
	}
	before := route.Since(c.Time - f.On.Allowance(nil) - c.Caller.Allowance(nil))
	i := slices.IndexFunc(before, func(k *match.Packet) bool {
		return k.Sent.Time <= c.Time && k.Missing() && k.Sent.Time > s.stalled-waited
	})
	if i < 0 && route.LastLoss < c.Time {
		return
	}
	s.stalled = f.At.Time
	added, began := s.stalls.add(c.Stamp, minStalls, stallWindow)
	if added == 0 {
		return
	}
	o, caller, on, ran, lost := aboutCall(c, c.Client(f), f.At), c.Caller, f.On, f.At, "a packet before it is lost"
	if i >= 0 {
		lost = when(before[i].Sent, "%s is lost", packetName(before[i]))
	}
	o.scope, o.at, o.count, o.length, o.describe = perClass, began, added, waited, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s calls the reliable %s many times a second. From tick %d, calls that had reached %s waited behind a lost packet %s, for up to %s.",
			capitalName(caller), t.subject(), t.at.Tick, peerName(on), text.Plural(t.count, "time"), text.Duration(t.length))
		return message, []string{lost, when(ran, "a later call runs, after a wait of %s", text.Duration(waited))}
	}
	x.report(o)
}
