package doctor

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// adrift gives ana's part in a script to a client whose clock is not aligned.
func adrift(script string) string { return strings.ReplaceAll(script, "ana", "adrift") }

func attachTo(t *testing.T, script string, o Options) *Examination {
	t.Helper()
	p := match.NewPass(fixture.Open(t, fixture.Script(script)), replay.Query{})
	for _, peer := range p.Peers() {
		peer.Aligned = peer.ID != "adrift"
	}
	return Attach(p, o)
}

func reportOn(t *testing.T, script string, o Options) *Report {
	t.Helper()
	x := attachTo(t, script, o)
	if err := x.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return x.Report()
}

// runRows is a stricter runRules. A case wants its rows as "level code (cause) xCount".
// Its words, in which "..." stands for anything, are sought in "Message [evidence]".
func runRows(t *testing.T, cases []ruled) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var rows, texts []string
			for _, f := range reportOn(t, c.script, Options{}).Findings {
				rows = append(rows, string(f.Level)+" "+f.Title()+either(f.Count > 1, fmt.Sprint(" x", f.Count), ""))
				texts = append(texts, f.Message+" ["+f.evidence()+"]")
			}
			got, text := strings.Join(rows, ", "), strings.Join(texts, " ")
			words := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(c.words), `\.\.\.`, ".*"))
			if got != c.want || !words.MatchString(text) {
				t.Errorf("want %q with %q, got %q: %s", c.want, c.words, got, text)
			}
		})
	}
}

func TestARangeKeepsWhatWasCausedOrVisibleInIt(t *testing.T) {
	const (
		stale = viewed + "1 set #1.hp=5\n4 tick\n4 @ana apply #1.hp=5" + end
		left  = viewed + "4 leave client=ana reason=timeout" + end
	)
	from := func(tick int64) Options { return Options{From: event.Some(tick)} }
	to := func(tick int64) Options { return Options{To: event.Some(tick)} }
	for _, c := range []struct {
		name, script string
		options      Options
		want         string
	}{
		{"up to the cause", stale, to(30), "stale-value@30"},
		{"before the cause", stale, to(29), ""},
		{"while it shows", stale, from(110), "stale-value@30"},
		{"once it is over", stale, from(130), ""},
		{"from the tick of an event", left, from(120), "connection-lost@120"},
		{"after it", left, from(121), ""},
		{"until it is found", viewed + steps(7, 1, 1, "%[1] link client=ana rtt=0.4") + end, from(180), "poor-connection@30"},
		{"after a hitch that is judged later", viewed + "4 tick dur=0.5\n4.5 tick" + end, from(121), ""},
		{"no range, and ticks below zero", "-9 tick t=0\n-5 mark text=oops level=error\n-1 tick", Options{}, "logged-error@-150"},
	} {
		if got := summary(reportOn(t, c.script, c.options).Findings); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAReportBeforeTheEndHasWhatIsSureSoFar(t *testing.T) {
	x := attachTo(t, viewed+withBo+"0 owner #1 client=bo\n1 set #1.hp=5\n1.05 @bo apply #1.hp=5\n"+
		"2 @ana call #1:Use id=1 kind=server; call #1:Open id=2 kind=server\n2.1 drop #1:Use id=1 from=ana reason=no-owner\n"+
		"8 tick\n8 @ana mark text=x\n8 @bo mark text=x\n9 exec #1:Open id=2 from=ana"+endBo, Options{})
	if err := x.Follow(t.Context()); err != nil {
		t.Fatal(err)
	}
	const want = "stale-value@30 rpc-no-owner@30"
	for range 2 {
		if got := summary(x.Report().Findings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPeersThatCannotBeJudgedAreNamed(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"none", wired + end, ""},
		{"a silent client", wired + "1 join client=bo" + end, "bo reported nothing"},
		{"a silent client that left", wired + "1 join client=bo\n2 leave client=bo" + end, "bo reported nothing"},
		{"a silent server", "1 @ana mark text=alone", ""},
		{"a name that never joined", wired + "1 link client=bo rtt=0.1" + end, ""},
		{"another clock", adrift(wired + end), "the clock of adrift is not aligned"},
		{"a stranger", wired + "1 @zed spawn #1" + end, "the server never mentions zed"},
		{"a gap", wired + "1 @ana gap" + end, "ana lost events"},
		{"the gap with which a clip opens", "0 tick t=0; gap\n" + wired + end, ""},
	} {
		notes := reportOn(t, c.script, Options{}).Blind
		if len(notes) != either(c.want == "", 0, 1) || !strings.HasPrefix(strings.Join(notes, ""), c.want) {
			t.Errorf("%s: got %q, want %q", c.name, notes, c.want)
		}
	}
}
