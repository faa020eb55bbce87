package match_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// everyField is written with each kind, which takes the fields that it has.
var everyField = []string{`"tick":1`, `"actor":7`, `"prop":"hp"`, `"rpc":"Fire"`, `"to":"ana"`, `"from":"bo"`, `"client":"ana"`, `"id":3`, `"by":4`, `"seq":5`, `"bits":6`,
	`"of":0`, `"what":"spawn"`, `"reason":"dormant"`, `"text":"said"`, `"kind":"client"`, `"reliable":false`, `"value":-0.0`, `"args":[1]`, `"shape":{"r":1}`,
	`"class":"Pawn"`, `"name":"n"`, `"result":"hit"`, `"kinds":["send"]`, `"dur":0.5`, `"path":["a"]`, `"site":"a.go:1"`, `"level":"error"`}

func TestAPassGivesEachEventAsItWasRecorded(t *testing.T) {
	var fields, manyNames, oneLongTick strings.Builder
	for kind := event.KindTick; kind <= event.KindReports; kind++ {
		for n := len(everyField) - 3; n <= len(everyField); n++ {
			line := strings.Join(everyField[:n], ",")
			if kind == event.KindSend || kind == event.KindDrop {
				line = strings.Replace(line, `"rpc":"Fire",`, "", n%2)
			}
			fmt.Fprintf(&fields, "{\"ev\":%q,%s}\n", kind, line)
		}
	}
	for i := range 25_000 {
		fmt.Fprintf(&manyNames, `{"ev":"release","actor":"a%d","prop":"p%[1]d","to":"c%[1]d"}`+"\n", i)
	}
	for i := range 40_000 {
		fmt.Fprintf(&oneLongTick, `{"ev":"set","tick":%d,"actor":1,"prop":"x","value":%d.5}`+"\n", min(i, 100), i%2000)
	}
	for name, lines := range map[string]string{"every field": fields.String(), "many names": manyNames.String(), "one long tick": oneLongTick.String()} {
		r := fixture.Open(t, lines)
		var want []event.Event
		for e, err := range r.Events(t.Context(), replay.Query{}) {
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, *e)
		}
		p := match.NewPass(r, replay.Query{})
		for kind := event.KindMatch; kind <= event.KindReports; kind++ {
			p.On(func(e *event.Event, _ *match.Change) {
				if len(want) == 0 || !reflect.DeepEqual(*e, want[0]) {
					t.Fatalf("%s: got %+v, want the first of %+v", name, *e, want[:min(len(want), 1)])
				}
				want = want[1:]
			}, kind)
		}
		if err := p.Run(t.Context()); err != nil || len(want) > 0 {
			t.Errorf("%s: %d events are missing (%v)", name, len(want), err)
		}
	}
}
