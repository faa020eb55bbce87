package doctor

import (
	"fmt"
	"testing"
)

func TestWhichWritesAreAMulticasts(t *testing.T) {
	const (
		paint  = "1 call #1:Paint id=1 kind=multicast"
		joiner = "\n20 join client=bo; @bo spawn #1; apply #1.hp=100\n30 tick; @ana mark text=end; @bo mark text=end"
		missed = "missed-multicast@30"
	)
	runCases(t, []scripted{
		{"one made within an allowance of the call", viewed + paint + "\n1.9 @ana set #1.colour=red by=1" + joiner, missed},
		{"not a later one", viewed + paint + "\n2.1 @ana set #1.colour=red by=1" + joiner, ""},
		{"unless the peer says that it ran the call", viewed + paint + "\n12 call #1:Puff id=2 kind=multicast; @ana exec #1:Paint id=1; set #1.colour=red by=1" + joiner, missed},
		{"not one by a call that nobody reported", viewed + "0.5 set #1.colour=red by=7" + joiner, ""},
		{"nor by a client's multicast", viewed + "1 tick; @ana call #1:Paint id=1 kind=multicast; set #1.colour=red by=1" + joiner, ""},
		{"nor one that differs from the server's value", viewed + paint + "; set #1.colour=blue; @ana set #1.colour=red by=1" + joiner, ""},
		{"the first of two that write the same", viewed + paint + "; set #1.colour=red by=1\n2 call #1:Paint id=2 kind=multicast; @ana set #1.colour=red by=2" + joiner, missed},
		{"other code on a client replaces it", viewed + paint + "; @ana set #1.colour=red by=1\n2 @ana set #1.colour=blue" + joiner, ""},
		{"not if the server still has it", viewed + paint + "; set #1.colour=red by=1; @ana set #1.colour=red by=1\n2 @ana set #1.colour=blue" + joiner, missed},
		{"a constructor does not replace it", viewed + paint + "; @ana set #1.colour=red by=1\n20 join client=bo; @bo spawn #1; set #1.colour=white" + joiner, missed},
	})
}

func TestWhenAMulticastExplainsAStaleValue(t *testing.T) {
	const (
		hurt   = "1 call #1:Hurt id=1 kind=multicast; set #1.hp=5 by=1; @ana set #1.hp=5 by=1\n"
		joiner = "2 join client=bo; @bo spawn #1; apply #1.hp=100\n"
		full   = "2 hold #1 to=bo reason=saturated"
	)
	runCases(t, []scripted{
		{"not on a client that had the actor", viewed + withBo + hurt + endBo, "stale-value@30"},
		{"nor if a snapshot carried it", viewed + hurt + joiner + "2.1 send what=snapshot to=bo" + endBo, "stale-value@60"},
		{"of a property that the server sends", wired + hurt + joiner + endBo, "missed-multicast@30"},
		{"unless the connection was saturated", wired + hurt + joiner + full + endBo, "starved@60"},
		{"which does not matter to one that it never sends", viewed + hurt + joiner + full + endBo, "missed-multicast@30"},
		{"nor once it is over", wired + "0.1 hold #1 reason=saturated\n0.2 release #1\n" + hurt + joiner + endBo, "missed-multicast@30"},
	})
}

func TestTheEvidenceOfASpan(t *testing.T) {
	const (
		neverSent = "error never-sent"
		siblings  = "1 set #1.hp=9; set #1.mp=1; set #1.xp=1; send #1.mp to=ana; @ana apply #1.mp=1; apply #1.xp=1"
		parts     = "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n"
		asleep    = wired + "0.5 hold #1 to=ana reason=dormant\n"
		write     = "\n2 set #1.hp=9" + end
		spender   = "1 set #1.hp=9; send #1:Puff to=ana bits=900; "
	)
	runRules(t, []ruled{
		{"the other properties that were sent", wired + siblings + end, neverSent, "also written, and sent: mp tick"},
		{"not another part of the same", wired + parts + "1 set #1.hp=2 path=[0]; set #1.hp=2 path=[1]; set #1.mp=1; send #1.mp to=ana; send #1.hp path=[1] to=ana\n" +
			"1 @ana apply #1.hp=2 path=[1]; apply #1.mp=1" + end, neverSent, "sent: mp tick"},
		{"a hold that is put back at once goes on", asleep + "1 release #1 to=ana; hold #1 to=ana reason=dormant" + write, "error dormant-write", "tick 15: held"},
		{"one that is put back later is new", asleep + "1 release #1 to=ana\n1.5 hold #1 to=ana reason=dormant" + write, "error dormant-write", "tick 45: held"},
		{"so is one from other clients", asleep + "1 release #1 to=ana; hold #1 reason=dormant" + write, "error dormant-write", "tick 30: held"},
		{"or on another property", asleep + "1 release #1 to=ana; hold #1.hp to=ana reason=dormant" + write, "error dormant-write", "tick 30: held"},
		{"or for another reason", asleep + "1 release #1 to=ana; hold #1 to=ana reason=saturated" + write, "error starved", "tick 30: held"},
		{"what spent the budget under a hold", wired + spender + "hold #1 reason=saturated" + end, "error starved", "Puff"},
		{"and before a drop", wired + spender + "drop #1.hp to=ana reason=saturated" + end, "error starved", "Puff"},
	})
}

func TestWhichJumpsInTimeAreHitches(t *testing.T) {
	// ticks writes twenty from tick 1, with a line in each and a jump after the tenth.
	ticks := func(period float64, line func(i int) string) string {
		return each(20, func(i int) string {
			return fmt.Sprintf("set #1.hp=%d tick=%[1]d t=%f\n%s", i+1, period*float64(i+either(i < 10, 0, 9)), line(i))
		})
	}
	nothing := func(int) string { return "" }
	runCases(t, []scripted{
		{"ten periods", ticks(0.25, nothing), "server-hitch@10"},
		{"not on a server that logs more seldom", ticks(0.26, nothing), ""},
		{"nor after a gap", ticks(0.05, func(i int) string { return either(i == 9, "gap", "") }), ""},
		{"nor once any tick has had a dur", ticks(0.05, func(i int) string { return fmt.Sprintf("tick tick=%d %s", i+1, either(i == 0, "dur=0.01", "")) }), ""},
	})
}

func TestWhichHoldsAndOwnersAreChanges(t *testing.T) {
	runCases(t, []scripted{
		{"not a hold for another reason", viewed + flipping(6, 1, "hold #1 reason=fog", "release #1"), ""},
		{"nor one on a property", viewed + flipping(6, 1, "hold #1.hp reason=irrelevant", "release #1.hp"), ""},
		{"another owning actor", viewed + "0 spawn #2; spawn #3\n" + flipping(6, 1, "owner #1 owner=2", "owner #1 owner=3"), "owner-flap@60x6"},
	})
}
