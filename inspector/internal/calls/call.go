// Package calls follows each remote call to the peers that ran it, dropped it or
// were left out.
package calls

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Outcome is what became of a call on one peer.
type Outcome string

// The outcomes.
const (
	Ran      Outcome = "ran"
	Dropped  Outcome = "dropped"   // some peer said that it would not run
	LeftOut  Outcome = "left-out"  // a multicast was not meant for this client
	Lost     Outcome = "lost"      // it never ran, and nobody said why
	InFlight Outcome = "in-flight" // the recording ended first
	Unknown  Outcome = "unknown"
)

// Call is one remote call.
type Call struct {
	match.Stamp
	Peer     string // the caller; empty if only the call's effects were reported, and they do not say
	Actor    string
	Name     string // the actor's
	Class    string
	RPC      string
	ID       string
	Kind     string
	Reliable event.Opt[bool]
	Args     event.Value
	Fates    []Fate

	Key      match.Key[Call]
	Reported bool // the caller reported it
	Member   *match.Member
	Caller   *match.Peer  // nil if unknown
	Subject  *match.Actor // may be nil, and is once the call has been listed
	// Unowned says that a client made a server call on an actor that the server had
	// given to Owner, or to nobody.
	Unowned bool
	Owner   *match.Peer

	retired bool
}

// Fate is a call's outcome on one peer.
type Fate struct {
	Peer    string
	Outcome Outcome
	Reason  string
	Delay   event.Opt[float64] // seconds from the call; unknown without aligned clocks

	At   match.Stamp // of the first run, or the drop
	Runs int
	// Overdue says that the call would count as lost if the peer were known to
	// report this RPC's runs. It may show that only later.
	Overdue bool
	On      *match.Peer
	Packet  *match.Packet // of its latest send, if reported
	By      *match.Peer   // reported the drop

	expected bool // rather than merely possible
	eligible bool // the peer had the actor when the call was made
	orphaned bool // the actor went while the call was on its way
	sent     time.Duration
}

// Fate returns the call's fate on a peer, or nil.
func (c *Call) Fate(p *match.Peer) *Fate {
	for i := range c.Fates {
		if c.Fates[i].On == p {
			return &c.Fates[i]
		}
	}
	return nil
}

// Query narrows a list of calls.
type Query struct {
	From, To event.Opt[int64] // the ticks in which they were made
	Actor    string           // an id; empty for all
	// Unpaired, if set, is called for each run or drop that matches no call.
	Unpaired func()
}

// lookBack covers the calls still in flight at the start of a range, which would
// otherwise be mistaken for the ones in it.
const lookBack = 10 * time.Second

// List calls emit with each call, in the order made. emit may keep the call.
func List(ctx context.Context, r *replay.Reader, q Query, emit func(*Call) error) error {
	var events replay.Query
	// A gap reaches back to its peer's previous event, whatever that was about.
	if slices.ContainsFunc(r.Info().Peers, func(p replay.Peer) bool { return p.Kinds[event.KindGap] > 0 }) {
		events.Kinds = match.Verdicts()
	} else if q.Actor != "" {
		events.Actors = []string{q.Actor, ""}
	}
	if info := r.Info(); q.From.OK && r.TimeOf(q.From.V)-info.Start >= 2*lookBack && info.Events >= match.Small {
		events.From = event.Some(r.TickAt(r.TimeOf(q.From.V)-lookBack) + 1)
	}
	p := match.NewPass(r, events)
	t, failed := Track(p), error(nil)
	t.OnSettled(func(c *Call) {
		switch {
		case failed != nil || q.From.OK && c.Tick < q.From.V || q.To.OK && c.Tick > q.To.V || q.Actor != "" && c.Actor != q.Actor:
		case c.Reported:
			c.Subject = nil
			failed = emit(c)
			if failed != nil {
				p.Stop(failed)
			}
		case q.Unpaired != nil:
			q.Unpaired()
		}
	})
	p.OnTick(func(tick int64) {
		if q.To.OK && tick > q.To.V && tick <= r.Info().LastTick && t.settled(q.To.V) {
			p.Stop(nil)
		}
	})
	return cmp.Or(p.Run(ctx), failed)
}

// Columns describes calls.
func Columns() []table.Column[*Call] {
	return []table.Column[*Call]{
		{Name: "tick", Type: table.Integer, Get: func(c *Call) any { return c.Tick }},
		{Name: "t", Type: table.Time, Show: table.Never, Get: func(c *Call) any { return c.Time }},
		{Name: "peer", Type: table.ID, Get: func(c *Call) any { return c.Peer }},
		{Name: "actor", Type: table.ID, Get: func(c *Call) any { return c.Actor }},
		{Name: "class", Type: table.Name, Show: table.IfRoom, Get: func(c *Call) any { return c.Class }},
		{Name: "rpc", Type: table.Name, Get: func(c *Call) any { return c.RPC }},
		{Name: "id", Type: table.ID, Show: table.Never, Get: func(c *Call) any { return c.ID }},
		{Name: "kind", Type: table.Name, Show: table.Never, Get: func(c *Call) any { return c.Kind }},
		{Name: "reliable", Type: table.Bool, Show: table.Never, Get: func(c *Call) any { return c.Reliable }},
		{Name: "args", Type: table.JSON, Show: table.IfRoom, Get: func(c *Call) any { return c.Args }},
		{Name: "fates", Type: table.JSON, Get: func(c *Call) any { return c.fates() }, Display: (*Call).Summary},
	}
}

func (c *Call) fates() event.Value {
	fates := make([]event.Value, len(c.Fates))
	for i, f := range c.Fates {
		reason, delay := event.Null(), event.Null()
		if f.Reason != "" {
			reason = event.String(f.Reason)
		}
		if f.Delay.OK {
			delay = event.Float(f.Delay.V)
		}
		fates[i] = event.Object(
			event.Member{Key: "peer", Value: event.String(f.Peer)},
			event.Member{Key: "fate", Value: event.String(string(f.Outcome))},
			event.Member{Key: "reason", Value: reason},
			event.Member{Key: "delay", Value: delay},
			event.Member{Key: "runs", Value: event.Int(int64(f.Runs))})
	}
	return event.Array(fates...)
}

// Summary gives the fates in a line, with those that went wrong first.
func (c *Call) Summary() string {
	var wrong, ran []string
	for _, f := range c.Fates {
		if f.Runs == 1 {
			ran = append(ran, f.String())
		} else {
			wrong = append(wrong, f.String())
		}
	}
	if len(c.Fates) == 0 {
		return "no recipient reported"
	}
	return strings.Join(append(wrong, ran...), ", ")
}

// String writes the fate as in "ana ran +52 ms".
func (f Fate) String() string {
	s := f.Peer + " " + string(f.Outcome)
	if f.Runs > 1 {
		s += " " + text.Plural(int64(f.Runs), "time")
	}
	if f.Reason != "" {
		s += " (" + f.Reason + ")"
	}
	if f.Outcome == Ran && f.Delay.V > 0 {
		s += " +" + text.Seconds(f.Delay.V)
	}
	return s
}
