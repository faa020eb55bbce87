// Package world follows a match event by event, and knows at each moment what
// the server holds, which of its values each client has, and since when a
// client has been out of date. The diff, the doctor and the call list all read
// this one model, so they cannot disagree.
//
// A World is not safe for concurrent use. Its memory follows the number of
// actors alive, never the length of the match.
package world

import (
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Never is earlier than any event, and can still be added to.
const Never = time.Duration(math.MinInt64 / 2)

// terseGap is the mean time between a server's reported ticks beyond which it is
// taken to log only when something happens.
const terseGap = 250 * time.Millisecond

// Stamp is when something happened.
type Stamp struct {
	Tick int64
	Time time.Duration
}

// World is a match at one moment.
type World struct {
	Now     Stamp
	Server  *Peer
	Clients []*Peer // those connected now
	Period  time.Duration

	// OnSpan, if set, is given each span once it is over and its cause is
	// settled. Whether it counts may depend on later events: see [Span.Proved].
	OnSpan func(*Span)

	peers   map[string]*Peer
	byIndex []*Peer
	actors  map[string]*Actor
	classes map[string]*Class
	decls   []*Decl
	habits  *Habits // from an earlier pass; may be nil

	// The latest results of the map lookups, which events tend to repeat.
	lastPeer, lastTo *Peer
	lastActor        *Actor

	timers     timers
	ghosts     []*Actor // destroyed, and kept only because a client has a copy
	multicasts multicasts
	hitch      interval
	versions   int  // in all histories
	mirrored   bool // some client reports values
	snapshots  bool // the server has sent all actors at once
	terse      bool // the server logs so seldom that its last line does not show it stopping
	end        time.Duration
	ended      bool
	seeded     time.Duration // what came before this is known only by its outcome
	touch      Touch
}

// Touch says what one event concerned and did. Fields that do not apply are zero.
type Touch struct {
	Peer  *Peer // saw the event
	To    *Peer // the client that a server's event is about
	Actor *Actor
	Prop  *Prop
	Cell  *Cell // Peer's copy of Prop, or To's for a send

	Old, New  event.Value   // the whole property, before and after
	OldKind   event.Kind    // of the event that had written Old on a client
	OldStamp  Stamp         // of the change that had written Old on the server
	WasBlind  bool          // a gap had hidden Old
	Changed   bool          // a value, an owner or relevancy is now different
	Arrived   bool          // the client did not have the actor before
	Overwrote bool          // a client wrote over a value that is the server's to write
	Lossy     Loss          // of a send
	Age       time.Duration // how long the client had been out of date; Never if this event did not help
}

// New returns the world before a recording's first event.
func New(r *replay.Reader) *World {
	info := r.Info()
	w := &World{
		Now:     Stamp{info.FirstTick, Never},
		Period:  period(r, info),
		peers:   map[string]*Peer{},
		actors:  map[string]*Actor{},
		classes: map[string]*Class{},
		hitch:   interval{until: Never},
		end:     info.End,
		seeded:  Never,
	}
	w.Server = w.Peer(event.Server)
	w.lastPeer, w.lastTo = w.Server, w.Server
	for _, id := range info.Clients {
		w.Peer(id)
	}
	for _, reported := range info.Peers {
		p := w.Peer(reported.ID)
		p.End, p.Aligned = reported.End, reported.Clock.Method != replay.ClockNone
		for kind, n := range reported.Kinds {
			if n > 0 {
				p.kinds |= 1 << kind
			}
		}
		w.mirrored = w.mirrored || p != w.Server && p.mirrors()
	}
	w.terse = w.Server.End != Never && (w.Server.End-info.Start)/time.Duration(max(info.Ticks-1, 1)) > max(terseGap, 2*w.Period)
	for _, p := range w.byIndex {
		p.culled = p.Reports(event.KindSpawn) && !slices.ContainsFunc([]event.Kind{event.KindJoin, event.KindHold, event.KindSend}, w.Server.Reports)
	}
	return w
}

// period returns a tick's length: as stated, else as most ticks were timed.
func period(r *replay.Reader, info replay.Info) time.Duration {
	const samples = 15
	stated := time.Duration(min(float64(time.Second)/info.Header.Rate(), float64(maxAllowance)))
	stride := (uint64(info.LastTick) - uint64(info.FirstTick)) / samples
	if info.Header.TickRate > 0 || info.Ticks < 4 {
		return stated
	}
	var lengths []time.Duration
	for i := range uint64(samples) {
		if tick := info.FirstTick + int64(i*max(stride, 1)); tick < info.LastTick {
			lengths = append(lengths, r.TimeOf(tick+1)-r.TimeOf(tick))
		}
	}
	if usual := median(lengths); usual > 0 {
		return min(usual, maxAllowance)
	}
	return stated
}

// Step moves the world past one event. Events must come as [Ordered] gives
// them. The result is valid until the next call.
func (w *World) Step(e *event.Event) *Touch {
	w.Advance(Stamp{e.Tick, w.TimeOf(e)})
	p := w.lastPeer
	w.touch = Touch{Peer: p, Age: Never}
	if p == w.Server {
		w.stepServer(e)
	} else {
		w.stepClient(p, e)
	}
	if p.heard = w.Now.Time; p.First == Never {
		p.First = w.Now.Time
	}
	if len(p.unheard) > 0 {
		w.hear(p, e.Kind == event.KindGap)
	}
	return &w.touch
}

// TimeOf returns the time to which an event moves the world. A clock that is not
// aligned may say anything, so it cannot run the world past the recording's end.
func (w *World) TimeOf(e *event.Event) time.Duration {
	if e.Peer != w.lastPeer.ID {
		w.lastPeer = w.Peer(e.Peer)
	}
	if !w.lastPeer.Aligned {
		return min(e.Time, w.end)
	}
	return e.Time
}

func (w *World) stepServer(e *event.Event) {
	switch e.Kind {
	case event.KindSend:
		w.send(e)
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		w.serverWrite(e)
	case event.KindPacket:
		w.addressee(e.To).open(e, w.Now)
	case event.KindAck:
		w.recipient(e.To).arrived(e.Seq.V)
	case event.KindLost:
		w.recipient(e.To).lost(e.Seq.V, w.Now)
	case event.KindTick:
		if w.Hitch(e.Dur.V) {
			w.hitch = interval{w.Now, w.Now.Time + Seconds(e.Dur.V)}
		}
	case event.KindClass:
		w.declare(e)
	case event.KindJoin:
		w.join(w.recipient(e.Client))
	case event.KindLeave:
		w.leave(w.recipient(e.Client))
	case event.KindSpawn:
		w.spawn(e)
	case event.KindDestroy:
		if a := w.find(e.Actor); a != nil && a.Alive {
			w.destroy(a)
		}
	case event.KindOwner:
		if a := w.mentioned(e.Actor); a.Alive {
			w.own(a, e)
		}
	case event.KindHold:
		w.hold(e)
	case event.KindRelease:
		w.release(e)
	case event.KindCall:
		if w.multicasts.add(e, w.Now); e.CallKind == "multicast" {
			w.Server.handlers.add(e) // it runs here too, whether or not an exec says so
		}
		w.called(e.Actor)
	case event.KindExec:
		w.Server.handlers.add(e)
		w.find(e.Actor)
	case event.KindDrop:
		w.serverDrop(e)
	case event.KindLink:
		w.recipient(e.Client).measure(e)
	case event.KindGap:
		w.serverGap()
	}
}

func (w *World) stepClient(p *Peer, e *event.Event) {
	// Where the server names its clients, a peer that it never mentions may be
	// playing in another match.
	if !p.Present && p.Left.Time == Never && (!w.Server.Reports(event.KindJoin) ||
		!w.Server.Reports(event.KindSend) && (e.Kind == event.KindApply || e.Kind == event.KindSample)) {
		w.join(p)
	}
	switch e.Kind {
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		w.clientWrite(p, e)
	case event.KindRecv:
		if e.From == event.Server {
			p.arrived(e.Seq.V)
		}
	case event.KindNotify:
		if c := w.cellOf(p, e); c != nil {
			c.Prop.Decl.learn(p, Notifies)
		}
	case event.KindSpawn:
		w.spawnCopy(p, e)
	case event.KindDestroy:
		w.destroyCopy(p, e)
	case event.KindOwner:
		w.ownCopy(p, e)
	case event.KindCall:
		w.called(e.Actor)
	case event.KindExec:
		p.handlers.add(e)
		w.find(e.Actor)
	case event.KindDrop:
		if c := w.cellOf(p, e); c != nil {
			c.refuse(e.Reason, w.Now, true)
		}
	case event.KindLink:
		p.measure(e)
	case event.KindGap:
		w.clientGap(p)
	}
}

// Advance lets time pass with no event. Time never goes back.
func (w *World) Advance(to Stamp) {
	for len(w.timers) > 0 && w.timers[0].due < to.Time {
		t := w.timers.pop()
		w.Now.Time = max(w.Now.Time, t.due)
		switch {
		case t.cell != nil:
			w.expire(t.cell, to.Time)
		case t.span != nil:
			w.expireDoubts(t.span, to.Time)
		default:
			w.retire(t.actor)
		}
	}
	w.Now = Stamp{to.Tick, max(w.Now.Time, to.Time)}
}

// Finish ends the recording, and with it every span.
func (w *World) Finish() {
	w.Advance(Stamp{w.Now.Tick, w.end})
	w.ended = true
	for _, p := range w.byIndex {
		w.hear(p, false)
	}
	for _, a := range w.Actors() {
		for _, p := range a.Props {
			for len(p.doubted) > 0 {
				w.settleDoubts(p.doubted[0], !p.Sampled)
			}
		}
		for _, peer := range w.Clients {
			a.eachCell(peer, w.closeSpan)
		}
	}
}

// Hitch reports whether a tick's seconds of work exceed three periods.
func (w *World) Hitch(dur float64) bool { return Seconds(dur) > 3*w.Period+time.Microsecond }

// Mirrored reports whether any client reports values.
func (w *World) Mirrored() bool { return w.mirrored }

// Seconds converts a length of time that a game reported, however absurd.
func Seconds(s float64) time.Duration {
	return time.Duration(math.Round(min(s, maxAllowance.Seconds()) * float64(time.Second)))
}
