package calls

import (
	"cmp"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay/event"
)

// ripe reports whether a call has been waited for long enough.
func (t *Tracker) ripe(c *Call) bool {
	return !c.Reliable.V || t.s.Now.Time > c.Time+longRetention || !c.awaited()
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
		wait := match.MinAllowance
		if c.awaited() {
			wait = 3 * match.MinAllowance
		}
		if c.awaited() && c.Reliable.V {
			wait = retention
		}
		if t.s.Now.Time <= c.Time+wait {
			return false
		}
	}
	return true
}

func (t *Tracker) retire() {
	c := t.queue[0]
	t.queue[0], t.queue, c.retired = nil, t.queue[1:], true
	if list := t.byID[c.ID]; len(list) > 1 {
		list[0], t.byID[c.ID] = namesake{}, list[1:]
	} else {
		delete(t.byID, c.ID)
	}
	if list := t.onActor[c.Subject]; len(list) > 1 {
		list[0], t.onActor[c.Subject] = nil, list[1:]
	} else {
		delete(t.onActor, c.Subject)
	}
	key := route{nil, c.Actor, c.RPC}
	if t.latest[key] == c {
		delete(t.latest, key)
	}
	t.pruneEarly(key)
	for i := range c.Fates {
		f := &c.Fates[i]
		if c.Reliable.V {
			t.prune(route{f.On, c.Actor, c.RPC})
		}
		t.conclude(c, f)
	}
	c.Fates = slices.DeleteFunc(c.Fates, func(f Fate) bool { return f.Outcome == "" })
	slices.SortFunc(c.Fates, func(a, b Fate) int { return cmp.Compare(a.On.Index, b.On.Index) })
	if c.Caller != nil {
		c.Peer = c.Caller.ID
	}
	if f := c.Fate(t.s.Server); c.Unowned && f != nil && f.Outcome == Ran {
		t.runUnowned[c.Member] = true
	}
	for _, run := range t.onSettled {
		run(c)
	}
	t.keys.Free(c.Key)
}

// conclude settles a fate. One left with no outcome is not worth showing.
func (t *Tracker) conclude(c *Call, f *Fate) {
	if f.Outcome == Ran || f.Outcome == Dropped {
		if c.Reported && (f.On == c.Caller || f.On.Aligned && c.Caller.Aligned) {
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
	remote := c.Client(f)
	f.Outcome = Unknown
	switch {
	case c.ID == "" && !c.Reliable.V:
		f.Reason = "no id to pair by"
	case f.On == c.Caller || remote == nil || !f.On.Reports(event.KindExec):
		f.Reason = "not reported"
	case !remote.Present && remote.Left.Time == match.Never && f.On == t.s.Server:
		f.Reason = "the caller never joined"
	case !remote.Aligned:
		f.Reason = "clock not aligned"
	case f.On.Gap == f.On.Heard && f.On.BeforeGap <= c.Time:
		f.Reason = "gap" // which has lasted longer than the call was kept
	case t.underWay(c, f, remote):
		f.Reason = "after the peer's last event"
		if t.s.Ended() && f.On.End+f.On.Allowance(nil) >= t.s.Now.Time {
			f.Outcome, f.Reason = InFlight, ""
		}
	case f.On.First > c.Time+remote.Allowance(nil):
		f.Reason = "before the peer's first event"
	case c.ID == "" && !f.eligible || f.orphaned || t.vanished(c, f, remote):
		f.Reason = "no-actor"
	case !c.Member.Reports(f.On, match.Execs):
		f.Reason, f.Overdue = "not reported", true
	default:
		f.Outcome, f.Overdue = Lost, true
		if c.Caller == t.s.Server && f.Packet.Missing() {
			f.Reason = "packet lost"
		}
	}
}

// underWay reports whether the call may have run after the peer's last event. A
// reliable call also waits for the lost ones before it.
func (t *Tracker) underWay(c *Call, f *Fate, remote *match.Peer) bool {
	wait := remote.Allowance(nil)
	if c.Reliable.V && remote.Down.LastLoss+wait > f.On.End {
		wait *= 3
	}
	return f.On.End < f.sent+wait || t.s.Server.End < c.Time
}

// orphan excuses the calls on their way when a peer destroys their actor. By the
// time they are settled, its id may have had other lives.
func (t *Tracker) orphan(a *match.Actor, by *match.Peer) {
	for _, c := range t.onActor[a] {
		for i := range c.Fates {
			f := &c.Fates[i]
			if remote := c.Client(f); f.Outcome == "" && remote != nil && (by == f.On || by == t.s.Server) && t.s.Now.Time <= f.sent+remote.Allowance(nil) {
				// Where it is gone, a run with no id belongs to a later call first.
				f.orphaned, f.eligible = true, f.eligible && by != f.On
			}
		}
	}
}

// vanished reports whether the actor went before the call could have arrived.
func (t *Tracker) vanished(c *Call, f *Fate, remote *match.Peer) bool {
	a := c.Subject
	if a == nil {
		return false
	}
	soon := func(at time.Duration) bool {
		return at >= c.Time-remote.Allowance(nil) && at <= f.sent+remote.Allowance(nil)
	}
	return soon(a.Destroyed.Time) || soon(a.Copy(f.On).Destroyed.Time)
}

// StayedUnowned reports whether a call that never ran on the server was made on an
// actor that was not its caller's. It rules out a client that was about to be given
// the actor, and a gap that may hide that it was.
func (t *Tracker) StayedUnowned(c *Call, f *Fate) bool {
	if !c.Unowned || f.On != t.s.Server || f.Outcome == Ran || f.Outcome == Dropped {
		return false
	}
	until := c.Time + c.Caller.Allowance(nil)
	return t.s.Server.End >= until && t.s.Server.Gap < c.Time && !c.Subject.Gained(c.Caller, c.Time, until)
}

// RunsUnowned reports whether the server has run this RPC for a client that did not
// own the actor, as an engine that does not ask for ownership does.
func (t *Tracker) RunsUnowned(rpc *match.Member) bool { return t.runUnowned[rpc] }
