package diff

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func spansOf(t *testing.T, script string, scope Scope) (spans []Span) {
	t.Helper()
	must(t, Spans(t.Context(), fixture.Open(t, fixture.Script(script)), scope, nil, func(s Span) error {
		spans = append(spans, s)
		return nil
	}))
	return spans
}

func TestAScopeNarrowsTheSpans(t *testing.T) {
	const script = start + withBo + "0.1 set #2.hp=1; @ana apply #2.hp=1; @bo apply #2.hp=1\n1 set #1.hp=9; set #2.hp=9" + endBo
	for scope, want := range map[Scope]string{{}: "ana1 ana2 bo1 bo2", {Client: "bo"}: "bo1 bo2", {Actor: "2"}: "ana2 bo2"} {
		var got []string
		for _, s := range spansOf(t, script, scope) {
			got = append(got, s.Client+s.Actor)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v", scope, got)
		}
	}
}

func TestWhatASpanHolds(t *testing.T) {
	const destroys = start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n"
	for _, c := range []struct{ name, script, want string }{
		{"the first value missed, and since when", start + "1 set #1.hp=9\n1.5 set #1.hp=8\n4 tick; @ana apply #1.hp=8", "61-119 since 30: 9, 100"},
		{"the first part missed", start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n1 set #1.hp=2 path=[0]\n1.5 set #1.hp=3 path=[0]", "61-270 since 30: [2,1], [1,1]"},
		{"no value of the server's for a copy that outlives its actor", destroys + "1 destroy #1", "61-270 since 30: -, -"},
		{"foreign values in a row are one span", start + "1 tick; @ana apply #1.hp=9\n3 tick; @ana apply #1.hp=7", "30-270 since 30: 100, 9"},
		{"a return to an earlier value dates from then", start + "1 set #1.hp=9; @ana apply #1.hp=9\n3 tick; @ana apply #1.hp=100", "121-270 since 90: 9, 100"},
		{"so are old ones", start + "1 set #1.hp=9\n2 set #1.hp=8\n4 tick; @ana apply #1.hp=9", "61-270 since 30: 9, 100"},
		{"it ends with the client's leave", start + "1 set #1.hp=9\n4 leave client=ana", "61-119 since 30: 9, 100"},
		{"of long values, the first leaf that differs", start + `0.1 set #1.hp={"name":"Llanfairpwllgwyngyll","n":1}; @ana apply #1.hp={"name":"Llanfairpwllgwyngyll","n":1}
			1 set #1.hp=2 path=["n"]`, "61-270 since 30: n: 2, n: 1"},
		{"a long value that the client has lost", start + `0.1 unset #1.hp; @ana unset #1.hp applied=true
			1 set #1.hp={"name":"Llanfairpwllgwyngyll","n":1}`, `61-270 since 30: {"name":"Llanfairpwllgwyngyll","n":1}, -`},
		{"one that the server has removed", start + `0.1 set #1.hp=["Llanfairpwllgwyngyllgogerychwyrn"]; @ana apply #1.hp=["Llanfairpwllgwyngyllgogerychwyrn"]
			1 unset #1.hp`, `61-270 since 30: -, ["Llanfairpwllgwyngyllgogerychwyrn"]`},
	} {
		var got []string
		for _, s := range spansOf(t, c.script+end, Scope{}) {
			got = append(got, fmt.Sprintf("%d-%d since %d: %s, %s", s.From, s.To, s.Since.V, s.show(s.Server), s.show(s.Value)))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestLongValuesThatAreEqualAreShownWhole(t *testing.T) {
	name := event.String(strings.Repeat("a", 40))
	row := Row{Verdict: match.Equal, Server: event.Array(name, event.String("up")), Value: event.Array(name, event.Int(1))}
	if got := row.show(row.Value); got != row.Value.String() {
		t.Errorf("got %s", got)
	}
}

func TestOnlySpansHaveAnExtent(t *testing.T) {
	if spans, rows := Columns(true)[0].Name, Columns(false)[0].Name; spans != "from" || rows != "client" {
		t.Errorf("spans start with %s, and rows with %s", spans, rows)
	}
}

func TestAFailedWriteEndsTheSpans(t *testing.T) {
	full, calls := errors.New("disk full"), 0
	r := fixture.Open(t, fixture.Script(start+withBo+"1 set #1.hp=9"+endBo))
	if err := Spans(t.Context(), r, Scope{}, nil, func(Span) error { calls++; return full }); !errors.Is(err, full) || calls != 1 {
		t.Errorf("%v after %d calls", err, calls)
	}
}

func TestSpansThatWaitForProofAreNotLost(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a large match")
	}
	var b strings.Builder
	b.WriteString(start + "1 tick\n")
	for i := range maxUnproved + 1 {
		fmt.Fprintf(&b, "set #1.p%d=1\n", i)
	}
	b.WriteString("3 tick\n")
	for i := range maxUnproved + 1 {
		fmt.Fprintf(&b, "unset #1.p%d\n", i)
	}
	spans := spansOf(t, b.String()+fmt.Sprintf("4 set #1.p%d=2; @ana apply #1.p%[1]d=2", maxUnproved)+end, Scope{})
	if len(spans) != 1 || spans[0].From != 61 {
		t.Errorf("got %d spans", len(spans))
	}
}

func TestTheLatest1024CopiesThatOutliveTheirActorsAreFollowed(t *testing.T) {
	for n, want := range map[int]bool{1024: true, 1025: false} {
		script := start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n" +
			every(0.001, 1, 1+float64(n-1)/1000, "1 spawn #g%[2] class=Pawn; @ana spawn #g%[2]") + every(0.001, 1, 1+float64(n-1)/1000, "2 destroy #g%[2]")
		rows, err := NewSeeker(fixture.Open(t, fixture.Script(script+end))).At(t.Context(), 270, Scope{})
		must(t, err)
		rows = slices.DeleteFunc(rows, func(r Row) bool { return r.Verdict != match.Stale })
		if len(rows) != 1024 || (rows[0].Actor == "g1") != want {
			t.Errorf("of %d, %d are stale, from %s", n, len(rows), rows[0].Actor)
		}
	}
}
