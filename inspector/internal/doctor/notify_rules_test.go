package doctor

import "testing"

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
		{"the recording ends first", change + "; 1.2 mark text=end", "", ""},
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
