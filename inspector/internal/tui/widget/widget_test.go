package widget

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/replay/event"
)

func TestAxisColumnsAndTicksAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from := int64(random.Uint64()) >> 1
		a := Axis{Span{from, from + int64(random.Uint64()>>(2+random.IntN(62)))}, 1 + random.IntN(200)}
		for x := range a.Columns {
			first, last := a.First(x), a.Last(x)
			if first > last || !a.Has(first) || !a.Has(last) || a.Column(last) > x || a.End(last) <= x || a.Column(first) != a.Column(last) {
				t.Fatalf("%+v: column %d holds %d to %d, and the last is drawn in %d to %d", a, x, first, last, a.Column(last), a.End(last))
			}
		}
	}
}

func TestSpanAtTheLimits(t *testing.T) {
	all := Span{math.MinInt64, math.MaxInt64}
	if got := all.Step(math.MaxInt64-1, 30); got != math.MaxInt64 {
		t.Errorf("stepped to %d", got)
	}
	if got, want := (Span{10, 100}).Around(98, 5, 20), (Span{81, 100}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := all.Around(0, 5, 10), (Span{-5, 4}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	var f screen.Frame
	Axis{all, 80}.Ruler(f.Begin(80, 1), 0)
	if got, want := f.String(), "▏-9000000000000000000 "; !strings.HasPrefix(got, want) {
		t.Errorf("labels overlap: %q", got)
	}
	Axis{Span{100, 199}, 40}.Ruler(f.Begin(40, 1), 170)
	if got, want := f.String(), "▏100                ▏150    ▼\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"TAGame.RBActor_TA:ReplicatedRBState": "ReplicatedRBState",
		"Archetypes.Car.Car_Default":          "Car_Default",
		"TAGame.Default__PRI_TA":              "PRI_TA",
		"Stat/CurrentHp":                      "Stat/CurrentHp",
		"pos.x":                               "pos.x",
		"body.pos.x":                          "body.pos.x",
	} {
		if got := Short(name); got != want {
			t.Errorf("Short(%q) is %q, want %q", name, got, want)
		}
	}
}

func TestValue(t *testing.T) {
	for _, c := range []struct {
		value event.Value
		width int
		want  string
	}{
		{event.Vec3(1234.5678, -0.25, 0), 40, "(1234.568, -0.25, 0)"},
		{event.Vec3(1234.5678, -0.25, 0), 16, "(1235, -0.25, 0)"},
		{event.Uint(math.MaxUint64), 20, "18446744073709551615"},
		{event.Float(math.Inf(-1)), 9, "-Inf"},
		{event.Ref("7"), 9, "→ 7"},
		{event.String("플레이어 1"), 8, `"플레이…`},
		{event.Object(event.Member{Key: "a", Value: event.Array(event.Null())}), 20, "{a: [null]}"},
		{event.Value{}, 9, "–"},
	} {
		if got := Value(c.value, c.width); got != c.want {
			t.Errorf("%s in %d cells is %q, want %q", c.value, c.width, got, c.want)
		}
	}
}

func TestWidthsDropSpareColumnsFirst(t *testing.T) {
	columns := []Column{{Width: 10, Grow: 1}, {Width: 5, Spare: 1}, {Width: 5, Spare: 2}}
	for room, want := range map[int][]int{30: {18, 5, 5}, 21: {15, 5, 0}, 12: {12, 0, 0}} {
		if got := Widths(columns, room); !slices.Equal(got, want) {
			t.Errorf("in %d cells: got %v, want %v", room, got, want)
		}
	}
}

func TestPromptEditing(t *testing.T) {
	var p Prompt
	for key := range strings.FieldsSeq("a space b c ctrl-w 플 x left left y end backspace tab") {
		p.Press(key)
	}
	if p.Text() != "a y플" {
		t.Errorf("got %q", p.Text())
	}
}
