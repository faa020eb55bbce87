package doctor

import (
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
)

func TestWhichFlipsCount(t *testing.T) {
	const flips = "%[1] hold #1 reason=irrelevant\n%[3] release #1\n"
	runRules(t, []ruled{
		{"six", viewed + steps(3, 1, 1, flips) + end, "warning relevancy-flap", ""},
		{"the first comes with the spawn", viewed + steps(3, 0, 1, flips) + end, "", ""},
		{"after the destroy", viewed + "0.5 destroy #1\n" + steps(3, 1, 1, flips) + end, "", ""},
	})
}

func TestFlipsOnAClockThatIsNotAligned(t *testing.T) {
	script := viewed + steps(3, 2, 1, "%[1] tick\n%[1] @ana destroy #1; %[3] spawn #1; apply #1.hp=100") + end
	p := match.NewPass(fixture.Open(t, fixture.Script(script)), replay.Query{})
	p.Peer("ana").Aligned = false
	if report, err := Examine(t.Context(), p, Options{}); err != nil || len(report.Findings) > 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}
