package doctor

import (
	"fmt"
	"strings"
	"testing"
)

func TestClientWrites(t *testing.T) {
	const write, fault = "1 tick\n1 @ana set #1.hp=7 site=hud.cpp:3\n", "error client-write"
	runRules(t, []ruled{
		{"after an apply", viewed + write + end, fault, "from 100 to 7 at tick 30, but the property is replicated and not its to write; the server had 100. [tick 30: set on ana, after an apply, written at hud.cpp:3"},
		{"a removal", viewed + "1 tick\n1 @ana unset #1.hp" + end, fault, ""},
		{"where the server logs no value", viewed + "0.5 @ana apply #1.mp=5; 1 set #1.mp=7" + end, fault, "not its to write. ["},
		{"predicted", declare(`{"hp":{"predicted":true}}`) + viewed + write + end, "", ""},
		{"by an owner with authority", declare(`{"hp":{"authority":"owner"}}`) + viewed + owned + write + end, "", ""},
		{"by an owner without", viewed + owned + write + end, fault, ""},
		{"the server applies it", viewed + owned + write + "1.1 apply #1.hp=7 from=ana" + end, "", ""},
		{"the server applies it, though declared its own", declare(`{"hp":{"authority":"server"}}`) + viewed + owned + write + "1.1 apply #1.hp=7 from=ana" + end, fault, ""},
		{"a NaN", viewed + "1 tick\n1 @ana set #1.hp=NaN" + end, "error not-a-number", "first written on ana"},
		{"in place of applied-twice", viewed + "0.5 set #1.bag=[1]\n0.6 @ana apply #1.bag=[1]; 1 set #1.bag=[1,1]" + end, fault, ""},
		{"in place of dormant-write", viewed + "0.5 set #1.hp=9\n0.6 @ana apply #1.hp=9\n0.5 hold #1 reason=dormant\n1 tick\n1 @ana set #1.hp=100" + end, fault, ""},
	})
}

func TestOwnerRaces(t *testing.T) {
	authority := declare(`{"hp":{"authority":"owner"}}`) + viewed + owned
	relays := authority + "0.5 @ana set #1.hp=50\n0.6 apply #1.hp=50 from=ana\n"
	const (
		write = "2 tick\n2 @ana set #1.hp=5\n"
		loses = "2.033 owner #1\n"
		drop  = "2.067 drop #1.hp from=ana reason=no-owner\n"
		race  = "error owner-race"
	)
	moving := func(n int) string { return "1 tick\n" + steps(n, 2.1-float64(n)/10, 0.1, "%[1] @ana set #1.hp=%[2]") }
	runRules(t, []ruled{
		{"dropped", authority + write + loses + drop + end, race, "passed to nobody while that travelled, and the write was lost. [tick 60: set on ana tick 62: the server drops it: no-owner"},
		{"dropped, from nobody named", authority + write + "2.033 owner #1 client=bo\n2.067 drop #1.hp reason=no-owner" + end, race, "passed to bo"},
		{"dropped, with no change of owner", authority + write + drop + end, "", ""},
		{"dropped, and the owner changes within the allowance", authority + write + drop + "2.9 owner #1" + end, race, ""},
		{"dropped, and the owner changes after it", authority + write + drop + "3.1 owner #1" + end, "", ""},
		{"dropped, just before gaining the actor", declare(`{"hp":{"authority":"owner"}}`) + viewed + write + drop + "2.1 owner #1 client=ana" + end, race, ""},
		{"another's write is dropped", authority + write + loses + "2.067 drop #1.hp from=bo reason=no-owner" + end, "", ""},
		{"the server drops an update of its own", authority + write + loses + "2.067 drop #1.hp to=bo reason=throttled" + end, "", ""},
		{"a client drops an update", authority + write + loses + "2.067 @ana drop #1.hp reason=old" + end, "", ""},
		{"a drop of something else", authority + write + loses + "2.067 drop #9.hp reason=no-actor; drop #1.mp reason=no-owner" + end, "", ""},
		{"a drop long before", authority + "0.2 @ana set #1.hp=6\n0.3 set #1.hp=6\n1.5 drop #1.hp from=ana reason=repeat\n" + write + loses + end, "", ""},
		{"dropped, while the client goes on writing", authority + write + loses + drop + steps(12, 2.1, 0.1, "%[1] @ana set #1.hp=%[2]0") + end, race, ""},
		{"never taken", relays + write + loses + end, race, "the server never applies it"},
		{"never taken, by a server that reports taking none", authority + write + loses + end, "", ""},
		{"taken, and then changed", relays + write + "2.033 apply #1.hp=5 from=ana; owner #1\n2.1 set #1.hp=0\n2.15 @ana apply #1.hp=0" + end, "", ""},
		{"a write that changes nothing", relays + "2 tick\n2 @ana set #1.hp=50\n" + loses + end, "", ""},
		{"an apply is no write", relays + "2 set #1.hp=5; owner #1\n2.05 @ana apply #1.hp=5" + end, "", ""},
		{"the last of three steps", relays + moving(3) + loses + end, race, ""},
		{"the last of four steps", relays + moving(4) + loses + "2.1 set #1.hp=0\n2.15 @ana apply #1.hp=0" + end, "", ""},
		{"the last of four steps, dropped", relays + moving(4) + loses + drop + end, race, ""},
		{"the last of four writes far apart", authority + steps(3, 0.5, 0.4, "%[1] @ana set #1.hp=%[2]0\n%[3] apply #1.hp=%[2]0 from=ana") + write + loses + end, race, ""},
		{"the actor is destroyed", relays + write + "2.033 destroy #1" + end, "", ""},
		{"the actor is destroyed, and its id used again", relays + write + "2.033 destroy #1\n2.5 spawn #1 class=Pawn" + end, "", ""},
		{"a gap may hide the apply", relays + write + loses + "2.5 gap" + end, "", ""},
		{"the server's log stops", relays + write + loses + "9 @ana mark text=end", "", ""},
		{"the property is the server's", viewed + owned + write + loses + drop + end, "error client-write", ""},
	})
}

func TestElementsAppliedTwice(t *testing.T) {
	holds := func(server, client string) string {
		return viewed + "1 set #1.bag=" + server + "\n1.1 @ana apply #1.bag=" + client + end
	}
	const twice, wrong = "error applied-twice", "error wrong-value"
	runRules(t, []ruled{
		{"at the end", holds("[1,2]", "[1,2,2]"), twice, "had 2 once more"},
		{"in the middle", holds("[1,2]", "[1,1,2]"), twice, "had 1 once more"},
		{"inside an object", holds(`{"items":[1,2]}`, `{"items":[1,2,2]}`), twice, "bag.items"},
		{"an element that the server lacks", holds("[1,2]", "[1,2,3]"), wrong, ""},
		{"a repeat beside such an element", holds("[1,2]", "[1,9,2,2]"), wrong, ""},
		{"repeats in place of an element", holds("[1,2]", "[1,1,1]"), wrong, ""},
		{"a removal that has not arrived", holds("[1,1]", "[1,1]\n2 set #1.bag=[1]"), "error stale-value", ""},
	})
}

func TestWrongValues(t *testing.T) {
	const wrong = "error wrong-value"
	again := func(at float64) string {
		return viewed + fmt.Sprintf("1 set #1.hp=9\n1.1 @ana apply #1.hp=9\n%g tick\n%[1]g @ana apply #1.hp=100\n70 tick\n70 @ana mark text=end", at)
	}
	early := func(at float64) string {
		return viewed + fmt.Sprintf("1 tick\n1 @ana apply #1.hp=7\n%g set #1.hp=7", at) + end
	}
	polled := func(until float64) string {
		return viewed + fmt.Sprintf("1 tick\n1 @ana sample #1.hp=7; %g sample #1.hp=100", until) + end
	}
	runRules(t, []ruled{
		{"held 59 s ago", again(60), "error stale-value", ""},
		{"held 61 s ago", again(62), wrong, "ana applied 100"},
		{"written within an allowance afterwards", early(1.9), "", ""},
		{"written later", early(2.1), wrong, ""},
		{"sent", wired + "1 set #1.hp=5; send #1.hp=6 to=ana\n1.1 @ana apply #1.hp=6" + end, "", ""},
		{"applied for a moment", viewed + "1 tick\n1 @ana apply #1.hp=7; 1.1 apply #1.hp=100" + end, wrong, ""},
		{"sampled for less than the allowance", polled(1.95), "", ""},
		{"sampled for longer", polled(2.05), wrong, "ana was seen holding 7"},
		{"a NaN", viewed + "1 tick\n1 @ana apply #1.hp=NaN" + end, "error not-a-number", "apply of NaN on ana"},
	})
}

func TestDesyncs(t *testing.T) {
	peers := func(x string) string {
		return declare(`{"x":{"authority":"lockstep"`+x+`},"y":{"authority":"lockstep"}}`) + viewed + withBo
	}
	const (
		server = "1 set #1.x=0.1; set #1.y=1\n1.1 tick\n2 tick\n"
		differ = server + "@ana sample #1.x=6 tick=30\n"
		agreed = "@ana sample #1.x=6 tick=33\n@bo sample #1.x=6 tick=33\n"
		desync = "error desync"
	)
	exact := peers("")
	runRules(t, []ruled{
		{"by tick", exact + differ + endBo, desync, "ana first differed from the server at tick 30, on Pawn[1].x; they differed at 1 tick."},
		{"a sample with only a time", exact + server + "2.01 @ana sample #1.x=6" + endBo, "", ""},
		{"a set", exact + server + "@ana set #1.x=6 tick=30" + endBo, "", ""},
		{"the first tick", exact + "0 set #1.x=1\n@ana sample #1.x=6 tick=0" + endBo, "", ""},
		{"confirmed again, rightly", exact + differ + "@ana sample #1.x=0.1 tick=30" + endBo, "", ""},
		{"rounded to float32", exact + server + "@ana sample #1.x=0.10000000149011612 tick=30" + endBo, desync, ""},
		{"within the tolerance", peers(`,"tolerance":0.5`) + server + "@ana sample #1.x=0.59 tick=30" + endBo, "", ""},
		{"beyond it", peers(`,"tolerance":0.5`) + server + "@ana sample #1.x=0.61 tick=30" + endBo, desync, ""},
		{"every property of the first tick, and no later one", exact + server + "@ana sample #1.x=6 tick=30; sample #1.y=6 tick=30; sample #1.x=7 tick=33" + endBo, desync, "on Pawn[1].x, Pawn[1].y; they differed at 2 ticks"},
		{"the server outvotes the clients", exact + server + agreed + endBo, desync, "from the server"},
		{"the server polled at that tick", exact + "1 sample #1.x=1\n1.1 sample #1.x=2\n" + agreed + endBo, desync, ""},
		{"the server polled only before", exact + "1 sample #1.x=1\n1.1 tick\n" + agreed + endBo, "", ""},
		{"the server's log has stopped", exact + "1 set #1.x=1\n" + agreed, "", ""},
		{"the server's gap may hide a write", exact + "1 set #1.x=1\n1.067 gap\n1.1 tick\n" + agreed + endBo, "", ""},
		{"the server states its value after a gap", exact + "1 gap; set #1.x=1\n1.1 tick\n" + agreed + endBo, desync, ""},
		{"a tick in which the server logs nothing", exact + "1 set #1.x=1\n" + agreed + endBo, desync, "at tick 33"},
		{"the server's silence turns out to be a gap", exact + "1 set #1.x=1\n" + agreed + "5 @ana mark text=frame\n8 gap" + endBo, "", ""},
		{"a removal of what never was", exact + "1 unset #1.z" + endBo, "", ""},
		{"a rollback across the tick", exact + differ + "2.01 @ana rollback of=30" + endBo, desync, "desync error rollback"},
		{"a rollback to the tick after", exact + differ + "2.01 @ana rollback of=31" + endBo, desync, "desync error  30"},
		{"a rollback before the tick", exact + "0.5 tick\n0.51 @ana rollback of=10\n" + differ + endBo, desync, "desync error  30"},
		{"a rollback, and then others", exact + differ + "2.01 @ana rollback of=30; 2.5 rollback of=58" + endBo, desync, "desync error rollback"},
		{"the server's rollback", exact + differ + "2.1 rollback of=30" + endBo, desync, "desync error rollback"},
		{"a third client's rollback", exact + differ + "2.01 @bo rollback of=30" + endBo, desync, "desync error  30"},
		{"in place of wrong-value", exact + differ + "2.1 @ana apply #1.y=9" + endBo, desync, ""},
	})
}

func TestNumbersThatAreNot(t *testing.T) {
	const nan = "error not-a-number"
	runRules(t, []ruled{
		{"an infinity", viewed + "1 set #1.x={\"$float\":\"-Infinity\"} site=move.cpp:9" + end, nan, "first written on the server. [tick 30: set of -Infinity on the server, written at move.cpp:9"},
		{"it spreads", viewed + "1 set #1.x=1\n2 set #1.x=NaN\n3 set #1.y=NaN" + end, nan, "at tick 60, first written on the server; it was 1. It also affects y."},
		{"in a later part", viewed + "1 set #1.v=[1,1]\n2 set #1.v=[2,{\"$float\":\"NaN\"}]" + end, nan, "v[1] became NaN"},
	})
	const replicated = viewed + "1 set #1.hp=NaN\n"
	runCases(t, []scripted{
		{"an infinity turns into NaN", viewed + "1 set #1.x={\"$float\":\"Infinity\"}\n2 set #1.x=NaN" + end, "not-a-number@30"},
		{"a client works it out too", replicated + "1.1 @ana set #1.hp=NaN" + end, "not-a-number@30x2"},
		{"the server takes an owner's", declare(`{"hp":{"authority":"owner"}}`) + viewed + owned + "1 tick\n1 @ana set #1.hp=NaN\n1.1 apply #1.hp=NaN from=ana" + end, "not-a-number@30"},
	})
}

func TestLossySends(t *testing.T) {
	sent := func(props, written, wire string) string {
		return declare(`{"hp":{`+props+`}}`) + wired + "1 set #1.hp=" + written + "; send #1.hp=" + wire + " to=ana\n1.1 @ana apply #1.hp=" + wire + end
	}
	const lossy = "warning lossy-send"
	runRules(t, []ruled{
		{"within the tolerance", sent(`"tolerance":0.5`, "50.49", "50"), "", ""},
		{"beyond it", sent(`"tolerance":0.5`, "50.51", "50"), lossy, "beyond its tolerance of 0.5"},
		{"rounded, with none declared", sent("", "50.51", "50"), "", ""},
		{"wrapped to a byte", sent("", "300", "44"), lossy, "as an integer of 8 bits wraps"},
		{"wrapped to an odd width", sent("", "70", "6"), lossy, "wraps in too few bits"},
	})
}

// Ana owns the actor as autonomous, and bo has it as simulated.
func TestWhatEachConditionLeaks(t *testing.T) {
	const roles = "0 owner #1 client=ana remote_role=autonomous\n"
	var cases []ruled
	for cond, leaks := range map[string]string{
		"never":            "ana send, ana apply, bo send, bo apply",
		"initial-only":     "ana send, ana apply, bo send, bo apply",
		"owner-only":       "bo send, bo apply",
		"autonomous-only":  "bo send, bo apply",
		"initial-or-owner": "bo send, bo apply",
		"skip-owner":       "ana send",
		"simulated-only":   "ana send",
		"custom":           "",
	} {
		for way, script := range map[string]string{
			"ana send": "3 send #1.x to=ana", "ana apply": "3.05 @ana apply #1.x=2", "bo send": "3 send #1.x to=bo", "bo apply": "3.05 @bo apply #1.x=2",
		} {
			// A hold makes no leak of what the condition allows.
			cases = append(cases, ruled{name: cond + ", " + way, want: either(strings.Contains(leaks, way), "error leaked-value", ""),
				script: declare(`{"x":{"cond":"`+cond+`"}}`) + viewed + withBo + roles + "0 hold #1.x reason=condition\n3 set #1.x=2\n" + script + endBo})
		}
	}
	runRules(t, cases)
}

func TestWhatExcusesALeak(t *testing.T) {
	with := func(cond, script string) string {
		return declare(`{"x":{"cond":"`+cond+`"}}`) + viewed + withBo + "0 hold #1.x reason=condition\n" + script + endBo
	}
	const (
		toAna, toBo = "3 set #1.x=2; send #1.x to=ana\n", "3 set #1.x=2; send #1.x to=bo\n"
		roles       = "0 owner #1 client=ana remote_role=autonomous\n"
		hidden      = roles + "2 gap\n"
		leak        = "error leaked-value"
	)
	runRules(t, []ruled{
		{"no owner events", with("owner-only", toBo), "", ""},
		{"nobody owns it", with("owner-only", "0 owner #1\n"+toBo), leak, "no connection owns the actor"},
		{"another owns it", with("owner-only", owned+toBo), leak, "bo was sent Pawn[1].x at tick 90, though the property is owner-only; its value was 2. [tick 90: send, to bo the actor belongs to ana]"},
		{"what the client applied", with("owner-only", owned+"2.9 set #1.x=1\n3 set #1.x=2\n3.05 @bo apply #1.x=1"), leak, "its value was 1"},
		{"sent and applied, counted once", with("owner-only", owned+toBo+"3.05 @bo apply #1.x=2"), leak, "its value was 2. ["},
		{"the client is owner 0.9 s later", with("owner-only", owned+toBo+"3.9 owner #1 client=bo"), "", ""},
		{"the client is owner 1.1 s later", with("owner-only", owned+toBo+"4.1 owner #1 client=bo"), leak, ""},
		{"the client was owner 0.9 s before", with("owner-only", "0 owner #1 client=bo\n2.1 owner #1\n"+toBo), "", ""},
		{"the client was owner 1.1 s before", with("owner-only", "0 owner #1 client=bo\n1.9 owner #1\n"+toBo), leak, ""},
		{"a gap follows", with("owner-only", owned+toBo+"3.5 gap"), "", ""},
		{"never, whoever owns it", with("never", owned+toBo+"3.5 owner #1 client=bo"), leak, "send, to bo]"},
		{"a gap hides the owner, autonomous-only", with("autonomous-only", "0.1 @bo spawn #1 role=simulated\n"+hidden+toBo), "", ""},
		{"a gap hides the owner, skip-owner", with("skip-owner", hidden+toAna), "", ""},
		{"a gap hides the owner, simulated-only", with("simulated-only", "0.1 @ana spawn #1 role=autonomous\n"+hidden+toAna), "", ""},
		{"a gap hides the owner, initial-or-owner", with("initial-or-owner", hidden+toBo), "", ""},
		{"the owner's role is not known", with("autonomous-only", owned+toAna), "", ""},
		{"skip-owner, with the actor", with("skip-owner", roles+"2 @ana destroy #1\n"+toAna+"3.05 @ana spawn #1; apply #1.hp=100"), "", ""},
		{"simulated-only, with the actor", with("simulated-only", roles+"2 @ana destroy #1\n"+toAna+"3.05 @ana spawn #1; apply #1.hp=100"), "", ""},
		{"initial-only, changed", with("initial-only", toBo), leak, "send, to bo]"},
		{"initial-only, sent again unchanged", with("initial-only", "0 set #1.x=1\n3 send #1.x to=bo"), "", ""},
		{"initial-only, changed as the actor arrives", with("initial-only", "0.9 set #1.x=1; send #1.x to=bo"), "", ""},
		{"initial-only, with a new copy", with("initial-only", "2 @bo destroy #1\n"+toBo+"3.05 @bo spawn #1; apply #1.hp=100"), "", ""},
		{"initial-only, after dormancy", with("initial-only", "1 hold #1 reason=dormant\n2 release #1 reason=dormant\n"+toBo), "", ""},
		{"initial-only, restated after a gap", with("initial-only", "0 set #1.x=1\n2 gap; set #1.x=1\n3 send #1.x to=bo"), "", ""},
	})
}

func TestFaultsThatReplaceStaleness(t *testing.T) {
	const (
		// At 3 s the server writes a value that ana never gets.
		write     = "3 set #1.hp=8\n"
		overwrite = wired + "1 set #1.hp=9; send #1.hp to=ana\n1.1 @ana apply #1.hp=9\n" + write + "3.05 @ana set #1.hp=100\n"
		ghost     = wired + "0.2 spawn #2 class=Pawn\n0.25 @ana spawn #2\n0.5 destroy #2\n0.55 @ana destroy #2\n1 destroy #1\n2.5 spawn #1 class=Pawn\n" + write
		joiner    = wired + "1 call #1:Hurt id=1 kind=multicast\n1 hold #1 to=ana reason=irrelevant\n1.1 @ana destroy #1\n" +
			"2.8 call #1:Hurt id=2 kind=multicast; set #1.hp=8 by=2\n3 release #1 to=ana reason=irrelevant\n3.05 @ana spawn #1; apply #1.hp=100\n"
	)
	lockstep := declare(`{"hp":{"authority":"lockstep"}}`) + wired + write
	var cases []ruled
	for code, obstacle := range map[string]string{
		"never-sent":       "",
		"dormant-write":    "2.7 hold #1 reason=dormant",
		"not-checked":      "2.7 check #1",
		"starved":          "3.1 drop #1.hp to=ana reason=saturated",
		"update-discarded": "3.1 @ana drop #1.hp reason=busy",
		"lost-update":      "3.1 packet to=ana seq=1 bits=9; send #1.hp to=ana\n3.3 lost to=ana seq=1",
	} {
		cases = append(cases,
			ruled{code + " alone", wired + write + obstacle + end, "error " + code, ""},
			ruled{code + " and a client's write", overwrite + obstacle + end, "error client-write", ""},
			ruled{code + " and a ghost", ghost + obstacle + end, "error ghost-actor", ""},
			ruled{code + " and lockstep", lockstep + obstacle + end, "", ""})
		if code != "lost-update" { // a value that is sent is no multicast's alone
			cases = append(cases, ruled{code + " and a multicast", joiner + obstacle + end, "warning missed-multicast", ""})
		}
	}
	raced := declare(`{"hp":{"authority":"owner"}}`) + wired + withBo + owned +
		"0.5 @ana set #1.hp=50\n0.6 apply #1.hp=50 from=ana; send #1.hp to=bo\n0.7 @bo apply #1.hp=50\n2 @ana set #1.hp=5\n2.033 owner #1\n2.067 drop #1.hp from=ana reason=no-owner\n"
	const putRight = "2.1 set #1.hp=0\n2.15 @ana apply #1.hp=0\n"
	runInTimeOrder(t, append(cases, []ruled{
		{"a repeated element and lockstep", declare(`{"bag":{"authority":"lockstep"}}`) + viewed + "1 set #1.bag=[1]\n1.1 @ana apply #1.bag=[1,1]" + end, "", ""},
		{"stale-value and a race", raced + endBo, "error owner-race", ""},
		{"never-sent and a race", raced + putRight + "2.1 @bo apply #1.hp=5" + endBo, "error owner-race", ""},
		{"update-discarded and a race", raced + putRight + "2.15 @bo drop #1.hp reason=not-owner" + endBo, "error owner-race", ""},
		{"wrong-value and a race", raced + putRight + "2.15 @bo apply #1.hp=77" + endBo, "error owner-race", ""},
	}...))
}
