package event_test

import (
	"math"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

func parse(t *testing.T, text string) (v event.Value) {
	t.Helper()
	if text == "" {
		return v
	}
	if err := v.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`1`, `1.0`, true}, {`NaN`, `{"$float":"NaN"}`, true}, {`0`, `-0.0`, true},
		{`9007199254740993`, `9007199254740992`, false}, {`9007199254740993`, `9007199254740992.0`, false},
		{`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1}`, true}, {`{"a":1}`, `{"a":1,"b":null}`, false},
		{`{"$actor":7}`, `{"$actor":"7"}`, true}, {`[1]`, `[1,2]`, false}, {`null`, ``, false}, {`"1"`, `1`, false}, {`true`, `false`, false},
	} {
		if a, b := parse(t, c.a), parse(t, c.b); a.Equal(b) != c.want || b.Equal(a) != c.want {
			t.Errorf("%s equals %s: want %v", c.a, c.b, c.want)
		}
	}
	if !event.Vec3(1, math.NaN(), 3).Equal(parse(t, `{"z":3,"x":1,"y":NaN}`)) || event.Vec2(1, 2).Equal(event.Vec3(1, 2, 0)) {
		t.Error("a vector is the object of its axes")
	}
}

func TestWith(t *testing.T) {
	for _, c := range [][4]string{
		{`{"a":{"b":1},"c":2}`, `["a","b"]`, `5`, `{"a":{"b":5},"c":2}`},
		{``, `["a",2]`, `true`, `{"a":[null,null,true]}`},
		{`[1,2,3]`, `[0]`, ``, `[2,3]`},
		{`[1]`, `[1]`, `null`, `[1,null]`},
		{`{"7":1}`, `[7]`, `2`, `{"7":2}`},
		{`{"a":1}`, `["b","c"]`, ``, `{"a":1}`},
		{`{"a":1}`, `["a"]`, ``, `{}`},
		{`1`, `[]`, `2`, `2`},
		{``, `[76561198000000001]`, `1`, `{"76561198000000001":1}`},
	} {
		if got := parse(t, c[0]).With(parse(t, c[1]), parse(t, c[2])); got.String() != c[3] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestStateFollowsLivesAndGaps(t *testing.T) {
	var s event.State
	apply := func(line string) *event.Actor {
		var e event.Event
		if err := event.NewReader(strings.NewReader(line)).Read(&e); err != nil {
			t.Fatal(err)
		}
		s.Apply(&e)
		return s.Actors["7"]
	}
	if a := apply(`{"ev":"set","tick":3,"actor":7,"prop":"hp","value":90}`); a.Class != event.UnknownClass || a.Spawned != 3 {
		t.Fatalf("a set creates its actor: %+v", a)
	}
	if a := apply(`{"ev":"spawn","actor":7,"class":"Pawn"}`); a.Class != "Pawn" || len(a.Props) != 1 {
		t.Fatalf("a late spawn names the class: %+v", a)
	}
	if a := apply(`{"ev":"gap"}`); !a.Props["hp"].Unknown {
		t.Fatal("a gap makes values unknown")
	}
	if a := apply(`{"ev":"sample","actor":7,"prop":"hp","value":80}`); a.Props["hp"].Unknown {
		t.Fatal("a report makes a value known")
	}
	if a := apply(`{"ev":"spawn","actor":7,"class":"Door"}`); len(a.Props) != 0 {
		t.Fatalf("another class is another life: %+v", a)
	}
	if a := apply(`{"ev":"destroy","actor":7}`); a != nil {
		t.Fatal("destroy removes the actor")
	}
}
