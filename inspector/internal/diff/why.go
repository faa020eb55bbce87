package diff

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Question names a value.
type Question struct {
	Client, Actor, Prop string
	Tick                int64
}

// The kinds of step that are not events.
const (
	KindVerdict = "verdict" // the last step: how things stand
	KindOmitted = "omitted" // stands for the middle of a long story
)

// Step is one link of the chain. Text holds recorded names: escape it for display.
type Step struct {
	Tick int64
	Time time.Duration
	Peer string
	Kind string
	Text string
}

// StepColumns describes steps.
func StepColumns() []table.Column[Step] {
	return []table.Column[Step]{
		{Name: "tick", Type: table.Integer, Get: func(s Step) any { return s.Tick }},
		{Name: "t", Type: table.Time, Get: func(s Step) any { return s.Time }},
		{Name: "peer", Type: table.ID, Get: func(s Step) any { return s.Peer }},
		{Name: "ev", Type: table.ID, Get: func(s Step) any { return s.Kind }},
		{Name: "text", Type: table.Text, Get: func(s Step) any { return s.Text }},
	}
}

// Why returns, in time order, how the client came by the value that it has, what
// became of the server's writes since, and the verdict.
func (s *Seeker) Why(ctx context.Context, q Question) ([]Step, error) {
	rows, err := s.At(ctx, q.Tick, Scope{Client: q.Client, Actor: q.Actor})
	state, stateErr := s.r.State(q.Client, q.Tick)
	if err = cmp.Or(err, stateErr); err != nil {
		return nil, err
	}
	row := Row{Authority: event.Server}
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Prop == q.Prop }); i >= 0 {
		row = rows[i]
	}
	// The story starts with the write that the client has, which the server remembers only so long.
	events := replay.Query{To: event.Some(q.Tick), Actors: []string{q.Actor, ""}, Peers: []string{event.Server, q.Client, row.Authority}}
	if a := state.Actors[q.Actor]; a != nil && a.Props[q.Prop].Kind == event.KindApply {
		events.From = s.before(s.r.TimeOf(a.Props[q.Prop].Tick) - match.Memory)
	}
	told := tell(match.NewPass(s.r, events), q, row.Authority)
	told.OnTick(func(tick int64) {
		if tick == math.MaxInt64 {
			told.verdict = told.sumUp(row)
		}
	})
	if err := told.Run(ctx); err != nil {
		return nil, err
	}
	steps, end := told.steps(), s.r.TimeOf(q.Tick)
	if len(steps) > 0 {
		end = max(end, steps[len(steps)-1].Time)
	}
	return append(steps, Step{q.Tick, end, q.Client, KindVerdict, told.verdict}), nil
}

func (s *story) sumUp(row Row) string {
	if row.Verdict == "" {
		return s.noVerdict()
	}
	client, server := s.Client+" has "+leaf.Brief(row.Value), "the server has "+leaf.Brief(row.Server)
	if row.Authority != event.Server {
		server = "its owner, " + row.Authority + ", has " + leaf.Brief(row.Server)
	}
	path, unknown := leaf.Slack{Tolerance: row.Tolerance}.FirstDifference(row.Value, row.Server), row.Verdict == match.Unknown
	switch {
	case row.Verdict != match.Equal && leaf.Container(row.Value) && leaf.Container(row.Server) && path != nil:
		client, server = fmt.Sprintf("%s has %s at %s", s.Client, leaf.Brief(path.In(row.Value)), path), "the server has "+leaf.Brief(path.In(row.Server))
	case row.Value.IsZero() && unknown:
		client = "the value on " + s.Client + " is not known"
	case !row.HasActor && s.client.Reports(event.KindSpawn):
		client = s.Client + " has no such actor"
	}
	if a := s.State.Actor(s.Actor); a != nil && !a.Alive {
		server = "the server has destroyed the actor"
	} else if row.Server.IsZero() && unknown {
		server = "the server's is not known"
	}
	text := string(row.Verdict)
	if row.Cause != "" {
		text += " (" + row.Cause + ")"
	}
	text += ": " + client + "; " + server
	if row.Since.OK && row.Verdict != match.Diverged {
		text += fmt.Sprintf("; out of date since tick %d", row.Since.V)
	}
	return text
}

func (s *story) noVerdict() string {
	a := s.State.Actor(s.Actor)
	alive, held := a != nil && a.Alive, leaf.Brief(s.held)
	switch {
	case !s.client.Present && s.client.Left.Known():
		return fmt.Sprintf("unknown: %s is not connected", s.Client)
	case alive && (a.Property(s.Prop) == nil || a.Property(s.Prop).Value().IsZero()):
		return fmt.Sprintf("unknown: the server has no value for %s, and %s has %s", s.Prop, s.Client, held)
	case alive:
		return fmt.Sprintf("unknown: %s has not joined, so it has no such actor", s.Client)
	case s.has && !s.lived:
		return fmt.Sprintf("unknown: the server has no such actor, so it is %s's own; it has %s", s.Client, held)
	case s.has:
		return fmt.Sprintf("unknown: the server has destroyed the actor, and %s does not report whether it has", s.Client)
	case s.lived:
		return fmt.Sprintf("no such actor: the server has destroyed it, and %s has no copy", s.Client)
	}
	return "no such actor: it has not spawned yet"
}
