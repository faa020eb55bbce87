package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

const (
	// maxDoubts bounds the foreign values of one span that wait for the server's word.
	maxDoubts = 256
	// maxUnheard bounds the closed spans that wait for one peer's next event.
	maxUnheard = 4096
)

// Span is a stretch of time in which a client's value was stale or diverged.
//
// It is opened on suspicion. Later events may excuse it: a notice that the
// packet was lost and a resend, a gap, a poll that finds the value has arrived,
// or a write of the server's that a fast clock had seemed to anticipate.
type Span struct {
	Peer                *Peer
	Actor, Name         string
	Decl                *Decl // the class's Life, for a ghost
	Verdict             Verdict
	From, To            time.Duration
	Closed              int64     // the tick in which it ended
	Ongoing             bool      // it lasted as long as the recording did
	Since               Stamp     // the first cause
	Path                leaf.Path // the leaf at fault, in a nested value
	Server, Value       event.Value
	HasActor, Regressed bool
	Evidence

	cell       *Cell // nil once closed
	prop       *Prop
	need       Habit
	excuse     Verdict // if set, the span is void, and this is the verdict instead
	doubts     []doubt
	progressed bool // a newer value arrived, and was itself too old
	polled     bool // the client's value is known only at samples
	sampled    bool // a sample has borne the span out
	unheard    bool // it is closed, but a silent peer's next event may be a gap
	partial    bool
	emitted    bool
}

// doubt is a value that a client applied, and that the server has not held yet.
type doubt struct {
	at    Stamp
	path  leaf.Path
	value event.Value
}

// Proved reports whether the client reports the events whose absence the span
// rests on. It may turn true later in a pass, when the client first shows that
// it does; and false, when the server turns out to take the client's word.
func (s *Span) Proved() bool { return s.Proof().Holds() }

// Overdue reports whether the span began when an allowance ran out, rather than
// at once with a foreign value.
func (s *Span) Overdue() bool { return s.Count == 0 }

// Detached returns a closed span, without what would keep its actor in memory.
func (s *Span) Detached() *Span {
	kept := *s
	kept.prop, kept.carriers = nil, nil
	return &kept
}

// Proof is a condition that only the whole recording can settle. It is comparable.
type Proof struct {
	Decl *Decl // nil for one that always holds
	Peer *Peer
	Need Habit
	// Unowned also requires that clients have no authority over the property.
	Unowned bool
}

// Proof returns what the span depends on.
func (s *Span) Proof() Proof {
	return Proof{s.Decl, s.Peer, s.need, s.cause == ClientWrite && s.Decl.authority == ""}
}

// Holds reports whether the events so far meet the condition.
func (p Proof) Holds() bool {
	return p.Decl == nil || p.Decl.Shows(p.Peer, p.Need) && (!p.Unowned || !p.Decl.Relayed)
}

// sync opens, closes or waits for a span, after a cell's standing has changed.
func (w *World) sync(c *Cell) {
	if s := c.span; s != nil {
		stands := c.state == foreign && s.Verdict == Diverged && !c.ownGuess ||
			c.state == behind && s.From < w.Now.Time && c.clock.Time+c.allowance() < w.Now.Time && (s.Verdict == Stale || c.ownGuess)
		if !stands || !c.judged() {
			w.closeSpan(c)
		}
	}
	if c.state != behind {
		c.carriers, c.refusal = c.carriers[:0], nil
		return
	}
	if !c.listed && c.Peer.Present {
		c.Peer.await(c)
	}
	if !c.armed && c.span == nil && c.judged() && c.Peer.End != Never {
		w.arm(c, c.clock.Time+max(MinAllowance, c.Prop.Actor.updateDelay()))
	}
}

func (w *World) arm(c *Cell, due time.Duration) {
	c.armed = true
	w.timers.push(timer{due: due, cell: c})
}

// expire looks at a cell whose allowance may have run out. Nothing happens
// between now and next.
func (w *World) expire(c *Cell, next time.Duration) {
	c.armed = false
	if c.state != behind || c.span != nil || !c.judged() || c.ghost() && c.Prop.Actor.Copy(c.Peer).ghost != c {
		return
	}
	now, p := w.Now.Time, c.Prop
	if earliest := c.clock.Time + max(MinAllowance, p.Actor.updateDelay()); earliest > now {
		w.arm(c, earliest)
		return
	}
	var path leaf.Path
	if !c.ghost() && !c.Value.IsZero() && !c.ownGuess {
		m := p.locate(c.Value, c.search(w, c.Value))
		if m.state == current {
			c.catchUp()
			w.sync(c)
			return
		}
		if path = m.path; m.state == behind && m.lacks > c.lacks {
			w.fallBehind(c, m, false)
		}
		c.carriers = slices.DeleteFunc(c.carriers, func(k carrier) bool { return !k.part.steps().Overlaps(path) })
	}
	switch deadline := c.repaired(c.carriers, false) + c.allowance(); {
	case deadline > now:
		// The round trip may shrink meanwhile, so look again each tick.
		w.arm(c, min(deadline, max(now+w.Period, next)))
	case c.Peer.heard == Never:
		c.blind = true // its log has not begun
	case now <= c.Peer.End:
		w.openStale(c, path)
	}
}

func (w *World) newSpan(c *Cell, v Verdict) *Span {
	a := c.Prop.Actor
	c.span = &Span{Peer: c.Peer, Actor: a.ID, Name: a.Name, Decl: c.Prop.Decl, Verdict: v,
		From: w.Now.Time, Since: w.Now, Server: c.Prop.Value, Value: c.Value, HasActor: a.Copy(c.Peer).Has, cell: c, prop: c.Prop}
	return c.span
}

func (w *World) openStale(c *Cell, path leaf.Path) {
	s := w.newSpan(c, Stale)
	if c.ownGuess {
		s.Verdict = Diverged
	}
	s.Since, s.Path, s.Regressed, s.polled = c.Since, path, c.regressed, c.Kind == event.KindSample
	for _, v := range slices.Backward(c.Prop.history) {
		if v.number == c.lacks && !v.wire && !c.regressed {
			s.Server = s.Server.With(v.part.rawPath(), v.value)
		}
	}
	w.gather(c, s)
	s.need = w.need(c)
}

// diverge notes that a client has come by a value that the server has not held.
func (w *World) diverge(c *Cell, m match, partial bool) {
	cause := WrongValue
	if c.overwrote {
		cause = ClientWrite
	} else if m.lossy {
		cause = LossySend
	}
	if s := c.span; s != nil && (s.Verdict != Diverged || s.cause != cause) {
		w.closeSpan(c)
	}
	if !c.judged() {
		return
	}
	s := c.span
	fresh := s == nil
	if fresh {
		s = w.newSpan(c, Diverged)
		s.cause, s.Path, s.partial, s.Observed = cause, m.path, partial, c.Kind == event.KindSample
	}
	s.Count++
	if cause != WrongValue || !fresh && len(s.doubts) == 0 || len(s.doubts) == maxDoubts {
		return
	}
	s.doubts = append(s.doubts, doubt{w.Now, m.path, c.Value})
	if fresh {
		c.Prop.doubted = append(c.Prop.doubted, s)
		w.timers.push(timer{due: w.Now.Time + c.allowance(), span: s})
	}
}

// clearDoubts withdraws the doubts that a value of the server's answers, or all.
func (w *World) clearDoubts(p *Prop, v event.Value, all bool) {
	for i := len(p.doubted) - 1; i >= 0; i-- {
		s := p.doubted[i]
		s.doubts = slices.DeleteFunc(s.doubts, func(d doubt) bool {
			return p.Decl.Slack.Close(d.path.In(d.value), d.path.In(v))
		})
		c := s.cell
		switch {
		case len(s.doubts) == 0:
			w.settleDoubts(s, false)
			if s.excuse = Equal; c != nil {
				c.catchUp()
			}
		case all:
			w.settleDoubts(s, false)
		default:
			first := s.doubts[0]
			s.From, s.Since, s.Path, s.Value = first.at.Time, first.at, first.path, first.value
		}
	}
}

// expireDoubts looks at a span whose doubts may have lasted long enough. Nothing
// happens between now and next.
func (w *World) expireDoubts(s *Span, next time.Duration) {
	if len(s.doubts) == 0 || s.prop.Sampled && s.prop.Known {
		return
	}
	switch due := s.doubts[0].at.Time + s.Peer.Allowance(s.prop.Actor); {
	case due > w.Now.Time:
		w.timers.push(timer{due: due, span: s})
	case w.Server.MayHaveLost(due):
		w.timers.push(timer{due: max(next, w.Now.Time+w.Period), span: s})
	default:
		w.settleDoubts(s, !s.prop.Sampled)
	}
}

// confirmDoubts follows a poll of the server's that found nothing changed.
func (w *World) confirmDoubts(p *Prop) {
	for i := len(p.doubted) - 1; i >= 0; i-- {
		s := p.doubted[i]
		if waited := w.Now.Time - s.doubts[0].at.Time; waited > s.Peer.Allowance(p.Actor) {
			// A value that was gone again may have been the server's between two polls.
			w.settleDoubts(s, s.cell != nil)
		}
	}
}

func (w *World) settleDoubts(s *Span, confirmed bool) {
	s.doubts = nil
	s.prop.doubted = slices.DeleteFunc(s.prop.doubted, func(t *Span) bool { return t == s })
	switch c := s.cell; {
	case !confirmed && c != nil:
		w.dropSpan(c, Unknown)
		c.state = unjudged
	case !confirmed:
		s.excuse = Unknown
	case c == nil:
		w.emit(s)
	}
}

func (w *World) closeSpan(c *Cell) { w.cutSpan(c, w.Now.Time) }

// cutSpan ends a cell's span, if it has one, at a time that may be past.
func (w *World) cutSpan(c *Cell, end time.Duration) {
	s := c.span
	if s == nil {
		return
	}
	w.review(s, end)
	c.span, s.cell = nil, nil
	if len(s.doubts) == 0 {
		w.emit(s)
	}
}

func (w *World) dropSpan(c *Cell, instead Verdict) {
	if s := c.span; s != nil {
		s.excuse, s.cell, c.span = instead, nil, nil
	}
}

func (w *World) emit(s *Span) {
	if s.excuse != "" || s.emitted {
		return
	}
	for _, p := range [...]*Peer{s.Peer, w.Server} {
		if s.Overdue() && !w.ended && p.MayHaveLost(s.From) && len(p.unheard) < maxUnheard {
			s.unheard, p.unheard = true, append(p.unheard, s)
			return
		}
	}
	if s.emitted = true; w.OnSpan != nil {
		w.OnSpan(s)
	}
}

// hear settles the spans that began and ended while a peer was silent.
func (w *World) hear(p *Peer, gap bool) {
	spans := p.unheard
	p.unheard = nil
	for _, s := range spans {
		if s.unheard = false; gap {
			s.excuse = Unknown
		}
		w.emit(s)
	}
}

// review settles an open span's extent and cause, with all that is known by end.
func (w *World) review(s *Span, end time.Duration) {
	c := s.cell
	allowance := c.allowance()
	s.To, s.Closed = min(end, c.Peer.End+allowance), w.Now.Tick
	s.Ongoing = w.ended || s.To < end
	if !s.Overdue() {
		if s.To < s.From || s.To == s.From && s.partial && c.state != foreign {
			s.excuse = Unknown
		}
		return
	}
	if !s.progressed {
		s.From = max(s.From, s.resumption(c)+s.Allowance)
	}
	s.conclude(w)
	polled := s.polled || c.Value.IsZero() && !c.ghost() && c.Peer.Reports(event.KindSample) && !s.Decl.Shows(c.Peer, Applies)
	last := len(c.carriers) - 1
	switch {
	case s.To < s.From && end < w.Now.Time:
		s.excuse = Unknown
	case s.To <= s.From:
		s.excuse = Lagging
	case c.state == behind && last >= 0 && c.carriers[last].packet.Missing(c.Peer) && !s.progressed &&
		c.carriers[last].packet.Lost.Time+allowance/2 > end && c.carriers[last].sent.Time+allowance <= s.From:
		s.excuse = Lagging // the loss had only just come to light
	case polled && !s.sampled && (!w.ended || c.Peer.End <= max(c.Wrote.Time, s.Since.Time)+2*c.Peer.pollGap):
		s.excuse = Unknown
	case w.Server.End < s.From && !w.terse && (s.cause == StaleValue || s.cause == NeverSent || s.cause == GhostActor):
		s.excuse = Unknown // the server stopped before its time was up
	}
}

// resumption is repaired for a span: the cell's clock may have moved on since.
func (s *Span) resumption(c *Cell) time.Duration {
	then := *c
	then.clock = s.clock
	carriers := slices.Clone(s.carriers)
	for _, k := range c.carriers {
		if k.sent.Time > s.From && k.part.steps().Overlaps(s.Path) {
			carriers = append(carriers, k)
		}
	}
	return then.repaired(carriers, true)
}
