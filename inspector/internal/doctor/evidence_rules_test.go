package doctor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestChecksOfStateAreSkippedWithoutTheirEvents(t *testing.T) {
	// Each need is the kinds of event to take away, from the server or, after "@", from clients.
	const values, views = "set sample apply", "@apply @sample"
	for code, needs := range map[string][]string{
		"dormant-write":    {values, views, "hold"},
		"starved":          {values, views, "hold"},
		"lost-update":      {values, views, "send", "packet", "lost @recv recv"},
		"not-checked":      {values, views, "check"},
		"never-sent":       {values, views, "send"},
		"update-discarded": {values, views, "drop @drop"},
		"counter-wrap":     {views, "drop @drop"},
		"missing-actor":    {"@spawn"},
		"stale-value":      {values, views},
		"ghost-actor":      {"@destroy"},
		"missed-multicast": {"call @call", "set @set"},
		"client-write":     {"@apply", "@set"},
		"owner-race":       {"owner", "@set", "class"},
		"applied-twice":    {values, views},
		"wrong-value":      {values, views},
		"desync":           {"class"},
		"not-a-number":     {values + " @apply"},
		"lossy-send":       {"send"},
		"leaked-value":     {"class"},
		"correction-storm": {"class correct @correct"},
		"prediction-stuck": {values, "class", "@set"},
		"hit-mismatch":     {"judge", "@judge"},
		"buffer-empty":     {"@gauge"},
		"buffer-full":      {"@gauge"},
		"tick-drift":       {"@gauge"},
	} {
		for _, kinds := range needs {
			report := examine(t, rewrite(t, testdata(t, code), func(e *event.Event) bool {
				return !slices.Contains(strings.Fields(kinds), either(e.Peer == event.Server, "", "@")+e.Kind.String())
			}))
			if !slices.ContainsFunc(report.Skipped, func(s Skipped) bool { return slices.Contains(s.Codes, code) }) {
				t.Errorf("%s is not skipped without %s: %q", code, kinds, summary(report.Findings))
			}
		}
	}
}

func TestChecksOfStateThatNeedAnAlignedClock(t *testing.T) {
	for _, code := range []string{"counter-wrap", "missing-actor", "missed-multicast", "owner-race", "wrong-value", "correction-storm", "prediction-stuck", "tick-drift"} {
		p := match.NewPass(fixture.Open(t, testdata(t, code)), replay.Query{})
		for _, client := range p.Peers()[1:] {
			client.Aligned = false
		}
		if report, err := Examine(t.Context(), p, Options{}); err != nil || len(report.Findings) > 0 {
			t.Errorf("%s gives %+v, %v", code, report, err)
		}
	}
}

func TestCausesAndCountsSurviveTicksAndTimesBelowZero(t *testing.T) {
	for name, script := range map[string]string{
		"a storm":       viewed + "1 gauge name=moves use=backlog client=ana max=9 value=9\n" + steps(10, 1.1, 0.1, "%[1] @ana correct #1.x") + end,
		"a desync":      lockstepMatch(5, ""),
		"a wrong value": viewed + "1 tick\n1 @ana apply #1.hp=7" + end,
	} {
		lines := fixture.Script(script)
		want := examine(t, lines).Findings[0]
		got := examine(t, rewrite(t, lines, func(e *event.Event) bool {
			e.Tick, e.Time = e.Tick-want.Tick, e.Time-time.Minute
			return true
		})).Findings
		if len(got) != 1 || got[0].Tick != 0 || got[0].Cause != want.Cause || got[0].Count != want.Count {
			t.Errorf("%s gives %+v, want %+v", name, got, want)
		}
	}
}
