package rates

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
)

// script builds a match of 30 ticks a second.
type script struct {
	strings.Builder
	tick int
}

func (s *script) add(format string, args ...any) { fmt.Fprintf(&s.Builder, "{"+format+"}\n", args...) }

// deliver sends a property, which the client applies 20 ms later.
func (s *script) deliver(client string, actor int, prop string, value int) {
	s.add(`"ev":"send","to":%q,"actor":%d,"prop":%q`, client, actor, prop)
	s.add(`"ev":"apply","peer":%q,"t":%f,"actor":%d,"prop":%q,"value":%d`, client, float64(s.tick)/30+0.02, actor, prop, value)
}

func play(t *testing.T, ticks int, each func(*script)) *replay.Reader {
	var s script
	s.add(`"ev":"match","tick_rate":30`)
	for ; s.tick < ticks; s.tick++ {
		s.add(`"ev":"tick","tick":%d,"t":%f`, s.tick, float64(s.tick)/30)
		each(&s)
	}
	return fixture.Open(t, s.String())
}

// want checks columns of the row with this name. NaN stands for null.
func want(t *testing.T, r *replay.Reader, q Query, key Key, name string, cells map[string]float64) *Row {
	t.Helper()
	if q.Span.End == 0 {
		q.Span = locate.Whole(r)
	}
	rates, err := Measure(t.Context(), r, q, key)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(rates.Rows, func(row *Row) bool { return row.Name == name })
	if i < 0 {
		t.Fatalf("no row %s", name)
	}
	checked := 0
	for _, c := range Columns(key) {
		if expected, ok := cells[c.Name]; ok {
			checked++
			got, known := c.Cell(rates.Rows[i]).(float64)
			if known == math.IsNaN(expected) || math.Abs(got-expected) > 1e-3 {
				t.Errorf("%s by %s: %s is %v, want %v", name, key, c.Name, c.Cell(rates.Rows[i]), expected)
			}
		}
	}
	if checked != len(cells) {
		t.Fatalf("unknown column in %v", cells)
	}
	return rates.Rows[i]
}

func TestKnownSchedule(t *testing.T) {
	r := play(t, 600, func(s *script) {
		if s.tick == 0 {
			s.add(`"ev":"class","class":"Lamp","update_hz":30`)
			s.add(`"ev":"spawn","actor":1,"class":"Lamp"`)
			s.add(`"ev":"spawn","actor":2,"class":"Spinner","update_hz":1`)
		}
		// The lamp is written twice a tick, but changes only every two seconds.
		s.add(`"ev":"set","actor":1,"prop":"On","value":%d`, s.tick/60)
		s.add(`"ev":"set","actor":1,"prop":"On","value":%d.0`, s.tick/60)
		s.add(`"ev":"check","actor":1`)
		s.add(`"ev":"set","actor":2,"prop":"Yaw","value":%d`, s.tick)
		s.add(`"ev":"send","to":"ana","actor":2,"rpc":"Hum"`)
		for _, client := range []string{"ana", "bo"} {
			if s.tick%60 == 0 {
				s.deliver(client, 1, "On", s.tick/60)
			}
			if s.tick%30 == 0 {
				s.deliver(client, 2, "Yaw", s.tick)
			}
		}
	})
	lamp := map[string]float64{
		"configured_hz": 30, "changed_hz": 0.5, "checked_hz": 30, "sent_hz": 0.5, "received_hz": 0.5, "waste": 59.0 / 60,
		"gap_p50": 2, "gap_max": 2, "stale_p50": 0.02, "stale_max": 0.02,
	}
	if row := want(t, r, Query{}, ByClass, "Lamp", lamp); !strings.Contains(row.Advice, "Checked at 30 Hz but changes at 0.5 Hz") {
		t.Errorf("advice: %q", row.Advice)
	}
	want(t, r, Query{}, ByActor, "1", lamp)
	want(t, r, Query{Client: "bo", Where: `class == "Lamp" && waste > 0.5`}, ByProp, "On", lamp)
	want(t, r, Query{Span: locate.Between(r, 61, 420)}, ByClass, "Lamp", lamp)
	spinner := want(t, r, Query{}, ByClass, "Spinner", map[string]float64{
		"configured_hz": 1, "changed_hz": 30, "checked_hz": math.NaN(), "waste": math.NaN(), "sent_hz": 1,
		"gap_p95": 1, "stale_p50": 29.0/30 + 0.02,
	})
	if !strings.Contains(spinner.Advice, "987 ms behind") || !strings.Contains(spinner.Advice, "raise update_hz") {
		t.Errorf("advice: %q", spinner.Advice)
	}
}

func TestOnlyTimeAliveConnectedAndRelevantCounts(t *testing.T) {
	r := play(t, 300, func(s *script) {
		switch s.tick {
		case 0:
			s.add(`"ev":"join","client":"ana"`)
		case 30:
			s.add(`"ev":"spawn","actor":1,"class":"Pawn"`)
			s.add(`"ev":"hold","actor":1,"to":"bo","prop":"Ammo","reason":"condition"`)
		case 60:
			s.add(`"ev":"hold","actor":1,"to":"ana","reason":"irrelevant"`)
		case 90:
			s.add(`"ev":"join","client":"bo"`)
		case 150:
			s.add(`"ev":"release","actor":1,"to":"ana"`)
		case 210:
			s.add(`"ev":"leave","client":"bo"`)
		case 240:
			s.add(`"ev":"destroy","actor":1`)
		}
		if s.tick < 30 || s.tick >= 240 || s.tick%3 != 0 {
			return
		}
		s.add(`"ev":"set","actor":1,"prop":"Pos","path":["x"],"value":%d`, s.tick)
		s.add(`"ev":"set","actor":1,"prop":"Ammo","value":%d`, s.tick)
		if s.tick < 60 || s.tick >= 150 {
			s.add(`"ev":"send","to":"ana","what":"snapshot"`)
		}
		if s.tick >= 90 && s.tick < 210 {
			s.add(`"ev":"send","to":"bo","actor":1,"what":"snapshot"`)
		}
	})
	cells := map[string]float64{"changed_hz": 10, "sent_hz": 10, "gap_max": 0.1, "received_hz": math.NaN(), "stale_max": math.NaN()}
	for _, q := range []Query{{}, {Span: locate.Between(r, 120, 179)}} {
		want(t, r, q, ByClass, "Pawn", cells)
		want(t, r, q, ByProp, "Pos", cells)
		want(t, r, q, ByProp, "Ammo", cells)
	}
}

func TestWhatNeverArrivesIsStale(t *testing.T) {
	r := play(t, 301, func(s *script) {
		if s.tick == 0 || s.tick == 60 {
			s.add(`"ev":"set","actor":1,"prop":"Open","value":%d`, s.tick)
		}
		if s.tick == 0 {
			s.deliver("ana", 1, "Open", 0)
		}
		s.add(`"ev":"mark","peer":"ana","t":%f,"text":"here"`, float64(s.tick+1)/30-0.0333)
	})
	if row := want(t, r, Query{}, ByProp, "Open", map[string]float64{"stale_max": 8}); !strings.Contains(row.Advice, "8 s out of date") {
		t.Errorf("advice: %q", row.Advice)
	}
	want(t, r, Query{Span: locate.Between(r, 0, 180)}, ByProp, "Open", map[string]float64{"stale_max": 4})
}

func TestValuesRestatedAfterAGapAreNoChange(t *testing.T) {
	r := play(t, 30, func(s *script) {
		if s.tick == 0 {
			s.add(`"ev":"gap"`)
			s.add(`"ev":"set","actor":1,"prop":"hp","value":9`)
			s.add(`"ev":"gap","peer":"ana","t":0`)
		}
		if s.tick%20 == 0 {
			s.add(`"ev":"apply","peer":"ana","tick":%d,"actor":1,"prop":"hp","value":9`, s.tick)
		}
	})
	want(t, r, Query{}, ByProp, "hp", map[string]float64{"changed_hz": 0, "sent_hz": math.NaN(), "received_hz": 1})
}

func TestPercentilesAreWithinABucketOfExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var h Histogram
	samples := make([]float64, 10_000)
	for i := range samples {
		d := time.Duration(rng.ExpFloat64() * float64(time.Second)).Round(time.Microsecond)
		samples[i] = d.Seconds()
		h.Add(d)
	}
	slices.Sort(samples)
	for p, tolerance := range map[float64]float64{0.5: 0.032, 0.95: 0.032, 1: 1e-9} {
		if exact := samples[int(p*10_000)-1]; math.Abs(h.Percentile(p).V/exact-1) > tolerance {
			t.Errorf("percentile %v is %v, want %v", p, h.Percentile(p).V, exact)
		}
	}
}
