package replay_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Several peers, reused ids, and client lines that come late and early.
func TestSeekingEqualsReplayingFromZero(t *testing.T) {
	bursts := []int{3, 200, 5000, 1 << 20}
	if testing.Short() {
		bursts = bursts[2:3]
	}
	for seed, burst := range bursts {
		m := newRandomMatch(uint64(seed), 4200)
		checkMatch(t, m, open(t, record(t, m.interleaved(burst))))
	}
}

func checkMatch(t *testing.T, m *randomMatch, r *replay.Reader) {
	t.Helper()
	seen, last := map[string]int{}, m.ticks[0]
	for e := range events(t, r, everything) {
		if want := &m.want[e.Peer][seen[e.Peer]]; !reflect.DeepEqual(e, want) && e.String() != want.String() || e.Tick < last {
			t.Fatalf("after tick %d:\n got %s\nwant %s", last, e, want)
		}
		seen[e.Peer]++
		last = e.Tick
		if e.Kind == event.KindTick && (r.TimeOf(e.Tick) != e.Time || r.TickAt(e.Time+1000) != e.Tick) {
			t.Fatalf("%s is at %v", e, r.TimeOf(e.Tick))
		}
	}
	for _, peer := range m.peers {
		want := m.want[peer]
		if seen[peer] != len(want) {
			t.Fatalf("%s has %d events, want %d", peer, seen[peer], len(want))
		}
		var plain event.State
		births, next := 0, 0
		for i, tick := range m.ticks {
			for ; next < len(want) && want[next].Tick <= tick; next++ {
				before := plain.Actors[want[next].Actor]
				if plain.Apply(&want[next]); plain.Actors[want[next].Actor] != before && want[next].Kind != event.KindDestroy {
					births++
				}
			}
			if m.IntN(100) == 0 || i == len(m.ticks)-1 {
				checkState(t, r, peer, tick, &plain)
			}
		}
		lives, err := r.Lives(peer)
		if must(t, err); len(lives) != births || (peer == event.Server && r.Info().Lives != int64(births)) {
			t.Fatalf("%s has %d lives, want %d", peer, len(lives), births)
		}
		checkQuery(t, m, r, peer)
	}
	if must(t, r.Verify(t.Context())); len(r.Damage()) > 0 {
		t.Fatal(r.Damage())
	}
}

func checkQuery(t *testing.T, m *randomMatch, r *replay.Reader, peer string) {
	t.Helper()
	i := m.IntN(len(m.ticks) - 700)
	q := replay.Query{From: event.Some(m.ticks[i]), To: event.Some(m.ticks[i+700]), Peers: []string{peer},
		Kinds: []event.Kind{event.KindCall, event.KindSet, event.KindGap}, Actors: []string{"3"}, NoValues: i%2 == 0}
	var want []string
	for _, e := range m.want[peer] {
		if e.Tick >= q.From.V && e.Tick <= q.To.V && slices.Contains(q.Kinds, e.Kind) && (e.Actor == "3" || e.Kind == event.KindGap) {
			if q.NoValues {
				e.Value = event.Value{}
			}
			want = append(want, e.String())
		}
	}
	if got := exported(t, r, q); !slices.Equal(got, want) || len(want) == 0 {
		t.Fatalf("%+v gave %d events, want %d", q, len(got), len(want))
	}
}

func TestAClipOpensWithTheRightState(t *testing.T) {
	m := newRandomMatch(9, 600)
	r := open(t, record(t, m.interleaved(50)))
	from, to := m.ticks[400], m.ticks[500]
	path := filepath.Join(t.TempDir(), "clip.rscope")
	must(t, replay.Copy(t.Context(), path, r, replay.CopyOptions{From: event.Some(from), To: event.Some(to)}))
	clip := open(t, path)
	if info := clip.Info(); info.FirstTick != from || info.LastTick != to || info.Start != r.TimeOf(from) {
		t.Fatalf("%+v", info)
	}
	for _, peer := range m.peers {
		for _, tick := range []int64{from, m.ticks[450], to} {
			want, err := r.State(peer, tick)
			must(t, err)
			for _, a := range want.Actors {
				a.Spawned = max(a.Spawned, from)
				for name, p := range a.Props {
					p.Tick = max(p.Tick, from)
					a.Props[name] = p
				}
			}
			checkState(t, clip, peer, tick, want)
		}
	}
}
