package leaf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

func TestHowFarApartNumbersMayBe(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		slack      Slack
		want       bool
	}{
		{"the wire's rounding", "1.0", "1.05", Slack{Quantum: 0.05}, true},
		{"past it", "1.0", "1.051", Slack{Quantum: 0.05}, false},
		{"a number and text", "0", `"0"`, Slack{Tolerance: 1}, false},
		{"the same infinity", "Infinity", "Infinity", Slack{}, true},
		{"two doubles that round to one float32", "0.1000000012", "0.1000000013", Slack{}, true},
		{"a large double and its float32", "1700000001.5", "1700000000.0", Slack{}, true},
		{"a float32 with more digits than printf gives", "123456789012.5", "123456790528.0", Slack{}, true},
		{"doubles beyond float32", "1e300", "2e300", Slack{}, false},
		{"large floats within a tolerance", "1e17", "1.5e17", Slack{Tolerance: 1e17}, true},
		{"vectors apart on the first axis", `{"x":1.0,"y":2.0}`, `{"x":2.0,"y":2.0}`, Slack{Tolerance: 0.5}, false},
		{"a reference and an object", `{"$actor":7}`, `{"$actor":7.2,"b":1}`, Slack{Tolerance: 0.5}, false},
	} {
		if a, b := value(t, c.a), value(t, c.b); c.slack.Close(a, b) != c.want || c.slack.Close(b, a) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
	}
}

func TestShortCutsMatchTheFullComparison(t *testing.T) {
	all := []string{"1", `{"x":1.0,"y":2.0}`, `{"y":2,"x":1}`, `{"x":1.0,"y":3.0}`, `{"x":1.2,"y":2.0}`, `{"x":5.0,"y":2.0}`, `{"x":NaN,"y":2.0}`}
	slack := Slack{Tolerance: 0.5}
	for _, x := range all {
		for _, y := range all {
			var a, b Tree
			a.Set(value(t, x))
			b.Set(value(t, y))
			near, sure := slack.Tell(a.Gist(), b.Gist())
			if a.Equal(new(b.Value()), b.Gist()) != a.Value().Equal(b.Value()) || sure && near != slack.Close(a.Value(), b.Value()) {
				t.Errorf("%s and %s", x, y)
			}
		}
	}
	var moved, there Tree
	moved.Set(event.Vec2(1, 2))
	moved.Put(Path{"x"}, event.Float(5))
	there.Set(event.Vec2(5, 2))
	if near, sure := slack.Tell(moved.Gist(), there.Gist()); sure && !near {
		t.Error("a write to an axis left the vector where it was")
	}
}

func TestWhichLeavesDiffer(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{`{"a":1,"b":2,"c":3}`, `{"a":5,"b":2,"c":6}`, "a c"},
		{`{}`, `{"a":[1,2],"b":[],"c":{"$actor":1}}`, "a[0] a[1] b c"},
		{`{"a":1}`, `{"a":[1,2]}`, "a"},
		{`{"a":[]}`, `{"a":{"b":1}}`, "a"},
	} {
		for _, pair := range [][2]event.Value{{value(t, c.a), value(t, c.b)}, {value(t, c.b), value(t, c.a)}} {
			var visited, listed []string
			Slack{}.Differences(pair[0], pair[1], func(p Path, _, _ event.Value) bool {
				visited = append(visited, p.String())
				return true
			})
			for _, p := range Compare(pair[0], pair[1], 0) {
				if !p.Equal {
					listed = append(listed, p.Path)
				}
			}
			first := Slack{}.FirstDifference(pair[0], pair[1]).String()
			if strings.Join(visited, " ") != c.want || strings.Join(listed, " ") != c.want || first != visited[0] {
				t.Errorf("%s and %s: visited %v, listed %v, first %s", pair[0], pair[1], visited, listed, first)
			}
		}
	}
}

func TestAValueThatOneSideLacksIsListed(t *testing.T) {
	none, one := event.Value{}, event.Int(1)
	if len(Compare(none, none, 0)) != 0 || len(Compare(one, none, 0)) != 1 || len(Compare(none, one, 0)) != 1 {
		t.Error("wrong number of leaves")
	}
}

func TestDistances(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"1", "3.5", "2.5 true"},
		{`{"x":0.0,"y":0.0}`, `{"x":3.0,"y":4.0}`, "5 true"},
		{`[0,0,"a"]`, `[3,4,"a"]`, "5 true"},
		{`{"x":0.0,"y":0.0}`, `{"x":3.0,"y":4.0,"z":1.0}`, "0 false"},
		{`["a",0]`, `[3,4]`, "0 false"},
		{"", `[]`, "0 false"},
		{"", "", "0 false"},
	} {
		a, b := maybe(t, c.a), maybe(t, c.b)
		if there, back := fmt.Sprint(Distance(a, b)), fmt.Sprint(Distance(b, a)); there != c.want || back != c.want {
			t.Errorf("%s and %s: %s, and back %s", c.a, c.b, there, back)
		}
	}
}
