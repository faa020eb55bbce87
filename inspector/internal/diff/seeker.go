package diff

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/repscope/repscope/inspector/internal/doctor"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	// lookBack is enough to place a healthy client's values in the server's history.
	lookBack = 3 * time.Second
	// lookAhead bounds the wait for events that may excuse an alarm.
	lookAhead = match.Memory
)

// Seeker gives the verdicts at any tick of one recording. It replays the last
// few seconds, and goes further back only for an actor whose verdicts may depend on
// what came before. It is safe for concurrent use.
type Seeker struct {
	r         *replay.Reader
	small     int64
	causes    doctor.Causes
	index     atomic.Pointer[Index]
	destroyed atomic.Pointer[destroyedIDs]
	// shared says that an owner has authority, so a client's verdicts depend on the others.
	shared atomic.Bool
}

// NewSeeker returns a Seeker for r.
func NewSeeker(r *replay.Reader) *Seeker {
	return &Seeker{r: r, small: match.Small, causes: doctor.NewCauses()}
}

// Use spares the Seeker from reading again what a pass over all actors has found.
func (s *Seeker) Use(index *Index) { s.index.Store(index) }

// At returns the rows in scope after a tick, equal ones included, by client,
// actor and property.
func (s *Seeker) At(ctx context.Context, tick int64, scope Scope) ([]Row, error) {
	v := view{Seeker: s, tick: tick, client: scope.Client, from: s.before(s.r.TimeOf(tick) - lookBack)}
	if scope.Actor != "" {
		v.actors = map[string]time.Duration{scope.Actor: 0}
	}
	if s.r.Info().Events <= s.small {
		v.depth, v.from = whole, event.Opt[int64]{}
	}
	if err := v.read(ctx); err != nil {
		return nil, err
	}
	if len(v.unsettled) > 0 {
		// Go back to before each such client last heard of the property.
		oldest := min(s.r.TimeOf(tick), slices.Min(slices.Collect(maps.Values(v.unsettled))))
		again := view{Seeker: s, tick: tick, client: scope.Client, actors: v.unsettled, depth: deep, from: s.before(oldest - match.Memory - lookBack)}
		if err := again.read(ctx); err != nil {
			return nil, err
		}
		v.rows = append(slices.DeleteFunc(v.rows, func(r Row) bool { return again.wants(r.Actor) }), again.rows...)
	}
	slices.SortFunc(v.rows, func(a, b Row) int {
		if a.Client != b.Client {
			return locate.CompareIDs(a.Client, b.Client)
		} else if a.Actor != b.Actor {
			return locate.CompareIDs(a.Actor, b.Actor)
		}
		return cmp.Compare(a.Prop, b.Prop)
	})
	return v.rows, nil
}

// before returns the tick to seek to for the events from a time on, or none for the start.
func (s *Seeker) before(t time.Duration) event.Opt[int64] {
	if s.r.TickAt(t) <= s.r.Info().FirstTick {
		return event.Opt[int64]{}
	}
	return event.Some(s.r.TickAt(t))
}

// depth is how much of a recording a view reads.
type depth uint8

const (
	shallow depth = iota // the last few seconds
	deep                 // from before the actors were last up to date
	whole                // all of it
)

// view is one replay up to a tick, and the rows that came of it.
type view struct {
	*Seeker
	tick   int64
	from   event.Opt[int64]
	depth  depth
	client string
	actors map[string]time.Duration // nil for all; the times do not matter

	pass        *match.Pass
	rows        []Row
	assessments []match.Assessment // by row; nil until the tick is over
	origins     []origin           // by row
	// unsettled has the actors whose verdicts depend on what came before the seek,
	// each with the time to go back to.
	unsettled map[string]time.Duration
}

// origin is how far back a row's verdict may reach.
type origin struct {
	at time.Duration // when the client last heard of the property
	// older says that the copy is older than its actor, and so may be the ghost of a life before the seek.
	older      bool
	unanchored bool // see [match.State.Unanchored]
}

func (v *view) wants(actor string) bool {
	_, listed := v.actors[actor]
	return listed || v.actors == nil
}

func (v *view) read(ctx context.Context) error {
	q, index := replay.Query{From: v.from, Kinds: match.Verdicts()}, v.index.Load()
	if v.actors != nil && v.depth != whole {
		var err error
		q.Actors, err = v.involved()
		if err != nil {
			return err
		}
	}
	if v.client != "" && v.from.OK && !v.shared.Load() {
		q.Peers = []string{event.Server, v.client}
	}
	v.pass, v.rows, v.assessments, v.origins, v.unsettled = match.NewPass(v.r, q), nil, nil, nil, map[string]time.Duration{}
	if index != nil && v.depth != whole {
		v.pass.Recall(index.learned)
	}
	var pending []match.Assessment
	v.pass.OnTick(func(tick int64) {
		if tick <= v.tick && tick != math.MaxInt64 {
			return
		}
		if v.assessments == nil {
			v.assess()
			pending = slices.Clone(v.assessments)
		}
		pending = slices.DeleteFunc(pending, func(a match.Assessment) bool { return !v.pass.Pending(a) })
		if v.depth != whole && tick != math.MaxInt64 && (len(pending) == 0 || v.pass.Now.Time > v.r.TimeOf(v.tick)+lookAhead) {
			v.pass.Stop(nil)
		}
	})
	if err := v.pass.Run(ctx); err != nil {
		return err
	}
	if q.Peers != nil && (v.pass.Server.Reports(event.KindApply) || slices.ContainsFunc(v.pass.Members(), (*match.Member).OwnerWrites)) {
		v.shared.Store(true)
		return v.read(ctx)
	}
	// Only the whole recording shows that a peer never reports a property.
	unproved := func(a match.Assessment) bool {
		return a.Unproved() || (v.depth == deep || !v.from.OK) && v.pass.SendsUnproved(a)
	}
	if index == nil && v.depth != whole && slices.ContainsFunc(v.assessments, unproved) {
		found, err := Survey(ctx, v.r, Scope{}, nil)
		if err != nil {
			return err
		}
		v.Use(found)
		return v.read(ctx)
	}
	v.resolve()
	return nil
}

// involved returns the view's actors with those that their verdicts depend on: their
// owners, and those that they refer to. The empty id stands for events with no actor.
func (v *view) involved() ([]string, error) {
	server, err := v.r.State(event.Server, v.tick)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{"": true}
	refer := func(part event.Value) bool {
		id, _ := part.Ref()
		ids[id] = true
		return false
	}
	for id := range v.actors {
		for link := id; !ids[link]; link = cmp.Or(server.Actors[link], &event.Actor{}).Owner {
			ids[link] = true
		}
	}
	for id := range v.actors {
		for _, p := range cmp.Or(server.Actors[id], &event.Actor{}).Props {
			leaf.Any(p.Value, refer)
		}
	}
	return slices.Collect(maps.Keys(ids)), nil
}

func (v *view) assess() {
	s, at := v.pass.State, v.r.TimeOf(v.tick)
	s.Advance(match.Stamp{Tick: v.tick, Time: at})
	if v.tick >= v.r.Info().LastTick {
		at = s.Now.Time
	}
	v.assessments = []match.Assessment{}
	for _, a := range s.Actors() {
		for _, p := range s.Peers()[1:] {
			switch {
			case !v.wants(a.ID) || v.client != "" && v.client != p.ID:
			case p.Present:
				v.assessCopy(a, p, at)
			case a.Alive && a.Copy(p).Has && !p.Left.Known() && v.from.OK:
				v.lookFurther(a.ID, a.Spawned.Time) // an earlier send may show that it is connected
			}
		}
	}
}

func (v *view) assessCopy(a *match.Actor, p *match.Peer, at time.Duration) {
	k, ghost, before := a.Copy(p), a.Copy(p).Ghost(), len(v.rows)
	// An actor from before the seek that the server lacks is the client's own, or a ghost.
	if !a.Spawned.Known() && k.Has && v.from.OK && k.Arrived.Tick < v.from.V && v.wasDestroyed(a.ID) {
		v.lookFurther(a.ID, k.Arrived.Time)
	}
	if !a.Alive && ghost == nil {
		return
	}
	for _, property := range a.Properties {
		m := v.pass.Mirror(property, p)
		switch {
		case property.Value().IsZero() && m.Value().IsZero():
			if !property.Known && v.unanchored(m) {
				v.lookFurther(a.ID, a.Spawned.Time)
			}
		case a.Alive:
			v.add(m, m, at)
		default:
			v.add(m, ghost, at)
		}
	}
	if !a.Alive && len(v.rows) == before {
		v.add(ghost, ghost, at)
	}
}

func (v *view) lookFurther(actor string, to time.Duration) {
	if old, ok := v.unsettled[actor]; !ok || to < old {
		v.unsettled[actor] = to
	}
}

// wasDestroyed reports whether the server ever destroyed an actor with this id.
func (v *view) wasDestroyed(id string) bool {
	events, known := v.r.Info().Events, v.destroyed.Load()
	if known == nil || known.events != events {
		lives, err := v.r.Lives(event.Server)
		if err != nil {
			v.pass.Stop(err)
			return false
		}
		known = &destroyedIDs{events, map[string]bool{}}
		for _, l := range lives {
			known.ids[l.Actor] = known.ids[l.Actor] || l.Destroyed.OK
		}
		v.destroyed.Store(known)
	}
	return known.ids[id]
}

// destroyedIDs are those of a recording with so many events. It is immutable.
type destroyedIDs struct {
	events int64
	ids    map[string]bool
}

// add gives m a row, with the verdict on judged: m itself, or its copy's ghost.
func (v *view) add(m, judged *match.Mirror, at time.Duration) {
	p, a := m.Property, m.Copy.Actor
	row := Row{Client: m.Peer.ID, Actor: a.ID, Class: a.Class.Name, Name: a.Name, Prop: p.Member.Name,
		Tolerance: tolerance(p.Member), HasActor: m.Copy.Has, Authority: event.Server}
	if !m.Hidden {
		row.Value = m.Value()
	}
	if p.Member.OwnerWrites() && a.Owner != nil {
		row.Authority = a.Owner.ID
	}
	anchor := max(a.Spawned.Time, m.Peer.Joined.Time)
	if m.Kind == event.KindApply {
		anchor = m.Wrote.Time
	} else if m.Kind != 0 {
		// A client's own write is judged by whether it had applied anything before.
		anchor = min(anchor, m.Copy.Arrived.Time)
	}
	if p.Known {
		row.Server, anchor = p.Value(), min(anchor, p.Changed.Time)
	}
	k := m.Copy
	older := (k.Has || k.Destroyed.Known()) && k.Arrived.Time < a.Spawned.Time
	if older {
		anchor = min(anchor, k.Arrived.Time)
	}
	v.rows, v.assessments = append(v.rows, row), append(v.assessments, v.pass.Assess(judged, at))
	v.origins = append(v.origins, origin{anchor, older, v.unanchored(judged)})
}

// unanchored reports whether a verdict may depend on what came before a shallow view. No other looks further.
func (v *view) unanchored(m *match.Mirror) bool { return v.depth == shallow && v.pass.Unanchored(m) }

// resolve gives each row its verdict.
func (v *view) resolve() {
	for i := range v.rows {
		a, row := v.pass.Resolve(v.assessments[i]), &v.rows[i]
		row.Verdict, row.Cause, row.Since = a.Verdict, a.Why, a.Since
		if a.Span != nil {
			cause, since := v.causes.Of(a.Span)
			row.Cause, row.Since = cause, event.Some(since.Tick)
		}
	}
	if v.depth == shallow {
		v.settle()
	}
}

// settle takes the index's word for a row that is in one of its spans, and asks for a
// deeper look at any other that depends on what came before the seek.
func (v *view) settle() {
	spans, index := map[[3]string]*Span{}, v.index.Load()
	for i := 0; index != nil && i < len(index.Spans) && index.Spans[i].From <= v.tick; i++ {
		if s := &index.Spans[i]; s.To >= v.tick {
			spans[[3]string{s.Client, s.Actor, s.Prop}] = s
		}
	}
	for i, from := range v.origins {
		row := &v.rows[i]
		doubt := from.unanchored || from.older && v.from.OK && row.Verdict != match.Equal
		if index != nil {
			// A row in none of its spans is no alarm: not a ghost, nor a value that its client is known to miss.
			doubt = from.unanchored && v.assessments[i].Proved()
		}
		// A span's last tick may be the one that put the value right.
		if s := spans[[3]string{row.Client, row.Actor, row.Prop}]; s != nil && (s.To > v.tick || row.Verdict != match.Equal) {
			row.Verdict, row.Cause, row.Since = s.Verdict, s.Cause, s.Since
		} else if doubt {
			v.lookFurther(row.Actor, from.at)
		}
	}
}
