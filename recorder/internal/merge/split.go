package merge

import (
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/replay/event"
)

const (
	// seamWait is how long lines of the next part wait for senders that are behind.
	seamWait = 600 * time.Millisecond
	// Backlog is how many lines in one step show that a sender is catching up.
	Backlog = 256
)

// splitting is a match's division into parts.
type splitting struct {
	length time.Duration // zero if it has none
	turn   func(at clock.Stamp) error
	coming func() bool

	course  clock.Course     // of the server's clock, so that setting it back prolongs no part
	seam    event.Opt[int64] // the place at which the next part begins
	part    int              // how many have ended
	gate    gate
	awaited time.Time // when a line began to wait at the gate
}

// gate is whether lines may pass the seam.
type gate uint8

const (
	gateShut gate = iota
	gateAwaited
	gateOpen
)

// Split has turn called whenever this much of the match has been written, with
// the stamp at which the next part begins. It must call [Live.Continue]. coming
// reports whether a sender has lines that may be about to be added as a stream.
func (m *Live) Split(length time.Duration, turn func(at clock.Stamp) error, coming func() bool) {
	m.length, m.turn, m.coming = length, turn, coming
}

// pastSeam reports whether e, the next line of l, is due in the next part.
func (m *Live) pastSeam(l *Lane, e *event.Event) bool {
	return m.seam.OK && e.Kind != event.KindMatch && int64(m.course.Place(m.keyOf(l, e).time)) >= m.seam.V
}

// waits reports whether s's next line must wait at the seam. Senders that replay
// logs do not keep in step, and one must not leave the others a part behind.
func (m *Live) waits(s *Stream) bool {
	if m.gate == gateOpen || !m.pastSeam(s.lane, s.Queue.At(s.written)) {
		return false
	}
	m.gate = gateAwaited
	return true
}

// openGate lets waiting lines go on once no sender is behind, or they have waited
// long enough, and reports whether it did.
func (m *Live) openGate(now time.Time, last bool) bool {
	if m.gate != gateAwaited {
		return false
	}
	behind := m.coming()
	m.mu.Lock()
	behind = behind || len(m.added) > 0
	m.mu.Unlock()
	for _, s := range m.streams {
		switch {
		case s.ready() && m.waits(s):
		case s.written >= Backlog:
			behind, m.awaited = true, now
		case s.written < s.visible || (!s.ended && s.part == m.part):
			behind = true
		}
	}
	if m.awaited.IsZero() {
		m.awaited = now
	}
	if !behind || last || now.Sub(m.awaited) >= seamWait {
		m.gate = gateOpen
	}
	return m.gate == gateOpen
}

// cross begins the next part if e, the next line of l, is its first. A part
// begins with a tick, or with a client's line if the match has no server.
func (m *Live) cross(l *Lane, e *event.Event) error {
	at, server := clock.StampOf(e), clock.PeerOf(e) == event.Server
	if m.length == 0 || at.IsZero() || e.Kind == event.KindMatch || (!server && m.ahead.Begun) {
		return nil
	}
	if server && m.server.Ticking() && (!at.HasTick || at.Tick <= m.server.Tick()) {
		return nil
	}
	t := m.keyOf(l, e).time
	if server && !m.server.Begun {
		m.seam.OK = false // it was set by a client that came first
	}
	place := int64(m.course.Advance(t, nil))
	if !m.seam.OK {
		m.seam = event.Some(place + int64(m.length))
	}
	if place < m.seam.V {
		return nil
	}
	m.seam.V += (place-m.seam.V)/int64(m.length)*int64(m.length) + int64(m.length)
	m.part, m.gate, m.awaited = m.part+1, gateShut, time.Time{}
	return m.turn(clock.Stamp{Tick: at.Tick, HasTick: at.HasTick && server, Time: t, HasTime: true})
}

// Continue has the lines from now on go to w, after the events of an opening, and
// returns the Output of the part that has ended.
func (m *Live) Continue(w Writer, opening func(write func(*event.Event) error) error) (ended *Output, err error) {
	ended = m.Output
	if err := ended.Finish(); err != nil {
		return nil, err
	}
	reset := ended.settle()
	m.Output = NewOutput(w)
	m.review = newReview()
	m.review.later = true
	for _, s := range m.streams {
		s.lane.Opening, s.lane.doubted = event.Opt[int64]{}, false
		s.lane.followed = 0
		s.firm = s.firm || reset[s.lane]
	}
	m.unsettled = nil
	maps.DeleteFunc(m.previous, func(_ string, s *Stream) bool { return !slices.Contains(m.streams, s) })
	err = opening(func(e *event.Event) error { return m.restate(e, ended) })
	// Lines that a wrong clock put in the last part leave a state from this one's future.
	for _, id := range slices.Sorted(maps.Keys(m.peers)) {
		if p := ended.peers[id]; err == nil && p != nil && len(p.spans) > 0 && p.spans[len(p.spans)-1].lane.overshot {
			err = m.restate(new(clock.Stamp{}.Gap(id, 0)), ended)
		}
	}
	return ended, err
}

// restate writes a line of a part's opening, whose time is the server's.
func (o *Output) restate(e *event.Event, ended *Output) error {
	if e.Kind == event.KindMatch || e.Peer == event.Server {
		return o.write(&Lane{Server: true}, e)
	}
	if err := o.w.Write(e); err != nil {
		return err
	}
	p := o.peer(e.Peer)
	if len(p.spans) == 0 {
		l := &Lane{}
		if before := ended.peers[e.Peer]; before != nil {
			found := before.found()
			l.Clock.Method, l.Clock.Offset = found.Method, found.Offset
		}
		p.spans = []span{{lane: l, clock: l.Clock, timed: true}}
		o.w.SetClock(p.id, p.clock())
	}
	p.spans[0].events++
	return nil
}
