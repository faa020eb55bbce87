package rates

import (
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay/event"
)

// class is what is known of a class, and which kinds the game reports for it.
type class struct {
	updateHz event.Opt[float64]
	checked  bool
	whole    reported
	props    map[string]*reported
}

type reported struct{ written, sent, applied bool }

func (c *class) reports(prop string) *reported {
	if c.props[prop] == nil {
		c.props[prop] = &reported{}
	}
	return c.props[prop]
}

// client is a connection. Its index places it in each subject's lanes.
type client struct {
	index     int
	selected  bool
	connected bool
	applies   bool // it reports applies
	// restating says that it opens with a gap, as in a clip. Its applies at that
	// instant say what it already had.
	restating bool
}

// ticks counts the ticks in which something happened.
type ticks struct {
	count int64
	last  int64
}

func (t *ticks) add(tick int64) bool {
	if t.count > 0 && t.last == tick {
		return false
	}
	t.count, t.last = t.count+1, tick
	return true
}

// lane is the updates of a subject to one client.
type lane struct {
	sent, received ticks
	updated        time.Duration // when the last update went
	flowing        bool          // the time since then is a gap, not an absence
	relevant       time.Duration // how long the client was meant to have it
}

// subject is what rates are counted for: a whole life, or one of its properties.
type subject struct {
	reported *reported
	row      *Row // nil unless it is selected and rows are of its sort
	changed  ticks
	// A check is useful if a change came since the check before it.
	useful, dirtyAt int64
	lanes           []lane
}

func (s *subject) lane(c *client) *lane {
	for len(s.lanes) <= c.index {
		s.lanes = append(s.lanes, lane{})
	}
	return &s.lanes[c.index]
}

func (s *subject) change(tick, checks int64) {
	if s.changed.count == 0 || s.dirtyAt != checks {
		s.useful, s.dirtyAt = s.useful+1, checks
	}
	s.changed.add(tick)
}

// update counts a send or an apply, and if asked, the gap before it.
func (s *subject) update(c *client, e *event.Event, gaps bool) {
	l := s.lane(c)
	count := &l.received
	if e.Kind == event.KindSend {
		count, s.reported.sent = &l.sent, true
	} else {
		s.reported.applied = true
	}
	if !count.add(e.Tick) || !gaps {
		return
	}
	if l.flowing && s.row != nil {
		s.row.Gaps.Add(e.Time - l.updated)
	}
	l.updated, l.flowing = e.Time, true
}

type property struct {
	subject
	selected bool
	value    event.Value
}

// hold is a reason why a client is not meant to have something. An empty to
// or prop means all.
type hold struct{ to, prop, reason string }

// life is the counts of one life of an actor, while it lasts.
type life struct {
	subject
	*locate.Life
	class    *class
	updateHz event.Opt[float64]
	born     time.Duration
	checks   ticks
	props    map[string]*property
	holds    map[hold]bool
	// accrued is, by client, the time up to which relevance has been added up.
	accrued map[*client]time.Duration
}

func (l *life) held(to, prop string) bool {
	if len(l.holds) == 0 {
		return false
	}
	for _, reason := range [...]string{"irrelevant", "condition"} {
		if l.holds[hold{to, prop, reason}] || l.holds[hold{"", prop, reason}] {
			return true
		}
	}
	return false
}

// accrue adds up relevance to a client until now. Call it before anything that
// relevance depends on changes. A property's lane takes only the time by which
// it falls short of its actor, so a property first seen late needs no history.
func (l *life) accrue(id string, c *client, now time.Duration) {
	since, ok := l.accrued[c]
	if !ok {
		since = l.born
	}
	now = max(now, since)
	l.accrued[c] = now
	if !c.connected || l.held(id, "") {
		l.interrupt(c)
		return
	}
	l.lane(c).relevant += now - since
	for name, p := range l.props {
		if l.held(id, name) {
			p.lane(c).relevant -= now - since
			p.lane(c).flowing = false
		}
	}
}

// interrupt keeps the time since the last update to c from counting as a gap.
func (l *life) interrupt(c *client) {
	l.lane(c).flowing = false
	for _, p := range l.props {
		p.lane(c).flowing = false
	}
}

// fold adds s, which is l or a property of l, to its row.
func (l *life) fold(s *subject, seconds float64, clients map[string]*client) {
	if s.row == nil {
		return
	}
	if s.row.Actors++; s.row.Actors == 1 {
		s.row.Class = l.Class
	} else if s.row.Class != l.Class {
		s.row.Class = ""
	}
	sum := s.row.sums[l.Class]
	if sum == nil {
		sum = &sums{}
		s.row.sums[l.Class] = sum
	}
	hz := l.updateHz
	if !hz.OK {
		hz = l.class.updateHz
	}
	if hz.OK {
		sum.configured.add(ratio{hz.V * seconds, seconds})
	}
	useful := s.useful
	if useful > 0 && s.dirtyAt == l.checks.count { // no check followed the last change
		useful--
	}
	sum.changed.add(ratio{float64(s.changed.count), seconds})
	sum.checked.add(ratio{float64(l.checks.count), seconds})
	sum.waste.add(ratio{float64(l.checks.count - useful), float64(l.checks.count)})
	for _, c := range clients {
		relevant := l.lane(c).relevant
		if s != &l.subject {
			relevant += s.lane(c).relevant
		}
		if !c.selected || relevant <= 0 {
			continue
		}
		sum.sent.add(ratio{float64(s.lane(c).sent.count), relevant.Seconds()})
		if c.applies {
			sum.received.add(ratio{float64(s.lane(c).received.count), relevant.Seconds()})
		}
	}
}
