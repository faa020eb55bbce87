package rates

import (
	"context"
	"time"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// addStaleness follows the match as the diff does, which knows the write that
// each apply came from.
func (m *meter) addStaleness(ctx context.Context, r *replay.Reader) error {
	w, span := world.New(r), m.q.Span
	if !w.Mirrored() {
		return nil
	}
	roster, err := locate.NewRoster(r)
	if err != nil {
		return err
	}
	query := span.Query(diff.Kinds()...)
	query.From = event.Opt[int64]{}
	if span.Start-r.Info().Start > 2*world.Memory {
		seed := r.TickAt(span.Start - world.Memory)
		if w, err = world.Resume(ctx, r, world.Seed{Tick: seed, Ledger: new(world.Ledger)}); err != nil {
			return err
		}
		query.From = event.Some(seed + 1)
	}
	s := staleness{meter: m, roster: roster}
	for e, err := range world.Ordered(ctx, r, query) {
		if err != nil {
			return err
		}
		if touch := w.Step(e); touch.Age != world.Never && span.Contains(e.Tick) {
			s.add(touch.Actor.ID, e.Prop, touch.Peer.ID, e.Tick, touch.Age)
		} else if e.Kind == event.KindTick {
			span.Reached(e.Time)
		}
	}
	s.flush()
	s.addOverdue(w, max(w.Now.Time, r.TimeOf(span.To)))
	return nil
}

// staleness takes one sample for each update of a row to a client: an actor is
// as far behind as the furthest of its properties.
type staleness struct {
	*meter
	roster *locate.Roster
	open   update
	age    time.Duration
}

type update struct {
	row           *Row
	actor, client string
	tick          int64
}

func (s *staleness) add(actor, prop, client string, tick int64, age time.Duration) *Row {
	of := s.roster.At(actor, tick)
	if s.q.Client != "" && client != s.q.Client || !s.selects(of, prop) {
		return nil
	}
	if u := (update{s.rows[s.rowName(of, prop)], actor, client, tick}); u != s.open {
		s.flush()
		s.open = u
	}
	s.age = max(s.age, age)
	return s.open.row
}

func (s *staleness) flush() {
	if s.open.row != nil {
		s.open.row.Stale.Add(s.age)
	}
	s.open, s.age = update{}, 0
}

// addOverdue counts the values that are stale when the span ends. Without them,
// what never arrives would look perfectly fresh.
func (s *staleness) addOverdue(w *world.World, end time.Duration) {
	w.Advance(world.Stamp{Tick: s.q.Span.To, Time: end})
	for _, actor := range w.Actors() {
		for _, client := range w.Clients {
			for _, prop := range actor.Props {
				cell := prop.Cell(client)
				if !actor.Alive || cell == nil || w.Resolve(w.Judge(cell, end)).Verdict != world.Stale {
					continue
				}
				age := end - max(cell.Since.Time, client.Joined.Time)
				if row := s.add(actor.ID, prop.Decl.Name, client.ID, s.q.Span.To, age); row != nil {
					row.overdue = max(row.overdue, age)
				}
			}
		}
	}
	s.flush()
}
