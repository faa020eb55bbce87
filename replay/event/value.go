package event

import (
	"iter"
	"math"
	"strconv"

	"github.com/repscope/repscope/replay/internal/packed"
)

// Value is any JSON value, held exactly: integers stay integers, floats keep
// every digit, and objects keep their key order. It is immutable, so it may be
// kept and shared freely. The zero Value is absent, which is not null.
//
// Compare values with [Value.Equal], not ==.
type Value packed.Value

// Type is the JSON type of a [Value].
type Type uint8

// The types of value.
const (
	TypeAbsent Type = iota
	TypeNull
	TypeBool
	TypeNumber
	TypeString
	TypeArray
	TypeObject
)

// Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value Value
}

// Null returns the JSON null.
func Null() Value { return Value(packed.Scalar(packed.Null, 0)) }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value(packed.Scalar(packed.True, 0))
	}
	return Value(packed.Scalar(packed.False, 0))
}

// Int returns an integer.
func Int(n int64) Value { return Value(packed.Scalar(packed.Int, uint64(n))) }

// Uint returns an unsigned integer.
func Uint(n uint64) Value {
	if n <= math.MaxInt64 {
		return Int(int64(n))
	}
	return Value(packed.Scalar(packed.Uint, n))
}

// Float returns a float, which may be NaN or infinite.
func Float(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return Value(packed.Scalar(packed.Float, math.Float64bits(f)))
}

// String returns a string.
func String(s string) Value { return Value(packed.Text(packed.String, s)) }

// Vec2 returns the object {"x":x,"y":y} without allocating.
func Vec2(x, y float64) Value { return Value(packed.Vector(packed.Vec2, x, y, 0)) }

// Vec3 returns the object {"x":x,"y":y,"z":z} without allocating.
func Vec3(x, y, z float64) Value { return Value(packed.Vector(packed.Vec3, x, y, z)) }

// Array returns an array. An absent element becomes null.
func Array(elements ...Value) Value {
	body := make([]byte, 0, 128)
	for _, v := range elements {
		body = packed.Append(body, v.raw())
	}
	return Value(packed.Text(packed.Array, string(body)))
}

// Object returns an object. A member whose value is absent is left out.
func Object(members ...Member) Value {
	body := make([]byte, 0, 256)
	for _, m := range members {
		if !m.Value.IsZero() {
			body = packed.Append(packed.AppendKey(body, m.Key), m.Value.raw())
		}
	}
	return Value(packed.Text(packed.Object, string(body)))
}

const refKey = "$actor"

// Ref returns a reference to an actor, {"$actor": id}.
func Ref(actor string) Value {
	if n, ok := integerID(actor); ok {
		return Object(Member{refKey, Int(n)})
	}
	return Object(Member{refKey, String(actor)})
}

func (v Value) raw() packed.Value { return packed.Value(v) }

// tag is raw().Tag(), without a copy of the value.
func (v *Value) tag() packed.Tag { return packed.TagOf((*packed.Value)(v)) }

// Type returns v's type.
func (v Value) Type() Type {
	switch v.tag() {
	case packed.None:
		return TypeAbsent
	case packed.Null:
		return TypeNull
	case packed.False, packed.True:
		return TypeBool
	case packed.Int, packed.Uint, packed.Float, packed.Big:
		return TypeNumber
	case packed.String:
		return TypeString
	case packed.Array:
		return TypeArray
	}
	return TypeObject
}

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.tag() == packed.None }

// Bool returns v's truth, and whether v is a boolean.
func (v Value) Bool() (value, ok bool) {
	return v.tag() == packed.True, v.Type() == TypeBool
}

// Int returns v if it was written as an integer and fits an int64.
func (v Value) Int() (int64, bool) {
	if v.tag() != packed.Int {
		return 0, false
	}
	bits, _, _ := (*packed.Value)(&v).Numbers()
	return int64(bits), true
}

// Float returns the float64 nearest to v, if v is a number of any sort.
func (v Value) Float() (float64, bool) {
	switch bits, _, _ := (*packed.Value)(&v).Numbers(); v.tag() {
	case packed.Float:
		return math.Float64frombits(bits), true
	case packed.Int:
		return float64(int64(bits)), true
	case packed.Uint:
		return float64(bits), true
	case packed.Big:
		f, _ := strconv.ParseFloat(v.raw().Text(), 64) // out of range gives an infinity
		return f, true
	}
	return 0, false
}

// Text returns v's text if v is a string.
func (v Value) Text() (string, bool) {
	if v.tag() != packed.String {
		return "", false
	}
	return v.raw().Text(), true
}

// Ref returns the actor's id if v is a reference to one.
func (v Value) Ref() (actor string, ok bool) {
	if v.tag() != packed.Object || v.raw().Text() == "" {
		return "", false
	}
	key, rest := packed.NextKey(v.raw().Text())
	if key != refKey {
		return "", false
	}
	id, rest := packed.Next(rest)
	if rest != "" {
		return "", false
	}
	return Value(id).id()
}

// id returns a string or whole number as the id it names.
func (v Value) id() (string, bool) {
	switch r := v.raw(); r.Tag() {
	case packed.String, packed.Big:
		return r.Text(), true
	case packed.Uint:
		return strconv.FormatUint(r.Bits(), 10), true
	}
	if n, ok := v.whole(); ok {
		return strconv.FormatInt(n, 10), true
	}
	return "", false
}

// whole returns an integer, or a float that is exactly one.
func (v Value) whole() (int64, bool) {
	if v.tag() != packed.Float {
		return v.Int()
	}
	f, _ := v.Float()
	if f != math.Trunc(f) || f < -1<<63 || f >= 1<<63 {
		return 0, false
	}
	return int64(f), true
}

// Len returns the number of elements or members, and 0 for other types.
func (v Value) Len() int {
	n := 0
	for range v.Elements() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Elements yields an array's elements, and nothing for other types.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.tag() != packed.Array {
			return
		}
		for i, body := 0, v.raw().Text(); body != ""; i++ {
			var item packed.Value
			if item, body = packed.Next(body); !yield(i, Value(item)) {
				return
			}
		}
	}
}

// Members yields an object's members in order, and nothing for other types.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		axes, n := v.raw().Axes()
		for i := range n {
			if !yield(packed.AxisName(i), Value(packed.Scalar(packed.Float, axes[i]))) {
				return
			}
		}
		if v.tag() != packed.Object {
			return
		}
		for body := v.raw().Text(); body != ""; {
			key, rest := packed.NextKey(body)
			var item packed.Value
			if item, body = packed.Next(rest); !yield(key, Value(item)) {
				return
			}
		}
	}
}

// Index returns an array's i-th element, or the absent value.
func (v Value) Index(i int) Value {
	for j, element := range v.Elements() {
		if j == i {
			return element
		}
	}
	return Value{}
}

// Field returns an object's member, or the absent value. Where a key is
// repeated the last one counts.
func (v Value) Field(key string) Value {
	var found Value
	for k, member := range v.Members() {
		if k == key {
			found = member
		}
	}
	return found
}
