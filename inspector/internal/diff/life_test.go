package diff

import "testing"

func TestLivesAndCopies(t *testing.T) {
	const destroys = start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n"
	const reborn = "spawn #1 class=Pawn; set #1.hp=9"
	checkVerdicts(t, []judged{
		{"a new copy ends the old one", destroys + "1 destroy #1; " + reborn + "\n1.1 tick; @ana spawn #1\n3 tick; @ana apply #1.hp=9" + end, "80 stale stale-value; 200 equal"},
		{"so does one that an early clock puts before the spawn", destroys + "1 destroy #1; @ana destroy #1\n2 tick; @ana spawn #1; apply #1.hp=9\n2.2 " + reborn + end, "200 equal"},
		{"but not one from longer before", destroys + "1 destroy #1; @ana destroy #1\n2 tick; @ana spawn #1\n2.3 " + reborn + end, "110 stale ghost-actor"},
		{"a copy that follows the new life, long after", destroys + "1 destroy #1\n3 " + reborn + "\n3.1 tick; @ana apply #1.hp=9" + end, "200 equal"},
		{"a copy from a life that a gap hides", destroys + "1 destroy #1; @ana destroy #1\n2 gap\n3 tick; @ana spawn #1" + end, "200 none"},
		{"the end of the old copy is not that of the new", destroys + "1 destroy #1; " + reborn + "\n1.1 tick; @ana destroy #1" + end, "90 stale missing-actor"},
		{"a copy that comes back is judged again", start + "1 tick; @ana destroy #1\n3 tick; @ana spawn #1" + end, "120 lagging; 121 stale stale-value"},
		{"an apply shows that it is back", start + "1 tick; @ana destroy #1\n3 tick; @ana apply #1.hp=100\n4 set #1.hp=9" + end, "200 stale stale-value"},
		{"a send long after the client destroyed it", start + "1 tick; @ana destroy #1\n2.1 set #1.hp=9; send #1.hp to=ana" + end, "100 stale stale-value"},
		{"one within an allowance", start + "1 tick; @ana destroy #1\n1.9 set #1.hp=9; send #1.hp to=ana" + end, "100 unknown the client destroyed its copy"},
		{"a spawn that adds a name is the same life", start + "1 spawn #1 class=Pawn name=Hero" + end, "200 equal"},
		{"one of another class is a new life", start + "1 spawn #1 class=Mine" + end, "200 unknown not reported by the server"},
		{"a client's word on the class is not taken", declare(`{"hp":{"cond":"never"}}`) + start + "1 set #1.hp=9; @ana spawn #1 class=Ghost" + end, "200 withheld never"},
		{"a hold just after the destroy begins no life", destroys + "1 destroy #1; hold #1 reason=dormant" + end, "200 stale ghost-actor"},
		{"nor does a removal", destroys + "1 destroy #1; unset #1.hp" + end, "200 stale ghost-actor"},
		{"a second join changes nothing", start + "1 set #1.hp=9\n1.9 join client=ana" + end, "61 stale stale-value"},
		{"a client's lines after its leave do not bring it back", "0 set #1.hp=1; @ana apply #1.hp=1\n1 leave client=ana\n2 tick; @ana apply #1.hp=1" + end, "200 none"},
		{"nor does a packet to it", "0 set #1.hp=1; @ana apply #1.hp=1\n1 leave client=ana\n2 packet to=ana bits=9" + end, "200 none"},
		{"nor a send", start + "1 leave client=ana\n2 send #1.hp to=ana" + end, "200 none"},
		{"a packet shows a client, where there are no joins", "0 set #1.hp=1; packet to=cy bits=9" + end, "200 @cy unknown the client reported nothing"},
		{"where there are, it may be a handshake", start + "1 packet to=cy bits=9" + end, "200 @cy none"},
		{"a poll shows a client that the server does not name", start + "1 tick; @cy sample #1.hp=100" + end, "45 @cy equal"},
	})
}

func TestAGapHidesOnlyWhatItMay(t *testing.T) {
	checkVerdicts(t, []judged{
		{"not an actor that spawned later", start + "1 tick; @ana gap\n2 spawn #2 class=Pawn; set #2.hp=5; @ana spawn #2" + end, "200 #2.hp stale stale-value"},
		{"a packet sent before the client's gap may have arrived", wired + "1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n1.1 tick; @ana gap; apply #1.hp=100" + end,
			"90 stale stale-value"},
		{"a poll after the client's gap shows the value again", "0 tick t=0; set #1.hp=1; @ana sample #1.hp=1\n1 set #1.hp=2; @ana gap\n" + every(1, 2, 8, "%[1] tick; @ana sample #1.hp=1") + end,
			"200 stale stale-value"},
		{"a value that the server may have held in its gap", start + "1 gap\n1.5 set #1.hp=8\n1.9 tick; @ana apply #1.hp=9\n2.2 tick; @ana apply #1.hp=8" + end, "60 lagging"},
		{"nor a value that the wire wrapped", start + "1 gap\n1.5 set #1.hp=300; send #1.hp=44 to=ana; @ana apply #1.hp=44" + end, "45 diverged lossy-send"},
		{"a wrong value that is seen again after a gap", start + "1 tick; @ana apply #1.hp=9\n3 tick; @ana gap; apply #1.hp=9" + end, "120 diverged wrong-value"},
		{"a poll after the server's gap", start + "1 tick; @ana sample #1.hp=100\n2 gap\n2.5 set #1.hp=100; @ana sample #1.hp=100" + end, "90 equal"},
		{"but not for longer than an allowance", start + "1 gap\n1.5 set #1.hp=8\n2.1 tick; @ana apply #1.hp=9" + end, "63 diverged wrong-value"},
	})
}

func TestDeclarationsInOtherSpellings(t *testing.T) {
	const near, ahead = "1 set #1.hp=7.0; @ana apply #1.hp=7.4", "1 tick; @ana set #1.hp=9"
	checkVerdicts(t, []judged{
		{"a quoted tolerance", declare(`{"hp":{"tolerance":"0.5"}}`) + start + near + end, "90 equal"},
		{"a tolerance below zero is none", declare(`{"hp":{"tolerance":-1}}`) + start + "1 set #1.hp=7.04; send #1.hp=7 to=ana; @ana apply #1.hp=7" + end, "90 equal"},
		{"so is one that is no number", declare(`{"hp":{"tolerance":true}}`) + start + "1 set #1.hp=7.04; send #1.hp=7 to=ana; @ana apply #1.hp=7" + end, "90 equal"},
		{"a quoted flag", declare(`{"hp":{"predicted":"true"}}`) + start + ahead + end, "90 predicted"},
	})
}

func TestASeekKnowsWhatItDoesNotRead(t *testing.T) {
	const (
		start = "0 tick t=0; join client=ana; spawn #1 class=Pawn; set #1.hp=100\n0.05 @ana spawn #1; apply #1.hp=100\n"
		later = "\n20 tick\n20 @ana spawn #9"
	)
	checkVerdicts(t, []judged{
		{"an owner's owner", declare(`{"hp":{"cond":"owner-only"}}`) + start +
			"0.1 spawn #2; spawn #3; owner #3 client=ana; owner #2 owner=3; owner #1 owner=2\n5 set #1.hp=9" + later, "500 stale stale-value"},
		{"an actor that is referred to", start + "1 spawn #2; @ana spawn #2\n5 set #1.hp={\"$actor\":2}\n5.1 @ana apply #1.hp=null" + later, "500 diverged wrong-value"},
		{"that the client's log has begun", start + "5 spawn #2 class=Pawn; set #2.hp=1" + later, "500 #2.hp stale missing-actor"},
		{"that a destroy was of the life before", reportsDestroys + "1 destroy #1; spawn #1 class=Pawn; set #1.hp=9\n1.1 tick; @ana destroy #1" + end, "200 stale missing-actor"},
		{"though it has no copies", start + "1 destroy #1; @ana destroy #1\n15 spawn #2 class=Pawn; set #2.hp=1" + later, "500 #2.hp stale missing-actor"},
		{"that a copy is of an earlier life", start + "0.5 spawn #2 class=Pawn; @ana spawn #2\n1 destroy #2; @ana destroy #2\n2 destroy #1\n5 spawn #1 class=Pawn; set #1.hp=100\n15 set #1.hp=9" + later,
			"500 stale ghost-actor"},
	})
}
