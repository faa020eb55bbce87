package replay

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/repscope/repscope/replay/internal/column"
)

// unplaced stands for the tick or time of an event that came before there was
// any to give it. Readers settle it, once the first tick is known.
const unplaced = math.MinInt64

// maxMicros is the furthest time that event lines can state.
const maxMicros = 4_600_000_000 * 1_000_000

const ticksPerPage = 4096

// mark is a tick that was begun, and when. Times never fall from mark to mark.
type mark struct{ tick, micros int64 }

// countOn returns the time of a tick, counted from m at a rate.
func (m mark) countOn(tick int64, rate float64) int64 {
	micros := float64(m.micros) + math.Round(distance(m.tick, tick)*1e6/rate)
	return int64(max(-maxMicros, min(maxMicros, micros)))
}

// tickAt is the inverse of countOn, for times from m on.
func (m mark) tickAt(micros int64, rate float64) int64 {
	// Half a microsecond makes up for countOn's rounding.
	ticks := int64(min((float64(micros-m.micros)+0.5)*rate/1e6, 1<<62))
	if tick := m.tick + max(ticks, 0); tick >= m.tick {
		return tick
	}
	return math.MaxInt64
}

// distance returns to - from, which may not fit an int64.
func distance(from, to int64) float64 {
	if to < from {
		return -distance(to, from)
	}
	return float64(uint64(to) - uint64(from))
}

// tickTable maps the ticks that were begun to their times. It holds each full
// page's first mark and a bounded number of pages decoded, so it barely grows with a match.
type tickTable struct {
	starts []mark // of the full pages
	open   []mark // those after; empty only if no tick was begun
	load   func(page int) []mark

	// A state has values from all over a match, and each is asked its time.
	cached [64]struct {
		page  int
		marks []mark
	}
}

func (t *tickTable) empty() bool { return len(t.open) == 0 }

func (t *tickTable) count() int64 { return int64(len(t.starts))*ticksPerPage + int64(len(t.open)) }

func (t *tickTable) first() mark { return t.start(0) }

func (t *tickTable) last() mark { return t.open[len(t.open)-1] }

func (t *tickTable) start(page int) mark {
	if page == len(t.starts) {
		return t.open[0]
	}
	return t.starts[page]
}

// add begins a tick. If that closes a page, it returns the page, coded.
func (t *tickTable) add(m mark) (full []byte) {
	if !t.empty() {
		m.micros = max(m.micros, t.last().micros)
	}
	if len(t.open) == ticksPerPage {
		full = appendMarks(nil, t.open)
		t.starts, t.open = append(t.starts, t.open[0]), t.open[:0]
	}
	t.open = append(t.open, m)
	return full
}

// around returns the last mark that is not past, or the first mark, and the
// one after it, or the same again at the end. The table must not be empty.
func (t *tickTable) around(past func(mark) bool) (at, next mark) {
	if last := t.last(); !past(last) {
		return last, last
	}
	page := max(sort.Search(len(t.starts)+1, func(i int) bool { return past(t.start(i)) })-1, 0)
	marks := t.open
	if page < len(t.starts) {
		cached := &t.cached[page%len(t.cached)]
		if cached.marks == nil || cached.page != page {
			cached.page, cached.marks = page, t.load(page)
		}
		marks = cached.marks
	}
	i := max(sort.Search(len(marks), func(i int) bool { return past(marks[i]) })-1, 0)
	switch {
	case i+1 < len(marks):
		return marks[i], marks[i+1]
	case page < len(t.starts):
		return marks[i], t.start(page + 1)
	}
	return marks[i], marks[i]
}

// timeOf returns any tick's time. A skipped one is counted on, but faster if
// that is needed to come before the next tick begun.
func (t *tickTable) timeOf(tick int64, rate float64) int64 {
	at, next := t.around(func(m mark) bool { return m.tick > tick })
	micros := at.countOn(tick, rate)
	if at.tick < tick && tick < next.tick && at.countOn(next.tick, rate) > next.micros+1 {
		return at.micros + int64(float64(next.micros-at.micros)*distance(at.tick, tick)/distance(at.tick, next.tick))
	}
	return micros
}

// tickAt returns the last tick begun by a time, or the first.
func (t *tickTable) tickAt(micros int64) int64 {
	at, _ := t.around(func(m mark) bool { return m.micros > micros })
	return at.tick
}

func appendMarks(b []byte, marks []mark) []byte {
	ticks, micros := make([]uint64, len(marks)), make([]uint64, len(marks))
	for i, m := range marks {
		ticks[i], micros[i] = uint64(m.tick), uint64(m.micros)
	}
	var c column.Coder
	return c.AppendInts(c.AppendInts(binary.AppendUvarint(b, uint64(len(marks))), ticks), micros)
}

func readMarks(r *column.Reader) []mark {
	marks := make([]mark, r.Count(ticksPerPage))
	numbers := make([]uint64, 2*len(marks))
	var c column.Coder
	c.Ints(r, numbers[:len(marks)])
	c.Ints(r, numbers[len(marks):])
	for i := range marks {
		marks[i] = mark{int64(numbers[i]), int64(numbers[len(marks)+i])}
	}
	return marks
}
