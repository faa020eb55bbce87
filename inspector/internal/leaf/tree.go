package leaf

import (
	"slices"
	"strconv"

	"github.com/repscope/repscope/replay/event"
)

// Tree is a value whose parts can be read and written at the cost of their
// paths, where [event.Value.With] costs the whole. The zero Tree is absent.
type Tree struct {
	gist  Gist
	parts *parts      // nil until a part is read or written
	value event.Value // out of date while parts.changed
}

// Gist returns the whole value's.
func (t *Tree) Gist() Gist { return t.gist }

// parts are the elements of an array, or the members of an object.
type parts struct {
	items   []Tree
	keys    []string       // by item; a removed member keeps its place, with no value
	index   map[string]int // by key; nil for an array
	changed bool
}

// Set replaces the whole value.
func (t *Tree) Set(v event.Value) {
	t.value, t.parts, t.gist = v, nil, GistOf(&v)
}

// Swap is Set for a value with its gist. It puts the value before in old, and reports whether the two differ.
func (t *Tree) Swap(v *event.Value, gist Gist, old *event.Value) bool {
	if t.parts != nil {
		t.pack()
	}
	equal, sure := gist.Equal(t.gist)
	*old = t.value
	t.value = *v
	t.gist, t.parts = gist, nil
	return !equal && sure || !sure && !old.Equal(*v)
}

// Equal reports whether the whole value equals v, which has this gist.
func (t *Tree) Equal(v *event.Value, gist Gist) bool {
	equal, sure := t.gist.Equal(gist)
	return equal && sure || !sure && t.Value().Equal(*v)
}

// IsZero reports whether the value is absent.
func (t *Tree) IsZero() bool { return t.value.IsZero() }

// Value returns the whole value. After a write to a part, that costs its size once.
func (t *Tree) Value() event.Value {
	if t.parts != nil {
		t.pack()
	}
	return t.value
}

func (t *Tree) pack() {
	p := t.parts
	if !p.changed {
		return
	}
	p.changed = false
	if p.index == nil {
		elements := make([]event.Value, len(p.items))
		for i := range p.items {
			elements[i] = p.items[i].Value()
		}
		t.value = event.Array(elements...)
		return
	}
	members := make([]event.Member, len(p.items))
	for i := range p.items {
		members[i] = event.Member{Key: p.keys[i], Value: p.items[i].Value()}
	}
	t.value = event.Object(members...)
}

// open takes a container apart. It returns nil for any other value.
func (t *Tree) open() *parts {
	if t.parts != nil || t.value.Type() != event.TypeArray && t.value.Type() != event.TypeObject {
		return t.parts
	}
	t.parts = &parts{}
	if t.value.Type() == event.TypeObject {
		t.parts.index = map[string]int{}
	}
	for _, v := range t.value.Elements() {
		t.parts.add("", v)
	}
	for key, v := range t.value.Members() {
		t.parts.add(key, v)
	}
	return t.parts
}

func (p *parts) add(key string, v event.Value) {
	if p.index != nil {
		p.index[key], p.keys = len(p.items), append(p.keys, key)
	}
	p.items = append(p.items, Tree{value: v})
}

// find returns the place of a key or index. It accepts nil.
func (p *parts) find(key string) (int, bool) {
	if p == nil {
		return 0, false
	}
	if p.index != nil {
		i, ok := p.index[key]
		return i, ok
	}
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && i < len(p.items)
}

// At returns the part that path leads to, or the absent value.
func (t *Tree) At(path Path) event.Value {
	for _, key := range path {
		i, ok := t.open().find(key)
		if !ok {
			return event.Value{}
		}
		t = &t.parts.items[i]
	}
	return t.Value()
}

// Write does what [event.Value.With] does. It returns the part outside which
// nothing changed, and what that held. The part is the path's own, unless the write
// made a container, padded an array or moved its elements.
func (t *Tree) Write(path, v event.Value) (_ Path, old event.Value) {
	var steps []event.Value
	for _, step := range path.Elements() {
		steps = append(steps, step)
	}
	keys := PathOf(path)
	if v.IsZero() && t.At(keys).IsZero() {
		return keys, old
	}
	var p *parts
	t.gist = Gist{}
	for depth, step := range steps {
		p = t.open()
		i, found := p.find(keys[depth])
		n, integer := step.Int()
		removes := depth == len(steps)-1 && v.IsZero()
		switch {
		case p == nil || p.index == nil && (!integer || n != int64(len(p.items)) && (!found || removes)):
			old = t.Value()
			t.Set(old.With(event.Array(steps[depth:]...), v))
			return append(Path(nil), keys[:depth]...), old
		case !found:
			p.changed = true
			p.add(keys[depth], event.Value{}.With(event.Array(steps[depth+1:]...), v))
			return keys[:depth+1], old
		}
		p.changed, t = true, &p.items[i]
	}
	old = t.Value()
	t.Set(v)
	if p != nil && v.IsZero() {
		p.remove(keys[len(keys)-1])
	}
	return keys, old
}

// remove forgets an object's member, and closes the holes once they are half of it.
func (p *parts) remove(key string) {
	delete(p.index, key)
	if len(p.items) < 2*len(p.index)+8 {
		return
	}
	items, keys := p.items, p.keys
	p.items, p.keys = nil, nil
	for i := range items {
		if !items[i].IsZero() {
			p.index[keys[i]] = len(p.items)
			p.items, p.keys = append(p.items, items[i]), append(p.keys, keys[i])
		}
	}
}

// Put is Write for a path that Write returned, on a value that has its containers.
func (t *Tree) Put(path Path, v event.Value) {
	steps, at := make([]event.Value, len(path)), t
	for depth, key := range path {
		steps[depth] = event.String(key)
		p := at.open()
		i, found := p.find(key)
		if p != nil && p.index == nil && (found || i > 0 || key == "0") {
			steps[depth] = event.Int(int64(i))
		}
		at = &Tree{}
		if found {
			at = &p.items[i]
		}
	}
	t.Write(event.Array(steps...), v)
}

// Join returns p followed by more, in memory of its own.
func (p Path) Join(more Path) Path { return slices.Concat(p, more) }
