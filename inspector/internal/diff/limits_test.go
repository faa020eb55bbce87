package diff

import (
	"path/filepath"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestASeekGoesBackAndOnAsFarAsItMust(t *testing.T) {
	long := func(early, late string) string {
		return early + "\n" + every(1, 2, 99, "%[1] tick; @ana mark text=on") + late + longEnd
	}
	checkVerdicts(t, []judged{
		{"to a write long before", long(wired+"1 set #1.hp=9", ""), "2700 stale never-sent"},
		{"to a lost packet", long(wired+"1 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana", ""), "2700 stale lost-update"},
		{"to the apply before a client's write", long(start, "100 set #1.hp=9; @ana set #1.hp=7"), "3000 diverged client-write"},
		{"to a client's write long before", long(start+"1 tick; @ana set #1.hp=7", "100 set #1.hp=9"), "3300 diverged client-write"},
		{"to a value from before the seek", long(start, "100 set #1.hp=9; @ana apply #1.hp=9\n104 tick\n105 tick\n110 tick; @ana apply #1.hp=100"), "3300 lagging"},
		{"on to the client's first report of a property", long(start+"1 set #1.mp=1", "100 set #1.mp=2; @ana apply #1.mp=2"), "90 #1.mp stale stale-value; 2700 #1.mp stale stale-value"},
		{"on to the server's first send of it", long(start+"1 set #1.hp=9", "100 send #1.hp to=ana"), "90 stale never-sent; 2700 stale never-sent"},
		{"back to the server's last send of it", long(wired, "100 set #1.hp=9"), "3060 stale never-sent"},
		{"back to an apply long before the server's last change", long(start+"1 set #1.hp=9", "100 set #1.hp=8"), "3300 stale stale-value"},
		{"to an owner whose authority is not declared", long(start+withBo+"0.1 owner #1 client=bo\n1 apply #1.hp=100", "100 tick; @bo set #1.hp=9\n101 apply #1.hp=9; @ana apply #1.hp=9"),
			"3030 equal; 3030 @bo equal the owner has authority"},
		{"back to an owner's write that the server echoes later", declare(`{"hp":{"authority":"owner"}}`) + start + withBo + `0.1 owner #1 client=ana
			1 tick; @ana set #1.hp=9; set #1.hp=8
			1.1 apply #1.hp=9; @bo apply #1.hp=9
			1.2 apply #1.hp=8; @bo apply #1.hp=8` + endBo, "124 @bo equal"},
		{"back to a destroy", long(start+"0.1 spawn #0 class=Pawn; @ana spawn #0\n0.2 destroy #0; @ana destroy #0\n1 destroy #1", ""), "2700 stale ghost-actor"},
		{"on to a resend", long(wired, "100 set #1.hp=9; packet to=ana seq=1 bits=9; send #1.hp to=ana\n101.5 tick\n102 tick\n102.5 lost to=ana seq=1; packet to=ana seq=2 bits=9; send #1.hp to=ana; @ana apply #1.hp=9"),
			"3040 lagging loss under repair"},
		{"on to a poll", long("0 tick t=0; set #1.hp=1; @ana sample #1.hp=1\n1 set #1.hp=2\n1.5 tick; @ana sample #1.hp=1", ""), "90 stale stale-value"},
	})
}

func TestASeekReadsEverythingOnlyToLearnWhatIsReported(t *testing.T) {
	const anotherSend = "; send #1.mp to=ana"
	for _, c := range []struct {
		name, script string
		want         bool
	}{
		{"a client that is up to date", start + "100 set #1.hp=9; @ana apply #1.hp=9", false},
		{"one that is stale on what it has reported", start + "100 set #1.hp=9", false},
		{"one that lacks what it has not", start + "100 set #1.mp=9", true},
		{"a property that the server has not been seen to send", start + "100 set #1.hp=9" + anotherSend, true},
		{"one that it has", start + "100 set #1.hp=9; send #1.hp to=ana", false},
		{"one that a hold kept back", start + "100 set #1.hp=9; hold #1 reason=dormant" + anotherSend, false},
		{"or saturation", start + "100 set #1.hp=9; hold #1 reason=saturated" + anotherSend, false},
		{"or a drop", start + "100 set #1.hp=9; drop #1.hp to=ana reason=saturated" + anotherSend, false},
		{"a copy that outlives its actor", start + "100 spawn #2 class=Pawn; @ana destroy #2; @server destroy #1" + anotherSend, false},
		{"one that went in a snapshot", start + "100 set #1.hp=9; send what=snapshot to=ana", false},
		{"a wrong value", start + "100 tick" + anotherSend + "; @ana apply #1.hp=9", false},
	} {
		s := seeker(fixture.Open(t, fixture.Script(c.script+longEnd)), 0)
		_, err := s.At(t.Context(), 3060, Scope{})
		if got := s.index.Load() != nil; err != nil || got != c.want {
			t.Errorf("%s: %v, %v", c.name, got, err)
		}
	}
}

func TestAClipHasNoHistory(t *testing.T) {
	r := fixture.Open(t, fixture.Script(start+"1 set #1.hp=9; set #1.mp=5\n"+every(1, 2, 8, "%[1] tick; @ana mark text=on")+end))
	path := filepath.Join(t.TempDir(), "clip.rscope")
	must(t, replay.Copy(t.Context(), path, r, replay.CopyOptions{From: event.Some[int64](150)}))
	clip, err := replay.Open(path)
	must(t, err)
	defer func() { _ = clip.Close() }()
	rows, err := NewSeeker(clip).At(t.Context(), 240, Scope{})
	must(t, err)
	if len(rows) != 2 || !rows[0].Verdict.Alarm() || rows[0].Since.V < 149 || rows[1].Verdict != match.Unknown {
		t.Errorf("got %+v", rows)
	}
}

func TestAMillionChangesShortenTheServersMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a large match")
	}
	for changes, want := range map[int]bool{1_000_000: false, 1_100_000: true} {
		path := filepath.Join(t.TempDir(), "busy.rscope")
		w, err := replay.Create(path)
		must(t, err)
		write := func(kind event.Kind, peer, prop string, tick, value int64) {
			must(t, w.Write(&event.Event{Kind: kind, Peer: peer, Tick: tick, HasTick: true, Actor: "1", Prop: prop, Value: event.Int(value)}))
		}
		for tick := range int64(3) {
			write(event.KindSet, "", "hp", tick, tick)
			write(event.KindApply, "ana", "hp", tick, tick)
		}
		for i := range int64(changes) {
			write(event.KindSet, "", "x", 200, i)
		}
		write(event.KindSet, "", "hp", 200, 3)
		write(event.KindApply, "ana", "hp", 200, 3)
		write(event.KindApply, "ana", "hp", 201, 0)
		write(event.KindSet, "", "x", 300, 0)
		must(t, w.Close())
		r, err := replay.Open(path)
		must(t, err)
		index, err := Survey(t.Context(), r, Scope{}, nil)
		must(t, err)
		must(t, r.Close())
		if diverged := len(index.Spans) == 1 && index.Spans[0].Verdict == match.Diverged; diverged != want {
			t.Errorf("after %d changes, a value from 7 s before gives %+v", changes, index.Spans)
		}
	}
}
