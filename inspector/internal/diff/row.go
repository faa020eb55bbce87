// Package diff compares each client's view of a match with the server's: at one
// tick, as rows, and over the whole match, as spans.
package diff

import (
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

// Verdict says how a client's value stands to the server's.
type Verdict = world.Verdict

// The verdicts. Only Stale and Diverged are alarms.
const (
	Equal     = world.Equal
	Lagging   = world.Lagging
	Withheld  = world.Withheld
	Predicted = world.Predicted
	Stale     = world.Stale
	Diverged  = world.Diverged
	Unknown   = world.Unknown
)

// Scope narrows a diff. An empty field means all.
type Scope struct {
	Client string
	Actor  string // an id
}

func (s Scope) has(client, actor string) bool {
	return (s.Client == "" || s.Client == client) && (s.Actor == "" || s.Actor == actor)
}

// Row is one property of one actor on one client.
type Row struct {
	Client, Actor string
	Class, Name   string // of the actor
	Prop          string // empty for a destroyed actor whose copy has no properties
	Verdict       Verdict
	Server, Value event.Value // absent where the peer has none
	// Cause is a finding's code for an alarm, and otherwise a few words or nothing.
	Cause     string
	Since     event.Opt[int64] // the tick of the first change that the client lacks
	Tolerance float64          // declared, or the wire's rounding
	HasActor  bool             // the client has reported the actor
	Authority string           // the peer whose value Server is
}

// Span is a stretch of ticks in which a client's value was stale or diverged.
// Its Row is as at the start, and Server is the first value that the client missed.
type Span struct {
	Row
	From, To int64   // inclusive
	Seconds  float64 // how long it lasted
	Ongoing  bool    // it lasted as long as the recording did
}

// Columns describes rows.
func Columns() []table.Column[Row] { return columns(func(r Row) Row { return r }) }

// SpanColumns describes spans.
func SpanColumns() []table.Column[Span] {
	return append([]table.Column[Span]{
		{Name: "from", Type: table.Integer, Get: func(s Span) any { return s.From }},
		{Name: "to", Type: table.Integer, Get: func(s Span) any { return s.To }},
		{Name: "duration", Type: table.Seconds, Show: table.IfRoom, Get: func(s Span) any { return s.Seconds }},
	}, columns(func(s Span) Row { return s.Row })...)
}

func columns[R any](row func(R) Row) []table.Column[R] {
	return []table.Column[R]{
		{Name: "client", Type: table.ID, Get: func(r R) any { return row(r).Client }},
		{Name: "actor", Type: table.ID, Get: func(r R) any { return row(r).Actor }},
		{Name: "class", Type: table.Name, Show: table.IfRoom, Get: func(r R) any { return row(r).Class }},
		{Name: "prop", Type: table.Name, Get: func(r R) any { return row(r).Prop }},
		{Name: "verdict", Type: table.ID, Get: func(r R) any { return string(row(r).Verdict) }},
		{Name: "server", Type: table.JSON, Get: func(r R) any { return row(r).Server },
			Display: func(r R) string { return row(r).show(row(r).Server) }},
		{Name: "value", Type: table.JSON, Get: func(r R) any { return row(r).Value },
			Display: func(r R) string { return row(r).show(row(r).Value) }},
		{Name: "cause", Type: table.Name, Get: func(r R) any { return row(r).Cause }},
		{Name: "since", Type: table.Integer, Show: table.IfRoom, Get: func(r R) any { return row(r).Since }},
	}
}

// show writes one side of the row. Two long values would look alike once cut to
// fit, so of those it gives the first leaf that differs.
func (r Row) show(v event.Value) string {
	if v.IsZero() {
		return "-"
	}
	shown := v.String()
	if len(shown) > 32 && r.Verdict != Equal && leaf.Container(r.Server) && leaf.Container(r.Value) {
		leaf.Slack{Tolerance: r.Tolerance}.Differences(r.Server, r.Value, func(path leaf.Path, _, _ event.Value) bool {
			shown = path.String() + ": " + leaf.Brief(path.In(v))
			return false
		})
	}
	return shown
}
