package diff

import (
	"testing"

	"github.com/repscope/repscope/replay/event"
)

// reportsDestroys is start, with a client that has shown that it logs the destroys of pawns.
const reportsDestroys = start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n"

func TestCopiesAcrossALeave(t *testing.T) {
	checkVerdicts(t, []judged{
		{"one that never came is still missing", start + "1 spawn #2 class=Pawn; set #2.hp=5\n3 leave client=ana\n4 join client=ana" + end, "200 #2.hp stale missing-actor"},
		{"one of a life that had ended is gone", reportsDestroys + "1 destroy #1\n1.5 leave client=ana\n2 join client=ana\n3 spawn #1 class=Pawn; set #1.hp=9" + end, "200 stale missing-actor"},
		{"or that ended while the client was away", start + "1 leave client=ana\n1.5 destroy #1\n2 join client=ana\n3 spawn #1 class=Pawn; set #1.hp=9" + end, "200 stale missing-actor"},
		{"it is not kept waiting for that destroy", reportsDestroys + "1 leave client=ana\n1.5 destroy #1\n2 join client=ana" + end, "120 none"},
		{"a spawn alone does not show a client that the server does not name", start + "1 tick; @cy spawn #1" + end, "45 @cy none"},
	})
}

func TestWhichLifeACopyIsOf(t *testing.T) {
	const reborn = start + "1 destroy #1; spawn #1 class=Pawn; set #1.hp=9"
	const destroyed = "\n1.5 tick; @ana destroy #1" + end
	checkVerdicts(t, []judged{
		{"the old one, if it came just before the destroy", reportsDestroys + "1 spawn #2 class=Pawn; @ana spawn #2\n1.1 destroy #2; spawn #2 class=Pawn; set #2.hp=9" + end,
			"100 #2.hp stale ghost-actor"},
		{"the new one, of another class, by an early clock", reportsDestroys + "1 destroy #1; @ana destroy #1\n2 tick; @ana spawn #1; apply #1.hp=9\n2.2 spawn #1 class=Mine; set #1.hp=9" + end,
			"200 equal"},
		{"the old one, whatever the client writes to it", reportsDestroys + "1 destroy #1\n3 spawn #1 class=Pawn; set #1.hp=9\n3.1 tick; @ana set #1.timer=1" + end, "200 stale ghost-actor"},
		{"the new one, once a client that logs no destroys applies to it", reborn + "\n1.1 tick; @ana apply #1.hp=9" + destroyed, "200 unknown the client destroyed its copy"},
		{"but not at the instant of the spawn", reborn + "; @ana apply #1.hp=100" + destroyed, "90 stale missing-actor"},
	})
}

func TestWhatIsSaidOfAnActorBeforeItsSpawn(t *testing.T) {
	checkVerdicts(t, []judged{
		{"its owner, when it already owns another", declare(`{"hp":{"cond":"owner-only"}}`) + start + "0.5 owner #1 owner=2; owner #2 client=ana; spawn #2\n1 set #1.hp=9" + end,
			"90 stale stale-value"},
		{"a hold, long before its next life", start + "1 destroy #1; hold #1 reason=fog; @ana destroy #1\n7 spawn #1 class=Pawn; set #1.hp=9" + end, "260 withheld fog"},
	})
}

func TestACopyThatFallsDueDuringTheServersGap(t *testing.T) {
	checkVerdicts(t, []judged{
		{"has an allowance from the next write", start + "1 spawn #2 class=Pawn; set #2.hp=5\n1.5 gap\n1.6 tick\n5 set #2.hp=6" + end, "180 #2.hp lagging; 181 #2.hp stale missing-actor"},
	})
}

func TestWhatAClientsSpawnOrDestroyLeavesAlone(t *testing.T) {
	checkVerdicts(t, []judged{
		{"a role, if the spawn gives none", declare(`{"hp":{"cond":"skip-owner"}}`) + start + "0.5 tick; @ana spawn #1 role=autonomous; spawn #1; apply #1.hp=100\n1 set #1.hp=9" + end,
			"90 withheld skip-owner"},
		{"an actor that it never had", start + "1 spawn #2 class=Pawn; set #2.hp=5; @ana destroy #2" + end, "90 #2.hp stale missing-actor"},
	})
	if _, destroy := played(t, start+"1 tick; @ana spawn #hud; destroy #hud", event.KindDestroy); destroy.Changed {
		t.Error("the end of a client's own actor changed what is relevant to it")
	}
}

func TestTheSpanOfACopyThatOutlivesItsActor(t *testing.T) {
	checkExtents(t, []spanned{
		{"runs from the first of two destroys", reportsDestroys + "1 destroy #1; spawn #1 class=Pawn\n1.9 destroy #1" + end, "61-270+ ghost-actor"},
		{"is proved by its late destroy, whatever has the id by then", start + "1 destroy #1; spawn #1 class=Mine\n4 tick; @ana destroy #1" + end, "61-119 ghost-actor"},
		{"but not by the client's write", reportsDestroys + "0.5 spawn #2 class=Mine; @ana spawn #2\n1 destroy #2\n3 tick; @ana set #2.x=1" + end, ""},
	})
	spans := spansOf(t, reportsDestroys+"1 spawn #2 class=Pawn; destroy #2\n1.5 tick; @ana spawn #2"+end, Scope{})
	if len(spans) != 1 || spans[0].Since.V != 30 {
		t.Errorf("a copy that came after the destroy has lacked it since then: %+v", spans)
	}
}
