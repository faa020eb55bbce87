package doctor

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatMeetsANeed(t *testing.T) {
	const packet, lost, recv = "packet to=ana seq=1 bits=9", "; lost to=ana seq=1", "; @ana recv from=server seq=1"
	const call, drop, owner = "call #1:Use", "drop #1:Use reason=busy", "owner #1 client=ana"
	for _, c := range []struct {
		need            need
		meet, fallShort []string
	}{
		{needViews, []string{"@ana apply #1.hp=1", "@ana sample #1.hp=1"}, []string{"@ana set #1.hp=1", "@adrift apply #1.hp=1", "apply #1.hp=1"}},
		{needWireValues, []string{"send #1.hp to=ana; send #1.hp=1 to=ana"}, []string{"send #1.hp to=ana", "@ana send #1.hp=1 to=server"}},
		{needRelevancy, []string{"hold #1 reason=dormant", "@ana destroy #1"}, []string{"destroy #1"}},
		{needLosses, []string{packet + lost, packet + recv}, []string{packet, "tick" + lost}},
		{needQuality, []string{"link client=ana rtt=0.1", packet + lost, packet + recv}, []string{packet, "tick" + lost}},
		{needRefusals, []string{drop, "leave client=ana"}, []string{call}},
		{needOwnership, []string{drop, call + "; " + owner}, []string{call, owner}},
		{needHandlers, []string{"set #1.hp=1 by=7"}, []string{"set #1.hp=1"}},
		{needPrediction, []string{"@ana correct #1.hp", `class class=Pawn props={"hp":{"predicted":true}}`}, []string{`class class=Pawn props={"hp":{}}`}},
		{needJudges, []string{"judge id=1 result=hit; @ana judge id=1 result=hit"}, []string{"judge id=1 result=hit", "@ana judge id=1 result=hit"}},
	} {
		for _, events := range slices.Concat(c.meet, c.fallShort) {
			x, want := attachTo(t, "0 tick t=0; "+events, Options{}), slices.Contains(c.meet, events)
			if err := x.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
			if !slices.Contains(x.coverage(), coverage{c.need, want}) {
				t.Errorf("%q should meet the need for %s: %t", events, c.need, want)
			}
		}
	}
}

func TestOnlyChecksThatLackEventsAndFoundNothingAreSkipped(t *testing.T) {
	// The client reports no spawns, which rpc-no-actor needs for all but drops.
	report := reportOn(t, "0 tick t=0; spawn #2; call #2:Arm kind=multicast reliable=true\n0.1 @ana drop #2:Arm reason=no-actor", Options{})
	line := DescribeSkipped(report.Skipped, 0)
	for words, want := range map[string]bool{"rpc-lost": true, "rpc-flood": false, "rpc-no-actor": false, ";  (needs": false} {
		if strings.Contains(line, words) != want {
			t.Errorf("%q should be there: %t, in %s", words, want, line)
		}
	}
}

func TestANarrowLineStillNamesOneSkippedCheck(t *testing.T) {
	if got, want := DescribeSkipped([]Skipped{{[]string{"desync", "starved"}, "more"}}, 10), "could not check desync and 1 more; pipe it to see why"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
