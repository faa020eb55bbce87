package match

import (
	"math"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Loss is how a send's value differs from the one written, where that is a fault.
type Loss struct {
	Path          leaf.Path
	Written, Wire event.Value
	WrapBits      int // the integer's width, if it wrapped
}

// encode records the form that a part of a value took on the wire, on its way to m.
func (s *State) encode(m *Mirror, path leaf.Path, wire *event.Value) {
	p := m.Property
	// Every client is usually sent the same form.
	for i := len(p.history) - 1; i >= 0 && p.history[i].form != written; i-- {
		if v := &p.history[i]; v.form == rounded && v.is(path, wire, *s.gist) {
			return
		}
	}
	member, value := p.Member, p.At(path)
	if value.Equal(*wire) {
		return
	}
	sent := newVersion(change{s.Now, p.Version}, path, wire, *s.gist, "")
	sent.form = rounded
	leaf.Slack{}.Differences(value, *wire, func(within leaf.Path, x, y event.Value) bool {
		if x.Type() != event.TypeNumber || y.Type() != event.TypeNumber || p.byOwner {
			return true
		}
		bits := wrapBits(x, y)
		switch {
		case bits > 0 || member.tolerant && !(leaf.Slack{Tolerance: member.Slack.Tolerance}).Close(x, y):
			s.change.Loss, sent.form = &Loss{path.Join(within), x, y, bits}, mangled
		case !member.tolerant:
			member.Slack.Quantum = max(member.Slack.Quantum, rounding(x, y))
		}
		return sent.form == rounded
	})
	// What is sent under a hold on the property is that client's view of it, and would excuse no other.
	if m.withheld && sent.form == rounded && slices.ContainsFunc(s.Holds(p.Actor, m.Peer), func(h replay.Hold) bool { return h.Prop == p.name }) {
		return
	}
	if last := &p.history[len(p.history)-1]; last.form != mangled || !last.is(path, wire, *s.gist) {
		s.remember(p, sent)
	}
	s.confirm(p, func() event.Value { return with(p.Value(), path, *wire) }, false)
}

// with returns v with one part replaced.
func with(v event.Value, path leaf.Path, part event.Value) event.Value {
	var t leaf.Tree
	t.Set(v)
	t.Put(path, part)
	return t.Value()
}

// wrapBits returns the narrowest width in which written wraps to wire, or 0.
func wrapBits(written, wire event.Value) int {
	whole := func(v event.Value) (int64, bool) {
		if n, ok := v.Int(); ok {
			return n, true
		}
		f, _ := v.Float()
		return int64(f), f == math.Trunc(f) && math.Abs(f) < 1<<53
	}
	x, okX := whole(written)
	y, okY := whole(wire)
	if !okX || !okY {
		return 0
	}
	_, integer := written.Int()
	// The usual widths come first. An odd one is believed only of an integer,
	// and never where rounding to a multiple would give the same.
	for _, bits := range [...]int{8, 16, 32} {
		if wraps(x, y, bits) {
			return bits
		}
	}
	for bits := 3; bits < 63 && integer; bits++ {
		if wraps(x, y, bits) && y != 0 || bits > 3 && y == 0 && x == 1<<bits {
			return bits
		}
	}
	return 0
}

func wraps(x, y int64, bits int) bool {
	size := int64(1) << bits
	return (x-y)%size == 0 && y >= -size/2 && y < size
}

// rounding returns how far the wire may be taken to move a value, given that it
// turned written into wire. A difference of one or more is not rounding.
func rounding(written, wire event.Value) float64 {
	x, _ := written.Float()
	y, _ := wire.Float()
	moved := math.Abs(x - y)
	if !(moved < 1) || x == math.Trunc(x) {
		return 0
	}
	step := math.Pow(10, math.Ceil(math.Log10(2*moved)))
	if onGrid := math.Abs(y/step-math.Round(y/step)) < 1e-3; onGrid && step <= 1 {
		return step / 2
	}
	return moved
}
