package doctor

import (
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func relevancyFlap() *check {
	return &check{
		code: "relevancy-flap", level: Warning, needs: []need{needRelevancy},
		about: "An actor became irrelevant or relevant to one client six times in 5 s. With no `hold` events, the client's own spawns and destroys are counted.",
		fix:   "Keep an actor relevant for a few seconds after it leaves range, or cull at a greater distance than it enters.",
		fixes: fixes{
			"unreal":   "Raise RelevantTimeout or NetCullDistanceSquared, or give IsNetRelevantFor a wider exit than entry.",
			"godot":    "Give the visibility filter a wider exit distance than entry, or keep set_visibility_for on for a few seconds.",
			"colyseus": "Keep the instance in the StateView for a few seconds after it leaves range, or remove it at a greater distance than it is added.",
		},
		start: func(x exam) {
			const what = "went in and out of relevancy"
			var flips byActor[*match.Peer, burst]
			x.On(func(_ *event.Event, c *match.Change) {
				if c.Changed && c.To == nil {
					x.flap(&flips, c, nil, what, nil)
				} else if c.Changed && x.Now.Time > c.To.Joined.Time {
					x.flap(&flips, c, c.To, what+" for "+c.To.ID, nil)
				}
			}, event.KindHold, event.KindRelease)
			x.On(func(_ *event.Event, c *match.Change) {
				a, p := c.Actor, c.Peer
				// Behind a gap of the server's, these may be whole lives.
				if !p.Present || x.Server.Reports(event.KindHold) || x.Server.MayHaveLost(x.Now.Time-2*x.Period) {
					return
				}
				if c.Changed || c.Arrived && a.Copy(p).Destroyed.Time > max(a.Spawned.Time+p.Allowance(a), p.Joined.Time) {
					x.flap(&flips, c, p, what+" for "+p.ID, nil)
				}
			}, event.KindSpawn, event.KindDestroy)
		},
	}
}
