package replay_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

// The real matches, with the size of the game's own replay of each.
var corpus = []struct {
	name                   string
	ticks, lives, gameSize int64
}{
	{"rlcs2", 10_664, 324, 1_620_097},
	{"rumble", 7_744, 801, 1_030_898},
	{"gridiron", 11_118, 1_152, 2_328_368},
}

func corpusFile(t testing.TB, name string) *os.File {
	t.Helper()
	dir := os.Getenv("REPSCOPE_CORPUS")
	if dir == "" || testing.Short() {
		t.Skip("needs the real matches: set REPSCOPE_CORPUS, and leave out -short")
	}
	f, err := os.Open(filepath.Join(dir, name+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestRealMatches(t *testing.T) {
	for _, match := range corpus {
		t.Run(match.name, func(t *testing.T) {
			path := record(t, lines(t, corpusFile(t, match.name)))
			r := open(t, path)
			if info := r.Info(); info.Ticks != match.ticks || info.Lives != match.lives {
				t.Errorf("%d ticks, %d lives", info.Ticks, info.Lives)
			}
			size := int64(len(readFile(t, path)))
			t.Logf("%d bytes, %.2f of the game's own file", size, float64(size)/float64(match.gameSize))
			if size > match.gameSize {
				t.Errorf("larger than the game's own %d bytes", match.gameSize)
			}

			source := event.NewReader(corpusFile(t, match.name))
			var want event.Event
			var plain event.State
			for got := range events(t, r, everything) {
				if err := source.Read(&want); err != nil {
					t.Fatal(err)
				}
				if got.Kind == event.KindTick && got.Tick%97 == 1 {
					checkState(t, r, event.Server, got.Tick-1, &plain)
				}
				if want.Kind != event.KindTick {
					want.Tick, want.Time, want.HasTick, want.HasTime = got.Tick, got.Time, true, true
				}
				if want.Peer = event.Server; got.String() != want.String() {
					t.Fatalf("line %d:\n got %s\nwant %s", source.Line(), got, &want)
				}
				plain.Apply(&want)
			}
			if source.Read(&want) == nil {
				t.Fatalf("line %d and later are missing", source.Line())
			}
		})
	}
}
