package diff

import (
	"fmt"
	"testing"
)

func TestTheLengthOfTheAllowance(t *testing.T) {
	const write = "1 set #1.hp=9" + end
	checkVerdicts(t, []judged{
		{"a second", start + write, "60 lagging; 61 stale stale-value"},
		{"two updates of the class", "0 class class=Pawn update_hz=1\n" + start + write, "90 lagging; 91 stale stale-value"},
		{"two updates of the actor", "0 class class=Pawn update_hz=1\n" + start + "0.1 spawn #1 update_hz=0.5\n" + write, "150 lagging; 151 stale stale-value"},
		{"four round trips", start + "0.5 link client=ana rtt=0.5\n" + write, "90 lagging; 91 stale stale-value"},
		{"their sum", "0 class class=Pawn update_hz=2.5\n" + start + "0.5 link client=ana rtt=0.2\n" + write, "78 lagging; 79 stale stale-value"},
		{"a second, if that is longer", "0 class class=Pawn update_hz=10\n" + start + "0.5 link client=ana rtt=0.1\n" + write, "60 lagging; 61 stale stale-value"},
		{"the latest round trip", start + "0.2 link client=ana rtt=1\n0.5 link client=ana rtt=0.5\n" + write, "90 lagging; 91 stale stale-value"},
		{"not another client's round trip", start + withBo + "0.5 link client=bo rtt=1\n" + write, "61 stale stale-value"},
	})
}

func TestTheStartOfTheAllowance(t *testing.T) {
	checkVerdicts(t, []judged{
		{"the first change that the client lacks", start + "1 set #1.hp=9\n1.9 set #1.hp=8" + end, "61 stale stale-value"},
		{"the next, once it has that", start + "1 set #1.hp=9\n1.5 set #1.hp=8\n1.9 tick; @ana apply #1.hp=9" + end, "75 lagging; 76 stale stale-value"},
		{"its join", start + "1 set #1.hp=9\n2.5 tick; @ana apply #1.hp=9\n3 join client=bo; @bo spawn #1\n6 set #1.hp=8; @ana apply #1.hp=8; @bo apply #1.hp=8" + endBo, "120 @bo lagging; 121 @bo stale stale-value"},
		{"its second join", start + "1 leave client=ana; set #1.hp=9\n4 join client=ana" + end, "150 lagging; 151 stale stale-value"},
		{"when the actor became relevant again", start + "1 hold #1 to=ana reason=irrelevant; set #1.hp=9\n4 release #1 to=ana" + end, "150 lagging; 151 stale stale-value"},
		{"when it first became relevant", start + "1 spawn #2 class=Pawn; hold #2 to=ana reason=irrelevant; set #2.hp=9\n4 release #2 to=ana" + end,
			"150 #2.hp lagging; 151 #2.hp stale missing-actor"},
		{"when it first became relevant to everyone", start + "1 spawn #2 class=Pawn; hold #2 reason=irrelevant; set #2.hp=9\n4 release #2" + end,
			"150 #2.hp lagging; 151 #2.hp stale missing-actor"},
		{"not when another property was released", start + "1 spawn #2 class=Pawn; hold #2.mp reason=fog; set #2.hp=9\n1.9 release #2.mp" + end, "61 #2.hp stale missing-actor"},
		{"nor when the client had the actor", start + "0.5 hold #1.mp reason=fog\n1 set #1.hp=9\n1.9 release #1.mp" + end, "61 stale stale-value"},
		{"not when it became relevant to another", start + "1 spawn #2 class=Pawn; hold #2 to=bo reason=irrelevant; set #2.hp=9\n1.9 release #2 to=bo" + end,
			"61 #2.hp stale missing-actor"},
	})
}

func TestAResendStartsTheAllowanceAgain(t *testing.T) {
	send := func(at float64, seq int) string {
		return fmt.Sprintf("\n%g packet to=ana seq=%d bits=9; send #1.hp to=ana", at, seq)
	}
	lost := start + "1 set #1.hp=9" + send(1, 1) + "\n1.5 lost to=ana seq=1"
	const changes = "\n1.6 set #1.hp=8"
	checkVerdicts(t, []judged{
		{"from the resend", lost + send(1.8, 2) + end, "84 lagging loss under repair; 85 stale stale-value"},
		{"with no loss, it does not", start + "1 set #1.hp=9" + send(1, 1) + send(1.8, 2) + end, "61 stale stale-value"},
		{"with no resend, it does not", lost + end, "61 stale lost-update"},
		{"the same value, within three allowances", lost + send(4.4, 2) + end, "61 lagging loss under repair; 162 lagging loss under repair; 163 stale lost-update"},
		{"the same value, too late", lost + send(4.6, 2) + end, "61 stale lost-update"},
		{"a newer value, within one", lost + changes + send(2.4, 2) + end, "102 lagging loss under repair"},
		{"a newer value, too late", lost + changes + send(2.6, 2) + end, "61 stale lost-update"},
		{"a first send that was itself too late", start + "1 set #1.hp=9" + send(2.1, 1) + "\n2.2 lost to=ana seq=1" + send(2.2, 2) + end, "61 stale never-sent"},
		{"a loss that only the client's receipts show", wired + "1 set #1.hp=9" + send(1, 1) + send(2.5, 2) + "\n2.6 tick; @ana recv from=server seq=2; apply #1.hp=9" + end,
			"70 lagging loss under repair"},
		{"a loss that has only just come to light", start + "7 set #1.hp=9" + send(7, 1) + "\n8.6 lost to=ana seq=1" + end, "250 lagging loss under repair"},
		{"hundreds of resends", start + "1 set #1.hp=9\n" + every(0.02, 1, 8, "%[1] packet to=ana seq=%[2] bits=9; send #1.hp to=ana; lost to=ana seq=%[2]") + end, "265 lagging loss under repair"},
		{"a loss after a packet that arrived does not", wired + "1 set #1.hp=9" + send(1, 1) + "; ack to=ana seq=1" + send(1.2, 2) + "; lost to=ana seq=2" + send(1.8, 3) + end, "61 stale stale-value"},
		{"a packet that was given up, and had arrived", wired + "1 set #1.hp=9" + send(1, 1) + "; @ana recv from=server seq=1\n1.5 lost to=ana seq=1" + send(1.8, 2) + end,
			"70 lagging loss under repair"},
		{"a lost spawn", wired + `1 spawn #2 class=Pawn; set #2.hp=5; packet to=ana seq=1 bits=9; send #2 what=spawn to=ana
			1.9 lost to=ana seq=1; packet to=ana seq=2 bits=9; send #2 what=spawn to=ana
			2.5 tick; @ana recv from=server seq=2; spawn #2; apply #2.hp=5` + end, "70 #2.hp lagging loss under repair"},
		{"a lost destroy", wired + `1 destroy #1; packet to=ana seq=1 bits=9; send #1 what=destroy to=ana
			1.9 lost to=ana seq=1; packet to=ana seq=2 bits=9; send #1 what=destroy to=ana
			2.5 tick; @ana recv from=server seq=2; destroy #1` + end, "70 lagging loss under repair"},
	})
}

func TestHolds(t *testing.T) {
	const write = "\n1 set #1.hp=9"
	checkVerdicts(t, []judged{
		{"dormancy uses the allowance up", start + "0.5 hold #1 reason=dormant" + write + "\n1.9 release #1" + end, "45 lagging dormant; 58 lagging; 61 stale dormant-write"},
		{"so does saturation", start + "0.5 hold #1 to=ana reason=saturated" + write + "\n1.9 release #1 to=ana" + end, "45 lagging saturated; 61 stale starved"},
		{"any other reason withholds", start + "0.5 hold #1 reason=fog" + write + end, "29 equal; 200 withheld fog"},
		{"a hold ends a span", start + write + "\n4 hold #1 reason=fog" + end, "119 stale stale-value; 120 withheld fog"},
		{"a hold on the property", start + "0.5 hold #1.hp reason=condition" + write + end, "200 withheld condition"},
		{"a hold on another property", start + "0.5 hold #1.mp reason=condition; hold #1.mp reason=dormant" + write + end, "45 lagging; 61 stale stale-value"},
		{"a hold on another property of an actor that never arrives", start + "1 spawn #2 class=Pawn; hold #2.mp reason=condition; set #2.hp=5" + end, "61 #2.hp stale missing-actor"},
		{"a hold just before the spawn", start + "1 hold #2 reason=fog; spawn #2 class=Pawn; set #2.hp=5" + end, "200 #2.hp withheld fog"},
		{"one of two holds ends", start + "0.5 hold #1 reason=dormant; hold #1 reason=fog" + write + "\n2 release #1 reason=dormant" + end, "200 withheld fog"},
		{"a leave ends the holds that name the client", start + "0.5 hold #1 to=ana reason=fog" + write + "\n2 leave client=ana\n3 join client=ana" + end, "121 stale stale-value"},
		{"but not those from everyone", start + "0.5 hold #1 reason=fog" + write + "\n2 leave client=ana\n3 join client=ana" + end, "200 withheld fog"},
		{"a life's end ends its holds", start + "0.5 hold #1 reason=fog\n1 destroy #1; @ana destroy #1\n2 spawn #1 class=Pawn; set #1.hp=7; @ana spawn #1" + end,
			"91 stale stale-value"},
		{"a hold on an actor that is gone", start + "0.5 spawn #2; destroy #2; hold #2 reason=fog" + write + "\n7 release #2" + end, "61 stale stale-value"},
		{"a release of an actor that nobody has", start + "0.5 release #7" + write + end, "61 stale stale-value"},
	})
}

func TestConditions(t *testing.T) {
	// Both have had hp = 100, and neither gets the write.
	under := func(cond, setUp string) string {
		return declare(`{"hp":{"cond":"`+cond+`"}}`) + start + withBo + setUp + "\n1 set #1.hp=9" + endBo
	}
	// Bo has never had hp, though it shows that it reports it.
	neverHad := func(cond, setUp string) string {
		return declare(`{"hp":{"cond":"`+cond+`"}}`) + start + "0 join client=bo\n0.05 @bo spawn #1; spawn #2\n0.1 spawn #2 class=Pawn; set #2.hp=1; @bo apply #2.hp=1\n" + setUp + endBo
	}
	const anaOwns, stale = "0.5 owner #1 client=ana", " stale stale-value"
	checkVerdicts(t, []judged{
		{"none", under("none", ""), "90" + stale},
		{"owner-only", under("owner-only", anaOwns), "90" + stale + "; 90 @bo withheld owner-only"},
		{"skip-owner", under("skip-owner", anaOwns), "90 withheld skip-owner; 90 @bo" + stale},
		{"initial-only", under("initial-only", ""), "90 withheld initial-only"},
		{"initial-only, lost with the spawn", neverHad("initial-only", "0.2 send #1.hp to=bo"), "90 @bo" + stale},
		{"initial-only, never sent", neverHad("initial-only", ""), "90 @bo withheld initial-only"},
		{"initial-only, sent again", under("initial-only", "") + "\n9 send #1.hp to=ana", "270 withheld initial-only"},
		{"initial-or-owner", under("initial-or-owner", anaOwns), "90" + stale + "; 90 @bo withheld initial-or-owner"},
		{"initial-or-owner, lost with the spawn", neverHad("initial-or-owner", anaOwns+"; send #1.hp to=bo"), "90 @bo" + stale},
		{"autonomous-only", under("autonomous-only", anaOwns+" remote_role=autonomous"), "90" + stale + "; 90 @bo withheld autonomous-only"},
		{"simulated-only", under("simulated-only", anaOwns+" remote_role=autonomous"), "90 withheld simulated-only; 90 @bo" + stale},
		{"an owner that only simulates", under("autonomous-only", anaOwns+" remote_role=simulated"), "90 withheld autonomous-only"},
		{"an owner whose role only it states", under("simulated-only", anaOwns+"; @ana owner #1 role=autonomous"), "90 withheld simulated-only"},
		{"no role but the owner's is autonomous", under("autonomous-only", anaOwns), "90" + stale + "; 90 @bo withheld autonomous-only"},
		{"roles that only the clients state", under("autonomous-only", "0.5 tick; @ana spawn #1 role=autonomous; @bo spawn #1 role=simulated"),
			"90" + stale + "; 90 @bo withheld autonomous-only"},
		{"a client says that it is the owner", under("skip-owner", "0.5 tick; @ana owner #1 client=ana; @bo owner #1 client=ana"), "90 withheld skip-owner; 90 @bo" + stale},
		{"an autonomous copy is the owner's", under("skip-owner", "0.5 tick; @ana owner #1 role=autonomous"), "90 withheld skip-owner"},
		{"with no owner stated, a client that has had it is due it", under("owner-only", ""), "90" + stale},
		{"and one that never has is not", neverHad("owner-only", ""), "90 @bo withheld owner-only"},
		{"unless it was sent", neverHad("owner-only", "0.2 send #1.hp to=bo"), "90 @bo" + stale},
		{"with no role stated, a client that has had it is due it", under("autonomous-only", ""), "90" + stale},
		{"custom", under("custom", ""), "90 withheld custom"},
		{"custom, and sent", neverHad("custom", "0.2 send #1.hp to=bo"), "90 @bo" + stale},
		{"custom, where the server reports holds", under("custom", "0.5 hold #1.mp reason=condition"), "90" + stale},
		{"a gap hides the owner, and what was had before it", under("owner-only", "0.3 owner #1 client=bo\n0.5 gap"), "90 withheld owner-only; 200 withheld owner-only"},
		{"but not what was had since", under("owner-only", "0.3 owner #1 client=ana\n0.5 gap\n0.6 set #1.hp=5\n0.7 @ana apply #1.hp=5"), "90" + stale},
		{"the server as the owning connection", under("owner-only", "0.5 owner #1 client=server"), "90 withheld owner-only"},
		{"the owner of its owner", under("owner-only", "0.5 spawn #2; owner #1 owner=2; owner #2 client=bo"), "90 withheld owner-only; 90 @bo" + stale},
		{"its own connection comes first", under("owner-only", "0.5 spawn #2; owner #2 client=bo; owner #1 owner=2 client=ana"), "90" + stale},
		{"owners in a circle", under("owner-only", "0.5 spawn #2; owner #1 owner=2; owner #2 owner=1; owner #2 owner=1 client=ana"), "90" + stale},
		{"a new owner has an allowance", declare(`{"hp":{"cond":"owner-only"}}`) + start + "0.5 owner #1 client=bo\n1 set #1.hp=9\n4 owner #1 client=ana" + end,
			"119 withheld owner-only; 150 lagging; 151" + stale},
	})
}

func TestWhichHoldIsToBlame(t *testing.T) {
	const write, sent = "1 set #1.hp=9", "packet to=ana seq=1 bits=9; send #1.hp to=ana"
	const starved, dormant = "0.5 hold #1 to=ana reason=saturated\n", "0.5 hold #1 reason=dormant\n"
	const arrives, lost = "; ack to=ana seq=1", "; lost to=ana seq=1"
	checkVerdicts(t, []judged{
		{"one that took over half of the allowance", wired + starved + write + "\n1.6 release #1 to=ana" + end, "90 stale starved"},
		{"not one that took less", wired + starved + write + "\n1.4 release #1 to=ana" + end, "90 stale never-sent"},
		{"nor one on another client", wired + "0.5 hold #1 to=bo reason=saturated\n" + write + "\n1.9 release #1 to=bo" + end, "90 stale never-sent"},
		{"nor one on another property", wired + "0.5 hold #1.mp reason=saturated\n" + write + "\n1.9 release #1.mp" + end, "90 stale never-sent"},
		{"one that ended before another's", wired + starved + "0.6 hold #1 to=bo reason=saturated; hold #1.mp to=ana reason=saturated; hold #1 to=ana reason=dormant\n" + write +
			"\n1.6 release #1 to=ana reason=saturated; release #1 to=bo; release #1.mp to=ana" + end, "90 stale dormant-write"},
		{"not one that a send slipped out ahead of", wired + write + "; " + sent + arrives + "\n1.1 hold #1 to=ana reason=saturated" + end, "90 stale stale-value"},
		{"unless that was lost", wired + write + "; " + sent + lost + "\n1.1 hold #1 to=ana reason=saturated" + end, "90 stale starved"},
		{"one that the send waited for", wired + starved + write + "\n1.9 release #1 to=ana; " + sent + arrives + end, "90 stale starved"},
		{"dormancy that began before the send", wired + write + "\n1.1 hold #1 reason=dormant" + end, "90 stale dormant-write"},
		{"a brief dormancy in which the write was made", wired + dormant + write + "\n1.1 release #1" + end, "90 stale dormant-write"},
		{"not if the value was sent after it", wired + dormant + write + "\n1.1 release #1; " + sent + arrives + end, "90 stale stale-value"},
		{"nor a brief one after the write", wired + write + "\n1.1 hold #1 reason=dormant\n1.2 release #1" + end, "90 stale never-sent"},
		{"nor dormancy after a loss", wired + write + "; " + sent + lost + "\n1.1 hold #1 reason=dormant" + end, "90 stale lost-update"},
		{"nor one between the write and the client's return", wired + "0.9 leave client=ana\n" + write + "\n1.1 hold #1 reason=dormant\n1.5 join client=ana" + end, "90 stale never-sent"},
		{"nor one from its earlier connection", wired + "0.5 hold #1 to=ana reason=dormant\n" + write + "\n1.1 release #1 to=ana\n1.2 leave client=ana\n1.5 join client=ana" + end,
			"90 stale never-sent"},
	})
}

func TestLossesDiscardsAndHitchesAsCauses(t *testing.T) {
	const write = "1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n"
	const again = "1.5 packet to=ana seq=2 bits=9; send #1.hp to=ana"
	const discard = "1.1 tick; @ana drop #1.hp reason=busy\n"
	const spawn = "1 spawn #2 class=Pawn; set #2.hp=5; packet to=ana seq=1 bits=9; send #2 what=spawn to=ana\n"
	checkVerdicts(t, []judged{
		{"one packet of two arrived", wired + write + "1.1 ack to=ana seq=1\n" + again + end, "90 stale stale-value"},
		{"a discard, and then a loss", wired + write + discard + again + end, "90 stale lost-update"},
		{"a discard, although the packet was given up", wired + write + discard + "1.5 lost to=ana seq=1" + end, "90 stale lost-update"},
		{"a lost spawn", wired + spawn + end, "90 #2.hp stale lost-update"},
		{"a spawn that arrived does not show the value sent", wired + spawn + "1.1 ack to=ana seq=1" + end, "90 #2.hp stale missing-actor"},
		{"nor does one that the client must have got", wired + spawn + "1.1 tick; @ana spawn #2" + end, "90 #2.hp stale never-sent"},
		{"an owner's write that never reached the server", declare(`{"hp":{"authority":"owner"}}`) + wired + withBo + "0.1 owner #1 client=bo\n1 tick; @bo set #1.hp=9" + endBo,
			"90 stale stale-value"},
		{"one that did", declare(`{"hp":{"authority":"owner"}}`) + wired + withBo + "0.1 owner #1 client=bo\n1 tick; @bo set #1.hp=9\n1.1 apply #1.hp=9" + endBo, "90 stale never-sent"},
		{"a hitch of over half of the allowance", start + "1 tick dur=0.6; set #1.hp=9\n2.5 tick; @ana apply #1.hp=9" + end, "65 stale server-hitch"},
		{"a shorter one", start + "1 tick dur=0.4; set #1.hp=9\n2.3 tick; @ana apply #1.hp=9" + end, "65 stale stale-value"},
		{"one that the client did not recover from within a second", start + "1 tick dur=0.6; set #1.hp=9\n2.7 tick; @ana apply #1.hp=9" + end, "78 stale stale-value"},
		{"one that ended before the write", start + "0.5 link client=ana rtt=0.2\n1 tick dur=0.6\n1.7 set #1.hp=9\n2.9 tick; @ana apply #1.hp=9" + end, "85 stale stale-value"},
		{"one that is reported late", start + "1 set #1.hp=9\n2.1 tick dur=2\n4.2 tick; @ana apply #1.hp=9" + end, "90 stale server-hitch"},
	})
}
