// Package block codes a run of one peer's events as columns.
//
// Events that differ only in their numbers and free text share a slot: "a set
// of actor 7's Location to an {x,y,z}". Slots that differ only in their actor
// share a shape. A block lists its shapes and actors, the order in which the
// slots occur, and a column for each number of each slot. So a reader decodes
// only the slots it wants, and each column is one smooth series.
//
//	block  = 0, events, numbers, slots, shared, section(tables), section(order) * 4, section(fields), section(values), padding
//	tables = names, shapes, actors
//	fields = runs, envelopes, and each slot's fields
//	values = each slot's values
//
// docs/file-format.md has the details, which recordings depend on for good.
package block

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
)

// A shape's mask says which fields its events have, a bit each, in this order.
// No bit will be added: later fields are extras.
const (
	nameCount    = 14 // in the shape
	integerCount = 5  // a column each
	floatCount   = 5  // a column each
	textCount    = 3  // a list each
	counterCount = 2  // the first texts again, when they are whole numbers: a column each

	firstInteger = nameCount
	firstFloat   = firstInteger + integerCount
	firstText    = firstFloat + floatCount
	firstCounter = firstText + textCount + 6

	hasActor = 1 << 0
	hasProp  = 1 << 1
	hasTo    = 1 << 2
	hasFrom  = 1 << 4
	hasSeq   = 1 << (firstInteger + 1)
	hasOf    = 1 << (firstInteger + 2)

	hasPath       = 1 << (firstText + textCount)
	hasRecipients = hasPath << 1
	hasReliable   = hasPath << 2
	isReliable    = hasPath << 3
	isApplied     = hasPath << 4
	hasExtras     = hasPath << 5

	nameMask    = 1<<nameCount - 1
	integerMask = (1<<integerCount - 1) << firstInteger
	floatMask   = (1<<floatCount - 1) << firstFloat
	textMask    = (1<<textCount - 1) << firstText
	counterMask = (1<<counterCount - 1) << firstCounter
	columnMask  = integerMask | floatMask | counterMask
	wholeMask   = 1<<(firstCounter+counterCount) - 1
)

// The items of one packet have the same to, from, seq and of: their envelope.
// These fields are stored when they change, and are no part of a slot.
const (
	envelopeTo = iota
	envelopeFrom
	envelopeSeq
	envelopeOf
	envelopeCount
)

const envelopeFields = hasTo | hasFrom | hasSeq | hasOf

var envelopeBits = [envelopeCount]uint64{hasTo, hasFrom, hasSeq, hasOf}

// envelopeMask returns the fields that a kind of event keeps in its envelope.
func envelopeMask(kind event.Kind) uint64 {
	if kind == event.KindSend || kind == event.KindApply {
		return envelopeFields
	}
	return 0
}

// An entry in the order is an event's slot, shifted by flagBits, and its flags.
const (
	startsRun      = 1 << iota // its stamp is not that of the event before
	newEnvelope                // the fields of its envelope take their next values
	superseded                 // never stored: a later write replaces it
	flagBits       = iota
	storedFlagBits = 2
	flagMask       = 1<<flagBits - 1
)

// Where a slot's values are.
const (
	storedPlain    = iota // a row an event
	storedDistinct        // a row for each change, and an index an event
	storedShared          // an index an event, into a series of the shared values
	storageBits    = 2
)

// fields points at an event's fields, in mask order.
type fields struct {
	names    [nameCount]*string
	integers [integerCount]*event.Opt[int64]
	floats   [floatCount]*event.Opt[float64]
	texts    [textCount]*string
}

func (f *fields) point(e *event.Event) {
	f.names = [...]*string{&e.Actor, &e.Prop, &e.To, &e.RPC, &e.From, &e.What, &e.Reason,
		&e.Client, &e.Class, &e.Name, &e.Role, &e.RemoteRole, &e.Owner, &e.CallKind}
	f.integers = [...]*event.Opt[int64]{&e.Bits, &e.Seq, &e.Of, &e.Queue, &e.Count}
	f.floats = [...]*event.Opt[float64]{&e.Dur, &e.RTT, &e.Budget, &e.UpdateHz, &e.Priority}
	f.texts = [...]*string{&e.ID, &e.By, &e.Text}
}

// A form says how a shape's values, or its extras, are kept. Most forms are a packed.Tag:
// None, Null, False and True need nothing more; Float is any number, in a
// column; Vec2 and Vec3 have a column an axis; Array and Object have a
// template and a column for each number in it.
const (
	// formWhole keeps each value whole: strings, big numbers, and containers
	// with more than maxLeaves numbers or maxTemplate bytes.
	formWhole = 0xff

	maxLeaves   = 256
	maxTemplate = 8 << 10
	// maxReadLeaves is more than any writer has put in a template, and keeps a row's width in 16 bits.
	maxReadLeaves = 8 << 10
)

// Limits on what one block holds.
const (
	// MaxEvents bounds a block's events.
	MaxEvents = 1 << 20
	// MaxSize bounds Encoder.Size. The densest line of 16 MiB packs to 72 MiB.
	MaxSize = 128 << 20

	// A block's counts and lengths may claim this many bytes of memory for
	// each byte that it has, so a few forged bytes cannot claim gigabytes.
	// The encoder pads a block that compresses better than that.
	expansion  = 1024
	allowance  = 1 << 20
	eventCost  = 40 // its place in the order, and at worst a run
	numberCost = 9
	slotCost   = 160
	nameCost   = 48
)

var compressor = sync.OnceValue(func() *zstd.Encoder {
	z, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedDefault), zstd.WithEncoderCRC(false),
		zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	if err != nil {
		panic(err) // the options are constants
	}
	return z
})

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	z, err := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(2*MaxSize))
	if err != nil {
		panic(err) // the options are constants
	}
	return z
})

// pad lengthens the block at b[start:] until it may claim that much memory.
func pad(b []byte, start, claim int) []byte {
	short := (claim-allowance)/expansion + 1 - (len(b) - start)
	return append(b, make([]byte, max(short, 0))...)
}

func cost(events, numbers, plain int) int { return eventCost*events + numberCost*numbers + plain }

// section is compressed bytes with their size when plain.
type section struct {
	size int
	data []byte
}

func readSection(r *column.Reader) section { return section{r.Count(2 * MaxSize), r.Bytes()} }

func appendSection(b, plain []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(plain)))
	return prefixLength(compressor().EncodeAll(plain, b), len(b))
}

func (s section) expand(buf []byte) ([]byte, error) {
	if s.size == 0 {
		return buf[:0], nil
	}
	const slack = 16 // lets zstd use its fast copies
	plain, err := decompressor().DecodeAll(s.data, resize(buf, s.size+slack)[:0])
	if err != nil || len(plain) != s.size {
		return nil, fmt.Errorf("%w: a section does not decompress", column.ErrMalformed)
	}
	return plain, nil
}

// prefixLength puts the length of b[start:] in front of it.
func prefixLength(b []byte, start int) []byte {
	var buf [binary.MaxVarintLen64]byte
	length := binary.AppendUvarint(buf[:0], uint64(len(b)-start))
	b = append(b, length...)
	copy(b[start+len(length):], b[start:])
	copy(b[start:], length)
	return b
}

// resize returns a slice of n elements, of any content, reusing s if it can.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
