package recorder

import (
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Now returns the time on r's clock, which starts when r is made. The methods
// named for events use it; use it too for the Time of an event that you pass
// to [Recorder.Record].
func (r *Recorder) Now() time.Duration {
	if r == nil {
		return 0
	}
	if !r.headed.Load() && r.headed.CompareAndSwap(false, true) {
		_ = r.Match(event.Header{}) // a failure reaches the caller with its next event
	}
	return max(time.Since(r.start), time.Microsecond) // zero would read as no time
}

// Match describes the match. Call it first, or not at all. If h has no Start,
// it gets that of r's clock.
func (r *Recorder) Match(h event.Header) error {
	if r != nil && h.Start.IsZero() {
		h.Start = r.start.Round(time.Microsecond)
	}
	return r.Record(&event.Event{Kind: event.KindMatch, Header: &h})
}

// Tick begins the server's tick n, now. The server's later events belong to it.
func (r *Recorder) Tick(n int64) error {
	return r.Record(&event.Event{Kind: event.KindTick, Tick: n, HasTick: true, Time: r.Now()})
}

// Spawn records that an actor now exists on this peer.
func (r *Recorder) Spawn(actor, class string) error {
	return r.Record(&event.Event{Kind: event.KindSpawn, Time: r.clientTime(), Actor: actor, Class: class})
}

// Destroy records that an actor no longer exists on this peer.
func (r *Recorder) Destroy(actor string) error {
	return r.Record(&event.Event{Kind: event.KindDestroy, Time: r.clientTime(), Actor: actor})
}

// Set records a write that this peer's own code made.
func (r *Recorder) Set(actor, prop string, value event.Value) error {
	return r.Record(&event.Event{Kind: event.KindSet, Time: r.clientTime(), Actor: actor, Prop: prop, Value: value})
}

// Apply records a replicated value that has arrived, before any smoothing.
func (r *Recorder) Apply(actor, prop string, value event.Value) error {
	return r.Record(&event.Event{Kind: event.KindApply, Time: r.clientTime(), Actor: actor, Prop: prop, Value: value})
}

// clientTime returns no time for the server, whose events have their tick's.
func (r *Recorder) clientTime() time.Duration {
	if r == nil || r.peer == "" || r.peer == event.Server {
		return 0
	}
	return r.Now()
}
