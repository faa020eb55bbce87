package doctor

import (
	"fmt"
	"strings"
	"testing"
)

// flipping alternates two lines n times in all, evenly from 2 s on over a length of time.
func flipping(n int, length float64, on, off string) string {
	return each(n, func(i int) string {
		return fmt.Sprintf("%f tick\n%[1]f %s", 2+length*float64(i)/float64(n-1), either(i%2 == 0, on, off))
	})
}

func TestRulesOfFlapping(t *testing.T) {
	const (
		relevancy, owner = "warning relevancy-flap x6", "warning owner-flap x6"

		hold, release = "hold #1 to=ana reason=irrelevant", "release #1 to=ana"
		gone, back    = "@ana destroy #1", "@ana spawn #1; apply #1.hp=100"
		anas, bos     = "owner #1 client=ana", "owner #1 client=bo"
	)
	runRows(t, []ruled{
		{"six holds and releases in 5 s", viewed + flipping(6, 5, hold, release), relevancy, "relevancy for ana 6 times in 5 s"},
		{"in longer", viewed + flipping(6, 5.1, hold, release), "", ""},
		{"five", viewed + flipping(5, 1, hold, release), "", ""},
		{"for everyone", viewed + flipping(6, 1, "hold #1 reason=irrelevant", "release #1"), relevancy, "relevancy 6 times"},
		{"dormancy", viewed + flipping(6, 1, "hold #1 reason=dormant", "release #1"), "", ""},
		{"the hold with which a client joins", "0 spawn #1 class=Pawn\n2 join client=ana\n" + flipping(6, 1, hold, release), "", ""},
		{"a client's spawns and destroys", viewed + flipping(6, 1, gone, back), relevancy, ""},
		{"beside the holds that cause them", viewed + flipping(4, 1, hold+"; "+gone, release+"; "+back), "", ""},
		{"a spawn that is reported twice", viewed + flipping(4, 1, gone, back+"; "+back), "", ""},
		{"a client that has left", viewed + "1 leave client=ana\n" + flipping(6, 1, gone, back), "", ""},
		{"six owners in 5 s", viewed + flipping(6, 5, anas, bos), owner, ""},
		{"over longer", viewed + flipping(6, 5.1, anas, bos), "", ""},
		{"five owners", viewed + flipping(5, 1, anas, bos), "", ""},
		{"the same owner restated", viewed + flipping(6, 1, anas, anas), "", ""},
		{"by a client's own events", viewed + flipping(6, 1, "@ana "+anas, "@ana "+bos), owner, ""},
		{"by both ends", viewed + flipping(6, 1, anas+"; @ana "+anas, bos+"; @ana "+bos), owner, ""},
	})
}

func TestRulesOfServerHitch(t *testing.T) {
	const hitch, hint = "warning server-hitch", "hint server-hitch"
	// jumping has twenty ticks with no dur, of which the tenth is followed by more lines and a jump.
	jumping := func(rate, jump float64, during string) string {
		return "join client=ana\n" + each(20, func(i int) string {
			return fmt.Sprintf("tick tick=%d t=%f", i, float64(i)/rate+either(i > 10, jump-1/rate, 0)) + either(i == 10, "\n"+during, "")
		})
	}
	const logging = "1 @ana mark text=a; 2 mark text=b"
	runRows(t, []ruled{
		{"over three periods", viewed + "1 tick dur=0.101" + end, hitch, "Tick 30 took 101 ms...of 33.3 ms. [tick 30: dur is 101 ms]"},
		{"three", viewed + "1 tick dur=0.1" + end, "", ""},
		{"in the last tick", viewed + "1 tick dur=0.2", hitch, ""},
		{"the stated tick rate", "match v=1 tick_rate=10\ntick tick=0 dur=0.29\ntick tick=1", "", ""},
		{"the rate at which ticks came", jumping(10, 0.1, "") + "tick tick=20 t=2 dur=0.29\ntick tick=21 t=2.1 dur=0.31", hitch, "Tick 21"},
		{"several", viewed + "1 tick dur=0.2\n2 tick dur=0.5" + end, hitch + " x2", "2 ticks took over three periods, the longest 500 ms."},
		{"with clients logging, and a gap", viewed + "1 tick dur=0.5\n1.4 @ana gap" + end, hitch, "dur is 500 ms"},
		{"just after clients logged", viewed + "1 tick dur=0.5\n1.4 @ana mark text=a\n1.5 tick" + end, hitch, "dur is 500 ms"},
		{"it explains a late update", wired + "1 tick dur=2; set #1.hp=9\n3 send #1.hp to=ana\n3.1 @ana apply #1.hp=9" + end, hitch, ""},
		{"but not an overtaken one", viewed + "1 set #1.hp=9\n1.1 tick dur=2\n1.1 @ana apply #1.hp=9; 1.2 apply #1.hp=100; 3.2 apply #1.hp=9" + end, "error stale-value, " + hitch, ""},
		{"the server loads", viewed + "1 tick dur=2\n3.1 phase name=playing" + end, hint, "Tick 30 took 2 s...the server was changing phase"},
		{"it loaded earlier", viewed + "0.5 phase name=playing\n1 tick dur=2" + end, hitch, ""},
		{"a client loads", viewed + "1 tick dur=2; phase client=ana name=loading; @ana phase name=loading" + end, hitch, ""},
		{"a jump of over three periods", jumping(20, 0.16, ""), hint, "the recording paused. ["},
		{"of under three", jumping(20, 0.14, ""), "", ""},
		{"of 100 ms in a fast game", jumping(120, 0.101, ""), hint, ""},
		{"of less", jumping(120, 0.099, ""), "", ""},
		{"two jumps", jumping(20, 1, "") + "tick tick=20 t=5", hint + " x2", "Time jumped 2 times"},
		{"between ticks that are not consecutive", jumping(20, 0.05, "") + "tick tick=21 t=5", "", ""},
		{"where ticks have a dur", jumping(20, 0.05, "") + "tick tick=20 t=5 dur=0.01", "", ""},
		{"a client logs through it", jumping(20, 2, logging), hitch, "Tick 10 took 2 s...while clients went on logging"},
		{"only at its start", jumping(20, 2, "1 @ana mark text=a"), hint, ""},
		{"on another clock", adrift(jumping(20, 2, logging)), hint, ""},
		{"a client's gap", jumping(20, 2, "2 @ana gap"), "", ""},
		{"an engine's own replay", `match v=1 meta={"source":"replay"}` + "\n" + jumping(20, 2, ""), "", ""},
	})
}

func TestRulesOfLoggedError(t *testing.T) {
	const (
		logged  = "warning logged-error"
		noOwner = "error rpc-no-owner"
		dropped = viewed + "1 drop #1:Use from=ana reason=no-owner"
	)
	// distinct logs n errors whose texts differ in more than numbers, and then the first again.
	distinct := func(n int) string {
		return each(n+1, func(i int) string { return fmt.Sprintf("1 mark level=error text=%c%c", 'g'+i%n/20, 'g'+i%n%20) })
	}
	runRows(t, []ruled{
		{"texts that differ in numbers", viewed + "1 mark text=slot-1 level=error\n30 @ana mark text=slot-22 level=error", logged + " x2", "The server logged an error at tick 30: slot-1. This happened 2 times."},
		{"in words", viewed + "1 mark text=slot level=error; mark text=bag level=error", logged + ", " + logged, ""},
		{"past 256 texts the rest share a row", distinct(259), logged + " x2" + strings.Repeat(", "+logged, 256) + " x3", ""},
		{"in a handler", viewed + chat + "0.55 @ana mark text=oops level=error by=0", logged, "it is in the handler of Say"},
		{"in handlers and outside", viewed + chat + "0.55 @ana mark text=oops level=error by=0\n1 mark #1 text=oops level=error\n" +
			"2 spawn #2 class=Door; exec #2:Open id=7; mark text=oops level=error by=7", logged + " x3", "times. Other actors are affected too. ["},
		{"in the tick of a dropped call", dropped + "; mark text=refused level=error" + end, noOwner, "the server logs an error: refused"},
		{"a tick before", viewed + "0.97 mark text=refused level=error\n1 drop #1:Use from=ana reason=no-owner" + end, noOwner + ", " + logged, ""},
		{"a tick later", dropped + "\n1.03 mark text=refused level=error" + end, noOwner + ", " + logged, ""},
		{"on another peer", dropped + "; @ana mark text=refused level=error" + end, noOwner + ", " + logged, ""},
		{"on another actor", dropped + "; mark #2 text=refused level=error" + end, noOwner + ", " + logged, ""},
		{"beside a call dropped for want of its actor", viewed + "1 @ana call #2:Use id=1 kind=server reliable=true\n1.1 drop #2:Use id=1 from=ana reason=no-actor; mark text=gone level=error" + end,
			"warning rpc-no-actor", "logs an error: gone"},
	})
}
