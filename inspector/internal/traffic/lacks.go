package traffic

import (
	"strconv"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// lacks counts what keeps a sum from telling the whole story.
type lacks struct {
	loads, unpacketed, unsized, overfull int64
}

func (k *lacks) observe(l *load) {
	k.loads++
	if !l.bits.OK {
		k.unpacketed++
	} else if l.sent > l.bits.V {
		k.overfull++
	}
	k.unsized += l.unsized
}

func (k *lacks) merge(other lacks) {
	*k = lacks{k.loads + other.loads, k.unpacketed + other.unpacketed, k.unsized + other.unsized, k.overfull + other.overfull}
}

func (k *lacks) notes(info replay.Info, q Query) []string {
	who := q.Direction.source()
	var notes []string
	switch {
	case !q.sendersReport(info, event.KindPacket, event.KindSend):
		return []string{"bandwidth is unknown: it needs packet and send events" + who + ", and the recording has none"}
	case k.loads == 0:
		return []string{"no packet or send event was recorded from tick " +
			strconv.FormatInt(q.Span.From, 10) + " to " + strconv.FormatInt(q.Span.To, 10)}
	case !q.sendersReport(info, event.KindSend):
		notes = append(notes, "what the packets held is unknown, so it all counts as overhead: that needs send events"+who)
	case k.unpacketed > 0:
		notes = append(notes, "overhead is unknown, and left out of the total, where there are no packet events"+who)
	}
	if k.unsized > 0 {
		notes = append(notes, text.Plural(k.unsized, "send")+" gave no bits: what they took is part of the overhead")
	}
	if k.overfull > 0 {
		notes = append(notes, "sends came to more than their packet, or had none before them, "+
			text.Plural(k.overfull, "time")+": the excess is taken off the overhead")
	}
	if q.sendersReport(info, event.KindGap) {
		notes = append(notes, "the recording has gaps: any traffic lost in them is not counted")
	}
	return notes
}
