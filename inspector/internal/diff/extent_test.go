package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// spanned is a match and, between semicolons, its spans as "FROM-TO CAUSE", with
// a "+" after one that lasts as long as the recording shows.
type spanned struct{ name, script, want string }

func extents(spans []Span) string {
	var all []string
	for _, s := range spans {
		more := ""
		if s.Ongoing {
			more = "+"
		}
		all = append(all, fmt.Sprintf("%d-%d%s %s", s.From, s.To, more, s.Cause))
	}
	return strings.Join(all, "; ")
}

func checkExtents(t *testing.T, cases []spanned) {
	t.Helper()
	for _, c := range cases {
		if got := extents(spansOf(t, c.script, Scope{})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhereASpanEnds(t *testing.T) {
	const write = start + "1 set #1.hp=9\n"
	const pair = start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n"
	checkExtents(t, []spanned{
		{"at a value that is recent enough", write + "3.8 set #1.hp=8\n4 tick; @ana apply #1.hp=9" + end, "61-119 stale-value; 145-270+ stale-value"},
		{"not at a second guess", start + "1 set #1.mp=5; @ana set #1.mp=7\n3 tick; @ana set #1.mp=6\n4 tick; @ana apply #1.mp=5" + end, "61-119 stale-value"},
		{"at the one value that the client is due", declare(`{"mp":{"cond":"initial-only"}}`) + start + "1 set #1.mp=5; send #1.mp to=ana\n1.5 set #1.mp=6\n4 tick; @ana apply #1.mp=5" + end,
			"61-119 stale-value"},
		{"an allowance after the client's log", write + "4 tick; @ana mark text=end\n8 leave client=ana\n9 tick", "61-150+ stale-value"},
		{"a later gap leaves it standing", write + "4 tick; @ana apply #1.hp=9\n6 tick; @ana gap" + end, "61-119 stale-value"},
		{"so does one that hides only the server's side of a client's write", start + "1 tick\n1.01 @ana set #1.hp=9; 1.02 apply #1.hp=100\n5 gap" + end, "30-30 client-write"},
		{"unless the write still stands", start + "1 tick\n1.01 @ana set #1.hp=9\n5 gap" + end, ""},
		{"a wrong part in the last line", pair + "9 tick; @ana apply #1.hp=7 path=[0]", "270-270+ wrong-value"},
		{"a wrong part that is put right", pair + "1 tick; @ana apply #1.hp=7 path=[0]\n3 tick; @ana apply #1.hp=1 path=[0]" + end, "30-89 wrong-value"},
		{"a whole wrong value, however brief", start + "1 tick; @ana apply #1.hp=9; apply #1.hp=100" + end, "30-30 wrong-value"},
		{"a value that the server relays is due like any other", start + "0.1 join client=bo; owner #1 client=bo\n1 apply #1.hp=9 from=bo" + end, "61-270+ stale-value"},
		{"a tolerance that is declared meanwhile", start + "1 set #1.hp=100.4\n" + `1.5 class class=Pawn props={"hp":{"tolerance":1}}` + end, ""},
	})
}

func TestAClientThatPollsOnlySomeProperties(t *testing.T) {
	const polls = start + "0.1 set #1.x=1; @ana sample #1.x=1\n1 spawn #2 class=Pawn; @ana spawn #2\n"
	const hidden = "\n4 hold #2 reason=fog" + end
	checkExtents(t, []spanned{
		{"lacks one that it applies", polls + "1 set #2.hp=5" + hidden, "61-119 stale-value"},
		{"may have one that it polls", polls + "1 set #2.x=5" + hidden, ""},
		{"unless it has written its own", polls + "1 set #2.x=5; @ana set #2.x=7" + hidden, "61-119 stale-value"},
		{"destroys a copy late", polls + "1 destroy #2\n4 tick; @ana destroy #2" + end, "61-119 ghost-actor"},
	})
}

func TestALossThatComesToLightAsASpanEnds(t *testing.T) {
	const write, sent = start + "1 set #1.hp=9", "packet to=ana seq=1 bits=9; send #1.hp to=ana"
	const lost = "\n8.6 lost to=ana seq=1" + end
	checkExtents(t, []spanned{
		{"excuses it", write + "; " + sent + lost, ""},
		{"not if the packet had arrived", write + "; " + sent + "; @ana recv from=server seq=1" + lost, "61-270+ stale-value"},
		{"nor if it was sent late", write + "\n8.5 " + sent + lost, "61-270+ never-sent"},
		{"nor if an earlier value came late", write + "; set #1.hp=8; " + sent + "\n4 tick; @ana apply #1.hp=9" + lost, "61-270+ lost-update"},
		{"nor if the value came late with no resend", write + "; " + sent + "\n3.9 lost to=ana seq=1\n4 tick; @ana apply #1.hp=9" + end, "61-119 lost-update"},
	})
}

func TestTheServersValueInASpan(t *testing.T) {
	for _, c := range []spanned{
		{"as written, not as sent", start + "1 set #1.hp=9.04; send #1.hp=9 to=ana", "9.04"},
		{"the latest, for a client that went back", start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 set #1.hp=8; @ana apply #1.hp=8\n3 tick; @ana apply #1.hp=100", "8"},
	} {
		if spans := spansOf(t, c.script+end, Scope{}); len(spans) != 1 || spans[0].Server.String() != c.want {
			t.Errorf("%s: got %+v", c.name, spans)
		}
	}
}

func TestTheSpansOfAMatchThatIsStillGoingOn(t *testing.T) {
	const now = "\n3 tick; @bo mark text=now\n"
	for _, c := range []spanned{
		{"a stale value", "1 set #1.hp=9" + now, "61-90+ stale-value"},
		{"not of a client whose next line may be a gap", "1 set #1.hp=9" + now + "4 tick; @ana gap", ""},
		{"a promise to log gaps is not a gap", "0.1 @ana reports kinds=[\"gap\"]\n1 set #1.hp=9" + now, "61-90+ stale-value"},
		{"not a value that the server may yet write", "2.5 tick; @ana apply #1.hp=9" + now, ""},
	} {
		p := match.NewPass(fixture.Open(t, fixture.Script(start+c.script+end)), replay.Query{})
		collector, got := Collect(p, Scope{}), "no mark"
		p.On(func(e *event.Event, _ *match.Change) {
			if e.Peer == "bo" {
				got = extents(collector.Index().Spans)
			}
		}, event.KindMark)
		must(t, p.Run(t.Context()))
		if got != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}
