package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Cell is one property of one actor on one client.
type Cell struct {
	Prop  *Prop
	Peer  *Peer
	Value event.Value
	Wrote Stamp // when the client last reported Value
	Since Stamp // when behind, the first change that it lacks
	Note  any   // for the caller; cleared with the client's copy

	lacks    int64         // the version of that change
	clock    Stamp         // the allowance runs from here
	resumed  time.Duration // or from here, if later
	carriers []carrier     // the sends that would bring it up to date
	latest   carrier       // the last send of the property, needed or not
	refusal  *refusal
	span     *Span

	Kind       event.Kind // of the event that wrote Value
	Applied    bool       // replication has written to this copy
	state      state
	blind      bool // events were lost since it was last reported
	withheld   bool
	overwrote  bool // Value is a write that the client had no right to make
	ownGuess   bool // Value is the client's own, from before any was sent
	regressed  bool // it was up to date, and then applied an earlier value
	between    bool
	unresolved bool
	anchored   bool // its standing rests on events, not on a seed
	armed      bool // it has a timer
	listed     bool // it is in its peer's waiting list
}

// Behind reports whether the client is waiting for this version of the property.
func (c *Cell) Behind(version int64) bool {
	return c.state == behind && c.lacks <= version && c.judged()
}

// Expected reports whether the client is meant to have the property's changes,
// and would be seen to get them.
func (c *Cell) Expected() bool { return c.state != predicted && c.state != authoritative && c.judged() }

// Troubled reports whether the client has been stale or diverged up to now.
func (c *Cell) Troubled() bool { return c.span != nil }

// Alarmed reports whether the client is in a span that will be reported.
func (c *Cell) Alarmed() bool { return c.span != nil && c.span.Proved() }

// Accounted reports whether the client's value is, or was, the server's.
func (c *Cell) Accounted() bool { return c.Prop.Known && (c.state == current || c.state == behind) }

// Withheld reports whether the client's value is not meant to be current.
func (c *Cell) Withheld() bool { return c.withheld }

// Unresolved reports whether a null in the client's value stands for an actor
// that had not arrived.
func (c *Cell) Unresolved() bool { return c.unresolved }

// Starving reports whether saturation has held the property back since a time.
func (c *Cell) Starving(since time.Duration) bool {
	h := c.delayedBy(saturated)
	return h != nil && h.until >= since
}

// Blind reports whether a gap has hidden the client's value.
func (c *Cell) Blind() bool { return c.blind }

// Carried reports whether an update that the client lacks has been sent.
func (c *Cell) Carried() bool {
	return slices.ContainsFunc(c.carriers, func(k carrier) bool { return !k.spawn })
}

// Effective returns the client's value, or the declared default if it has none.
func (c *Cell) Effective() event.Value {
	if c.Value.IsZero() && c.Kind == 0 {
		return c.Prop.Decl.Default
	}
	return c.Value
}

func (c *Cell) ghost() bool { return c.Prop == &c.Prop.Actor.life }

func (c *Cell) judged() bool {
	if !c.Peer.Present || !c.Peer.Aligned || c.blind || c.withheld || !c.Prop.Known {
		return false
	}
	k := c.Prop.Actor.copyIfAny(c.Peer)
	if c.Peer.culled {
		return k != nil && k.Has
	}
	return k == nil || !k.dropped
}

func (c *Cell) allowance() time.Duration { return c.Peer.Allowance(c.Prop.Actor) }

// CellFor returns a client's copy of a property, which it may not have yet.
func (w *World) CellFor(p *Prop, peer *Peer) *Cell { return w.cell(p, peer) }

func (w *World) cell(p *Prop, peer *Peer) *Cell {
	if c := p.Cell(peer); c != nil {
		return c
	}
	if len(p.cells) <= peer.Index {
		p.cells = append(p.cells, make([]*Cell, max(len(w.byIndex), peer.Index+1)-len(p.cells))...)
	}
	c := &Cell{Prop: p, Peer: peer, resumed: Never}
	p.cells[peer.Index] = c
	c.withheld = w.withheld(c) != ""
	// A gap may hide a value that the server's own report of it comes after.
	c.blind = peer.Gap >= p.Actor.Spawned.Time && peer.Gap != Never && (p.Version != 1 || peer.Gap >= p.Changed.Time)
	return c
}

func (w *World) cellOf(peer *Peer, e *event.Event) *Cell {
	a := w.find(e.Actor)
	if a == nil || e.Prop == "" {
		return nil
	}
	w.touch.Cell = w.cell(w.prop(a, e.Prop), peer)
	return w.touch.Cell
}

// age follows a change of the server's value, or of the part given.
func (w *World) age(c *Cell, where *part, written event.Value) {
	p := c.Prop
	var same bool
	if where == nil {
		same = p.Decl.Slack.Close(c.Effective(), p.Value)
	} else {
		same = p.Decl.Slack.Close(where.path.In(c.Effective()), written) &&
			(c.state == current || p.Decl.Slack.Close(c.Effective(), p.Value))
	}
	switch {
	case c.state == authoritative:
		return
	case same:
		c.catchUp()
	case c.Kind == event.KindSet && p.Decl.Predicted:
		c.state = predicted
	case c.state == current || c.state == unjudged:
		if c.state == unjudged {
			c.withheld = w.withheld(c) != ""
		}
		c.state, c.Since, c.lacks, c.clock, c.resumed = behind, w.Now, p.Version, w.Now, Never
		c.unresolved, c.anchored = false, w.Now.Time > w.seeded
	default:
		return
	}
	w.sync(c)
}

func (c *Cell) catchUp() {
	c.state, c.overwrote, c.ownGuess, c.regressed, c.anchored = current, false, false, false, true
}

// restart begins the allowance again, for a client that has had no chance to be
// up to date until now.
func (w *World) restart(c *Cell) {
	p := c.Prop
	if c.ghost() || !p.Known {
		return
	}
	w.closeSpan(c)
	c.clock, c.resumed, c.anchored = w.Now, Never, w.Now.Time > w.seeded
	switch {
	case p.Decl.Slack.Close(c.Effective(), p.Value):
		c.catchUp()
	case c.Kind == event.KindSet && p.Decl.Predicted:
		c.state = predicted
	case c.state != behind:
		m := p.locate(c.Effective(), search{oldest: w.Now.Time - Memory})
		if m.state != behind || c.Value.IsZero() {
			m.since, m.lacks = p.Changed, p.Version
		}
		if c.state, c.Since, c.lacks = behind, m.since, m.lacks; m.state == current {
			c.catchUp()
		}
	}
	w.sync(c)
}
