package match

import "unsafe"

// A recording's events name the same few things, mostly with the very same strings.
// So a lookup first tries a small table by the string's address, and needs no hash.

// identical reports whether two strings are the same bytes in memory.
func identical(a, b string) bool {
	return unsafe.StringData(a) == unsafe.StringData(b) && len(a) == len(b)
}

// address mixes where a string is into a byte.
func address(s string) uint8 {
	const spread = 0x9E3779B97F4A7C15 // 2^64 over the golden ratio
	return uint8(uint64(uintptr(unsafe.Pointer(unsafe.StringData(s)))) * spread >> 56)
}

// index finds things by id.
type index[T any] struct {
	all    map[string]*T
	recent [256]struct {
		id    string
		thing *T
	}
}

// get returns nil for an unknown id.
func (x *index[T]) get(id string) *T {
	slot := &x.recent[address(id)]
	if slot.thing == nil || !identical(slot.id, id) {
		slot.id, slot.thing = id, x.all[id]
	}
	return slot.thing
}

func (x *index[T]) put(id string, thing *T) {
	if x.all == nil {
		x.all = map[string]*T{}
	}
	x.all[id] = thing
}

func (x *index[T]) remove(id string) {
	delete(x.all, id)
	clear(x.recent[:])
}

// Key names one thing of type S to [Notes]. The thing gets another when what is
// known of it no longer applies: an actor with each life, a mirror with each copy.
type Key[S any] struct {
	slot   uint32
	serial uint64
}

// Keys hands out keys. Their slots are used again, so notes take no more memory
// than the things that exist at once.
type Keys[S any] struct {
	free   []uint32
	slots  uint32
	serial uint64
}

// New returns a key that nothing has had.
func (k *Keys[S]) New() Key[S] {
	k.serial++
	if n := len(k.free); n > 0 {
		slot := k.free[n-1]
		k.free = k.free[:n-1]
		return Key[S]{slot, k.serial}
	}
	k.slots++
	return Key[S]{k.slots - 1, k.serial}
}

// Free gives up a key.
func (k *Keys[S]) Free(key Key[S]) { k.free = append(k.free, key.slot) }

func (k *Keys[S]) renew(key *Key[S]) {
	k.serial++
	key.serial = k.serial
}

// Notes is what one analysis remembers of things of type S. The zero Notes is empty.
type Notes[S, T any] struct {
	slots []noted[T]
}

type noted[T any] struct {
	serial uint64
	note   *T
}

// Get returns a thing's note, or nil.
func (n *Notes[S, T]) Get(key Key[S]) *T {
	if int(key.slot) < len(n.slots) && n.slots[key.slot].serial == key.serial {
		return n.slots[key.slot].note
	}
	return nil
}

// Of returns a thing's note, making a zero one if it has none.
func (n *Notes[S, T]) Of(key Key[S]) *T {
	if note := n.Get(key); note != nil {
		return note
	}
	if missing := int(key.slot) + 1 - len(n.slots); missing > 0 {
		n.slots = append(n.slots, make([]noted[T], missing)...)
	}
	note := new(T)
	if slot := &n.slots[key.slot]; slot.serial <= key.serial { // else the slot has passed to something newer
		*slot = noted[T]{key.serial, note}
	}
	return note
}

// Forget drops a thing's note.
func (n *Notes[S, T]) Forget(key Key[S]) {
	if n.Get(key) != nil {
		n.slots[key.slot].note = nil
	}
}
