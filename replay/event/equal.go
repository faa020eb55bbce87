package event

import (
	"math"

	"github.com/repscope/repscope/replay/internal/packed"
)

// Equal reports whether v and w mean the same: 1 equals 1.0, NaN equals NaN,
// key order does not matter, and references to 7 and "7" are one.
func (v Value) Equal(w Value) bool {
	if v == w {
		return true
	}
	if v.Type() != w.Type() {
		return false
	}
	switch v.Type() {
	case TypeNumber:
		return equalNumbers(v, w)
	case TypeArray:
		a, b := v.raw().Text(), w.raw().Text()
		for a != "" && b != "" {
			var x, y packed.Value
			x, a = packed.Next(a)
			y, b = packed.Next(b)
			if !Value(x).Equal(Value(y)) {
				return false
			}
		}
		return a == b
	case TypeObject:
		return equalObjects(v, w)
	}
	return false
}

func equalNumbers(v, w Value) bool {
	x, _ := v.Float()
	y, _ := w.Float()
	if x != y {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	if w.tag() == packed.Float {
		v, w = w, v
	}
	// Distinct integers can round to one float, so only a float may match.
	if v.tag() != packed.Float {
		return false
	}
	switch w.tag() {
	case packed.Int:
		n, ok := v.whole()
		return ok && n == int64(w.raw().Bits())
	case packed.Uint:
		return x < 1<<64 && uint64(x) == w.raw().Bits()
	}
	return w.tag() == packed.Float
}

func equalObjects(v, w Value) bool {
	if a, ok := v.Ref(); ok {
		b, ok := w.Ref()
		return ok && a == b
	}
	if v.tag() != packed.Object || w.tag() != packed.Object {
		for key, member := range v.Members() {
			if !member.Equal(w.Field(key)) {
				return false
			}
		}
		return v.Len() == w.Len()
	}
	// Keys nearly always come in one order: walk both until they part.
	a, b := v.raw().Text(), w.raw().Text()
	for a != "" && b != "" {
		keyA, restA := packed.NextKey(a)
		keyB, restB := packed.NextKey(b)
		if keyA != keyB {
			return equalUnordered(a, b)
		}
		var x, y packed.Value
		x, a = packed.Next(restA)
		y, b = packed.Next(restB)
		if !Value(x).Equal(Value(y)) {
			return false
		}
	}
	return a == b
}

func equalUnordered(a, b string) bool {
	index := func(body string) map[string]Value {
		members := map[string]Value{}
		for key, member := range Value(packed.Text(packed.Object, body)).Members() {
			members[key] = member
		}
		return members
	}
	x, y := index(a), index(b)
	for key, member := range x {
		if !member.Equal(y[key]) {
			return false
		}
	}
	return len(x) == len(y)
}
