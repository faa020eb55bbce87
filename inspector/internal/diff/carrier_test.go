package diff

import "testing"

func TestWhichSendsCarryAValue(t *testing.T) {
	const write = "1 set #1.hp=9; packet to=ana seq=1 bits=9; "
	const snapshot = "send to=ana what=snapshot"
	checkVerdicts(t, []judged{
		{"a snapshot, like those before the write", wired + "0.5 " + snapshot + "\n" + write + snapshot + end, "90 stale lost-update"},
		{"not one of another actor", wired + "0.5 spawn #2\n" + write + "send #2 to=ana what=snapshot" + end, "90 stale never-sent"},
		{"nor one taken while the actor is dormant", wired + "0.5 hold #1 reason=dormant\n" + write + snapshot + end, "90 stale dormant-write"},
		{"nor a send of something else", wired + write + "send to=ana what=voice" + end, "90 stale never-sent"},
		{"nor a spawn for a client that has the actor", wired + write + "send #1 to=ana what=spawn\n1.5 lost to=ana seq=1\n1.8 packet to=ana seq=2 bits=9; send #1 to=ana what=spawn" + end,
			"61 stale never-sent"},
		{"a snapshot leaves out what a condition keeps back", declare(`{"mp":{"cond":"custom"}}`) + start + "1 set #1.mp=5; " + snapshot + "\n2 spawn #1 name=Hero" + end,
			"200 #1.mp withheld custom"},
		{"a discard of a value that the client had explains no later one", start + "0.5 tick; @ana drop #1.hp reason=busy\n1 set #1.hp=9" + end, "90 stale stale-value"},
	})
}
