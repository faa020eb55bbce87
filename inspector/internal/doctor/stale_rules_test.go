package doctor

import (
	"fmt"
	"slices"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
)

const (
	hpWritten = "1 set #1.hp=9\n"
	hpSent    = hpWritten + "1 packet to=ana seq=1 bits=9; send #1.hp to=ana\n"
	hpLost    = hpSent + "1.2 lost to=ana seq=1\n"
	// hpOvertaken leaves ana with the old value after she has had the new.
	hpOvertaken = "1.1 @ana apply #1.hp=9 seq=1; 1.2 apply #1.hp=100\n"
	// secondPawn is an actor that nothing shows ana to have.
	secondPawn = "1 spawn #2 class=Pawn; set #2.hp=5\n"
)

func TestDormantWrites(t *testing.T) {
	const asleep = "0.5 hold #1 reason=dormant\n"
	runRules(t, []ruled{
		{"written asleep", wired + asleep + hpWritten + end, "error dormant-write", "while dormant; ana still has 100 8 s later. [tick 15: held as dormant tick 30: the server has 9"},
		{"asleep before it was sent", wired + hpWritten + "1.2 hold #1 reason=dormant" + end, "error dormant-write",
			"went dormant before that was sent; ana still has 100 8 s later. [tick 30: the server has 9 tick 36: held as dormant"},
		{"asleep after it was sent", wired + hpLost + "1.3 hold #1 reason=dormant" + end, "error lost-update", ""},
		{"the first write of a property", wired + asleep + "1 set #1.mp=9\n5 release #1; send #1.mp to=ana\n5.1 @ana apply #1.mp=9" + end, "error dormant-write", "mp changed to 9"},
		{"asleep, and overtaken", wired + hpSent + "1 hold #1 reason=dormant\n" + hpOvertaken + end, "error stale-value", ""},
		{"born asleep, and starved of its spawn", wired + "1 spawn #2 class=Pawn; hold #2 reason=dormant; set #2.hp=5; hold #2 to=ana reason=saturated" + end, "error starved", ""},
		{"in place of not-checked", wired + "0.4 check #1\n" + asleep + hpWritten + end, "error dormant-write", ""},
		{"in place of missing-actor", wired + secondPawn + "1 hold #2 reason=dormant" + end, "error dormant-write", ""},
		{"not put down to a hitch", wired + asleep + "1 tick dur=2; set #1.hp=9\n3.1 @ana apply #1.hp=9" + end, "error dormant-write, warning server-hitch", ""},
	})
	runCases(t, []scripted{
		{"dated from the write, though the actor was relevant only later", wired + asleep + "0.5 hold #1 to=ana reason=irrelevant\n" + hpWritten + "3 release #1 to=ana reason=irrelevant" + end, "dormant-write@30"},
	})
}

func TestStarvation(t *testing.T) {
	const saturated, dropped = "1 hold #1 to=ana reason=saturated\n", "1 drop #1.hp to=ana reason=saturated\n"
	// Of a budget of 10,000 bit/s, ten packets a second go on one item.
	spending := func(bits int, item, write string) string {
		return wired + "0 link client=ana budget=10000; spawn #2 class=Fog; spawn #3\n0.05 @ana spawn #2\n" + each(60, func(i int) string {
			return fmt.Sprintf("%f packet to=ana seq=%d bits=%d; send %s to=ana bits=%[3]d\n%[5]f @ana recv from=server seq=%[2]d\n", 2+float64(i)/10, i+1, bits, item, 2.05+float64(i)/10) +
				either(i == 29, write, "")
		}) + end
	}
	const write = "4.967 set #1.hp=9"
	runRules(t, []ruled{
		{"a hold", wired + hpWritten + saturated + end, "error starved", "Sends with bits would show what spent the budget. [tick 30: held from ana as saturated"},
		{"a drop", wired + hpWritten + dropped + end, "error starved", "tick 30: dropped: saturated"},
		{"a drop for another reason", wired + hpWritten + "1 drop #1.hp to=ana reason=busy" + end, "error never-sent", ""},
		{"a drop, and then a send that arrives", wired + hpWritten + dropped + "1.1 send #1.hp to=ana" + end, "error stale-value", ""},
		{"a drop of the resend", wired + hpLost + "1.3 drop #1.hp to=ana reason=saturated" + end, "error starved", ""},
		{"saturated, and overtaken", wired + hpSent + hpOvertaken + "1.3 hold #1 to=ana reason=saturated" + end, "error stale-value", ""},
		{"95% of the budget", spending(951, "#2:Puff", write), "error starved", "Fog spent 100.0% of the bits sent, most of all on Puff."},
		{"just under 95% of the budget", spending(949, "#2:Puff", write), "error never-sent", ""},
		{"the budget, where holds are reported", spending(990, "#2:Puff", write+"; hold #3 reason=irrelevant"), "error never-sent", ""},
		{"the budget, but the value was sent", spending(990, "#2:Puff", write+"; send #1.hp to=ana"), "error stale-value", ""},
		{"the budget, during a hitch", spending(990, "#2:Puff", write+"; tick dur=4.5"), "warning server-hitch", ""},
		{"the budget, but a gap may hide the send", spending(990, "#2:Puff", "4.967 gap\n"+write), "error stale-value", ""},
		{"one row for all that it keeps back", wired + secondPawn + "1 spawn #3 class=Pawn; set #3.hp=5; hold #2 reason=saturated; hold #3 reason=saturated" + end, "error starved", "Other actors are affected too"},
		{"spent on snapshots", spending(990, "#2 what=snapshot", write), "error starved", "Fog spent 100.0% of the bits sent. "},
		{"spent on a message with no actor", spending(990, "#:chat", write), "error starved", "The largest spender was chat."},
		{"spent on an actor with no class", spending(990, "#3:Puff", write), "error starved", "The largest spender was Puff."},
		{"the budget in the evidence", spending(990, "#2:Puff", write), "error starved", "9.9 kbit/s sent, of a budget of 10"},
		{"a budget with no sizes", viewed + "0 link client=ana budget=10000\n" + hpWritten + saturated + end, "error starved", "the server has 9 tick 61"},
		{"in place of not-checked", wired + "0.5 check #1\n" + hpWritten + saturated + end, "error starved", ""},
		{"in place of rpc-dropped", wired + chat + hpWritten + saturated + "1 call #1:Say id=1 kind=multicast reliable=true; drop #1:Say id=1 to=ana reason=saturated" + end, "error starved", ""},
	})
}

func TestLostUpdates(t *testing.T) {
	runRules(t, []ruled{
		{"the server says so", wired + hpLost + end, "error lost-update", "packet 1, which was lost and never sent again"},
		{"the report in the evidence", wired + hpLost + end, "error lost-update", "sent to ana in packet 1 tick 36: packet 1 reported lost"},
		{"the client lists other packets", wired + hpSent + end, "error lost-update", "ana never received packet 1"},
		{"the client lists no packets", viewed + hpSent + end, "error stale-value", "was sent at tick 30"},
		{"a resend that is too late", wired + hpLost + "7 send #1.hp to=ana\n7.1 @ana apply #1.hp=9" + end, "error lost-update", "which was lost; ana still had 100"},
		{"one of two packets arrives", wired + hpLost + "1.3 packet to=ana seq=2 bits=9; send #1.hp to=ana\n1.4 @ana recv from=server seq=2" + end, "error stale-value", "packet 2, which arrived"},
		{"overtaken, and then a loss", viewed + hpWritten + hpOvertaken + "1.3 packet to=ana seq=2 bits=9; send #1.hp to=ana\n1.5 lost to=ana seq=2" + end, "error stale-value", "went back to an earlier state"},
		{"in place of missing-actor", wired + secondPawn + "1 packet to=ana seq=1 bits=9; send #2 what=spawn to=ana\n1.2 lost to=ana seq=1" + end, "error lost-update", "ana still has no such actor"},
		{"not put down to a hitch", wired + "1 tick dur=6\n" + hpLost + "7 send #1.hp to=ana\n7.1 @ana apply #1.hp=9" + end, "error lost-update, warning server-hitch", ""},
	})
}

func TestActorsThatAreNotChecked(t *testing.T) {
	const checked = wired + "0.5 check #1\n"
	runRules(t, []ruled{
		{"not since the write", checked + hpWritten + end, "error not-checked", "since tick 15"},
		{"after the write", checked + hpWritten + "1.1 check #1" + end, "error never-sent", ""},
		{"only other actors ever are", wired + "0.5 check #2\n" + hpWritten + end, "error never-sent", ""},
		{"sent all the same", checked + hpWritten + "1 send #1.hp to=ana" + end, "error stale-value", ""},
		{"overtaken", checked + hpSent + hpOvertaken + end, "error stale-value", ""},
		{"during a hitch", checked + "1 tick dur=2; set #1.hp=9\n3.1 @ana apply #1.hp=9" + end, "warning server-hitch", ""},
	})
}

func TestValuesThatAreNeverSent(t *testing.T) {
	const changes = "1 set #1.mp=1\n2 set #1.mp=2\n"
	mp := declare(`{"mp":{}}`)
	runRules(t, []ruled{
		{"the others that went out", wired + "1 set #1.hp=9; set #1.mp=2; send #1.mp to=ana\n1.05 @ana apply #1.mp=2" + end, "error never-sent", "also written, and sent: mp"},
		{"no others went out", wired + hpWritten + end, "error never-sent", "the server has 9 tick 61"},
		{"only other properties' sends are reported", viewed + "0.5 set #1.mp=1; send #1.mp to=ana\n0.6 @ana apply #1.mp=1\n" + hpWritten + end, "error stale-value", "does not show what became of it"},
		{"snapshots that stop", viewed + "0.5 send to=ana what=snapshot\n" + hpWritten + end, "error never-sent", ""},
		{"a gap may hide the send", wired + "1 gap\n" + hpWritten + end, "error stale-value", "was already 9"},
		{"never, by design perhaps", wired + changes + end, "hint never-sent", ""},
		{"never, and the server reports no sends", viewed + changes + end, "", ""},
		{"never, and the client only polls", "0 tick t=0; join client=ana; set #1.hp=1; send #1.hp to=ana\n0.1 @ana sample #1.hp=1\n" + changes + end, "", ""},
		{"never, and it does not change", wired + "0 set #1.mp=1" + end, "", ""},
		{"never, and the client keeps its own", wired + "0.5 @ana set #1.mp=0\n" + changes + end, "", ""},
		{"sent only to another client", wired + withBo + changes + "2 send #1.mp to=bo" + endBo, "", ""},
		{"another client gets it", wired + withBo + changes + "1.1 @bo apply #1.mp=1; 2.1 apply #1.mp=2" + endBo, "", ""},
		{"the client reports every apply", mp + wired + "0.1 @ana reports kinds=[\"apply\"]\n" + changes + "2 send #1.mp to=bo" + end, "error never-sent", ""},
		{"the client reports every apply, and nobody is sent it", wired + "0.1 @ana reports kinds=[\"apply\"]\n" + changes + end, "error stale-value", ""},
		{"the server reports every send, of an undeclared property", wired + "0.1 reports kinds=[\"send\"]\n" + changes + end, "hint never-sent", ""},
	})
}

func TestDiscardedUpdates(t *testing.T) {
	const discarded = "1.1 @ana drop #1.hp reason=busy\n"
	runRules(t, []ruled{
		{"and stayed stale", wired + hpSent + discarded + end, "error update-discarded", "ana discarded the update (busy)"},
		{"and then applied", wired + hpSent + discarded + "1.5 @ana apply #1.hp=9" + end, "", ""},
		{"in place of dormant-write", wired + "0.5 hold #1 reason=dormant\n" + hpWritten + discarded + end, "error update-discarded", ""},
		{"in place of starved", wired + hpWritten + discarded + "1.2 hold #1 to=ana reason=saturated" + end, "error update-discarded", ""},
		{"in place of not-checked", wired + "0.5 check #1\n" + hpWritten + discarded + end, "error update-discarded", ""},
	})
}

func TestCountersThatWrap(t *testing.T) {
	// For 6 s from a tick the server writes in every other tick, with a seq if that is given.
	// Between two ticks, ana discards what it wrote.
	stream := func(first, from, until int, seq func(tick int) int) string {
		start := seconds(first)
		return fmt.Sprintf("%f tick t=%[1]f; join client=ana; spawn #1 class=Pawn\n", start) + each(90, func(i int) string {
			tick := first + 2*i
			line := fmt.Sprintf("%f set #1.hp=%d", seconds(tick), i)
			if seq != nil {
				line += fmt.Sprint("; packet to=ana bits=9 seq=", seq(tick))
			}
			return line + fmt.Sprintf("\n%f @ana ", seconds(tick)+0.02) + either(tick >= from && tick < until, "drop #1.hp reason=old", fmt.Sprint("apply #1.hp=", i))
		})
	}
	const forever = 1 << 30
	ticks := func(first, from int) string { return stream(first, from, forever, nil) }
	// The seq is before+1 at tick 360, or has started again.
	seqs := func(before, after int) string {
		return stream(300, 360, forever, func(tick int) int { return either(tick < 360, before+1, after) + (tick-360)/2 })
	}
	quiet := func(wrap int, wait float64, drops int) string {
		at := seconds(wrap)
		return fmt.Sprintf("%f tick t=%[1]f; set #1.hp=1\n%[1]f @ana apply #1.hp=1\n%f tick\n%f set #1.hp=2\n", at-1, at, at+wait) +
			steps(drops, at+wait+0.01, 0.1, "%[1] @ana drop #1.hp reason=old") + fmt.Sprintf("%f tick\n%[1]f @ana mark text=end", at+20)
	}
	const wrap, discard = "error counter-wrap", "error update-discarded"
	runRules(t, []ruled{
		{"tick 128", ticks(60, 128), wrap, "when the tick passed 128"},
		{"tick 64", ticks(0, 64), discard, ""},
		{"tick 384", ticks(300, 384), discard, ""},
		{"three times 32,768", ticks(98_240, 98_304), wrap, "98,304"},
		{"three times 16,384", ticks(49_100, 49_152), discard, ""},
		{"just after the recording began past 32,768", ticks(40_000, 40_004), discard, ""},
		{"just after the recording began", ticks(0, 2), discard, ""},
		{"0.2 s after", quiet(128, 0.2, 2), wrap, "ana discarded 2"},
		{"0.3 s after", quiet(128, 0.3, 2), discard, ""},
		{"9.9 s after a wide counter", quiet(65_536, 9.9, 2), wrap, ""},
		{"10.1 s after a wide counter", quiet(65_536, 10.1, 2), discard, ""},
		{"one discard", quiet(128, 0, 1), discard, ""},
		{"one discard after a wide counter", quiet(65_536, 0, 1), wrap, ""},
		{"updates were applied after a wide counter", ticks(65_500, 65_566), discard, ""},
		{"none was ever applied", "4 tick t=4; set #1.mp=1\n4.1 @ana apply #1.mp=1\n4.267 set #1.hp=1\n4.3 @ana drop #1.hp reason=old; drop #1.hp reason=old" + end, "", ""},
		{"applied again within the allowance", stream(60, 128, 156, nil), "", ""},
		{"applied again after it", stream(60, 128, 162, nil), wrap, ""},
		{"a seq passes 256", seqs(255, 256), wrap, "the seq of its packets passed 256"},
		{"a seq goes from 255 to zero", seqs(255, 0), wrap, "passed 256"},
		{"a seq goes from 200 to zero", seqs(200, 0), discard, ""},
		{"a seq goes from 63 to zero", seqs(63, 0), discard, ""},
		{"a seq nears 256", stream(300, 360, forever, func(tick int) int { return min(tick-106, 254) }), discard, ""},
		{"a seq starts past 32,768", stream(300, 304, forever, func(tick int) int { return 40_000 + tick }), discard, ""},
	})
}

func TestWhatAWrapLeavesToOtherFindings(t *testing.T) {
	const (
		before = viewed + withBo + "0.1 set #1.mp=1\n0.15 @ana apply #1.mp=1\n"
		wraps  = "4 tick\n4.267 set #1.hp=9\n4.3 @ana drop #1.hp reason=old; 4.4 drop #1.hp reason=old\n"
		bos    = "4.3 @bo apply #1.hp=9\n"
	)
	earlier := func(at float64) string {
		return before + fmt.Sprintf("2 set #1.mp=2\n%g @ana drop #1.mp reason=busy\n", at) + wraps + bos + endBo
	}
	runRules(t, []ruled{
		{"a discard 1.9 s before", earlier(2.4), "error update-discarded", ""},
		{"a discard 2.1 s before", earlier(2.2), "error update-discarded, error counter-wrap", ""},
		{"another client's discards", before + wraps + bos + "6 set #1.hp=8\n6.1 @bo drop #1.hp reason=busy" + endBo, "error counter-wrap, error update-discarded", ""},
		{"the server's drops", viewed + "4 tick\n4.267 set #1.hp=9; drop #1.hp to=ana reason=saturated\n4.3 drop #1.hp to=ana reason=saturated" + end, "error starved", ""},
		{"packets from another client", before + "6 packet to=ana seq=100 bits=9; set #1.hp=9\n6.01 @bo apply #1.hp=9; packet to=ana seq=200 bits=9\n6.1 @ana drop #1.hp reason=old; drop #1.hp reason=old" + endBo, "error update-discarded", ""},
		{"further packets before the first discard", viewed + "5.9 packet to=ana seq=255 bits=9\n6 packet to=ana seq=256 bits=9; packet to=ana seq=257 bits=9; set #1.hp=9\n6.1 @ana drop #1.hp reason=old; drop #1.hp reason=old" + end, "error counter-wrap", ""},
		{"a packet with no seq", viewed + "6 packet to=ana seq=254 bits=9; packet to=ana bits=9; set #1.hp=9\n6.1 @ana drop #1.hp reason=old; drop #1.hp reason=old" + end, "error update-discarded", ""},
	})
}

func TestMissingActors(t *testing.T) {
	const (
		bare      = "1 spawn #2 class=Pawn\n"
		culled    = bare + "1 hold #2 to=ana reason=irrelevant\n"
		spawnLost = bare + "1 packet to=ana seq=1 bits=9; send #2 what=spawn to=ana\n1.2 lost to=ana seq=1\n"
		unjoined  = "0 tick t=0; spawn #1 class=Pawn\n0.05 @ana spawn #1\n"
		missing   = "error missing-actor"
	)
	arrives := func(at float64) string { return fmt.Sprintf("%g @ana spawn #2", at) + end }
	ticking := func(until float64) string { return steps(int(until*30)-31, 1+1.0/30, 1.0/30, "%[1] tick") }
	runRules(t, []ruled{
		{"within the allowance", viewed + bare + arrives(1.95), "", ""},
		{"past it", viewed + bare + arrives(2.05), missing, "does not show it being sent"},
		{"within a longer allowance", viewed + "0.5 link client=ana rtt=0.5\n" + bare + arrives(2.95), "", ""},
		{"past a longer allowance", viewed + "0.5 link client=ana rtt=0.5\n" + bare + arrives(3.05), missing, ""},
		{"a joiner is not sent it", viewed + "3 join client=bo\n3.1 @bo spawn #hud class=HUD" + endBo, missing, "due on bo from tick 90"},
		{"in place of never-sent", wired + secondPawn + end, missing, ""},
		{"held", viewed + culled + end, "", ""},
		{"only a property is held", viewed + bare + "1 hold #2.hp reason=condition" + end, missing, ""},
		{"released", viewed + culled + "3 release #2 to=ana" + end, missing, "from tick 90"},
		{"held for a moment", viewed + culled + "1.5 release #2 to=ana\n" + arrives(2.4), "", ""},
		{"held from everyone for a moment", viewed + bare + "1 hold #2 reason=irrelevant\n1.5 release #2\n" + arrives(2.4), "", ""},
		{"held from another for a moment", viewed + bare + "1 hold #2 to=bo reason=irrelevant\n1.5 release #2 to=bo\n" + arrives(2.4), missing, ""},
		{"a release of nothing", viewed + bare + "1.5 release #2 to=ana\n" + arrives(2.4), missing, ""},
		{"no client spawns its class", viewed + "1 spawn #2 class=GameMode" + end, "", ""},
		{"only another client spawns its class", viewed + withBo + "1 spawn #2 class=Door\n1.1 @bo spawn #2" + endBo, missing, "due on ana"},
		{"the client reports no spawns", viewed + "0 join client=bo\n0.1 @bo apply #1.hp=100\n" + secondPawn + "1.1 @ana spawn #2; apply #2.hp=5" + endBo, "error stale-value", "bo still has no value"},
		{"the server reports nothing of its connections", unjoined + bare + end, "", ""},
		{"the server reports sends", unjoined + bare + "1 send #2 what=spawn to=ana" + end, missing, "tick 30: its spawn is sent in a packet"},
		{"the server reports holds", unjoined + bare + "1 hold #3 reason=irrelevant" + end, missing, ""},
		{"something else of it is sent", viewed + bare + "1 send #2:Arm to=ana" + end, missing, "does not show it being sent"},
		{"a lost spawn, resent within four allowances", wired + spawnLost + "4.8 packet to=ana seq=2 bits=9; send #2 what=spawn to=ana\n4.85 @ana recv from=server seq=2\n" + arrives(5.5), "", ""},
		{"a lost spawn, resent later", wired + spawnLost + "5.1 packet to=ana seq=2 bits=9; send #2 what=spawn to=ana\n5.15 @ana recv from=server seq=2\n" + arrives(5.15), missing, "which is lost"},
		{"a hitch", viewed + "1 tick dur=2\n" + secondPawn + "3.1 @ana spawn #2; apply #2.hp=5" + end, "warning server-hitch", ""},
		{"a short life", viewed + bare + "1.5 destroy #2" + end, "", ""},
		{"the client leaves", viewed + bare + "1.5 leave client=ana" + end, "", ""},
		{"a joiner leaves at once", viewed + "3 join client=bo\n3.1 @bo spawn #hud class=HUD\n3.5 leave client=bo" + endBo, "", ""},
		{"a gap on the server, and then another client spawns it", viewed + withBo + bare + "1.5 gap\n1.6 @bo spawn #2" + endBo, "", ""},
		{"a send and a release of an unknown actor", viewed + "1 send #9 what=spawn to=ana; release #9" + end, "", ""},
		{"the client had it, and let it go", viewed + bare + "1.1 @ana spawn #2; 1.5 destroy #2" + end, "", ""},
		{"the client let it go, and is still sent it", wired + "1 tick\n1 @ana destroy #1\n3 set #1.hp=9; send #1.hp to=ana" + end, "error stale-value", ""},
		{"the client's log begins later", "0 tick t=0; join client=ana; spawn #1 class=Pawn\n5 spawn #2 class=Pawn\n5.1 @ana spawn #2" + end, "", ""},
		{"a gap on the server may hide a hold", viewed + bare + "1.5 gap" + end, "", ""},
		{"the server's log stops", viewed + bare + ticking(1.9) + "9 @ana mark text=end", "", ""},
		{"the server's log goes on", viewed + bare + ticking(2.2) + "9 @ana mark text=end", missing, ""},
		{"the server logs seldom", viewed + bare + "9 @ana mark text=end", missing, ""},
		{"the recording ends", viewed + "8.5 spawn #2 class=Pawn" + end, "", ""},
	})
	runCases(t, []scripted{{"counted once", viewed + bare + "3 hold #2 reason=irrelevant\n4 release #2" + end, "missing-actor@30"}})
}

func TestTheDiffNamesTheCauseOfAMissingActor(t *testing.T) {
	for script, want := range map[string]string{
		viewed + secondPawn + end: "stale missing-actor@30",
		viewed + "1 tick dur=2\n" + secondPawn + "3.1 @ana spawn #2; apply #2.hp=5" + end: "stale server-hitch@30",
	} {
		if got := examine(t, fixture.Script(script)).spans; !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHowStalenessIsTold(t *testing.T) {
	const stale = "error stale-value"
	const owners = "0 owner #1 client=ana; set #1.x=1\n0.05 @ana apply #1.x=1\n0.05 @bo apply #1.x=1\n0.5 @ana set #1.x=2\n0.6 apply #1.x=2 from=ana\n0.7 @bo apply #1.x=2\n"
	runRules(t, []ruled{
		{"one client", viewed + hpWritten + end, stale, "hp changed to 9 at tick 30, and the recording does not show what became of it; ana still has 100 8 s later. [tick 30: the server has 9 tick 61"},
		{"two clients", viewed + withBo + hpWritten + endBo, stale, "2 clients still have 100 8 s later. ["},
		{"twice", viewed + withBo + hpWritten + "3 @ana apply #1.hp=9\n5 set #1.hp=8" + endBo, stale, "ana still had 100 2 s later. 2 clients went stale 3 times, for up to 8 s."},
		{"on several actors", viewed + "0 spawn #2 class=Pawn; spawn #3 class=Pawn; join client=bo; join client=cy\n" +
			"0.1 @ana spawn #2; spawn #3\n0.1 @bo spawn #1; spawn #2; spawn #3; apply #1.hp=100\n0.1 @cy spawn #1; spawn #2; spawn #3; apply #1.hp=100\n" + hpWritten + "1 set #2.hp=9; set #3.hp=9\n" +
			"1.1 @ana apply #2.hp=9; apply #3.hp=9\n1.1 @bo apply #1.hp=9; apply #3.hp=9\n1.1 @cy apply #1.hp=9; apply #2.hp=9" + endBo + "\n9 @cy mark text=end", stale, "ana still has 100 8 s later. 3 clients went stale 3 times"},
		{"a removal", viewed + "1 unset #1.hp" + end, stale, "hp was removed at tick 30"},
		{"a first value", viewed + secondPawn + "1.1 @ana spawn #2" + end, stale, "hp was 5 at tick 30, and the recording does not show what became of it; ana still has no value"},
		{"overtaken", viewed + hpWritten + hpOvertaken + end, stale, "hp was 9 at tick 30, when ana went back to an earlier state"},
		{"the owner's write", declare(`{"x":{"authority":"owner"}}`) + viewed + withBo + owners + "1 tick; @ana set #1.x=7" + endBo, stale, "on its owner, and the server never applied that"},
		{"the owner's write, where sends are reported", declare(`{"x":{"authority":"owner"}}`) + viewed + withBo + owners + "0.6 send #1.x to=bo\n1 tick; @ana set #1.x=7" + endBo, stale, "never applied that"},
		{"a row for each property", viewed + "0.1 set #1.mp=1\n0.2 @ana apply #1.mp=1\n1 set #1.hp=9; set #1.mp=2" + end, stale + ", " + stale, ""},
		{"a row for each first value", viewed + "0 set #1.mp=1\n0.2 @ana apply #1.mp=1\n" + secondPawn + "1 set #2.mp=2\n1.1 @ana spawn #2" + end, stale + ", " + stale, ""},
		{"one row for an actor that never shows", "0 tick t=0; set #1.hp=1; set #1.mp=1\n0.1 @ana apply #1.hp=1; apply #1.mp=1\n1 set #2.hp=5; set #2.mp=5" + end, stale, "It also affects mp"},
	})
}

func TestGhosts(t *testing.T) {
	const (
		follows = "0.2 spawn #2 class=Pawn\n0.25 @ana spawn #2\n0.5 destroy #2\n0.55 @ana destroy #2\n"
		ghost   = "error ghost-actor"
	)
	gone := func(before string, at float64) string {
		return wired + follows + before + fmt.Sprintf("\n1 destroy #1\n%g @ana destroy #1", at) + end
	}
	runRules(t, []ruled{
		{"within the allowance", gone("", 1.95), "", ""},
		{"past it", gone("", 2.1), ghost, "Pawn[1] was destroyed at tick 30; ana still had it 1.1 s later. [tick 30: destroyed on the server"},
		{"irrelevant, within 5 s more", gone("0.9 hold #1 to=ana reason=irrelevant", 6.95), "", ""},
		{"irrelevant, past that", gone("0.9 hold #1 to=ana reason=irrelevant", 7.1), ghost, ""},
		{"the client reports destroys of another class only", viewed + "0.2 spawn #2 class=Shot\n0.25 @ana spawn #2\n0.5 destroy #2\n0.55 @ana destroy #2\n1 destroy #1" + end, "", ""},
		{"in place of lost-update", wired + follows + "1 destroy #1; packet to=ana seq=1 bits=9; send #1 what=destroy to=ana\n1.2 lost to=ana seq=1" + end, ghost, "reported lost"},
		{"the destroy is starved", wired + follows + "1 destroy #1; hold #1 to=ana reason=saturated" + end, "error starved", "was destroyed"},
		{"stale values of the id's next life", wired + follows + "1 destroy #1\n3 spawn #1 class=Pawn; set #1.hp=7" + end, ghost, "ghost-actor error  30 61 1 Pawn    ana [ana] 1 "},
	})
}

func TestMissedMulticasts(t *testing.T) {
	const (
		paint     = "1 call #1:Paint id=1 kind=multicast; set #1.colour=red by=1\n1.1 @ana set #1.colour=red by=1\n"
		bo        = "2 join client=bo\n2.1 @bo spawn #1; apply #1.hp=100\n"
		late      = viewed + paint + bo
		missed    = "warning missed-multicast"
		onClients = "1 call #1:Paint id=1 kind=multicast\n1.1 @ana set #1.colour=red by=1\n"
		// elsewhere shows the same property on another actor.
		elsewhere = "0.5 spawn #2 class=Pawn; set #2.colour=blue; hold #2 to=bo reason=irrelevant\n0.55 @ana spawn #2\n"
	)
	runRules(t, []ruled{
		{"a joiner", late + endBo, missed, "its handler writes \"red\" tick 60: bo joins"},
		{"relevant only later", viewed + "0 join client=bo; hold #1 to=bo reason=irrelevant\n" + paint + "2 release #1 to=bo\n2.1 @bo spawn #1; apply #1.hp=100" + endBo, missed, "writes \"red\" the value is not sent to bo"},
		{"replaced after 4.9 s", late + "7 set #1.colour=blue" + endBo, "", ""},
		{"replaced after 5.1 s", late + "7.2 set #1.colour=blue" + endBo, missed, ""},
		{"the joiner works it out", late + "2.2 @bo set #1.colour=red" + endBo, "", ""},
		{"the joiner writes another", late + "4 @bo set #1.colour=white" + endBo, missed, ""},
		{"the joiner lets the actor go", late + "2.5 @bo destroy #1" + endBo, "", ""},
		{"the joiner leaves", late + "2.5 leave client=bo" + endBo, "", ""},
		{"the actor turns irrelevant", late + "2.5 hold #1 to=bo reason=irrelevant" + endBo, "", ""},
		{"the actor is destroyed", late + "2.5 destroy #1" + endBo, "", ""},
		{"a gap may hide the joiner's write", viewed + paint + "2 join client=bo\n2.05 @bo gap\n2.1 @bo spawn #1; apply #1.hp=100" + endBo, "", ""},
		{"a snapshot carries it", late + "2.2 send to=bo what=snapshot" + endBo, "", ""},
		{"called again once the joiner is there", late + "2.5 call #1:Paint id=2 kind=multicast; set #1.colour=blue by=2" + endBo, "", ""},
		{"saturated, but it never replicates", late + "2.2 hold #1 to=bo reason=saturated" + endBo, missed, ""},
		{"it replicates, and the joiner may not say so", viewed + elsewhere + "0.6 @ana apply #2.colour=blue\n" + paint + bo + endBo, "", ""},
		{"it is sent, and the joiner may not say so", viewed + elsewhere + "0.6 send #2.colour to=ana\n" + paint + bo + endBo, "", ""},
		{"a handler on clients, whose value a poll then finds", viewed + onClients + bo + "2.2 @bo sample #1.colour=white; 4 sample #1.colour=red" + endBo, "", ""},
		{"a handler on clients, whose value polls never find", viewed + onClients + bo + "2.2 @bo sample #1.colour=white; 4 sample #1.colour=white" + endBo, missed, "had \"white\""},
		{"a handler on clients, whose value is applied late", viewed + onClients + bo + "4 @bo apply #1.colour=red" + endBo, "", ""},
		{"a handler on clients, and the joiner applies a default", viewed + onClients + bo + "2.1 @bo apply #1.colour=white" + endBo, missed, ""},
		{"saturated only before it arrived", viewed + onClients + "1.5 hold #1 to=bo reason=saturated\n2 release #1 to=bo\n" + bo +
			"2.2 spawn #2 class=Pawn; set #2.colour=blue; hold #2 to=ana reason=irrelevant; send #2.colour to=bo\n2.3 @bo spawn #2; apply #2.colour=blue" + endBo, missed, ""},
	})
	runCases(t, []scripted{{"counted once for a copy that is made again", late + "2.3 @bo destroy #1; 2.5 spawn #1; apply #1.hp=100" + endBo, "missed-multicast@30"}})
}
