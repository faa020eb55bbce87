package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/text"
)

func bufferFull() *check {
	return &check{
		code: "buffer-full", level: Warning, needs: []need{needGauges},
		about: "A gauge with `use` `backlog` reached its `max`, other than through a server hitch. From then on moves or inputs are thrown away.",
		fix:   "Find why they are not acknowledged as fast as they are made: a slow or lossy link, or a frame rate far above the send rate. Combine them before sending, or cap the rate.",
		fixes: fixes{
			"unreal":   "Saved moves pile up while the server does not acknowledge them. Look for loss or saturation, cap the frame rate, and let CanCombineWith merge moves.",
			"colyseus": "The room takes inputs more slowly than the client sends them. Send one for each simulation step, or consume more in each, before raising bufferMaxSize.",
		},
		start: func(x exam) {
			onGauge(x, "backlog", func(r reading, _ *struct{}) {
				if r.limit <= 0 || r.value < r.limit || x.Hitched(x.Now.Time-time.Second) {
					return
				}
				o := x.aboutGauge(x.Now, r.series)
				x.backlogs[r.client], o.describe = x.Now, func(t *tally) (string, []string) {
					message := fmt.Sprintf("%s reached its limit of %s at tick %d.", gaugeName(t, r.series), text.Number(r.limit), t.at.Tick)
					return message + t.times(), []string{when(t.at, "the gauge is %s", text.Number(r.value))}
				}
				x.report(o)
			})
		},
	}
}
