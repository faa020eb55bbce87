package diff

import (
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// played returns the state at the end of a script, and what its last event of a kind did.
func played(t *testing.T, script string, kind event.Kind) (s *match.State, last match.Change) {
	t.Helper()
	p := match.NewPass(fixture.Open(t, fixture.Script(script)), replay.Query{})
	p.Need(match.Verdicts()...)
	p.On(func(_ *event.Event, c *match.Change) { last = *c }, kind)
	must(t, p.Run(t.Context()))
	return p.State, last
}

// fact is a match, and whether something holds at its end.
type fact struct {
	name, script string
	want         bool
}

func TestWhichSendsAreRoutine(t *testing.T) {
	const first = "1 set #1.hp=300; send #1.hp to=ana; "
	for _, c := range []fact{
		{"the same change to a second client", first + "send #1.hp to=bo", true},
		{"not if the wire wrapped it", first + "send #1.hp=44 to=bo", false},
		{"nor a part", "1 set #1.hp=[1,2]; send #1.hp to=ana; send #1.hp path=[0] to=bo", false},
		{"nor with the actor's spawn", first + "send #1 what=spawn to=bo; send #1.hp to=bo", false},
	} {
		if _, send := played(t, start+withBo+c.script, event.KindSend); send.Routine != c.want {
			t.Errorf("%s: got %v", c.name, send.Routine)
		}
	}
}

func TestOneSendWithAValueShowsThatTheGameGivesThem(t *testing.T) {
	if s, _ := played(t, start+"1 send #1.hp=100 to=ana; send #1.hp to=ana", event.KindSend); !s.Wired() {
		t.Error("a later send with no value undid it")
	}
}

func TestWhenAClientIsKnownToLackAnActor(t *testing.T) {
	const gap = "1 spawn #2; send #2 what=spawn to=ana\n1.5 tick; @ana gap"
	for _, c := range []fact{
		{"not after its gap", gap, false},
		{"unless it has destroyed it since", gap + "; destroy #2", true},
		{"or the actor spawned since", "1 tick; @ana gap\n2 spawn #2; hold #2 reason=fog", true},
		{"one that only another client has", "1 tick; @bo spawn #2", true},
	} {
		if s, _ := played(t, start+c.script, event.KindSpawn); s.Actor("2").Lacks(s.Peer("ana")) != c.want {
			t.Errorf("%s: got %v", c.name, !c.want)
		}
	}
}

func TestTheLabelOfAnActorOfNoKnownClass(t *testing.T) {
	for _, class := range []string{"", event.UnknownClass} {
		if got := match.Label("3", "", class); got != "actor[3]" {
			t.Errorf("%q: got %s", class, got)
		}
	}
}

func TestOneOwnerEventShowsThatAClassHasThemReported(t *testing.T) {
	for _, script := range []string{"1 owner #1 client=ana; spawn #3 class=Pawn", "1 owner #2 client=ana; spawn #2 class=Mine; spawn #3 class=Mine"} {
		if s, _ := played(t, start+script, event.KindSpawn); !s.Actor("3").OwnerKnown() {
			t.Errorf("%s: actor 3 is not known to be nobody's", script)
		}
	}
}

func TestTheWaysToDeclareANotify(t *testing.T) {
	for word, want := range map[string]bool{"true": true, `"changed"`: true, `"Always"`: true, "false": false, `"never"`: false} {
		if _, set := played(t, declare(`{"hp":{"notify":`+word+`}}`)+start, event.KindSet); set.Property.Member.Notify != want {
			t.Errorf("%s: got %v", word, !want)
		}
	}
}

func TestOnlyAClientThatNamesAClassGivesItsOwnActorOne(t *testing.T) {
	if _, spawn := played(t, start+"1 tick; @ana spawn #hud class=HUD; spawn #hud", event.KindSpawn); spawn.Actor.Class.Name != "HUD" {
		t.Errorf("got %q", spawn.Actor.Class.Name)
	}
}
