package doctor

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// adrift gives ana's part in a script to a client whose clock is not aligned.
func adrift(script string) string { return strings.ReplaceAll(script, "ana", "adrift") }

// byTime sorts the lines of a script, so that two faults can be written one after the other.
func byTime(script string) string {
	start := func(line string) float64 {
		first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		at, _ := strconv.ParseFloat(first, 64)
		return at
	}
	lines := strings.Split(script, "\n")
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(start(a), start(b)) })
	return strings.Join(lines, "\n")
}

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

func TestWhichRepeatsShareARow(t *testing.T) {
	dropped := func(calls ...string) string {
		script := "0 tick t=0; join client=ana; join client=bo; spawn #hud\n" + steps(5, 0, 0, "0 spawn #%[2] class=Pawn; spawn #d%[2] class=Door; spawn #u%[2]")
		for i, call := range calls {
			script += fmt.Sprintf("%d drop %s reason=validation\n", i+1, call+either(strings.Contains(call, "from"), "", " from=ana"))
		}
		return script + end
	}
	const rejected = "error rpc-rejected"
	runRows(t, []ruled{
		{"repeats on one actor", dropped("#1:Use", "#1:Use", "#1:Use"), rejected + " x3", "This happened 3 times. ["},
		{"from two clients", dropped("#1:Use", "#1:Use from=bo", "#2:Use"), rejected + " x2, " + rejected, "This happened 2 times, with 2 clients. ["},
		{"two actors", dropped("#1:Use", "#1:Use", "#1:Use", "#2:Use"), rejected + " x3, " + rejected, ""},
		{"three of one class", dropped("#1:Use", "#2:Use", "#3:Use", "#1:Use from=bo"), rejected + " x4", "Other Pawn actors are affected too."},
		{"five", dropped("#1:Use", "#2:Use", "#3:Use", "#4:Use", "#5:Use"), rejected + " x5", "Pawn[1].Use"},
		{"three of no known class", dropped("#u1:Use", "#u2:Use", "#u3:Use"), rejected + " x3", "Other actors are affected too."},
		{"three of two classes", dropped("#1:Use", "#2:Use", "#d3:Use"), rejected + ", " + rejected + ", " + rejected, ""},
		{"two RPCs", dropped("#1:Use", "#1:Drop"), rejected + ", " + rejected, ""},
		{"two at once, as the match first names them", viewed + "0.5 exec #1:Use\n1 drop #1:Drop reason=validation; drop #1:Use reason=validation", rejected + ", " + rejected, "Use...Drop"},
		{"an actor with a name", "0 spawn #1 class=Door name=Gate; drop #1:Use from=ana reason=validation", rejected, "called Gate.Use"},
		{"with an id that starts with its class", "0 spawn #Door_3 class=Door; drop #Door_3:Use from=ana reason=validation", rejected, "called Door_3.Use"},
		{"a call with no actor", dropped("#:Use"), rejected, "ana called Use at"},
		{"a caller that is not known", viewed + "1 drop #1:Use reason=validation" + end, rejected, "A peer called"},
		{"several properties of one actor", viewed + withBo + "0 set #1.mp=1; set #1.xp=1\n0.05 @ana apply #1.mp=1; apply #1.xp=1\n0.05 @bo apply #1.mp=1; apply #1.xp=1\n" +
			"1 hold #1 reason=dormant; set #1.xp=2; set #1.mp=2; set #1.hp=2" + endBo, "error dormant-write x6", "Pawn[1].hp...ana still has...It also affects mp, xp. ["},
		{"the earliest cause, though it is found last", viewed + withBo + "1 set #1.hp=5\n1.05 @bo apply #1.hp=5\n2 set #1.hp=6\n4 @bo apply #1.hp=6" + endBo, "error stale-value x2", "at tick 30"},
		{"or settled last", viewed + "1 call #1:Arm id=1 kind=multicast reliable=true; call #1:Arm id=2 kind=multicast reliable=true t=1.01; destroy #1\n" +
			"1.1 @ana destroy #1; drop #1:Arm id=1 reason=no-actor; exec #1:Arm id=2" + end, "warning rpc-no-actor (after-destroy) x2", "was dropped"},
		{"the first client, though it is found last", viewed + withBo + "1 set #1.hp=5\n3 @bo apply #1.hp=5" + endBo, "error stale-value x2", "2 clients still have...ana is past"},
		{"a hint on two actors", viewed + "0 set #2.hp=1; spawn #2 class=Pawn\n" + steps(2, 1, 1, "%[1] send #1.hp to=ana; send #2.hp to=ana"), "hint redundant-send x2", "Other Pawn actors"},
		{"a send in no packet", viewed + "1 set #1.hp=5; send #1.hp to=ana" + end, "error stale-value", "sent to ana in a packet"},
		{"in one with no seq", viewed + "1 set #1.hp=5; packet to=ana bits=9; send #1.hp to=ana" + end, "error stale-value", "sent to ana in a packet"},
		{"errors on actors of two classes", dropped() + "\n9 mark #1 text=oops level=error; mark #d1 text=oops level=error", "warning logged-error x2", "times. Other actors are affected too. ["},
	})
}

func TestTheColumnsOfAFinding(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{viewed + withBo + "1 set #1.hp=5" + endBo, "tick 30 seen 61 actor 1 class Pawn prop hp rpc  client ana [ana bo]"},
		{viewed + "1 set #1.hp=5; call #1:Show id=1 kind=multicast reliable=true\n2 tick\n1.1 @ana exec #1:Show id=1; apply #1.hp=5" + end,
			"tick 30 seen 30 actor 1 class Pawn prop hp rpc Show client ana [ana]"},
		{viewed + "0 reports kinds=[\"recv\"]\n" + steps(7, 1, 1, "%[1] tick; @ana packet to=server seq=%[2] bits=9") + end,
			"tick 30 seen 30 actor  class  prop  rpc  client ana [ana]"},
		{viewed + "1 mark #1 text=oops level=error" + end, "tick 30 seen 30 actor 1 class Pawn prop  rpc  client  []"},
		{viewed + "1 exec #1:Use id=1 from=ana; mark text=oops level=error by=1" + end, "tick 30 seen 30 actor 1 class Pawn prop  rpc Use client  []"},
	} {
		f := reportOn(t, c.script, Options{}).Findings[0]
		if got := fmt.Sprintf("tick %d seen %d actor %s class %s prop %s rpc %s client %s %s", f.Tick, f.Seen, f.Actor, f.Class, f.Prop, f.RPC, f.Client, f.Clients); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAHintTakesOneLineOfTheTable(t *testing.T) {
	alarm := Finding{Code: "desync", Level: Error, Message: "Peers differ.", Evidence: []string{"tick 3"}, Fix: "Agree."}
	hint := Finding{Code: "skipped-value", Level: Hint, Message: "It went by.", Evidence: []string{"tick 4"}, Fix: "Count."}
	const alarms, hints = `code .*\ndesync .*\n +Peers differ.\n +Evidence: tick 3\n +Fix: Agree.\n`, `hint .*\nskipped-value .*It went by.\n`
	for want, findings := range map[string][]Finding{"": nil, alarms: {alarm}, hints: {hint}, alarms + `\n` + hints: {alarm, hint}} {
		var out strings.Builder
		if err := WriteTable(&out, 0, findings); err != nil || !regexp.MustCompile("^"+want+"$").MatchString(out.String()) {
			t.Errorf("got %q (%v), want %q", out.String(), err, want)
		}
	}
}

func TestWhatTheDoctorWillNotConclude(t *testing.T) {
	const (
		write = "1 set #1.mp=5" + end
		lost  = viewed + chat + "1 call #1:Say id=1 kind=multicast reliable=true" + end
	)
	runRows(t, []ruled{
		{"a property that a client never reports", viewed + write, "", ""},
		{"that it reports only later", viewed + "1 set #1.mp=5\n8 set #1.mp=6\n8.1 @ana apply #1.mp=6" + end, "error stale-value", ""},
		{"that it reports only of another class", viewed + "1 spawn #2 class=Door; set #2.mp=1\n1.05 @ana spawn #2; apply #2.mp=1\n" + write, "", ""},
		{"after it has said that it reports every apply", "0 @ana reports kinds=[\"apply\"]\n" + viewed + write, "error stale-value", ""},
		{"a client that reported nothing", wired + "0.5 join client=bo\n1 set #1.hp=5; send #1.hp to=ana\n1.05 @ana apply #1.hp=5" + end, "", ""},
		{"stale on another clock", adrift(viewed + "1 set #1.hp=5" + end), "", ""},
		{"a lost call", lost, "error rpc-lost", ""},
		{"the same on another clock", adrift(lost), "", ""},
		{"a peer that the server never mentions", wired + "1 @zed spawn #1; apply #1.hp=7\n9 @zed mark text=end" + end, "", ""},
		{"the same where the server reports no sends", viewed + "1 @zed spawn #1; apply #1.hp=7\n9 @zed mark text=end" + end, "error wrong-value", ""},
	})
}
