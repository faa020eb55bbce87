package block

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
	"github.com/repscope/repscope/replay/internal/packed"
)

// slot is a loaded slot. Its positions are where its first event's row is.
type slot struct {
	shape *shape
	// An event's share of the tape.
	fieldWidth, valueWidth, textWidth int32
	textStep                          int32 // in Decoder.texts, from one event to the next
	wanted                            bool
	storage                           uint8
	outcome
	actor   int32 // in Decoder.names, if the shape has one
	count   int32 // of events
	done    int32 // events passed so far, by keepOutcome
	fields  int32 // in Decoder.numbers
	texts   int32 // in Decoder.texts
	values  int32 // in Decoder.numbers
	indexes int32 // in Decoder.indexes, unless the storage is plain
}

// valueSource says where a block's values are.
type valueSource struct {
	section     section
	storageBits uint   // that each slot's length has below it; version 1 has none
	shared      uint64 // the number of the shared values plus 1, or 0
}

// readSlots decodes the wanted slots, which may hold no more numbers than the
// block has claimed. r is at the first slot's fields.
func (d *Decoder) readSlots(r *column.Reader, filter *Filter, source valueSource, numbers int) error {
	events := len(d.order)
	if filter.Limit > 0 {
		d.order = d.order[:min(filter.Limit, len(d.order))]
	}
	for i := range d.slots {
		s := &d.slots[i]
		s.wanted = s.shape.wanted && (len(filter.Actors) == 0 || d.concerns(s, filter.Actors))
	}
	if filter.Outcome != nil {
		d.keepOutcome(filter.Outcome)
	}
	d.numbers, d.texts, d.indexes, d.room = d.numbers[:0], d.texts[:0], d.indexes[:0], numbers
	valued := false
	for i := range d.slots {
		s := &d.slots[i]
		if !d.readFields(s, r) {
			return column.ErrMalformed
		}
		valued = valued || s.wanted && s.shape.valued
	}
	err := r.Err()
	if err == nil && valued {
		err = d.readValues(source, filter)
	}
	if err == nil {
		err = d.lineUp(numbers + events)
	}
	return err
}

// lineUp copies the wanted events' rows to the tape, in their order. A reader of
// many peers has many blocks loaded, and would otherwise wait for memory at
// nearly every event. It uses up the slots' positions.
func (d *Decoder) lineUp(limit int) error {
	total, texts := 0, 0
	d.recipes = resize(d.recipes, len(d.slots))
	for i := range d.slots {
		s := &d.slots[i]
		if s.lastOnly {
			s.count = s.needed
		}
		d.writeRecipe(&d.recipes[i], s)
		total += int(s.count) * int(d.recipes[i].width)
		texts += int(s.count) * int(s.textWidth)
	}
	if total-texts > limit {
		return column.ErrMalformed
	}
	d.tape = resize(d.tape, total)
	if total == 0 {
		return nil
	}
	tape, numbers, slots, at := d.tape, d.numbers, d.slots, 0
	for _, entry := range d.order {
		s := &slots[entry>>flagBits]
		if entry&superseded != 0 {
			continue
		}
		// Rows are short, so a loop beats copy.
		for range s.fieldWidth {
			tape[at].set(numbers[s.fields])
			at, s.fields = at+1, s.fields+1
		}
		if s.textWidth > 0 {
			tape[at].set(column.Number{Bits: uint64(s.texts)})
			at, s.texts = at+1, s.texts+s.textStep
		}
		if s.valueWidth == 0 {
			continue
		}
		from := s.values
		switch {
		case s.lastOnly:
		case s.storage == storedPlain:
			s.values += s.valueWidth
		default:
			from += s.valueWidth * d.indexes[s.indexes]
			s.indexes++
		}
		for i := range s.valueWidth {
			tape[at].set(numbers[from+i])
			at++
		}
	}
	return nil
}

func (d *Decoder) writeRecipe(r *recipe, s *slot) {
	sh := s.shape
	*r = recipe{mask: sh.mask, enveloped: sh.envelope != 0}
	if !s.wanted {
		return
	}
	r.kind, r.lastOnly, r.fieldWidth = sh.kind, s.lastOnly, int16(s.fieldWidth+s.textWidth)
	r.width = r.fieldWidth + int16(s.valueWidth)
	if sh.valued {
		r.form = sh.value.form
	}
	if sh.mask&hasActor != 0 {
		r.actor = d.intern(&d.names[s.actor])
	}
	names := bits.OnesCount64(sh.mask & nameMask &^ (hasActor | sh.envelope))
	if names > 0 {
		r.first = d.intern(&d.names[d.nameRefs[sh.names]])
	}
	if names > 1 {
		r.second = d.intern(&d.names[d.nameRefs[sh.names+1]])
	}
}

func (d *Decoder) concerns(s *slot, actors []string) bool {
	switch {
	case s.shape.kind == event.KindGap:
		return true
	case s.shape.mask&hasActor == 0:
		return slices.Contains(actors, "")
	}
	return d.names[s.actor].isAnyOf(actors)
}

// readRows decodes some of count rows, and returns where they are in d.numbers.
func (d *Decoder) readRows(r *column.Reader, width, count, first, wanted int) int32 {
	at := len(d.numbers)
	d.room -= width * count
	if d.room < 0 {
		r.Fail()
		return 0
	}
	d.numbers = slices.Grow(d.numbers, width*wanted)[:at+width*wanted]
	d.coder.Read(r, d.numbers[at:], width, count, first)
	return int32(at)
}

// readFields passes over a slot's fields, and decodes them if it is wanted.
func (d *Decoder) readFields(s *slot, fields *column.Reader) bool {
	sh := s.shape
	if !d.countLeaves(&sh.extras) || s.wanted && sh.mask&hasPath != 0 && !d.names[sh.path].check(packed.Array) {
		return false
	}
	width := int(sh.fieldWidth + sh.extras.leaves)
	if width == 0 && sh.textWidth == 0 {
		return true
	}
	r := column.Reader{Data: fields.Bytes()}
	if !s.wanted || sh.mask&(columnMask|textMask|hasExtras) == 0 {
		return true
	}
	s.fieldWidth, s.textStep, s.textWidth = int32(width), sh.textWidth, min(sh.textWidth, 1)
	s.fields, s.texts = d.readRows(&r, width, int(s.count), 0, int(s.count)), int32(len(d.texts))
	for i := int32(1); i <= s.count*sh.textWidth && r.Err() == nil; i++ {
		text := r.Bytes()
		d.texts = append(d.texts, text)
		if sh.extras.form == formWhole && i%sh.textWidth == 0 && !wellFormed(packed.Object, text) {
			return false
		}
	}
	// A game mostly logs one text again and again, and then only the first need be at hand.
	own := d.texts[s.texts:]
	if sh.textWidth == 1 && !slices.ContainsFunc(own, func(text []byte) bool { return !bytes.Equal(text, own[0]) }) {
		d.texts, s.textStep = d.texts[:int(s.texts)+min(len(own), 1)], 0
	}
	return r.Err() == nil
}

func wellFormed(tag packed.Tag, text []byte) bool {
	if tag != packed.Array && tag != packed.Object {
		return tag == packed.String || tag == packed.Big
	}
	_, ok := packed.Numbers(nil, tag, string(text))
	return ok
}

func (d *Decoder) readValues(source valueSource, filter *Filter) (err error) {
	d.values, err = source.section.expand(d.values)
	if err != nil {
		return err
	}
	r := &column.Reader{Data: d.values}
	series, loaded := int64(0), false
	for i := range d.slots {
		s := &d.slots[i]
		if !d.countLeaves(&s.shape.value) {
			return column.ErrMalformed
		}
		if s.shape.value.leaves == 0 && s.shape.value.form != formWhole {
			continue
		}
		head := r.Uint()
		s.storage = uint8(head % (1 << source.storageBits))
		var own column.Reader
		if s.storage == storedShared {
			series += r.Int()
			own.Data = r.Bytes()
		} else {
			own.Data = r.Take(head >> source.storageBits)
		}
		if !s.wanted || !s.shape.valued {
			continue
		}
		if s.storage == storedShared && !loaded {
			if err := d.loadShared(source.shared, filter); err != nil {
				return err
			}
			loaded = true
		}
		if !d.readSlotValues(s, &own, series) {
			return column.ErrMalformed
		}
	}
	return r.Err()
}

func (d *Decoder) loadShared(number uint64, filter *Filter) error {
	if number == 0 || number > math.MaxUint32 || filter.Shared == nil {
		return column.ErrMalformed
	}
	record, err := filter.Shared(uint32(number - 1))
	if err == nil {
		err = d.shared.load(record)
	}
	d.room += d.shared.numbers
	return err
}

// readSlotValues decodes the rows that a slot's events have, and their indexes.
func (d *Decoder) readSlotValues(s *slot, own *column.Reader, series int64) bool {
	rows := storedRows{int(s.count), own.Data}
	switch s.storage {
	case storedPlain:
	case storedDistinct:
		rows.count = own.Count(rows.count)
		d.readIndexes(s, own, rows.count)
		rows.data = own.Data
	case storedShared:
		if uint64(series) >= uint64(len(d.shared.series)) {
			return false
		}
		rows = d.shared.series[series]
		d.readIndexes(s, own, rows.count)
	default:
		return false
	}
	if own.Err() != nil {
		return false
	}
	s.valueWidth = max(s.shape.value.leaves, 1)
	first, wanted := 0, rows.count
	if s.lastOnly {
		first, wanted = int(s.last), 1
	}
	if s.lastOnly && s.storage != storedPlain {
		first = int(d.indexes[s.indexes+s.last])
	}
	r := &column.Reader{Data: rows.data}
	if s.shape.value.form == formWhole {
		return d.readWholes(s, r, first, wanted)
	}
	s.values = d.readRows(r, int(s.shape.value.leaves), rows.count, first, wanted)
	return r.Err() == nil
}

func (d *Decoder) readIndexes(s *slot, r *column.Reader, rows int) {
	d.ints, s.indexes = resize(d.ints, int(s.count)), int32(len(d.indexes))
	d.coder.Ints(r, d.ints)
	for _, index := range d.ints {
		if index >= uint64(rows) {
			r.Fail()
			return
		}
		d.indexes = append(d.indexes, int32(index))
	}
}

// readWholes keeps each wanted value as it is stored: a tag, a length and the text.
// Its row is one number, which says where.
func (d *Decoder) readWholes(s *slot, r *column.Reader, first, wanted int) bool {
	if s.storage == storedShared {
		d.room -= wanted
	}
	s.values = int32(len(d.numbers))
	for i := range first + wanted {
		whole := r.Data
		tag, text := packed.Tag(r.Byte()), r.Bytes()
		if r.Err() != nil || d.room < 0 || i >= first && !wellFormed(tag, text) {
			return false
		}
		if i >= first {
			d.numbers = append(d.numbers, column.Number{Bits: uint64(len(d.texts))})
			d.texts = append(d.texts, whole)
		}
	}
	return true
}
