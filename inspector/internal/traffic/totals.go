package traffic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Key is what traffic is added up by.
type Key string

// The keys.
const (
	ByClass  Key = "class"
	ByActor  Key = "actor"
	ByProp   Key = "prop"
	ByRPC    Key = "rpc"
	ByClient Key = "client"
	// ByItem has a row for each property and each RPC: the last step of a drill.
	ByItem Key = "item"
)

// ParseKey reads a key. Empty means ByClass.
func ParseKey(name string) (Key, error) {
	switch key := cmp.Or(Key(name), ByClass); key {
	case ByClass, ByActor, ByProp, ByRPC, ByClient, ByItem:
		return key, nil
	}
	return "", fmt.Errorf("cannot add up by %q: use class, actor, prop, rpc, item or client", name)
}

// Row is the traffic of one key's value.
type Row struct {
	Name  string
	Rest  bool             // it holds what has no such key, such as overhead
	Class string           // by class or actor
	Life  *locate.Life     // by actor
	Bits  event.Opt[int64] // unknown if none of its items had a size
	// Count is of items; for overhead and for a client, of packets.
	Count int64
	Share float64 // of the total before any narrowing
	Mean  float64 // bits a second over the span
	Peak  float64 // bits in the busiest second, counted from the span's start
	// PeakAt is when that second begins, and PeakBits is what it held. Peak is
	// larger only if the span is so short that Mean is.
	PeakAt   time.Duration
	PeakBits int64

	second  int64
	seconds [2]int64 // bits in that second and the one before
}

// Totals is traffic added up by a key.
type Totals struct {
	Rows     []*Row // largest first
	Bits     int64  // in the span, direction and client, before any narrowing
	Packets  int64
	Sized    bool            // some packet or item had a size, so Bits is known
	Itemised bool            // there were sends, so the rows say what the packets held
	Clients  map[string]bool // those with traffic, before any narrowing
	Notes    []string        // what the recording lacked
}

// Columns returns the columns of rows added up by key.
func Columns(key Key) []table.Column[*Row] {
	sized := func(get func(*Row) float64) func(*Row) any {
		return func(r *Row) any { return event.Opt[float64]{V: get(r), OK: r.Bits.OK} }
	}
	columns := []table.Column[*Row]{{Name: "name", Type: table.Name, Get: func(r *Row) any { return r.Name }}}
	class := table.Column[*Row]{Name: "class", Type: table.Name, Show: table.Never, Get: func(r *Row) any { return r.Class }}
	switch key {
	case ByClass:
		columns = append(columns, class)
	case ByClient:
		columns[0].Type = table.ID
	case ByActor:
		columns[0].Type, class.Show = table.ID, table.IfAny
		columns = append(append(columns, class), locate.LifeColumns(func(r *Row) *locate.Life { return r.Life })...)
	}
	return append(columns, []table.Column[*Row]{
		{Name: "bits", Type: table.Count, Get: func(r *Row) any { return r.Bits }},
		{Name: "count", Type: table.Count, Get: func(r *Row) any { return r.Count }},
		{Name: "share", Type: table.Share, Get: sized(func(r *Row) float64 { return r.Share })},
		{Name: "mean_bps", Type: table.BitRate, Get: sized(func(r *Row) float64 { return r.Mean })},
		{Name: "peak_bps", Type: table.BitRate, Get: sized(func(r *Row) float64 { return r.Peak })},
		{Name: "peak_at", Type: table.Time, Show: table.IfRoom, Get: sized(func(r *Row) float64 { return table.InSeconds(r.PeakAt) }),
			Display: func(r *Row) string {
				if !r.Bits.OK {
					return table.Unknown
				}
				return text.Clock(r.PeakAt)
			}},
	}...)
}

// Total adds up the traffic that q selects by key.
func Total(ctx context.Context, r *replay.Reader, q Query, key Key) (*Totals, error) {
	items, rows, err := filter.Stages(q.Where, ItemColumns(), Columns(key))
	if err != nil {
		return nil, err
	}
	t := &tally{key: key, start: q.Span.Start, named: map[string]*Row{}, rest: map[string]*Row{}, lives: map[*locate.Life]*Row{}}
	t.Clients, t.Itemised = map[string]bool{}, q.sendersReport(r.Info(), event.KindSend)
	scan := scanner{r: r, q: q, where: items, needActors: key == ByClass || key == ByActor, visit: t.add}
	if err := scan.run(ctx); err != nil {
		return nil, err
	}
	origin, seconds := locate.Whole(r).Start, q.Span.Duration().Seconds()
	for _, row := range t.Rows {
		row.shift(row.second + 2)
		if t.Bits != 0 {
			row.Share = float64(row.Bits.V) / float64(t.Bits)
		}
		row.Mean = float64(row.Bits.V) / seconds
		row.Peak = max(float64(row.PeakBits), row.Mean)
		row.PeakAt += q.Span.Start - origin
	}
	t.Rows = slices.DeleteFunc(t.Rows, func(row *Row) bool { return !rows.Match(row) })
	slices.SortStableFunc(t.Rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(b.Bits.V, a.Bits.V), cmp.Compare(b.Count, a.Count), locate.CompareIDs(a.Name, b.Name))
	})
	t.Notes = t.lacks.notes(r.Info(), q)
	return &t.Totals, nil
}

type tally struct {
	Totals
	key         Key
	start       time.Duration
	named, rest map[string]*Row
	lives       map[*locate.Life]*Row
	lacks       lacks
	link        *link // of the last load
}

func (t *tally) add(l *load) error {
	t.Bits += l.size()
	t.Sized = t.Sized || l.bits.OK || l.sent > 0
	if l.real {
		t.Packets++
	}
	t.lacks.observe(l)
	if l.link != t.link {
		t.link, t.Clients[l.Client()] = l.link, true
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
	}
	return nil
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
	row := t.named[name]
	if row == nil {
		row = t.newRow(Row{Name: name})
		if t.named[name] = row; t.key == ByClass {
			row.Class = name
		}
	}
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

func (r *Row) shift(second int64) {
	for step := 0; step < 2 && r.second < second; step++ {
		if r.seconds[1] > r.PeakBits {
			r.PeakBits, r.PeakAt = r.seconds[1], time.Duration(r.second-1)*time.Second
		}
		r.seconds = [2]int64{0, r.seconds[0]}
		r.second++
	}
	r.second = second
}

// lacks counts what keeps a sum from telling the whole story.
type lacks struct {
	loads, unpacketed, unsized, overfull int64
}

func (k *lacks) observe(l *load) {
	k.loads++
	if !l.bits.OK {
		k.unpacketed++
	} else if l.sent > l.bits.V {
		k.overfull++
	}
	for i := range l.items {
		if item := &l.items[i]; !item.Bits.OK && item.Kind != KindOverhead {
			k.unsized++
		}
	}
}

func (k *lacks) notes(info replay.Info, q Query) []string {
	who := q.Direction.source()
	var notes []string
	switch {
	case !q.sendersReport(info, event.KindPacket, event.KindSend):
		return []string{"bandwidth is unknown: it needs packet and send events" + who + ", and the recording has none"}
	case k.loads == 0:
		return []string{"no packet or send event was recorded from tick " +
			strconv.FormatInt(q.Span.From, 10) + " to " + strconv.FormatInt(q.Span.To, 10)}
	case !q.sendersReport(info, event.KindSend):
		notes = append(notes, "what the packets held is unknown, so it all counts as overhead: that needs send events"+who)
	case k.unpacketed > 0:
		notes = append(notes, "overhead is unknown, and left out of the total, where there are no packet events"+who)
	}
	if k.unsized > 0 {
		notes = append(notes, text.Plural(k.unsized, "send")+" gave no bits: what they took is part of the overhead")
	}
	if k.overfull > 0 {
		notes = append(notes, "sends came to more than their packet, or had none before them, "+
			text.Plural(k.overfull, "time")+": the excess is taken off the overhead")
	}
	if q.sendersReport(info, event.KindGap) {
		notes = append(notes, "the recording has gaps: any traffic lost in them is not counted")
	}
	return notes
}
