package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Span is a stretch of time in which a client's value was stale or diverged.
//
// It is opened on suspicion. Later events may excuse it: a notice that the
// packet was lost and a resend, a gap, a poll that finds the value has arrived,
// or a write of the server's that a fast clock had seemed to anticipate.
type Span struct {
	Peer          *Peer
	Actor, Name   string
	Member        *Member // the class's Life, for a ghost
	Verdict       Verdict
	From, To      time.Duration
	Closed        int64     // the tick in which it ended
	Ongoing       bool      // it lasted as long as the recording did
	Since         Stamp     // of the first change that the client lacks, or of its foreign value
	Path          leaf.Path // the leaf at fault, in a nested value
	Server, Value event.Value
	HasActor      bool
	Evidence

	mirror      *Mirror // nil once closed
	property    *Property
	needs       Reporting
	excuse      Verdict // if set, the span is void, and this is the verdict instead
	unconfirmed []applied
	polling     polling
	progressed  bool // a newer value arrived, and was itself too old
	partial     bool // it began with a write to a part
	awaiting    bool // it is closed, but a silent peer's next event may be a gap
}

// polling is what a client's samples show of a span.
type polling uint8

const (
	notPolled polling = iota
	polled            // the client's value is known only at samples
	borneOut          // a sample has shown the span to be real
)

// Proof returns what the span depends on. That may come to hold later in a pass,
// when the client first shows that it reports such events; and cease to, when the
// server turns out to take the client's word.
func (s *Span) Proof() Proof {
	return Proof{s.Member, s.Peer, s.needs, s.Overwritten && s.Member.Authority == ""}
}

// Unchanged reports whether the client may lack only a value that it was constructed with.
func (s *Span) Unchanged() bool { return s.needs&Initial != 0 }

// Overdue reports whether the span began when an allowance ran out, rather than
// at once with a foreign value.
func (s *Span) Overdue() bool { return s.Count == 0 }

// Ticks returns the first and last tick at which a diff shows the span. One that
// came and went between two ticks gets the nearest.
func (s *Span) Ticks(r *replay.Reader) (from, to int64) {
	// The microsecond takes back TickAt's allowance for rounding.
	from, to = s.Since.Tick, locate.TickAt(r, s.To-time.Microsecond)
	if s.Overdue() {
		from = min(locate.TickAt(r, s.From-time.Microsecond), r.Info().LastTick-1) + 1
	}
	if !s.Ongoing {
		to = min(to, s.Closed) - 1
	}
	return from, max(from, to)
}

// sync opens, closes or waits for a span, after a mirror's relation has changed.
func (s *State) sync(m *Mirror) {
	if span := m.span; span != nil {
		stands := m.relation == foreign && m.author != guess ||
			m.relation == behind && span.From < s.Now.Time && m.clock.Time+m.allowance() < s.Now.Time && (span.Verdict == Stale || m.author == guess)
		if !stands || !m.judged() {
			s.closeSpan(m)
		}
	}
	if s.snapshots {
		m.list(m.relation == behind && m.Peer.Present)
	}
	if m.relation != behind {
		m.carriers, m.refusal = m.carriers[:0], nil
	} else if m.due == 0 && m.span == nil && m.judged() && m.Peer.End != Never {
		s.arm(m, m.clock.Time+max(MinAllowance, m.Copy.Actor.updateDelay))
	}
}

func (s *State) arm(m *Mirror, due time.Duration) {
	m.due = due | 1
	s.timers.push(timer{due: due, mirror: m})
}

// expire looks at a mirror whose allowance may have run out.
func (s *State) expire(m *Mirror) {
	m.due = 0
	if m.relation != behind || m.span != nil || !m.judged() || m.IsGhost() && m.Copy.ghost != m {
		return
	}
	now := s.Now.Time
	if earliest := m.clock.Time + max(MinAllowance, m.Copy.Actor.updateDelay); earliest > now {
		s.arm(m, earliest)
		return
	}
	var path leaf.Path
	if !m.value.IsZero() && m.author != guess {
		at := s.lookAgain(m)
		if at.relation == current {
			m.catchUp()
			s.sync(m)
			return
		}
		if at.relation == behind && at.lacks.number > m.lacks {
			s.fallBehind(m, at.lacks, false)
		}
		path = at.path
		m.carriers = slices.DeleteFunc(m.carriers, func(k carrier) bool { return !k.path.Overlaps(path) })
	}
	switch deadline := m.repaired(m.clock, m.carriers, false) + m.allowance(); {
	case deadline > now:
		s.arm(m, min(deadline, s.nextLook())) // the round trip may shrink meanwhile
	case !s.begun(m.Peer):
		m.Hidden = true // its log has not begun
	case now <= m.Peer.End:
		s.openStale(m, path)
	}
}

// lookAgain locates a value that has not changed, with all that is known by now.
func (s *State) lookAgain(m *Mirror) position {
	value := m.Value()
	how := s.search(m, &value)
	return m.Property.locate(nil, value, &how)
}

func (s *State) openSpan(m *Mirror, v Verdict) *Span {
	a, p := m.Copy.Actor, m.Property
	m.span = &Span{Peer: m.Peer, Actor: a.ID, Name: a.Name, Member: p.Member, Verdict: v, From: s.Now.Time, Since: s.Now,
		Server: p.Value(), Value: m.Value(), HasActor: m.Copy.Has, mirror: m, property: p}
	return m.span
}

func (s *State) openStale(m *Mirror, path leaf.Path) {
	span := s.openSpan(m, Stale)
	if m.author == guess {
		span.Verdict = Diverged
	}
	if m.Kind == event.KindSample {
		span.polling = polled
	}
	span.Since, span.Path, span.needs = m.Since, path, s.needs(m)
	for _, v := range slices.Backward(m.Property.history) {
		if v.number == m.lacks && v.form == written && !m.regressed {
			span.Server = with(span.Server, v.path(), v.value())
			break
		}
	}
	s.gather(m, span)
}

func (s *State) closeSpan(m *Mirror) { s.cutSpan(m, s.Now.Time) }

// cutSpan ends a mirror's span, if it has one, at a time that may be past.
func (s *State) cutSpan(m *Mirror, end time.Duration) {
	span := m.span
	if span == nil {
		return
	}
	s.review(span, end, s.Ended())
	m.span, span.mirror = nil, nil
	if len(span.unconfirmed) == 0 {
		s.emit(span)
	}
}

func (m *Mirror) dropSpan(instead Verdict) {
	if span := m.span; span != nil {
		span.excuse, span.mirror, m.span = instead, nil, nil
	}
}

// emit hands over a closed span, unless it began and ended while a peer was
// silent: that peer's next event may be a gap.
func (s *State) emit(span *Span) {
	if span.excuse != "" {
		return
	}
	for _, p := range [...]*Peer{span.Peer, s.Server} {
		if span.Overdue() && !s.Ended() && p.MayHaveLost(span.From) && len(p.awaiting) < maxAwaiting {
			gap := p.Gap
			span.awaiting, p.awaiting = true, append(p.awaiting, func() {
				span.awaiting = false
				if p.Gap != gap {
					span.excuse = Unknown
				}
				s.emit(span)
			})
			return
		}
	}
	span.property, span.carriers = nil, nil // they would keep the actor in memory
	for _, run := range s.onSpan {
		run(span)
	}
}

// OpenSpans returns the spans that would count if the recording ended now.
func (s *State) OpenSpans() (spans []*Span) {
	for _, a := range s.Actors() {
		for _, k := range a.copies {
			k.each(func(m *Mirror) {
				if m.span == nil || len(m.span.unconfirmed) > 0 || m.Peer.MayHaveLost(m.span.From) {
					return
				}
				span := *m.span
				s.review(&span, s.Now.Time, true)
				if span.excuse == "" {
					spans = append(spans, &span)
				}
			})
		}
	}
	return spans
}

// review settles an open span's extent and evidence, with all that is known by
// end. If last, nothing more will be.
func (s *State) review(span *Span, end time.Duration, last bool) {
	m := span.mirror
	allowance := m.allowance()
	span.To, span.Closed = min(end, m.Peer.End+allowance), s.Now.Tick
	span.Ongoing = last || span.To < end
	if !span.Overdue() {
		if span.To < span.From || span.To == span.From && span.partial && m.relation != foreign {
			span.excuse = Unknown
		}
		return
	}
	if !span.progressed {
		span.From = max(span.From, span.resumption()+span.Allowance)
	}
	s.conclude(span)
	onlyPolled := span.polling == polled || span.polling == notPolled && m.value.IsZero() && !m.IsGhost() &&
		m.Peer.Reports(event.KindSample) && !span.Member.Reports(m.Peer, Applies)
	var resend carrier
	if len(m.carriers) > 0 && m.relation == behind && !span.progressed {
		resend = m.carriers[len(m.carriers)-1]
	}
	switch {
	case span.To < span.From && end < s.Now.Time:
		span.excuse = Unknown
	case span.To <= span.From:
		span.excuse = Lagging
	case resend.packet.Missing() && resend.packet.Lost.Time+allowance/2 > end && resend.sent.Time+allowance <= span.From:
		span.excuse = Lagging // the loss had only just come to light
	case onlyPolled && (!last || m.Peer.End <= max(m.Wrote.Time, span.Clock.Time)+2*m.Peer.pollGap):
		span.excuse = Unknown
	case s.Server.End < span.From && !s.terse && !span.explained():
		span.excuse = Unknown // the server stopped before its time was up
	}
}

// resumption returns when an open span's allowance began, with hindsight.
func (s *Span) resumption() time.Duration {
	carriers := slices.Clone(s.carriers)
	for _, k := range s.mirror.carriers {
		if k.sent.Time > s.From && k.path.Overlaps(s.Path) {
			carriers = append(carriers, k)
		}
	}
	return s.mirror.repaired(s.Clock, carriers, true)
}
