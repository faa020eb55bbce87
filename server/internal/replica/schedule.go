package replica

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// With adaptive frequency, an actor that has not changed for adaptAfter slows down over adaptOver.
const (
	adaptAfter = 2 * time.Second
	adaptOver  = 5 * time.Second
	// slack absorbs the rounding of tick times to microseconds.
	slack = 100 * time.Microsecond
)

// replicate gathers the actors that are due, and gives each connection its share of them.
func (s *Server) replicate() {
	s.due = s.due[:0]
	for _, a := range s.actors {
		if a.changed = 0; a.due > s.Now+slack {
			continue
		}
		s.due = append(s.due, a)
		if !a.asleep {
			s.check(a)
		}
		// Counting on from when it was due keeps a rate that does not divide the tick rate.
		if period := s.period(a); a.due+period > s.Now {
			a.due += period
		} else {
			a.due = s.Now + period
		}
	}
	for _, c := range s.connections {
		c.replicate(s.due)
	}
	for _, a := range s.due {
		if a.dormant && !a.asleep {
			a.asleep = true
			a.hold(true, "dormant", "", "")
		}
	}
}

func (s *Server) check(a *Actor) {
	s.event(event.KindCheck, a.label)
	s.emit()
	if a.changed, a.dirty = a.dirty, 0; a.changed != 0 {
		a.changedAt = s.Now
	}
	a.inactive = 0
	for _, p := range a.Class.custom {
		if !p.active(a) {
			a.inactive |= p.bit()
		}
	}
}

func (s *Server) period(a *Actor) time.Duration {
	period := 1 / a.Class.UpdateHz
	if slow := s.settings.AdaptiveHz; slow > 0 && slow < a.Class.UpdateHz {
		idle := float64(s.Now-a.changedAt-adaptAfter) / float64(adaptOver)
		period += (1/slow - period) * min(max(idle, 0), 1)
	}
	return time.Duration(period * 1e9)
}

// relevant applies the rules in order; the first that matches decides.
func (c *Connection) relevant(a *Actor) bool {
	switch class := a.Class; {
	case class.Relevancy == Always || a.connection == c:
		return true
	case class.Relevancy == AsOwner && a.owner != nil:
		return c.relevant(a.owner)
	case class.Relevancy == OwnerOnly:
		return false
	}
	viewer := c.controller
	if viewer.pawn != nil {
		viewer = viewer.pawn
	}
	d := a.Location().Sub(viewer.Location())
	return d.Dot(d) < a.Class.CullDistance*a.Class.CullDistance
}

// review opens or closes a's channel as its relevancy demands, and returns the channel if it is usable.
func (c *Connection) review(a *Actor) *channel {
	v, now := &a.views[c.slot], c.world.Now
	if v.channel != nil && v.channel.finished() {
		v.channel = nil
	}
	ch := v.channel
	switch {
	case c.relevant(a):
		c.setHold(a, &v.irrelevant, false, "irrelevant")
		if ch == nil {
			ch = &channel{connection: c, actor: a, sentAt: now}
			v.channel, c.channels = ch, append(c.channels, ch)
		}
		ch.relevantAt = now
	case ch == nil || ch.closing:
		c.setHold(a, &v.irrelevant, true, "irrelevant")
	case a.asleep && ch.state != unsent: // a dormant actor stays on the clients that have it
		ch.relevantAt = now
	case now+slack >= ch.relevantAt+Seconds(a.Class.RelevantTimeout):
		c.setHold(a, &v.irrelevant, true, "irrelevant")
		c.setHold(a, &v.saturated, false, "saturated")
		ch.close(true)
	}
	if ch == nil || ch.closing {
		return nil
	}
	return ch
}

func (c *Connection) replicate(due []*Actor) {
	w := c.world
	if c.fresh {
		c.fresh, c.credit = false, w.settings.Budget/w.settings.TickRate
		for _, a := range w.actors {
			c.review(a)
		}
	}
	for _, a := range due {
		if ch := c.review(a); ch != nil {
			ch.dirty |= a.changed
			ch.due = true
		}
	}
	c.putOutbox()

	c.ready = c.ready[:0]
	c.channels = slices.DeleteFunc(c.channels, func(ch *channel) bool {
		if ch.prepare() {
			c.ready = append(c.ready, ch)
		}
		return ch.finished()
	})
	slices.SortStableFunc(c.ready, func(a, b *channel) int { return cmp.Compare(b.priority, a.priority) })
	for _, ch := range c.ready {
		held := c.spent() && !math.IsInf(ch.priority, 1)
		c.setHold(ch.actor, &ch.actor.views[c.slot].saturated, held, "saturated")
		if held {
			ch.dropMulticasts("saturated")
		} else {
			ch.update()
		}
	}
	c.finishFrame()
	if w.Reached(c.reportAt) {
		c.reportLink()
	}
}
