package rates

import (
	"cmp"
	"context"
	"slices"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Query selects what is measured.
type Query struct {
	Span   locate.Span
	Client string // empty for all
	Class  string // only this class
	Actor  string // only this actor: an id, or a life as "7#2"
	// Where is a filter. Its terms that name only [SubjectColumns] select what
	// is measured; the others select rows.
	Where string
}

// Subject is a life, or one of its properties, as a filter sees it.
type Subject struct {
	Life *locate.Life
	Prop string
}

// SubjectColumns are what a filter may ask of a subject before it is measured.
func SubjectColumns() []table.Column[Subject] {
	return []table.Column[Subject]{
		{Name: "class", Type: table.Name, Get: func(s Subject) any { return s.Life.Class }},
		{Name: "actor", Type: table.ID, Get: func(s Subject) any { return s.Life.Actor }},
		{Name: "prop", Type: table.Name, Get: func(s Subject) any { return s.Prop }},
	}
}

// Rates is the result of [Measure].
type Rates struct {
	Rows  []*Row   // most often sent first
	Notes []string // what the recording lacked
}

// Measure finds the rates of what q selects, grouped by key.
func Measure(ctx context.Context, r *replay.Reader, q Query, key Key) (*Rates, error) {
	subjects, rows, err := filter.Stages(q.Where, SubjectColumns(), Columns(key))
	if err != nil {
		return nil, err
	}
	info := r.Info()
	m := &meter{
		q: q, key: key, where: subjects, period: locate.Period(r), start: r.TimeOf(info.FirstTick), sends: locate.Reports(info, event.Server, event.KindSend),
		clients: map[string]*client{}, classes: map[string]*class{}, lives: map[string]*life{},
		unborn: map[string]map[hold]bool{}, rows: map[string]*Row{},
	}
	if m.roster, err = locate.NewRoster(r); err != nil {
		return nil, err
	}
	for i, step := range []func(context.Context, *replay.Reader) error{m.connect, m.catchUp, m.scan, m.addStaleness} {
		m.q.Span = q.Span.Step(i/3, 2) // the last takes as long as the others
		if err := step(ctx, r); err != nil {
			return nil, err
		}
	}
	rates := &Rates{Notes: notes(info)}
	for _, row := range m.rows {
		if m.complete(row); rows.Match(row) {
			rates.Rows = append(rates.Rows, row)
		}
	}
	slices.SortFunc(rates.Rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(b.Sent.V, a.Sent.V), cmp.Compare(b.Changed.V, a.Changed.V), locate.CompareIDs(a.Name, b.Name))
	})
	return rates, nil
}

// connect finds the clients. One whose first news is not a join was there from
// the start. A class's first rate counts from the start too.
func (m *meter) connect(ctx context.Context, r *replay.Reader) error {
	info := r.Info()
	for i, id := range info.Clients {
		m.clients[id] = &client{
			index: i, selected: m.q.Client == "" || m.q.Client == id,
			connected: true, applies: locate.Reports(info, id, event.KindApply),
		}
	}
	seen := map[string]bool{}
	query := replay.Query{Peers: []string{event.Server}, Kinds: []event.Kind{event.KindJoin, event.KindLeave, event.KindClass}, NoValues: true}
	for e, err := range r.Events(ctx, query) {
		if err != nil {
			return err
		}
		if e.Kind == event.KindClass {
			m.class(e.Class).updateHz = cmp.Or(m.class(e.Class).updateHz, e.UpdateHz)
		} else if c := m.clients[e.Client]; c != nil && !seen[e.Client] {
			seen[e.Client], c.connected = true, e.Kind == event.KindLeave
		}
	}
	return nil
}

// catchUp takes on the connections, holds and values from before the span.
func (m *meter) catchUp(ctx context.Context, r *replay.Reader) error {
	if !m.q.Span.Query().From.OK {
		return nil
	}
	before := m.q.Span.From - 1
	for e, err := range r.Events(ctx, replay.Query{
		To: event.Some(before), Peers: []string{event.Server}, NoValues: true,
		Kinds: []event.Kind{event.KindClass, event.KindJoin, event.KindLeave, event.KindHold, event.KindRelease, event.KindDestroy},
	}) {
		if err != nil {
			return err
		}
		m.observe(e)
	}
	state, err := r.State(event.Server, before)
	if err != nil {
		return err
	}
	for id, actor := range state.Actors {
		l := m.begin(m.roster.At(id, m.q.Span.From), m.q.Span.Start)
		l.updateHz = actor.UpdateHz
		for name, held := range actor.Props {
			p := m.property(l, name)
			p.value, p.reported.written, l.reported.written = held.Value, true, true
		}
	}
	return nil
}

func (m *meter) scan(ctx context.Context, r *replay.Reader) error {
	query := m.q.Span.Query(
		event.KindClass, event.KindJoin, event.KindLeave, event.KindSpawn, event.KindDestroy, event.KindSet, event.KindUnset,
		event.KindSample, event.KindCheck, event.KindHold, event.KindRelease, event.KindSend, event.KindApply, event.KindGap)
	if m.q.Client != "" {
		query.Peers = []string{event.Server, m.q.Client}
	}
	var tick int64
	for e, err := range r.Events(ctx, query) {
		if err != nil {
			return err
		}
		if e.Tick != tick {
			tick = e.Tick
			m.q.Span.Reached(e.Time)
		}
		m.observe(e)
	}
	for _, l := range m.lives {
		m.end(l, m.q.Span.End)
	}
	return nil
}

// complete turns a row's sums into rates, over the classes that report each kind.
func (m *meter) complete(row *Row) {
	var total sums
	for name, sum := range row.sums {
		c := m.class(name)
		reports := &c.whole
		if m.key == ByProp {
			reports = c.reports(row.Name)
		}
		total.configured.add(sum.configured)
		if reports.written {
			total.changed.add(sum.changed)
		}
		if c.checked {
			total.checked.add(sum.checked)
		}
		if c.checked && reports.written {
			total.waste.add(sum.waste)
		}
		if reports.sent {
			total.sent.add(sum.sent)
		}
		if reports.applied {
			total.received.add(sum.received)
		}
	}
	row.Configured, row.Changed, row.Checked = total.configured.value(), total.changed.value(), total.checked.value()
	row.Sent, row.Received, row.Waste = total.sent.value(), total.received.value(), total.waste.value()
	row.Advice, row.sums = row.advise(m.key, total), nil
}

func notes(info replay.Info) []string {
	var notes []string
	lacks := func(columns, events string) {
		notes = append(notes, columns+" unknown: the recording has no "+events)
	}
	if !locate.Reports(info, event.Server, event.KindSet, event.KindSample) {
		lacks("changed_hz is", "set events from the server")
	}
	if !locate.Reports(info, event.Server, event.KindCheck) {
		lacks("checked_hz and waste are", "check events")
	}
	if !locate.Reports(info, event.Server, event.KindSend) {
		lacks("sent_hz is", "send events from the server")
	}
	if len(locate.ClientsReporting(info, event.KindApply)) == 0 {
		lacks("received_hz and staleness are", "apply events from clients")
	}
	if locate.Reports(info, event.Server, event.KindGap) || len(locate.ClientsReporting(info, event.KindGap)) > 0 {
		notes = append(notes, "the recording has gaps: any events lost in them make the rates too low")
	}
	return notes
}
