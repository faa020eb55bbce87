package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
)

const (
	minTooLarge = 5
	maxTooLarge = 256
	// aroundLoss is how near a lost packet a smaller one must arrive, to show that the link was up.
	aroundLoss = time.Second / 2
)

func packetTooLarge() *check {
	return &check{
		code: "packet-too-large", level: Error, needs: []need{needLosses},
		about: "To one client, every packet above some size was lost, at least five, while smaller ones arrived. So that an outage is not taken for " +
			"it, a smaller packet must arrive within half a second after each. So that chance is not, five or more must be unlikely to be lost " +
			"at that connection's rate of loss. It gives both sizes, and what the large ones carried.",
		fix: "Keep each packet under the path's MTU, at most about 1,200 bytes: split what the large ones carry, or let the transport fragment it.",
		fixes: fixes{
			"godot": "Keep unreliable packets under about 1,200 bytes: lower max_sync_packet_size, or send large data reliably, which ENet fragments.",
		},
		replaces: []replacement{{[]string{"lost-update", "rpc-lost", "head-of-line", "queue-delay", "poor-connection", "reliable-overflow"}, sameClient}},
		start: func(x exam) {
			var sizes []packetSizes // by client
			x.onPacket(func(k *match.Packet, arrived bool) {
				if k.From == x.Server {
					sizes = append(sizes, make([]packetSizes, max(0, k.To.Index+1-len(sizes)))...)
					sizes[k.To.Index].take(k, arrived)
				}
			})
			x.atReport(func() {
				for i := range sizes {
					sizes[i].report(x)
				}
			})
		},
	}
}

type packetSizes struct {
	largest         int64 // that arrived
	arrived, missed int64
	above           []*match.Packet // lost, and larger; the first few
	count           int64           // of those, if more than are kept
	unsure          []*match.Packet // the same, until a packet arrives soon after
}

func (s *packetSizes) take(k *match.Packet, arrived bool) {
	if !arrived {
		s.missed++
		if k.Bits > s.largest && s.arrived > 0 {
			s.unsure = append(s.unsure[max(0, len(s.unsure)-maxTooLarge):], k)
		}
		return
	}
	s.arrived++
	for _, lost := range s.unsure {
		if k.Sent.Time > lost.Sent.Time+aroundLoss {
			continue
		} else if len(s.above) < maxTooLarge {
			s.above = append(s.above, lost)
		} else {
			s.count++
		}
	}
	s.unsure = s.unsure[:0]
	if k.Bits > s.largest {
		kept := len(s.above)
		s.largest, s.above = k.Bits, slices.DeleteFunc(s.above, func(lost *match.Packet) bool { return lost.Bits <= k.Bits })
		if len(s.above) < kept {
			s.count = 0
		}
	}
}

func (s *packetSizes) report(x exam) {
	// Packets of one instant may be lost together.
	instants := slices.CompactFunc(slices.Clone(s.above), func(a, b *match.Packet) bool { return (a.Sent.Time - b.Sent.Time).Abs() < x.Period/2 })
	count := int64(len(s.above)) + s.count
	others := float64(s.missed-count) / float64(s.arrived+s.missed-count)
	if count < minTooLarge || math.Pow(others, float64(len(instants))) > 1e-4 {
		return
	}
	first, least, arrived := s.above[0], slices.MinFunc(s.above, func(a, b *match.Packet) int { return cmp.Compare(a.Bits, b.Bits) }).Bits, s.largest
	carried := map[*match.Member]int{}
	o := occurrence{scope: perMatch, at: first.Sent, client: first.To, count: count}
	for _, k := range s.above {
		carried[k.Largest]++
		if k.Largest != nil && (o.member == nil || carried[k.Largest] > carried[o.member]) {
			o.member = k.Largest
		}
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("All %s of %s bytes or more to %s were lost, from tick %d; the largest that arrived had %s bytes.",
			text.Plural(count, "packet"), text.Count((least+7)/8), t.client.ID, t.at.Tick, text.Count((arrived+7)/8))
		if o.member != nil {
			message += " They mostly carried " + memberName(o.member) + "."
		}
		if len(t.clients) > 1 {
			message += fmt.Sprintf(" %d clients are affected.", len(t.clients))
		}
		return message, []string{when(first.Sent, "%s, of %s bytes, is lost, and smaller ones after it arrive", packetName(first), text.Count((first.Bits+7)/8))}
	}
	x.report(o)
}
