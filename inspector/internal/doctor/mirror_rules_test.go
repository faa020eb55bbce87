package doctor

import (
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
)

func TestMirrorsThatAClientOverwrites(t *testing.T) {
	const unwritten = viewed + "1 @ana apply #1.mp=1\n"
	const pair = viewed + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n1 set #1.hp=[2,1]; @ana apply #1.hp=[2,1]\n"
	runCases(t, []scripted{
		{"a value that the server does not report", unwritten + "2 tick; @ana set #1.mp=2" + end, "client-write@60"},
		{"not after the client's gap", unwritten + "1.5 @ana gap\n2 @ana set #1.mp=2" + end, ""},
		{"nor after the server's", unwritten + "1.5 gap\n2 @ana set #1.mp=2" + end, ""},
		{"nor one of an earlier life", viewed + "1 destroy #1; spawn #1 class=Pawn\n1.1 @ana apply #1.hp=100; 1.2 set #1.hp=2" + end, ""},
		{"nor one of an actor that is gone", unwritten + "1.5 destroy #1\n1.6 @ana set #1.mp=2; destroy #1" + end, ""},
		{"nor once the client has left", viewed + "1 leave client=ana\n1.1 @ana set #1.hp=2" + end, ""},
		{"nor one that a condition leaves to it", declare(`{"hp":{"cond":"skip-owner"}}`) + viewed + "0.5 owner #1 client=ana\n1 @ana set #1.hp=2" + end, ""},
		{"nor a part of a value that a gap hides", pair + "2 @ana gap; set #1.hp=7 path=[0]" + end, ""},
		{"nor an earlier part, once a gap has hidden the rest", pair + "2 @ana gap; apply #1.hp=2 path=[0]; set #1.hp=1 path=[0]" + end, ""},
		{"nor a nudge within the tolerance", declare(`{"hp":{"tolerance":1}}`) + viewed + "1 @ana apply #1.hp=100.8; set #1.hp=101.5; 1.2 apply #1.hp=100" + end, ""},
		{"nor a constructor's earlier value", viewed + "1 set #1.hp=9; @ana apply #1.hp=9\n2 @ana spawn #1; set #1.hp=100; apply #1.hp=9" + end, ""},
		{"nor the server's value, over a wrong one", viewed + "1 tick; @ana apply #1.hp=7; 3 set #1.hp=100" + end, "wrong-value@30"},
	})
}

// With no common clock, the value may have been on its way.
func TestMirrorsOnAnotherClockMayBeGivenAnEarlierValue(t *testing.T) {
	r := fixture.Open(t, fixture.Script(viewed+"1 set #1.hp=9; @ana apply #1.hp=9\n3 tick; @ana set #1.hp=100"+end), "ana")
	if report, err := Examine(t.Context(), match.NewPass(r, replay.Query{}), Options{}); err != nil || len(report.Findings) > 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestMirrorsInTheEvidence(t *testing.T) {
	const sibling = "0.5 set #1.mp=1; send #1.mp to=ana; @ana apply #1.mp=1\n"
	const nothingElse = "tick 30: the server has 9 tick 61:"
	runRules(t, []ruled{
		{"the site of the first write that it lacks", wired + "1 set #1.hp=9 site=Hurt\n1.5 set #1.hp=8 site=Burn" + end, "error never-sent", "Hurt"},
		{"though it was sent to another in another form", wired + "1 set #1.hp=up site=Hurt; send #1.hp=u to=bo" + end, "error never-sent", "Hurt"},
		{"a sibling that was sent", wired + hpWritten + "1 set #1.mp=1; send #1.mp to=ana; @ana apply #1.mp=1" + end, "error never-sent", "also written, and sent: mp"},
		{"not one that was written later", wired + hpWritten + "1.5 set #1.mp=1; send #1.mp to=ana; @ana apply #1.mp=1" + end, "error never-sent", nothingElse},
		{"nor one that was only sent then", wired + "0.9 set #1.mp=up\n" + hpWritten + "1 send #1.mp=u to=ana; @ana apply #1.mp=u" + end, "error never-sent", nothingElse},
		{"nor one that was not sent", declare(`{"mp":{"cond":"initial-only"}}`) + wired + sibling + hpWritten + "1 set #1.mp=2" + end, "error never-sent", nothingElse},
	})
}

func TestMirrorsOfWhatTheWireChanged(t *testing.T) {
	sends := func(written, wire string) string {
		return viewed + "1 set #1.hp=" + written + "; send #1.hp=" + wire + " to=ana; @ana apply #1.hp=" + wire + end
	}
	runCases(t, []scripted{
		{"a wrap is reported for each client", viewed + withBo + "1 set #1.hp=300; send #1.hp=44 to=ana; send #1.hp=44 to=bo\n1.1 @ana apply #1.hp=300\n1.1 @bo apply #1.hp=300" + endBo, "lossy-send@30x2"},
		{"rounding within the tolerance", declare(`{"hp":{"tolerance":0.5}}`) + sends("50.4", "50"), ""},
		{"a fraction on the wire is no wrap", sends("300", "44.5"), ""},
		{"nor is a float too large to be exact", sends("1e18", "0"), ""},
		{"nor a power of two that is clamped", sends("128", "99"), ""},
		{"a 64-bit integer that is sent in 32", sends("9007199254740997", "5"), "lossy-send@30"},
	})
}

func TestMirrorsThatAwaitAValue(t *testing.T) {
	const twoChanges = "2 set #1.hp=8\n3 set #1.hp=7\n"
	const call = "1 set #1.hp=9; call #1:Hit id=1 kind=multicast reliable=true\n1.1 @ana exec #1:Hit id=1\n"
	runCases(t, []scripted{
		{"a client that predicts skips none", declare(`{"hp":{"notify":"changed","predicted":true}}`) + viewed + "1 @ana set #1.hp=50\n" + twoChanges + end, ""},
		{"nor does an owner with authority", declare(`{"hp":{"notify":"changed","authority":"owner"}}`) + viewed + "0.1 owner #1 client=ana\n1 @ana set #1.hp=50\n" + twoChanges + end, ""},
		{"a NaN that arrives late is the server's", viewed + "1 set #1.hp=NaN\n1.1 set #1.hp=5\n1.2 @ana apply #1.hp=NaN; 1.3 apply #1.hp=5" + end, "not-a-number@30"},
		{"a call's value arrives, with a newer one on its way", viewed + call + "1.2 set #1.hp=8\n1.3 @ana apply #1.hp=9; 2.15 apply #1.hp=8" + end, "rpc-before-state@30"},
		{"a call's value that was withheld", viewed + "0.5 hold #1.hp reason=fog\n" + call + "1.2 release #1.hp\n1.3 @ana apply #1.hp=9" + end, ""},
	})
}
