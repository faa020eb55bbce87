package replica

import (
	"time"

	"github.com/repscope/repscope/replay/event"
)

const (
	linkEvery = 500 * time.Millisecond
	// maxWaiting bounds the calls that one client can have parked behind missing ones.
	maxWaiting = 4 * MaxReliableLimit
)

// Connection is the server's side of one client.
type Connection struct {
	ID     string
	Number int
	Name   string

	endpoint
	slot       int
	controller *Actor
	channels   []*channel
	ready      []*channel
	fresh      bool // no actor's relevancy is known yet
	closed     bool
	reason     Reason
	calls      allowance
	packets    allowance
	waiting    int
	reportAt   time.Duration
}

// allowance is how many more of something a client may send: at most a second's worth, and below zero a debt.
type allowance float64

// floodDebt is the seconds' worth of debt at which a client is disconnected, since even refusing it fills the recording.
const floodDebt = 4

func (a *allowance) refill(rate, seconds float64) {
	*a = allowance(min(float64(*a)+rate*seconds, rate))
}

// spend reports whether there was one to spend.
func (c *Connection) spend(a *allowance) bool {
	if *a--; float64(*a) < -floodDebt*c.world.server.callRate() {
		c.close(Flood)
	}
	return *a >= 0
}

// view is what one connection has to do with one actor, for as long as both last.
type view struct {
	channel    *channel // nil while the client has no copy
	irrelevant bool
	saturated  bool
	withheld   mask  // by conditions, as recorded
	inbox      inbox // outlasts channels: a client numbers its calls on through a respawn
}

// Controller returns the connection's player controller.
func (c *Connection) Controller() *Actor { return c.controller }

// close ends the connection, at the next point where no game code is running.
func (c *Connection) close(reason Reason) {
	if !c.closed {
		c.closed, c.reason = true, reason
	}
}

// Connected reports whether a has an owning connection that is still open, on the server.
func (a *Actor) Connected() bool { return a.connection != nil && !a.connection.closed }

func (c *Connection) receive() {
	s := c.world.server
	c.credit = min(c.credit, 0) + s.settings.Budget*s.Delta
	c.calls.refill(s.callRate(), s.Delta)
	c.packets.refill(s.callRate(), s.Delta)
	c.reportHandshake()
	for !c.closed {
		if _, ok := c.next(); !ok {
			break
		}
		c.spend(&c.packets)
		for i := range c.received.items {
			c.take(&c.received.items[i])
		}
	}
	switch {
	case c.session.Replaced:
		c.close(Replaced)
	case c.timedOut():
		c.close(Timeout)
	}
}

func (c *Connection) take(it *item) {
	a := c.world.Find(it.actor)
	switch {
	case c.closed:
	case it.kind == itemClose && it.reason == Overflow:
		c.close(Overflow)
	case it.kind == itemClose:
		c.close(Quit)
	case a == nil || a.Class != it.class || !it.reliable():
		c.run(it)
	default:
		box := &a.views[c.slot].inbox
		c.waiting -= len(box.early)
		box.receive(it, c.run)
		if c.waiting += len(box.early); c.waiting > maxWaiting {
			c.close(Overflow)
		}
	}
}

// run trusts nothing that the client checked.
func (c *Connection) run(it *item) {
	if c.closed {
		return
	}
	w, a := c.world, c.world.Find(it.actor)
	if !c.spend(&c.calls) {
		c.session.Drops.Throttled++
		w.dropped(it.actor, it.call, "throttled", "", c.ID)
		return
	}
	switch valid := it.call.rpc.valid; {
	case a == nil || a.Class != it.class:
		w.dropped(it.actor, it.call, "no-actor", "", c.ID)
	case a.connection != c:
		w.dropped(it.actor, it.call, "no-owner", "", c.ID)
	case valid != nil && !valid(a, it.call.args):
		w.dropped(it.actor, it.call, "validation", "", c.ID)
		c.close(Validation)
	default:
		w.exec(a, it.call, c.ID)
	}
}

// call sends a client RPC.
func (c *Connection) call(a *Actor, call call) {
	if c.closed {
		c.world.dropped(a.id, call, "disconnected", c.ID, "")
	} else if ch := c.review(a); ch != nil {
		ch.call(call)
	} else {
		c.world.dropped(a.id, call, "irrelevant", c.ID, "")
	}
}

func (c *Connection) reportLink() {
	queue := 0
	for _, ch := range c.channels {
		queue += len(ch.stream.queue)
	}
	rtt, measured := c.session.RTT()
	e := c.world.event(event.KindLink, "")
	e.Client, e.Budget, e.Queue = c.ID, event.Some(8*c.world.settings.Budget), event.Some(int64(queue))
	if measured {
		e.RTT = event.Some(float64(rtt.Microseconds()) / 1e6)
	}
	c.world.emit()
	c.reportAt = c.world.Now + linkEvery
}

func (c *Connection) sayClose(reason Reason) {
	c.putOutbox()
	for range closeCopies {
		c.putClose(reason)
		c.flush()
	}
	c.session.Close()
}

// leave records the end of the connection and of every hold on it.
func (c *Connection) leave() {
	if c.reason != Replaced {
		c.sayClose(c.reason)
	}
	c.reportLink()
	e := c.world.event(event.KindLeave, "")
	e.Client, e.Reason = c.ID, c.reason.String()
	c.world.emit()
	for _, a := range c.world.actors {
		c.setHold(a, &a.views[c.slot].irrelevant, false, "irrelevant")
		c.setHold(a, &a.views[c.slot].saturated, false, "saturated")
		c.setWithheld(a, 0)
		a.views[c.slot] = view{}
	}
}

func (c *Connection) setHold(a *Actor, state *bool, held bool, reason string) {
	if *state != held {
		*state = held
		a.hold(held, reason, c.ID, "")
	}
}

func (c *Connection) setWithheld(a *Actor, withheld mask) {
	v := &a.views[c.slot]
	if v.withheld == withheld {
		return
	}
	for _, p := range a.Class.props {
		if (v.withheld^withheld)&p.bit() != 0 && !p.local {
			a.hold(withheld&p.bit() != 0, "condition", c.ID, p.name)
		}
	}
	v.withheld = withheld
}
