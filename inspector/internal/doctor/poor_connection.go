package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	poorSeconds = 5
	poorLoss    = 0.05
	poorRTT     = 300 * time.Millisecond
	minLost     = 4
)

func poorConnection() *check {
	return &check{
		code: "poor-connection", level: Hint, needs: []need{needQuality},
		about: "A connection lost over 5% of its packets in one direction, and at least four, over 5 s; or each round trip reported over 5 s was above 300 ms, " +
			"with no server hitch meanwhile. It is no bug of the game's, but explains what that player saw.",
		fix: "Weigh this client's other findings with it in mind. If every client has it, look at the server's own link and load.",
		start: func(x exam) {
			var windows [][2]lossWindow // by client, down and up
			x.onPacket(func(k *match.Packet, arrived bool) {
				client, way := k.To, 0
				if k.To == x.Server {
					client, way = k.From, 1
				}
				windows = append(windows, make([][2]lossWindow, max(0, client.Index+1-len(windows)))...)
				windows[client.Index][way].take(x, client, k, arrived)
			})
			slow := map[*match.Peer]*match.Stamp{} // since when, or nil once that is reported
			x.On(func(e *event.Event, c *match.Change) {
				switch since, was := slow[c.To]; {
				case !e.RTT.OK:
				case c.To.RTT <= poorRTT:
					delete(slow, c.To)
				case !was || since != nil && x.Hitched(since.Time-time.Second):
					slow[c.To] = new(x.Now)
				case since != nil && x.Now.Time >= since.Time+poorSeconds*time.Second:
					slow[c.To] = nil
					reportSlow(x, c.To, *since)
				}
			}, event.KindLink)
		},
	}
}

func reportSlow(x exam, client *match.Peer, since match.Stamp) {
	rtt := text.Duration(client.RTT)
	x.report(occurrence{scope: perMatch, at: since, client: client, describe: func(t *tally) (string, []string) {
		return fmt.Sprintf("%s's round trip was %s, and over %s for %d s from tick %d.", client.ID, rtt, text.Duration(poorRTT), poorSeconds, since.Tick) + t.times(),
			[]string{when(since, "the round trip passes %s", text.Duration(poorRTT))}
	}})
}

// lossWindow counts a route's packets, a second to a bucket.
type lossWindow struct {
	buckets []lossBucket // the latest
}

type lossBucket struct {
	start      match.Stamp
	sent, lost int
}

func (w *lossWindow) take(x exam, client *match.Peer, k *match.Packet, arrived bool) {
	if n := len(w.buckets); n == 0 || k.Sent.Time >= w.buckets[n-1].start.Time+time.Second {
		if n == poorSeconds {
			w.judge(x, client, k)
		}
		w.buckets = append(w.buckets, lossBucket{start: k.Sent})
	}
	b := &w.buckets[len(w.buckets)-1]
	b.sent++
	if !arrived {
		b.lost++
	}
}

// judge looks at a full window, and makes room for another second.
func (w *lossWindow) judge(x exam, client *match.Peer, next *match.Packet) {
	since, sent, lost := w.buckets[0].start, 0, 0
	for _, b := range w.buckets {
		sent, lost = sent+b.sent, lost+b.lost
	}
	w.buckets = slices.Delete(w.buckets, 0, 1)
	if lost < minLost || float64(lost) <= poorLoss*float64(sent) {
		return
	}
	w.buckets = w.buckets[:0]
	x.report(occurrence{scope: perMatch, at: since, client: client, describe: func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s of the packets from %s to %s were lost in the %s from tick %d.", text.Percent(float64(lost)/float64(sent)),
			peerName(next.From), peerName(next.To), text.Duration(next.Sent.Time-since.Time), since.Tick)
		return message + t.times(), []string{fmt.Sprintf("%d of %d packets", lost, sent)}
	}})
}
