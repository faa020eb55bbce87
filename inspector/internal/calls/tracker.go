package calls

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

const (
	// retention is how long a call is kept for its runs, and second runs, to be heard of.
	retention = 15 * time.Second
	// longRetention applies while a reliable call has yet to run.
	longRetention = 60 * time.Second
	// farewell is how soon after a call a client may quit and so excuse it.
	farewell = 5 * time.Second
)

// Tracker pairs calls with their runs and drops.
type Tracker struct {
	w     *world.World
	done  func(*Call)
	queue []*Call // oldest first
	byID  map[string][]*Call
	// waiting holds the reliable calls that a run with no id may belong to.
	waiting map[route][]*Call
	// latest is the last call of each route with no peer.
	latest map[route]*Call
	// early holds, by the same routes, the runs with no id that have had no call yet.
	early map[route][]*Call
	// onActor holds each actor's unsettled calls, oldest first.
	onActor map[*world.Actor][]*Call
	ended   bool
}

type route struct {
	to    *world.Peer
	actor string
	rpc   string
}

// NewTracker returns a Tracker that gives each call to done once its fates are
// settled, in the order made. That includes calls known only by their effects.
func NewTracker(w *world.World, done func(*Call)) *Tracker {
	return &Tracker{w: w, done: done, byID: map[string][]*Call{}, waiting: map[route][]*Call{},
		latest: map[route]*Call{}, early: map[route][]*Call{}, onActor: map[*world.Actor][]*Call{}}
}

// Step follows an event that the world has just taken. It returns the call that
// a call, exec or drop event concerned.
func (t *Tracker) Step(e *event.Event, touch *world.Touch) *Call {
	for len(t.queue) > 0 && t.w.Now.Time > t.queue[0].Time+retention && t.ripe(t.queue[0]) {
		t.retire()
	}
	switch {
	case e.Kind == event.KindCall:
		return t.call(e, touch)
	case e.Kind == event.KindExec:
		return t.exec(e, touch)
	case e.Kind == event.KindDrop && e.RPC != "":
		return t.drop(e, touch)
	case e.Kind == event.KindSend && e.RPC != "":
		t.send(e, touch)
	case e.Kind == event.KindDestroy && touch.Actor != nil:
		t.orphan(touch.Actor, touch.Peer)
	case e.Kind == event.KindLeave && touch.To != nil:
		t.excuse(touch.To, "connection closed", func(c *Call) bool {
			return e.Reason != "" && e.Reason != "quit" || t.w.Now.Time <= c.Time+max(farewell, 2*touch.To.Allowance(nil))
		})
	case e.Kind == event.KindGap:
		t.excuse(touch.Peer, "gap", func(c *Call) bool { return touch.Peer.BeforeGap <= c.Time+3*touch.Peer.Allowance(nil) })
	}
	return nil
}

// Open returns the calls whose fates are not settled yet, oldest first.
func (t *Tracker) Open() []*Call { return t.queue }

// Finish settles the remaining calls, after the world has finished.
func (t *Tracker) Finish() {
	t.ended = true
	t.flush()
}

func (t *Tracker) flush() {
	for len(t.queue) > 0 {
		t.retire()
	}
}

func (t *Tracker) open(e *event.Event, a *world.Actor, caller *world.Peer) *Call {
	c := &Call{Stamp: world.Stamp{Tick: e.Tick, Time: e.Time}, Actor: e.Actor, RPC: e.RPC, ID: e.ID,
		Decl: t.w.RPC(a, e.RPC), caller: caller, actor: a}
	if a != nil {
		c.Class, c.Name = a.Class.Name, a.Name
		t.onActor[a] = append(t.onActor[a], c)
	}
	if t.queue = append(t.queue, c); e.ID != "" {
		t.byID[e.ID] = append(t.byID[e.ID], c)
	}
	return c
}

func (t *Tracker) call(e *event.Event, touch *world.Touch) *Call {
	key := route{nil, e.Actor, e.RPC}
	var c *Call
	if e.ID != "" {
		for _, early := range t.byID[e.ID] {
			if !early.Reported && early.RPC == e.RPC && (early.caller == nil || early.caller == touch.Peer) &&
				(t.w.Now.Time <= early.Time+world.MinAllowance || !touch.Peer.Aligned || !early.Fates[0].On.Aligned) {
				c = early
			}
		}
	} else if e.Reliable.V {
		c = t.foreshadowed(key, touch.Peer, nil)
	}
	if c == nil {
		c = t.open(e, touch.Actor, touch.Peer)
	}
	c.Stamp, c.caller, c.Reported = world.Stamp{Tick: e.Tick, Time: e.Time}, touch.Peer, true
	c.Kind, c.Reliable, c.Args = e.CallKind, e.Reliable, e.Value
	t.latest[key] = c
	t.address(c, e.Recipients)
	if c.Reliable.V {
		for _, f := range c.Fates {
			if f.Outcome == "" || f.Outcome == LeftOut && e.Recipients == nil {
				key.to = f.On
				t.waiting[key] = append(t.waiting[key], c)
			}
		}
	}
	return c
}

// address lists the peers on which a call should run, or may.
func (t *Tracker) address(c *Call, to []string) {
	w, a := t.w, c.actor
	switch {
	case to != nil:
		for _, id := range to {
			t.expect(c, w.Peer(id))
		}
	case c.Kind == "server" || c.Kind == "" && c.caller != w.Server:
		t.expect(c, w.Server)
	case c.caller != w.Server:
		t.fate(c, c.caller)
	case c.Kind == "client" && a != nil && a.Owner != nil:
		t.expect(c, a.Owner)
	case c.Kind != "multicast":
		for _, p := range w.Clients {
			t.fate(c, p)
		}
	}
	if c.caller != w.Server || c.Kind == "server" {
		return
	}
	if t.fate(c, w.Server); c.Kind != "multicast" {
		return
	}
	for _, p := range w.Clients {
		switch f := t.fate(c, p); {
		case f.expected || f.Outcome != "":
		case a != nil && w.Withholds(a, p):
			f.Outcome, f.Reason = LeftOut, world.Irrelevant
		case to != nil:
			f.Outcome = LeftOut
		case !f.eligible:
			f.Outcome, f.Reason = LeftOut, "no-actor"
		default:
			f.expected = true
		}
	}
}

func (t *Tracker) expect(c *Call, p *world.Peer) {
	f := t.fate(c, p)
	f.expected = true
	if remote := c.remote(f); remote != nil && !remote.Present && remote.Left.Time != world.Never && f.Outcome == "" {
		f.Outcome, f.Reason = Unknown, "connection closed"
	}
}

// remote returns the client at one end of the call's way to a peer, or nil.
func (c *Call) remote(f *Fate) *world.Peer {
	if f.On.ID != event.Server {
		return f.On
	}
	if c.caller != nil && c.caller.ID != event.Server {
		return c.caller
	}
	return nil
}

func (t *Tracker) fate(c *Call, p *world.Peer) *Fate {
	if f := c.Fate(p); f != nil {
		return f
	}
	f := Fate{Peer: p.ID, On: p, sent: c.Time, eligible: true}
	if a := c.actor; a != nil && p != t.w.Server && p.Reports(event.KindSpawn) {
		f.eligible = a.Copy(p).Has || a.Copy(p).Addressed
	}
	if remote := c.remote(&f); remote != nil {
		f.orphaned = t.vanished(c, &f, remote) && !c.actor.Alive
	}
	c.Fates = append(c.Fates, f)
	return &c.Fates[len(c.Fates)-1]
}

func (t *Tracker) named(id string) *world.Peer {
	if id == "" {
		return nil
	}
	return t.w.Peer(id)
}

func (t *Tracker) exec(e *event.Event, touch *world.Touch) *Call {
	on, caller := touch.Peer, t.named(e.From)
	var c *Call
	if e.ID != "" {
		c = t.identify(e, caller, on)
	}
	if c == nil {
		if c = t.next(e, caller, on); c != nil && c.ID != "" && e.ID != "" {
			c = nil
		}
	}
	key := route{nil, e.Actor, e.RPC}
	if c == nil && e.ID == "" && on != t.w.Server {
		c = t.foreshadowed(key, caller, on)
	}
	if c == nil {
		if c = t.open(e, touch.Actor, caller); e.ID == "" {
			t.early[key] = append(t.early[key], c)
		}
	}
	c.Decl.Ran(on)
	if touch.Actor != nil && on != t.w.Server {
		k := touch.Actor.Copy(on)
		k.Addressed = k.Addressed || k.Destroyed.Time == world.Never
	}
	f := t.fate(c, on)
	if f.Runs++; f.Runs == 1 {
		f.Outcome, f.Reason, f.At = Ran, "", world.Stamp{Tick: e.Tick, Time: e.Time}
	}
	return c
}

// drop follows a refusal by the caller, for one recipient or all, or by a recipient.
func (t *Tracker) drop(e *event.Event, touch *world.Touch) *Call {
	caller, on := t.named(e.From), t.named(e.To)
	if caller != nil && caller != touch.Peer {
		on = touch.Peer
	} else if on != nil && on != touch.Peer {
		caller = touch.Peer
	}
	c := t.dropped(e, touch.Peer, caller, on)
	if c == nil {
		// With nothing to go by, a client refuses its own calls for want of
		// ownership, and others' for want of the actor.
		if caller == nil && touch.Peer != t.w.Server && e.Reason == "no-owner" {
			caller, on = touch.Peer, t.w.Server
		}
		c = t.open(e, touch.Actor, caller)
	}
	if on == nil && (c.caller != touch.Peer || !slices.ContainsFunc(c.Fates, func(f Fate) bool { return f.expected })) {
		on = touch.Peer
	}
	if on != nil {
		t.fate(c, on)
	}
	for i := range c.Fates {
		if f := &c.Fates[i]; (f.On == on || on == nil && f.expected) && f.Outcome != Ran && f.Outcome != Dropped {
			f.Outcome, f.Reason, f.At = Dropped, e.Reason, world.Stamp{Tick: e.Tick, Time: e.Time}
		}
	}
	return c
}

func (t *Tracker) dropped(e *event.Event, by, caller, on *world.Peer) *Call {
	last := t.latest[route{nil, e.Actor, e.RPC}]
	own := last != nil && last.Reported && last.caller == by && (caller == nil || caller == by)
	switch {
	case e.ID != "" && own && last.ID == e.ID && (by != t.w.Server || last.Kind != "server"):
		return last
	case e.ID != "" && on != nil:
		return t.identify(e, caller, on)
	case e.ID != "":
		return t.identify(e, caller, by)
	case own && t.w.Now.Time <= last.Time+world.MinAllowance && (by != t.w.Server || last.Kind != "server"):
		return last
	}
	if on == nil {
		on = by
	}
	if c := t.next(e, caller, on); c != nil {
		return c
	}
	if last != nil && last.Reported && (caller == nil || caller == last.caller) && t.w.Now.Time <= last.Time+world.MinAllowance {
		if f := last.Fate(on); f != nil && f.Outcome != Ran {
			return last
		}
	}
	return nil
}

func (t *Tracker) send(e *event.Event, touch *world.Touch) {
	to := t.w.Peer(e.To)
	c := t.latest[route{nil, e.Actor, e.RPC}]
	if e.ID != "" {
		c = t.identify(e, touch.Peer, to)
	}
	if c == nil || !c.Reported || c.caller != touch.Peer || e.ID == "" && c.Fate(to) == nil {
		return
	}
	f := t.fate(c, to)
	if f.sent = t.w.Now.Time; touch.Peer == t.w.Server {
		f.packet = to.Packet()
	}
	// With no id, a resend cannot be told from the latest call's first send.
	if f.open() && (e.ID != "" || c.Time == t.w.Now.Time) {
		f.Outcome, f.Reason, f.expected = "", "", true
	}
}

// excuse gives up on the calls under way from or to a peer.
func (t *Tracker) excuse(p *world.Peer, reason string, test func(*Call) bool) {
	for _, c := range t.queue {
		for i := range c.Fates {
			if f := &c.Fates[i]; f.Outcome == "" && (f.On == p || c.caller == p) && test(c) {
				f.Outcome, f.Reason = Unknown, reason
			}
		}
	}
}
