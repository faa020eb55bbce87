package traffic

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// tallyHalves adds up the two halves of a span at once. They meet at a whole
// second, so only that second's bits are needed to merge their peaks.
func tallyHalves(ctx context.Context, r *replay.Reader, q Query, key Key) (*tally, error) {
	seam := q.Span.Duration() / 2 / time.Second
	last := locate.TickAt(r, q.Span.Start+seam*time.Second-2*time.Microsecond)
	early, late := newTally(key, q.Span.Start, int64(seam)), newTally(key, q.Span.Start, int64(seam))
	if seam < 2 || last < q.Span.From || last >= q.Span.To {
		return early, early.scan(ctx, r, q)
	}
	first, second := q, q
	first.Span, second.Span = locate.Between(r, q.Span.From, last), locate.Between(r, last+1, q.Span.To)
	first.Span.Progress = q.Span.Progress
	done := make(chan error)
	go func() { done <- late.scan(ctx, r, second) }()
	if err := cmp.Or(early.scan(ctx, r, first), <-done); err != nil {
		return nil, err
	}
	early.merge(late)
	return early, nil
}

// tally adds loads up into rows.
type tally struct {
	Totals
	key         Key
	start       time.Duration
	named, rest map[string]*Row
	lives       map[*locate.Life]*Row
	lacks       lacks
	seam        int64
	// recent spares most items the hashing of a long name.
	recent [256]*Row
	met    []bool // by link
}

func newTally(key Key, start time.Duration, seam int64) *tally {
	return &tally{
		Totals: Totals{Clients: map[string]bool{}}, key: key, start: start, seam: seam,
		named: map[string]*Row{}, rest: map[string]*Row{}, lives: map[*locate.Life]*Row{},
	}
}

func (t *tally) scan(ctx context.Context, r *replay.Reader, q Query) error {
	defer t.close()
	return scan(ctx, r, q, t.key == ByClass || t.key == ByActor, t.add)
}

func (t *tally) close() {
	for _, row := range t.Rows {
		row.shift(row.second + 2)
	}
}

func (t *tally) merge(late *tally) {
	t.Bits, t.Packets, t.Sized = t.Bits+late.Bits, t.Packets+late.Packets, t.Sized || late.Sized
	maps.Copy(t.Clients, late.Clients)
	t.lacks.merge(late.lacks)
	type identity struct {
		name, actor string
		rest        bool
	}
	identify := func(row *Row) identity { return identity{row.Name, (&Item{Life: row.Life}).Actor(), row.Rest} }
	rows := map[identity]*Row{}
	for _, row := range t.Rows {
		rows[identify(row)] = row
	}
	for _, other := range late.Rows {
		row := rows[identify(other)]
		if row == nil {
			t.Rows = append(t.Rows, other)
			continue
		}
		row.Bits = event.Opt[int64]{V: row.Bits.V + other.Bits.V, OK: row.Bits.OK || other.Bits.OK}
		row.Count += other.Count
		row.offerPeak(row.seam+other.seam, time.Duration(t.seam)*time.Second)
		row.offerPeak(other.PeakBits, other.PeakAt)
	}
}

func (t *tally) add(l *load) {
	t.Bits += l.size()
	t.Sized = t.Sized || l.bits.OK || l.sent > 0
	if l.real {
		t.Packets++
	}
	t.lacks.observe(l)
	if n := l.link.index; n >= len(t.met) || !t.met[n] {
		t.met = append(t.met, make([]bool, max(n+1-len(t.met), 0))...)
		t.met[n], t.Clients[l.Client()] = true, true
	}
	second := intervalOf(l.time-t.start, time.Second)
	for i := range l.items {
		item := &l.items[i]
		row := t.row(l, item)
		if t.key != ByClient || !l.bits.OK {
			row.Count += l.count(item)
		} else if i == 0 && l.real {
			row.Count++
		}
		if item.Bits.OK {
			row.add(second, item.Bits.V)
		}
		if second == t.seam {
			row.seam += item.Bits.V
		}
	}
}

func (t *tally) row(l *load, item *Item) *Row {
	var name string
	switch t.key {
	case ByClient:
		name = l.Client()
	case ByClass:
		name = item.Class()
	case ByProp:
		name = item.Prop
	case ByRPC:
		name = item.RPC
	case ByItem:
		name = cmp.Or(item.Prop, item.RPC)
	case ByActor:
		if life := item.Life; life != nil {
			if row := t.lives[life]; row != nil {
				return row
			}
			t.lives[life] = t.newRow(Row{Name: life.Label(), Class: life.Class, Life: life})
			return t.lives[life]
		}
	}
	if name == "" {
		row := t.rest[item.Kind]
		if row == nil {
			row = t.newRow(Row{Name: bracketed(item.Kind), Rest: true})
			t.rest[item.Kind] = row
		}
		return row
	}
	slot := &t.recent[uint8(len(name))*31+name[len(name)-1]+name[len(name)/2]*7]
	if *slot != nil && (*slot).Name == name {
		return *slot
	}
	row := t.named[name]
	if row == nil {
		row = t.newRow(Row{Name: name})
		t.named[name] = row
		if t.key == ByClass {
			row.Class = name
		}
	}
	*slot = row
	return row
}

func (t *tally) newRow(row Row) *Row {
	t.Rows = append(t.Rows, &row)
	return &row
}

// intervalOf returns the number of the interval that holds offset. It forgives
// the microsecond that rounding can take from a tick's time.
func intervalOf(offset, every time.Duration) int64 {
	return int64(max(0, offset+time.Microsecond) / every)
}

// add keeps two seconds open, since peers' times interleave within a tick.
func (r *Row) add(second, bits int64) {
	r.Bits = event.Some(r.Bits.V + bits)
	if second > r.second {
		r.shift(second)
	}
	r.seconds[min(r.second-second, 1)] += bits
}

func (r *Row) offerPeak(bits int64, at time.Duration) {
	if bits > r.PeakBits {
		r.PeakBits, r.PeakAt = bits, at
	}
}

func (r *Row) shift(second int64) {
	for step := 0; step < 2 && r.second < second; step++ {
		r.offerPeak(r.seconds[1], time.Duration(r.second-1)*time.Second)
		r.seconds = [2]int64{0, r.seconds[0]}
		r.second++
	}
	r.second = second
}
