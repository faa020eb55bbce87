package diff

import "testing"

func TestPartsInTheHistory(t *testing.T) {
	const pair = start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n"
	const nested = start + "0.1 set #1.hp=[[1,1],1]; @ana apply #1.hp=[[1,1],1]\n0.2 set #1.hp=2 path=[1]; @ana apply #1.hp=2 path=[1]\n"
	const longLacking = pair + "1 set #1.hp=[1,2]\n70 set #1.hp=[3,2]\n70.1 tick; @ana apply #1.hp=3 path=[0]"
	checkVerdicts(t, []judged{
		{"the server puts back one leaf of a part", nested + "1 set #1.hp=[2,2] path=[0]\n4 set #1.hp=1 path=[0,0]" + end, "200 stale stale-value"},
		{"it puts back a leaf with the part around it", nested + "1 set #1.hp=2 path=[0,0]\n4 set #1.hp=[1,1] path=[0]" + end, "119 stale stale-value; 120 equal"},
		{"two parts that are sent in the same form", pair + "1 set #1.hp=[5,6]; send #1.hp=9 path=[0] to=ana; send #1.hp=9 path=[1] to=ana; @ana apply #1.hp=[9,9]" + end, "200 equal"},
		{"a part that the wire wrapped, beside one that it rounded", pair + "1 set #1.hp=[300,1.26]; send #1.hp=[44,1.3] to=ana; @ana apply #1.hp=[44,1.3]" + end, "200 diverged lossy-send"},
		{"a part that the wire rounded, before one that it wrapped", pair + "1 set #1.hp=[1.26,300]; send #1.hp=[1.3,44] to=ana; @ana apply #1.hp=[1.3,44]" + end, "200 diverged lossy-send"},
		{"a part that is back at the default, beside one that is not", declare(`{"mp":{"default":[0,0]}}`) + start +
			"1 set #1.mp=[1,1]; set #1.mp=0 path=[0]; @ana apply #1.mp=[0,1]\n2 join client=bo\n2.1 tick; @bo spawn #1\n8 tick; @bo apply #1.mp=[0,1]; @ana apply #1.mp=[0,1]" + endBo, "200 @bo #1.mp stale stale-value"},
		{"parts that the client has lost", pair + "1 tick; @ana apply #1.hp=[]" + end, "45 lagging"},
		{"a part that is out of date, before a null for a reference", pair + `1 set #1.hp=[2,{"$actor":9}]; @ana apply #1.hp=[1,null]` + end, "45 lagging"},
		{"a wrong part, and then the right one beside it", pair + "0.5 set #1.hp=2 path=[1]\n1 tick; @ana apply #1.hp=[7,8]\n3 tick; @ana apply #1.hp=1 path=[0]" + end, "200 diverged wrong-value"},
		{"a leaf is not the whole value", start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n1 set #1.hp=5 path=[0]\n1.1 tick; @ana apply #1.hp=5" + end, "45 diverged wrong-value"},
		{"a client applies parts of what the server writes whole", pair + "1 set #1.hp=[2,2]; @ana apply #1.hp=2 path=[0]; apply #1.hp=2 path=[1]" + end, "30 equal"},
		{"a part that stood for over a minute arrives", pair + "1 set #1.hp=2 path=[0]\n2 set #1.hp=2 path=[1]; @ana apply #1.hp=2 path=[1]\n70 set #1.hp=3 path=[0]\n70.1 tick; @ana apply #1.hp=2 path=[0]" + longEnd,
			"2110 lagging"},
		{"a part after the server's gap", pair + "1 gap\n2 set #1.hp=2 path=[0]; @ana apply #1.hp=[2,5]" + end, "200 unknown not reported by the server"},
		{"a first part on a new actor, after a gap", start + "1 gap\n2 spawn #2 class=Pawn; set #2.hp=1 path=[0]; @ana spawn #2; apply #2.hp=[1]" + end, "200 #2.hp equal"},
	})
	checkSpanRows(t, []spanRows{
		{"a part arrives beside one from before the server's memory", longLacking + longEnd, "61-6000 stale-value since 30: [1,2], [1,1]"},
		{"a wrong part stays wrong when another arrives", pair + "1 tick; @ana apply #1.hp=[1,7]\n4 set #1.hp=[2,1]; @ana apply #1.hp=[2,7]" + end, "30-270 wrong-value since 30: [1,1], [1,7]"},
	})
}

func TestFormsInTheHistory(t *testing.T) {
	const owned = start + withBo + "0.1 owner #1 client=bo\n"
	polled := func(from, to, seen string) string {
		return "0 tick t=0; set #1.hp=" + from + "; @ana sample #1.hp=" + from + "\n1 set #1.hp=" + to + "\n1.1 tick; @ana sample #1.hp=" + seen + "\n1.2 tick; @ana sample #1.hp=" + to + end
	}
	checkVerdicts(t, []judged{
		{"each client's own text", start + withBo + "1 set #1.hp=1; send #1.hp=one to=bo; send #1.hp=eins to=ana; @ana apply #1.hp=eins" + endBo, "200 equal"},
		{"each client's own wrap", start + withBo + "1 set #1.hp=456; send #1.hp=-56 to=bo; send #1.hp=200 to=ana; @ana apply #1.hp=200" + endBo, "200 diverged lossy-send"},
		{"a value that stood for over a minute, with its form", start + "1 set #1.hp=walking; send #1.hp=3 to=ana; @ana apply #1.hp=3\n70 set #1.hp=running\n70.1 tick; @ana apply #1.hp=walking" + longEnd,
			"2110 lagging"},
		{"an owner's earlier value that is relayed has not wrapped", declare(`{"hp":{"authority":"owner"}}`) + owned +
			"1 tick; @bo set #1.hp=44\n1.1 tick; @bo set #1.hp=300\n1.2 send #1.hp=44 to=ana; @ana apply #1.hp=44\n1.3 tick; @ana apply #1.hp=300" + endBo, "36 equal"},
		{"an earlier value than one that wrapped", start + "1 set #1.hp=9\n1.1 set #1.hp=300; send #1.hp=44 to=ana\n1.2 tick; @ana apply #1.hp=9" + end, "45 lagging"},
		{"a fraction on the way from a form that was only sent", "0 tick t=0; set #1.hp=10; send #1.hp=90 to=ana; @ana sample #1.hp=90\n1 set #1.hp=20\n1.1 tick; @ana sample #1.hp=50.5" + end,
			"33 diverged wrong-value"},
		{"a null that is also an earlier value", start + "0.1 set #1.hp=null; @ana apply #1.hp=null\n" + `1 set #1.hp={"$actor":9}; @ana apply #1.hp=null` + end,
			"200 withheld refers to an actor that had not arrived"},
		{"a null that the server comes to hold", start + `1 set #1.hp={"$actor":9}; @ana apply #1.hp=null` + "\n2 set #1.hp=7\n2.5 set #1.hp=null" + end, "90 equal"},
		{"a whole number on the way to a fraction", polled("100", "8.5", "50"), "33 lagging"},
		{"a fraction is not on the way from null", polled("null", "9", "4.5"), "33 diverged wrong-value"},
		{"nor null on the way through zero", polled("-5.5", "5.5", "null"), "33 diverged wrong-value"},
		{"a fraction on the way, seen twice", "0 tick t=0; set #1.hp=100; @ana sample #1.hp=100\n1 set #1.hp=9\n1.1 tick; @ana sample #1.hp=50.5\n1.2 tick; @ana sample #1.hp=50.5\n1.3 tick; @ana sample #1.hp=9" + end,
			"36 lagging"},
	})
}

func TestBreaksInTheHistory(t *testing.T) {
	lockstep := declare(`{"hp":{"authority":"lockstep"}}`) + start
	owned := declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0.1 owner #1 client=bo\n"
	const culled = "0 tick t=0; spawn #1 class=Pawn; set #1.hp=100\n0.1 tick; @ana spawn #1; apply #1.hp=100\n"
	checkVerdicts(t, []judged{
		{"a lockstep value that the server moves on from", lockstep + "1 set #1.hp=9; @ana set #1.hp=9\n2 set #1.hp=8" + end, "200 predicted"},
		{"a lockstep value that is computed out of range", lockstep + "1 hold #1 reason=irrelevant; @ana set #1.hp=9\n2 release #1" + end, "200 predicted"},
		{"a default, on a copy that comes back", declare(`{"mp":{"default":5}}`) + start + "0.1 set #1.mp=5\n1 tick; @ana destroy #1\n2 tick; @ana spawn #1" + end,
			"200 #1.mp equal inferred from the declared default"},
		{"an actor that its owner has not spawned, where the server reports no connections", culled + "1 spawn #2 class=Pawn; owner #2 client=ana; set #2.hp=5\n2 set #2.hp=6" + end,
			"200 #2.hp unknown not spawned on the client, perhaps by design"},
		{"a starting value in parts, and then a change", "0 tick t=0; join client=ana; @ana mark text=on\n1 spawn #1 class=Pawn; set #1.hp=1 path=[0]; set #1.hp=1 path=[1]; @ana spawn #1\n" +
			"2 set #1.hp=[2,2]; @ana apply #1.hp=[1,1]; apply #1.hp=[2,2]\n3 spawn #2 class=Pawn; set #2.hp=[1,1]; @ana spawn #2" + end, "200 #2.hp stale stale-value"},
		{"a late first value is no starting value, however often it returns", start + "1 set #1.mp=1\n1.1 set #1.mp=2\n1.2 set #1.mp=1\n8 set #1.mp=3; @ana apply #1.mp=3" + end, "200 #1.mp stale stale-value"},
		{"a server that applies an owner's value, and then writes one", start + "0.1 owner #1 client=ana\n0.5 apply #1.hp=100\n0.6 set #1.hp=100\n1 tick; @ana set #1.hp=9" + end, "90 equal the owner has authority"},
		{"a condition that the server's gap leaves open", declare(`{"mp":{"cond":"owner-only"}}`) + start + "0.5 owner #1 client=ana; set #1.mp=1\n1 gap\n2 set #1.mp=2" + end, "75 #1.mp withheld owner-only"},
		{"an owner's write after the end is not the next life's", owned + "1 destroy #1; @bo set #1.hp=9\n1.1 tick; @ana destroy #1\n2 spawn #1 class=Pawn; @ana spawn #1; apply #1.hp=7" + endBo,
			"200 unknown not reported by the server"},
		{"a joiner's allowance runs from the second life", start + "1 destroy #1; @ana destroy #1\n1.5 join client=bo; @bo mark text=on\n3 spawn #1 class=Pawn; set #1.hp=7; @ana spawn #1; apply #1.hp=7\n" +
			"3.5 tick; @bo spawn #1\n3.8 tick; @bo apply #1.hp=7" + endBo, "110 @bo lagging"},
		{"a starting value that the server returns to", culled + "1 spawn #2 class=Mine; set #2.hp=5\n1.1 set #2.hp=6\n1.2 set #2.hp=5\n1.5 tick; @ana spawn #2\n8 set #2.hp=7; @ana apply #2.hp=7" + end,
			"100 #2.hp" + unreported},
		{"an early change, on a client that reports no spawns", "0 tick t=0; spawn #1 class=Pawn; set #1.hp=100; @ana mark text=on\n0.5 set #1.hp=90\n5 set #1.hp=80; @ana apply #1.hp=80" + end,
			"45 lagging; 46 stale stale-value"},
		{"a condition in a second life", declare(`{"hp":{"cond":"never"}}`) + start + "1 destroy #1; @ana destroy #1\n2 spawn #1 class=Pawn; set #1.hp=7; @ana spawn #1" + end, "200 withheld never"},
		{"the server's word after its gap is no echo", owned + "1 tick; @bo set #1.hp=9; @ana apply #1.hp=9\n2 gap\n2.5 apply #1.hp=9" + endBo, "200 equal"},
		{"the server overrules an owner", owned + "1 tick; @bo set #1.hp=9; @ana apply #1.hp=9\n2 set #1.hp=7" + endBo, "200 stale stale-value"},
		{"a removal on an actor that nobody has", start + "1 unset #2.hp; @ana apply #2.hp=1" + end, "200 #2.hp none"},
		{"a removal of a property that was never written", start + "1 unset #1.mp; @ana apply #1.mp=2" + end, "200 #1.mp unknown not reported by the server"},
		{"a removal that the client makes itself", start + "1 tick; @ana unset #1.hp" + end, "45 lagging; 61 stale client-write"},
		{"a removal that it applies", start + "1 tick; @ana unset #1.hp applied=true" + end, "45 lagging; 61 stale stale-value"},
		{"an apply shows a copy of a later life that has ended", start + "1 destroy #1; @ana destroy #1\n2 spawn #1 class=Pawn; set #1.hp=7\n2.1 destroy #1\n2.2 tick; @ana apply #1.hp=7" + end, "100 stale ghost-actor"},
		{"an update that comes after both have destroyed the actor", start + "1 destroy #1; @ana destroy #1\n1.1 tick; @ana apply #1.hp=100" + end, "200 none"},
		{"a copy that ends in the moment of its actor's spawn", start + "1 spawn #2 class=Pawn; set #2.hp=5; @ana destroy #2; apply #2.hp=5\n2 set #2.hp=6" + end, "200 #2.hp stale stale-value"},
	})
}
