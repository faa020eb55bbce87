package diff

import "testing"

func TestWhenTwoValuesAreTheSame(t *testing.T) {
	gets := func(written, applied string) string {
		return start + "1 set #1.hp=" + written + "; @ana apply #1.hp=" + applied + end
	}
	const same, other = "200 equal", "200 diverged wrong-value"
	tolerant := declare(`{"hp":{"tolerance":0.5}}`)
	checkVerdicts(t, []judged{
		{"keys in another order", gets(`{"a":1,"b":2}`, `{"b":2,"a":1}`), same},
		{"an integer and a float", gets("1", "1.0"), same},
		{"NaN", gets("NaN", "NaN"), same},
		{"at the tolerance", tolerant + gets("7.0", "7.5"), same},
		{"past the tolerance", tolerant + gets("7.0", "7.51"), other},
		{"integers within a tolerance", declare(`{"hp":{"tolerance":2}}`) + gets("7", "9"), same},
		{"rounded to float32", gets("16777217.0", "16777216"), same},
		{"integers that share a float32", gets("16777217", "16777216"), other},
	})
}

func TestValuesOnTheWire(t *testing.T) {
	sends := func(written, wire string) string {
		return start + "1 set #1.hp=" + written + "; send #1.hp=" + wire + " to=ana; @ana apply #1.hp=" + wire + "\n"
	}
	rounds := sends("50.26", "50.3")
	checkVerdicts(t, []judged{
		{"a change within the rounding shown", rounds + "2 set #1.hp=50.34" + end, "200 equal"},
		{"a change past it", rounds + "2 set #1.hp=50.36" + end, "200 stale never-sent"},
		{"a declared tolerance stands in its place", declare(`{"hp":{"tolerance":0.02}}`) + sends("50.29", "50.3") + "2 set #1.hp=50.34" + end, "200 stale never-sent"},
		{"another property's rounding", rounds + "2 set #1.mp=5.34; @ana apply #1.mp=5.3" + end, "200 #1.mp diverged wrong-value"},
		{"rounding to no grid", sends("50.26", "50.2537") + "2 set #1.hp=50.27" + end, "200 stale never-sent"},
		{"a clamp is not rounding", sends("120.5", "90") + "2 set #1.hp=91.5" + end, "45 equal; 200 stale never-sent"},
		{"a value sent in place of the one written", sends("walking", "3") + end, "200 equal"},
		{"which the client has already", sends("walking", "3") + "2 set #1.hp=strolling; send #1.hp=3 to=ana" + end, "200 equal"},
		{"which it has yet to get", start + "1 set #1.hp=walking; send #1.hp=3 to=ana" + end, "200 stale stale-value"},
		{"a wrapped value that it happens to have", start + "1 set #1.hp=356; send #1.hp=100 to=ana" + end, "200 stale stale-value"},
		{"which the client took before the send was logged", start + "1 set #1.hp=walking; @ana apply #1.hp=3\n1.1 send #1.hp=3 to=ana" + end, "30 equal; 200 equal"},
		{"a part sent in place of the one written", start + `1 set #1.hp={"a":"walking","b":1}; send #1.hp=3 path=["a"] to=ana; @ana apply #1.hp={"a":3,"b":1}` + end, "200 equal"},
		{"a send past the tolerance", declare(`{"hp":{"tolerance":0.1}}`) + sends("50.4", "50") + end, "200 diverged lossy-send"},
		{"text in place of a number is no loss", declare(`{"hp":{"tolerance":0.1}}`) + sends("50", "half") + end, "200 equal"},
		{"nor a number in place of text", declare(`{"hp":{"tolerance":0.1}}`) + sends("half", "50") + end, "200 equal"},
		{"nor a shift by a multiple of 256", sends("300", "556") + end, "200 equal"},
		{"nor one far below zero", sends("24", "-1000") + end, "200 equal"},
		{"each client's own form", start + withBo + "1 set #1.hp=walking; send #1.hp=3 to=bo; send #1.hp=4 to=ana; @ana apply #1.hp=4" + endBo, "200 equal"},
		{"a whole number shows no rounding", sends("50", "50.4") + "2 set #1.hp=50.6" + end, "200 stale never-sent"},
		{"rounding is by less than one", sends("50.7", "50") + "2 set #1.hp=50.8" + end, "200 stale never-sent"},
		{"a wrap at 16 bits", sends("70000", "4464") + end, "200 diverged lossy-send"},
		{"a wrap at 5 bits", sends("35", "3") + end, "200 diverged lossy-send"},
		{"a wrap to zero", sends("32", "0") + end, "200 diverged lossy-send"},
		{"a whole float that wraps", sends("300.0", "44") + end, "200 diverged lossy-send"},
		{"a whole float at an odd width is no wrap", sends("35.0", "3") + end, "200 equal"},
		{"rounding down to zero is no wrap", sends("24", "0") + end, "200 equal"},
		{"nor is it from 8", sends("8", "0") + end, "200 equal"},
		{"a fraction is no wrap", sends("300.5", "44") + end, "200 equal"},
	})
}

func TestTheOldestPartDecides(t *testing.T) {
	const bag = start + `0.1 set #1.hp={"a":1,"b":1}; @ana apply #1.hp={"a":1,"b":1}` + "\n"
	const whole = bag + `1 set #1.hp={"a":2,"b":1}
		1.5 set #1.hp={"a":2,"b":2}
`
	const parts = bag + `1 set #1.hp=2 path=["a"]
		1.5 set #1.hp=2 path=["b"]
`
	checkVerdicts(t, []judged{
		{"a mixture that the server never held", whole + `1.6 tick; @ana apply #1.hp={"a":1,"b":2}` + end, "60 lagging; 61 stale stale-value"},
		{"the newer part arrives", parts + `1.6 tick; @ana apply #1.hp=2 path=["b"]` + end, "60 lagging; 61 stale stale-value"},
		{"the older part arrives", parts + `1.6 tick; @ana apply #1.hp=2 path=["a"]` + end, "75 lagging; 76 stale stale-value"},
		{"both arrive", parts + `1.6 tick; @ana apply #1.hp=2 path=["b"]; apply #1.hp=2 path=["a"]` + end, "200 equal"},
		{"one part is foreign", parts + `1.6 tick; @ana apply #1.hp=7 path=["b"]; apply #1.hp=2 path=["a"]` + end, "48 diverged wrong-value"},
		{"the server puts one part back", parts + `1.6 set #1.hp=1 path=["a"]` + end, "75 lagging; 76 stale stale-value"},
		{"the server puts both back", parts + `1.6 set #1.hp=1 path=["a"]; set #1.hp=1 path=["b"]` + end, "200 equal"},
		{"a part that has yet to arrive", bag + `1 set #1.hp=2 path=["c"]; set #1.hp=2 path=["b"]; @ana apply #1.hp=2 path=["b"]` + end, "60 lagging; 61 stale stale-value"},
		{"a part after the client's gap", parts + `1.6 tick; @ana gap; apply #1.hp=2 path=["a"]` + end, "200 unknown gap on the client"},
	})
}

func TestANullForAReference(t *testing.T) {
	const refers = start + `1 spawn #2; set #1.hp={"$actor":2}` + "\n"
	const waits = "200 withheld refers to an actor that had not arrived"
	checkVerdicts(t, []judged{
		{"to an actor that the client lacks", refers + "1.1 tick; @ana apply #1.hp=null" + end, waits},
		{"to one that arrives at that moment", refers + "1.1 tick; @ana spawn #2; apply #1.hp=null" + end, waits},
		{"to one that nobody reports", start + `1 set #1.hp={"$actor":9}; @ana apply #1.hp=null` + end, waits},
		{"to one that the client has", refers + "1.1 tick; @ana spawn #2\n1.2 tick; @ana apply #1.hp=null" + end, "36 diverged wrong-value"},
		{"beside a part that is out of date", start + `0.1 set #1.hp=[0,1]; @ana apply #1.hp=[0,1]
			1 set #1.hp=[{"$actor":9},2]; @ana apply #1.hp=[null,1]` + end, "45 lagging"},
		{"only a null", refers + "1.1 tick; @ana apply #1.hp=0" + end, "200 diverged wrong-value"},
		{"only for a reference", start + "1 set #1.hp=9; @ana apply #1.hp=null" + end, "200 diverged wrong-value"},
		{"until the server's value changes", refers + "1.1 tick; @ana apply #1.hp=null\n2 set #1.hp=7" + end, "200 stale stale-value"},
	})
}

func TestAViewThatOneClientIsSent(t *testing.T) {
	const filled = start + withBo + `1 set #1.hp={"a":1}; send #1.hp to=ana; @ana apply #1.hp={"a":1}` + "\n" + `1.1 set #1.hp=2 path=["b"]` + "\n"
	const anasView, bosView = `hold #1.hp to=ana reason=condition; send #1.hp={"a":1} to=ana`, `hold #1.hp to=bo reason=condition; send #1.hp={"b":2} to=bo`
	checkVerdicts(t, []judged{
		{"that it had already", filled + "1.1 " + anasView + "\n1.1 " + bosView + endBo, "200 withheld condition"},
		{"that it then applies", filled + "1.1 " + anasView + "\n1.1 " + bosView + `; @bo apply #1.hp={"b":2}` + endBo, "200 @bo withheld condition"},
		{"does not excuse another client", filled + "1.1 " + anasView + `; @bo apply #1.hp={"a":1}` + endBo, "200 @bo stale never-sent"},
		{"until the hold ends", filled + "1.1 " + anasView + "\n1.1 " + bosView + "\n3 release #1.hp to=ana" + endBo, "89 withheld condition; 200 stale never-sent"},
	})
}
