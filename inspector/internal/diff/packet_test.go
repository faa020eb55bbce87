package diff

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// packetsOf gives each packet of a script that follows start, as its fate or "?",
// when it was received, and whether it is closed.
func packetsOf(t *testing.T, script string) string {
	t.Helper()
	var packets []*match.Packet
	p := match.NewPass(fixture.Open(t, fixture.Script(start+script)), replay.Query{})
	p.Need(match.Packets()...)
	p.On(func(_ *event.Event, c *match.Change) { packets = append(packets, c.Packet) }, event.KindPacket)
	must(t, p.Run(t.Context()))
	var all []string
	for _, k := range packets {
		words := cmp.Or(string(k.Fate), "?")
		if k.Received != match.Never {
			words += fmt.Sprintf(" at %.1f", k.Received.Seconds())
		}
		if k.Closed {
			words += " closed"
		}
		all = append(all, words)
	}
	return strings.Join(all, "; ")
}

func TestWhichPacketNewsIsOf(t *testing.T) {
	const packet, recv, ack = " packet to=ana bits=9 seq=", " tick; @ana recv from=server seq=", " ack to=ana seq="
	for _, c := range []struct{ name, script, want string }{
		{"a receipt alone", "1" + packet + "1\n2" + recv + "1", "received at 2.0"},
		{"an ack stands although the packet is then given up", "1" + packet + "1\n2" + ack + "1; lost to=ana seq=1", "acked"},
		{"a receipt that an early clock puts first", "1" + recv + "2\n1.2" + packet + "1;" + packet + "2", "?; received at 1.0"},
		{"not from over a second before", "1" + recv + "1\n2.1" + packet + "1", "?"},
		{"nor an ack, which is on the sender's clock", "1" + ack + "1;" + packet + "1", "?"},
		{"numbers that skip", "1" + packet + "1;" + packet + "5;" + packet + "6;" + ack + "1", "acked; ?; ?"},
		{"a packet with no number is not number 0", "1 packet to=ana bits=9;" + ack + "0", "? closed"},
		{"a number used again names the later one", "1" + packet + "1;" + packet + "1;" + ack + "1", "? closed; acked"},
		{"also once the earlier one is forgotten", "1" + packet + "1\n30" + packet + "1\n32" + packet + "2;" + ack + "1", "? closed; acked; ?"},
	} {
		if got := packetsOf(t, c.script); got != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}
