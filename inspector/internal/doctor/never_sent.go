package doctor

import (
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func neverSent() *check {
	return &check{
		code: "never-sent", level: Error, needs: []need{needValues, needViews, needSends},
		about: "A client is stale on a value that nothing held and nothing sent, although the server reports sends of that property. " +
			"Usually one code path writes it without marking it dirty, so the evidence names the actor's other properties that were written in " +
			"that tick and did go out.\n\nIt is a hint for a property that changes and is never sent at all, while others are, since that may be " +
			"by design. After a `reports` event with `send` from the server, it is an error for a declared property. After one with `apply` from " +
			"the client alone, it is a `stale-value`.",
		fix: "Mark the property dirty wherever it is written, and check that it is registered for replication. If this client is not meant to have it, report a hold.",
		fixes: fixes{
			"unreal":   "Check that the property is Replicated and listed in GetLifetimeReplicatedProps. With the push model, call MARK_PROPERTY_DIRTY_FROM_NAME at every write; in a fast array, MarkItemDirty.",
			"godot":    "Add the property to the MultiplayerSynchronizer's replication config, and write it on the peer with authority. set_multiplayer_authority does not replicate, so call it on every peer.",
			"colyseus": "Declare the field with @type or in schema(), change it through the schema's own instance, and add it to the client's StateView if it has one.",
		},
		replaces: []replacement{{codes: []string{"stale-value"}}},
		cause: &cause{
			explains: func(s *match.Span) bool { return inTransit(s) && unsent(s) },
			provided: func(s *match.Span) bool { return s.Member.SendsReported() || s.Snapshots },
			hintIf: func(x *Examination, s *match.Span) bool {
				nobodyGetsIt := !s.Member.Sent && !s.Member.Mirrored() && s.Value.IsZero()
				return x.Server.Reports(event.KindSend) && s.Peer.Reports(event.KindApply) && nobodyGetsIt && !s.Unchanged() && !s.Proof().Holds()
			},
			report: func(x exam, o occurrence, s *match.Span) {
				story := staleStory{how: " and was not sent, though nothing held it"}
				if len(s.Siblings) > 0 {
					story.evidence = []string{when(s.Since, "also written, and sent: %s", text.List(s.Siblings, 4))}
				}
				x.reportStale(o, s, story)
			},
		},
	}
}

// unsent reports whether the recording shows no send of a span's value, and hides none.
func unsent(s *match.Span) bool { return !s.Sent.Known() && !s.Shadowed }
