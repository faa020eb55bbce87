package doctor

import "testing"

func TestRulesOfRPCBeforeState(t *testing.T) {
	const (
		hint, warning, logged = "hint rpc-before-state", "warning rpc-before-state", "warning logged-error"

		board  = viewed + "0 spawn #2 class=Board; set #2.score=0\n0.05 @ana spawn #2; apply #2.score=0\n"
		show   = " call #1:Show id=1 kind=multicast reliable=true"
		ran    = "\n1.25 @ana exec #1:Show id=1"
		failed = ran + "; mark text=no-score level=error by=1"
		hp     = "\n1.4 @ana apply #1.hp=5" + end
		score  = "\n1.4 @ana apply #2.score=1" + end
	)
	runRows(t, []ruled{
		{"reliable, and on the same actor", viewed + "1 set #1.hp=5;" + show + ran + hp, hint, "Show ran on ana before Pawn[1].hp arrived, which the server had set to 5 at tick 30, ahead of the call. ["},
		{"the value comes first", viewed + "1 set #1.hp=5;" + show + "\n1.2 @ana apply #1.hp=5" + ran + hp, "", ""},
		{"the write follows the call", viewed + "1" + show + "\n1.1 set #1.hp=5" + ran + hp, "", ""},
		{"unreliable", viewed + "1 set #1.hp=5; call #1:Show id=1 kind=multicast" + ran + hp, "", ""},
		{"called 100 ms after the write", viewed + "1 set #1.hp=5\n1.1" + show + ran + hp, hint, ""},
		{"called later", viewed + "1 set #1.hp=5\n1.13" + show + ran + hp, "", ""},
		{"the same value written again", viewed + "0.8 set #1.hp=5\n1 set #1.hp=5;" + show + ran + hp, "", ""},
		{"the later of two writes", viewed + "1 set #1.hp=4; set #1.hp=5;" + show + ran + hp, hint, "set to 5"},
		{"an earlier value arrives meanwhile", viewed + "0.8 set #1.hp=4\n1 set #1.hp=5;" + show + ran + "; apply #1.hp=4\n1.3 tick" + hp, hint, "tick 39: the value is applied"},
		{"a quantity written with the call", viewed + "1 set #1.hp=5.5;" + show + ran + "; apply #1.hp=5.5" + end, hint, ""},
		{"a quantity written a tick before", viewed + "1 set #1.hp=5.5\n1.03" + show + ran + "; apply #1.hp=5.5" + end, "", ""},
		{"a value that changes all the time", viewed + steps(5, 0.6, 0.1, "%[1] set #1.hp=%[2]") + "1" + show + ran + hp, "", ""},
		{"a value that the actor spawns with", viewed + "1 spawn #2 class=Pawn; set #2.hp=5; call #2:Show id=1 kind=multicast reliable=true\n1.1 @ana spawn #2; exec #2:Show id=1; apply #2.hp=5" + end, "", ""},
		{"a value restated after a gap", viewed + "1 gap; set #1.hp=5;" + show + ran + hp, "", ""},
		{"a gap on the client", viewed + "1 set #1.hp=5;" + show + ran + "; gap" + hp, "", ""},
		{"late enough to be stale", viewed + "1 set #1.hp=5;" + show + ran + "\n2.1 @ana apply #1.hp=5" + end, "error stale-value", ""},
		{"a call kept for a client that joins later", "0 tick t=0; spawn #1 class=Pawn\n1 set #1.hp=5;" + show + "\n1.1 join client=ana\n1.2 @ana spawn #1" + ran + hp, "", ""},
		{"a client's call to another", viewed + withBo + "1 set #1.hp=5\n1.01 @bo call #1:Show id=1 kind=peer reliable=true; apply #1.hp=5" + failed + hp, logged, ""},
		{"arguments that refer to the actor", board + "1 set #2.score=1;" + show + ` args=[{"$actor":2}]` + ran + score, hint, "Board[2].score"},
		{"that refer to another", board + "1 set #2.score=1;" + show + ` args=[{"$actor":1},2]` + ran + score, "", ""},
		{"a handler that writes the property", board + "1 set #1.hp=5; set #2.best=1; call #1:Show id=1 kind=multicast" + ran + "; set #2.best=7 by=1; apply #2.best=1" + hp, hint, "Board[2].best"},
		{"a client's own write", viewed + "0.9 @ana set #1.mp=3\n1 set #1.mp=4\n1.1 set #1.mp=5; call #1:Show id=1 kind=multicast\n1.2 @ana set #1.mp=4" + ran + "; apply #1.mp=5" + end, "", ""},
		{"a handler that logs an error", board + "1 set #2.score=1;" + show + failed + score, warning, "the handler logged an error...ana logs an error: no-score]"},
		{"that logs a warning", board + "1 set #2.score=1;" + show + ran + "; mark text=no-score level=warning by=1" + score, "", ""},
		{"an error outside the handler", viewed + "1 set #1.hp=5;" + show + ran + "; mark text=no-sound level=error" + hp, logged + ", " + hint, ""},
		{"other errors beside the handler's", board + "1 set #2.score=1;" + show + failed + "; 1.3 mark text=later level=error\n1.25 @bo mark text=elsewhere level=error" + score,
			warning + ", " + logged + ", " + logged, "ana logs an error: no-score]"},
		{"an error outlasts the next call", viewed + "1 set #1.hp=5;" + show + "; call #1:Play id=2 kind=multicast reliable=true" + failed + "; exec #1:Play id=2" + hp, warning, "Show ran"},
		{"a write after the call that failed", board + "1" + show + "\n1.1 set #2.score=1" + failed + score, logged, ""},
		{"a write long before the call that failed", board + "0 class class=Board update_hz=0.5\n0.1 set #2.score=1\n1.2" + show + failed + score, logged, ""},
		{"the handler's own write on the server", board + "1" + show + "; set #2.score=1 by=1" + failed + score, logged, ""},
		{"a warning replaces the same call's hints", board + "1 set #2.score=1;" + show + failed + "; apply #2.score=1\n" +
			"3 set #1.hp=5; call #1:Show id=2 kind=multicast reliable=true\n3.1 @ana exec #1:Show id=2; apply #1.hp=5" + end, warning, ""},
		{"but not another's", board + "1 set #2.score=1;" + show + failed + "; apply #2.score=1\n" +
			"3 set #1.hp=5; call #1:Play id=2 kind=multicast reliable=true\n3.1 @ana exec #1:Play id=2; apply #1.hp=5" + end, warning + ", " + hint, ""},
		{"on two clients", viewed + withBo + "1 set #1.hp=5;" + show + ran + "\n1.3 @bo exec #1:Show id=1; apply #1.hp=5" + hp, hint + " x2", "with 2 clients"},
	})
}

func TestWhichLateValueACallIsShownWith(t *testing.T) {
	late := func(first, second, at string) string {
		return viewed + at + " set #1." + first + "\n1 set #1." + second + "; call #1:Show id=1 kind=multicast reliable=true\n" +
			"1.1 @ana exec #1:Show id=1; apply #1." + first + "; apply #1." + second + end
	}
	const hint = "hint rpc-before-state"
	runRows(t, []ruled{
		{"that of the latest tick", late("a=1", "b=1", "0.97"), hint, "].b arrived"},
		{"the first state of a tick", late("a=1", "b=1", "1"), hint, "].a arrived"},
		{"the first quantity", late("a=0.5", "b=0.5", "1"), hint, "].a arrived"},
		{"a state before a quantity", late("a=0.5", "b=1", "1"), hint, "].b arrived"},
	})
}
