package column

import (
	"math"
	"slices"

	"github.com/repscope/repscope/replay/internal/packed"
)

// A transform turns numbers into integers that predict well, without loss.
// It fills bits 2 to 6 of a column's first byte.
const (
	asBits    = iota // the 64 bits as they are: integers
	asFloat64        // the same, for floats
	asFloat32        // floats that are exactly float32s
	asPrinted        // float32s that were printed short and read as float64s
	asDecimal        // plus the number of decimals, up to maxDecimals

	maxDecimals = 15
	// mixed, the top bit, says that a column of tags follows.
	mixed = 0x80
)

// Coder writes and reads columns of JSON numbers. It holds only scratch space.
type Coder struct {
	floats, ints []uint64
	tags         []packed.Tag
}

// Append writes a column of numbers, each given as a tag and its bits.
func (c *Coder) Append(b []byte, tags []packed.Tag, values []uint64) []byte {
	if len(values) == 0 {
		return b
	}
	uniform := tags[0] != packed.Uint
	for _, tag := range tags {
		uniform = uniform && tag == tags[0]
	}
	switch {
	case uniform && tags[0] == packed.Int:
		return appendInts(b, asBits<<2, values)
	case uniform:
		transform, ints := c.transform(values)
		return appendInts(b, transform<<2, ints)
	}
	// JavaScript prints 2.0 as 2, so one column often holds both sorts.
	if c.asFloats(tags, values) {
		transform, ints := c.transform(c.floats)
		b = appendInts(b, mixed|transform<<2, ints)
	} else {
		b = appendInts(b, mixed|asBits<<2, values)
	}
	c.ints = c.ints[:0]
	for _, tag := range tags {
		c.ints = append(c.ints, uint64(tag))
	}
	return AppendInts(b, c.ints)
}

// Read fills tags and values from a column that Append wrote.
func (c *Coder) Read(r *Reader, tags []packed.Tag, values []uint64) {
	c.read(r, tags, values, 0, len(values))
}

// read leaves only the range from start to end right.
func (c *Coder) read(r *Reader, tags []packed.Tag, values []uint64, start, end int) {
	if len(values) == 0 {
		return
	}
	mode := r.Byte()
	r.residuals(mode, values)
	transform := (mode &^ mixed) >> 2
	if transform > asDecimal+maxDecimals {
		r.Fail()
		return
	}
	restore(transform, values[start:end])
	if mode&mixed == 0 {
		tag := packed.Float
		if transform == asBits {
			tag = packed.Int
		}
		for i := start; i < end; i++ {
			tags[i] = tag
		}
		return
	}
	c.ints = append(c.ints[:0], values...)
	r.Ints(c.ints)
	for i := start; i < end; i++ {
		if tags[i] = packed.Tag(c.ints[i]); !tags[i].IsNumber() {
			r.Fail()
		} else if tags[i] == packed.Int && transform != asBits {
			values[i] = uint64(int64(math.Float64frombits(values[i])))
		}
	}
}

// ReadOne passes over a column of n numbers, and returns the one at an index.
func (c *Coder) ReadOne(r *Reader, n, index int) (packed.Tag, uint64) {
	c.floats, c.tags = slices.Grow(c.floats[:0], n)[:n], slices.Grow(c.tags[:0], n)[:n]
	c.read(r, c.tags, c.floats, index, index+1)
	return c.tags[index], c.floats[index]
}

func (c *Coder) asFloats(tags []packed.Tag, values []uint64) bool {
	c.floats = c.floats[:0]
	for i, v := range values {
		if n := int64(v); tags[i] == packed.Int && n > -1<<53 && n < 1<<53 {
			v = math.Float64bits(float64(n))
		} else if tags[i] != packed.Float {
			return false
		}
		c.floats = append(c.floats, v)
	}
	return true
}

// transform picks the cheapest transform that gives every float back exactly.
func (c *Coder) transform(values []uint64) (byte, []uint64) {
	if len(c.ints) < len(values) {
		c.ints = append(c.ints[:0], values...)
	}
	ints := c.ints[:len(values)]
	// Past 22 bits a decimal has steps finer than a float32's own.
	if decimals, ok := toDecimal(ints, values, 1<<22); ok {
		return asDecimal + decimals, ints
	}
	if toFloat32(ints, values, false) {
		return asFloat32, ints
	}
	if toFloat32(ints, values, true) {
		return asPrinted, ints
	}
	if decimals, ok := toDecimal(ints, values, 1<<50); ok {
		return asDecimal + decimals, ints
	}
	return asFloat64, values
}

// signed joins a magnitude and a float's sign so that order is kept and
// negative zero survives, as -1.
func signed(magnitude, float uint64) uint64 { return magnitude ^ uint64(int64(float)>>63) }

func unsigned(u uint64) (magnitude, sign uint64) { return u ^ uint64(int64(u)>>63), u & (1 << 63) }

func toDecimal(ints, values []uint64, limit float64) (decimals byte, ok bool) {
	for i := 0; i < len(values); {
		size, scale := math.Abs(math.Float64frombits(values[i])), packed.Pow10(int(decimals))
		scaled := math.RoundToEven(size * scale)
		switch {
		case !(scaled < limit):
			return 0, false
		case scaled/scale == size:
			ints[i] = signed(uint64(int64(scaled)), values[i])
			i++
		case decimals == maxDecimals:
			return 0, false
		default:
			decimals, i = decimals+1, 0
		}
	}
	return decimals, true
}

func toFloat32(ints, values []uint64, printed bool) bool {
	for i, v := range values {
		size := math.Abs(math.Float64frombits(v))
		if !(size <= math.MaxFloat32) {
			return false
		}
		short := float32(size)
		if (printed && shortest(short) != size) || (!printed && float64(short) != size) {
			return false
		}
		ints[i] = signed(uint64(math.Float32bits(short)), v)
	}
	return true
}

func restore(transform byte, values []uint64) {
	if transform <= asFloat64 {
		return
	}
	scale := packed.Pow10(int(max(transform, asDecimal) - asDecimal))
	for i, u := range values {
		magnitude, sign := unsigned(u)
		var size float64
		switch transform {
		case asFloat32:
			size = float64(math.Float32frombits(uint32(magnitude)))
		case asPrinted:
			size = shortest(math.Float32frombits(uint32(magnitude)))
		default:
			size = float64(int64(magnitude)) / scale
		}
		values[i] = math.Float64bits(size) | sign
	}
}

// shortest returns the float64 of the shortest decimal that reads back as f.
// The encoder checks each result, so this need only be the same on every
// machine: each step is one correctly rounded IEEE operation.
func shortest(f float32) float64 {
	exponent := int(math.Float32bits(f)>>23) - 127
	first := 4 - exponent*1233>>12 // decimals for five or six digits; 1233/4096 is log10(2)
	for decimals := max(first, 0); decimals <= min(first+4, packed.MaxPow10); decimals++ {
		scale := packed.Pow10(decimals)
		if d := math.RoundToEven(float64(f)*scale) / scale; float32(d) == f {
			return d
		}
	}
	return float64(f)
}
