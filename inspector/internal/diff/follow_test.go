package diff

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// followed records a script, and lets a pass follow it at each "|". It returns the
// last tick that the pass read, and whether a new pass might judge the match differently.
func followed(t *testing.T, script string) (last int64, outdated bool) {
	path := filepath.Join(t.TempDir(), "live.rscope")
	w, err := replay.Create(path)
	must(t, err)
	defer func() { must(t, w.Close()) }()
	var p *match.Pass
	last = -1
	for part := range strings.SplitSeq(script, "|") {
		for in := event.NewReader(strings.NewReader(fixture.Script(part))); ; {
			var e event.Event
			if err = in.Read(&e); errors.Is(err, io.EOF) {
				break
			}
			must(t, errors.Join(err, w.Write(&e)))
		}
		must(t, errors.Join(w.Flush(), w.Flush())) // the first may keep a client's newest lines back
		if p == nil {
			r, err := replay.Open(path)
			must(t, err)
			t.Cleanup(func() { _ = r.Close() })
			p = match.NewPass(r, replay.Query{Kinds: match.Verdicts()})
			p.OnTick(func(tick int64) { last = tick })
		}
		_, err = p.Reader.Refresh()
		must(t, errors.Join(err, p.Refresh(t.Context()), p.Follow(t.Context())))
	}
	return last, p.Outdated()
}

func TestFollowingALiveMatch(t *testing.T) {
	ticks := func(from, to float64) string { return every(1, from, to, "%[1] tick") }
	both := func(from, to float64) string { return every(1, from, to, "%[1] tick; @ana mark text=on") }
	for _, c := range []struct {
		name, script string
		last         int64
		outdated     bool
	}{
		{"the latest tick may not be whole", start + both(1, 3) + "|" + both(4, 6), 150, false},
		{"nor may the first", start + "|" + "0 set #1.mp=1", -1, false},
		{"it waits for a peer that trails by 5 s", start + both(1, 3) + "|" + ticks(4, 8), 60, false},
		{"and goes on without one that trails by more", start + both(1, 3) + "|" + ticks(4, 9) + "|" + ticks(10, 11), 300, false},
		{"which then speaks again", start + both(1, 3) + ticks(4, 9) + "|" + both(10, 11), 300, true},
		{"or sends its late lines", start + both(1, 3) + ticks(4, 9) + "|5 @ana mark text=late", 240, true},
		{"a peer reports another kind of event", start + both(1, 3) + "|4 tick; @ana gap\n|" + both(5, 6), 150, true},
		{"but before anything was read", start + "|" + both(1, 3), 60, false},
		{"a new peer", start + both(1, 3) + "|" + both(4, 6) + "6 @bo mark text=on", 150, false},
		{"a new peer with late lines", start + both(1, 3) + "|1 @bo mark text=late", 60, true},
		{"a client that had joined begins to log", start + "0 join client=bo\n" + both(1, 3) + "|" + both(4, 6) + "6 @bo mark text=on", 150, true},
	} {
		if last, outdated := followed(t, c.script); last != c.last || outdated != c.outdated {
			t.Errorf("%s: read to tick %d, outdated: %v", c.name, last, outdated)
		}
	}
}
