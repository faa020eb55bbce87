package world

import (
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// The reasons for a hold that leave a client stale. Under any other, its value
// is not meant to be current.
const (
	dormant   = "dormant"
	saturated = "saturated"
)

// Irrelevant is the reason for a hold on an actor that a client need not see.
const Irrelevant = "irrelevant"

const stillOn = time.Duration(math.MaxInt64)

type interval struct {
	from  Stamp
	until time.Duration
}

type hold struct {
	reason, prop string
	interval
}

// holds are those on one actor, for one client or for all. The last dormancy and
// the last saturation are kept when they end, to explain a late arrival.
type holds []hold

func (h *hold) delays() bool { return h.reason == dormant || h.reason == saturated }

func (h *hold) covers(prop string) bool { return h.prop == "" || h.prop == prop }

func (w *World) holdsOf(a *Actor, to string) (*holds, *Peer) {
	if to == "" {
		return &a.holds, nil
	}
	p := w.recipient(to)
	return &a.Copy(p).holds, p
}

func (w *World) hold(e *event.Event) {
	a := w.mentioned(e.Actor)
	list, to := w.holdsOf(a, e.To)
	a.slept = a.slept || e.Reason == dormant
	h := hold{e.Reason, e.Prop, interval{w.Now, stillOn}}
	i := slices.IndexFunc(*list, func(g hold) bool { return g.reason == h.reason && g.prop == h.prop })
	switch {
	case i < 0:
		*list = append(*list, h)
	case (*list)[i].until == stillOn:
		return
	case (*list)[i].until == w.Now.Time:
		(*list)[i].until = stillOn
	default:
		(*list)[i] = h
	}
	if !h.delays() {
		w.touch.Changed = h.reason == Irrelevant && h.prop == ""
		w.reconsider(a, to)
	}
}

func (w *World) release(e *event.Event) {
	a := w.find(e.Actor)
	if a == nil {
		return
	}
	list, to := w.holdsOf(a, e.To)
	kept := (*list)[:0]
	for _, h := range *list {
		if h.until == stillOn && h.prop == e.Prop && (e.Reason == "" || e.Reason == h.reason) {
			if h.until = w.Now.Time; !h.delays() {
				w.touch.Changed = w.touch.Changed || h.reason == Irrelevant && h.prop == ""
				continue
			}
		}
		kept = append(kept, h)
	}
	if len(kept) < len(*list) {
		*list = kept
		w.reconsider(a, to)
	}
}

// held returns the hold that passes a test and ends last, or nil.
func (a *Actor) held(p *Peer, test func(*hold) bool) *hold {
	lists := [2]holds{a.holds}
	if k := a.copyIfAny(p); k != nil {
		lists[1] = k.holds
	}
	var last *hold
	for _, list := range lists {
		for i := range list {
			if h := &list[i]; test(h) && (last == nil || h.until > last.until) {
				last = h
			}
		}
	}
	return last
}

func (a *Actor) dormant() bool {
	on := func(h hold) bool { return h.reason == dormant && h.until == stillOn }
	return a.slept && (slices.ContainsFunc(a.holds, on) ||
		slices.ContainsFunc(a.copies, func(k *Copy) bool { return k != nil && slices.ContainsFunc(k.holds, on) }))
}

// Withholds reports whether the whole of a is kept from p on purpose.
func (w *World) Withholds(a *Actor, p *Peer) bool {
	return a.held(p, func(h *hold) bool { return h.prop == "" && !h.delays() }) != nil
}

// withheld returns why a client's value is not meant to be current, or "".
func (w *World) withheld(c *Cell) string {
	if h := c.Prop.Actor.held(c.Peer, func(h *hold) bool { return !h.delays() && h.covers(c.Prop.name) }); h != nil {
		return h.reason
	}
	if w.excluded(c) {
		return c.Prop.Decl.cond
	}
	return ""
}

func (c *Cell) delayedBy(reason string) *hold {
	return c.Prop.Actor.held(c.Peer, func(h *hold) bool { return h.reason == reason && h.covers(c.Prop.name) })
}

// reconsider follows a change in what a's clients are meant to have: one
// client's, or everyone's if only is nil.
func (w *World) reconsider(a *Actor, only *Peer) {
	for _, prop := range a.Props {
		if only != nil {
			w.reconsiderCell(prop.Cell(only))
			continue
		}
		for _, c := range prop.cells {
			w.reconsiderCell(c)
		}
	}
}

func (w *World) reconsiderCell(c *Cell) {
	if c == nil {
		return
	}
	withheld := w.withheld(c) != ""
	deposed := c.state == authoritative && !w.mayWrite(c)
	if withheld == c.withheld && !deposed {
		return
	}
	if c.withheld = withheld; withheld {
		w.closeSpan(c)
		return
	}
	c.carriers = slices.DeleteFunc(c.carriers, func(k carrier) bool { return k.sent.Time < w.Now.Time })
	w.restart(c)
}
