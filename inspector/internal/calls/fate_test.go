package calls

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Ana owns actor 1 and Bo has it. By 0.5 s, each peer has shown that it reports the runs of Use.
const (
	ready = `0 tick t=0; join client=ana; join client=bo; spawn #1 class=Pawn; owner #1 client=ana; exec #1:Use id=a from=ana
		0.05 @ana spawn #1; exec #1:Use id=b; @bo spawn #1; exec #1:Use id=b
		0.5 tick
`
	tell = " call #1:Use kind=client reliable=true"
	cast = " call #1:Use kind=multicast reliable=true"
	ask  = " call #1:Use kind=server reliable=true"
)

func until(seconds float64) string {
	return fmt.Sprintf("\n%g tick; @ana mark text=end; @bo mark text=end", seconds)
}

// fated is a match, and between semicolons the fates of each call. A run or a drop
// after the start that matches no call is "unpaired".
type fated struct{ name, script, want string }

func fatesIn(t *testing.T, r *replay.Reader, q Query) string {
	t.Helper()
	var got []string
	q.From.V, q.From.OK = max(q.From.V, 15), true
	q.Unpaired = func() { got = append(got, "unpaired") }
	err := List(t.Context(), r, q, func(c *Call) error {
		got = append(got, c.Summary())
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(got, "; ")
}

// checkFates plays each script after ready, and until 9 s unless it logs an end.
func checkFates(t *testing.T, cases []fated) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			script := ready + c.script
			if !strings.Contains(script, "text=end") {
				script += until(9)
			}
			if got := fatesIn(t, fixture.Open(t, fixture.Script(script)), Query{}); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestWhomACallIsFor(t *testing.T) {
	checkFates(t, []fated{
		{"a client call, for the owner", "1" + tell + " id=1", "ana lost"},
		{"with no owner, for whoever runs it", "1 owner #1;" + tell + " id=1;" + tell + " id=2; @bo exec #1:Use id=2", "no recipient reported; bo ran"},
		{"owned by the server itself", "1 owner #1 client=server;" + tell + " id=1", "no recipient reported"},
		{"with no actor", "1 call #:Use kind=client reliable=true; @bo exec #:Use", "bo ran"},
		{"those that it lists", "1" + tell + ` id=1 to=["bo"]`, "bo lost"},
		{"a server call", "1 tick; @ana" + ask + " id=1", "server lost"},
		{"a server call that the server makes", "1" + ask + " id=1", "server unknown (not reported)"},
		{"a client's call of no kind", "1 tick; @ana call #1:Use id=1", "server lost"},
		{"the server's call of no kind", "1 call #1:Use reliable=true; @bo exec #1:Use", "bo ran"},
		{"a peer call", "1 tick; @ana call #1:Use kind=peer reliable=true; @bo exec #1:Use", "bo ran"},
		{"a client's multicast runs only there", "1 tick; @ana" + cast + "; exec #1:Use; @bo exec #1:Use", "ana ran; unpaired"},
		{"a multicast", "1" + cast + " id=1; @ana exec #1:Use id=1", "bo lost, ana ran"},
		{"which the server may run too", "1" + cast + "; exec #1:Use; @ana exec #1:Use; @bo exec #1:Use", "server ran, ana ran, bo ran"},
		{"those that it is sent to", "1 owner #1;" + tell + " id=1; send #1:Use id=1 to=bo", "bo lost"},
		{"sent with no id", "1 owner #1;" + tell + "; send #1:Use to=bo", "bo lost"},
		{"but not later, which may be a resend", "1 owner #1;" + tell + "\n2 send #1:Use to=bo", "no recipient reported"},
		{"nor to a client that joined since", "1" + tell + "; join client=cy; send #1:Use to=cy", "ana lost"},
		{"a send by another peer", "1 tick; @ana" + ask + "; @server send #1:Use to=server", "server lost"},
	})
}

func TestLeftOutOfAMulticast(t *testing.T) {
	const anaRuns = "; @ana exec #1:Use id=1"
	checkFates(t, []fated{
		{"irrelevant", "1 hold #1 to=bo reason=irrelevant;" + cast + " id=1" + anaRuns, "bo left-out (irrelevant), ana ran"},
		{"not by dormancy", "1 hold #1 reason=dormant;" + cast + " id=1" + anaRuns, "bo lost, ana ran"},
		{"no actor", "0.6 @bo destroy #1\n3" + cast + " id=1" + anaRuns, "bo left-out (no-actor), ana ran"},
		{"not listed", "1" + cast + ` id=1 to=["ana"]` + anaRuns, "bo left-out, ana ran"},
		{"listed, although irrelevant", "1 hold #1 to=bo reason=irrelevant;" + cast + ` id=1 to=["ana","bo"]` + anaRuns, "bo lost, ana ran"},
		{"sent after all", "1 hold #1 to=bo reason=irrelevant;" + cast + " id=1" + anaRuns + "\n2 send #1:Use id=1 to=bo", "bo lost, ana ran"},
		{"a client that reports no spawns is taken to have the actor", "0.6 join client=cy; @cy exec #1:Use id=c; destroy #1\n3" + cast + " id=1" + anaRuns + "; @bo exec #1:Use id=1\n9 @cy mark text=on",
			"unpaired; cy lost, ana ran, bo ran"},
		{"so is one that has run a call on it", "1 spawn #2 class=Pawn; @bo exec #2:Use id=c\n2 call #2:Use kind=multicast id=1", "unpaired; ana left-out (no-actor), bo lost"},
		{"unless it had destroyed it", "0.6 @bo destroy #1; exec #1:Use id=c\n3" + cast + " id=1" + anaRuns, "unpaired; bo left-out (no-actor), ana ran"},
	})
}

func TestLostInFlightOrUnknown(t *testing.T) {
	const call = "1" + tell + " id=1"
	const lossy = call + "; packet to=ana seq=1 bits=9; send #1:Use id=1 to=ana\n1.5 lost to=ana seq=1"
	checkFates(t, []fated{
		{"the recording ends within an allowance", call + until(1.9), "ana in-flight"},
		{"it ends after it", call + until(2.1), "ana lost"},
		{"the allowance runs from the last send", call + "\n2 send #1:Use id=1 to=ana" + until(2.9), "ana in-flight"},
		{"its packet was lost", lossy, "ana lost (packet lost)"},
		{"a reliable call waits for lost packets", lossy + until(2.4), "ana in-flight"},
		{"but not for good", lossy + until(2.6), "ana lost (packet lost)"},
		{"an unreliable one does not", strings.Replace(lossy, "true", "false", 1) + until(2.4), "ana lost (packet lost)"},
		{"the peer's log ends", call + "; @ana mark text=end\n9 tick", "ana unknown (after the peer's last event)"},
		{"it ends long before the recording", call + "; @ana mark text=end\n20 tick", "ana unknown (after the peer's last event)"},
		{"the server's log has ended", "5 @ana call #1:Use kind=peer id=1 to=[\"bo\"]\n9 @bo mark text=end", "bo in-flight"},
		{"the peer's log begins later", "1 join client=cy;" + tell + " id=1 to=[\"cy\"]\n2.1 tick; @cy exec #1:Use id=c\n9 @cy mark text=on", "cy unknown (before the peer's first event); unpaired"},
		{"the peer reports no runs", "1 join client=cy;" + tell + " id=1 to=[\"cy\"]", "cy unknown (not reported)"},
		{"none of this RPC", "1 call #1:Other kind=client id=1", "ana unknown (not reported)"},
		{"but says that it would", "1 call #1:Other kind=client id=1; @ana reports kinds=[\"exec\"]", "ana lost"},
		{"a caller that never joined", "1 tick; @zed" + ask + " id=1", "server unknown (the caller never joined)"},
		{"a caller that has left", "0.6 leave client=ana\n1 tick; @ana" + ask + " id=1", "server unknown (connection closed)"},
		{"a recipient that never joined", "0.6 @zed exec #1:Use id=c\n1" + tell + " id=1 to=[\"zed\"]\n9 @zed mark text=on", "unpaired; zed lost"},
		{"a send of the second of two calls", call + ";" + tell + " id=2\n2 send #1:Use id=1 to=ana" + until(2.9), "ana in-flight; ana lost"},
		{"a send after the run changes nothing", call + "; @ana exec #1:Use id=1; @server send #1:Use id=1 to=ana", "ana ran"},
		{"a gap on the peer", call + "\n2 tick; @ana gap", "ana unknown (gap)"},
		{"a gap on the caller", call + "\n2 gap", "ana unknown (gap)"},
		{"a gap on another peer", call + "\n2 tick; @bo gap", "ana lost"},
		{"a gap that began within three allowances", call + "\n3.9 tick; @ana spawn #1; gap", "ana unknown (gap)"},
		{"one that began later", call + "\n4.1 tick; @ana spawn #1; gap", "ana lost"},
		{"one that a mark shows to have begun later", call + "\n4.1 tick; @ana mark text=on; gap", "ana lost"},
		{"one that ended before the call", "0.6 tick; @ana gap; 0.7 spawn #1\n" + call, "ana lost"},
		{"a gap after the run", call + "; @ana exec #1:Use id=1; gap", "ana ran"},
		{"a quit within 5 s", call + "\n5.9 leave client=ana reason=quit", "ana unknown (connection closed)"},
		{"a later quit", call + "\n6.1 leave client=ana reason=quit", "ana lost"},
		{"a later leave with no reason", call + "\n6.1 leave client=ana", "ana lost"},
		{"a later timeout", call + "\n6.1 leave client=ana reason=timeout", "ana unknown (connection closed)"},
		{"the caller leaves", "1 tick; @ana" + ask + " id=1\n2 leave client=ana", "server unknown (connection closed)"},
		{"a call to a client that has left", "0.6 leave client=ana\n" + call, "ana unknown (connection closed)"},
		{"and come back", "0.6 leave client=ana; join client=ana\n" + call, "ana lost"},
		{"the server destroys the actor meanwhile", call + "\n1.9 destroy #1\n3 spawn #1\n4 destroy #1", "ana unknown (no-actor)"},
		{"the peer does", call + "\n1.9 tick; @ana destroy #1", "ana unknown (no-actor)"},
		{"another client does", call + "\n1.9 tick; @bo destroy #1", "ana lost"},
		{"it is destroyed later", call + "\n2.1 destroy #1", "ana lost"},
		{"it was destroyed and spawned again", "0.6 destroy #1; spawn #1 class=Pawn; owner #1 client=ana\n" + call + "\n3 destroy #1", "ana lost"},
		{"it was destroyed just before", "1 destroy #1\n1.9 tick; @ana" + ask + " id=1", "server unknown (no-actor)"},
		{"the peer destroyed it just before", "0.6 @ana destroy #1\n" + call, "ana unknown (no-actor)"},
		{"with no id, the peer did not have it", "0.6 @ana destroy #1\n3" + tell, "ana unknown (no-actor)"},
		{"with one, that is no excuse", "0.6 @ana destroy #1\n3" + tell + " id=1", "ana lost"},
	})
}

func TestHowLongACallIsWaitedFor(t *testing.T) {
	runsAt := func(kind string, at float64) string {
		return fmt.Sprintf("1 call #1:Use kind=client id=1 reliable=%s\n%g tick; @ana exec #1:Use id=1", kind, at) + until(99)
	}
	checkFates(t, []fated{
		{"an unreliable call, 15 s", runsAt("false", 15.9), "ana ran +14.9 s"},
		{"and no longer", runsAt("false", 16.1), "ana lost; unpaired"},
		{"a reliable one, a minute", runsAt("true", 60.9), "ana ran +59.9 s"},
		{"and no longer than that", runsAt("true", 61.1), "ana lost; unpaired"},
		{"an id used again", "1" + tell + " id=1; @ana exec #1:Use id=1\n10" + tell + " id=1\n17 tick; @ana exec #1:Use id=1" + until(99), "ana ran; ana ran +7 s"},
	})
}

func TestARangeWaitsForItsCalls(t *testing.T) {
	for _, c := range []fated{
		{"a second run", "1" + tell + " id=1; @ana exec #1:Use id=1\n1.5 tick\n1.9 tick; @ana exec #1:Use id=1", "ana ran 2 times"},
		{"an unreliable call", "1 call #1:Use kind=client id=1\n2.5 tick\n3 tick\n3.9 tick; @ana exec #1:Use id=1", "ana ran +2.9 s"},
		{"a reliable one", "1" + tell + " id=1\n5 tick\n6 tick\n8 tick; @ana exec #1:Use id=1", "ana ran +7 s"},
	} {
		if got := fatesIn(t, fixture.Open(t, fixture.Script(ready+c.script+until(9))), Query{To: event.Some[int64](30)}); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestAClockThatIsNotAlignedGivesNoDelayAndNoLoss(t *testing.T) {
	r := fixture.Open(t, fixture.Script(ready+"1"+tell+" id=1;"+tell+` id=2
		2 @ana exec #1:Use id=1; exec #1:Use id=3
		3 exec #1:Use id=4
		5`+tell+" id=3\n6 @ana"+ask+" id=4"+until(9)), "ana")
	if got := fatesIn(t, r, Query{}); got != "ana ran; ana unknown (clock not aligned); ana ran; server ran" {
		t.Errorf("got %s", got)
	}
}

func TestFatesAsJSON(t *testing.T) {
	r := fixture.Open(t, fixture.Script(ready+"1"+cast+" id=1\n1.5 drop #1:Use id=1 to=ana reason=throttled"+until(9)))
	full, columns := errors.New("disk full"), Columns()
	const want = `[{"peer":"ana","fate":"dropped","reason":"throttled","delay":0.5,"runs":0},{"peer":"bo","fate":"lost","reason":null,"delay":null,"runs":0}]`
	err := List(t.Context(), r, Query{}, func(c *Call) error {
		if got := fmt.Sprint(columns[len(columns)-1].Get(c)); got != want {
			t.Errorf("got %s", got)
		}
		return full
	})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestARangeDeepInALongMatch(t *testing.T) {
	filler := strings.Repeat("set #1.x=1\n", match.Small)
	r := fixture.Open(t, fixture.Script(ready+filler+"31 tick\n32"+tell+"\n40"+tell+"\n41 tick; @ana exec #1:Use\n42 tick; @ana exec #1:Use"+until(99)))
	if got := fatesIn(t, r, Query{From: event.Some[int64](1200)}); got != "ana ran +2 s" {
		t.Errorf("got %s", got)
	}
}

func TestACallThatRanTwiceIsListedBeforeThoseThatRanOnce(t *testing.T) {
	checkFates(t, []fated{{"a multicast", "1" + cast + " id=1; @ana exec #1:Use id=1; @bo exec #1:Use id=1; exec #1:Use id=1", "bo ran 2 times, ana ran"}})
}

func TestAnActorThatIsKnownOnlyByItsCalls(t *testing.T) {
	const calls = "0 join client=ana\n0 @ana spawn #1; exec #1:Use id=0; exec #:Use id=9\n1 call #2:Use kind=multicast id=1; call #:Use kind=multicast id=2"
	for script, want := range map[string]string{
		calls:                  "ana left-out (no-actor); ana lost",
		"0 spawn #1\n" + calls: "ana lost; ana lost",
	} {
		if got := fatesIn(t, fixture.Open(t, fixture.Script(script+until(9))), Query{}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
