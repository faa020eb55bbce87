package doctor

import (
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func skippedValue() *check {
	return &check{
		code: "skipped-value", level: Hint, needs: []need{needValues, needViews, needNotifyProps},
		about: "The server replaced a value of a `notify` property before a client got it. It is given for any change that went back (A, B, A), " +
			"and otherwise for states and counts, but not for a value that changes all the time.",
		fix: "Replication sends only the latest value. If each one matters, use a reliable call or a counter.",
		start: func(x exam) {
			s := &skips{exam: x}
			x.On(s.write, event.KindSet, event.KindSample, event.KindApply, event.KindUnset)
		},
	}
}

type skips struct {
	exam
	notes match.Notes[match.Mirror, awaitedValues]
}

// awaitedValues are those that the server has replaced, and the client has not had.
type awaitedValues struct {
	values  []awaitedValue
	watched bool // a timer will look at them
}

type awaitedValue struct {
	match.Write
	gone     match.Stamp
	reverted bool
}

func (s *skips) write(e *event.Event, c *match.Change) {
	if c.Write == nil || !c.Property.Member.Notify {
		return
	}
	p, w := c.Property, c.Write
	if m := c.Mirror; m != nil {
		if note := s.notes.Get(m.Key); note != nil && (e.Kind == event.KindApply || e.Applied) {
			note.values = slices.DeleteFunc(note.values, func(a awaitedValue) bool { return p.Member.Slack.Close(a.Old, m.At(a.Path)) })
		}
		return
	}
	// The value before can now reach a client only if it is already on its way.
	if !c.Changed || w.Old.IsZero() || w.OldStamp.Time <= s.Server.Gap {
		return
	}
	// Nobody expects each step of a quantity that flows, only each state.
	state := w.Path == nil && !flows(w.Old) && !p.Streaming()
	for _, k := range c.Actor.Copies() {
		m := k.Mirror(p)
		if m == nil || !m.Applied || m.Wrote.Time < k.Peer.Joined.Time {
			continue
		}
		reverted := m.Has() == p.Version
		if !reverted && !state || !m.Expected() || p.Member.Slack.Close(m.At(w.Path), w.Old) {
			continue
		}
		if note := s.notes.Of(m.Key); len(note.values) < maxWaiting {
			note.values = append(note.values, awaitedValue{*w, s.Now, reverted})
			s.watch(m, note)
		}
	}
}

// flows reports whether v is a quantity, and not a state or a count.
func flows(v event.Value) bool {
	_, whole := v.Int()
	return leaf.Container(v) || v.Type() == event.TypeNumber && !whole
}

func (s *skips) watch(m *match.Mirror, note *awaitedValues) {
	if note.watched || len(note.values) == 0 || s.Ended() {
		return
	}
	note.watched = true
	wait := m.Peer.Allowance(m.Copy.Actor)
	s.At(note.values[0].gone.Time+wait, func() {
		note.watched = false
		if s.notes.Get(m.Key) != note || !m.Expected() || m.Span() != nil {
			note.values = nil
		}
		for ; len(note.values) > 0 && note.values[0].gone.Time+wait <= s.Now.Time; note.values = note.values[1:] {
			if a := note.values[0]; a.reverted || !m.Property.Streaming() {
				o := about(a.OldStamp, m.Copy.Actor, m.Property.Member, m.Peer)
				o.scope, o.describe = perClass, a.describe
				m.Peer.IfWitnessed(a.OldStamp.Time, a.gone.Time+wait, func() { s.report(o) })
			}
		}
		s.watch(m, note)
	})
}

func (a awaitedValue) describe(t *tally) (string, []string) {
	verb := "on"
	if a.reverted {
		verb = "back"
	}
	message := fmt.Sprintf("%s was %s from tick %d and went %s to %s at tick %d; %s never got the value between, so no notify ran for it.",
		a.Path.Under(t.subject()), leaf.Brief(a.Old), t.at.Tick, verb, leaf.Brief(a.New), a.gone.Tick, t.client.ID)
	return message + t.times(), []string{when(t.at, "the server writes %s", leaf.Brief(a.Old)), when(a.gone, "the server writes %s", leaf.Brief(a.New))}
}
