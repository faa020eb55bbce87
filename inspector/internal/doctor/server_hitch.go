package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func serverHitch() *check {
	return &check{
		code: "server-hitch", level: Warning, needs: []need{needTicks},
		about: "A tick's `dur` was over three periods. The period comes from `tick_rate`, or else from the ticks' times. What the hitch alone explains, " +
			"such as staleness, gets no finding of its own. It is a hint if the server entered a `phase` of its own meanwhile, as when it loads a map.\n\n" +
			"Where ticks have no `dur`, it is a jump in time of over three periods and 100 ms between consecutive ticks. That may be a pause in the " +
			"recording, so it is a hint unless clients went on logging. A `gap` in that time excuses it. An engine's own replay never gets it.",
		fix:      "Profile that tick, and spread or move its work.",
		fixes:    fixes{"unreal": "Profile that frame with Unreal Insights. Look for garbage collection and for loads that block."},
		replaces: []replacement{{codes: []string{"never-sent", "stale-value"}}},
		cause:    &cause{explains: func(s *match.Span) bool { return inTransit(s) && s.Hitched }},
		start: func(x exam) {
			if x.fromReplay() {
				return
			}
			h := &hitches{exam: x, last: x.Hitch, loaded: match.Never}
			x.On(h.phase, event.KindPhase)
			x.OnTick(h.look)
		},
	}
}

type hitches struct {
	exam
	last   match.Hitch
	loaded time.Duration // when the server last entered a phase
	heard  time.Duration // the clients' latest event before the present tick
}

func (h *hitches) phase(e *event.Event, c *match.Change) {
	if c.Peer == h.Server && e.Client == "" {
		h.loaded = h.Now.Time
	}
}

// look takes up any hitch that the tick just over has shown.
func (h *hitches) look(int64) {
	if hitch, heard := h.Hitch, h.heard; hitch != h.last {
		h.last = hitch
		// What excuses it may be logged just after it.
		h.At(hitch.Until+match.Skew, func() { h.judge(hitch, heard) })
	}
	h.heard = match.Never
	for _, client := range h.Clients {
		if client.Aligned {
			h.heard = max(h.heard, client.Heard)
		}
	}
}

func (h *hitches) judge(hitch match.Hitch, heard time.Duration) {
	length, period := hitch.Until-hitch.From.Time, h.Period
	o := occurrence{scope: perMatch, at: hitch.From, until: hitch.From.Tick, length: length}
	evidence := when(hitch.From, "dur is %s", text.Duration(length))
	switch {
	case hitch.Inferred && slices.ContainsFunc(h.Peers(), func(p *match.Peer) bool { return p.Gap > hitch.From.Time }):
		return
	case heard > hitch.From.Time+length/2:
		evidence = "the next tick began that much later, while clients went on logging"
	case hitch.Inferred:
		o.level, evidence = Hint, "the next tick began that much later; no client logged meanwhile, so the recording may only have paused"
	}
	if h.loaded >= hitch.From.Time-match.Skew {
		o.level, o.quoted = Hint, []string{"the server was changing phase"}
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("Tick %d took %s, %s times the period of %s.", t.at.Tick, text.Duration(length), text.Number(length.Seconds()/period.Seconds()), text.Duration(period))
		switch {
		case hitch.Inferred && t.level == Hint:
			message = fmt.Sprintf("%s passed after tick %d, so the server stalled or the recording paused.", text.Duration(length), t.at.Tick)
			if t.count > 1 {
				message += fmt.Sprintf(" Time jumped %d times, by up to %s.", t.count, text.Duration(t.length))
			}
		case t.count > 1:
			message += fmt.Sprintf(" %d ticks took over three periods, the longest %s.", t.count, text.Duration(t.length))
		}
		return message, []string{evidence}
	}
	h.report(o)
}
