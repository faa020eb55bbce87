// Package leaf compares values leaf by leaf. A leaf is a scalar, a reference
// to an actor, an empty container, or a part that the other value lacks.
package leaf

import (
	"math"
	"strconv"

	"github.com/repscope/repscope/replay/event"
)

// Slack is how far apart two numbers may be and still count as one.
// Rounding to float32 is always allowed for.
type Slack struct {
	Tolerance float64 // declared by the game
	Quantum   float64 // the largest rounding seen on the wire; not for two integers
}

// Close reports whether every leaf of a is within s of b's. NaN equals NaN.
func (s Slack) Close(a, b event.Value) bool {
	if t := a.Type(); t != event.TypeObject && t != event.TypeArray {
		return s.closeLeaves(a, b)
	}
	if ax, ay, az, n := a.Vec(); n > 0 {
		if bx, by, bz, m := b.Vec(); m == n {
			return s.closeFloats(ax, bx) && s.closeFloats(ay, by) && s.closeFloats(az, bz)
		}
	}
	if a == b || !descends(a, b) {
		return a.Equal(b)
	}
	return children(a, b, func(_ step, x, y event.Value) bool { return s.Close(x, y) })
}

func (s Slack) closeLeaves(a, b event.Value) bool {
	x, okA := a.Float()
	y, okB := b.Float()
	if !okA || !okB {
		return a.Equal(b)
	}
	m, intA := a.Int()
	n, intB := b.Int()
	if intA && intB {
		return float64(uint64(max(m, n))-uint64(min(m, n))) <= s.Tolerance
	}
	if x == y && math.Abs(x) >= 1<<53 {
		return a.Equal(b) // distinct integers share a float here
	}
	return s.closeFloats(x, y)
}

func (s Slack) closeFloats(x, y float64) bool {
	if x == y {
		return true
	}
	apart := math.Abs(x - y)
	if !(apart <= math.MaxFloat64) {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	limit := s.Tolerance
	if s.Quantum > limit {
		limit = s.Quantum
	}
	if limit > 0 && apart <= limit*(1+1e-9)+math.Abs(x)*1e-15 {
		return true
	}
	return sameFloat32(x, y)
}

// sameFloat32 reports whether rounding to float32 explains the difference.
// Large doubles that are far apart share a float32 (Unix times a minute apart
// do), so there one of the two must be a float32 itself.
func sameFloat32(x, y float64) bool {
	f := float32(x)
	if f != float32(y) {
		return false
	}
	if math.Abs(x) < 1<<17 || x == float64(f) || y == float64(f) {
		return true
	}
	for _, digits := range [...]int{-1, 9} {
		printed, err := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', digits, 32), 64)
		if err == nil && (printed == x || printed == y) {
			return true
		}
	}
	return false
}

// Differences calls visit for each leaf where a and b are not close, until it
// returns false. A container that one side lacks is taken apart into its
// leaves. The path is valid only during the call.
func (s Slack) Differences(a, b event.Value, visit func(path Path, x, y event.Value) bool) {
	s.differences(make(Path, 0, 8), a, b, visit)
}

func (s Slack) differences(path Path, a, b event.Value, visit func(Path, event.Value, event.Value) bool) bool {
	if a == b {
		return true
	}
	if descends(a, b) || oneSided(a, b) {
		return children(a, b, func(at step, x, y event.Value) bool {
			return x == y || s.differences(append(path, at.String()), x, y, visit)
		})
	}
	return s.closeLeaves(a, b) || visit(path, a, b)
}

// FirstDifference returns the path of the first leaf where a and b are not close.
func (s Slack) FirstDifference(a, b event.Value) (first Path) {
	s.Differences(a, b, func(path Path, _, _ event.Value) bool {
		first = path.Join(nil)
		return false
	})
	return first
}

// Pair is one leaf of two values. A side that lacks it is absent.
type Pair struct {
	Path  string // as in items[2].count; empty for a scalar
	A, B  event.Value
	Equal bool
}

// Compare lists every leaf of a and b, in a's order.
func Compare(a, b event.Value, tolerance float64) []Pair {
	var pairs []Pair
	var walk func(path Path, x, y event.Value) bool
	walk = func(path Path, x, y event.Value) bool {
		if oneSided(x, y) || descends(x, y) && x.Len()+y.Len() > 0 {
			return children(x, y, func(at step, x, y event.Value) bool { return walk(append(path, at.String()), x, y) })
		}
		pairs = append(pairs, Pair{path.String(), x, y, Slack{Tolerance: tolerance}.Close(x, y)})
		return true
	}
	if !a.IsZero() || !b.IsZero() {
		walk(nil, a, b)
	}
	return pairs
}

// Container reports whether v is an array, or an object other than a reference.
func Container(v event.Value) bool {
	if v.Type() != event.TypeObject {
		return v.Type() == event.TypeArray
	}
	_, ref := v.Ref()
	return !ref
}

func descends(a, b event.Value) bool { return a.Type() == b.Type() && Container(a) && Container(b) }

func oneSided(a, b event.Value) bool {
	return a.IsZero() && Container(b) && b.Len() > 0 || b.IsZero() && Container(a) && a.Len() > 0
}

// step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

func (s step) String() string {
	if s.index < 0 {
		return s.key
	}
	return strconv.Itoa(s.index)
}

// children pairs the elements or members of two containers of one type, either
// of which may be absent. It reports whether visit always returned true.
func children(a, b event.Value, visit func(step, event.Value, event.Value) bool) bool {
	if a.Type() == event.TypeArray || b.Type() == event.TypeArray {
		return elements(a, b, visit)
	}
	others := make([]event.Member, 0, 6)
	for key, y := range b.Members() {
		others = append(others, event.Member{Key: key, Value: y})
	}
	var index map[string]int
	n := 0
	for key, x := range a.Members() {
		at := n
		n++
		if at >= len(others) || others[at].Key != key {
			if index == nil {
				index = make(map[string]int, len(others))
				for i, m := range others {
					index[m.Key] = i + 1
				}
			}
			at = index[key] - 1
		}
		var y event.Value
		if at >= 0 {
			y, others[at].Value = others[at].Value, event.Value{}
		}
		if !visit(step{key, -1}, x, y) {
			return false
		}
	}
	for _, m := range others {
		if !m.Value.IsZero() && !visit(step{m.Key, -1}, event.Value{}, m.Value) {
			return false
		}
	}
	return true
}

func elements(a, b event.Value, visit func(step, event.Value, event.Value) bool) bool {
	others := make([]event.Value, 0, 6)
	for _, y := range b.Elements() {
		others = append(others, y)
	}
	n := 0
	for i, x := range a.Elements() {
		var y event.Value
		if n++; i < len(others) {
			y = others[i]
		}
		if !visit(step{index: i}, x, y) {
			return false
		}
	}
	for ; n < len(others); n++ {
		if !visit(step{index: n}, event.Value{}, others[n]) {
			return false
		}
	}
	return true
}

// Distance returns how far apart two numbers are, or two values that hold numbers in
// the same places, such as positions. It reports whether they are such a pair.
func Distance(a, b event.Value) (float64, bool) {
	if ax, ay, az, n := a.Vec(); n > 0 {
		if bx, by, bz, m := b.Vec(); m == n {
			return math.Sqrt((ax-bx)*(ax-bx) + (ay-by)*(ay-by) + (az-bz)*(az-bz)), true
		}
	}
	sum, numeric := 0.0, !a.IsZero() && !b.IsZero()
	Slack{}.Differences(a, b, func(_ Path, x, y event.Value) bool {
		f, okX := x.Float()
		g, okY := y.Float()
		sum, numeric = sum+(f-g)*(f-g), numeric && okX && okY
		return numeric
	})
	if !numeric {
		return 0, false
	}
	return math.Sqrt(sum), true
}
