package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// runInTimeOrder is runRules for scripts whose lines each start with a time, in any order.
func runInTimeOrder(t *testing.T, cases []ruled) {
	at := func(line string) float64 {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, _ := strconv.ParseFloat(word, 64)
		return seconds
	}
	for i := range cases {
		lines := strings.Split(cases[i].script, "\n")
		slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(at(a), at(b)) })
		cases[i].script = strings.Join(lines, "\n")
	}
	runRules(t, cases)
}

func TestCorrectionStorms(t *testing.T) {
	const storm, predicted = "warning correction-storm", `"predicted":true`
	corrected := func(n int, step float64) string { return steps(n, 2, step, "%[1] @ana correct #1.x=1 had=2 of=7") }
	ordered := steps(10, 2, 0.1, "%[1] correct #1.x")
	// Ana predicts 100, 200 and so on, and 50 ms after each applies the value given.
	inferred := func(props, applied string) string {
		return declare(`{"x":{`+props+`}}`) + viewed + steps(12, 3, 0.1, "%[1] @ana set #1.x=%[2]00\n%[1] set #1.x="+applied+"\n%[3] @ana apply #1.x="+applied)
	}
	// The server follows each prediction, and its answer comes so many predictions later.
	trailing := func(rtt float64, behind int, serverLogs bool) string {
		return declare(`{"x":{`+predicted+`}}`) + viewed + fmt.Sprintf("0.5 link client=ana rtt=%g\n", rtt) + each(30, func(i int) string {
			at := 1 + float64(i)/10
			return fmt.Sprintf("%f @ana set #1.x=%d; %f apply #1.x=%d\n", at, i, at+0.01, i-behind) + either(serverLogs, fmt.Sprintf("%f set #1.x=%d", at, i-behind), "")
		}) + end
	}
	runInTimeOrder(t, []ruled{
		{"ten in 2 s", viewed + corrected(10, 0.22) + end, storm, "ana had predicted 2 for tick 7, where the server had 1"},
		{"ten in 2.1 s", viewed + corrected(10, 0.233) + end, "", ""},
		{"nine", viewed + corrected(9, 0.1) + end, "", ""},
		{"twelve", viewed + corrected(12, 0.1) + end, storm, "and 12 times in all such bursts"},
		{"the first is 0.9 s after a hitch", viewed + "0.6 tick dur=0.5\n" + corrected(10, 0.2) + end, "warning server-hitch", ""},
		{"the first is 1.1 s after a hitch", viewed + "0.4 tick dur=0.5\n" + corrected(10, 0.2) + end, "warning server-hitch, " + storm, ""},
		{"ordered by the server", viewed + owned + ordered + end, storm, "had and value would show by how much"},
		{"ordered for nobody known", viewed + ordered + end, storm, "A peer's prediction"},
		{"with no value", viewed + steps(10, 2, 0.1, "%[1] @ana correct #1.x had=2") + end, storm, "had and value would show"},
		{"with no had", viewed + steps(10, 2, 0.1, "%[1] @ana correct #1.x=1") + end, storm, "had and value would show"},
		{"reported at both ends, and counted once", viewed + owned + ordered + corrected(10, 0.1) + end, storm, "[ana] 10 "},
		{"inferred", inferred(predicted, "%[2]") + end, storm, "ana applied 10; its prediction of a round trip before was"},
		{"inferred, of a property that is not predicted", inferred("", "%[2]") + end, "error client-write", ""},
		{"inferred, within the tolerance", inferred(predicted+`,"tolerance":1`, "%[2]00.5") + end, "", ""},
		{"not inferred where corrections are reported", inferred(predicted, "%[2]") + "8 @ana correct #1.x" + end, "", ""},
		{"not inferred just after a gap", inferred(predicted, "%[2]") + "2.9 @ana gap" + end, "", ""},
		{"predicted a round trip ago", trailing(0.3, 3, true), "", ""},
		{"predicted long before that", trailing(0.1, 8, true), storm, ""},
		{"predicted half a second ago, with no word from the server", trailing(0.1, 5, false), "", ""},
	})
}

func TestCausesOfCorrectionStorms(t *testing.T) {
	const (
		storm                 = "warning correction-storm"
		plain, backlog, state = "correction-storm warning  ", "correction-storm warning backlog", "correction-storm warning state"
		base                  = viewed + "0.1 set #1.speed=5; set #1.mass=5\n0.15 @ana apply #1.speed=5; apply #1.mass=5\n20 tick\n20 @ana mark text=end\n"
	)
	// Ten corrections in 0.45 s.
	ten := func(prop string, from float64) string {
		return steps(10, from+0.01, 0.05, "%[1] @ana correct #1."+prop)
	}
	at7 := base + ten("x", 7)
	full := func(at float64, client string) string {
		return fmt.Sprintf("%g gauge name=moves use=backlog client=%s max=9 value=9\n", at, client)
	}
	differs := func(prop string, from, to float64) string {
		return fmt.Sprintf("%g set #1.%s=3\n%g @ana apply #1.%[2]s=3\n", from, prop, to)
	}
	// For 6 s ana is always a change behind.
	flowing := func(from float64) string {
		return steps(60, from, 0.1, "%[1] set #1.speed=%[2]0") + steps(60, from+0.15, 0.1, "%[1] @ana apply #1.speed=%[2]0")
	}
	runInTimeOrder(t, []ruled{
		{"a backlog 1.9 s before", at7 + full(5.1, "ana"), storm, backlog},
		{"a backlog 2.1 s before", at7 + full(4.9, "ana"), "warning buffer-full, " + storm, plain},
		{"another client's backlog as well", at7 + full(6, "bo") + full(6.1, "ana"), "warning buffer-full, " + storm, backlog},
		{"differed at nine", at7 + differs("speed", 6.9, 7.44), storm, "speed is 5 on the client and 3 on the server"},
		{"differed at eight", at7 + differs("speed", 6.9, 7.39), storm, plain},
		{"the corrected property itself", base + ten("speed", 7) + differs("speed", 6.9, 7.6), storm, plain},
		{"a predicted one", declare(`{"speed":{"predicted":true}}`) + at7 + differs("speed", 6.9, 7.6), storm, plain},
		{"one that the client does not report", at7 + "6.9 set #1.secret=1", storm, plain},
		{"one that only the client has", at7 + "6.9 @ana set #1.local=1", storm, plain},
		{"one that a gap hides", at7 + "6.8 @ana gap\n6.9 set #1.speed=3", storm, plain},
		{"one that the server's gap hides", at7 + differs("speed", 6.5, 7.6) + "6.8 gap", storm, plain},
		{"one that the client holds for its own", at7 + "6.9 set #1.speed=3; hold #1.speed reason=condition\n7 set #1.speed=5", storm, plain},
		{"changing for 4.9 s before", at7 + flowing(2.1), storm, state},
		{"changing for 5.1 s before", at7 + flowing(1.9), storm, plain},
		{"changing since the actor began", base + flowing(0.2) + ten("x", 3), storm, plain},
		{"changing since the actor began, just before", base + flowing(0.2) + ten("x", 0.7), storm, state},
		{"changed once, long before", at7 + "1 set #1.speed=3; hold #1.speed reason=condition", storm, state},
		{"of two, the one that differed more often", at7 + differs("speed", 6.8, 7.6) + differs("mass", 6.9, 7.44), storm, "corrections speed differed"},
		{"of two, the one that changed last", at7 + differs("speed", 6.8, 7.6) + differs("mass", 6.9, 7.6), storm, "corrections mass differed"},
		{"a storm with a cause replaces one without", base + ten("x", 3) + ten("x", 7) + differs("speed", 6.9, 7.6), storm, state},
		{"but not one on another property", base + ten("y", 3) + ten("x", 7) + differs("speed", 6.9, 7.6), storm + ", " + storm, state},
		{"nor one with another cause", base + full(3, "ana") + ten("x", 3) + ten("x", 7) + differs("speed", 6.9, 7.6), storm + ", " + storm, state},
		{"two clients with no cause", at7 + withBo + steps(10, 8, 0.1, "%[1] @bo correct #1.x"), storm, "[ana bo] 20"},
	})
}

func TestStuckPredictions(t *testing.T) {
	const stuck = "error prediction-stuck"
	with := func(props, script string) string {
		return declare(`{"hp":{"predicted":true`+props+`},"mp":{"predicted":true}}`) + viewed + owned + "1 tick\n" + script + end
	}
	const two = "1 @ana set #1.hp=90; 1.2 set #1.hp=80\n"
	// In 1.9 s ana goes from 100 to 300 in steps of 10.
	walk := func(fraction string) string {
		return each(20, func(i int) string { return fmt.Sprintf("%f @ana set #1.hp=%d%s", 1+float64(i)/10, 110+10*i, fraction) })
	}
	const skips, position = `,"cond":"skip-owner"`, `,"cond":"skip-owner","use":"position"`
	predictions := func(n int) string { return steps(n, 1, 0.1, "%[1] @ana set #1.hp=%[2]") }
	runInTimeOrder(t, []ruled{
		{"an apply after 1.9 s", with("", two+"2.9 @ana apply #1.hp=100"), "", ""},
		{"an apply after 2.1 s", with("", two+"3.1 @ana apply #1.hp=100"), stuck, "2 s later had 80 where the server had 100"},
		{"an apply of an earlier value, and one more prediction", with("", two+"2 @ana apply #1.hp=100; 2.5 set #1.hp=70"), "", ""},
		{"a correct", with("", two+"2.9 @ana correct #1.hp"), "", ""},
		{"within two allowances", with("", "0.5 link client=ana rtt=0.5\n"+two+"4.9 @ana apply #1.hp=100"), "", ""},
		{"past two allowances", with("", "0.5 link client=ana rtt=0.5\n"+two+"5.1 @ana apply #1.hp=100"), stuck, ""},
		{"reached within the tolerance", with(`,"tolerance":1`, two+"1.5 set #1.hp=89.1"), "", ""},
		{"missed by more", with(`,"tolerance":1`, two+"1.5 set #1.hp=88.9"), stuck, ""},
		{"a quantity, within a step", with("", walk(".5")+"2.933 set #1.hp=310.0\n2.967 set #1.hp=0.0"), "", ""},
		{"a quantity, further off", with("", walk(".5")+"2.933 set #1.hp=311.0\n2.967 set #1.hp=0.0"), stuck, ""},
		{"a count has no steps", with("", two+"1.5 set #1.hp=81"), stuck, ""},
		{"a quantity, and a null", with("", walk(".5")+"2.95 set #1.hp=null"), stuck, ""},
		{"ending within an eighth of the way", with("", walk(".5")+"2.95 set #1.hp=323.0"), "", ""},
		{"ending further off", with("", walk(".5")+"2.95 set #1.hp=325.0"), stuck, ""},
		{"one prediction, written twice", with("", "1 @ana set #1.hp=90; 1.2 set #1.hp=90"), "", ""},
		{"one prediction, and a sample", with("", "1 @ana set #1.hp=90; 1.2 sample #1.hp=80"), "", ""},
		{"a poll finds it back with the server", with("", two+"2 @ana sample #1.hp=100"), "", ""},
		{"the client reports no answers", declare(`{"hp":{"predicted":true}}`) + "0 tick t=0; spawn #1 class=Pawn; set #1.hp=100\n1 tick\n" + two + end, "", ""},
		{"the server logs no value", with("", "1 @ana set #1.mp=1; 1.2 set #1.mp=2"), "", ""},
		{"stale on another predicted property", with("", "0.2 set #1.mp=1\n0.3 @ana apply #1.mp=1\n0.5 set #1.mp=2\n"+two), "error stale-value", ""},
		{"another property is up to date", with("", "0.2 set #1.mp=1\n0.3 @ana apply #1.mp=1\n"+two), stuck, ""},
		{"another property never replicates", with("", "0.5 set #1.secret=1\n"+two), stuck, ""},
		{"another client has a property of its own", with("", withBo+"0.5 @bo set #1.local=1\n"+two), stuck, ""},
		{"the client lets the actor go", with("", two+"2 @ana destroy #1"), "", ""},
		{"the client leaves", with("", two+"2 leave client=ana"), "", ""},
		{"a gap hides the rest of the value", with("", "0.2 set #1.mp=[1,1]\n0.5 @ana gap\n1 @ana set #1.mp=2 path=[0]; 1.2 set #1.mp=3 path=[0]"), "", ""},
		{"a hitch", with("", two+"1.5 tick dur=1"), "warning server-hitch", ""},
		{"the actor is irrelevant", with(`,"use":"position"`, predictions(10)+"2 hold #1 to=ana reason=irrelevant"), "", ""},
		{"a former owner with authority", with(`,"authority":"owner"`, "0.9 owner #1\n"+two), "", ""},
		{"kept from the client", with(skips, predictions(10)), "", ""},
		{"kept from it, but once corrected", with(skips, "0.5 @ana correct #1.hp\n"+two), stuck, ""},
		{"kept from it, a position with ten", with(position, predictions(10)), stuck, ""},
		{"kept from it, a position with nine", with(position, predictions(9)), "", ""},
	})
}

func TestHitMismatches(t *testing.T) {
	const (
		mismatch = "warning hit-mismatch"
		plain    = "hit-mismatch warning  "
		target   = viewed + "0 spawn #2 class=Pawn\n0.05 @ana spawn #2\n"
	)
	// Ten shots a second that hit on the client.
	volley := func(client, rpc string, from float64, n int, theirs, servers string) string {
		id := fmt.Sprint(" id=", from, "-%[2]")
		return steps(n, from, 0.1, "%[1] tick\n%[1] @"+client+" call #1:"+rpc+id+" kind=server; judge #2"+id+" result=hit "+theirs+"\n%[3] judge"+id+" from="+client+" result="+servers)
	}
	misses := func(from float64, n int, theirs, servers string) string {
		return volley("ana", "Fire", from, n, theirs, "miss "+servers)
	}
	hits := func(n int) string { return volley("ana", "Fire", 1, n, "", "hit") }
	three := misses(5, 3, "", "")
	line := func(y float64) string { return fmt.Sprintf(`shape={"kind":"line","from":[0,%g],"to":[100,%[1]g]}`, y) }
	sphere := func(y float64) string { return fmt.Sprintf(`shape={"kind":"sphere","from":[0,%g],"radius":100}`, y) }
	// The target moves until 6 s, and ana sees its first n steps.
	moves := func(n int) string {
		return steps(50, 1, 0.1, "%[1] set #2.x=%[2]") + steps(n, 1, 0.1, "%[3] @ana apply #2.x=%[2]")
	}
	starvedUntil := func(at float64) string {
		return fmt.Sprintf("3.5 hold #2 to=ana reason=saturated\n%g release #2 to=ana\n", at)
	}
	runInTimeOrder(t, []ruled{
		{"three", target + three + end, mismatch, "judged 3 of its 3 shots differently, fired by Pawn[1].Fire. [tick 150: ana judges shot 5-1: hit Pawn[2]"},
		{"two", target + misses(5, 2, "", "") + end, "", ""},
		{"three of fifteen", target + hits(12) + three + end, mismatch, ""},
		{"three of sixteen", target + hits(13) + three + end, "", ""},
		{"shots that only one end judged", target + steps(13, 1, 0.1, "%[1] @ana call #1:Fire id=%[2] kind=server; judge id=%[2] result=miss") + three + end, mismatch, "3 of its 3"},
		{"another RPC's shots", target + volley("ana", "Stab", 1, 13, "", "hit") + three + end, mismatch, ""},
		{"another client's shots", target + withBo + "0.05 @bo spawn #2\n" + volley("bo", "Fire", 1, 13, "", "hit") + three + endBo, mismatch, ""},
		{"two clients", target + withBo + "0.05 @bo spawn #2\n" + volley("bo", "Fire", 6, 3, "", "miss") + three + endBo, mismatch, "In all 6 shots of 2 clients differ"},
		{"no calls, and no callers", target + steps(3, 1, 1, "%[1] @ana judge id=%[2] result=miss\n%[3] judge #2 id=%[2] result=hit") + end, mismatch, "shots differently. ["},
		{"a moving target", target + moves(50) + three + end, mismatch, ""},
		{"a target that the client does not have", viewed + "0 spawn #2; hold #2 reason=irrelevant\n" + moves(0) + three + end, mismatch, ""},
		{"a shot that only the server judges", target + moves(50) + "2 judge #2 id=9 result=hit" + end, "", ""},
		{"a target that is stale", target + moves(20) + three + end, "error stale-value", ""},
		{"a target that is stale, and that the server hits", target + moves(20) + misses(5, 3, "", "#1") + end, "error stale-value", ""},
		{"stale on what does not move", target + "1 set #2.hp=5\n" + three + end, "error stale-value, " + mismatch, ""},
		{"starved 0.9 s before", target + moves(50) + starvedUntil(4.1) + three + end, "", ""},
		{"starved 1.1 s before", target + moves(50) + starvedUntil(3.9) + three + end, mismatch, ""},
		{"0.9 s after a hitch", target + "3.7 tick dur=0.5\n" + three + end, "warning server-hitch", ""},
		{"1.1 s after a hitch", target + "3.4 tick dur=0.5\n" + three + end, "warning server-hitch, " + mismatch, ""},
		{"rewind in three of five", target + misses(3, 2, "of=3", "of=3") + misses(5, 3, "of=3", "of=4") + end, mismatch, "warning rewind 150"},
		{"rewind in two of four", target + misses(3, 2, "of=3", "of=3") + misses(5, 2, "of=3", "of=4") + end, mismatch, plain},
		{"only the client gives of", target + misses(5, 3, "of=3", "") + end, mismatch, plain},
		{"only the server gives of", target + misses(5, 3, "", "of=3") + end, mismatch, plain},
		{"a twentieth apart", target + misses(5, 3, line(0), line(5)) + end, mismatch, "which is 100 long, start 5 apart"},
		{"less", target + misses(5, 3, line(0), line(4.9)) + end, mismatch, plain},
		{"spheres, less than a twentieth of their radius", target + misses(5, 3, sphere(0), sphere(4.9)) + end, mismatch, plain},
	})
}
