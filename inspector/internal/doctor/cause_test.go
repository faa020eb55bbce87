package doctor

import (
	"slices"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// sign is the evidence for one cause.
type sign struct {
	code string
	show func(*match.Span)
}

// checkPrecedence gives a span each pair of signs, of which the earlier must be its cause. That
// must follow from what the checks replace, and so hold in either order of the checks.
func checkPrecedence(t *testing.T, bare match.Span, signs []sign) {
	forwards, backwards := checks(), checks()
	slices.Reverse(backwards)
	for i, first := range signs {
		for _, second := range signs[i:] {
			span, member := bare, match.Member{}
			span.Member = &member
			second.show(&span)
			first.show(&span)
			// Without the causes that the recording may yet rule out, the answer is the same.
			sure := slices.DeleteFunc(slices.Clone(backwards), func(c *check) bool { return c.code != first.code && c.cause != nil && c.cause.provided != nil })
			for _, order := range [][]*check{forwards, backwards, sure} {
				if got := (Causes{order}).best(&span, func(*cause) bool { return true }); got.code != first.code {
					t.Errorf("the signs of %s and %s give %s", first.code, second.code, got.code)
				}
			}
		}
	}
}

func lockstepSign(s *match.Span)    { s.Member.Authority = "lockstep" }
func clientWriteSign(s *match.Span) { s.Overwritten = true }

func TestWhichCauseAStaleClientIsGiven(t *testing.T) {
	ana, never := match.NewPass(fixture.Open(t, fixture.Script(viewed)), replay.Query{}).Peer("ana"), match.Stamp{Time: match.Never}
	sent := match.Span{Peer: ana, HasActor: true, Evidence: match.Evidence{Checked: never}}
	undelivered := []sign{
		{"update-discarded", func(s *match.Span) { s.Discarded = true }},
		{"dormant-write", func(s *match.Span) { s.Dormancy, s.WhileDormant, s.Lost = &match.Interval{}, true, false }},
		{"starved", func(s *match.Span) { s.Saturated = &match.Interval{} }},
		{"lost-update", func(s *match.Span) { s.Lost, s.Sent = true, match.Stamp{} }},
		{"server-hitch", func(s *match.Span) { s.Hitched = true }},
		{"not-checked", func(s *match.Span) { s.Sent, s.Checked = never, match.Stamp{Time: -1} }},
		{"missing-actor", func(s *match.Span) { s.HasActor = false }},
		{"never-sent", func(s *match.Span) { s.Sent = never }},
		{"stale-value", func(*match.Span) {}},
	}
	checkPrecedence(t, sent, append([]sign{{"desync", lockstepSign}, {"client-write", clientWriteSign}}, undelivered...))
	checkPrecedence(t, sent, append([]sign{
		{"client-write", clientWriteSign},
		{"ghost-actor", func(s *match.Span) { s.Ghost, s.Saturated = true, nil }},
		{"missed-multicast", func(s *match.Span) { s.Multicast = &match.Multicast{} }},
	}, undelivered...))
}

func TestWhichCauseAWrongValueIsGiven(t *testing.T) {
	foreign, one := match.Span{Evidence: match.Evidence{Count: 1}}, event.Int(1)
	checkPrecedence(t, foreign, []sign{
		{"desync", lockstepSign},
		{"client-write", clientWriteSign},
		{"applied-twice", func(s *match.Span) { s.Server, s.Value = event.Array(one), event.Array(one, one) }},
		{"wrong-value", func(*match.Span) {}},
	})
	checkPrecedence(t, foreign, []sign{{"lossy-send", func(s *match.Span) { s.Mangled = true }}, {"wrong-value", func(*match.Span) {}}})
}
