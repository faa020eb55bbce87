package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func rpcRejected() *check {
	return &check{
		code: "rpc-rejected", level: Error, needs: []need{needRefusals},
		about: "A call was dropped as `validation`, or a client left for that reason.",
		fix:   "Correct the arguments on the client. Keep validation for what no honest client can send, and ignore other bad requests inside the call.",
		fixes: fixes{
			"unreal":   "Correct the arguments on the client. Returning false from _Validate disconnects the player, so keep that for what no honest client can send, and ignore other bad requests in _Implementation.",
			"colyseus": "Correct the payload on the client, or loosen the message's validate schema: a failed validation closes the connection.",
		},
		start: func(x exam) {
			x.onFailure(func(c *calls.Call, f *calls.Fate) {
				if f.Reason == "validation" {
					reportRejected(x, c, f)
				}
			})
			rejections := map[*match.Peer]time.Duration{} // the latest of each caller
			x.On(func(e *event.Event, c *match.Change) {
				left, client := x.Now, leaver(c)
				switch {
				case e.Reason != "validation":
				case x.calls.Current != nil:
					rejections[x.calls.Current.Caller] = left.Time
				case e.Kind == event.KindLeave:
					x.At(left.Time+match.MinAllowance, func() {
						told := func(p *match.Peer) bool { at, ok := rejections[p]; return ok && at >= left.Time-lasting }
						if !told(client) && !told(nil) {
							reportDisconnected(x, client, left)
						}
					})
				}
			}, event.KindDrop, event.KindLeave)
		},
	}
}

func reportRejected(x exam, c *calls.Call, f *calls.Fate) {
	o, at, args := x.aboutDrop(c, c.Caller, f), f.At, ""
	if !c.Args.IsZero() {
		args = " with " + leaf.Brief(c.Args)
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s called %s%s at tick %d, and validation rejected it.", capitalName(t.client), t.subject(), args, t.at.Tick)
		return message + t.times(), []string{when(at, "dropped: validation")}
	}
	x.report(o)
}

// reportDisconnected reports a failed validation that no drop event told of.
func reportDisconnected(x exam, client *match.Peer, left match.Stamp) {
	o := occurrence{at: left, client: client}
	for _, c := range x.calls.Open() {
		if f := c.Fate(x.Server); c.Caller == client && f != nil && f.Runs == 0 && c.Time >= left.Time-client.Allowance(nil) && c.Time <= left.Time {
			o = aboutCall(c, client, x.Now)
			break
		}
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s was disconnected at tick %d because a call failed validation.", client.ID, left.Tick)
		if t.member != nil {
			message += fmt.Sprintf(" It was probably %s, made at tick %d, which never ran.", t.subject(), t.at.Tick)
		}
		return message + t.times(), []string{when(left, "%s leaves: validation", client.ID)}
	}
	x.report(o)
}
