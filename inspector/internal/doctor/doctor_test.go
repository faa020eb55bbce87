package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// examined is a report, with the spans that the diff would show.
type examined struct {
	*Report
	spans []string
}

func examine(t *testing.T, lines string) examined {
	t.Helper()
	p := match.NewPass(fixture.Open(t, lines), replay.Query{})
	var spans []*match.Span
	p.OnSpan(func(s *match.Span) { spans = append(spans, s) })
	report, err := Examine(t.Context(), p, Options{})
	if err != nil {
		t.Fatal(err)
	}
	every := match.NewPass(p.Reader, replay.Query{})
	thorough := attach(every, Options{}, every.On)
	if err := every.Run(t.Context()); err != nil || fmt.Sprint(thorough.Report()) != fmt.Sprint(report) {
		t.Errorf("with routine events too the doctor says %v, %v; without, %v", thorough.Report(), err, report)
	}
	found := examined{Report: report}
	for _, s := range spans {
		if code, since := NewCauses().Of(s); s.Proof().Holds() {
			found.spans = append(found.spans, fmt.Sprintf("%s %s@%d", s.Verdict, code, since.Tick))
		}
	}
	return found
}

func codes() (all []string) {
	for _, c := range checks() {
		all = append(all, c.code)
	}
	return all
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	code, healthy := strings.CutSuffix(name, ".healthy")
	if script, ok := examples[code]; ok {
		return fixture.Script(script(!healthy))
	}
	lines, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return string(lines)
}

// summary writes findings as "code@tick", with "xN" for a count above one.
func summary(findings []Finding) string {
	var words []string
	for _, f := range findings {
		word := fmt.Sprintf("%s@%d", f.Code, f.Tick)
		if f.Count > 1 {
			word += fmt.Sprintf("x%d", f.Count)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestEachFindingHasAFixtureAndAHealthyTwin(t *testing.T) {
	golden := ""
	for _, code := range codes() {
		found := examine(t, testdata(t, code)).Findings
		if len(found) != 1 || found[0].Code != code {
			t.Errorf("%s.jsonl gives %q", code, summary(found))
			continue
		}
		f := found[0]
		golden += fmt.Sprintf("%s %s actor=%s client=%s seen=%d\n  %s\n  %s\n", summary(found), f.Level, f.Actor, f.Client, f.Seen, f.Message, f.evidence())
		if twin := examine(t, testdata(t, code+".healthy")); len(twin.Findings)+len(twin.spans) > 0 {
			t.Errorf("%s.healthy.jsonl gives %q and spans %+v", code, summary(twin.Findings), twin.spans)
		}
	}
	path := filepath.Join("testdata", "findings.txt")
	if os.Getenv("REPSCOPE_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(golden), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != golden {
		t.Errorf("the findings differ from %s (%v); REPSCOPE_UPDATE=1 rewrites it:\n%s", path, err, golden)
	}
}

// rewrite passes each of a fixture's events through change, which may drop it.
func rewrite(t *testing.T, lines string, change func(*event.Event) bool) string {
	t.Helper()
	var out strings.Builder
	w := event.NewWriter(&out)
	for e, err := range fixture.Open(t, lines).Events(t.Context(), replay.Query{}) {
		if err != nil {
			t.Fatal(err)
		}
		if own := *e; change(&own) {
			if err := w.Write(&own); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFindingsSurviveOtherTicksClocksAndIds(t *testing.T) {
	const firstTick, epoch = 9_000_000_000, 1_700_000_000_000_000_000
	for _, code := range codes() {
		if code == "counter-wrap" { // its ticks are its cause
			continue
		}
		want := examine(t, testdata(t, code)).Findings[0]
		got := examine(t, rewrite(t, testdata(t, code), func(e *event.Event) bool {
			e.Tick, e.Time = e.Tick+firstTick, e.Time+epoch
			if e.Of.OK {
				e.Of.V += firstTick
			}
			if e.Actor == "1" {
				e.Actor = "문-1"
			}
			return true
		})).Findings
		if len(got) != 1 || got[0].Code != code || got[0].Tick != want.Tick+firstTick || got[0].Count != want.Count {
			t.Errorf("%s gives %q", code, summary(got))
		}
	}
}

func TestASilentClientOrAGapRaisesNoAlarm(t *testing.T) {
	for _, code := range []string{"dormant-write", "starved", "lost-update", "never-sent", "update-discarded", "stale-value",
		"ghost-actor", "notify-skipped", "unresolved-ref", "skipped-value"} {
		lines := testdata(t, code)
		last := strings.LastIndex(lines, `{"ev":"mark"`)
		for name, changed := range map[string]string{
			"a silent client": rewrite(t, lines, func(e *event.Event) bool { return e.Peer == event.Server }),
			"a gap":           lines[:last] + `{"ev":"gap","peer":"ana","t":4}` + "\n" + lines[last:],
			"a log cut short": lines[:last],
		} {
			if report := examine(t, changed); len(report.Findings)+len(report.spans) > 0 {
				t.Errorf("%s with %s gives %q and spans %+v", code, name, summary(report.Findings), report.spans)
			}
		}
	}
}

func TestSkippedChecksSayWhatTheyNeed(t *testing.T) {
	report := examine(t, `{"ev":"set","tick":1,"actor":7,"prop":"hp","value":90}`)
	var skipped []string
	for _, s := range report.Skipped {
		if skipped = append(skipped, s.Codes...); slices.Contains(s.Codes, "stale-value") && !strings.Contains(s.Needs, "apply") {
			t.Errorf("stale-value needs %q", s.Needs)
		}
	}
	if len(skipped) != len(codes())-1 || slices.Contains(skipped, "not-a-number") {
		t.Errorf("one set can only be checked for NaN, but these were skipped: %v", skipped)
	}
	covered := Attach(match.NewPass(fixture.Open(t, ""), replay.Query{}), Options{}).coverage()
	for _, c := range checks() {
		for _, n := range c.needs {
			if !slices.Contains(covered, coverage{n, false}) {
				t.Errorf("nothing tells whether a recording has %s", n)
			}
		}
	}
}

func TestExamineStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Examine(ctx, match.NewPass(fixture.Open(t, testdata(t, "starved")), replay.Query{}), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
