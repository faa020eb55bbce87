package block

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
	"github.com/repscope/repscope/replay/internal/packed"
)

// Kinds is a set of event kinds, a bit each.
type Kinds uint64

const (
	// AllKinds holds every kind, those of later releases too.
	AllKinds = ^Kinds(0)
	// KnownKinds holds the kinds that package event has.
	KnownKinds Kinds = 1<<(event.KindReports+1) - 1

	maxKind = 63
)

// KindsOf returns the set of the given kinds.
func KindsOf(kinds ...event.Kind) (set Kinds) {
	for _, k := range kinds {
		set |= 1 << k
	}
	return set
}

// Filter chooses the events to decode.
type Filter struct {
	Kinds    Kinds
	Actors   []string // none for any; "" is events with no actor; gaps concern every actor
	NoValues bool     // leave values absent, which saves decoding them
	Limit    int      // if above 0, only the block's first events count
	// Outcome, if set, asks only for what decides the state after the stamps
	// that it accepts. It must accept a prefix of the block.
	Outcome func(Stamp) bool
	// Shared returns a record of shared values, which Load does not keep. A block
	// that needs one is malformed without it.
	Shared func(number uint32) ([]byte, error)
	// Scratch, if set, is used in place of the decoder's own.
	Scratch *Scratch
}

type shape struct {
	kind          event.Kind
	wanted        bool
	valued        bool   // its events are returned with a value
	mask          uint64 // the fields that its events are returned with
	envelope      uint64 // those of them that are in the envelope
	names         int32  // where its other names start in Decoder.nameRefs
	path          int32  // in Decoder.names, as are the recipients
	recipients    int32
	value, extras layout
	// What each event has in the fields section.
	fieldWidth, textWidth int32
}

// layout is how values of one shape are kept.
type layout struct {
	form     packed.Tag
	leaves   int32   // columns
	template int32   // in Decoder.names
	body     string  // the template's, once it is checked
	offsets  []int32 // of its numbers
}

// name is one of a block's strings, with what has been made of it so far.
type name struct {
	text    string
	raw     []byte
	offsets []int32 // of a template's numbers
	checked packed.Tag
	life    int32 // of the actor with this id, counted within the block
}

// Load makes d return the events of a block that pass the filter. It checks
// the whole block first, so that reading cannot fail halfway. It does not keep
// the block.
func (d *Decoder) Load(block []byte, filter Filter) error {
	d.order, d.position, d.run, d.envelopes.at = d.order[:0], 0, -1, [envelopeCount]int{}
	d.names, d.nameRefs, d.nextRow = d.names[:0], d.nameRefs[:0], 0
	d.pointers.point(&d.event)
	if filter.Scratch == nil && d.own == nil {
		d.own = new(Scratch)
	}
	d.Scratch = cmp.Or(filter.Scratch, d.own)
	r := &column.Reader{Data: block}
	budget := allowance + expansion*len(block)
	var err error
	if len(block) > 0 && block[0] != 0 {
		err = d.loadVersion1(r, &filter, budget)
	} else {
		err = d.load(r, &filter, budget)
	}
	if err != nil {
		d.order = d.order[:0]
	}
	return err
}

func (d *Decoder) load(r *column.Reader, filter *Filter, budget int) (err error) {
	r.Byte()
	events, numbers := r.Count(MaxEvents), r.Count(MaxSize/8)
	slots, shared := r.Count(events), r.Uint()
	tables := readSection(r)
	var lists [listCount]section
	for i := range lists {
		lists[i] = readSection(r)
		budget -= lists[i].size
	}
	fields, values := readSection(r), readSection(r)
	budget -= cost(events, numbers, tables.size+fields.size+values.size) + slotCost*slots
	if r.Err() != nil || budget < 0 {
		return column.ErrMalformed
	}
	d.tables, err = tables.expand(d.tables)
	if err != nil {
		return err
	}
	r.Data = d.tables
	firstActor := d.readTables(r, filter, slots, budget)
	if r.Err() != nil || !d.mayWant(filter, firstActor) {
		return r.Err()
	}
	for i, list := range lists {
		d.model.lists[i], err = list.expand(d.model.lists[i])
		if err != nil {
			return err
		}
	}
	runs, ok := d.readOrder(events, slots, firstActor)
	if !ok {
		return column.ErrMalformed
	}
	d.fields, err = fields.expand(d.fields)
	if err != nil {
		return err
	}
	r.Data, d.arrivalStep = d.fields, 0
	d.readRuns(r, runs)
	envelopes := &column.Reader{Data: r.Bytes()}
	if r.Err() != nil || filter.Outcome == nil && !d.readEnvelopes(envelopes) {
		return column.ErrMalformed
	}
	return d.readSlots(r, filter, valueSource{values, storageBits, shared}, numbers)
}

// nameList reads a block's names as they are first referred to.
type nameList struct {
	unread column.Reader
	limit  int
}

func (d *Decoder) nextName(list *nameList, r *column.Reader) int32 {
	d.names = append(d.names, name{raw: list.unread.Bytes()})
	if list.unread.Err() != nil || len(d.names) > list.limit {
		r.Fail()
	}
	return int32(len(d.names) - 1)
}

func (d *Decoder) nameRef(list *nameList, r *column.Reader) int32 {
	if id := r.Count(len(d.names)); id > 0 {
		return int32(id - 1)
	}
	return d.nextName(list, r)
}

// readTables returns where the actors start among the names.
func (d *Decoder) readTables(r *column.Reader, filter *Filter, slots, budget int) (firstActor int) {
	names := &nameList{unread: column.Reader{Data: r.Bytes()}, limit: budget / nameCost}
	for range r.Count(names.limit) {
		d.nextName(names, r)
	}
	d.shapes = resize(d.shapes, r.Count(min(slots, budget/slotCost)))
	d.names, d.nameRefs = slices.Grow(d.names, len(d.shapes)), slices.Grow(d.nameRefs, len(d.shapes))
	for i := 0; i < len(d.shapes) && r.Err() == nil; i++ {
		s := &d.shapes[i]
		*s = shape{kind: event.Kind(r.Byte()), mask: r.Uint()}
		s.envelope = s.mask & envelopeMask(s.kind)
		d.readShape(s, names, r, filter)
	}
	firstActor = len(d.names)
	d.ints = resize(d.ints, r.Count(min(slots, names.limit)))
	d.coder.Ints(r, d.ints)
	d.digits, d.names = d.digits[:0], slices.Grow(d.names, len(d.ints))
	for _, id := range d.ints {
		start := len(d.digits)
		d.digits = strconv.AppendUint(d.digits, id, 10)
		d.names = append(d.names, name{raw: d.digits[start:]})
	}
	for range r.Count(min(slots, names.limit)) {
		d.names = append(d.names, name{raw: r.Bytes()})
	}
	if len(d.names) == 0 {
		d.names = append(d.names, name{}) // for an envelope that was never opened
	}
	return firstActor
}

// readShape reads what follows a shape's kind and mask.
func (d *Decoder) readShape(s *shape, names *nameList, r *column.Reader, filter *Filter) {
	s.names = int32(len(d.nameRefs))
	for range bits.OnesCount64(s.mask & nameMask &^ (hasActor | s.envelope)) {
		d.nameRefs = append(d.nameRefs, d.nameRef(names, r))
	}
	if s.mask&hasPath != 0 {
		s.path = d.nameRef(names, r)
	}
	if s.mask&hasRecipients != 0 {
		s.recipients = d.nameRef(names, r)
	}
	s.value = d.readLayout(names, r)
	if s.mask&hasExtras != 0 {
		s.extras = d.readLayout(names, r)
	}
	s.fieldWidth = int32(bits.OnesCount64(s.mask & columnMask &^ s.envelope))
	s.textWidth = int32(bits.OnesCount64(s.mask & textMask))
	if s.extras.form == formWhole {
		s.textWidth++
	}
	if s.kind == 0 || s.kind == event.KindMatch && s.value.form == packed.None || s.kind > maxKind || s.mask&^wholeMask != 0 ||
		s.mask&hasExtras != 0 && s.extras.form != packed.Object && s.extras.form != formWhole {
		r.Fail()
	}
	s.wanted = filter.Kinds&(1<<s.kind) != 0
	s.valued = s.value.form != packed.None && (!filter.NoValues || s.kind == event.KindMatch)
}

func (d *Decoder) readLayout(names *nameList, r *column.Reader) layout {
	l := layout{form: packed.Tag(r.Byte())}
	switch l.form {
	case packed.None, packed.Null, packed.False, packed.True, formWhole:
	case packed.Float:
		l.leaves = 1
	case packed.Vec2:
		l.leaves = 2
	case packed.Vec3:
		l.leaves = 3
	case packed.Array, packed.Object:
		l.template = d.nameRef(names, r)
	default:
		r.Fail()
	}
	return l
}

// countLeaves checks a layout's template, if it has one, and counts its numbers.
func (d *Decoder) countLeaves(l *layout) bool {
	if l.body != "" || l.form != packed.Array && l.form != packed.Object {
		return true
	}
	template := &d.names[l.template]
	ok := template.check(l.form)
	l.leaves, l.body, l.offsets = int32(len(template.offsets)), template.text, template.offsets
	return ok && l.leaves <= maxReadLeaves
}

// mayWant reports whether the tables leave room for a wanted event.
func (d *Decoder) mayWant(filter *Filter, firstActor int) bool {
	named := len(filter.Actors) == 0 || slices.Contains(filter.Actors, "") ||
		slices.ContainsFunc(d.names[firstActor:], func(n name) bool { return n.isAnyOf(filter.Actors) })
	for i := range d.shapes {
		if d.shapes[i].wanted && (named || d.shapes[i].kind == event.KindGap) {
			return true
		}
	}
	return false
}

func (d *Decoder) readRuns(r *column.Reader, count int) {
	for _, runs := range [...]*[]uint64{&d.runTicks, &d.runMicros, &d.runArrivals} {
		*runs = resize(*runs, count)
		d.coder.Ints(r, *runs)
	}
}

// check reports whether the name is a well-formed body of the container.
func (n *name) check(container packed.Tag) bool {
	if n.checked == container {
		return true
	}
	offsets, ok := packed.Numbers(nil, container, n.string())
	if n.checked != packed.None {
		// The empty body serves as both; no body with numbers may.
		return ok && len(offsets)+len(n.offsets) == 0
	}
	n.offsets, n.checked = offsets, container
	return ok
}

// string copies the name once, so an event that is kept does not pin the block.
func (n *name) string() string {
	if len(n.text) != len(n.raw) {
		n.text = string(n.raw)
	}
	return n.text
}

func (n *name) isAnyOf(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id == string(n.raw) })
}
