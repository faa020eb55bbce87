package calls

import (
	"slices"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// identify finds the call with an event's id. Ids are unique only per caller, so
// with no caller given it prefers a call that is still due on the peer.
func (t *Tracker) identify(e *event.Event, caller, on *match.Peer) *Call {
	var best *Call
	rank := -1
	for _, c := range t.byID[e.ID] {
		if caller != nil && c.reporter != caller && (c.reporter != nil || c.Caller != nil && c.Caller != caller) ||
			c.RPC != e.RPC || e.Actor != "" && c.Actor != "" && c.Actor != e.Actor {
			continue
		}
		r := 0
		if f := c.Fate(on); f != nil && f.Runs == 0 && f.Outcome != Dropped {
			r = 1
			if f.expected {
				r = 2
			}
		} else if caller == nil && on == t.s.Server && (!c.Reported || t.silentCaller()) {
			continue // it may be another client's call with the same id
		}
		if r > rank || rank == 0 {
			best, rank = c.Call, r
		}
	}
	return best
}

func (t *Tracker) silentCaller() bool {
	return slices.ContainsFunc(t.s.Clients, func(p *match.Peer) bool { return p.End == match.Never || p.Gap != match.Never })
}

// next finds the oldest reliable call that has yet to run on a peer, among those
// made while the peer had the actor. Failing that, it takes one that may have
// come with the actor.
func (t *Tracker) next(e *event.Event, caller, on *match.Peer) *Call {
	key := route{on, e.Actor, e.RPC}
	var fallback *Call
	for _, c := range t.prune(key) {
		f := c.Fate(on)
		if !f.open() || caller != nil && c.Caller != caller || on != t.s.Server && on.Aligned && on.First > c.Time+on.Allowance(nil) {
			continue
		}
		if f.eligible && f.Outcome == "" {
			return c
		}
		if fallback == nil && t.s.Now.Time <= c.Time+on.Allowance(nil) {
			fallback = c
		}
	}
	return fallback
}

// foreshadowed finds the oldest call that is known only by runs of a moment ago,
// as when clocks are a little out, and that has not run on a peer, if one is given.
func (t *Tracker) foreshadowed(key route, caller, on *match.Peer) *Call {
	for _, c := range t.pruneEarly(key) {
		if !c.Reported && (c.Caller == nil || caller == nil || c.Caller == caller) && c.Fate(on) == nil {
			return c
		}
	}
	return nil
}

func (t *Tracker) pruneEarly(key route) []*Call {
	list := t.early[key]
	for len(list) > 0 && (list[0].Reported || list[0].retired || t.s.Now.Time > list[0].Time+match.Skew) {
		list[0], list = nil, list[1:]
	}
	if len(list) == 0 {
		delete(t.early, key)
	} else {
		t.early[key] = list
	}
	return list
}

func (f *Fate) open() bool { return f.Outcome == "" || f.Outcome == LeftOut }

func (t *Tracker) prune(key route) []*Call {
	list := t.waiting[key]
	n := 0
	for n < len(list) && (list[n].retired || !list[n].Fate(key.to).open()) {
		n++
	}
	if n == len(list) {
		delete(t.waiting, key)
	} else if n > 0 {
		clear(list[:n])
		t.waiting[key] = list[n:]
	}
	return list[n:]
}

// unnamed finds the call that a drop with no RPC is about: the oldest on its actor
// that is still due on the peer, or that the peer has just made.
func (t *Tracker) unnamed(change *match.Change, caller *match.Peer) *Call {
	for _, c := range t.onActor[change.Actor] {
		due := slices.ContainsFunc(c.Fates, func(f Fate) bool {
			return f.expected && f.Outcome == "" && (f.On == change.Peer || c.Caller == change.Peer)
		})
		if due && (caller == nil || c.Caller == caller) && t.s.Now.Time <= c.Time+change.Peer.Allowance(nil) {
			return c
		}
	}
	return nil
}

// WithID returns the latest unsettled call with an id, of a caller if that is not nil.
func (t *Tracker) WithID(id string, caller *match.Peer) (found *Call) {
	for _, c := range t.byID[id] {
		if caller == nil || c.Caller == caller {
			found = c.Call
		}
	}
	return found
}

// RanOn returns the unsettled call with an id that a peer ran last, or nil.
func (t *Tracker) RanOn(id string, on *match.Peer) (found *Call) {
	for _, c := range t.byID[id] {
		if f := c.Fate(on); f != nil && f.Runs > 0 && (found == nil || f.At.Time >= found.Fate(on).At.Time) {
			found = c.Call
		}
	}
	return found
}
