package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/replay/event"
)

func rpcNoOwner() *check {
	return &check{
		code: "rpc-no-owner", level: Error, needs: []need{needOwnership},
		about: "A client's server call was dropped as `no-owner`. With no `drop` events it is inferred from the server's `owner` events, " +
			"unless such calls are seen to run in this engine.",
		fix: "Make the call on an actor that the client owns, such as its pawn or controller, and pass the target as an argument. " +
			"If the code runs on every machine, guard it so that only the owner calls.",
		fixes: fixes{
			"unreal": "Call the Server RPC on an actor that the client owns, such as its PlayerController or Pawn, and pass the target as an argument; or SetOwner on the server first. If the code runs on every machine, guard it with IsLocallyControlled.",
			"godot":  "Annotate the method @rpc(\"any_peer\") and check get_remote_sender_id, or give the caller authority with set_multiplayer_authority on every peer.",
		},
		start: func(x exam) {
			x.onFailure(func(c *calls.Call, f *calls.Fate) {
				// The server drops a client RPC too, when no connection owns the actor.
				if f.Reason == "no-owner" && c.Caller != x.Server || x.calls.StayedUnowned(c, f) {
					reportNoOwner(x, c, *f)
				}
			})
		},
	}
}

func reportNoOwner(x exam, c *calls.Call, f calls.Fate) {
	what, whose, evidence := "the server RPC "+c.RPC, "which its connection does not own", when(f.At, "dropped: no-owner")
	if c.Kind == "peer" || f.On != x.Server && f.On != c.Caller {
		what = "the RPC " + c.RPC
	}
	if c.RPC == "" {
		what = "an RPC"
	}
	if c.Unowned && c.Owner != nil {
		whose = "which belongs to " + c.Owner.ID
	} else if c.Unowned {
		whose = "which no connection owns"
	}
	o := x.aboutDrop(c, c.Caller, &f)
	if o.class() == "" || o.class() == event.UnknownClass {
		o.group = c.Actor // actors of no known class are no fault of one class
	}
	if f.Outcome != calls.Dropped {
		evidence = "the server's owner events give the actor to another, or to nobody"
		o.provided = func() bool { return !x.calls.RunsUnowned(o.member) }
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s called %s at tick %d on %s, %s; the call did not run.", capitalName(t.client), what, t.at.Tick, t.label(), whose)
		return message + t.times(), []string{evidence}
	}
	x.report(o)
}
