package doctor

import (
	"fmt"
	"testing"
)

func TestEmptyBuffers(t *testing.T) {
	const empty = "warning buffer-empty"
	// The buffer has two items at 1 s, and none between two times.
	dry := func(whose string, from, to float64) string {
		return fmt.Sprintf("1 %s value=2\n%g %[1]s value=0\n%[3]g %[1]s value=2\n", whose, from, to)
	}
	const (
		anas    = "@ana gauge name=ready use=buffer"
		pawns   = "@ana gauge #1 name=ready use=buffer"
		servers = "gauge name=inputs use=buffer client=ana"
	)
	filling := func(to float64) string {
		return fmt.Sprintf("1 tick\n%s%g %s value=2\n", steps(int((to-1)*10+0.5), 1, 0.1, "%[1] "+anas+" value=0"), to, anas)
	}
	moving := func(from float64, n int) string {
		return steps(n, from, 0.1, "%[1] set #1.x=%[2]\n%[3] @ana apply #1.x=%[2]")
	}
	runInTimeOrder(t, []ruled{
		{"for 0.3 s", viewed + dry(anas, 4, 4.3) + end, empty, `ana's "ready" was empty for 300 ms of the 3 s`},
		{"for 0.29 s", viewed + dry(anas, 4, 4.29) + end, "", ""},
		{"twice within 3 s", viewed + dry(anas, 4, 4.15) + dry(anas, 6.8, 6.95) + end, empty, "the jitter is unknown"},
		{"twice, further apart", viewed + dry(anas, 4, 4.15) + dry(anas, 6.9, 7.05) + end, "", ""},
		{"a gauge with no use", viewed + dry("@ana gauge name=ammo", 4, 5) + end, "", ""},
		{"filling for 1.2 s", viewed + filling(2.2) + end, "", ""},
		{"filling for 1.4 s", viewed + filling(2.4) + end, empty, ""},
		{"dry just after it has filled", viewed + dry(anas, 1.1, 1.5) + end, empty, ""},
		{"filling again after a gap", viewed + dry(anas, 4, 5) + "4.5 @ana gap" + end, "", ""},
		{"filling again after a reconnection", viewed + dry(servers, 4, 5) + "4.2 leave client=ana\n4.8 join client=ana" + end, "", ""},
		{"after the client has left", viewed + "0.5 leave client=ana\n" + dry(servers, 4, 5) + end, "", ""},
		{"after the client has come back", viewed + "0.2 leave client=ana\n0.5 join client=ana\n" + dry(servers, 4, 5) + end, empty, `The server's "inputs" of ana was`},
		{"a client that the server never mentions", "0 tick t=0\n" + dry(servers, 4, 5) + "9 tick", empty, ""},
		{"the server's own", viewed + dry("gauge name=jobs use=buffer", 4, 5) + end, empty, `The server's "jobs" was`},
		{"after the server's log has stopped", viewed + dry(anas, 4, 5), "", ""},
		{"with no server's log", dry(anas, 4, 5), empty, ""},
		{"in a hitch", viewed + "4 tick dur=1\n" + dry(anas, 4.1, 5) + end, "warning server-hitch", ""},
		{"its actor moves", viewed + moving(1, 60) + "0.5 link client=ana rtt=0.2\n" + dry(pawns, 4, 5) + end, empty, `"ready" for Pawn[1] was`},
		{"its actor has only just set off", viewed + moving(3.9, 20) + "0.5 link client=ana rtt=0.2\n" + dry(pawns, 4, 5) + end, "", ""},
		{"its actor is withheld", viewed + moving(1, 60) + "3.9 hold #1 to=ana reason=irrelevant\n" + dry(pawns, 4, 5) + end, "", ""},
		{"its actor is destroyed", viewed + moving(1, 29) + "3.9 destroy #1\n" + dry(pawns, 4, 5) + end, "", ""},
		{"the server logs only some of its actor", viewed + "0.5 @ana apply #1.x=1\n" + dry(pawns, 4, 5) + end, empty, ""},
		{"the server logs no value of its actor", viewed + "0 spawn #2\n" + dry("@ana gauge #2 name=ready use=buffer", 4, 5) + end, empty, ""},
		{"the server never mentions its actor", viewed + "0.5 @ana apply #2.x=1\n" + dry("@ana gauge #2 name=ready use=buffer", 4, 5) + end, empty, ""},
		{"inputs for an actor that stands still", viewed + dry("gauge #1 name=inputs use=buffer client=ana", 4, 5) + end, empty, ""},
		{"the jitter on the way down", viewed + dry(anas, 4, 5) + `3 packet to=ana seq=1 bits=9; packet to=ana seq=2 bits=9; packet to=ana seq=3 bits=9
			3.05 @ana recv from=server seq=1; 3.25 recv from=server seq=3
			3.5 lost to=ana seq=2` + end, empty, "jitter 200 ms: packets took from 50 ms to 250 ms, and 1 of 3 were lost"},
		{"the jitter on the way up", viewed + dry(servers, 4, 5) + `3 @ana packet to=server seq=1 bits=9; packet to=server seq=2 bits=9
			3.1 recv from=ana seq=1; 3.4 recv from=ana seq=2` + end, empty, "jitter 300 ms"},
	})
}

func TestFullBacklogs(t *testing.T) {
	const gauge = "3 tick\n3 @ana gauge name=moves use=backlog value=9"
	runRules(t, []ruled{
		{"at its max", viewed + gauge + " max=9" + end, "warning buffer-full", "reached its limit of 9 at tick 90"},
		{"below it", viewed + gauge + " max=10" + end, "", ""},
		{"with no max", viewed + gauge + end, "", ""},
		{"with a max of zero", viewed + gauge + " max=0" + end, "", ""},
		{"0.9 s after a hitch", viewed + "1.6 tick dur=0.5\n" + gauge + " max=9" + end, "warning server-hitch", ""},
		{"1.1 s after a hitch", viewed + "1.4 tick dur=0.5\n" + gauge + " max=9" + end, "warning server-hitch, warning buffer-full", ""},
	})
}

func TestTickDrift(t *testing.T) {
	const drift = "warning tick-drift"
	// For 8 s, ten times a second, a peer's estimate leads by 2 ticks, and between two times by more.
	estimates := func(rate int, peer string, from, to, more float64) string {
		return fmt.Sprintf("match v=1 tick_rate=%d\njoin client=ana tick=0\n", rate) + each(80, func(i int) string {
			at, tick := float64(i)/10, i*rate/10
			return fmt.Sprintf("tick tick=%d t=%g\n%s gauge name=clock use=tick t=%[2]g value=%[4]g", tick, at, peer, float64(tick)+2+either(at >= from && at < to, more, 0))
		})
	}
	// The lead grows by 20 ticks at 3 s, in a script with times.
	jumps := viewed + each(70, func(i int) string {
		return fmt.Sprintf("%f tick\n%[1]f @ana gauge name=clock use=tick value=%d", seconds(3*i+15), 3*i+15+either(i >= 25, 20, 0))
	})
	runRules(t, []ruled{
		{"for 3.1 s", estimates(30, "@ana", 3, 6.15, 20), drift, "still 20 ticks ahead of its usual place"},
		{"for 2.9 s", estimates(30, "@ana", 3, 5.95, 20), "", ""},
		{"behind", estimates(30, "@ana", 3, 9, -20), drift, "20 ticks behind"},
		{"160 ms at 30 ticks a second", estimates(30, "@ana", 3, 9, 4.8), drift, ""},
		{"140 ms at 30 ticks a second", estimates(30, "@ana", 3, 9, 4.2), "", ""},
		{"3.1 ticks at 10 a second", estimates(10, "@ana", 3, 9, 3.1), drift, ""},
		{"2.9 ticks at 10 a second", estimates(10, "@ana", 3, 9, 2.9), "", ""},
		{"a first lead kept for 0.9 s", estimates(30, "@ana", 0, 0.95, 20), "", ""},
		{"a first lead kept for 1.1 s", estimates(30, "@ana", 0, 1.15, 20), drift, "its usual lead on the server is 22 ticks"},
		{"the server's own gauge", estimates(30, "", 3, 9, 20), "", ""},
	})
	runInTimeOrder(t, []ruled{
		{"the round trip grows as much", jumps + "0.1 link client=ana rtt=0.1\n3 link client=ana rtt=0.7", "", ""},
		{"the round trip grows less", jumps + "0.1 link client=ana rtt=0.1\n3 link client=ana rtt=0.25", drift, ""},
		{"the round trip is first measured later", jumps + "2 link client=ana rtt=0.1\n3 link client=ana rtt=0.7", "", ""},
		{"the server stands still", jumps + "2.9 tick dur=4", "warning server-hitch", ""},
		{"the server loses events", jumps + steps(5, 3, 1, "%[1] gap"), "", ""},
		{"the server's log has stopped", viewed + "2 tick\n" + each(70, func(i int) string {
			return fmt.Sprintf("%f @ana gauge name=clock use=tick value=%d", seconds(3*i+15), 3*i+15)
		}), "", ""},
	})
}
