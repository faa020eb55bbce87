package rates

import (
	"cmp"
	"maps"
	"time"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay/event"
)

// meter follows a match's events and keeps counts for the lives in progress.
type meter struct {
	q      Query
	key    Key
	where  *filter.Filter[Subject]
	roster *locate.Roster
	period time.Duration
	start  time.Duration // of the recording
	sends  bool          // the server reports sends, so gaps are measured between them
	// gap is the tick of the server's latest gap. A first value in that tick, as
	// at the start of a clip, says what was already so and is no change.
	gap event.Opt[int64]

	clients map[string]*client
	classes map[string]*class
	lives   map[string]*life // by actor id
	// unborn are holds on ids that have no life yet, or from before the span.
	unborn map[string]map[hold]bool
	rows   map[string]*Row
}

func (m *meter) class(name string) *class {
	if m.classes[name] == nil {
		m.classes[name] = &class{props: map[string]*reported{}}
	}
	return m.classes[name]
}

// rowName returns the name of the row that a property of a life counts in.
func (m *meter) rowName(of *locate.Life, prop string) string {
	switch m.key {
	case ByActor:
		return of.Label()
	case ByProp:
		return prop
	}
	return of.Class
}

func (m *meter) row(of *locate.Life, prop string) *Row {
	name := m.rowName(of, prop)
	if m.rows[name] == nil {
		m.rows[name] = &Row{Name: name, sums: map[string]*sums{}}
		if m.key == ByActor {
			m.rows[name].Life = of
		}
	}
	return m.rows[name]
}

func (m *meter) selects(of *locate.Life, prop string) bool {
	return (m.q.Class == "" || of.Class == m.q.Class) &&
		(m.q.Actor == "" || of.Actor == m.q.Actor || of.Label() == m.q.Actor) &&
		m.where.Match(Subject{of, prop})
}

func (m *meter) begin(of *locate.Life, now time.Duration) *life {
	l := &life{
		Life: of, class: m.class(of.Class), born: now,
		props: map[string]*property{}, holds: m.unborn[of.Actor], accrued: map[*client]time.Duration{},
	}
	delete(m.unborn, of.Actor)
	l.reported = &l.class.whole
	if m.key != ByProp && m.selects(of, "") {
		l.row = m.row(of, "")
	}
	m.lives[of.Actor] = l
	for h := range l.holds {
		if h.prop != "" {
			m.property(l, h.prop)
		}
	}
	return l
}

func (m *meter) property(l *life, name string) *property {
	p := l.props[name]
	if p == nil {
		p = &property{subject: subject{reported: l.class.reports(name)}, selected: m.selects(l.Life, name)}
		l.props[name] = p
		if p.selected && m.key == ByProp {
			p.row = m.row(l.Life, name)
		} else if p.selected {
			l.row = m.row(l.Life, name)
		}
	}
	return p
}

func (m *meter) end(l *life, now time.Duration) {
	now = max(now, l.born+m.period)
	m.accrue(l, "", now)
	seconds := (now - l.born).Seconds()
	l.fold(&l.subject, seconds, m.clients)
	for _, p := range l.props {
		l.fold(&p.subject, seconds, m.clients)
	}
	delete(m.lives, l.Actor)
}

// accrue brings l's relevance to one client, or to all, up to now.
func (m *meter) accrue(l *life, to string, now time.Duration) {
	if c := m.clients[to]; c != nil {
		l.accrue(to, c, now)
	} else if to == "" {
		for id, c := range m.clients {
			l.accrue(id, c, now)
		}
	}
}

func (m *meter) observe(e *event.Event) {
	if e.Peer != event.Server {
		m.observeClient(e)
		return
	}
	now := min(max(e.Time, m.q.Span.Start), m.q.Span.End)
	switch e.Kind {
	case event.KindClass:
		m.class(e.Class).updateHz = cmp.Or(e.UpdateHz, m.class(e.Class).updateHz)
	case event.KindJoin, event.KindLeave:
		if c := m.clients[e.Client]; c != nil {
			for _, l := range m.lives {
				l.accrue(e.Client, c, now)
			}
			c.connected = e.Kind == event.KindJoin
		}
		if e.Kind == event.KindLeave {
			m.releaseClient(e.Client)
		}
	case event.KindHold, event.KindRelease:
		m.hold(e, now)
	case event.KindSpawn, event.KindSet, event.KindSample, event.KindUnset, event.KindDestroy:
		m.observeLife(e, now)
	case event.KindCheck:
		if l := m.lives[e.Actor]; l != nil {
			l.checks.add(e.Tick)
			l.class.checked = true
		}
	case event.KindSend:
		m.send(e)
	case event.KindGap:
		m.gap = event.Some(e.Tick)
		for _, l := range m.lives {
			for _, c := range m.clients {
				l.interrupt(c)
			}
		}
	}
}

func (m *meter) observeLife(e *event.Event, now time.Duration) {
	l, of := m.lives[e.Actor], m.roster.Of(e)
	if l != nil && (l.Life != of || e.Kind == event.KindDestroy) {
		m.end(l, now)
		l = nil
	}
	if e.Kind == event.KindDestroy {
		delete(m.unborn, e.Actor)
	}
	if l == nil {
		if e.Kind == event.KindDestroy || e.Kind == event.KindUnset {
			return
		}
		l = m.begin(of, now)
	}
	if e.Kind == event.KindSpawn {
		l.updateHz = cmp.Or(e.UpdateHz, l.updateHz)
		return
	}
	p := m.property(l, e.Prop)
	p.reported.written, l.reported.written = true, true
	if !p.selected || p.value.At(e.Path).Equal(e.Value) {
		return
	}
	restated := p.value.IsZero() && m.gap == event.Some(e.Tick)
	if p.value = p.value.With(e.Path, e.Value); restated {
		return
	}
	p.change(e.Tick, l.checks.count)
	l.change(e.Tick, l.checks.count)
}

// hold keeps the holds that mean a client should not have something. Dormancy
// and saturation are what the rates are there to show.
func (m *meter) hold(e *event.Event, now time.Duration) {
	if e.Reason != "" && e.Reason != "irrelevant" && e.Reason != "condition" {
		return
	}
	l, holds := m.lives[e.Actor], m.unborn[e.Actor]
	if l != nil {
		holds = l.holds
	}
	if len(holds) == 0 && e.Kind == event.KindRelease {
		return
	}
	if holds == nil {
		holds = map[hold]bool{}
	}
	if l == nil {
		m.unborn[e.Actor] = holds
	} else {
		if l.holds = holds; e.Prop != "" {
			m.property(l, e.Prop)
		}
		m.accrue(l, e.To, now)
	}
	if e.Kind == event.KindHold {
		holds[hold{e.To, e.Prop, e.Reason}] = true
		return
	}
	for _, reason := range [...]string{"irrelevant", "condition"} {
		if e.Reason == "" || e.Reason == reason {
			delete(holds, hold{e.To, e.Prop, reason})
		}
	}
}

// releaseClient ends the holds that belonged to a connection.
func (m *meter) releaseClient(id string) {
	its := func(h hold, _ bool) bool { return h.to == id }
	for _, l := range m.lives {
		maps.DeleteFunc(l.holds, its)
	}
	for _, holds := range m.unborn {
		maps.DeleteFunc(holds, its)
	}
}

func (m *meter) send(e *event.Event) {
	c := m.clients[e.To]
	if c == nil || !c.selected || e.RPC != "" || e.What == "destroy" {
		return
	}
	if l := m.lives[e.Actor]; l != nil {
		m.update(l, c, e)
	} else if e.Actor == "" && e.What == "snapshot" {
		for _, l := range m.lives {
			if !l.held(e.To, "") {
				m.update(l, c, e)
			}
		}
	}
}

func (m *meter) observeClient(e *event.Event) {
	c := m.clients[e.Peer]
	if c != nil && e.Kind == event.KindGap && e.Time == m.start {
		c.restating = true
	}
	switch l := m.lives[e.Actor]; {
	case c == nil || !c.selected:
	case c.restating && e.Time == m.start:
	case l != nil && (e.Kind == event.KindApply || e.Kind == event.KindUnset && e.Applied):
		m.update(l, c, e)
	case e.Kind == event.KindGap && !m.sends:
		for _, l := range m.lives {
			l.interrupt(c)
		}
	}
}

// update counts a send to c, or an apply on it.
func (m *meter) update(l *life, c *client, e *event.Event) {
	gaps := (e.Kind == event.KindSend) == m.sends
	if e.Prop != "" {
		p := m.property(l, e.Prop)
		if !p.selected {
			return
		}
		p.update(c, e, gaps)
	} else if e.What == "snapshot" {
		for name, p := range l.props {
			if p.selected && !p.value.IsZero() && !l.held(e.To, name) {
				p.update(c, e, gaps)
			}
		}
	}
	l.update(c, e, gaps)
}
