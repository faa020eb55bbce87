package replica

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/space"
)

// Value is a property's or an argument's value. Its [Type] gives it meaning.
type Value struct {
	x, y float64
	text string
}

// same is ==, except that NaN is itself.
func (v Value) same(w Value) bool {
	return (v.x == w.x || math.IsNaN(v.x) && math.IsNaN(w.x)) &&
		(v.y == w.y || math.IsNaN(v.y) && math.IsNaN(w.y)) && v.text == w.text
}

// ID names an actor on every peer. Ids are never used again, and 0 is no actor.
type ID uint32

func (id ID) String() string { return strconv.FormatUint(uint64(id), 10) }

// Type says how a Go value travels in a packet and how it is recorded.
type Type[T any] struct {
	codec  codec
	wrap   func(T) Value
	unwrap func(Value) T
}

// Bool is one bit.
func Bool() Type[bool] {
	return Type[bool]{codec{form: formBool}, func(b bool) Value {
		if b {
			return Value{x: 1}
		}
		return Value{}
	}, func(v Value) bool { return v.x != 0 }}
}

func whole[T ~int | ~uint32](c codec) Type[T] {
	return Type[T]{c, func(n T) Value { return Value{x: float64(n)} }, func(v Value) T { return T(v.x) }}
}

func number(c codec) Type[float64] {
	return Type[float64]{c, func(f float64) Value { return Value{x: f} }, func(v Value) float64 { return v.x }}
}

// Int is a whole number, in a byte for each seven bits it needs.
func Int() Type[int] { return whole[int](codec{form: formInt, scale: 1}) }

// Enum is an index into names, and is recorded as the name.
func Enum[T ~int](names ...string) Type[T] { return whole[T](codec{form: formEnum, names: names}) }

// Ref refers to an actor.
func Ref() Type[ID] { return whole[ID](codec{form: formRef}) }

// Float travels as a float32.
func Float() Type[float64] { return number(codec{form: formFloat}) }

// Fixed travels rounded to 1/scale.
func Fixed(scale float64) Type[float64] { return number(codec{form: formFixed, scale: scale}) }

// Vector travels with each axis rounded to 1/scale.
func Vector(scale float64) Type[space.Vec] {
	return Type[space.Vec]{codec{form: formVector, scale: scale},
		func(p space.Vec) Value { return Value{x: p.X, y: p.Y} }, Value.vec}
}

func (v Value) vec() space.Vec { return space.Vec{X: v.x, Y: v.y} }

// Text travels cut to [link.MaxText] bytes.
func Text() Type[string] {
	return Type[string]{codec{form: formText}, func(s string) Value { return Value{text: s} }, func(v Value) string { return v.text }}
}

type form uint8

const (
	formBool form = iota
	formInt
	formEnum
	formRef
	formFloat
	formFixed
	formVector
	formText
)

// maxSteps keeps a rounded number exact in a float64, and within seven bytes.
const maxSteps = 1 << 47

type codec struct {
	form  form
	scale float64
	names []string
}

// indexBits returns the bits needed to tell n things apart.
func indexBits(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func steps(x, scale float64) int64 {
	if math.IsNaN(x) {
		return 0
	}
	return int64(min(max(math.Round(x*scale), -maxSteps), maxSteps))
}

func round(x, scale float64) float64 { return float64(steps(x, scale)) / scale }

// quantise returns v as the other side will read it.
func (c *codec) quantise(v Value) Value {
	switch c.form {
	case formFloat:
		v.x = float64(float32(v.x))
	case formInt, formFixed, formVector:
		v.x, v.y = round(v.x, c.scale), round(v.y, c.scale)
	case formText:
		v.text = v.text[:min(len(v.text), link.MaxText)]
	}
	return v
}

func (c *codec) maxBits() int {
	switch c.form {
	case formText:
		return 8 + 8*link.MaxText
	case formVector:
		return 2 * 56
	}
	return 56
}

// write takes a quantised value.
func (c *codec) write(w *link.Writer, v Value) {
	switch c.form {
	case formBool:
		w.Bool(v.x != 0)
	case formEnum:
		w.Uint(uint64(v.x), indexBits(len(c.names)))
	case formRef:
		w.Uvarint(uint64(v.x))
	case formFloat:
		w.Uint(uint64(math.Float32bits(float32(v.x))), 32)
	case formInt, formFixed:
		w.Varint(steps(v.x, c.scale))
	case formVector:
		w.Varint(steps(v.x, c.scale))
		w.Varint(steps(v.y, c.scale))
	case formText:
		w.Text(v.text)
	}
}

func (c *codec) read(r *link.Reader) Value {
	switch c.form {
	case formBool:
		return Value{x: float64(r.Uint(1))}
	case formEnum:
		return Value{x: float64(readIndex(r, len(c.names)))}
	case formRef:
		return Value{x: float64(readID(r))}
	case formFloat:
		return Value{x: float64(math.Float32frombits(uint32(r.Uint(32))))}
	case formInt, formFixed:
		return Value{x: c.readSteps(r)}
	case formVector:
		return Value{x: c.readSteps(r), y: c.readSteps(r)}
	}
	return Value{text: r.Text()}
}

func (c *codec) readSteps(r *link.Reader) float64 {
	n := r.Varint()
	if n < -maxSteps || n > maxSteps {
		r.Fail()
	}
	return float64(n) / c.scale
}

// readIndex fails, and returns 0, unless it reads a number below n.
func readIndex(r *link.Reader, n int) int {
	if i := int(r.Uint(indexBits(n))); i < n {
		return i
	}
	r.Fail()
	return 0
}

func readID(r *link.Reader) ID {
	n := r.Uvarint()
	if n > math.MaxUint32 {
		r.Fail()
	}
	return ID(n)
}

// record returns v as events show it.
func (c *codec) record(v Value) event.Value {
	switch c.form {
	case formBool:
		return event.Bool(v.x != 0)
	case formInt:
		return event.Int(int64(v.x))
	case formEnum:
		return event.String(c.names[int(v.x)])
	case formRef:
		if v.x == 0 {
			return event.Null()
		}
		return event.Ref(ID(v.x).String())
	case formVector:
		return event.Vec2(v.x, v.y)
	case formText:
		return event.String(v.text)
	}
	return event.Float(v.x)
}
