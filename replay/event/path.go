package event

import "github.com/repscope/repscope/replay/internal/packed"

// At returns the part of v that path names, or the absent value. A path is an
// array of keys and indexes; an absent or empty path names all of v.
func (v Value) At(path Value) Value {
	for _, step := range path.Elements() {
		if i, ok := step.Int(); ok && v.Type() == TypeArray {
			v = v.Index(int(i))
		} else {
			key, _ := step.id()
			v = v.Field(key)
		}
	}
	return v
}

// With returns v with the part that path names replaced. Missing containers
// are made, and an array too short is padded with nulls. An absent part
// removes what is there, and later elements of an array move down.
func (v Value) With(path, part Value) Value {
	if path.Type() != TypeArray || path.raw().Text() == "" {
		return part
	}
	if part.IsZero() && v.At(path).IsZero() {
		return v
	}
	first, rest := packed.Next(path.raw().Text())
	step, tail := Value(first), Value(packed.Text(packed.Array, rest))
	// An integer step into an object is a key: maps keyed by id are common.
	if i, ok := step.Int(); ok && i >= 0 && i <= maxIndex && v.Type() != TypeObject {
		return v.withElement(int(i), tail, part)
	}
	key, _ := step.id()
	return v.withMember(key, tail, part)
}

func (v Value) withElement(index int, tail, part Value) Value {
	body := make([]byte, 0, len(v.raw().Text())+32)
	n := 0
	for i, element := range v.Elements() {
		n++
		if i == index {
			element = element.With(tail, part)
		}
		if !element.IsZero() {
			body = packed.Append(body, element.raw())
		}
	}
	if index >= n {
		for range index - n {
			body = packed.Append(body, Null().raw())
		}
		body = packed.Append(body, Value{}.With(tail, part).raw())
	}
	return Value(packed.Text(packed.Array, string(body)))
}

func (v Value) withMember(key string, tail, part Value) Value {
	body := make([]byte, 0, len(v.raw().Text())+len(key)+32)
	found := false
	for k, member := range v.Members() {
		if k == key {
			found, member = true, member.With(tail, part)
		}
		if !member.IsZero() {
			body = packed.Append(packed.AppendKey(body, k), member.raw())
		}
	}
	if !found {
		body = packed.Append(packed.AppendKey(body, key), Value{}.With(tail, part).raw())
	}
	return Value(packed.Text(packed.Object, string(body)))
}
