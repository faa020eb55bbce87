package locate

import (
	"fmt"
	"math"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Span is a range of ticks, both included, and the time that they cover.
type Span struct {
	From, To int64
	Start    time.Duration // when From begins
	End      time.Duration // when To ends
	// Progress, if set, is told the share of the span that a scan has read.
	Progress func(share float64)

	first, last bool // From and To are the recording's own ends
}

// Whole returns the span of all of r.
func Whole(r *replay.Reader) Span { return Between(r, math.MinInt64, math.MaxInt64) }

// Between returns the span of ticks from and to, clamped to the recording.
func Between(r *replay.Reader, from, to int64) Span {
	info := r.Info()
	from = min(max(from, info.FirstTick), info.LastTick)
	to = min(max(to, from), info.LastTick)
	s := Span{From: from, To: to, Start: r.TimeOf(from), first: from == info.FirstTick, last: to == info.LastTick}
	if s.last {
		s.End = r.TimeOf(to) + Period(r)
	} else {
		s.End = r.TimeOf(to + 1)
	}
	return s
}

// Range reads the T at each end of a span. An empty one is the recording's end.
func Range(r *replay.Reader, from, to string) (Span, error) {
	ends := [2]int64{math.MinInt64, math.MaxInt64}
	for i, t := range [2]string{from, to} {
		if t == "" {
			continue
		}
		var err error
		if ends[i], err = Tick(r, t); err != nil {
			return Span{}, err
		}
	}
	if ends[0] > ends[1] {
		return Span{}, fmt.Errorf("the range starts at tick %d, after its end at tick %d", ends[0], ends[1])
	}
	return Between(r, ends[0], ends[1]), nil
}

// Period returns the length of a tick: by the stated rate, else as measured.
func Period(r *replay.Reader) time.Duration {
	info := r.Info()
	seconds := 1 / info.Header.Rate()
	if info.Header.TickRate == 0 && info.LastTick > info.FirstTick && r.TimeOf(info.LastTick) > info.Start {
		seconds = (r.TimeOf(info.LastTick) - info.Start).Seconds() / float64(uint64(info.LastTick-info.FirstTick))
	}
	return max(time.Duration(min(seconds, 3600)*float64(time.Second)), time.Microsecond)
}

// Duration returns the time that s covers, which is never zero.
func (s Span) Duration() time.Duration {
	return max((s.End - s.Start).Round(time.Microsecond), time.Microsecond)
}

// Query asks for the span's events of these kinds, or of all kinds. At an end
// of the recording it is left open, to take in clients' earlier and later lines.
func (s Span) Query(kinds ...event.Kind) replay.Query {
	q := replay.Query{Kinds: kinds}
	if !s.first {
		q.From = event.Some(s.From)
	}
	if !s.last {
		q.To = event.Some(s.To)
	}
	return q
}

// Widen returns s with more time on each side, for a scan that needs context.
func (s Span) Widen(r *replay.Reader, before, after time.Duration) Span {
	wide := Between(r, min(s.From, r.TickAt(s.Start-before)), max(s.To, r.TickAt(s.End+after)))
	if before == 0 {
		wide.From, wide.Start, wide.first = s.From, s.Start, s.first
	}
	wide.Progress = s.Progress
	return wide
}

// Contains reports whether [Span.Query] would take in an event of this tick.
func (s Span) Contains(tick int64) bool {
	return (s.first || tick >= s.From) && (s.last || tick <= s.To)
}

// Reached tells Progress that a scan has got to time t. Call it once a tick.
func (s Span) Reached(t time.Duration) {
	if s.Progress != nil {
		s.Progress(float64(t-s.Start) / float64(s.Duration()))
	}
}

// Step returns s with its Progress scaled to be step i, from 0, of n equal steps.
func (s Span) Step(i, n int) Span {
	if whole := s.Progress; whole != nil {
		s.Progress = func(share float64) { whole((float64(i) + min(max(share, 0), 1)) / float64(n)) }
	}
	return s
}
