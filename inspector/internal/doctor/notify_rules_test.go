package doctor

import (
	"strings"
	"testing"
)

// notified is a match in which ana has shown that she reports the notify of hp.
const notified = `0 class class=Pawn props={"hp":{"notify":"changed"},"mp":{"notify":"changed"},"foe":{"notify":"changed"}}
` + viewed + "0.05 @ana notify #1.hp\n0.2 set #1.hp=99\n0.25 @ana apply #1.hp=99; notify #1.hp\n"

func TestRulesOfNotifySkipped(t *testing.T) {
	const (
		skipped = "warning notify-skipped"
		change  = notified + "1 set #1.hp=5\n1.05 @ana apply #1.hp=5"
		twice   = notified + "1 set #1.hp=5\n1.03 set #1.hp=6\n1.1 @ana apply #1.hp=5"
		told    = "0 @ana reports kinds=[\"notify\"]\n"
		// other shows that ana reports notifies.
		other = "0.1 @ana notify #1.other\n"
	)
	defaults := func(value string) string {
		return declare(`{"hp":{"notify":"changed","default":` + value + `},"bag":{"notify":"changed","default":[]}}`)
	}
	const later, element = "2 set #1.hp=5\n2.05 @ana apply #1.hp=5\n", "3 set #1.bag=1 path=[0]\n3.05 @ana apply #1.bag=1 path=[0]\n"
	runRows(t, []ruled{
		{"no notify", change + end, skipped, "from 99 to 5...[tick 30: apply on ana; ana reports this notify at other times]"},
		{"a notify within 1 s", change + "; 2 notify #1.hp" + end, "", ""},
		{"a notify after it", change + "; 2.1 notify #1.hp" + end, skipped, ""},
		{"1 s from the latest change", notified + "1 set #1.hp=5\n1.2 @ana apply #1.hp=5; 2.15 notify #1.hp" + end, "", ""},
		{"a notify logged just before its apply", notified + "1 set #1.hp=5\n1.05 @ana notify #1.hp; apply #1.hp=5" + end, "", ""},
		{"one logged longer before", notified + "1 set #1.hp=5\n1.048 @ana notify #1.hp; 1.05 apply #1.hp=5" + end, skipped, ""},
		{"a notify that was the last change's", twice + "; notify #1.hp; apply #1.hp=6" + end, skipped, "from 5 to 6"},
		{"one notify for two changes in 250 ms", twice + "; 1.34 apply #1.hp=6; notify #1.hp" + end, "", ""},
		{"for two further apart", twice + "; 1.36 apply #1.hp=6; notify #1.hp" + end, skipped, "from 99 to 5"},
		{"none for either", twice + "; 1.2 apply #1.hp=6" + end, skipped, "from 99 to 5"},
		{"an apply that changes nothing", notified + "1 @ana apply #1.hp=99" + end, "", ""},
		{"a property with no notify", told + viewed + later + end, "", ""},
		{"a removal", notified + "1 unset #1.hp\n1.05 @ana unset #1.hp applied=true" + end, skipped, ""},
		{"the client's own removal", notified + "1 unset #1.hp\n1.05 @ana unset #1.hp" + end, "", ""},
		{"an owner's write, applied on the server", notified + "1 apply #1.hp=5 from=ana; notify #1.hp\n1.05 @ana apply #1.hp=5; notify #1.hp" + end, "", ""},
		{"the actor goes first", change + "; 1.1 destroy #1" + end, "", ""},
		{"the client leaves first", change + "\n1.5 leave client=ana" + end, "", ""},
		{"the recording ends first", change + "; 2 mark text=end", "", ""},
		{"a change that a gap hid", notified + "1 set #1.hp=5\n1.5 @ana gap; 2 apply #1.hp=5" + end, "", ""},
		{"a reference that has not resolved", notified + "1 spawn #2 class=Gun; hold #2 reason=irrelevant; set #1.hp={\"$actor\":2}\n1.05 @ana apply #1.hp={\"$actor\":2}" + end, "", ""},
		{"a first value, with no default", declare(`{"hp":{"notify":"changed"}}`) + told + viewed + end, "", ""},
		{"a first value that is the default", defaults("100") + told + viewed + end, "", ""},
		{"a first value that differs", defaults("0") + told + viewed + end, skipped + " (initial)", "with the actor's spawn; ana says that it reports every notify"},
		{"a first value restated after a gap", defaults("0") + told + "0 tick t=0; spawn #1 class=Pawn\n1 @ana gap; spawn #1; apply #1.hp=5" + end, "", ""},
		{"a first value long after the spawn", defaults("100") + told + "0 tick t=0; spawn #1 class=Pawn\n0.05 @ana spawn #1\n" + later + end, skipped, ""},
		{"a second value soon after the spawn", defaults("100") + told + viewed + "0.1 set #1.hp=5\n0.15 @ana apply #1.hp=5" + end, skipped, ""},
		{"a client that reports no notifies", defaults("100") + viewed + later + end, "", ""},
		{"one that reports only others", defaults("100") + viewed + other + later + end, "hint notify-skipped", "reports other notifies, and never this one"},
		{"a notify that never runs is not about the spawn", defaults("0") + viewed + other + later + end, "hint notify-skipped", ""},
		{"another property's is", defaults("100") + viewed + other + later + element + end, "hint notify-skipped, hint notify-skipped (element)", ""},
		{"proved causes stay apart", defaults("0") + told + viewed + later + end, skipped + " (initial), " + skipped, ""},
		{"so do two causes of a hint", defaults("0") + viewed + other + "0.1 set #1.bag=[7]\n0.15 @ana apply #1.bag=[7]\n" + element + end,
			"hint notify-skipped (initial), hint notify-skipped (initial), hint notify-skipped (element)", ""},
		{"a hint on two clients", defaults("100") + viewed + withBo + other + later + "2.05 @bo notify #1.other; apply #1.hp=5" + endBo, "hint notify-skipped x2", ""},
	})
}

func TestRulesOfUnresolvedRef(t *testing.T) {
	const (
		unresolved = "warning unresolved-ref"
		gun        = notified + "1 spawn #2 class=Gun; "
		early      = gun + "set #1.foe={\"$actor\":2}\n1.05 @ana apply #1.foe={\"$actor\":2}; notify #1.foe"
		give       = "call #1:Give id=1 kind=multicast args=[{\"$actor\":2}]\n1.05 @ana exec #1:Give id=1"
		spawns     = "; 1.3 spawn #2"
	)
	runRows(t, []ruled{
		{"a notify before the spawn", early + spawns + end, unresolved, "The notify of Pawn[1].foe ran on ana at tick 30 with a reference to Gun[2], which spawned there only 250 ms later"},
		{"that was given null", gun + "set #1.foe={\"$actor\":2}\n1.05 @ana apply #1.foe=null; notify #1.foe" + spawns + "; apply #1.foe={\"$actor\":2}; 1.31 notify #1.other" + end,
			unresolved + ", warning notify-skipped", ""},
		{"another notify follows", early + spawns + "; notify #1.foe" + end, "", ""},
		{"the target had spawned", gun + "set #1.foe={\"$actor\":2}\n1.05 @ana spawn #2; apply #1.foe={\"$actor\":2}; notify #1.foe; 1.2 destroy #2" + spawns + end, "", ""},
		{"it was there all along", early + "; 1.3 sample #2.x=1" + end, "", ""},
		{"the holder goes first", early + "; 1.2 destroy #1" + spawns + end, "", ""},
		{"the client leaves", early + spawns + "\n1.5 leave client=ana" + end, "", ""},
		{"a call's arguments", gun + give + spawns + end, unresolved, "The call Pawn[1].Give"},
		{"a notify on its actor follows", gun + give + spawns + "; notify #1.foe" + end, "", ""},
		{"a call's reference to an irrelevant actor", gun + "hold #2 reason=irrelevant; " + give + spawns + end, "", ""},
		{"to a destroyed one", notified + "0.5 spawn #2 class=Gun\n1 destroy #2; " + give + spawns + "; destroy #2" + end, "", ""},
		{"to one that is never reported", notified + "1 " + give + end, "", ""},
		{"a client that reports no spawns owes its notify", declare(`{"foe":{"notify":"changed","default":0}}`) +
			"0 tick t=0; spawn #1 class=Pawn; spawn #2; @ana reports kinds=[\"notify\"]\n1 set #1.foe={\"$actor\":2}\n1.05 @ana apply #1.foe={\"$actor\":2}" + end, "warning notify-skipped (initial)", ""},
	})
}

func TestRulesOfSkippedValue(t *testing.T) {
	const skipped = "hint skipped-value"
	// passing has the server go through one value to another, of which ana gets only the last.
	passing := func(first, between, last string) string {
		return notified + "1 set #1.mp=" + first + "\n1.05 @ana apply #1.mp=" + first + "; notify #1.mp\n2 set #1.mp=" + between + "\n2.03 set #1.mp=" + last +
			"\n2.1 @ana apply #1.mp=" + last + "; notify #1.mp"
	}
	const twice = "2 set #1.hp=5\n2.03 set #1.hp=6\n"
	const got = "2.1 @ana apply #1.hp=6; notify #1.hp"
	counting := func(from float64) string {
		return steps(5, from, 0.1, "%[1] set #1.hp=2%[2]\n%[3] @ana apply #1.hp=2%[2]; notify #1.hp")
	}
	runRows(t, []ruled{
		{"a state", passing("idle", "jump", "fall") + end, skipped, `was "jump" from tick 60 and went on to "fall"`},
		{"a count", passing("1", "2", "3") + end, skipped, ""},
		{"a quantity", passing("1.5", "2.5", "3.5") + end, "", ""},
		{"a list", passing("[1]", "[2]", "[3]") + end, "", ""},
		{"a part of one", passing("[1]", "2 path=[0]", "3 path=[0]") + end, "", ""},
		{"a quantity that goes back", passing("1.5", "2.5", "1.5") + end, skipped, "went back to 1.5"},
		{"a property with no notify", viewed + twice + got + end, "", ""},
		{"each value arrives", notified + twice + "2.05 @ana apply #1.hp=5; notify #1.hp\n" + got + end, "", ""},
		{"a removal that arrives", strings.Replace(passing("[1,2]", "[1]", "[1,2]"), "2.1 @ana", "2.1 @ana unset #1.mp path=[1] applied=true;", 1) + end, "", ""},
		{"no value between", notified + "2 unset #1.hp\n2.03 set #1.hp=6\n" + got + end, "", ""},
		{"the client only works it out", notified + twice + "2.05 @ana set #1.hp=5\n" + got + end, skipped, ""},
		{"written twice over", notified + "2 set #1.hp=5\n" + twice + got + end, skipped, ""},
		{"each has its own allowance", notified + twice + got + "\n2.9 set #1.hp=7\n2.93 set #1.hp=8\n3.2 @ana apply #1.hp=7; notify #1.hp; apply #1.hp=8; notify #1.hp" + end, skipped, ""},
		{"a value that has been changing all the time", notified + counting(1.5) + twice + got + "\n2.7 set #1.hp=7\n2.75 @ana apply #1.hp=7; notify #1.hp" + end, "", ""},
		{"that goes on to", notified + twice + got + "\n" + counting(2.2) + end, "", ""},
		{"that goes back, and then on", notified + "2 set #1.hp=5\n2.03 set #1.hp=99\n" + counting(2.2) + end, skipped, ""},
		{"a client that has had no value yet", notified + "2 set #1.mp=5\n2.03 set #1.mp=6\n2.1 @ana apply #1.mp=6; notify #1.mp" + end, "", ""},
		{"that has just come back", notified + "1 leave client=ana\n1.9 join client=ana\n" + twice + got + end, "", ""},
		{"that it is held from", notified + "1 hold #1.hp reason=condition\n" + twice + "2.07 release #1.hp\n" + got + end, "", ""},
		{"held while on its way", notified + twice + "2.07 hold #1 reason=irrelevant" + end, "", ""},
		{"the client's copy is replaced", notified + twice + "2.05 @ana destroy #1; spawn #1\n" + got + end, "", ""},
		{"a stale client", notified + twice + end, "error stale-value", ""},
		{"a value from before a gap", notified + "2 set #1.hp=5\n2.03 gap; set #1.hp=6\n" + got + end, "", ""},
		{"as the recording ends", notified + twice + got, "", ""},
	})
}
