package diff

import (
	"fmt"
	"strings"
	"testing"
)

// every repeats a line from one time up to another. Its %[1] is the time, and %[2] the count from 1.
func every(step, from, to float64, line string) string {
	var b strings.Builder
	for i := 0; from+float64(i)*step <= to+1e-9; i++ {
		b.WriteString(strings.NewReplacer("%[1]", fmt.Sprintf("%.3f", from+float64(i)*step), "%[2]", fmt.Sprint(i+1)).Replace(line) + "\n")
	}
	return b.String()
}

const unreported = " unknown not reported by the client"

func TestLogsFromSettersAndOnReps(t *testing.T) {
	const spawns = "0 tick t=0; spawn #1 class=Pawn; set #1.hp=100\n0.1 tick; @ana spawn #1\n"
	const onRep = "5 set #1.hp=80; @ana apply #1.hp=80\n"
	const another = "6 spawn #2 class=Pawn; set #2.hp=5"
	const outOfRange = spawns + onRep + another
	checkVerdicts(t, []judged{
		{"constructed with the starting value", spawns + onRep + end, "120" + unreported + "; 150 equal"},
		{"and so lacking only the change", spawns + "3 set #1.hp=90\n" + onRep + end, "120 lagging; 121 stale stale-value"},
		{"a client that reports no spawns", "0 tick t=0; spawn #1 class=Pawn; set #1.hp=100\n0.1 tick; @ana mark text=on\n3 set #1.hp=90\n" + onRep + end,
			"120 lagging; 121 stale stale-value"},
		{"a blank first value counts as one, however late", spawns + "1 set #1.mp=0\n5 set #1.mp=3; @ana apply #1.mp=3" + end, "120 #1.mp" + unreported},
		{"another does not", spawns + "1 set #1.mp=1\n5 set #1.mp=3; @ana apply #1.mp=3" + end, "120 #1.mp stale stale-value"},
		{"a default has it checked", declare(`{"hp":{"default":0}}`) + spawns + onRep + end, "120 stale stale-value"},
		{"so does a client that reports another actor's starting value", spawns + onRep + another + "; @ana spawn #2; apply #2.hp=5" + end, "120 stale stale-value"},
		{"unless this one's is blank", strings.Replace(spawns, "100", "0", 1) + onRep + another + "; @ana spawn #2; apply #2.hp=5" + end, "120" + unreported},
		{"and the other's is not", strings.Replace(spawns, "100", "0", 1) + onRep + "6 spawn #2 class=Pawn; set #2.hp=0; @ana spawn #2; apply #2.hp=0" + end, "120 stale stale-value"},
		{"from the start, not from the first change", "0 tick t=0; spawn #2 class=Pawn; set #2.hp=5; @ana spawn #2; apply #2.hp=5\n" + spawns + "3 set #1.hp=90" + end, "100 stale stale-value"},
		{"a return to the starting value shows nothing", spawns + onRep + "6 set #1.hp=100; @ana apply #1.hp=100\n6.5 spawn #2 class=Pawn; set #2.hp=5; @ana spawn #2" + end, "250 #2.hp" + unreported},
		{"a starting value that was sent", spawns + "0.2 send #1.hp to=ana\n3 set #1.hp=90\n" + onRep + end, "60 stale stale-value; 100 stale stale-value"},
		{"an actor that the client has not spawned", outOfRange + end, "250 #2.hp unknown not spawned on the client, perhaps by design"},
		{"where the server reports a join", "0 join client=ana\n" + outOfRange + "; set #2.hp=6" + end, "250 #2.hp stale missing-actor"},
		{"or a send", outOfRange + "; set #2.hp=6; send #1.mp to=ana" + end, "250 #2.hp stale missing-actor"},
		{"or a hold", outOfRange + "; set #2.hp=6; hold #1 reason=dormant" + end, "250 #2.hp stale missing-actor"},
		{"the allowance runs from the client's spawn", outOfRange + "; set #2.hp=6\n7.5 tick; @ana spawn #2" + end, "255 #2.hp lagging; 256 #2.hp stale stale-value"},
	})
}

func TestWhoseSilenceCounts(t *testing.T) {
	// Ana reports mp of actor 2, and never gets that of actor 1.
	const both = start + withBo + "0.5 spawn #2 class=Pawn; @ana spawn #2; @bo spawn #2\n"
	const writes = "\n1 set #1.mp=1; set #2.mp=2; @ana apply #2.mp=2\n"
	const silent, stale = "90 #1.mp" + unreported, "90 #1.mp stale stale-value"
	const secret = start + "1 set #1.mp=1"
	checkVerdicts(t, []judged{
		{"a client that reports the property", both + writes + endBo, stale},
		{"each client has it of one actor only", both + writes + "1 @bo apply #1.mp=1" + endBo, silent},
		{"however often", both + writes + "1 @bo apply #1.mp=1; apply #1.mp=1" + endBo, silent},
		{"and however much later", both + writes + every(1, 2, 99, "%[1] tick") + "100 tick; @bo apply #1.mp=1" + longEnd, silent},
		{"but each is judged on the one that it polls", both + "1 set #1.mp=1; set #2.mp=2; @ana sample #1.mp=1; @bo sample #2.mp=2\n1.5 set #1.mp=3\n4 tick; @ana sample #1.mp=1" + endBo, stale},
		{"a second client that has long had the actor gets it late", both + writes + "5 tick; @bo apply #2.mp=2" + endBo, "200 #1.mp" + unreported},
		{"two clients have it of one actor", both + writes + "1 @bo apply #1.mp=1; apply #2.mp=2" + endBo, stale},
		{"two poll it on one actor", both + "1 set #1.mp=1; set #2.mp=2; @bo sample #2.mp=2; @ana apply #2.mp=2" + endBo, stale},
		{"a second client has it long after the first", both + writes + "5 set #2.mp=3; @bo apply #2.mp=3" + endBo, silent},
		{"a joiner gets what the first still has", start + "0.5 spawn #2 class=Pawn; @ana spawn #2" + writes + "5 join client=bo; @bo spawn #2; apply #2.mp=2" + endBo, stale},
		{"a joiner gets what the first no longer has", start + "0.5 spawn #2 class=Pawn; @ana spawn #2" + writes + "5 join client=bo; set #2.mp=3; @bo spawn #2; apply #2.mp=3" + endBo, silent},
		{"it may be for owners only", both + "0.5 owner #2 client=ana; owner #1 client=bo" + writes + endBo, silent},
		{"it may skip the owner", both + "0.5 owner #1 client=ana; owner #2 client=bo" + writes + endBo, silent},
		{"an owner that gets it of another actor that it owns", both + "0.5 owner #1 client=ana; owner #2 client=ana" + writes + endBo, stale},
		{"a client that gets it of another actor that it does not own", both + "0.5 owner #1 client=bo; owner #2 client=bo" + writes + endBo, stale},
		{"an owner that lacks the whole actor", both + "0.5 owner #2 client=ana" + writes + "1 spawn #3 class=Pawn; owner #3 client=ana\n1.5 set #3.mp=3" + endBo, "90 #3.mp stale missing-actor"},
		{"a simulated copy of an actor with no owner", both + "0.5 owner #2 client=ana; @ana spawn #1 role=simulated" + writes + endBo, stale},
		{"an actor with no owner", both + "0.5 owner #2 client=ana" + writes + "1 @bo apply #1.mp=1" + endBo, stale},
		{"it may be for autonomous copies only", both + "0.5 @ana spawn #1 role=simulated; spawn #2 role=autonomous" + writes + endBo, silent},
		{"a client that gets it on another simulated copy", both + "0.5 @ana spawn #1 role=simulated; spawn #2 role=simulated" + writes + endBo, stale},
		{"a declared property is for everyone", declare(`{"mp":{}}`) + both + "0.5 owner #2 client=ana; owner #1 client=bo" + writes + endBo, stale},
		{"so is one that was sent", both + "0.5 owner #2 client=ana; owner #1 client=bo" + writes + "1 send #1.mp to=ana" + endBo, stale},
		{"a client that says it reports every apply", secret + "; @ana reports kinds=[\"apply\"]" + end, stale},
		{"also of an actor that it owns", secret + "; owner #1 client=ana; @ana reports kinds=[\"apply\"]" + end, stale},
		{"unless others get the property", both + "0.5 owner #1 client=bo; @ana reports kinds=[\"apply\"]\n1 set #1.mp=1; @bo apply #1.mp=1" + endBo, silent},
		{"a server that says it reports every send", declare(`{"mp":{}}`) + secret + "; reports kinds=[\"send\"]" + end, "90 #1.mp stale never-sent"},
		{"of a property that is not declared", secret + "; reports kinds=[\"send\"]" + end, silent},
		{"of a property that it sent", declare(`{"mp":{}}`) + secret + "; reports kinds=[\"send\"]; send #1.mp to=ana" + end, silent},
		{"to a client that reports no applies", declare(`{"mp":{}}`) + "0 tick t=0; join client=ana; spawn #1 class=Pawn; @ana spawn #1\n1 set #1.mp=1; reports kinds=[\"send\"]" + end, silent},
		{"a server that does not say so", declare(`{"mp":{}}`) + secret + end, silent},
	})
}

func TestOwnerAuthority(t *testing.T) {
	const owned = start + withBo + "0.1 owner #1 client=ana\n"
	declared := declare(`{"hp":{"authority":"owner"}}`)
	const moves = "1 tick; @ana set #1.hp=9\n"
	checkVerdicts(t, []judged{
		{"the owner's write is the one to have", declared + owned + moves + "4 tick; @bo apply #1.hp=9" + endBo,
			"90 equal the owner has authority; 60 @bo lagging; 61 @bo stale stale-value; 120 @bo equal"},
		{"the server's copy of an earlier write changes nothing", declared + owned + moves + "1.1 tick; @ana set #1.hp=8; @bo apply #1.hp=8\n1.2 apply #1.hp=9" + endBo, "90 @bo equal"},
		{"a lost send of it, where the server logs no applies", declared + owned + "0.2 send #1.hp to=bo\n0.3 @bo recv from=server seq=0\n" + moves +
			"1.1 packet to=bo seq=1 bits=9; send #1.hp to=bo" + endBo, "90 @bo stale lost-update"},
		{"undeclared, where the server applies it", owned + "0.5 apply #1.hp=100\n" + moves + endBo, "90 equal the owner has authority"},
		{"not if the server is declared to have it", declare(`{"hp":{"authority":"server"}}`) + owned + "0.5 apply #1.hp=100\n" + moves + endBo, "90 diverged client-write"},
		{"another client has none", declared + owned + "1 tick; @bo set #1.hp=9" + endBo, "90 @bo diverged client-write; 90 equal"},
		{"with no owner stated, whoever writes has it", declared + start + withBo + moves + endBo, "90 equal the owner has authority; 90 @bo stale stale-value"},
		{"a polled owner", declared + owned + "1 tick; @ana sample #1.hp=9" + endBo, "90 equal the owner has authority; 90 @bo stale stale-value"},
		{"a polled owner of a property that is the server's", owned + "1 tick; @ana sample #1.hp=9" + endBo, "90 diverged wrong-value; 90 @bo equal"},
		{"with no owner stated, a poll decides nothing", declared + start + withBo + "1 tick; @ana sample #1.hp=9" + endBo, "90 predicted; 90 @bo equal"},
		{"an owner's apply decides nothing", declared + owned + "1 tick; @ana apply #1.hp=9" + endBo, "90 diverged wrong-value; 90 @bo equal"},
		{"a value that the owner never wrote", declared + owned + moves + "3 tick; @bo apply #1.hp=7" + endBo, "90 @bo diverged wrong-value"},
		{"an owner's write after the destroy begins no life", declared + owned + "0.5 spawn #0 class=Pawn; @bo destroy #0\n1 destroy #1; @ana set #1.hp=9" + endBo, "90 @bo stale ghost-actor"},
		{"a former owner follows the new one", declared + owned + moves + "2 owner #1 client=bo\n3 tick; @bo set #1.hp=7" + endBo, "121 stale stale-value"},
		{"and has no authority under a hold", declared + owned + moves + "2 hold #1 to=ana reason=fog\n2.5 owner #1 client=bo\n3 tick; @bo set #1.hp=7" + endBo, "200 withheld fog"},
		{"an owner that is stated again keeps it", declared + owned + moves + "1.9 owner #1 client=ana" + endBo, "90 equal the owner has authority; 61 @bo stale stale-value"},
		{"a former owner may not know for an allowance", declared + owned + "2 owner #1 client=bo\n2.9 tick; @ana set #1.hp=7\n3.1 tick; @ana apply #1.hp=100" + endBo, "90 lagging"},
		{"but then it must", declared + owned + "2 owner #1 client=bo\n3.1 tick; @ana set #1.hp=7" + endBo, "93 diverged client-write"},
		{"a value that the owner's gap may hide", declared + owned + moves + "2 tick; @ana gap\n3 tick; @bo apply #1.hp=7" + endBo,
			"90 @bo unknown the server may have held it unreported"},
	})
}

func TestSnapshotsCarryWhatIsNotHeld(t *testing.T) {
	const write, snapshot = "1 set #1.hp=9; packet to=ana seq=1 bits=9", "\n1.2 lost to=ana seq=1" + end
	checkVerdicts(t, []judged{
		{"of all actors", start + write + "; send what=snapshot to=ana" + snapshot, "90 stale lost-update"},
		{"of the actor", start + write + "; send #1 what=snapshot to=ana" + snapshot, "90 stale lost-update"},
		{"of another actor", start + "0.5 spawn #2 class=Pawn; set #2.hp=1\n" + write + "; send #2 what=snapshot to=ana" + snapshot, "90 stale never-sent"},
		{"before the write", start + "0.5 send what=snapshot to=ana\n" + write + snapshot, "90 stale never-sent"},
		{"while the property is held", start + "0.5 hold #1.hp reason=dormant\n" + write + "; send what=snapshot to=ana" + snapshot, "90 stale dormant-write"},
		{"while another is held", start + "0.5 hold #1.mp reason=dormant\n" + write + "; send what=snapshot to=ana" + snapshot, "90 stale lost-update"},
	})
}

func TestPolling(t *testing.T) {
	const polled = "0 tick t=0; set #1.hp=100\n0.1 tick; @ana sample #1.hp=100\n1 set #1.hp=9\n"
	poll := func(at, value string) string { return at + " tick; @ana sample #1.hp=" + value + "\n" }
	const cannotTell = " unknown the recording cannot tell"
	const bothPolled = "0 tick t=0; sample #1.hp=100\n"
	checkVerdicts(t, []judged{
		{"a sample after the allowance shows the old value", polled + poll("2.1", "100") + poll("4", "9") + end, "60 lagging; 61 stale stale-value; 120 equal"},
		{"only a sample within it does", polled + poll("1.9", "100") + poll("4", "9") + end, "61" + cannotTell},
		{"a sample shows a newer value that is old too", polled + "1.5 set #1.hp=8\n" + poll("2.6", "9") + poll("4", "8") + end, "61 stale stale-value"},
		{"the polls stop while the client goes on logging", polled + poll("1.1", "100") + end, "61 stale stale-value"},
		{"the client's log ends before the next poll is missed", polled + poll("1.9", "100") + "3 tick; @ana mark text=end\n9 tick", "61" + cannotTell},
		{"a first poll that comes late", "0 tick t=0; join client=ana; set #1.hp=100; @ana mark text=on\n" + poll("4", "100") + end, "90" + cannotTell},
		{"a fraction on the way", polled + poll("1.1", "50.5") + poll("1.2", "9") + end, "33 lagging"},
		{"a whole number on the way", polled + poll("1.1", "50") + end, "33 diverged wrong-value"},
		{"a whole number between fractions", "0 tick t=0; set #1.hp=0.5; @ana sample #1.hp=0.5\n1 set #1.hp=9\n" + poll("1.1", "5") + poll("1.2", "9") + end, "33 lagging"},
		{"a smoothed value that stops half way", polled + poll("1.1", "50.5") + poll("3", "50.5") + end, "90 diverged wrong-value"},
		{"a fraction off the way", polled + poll("1.1", "100.5") + end, "33 diverged wrong-value"},
		{"a fraction past its end", polled + poll("1.1", "8.5") + end, "33 diverged wrong-value"},
		{"a fraction long after the change", polled + poll("2.1", "50.5") + end, "63 diverged wrong-value"},
		{"an applied fraction is not smoothing", polled + "1.1 tick; @ana apply #1.hp=50.5" + end, "33 diverged wrong-value"},
		{"a value between two of the server's polls", bothPolled + poll("1", "50") + "3 sample #1.hp=9" + end, "30" + cannotTell},
		{"a value that outlasts the server's next polls", bothPolled + poll("1", "50") + "2.1 sample #1.hp=100" + end, "30 diverged wrong-value"},
		{"a value that is gone by then", bothPolled + poll("1", "50") + "1.5 sample #1.hp=100\n" + poll("1.8", "100") + "2.1 sample #1.hp=100" + end, "30" + cannotTell},
		{"a value between two polls, and then no change", bothPolled + poll("1", "50") + "1.5 sample #1.hp=9\n3 sample #1.hp=9" + end, "30" + cannotTell},
		{"an actor that is destroyed before the next poll", bothPolled + poll("1", "50") + "1.5 destroy #1; @ana destroy #1" + end, "30" + cannotTell},
		{"a server that is not polled again", bothPolled + poll("1", "50") + end, "30" + cannotTell},
	})
}
