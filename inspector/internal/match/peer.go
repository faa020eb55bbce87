package match

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const (
	// MinAllowance is the least time that a client may be out of date.
	MinAllowance = time.Second
	maxAllowance = 24 * time.Hour
	// Skew is how far an effect may seem to come before its cause on another peer.
	Skew = 250 * time.Millisecond
	// maxAwaiting bounds what waits for one peer's next event.
	maxAwaiting = 4096
)

// Peer is the server, or a client with its connection.
type Peer struct {
	ID      string
	Index   int           // from 0, the server's
	End     time.Duration // of its last event in the whole recording, or Never
	Aligned bool          // its times can be compared with the server's

	Present      bool
	Joined, Left Stamp
	First, Heard time.Duration      // of its first event and its latest so far, or Never
	Gap          time.Duration      // when it last lost events, or Never
	BeforeGap    time.Duration      // of its last event before that
	RTT          time.Duration      // zero if not reported
	Link         *event.Event       // all that stands of the connection's measurements; may be nil
	Down, Up     Route              // the server's packets to it, and its own to the server
	Budget       event.Opt[float64] // bits a second
	Queue        event.Opt[int64]   // unacknowledged reliable messages

	start    time.Duration // of its first event in the whole recording; Never until that is needed
	kinds    uint64
	promised uint64 // the kinds of which it has said that it logs every event
	// culled says that the server reports nothing of its connections, as game code
	// cannot, so an actor that never spawned on this client may be out of its range.
	culled   bool
	absent   Copy          // stands for each copy that it does not have; never changed
	pollGap  time.Duration // the longest wait between two samples of one value
	handlers handlers
	spending spending
	behind   []*Mirror // those that a snapshot of all actors would bring up to date
	awaiting []func()  // to run after its next event
}

// Reports says whether the recording has any event of these kinds from p.
func (p *Peer) Reports(kinds ...event.Kind) bool {
	var set uint64
	for _, kind := range kinds {
		set |= 1 << kind
	}
	return p.kinds&set != 0
}

// Promises says whether p has said that it logs every event of this kind.
func (p *Peer) Promises(kind event.Kind) bool { return p.promised&(1<<kind) != 0 }

// Culled reports whether an actor that never spawned on p may only be out of its range.
func (p *Peer) Culled() bool { return p.culled }

func (s *State) promise(p *Peer, e *event.Event) {
	for _, listed := range e.Value.Elements() {
		name, _ := listed.Text()
		for kind := event.KindMatch; kind <= event.KindReports; kind++ {
			if strings.EqualFold(name, kind.String()) && kind != event.KindGap {
				p.promised |= 1 << kind
			}
		}
	}
	p.kinds |= p.promised
	s.findCulled()
}

func (s *State) findCulled() {
	for _, p := range s.byIndex {
		p.culled = p.Reports(event.KindSpawn) && !s.Server.Reports(event.KindJoin, event.KindHold, event.KindSend)
	}
}

// Allowance returns how long p may be out of date on a, which may be nil.
func (p *Peer) Allowance(a *Actor) time.Duration {
	if a == nil {
		return max(MinAllowance, 4*p.RTT)
	}
	return max(MinAllowance, a.updateDelay+4*p.RTT)
}

// MayHaveLost reports whether p has been silent since before a time, and its next
// event may be a gap.
func (p *Peer) MayHaveLost(at time.Duration) bool {
	return p.Reports(event.KindGap) && p.Heard < at && p.Heard < p.End
}

// begun reports whether p's log has begun. A pass over part of a recording may have
// heard nothing of one that has.
func (s *State) begun(p *Peer) bool { return p.Heard != Never || s.startOf(p) < s.Now.Time }

// startOf returns the time of p's first event, or StillOn.
func (s *State) startOf(p *Peer) time.Duration {
	if p.start == Never {
		p.start = StillOn
		for e, err := range s.reader.Events(context.Background(), replay.Query{Peers: []string{p.ID}, NoValues: true}) {
			if err == nil { // else the pass itself is about to fail
				p.start = e.Time
			}
			break
		}
	}
	return p.start
}

// witnessed reports whether p's events are complete from one time to another, as
// far as is known by now.
func (p *Peer) witnessed(from, to time.Duration) bool { return p.Gap < from && p.End >= to }

// IfWitnessed calls run if p's events are complete from one time to another, so
// that one missing from there did not happen. If p has been silent since, that
// waits for its next event, which may be a gap.
func (p *Peer) IfWitnessed(from, to time.Duration, run func()) {
	switch {
	case !p.witnessed(from, to):
	case p.Heard >= to:
		run()
	case len(p.awaiting) < maxAwaiting:
		p.awaiting = append(p.awaiting, func() {
			if p.Gap < from {
				run()
			}
		})
	}
}

func (p *Peer) resume() {
	awaiting := p.awaiting
	p.awaiting = nil
	for _, run := range awaiting {
		run()
	}
}

// Peer returns the peer with this id, adding it if it is new.
func (s *State) Peer(id string) *Peer {
	p := s.peers.get(id)
	if p == nil {
		p = &Peer{ID: id, Index: len(s.byIndex), End: Never, start: Never, Aligned: true, Present: id == event.Server,
			Joined: never(), Left: never(), First: Never, Gap: Never, Heard: Never, Down: Route{LastLoss: Never}, Up: Route{LastLoss: Never}}
		p.absent = Copy{Peer: p, Destroyed: never(), lostAt: Never, gainedAt: Never}
		s.peers.put(id, p)
		s.byIndex = append(s.byIndex, p)
	}
	return p
}

// Peers returns the server and every client, present or not.
func (s *State) Peers() []*Peer { return s.byIndex }

func (s *State) recipient(id string) *Peer {
	s.change.To = s.Peer(id)
	return s.change.To
}

func (s *State) measure(by *Peer, e *event.Event) {
	s.standing.Apply(e)
	if by == s.Server {
		by = s.Peer(e.Client)
	}
	s.change.To = by
	by.relink(s.standing.Latest(e))
	by.Queue = cmp.Or(e.Queue, by.Queue)
}

func (p *Peer) relink(link *event.Event) {
	p.Link, p.RTT, p.Budget = link, 0, event.Opt[float64]{}
	if link != nil {
		p.RTT, p.Budget = Seconds(link.RTT.V), link.Budget
	}
}

// admit takes a client's own event to show that it is connected. Where the server
// names its clients, a peer that it never mentions may be playing in another match.
func (s *State) admit(p *Peer, kind event.Kind) {
	mirrors := kind == event.KindApply || kind == event.KindSample
	if !p.Left.Known() && (!s.Server.Reports(event.KindJoin) || mirrors && !s.Server.Reports(event.KindSend)) {
		s.join(p)
	}
}

func (s *State) join(p *Peer) {
	if p.Present {
		return
	}
	p.Present, p.Joined, p.Down.latest = true, s.Now, nil
	p.relink(p.Link)
	s.Clients = append(s.Clients, p)
	for _, a := range s.Actors() {
		k := a.Copy(p)
		if !a.Alive || k.Actor == nil {
			continue
		}
		k.dropped = false
		for _, property := range a.Properties {
			m := s.mirror(k, property)
			m.carriers, m.refusal, m.regressed = nil, nil, false
			m.withheld = s.withheld(m) != ""
			s.restart(m)
		}
	}
	s.At(s.Now.Time+MinAllowance, func() {
		for _, a := range s.Actors() {
			s.expect(a, p)
		}
	})
}

// leave keeps p's round trip, for what is still under way.
func (s *State) leave(p *Peer, e *event.Event) {
	if p == s.Server {
		return
	}
	for _, a := range s.Actors() {
		if k := a.Copy(p); k.Actor != nil {
			k.each(s.closeSpan)
			k.ghost, k.Has = nil, k.Has && a.Alive
		}
	}
	s.stepHolds(e)
	p.Present, p.Left, p.Link = false, s.Now, nil
	for len(p.behind) > 0 {
		p.behind[0].list(false)
	}
	s.Clients = slices.DeleteFunc(s.Clients, func(q *Peer) bool { return q == p })
}

// The events of a gap were lost at some time since the peer's previous line, so
// a span stands only as far as that.
func (s *State) clientGap(p *Peer) {
	p.BeforeGap = s.heardBeforeGap(p)
	p.Gap = s.Now.Time
	for _, a := range s.Actors() {
		if k := a.Copy(p); k.Actor != nil {
			k.unsure = true
			k.each(func(m *Mirror) {
				s.cutSpan(m, p.BeforeGap)
				m.Hidden = true
			})
		}
	}
}

func (s *State) serverGap() {
	heard := s.heardBeforeGap(s.Server)
	s.Server.Gap, s.Server.BeforeGap = s.Now.Time, heard
	for _, a := range s.Actors() {
		if s.stage != opening { // which cannot say whether the owner was stated after the gap
			a.ownerBasis = ownerHidden
		}
		for _, p := range a.Properties {
			for len(p.unconfirmed) > 0 {
				s.settle(p.unconfirmed[0], false)
			}
			p.Known, p.Multicast = false, nil
		}
		for _, k := range a.copies {
			if k.ghost != nil && k.Arrived.Time > heard {
				k.ghost.dropSpan(Unknown) // the copy may be of a life that began in the gap
				s.endGhost(k)
			}
			for _, m := range k.mirrors {
				if m != nil {
					s.cutSpan(m, heard)
					m.relation = unjudged
				}
			}
		}
	}
}
