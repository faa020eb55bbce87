package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
)

// settled checks a call whose fates are all known.
func (d *doctor) settled(c *calls.Call) {
	n, _ := c.Note.(*callNote)
	if n == nil {
		n = &callNote{}
	}
	for i := range c.Fates {
		f := &c.Fates[i]
		unowned := n.unowned && f.On == d.w.Server
		switch {
		case f.Outcome == calls.Dropped:
			d.dropped(c, *f, n)
		case f.Runs > 1:
			d.ranTwice(c, *f)
		case f.Outcome == calls.Ran && unowned:
			d.habitsOf(c.Decl).ranUnowned = true
		case f.Outcome == calls.Ran:
		case unowned && d.stayedUnowned(c):
			d.noOwner(c, *f, n)
		case f.Overdue && c.Reliable.V:
			d.lost(c, *f, false)
		}
	}
	if n.outsider != nil && c.Reliable.V {
		d.noActor(c, n.outsider, "ran", n.how, c.Fate(n.outsider).At)
	}
	if f := c.Fate(d.w.Server); n.twin != nil && (f == nil || f.Outcome != calls.Dropped) {
		d.madeTwice(c, f, n)
	}
	n.written = nil
}

// reportCall is report for a call, which is settled long after its symptom.
func (d *doctor) reportCall(o occurrence, f calls.Fate, describe func(*tally) (string, []string)) *tally {
	return d.reportUntil(o, max(o.at.Tick, f.At.Tick), describe)
}

func (d *doctor) dropped(c *calls.Call, f calls.Fate, n *callNote) {
	switch f.Reason {
	case "no-owner":
		// The server drops a client RPC too, when no connection owns the actor.
		if c.Caller() != d.w.Server {
			d.noOwner(c, f, n)
		}
	case "validation":
		args := ""
		if !c.Args.IsZero() {
			args = " with " + leaf.Brief(c.Args)
		}
		d.reportCall(aboutCall(rpcRejected, c, c.Caller()), f, func(t *tally) (string, []string) {
			message := fmt.Sprintf("%s called %s%s at tick %d, and validation rejected it.", capital(peerName(t.client)), t.subject(), args, t.at.Tick)
			return message + t.times(), []string{when(f.At, "dropped: validation")}
		})
	case "no-actor":
		if c.Reliable.V || !c.Reliable.OK && d.habitsOf(c.Decl).reliable {
			d.noActor(c, f.On, "was dropped", "because the actor did not exist there", f.At)
		}
	}
}

// stayedUnowned rules out a client that was about to be given the actor, and a
// gap that may hide that it was.
func (d *doctor) stayedUnowned(c *calls.Call) bool {
	until := c.Time + c.Caller().Allowance(nil)
	return d.w.Server.End >= until && d.w.Server.Gap < c.Time && !c.Subject().Gained(c.Caller(), c.Time, until)
}

func (d *doctor) noOwner(c *calls.Call, f calls.Fate, n *callNote) {
	whose, evidence := "which its connection does not own", "the server's owner events give the actor to another, or to nobody"
	if n.unowned && n.owner != nil {
		whose = "which belongs to " + n.owner.ID
	} else if n.unowned {
		whose = "which no connection owns"
	}
	o := aboutCall(rpcNoOwner, c, c.Caller())
	if f.Outcome == calls.Dropped {
		evidence = when(f.At, "dropped: no-owner")
	} else {
		// The proof keeps the inferred occurrences apart from the reported ones.
		o.proof = world.Proof{Decl: c.Decl, Peer: d.w.Server}
	}
	t := d.reportCall(o, f, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s called the server RPC %s at tick %d on %s, %s; the call did not run.", capital(peerName(t.client)), t.item(), t.at.Tick, t.label(), whose)
		return message + t.times(), []string{evidence}
	})
	if f.Outcome == calls.Dropped {
		return
	}
	habits := d.habitsOf(c.Decl)
	t.finally = func() string {
		if habits.ranUnowned {
			return ""
		}
		return rpcNoOwner
	}
	if f.Overdue && c.Reliable.V {
		d.lost(c, f, true)
	}
}

// lost reports a reliable call that never ran. If its caller did not own the
// actor, that is the cause instead, unless the engine turns out not to mind.
func (d *doctor) lost(c *calls.Call, f calls.Fate, unowned bool) {
	client, caller, idless := f.On, c.Caller(), c.ID == ""
	if client == d.w.Server {
		client = caller
	}
	o := aboutCall(rpcLost, c, client)
	o.proof = world.Proof{Decl: c.Decl, Peer: f.On, Need: world.Execs, Unowned: unowned}
	t := d.reportCall(o, f, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s called the reliable %s at tick %d, and it never ran on %s, though the connection stayed up.",
			capital(peerName(caller)), t.subject(), t.at.Tick, peerName(f.On))
		evidence := []string{when(t.at, "the call, with no exec or drop after it"), peerName(f.On) + " reports running this RPC at other times"}
		if idless {
			evidence = append(evidence, "with no ids, runs pair with calls in order, so the lost call may be an earlier one")
		}
		if f.Reason == "packet lost" {
			evidence = append(evidence, "its packet was lost, and it was not sent again")
		}
		return message + t.times(), evidence
	})
	habits := d.habitsOf(c.Decl)
	t.finally = func() string {
		if unowned && !habits.ranUnowned {
			return ""
		}
		return rpcLost
	}
}

func (d *doctor) noActor(c *calls.Call, on *world.Peer, verb, how string, at world.Stamp) {
	client := on
	if on == d.w.Server {
		client = c.Caller()
	}
	d.reportCall(aboutCall(rpcNoActor, c, client), calls.Fate{At: at}, func(t *tally) (string, []string) {
		t.seen = at.Tick
		message := fmt.Sprintf("The reliable %s, called at tick %d, %s on %s %s.", t.subject(), t.at.Tick, verb, peerName(on), how)
		return message + t.times(), []string{when(at, "it %s on %s", verb, peerName(on))}
	})
}

func (d *doctor) ranTwice(c *calls.Call, f calls.Fate) {
	client, id := f.On, c.ID
	if client == d.w.Server {
		client = c.Caller()
	}
	d.reportCall(aboutCall(rpcRanTwice, c, client), f, func(t *tally) (string, []string) {
		message := fmt.Sprintf("One call of %s, at tick %d, ran %d times on %s.", t.subject(), t.at.Tick, f.Runs, peerName(f.On))
		return message + t.times(), []string{when(f.At, "the first of %d execs with id %s", f.Runs, id)}
	})
}

func (d *doctor) madeTwice(c *calls.Call, onServer *calls.Fate, n *callNote) {
	rtt, twin, made := n.rtt, *n.twin, c.Stamp
	if rtt == 0 && onServer != nil && onServer.Delay.V > 0 {
		rtt = world.Seconds(min(2*onServer.Delay.V, 1))
	}
	apart := (twin.Time - made.Time).Abs()
	if apart > rtt+twinSlack {
		return
	}
	o := aboutCall(rpcRanTwice, c, c.Caller())
	if twin.Time < made.Time {
		o.at = twin
	}
	d.reportCall(o, calls.Fate{At: twin}, func(t *tally) (string, []string) {
		message := fmt.Sprintf("The server and the owner, %s, both called %s at about tick %d, %s apart.",
			t.client.ID, t.subject(), t.at.Tick, text.Duration(apart))
		return message + t.times(), []string{when(made, "called by %s", t.client.ID), when(twin, "called by the server")}
	})
}
