package leaf

import (
	"math"

	"github.com/repscope/repscope/replay/event"
)

// Gist is a number or a vector in a form that fits in registers. Most values are
// one of those, and comparing them is most of an analysis's work. The zero Gist
// stands for any other value.
type Gist struct {
	x, y, z float64
	axes    int8 // 1 for a float, or integer
}

const integer = -1

// GistOf returns v's. Numbers that a float cannot tell apart have none, nor has NaN.
func GistOf(v *event.Value) Gist {
	var g Gist
	if x, y, z, axes := v.Vec(); axes > 0 {
		g = Gist{x, y, z, int8(axes)}
	} else if n, ok := v.Int(); ok {
		g = Gist{x: float64(n), axes: integer}
	} else if f, ok := v.Float(); ok {
		g = Gist{x: f, axes: 1}
	}
	if math.Abs(g.x)+math.Abs(g.y)+math.Abs(g.z) < 1<<52 {
		return g
	}
	return Gist{}
}

// Hash mixes a gist into 32 bits.
func (g Gist) Hash() uint64 {
	const spread = 0x9E3779B97F4A7C15 // 2^64 over the golden ratio
	mixed := math.Float64bits(g.x + math.Pi*g.y + math.E*g.z)
	return (mixed ^ mixed>>32) * spread >> 32
}

// Value returns the value that g stands for, which is absent for the zero Gist.
func (g Gist) Value() event.Value {
	switch g.axes {
	case integer:
		return event.Int(int64(g.x))
	case 1:
		return event.Float(g.x)
	case 2:
		return event.Vec2(g.x, g.y)
	case 3:
		return event.Vec3(g.x, g.y, g.z)
	}
	return event.Value{}
}

// Tell is [Slack.Close], if the gists are enough to be sure.
func (s Slack) Tell(a, b Gist) (near, sure bool) {
	switch {
	case a.axes != b.axes || a.axes == 0:
		return false, false
	case math.Abs(a.x-b.x) > 2*(s.Tolerance+s.Quantum)+1e-6*(1+math.Abs(a.x)): // far beyond any rounding
		return false, true
	case a == b:
		return true, true
	case a.axes == integer:
		return math.Abs(a.x-b.x) <= s.Tolerance, true
	}
	return s.closeFloats(a.x, b.x) && (a.axes == 1 || s.closeFloats(a.y, b.y) && s.closeFloats(a.z, b.z)), true
}

// Equal is [event.Value.Equal], if the gists are enough to be sure.
func (g Gist) Equal(other Gist) (equal, sure bool) {
	return g == other, g.axes == other.axes && g.axes != 0
}
