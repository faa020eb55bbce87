package doctor

import (
	"fmt"
	"strings"
	"testing"
)

func TestRulesOfRedundantSend(t *testing.T) {
	const (
		hint  = "hint redundant-send"
		again = "\n2 send #1.hp to=ana bits=40" + end
		// sent has no packets, and so no losses.
		sent = viewed + "1 set #1.hp=5; send #1.hp to=ana\n1.05 @ana apply #1.hp=5\n"
		// unanswered leaves the fate of packet 1 open.
		unanswered = "0 tick t=0; join client=ana; set #1.hp=5\n1 packet to=ana seq=1 bits=99; send #1.hp to=ana\n1.2 packet to=ana seq=2 bits=99; send #1.hp to=ana\n"
		spawned    = viewed + "1 spawn #2 class=Pawn; set #2.hp=5; send #2 what=spawn to=ana; send #2.hp to=ana\n1.05 @ana spawn #2; apply #2.hp=5\n"
		bag        = "0 tick t=0; join client=ana; set #1.bag=[1,1]\n"
	)
	runRows(t, []ruled{
		{"sent again", sent + again, hint, "1 such send wasted 40 bits"},
		{"with no size", sent + "1.1 send #1.hp to=ana" + end, hint, "of unreported size"},
		{"twice in the first tick", "0 tick t=0; set #1.hp=5; send #1.hp to=ana; send #1.hp to=ana", hint, ""},
		{"changed", sent + "2 set #1.hp=6; send #1.hp to=ana\n2.05 @ana apply #1.hp=6" + end, "", ""},
		{"an engine's own replay", `match v=1 meta={"source":"replay"}` + "\n" + sent + again, "", ""},
		{"a value that the server never reports", sent + "1 send #1.mp to=ana\n2 send #1.mp to=ana" + end, "", ""},
		{"a value that is only polled", "0 tick t=0; sample #1.hp=5\n1 send #1.hp to=ana" + again, "", ""},
		{"a gap of the server's", sent + "1.5 gap" + again, "", ""},
		{"a gap, and the value restated", sent + "1.5 gap; set #1.hp=5" + again, "", ""},
		{"in a snapshot", sent + "2 send what=snapshot to=ana" + again, "", ""},
		{"after a snapshot", sent + "1.5 send what=snapshot to=ana" + again, hint, ""},
		{"in another spawn", sent + "2 send #1 what=spawn to=ana" + again, "", ""},
		{"beside the spawn of an actor that is not reported", sent + "2 send #9 what=spawn to=ana" + again, hint, ""},
		{"beside an item of the game's own", sent + "2 send #1 what=header to=ana" + again, hint, ""},
		{"in the first update after a spawn", spawned + "1.23 send #2.hp to=ana" + end, "", ""},
		{"longer after a spawn", spawned + "1.27 send #2.hp to=ana" + end, hint, ""},
		{"to a client that came back", sent + "1.3 leave client=ana\n1.6 join client=ana" + again, "", ""},
		{"after a drop", sent + "1.5 drop #1.hp to=ana reason=saturated" + again, "", ""},
		{"relevant again", sent + "1.3 hold #1 to=ana reason=irrelevant\n1.6 release #1 to=ana" + again, "", ""},
		{"relevant again to everyone", sent + "1.3 hold #1 reason=irrelevant\n1.6 release #1" + again, "", ""},
		{"relevant again to another", sent + "1.3 hold #1 to=bo reason=irrelevant\n1.6 release #1 to=bo" + again, hint, ""},
		{"another view of a held property", sent + "1.5 hold #1.hp to=ana reason=condition" + again, "", ""},
		{"after a loss", sent + "1.5 lost to=ana seq=7" + again, "", ""},
		{"before a loss is known", unanswered + "3 lost to=ana seq=1" + end, "", ""},
		{"a loss that only the client shows", unanswered + "1.25 @ana recv from=server seq=2" + end, "", ""},
		{"before the acknowledgement", unanswered + "1.3 ack to=ana seq=1" + end, hint, ""},
		{"as the recording ends", unanswered, hint, ""},
		{"the same part", bag + "1 send #1.bag path=[0] to=ana\n2 send #1.bag path=[0] to=ana", hint, ""},
		{"another part", bag + "1 send #1.bag path=[0] to=ana; send #1.bag path=[1] to=ana", "", ""},
		{"the whole, a part and the whole", bag + "1 send #1.bag to=ana\n2 send #1.bag path=[0] to=ana\n3 send #1.bag to=ana", "", ""},
	})
}

// sizesFrom lists n sizes, step apart.
func sizesFrom(n, first, step int) (sizes []int) {
	for i := range n {
		sizes = append(sizes, first+i*step)
	}
	return sizes
}

// sendsOf repeats a line ten times a second, with %[1] its count and %[2] each size.
func sendsOf(line string, sizes ...[]int) string {
	script, i := "0 tick t=0; join client=ana; spawn #1 class=Pawn\n", 0
	for _, part := range sizes {
		for _, bits := range part {
			i++
			script += fmt.Sprintf("%f %s\n", float64(i)/10, strings.NewReplacer("%[1]", fmt.Sprint(i), "%[2]", fmt.Sprint(bits)).Replace(line))
		}
	}
	return script
}

func TestRulesOfRisingTraffic(t *testing.T) {
	const grew, log = "warning traffic-growth", "set #1.log=%[1]; send #1.log to=ana bits=%[2]"
	growing := sizesFrom(20, 100, 50)
	// writing changes some of a list's values for each send.
	writing := func(changed, of int) string {
		return sendsOf("set #1.log=["+strings.Repeat("%[1],", changed)+strings.Repeat("0,", of-changed-1)+"0]; send #1.log to=ana bits=%[2]", growing)
	}
	runRows(t, []ruled{
		{"twenty sends", sendsOf(log, growing), grew, "from 100 bit...at tick 3 to ... at tick 60, over 20 sends. ["},
		{"nineteen", sendsOf(log, sizesFrom(19, 100, 60)), "", ""},
		{"it goes on", sendsOf(log, sizesFrom(40, 100, 50)), grew, "It went on to"},
		{"it is emptied, and grows again", sendsOf(log, growing, sizesFrom(19, 100, 90)), grew, "over 20 sends. ["},
		{"it begins late", sendsOf(log, sizesFrom(30, 100, 0), growing), grew, "at tick 93 to"},
		{"to five times", sendsOf(log, sizesFrom(21, 300, 60)), grew, ""},
		{"to just under", sendsOf(log, sizesFrom(21, 301, 60)), "", ""},
		{"past a kilobit", sendsOf(log, sizesFrom(21, 101, 45)), grew, ""},
		{"to a kilobit", sendsOf(log, sizesFrom(21, 100, 45)), "", ""},
		{"ten rises", sendsOf(log, sizesFrom(11, 100, 120), sizesFrom(10, 1300, 0)), grew, ""},
		{"nine rises", sendsOf(log, sizesFrom(10, 100, 120), sizesFrom(11, 1180, 0)), "", ""},
		{"a rise by half", sendsOf(log, sizesFrom(11, 100, 50), sizesFrom(10, 900, 50)), grew, ""},
		{"a rise by more", sendsOf(log, sizesFrom(11, 100, 50), sizesFrom(10, 901, 50)), "", ""},
		{"a small size rises by 200 bits", sendsOf(log, []int{100}, sizesFrom(19, 300, 50)), grew, ""},
		{"by 201", sendsOf(log, []int{100}, sizesFrom(19, 301, 50)), "", ""},
		{"a fall by a fifth", sendsOf(log, sizesFrom(11, 100, 50), []int{480}, sizesFrom(10, 650, 50)), grew, ""},
		{"a fall by more", sendsOf(log, sizesFrom(11, 100, 50), []int{479}, sizesFrom(10, 650, 50)), "", ""},
		{"writes of eight values", writing(8, 10), grew, ""},
		{"of nine", writing(9, 10), "", ""},
		{"of a fifth", writing(10, 50), grew, ""},
		{"of more", writing(10, 49), "", ""},
		{"a large write once its sends have 500 bits", strings.Replace(writing(1, 10), "[9,0,0,0,0,0,0,0,0,0]", "[9,1,1,1,1,1,1,1,1,1]", 1), "", ""},
		{"the same a send earlier", strings.Replace(writing(1, 10), "[8,0,0,0,0,0,0,0,0,0]", "[8,1,1,1,1,1,1,1,1,1]", 1), grew, ""},
		{"a client's own large writes", sendsOf(log+"; @ana set #1.log=["+strings.Repeat("%[1],", 20)+"0]", growing), grew, ""},
		{"one change to two clients counts once", sendsOf(log+"; send #1.log to=bo bits=%[2]", sizesFrom(19, 100, 60)), "", ""},
		{"the whole, to a client that lacks the actor", "0 @ana reports kinds=[\"spawn\"]\n" + sendsOf(log, growing), "", ""},
		{"the same with the actor", sendsOf(log+"; @ana spawn #1", sizesFrom(21, 50, 50)), grew, ""},
		{"a call", sendsOf("send #1:Sync to=ana bits=%[2]", growing), grew, "Pawn[1].Sync"},
		{"calls on different actors", sendsOf("spawn #a%[1] class=Pawn; send #a%[1]:Sync to=ana bits=%[2]", growing), "", ""},
		{"a client's message with no actor", sendsOf("@ana send #:inputs to=server bits=%[2]", growing), grew, "Each send of inputs"},
		{"sends with no size between", sendsOf("send #1:Sync to=ana; send #1:Sync to=ana bits=%[2]", growing), grew, ""},
	})
}
