package match

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Lives returns the kinds of event that the state needs for lives, owners, holds
// and connections.
func Lives() []event.Kind {
	return []event.Kind{event.KindClass, event.KindJoin, event.KindLeave, event.KindSpawn, event.KindDestroy, event.KindOwner,
		event.KindHold, event.KindRelease, event.KindLink, event.KindGap, event.KindReports}
}

// Packets returns the kinds that it needs for the fates of packets.
func Packets() []event.Kind {
	return []event.Kind{event.KindPacket, event.KindRecv, event.KindAck, event.KindLost}
}

// Verdicts returns the kinds that it needs for verdicts.
func Verdicts() []event.Kind {
	return slices.Concat(Lives(), Packets(), []event.Kind{event.KindTick, event.KindSet, event.KindUnset, event.KindSample, event.KindApply,
		event.KindSend, event.KindNotify, event.KindCall, event.KindExec, event.KindDrop, event.KindMark, event.KindCheck, event.KindCorrect})
}

// Small is the size, in events, of a recording that is quicker to read whole than to seek in.
const Small = 30_000

// Handler is given an event after the state has taken it. Neither may be kept.
type Handler func(*event.Event, *Change)

// Pass reads a recording once, for any number of analyses. Each says what it
// needs, and then Run decodes just that, on another core.
type Pass struct {
	*State
	Reader *replay.Reader
	// Progress, if set, is told each tick's time.
	Progress func(time.Duration)
	// Unattended says that no screen waits to be drawn. The pass then keeps its cores, and
	// their caches, where it would give way after each batch to spare a frame Go's 10 ms time slice.
	Unattended bool

	query     replay.Query                                        // its From moves on
	handlers  [math.MaxUint8 + 1]struct{ all, routine []Handler } // by kind
	onDecode  [math.MaxUint8 + 1]func(*event.Event)
	onOpening []Handler
	onTick    []func(tick int64)
	onFinish  []func()
	onArrival []func(*Copy, bool)
	tick      event.Opt[int64] // of the latest event
	stopped   bool
	err       error
	followed  replay.Info // as of the latest Refresh
	outdated  bool
	expanded  [2]event.Event // scratch space
}

// NewPass returns a pass over the events that q chooses, with those that analyses
// ask for. If q starts in the middle, the state begins as what stood there: it then
// has no history, so whatever is out of date seems to have just become so.
func NewPass(r *replay.Reader, q replay.Query) *Pass {
	p := &Pass{State: newState(r), Reader: r, query: q, followed: r.Info()}
	p.narrowed = len(q.Actors) > 0
	return p
}

// Need has the state take events of these kinds.
func (p *Pass) Need(kinds ...event.Kind) {
	p.query.Kinds = append(slices.Clip(p.query.Kinds), kinds...)
}

// On calls h with each event of these kinds.
func (p *Pass) On(h Handler, kinds ...event.Kind) {
	p.OnNotable(h, kinds...)
	for _, kind := range kinds {
		p.handlers[kind].routine = append(p.handlers[kind].routine, h)
	}
}

// OnNotable is On without the events that are [Change.Routine], which are about half of a match.
func (p *Pass) OnNotable(h Handler, kinds ...event.Kind) {
	p.Need(kinds...)
	for _, kind := range kinds {
		p.handlers[kind].all = append(p.handlers[kind].all, h)
	}
}

// OnDecode calls run with each event of these kinds on the decoder's core, ahead of the
// state and in the recording's order. Until the pass finishes, run must share nothing with
// other handlers. A pass has one such handler for a kind.
func (p *Pass) OnDecode(run func(*event.Event), kinds ...event.Kind) {
	p.Need(kinds...)
	for _, kind := range kinds {
		p.onDecode[kind] = run
	}
}

// OnOpening calls h with each event that restates what stood at the start of the pass.
func (p *Pass) OnOpening(h Handler) { p.onOpening = append(p.onOpening, h) }

// OnArrival calls run at a client's first word of an actor that it did not have. Unless
// that is a spawn, the actor may have been there all along.
func (p *Pass) OnArrival(run func(k *Copy, spawned bool)) { p.onArrival = append(p.onArrival, run) }

// OnTick calls run before the state takes the first event of each tick, and with the
// highest tick of all once the events are over.
func (p *Pass) OnTick(run func(tick int64)) { p.onTick = append(p.onTick, run) }

// OnSpan calls run with each span, once it is over and its evidence is settled.
// Whether it counts may depend on later events: see [Span.Proof].
func (p *Pass) OnSpan(run func(*Span)) {
	p.Need(Verdicts()...)
	p.onSpan = append(p.onSpan, run)
}

// OnDestroy calls run as each life is about to end.
func (p *Pass) OnDestroy(run func(*Actor)) { p.onDestroy = append(p.onDestroy, run) }

// OnFinish calls run when the events are over. If they reached the recording's
// end, the state has then finished.
func (p *Pass) OnFinish(run func()) { p.onFinish = append(p.onFinish, run) }

// Stop ends the pass before its next event. Run returns the first error given.
func (p *Pass) Stop(err error) {
	p.stopped, p.err = true, cmp.Or(p.err, err)
}

// Stopped reports whether Stop has been called.
func (p *Pass) Stopped() bool { return p.stopped }

// Run reads the rest of the events.
func (p *Pass) Run(ctx context.Context) error {
	if err := p.read(ctx, p.query.To); err != nil {
		return err
	}
	for _, run := range p.onTick {
		run(math.MaxInt64)
	}
	if !p.stopped && (!p.query.To.OK || p.query.To.V >= p.Reader.Info().LastTick) {
		p.Finish()
	}
	for _, run := range p.onFinish {
		run()
	}
	return p.err
}

func (p *Pass) read(ctx context.Context, to event.Opt[int64]) error {
	if err := p.open(ctx); err != nil {
		return err
	}
	q := p.query
	q.To = to
	for b := range p.ordered(ctx, q) {
		if b.err != nil {
			return b.err
		}
		p.takeBatch(b)
		if p.stopped {
			break
		}
	}
	return p.err
}

func (p *Pass) takeBatch(b *batch) {
	plain, worded := &p.expanded[0], &p.expanded[1]
	plain.HasTick, plain.HasTime, worded.HasTick, worded.HasTime = true, true, true, true
	for _, run := range b.runs {
		plain.Peer, plain.Tick, plain.Time = run.peer, run.Tick, run.Time
		if !p.stopped && (!p.tick.OK || run.Tick != p.tick.V) {
			p.beginTick(run.Stamp)
		}
		peer := p.Peer(run.peer)
		for i := run.from; i < run.to && !p.stopped; i++ {
			r := &b.briefs[i]
			p.take(peer, b.expand(r, plain, worded), &b.values[r.value].gist)
		}
	}
}

func (p *Pass) take(peer *Peer, e *event.Event, gist *leaf.Gist) {
	change := p.step(peer, e, gist)
	for i := 0; change.Arrived && i < len(p.onArrival); i++ {
		p.onArrival[i](change.Actor.Copy(change.Peer), e.Kind == event.KindSpawn)
	}
	handlers := &p.handlers[e.Kind].all
	if change.Routine {
		handlers = &p.handlers[e.Kind].routine
	}
	for _, h := range *handlers {
		h(e, change)
	}
}

func (p *Pass) beginTick(at Stamp) {
	p.tick = event.Some(at.Tick)
	for _, run := range p.onTick {
		run(at.Tick)
	}
	if p.Progress != nil {
		p.Progress(at.Time)
	}
}
