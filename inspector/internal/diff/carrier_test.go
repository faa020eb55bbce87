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
		{"nor a send from before the write", wired + "0.5 packet to=ana seq=1 bits=9; send #1.hp to=ana\n1 set #1.hp=9" + end, "90 stale never-sent"},
		{"a packet with no seq, which no receipt can show lost", wired + "1 set #1.hp=9; packet to=ana bits=9; send #1.hp to=ana" + end, "90 stale stale-value"},
		{"each of two parts in one packet", wired + `0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]
			1 set #1.hp=2 path=[0]; set #1.hp=2 path=[1]; packet to=ana seq=1 bits=9; send #1.hp path=[0] to=ana; send #1.hp path=[1] to=ana
			1.2 packet to=ana seq=2 bits=9; send #1.hp path=[1] to=ana; @ana apply #1.hp=2 path=[1] seq=2` + end, "90 stale lost-update"},
		{"a part is not the whole that it looks like", start + "0.1 set #1.hp=[]; @ana apply #1.hp=[]\n1 set #1.hp=[[]]; send #1.hp=[] path=[0] to=ana" + end, "90 stale stale-value"},
		{"a sent value is no write", start + "1 send #1.mp=5 to=ana; @ana apply #1.mp=5\n2 set #1.mp=6" + end, "45 #1.mp unknown not reported by the server; 100 #1.mp stale never-sent"},
		{"a snapshot leaves out what a condition keeps back", declare(`{"mp":{"cond":"custom"}}`) + start + "1 set #1.mp=5; " + snapshot + "\n2 spawn #1 name=Hero" + end,
			"200 #1.mp withheld custom"},
		{"a discard of a value that the client had explains no later one", start + "0.5 tick; @ana drop #1.hp reason=busy\n1 set #1.hp=9" + end, "90 stale stale-value"},
	})
}

func TestSendsOfAValueThatTheOwnerWrites(t *testing.T) {
	owned := declare(`{"hp":{"authority":"owner"}}`) + wired + withBo + "0.1 owner #1 client=bo\n"
	const lost = "1 tick; @bo set #1.hp=9\n1.1 packet to=ana seq=1 bits=9; send #1.hp to=ana\n1.5 lost to=ana seq=1\n1.8 packet to=ana seq=2 bits=9; send #1.hp to=ana" + endBo
	checkVerdicts(t, []judged{
		{"carry only what has reached the server", owned + "0.5 tick; @bo set #1.hp=50\n0.6 apply #1.hp=50; @ana apply #1.hp=50\n" + lost, "70 stale stale-value"},
		{"or the latest, if it does not say", owned + lost, "70 lagging loss under repair"},
	})
}

func TestWhichResendsAreRepairs(t *testing.T) {
	const write = wired + "1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n"
	const parts = wired + `0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]
		1 set #1.hp=2 path=[0]; packet to=ana seq=1 bits=9; send #1.hp path=[0] to=ana
		`
	checkExtents(t, []spanned{
		{"not one after a packet that was only slow", write + "1.8 packet to=ana seq=2 bits=9; send #1.hp to=ana\n2.5 tick; @ana recv from=server seq=1" + end, "61-270+ stale-value"},
		{"nor one that is timely only for a second notice of the loss", write + "1.5 lost to=ana seq=1\n3 lost to=ana seq=1\n4.6 packet to=ana seq=2 bits=9; send #1.hp to=ana" + end,
			"61-270+ lost-update"},
		{"nor a send of another part", parts + "2.2 lost to=ana seq=1\n2.5 set #1.hp=2 path=[1]; packet to=ana seq=2 bits=9; send #1.hp path=[1] to=ana" + end, "61-270+ lost-update"},
		{"any number, if each is lost", start + "1 set #1.hp=9\n" + every(0.01, 1, 8.9, "%[1] packet to=ana seq=%[2] bits=9; send #1.hp to=ana; lost to=ana seq=%[2]") + end, ""},
	})
}
