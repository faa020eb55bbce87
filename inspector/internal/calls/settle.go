package calls

import (
	"cmp"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

// ripe reports whether a call has been waited for long enough.
func (t *Tracker) ripe(c *Call) bool {
	return !c.Reliable.V || t.w.Now.Time > c.Time+longRetention || !c.awaited()
}

func (c *Call) awaited() bool {
	for i := range c.Fates {
		if f := &c.Fates[i]; f.Outcome == "" && f.expected && f.On.Reports(event.KindExec) {
			return true
		}
	}
	return false
}

// settled reports whether the calls made up to a tick need no more events.
func (t *Tracker) settled(tick int64) bool {
	for _, c := range t.queue {
		if c.Tick > tick {
			break
		}
		wait := world.MinAllowance
		if c.awaited() {
			if wait = 3 * world.MinAllowance; c.Reliable.V {
				wait = retention
			}
		}
		if t.w.Now.Time <= c.Time+wait {
			return false
		}
	}
	return true
}

func (t *Tracker) retire() {
	c := t.queue[0]
	t.queue[0], t.queue, c.retired = nil, t.queue[1:], true
	if c.ID != "" {
		if list := slices.DeleteFunc(t.byID[c.ID], func(d *Call) bool { return d == c }); len(list) > 0 {
			t.byID[c.ID] = list
		} else {
			delete(t.byID, c.ID)
		}
	}
	if list := t.onActor[c.actor]; len(list) > 1 {
		list[0], t.onActor[c.actor] = nil, list[1:]
	} else {
		delete(t.onActor, c.actor)
	}
	key := route{nil, c.Actor, c.RPC}
	if t.latest[key] == c {
		delete(t.latest, key)
	}
	t.pruneEarly(key)
	for i := range c.Fates {
		f := &c.Fates[i]
		if key.to = f.On; c.Reliable.V {
			t.prune(key)
		}
		t.conclude(c, f)
	}
	c.Fates = slices.DeleteFunc(c.Fates, func(f Fate) bool { return f.Outcome == "" })
	slices.SortFunc(c.Fates, func(a, b Fate) int { return cmp.Compare(a.On.Index, b.On.Index) })
	if c.caller != nil {
		c.Peer = c.caller.ID
	}
	t.done(c)
}

// conclude settles a fate. One left with no outcome is not worth showing.
func (t *Tracker) conclude(c *Call, f *Fate) {
	if f.Outcome == Ran || f.Outcome == Dropped {
		if c.Reported && (f.On == c.caller || f.On.Aligned && c.caller.Aligned) {
			f.Delay = event.Some(table.InSeconds(f.At.Time - c.Time))
		}
		return
	}
	if !f.expected || f.Outcome != "" {
		if !f.expected && f.Outcome == Unknown {
			f.Outcome = ""
		}
		return
	}
	remote := c.remote(f)
	f.Outcome = Unknown
	switch {
	case c.ID == "" && !c.Reliable.V:
		f.Reason = "no id to pair by"
	case f.On == c.caller || remote == nil || !f.On.Reports(event.KindExec):
		f.Reason = "not reported"
	case !remote.Present && remote.Left.Time == world.Never && f.On == t.w.Server:
		f.Reason = "the caller never joined"
	case !remote.Aligned:
		f.Reason = "clock not aligned"
	case f.On.Gap != world.Never && f.On.Gap == f.On.Heard() && f.On.BeforeGap <= c.Time:
		f.Reason = "gap" // which has lasted longer than the call was kept
	case t.underWay(c, f, remote):
		if f.Reason = "after the peer's last event"; t.ended && f.On.End+f.On.Allowance(nil) >= t.w.Now.Time {
			f.Outcome, f.Reason = InFlight, ""
		}
	case f.On.First > c.Time+remote.Allowance(nil):
		f.Reason = "before the peer's first event"
	case c.ID == "" && !f.eligible || f.orphaned || t.vanished(c, f, remote):
		f.Reason = "no-actor"
	case !c.Decl.Shows(f.On, world.Execs):
		f.Reason, f.Overdue = "not reported", true
	default:
		if f.Outcome, f.Overdue = Lost, true; f.packet.Missing(f.On) {
			f.Reason = "packet lost"
		}
	}
}

// underWay reports whether the call may have run after the peer's last event. A
// reliable call also waits for the lost ones before it.
func (t *Tracker) underWay(c *Call, f *Fate, remote *world.Peer) bool {
	wait := remote.Allowance(nil)
	if c.Reliable.V && remote.LastLoss > c.Time-wait && remote.LastLoss+wait > f.On.End {
		wait *= 3
	}
	return f.On.End < f.sent+wait || t.w.Server.End < c.Time && f.On != t.w.Server
}

// orphan excuses the calls on their way when a peer destroys their actor. By the
// time they are settled, its id may have had other lives.
func (t *Tracker) orphan(a *world.Actor, by *world.Peer) {
	for _, c := range t.onActor[a] {
		for i := range c.Fates {
			f := &c.Fates[i]
			if remote := c.remote(f); f.Outcome == "" && remote != nil && (by == f.On || by == t.w.Server) && t.w.Now.Time <= f.sent+remote.Allowance(nil) {
				// Where it is gone, a run with no id belongs to a later call first.
				f.orphaned, f.eligible = true, f.eligible && by != f.On
			}
		}
	}
}

// vanished reports whether the actor went before the call could have arrived.
func (t *Tracker) vanished(c *Call, f *Fate, remote *world.Peer) bool {
	a := c.actor
	if a == nil {
		return false
	}
	soon := func(at time.Duration) bool {
		return at >= c.Time-remote.Allowance(nil) && at <= f.sent+remote.Allowance(nil)
	}
	return soon(a.Destroyed.Time) || f.On != t.w.Server && soon(a.Copy(f.On).Destroyed.Time)
}

// Subject returns the call's actor, or nil. It is valid until the call is settled.
func (c *Call) Subject() *world.Actor { return c.actor }

// Caller returns the peer that made the call, or nil if that is unknown.
func (c *Call) Caller() *world.Peer { return c.caller }
