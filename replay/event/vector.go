package event

import (
	"math"

	"github.com/repscope/repscope/replay/internal/packed"
)

// Vec returns what was given to [Vec2] or [Vec3], and how many numbers that is.
// The count is 0 unless v has exactly that form: floats named x, y and perhaps
// z, in that order. It is much quicker than [Value.Members].
func (v Value) Vec() (x, y, z float64, n int) {
	r := (*packed.Value)(&v)
	a, b, c := r.Numbers()
	switch v.tag() {
	case packed.Vec2:
		return math.Float64frombits(a), math.Float64frombits(b), 0, 2
	case packed.Vec3:
		return math.Float64frombits(a), math.Float64frombits(b), math.Float64frombits(c), 3
	case packed.Object:
		return objectAxes(r.Text())
	}
	return 0, 0, 0, 0
}

func objectAxes(body string) (x, y, z float64, n int) {
	var axes [3]float64
	for ; body != "" && n < len(axes); n++ {
		key, rest := packed.NextKey(body)
		if key != packed.AxisName(n) || packed.Tag(rest[0]) != packed.Float {
			return 0, 0, 0, 0
		}
		axes[n], body = math.Float64frombits(packed.Uint64(rest[1:])), rest[9:]
	}
	if body != "" || n < 2 {
		return 0, 0, 0, 0
	}
	return axes[0], axes[1], axes[2], n
}
