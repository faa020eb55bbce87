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
	// A rate is judged over outlierBuckets of this length, and must be high in each.
	rateBucket     = time.Second / 2
	outlierBuckets = 4
	outlierFactor  = 5
)

func rateOutlier() *check {
	return &check{
		code: "rate-outlier", level: Warning, needs: []need{needExecs},
		about: "For 2 s the server ran one client's RPC at over twice the tick rate, and five times as often as other clients do, or as it did " +
			"itself earlier. A usual rate is taken over the half seconds with any such call, and needs two of them, so a rate of zero is no basis. " +
			"Catching up after a server hitch does not count. It counts `exec`, and needs nothing from that client, which may have been altered.",
		fix: "Limit on the server how often each client's call is obeyed, and move by the server's own elapsed time, not once for each message.",
		fixes: fixes{
			"unreal":   "Limit on the server how often each client's call is obeyed. For movement, turn on bMovementTimeDiscrepancyDetection.",
			"colyseus": "Limit how often each client's message is obeyed, as with maxMessagesPerSecond, and move in the simulation interval, not once for each message.",
		},
		replaces: []replacement{{[]string{"rpc-flood"}, func(this, other *tally) bool {
			return sameMember(this, other) && (sameClient(this, other) || other.level == Hint)
		}}},
		start: func(x exam) {
			byRPC := map[*match.Member][]callRate{} // by client
			x.On(func(_ *event.Event, change *match.Change) {
				c := x.calls.Current
				caller := c.Caller
				if caller == nil && c.Subject != nil {
					caller = c.Subject.Owner
				}
				if change.Peer != x.Server || caller == nil || caller == x.Server {
					return
				}
				rates := byRPC[c.Member]
				if len(rates) <= caller.Index {
					rates = append(rates, make([]callRate, caller.Index+1-len(rates))...)
					byRPC[c.Member] = rates
				}
				rates[caller.Index].take(x, c, caller, rates)
			}, event.KindExec)
		},
	}
}

// callRate is how often the server has run one client's RPC.
type callRate struct {
	bucket         match.Stamp // when the present one began
	calls          int64       // in it
	since          match.Stamp // the buckets have been high
	high, inHigh   int64       // how many, and their calls
	usual, inUsual int64       // the same of the earlier ones that had any
}

func (r *callRate) mean() float64 {
	return float64(r.inUsual) / float64(r.usual) / rateBucket.Seconds()
}

func (r *callRate) take(x exam, c *calls.Call, caller *match.Peer, all []callRate) {
	now := x.Now
	if r.calls == 0 {
		r.bucket = now
	}
	if now.Time < r.bucket.Time+rateBucket-time.Microsecond {
		r.calls++
		return
	}
	if r.high == 0 {
		r.since = r.bucket
	}
	r.high, r.inHigh = r.high+1, r.inHigh+r.calls
	fast := float64(r.calls) > 2*rateBucket.Seconds()/x.Period.Seconds()*(1+1e-6) && !x.Hitched(r.bucket.Time-time.Second)
	if fast && r.high == outlierBuckets && r.judge(x, c, caller, all) {
		r.high, r.inHigh = 0, 0
	} else if !fast || r.high == outlierBuckets || now.Time > r.bucket.Time+2*rateBucket {
		r.usual, r.inUsual, r.high, r.inHigh = r.usual+r.high, r.inUsual+r.inHigh, 0, 0
	}
	r.bucket, r.calls = now, 1
}

// judge reports whether a run of high buckets was an outlier.
func (r *callRate) judge(x exam, c *calls.Call, caller *match.Peer, all []callRate) bool {
	rate := float64(r.inHigh) / (outlierBuckets * rateBucket).Seconds()
	var others []float64
	for i := range all {
		if other := &all[i]; other != r && other.usual+other.high >= 2 {
			others = append(others, float64(other.inUsual+other.inHigh)/float64(other.usual+other.high)/rateBucket.Seconds())
		}
	}
	slices.Sort(others)
	var basis string
	switch {
	case len(others) > 0 && rate >= outlierFactor*others[(len(others)-1)/2]:
		basis = fmt.Sprintf("other clients' ran %s times a second", text.Number(others[(len(others)-1)/2]))
	case r.usual >= 2 && rate >= outlierFactor*r.mean():
		basis = fmt.Sprintf("earlier it ran %s times a second", text.Number(r.mean()))
	default:
		return false
	}
	o := aboutCall(c, caller, x.Now)
	o.at, o.count, o.describe = r.since, r.inHigh, func(t *tally) (string, []string) {
		message := fmt.Sprintf("From tick %d the server ran %s's %s %s times a second; %s.", t.at.Tick, caller.ID, t.subject(), text.Number(rate), basis)
		return message, []string{fmt.Sprintf("the tick rate is %s", text.Number(1/x.Period.Seconds())), fmt.Sprintf("%s at such a rate", text.Plural(t.count, "run"))}
	}
	x.report(o)
	return true
}
