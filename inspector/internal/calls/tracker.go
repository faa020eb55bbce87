package calls

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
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
	// Current is the call that the present call, exec or drop event concerns, or nil.
	Current *Call

	s         *match.State
	onSettled []func(*Call)
	keys      match.Keys[Call]
	queue     []*Call               // oldest first
	byID      map[string][]namesake // oldest first
	// waiting holds the reliable calls that a run with no id may belong to.
	waiting map[route][]*Call
	// latest is the last call of each route with no peer.
	latest map[route]*Call
	// early holds, by the same routes, the runs with no id that have had no call yet.
	early map[route][]*Call
	// onActor holds each actor's unsettled calls, oldest first.
	onActor map[*match.Actor][]*Call
	// runUnowned has the RPCs for which the engine does not ask for ownership.
	runUnowned map[*match.Member]bool
	reliable   map[*match.Member]bool // the RPCs that have been called so
}

// namesake is one of the calls with an id. Each client may count its calls from 1, so
// most are another's, and reporter tells that without a trip to their memory.
type namesake struct {
	*Call
	reporter *match.Peer // nil until the caller has reported it
}

type route struct {
	to    *match.Peer
	actor string
	rpc   string
}

// Track follows the calls of a pass. Handlers added to the pass later see Current.
func Track(p *match.Pass) *Tracker {
	t := &Tracker{s: p.State, byID: map[string][]namesake{}, waiting: map[route][]*Call{}, latest: map[route]*Call{},
		early: map[route][]*Call{}, onActor: map[*match.Actor][]*Call{}, runUnowned: map[*match.Member]bool{}, reliable: map[*match.Member]bool{}}
	p.Need(slices.Concat(match.Lives(), match.Packets())...)
	p.OnNotable(t.step, event.KindCall, event.KindExec, event.KindDrop, event.KindSend, event.KindDestroy, event.KindLeave, event.KindGap, event.KindTick)
	p.OnFinish(func() {
		for len(t.queue) > 0 {
			t.retire()
		}
	})
	return t
}

// OnSettled calls run with each call once its fates are settled, in the order made.
// That includes calls known only by their effects.
func (t *Tracker) OnSettled(run func(*Call)) { t.onSettled = append(t.onSettled, run) }

// Open returns the calls whose fates are not settled yet, oldest first.
func (t *Tracker) Open() []*Call { return t.queue }

// Reliable reports whether c is, or if nobody said, whether other calls of its RPC were.
func (t *Tracker) Reliable(c *Call) bool {
	return c.Reliable.V || !c.Reliable.OK && t.reliable[c.Member]
}

func (t *Tracker) step(e *event.Event, change *match.Change) {
	if e.Kind == event.KindSend && e.RPC == "" {
		return
	}
	for len(t.queue) > 0 && t.s.Now.Time > t.queue[0].Time+retention && t.ripe(t.queue[0]) {
		t.retire()
	}
	t.Current = nil
	switch {
	case e.Kind == event.KindCall:
		t.Current = t.call(e, change)
	case e.Kind == event.KindExec:
		t.Current = t.exec(e, change)
	case e.Kind == event.KindDrop && (e.RPC != "" || e.Prop == ""):
		t.Current = t.drop(e, change)
	case e.Kind == event.KindSend:
		t.send(e, change)
	case e.Kind == event.KindDestroy && change.Actor != nil:
		t.orphan(change.Actor, change.Peer)
	case e.Kind == event.KindLeave && change.To != nil:
		t.excuse(change.To, "connection closed", func(c *Call) bool {
			return e.Reason != "" && e.Reason != "quit" || t.s.Now.Time <= c.Time+max(farewell, 2*change.To.Allowance(nil))
		})
	case e.Kind == event.KindGap:
		t.excuse(change.Peer, "gap", func(c *Call) bool { return change.Peer.BeforeGap <= c.Time+3*change.Peer.Allowance(nil) })
	}
}

func (t *Tracker) open(e *event.Event, a *match.Actor, caller *match.Peer) *Call {
	c := &Call{Stamp: match.Stamp{Tick: e.Tick, Time: e.Time}, Actor: e.Actor, RPC: e.RPC, ID: e.ID,
		Key: t.keys.New(), Member: t.s.RPC(a, e.RPC), Caller: caller, Subject: a}
	if a != nil {
		c.Class, c.Name = a.Class.Name, a.Name
		t.onActor[a] = append(t.onActor[a], c)
	}
	t.queue = append(t.queue, c)
	if e.ID != "" {
		t.byID[e.ID] = append(t.byID[e.ID], namesake{Call: c})
	}
	return c
}

func (t *Tracker) call(e *event.Event, change *match.Change) *Call {
	key := route{nil, e.Actor, e.RPC}
	var c *Call
	if e.ID != "" {
		for _, early := range t.byID[e.ID] {
			if early.reporter == nil && early.RPC == e.RPC && (early.Caller == nil || early.Caller == change.Peer) &&
				(t.s.Now.Time <= early.Time+match.MinAllowance || !change.Peer.Aligned || !early.Fates[0].On.Aligned) {
				c = early.Call
			}
		}
	} else if e.Reliable.V {
		c = t.foreshadowed(key, change.Peer, nil)
	}
	if c == nil {
		c = t.open(e, change.Actor, change.Peer)
	}
	c.Stamp, c.Caller, c.Reported = match.Stamp{Tick: e.Tick, Time: e.Time}, change.Peer, true
	c.Kind, c.Reliable, c.Args = e.CallKind, e.Reliable, e.Value
	t.latest[key] = c
	for i, all := 0, t.byID[c.ID]; i < len(all); i++ {
		if all[i].Call == c {
			all[i].reporter = c.Caller
		}
	}
	if a, by := c.Subject, c.Caller; c.Kind == "server" && by != t.s.Server && a != nil && a.Alive && a.OwnerKnown() && by.Aligned && by.Present {
		c.Unowned, c.Owner = !t.s.OwnedLately(a, by), a.Owner
	}
	t.address(c, e.Recipients)
	if c.Reliable.V {
		t.reliable[c.Member] = true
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
	w, a := t.s, c.Subject
	switch {
	case to != nil:
		for _, id := range to {
			t.expect(c, w.Peer(id))
		}
	case c.Kind == "server" || c.Kind == "" && c.Caller != w.Server:
		t.expect(c, w.Server)
	case c.Kind == "peer":
		for _, p := range w.Clients {
			t.fate(c, p)
		}
	case c.Caller != w.Server:
		t.fate(c, c.Caller)
	case c.Kind == "client" && a != nil && a.Owner != nil:
		t.expect(c, a.Owner)
	case c.Kind != "multicast":
		for _, p := range w.Clients {
			t.fate(c, p)
		}
	}
	if c.Caller != w.Server {
		return
	}
	t.fate(c, w.Server)
	if c.Kind != "multicast" {
		return
	}
	c.Fates = slices.Grow(c.Fates, len(w.Clients)+1-min(len(c.Fates), len(w.Clients)))
	for _, p := range w.Clients {
		switch f := t.fate(c, p); {
		case f.expected || f.Outcome != "":
		case a != nil && w.Withholds(a, p):
			f.Outcome, f.Reason = LeftOut, match.Irrelevant
		case to != nil:
			f.Outcome = LeftOut
		case !f.eligible:
			f.Outcome, f.Reason = LeftOut, "no-actor"
		default:
			f.expected = true
		}
	}
}

func (t *Tracker) expect(c *Call, p *match.Peer) {
	f := t.fate(c, p)
	f.expected = true
	if remote := c.Client(f); remote != nil && !remote.Present && remote.Left.Time != match.Never && f.Outcome == "" {
		f.Outcome, f.Reason = Unknown, "connection closed"
	}
	// A gap is filed under the last tick before it, so it may come ahead of a call that it hides.
	if p.Gap > c.Time && f.Outcome == "" {
		f.Outcome, f.Reason = Unknown, "gap"
	}
}

// Client returns the client at one end of the call's way to a peer, or nil.
func (c *Call) Client(f *Fate) *match.Peer {
	if f.On.ID != event.Server {
		return f.On
	}
	if c.Caller != nil && c.Caller.ID != event.Server {
		return c.Caller
	}
	return nil
}

func (t *Tracker) fate(c *Call, p *match.Peer) *Fate {
	if f := c.Fate(p); f != nil {
		return f
	}
	f := Fate{Peer: p.ID, On: p, sent: c.Time, eligible: true}
	if a := c.Subject; a != nil && p != t.s.Server && p.Reports(event.KindSpawn) {
		f.eligible = a.Copy(p).Has || a.Copy(p).Addressed
	}
	if remote := c.Client(&f); remote != nil {
		f.orphaned = t.vanished(c, &f, remote) && !c.Subject.Alive
	}
	c.Fates = append(c.Fates, f)
	return &c.Fates[len(c.Fates)-1]
}

func (t *Tracker) named(id string) *match.Peer {
	if id == "" {
		return nil
	}
	return t.s.Peer(id)
}

func (t *Tracker) exec(e *event.Event, change *match.Change) *Call {
	on, caller := change.Peer, t.named(e.From)
	var c *Call
	if e.ID != "" {
		c = t.identify(e, caller, on)
	}
	if c == nil {
		c = t.next(e, caller, on)
		if c != nil && c.ID != "" && e.ID != "" {
			c = nil
		}
	}
	key := route{nil, e.Actor, e.RPC}
	if c == nil && e.ID == "" && on != t.s.Server {
		c = t.foreshadowed(key, caller, on)
	}
	if c == nil {
		c = t.open(e, change.Actor, caller)
		if e.ID == "" {
			t.early[key] = append(t.early[key], c)
		}
	}
	c.Member.Ran(on)
	if change.Actor != nil && on != t.s.Server {
		k := t.s.Keep(change.Actor, on)
		k.Addressed = !k.Destroyed.Known()
	}
	f := t.fate(c, on)
	f.Runs++
	if f.Runs == 1 {
		f.Outcome, f.Reason, f.At = Ran, "", match.Stamp{Tick: e.Tick, Time: e.Time}
	}
	return c
}

// drop follows a refusal by the caller, for one recipient or all, or by a recipient.
func (t *Tracker) drop(e *event.Event, change *match.Change) *Call {
	caller, on := t.named(e.From), t.named(e.To)
	if caller != nil && caller != change.Peer {
		on = change.Peer
	} else if on != nil && on != change.Peer {
		caller = change.Peer
	}
	c := t.dropped(e, change.Peer, caller, on)
	if e.RPC == "" {
		c = t.unnamed(change, caller)
	}
	if c == nil {
		// With nothing to go by, a client refuses its own calls for want of
		// ownership, and others' for want of the actor.
		if caller == nil && change.Peer != t.s.Server && e.Reason == "no-owner" {
			caller, on = change.Peer, t.s.Server
		}
		c = t.open(e, change.Actor, caller)
	}
	if on == nil && (c.Caller != change.Peer || !slices.ContainsFunc(c.Fates, func(f Fate) bool { return f.expected })) {
		on = change.Peer
	}
	if on != nil {
		t.fate(c, on)
	}
	for i := range c.Fates {
		if f := &c.Fates[i]; (f.On == on || on == nil && f.expected) && f.Outcome != Ran && f.Outcome != Dropped {
			f.Outcome, f.Reason, f.At, f.By = Dropped, e.Reason, match.Stamp{Tick: e.Tick, Time: e.Time}, change.Peer
		}
	}
	return c
}

func (t *Tracker) dropped(e *event.Event, by, caller, on *match.Peer) *Call {
	last := t.latest[route{nil, e.Actor, e.RPC}]
	// Other clients may have made the same call since.
	if mine := t.WithID(e.ID, by); mine != nil && mine.Reported && mine.RPC == e.RPC && mine.Actor == e.Actor && t.s.Now.Time <= mine.Time+match.MinAllowance {
		last = mine
	}
	own := last != nil && last.Caller == by && (caller == nil || caller == by)
	switch {
	case e.ID != "" && own && last.ID == e.ID && (by != t.s.Server || last.Kind != "server"):
		return last
	case e.ID != "" && on != nil:
		return t.identify(e, caller, on)
	case e.ID != "":
		return t.identify(e, caller, by)
	case own && t.s.Now.Time <= last.Time+match.MinAllowance && (by != t.s.Server || last.Kind != "server"):
		return last
	}
	if on == nil {
		on = by
	}
	if c := t.next(e, caller, on); c != nil {
		return c
	}
	if last != nil && (caller == nil || caller == last.Caller) && t.s.Now.Time <= last.Time+match.MinAllowance {
		if f := last.Fate(on); f != nil && f.Outcome != Ran {
			return last
		}
	}
	return nil
}

func (t *Tracker) send(e *event.Event, change *match.Change) {
	to := t.s.Peer(e.To)
	var c *Call
	if e.ID != "" {
		c = t.identify(e, change.Peer, to)
	} else {
		c = t.latest[route{nil, e.Actor, e.RPC}]
	}
	if c == nil || !c.Reported || c.Caller != change.Peer || e.ID == "" && c.Fate(to) == nil {
		return
	}
	f := t.fate(c, to)
	f.sent, f.Packet = t.s.Now.Time, t.s.Route(change.Peer, to).Latest()
	// With no id, a resend cannot be told from the latest call's first send.
	if f.open() && (e.ID != "" || c.Time == t.s.Now.Time) {
		f.Outcome, f.Reason, f.expected = "", "", true
	}
}

// excuse gives up on the calls under way from or to a peer.
func (t *Tracker) excuse(p *match.Peer, reason string, test func(*Call) bool) {
	for _, c := range t.queue {
		for i := range c.Fates {
			if f := &c.Fates[i]; f.Outcome == "" && (f.On == p || c.Caller == p) && test(c) {
				f.Outcome, f.Reason = Unknown, reason
			}
		}
	}
}
