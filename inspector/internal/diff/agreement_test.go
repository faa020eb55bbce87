package diff

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// account is what one way of reading a match says of it from some tick on.
type account struct {
	holds   map[string]bool
	packets []*match.Packet
	spans   *Collector
}

func accountOf(p *match.Pass, from int64) *account {
	a := &account{holds: map[string]bool{}, spans: Collect(p, Scope{})}
	p.OnTick(func(tick int64) {
		for _, actor := range p.Actors() {
			for _, client := range p.Clients {
				for _, h := range p.Holds(actor, client) {
					if tick > from {
						a.holds[fmt.Sprint(tick, actor.ID, client.ID, h.Reason, h.Prop)] = true
					}
				}
			}
		}
	})
	p.On(func(e *event.Event, c *match.Change) {
		if e.Tick > from {
			a.packets = append(a.packets, c.Packet)
		}
	}, event.KindPacket)
	return a
}

func (a *account) fates() (all []string) {
	for _, k := range a.packets {
		all = append(all, fmt.Sprint(k.To.ID, k.Seq.V, k.Fate, k.Missing()))
	}
	return all
}

func (a *account) agrees(t *testing.T, way string, scan *account) {
	t.Helper()
	if !maps.Equal(a.holds, scan.holds) {
		t.Errorf("%s has other holds: %d, where a scan has %d", way, len(a.holds), len(scan.holds))
	}
	if got, want := a.fates(), scan.fates(); !slices.Equal(got, want) {
		t.Errorf("%s has the fates\n%v\nand a scan\n%v", way, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, r *replay.Reader, q replay.Query, from int64) *account {
	t.Helper()
	p := match.NewPass(r, q)
	a := accountOf(p, from)
	must(t, p.Run(t.Context()))
	return a
}

// follow reads a copy of r while it is being written, in steps of random length.
func follow(t *testing.T, r *replay.Reader, rng *rand.Rand, from int64) *account {
	path := filepath.Join(t.TempDir(), "live.rscope")
	w, err := replay.Create(path)
	must(t, err)
	var live *replay.Reader
	var p *match.Pass
	var a *account
	catchUp := func() {
		if live == nil {
			live, err = replay.Open(path)
			must(t, err)
			t.Cleanup(func() { _ = live.Close() })
		}
		_, err := live.Refresh()
		if must(t, err); p != nil {
			must(t, p.Refresh(t.Context()))
		}
		if p == nil || p.Outdated() {
			p = match.NewPass(live, replay.Query{})
			a = accountOf(p, from)
		}
	}
	for e, err := range r.Events(t.Context(), replay.Query{}) {
		must(t, err)
		if must(t, w.Write(e)); e.Kind == event.KindTick && rng.IntN(40) == 0 {
			must(t, w.Flush())
			catchUp()
			must(t, p.Follow(t.Context()))
		}
	}
	must(t, w.Close())
	catchUp()
	must(t, p.Run(t.Context()))
	return a
}

func TestAScanASeekAClipAndAFollowedFileAgree(t *testing.T) {
	const seconds = 120
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 2))
			r, from := fixture.Open(t, randomMatch(rng, seconds)), 6*(50+rng.Int64N(200))
			scan := run(t, r, replay.Query{}, from)
			if len(scan.holds) == 0 || len(scan.packets) == 0 || len(scan.spans.Index().Spans) == 0 {
				t.Fatal("too little happened to compare")
			}
			run(t, r, replay.Query{From: event.Some(from)}, from).agrees(t, "a seek", scan)

			followed := follow(t, r, rng, from)
			followed.agrees(t, "a followed file", scan)
			if got, want := fmt.Sprint(followed.spans.Index().Spans), fmt.Sprint(scan.spans.Index().Spans); got != want {
				t.Errorf("a followed file has the spans\n%s\nand a scan\n%s", got, want)
			}

			path := filepath.Join(t.TempDir(), "clip.rscope")
			must(t, replay.Copy(t.Context(), path, r, replay.CopyOptions{From: event.Some(from)}))
			clip, err := replay.Open(path)
			must(t, err)
			t.Cleanup(func() { _ = clip.Close() })
			run(t, clip, replay.Query{}, from).agrees(t, "a clip", scan)
			for range 8 {
				tick := from + 6*(25+rng.Int64N((seconds*30-from)/6-25))
				want, err := NewSeeker(r).At(t.Context(), tick, Scope{})
				must(t, err)
				sought, err := seeker(r, 0).At(t.Context(), tick, Scope{})
				must(t, err)
				clipped, err := NewSeeker(clip).At(t.Context(), tick, Scope{})
				must(t, err)
				sameVerdicts(t, fmt.Sprint("a seek to ", tick), sought, want, 0)
				sameVerdicts(t, fmt.Sprintf("a clip from %d, at %d,", from, tick), clipped, want, from)
			}
		})
	}
}

func TestASeekAgreesWithAScanOfARoughMatch(t *testing.T) {
	const seconds = 30
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 3))
		r := fixture.Open(t, roughMatch(rng, seconds))
		index, err := Survey(t.Context(), r, Scope{}, nil)
		must(t, err)
		indexed, tick := seeker(r, 0), 6*(20+rng.Int64N(seconds*5-21))
		indexed.Use(index)
		for _, scope := range []Scope{{}, {Client: "bo"}, {Actor: "1"}} {
			want := verdicts(t, NewSeeker(r), tick, scope)
			for way, s := range map[string]*Seeker{"a seek": seeker(r, 0), "an indexed seek": indexed} {
				if got := verdicts(t, s, tick, scope); !slices.Equal(got, want) {
					t.Errorf("seed %d, tick %d, %+v: %s has\n%q\nand a scan\n%q", seed, tick, scope, way, got, want)
				}
			}
		}
	}
}

func verdicts(t *testing.T, s *Seeker, tick int64, scope Scope) (all []string) {
	rows, err := s.At(t.Context(), tick, scope)
	must(t, err)
	for _, row := range rows {
		if !row.Verdict.Alarm() {
			row.Cause = ""
		}
		all = append(all, fmt.Sprintf("%s %s.%s %s %s", row.Client, row.Actor, row.Prop, row.Verdict, row.Cause))
	}
	return all
}

// sameVerdicts compares the rows. A clip has no history, so it need not agree on trouble that
// began before it, and may call a value that the client has never had unknown.
func sameVerdicts(t *testing.T, way string, got, want []Row, from int64) {
	t.Helper()
	for _, w := range want {
		i := slices.IndexFunc(got, func(r Row) bool { return r.Client == w.Client && r.Actor == w.Actor && r.Prop == w.Prop })
		if from > 0 && i >= 0 && w.Value.IsZero() && w.Verdict != match.Withheld && got[i].Verdict == match.Unknown {
			continue
		}
		if (!w.Since.OK || w.Since.V >= from) && (i < 0 || got[i].Verdict != w.Verdict) {
			t.Errorf("%s has %+v, and a scan\n%+v", way, got[max(i, 0):i+1], w)
		}
	}
}
