package match

import (
	"time"

	"github.com/repscope/repscope/replay/event"
)

// minJump keeps the uneven frames of a fast game from counting as hitches.
const minJump = 100 * time.Millisecond

// Hitch is a tick that lasted over three periods.
type Hitch struct {
	Interval
	// Inferred says that only the time of the next tick shows it, which a pause in the
	// recording would too.
	Inferred bool
}

// Hitched reports whether the server has stood still at any time since one.
func (s *State) Hitched(since time.Duration) bool { return s.Hitch.Until >= since }

func (s *State) tooLong(tick time.Duration) bool { return tick > 3*s.Period+time.Microsecond }

func (s *State) timeTick(e *event.Event) {
	s.timed = s.timed || e.Dur.OK
	if dur := Seconds(e.Dur.V); s.tooLong(dur) {
		s.Hitch = Hitch{Interval: Interval{s.Now, s.Now.Time + dur}}
	}
}

// beginTick follows the server's first event of a tick.
func (s *State) beginTick(e *event.Event) {
	last, jump := s.began, e.Time-s.began.Time
	s.began = Stamp{e.Tick, e.Time}
	if last.Known() && e.Tick == last.Tick+1 && s.tooLong(jump) && jump >= minJump &&
		!s.timed && !e.Dur.OK && s.Period <= terseGap && s.Server.Gap < last.Time {
		s.Hitch = Hitch{Interval{last, e.Time}, true}
	}
}
