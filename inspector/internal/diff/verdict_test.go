package diff

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
)

const (
	withBo = "0 join client=bo\n0.05 @bo spawn #1; apply #1.hp=100\n"
	endBo  = end + "\n9 @bo mark text=end"
)

func declare(props string) string { return "0 class class=Pawn props=" + props + "\n" }

// judged is a match and its verdicts. want has, between semicolons,
//
//	TICK [@CLIENT] [#ACTOR.PROP] VERDICT [CAUSE]
//
// of ana's 1.hp unless it says otherwise. The verdict "none" means that there is no row.
type judged struct{ name, script, want string }

// checkVerdicts asks for each verdict by a replay, and by a seek with and without an
// index, each of the client and of the actor. It also checks that the alarms, and only they, lie in spans.
func checkVerdicts(t *testing.T, cases []judged) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := fixture.Open(t, fixture.Script(c.script))
			index, err := Survey(t.Context(), r, Scope{}, nil)
			must(t, err)
			for claim := range strings.SplitSeq(c.want, ";") {
				q, want := parseClaim(t, claim)
				indexed := seeker(r, 0)
				indexed.Use(index)
				for way, s := range map[string]*Seeker{"a replay": NewSeeker(r), "a seek": seeker(r, 0), "an indexed seek": indexed} {
					for _, scope := range []Scope{{Client: q.Client}, {Actor: q.Actor}} {
						if got := verdictAt(t, s, q, scope); got != want {
							t.Errorf("%s: %s of %+v gives %q", claim, way, scope, got)
						}
					}
				}
				inSpan := slices.ContainsFunc(index.Spans, func(s Span) bool {
					return s.Client == q.Client && s.Actor == q.Actor && (s.Prop == q.Prop || s.Prop == "") && s.From <= q.Tick && q.Tick <= s.To
				})
				if inSpan != match.Verdict(strings.Fields(want)[0]).Alarm() {
					t.Errorf("%s: the spans are %+v", claim, index.Spans)
				}
			}
		})
	}
}

func parseClaim(t *testing.T, claim string) (Question, string) {
	words := strings.Fields(claim)
	tick, err := strconv.ParseInt(words[0], 10, 64)
	must(t, err)
	q := Question{Client: "ana", Actor: "1", Prop: "hp", Tick: tick}
	if client, ok := strings.CutPrefix(words[1], "@"); ok {
		q.Client, words = client, words[1:]
	}
	if target, ok := strings.CutPrefix(words[1], "#"); ok {
		q.Actor, q.Prop, _ = strings.Cut(target, ".")
		words = words[1:]
	}
	return q, strings.Join(words[1:], " ")
}

func verdictAt(t *testing.T, s *Seeker, q Question, scope Scope) string {
	rows, err := s.At(t.Context(), q.Tick, scope)
	must(t, err)
	for _, row := range rows {
		if row.Client == q.Client && row.Actor == q.Actor && row.Prop == q.Prop {
			return strings.TrimSpace(string(row.Verdict) + " " + row.Cause)
		}
	}
	return "none"
}

func TestEqualAndPredicted(t *testing.T) {
	predicts := declare(`{"hp":{"predicted":true}}`) + start
	checkVerdicts(t, []judged{
		{"a default that the client was constructed with", declare(`{"mp":{"default":5}}`) + start + "0.1 set #1.mp=5" + end,
			"90 #1.mp equal inferred from the declared default"},
		{"a default, on an actor that has not arrived", declare(`{"hp":{"default":5}}`) + start + "1 spawn #2 class=Pawn; set #2.hp=5" + end,
			"60 #2.hp lagging; 61 #2.hp unknown not reported by the client"},
		{"a default under a hold", declare(`{"mp":{"default":5}}`) + start + "0.1 set #1.mp=5; hold #1 reason=fog" + end, "90 #1.mp equal inferred from the declared default"},
		{"a property that both have removed", start + "1 unset #1.hp; @ana unset #1.hp applied=true" + end, "90 none"},
		{"a removal on its way", start + "1 unset #1.hp" + end, "60 lagging; 61 stale stale-value"},
		{"the server comes back to the client's value", start + "1 set #1.hp=9\n4 set #1.hp=100" + end, "119 stale stale-value; 120 equal"},
		{"a prediction outlasts the server's other values", predicts + "1 tick; @ana set #1.hp=9\n2 set #1.hp=8" + end, "200 predicted"},
		{"a prediction of what the server has", predicts + "1 set #1.hp=9; @ana set #1.hp=9" + end, "30 equal"},
		{"a prediction of one part of it", predicts + "1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]; set #1.hp=[2,2]; set #1.hp=1 path=[0]" + end, "30 predicted"},
		{"a prediction that is corrected", predicts + "1 tick; @ana set #1.hp=9\n2 tick; @ana apply #1.hp=100" + end, "59 predicted; 60 equal"},
		{"a predicted property that the client does not write", predicts + "1 set #1.hp=9" + end, "61 stale stale-value"},
		{"a prediction made out of range", predicts + "1 hold #1 reason=irrelevant; @ana set #1.hp=9\n2 release #1" + end, "200 predicted"},
		{"a predicted property that was only applied, out of range", predicts + "1 hold #1 reason=irrelevant; set #1.hp=9\n2 release #1" + end, "200 stale stale-value"},
		{"an apply of the predicted value ends the prediction", predicts + "1 set #1.hp=9; @ana set #1.hp=9; apply #1.hp=9\n2 set #1.hp=8" + end, "200 stale stale-value"},
		{"a prediction that the server reached and left", predicts + "1 tick; @ana set #1.hp=9\n2 set #1.hp=9\n3 set #1.hp=8" + end, "200 predicted"},
		{"a polled prediction", predicts + "1 tick; @ana sample #1.hp=9" + end, "200 predicted"},
		{"a lockstep value that is computed ahead", declare(`{"hp":{"authority":"lockstep"}}`) + start + "1 tick; @ana set #1.hp=9\n2 set #1.hp=8" + end,
			"30 predicted; 200 predicted"},
	})
}

func TestDiverged(t *testing.T) {
	const replaced = start + "1 set #1.hp=9; @ana apply #1.hp=9\n"
	const early = start + "1 tick; @ana apply #1.hp=9\n"
	checkVerdicts(t, []judged{
		{"a value replaced 59 s ago", replaced + "60 tick; @ana apply #1.hp=100" + longEnd, "1800 lagging; 1831 stale stale-value"},
		{"a value replaced 61 s ago", replaced + "62 tick; @ana apply #1.hp=100" + longEnd, "1860 diverged wrong-value"},
		{"an old value is not new, however long it is kept", start + "1 set #1.hp=9\n70 set #1.hp=8; @ana apply #1.hp=100" + longEnd, "2200 stale stale-value"},
		{"a value that the wire wrapped", start + "1 set #1.hp=300; send #1.hp=44 to=ana; @ana apply #1.hp=44" + end, "30 diverged lossy-send"},
		{"the server follows within an allowance", early + "1.9 set #1.hp=9" + end, "30 equal"},
		{"the server follows too late", early + "2.1 set #1.hp=9" + end, "30 diverged wrong-value; 63 equal"},
		{"the server follows the first of two values", early + "1.2 tick; @ana apply #1.hp=7\n1.4 set #1.hp=9" + end, "30 equal; 36 diverged wrong-value"},
		{"each value has its own allowance", early + "1.8 tick; @ana apply #1.hp=7\n1.9 set #1.hp=9\n2.7 set #1.hp=7" + end, "30 equal; 60 equal"},
		{"a wrong value in the last second", start + "8.5 tick; @ana apply #1.hp=9" + end, "255 diverged wrong-value"},
		{"a later value does not excuse one that was wrong", early + "3 tick; @ana apply #1.hp=7\n3.1 set #1.hp=7" + end, "60 diverged wrong-value; 93 equal"},
		{"a wrong value that is soon put right", early + "1.2 tick; @ana apply #1.hp=100" + end, "30 diverged wrong-value; 36 equal"},
		{"the server does not excuse a client's write", start + "1 tick; @ana set #1.hp=9\n1.2 set #1.hp=9" + end, "30 diverged client-write; 36 equal"},
		{"a wrong value, then a write", early + "3 tick; @ana set #1.hp=7" + end, "89 diverged wrong-value; 90 diverged client-write"},
		{"a wrong value, then a wrapped one", early + "3 set #1.hp=300; send #1.hp=44 to=ana; @ana apply #1.hp=44" + end, "89 diverged wrong-value; 90 diverged lossy-send"},
		{"a wrapped value that the server comes to hold", start + "1 set #1.hp=300; send #1.hp=44 to=ana; @ana apply #1.hp=44\n1.5 set #1.hp=44" + end,
			"30 diverged lossy-send; 45 equal"},
		{"stale, then a wrong value", start + "1 set #1.hp=9\n4 tick; @ana apply #1.hp=7" + end, "119 stale stale-value; 120 diverged wrong-value"},
		{"a wrong value out of range", start + "0.5 hold #1 reason=irrelevant\n1 tick; @ana apply #1.hp=9" + end, "60 withheld irrelevant"},
		{"a write, then a wrong value", start + "1 tick; @ana set #1.hp=7\n3 tick; @ana apply #1.hp=9" + end, "89 diverged client-write; 90 diverged wrong-value"},
		{"a write within the tolerance", declare(`{"hp":{"tolerance":1}}`) + start + "1 set #1.hp=9; @ana set #1.hp=100.5\n1.5 tick; @ana apply #1.hp=9" + end, "30 lagging"},
		{"a guess that is never replaced", start + "1 set #1.mp=5; @ana set #1.mp=7\n4 tick; @ana apply #1.mp=5" + end,
			"60 #1.mp lagging; 61 #1.mp diverged stale-value; 120 #1.mp equal"},
		{"a guess, while a loss is repaired", wired + `1 set #1.hp=9; @ana apply #1.hp=9; set #1.mp=7; @server set #1.mp=5; packet to=ana seq=1 bits=9; send #1.mp to=ana
			2.5 lost to=ana seq=1; packet to=ana seq=2 bits=9; send #1.mp to=ana
			2.6 tick; @ana recv from=server seq=2; apply #1.mp=5` + end, "70 #1.mp lagging loss under repair"},
		{"a write of an earlier value", replaced + "3 tick; @ana set #1.hp=100" + end, "120 lagging; 121 stale client-write"},
	})
}

func TestCopiesThatOutliveTheirActors(t *testing.T) {
	const destroys = start + "0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n"
	checkVerdicts(t, []judged{
		{"until the client destroys it", destroys + "1 destroy #1\n4 tick; @ana destroy #1" + end, "60 lagging destroyed on the server; 61 stale ghost-actor; 120 none"},
		{"with no properties", destroys + "0.5 spawn #2 class=Pawn; @ana spawn #2\n1 destroy #2" + end, "61 #2 stale ghost-actor"},
		{"of a class whose destroys the client does not report", destroys + "0.5 spawn #2 class=Mine; @ana spawn #2\n1 destroy #2" + end,
			"45 #2 unknown not reported by the client; 90 #2 unknown not reported by the client"},
		{"out of range, with 5 s more", destroys + "0.5 hold #1 to=ana reason=irrelevant\n1 destroy #1" + end,
			"100 lagging destroyed on the server; 211 stale ghost-actor"},
		{"out of everyone's range", destroys + "0.5 hold #1 reason=irrelevant\n1 destroy #1" + end, "100 lagging destroyed on the server"},
		{"out of another's range", destroys + "0.5 hold #1 to=bo reason=irrelevant\n1 destroy #1" + end, "61 stale ghost-actor"},
		{"dormant", destroys + "0.5 hold #1 reason=dormant\n1 destroy #1" + end, "61 stale ghost-actor"},
		{"spawned after the destroy", destroys + "1 spawn #2 class=Pawn\n1.1 destroy #2\n1.5 tick; @ana spawn #2" + end, "76 #2 stale ghost-actor"},
		{"long after the destroy", destroys + "1 destroy #1" + longEnd, "5000 stale ghost-actor"},
		{"that the client goes on polling", "0 tick t=0; spawn #1; set #1.hp=1\n0.1 @ana sample #1.hp=1\n1 destroy #1\n" + every(0.5, 1, 8, "%[1] tick; @ana sample #1.hp=1") + end, "90 stale ghost-actor"},
		{"while the id has a new life", destroys + "1 destroy #1; spawn #1 class=Pawn; set #1.hp=9\n2.1 hold #1 reason=fog\n2.2 release #1" + end, "100 stale ghost-actor"},
		{"unless the client does not report that class's destroys", start + "0.1 spawn #0 class=Mine; @ana destroy #0\n1 destroy #1; spawn #1 class=Pawn; set #1.hp=9" + end,
			"120 stale stale-value"},
		{"an actor that only the client has", start + "0.1 @ana spawn #hud; set #hud.z=1" + end, "200 #hud.z none"},
	})
}

func TestUnknown(t *testing.T) {
	checkVerdicts(t, []judged{
		{"a property that only the client has", start + "1 tick; @ana set #1.timer=3" + end, "60 #1.timer unknown not reported by the server"},
		{"and a gap on the server", start + "1 tick; @ana set #1.timer=3\n2 gap" + end, "90 #1.timer unknown not reported by the server"},
		{"a property of an earlier life", start + "1 destroy #1; spawn #1 class=Pawn; @ana spawn #1" + end, "90 unknown not reported by the server"},
		{"a client whose log begins late", "0 tick t=0; join client=ana; set #1.hp=1; set #2.hp=2\n5 set #2.hp=4; @ana apply #2.hp=4" + end,
			"90 unknown before the client's first event"},
		{"a gap on a client that is not meant to have the value", start + "1 spawn #2 class=Pawn; hold #2 reason=irrelevant; set #2.hp=5\n2 tick; @ana gap" + end,
			"90 #2.hp withheld irrelevant"},
		{"a gap on a client that had the value", start + "1 hold #1 reason=irrelevant\n2 tick; @ana gap" + end, "90 unknown gap on the client"},
		{"a gap on a client that had no value", start + "1 set #1.mp=5\n1.5 tick; @ana gap" + end, "90 #1.mp unknown gap on the client"},
		{"a gap on both, under a hold", start + "1 spawn #2 class=Pawn; hold #2 reason=fog; set #2.hp=5\n2 gap; @ana gap" + end, "90 #2.hp unknown gap on the client"},
		{"the allowance runs out after the client's last line", start + "1 set #1.hp=9\n1.9 tick; @ana mark text=end\n9 tick", "60 lagging; 61 unknown after the client's last event"},
		{"a gap on the server that is still to come", start + "1 set #1.hp=9\n4 gap" + end, "90 unknown the recording cannot tell"},
		{"a client that destroyed its copy", start + "1 tick; @ana destroy #1" + end, "200 unknown the client destroyed its copy"},
		{"and is sent the actor again", start + "1 tick; @ana destroy #1\n3 send #1 what=spawn to=ana" + end, "120 lagging; 121 stale missing-actor"},
		{"a value that the server's gap may hide", start + "1 tick; @ana apply #1.hp=9\n1.5 gap\n2 set #1.hp=100" + end, "30 unknown the recording cannot tell"},
		{"a value that the server's silence, and then its gap, may hide", start + "1 tick; @ana apply #1.hp=9\n5 gap" + end, "30 unknown the recording cannot tell"},
		{"a value from after the server's last line", start + "1 tick\n3 @ana apply #1.hp=9", "30 unknown the server may have held it unreported"},
		{"stale up to the client's last line before a gap", start + "1 set #1.hp=9\n3 tick; @ana mark text=on\n6 tick; @ana gap" + end,
			"80 stale stale-value; 120 unknown the recording cannot tell"},
		{"a client that has left", start + "1 set #1.hp=9\n1.5 leave client=ana" + end, "90 none"},
	})
}

func TestAClockThatIsNotAligned(t *testing.T) {
	r := fixture.Open(t, fixture.Script(start+"1 set #1.hp=9\n9 tick"), "ana")
	for tick, want := range map[int64]string{15: "equal", 270: "unknown the client's clock is not aligned"} {
		if got := verdictAt(t, NewSeeker(r), Question{"ana", "1", "hp", tick}, Scope{}); got != want {
			t.Errorf("tick %d: got %q", tick, got)
		}
	}
}

// A stale span counts after the server's last line only if something stood in the update's way.
func TestAServerWhoseLogStops(t *testing.T) {
	for what, want := range map[string]string{
		"":                                      "",
		"tick dur=9":                            "server-hitch",
		"@ana apply #1.hp=9; 1.1 set #1.hp=100": "client-write",
		"hold #1 reason=dormant":                "dormant-write",
		"hold #1 reason=saturated":              "starved",
		"drop #1.hp to=ana reason=saturated":    "starved",
		"@ana drop #1.hp reason=busy":           "update-discarded",
		"packet to=ana seq=1 bits=9; send #1.hp to=ana; lost to=ana seq=1": "lost-update",
		"destroy #1; @ana destroy #0; @server hold #1 reason=dormant":      "",
	} {
		script := start + "0.1 spawn #0 class=Pawn\n" + every(0.1, 0.1, 1, "%[1] tick") + "1 set #1.hp=9; " + what + "\n9 @ana mark text=end"
		got := ""
		for _, s := range spansOf(t, script, Scope{}) {
			got += s.Cause
		}
		if got != want {
			t.Errorf("%s: got %q", what, got)
		}
	}
}
