package match

import (
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Reasons for a hold. Dormant and Saturated delay a value, and so can leave a client
// stale. Under any other reason the value is withheld: not meant to be current.
const (
	Dormant    = "dormant"
	Saturated  = "saturated"
	Irrelevant = "irrelevant"
)

// StillOn is the end of an Interval that has none yet.
const StillOn = time.Duration(math.MaxInt64)

// Delays reports whether a hold with this reason only delays a value.
func Delays(reason string) bool { return reason == Dormant || reason == Saturated }

// holding is what an actor keeps of its holds. Which are in force is for
// [replay.Standing] to say.
type holding struct {
	holds, dormancies int // in force
	// past has the latest dormancy and saturation to have ended, for each client
	// and property, to explain a late arrival.
	past []pastHold
}

type pastHold struct {
	to, prop, reason string
	Interval
}

// stepHolds begins or ends the holds that an event does.
func (s *State) stepHolds(e *event.Event) {
	s.change.Holds = s.standing.Apply(e)
	step := -1
	if e.Kind == event.KindHold {
		step = 1
	}
	for _, h := range s.change.Holds {
		a := s.Actor(h.Actor)
		if a == nil {
			continue
		}
		a.holds = max(a.holds+step, 0)
		if h.Reason == Dormant {
			a.dormancies = max(a.dormancies+step, 0)
		}
		if e.Kind == event.KindRelease && Delays(h.Reason) {
			over := pastHold{h.To, h.Prop, h.Reason, Interval{a.since(h), s.Now.Time}}
			a.past = append(slices.DeleteFunc(a.past, func(p pastHold) bool { return p.is(h) }), over)
		}
	}
}

func (p *pastHold) is(h replay.Hold) bool {
	return p.to == h.To && p.prop == h.Prop && p.reason == h.Reason
}

// since returns when a hold began. One that was lifted and put back at once goes on.
func (a *Actor) since(h replay.Hold) Stamp {
	for i := range a.past {
		if p := &a.past[i]; p.Until == h.Time && p.is(h) {
			return p.From
		}
	}
	return Stamp{h.Tick, h.Time}
}

func (s *State) hold(e *event.Event) {
	a := s.find(e.Actor)
	if e.Kind == event.KindHold {
		a = s.mentioned(e.Actor)
	}
	var to *Peer
	if e.To != "" {
		to = s.recipient(e.To)
	}
	// A client that the whole actor was kept from is about to be due a copy.
	var freed []*Peer
	for _, p := range s.Clients {
		if e.Kind == event.KindRelease && a != nil && (to == nil || to == p) && a.Copy(p).Actor == nil && s.Withholds(a, p) {
			freed = append(freed, p)
		}
	}
	s.stepHolds(e)
	if a == nil || !slices.ContainsFunc(s.change.Holds, func(h replay.Hold) bool { return !Delays(h.Reason) }) {
		return
	}
	s.change.Changed = slices.ContainsFunc(s.change.Holds, func(h replay.Hold) bool { return h.Reason == Irrelevant && h.Prop == "" })
	s.reconsider(a, to)
	for _, p := range freed {
		s.expect(a, p)
		a.Copy(p).each(s.restart)
	}
}

// Holds returns the holds in force that keep some or all of a from p. The list is
// valid until the next call.
func (s *State) Holds(a *Actor, p *Peer) []replay.Hold {
	if a.holds == 0 {
		return nil
	}
	s.held = s.standing.Holds(s.held[:0], a.ID, p.ID)
	return s.held
}

func withholdsAll(h replay.Hold) bool { return h.Prop == "" && !Delays(h.Reason) }

// Withholds reports whether the whole of a is kept from p on purpose.
func (s *State) Withholds(a *Actor, p *Peer) bool {
	return slices.ContainsFunc(s.Holds(a, p), withholdsAll)
}

// wasWithheld is Withholds for a life that the present event ends, and its holds with it.
func (s *State) wasWithheld(a *Actor, p *Peer) bool {
	return s.Withholds(a, p) || slices.ContainsFunc(s.change.Holds, func(h replay.Hold) bool {
		return withholdsAll(h) && (h.To == "" || h.To == p.ID)
	})
}

// withheld returns why a client's value is not meant to be current, or "".
func (s *State) withheld(m *Mirror) string {
	for _, h := range s.Holds(m.Copy.Actor, m.Peer) {
		if !Delays(h.Reason) && m.Property.under(h.Prop) {
			return h.Reason
		}
	}
	if s.excluded(m) {
		return m.Property.Member.Condition
	}
	return ""
}

// under reports whether a hold on this property, or on all if it is empty, covers p.
func (p *Property) under(held string) bool { return held == "" || held == p.name }

// Delay returns the hold with this reason that covers m and ends last, or nil.
func (s *State) Delay(m *Mirror, reason string) *Interval {
	a := m.Copy.Actor
	for _, h := range s.Holds(a, m.Peer) {
		if h.Reason == reason && m.Property.under(h.Prop) {
			return &Interval{a.since(h), StillOn}
		}
	}
	for _, h := range slices.Backward(a.past) {
		if h.reason == reason && m.Property.under(h.prop) && (h.to == "" || h.to == m.Peer.ID && h.Until > m.Peer.Left.Time) {
			return &h.Interval
		}
	}
	return nil
}

// reconsider follows a change in what a's clients are meant to have: one
// client's, or everyone's if only is nil.
func (s *State) reconsider(a *Actor, only *Peer) {
	for _, k := range a.copies {
		if only == nil || only == k.Peer {
			k.each(s.reconsiderMirror)
		}
	}
}

func (s *State) reconsiderMirror(m *Mirror) {
	if m.IsGhost() {
		return
	}
	withheld := s.withheld(m) != ""
	deposed := m.relation == authoritative && !m.mayWrite()
	if withheld == m.withheld && !deposed {
		return
	}
	m.withheld = withheld
	if withheld && !deposed {
		s.closeSpan(m)
		return
	}
	m.carriers = slices.DeleteFunc(m.carriers, func(k carrier) bool { return k.sent.Time < s.Now.Time })
	s.restart(m)
}
