package locate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/replay"
)

func TestTick(t *testing.T) {
	r := fixture.Open(t, `{"ev":"tick","tick":1000,"t":1700000000}
{"ev":"tick","tick":3999}`)
	for position, want := range map[string]string{
		"1234": "1234", "end": "3999", "START": "1000", "0s": "1000", "1s": "1030", "500ms": "1015", "83.5s": "3505",
		"1:23.5": "3505", "0:01:23.5": "3505", "1m23.5s": "3505", "100s": "3999",
		"999": "out of range", "4000": "ticks 1000 to 3999", "101s": "out of range", "-1s": "out of range", "99999999999999999999": "out of range",
		"": "not a tick", "83.5": "not a tick", "1:75": "not a tick", "1:-5": "not a tick", "1.5:00": "not a tick", "soon": "not a tick",
	} {
		tick, err := Tick(r, position)
		if got := fmt.Sprint(tick); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %d, %v; want %s", position, tick, err, want)
		}
	}
	if span, err := Range(r, "1s", "1059"); err != nil || span.Duration() != time.Second {
		t.Errorf("30 ticks last %v, %v", span.Duration(), err)
	}
	if _, err := Range(r, "2000", "1500"); err == nil {
		t.Error("a backward range is accepted")
	}
}

const reused = `{"ev":"spawn","tick":1,"actor":7,"class":"Rocket","name":"first"}
{"ev":"spawn","actor":8,"name":"twin"}
{"ev":"spawn","actor":9,"name":"twin"}
{"ev":"spawn","actor":"a#1","name":"7"}
{"ev":"set","tick":2,"actor":7,"prop":"p","value":1}
{"ev":"destroy","actor":7}
{"ev":"spawn","actor":7,"class":"Mine"}
{"ev":"send","to":"ana","actor":7,"what":"destroy"}
{"ev":"send","to":"ana","actor":7,"what":"spawn"}
{"ev":"spawn","tick":3,"actor":7,"class":"Flag"}
{"ev":"spawn","peer":"ana","tick":3,"actor":"local"}`

func TestActor(t *testing.T) {
	r := fixture.Open(t, reused)
	for a, want := range map[string]string{
		"7": "7#1 7#2 7#3 ", "7#2": "7#2 ", "first": "7#1 ", "a#1": "a#1#1 ", "local": "local#1 ",
		"7#4": "the last life of 7 is #3", "twin": "8#1, 9#1", "6": "unknown actor", "7#x": "unknown actor", "": "unknown actor",
	} {
		lives, err := Actor(r, a)
		got := ""
		for _, l := range lives {
			got += fmt.Sprintf("%s#%d ", l.Actor, l.Number)
		}
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v; want %s", a, got, err, want)
		}
	}
}

func TestRosterTellsLivesApartWithinATick(t *testing.T) {
	r := fixture.Open(t, reused)
	roster, err := NewRoster(r)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for e, err := range r.Events(t.Context(), replay.Query{Actors: []string{"7"}}) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, roster.Of(e).Label())
	}
	if want := "7#1 7#1 7#1 7#2 7#1 7#2 7#3"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
