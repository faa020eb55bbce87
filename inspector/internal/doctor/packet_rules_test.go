package doctor

import (
	"fmt"
	"testing"

	"github.com/repscope/repscope/inspector/internal/match"
)

func TestWhatShowsAPacketsFate(t *testing.T) {
	const (
		sent   = "0 tick t=0; join client=ana\n0.05 @ana mark text=start\n3 packet to=ana seq=1 bits=99\n"
		listed = "0 @ana reports kinds=[\"recv\"]\n"
		losses = "0 reports kinds=[\"lost\"]\n"
		up     = "0 tick t=0; join client=ana; reports kinds=[\"recv\"]\n3 @ana packet to=server seq=1 bits=99\n"
	)
	for _, c := range []struct{ name, script, want string }{
		{"nothing", sent + end, ""},
		{"its receipt", sent + "3.1 @ana recv from=server seq=1", "arrived"},
		{"its acknowledgement", sent + "3.1 ack to=ana seq=1", "arrived"},
		{"its loss", sent + "4.9 lost to=ana seq=1" + end, "lost"},
		{"a lost acknowledgement", sent + "3.1 @ana recv from=server seq=1\n3.5 lost to=ana seq=1" + end, "arrived"},
		{"a receiver that leaves it out", listed + sent + end, "lost"},
		{"a server that leaves it out", up + end, "lost"},
		{"no seq", listed + "0 tick t=0\n3 packet to=ana bits=99" + end, ""},
		{"a receiver's gap", listed + sent + "4 @ana gap" + end, ""},
		{"a sender's gap", losses + sent + "4 gap" + end, ""},
		{"a receiver that leaves", listed + sent + "4 leave client=ana" + end, ""},
		{"one that leaves long after", listed + sent + "8 leave client=ana" + end, "lost"},
		{"a sender that leaves", up + "4 leave client=ana" + end, ""},
		{"a receiver's log that goes on for 2 s", listed + sent + "5.1 @ana mark text=end\n9 tick", "lost"},
		{"that ends sooner", listed + sent + "4.9 @ana mark text=end\n9 tick", ""},
		{"that begins later", "0 tick t=0\n3 packet to=ana seq=1 bits=99\n5.5 @ana recv from=server seq=7" + end, ""},
		{"that begins much later", "0 tick t=0\n3 packet to=ana seq=1 bits=99\n6 tick\n7 tick\n8 @ana recv from=server seq=7" + end, ""},
		{"a receiver on another clock", adrift(listed + sent + end), ""},
		{"a sender on another clock", adrift(up + end), ""},
		{"a sender that reports only losses", losses + sent + end, "arrived"},
		{"whose log ends first", losses + sent + "4.9 tick", ""},
		{"that reports acknowledgements too", losses + sent + "4 ack to=ana seq=0" + end, ""},
	} {
		x, got := attachTo(t, c.script, Options{}), ""
		x.onPacket(func(_ *match.Packet, arrived bool) { got += either(arrived, "arrived", "lost") })
		if err := x.Run(t.Context()); err != nil || got != c.want {
			t.Errorf("%s: got %q, want %q (%v)", c.name, got, c.want, err)
		}
	}
}

func TestALeaveCountsOnce(t *testing.T) {
	const lost, own = "warning connection-lost", "%d @ana leave client=ana reason=timeout\n"
	runRows(t, []ruled{
		{"by the client's own log", viewed + fmt.Sprintf(own, 2) + end, lost, "ana's connection"},
		{"of one that never got as far as joining", viewed + "2 @bo leave client=bo reason=timeout" + end, lost, "bo's connection"},
		{"by both ends", viewed + "2 leave client=ana reason=timeout\n" + fmt.Sprintf(own, 61), lost, ""},
		{"again after a minute", viewed + fmt.Sprintf(own+own, 2, 63), lost + " x2", ""},
		{"again after a join", viewed + "2 leave client=ana reason=timeout\n3 join client=ana\n3.5 leave client=ana reason=timeout" + end, lost + " x2", ""},
	})
}
