package diff

import "testing"

// reportsDestroys is start, with a client that has shown that it logs the destroys of pawns.
const reportsDestroys = start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n"

func TestCopiesAcrossALeave(t *testing.T) {
	checkVerdicts(t, []judged{
		{"one that never came is still missing", start + "1 spawn #2 class=Pawn; set #2.hp=5\n3 leave client=ana\n4 join client=ana" + end, "200 #2.hp stale missing-actor"},
		{"one of a life that had ended is gone", reportsDestroys + "1 destroy #1\n1.5 leave client=ana\n2 join client=ana\n3 spawn #1 class=Pawn; set #1.hp=9" + end, "200 stale missing-actor"},
		{"or that ended while the client was away", start + "1 leave client=ana\n1.5 destroy #1\n2 join client=ana\n3 spawn #1 class=Pawn; set #1.hp=9" + end, "200 stale missing-actor"},
		{"a spawn alone does not show a client that the server does not name", start + "1 tick; @cy spawn #1" + end, "45 @cy none"},
	})
}

func TestWhichLifeACopyIsOf(t *testing.T) {
	checkVerdicts(t, []judged{
		{"the old one, if it came just before the destroy", reportsDestroys + "1 spawn #2 class=Pawn; @ana spawn #2\n1.1 destroy #2; spawn #2 class=Pawn; set #2.hp=9" + end,
			"100 #2.hp stale ghost-actor"},
		{"the new one, of another class, by an early clock", reportsDestroys + "1 destroy #1; @ana destroy #1\n2 tick; @ana spawn #1; apply #1.hp=9\n2.2 spawn #1 class=Mine; set #1.hp=9" + end,
			"200 equal"},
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
		{"has an allowance from the next write", start + "1 spawn #2 class=Pawn; set #2.hp=5\n1.5 gap\n5 set #2.hp=6" + end, "180 #2.hp lagging; 181 #2.hp stale missing-actor"},
	})
}
