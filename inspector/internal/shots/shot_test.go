package shots

import (
	"fmt"
	"slices"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestVerdictsPair(t *testing.T) {
	for name, row := range map[string]struct {
		script string
		want   []string
	}{
		"by caller and id": {`
			1 @ana judge #7 id=1 result=hit; @bob judge id=1 result=miss
			1.1 judge id=1 from=bob result=miss; judge id=1 from=ana result=miss`,
			[]string{"ana hit miss true", "bob miss miss false"}},
		"by the call being run": {`
			1 @ana judge #7 id=1 result=hit; @bob judge id=1 result=miss
			1.1 exec #7:Fire id=1 from=bob; judge id=1 result=miss`,
			[]string{"ana hit  false", "bob miss miss false"}},
		"when the server's comes first": {`
			1 judge #8 id=1 result=hit
			1.1 @ana judge #7 id=1 result=hit`,
			[]string{"ana hit hit true"}},
		"pellets in order": {`
			1 @ana judge id=1 result=miss; judge #7 id=1 result=hit
			1.1 judge id=1 from=ana result=miss; judge #7 id=1 from=ana result=hit`,
			[]string{"ana miss miss false", "ana hit hit false"}},
		"not with an onlooker's": {`
			1 @bob judge id=1 from=ana result=miss
			1.1 judge #7 id=1 from=ana result=hit`,
			[]string{"bob miss  false", "ana  hit false"}},
		"not with an onlooker's that comes after": {`
			1 judge #7 id=1 result=hit
			1.1 @bob judge id=1 from=ana result=miss`,
			[]string{"  hit false", "bob miss  false"}},
		"when the server names no caller": {`
			1 @ana judge #7 id=1 result=hit
			1.1 exec #7:Move id=2 from=bob; judge #7 id=1 result=hit`,
			[]string{"ana hit hit false"}},
		"when the call being run names none": {`
			1 @ana judge id=1 result=hit
			1.1 exec #7:Fire id=1; judge #7 id=1 result=hit`,
			[]string{"ana hit hit false"}},
		"whatever a client is running": {`
			1 @ana judge id=1 result=hit; exec #7:Wave id=1 from=bob
			1.1 judge id=1 result=hit`,
			[]string{"ana hit hit false"}},
		"on a call of the server's": {`
			1 judge id=1 from=server result=hit
			1.1 @ana judge id=1 from=server result=miss`,
			[]string{"ana miss hit true"}},
		"within 10 s": {`
			1 @ana judge id=1 result=miss
			10.9 tick
			10.967 judge #7 id=1 from=ana result=hit`,
			[]string{"ana miss hit true"}},
		"not with a reused id's": {`
			1 @ana judge id=1 result=miss
			11.1 tick
			11.2 judge #7 id=1 from=ana result=hit`,
			[]string{"ana miss  false", "ana  hit false"}},
	} {
		p := match.NewPass(fixture.Open(t, fixture.Script("0 join client=ana; join client=bob; spawn #7 class=Pawn\n"+row.script)), replay.Query{})
		p.Need(event.KindTick)
		var got []string
		Track(p, func(s *Shot) {
			got = append(got, fmt.Sprintf("%s %s %s %t", s.Shooter(), s.Client.Result, s.Server.Result, s.Differs()))
		})
		if err := p.Run(t.Context()); err != nil || !slices.Equal(got, row.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, row.want)
		}
	}
}
