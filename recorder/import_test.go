package recorder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// importTexts imports sources named a, b and so on. Every second one is a stream.
func importTexts(t *testing.T, options ImportOptions, texts ...string) (string, error) {
	var sources []Source
	for i, text := range texts {
		sources = append(sources, Source{string(rune('a' + i)), strings.NewReader(text)})
		if i%2 == 1 {
			sources[i].Reader = io.MultiReader(sources[i].Reader)
		}
	}
	path := tempPath(t)
	return path, Import(t.Context(), path, sources, options)
}

func imported(t *testing.T, options ImportOptions, texts ...string) stored {
	t.Helper()
	path, err := importTexts(t, options, texts...)
	must(t, err)
	return load(t, path)
}

func TestImportAlignsClocks(t *testing.T) {
	const exact, jitter, delay = time.Microsecond, 3 * time.Millisecond, 45 * time.Millisecond
	skews := []time.Duration{5 * time.Hour, 0, -3 * time.Hour, 1_767_348_000 * time.Second}
	if testing.Short() {
		skews = skews[:1]
	}
	for _, c := range []struct {
		duel
		method string
		within time.Duration
	}{
		{duel{down: true, up: true}, replay.ClockPackets, jitter},
		{duel{down: true, up: true, start: true, wrongStart: true, noValues: true}, replay.ClockPackets, jitter},
		{duel{down: true, up: true, wrap: 32, joins: 100, noValues: true}, replay.ClockPackets, jitter},
		{duel{down: true, up: true, wrap: 32, joins: 100}, replay.ClockPackets, jitter},
		{duel{down: true, link: true}, replay.ClockPackets, jitter},
		{duel{up: true, link: true}, replay.ClockPackets, jitter},
		{duel{down: true}, replay.ClockPackets, delay},
		{duel{down: true, start: true}, replay.ClockStart, exact},
		{duel{start: true}, replay.ClockStart, exact},
		{duel{start: true, wrongStart: true}, replay.ClockValues, delay},
		{duel{}, replay.ClockValues, delay},
		{duel{joins: 285}, replay.ClockValues, 2 * delay},
	} {
		for _, c.skew = range skews {
			server, client := c.lines()
			s := imported(t, ImportOptions{}, client, server)
			c.wantAligned(t, s, c.method, c.within)
			if headers := s.of("", event.KindMatch); c.start && (len(headers) != 1 || s.Header.Name != "duel") {
				t.Errorf("%+v: the headers are %v", c.duel, headers)
			}
		}
	}
}

func TestAClockWithNoCluesIsMarkedAndKeptNearTheMatch(t *testing.T) {
	var warnings log
	server, client := duel{skew: 5 * time.Hour, noValues: true}.lines()
	s := imported(t, ImportOptions{Warn: warnings.warn}, server, client)
	if c := s.clock("ana"); c.Method != replay.ClockNone || s.End > time.Minute {
		t.Errorf("the clock is %v and the match ends at %v", c, s.End)
	}
	warnings.want(t, "b: its clock cannot be aligned")
}

func TestSourcesMergeByAlignedTime(t *testing.T) {
	s := imported(t, ImportOptions{}, `{"ev":"hello","peer":"ana"}
		{"ev":"match","start":"2026-01-02T10:01:00Z"}
		{"ev":"mark","text":"ana starts"}
		{"ev":"mark","t":0.01,"text":"ana calls"}
		{"ev":"mark","text":"ana waits"}
		{"ev":"mark","t":0.03,"text":"ana hears"}`,
		`{"ev":"mark","tick":3,"t":61,"text":"second log"}`,
		`{"ev":"mark","peer":"bob","tick":3,"text":"bob counts ticks"}`,
		`{"ev":"match","start":"2026-01-02T10:00:00Z"}
		{"ev":"mark","tick":1,"t":0,"text":"first log"}
		{"ev":"tick","tick":2,"t":60}
		{"ev":"mark","t":60.02,"text":"server answers"}`)
	var got []string
	for _, e := range s.of("", event.KindMark) {
		got = append(got, e.Text+" "+e.Time.String())
	}
	want := "first log 0s, ana starts 1m0s, ana calls 1m0.01s, ana waits 1m0.01s, server answers 1m0.02s, " +
		"ana hears 1m0.03s, second log 1m1s, bob counts ticks 1m1s"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOneClientMayKeepTwoLogsAtOnce(t *testing.T) {
	var server, even, odd strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&server, `{"ev":"set","tick":%d,"t":%[1]d,"actor":1,"prop":"n","value":%[1]d}`, i)
		fmt.Fprintf([]*strings.Builder{&even, &odd}[i%2], `{"ev":"apply","peer":"ana","t":%d,"actor":1,"prop":"n","value":%d}`, i+i%2*9000, i)
	}
	s := imported(t, ImportOptions{}, server.String(), even.String(), odd.String())
	if wantCounting(t, s.of("ana", 0), 2000); s.clock("ana").Method != replay.ClockValues {
		t.Errorf("the clock is %v", s.clock("ana"))
	}
}

const (
	goodLine = `{"ev":"set","tick":5,"actor":1,"prop":"n","value":0}` + "\n"
	anaLine  = `{"ev":"mark","peer":"ana","t":0}` + "\n"
)

func TestABadLineStopsImportOrBecomesAGap(t *testing.T) {
	for _, c := range []struct{ text, where, server, ana string }{
		{goodLine + `{"ev":"set"}` + "\n" + goodLine, "a: line 2: ", "set gap set", ""},
		{goodLine + "\n" + `{"ev":"tick","tick":4}` + "\n", "a: line 3: ", "set gap", ""},
		{goodLine + anaLine + `{"ev":"set","peer":"ana"}` + "\n", "a: line 3: ", "set", "mark gap"},
		{goodLine + anaLine + `{"ev":?}` + "\n", "a: line 3: ", "set gap", "mark gap"},
		{`{"ev":?}` + "\n" + anaLine, "a: line 1: ", "", "gap mark"},
	} {
		for _, texts := range [][]string{{c.text}, {c.text, ""}} {
			path, err := importTexts(t, ImportOptions{}, texts...)
			if _, ok := errors.AsType[*event.LineError](err); !ok || !strings.HasPrefix(err.Error(), c.where) {
				t.Errorf("%q: got %v", c.text, err)
			}
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%q: the output was left", c.text)
			}
			var warnings log
			s := imported(t, ImportOptions{SkipBad: true, Warn: warnings.warn}, texts...)
			s.wantKinds(t, event.Server, c.server)
			s.wantKinds(t, "ana", c.ana)
			warnings.want(t, c.where)
		}
	}
}

func TestImportSaysWhatItSkipped(t *testing.T) {
	var warnings log
	s := imported(t, ImportOptions{Warn: warnings.warn}, "boot\n"+goodLine+`{"ev":"boom"}`+"\n"+goodLine[:20])
	s.wantKinds(t, event.Server, "set")
	warnings.want(t, "a: skipped 1 log line", `unknown kind: "boom" (1)`, "a: line 4: the last line is cut short")
	if _, err := importTexts(t, ImportOptions{}, "only\nprose\n"); err == nil || !strings.Contains(err.Error(), "no events in a (skipped 2 log lines)") {
		t.Errorf("got %v", err)
	}
}

func TestImportStopsWhenCancelledThoughItsSourceIsSilent(t *testing.T) {
	for n := 1; n <= 2; n++ {
		in, out := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = io.WriteString(out, goodLine)
			cancel()
		}()
		sources := []Source{{"pipe", in}, {"file", strings.NewReader(anaLine)}}
		if err := Import(ctx, tempPath(t), sources[:n], ImportOptions{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%d sources: got %v", n, err)
		}
		must(t, out.Close())
	}
}
