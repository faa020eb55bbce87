package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRulesOfRPCFlood(t *testing.T) {
	const (
		flood, hint = "warning rpc-flood", "hint rpc-flood"

		fire = "%[1] @ana call #1:Fire kind=server reliable=true"
		fx   = "%[1] call #1:Fx kind=multicast reliable=true"
		last = "\n30 tick\n30 @ana mark text=end"
	)
	burst, even := steps(10, 1, 0.01, fire), steps(120, 1, 0.05, fire)
	ranAt := func(at float64) string { return steps(10, at, 0, "%[1] exec #1:Fire from=ana") }
	runRows(t, []ruled{
		{"ten calls in 0.5 s", viewed + steps(10, 1, 0.055, fire) + end, flood + " x10", "10 times in 495 ms"},
		{"in longer", viewed + steps(10, 1, 0.056, fire) + end, "", ""},
		{"at once", viewed + steps(10, 1, 0, fx) + end, flood + " x10", "The server called the reliable Pawn[1].Fx 10 times at once"},
		{"unreliable", viewed + steps(10, 1, 0.01, "%[1] @ana call #1:Fire kind=server") + end, "", ""},
		{"on ten actors", viewed + steps(10, 1, 0, "%[1] spawn #a%[2]; call #a%[2]:Fx kind=multicast reliable=true"), "", ""},
		{"from two peers", viewed + withBo + steps(5, 1, 0.01, fire+"\n%[1] @bo call #1:Fire kind=server reliable=true") + end, "", ""},
		{"a flood from each", viewed + burst + steps(10, 1, 0.01, "%[1] @bo call #1:Fire kind=server reliable=true") + end, flood + " x20", ""},
		{"one to each of a client's peers", viewed + steps(10, 1, 0, `%[1] @ana call #1:Wave kind=peer reliable=true to=["c%[2]"]`) + end, "", ""},
		{"ten to one client", viewed + steps(10, 1, 0, fx+` to=["ana"]`) + end, flood + " x10", ""},
		{"the server's answers", viewed + burst + steps(10, 1.5, 0, fx) + end, flood + " x10", ""},
		{"its calls over 0.5 s later", viewed + burst + steps(10, 1.7, 0, fx) + end, flood + " x10, " + flood + " x10", ""},
		{"its calls while the flood has yet to run", viewed + burst + steps(10, 1.8, 0, fx) + ranAt(1.9) + end, flood + " x10", ""},
		{"long after it ran", viewed + burst + ranAt(1.2) + steps(10, 2, 0, fx) + end, flood + " x10, " + flood + " x10", ""},
		{"long after a flood that has yet to run", viewed + burst + steps(10, 7, 0, fx) + ranAt(7.1) + end, flood + " x10, warning queue-delay x10, " + flood + " x10", ""},
		{"its calls beside a flood among peers", viewed + steps(10, 1, 0.01, "%[1] @ana call #1:Wave kind=peer reliable=true") + steps(10, 1.2, 0, fx) + end, flood + " x10, " + flood + " x10", ""},
		{"a client's second flood is no answer", viewed + burst + steps(10, 1.2, 0.01, "%[1] @ana call #1:Jump kind=server reliable=true") + end, flood + " x10, " + flood + " x10", ""},
		{"even for 5 s", viewed + steps(101, 1, 0.05, fire) + last, hint + " x101", "evenly, and the link kept up"},
		{"for less", viewed + steps(98, 1, 0.05, fire) + last, flood + " x98", ""},
		{"with a break", viewed + steps(60, 1, 0.05, fire) + steps(60, 4.2, 0.05, fire) + last, flood + " x120", ""},
		{"a half second at under twice the mean", viewed + byTime(even+steps(10, 3.01, 0.001, fire)) + last, hint + " x130", ""},
		{"at over twice", viewed + byTime(even+steps(14, 3.01, 0.001, fire)) + last, flood + " x134", ""},
		{"a link that does not keep up", viewed + even + steps(120, 7, 0, "%[1] exec #1:Fire from=ana") + last, "warning queue-delay x100, " + flood + " x120", ""},
		{"a shorter run at about that rate", viewed + even + steps(20, 10, 0.04, fire) + last, hint + " x120", ""},
		{"at a higher rate", viewed + even + steps(20, 10, 0.03, fire) + last, flood + " x20", ""},
		{"an uneven one", viewed + even + byTime(steps(60, 10, 0.05, fire)+steps(20, 11.01, 0.001, fire)) + last, flood + " x80", ""},
		{"a flood of another RPC", viewed + even + steps(10, 10, 0, fx) + last, flood + " x10, " + hint + " x120", ""},
	})
}

func TestAFloodUnderWayIsInAReportBeforeTheEnd(t *testing.T) {
	x := attachTo(t, "0 spawn #1 class=Pawn\n"+steps(10, 1, 0, "1 call #1:Fx kind=multicast reliable=true")+"2 tick\n3 tick", Options{})
	if err := x.Follow(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got, want := summary(x.Report().Findings), "rpc-flood@30x10"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// runsAt has the server run a client's Move so many times a second, from one time to another.
func runsAt(client string, perSecond int, from, to float64) string {
	return each(int((to-from)*30+0.5), func(i int) string {
		runs := (i+1)*perSecond/30 - i*perSecond/30
		return fmt.Sprintf("%f tick", from+seconds(i)) + strings.Repeat("; exec #1:Move from="+client, runs)
	})
}

func TestRulesOfRateOutlier(t *testing.T) {
	const outlier, last = "warning rate-outlier", "\n30 tick\n30 @ana mark text=end"
	usual, fast := runsAt("bo", 30, 1, 3), runsAt("ana", 150, 3, 5.1)
	calls := func(n int, step float64, by, rpc string) string {
		return steps(n, 20, step, "%[1] @"+by+" call #1:"+rpc+" kind=server reliable=true") + "27 leave client=" + by + " reason=kicked"
	}
	runRows(t, []ruled{
		{"five times the others for 2 s", viewed + usual + fast, outlier + " x300", "150 times a second; other clients' ran 30 times a second"},
		{"for less", viewed + usual + runsAt("ana", 300, 3, 4.9), "", ""},
		{"with a pause", viewed + usual + runsAt("ana", 300, 3, 4) + runsAt("ana", 300, 6, 7.5), "", ""},
		{"with a slow half second", viewed + usual + runsAt("ana", 300, 3, 4) + runsAt("ana", 30, 4, 4.5) + runsAt("ana", 300, 4.5, 6), "", ""},
		{"that comes last", viewed + usual + runsAt("ana", 300, 3, 4.5) + runsAt("ana", 30, 4.5, 6), "", ""},
		{"under five times", viewed + usual + runsAt("ana", 148, 3, 5.1), "", ""},
		{"over twice the tick rate", viewed + runsAt("bo", 10, 1, 3) + runsAt("ana", 62, 3, 5.1), outlier + " x124", ""},
		{"at twice", viewed + runsAt("bo", 10, 1, 3) + runsAt("ana", 60, 3, 5.1), "", ""},
		{"five times its own earlier rate", viewed + runsAt("ana", 30, 1, 3) + fast, outlier + " x300", "earlier it ran 30 times a second"},
		{"under five times that", viewed + runsAt("ana", 32, 1, 3) + fast, "", ""},
		{"after a long time at a low rate", viewed + runsAt("ana", 30, 1, 21) + runsAt("ana", 300, 21, 23.1), outlier + " x600", "earlier it ran"},
		{"a fast rate that becomes faster still", viewed + runsAt("ana", 90, 1, 3) + runsAt("ana", 450, 3, 5.1), outlier + " x900", ""},
		{"its own half second is no basis", viewed + runsAt("ana", 30, 2.5, 3) + fast, "", ""},
		{"nor is another's", viewed + runsAt("bo", 30, 2, 2.6) + fast, "", ""},
		{"catching up after a hitch", viewed + usual + "3 tick dur=0.2\n" + fast, "warning server-hitch", ""},
		{"runs with no caller are the owner's", viewed + owned + usual + strings.ReplaceAll(fast, " from=ana", ""), outlier + " x300", "ana's"},
		{"with no actor either", viewed + usual + strings.ReplaceAll(fast, "#1:Move from=ana", "#:Move"), "", ""},
		{"the server's own calls", viewed + usual + runsAt("server", 150, 3, 5.1), "", ""},
		{"runs on a client", viewed + usual + strings.ReplaceAll(fast, " tick;", " @bo"), "", ""},
		{"it replaces that client's flood", viewed + usual + fast + calls(10, 0, "ana", "Move") + last, outlier + " x300", ""},
		{"and another's even stream", viewed + withBo + usual + fast + calls(120, 0.05, "bo", "Move") + last, outlier + " x300", ""},
		{"but not another's flood", viewed + withBo + usual + fast + calls(10, 0, "bo", "Move") + last, outlier + " x300, warning rpc-flood x10", ""},
		{"nor a flood of another RPC", viewed + usual + fast + calls(10, 0, "ana", "Fire") + last, outlier + " x300, warning rpc-flood x10", ""},
	})
}

// stalling is a stream of reliable calls to ana, a packet each, that take 50 ms. The
// zero value has ten a second, and stalls three times behind a lost packet.
type stalling struct {
	every  int     // ticks between calls
	stalls []int   // the calls that are held up, with those behind them
	lost   []int   // the calls whose packets are lost, if not those
	wait   float64 // how long the first call of a stall is held up
	terse  bool    // of packets, only their losses are reported
	actor  func(i int) string
}

func (s stalling) script() string {
	if s.stalls == nil {
		s.stalls = []int{20, 35, 50}
	}
	if s.lost == nil {
		s.lost = s.stalls
	}
	released := 0.0
	return viewed + each(slices.Max(s.stalls)+20, func(i int) string {
		at, actor := 1+seconds(i*cmp.Or(s.every, 3)), "1"
		if s.actor != nil {
			actor = s.actor(i)
		}
		if slices.Contains(s.stalls, i) {
			released = at + 0.05 + cmp.Or(s.wait, 0.2)
		}
		line := either(actor == "1", "", fmt.Sprintf("0.1 spawn #%s class=Pawn; @ana spawn #%[1]s\n", actor)) +
			fmt.Sprintf("%f call #%s:Move id=%d kind=multicast reliable=true", at, actor, i)
		switch lost := slices.Contains(s.lost, i); {
		case s.terse && lost:
			line += fmt.Sprintf("\n%f lost to=ana seq=%d", at+0.033, i)
		case !s.terse:
			line += fmt.Sprintf("; packet to=ana seq=%d bits=99; send #%s:Move id=%[1]d to=ana", i, actor) +
				either(lost, "", fmt.Sprintf("\n%f @ana recv from=server seq=%d", at+0.05, i))
		}
		return line + fmt.Sprintf("\n%f @ana exec #%s:Move id=%d", max(at+0.05, released), actor, i)
	})
}

func TestRulesOfHeadOfLine(t *testing.T) {
	const stalled = "warning head-of-line x3"
	plain := stalling{}.script()
	// elsewhere makes calls on other actors: from one on, and at every so many.
	elsewhere := func(from, every int) func(int) string {
		return func(i int) string { return either(i >= from && i%every == 0, fmt.Sprint("a", i), "1") }
	}
	cases := []ruled{
		{"three stalls", plain, stalled, "waited behind a lost packet 3 times...packet 50 is lost"},
		{"two", stalling{stalls: []int{20, 35}}.script(), "", ""},
		{"within 30 s", stalling{stalls: []int{20, 35, 319}}.script(), stalled, ""},
		{"over longer", stalling{stalls: []int{20, 35, 321}}.script(), "", ""},
		{"eight calls within a second", stalling{every: 4, wait: 0.25}.script(), stalled, ""},
		{"seven", stalling{every: 5, wait: 0.3}.script(), "", ""},
		{"a wait of over 40 ms and a tick", stalling{wait: 0.175}.script(), stalled, "for up to 75 ms"},
		{"a shorter one", stalling{wait: 0.172}.script(), "", ""},
		{"with no recv, a delay that much above the least", stalling{terse: true, wait: 0.075}.script(), stalled, "a packet before it is lost"},
		{"less above it", stalling{terse: true, wait: 0.072}.script(), "", ""},
		{"one long stall", stalling{terse: true, stalls: []int{20}, lost: []int{20, 24}, wait: 0.6}.script(), "", ""},
		{"stalls with no loss", stalling{lost: []int{}}.script(), "", ""},
		{"one loss explains one stall", stalling{stalls: []int{20, 25, 30}, lost: []int{20}}.script(), "", ""},
		{"losses after the calls that waited", stalling{stalls: []int{20, 50, 80}, lost: []int{21, 51, 81}, wait: 0.12}.script(), "", ""},
		{"a few calls on other actors", stalling{stalls: []int{20, 38, 56}, actor: elsewhere(15, 6)}.script(), stalled, ""},
		{"calls that go on to many actors", stalling{actor: elsewhere(15, 1)}.script(), "", ""},
		{"a gap during one", plain + "3.2 gap", "", ""},
		{"a hitch during one", plain + "3.1 tick dur=0.15", "warning server-hitch", ""},
		{"another clock", adrift(plain), "", ""},
		{"it replaces the stream's flood", stalling{every: 1, stalls: []int{40, 80, 120}}.script(), stalled, ""},
		{"and its delay", stalling{stalls: []int{20, 50, 80}, wait: 1.7}.script(), stalled, ""},
	}
	for i := range cases {
		cases[i].script = byTime(cases[i].script)
	}
	runRows(t, cases)
}

func TestRulesOfQueueDelay(t *testing.T) {
	const delayed, linked = "warning queue-delay x3", viewed + "0 link client=ana rtt=0.3\n"
	// beside adds to a match in which three calls run half a second too late: from 1, 3 and 5 s, for 1.8 s.
	beside := func(more string) string { return byTime(linked + lateSays(3, 1.8) + more + end) }
	loss := func(sent, known float64) string {
		return fmt.Sprintf("%g packet to=ana seq=1 bits=99\n%g lost to=ana seq=1", sent, known)
	}
	fromAna := linked + "2.5 send #1.hp to=ana bits=900\n" + each(3, func(i int) string {
		return fmt.Sprintf("%d @ana call #:Use id=%d kind=server reliable=true\n%d.8 exec #:Use id=%[2]d from=ana", 1+2*i, i, 2+2*i)
	}) + end
	runRows(t, []ruled{
		{"over a second beyond the round trip", linked + lateSays(3, 1.31) + end, delayed, "with a round trip of 300 ms. 3 calls ran late"},
		{"under", linked + lateSays(3, 1.29) + end, "", ""},
		{"two calls", linked + lateSays(2, 1.8) + end, "", ""},
		{"two, and one on another connection", byTime(linked + withBo + lateSays(2, 1.8) + "5 call #1:Tell id=9 kind=client reliable=true to=[\"bo\"]\n7 @bo exec #1:Tell id=9" + end), "", ""},
		{"from the first tick", byTime("0 tick t=0; join client=ana\n0 @ana mark text=start\n" + steps(3, 0, 0, "0 call #:Say id=%[2] kind=multicast reliable=true\n2 @ana exec #:Say id=%[2]")), delayed, ""},
		{"what took the bits", beside("2 send #1:Say to=ana bits=900"), delayed, "most bits went on Pawn.Say"},
		{"a client's calls", fromAna, delayed, "the reliable queue unknown]"},
		{"from another clock", adrift(fromAna), "", ""},
		{"a loss explains until it is known, and a round trip", beside(loss(1, 1.6)), "", ""},
		{"a loss that explains too little", byTime(linked + lateSays(3, 1.95) + loss(1, 1.3) + end), delayed, ""},
		{"a loss too late to matter", byTime(linked + lateSays(3, 1.4) + loss(2.2, 2.3) + end), delayed, ""},
		{"a packet that arrived", beside("1 packet to=ana seq=1 bits=99\n1.3 ack to=ana seq=1"), delayed, ""},
		{"a wait for the actor", strings.Replace(beside("2.7 @ana spawn #1; apply #1.hp=100"), "0.05 @ana spawn #1; apply #1.hp=100", "0 hold #1 reason=irrelevant; @ana mark text=start", 1), "", ""},
		{"the client loads", beside("2 @ana phase name=loading"), "", ""},
		{"it loaded before", beside("0.5 @ana phase name=playing"), delayed, ""},
		{"the server names a client's phase", byTime(fromAna + "\n2 phase client=ana name=playing"), delayed, ""},
		{"a long frame", beside("2.9 @ana gauge name=dt use=frame value=0.6"), "", ""},
		{"a short one", beside("2.9 @ana gauge name=dt use=frame value=0.4"), delayed, ""},
		{"another gauge", beside("2.9 @ana gauge name=fps value=60"), delayed, ""},
		{"a hitch", beside("1.5 tick dur=0.5"), "warning server-hitch", ""},
		{"the server's own run of a multicast", linked + steps(3, 1, 2, "%[1] call #1:Say id=%[2] kind=multicast reliable=true") + steps(3, 7, 0, "7 exec #1:Say id=%[2]") + end, "", ""},
	})
}
