package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
)

// spanRows is a match and all its spans, each as "FROM-TO CAUSE since TICK: SERVER, VALUE".
type spanRows struct{ name, script, want string }

func checkSpanRows(t *testing.T, cases []spanRows) {
	for _, c := range cases {
		index, err := Survey(t.Context(), fixture.Open(t, fixture.Script(c.script)), Scope{}, nil)
		must(t, err)
		var got []string
		for _, s := range index.Spans {
			got = append(got, fmt.Sprintf("%d-%d %s since %d: %s, %s", s.From, s.To, s.Cause, s.Since.V, s.show(s.Server), s.show(s.Value)))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestValuesThatAClientReceives(t *testing.T) {
	const firstPoll = "\n5 tick; @ana sample #1.hp=100\n5.1 tick; @ana sample #1.hp=100\n5.5 set #1.hp=9"
	const joins = "0 tick t=0; join client=ana; set #1.hp=100; @ana mark text=on\n"
	owned := declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0.1 owner #1 client=bo\n"
	checkVerdicts(t, []judged{
		{"an apply that an early clock puts before the actor's spawn", start + "0.9 tick; @ana apply #2.hp=5\n1 spawn #2 class=Pawn; set #2.hp=5\n2 set #2.hp=6" + end,
			"45 #2.hp equal; 120 #2.hp stale stale-value"},
		{"the wait for a first poll is not the time between polls", joins + firstPoll + end, "250 stale stale-value"},
		{"nor is the wait for an apply", joins + "0 set #1.mp=1; @ana sample #1.mp=1\n4.9 set #1.mp=2; @ana apply #1.mp=2" + firstPoll + end, "250 stale stale-value"},
		{"an initial-only value, once it is applied", declare(`{"mp":{"cond":"initial-only"}}`) + start + "1 set #1.mp=1; send #1.mp to=ana; @ana apply #1.mp=1\n2 set #1.mp=2" + end,
			"200 #1.mp withheld initial-only"},
		{"a poll of a value that the server's gap hid", start + "1 set #1.hp=9; @ana sample #1.hp=9\n2 gap\n2.5 set #1.hp=8\n" + every(1, 3, 8, "%[1] tick; @ana sample #1.hp=9") + end,
			"200 stale stale-value"},
		{"a poll of a newer value that is not yet too old", joins + "0.1 tick; @ana sample #1.hp=100\n1 set #1.hp=9\n2.5 set #1.hp=8\n3 tick; @ana sample #1.hp=9\n3.2 tick; @ana sample #1.hp=8" + end,
			"75 unknown the recording cannot tell"},
		{"an owner's gap does not excuse what it never writes", start + withBo + "0.1 owner #1 client=bo\n2 tick; @bo gap\n3 tick; @ana apply #1.hp=7" + endBo, "90 diverged wrong-value"},
		{"a wrong value where no owner is stated", declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "1 tick; @bo set #1.hp=9\n1.1 tick; @ana apply #1.hp=7" + endBo, "90 diverged wrong-value"},
		{"an owner's earlier value, overtaken", owned + "1 tick; @bo set #1.hp=9\n1.1 tick; @ana apply #1.hp=9\n3 tick; @ana apply #1.hp=100" + endBo, "120 lagging; 121 stale stale-value"},
		{"a value that follows the server's last line unasked", start + "1 tick\n1.5 @ana apply #1.hp=7\n3 @ana mark text=end", "30 unknown the server may have held it unreported"},
		{"the old value again, while a loss is repaired", wired + "1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n2.2 tick; @ana apply #1.hp=100\n" +
			"2.5 lost to=ana seq=1; packet to=ana seq=2 bits=9; send #1.hp to=ana\n2.6 tick; @ana recv from=server seq=2; apply #1.hp=9" + end, "70 lagging loss under repair"},
		{"the old value again, before a snapshot that is lost", start + "0.5 send what=snapshot to=ana\n1 set #1.hp=9; @ana apply #1.hp=100\n1.1 packet to=ana seq=1 bits=9; send what=snapshot to=ana; lost to=ana seq=1" + end,
			"90 stale lost-update"},
		{"the answer to the server's last write", start + "1 set #1.hp=9\n1.5 @ana apply #1.hp=7\n3 @ana mark text=end", "30 diverged wrong-value"},
	})
	checkSpanRows(t, []spanRows{
		{"one that comes more than an allowance later is not judged", start + "1 set #1.hp=9\n2.5 @ana apply #1.hp=7\n4 @ana mark text=end", "30-30 stale-value since 30: 9, 100"},
		{"a wrapped value, long after the server's last line", start + "1 set #1.hp=300; send #1.hp=44 to=ana; @ana apply #1.hp=300\n2.5 @ana apply #1.hp=44\n4 @ana mark text=end", "30-30 lossy-send since 30: 300, 44"},
	})
}

func TestWhenGoingBackDatesFromTheClient(t *testing.T) {
	const there = "1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n"
	const back = "1.1 set #1.hp=100; packet to=ana seq=2 bits=9; send #1.hp to=ana\n"
	const arrives = "1.3 tick; @ana recv from=server seq=1; apply #1.hp=9\n"
	checkSpanRows(t, []spanRows{
		{"not where the server went back, and that was lost", wired + there + back + arrives + "1.5 lost to=ana seq=2" + end, "70-270 lost-update since 33: 100, 9"},
		{"but where it was overtaken", wired + there + back + "1.2 tick; @ana recv from=server seq=2; apply #1.hp=100\n" + arrives + end, "70-270 stale-value since 39: 100, 9"},
		{"or only the apply names its packet", wired + there + back + "1.2 tick; @ana apply #1.hp=100 seq=2\n" + arrives + end, "70-270 stale-value since 39: 100, 9"},
		{"or no packets are reported", start + "1 set #1.hp=9; send #1.hp to=ana\n1.1 set #1.hp=8; send #1.hp to=ana; @ana apply #1.hp=8\n1.3 tick; @ana apply #1.hp=9" + end,
			"70-270 stale-value since 39: 8, 9"},
		{"an apply that names no packet shows none to have arrived", start + "1 set #1.hp=9; set #1.mp=1; packet to=ana seq=0 bits=9; send #1.hp to=ana; @ana apply #1.mp=1\n1.5 lost to=ana seq=0" + end,
			"61-270 lost-update since 30: 9, 100"},
		{"an older value still does not move the first change that it lacks", start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 set #1.hp=8\n2.5 tick; @ana apply #1.hp=100" + end,
			"91-270 stale-value since 60: 9, 100"},
	})
}

func TestValuesThatAClientWrites(t *testing.T) {
	const onItsWay = start + "1 set #1.hp=9\n1.5 set #1.hp=8\n"
	ownerWrites := declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0.1 owner #1 client=ana\n2 owner #1 client=bo\n"
	checkVerdicts(t, []judged{
		{"one that is on its way", onItsWay + "1.6 tick; @ana set #1.hp=9" + end, "75 lagging; 76 stale stale-value"},
		{"one from before that which it had", start + "1 set #1.hp=9; @ana apply #1.hp=9\n1.5 set #1.hp=8\n1.6 tick; @ana set #1.hp=100" + end, "85 stale client-write"},
		{"the server's, worked out for itself", start + "1 set #1.hp=9\n4 tick; @ana set #1.hp=9" + end, "119 stale stale-value; 120 equal"},
		{"a second guess", start + "1 set #1.mp=5; @ana set #1.mp=7\n1.5 tick; @ana set #1.mp=8\n4 tick; @ana apply #1.mp=5" + end, "60 #1.mp lagging; 61 #1.mp diverged stale-value"},
		{"one after the actor's end", start + "1 destroy #1; @ana set #1.hp=7; destroy #1" + end, "200 none"},
		{"the one that it had, after its gap", start + "1 set #1.hp=9; @ana gap\n1.5 tick; @ana set #1.hp=100" + end, "200 stale stale-value"},
		{"a wrong one, after its gap", start + "1 tick; @ana gap; set #1.hp=7" + end, "200 diverged client-write"},
		{"the same wrong one again", start + "1 tick; @ana apply #1.hp=7\n3 tick; @ana set #1.hp=7" + end, "200 diverged wrong-value"},
		{"so does a wrong value", declare(`{"hp":{"tolerance":1}}`) + start + "1 tick; @ana set #1.hp=7\n2 tick; @ana set #1.hp=7.5" + end, "200 diverged client-write"},
		{"a constructor's, on a copy that is spawned again", start + "1 tick; @ana spawn #1; set #1.hp=7" + end, "60 lagging; 61 diverged stale-value"},
		{"an earlier one from a constructor", start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 tick; @ana spawn #1; set #1.hp=100" + end, "90 lagging; 91 stale stale-value"},
		{"one that a condition leaves to it", declare(`{"hp":{"cond":"skip-owner"}}`) + start + "0.5 owner #1 client=ana\n1 tick; @ana set #1.hp=7\n2 owner #1 client=bo" + end,
			"45 withheld skip-owner; 75 lagging"},
		{"a former owner's prediction", declare(`{"hp":{"authority":"owner","predicted":true}}`) + start + withBo + "0.1 owner #1 client=bo\n1 tick; @ana set #1.hp=7" + endBo, "200 predicted"},
		{"a former owner's last write must be replaced", ownerWrites + "2.5 tick; @ana set #1.hp=7" + endBo, "105 lagging; 106 stale stale-value"},
		{"an owner's, of a property that is the server's", start + "0.1 owner #1 client=ana\n1 tick; @ana set #1.hp=7" + end, "30 diverged client-write"},
		{"a removal of a default", declare(`{"mp":{"default":5}}`) + start + "1 unset #1.hp; set #1.mp=5; @ana unset #1.hp" + end, "200 none"},
	})
	checkSpanRows(t, []spanRows{
		{"an earlier one, after its gap", start + "1 set #1.hp=9; @ana apply #1.hp=9\n3 tick; @ana gap; set #1.hp=100" + end, "121-270 stale-value since 90: 9, 100"},
		{"an earlier one, over a wrong one", start + "1 set #1.hp=9; @ana apply #1.hp=7\n3 tick; @ana set #1.hp=100" + end, "30-89 wrong-value since 30: 9, 7; 121-270 client-write since 90: 9, 100"},
		{"a write stays one when it is nudged", declare(`{"hp":{"tolerance":1}}`) + start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 tick; @ana set #1.hp=100; set #1.hp=100.5" + end,
			"91-270 client-write since 60: 9, 100.5"},
		{"a prediction that is stated again after it was applied", declare(`{"hp":{"predicted":true}}`) + start + "1 tick; @ana set #1.hp=100\n2 set #1.hp=9" + end, "91-270 stale-value since 60: 9, 100"},
	})
}

func TestWhatAMirrorKeepsAndForgets(t *testing.T) {
	const away = "1 hold #1 reason=irrelevant\n"
	checkSpanRows(t, []spanRows{
		{"a client that was there lacks the first", start + "1 spawn #2 class=Pawn; set #2.hp=5\n1.2 set #2.hp=6\n1.5 tick; @ana spawn #2" + end, "61-270 stale-value since 30: 5, -"},
		{"a form that was sent stands for the value after a release", start + away + "2 set #1.hp=walking; send #1.hp=3 to=ana; @ana apply #1.hp=3\n4 release #1" + end, ""},
		{"a first write that follows a gap", start + "1 tick; @ana gap\n2 set #1.mp=1\n6 set #1.mp=2; @ana apply #1.mp=2" + end, "91-179 stale-value since 60: 1, -"},
		{"a span ends with its actor", start + "1 set #1.hp=9\n4 destroy #1" + end, "61-119 stale-value since 30: 9, 100"},
		{"a removal of what the server never had", start + "1 unset #1.mp; @ana apply #1.mp=2" + end, ""},
		{"an owner's authority ends with the life", declare(`{"hp":{"authority":"owner"}}`) + start + "0.1 owner #1 client=ana\n1 tick; @ana set #1.hp=9\n2 destroy #1; @ana destroy #1\n" +
			"3 spawn #1 class=Pawn; set #1.hp=5; @ana spawn #1; apply #1.hp=5\n4 set #1.hp=9" + end, "151-270 stale-value since 120: 9, 5"},
	})
}

func TestTheFirstChangeThatAClientLacks(t *testing.T) {
	const replaced, away = start + "1 set #1.hp=9; @ana apply #1.hp=9\n", "1 hold #1 reason=irrelevant\n"
	const pair = start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n"
	for _, c := range []judged{
		{"a release keeps the first change missed", start + away + "2 set #1.hp=9\n3 set #1.hp=8\n4 release #1" + end, "130 since 60"},
		{"also of a client with no value", start + away + "2 set #1.mp=9\n3 set #1.mp=8\n4 release #1\n7 tick; @ana apply #1.mp=8" + end, "130 #1.mp since 60"},
		{"a wrong value from out of range lacks the latest", start + away + "2 set #1.hp=9; @ana apply #1.hp=7\n4 release #1" + end, "130 since 60"},
		{"a new copy lacks the latest", start + "1 unset #1.hp\n1.1 set #1.hp=9\n1.2 set #1.hp=8; @ana destroy #1\n3 tick; @ana spawn #1" + end, "100 since 36"},
		{"an earlier value after the client's gap", replaced + "3 tick; @ana gap; apply #1.hp=100" + end, "100 since 30"},
		{"an earlier value in a poll", replaced + "3 tick; @ana sample #1.hp=100\n5 tick; @ana sample #1.hp=100" + end, "100 since 30"},
		{"the server went back, and never sent that", start + "1 set #1.hp=9; send #1.hp to=ana\n1.1 set #1.hp=100\n1.3 tick; @ana apply #1.hp=9" + end, "45 since 33"},
		{"but none from before the default was last left", declare(`{"hp":{"default":0}}`) + start + "1 set #1.hp=0; @ana apply #1.hp=0\n2 set #1.hp=8; @ana apply #1.hp=8\n3 join client=bo\n" +
			"3.5 tick; @bo spawn #1\n6 tick; @bo apply #1.hp=8" + endBo, "100 @bo since 60"},
		{"a joiner lacks the value as of its join", start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 set #1.hp=8; @ana apply #1.hp=8\n3 join client=bo\n3.2 set #1.hp=7; @ana apply #1.hp=7\n" +
			"3.3 set #1.hp=6; @ana apply #1.hp=6\n3.5 tick; @bo spawn #1\n6 tick; @bo apply #1.hp=6; @ana apply #1.hp=6" + endBo, "110 @bo since 60"},
		{"an earlier value that is applied", replaced + "3 tick; @ana apply #1.hp=100" + end, "100 since 90"},
		{"an earlier value, of a property that is no longer sent", start + "1 set #1.hp=9; @ana apply #1.hp=9\n2 set #1.hp=8\n2.1 tick; @ana apply #1.hp=9" + end, "70 since 60"},
		{"an owner's value that the server has yet to relay", declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0.1 owner #1 client=bo\n0.5 send #1.hp to=ana\n" +
			"1 tick; @bo set #1.hp=9; @ana apply #1.hp=9\n2 tick; @bo set #1.hp=8; @ana apply #1.hp=8\n3 tick; @ana apply #1.hp=9" + endBo, "100 since 90"},
		{"an update that was overtaken", wired + "1 set #1.hp=9\n1.1 set #1.hp=8; packet to=ana seq=1 bits=9; send #1.hp to=ana; @ana apply #1.hp=8 seq=1\n1.3 tick; @ana apply #1.hp=9" + end, "45 since 39"},
		{"a former owner's write of an earlier value", declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0.1 owner #1 client=ana\n1 tick; @ana set #1.hp=9\n2 owner #1 client=bo\n" +
			"2.2 tick; @bo set #1.hp=8\n2.5 tick; @ana set #1.hp=100" + endBo, "80 since 30"},
		{"a joiner that is told of the actor later", replaced + "2 join client=bo\n2.2 set #1.hp=8; @ana apply #1.hp=8\n2.5 tick; @bo spawn #1\n6 tick; @bo apply #1.hp=8; @ana apply #1.hp=8" + endBo, "80 @bo since 30"},
		{"a value from the server's gap", start + "1 gap\n1.5 set #1.hp=8\n1.9 tick; @ana apply #1.hp=9" + end, "60 since 45"},
		{"a value from before the server's gap", start + "1 gap\n1.5 set #1.hp=8\n1.6 set #1.hp=7\n1.7 hold #1 reason=fog\n1.8 release #1" + end, "60 since 45"},
		{"an earlier value, written and then released", replaced + "2 set #1.hp=8; @ana apply #1.hp=8\n2.5 hold #1 reason=fog; @ana apply #1.hp=7\n3 tick; @ana set #1.hp=100\n4 release #1" + end, "130 since 90"},
		{"a part that is written over a whole", pair + "1 set #1.hp=[2,2]\n1.2 set #1.hp=3 path=[1]\n1.3 tick; @ana apply #1.hp=[2,2]" + end, "45 since 36"},
		{"a part, in the form that it was sent in", pair + "1 set #1.hp=up path=[0]; send #1.hp=7 path=[0] to=ana\n1.2 set #1.hp=3 path=[0]\n1.3 tick; @ana apply #1.hp=[7,1]" + end, "45 since 36"},
		{"a value that was sent in another form", start + "1 set #1.hp=9\n1.2 set #1.hp=120\n1.3 send #1.hp=110 to=ana\n1.4 tick; @ana apply #1.hp=9" + end, "45 since 36"},
		{"text that was", start + "1 set #1.hp=up\n1.2 set #1.hp=down\n1.3 send #1.hp=d to=ana\n1.4 tick; @ana apply #1.hp=up" + end, "45 since 36"},
		{"a fraction on the way to a value that was", start + "1 set #1.hp=9\n1.1 send #1.hp=7 to=ana\n1.2 tick; @ana sample #1.hp=50.5" + end, "40 since 30"},
	} {
		q, want := parseClaim(t, c.want)
		rows, err := NewSeeker(fixture.Open(t, fixture.Script(c.script))).At(t.Context(), q.Tick, Scope{Client: q.Client, Actor: q.Actor})
		must(t, err)
		got := "no row"
		for _, row := range rows {
			if row.Prop == q.Prop {
				got = fmt.Sprintf("%s since %d", row.Verdict, row.Since.V)
			}
		}
		if got != "lagging "+want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestAClientWithAnotherClockRaisesNoAlarm(t *testing.T) {
	for name, script := range map[string]string{
		"a value that it never gets":  start + "1 set #1.hp=9",
		"one that it has long before": start + "1 tick; @ana apply #1.hp=9\n5 set #1.hp=9",
		"a write of an earlier one":   start + "1 set #1.hp=9; @ana apply #1.hp=9\n3 tick; @ana set #1.hp=100",
	} {
		index, err := Survey(t.Context(), fixture.Open(t, fixture.Script(script+end), "ana"), Scope{}, nil)
		must(t, err)
		if len(index.Spans) > 0 {
			t.Errorf("%s: %+v", name, index.Spans)
		}
	}
}
