package world

import (
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// mayWrite reports whether the client has authority over the property.
func (w *World) mayWrite(c *Cell) bool {
	if !c.Prop.Decl.OwnerWrites() {
		return false
	}
	owns, known := c.Prop.Actor.owns(c.Peer)
	return owns || !known
}

func (w *World) clientWrite(peer *Peer, e *event.Event) {
	kind := e.Kind
	if kind == event.KindUnset {
		if kind = event.KindSet; e.Applied {
			kind = event.KindApply
		}
	}
	a := w.copied(e.Actor)
	k := a.Copy(peer)
	if !k.Has && (a.Alive || k.Destroyed.Time < a.Spawned.Time || a.Spawned.Time == Never) {
		w.arrive(a, peer, k)
	}
	if k.ghost != nil {
		w.stir(a, k, kind)
	}
	p := w.prop(a, e.Prop)
	c := w.cell(p, peer)
	t := &w.touch
	t.Cell, t.Old, t.OldKind, t.New = c, c.Value, c.Kind, e.Value
	whole := e.Path.IsZero() || e.Path.Len() == 0
	if !whole {
		t.New = c.Value.With(e.Path, e.Value)
	}
	t.Changed = !leaf.Same(t.New, t.Old)
	wasBlind := c.blind
	t.WasBlind, c.blind = wasBlind, c.blind && !whole
	if kind == event.KindSample && c.Kind == event.KindSample {
		peer.pollGap = max(peer.pollGap, w.Now.Time-c.Wrote.Time)
	}
	if c.Value, c.Wrote = t.New, w.Now; t.Changed || kind == event.KindApply || c.Kind == 0 {
		c.Kind = kind
	}
	if kind == event.KindSet {
		w.localWrite(c, e, wasBlind)
		return
	}
	w.learnHabits(c, kind)
	if kind == event.KindApply {
		if e.Seq.OK {
			peer.arrived(e.Seq.V)
		}
		c.Applied, p.Decl.Applied, c.refusal = true, true, nil
		if p.Decl.cond != "" {
			c.withheld = w.withheld(c) != ""
		}
	}
	w.receive(c, e, wasBlind, !whole)
}

// stir follows a client's event on an actor that the server has destroyed.
func (w *World) stir(a *Actor, k *Copy, kind event.Kind) {
	switch s := k.ghost.span; {
	case a.Alive && kind != event.KindSet && w.Now.Time > a.Spawned.Time && (s != nil || !a.life.Decl.Shows(k.ghost.Peer, Destroys)):
		// The copy is following the id's new life.
		w.dropSpan(k.ghost, Unknown)
		w.exorcise(k)
	case s != nil && kind == event.KindSample:
		s.need, s.sampled = 0, true
	}
}

func (c *Cell) search(w *World, before event.Value) search {
	s := search{oldest: w.Now.Time - Memory, before: before, was: match{state: c.state, since: c.Since, lacks: c.lacks, between: c.between}}
	if c.state == foreign || c.state == predicted {
		s.depth = 256 // keeps a value that is always foreign from costing a minute's search each time
	}
	return s
}

// receive judges a value that was applied, or seen in a sample.
func (w *World) receive(c *Cell, e *event.Event, wasBlind, partial bool) {
	p, t := c.Prop, &w.touch
	sample := e.Kind == event.KindSample
	if !p.Known {
		return
	}
	if sample && !t.Changed && !wasBlind && !c.between && c.state != unjudged {
		if c.span != nil {
			c.span.sampled = true
		}
		return
	}
	if sample && w.mayWrite(c) && p.Actor.Owner == c.Peer {
		w.ownerWrite(c, e)
		return
	}
	s := c.search(w, t.Old)
	if sample {
		s.smooth = w.Now.Time - c.allowance()
	}
	s.world, s.client = w, c.Peer
	m := p.locate(c.Value, s)
	was, waited := c.state, w.Now.Time-c.clock.Time
	if was == behind && c.judged() && !wasBlind && (m.state == current || m.state == behind && m.lacks > c.lacks) {
		t.Age = waited
	}
	if t.Changed || m.state == current {
		c.overwrote, c.ownGuess = false, false
	}
	c.between, c.unresolved = m.between, m.unresolved
	if c.span != nil && sample {
		c.span.sampled = c.span.sampled || m.state == behind && w.Now.Time-m.since.Time > c.allowance()
		c.span.polled = true
	}
	switch {
	case m.state == current:
		if c.catchUp(); !sample {
			p.Multicast = nil // it replicates too
		}
	case m.state == behind:
		w.fallBehind(c, m, was == current && !wasBlind && !sample && !c.wasLucky(m))
	case sample && (p.Decl.Predicted || w.mayWrite(c)):
		c.state = predicted
	case !m.lossy && w.Now.Time <= w.Server.Gap+c.allowance():
		// The server may have held it during the gap, and has since reported another.
		w.fallBehind(c, match{since: p.Changed, lacks: p.Version}, false)
	case !m.lossy && w.unprovable(c, was):
		w.closeSpan(c)
		c.state = unjudged
	case !t.Changed && was == foreign && !wasBlind:
	default:
		c.state, c.anchored = foreign, false
		w.diverge(c, m, partial)
	}
	w.sync(c)
}

// lacks reports whether a reference to this actor may still be null on a client.
func (w *World) lacks(p *Peer, id string) bool {
	a := w.actors[id]
	if a == nil {
		return true
	}
	k := a.copyIfAny(p)
	return k == nil || !k.Has || k.Arrived.Time == w.Now.Time
}

// unprovable reports whether the server may have held a value in a stretch that
// it did not report: after its log ended, or by another clock.
func (w *World) unprovable(c *Cell, was state) bool {
	now, p := w.Now.Time, c.Prop
	return now > w.Server.End && (was != behind || now > w.Server.End+c.allowance()) ||
		!c.Peer.Aligned || p.byOwner && p.Actor.Owner != nil && !p.Actor.Owner.Witnessed(p.Changed.Time, now-c.allowance())
}

// wasLucky reports whether a client had the server's value only because the
// server went back to it (A, B, A), with B on its way and the last A yet to come.
// It restores the send of that A, which had seemed needless.
func (c *Cell) wasLucky(m match) bool {
	k := c.latest
	if k.version >= m.lacks && k.packet != nil && !k.packet.Arrived {
		c.carriers = append(c.carriers[:0], k)
		return true
	}
	return k.version > 0 && k.version < m.lacks && !c.Prop.byOwner
}

func (w *World) fallBehind(c *Cell, m match, regressed bool) {
	if regressed {
		m.since = w.Now
	}
	if c.state != behind {
		c.clock, c.resumed, c.regressed = w.Now, Never, regressed
	} else if m.since.Time > c.clock.Time {
		c.clock, c.regressed = m.since, false
	}
	if c.state != behind || m.lacks > c.lacks {
		c.Since = m.since
	}
	if c.span != nil && m.lacks > c.lacks {
		c.span.progressed = true
	}
	c.state, c.lacks, c.anchored = behind, m.lacks, m.since.Time > w.seeded
	spent := 0
	for spent < len(c.carriers) && c.carriers[spent].version < c.lacks {
		spent++
	}
	c.carriers = slices.Delete(c.carriers, 0, spent)
}

// localWrite judges a value that the client wrote itself.
func (w *World) localWrite(c *Cell, e *event.Event, wasBlind bool) {
	p, t := c.Prop, &w.touch
	d := p.Decl
	if p.Actor.Alive && t.Changed && !d.Sent && !d.Applied {
		w.handled(c, e.By)
	}
	switch {
	case p.Actor.Alive && w.mayWrite(c):
		w.ownerWrite(c, e)
		return
	case !t.Changed && !wasBlind:
		return
	case d.Predicted || d.OwnerWrites() && w.OwnedLately(p.Actor, c.Peer):
		if c.state = predicted; d.Slack.Close(c.Value, p.Value) {
			c.catchUp()
		} else if !d.Predicted {
			w.restart(c)
		}
		w.sync(c)
		return
	}
	illicit := c.Applied && !d.Slack.Close(t.Old, c.Value) && !w.excluded(c) && p.Actor.Alive && c.Peer.Present
	if !p.Known {
		t.Overwrote = illicit && !wasBlind && len(p.history) == 0 && w.Server.Gap == Never
		return
	}
	m := p.locate(c.Value, c.search(w, t.Old))
	switch {
	case m.state == current:
		c.catchUp()
	case m.state == behind && (c.state == behind && m.lacks >= c.lacks || wasBlind || !c.Peer.Aligned):
		w.fallBehind(c, m, false) // it worked out a value that was on its way
	case illicit && !c.blind:
		t.Overwrote, c.overwrote = true, true
		if m.state == behind {
			w.fallBehind(c, m, true)
		} else {
			c.state, c.anchored = foreign, w.Now.Time > w.seeded
			w.diverge(c, m, false)
		}
	case c.state != behind && c.state != foreign:
		c.ownGuess = m.state == foreign
		w.fallBehind(c, match{since: w.Now, lacks: p.Version}, true)
	default:
		c.ownGuess = m.state == foreign
	}
	w.sync(c)
}

// handled follows a client's write to a property that does not replicate. The
// server may not run the multicast's handler, or not say that it did.
func (w *World) handled(c *Cell, by string) {
	p := c.Prop
	m := w.multicast(c.Peer, by, c.Value)
	switch {
	case m != nil && p.Multicast == nil && p.Decl.Slack.Close(c.Value, p.Value):
		p.Multicast = m
	case p.Known:
	case m != nil || !w.touch.Old.IsZero():
		p.Multicast = m
	}
}

// ownerWrite takes a client's write as the authority's.
func (w *World) ownerWrite(c *Cell, e *event.Event) {
	c.state, c.Prop.byOwner = authoritative, true
	w.closeSpan(c)
	saved := w.touch
	w.write(c.Prop, e)
	w.touch = saved
}
