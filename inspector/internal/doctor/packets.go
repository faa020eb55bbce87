package doctor

import (
	"cmp"
	"math"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// fateWait is how long a packet's loss may take to come to light.
const fateWait = 2 * time.Second

// packetFates tells checks what became of each packet, once that has had time to show.
type packetFates struct {
	waiting []*match.Packet
	settled []func(k *match.Packet, arrived bool)
}

// onPacket calls run with each packet whose fate the recording shows, in the order sent.
func (x *Examination) onPacket(run func(k *match.Packet, arrived bool)) {
	x.packets.settled = append(x.packets.settled, run)
}

func (x *Examination) watchPackets() {
	x.On(func(_ *event.Event, c *match.Change) {
		if c.Packet.Seq.OK {
			x.packets.waiting = append(x.packets.waiting, c.Packet)
		}
	}, event.KindPacket)
	x.OnTick(func(tick int64) {
		p := &x.packets
		for ; len(p.waiting) > 0 && (tick == math.MaxInt64 || p.waiting[0].Sent.Time < x.Now.Time-fateWait); p.waiting = p.waiting[1:] {
			arrived, known := packetFate(p.waiting[0])
			for i := 0; known && i < len(p.settled); i++ {
				p.settled[i](p.waiting[0], arrived)
			}
			p.waiting[0] = nil
		}
	})
}

// packetFate is for a packet that has had time to arrive, unless a log ended first.
func packetFate(k *match.Packet) (arrived, known bool) {
	from, to, due, left := k.From, k.To, k.Sent.Time+fateWait, max(k.From.Left.Time, k.To.Left.Time)
	switch {
	case k.Arrived || k.Lost.Known():
		return k.Arrived, true
	case from.Gap >= k.Sent.Time || to.Gap >= k.Sent.Time || left >= k.Sent.Time && left <= due:
		return false, false
	case to.Reports(event.KindRecv):
		return false, to.End >= due && to.First != match.Never && to.First <= due && to.Aligned && from.Aligned
	}
	// A sender that reports only its losses has said that the rest arrived.
	return true, from.Reports(event.KindLost) && !from.Reports(event.KindAck) && from.End >= due
}

// leaver returns the client that a leave is about. A client's own log may report it.
func leaver(c *match.Change) *match.Peer { return cmp.Or(c.To, c.Peer) }

// firstLeave returns a test that fails for the second report of one leave, by its other end.
func (x *Examination) firstLeave() func(*match.Peer) bool {
	left := map[*match.Peer]time.Duration{}
	return func(client *match.Peer) bool {
		last, again := left[client]
		left[client] = x.Now.Time
		return !again || client.Joined.Time >= last || x.Now.Time > last+time.Minute
	}
}
