package diff

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	// lookBack is enough to place a healthy client's values in the server's history.
	lookBack = 3 * time.Second
	// lookAhead bounds the wait for events that may excuse an alarm.
	lookAhead = world.Memory
	// small is the size, in events, of a recording that is quicker to replay whole.
	small = 30_000
)

// Seeker gives the verdicts at any tick of one recording. It replays the last
// few seconds, and goes further back only for an actor that was already out of
// date by then. It is safe for concurrent use.
type Seeker struct {
	r      *replay.Reader
	ledger world.Ledger
	small  int64

	mu        sync.Mutex
	index     *Index
	destroyed map[string]bool // the ids of the server's that have been
	livesSeen int64
}

// NewSeeker returns a Seeker for r.
func NewSeeker(r *replay.Reader) *Seeker { return &Seeker{r: r, small: small} }

// Reader returns the recording.
func (s *Seeker) Reader() *replay.Reader { return s.r }

// Use spares the Seeker from reading again what a pass over all actors has found.
func (s *Seeker) Use(index *Index) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index = index
}

func (s *Seeker) known() *Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.index
}

// At returns the rows in scope after a tick, equal ones included, by client,
// actor and property.
func (s *Seeker) At(ctx context.Context, tick int64, scope Scope) ([]Row, error) {
	info := s.r.Info()
	v := view{Seeker: s, tick: tick, client: scope.Client}
	if scope.Actor != "" {
		v.actors = map[string]bool{scope.Actor: true}
	}
	if v.whole = info.Events <= s.small; !v.whole {
		v.seed = s.seedBefore(s.r.TimeOf(tick) - lookBack)
	}
	if err := v.read(ctx); err != nil {
		return nil, err
	}
	rows, open := v.rows, v.unsettled()
	if len(open) == 0 {
		return sorted(rows), nil
	}
	// Go back to before each such client last heard of the property.
	deep := view{Seeker: s, tick: tick, client: scope.Client, actors: map[string]bool{}, deep: true}
	oldest := s.r.TimeOf(tick)
	for actor, anchor := range open {
		deep.actors[actor], oldest = true, min(oldest, anchor)
	}
	deep.seed = s.seedBefore(oldest - world.Memory - lookBack)
	if err := deep.read(ctx); err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(r Row) bool { return deep.actors[r.Actor] })
	return sorted(append(rows, deep.rows...)), nil
}

func (s *Seeker) seedBefore(t time.Duration) event.Opt[int64] {
	if t <= s.r.Info().Start {
		return event.Opt[int64]{}
	}
	// A tick that lasts long may hold events from after t.
	if tick := s.r.TickAt(t); tick > s.r.Info().FirstTick {
		return event.Some(tick - 1)
	}
	return event.Opt[int64]{}
}

func sorted(rows []Row) []Row {
	slices.SortFunc(rows, func(a, b Row) int {
		if a.Client != b.Client {
			return locate.CompareIDs(a.Client, b.Client)
		}
		if a.Actor != b.Actor {
			return locate.CompareIDs(a.Actor, b.Actor)
		}
		return cmp.Compare(a.Prop, b.Prop)
	})
	return rows
}

// wasDestroyed reports whether the server ever destroyed an actor with this id.
func (s *Seeker) wasDestroyed(id string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if events := s.r.Info().Events; s.livesSeen != events {
		s.destroyed, s.livesSeen = map[string]bool{}, events
	}
	was, ok := s.destroyed[id]
	if ok {
		return was, nil
	}
	lives, err := s.r.Lives(event.Server)
	was = slices.ContainsFunc(lives, func(l replay.Life) bool { return l.Actor == id && l.Destroyed.OK })
	if err == nil && len(s.destroyed) < maxSpans {
		s.destroyed[id] = was
	}
	return was, err
}
