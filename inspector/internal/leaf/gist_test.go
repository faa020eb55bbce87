package leaf

import (
	"testing"

	"github.com/repscope/repscope/replay/event"
)

func TestGistsNeverContradictTheirValues(t *testing.T) {
	all := []string{"3", "4", "3.0", "3.4", "3.9", "16777216", "16777217", "9007199254740992", "9007199254740993", "NaN", `"a"`, `"b"`,
		`{"x":1.0,"y":2.0,"z":3.0}`, `{"x":1.0,"y":2.0,"z":3.9}`, `{"x":1.0,"y":2.9,"z":3.0}`, `{"x":1.9,"y":2.0,"z":3.0}`}
	for _, x := range all {
		for _, y := range all {
			a, b := value(t, x), value(t, y)
			for _, slack := range []Slack{{}, {Tolerance: 0.5}, {Quantum: 1}} {
				if near, sure := slack.Tell(GistOf(&a), GistOf(&b)); sure && near != slack.Close(a, b) {
					t.Errorf("%s and %s within %v: near is %v", x, y, slack, near)
				}
			}
			var tree Tree
			var old event.Value
			tree.Set(a)
			if tree.Equal(&b, GistOf(&b)) != a.Equal(b) || tree.Swap(&b, GistOf(&b), &old) == a.Equal(b) {
				t.Errorf("a tree of %s is wrong about %s", x, y)
			}
		}
	}
}
