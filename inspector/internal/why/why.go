// Package why tells the story of one value on one client, from the server's write
// to the client's notify.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/world"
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

// Columns describes steps.
func Columns() []table.Column[Step] {
	return []table.Column[Step]{
		{Name: "tick", Type: table.Integer, Get: func(s Step) any { return s.Tick }},
		{Name: "t", Type: table.Time, Get: func(s Step) any { return s.Time }},
		{Name: "peer", Type: table.ID, Get: func(s Step) any { return s.Peer }},
		{Name: "ev", Type: table.ID, Get: func(s Step) any { return s.Kind }},
		{Name: "text", Type: table.Text, Get: func(s Step) any { return s.Text }},
	}
}

// Explain returns, in time order, how the client came by the value that it has,
// what became of the server's writes since, and the verdict.
func Explain(ctx context.Context, seeker *diff.Seeker, q Question) ([]Step, error) {
	r := seeker.Reader()
	rows, err := seeker.At(ctx, q.Tick, diff.Scope{Client: q.Client, Actor: q.Actor})
	if err != nil {
		return nil, err
	}
	s := &story{Question: q, authority: event.Server, packets: map[int64]int64{}}
	var row *diff.Row
	if i := slices.IndexFunc(rows, func(r diff.Row) bool { return r.Prop == q.Prop }); i >= 0 {
		row = &rows[i]
		s.authority, s.slack = row.Authority, leaf.Slack{Tolerance: row.Tolerance}
	}
	if err := s.read(ctx, r); err != nil {
		return nil, err
	}
	steps := s.finish(r.Info())
	end := r.TimeOf(q.Tick)
	if len(steps) > 0 {
		end = max(end, steps[len(steps)-1].Time)
	}
	return append(steps, Step{q.Tick, end, q.Client, KindVerdict, s.verdict(row, r.Info())}), nil
}

// read follows the actor's own events from the start of its life, and the
// connection's packets, which are far more, only from where they can matter.
func (s *story) read(ctx context.Context, r *replay.Reader) error {
	state, err := r.State(s.Client, s.Tick)
	if err != nil {
		return err
	}
	q := replay.Query{To: event.Some(s.Tick), Actors: []string{s.Actor, ""}, Peers: []string{event.Server, s.Client},
		Kinds: []event.Kind{event.KindJoin, event.KindLeave, event.KindSpawn, event.KindDestroy, event.KindOwner, event.KindSet,
			event.KindUnset, event.KindSample, event.KindApply, event.KindHold, event.KindRelease, event.KindGap}}
	if !slices.Contains(q.Peers, s.authority) {
		q.Peers = append(q.Peers, s.authority)
	}
	whole := q
	whole.Kinds = append(slices.Clone(q.Kinds), event.KindPacket, event.KindSend, event.KindRecv, event.KindAck, event.KindLost,
		event.KindNotify, event.KindDrop, event.KindExec)
	if a := state.Actors[s.Actor]; a != nil && a.Props[s.Prop].Kind == event.KindApply {
		if start := r.TimeOf(a.Props[s.Prop].Tick) - world.Memory; start > r.Info().Start {
			before := r.TickAt(start) - 1
			if err := s.recall(ctx, r, q, before); err != nil {
				return err
			}
			whole.From = event.Some(before + 1)
		}
	}
	return s.follow(ctx, r, whole)
}

// recall takes in the holds in force after a tick, and the write then current.
func (s *story) recall(ctx context.Context, r *replay.Reader, q replay.Query, tick int64) error {
	state, err := r.State(s.authority, tick)
	if err != nil {
		return err
	}
	q.To = event.Some(tick)
	q.Kinds = []event.Kind{event.KindJoin, event.KindLeave, event.KindSpawn, event.KindDestroy, event.KindHold, event.KindRelease}
	if err := s.follow(ctx, r, q); err != nil {
		return err
	}
	if a := state.Actors[s.Actor]; a != nil {
		if p, ok := a.Props[s.Prop]; ok {
			s.take(&event.Event{Kind: event.KindSet, Peer: s.authority, Tick: p.Tick, Time: r.TimeOf(p.Tick), Actor: s.Actor, Prop: s.Prop, Value: p.Value})
		}
	}
	// Later updates may be to parts of the client's value.
	if state, err = r.State(s.Client, tick); err == nil && state.Actors[s.Actor] != nil {
		s.held, s.has = state.Actors[s.Actor].Props[s.Prop].Value, true
	}
	return err
}

func (s *story) follow(ctx context.Context, r *replay.Reader, q replay.Query) error {
	for e, err := range world.Ordered(ctx, r, q) {
		if err != nil {
			return err
		}
		s.take(e)
	}
	return nil
}

func (s *story) verdict(row *diff.Row, info replay.Info) string {
	if row == nil {
		return s.noVerdict()
	}
	client, server := s.Client+" has "+leaf.Brief(row.Value), "the server has "+leaf.Brief(row.Server)
	if row.Authority != event.Server {
		server = "its owner, " + row.Authority + ", has " + leaf.Brief(row.Server)
	}
	if row.Verdict != diff.Equal && leaf.Container(row.Value) && leaf.Container(row.Server) {
		s.slack.Differences(row.Value, row.Server, func(path leaf.Path, x, y event.Value) bool {
			client, server = fmt.Sprintf("%s has %s at %s", s.Client, leaf.Brief(x), path), "the server has "+leaf.Brief(y)
			return false
		})
	}
	reports := slices.IndexFunc(info.Peers, func(p replay.Peer) bool { return p.ID == s.Client })
	switch {
	case !row.Value.IsZero():
	case !row.HasActor && reports >= 0 && info.Peers[reports].Kinds[event.KindSpawn] > 0 && row.Verdict != diff.Unknown:
		client = s.Client + " has no such actor"
	case row.Verdict == diff.Unknown:
		client = "the value on " + s.Client + " is not known"
	}
	switch {
	case !s.alive && s.lived:
		server = "the server has destroyed the actor"
	case row.Server.IsZero() && row.Verdict == diff.Unknown:
		server = "the server's is not known"
	}
	text := string(row.Verdict)
	if row.Cause != "" {
		text += " (" + row.Cause + ")"
	}
	if text += ": " + client + "; " + server; row.Since.OK && row.Verdict != diff.Diverged {
		text += fmt.Sprintf("; out of date since tick %d", row.Since.V)
	}
	return text
}

func (s *story) noVerdict() string {
	switch {
	case s.left:
		return fmt.Sprintf("unknown: %s is not connected", s.Client)
	case s.alive && s.truth.IsZero():
		return fmt.Sprintf("unknown: the server has no value for %s, and %s has %s", s.Prop, s.Client, leaf.Brief(s.held))
	case s.alive:
		return fmt.Sprintf("unknown: %s has not joined, so it has no such actor", s.Client)
	case s.has && !s.lived:
		return fmt.Sprintf("unknown: the server has no such actor, so it is %s's own; it has %s", s.Client, leaf.Brief(s.held))
	case s.has:
		return fmt.Sprintf("unknown: the server has destroyed the actor, and %s does not report whether it has", s.Client)
	case s.lived:
		return fmt.Sprintf("no such actor: the server has destroyed it, and %s has no copy", s.Client)
	}
	return "no such actor: it has not spawned yet"
}

// finish puts the steps in order and words those that hindsight adds to.
func (s *story) finish(info replay.Info) []Step {
	listsPackets := slices.ContainsFunc(info.Peers, func(p replay.Peer) bool { return p.ID == s.Client && p.Kinds[event.KindRecv] > 0 })
	var steps []Step
	for _, l := range s.links {
		if l.Kind == "send" && l.seq.OK && !l.settled && listsPackets && s.lastRecv > l.Time+world.MinAllowance {
			l.Text += ", which " + s.Client + " never received"
		}
		if l.Kind == KindOmitted {
			l.Text = fmt.Sprintf("%d more steps like these", l.omitted)
		}
		steps = append(steps, l.Step)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Time, b.Time) })
	return steps
}
