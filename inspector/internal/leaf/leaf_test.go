package leaf

import (
	"fmt"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

func value(t *testing.T, json string) (v event.Value) {
	t.Helper()
	if err := v.UnmarshalJSON([]byte(json)); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestClose(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		slack Slack
		want  bool
	}{
		{"1", "1.0", Slack{}, true},
		{"NaN", "NaN", Slack{}, true},
		{"NaN", "1", Slack{Tolerance: 9}, false},
		{"Infinity", "1e300", Slack{}, false},
		{"0.1", "0.10000000149011612", Slack{}, true},
		{"1234567.89", "1234567.9", Slack{}, true},
		{"1700000001.5", "1700000010.5", Slack{}, false},
		{"16777217", "16777216", Slack{}, false},
		{"18446744073709551615", "18446744073709551614", Slack{}, false},
		{"-9223372036854775808", "9223372036854775807", Slack{Tolerance: 5}, false},
		{"1.1", "1.0", Slack{Tolerance: 0.1}, true},
		{"1.11", "1.0", Slack{Tolerance: 0.1}, false},
		{"3", "4", Slack{Quantum: 1}, false},
		{`{"x":1,"y":[2,3.04]}`, `{"y":[2,3],"x":1}`, Slack{Tolerance: 0.1}, true},
		{`{"x":1}`, `{"x":1,"y":null}`, Slack{}, false},
		{`[1]`, `[1,2]`, Slack{}, false},
		{`[]`, `{}`, Slack{}, false},
		{`{"$actor":7}`, `{"$actor":"7"}`, Slack{}, true},
		{`{"$actor":7}`, `{"$actor":8}`, Slack{Tolerance: 5}, false},
	} {
		a, b := value(t, c.a), value(t, c.b)
		if c.slack.Close(a, b) != c.want || c.slack.Close(b, a) != c.want {
			t.Errorf("%s and %s within %v: want %v", c.a, c.b, c.slack, c.want)
		}
		differs := false
		c.slack.Differences(a, b, func(Path, event.Value, event.Value) bool { differs = true; return true })
		if differs == c.want {
			t.Errorf("Differences disagrees with Close on %s and %s", c.a, c.b)
		}
	}
}

func TestCompareListsEveryLeaf(t *testing.T) {
	got := ""
	for _, p := range Compare(value(t, `{"at":{"x":1.0},"items":[{"n":1}],"none":[]}`), value(t, `{"at":{"x":1.2},"items":[{"n":5},{"n":2}],"none":[]}`), 0.5) {
		got += fmt.Sprintf("%s %s %s %v\n", p.Path, p.A, p.B, p.Equal)
	}
	if want := "at.x 1.0 1.2 true\nitems[0].n 1 5 false\nitems[1].n  2 false\nnone [] [] true\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}
