package calls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestARunThatComesBeforeItsCall(t *testing.T) {
	const early = "1 tick; @ana exec #1:Use id=1"
	checkFates(t, []fated{
		{"stands although the client is out of range", early + "\n1.1 hold #1 reason=irrelevant;" + cast + " id=1", "bo left-out (irrelevant), ana ran"},
		{"or has left", early + "\n1.1 leave client=ana;" + tell + " id=1", "ana ran"},
		{"on two clients that name the caller", early + " from=server; @bo exec #1:Use id=1 from=server\n1.1" + cast + " id=1", "ana ran, bo ran"},
		{"or of which one does, with no id", "1 tick; @ana exec #1:Use from=server; @bo exec #1:Use\n1.1" + cast, "ana ran, bo ran"},
		{"the server's is not of a client's call", "1 tick; @ana exec #1:Use\n1.1 exec #1:Use from=bo\n1.2" + tell + "; @bo" + ask, "ana ran; server ran"},
		{"one with an id is not of a call with none", "1 tick; @ana exec #1:Use; @bo exec #1:Use id=1\n1.1" + tell + ` id=1 to=["bo"];` + tell, "ana ran; bo ran"},
	})
}

func TestADropAmongCallsThatLookAlike(t *testing.T) {
	const asks, refused = "1 tick; @ana" + ask, tell + " id=1; @ana drop #1:Use id=1 reason=no-actor"
	const throttled = "server lost; ana dropped (throttled), bo dropped (throttled)"
	checkFates(t, []fated{
		{"not the peer's own call of another RPC", "1 tick; @ana call #1:Other kind=server id=1\n1.1" + refused, "server unknown (not reported); ana dropped (no-actor)"},
		{"nor on another actor", "1 spawn #2 class=Pawn; @ana call #2:Use kind=server id=1\n1.1" + refused, "server lost; ana dropped (no-actor)"},
		{"nor from over a second ago", asks + " id=1\n2.1" + refused, "server lost; ana dropped (no-actor)"},
		{"nor one that it did not report", "1 exec #1:Use id=1 from=ana\n1.1" + refused, "unpaired; ana dropped (no-actor)"},
		{"the id decides, long after", "1" + tell + " id=1;" + tell + " id=2\n3 drop #1:Use id=1 to=ana reason=saturated", "ana dropped (saturated); ana lost"},
		{"so does the caller named", asks + " id=1\n1.2" + tell + " id=1; drop #1:Use id=1 from=ana reason=validation", "server dropped (validation); ana lost"},
		{"with none named, the server's own latest call", asks + " id=1\n1.2" + cast + " id=1; drop #1:Use id=1 reason=throttled", throttled},
		{"the same with no ids", asks + "\n1.2" + cast + "; drop #1:Use reason=throttled", throttled},
		{"a run passes over a later call that was dropped", asks + " id=1; @bo" + ask + " id=1; drop #1:Use id=1 reason=throttled\n2 exec #1:Use id=1",
			"server ran +1 s; server dropped (throttled)"},
		{"for the recipient named, of a call for nobody", "1 owner #1;" + tell + " id=1; drop #1:Use id=1 to=bo reason=throttled", "bo dropped (throttled)"},
	})
}

func TestWhatDoesNotExcuseACall(t *testing.T) {
	const call = "1" + tell + " id=1"
	checkFates(t, []fated{
		{"an update that the server dropped", call + "; drop #1.hp to=ana reason=saturated", "ana lost"},
		{"its caller's quit, long after", "1 tick; @ana" + ask + " id=1\n6.1 leave client=ana reason=quit", "server lost"},
		{"a last gap that began long after", call + "\n5 tick; @ana mark text=end\n6 tick; @ana gap\n9 tick", "ana lost"},
		{"a send of another client's call", "1 tick; @ana" + ask + "\n1.5 tick; @bo" + ask + "\n1.9 tick; @ana send #1:Use to=server" + until(2.7), "server lost; server lost"},
		{"being sent to one who is not the owner", call + "; send #1:Use id=1 to=bo", "ana lost, bo lost"},
		{"a loss from long before", "0.6 lost to=ana seq=1\n3" + tell + " id=1" + until(4.1), "ana lost"},
	})
}

func TestWhatLeavesACallUnknown(t *testing.T) {
	const again = "\n18 spawn #1\n19 destroy #1"
	checkFates(t, []fated{
		{"a caller that lists itself", `1 tick; @ana call #1:Use kind=peer id=1 to=["ana","bo"]`, "ana unknown (not reported), bo lost"},
		{"a destroy just before it, and other lives since", "15 destroy #1\n15.5 tick; @ana" + ask + " id=1" + again + until(25), "server unknown (no-actor)"},
		{"a destroy just after an older call is settled", "1 call #1:Use kind=client id=1\n15.9" + tell + " id=2\n16.5 destroy #1" + again + until(25), "ana lost; ana unknown (no-actor)"},
		{"a destroy does not give the peer the actor", "0.6 @ana destroy #1\n3" + tell + "; destroy #1\n5 tick; @ana exec #1:Use", "ana unknown (no-actor); unpaired"},
		{"a log that ends before the recording does", "1 call #1:Use kind=client id=1\n15.9 send #1:Use id=1 to=ana; @ana mark text=end\n16.5 tick\n30 tick",
			"ana unknown (after the peer's last event)"},
	})
}

func TestAReliableCallThatHasRunWaitsOnly15Seconds(t *testing.T) {
	const second = "\n16.1 tick; @ana exec #1:Use id=1"
	checkFates(t, []fated{
		{"a client call", "1" + tell + " id=1; @ana exec #1:Use id=1" + second + until(20), "ana ran; unpaired"},
		{"a multicast that the server has not run", "1" + cast + " id=1; @ana exec #1:Use id=1; @bo exec #1:Use id=1" + second + until(20), "ana ran, bo ran; unpaired"},
	})
}

func TestACallerWhoseClockIsNotAlignedTimesOnlyItsOwnRuns(t *testing.T) {
	r := fixture.Open(t, fixture.Script(ready+"1 tick; @ana"+ask+" id=1;"+cast+" id=2; 1.5 exec #1:Use id=2\n2 exec #1:Use id=1"+until(9)), "ana")
	if got := fatesIn(t, r, Query{}); got != "server ran; ana ran +500 ms" {
		t.Errorf("got %s", got)
	}
}

func TestAClockThatIsNotAlignedDoesNotShowWhenALogBegan(t *testing.T) {
	r := fixture.Open(t, fixture.Script(ready+"1 join client=cy;"+tell+" to=[\"cy\"]\n5 tick; @cy exec #1:Use"+until(9)), "cy")
	if got := fatesIn(t, r, Query{}); got != "cy ran" {
		t.Errorf("got %s", got)
	}
}

func TestFindingACallByAnIDThatSeveralHave(t *testing.T) {
	const script = ready + "1 tick; @ana" + ask + " id=1; @bo" + ask + " id=1; @cy" + ask + ` id=1
		2 exec #1:Use id=1 from=ana
		3 exec #1:Use id=1 from=bo
		4 drop #1:Use id=1 from=cy reason=throttled
		5 mark text=now`
	p := match.NewPass(fixture.Open(t, fixture.Script(script)), replay.Query{})
	tracker, got := Track(p), ""
	p.On(func(*event.Event, *match.Change) {
		got = fmt.Sprint(tracker.WithID("1", nil).Caller.ID, " ", tracker.RanOn("1", p.Server).Caller.ID, " ", tracker.RanOn("1", p.Peer("bo")))
	}, event.KindMark)
	if err := p.Run(t.Context()); err != nil || got != "cy bo <nil>" {
		t.Errorf("the latest, the last to run and one that ran on bo: %s, %v", got, err)
	}
}

// lastCall returns the last call of a script that follows ready, whether or not its caller reported it.
func lastCall(t *testing.T, script string, unaligned ...string) (last *Call) {
	t.Helper()
	p := match.NewPass(fixture.Open(t, fixture.Script(ready+script+until(9)), unaligned...), replay.Query{})
	Track(p).OnSettled(func(c *Call) { last = c })
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return last
}

func TestACallThatIsKnownOnlyByItsEffects(t *testing.T) {
	for script, want := range map[string]string{
		"1 tick; @ana drop #1:Use reason=no-owner":                               "ana: server dropped (no-owner)",
		"1 tick; @ana drop #1:Use reason=no-actor":                               ": ana dropped (no-actor)",
		"1 tick; @ana drop #1:Use from=bo reason=no-owner":                       "bo: ana dropped (no-owner)",
		"1 drop #1:Use reason=no-owner":                                          ": server dropped (no-owner)",
		"1 tick; @ana exec #1:Use id=1 from=server\n2 send #1:Use id=1 to=bo":    "server: ana ran",
		"1 tick; @ana exec #1:Use id=1 from=server\n2 send #1:Other id=2 to=ana": "server: ana ran",
	} {
		if c := lastCall(t, script); c.Peer+": "+c.Summary() != want {
			t.Errorf("%s: got %s: %s", script, c.Peer, c.Summary())
		}
	}
}

func TestACallOnAnActorThatIsNotTheCallers(t *testing.T) {
	const asks = "3 tick; @bo" + ask
	for _, c := range []struct {
		name, script, unaligned string
		want                    bool
	}{
		{"another's", asks, "", true},
		{"not by a clock that is not aligned", asks, "bo", false},
		{"nor after the caller left", "1 leave client=bo\n" + asks, "", false},
		{"nor after the server's gap", "1 gap\n" + asks, "", false},
		{"nor after the destroy", "1 destroy #1\n" + asks, "", false},
		{"nor a call to peers", "3 tick; @bo call #1:Use kind=peer", "", false},
		{"nor the server's own", "3" + ask, "", false},
		{"nor one with no actor", "3 tick; @bo call #:Use kind=server", "", false},
	} {
		if got := lastCall(t, c.script, strings.Fields(c.unaligned)...).Unowned; got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
