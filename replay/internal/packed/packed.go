// Package packed holds a JSON value in memory without a tree of pointers.
//
// A scalar or a vector lives in the Value itself. An array or object is one
// immutable string, its body, so parts of it are substrings:
//
//	item   = tag, then by tag:
//	         Null, False, True          nothing
//	         Int, Uint, Float           8 bytes, little-endian
//	         String, Big, Array, Object 4-byte little-endian length, then the bytes
//	array  = item*
//	object = (uvarint key length, key, item)*
//
// Recordings store bodies, so tags and layout are part of the file format.
package packed

import (
	"encoding/binary"
	"math"
)

// Tag is the type of a Value.
type Tag uint8

// The tags. Vec2 and Vec3 never appear inside a body: there they are objects.
const (
	None Tag = iota
	Null
	False
	True
	Int
	Uint // above math.MaxInt64
	Float
	String
	Array
	Object
	Big // a number beyond 64 bits, kept as its text
	Vec2
	Vec3
)

// IsNumber reports whether t is followed by eight bytes.
func (t Tag) IsNumber() bool { return t-Int <= Float-Int }

// Value is an immutable JSON value. The zero Value is absent.
type Value struct {
	tag  Tag
	nums [3]uint64
	text string
}

// Scalar returns a value with no text: a literal or a number.
func Scalar(t Tag, bits uint64) Value { return Value{tag: t, nums: [3]uint64{bits}} }

// Text returns a string, a big number, or a container with the given body.
func Text(t Tag, text string) Value { return Value{tag: t, text: text} }

// Vector returns a Vec2 or Vec3.
func Vector(t Tag, x, y, z float64) Value {
	return Value{tag: t, nums: [3]uint64{math.Float64bits(x), math.Float64bits(y), math.Float64bits(z)}}
}

// SetNumbers makes v a value with no text. Unlike an assignment, it copies nothing.
func (v *Value) SetNumbers(t Tag, x, y, z uint64) {
	v.tag, v.nums[0], v.nums[1], v.nums[2], v.text = t, x, y, z, ""
}

// Numbers returns the bits of a number, or of a vector's components.
func (v *Value) Numbers() (x, y, z uint64) { return v.nums[0], v.nums[1], v.nums[2] }

// Tag returns v's type.
func (v Value) Tag() Tag { return v.tag }

// TagOf is [Value.Tag] for a value that is not to be copied.
func TagOf(v *Value) Tag { return v.tag }

// Bits returns a number's 64 bits.
func (v Value) Bits() uint64 { return v.nums[0] }

// Text returns a string's text or a container's body.
func (v Value) Text() string { return v.text }

// Axes returns a vector's components as float bits, and how many there are.
func (v Value) Axes() ([3]uint64, int) {
	switch v.tag {
	case Vec2:
		return v.nums, 2
	case Vec3:
		return v.nums, 3
	}
	return v.nums, 0
}

// AxisName returns the key of a vector's i-th component.
func AxisName(i int) string { return "xyz"[i : i+1] }

// HeaderSize is the size of a tag and a length.
const HeaderSize = 5

// Append adds v to a body. An absent value is added as null.
func Append(b []byte, v Value) []byte {
	switch v.tag {
	case None, Null:
		return append(b, byte(Null))
	case False, True:
		return append(b, byte(v.tag))
	case Int, Uint, Float:
		return AppendNumber(b, v.tag, v.nums[0])
	case Vec2, Vec3:
		b, start := Begin(b, Object)
		axes, n := v.Axes()
		for i := range n {
			b = AppendNumber(AppendKey(b, AxisName(i)), Float, axes[i])
		}
		return End(b, start)
	}
	b, start := Begin(b, v.tag)
	return End(append(b, v.text...), start)
}

// AppendNumber adds a number to a body.
func AppendNumber(b []byte, t Tag, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(b, byte(t)), bits)
}

// AppendKey adds a key to an object's body; its item must follow.
func AppendKey[S string | []byte](b []byte, key S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(key))), key...)
}

// Begin opens an item that has a length. Pass start to End after its bytes.
func Begin(b []byte, t Tag) (_ []byte, start int) {
	return append(b, byte(t), 0, 0, 0, 0), len(b) + HeaderSize
}

// End closes the item that Begin opened.
func End(b []byte, start int) []byte {
	binary.LittleEndian.PutUint32(b[start-4:], uint32(len(b)-start))
	return b
}

// Next splits the first item off a well-formed body.
func Next(body string) (v Value, rest string) {
	t := Tag(body[0])
	switch {
	case t <= True:
		return Value{tag: t}, body[1:]
	case t <= Float:
		return Scalar(t, Uint64(body[1:])), body[9:]
	}
	end := HeaderSize + length(body)
	return Text(t, body[HeaderSize:end]), body[end:]
}

// NextKey splits the first key off a well-formed object's body.
func NextKey(body string) (key, rest string) {
	n, size := uint64(body[0]), 1
	if n >= 0x80 {
		n, size = binary.Uvarint([]byte(body[:min(len(body), binary.MaxVarintLen32)]))
	}
	return body[size : size+int(n)], body[size+int(n):]
}

// Uint64 reads eight little-endian bytes.
func Uint64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func length(item string) int {
	return int(uint32(item[1]) | uint32(item[2])<<8 | uint32(item[3])<<16 | uint32(item[4])<<24)
}

// MaxPow10 is the highest power of ten that a float64 holds exactly.
const MaxPow10 = 22

var powers = [MaxPow10 + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// Pow10 returns 10 to the n, exactly, for n from 0 to MaxPow10.
func Pow10(n int) float64 { return powers[n] }
