// Package match is the one model of a match: its peers, lives, owners, holds and
// packets, what the server holds, which of those values each client has, and since
// when a client has been out of date. [State.Step] moves it past an event, and a
// [Pass] feeds it and the analyses that read it. docs/architecture.md has the terms.
//
// Nothing here is safe for concurrent use. Memory follows the actors that are
// alive and the copies that clients have, never the length of the match.
package match

import (
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	// Never is earlier than any event, and can still be added to.
	Never = time.Duration(math.MinInt64 / 2)
	// terseGap is the mean time between a server's reported ticks beyond which it
	// is taken to log only when something happens.
	terseGap = 250 * time.Millisecond
)

// Stamp is when something happened.
type Stamp struct {
	Tick int64
	Time time.Duration
}

// Known reports whether it happened at all.
func (s Stamp) Known() bool { return s.Time != Never }

func never() Stamp { return Stamp{Time: Never} }

// Interval is a stretch of time.
type Interval struct {
	From  Stamp
	Until time.Duration
}

// stage is how far a State has got.
type stage uint8

const (
	reading stage = iota
	opening       // it is being told what stood before a seek
	ended
)

// State is a match at one moment.
type State struct {
	Now     Stamp
	Server  *Peer
	Clients []*Peer // those connected now, in the order that they joined
	Period  time.Duration
	Hitch   Hitch // the latest

	reader   *replay.Reader
	stage    stage
	standing replay.Standing
	held     []replay.Hold // scratch space
	peers    index[Peer]
	byIndex  []*Peer
	routes   map[[2]*Peer]*Route // from one client to another
	actors   index[Actor]
	sorted   []*Actor // nil after actors have come or gone
	classes  map[string]*Class
	members  []*Member
	learned  *Learned // from an earlier pass; may be nil
	timers   timers
	change   Change
	write    Write
	gist     *leaf.Gist // of the present event's value
	resent   Send
	keys     struct {
		actors     Keys[Actor]
		copies     Keys[Copy]
		properties Keys[Property]
		mirrors    Keys[Mirror]
	}

	onSpan     []func(*Span)
	onDestroy  []func(*Actor)
	began      Stamp    // the server's latest tick
	timed      bool     // the server has given a tick's dur
	ghosts     []*Actor // destroyed, and kept only because a client has a copy
	multicasts multicasts
	versions   int           // in all histories
	mirrored   bool          // some client reports values
	wired      bool          // the server has given a send's value
	snapshots  bool          // the server has sent all actors at once
	terse      bool          // the server logs so seldom that its last line does not show it stopping
	narrowed   bool          // it is given the events of some actors only
	start, end time.Duration // of the recording
	seek       time.Duration // what came before this is known only by its outcome
}

// Change says what one event concerned and did. Fields that do not apply are zero.
type Change struct {
	Peer     *Peer // saw the event
	To       *Peer // the other end: the client that a server's event is about, or a packet's other peer
	Actor    *Actor
	Property *Property
	Mirror   *Mirror // Peer's, or To's for a send
	Packet   *Packet
	Write    *Write        // of a set, apply, sample or unset
	Loss     *Loss         // of a send whose value is a fault
	Holds    []replay.Hold // the one that a hold event began, or those that another ended
	Resent   *Send         // of a send of the same version as the one before
	Changed  bool          // a value, an owner or relevancy is now different
	Arrived  bool          // the client did not have the actor before
	// Routine says that the event is replication going as it should, of a whole value that is
	// not withheld. It is either a send of a change that another client has just been sent, or
	// an apply, after another, of a value of the server's that has no notify and is not watched.
	Routine bool
}

func newState(r *replay.Reader) *State {
	s := &State{reader: r, Now: Stamp{r.Info().FirstTick, Never}, classes: map[string]*Class{}, routes: map[[2]*Peer]*Route{},
		Hitch: Hitch{Interval: Interval{Until: Never}}, began: never(), seek: Never}
	s.Server = s.Peer(event.Server)
	s.survey(r)
	return s
}

// survey takes in what the recording's summary says of each peer.
func (s *State) survey(r *replay.Reader) {
	info := r.Info()
	s.Period, s.start, s.end = period(r, info), info.Start, info.End
	for _, id := range info.Clients {
		s.Peer(id)
	}
	for _, reported := range info.Peers {
		p := s.Peer(reported.ID)
		p.End, p.Aligned = reported.End, reported.Clock.Method != replay.ClockNone
		for kind := range reported.Kinds {
			p.kinds |= 1 << kind
		}
		s.mirrored = s.mirrored || p != s.Server && p.Reports(event.KindApply, event.KindSample, event.KindSet)
	}
	s.terse = s.Server.End != Never && (s.Server.End-info.Start)/time.Duration(max(info.Ticks-1, 1)) > max(terseGap, 2*s.Period)
	s.findCulled()
}

// period returns a tick's length: as stated, else as most ticks were timed.
func period(r *replay.Reader, info replay.Info) time.Duration {
	const samples = 15
	stride := max((uint64(info.LastTick)-uint64(info.FirstTick))/samples, 1)
	var lengths []time.Duration
	for i := uint64(0); i < samples && info.Header.TickRate == 0 && info.Ticks >= 4; i++ {
		if tick := info.FirstTick + int64(i*stride); tick < info.LastTick {
			lengths = append(lengths, r.TimeOf(tick+1)-r.TimeOf(tick))
		}
	}
	slices.Sort(lengths)
	if len(lengths) > 0 && lengths[(len(lengths)-1)/2] > 0 {
		return min(lengths[(len(lengths)-1)/2], maxAllowance)
	}
	return time.Duration(min(float64(time.Second)/info.Header.Rate(), float64(maxAllowance)))
}

// Step moves the state past one event. Events must come in order of time, as a
// [Pass] gives them. The result is valid until the next call.
func (s *State) Step(e *event.Event) *Change {
	return s.step(s.Peer(e.Peer), e, new(leaf.GistOf(&e.Value)))
}

// step is Step for an event of p's, whose value has this gist.
func (s *State) step(p *Peer, e *event.Event, gist *leaf.Gist) *Change {
	now := Stamp{e.Tick, e.Time}
	if !p.Aligned {
		now.Time = min(now.Time, s.end) // such a clock may say anything
	}
	if s.stage == opening {
		s.Now = now
	} else if now != s.Now {
		s.Advance(now)
	}
	s.change, s.gist = Change{Peer: p}, gist
	if p != s.Server && !p.Present {
		s.admit(p, e.Kind)
	}
	if p == s.Server && e.Tick != s.began.Tick {
		s.beginTick(e)
	}
	switch e.Kind {
	case event.KindReports:
		s.promise(p, e)
	case event.KindCorrect:
		s.correct(p, e)
	case event.KindPacket, event.KindAck, event.KindLost, event.KindRecv:
		s.stepPacket(p, e)
	case event.KindLink:
		s.measure(p, e)
	case event.KindCall, event.KindExec:
		s.stepCall(p, e)
	default:
		if p == s.Server {
			s.stepServer(e)
		} else {
			s.stepClient(p, e)
		}
	}
	p.Heard = s.Now.Time
	if p.First == Never {
		p.First = s.Now.Time
	}
	if len(p.awaiting) > 0 {
		p.resume()
	}
	return &s.change
}

func (s *State) stepServer(e *event.Event) {
	switch e.Kind {
	case event.KindSend:
		s.send(e)
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		s.serverWrite(e)
	case event.KindTick:
		s.timeTick(e)
	case event.KindCheck:
		if a := s.find(e.Actor); a != nil {
			a.Checked = s.Now
		}
	case event.KindClass:
		s.standing.Apply(e)
		s.declare(s.standing.Latest(e))
	case event.KindJoin:
		s.join(s.recipient(e.Client))
	case event.KindLeave:
		s.leave(s.recipient(e.Client), e)
	case event.KindSpawn:
		s.spawn(e)
	case event.KindDestroy:
		s.stepHolds(e)
		if a := s.find(e.Actor); a != nil && a.Alive {
			s.destroy(a)
		}
	case event.KindOwner:
		if a := s.mentioned(e.Actor); a.Alive {
			s.own(a, e)
		}
	case event.KindHold, event.KindRelease:
		s.hold(e)
	case event.KindDrop:
		if s.find(e.Actor) != nil && e.To != "" {
			s.refuse(s.recipient(e.To), e)
		}
	case event.KindGap:
		s.serverGap()
	}
}

func (s *State) stepClient(p *Peer, e *event.Event) {
	switch e.Kind {
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		s.clientWrite(p, e)
	case event.KindNotify:
		if m := s.mirrorNamed(p, e); m != nil {
			m.Property.Member.learn(p, Notifies)
		}
	case event.KindSpawn:
		s.spawnCopy(p, e)
	case event.KindDestroy:
		s.destroyCopy(p, e)
	case event.KindOwner:
		s.ownCopy(p, e)
	case event.KindDrop:
		s.refuse(p, e)
	case event.KindGap:
		s.clientGap(p)
	}
}

// Finish ends the recording, and with it every wait and every span.
func (s *State) Finish() {
	s.Advance(Stamp{s.Now.Tick, s.end})
	s.stage = ended
	for len(s.timers.heap) > 0 {
		if t := s.timers.pop(); t.run != nil {
			t.run()
		}
	}
	for _, p := range s.byIndex {
		p.resume()
	}
	for _, a := range s.Actors() {
		for _, p := range a.Properties {
			for len(p.unconfirmed) > 0 {
				s.settle(p.unconfirmed[0], !p.Sampled)
			}
		}
		for _, client := range s.Clients {
			a.Copy(client).each(s.closeSpan)
		}
	}
}

// Opening reports whether the state is being told what stood before a seek.
func (s *State) Opening() bool { return s.stage == opening }

// Ended reports whether the recording is over.
func (s *State) Ended() bool { return s.stage == ended }

// Terse reports whether the server logs so seldom that its last line does not show it stopping.
func (s *State) Terse() bool { return s.terse }

// Wired reports whether the server has given any send's value.
func (s *State) Wired() bool { return s.wired }

// Mirrored reports whether any client reports values.
func (s *State) Mirrored() bool { return s.mirrored }

// Seconds converts a length of time that a game reported, however absurd.
func Seconds(s float64) time.Duration {
	return time.Duration(math.Round(min(s, maxAllowance.Seconds()) * float64(time.Second)))
}
