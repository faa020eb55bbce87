package filter

import (
	"errors"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay/event"
)

type row struct {
	id    string
	class string
	bits  event.Opt[int64]
	share float64
	value event.Value
}

func columns() []table.Column[row] {
	return []table.Column[row]{
		{Name: "actor", Type: table.ID, Get: func(r row) any { return r.id }},
		{Name: "class", Type: table.Name, Get: func(r row) any { return r.class }},
		{Name: "count", Type: table.Count, Get: func(r row) any { return r.bits }}, // also one of expr's functions
		{Name: "bits", Type: table.Count, Get: func(r row) any { return r.bits }},
		{Name: "share", Type: table.Share, Get: func(r row) any { return r.share }},
		{Name: "value", Type: table.JSON, Get: func(r row) any { return r.value }},
	}
}

func TestMatch(t *testing.T) {
	rows := []row{
		{"1", "Character", event.Some[int64](300), 0.5, event.Vec2(4, 0)},
		{"2", "문", event.Some[int64](9), 0.25, event.Int(7)},
		{"3", "", event.Opt[int64]{}, 0, event.String("open")},
	}
	for source, want := range map[string]string{
		``:                                   "123",
		`class == "Character" && bits > 200`: "1",
		`bits > 5`:                           "12",
		`count > 10`:                         "1",
		`not (bits > 100)`:                   "2",
		`bits > 100 || actor == 3`:           "13",
		`bits == null`:                       "3",
		`class != nil and bits / 8 < 2`:      "2",
		`(bits ?? 0) < 10`:                   "23",
		`actor in [1, "2"]`:                  "12",
		`actor not in [1, 2]`:                "3",
		`bits in [9, 10]`:                    "2",
		`class startsWith "Char"`:            "1",
		`lower(class) matches "^c"`:          "1",
		`class == "문"`:                       "2",
		`share >= 0.25 && share < 1`:         "12",
		`value > 5`:                          "2",
		`value.x == 4`:                       "1",
		`value == "open"`:                    "3",
	} {
		f, err := Compile(source, columns())
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		got := ""
		for _, r := range rows {
			if f.Match(r) {
				got += r.id
			}
		}
		if got != want {
			t.Errorf("%s matches %q, want %q", source, got, want)
		}
	}
}

func TestMistakesHaveAPosition(t *testing.T) {
	for _, c := range []struct {
		source  string
		column  int
		message string
	}{
		{`bits > 1 && clas == "x"`, 13, "one of actor, class"},
		{`class == "문" && nope`, 17, "unknown name nope"},
		{`class = "x"`, 7, "=="},
		{`bits >`, 7, "ends too soon"},
		{`bits > "many"`, 6, "mismatched types"},
		{`bits`, 1, "not a condition"},
		{`class matches "("`, 7, "regexp"},
	} {
		_, err := Compile(c.source, columns())
		var mistake *Error
		if !errors.As(err, &mistake) || mistake.Column != c.column || !strings.Contains(mistake.Message, c.message) {
			t.Errorf("%s: got %v, want column %d and %q", c.source, err, c.column, c.message)
		}
	}
}

func TestStages(t *testing.T) {
	events, rows := columns()[:2], columns()[1:]
	before, after, err := Stages(`count > 200 and (class == "a\"b" || actor == 7) && class != null`, events, rows)
	if err != nil {
		t.Fatal(err)
	}
	if !before.Match(row{class: `a"b`}) || !before.Match(row{id: "7", class: "x"}) || before.Match(row{id: "7"}) {
		t.Error("the terms about events went astray")
	}
	if !after.Match(row{bits: event.Some[int64](201)}) || after.Match(row{bits: event.Some[int64](200)}) {
		t.Error("the terms about rows went astray")
	}
	if _, _, err := Stages(`actor == 7 || bits > 1`, events, rows); err == nil || !strings.Contains(err.Error(), "column 1: actor") {
		t.Errorf("a term that mixes events and rows gives %v", err)
	}
}
