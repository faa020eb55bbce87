package leaf

import (
	"strings"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

// maybe is value, with "" for the absent one.
func maybe(t *testing.T, json string) event.Value {
	t.Helper()
	if json == "" {
		return event.Value{}
	}
	return value(t, json)
}

func TestAPathOverlapsThoseAboveAndBelowIt(t *testing.T) {
	p := Path{"items", "2"}
	if !p.Overlaps(nil) || !p.Overlaps(Path{"items"}) || !p.Overlaps(Path{"items", "2", "n"}) || p.Overlaps(Path{"items", "3"}) {
		t.Error("wrong overlap")
	}
}

func TestBlankValues(t *testing.T) {
	for json, want := range map[string]bool{
		"": true, "0": true, "false": true, "null": true, `""`: true, `[0,{"a":""}]`: true, `{"x":0.0,"y":0.0,"z":0.0}`: true,
		"1": false, "true": false, `"a"`: false, `{"$actor":0}`: false, "[0,1]": false, `{"a":1}`: false,
		`{"x":1.0,"y":0.0}`: false, `{"x":0.0,"y":1.0}`: false, `{"x":0.0,"y":0.0,"z":1.0}`: false,
	} {
		if Blank(maybe(t, json)) != want {
			t.Errorf("%s: want %v", json, want)
		}
	}
}

func TestAnyVisitsOnlyLeavesThatAreThere(t *testing.T) {
	for json, want := range map[string]int{"": 0, `{"x":1.0,"y":2.0}`: 2, `[1,{"a":[2,3]}]`: 3} {
		got := 0
		Any(maybe(t, json), func(event.Value) bool { got++; return false })
		if got != want {
			t.Errorf("%s has %d leaves", json, got)
		}
	}
}

func TestNumbersThatAreNotFinite(t *testing.T) {
	for json, want := range map[string]bool{"NaN": true, "-Infinity": true, "1.5": false, `"NaN"`: false, strings.Repeat("9", 400): false} {
		if NotFinite(value(t, json)) != want {
			t.Errorf("%s: want %v", json, want)
		}
	}
}

func TestValuesInASentence(t *testing.T) {
	for json, want := range map[string]string{
		"":                                  "no value",
		`{"$actor":7}`:                      "a reference to actor 7",
		"[NaN,-Infinity]":                   "[NaN,-Infinity]",
		`"` + strings.Repeat("a", 58) + `"`: `"` + strings.Repeat("a", 58) + `"`,
		`"` + strings.Repeat("é", 30) + `"`: `"` + strings.Repeat("é", 29) + "…",
	} {
		if got := Brief(maybe(t, json)); got != want {
			t.Errorf("%s: got %s", json, got)
		}
	}
}
