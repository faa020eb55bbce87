package diff

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	maxSpans = 100_000
	// maxUnproved bounds the spans that wait for a client to show that it reports
	// a property at all. Most such properties are never replicated.
	maxUnproved = 10_000
)

// Index is what one pass over a whole recording found. It is immutable.
type Index struct {
	Spans     []Span // by From
	Truncated bool   // there were too many to keep them all

	habits *world.Habits
	events int64 // in the recording at the time
}

// Collector gathers a pass's spans.
type Collector struct {
	r        *replay.Reader
	info     replay.Info
	spans    []*world.Span
	unproved int
	skipped  map[world.Proof]bool
}

// NewCollector returns a Collector for a pass that is about to begin.
func NewCollector(r *replay.Reader) *Collector {
	return &Collector{r: r, info: r.Info(), skipped: map[world.Proof]bool{}}
}

// Add is for [world.World.OnSpan].
func (c *Collector) Add(s *world.Span) {
	proved := s.Proved()
	if len(c.spans) == maxSpans || !proved && c.unproved == maxUnproved {
		c.skipped[s.Proof()] = true
		return
	}
	if c.spans = append(c.spans, s.Detached()); !proved {
		c.unproved++
	}
}

// Index returns the result, once w has finished.
func (c *Collector) Index(w *world.World) *Index {
	index := &Index{Spans: c.take(), habits: w.Habits(), events: c.info.Events}
	for proof := range c.skipped {
		index.Truncated = index.Truncated || proof.Holds()
	}
	return index
}

func (c *Collector) take() []Span {
	var spans []Span
	for _, s := range c.spans {
		if s.Proved() {
			spans = append(spans, c.convert(s))
		}
	}
	c.spans = nil
	slices.SortFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Client, b.Client), locate.CompareIDs(a.Actor, b.Actor),
			cmp.Compare(a.Prop, b.Prop), cmp.Compare(a.To, b.To))
	})
	return spans
}

func (c *Collector) convert(s *world.Span) Span {
	from, to := Ticks(c.r, s)
	return Span{
		Row: Row{Client: s.Peer.ID, Actor: s.Actor, Class: s.Decl.Class.Name, Name: s.Name, Prop: s.Decl.Name,
			Verdict: s.Verdict, Server: s.Server, Value: s.Value, Cause: s.Cause(), Since: event.Some(s.Since.Tick),
			Tolerance: tolerance(s.Decl), HasActor: s.HasActor, Authority: event.Server},
		From: from, To: to, Seconds: (s.To - s.From).Round(time.Microsecond).Seconds(), Ongoing: s.Ongoing,
	}
}

func tolerance(d *world.Decl) float64 { return max(d.Slack.Tolerance, d.Slack.Quantum) }

// Ticks returns the first and last tick at which a diff shows the span. One that
// came and went between two ticks gets the nearest.
func Ticks(r *replay.Reader, s *world.Span) (from, to int64) {
	last := r.Info().LastTick
	from = s.Since.Tick
	if s.Overdue() {
		from = min(tickAt(r, s.From), last-1) + 1
	}
	to = tickAt(r, s.To)
	if !s.Ongoing {
		to = min(to, s.Closed) - 1
	}
	return from, max(from, to)
}

// tickAt is [locate.TickAt] without its allowance for rounding.
func tickAt(r *replay.Reader, t time.Duration) int64 { return locate.TickAt(r, t-time.Microsecond) }

// Kinds returns the kinds of event that a verdict can depend on.
func Kinds() []event.Kind {
	return []event.Kind{event.KindClass, event.KindTick, event.KindJoin, event.KindLeave, event.KindSpawn, event.KindDestroy,
		event.KindOwner, event.KindSet, event.KindUnset, event.KindSample, event.KindHold, event.KindRelease, event.KindPacket,
		event.KindSend, event.KindRecv, event.KindAck, event.KindLost, event.KindApply, event.KindNotify, event.KindCall,
		event.KindExec, event.KindDrop, event.KindLink, event.KindMark, event.KindGap}
}

// pass replays the whole recording into w.
func pass(ctx context.Context, r *replay.Reader, w *world.World, each func(*event.Event, *world.Touch) error) error {
	for e, err := range world.Ordered(ctx, r, replay.Query{Kinds: Kinds()}) {
		if err != nil {
			return err
		}
		if t := w.Step(e); each != nil {
			if err := each(e, t); err != nil {
				return err
			}
		}
	}
	w.Finish()
	return nil
}

// Survey reads the whole recording and indexes the spans in scope. progress, if
// not nil, is told each tick's time.
func Survey(ctx context.Context, r *replay.Reader, scope Scope, progress func(time.Duration)) (*Index, error) {
	w, c := world.New(r), NewCollector(r)
	w.OnSpan = func(s *world.Span) {
		if scope.has(s.Peer.ID, s.Actor) {
			c.Add(s)
		}
	}
	err := pass(ctx, r, w, func(e *event.Event, _ *world.Touch) error {
		if progress != nil && e.Kind == event.KindTick {
			progress(e.Time)
		}
		return nil
	})
	return c.Index(w), err
}

// Spans calls emit with every span in scope, in order of From. If there are too
// many to sort in memory, the order holds only within each batch.
func Spans(ctx context.Context, r *replay.Reader, scope Scope, progress func(time.Duration), emit func(Span) error) error {
	index, err := Survey(ctx, r, scope, progress)
	if err != nil {
		return err
	}
	flush := func(spans []Span) error {
		for _, s := range spans {
			if err := emit(s); err != nil {
				return err
			}
		}
		return nil
	}
	if !index.Truncated {
		return flush(index.Spans)
	}
	// Now that the clients' habits are known, no span has to wait for proof.
	w, c := world.New(r), NewCollector(r)
	w.Recall(index.habits)
	w.OnSpan = func(s *world.Span) {
		if err == nil && s.Proved() && scope.has(s.Peer.ID, s.Actor) {
			if c.Add(s); len(c.spans) == maxSpans {
				err = flush(c.take())
			}
		}
	}
	if passErr := pass(ctx, r, w, func(*event.Event, *world.Touch) error { return err }); passErr != nil || err != nil {
		return cmp.Or(passErr, err)
	}
	return flush(c.take())
}
