package block

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
	"github.com/repscope/repscope/replay/internal/packed"
)

// Decoder returns a block's events in order. The zero Decoder has none, and
// one Decoder can load block after block. It must not be copied.
type Decoder struct {
	// Stamp places the event that Next moved to.
	Stamp Stamp

	position     int // in order, of the next event to consider
	run          int
	slot         int32  // of the event that Next moved to
	row, nextRow int32  // where in the tape that event's numbers start, and the next one's
	filled       uint64 // the mask of the fields that event has
	pointers     fields
	event        event.Event

	// The loaded block.
	order                            []int32
	recipes                          []recipe // by slot
	tape                             []cell   // see lineUp
	arrivalStep                      int64    // from one event of a run to the next
	runTicks, runMicros, runArrivals []uint64
	envelopes                        envelopes
	slots                            []slot
	shapes                           []shape
	names                            []name
	nameRefs                         []int32
	texts                            [][]byte
	tables, fields, values, digits   []byte
	shared                           sharedValues

	*Scratch // the filter's, or else own
	own      *Scratch
}

// recipe is all that a common event needs of its slot and shape, in one cache line.
// A reader of many peers has too many slots loaded to keep more of them at hand.
type recipe struct {
	actor, first, second string // its names, in the order of their fields
	mask                 uint64
	fieldWidth, width    int16      // on the tape, before the value and in all
	kind                 event.Kind // 0 if the slot is not wanted
	form                 packed.Tag // None if its events are returned with no value
	enveloped, lastOnly  bool
}

// cell is a number on the tape, as a body has it: its tag, then its bits.
type cell [9]byte

func (c *cell) bits() uint64 { return binary.LittleEndian.Uint64(c[1:]) }

func (c *cell) float() float64 { return math.Float64frombits(c.bits()) }

func (c *cell) set(n column.Number) {
	c[0] = byte(n.Tag)
	binary.LittleEndian.PutUint64(c[1:], n.Bits)
}

// Next moves to the next event, and reports whether there is one.
func (d *Decoder) Next() bool {
	for d.position < len(d.order) {
		entry := d.order[d.position]
		d.position++
		d.Stamp.Arrival += d.arrivalStep
		r := &d.recipes[entry>>flagBits]
		if entry&flagMask != 0 && !d.takeFlags(entry, r) || r.kind == 0 {
			continue
		}
		d.slot, d.row = entry>>flagBits, d.nextRow
		d.nextRow += int32(r.width)
		return true
	}
	return false
}

// takeFlags reports whether the entry's event is still needed.
func (d *Decoder) takeFlags(entry int32, r *recipe) bool {
	if entry&startsRun != 0 {
		d.run++
		d.Stamp = Stamp{int64(d.runTicks[d.run]), int64(d.runMicros[d.run]), int64(d.runArrivals[d.run])}
	}
	if entry&newEnvelope != 0 && r.enveloped {
		d.envelopes.advance(r.mask & envelopeFields)
	}
	return entry&superseded == 0
}

// rareMask is the fields that most events lack.
const rareMask = wholeMask &^ (nameMask | integerMask)

// Event returns the event that Next moved to, without peer, tick and time. The
// next call overwrites the result, and the caller may change nothing in it but
// those three.
func (d *Decoder) Event() *event.Event {
	e, r := &d.event, &d.recipes[d.slot]
	// Zeroing the whole event would cost more than decoding it.
	if stale := d.filled&^r.mask | d.filled&rareMask; stale != 0 {
		d.clear(stale)
	}
	e.Kind, e.Actor, d.filled = r.kind, r.actor, r.mask
	own := r.mask &^ hasActor
	if r.enveloped {
		own &^= envelopeFields
		d.fillEnvelope(r.mask)
	}
	if m := own & nameMask; m != 0 {
		*d.pointers.names[bits.TrailingZeros64(m)] = r.first
		if m &= m - 1; m != 0 {
			*d.pointers.names[bits.TrailingZeros64(m)] = r.second
		}
		for m, i := m&(m-1), int32(2); m != 0; m, i = m&(m-1), i+1 {
			*d.pointers.names[bits.TrailingZeros64(m)] = d.names[d.nameRefs[d.slots[d.slot].shape.names+i]].string()
		}
	}
	at := d.row
	for m := own & integerMask; m != 0; m, at = m&(m-1), at+1 {
		*d.pointers.integers[bits.TrailingZeros64(m)-firstInteger] = event.Some(int64(d.tape[at].bits()))
	}
	if own&rareMask != 0 {
		d.fillRare(d.tape[at:d.row+int32(r.fieldWidth)], r.mask)
	}
	if r.form != packed.None {
		d.fillValue(r)
	} else if !e.Value.IsZero() {
		e.Value = event.Value{}
	}
	return e
}

func (d *Decoder) clear(mask uint64) {
	e := &d.event
	for m := mask & nameMask; m != 0; m &= m - 1 {
		*d.pointers.names[bits.TrailingZeros64(m)] = ""
	}
	for m := mask & integerMask; m != 0; m &= m - 1 {
		*d.pointers.integers[bits.TrailingZeros64(m)-firstInteger] = event.Opt[int64]{}
	}
	if mask&rareMask == 0 {
		return
	}
	for m := mask & floatMask; m != 0; m &= m - 1 {
		*d.pointers.floats[bits.TrailingZeros64(m)-firstFloat] = event.Opt[float64]{}
	}
	e.ID, e.By, e.Text, e.Recipients, e.Reliable, e.Applied = "", "", "", nil, event.Opt[bool]{}, false
	if mask&hasPath != 0 {
		e.Path = event.Value{}
	}
	if mask&hasExtras != 0 {
		clearExtras(e)
	}
}

// fillRare is given the event's fields from its floats on. The last says where its texts are, if it has any.
func (d *Decoder) fillRare(row []cell, mask uint64) {
	e := &d.event
	for m := mask & floatMask; m != 0; m, row = m&(m-1), row[1:] {
		*d.pointers.floats[bits.TrailingZeros64(m)-firstFloat] = event.Some(row[0].float())
	}
	for m := mask & counterMask; m != 0; m, row = m&(m-1), row[1:] {
		*d.pointers.texts[bits.TrailingZeros64(m)-firstCounter] = strconv.FormatUint(row[0].bits(), 10)
	}
	var texts [][]byte
	if mask&textMask != 0 || mask&hasExtras != 0 && d.slots[d.slot].shape.textWidth > 0 {
		texts = d.texts[row[len(row)-1].bits():]
	}
	for m := mask & textMask; m != 0; m, texts = m&(m-1), texts[1:] {
		*d.pointers.texts[bits.TrailingZeros64(m)-firstText] = string(texts[0])
	}
	e.Reliable = event.Opt[bool]{V: mask&isReliable != 0, OK: mask&hasReliable != 0}
	e.Applied = mask&isApplied != 0
	if mask&(hasPath|hasRecipients|hasExtras) == 0 {
		return
	}
	sh := d.slots[d.slot].shape
	if mask&hasPath != 0 {
		e.Path = event.Value(packed.Text(packed.Array, d.names[sh.path].string()))
	}
	if mask&hasRecipients != 0 {
		e.Recipients = []string{}
		for list := (column.Reader{Data: d.names[sh.recipients].raw}); len(list.Data) > 0; {
			e.Recipients = append(e.Recipients, string(list.Bytes()))
		}
	}
	switch {
	case mask&hasExtras == 0:
	case sh.extras.form == formWhole:
		setExtras(e, string(texts[0]))
	default:
		setExtras(e, sh.extras.fill(row))
	}
}

func (d *Decoder) fillValue(r *recipe) {
	v, row := (*packed.Value)(&d.event.Value), d.tape[d.row+int32(r.fieldWidth):]
	if r.lastOnly {
		d.slots[d.slot].needed--
		if d.slots[d.slot].needed > 0 {
			*v = packed.Scalar(packed.Null, 0)
			return
		}
	}
	switch r.form {
	case packed.Float:
		v.SetNumbers(packed.Tag(row[0][0]), row[0].bits(), 0, 0)
	case packed.Vec2:
		v.SetNumbers(r.form, row[0].bits(), row[1].bits(), 0)
	case packed.Vec3:
		v.SetNumbers(r.form, row[0].bits(), row[1].bits(), row[2].bits())
	case packed.Array, packed.Object:
		*v = packed.Text(r.form, d.slots[d.slot].shape.value.fill(row))
	case formWhole:
		whole := column.Reader{Data: d.texts[row[0].bits()]}
		*v = packed.Text(packed.Tag(whole.Byte()), string(whole.Bytes()))
	default:
		v.SetNumbers(r.form, 0, 0, 0)
	}
	if e := &d.event; e.Kind == event.KindMatch {
		e.Header, e.Value = valueHeader(e.Value), event.Value{}
		d.filled |= hasExtras
	}
}

// fill returns the template's body with a row's first numbers in it.
func (l *layout) fill(row []cell) string {
	if l.leaves == 0 {
		return l.body
	}
	body := make([]byte, len(l.body))
	copy(body, l.body)
	for i, offset := range l.offsets {
		*(*cell)(body[offset:]) = row[i]
	}
	return unsafe.String(&body[0], len(body)) // nothing else has body, and a copy would double the cost
}
