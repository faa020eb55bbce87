package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func starved() *check {
	return &check{
		code: "starved", level: Error, needs: []need{needValues, needViews, needHolds},
		about: "A client is stale because a `saturated` hold or drop kept the update back. In a recording with no holds, it is also given " +
			"when nothing was sent of the value while the bits sent reached 95% of the `link` budget. The message names the class, and " +
			"its property or RPC, that took most of the bits in the second or two before.",
		fix: "Cut the update rate or size of what spends the budget, raise the starved actor's priority, or raise the budget.",
		fixes: fixes{
			"unreal":   "Lower NetUpdateFrequency or the size of what spends the budget, raise the starved actor's NetPriority, or raise MaxClientRate and MaxInternetClientRate.",
			"godot":    "Raise replication_interval on what spends the budget, replicate it On Change, or send large data in pieces over time.",
			"colyseus": "Cut what spends the budget: raise patchRate's interval, use smaller field types, or hide it with a StateView.",
		},
		replaces: []replacement{{codes: []string{"lost-update", "not-checked", "never-sent", "missing-actor", "server-hitch", "stale-value"}}, {[]string{"rpc-dropped"}, sameClient}},
		cause:    &cause{explains: isStarved, report: reportStarved},
	}
}

func isStarved(s *match.Span) bool {
	dropped := s.Reason == match.Saturated && (!s.Sent.Known() || s.Lost)
	atBudget := !s.Holds && unsent(s) && !s.Hitched && s.Spender.Limit > 0 && s.Spender.Rate >= 0.95*s.Spender.Limit
	return inTransit(s) && (s.Saturated != nil || dropped || atBudget)
}

func reportStarved(x exam, o occurrence, s *match.Span) {
	story := staleStory{scope: perMatch, how: ", but the connection was saturated", after: " " + spent(s.Spender),
		hold: s.Saturated, held: "held from " + s.Peer.ID + " as saturated"}
	if s.Spender.Limit > 0 && s.Spender.Rate > 0 {
		story.evidence = []string{fmt.Sprintf("%s sent, of a budget of %s", text.BitRate(s.Spender.Rate), text.BitRate(s.Spender.Limit))}
	}
	o.involves = []*match.Member{s.Spender.Item}
	x.reportStale(o, s, story)
}

func spent(s match.Spender) string {
	switch {
	case s.Item == nil:
		return "Sends with bits would show what spent the budget."
	case s.Item.Class.Name == "" || s.Item.Class.Name == event.UnknownClass:
		return fmt.Sprintf("The largest spender was %s.", s.Item.Name)
	case s.Item.Name == "":
		return fmt.Sprintf("%s spent %s of the bits sent.", s.Item.Class.Name, text.Percent(s.Share))
	}
	return fmt.Sprintf("%s spent %s of the bits sent, most of all on %s.", s.Item.Class.Name, text.Percent(s.Share), s.Item.Name)
}
