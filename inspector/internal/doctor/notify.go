package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

const (
	// frame is how long a game may put off a notify, and so have one serve for several applies.
	frame = 250 * time.Millisecond
	// instant is how long before its apply a notify may be logged.
	instant    = time.Millisecond
	maxAwaited = 64
	maxWaiters = 64
)

type notifyNote struct {
	owed       bool // an apply has changed the value, and no notify has followed
	owedSince  world.Stamp
	old, value event.Value
	spare      time.Duration // when a notify ran with no apply before it
	ran        int64         // counts notifies
	awaited    []awaited     // values that the server has replaced, and the client has not had
	watched    bool          // a look at owed is on the agenda
	polling    bool          // a look at awaited is
}

type awaited struct {
	value, next   event.Value
	written, gone world.Stamp
	reverted      bool
}

func notifyNoteOf(c *world.Cell) *notifyNote {
	n := noteOf(c)
	if n.notify == nil {
		n.notify = &notifyNote{spare: world.Never}
	}
	return n.notify
}

// current reports whether n still belongs to c's copy, which may have been destroyed.
func (n *notifyNote) current(c *world.Cell) bool {
	note, _ := c.Note.(*cellNote)
	return note != nil && note.notify == n
}

func (d *doctor) applied(t *world.Touch) {
	c, decl, now := t.Cell, t.Prop.Decl, d.w.Now
	if note, _ := c.Note.(*cellNote); note != nil && note.early != nil {
		d.stateArrived(c, note)
	}
	if !decl.Notify {
		return
	}
	n := notifyNoteOf(c)
	n.awaited = slices.DeleteFunc(n.awaited, func(a awaited) bool { return decl.Slack.Close(a.value, t.New) })
	old := t.Old
	if t.OldKind == 0 {
		if old = decl.Default; old.IsZero() {
			return
		}
	}
	if t.WasBlind || now.Time <= t.Peer.Gap || (leaf.Slack{}).Close(old, t.New) {
		return
	}
	if n.owed && now.Time > n.owedSince.Time+frame {
		d.skippedNotify(c, n)
	}
	if n.owed || now.Time <= n.spare+instant {
		return
	}
	n.owed, n.owedSince, n.old, n.value = true, now, old, t.New
	d.watchNotify(c, n)
}

func (d *doctor) watchNotify(c *world.Cell, n *notifyNote) {
	if n.watched {
		return
	}
	n.watched = true
	d.at(n.owedSince.Time+world.MinAllowance, func() {
		switch n.watched = false; {
		case !n.owed || !n.current(c):
		case d.ended || d.w.Now.Time >= n.owedSince.Time+world.MinAllowance:
			d.skippedNotify(c, n)
		default:
			d.watchNotify(c, n)
		}
	})
}

func (d *doctor) skippedNotify(c *world.Cell, n *notifyNote) {
	n.owed = false
	p, decl, at := c.Peer, c.Prop.Decl, n.owedSince
	// An engine may hold a notify back until the reference resolves.
	if p.Left.Time >= at.Time || len(d.missingTargets(n.value, p)) > 0 {
		return
	}
	o := about(notifySkipped, at, c.Prop.Actor, decl, p)
	o.proof = world.Proof{Decl: decl, Peer: p, Need: world.Notifies}
	old, value := n.old, n.value
	describe := func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s changed from %s to %s on %s at tick %d, and its notify did not run.", t.subject(), leaf.Brief(old), leaf.Brief(value), t.client.ID, t.at.Tick)
		return message + t.times(), []string{when(t.at, "apply on %s", t.client.ID), t.client.ID + " reports this notify at other times"}
	}
	d.ifWitnessed(p, at.Time, at.Time+frame, func() { d.report(o, describe) })
}

func (d *doctor) notify(t *world.Touch) {
	c := t.Cell
	if c == nil {
		return
	}
	n := notifyNoteOf(c)
	if n.ran++; !n.owed {
		n.spare = d.w.Now.Time
	}
	n.owed = false
	actorNoteOf(t.Actor).on(t.Peer).notified++
	value := c.Value
	if c.Unresolved() {
		value = c.Prop.Value
	}
	ran := n.ran
	d.awaitTargets(value, about(unresolvedRef, d.w.Now, t.Actor, t.Prop.Decl, t.Peer), "The notify of", func() bool { return n.ran != ran || !n.current(c) })
}

// missingTargets returns the actors that v refers to and that a client lacks.
func (d *doctor) missingTargets(v event.Value, p *world.Peer) []*world.Actor {
	if t := v.Type(); t != event.TypeObject && t != event.TypeArray || !p.Reports(event.KindSpawn) {
		return nil
	}
	var missing []*world.Actor
	leaf.Any(v, func(x event.Value) bool {
		if id, ok := x.Ref(); ok {
			if a := d.w.Actor(id); a != nil && a.Alive && !a.Copy(p).Has && !a.Copy(p).Unsure {
				missing = append(missing, a)
			}
		}
		return false
	})
	return missing
}

// waiter is code that met a reference before its target had spawned.
type waiter struct {
	occurrence
	what     string
	followed func() bool // reports that a notify has run since
}

func (d *doctor) awaitTargets(v event.Value, o occurrence, what string, followed func() bool) {
	for _, target := range d.missingTargets(v, o.client) {
		// A call's reference to an irrelevant actor is null by design, and is not kept.
		if o.decl.RPC && d.w.Withholds(target, o.client) {
			continue
		}
		k := actorNoteOf(target).on(o.client)
		k.waiters = slices.DeleteFunc(k.waiters, func(w waiter) bool { return w.followed() })
		if len(k.waiters) < maxWaiters {
			k.waiters = append(k.waiters, waiter{o, what, followed})
		}
	}
}

// arrived follows a client's first word of an actor. Unless that is a spawn, the
// actor may have been there all along.
func (d *doctor) arrived(a *world.Actor, p *world.Peer, spawned bool) {
	now := d.w.Now
	if slices.ContainsFunc(a.Props, func(prop *world.Prop) bool { return prop.Multicast != nil }) {
		d.at(now.Time+p.Allowance(a), func() { d.checkJoiner(a, p, now) })
	}
	if a.Note == nil {
		return
	}
	k := actorNoteOf(a).on(p)
	for _, c := range k.premature {
		if spawned && now.Time <= c.Time+lasting {
			callNoteOf(c).outside(p, "before the actor had spawned there")
		}
	}
	waiters, target := k.waiters, a.Label()
	if k.waiters, k.premature = nil, nil; len(waiters) == 0 || !spawned {
		return
	}
	wait := p.Allowance(a)
	d.at(now.Time+wait, func() {
		for _, w := range waiters {
			if w.followed() || p.Left.Time >= w.at.Time {
				continue
			}
			if !w.decl.RPC {
				w.proof = world.Proof{Decl: w.decl, Peer: p, Need: world.Notifies}
			}
			describe := func(t *tally) (string, []string) {
				message := fmt.Sprintf("%s %s ran on %s at tick %d with a reference to %s, which spawned there only %s later; no notify followed.",
					w.what, t.subject(), p.ID, t.at.Tick, target, text.Duration(now.Time-t.at.Time))
				return message + t.times(), []string{when(t.at, "%s runs on %s", t.item(), p.ID), when(now, "%s spawns on %s", target, p.ID)}
			}
			d.ifWitnessed(p, w.at.Time, now.Time+frame, func() { d.report(w.occurrence, describe) })
		}
	})
}

// superseded follows a change to a notify property: the value before it can now
// reach a client only if it is already on its way.
func (d *doctor) superseded(t *world.Touch) {
	p := t.Prop
	if t.Old.IsZero() || !p.Known || t.OldStamp.Time <= d.w.Server.Gap {
		return
	}
	for _, client := range d.w.Clients {
		c := p.Cell(client)
		if c == nil || !c.Applied || !c.Expected() || c.Wrote.Time < client.Joined.Time || p.Decl.Slack.Close(c.Value, t.Old) {
			continue
		}
		// Nobody expects each step of a quantity that flows, only each state.
		reverted := p.Decl.Slack.Close(c.Value, t.New)
		if !reverted && (p.Streaming(time.Second/2) || flows(t.Old)) {
			continue
		}
		if n := notifyNoteOf(c); len(n.awaited) < maxAwaited {
			n.awaited = append(n.awaited, awaited{t.Old, t.New, t.OldStamp, d.w.Now, reverted})
			d.pollAwaited(c, n)
		}
	}
}

func flows(v event.Value) bool {
	_, whole := v.Int()
	return leaf.Container(v) || v.Type() == event.TypeNumber && !whole
}

func (d *doctor) pollAwaited(c *world.Cell, n *notifyNote) {
	if n.polling || len(n.awaited) == 0 || d.ended {
		return
	}
	n.polling = true
	wait := c.Peer.Allowance(c.Prop.Actor)
	d.at(n.awaited[0].gone.Time+wait, func() {
		n.polling = false
		if !n.current(c) || !c.Expected() || c.Troubled() {
			n.awaited = nil
		}
		n.awaited = slices.DeleteFunc(n.awaited, func(a awaited) bool {
			due := a.gone.Time + wait
			if due <= d.w.Now.Time && (a.reverted || !c.Prop.Streaming(time.Second/2)) {
				o := about(skippedValue, a.written, c.Prop.Actor, c.Prop.Decl, c.Peer)
				d.ifWitnessed(c.Peer, a.written.Time, due, func() { d.skippedValue(o, a) })
			}
			return due <= d.w.Now.Time
		})
		d.pollAwaited(c, n)
	})
}

func (d *doctor) skippedValue(o occurrence, a awaited) {
	o.scope = perClass
	d.report(o, func(t *tally) (string, []string) {
		verb := "on"
		if a.reverted {
			verb = "back"
		}
		message := fmt.Sprintf("%s was %s from tick %d and went %s to %s at tick %d; %s never got the value between, so no notify ran for it.",
			t.subject(), leaf.Brief(a.value), t.at.Tick, verb, leaf.Brief(a.next), a.gone.Tick, t.client.ID)
		return message + t.times(), []string{when(a.written, "the server writes %s", leaf.Brief(a.value)), when(a.gone, "the server writes %s", leaf.Brief(a.next))}
	})
}
