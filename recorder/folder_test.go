package recorder

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// newFolderHub returns a hub whose path is a folder.
func newFolderHub(t testing.TB, dir string, options FolderOptions) *hub {
	t.Helper()
	l, err := net.Listen("tcp", anyPort)
	must(t, err)
	h := &hub{path: dir, address: l.Addr().String()}
	options.Warn = h.warn
	h.Recorder, err = CreateFolder(dir, options)
	must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	must(t, h.Listen(l, ListenOptions{}))
	return h
}

func recordings(t testing.TB, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*.rscope"))
	must(t, err)
	return paths
}

// folderValues sums up a folder's recordings, each as its id, the server's values and ana's.
func folderValues(t testing.TB, dir string) (all []string) {
	for _, path := range recordings(t, dir) {
		s := load(t, path)
		all = append(all, s.Header.ID+" "+s.values(event.Server)+"/"+s.values("ana"))
	}
	slices.Sort(all)
	return all
}

func TestAFolderHasAFileForEachMatchWhateverItsID(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	h := newFolderHub(t, filepath.Join(root, "new", "matches"), FolderOptions{})
	ids := []string{"../../out", "a/b", `a\b`, "a_b", "A_B", "CON", "..", "x.rscope", "방 1", strings.Repeat("é", 500)}
	var want []string
	for i, id := range ids {
		s := stretch{base: i * 100, to: 10}
		h.replay(t, withID(id)+s.ana())
		h.replay(t, withID(id)+s.server())
		want = append(want, fmt.Sprintf("%s %d-%d/%[2]d-%d", id, s.base, s.base+9))
	}
	eventually(t, "every match is closed", func() bool {
		return len(recordings(t, h.path)) == len(ids) && !slices.ContainsFunc(recordings(t, h.path), func(path string) bool { return !load(t, path).Complete })
	})
	slices.Sort(want)
	if !slices.Equal(folderValues(t, h.path), want) {
		t.Errorf("got %q", folderValues(t, h.path))
	}
	must(t, h.Close())
	for dir, want := range map[string]int{root: 1, filepath.Dir(h.path): 1, h.path: len(ids)} {
		if entries, _ := os.ReadDir(dir); len(entries) != want {
			t.Errorf("%s has %v", dir, entries)
		}
	}
}

func TestAClientWithNoIDJoinsTheOnlyMatchThatCanBeItsOwn(t *testing.T) {
	t.Parallel()
	h := newFolderHub(t, t.TempDir(), FolderOptions{})
	a, b := stretch{base: 100, to: 10}, stretch{base: 200, to: 10}
	wantRefusal(t, h.connect(t, a.ana()), "no match is open")
	h.connect(t, withID("a")+a.server())
	h.replay(t, a.ana())
	second := h.connect(t, withID("b")+b.server())
	eventually(t, "both are open", func() bool { return len(recordings(t, h.path)) == 2 })
	wantRefusal(t, h.connect(t, b.ana()), "2 matches are open")
	write(t, second, `{"ev":"join","client":"ana"}`+"\n")
	h.replay(t, b.ana())
	must(t, h.Close())
	if got := folderValues(t, h.path); !slices.Equal(got, []string{"a 100-109/100-109", "b 200-209/200-209"}) {
		t.Errorf("got %q", got)
	}
}

func TestAClientIsOfTheRunThatItConnectedIn(t *testing.T) {
	t.Parallel()
	h := newFolderHub(t, t.TempDir(), FolderOptions{})
	a, b := stretch{base: 100, to: 10}, stretch{base: 200, to: 10}
	h.connect(t, withID("a")+a.server())
	early := h.connect(t, "")
	time.Sleep(20 * time.Millisecond) // for the coarsest of clocks to move
	h.connect(t, withID("a")+b.server())
	h.replay(t, withID("a")+b.ana())
	write(t, early, withID("a")+a.ana())
	must(t, h.Close())
	if got := folderValues(t, h.path); !slices.Equal(got, []string{"a 100-109/100-109", "a 200-209/200-209"}) {
		t.Errorf("got %q", got)
	}
}

func TestServersWithNoIDHaveAFileEach(t *testing.T) {
	t.Parallel()
	h := newFolderHub(t, t.TempDir(), FolderOptions{})
	first, second := h.connect(t, stretch{base: 100, to: 1}.both()), h.connect(t, stretch{base: 200, to: 1}.both())
	write(t, first, stretch{base: 100, from: 1, to: 10}.both())
	write(t, second, stretch{base: 200, from: 1, to: 10}.both())
	must(t, h.Close())
	if got := folderValues(t, h.path); !slices.Equal(got, []string{" 100-109/100-109", " 200-209/200-209"}) {
		t.Errorf("got %q", got)
	}
}

func TestEachPartOpensAloneWithTheFullState(t *testing.T) {
	t.Parallel()
	h := newFolderHub(t, t.TempDir(), FolderOptions{Split: 100 * time.Second})
	server := h.connect(t, `{"ev":"match","id":"a","tick_rate":10}{"ev":"class","class":"Door"}{"ev":"join","tick":0,"t":0,"client":"ana"}
		{"ev":"join","client":"bob"}{"ev":"leave","client":"bob","reason":"timeout"}
		{"ev":"spawn","actor":2,"class":"Door"}{"ev":"set","actor":2,"prop":"open","value":true}{"ev":"hold","actor":2,"reason":"dormant"}`)
	whole := stretch{to: 3500}
	ana := h.connect(t, withID("a")+`{"ev":"apply","peer":"ana","t":500.05,"actor":2,"prop":"open","value":true}`)
	// No part can wait for a sender that the recorder has yet to hear of.
	eventually(t, "both are in the match", func() bool {
		h.matches.mu.Lock()
		defer h.matches.mu.Unlock()
		return len(h.matches.open) == 1 && h.matches.open[0].senders == 2
	})
	var senders sync.WaitGroup
	senders.Go(func() { _, _ = io.WriteString(server, whole.server()) })
	senders.Go(func() { _, _ = io.WriteString(ana, stretch{to: whole.to, clock: 500}.ana()) })
	senders.Wait()
	must(t, errors.Join(server.Close(), ana.Close(), h.Close()))
	paths := recordings(t, h.path)
	if len(paths) != 4 {
		t.Fatalf("got %q", paths)
	}
	for i, path := range paths {
		s := load(t, path)
		values := fmt.Sprint(max(i*1000-1, 0), "-", min(i*1000+999, whole.to-1))
		if s.values(event.Server) != values || s.values("ana") != values || s.FirstTick != int64(i)*1000 || s.Header.ID != "a" || !s.Complete {
			t.Errorf("%s has %s and %s, want %s: %+v", path, s.values(event.Server), s.values("ana"), values, s.Info)
		}
		if c := s.clock("ana"); c.Method != replay.ClockValues || (c.Offset+500*time.Second).Abs() > 100*time.Millisecond {
			t.Errorf("%s: the clock is %+v", path, c)
		}
		for kind, want := range map[event.Kind]int{event.KindClass: 1, event.KindHold: 1, event.KindJoin: 1, event.KindLeave: 0} {
			if got := s.of(event.Server, kind); i > 0 && len(got) != want {
				t.Errorf("%s has %v", path, got)
			}
		}
		r, err := replay.Open(path)
		must(t, err)
		for _, peer := range []string{event.Server, "ana"} {
			state, err := r.State(peer, s.FirstTick)
			must(t, err)
			if state.Actors["2"] == nil || state.Actors["2"].Props["open"].Value != event.Bool(true) || state.Actors["2"].Props["open"].Unknown {
				t.Errorf("%s: %s has %+v", path, peer, state.Actors["2"])
			}
		}
		must(t, r.Close())
	}
}

func TestAPartDoesNotOpenWithAClientsFuture(t *testing.T) {
	t.Parallel()
	h := newFolderHub(t, t.TempDir(), FolderOptions{Split: 50 * time.Second})
	server, client := straying{seconds: 70, rate: 2, client: stepAt(42, -6), logs: "both"}.lines()
	h.send(t, withID("a")+server)
	h.send(t, withID("a")+client)
	must(t, h.Close())
	r, err := replay.Open(recordings(t, h.path)[1])
	must(t, err)
	defer func() { must(t, r.Close()) }()
	state, err := r.State("ana", 100)
	must(t, err)
	if a := state.Actors["1"]; a != nil {
		if n, _ := a.Props["n"].Value.Int(); n > 100 && !a.Props["n"].Unknown {
			t.Errorf("at tick 100 ana has the value of tick %d", n)
		}
	}
	if c := load(t, recordings(t, h.path)[1]).clock("ana"); (c.Offset + time.Second).Abs() > 150*time.Millisecond {
		t.Errorf("the clock is %+v", c)
	}
}

func TestAMatchIsSplitWhateverItsLinesState(t *testing.T) {
	t.Parallel()
	var ticksOnly strings.Builder
	for tick := range 250 {
		fmt.Fprintf(&ticksOnly, `{"ev":"set","tick":%d,"actor":1,"prop":"n","value":%[1]d}`+"\n", tick)
	}
	for text, want := range map[string]string{
		ticksOnly.String():                       "a 0-99/,a 199-249/,a 99-199/",
		stretch{to: 250, noTicks: true}.server(): "a 0-99/,a 199-249/,a 99-199/",
		stretch{to: 250}.ana():                   "a /0-99,a /199-249,a /99-199",
	} {
		h := newFolderHub(t, t.TempDir(), FolderOptions{Split: 10 * time.Second})
		h.replay(t, `{"ev":"match","id":"a","tick_rate":10}`+text)
		must(t, h.Close())
		if got := strings.Join(folderValues(t, h.path), ","); got != want {
			t.Errorf("%.50s: got %s", text, got)
		}
	}
}

func folderSize(t testing.TB, dir string) (bytes int64) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		bytes += info.Size()
	}
	return bytes
}

func TestKeepDeletesOnlyItsOwnOldestParts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	record := func(id string, options FolderOptions) (made []string) {
		options.Split = 10 * time.Second
		before := recordings(t, dir)
		h := newFolderHub(t, dir, options)
		h.replay(t, withID(id)+stretch{to: 500}.server())
		must(t, h.Close())
		return slices.DeleteFunc(recordings(t, dir), func(path string) bool { return slices.Contains(before, path) })
	}
	age := func(paths ...string) {
		for _, path := range paths {
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-48*time.Hour)))
		}
	}
	others := record("unlimited", FolderOptions{})
	earlier := record("earlier", FolderOptions{KeepAge: time.Hour})
	others = append(others, filepath.Join(dir, "bug.rscope"), filepath.Join(dir, "notes.txt"))
	must(t, errors.Join(os.Rename(earlier[0], others[5]), os.WriteFile(others[6], []byte("mine"), 0o600)))
	must(t, os.WriteFile(earlier[1]+".77.part", []byte("a killed run's draft"), 0o600))
	age(append(others, earlier[1], earlier[1]+".77.part")...)

	aged := record("aged", FolderOptions{KeepAge: 24 * time.Hour})
	if entries, _ := os.ReadDir(dir); len(aged) != 5 || len(entries) != len(others)+3+5 {
		t.Errorf("an age left %v", entries)
	}
	limit := folderSize(t, dir) * 6 / 10
	sized := record("sized", FolderOptions{KeepBytes: limit})
	if size := folderSize(t, dir); size > limit || len(sized) == 0 || !strings.Contains(sized[len(sized)-1], ".0005.") || len(recordings(t, dir)) != 6+len(sized) {
		t.Errorf("a limit of %d bytes left %d: %q", limit, size, recordings(t, dir))
	}
	record("tiny", FolderOptions{KeepBytes: 1})
	if entries, _ := os.ReadDir(dir); len(entries) != len(others) {
		t.Errorf("one byte left %v", entries)
	}
	for _, path := range others {
		_, err := os.Stat(path)
		must(t, err)
	}
}

// TestSoak runs 50 rooms at once. Each server restarts, under the same id or a
// new one, and each run is split. A part is checked when it is saved, since the
// limit may delete it next. REPSCOPE_SOAK sets how many runs each room has.
func TestSoak(t *testing.T) {
	const ticks, parts, span = 300, 3, 1000 // of a run; span is its range of values
	rooms, runs := 50, 2
	if testing.Short() {
		rooms = 10
	}
	if text := os.Getenv("REPSCOPE_SOAK"); text != "" {
		_, err := fmt.Sscan(text, &runs)
		must(t, err)
	}
	idOf := func(room, run int) string { return fmt.Sprint("room", room, "-", run*(room%2)) }
	var mu sync.Mutex
	seen := map[int64]map[string]bool{} // each run's peers and values, until it has them all
	complete, deleted := 0, 0
	check := func(path string) {
		s := load(t, path)
		sets := s.of(event.Server, event.KindSet)
		if len(sets) == 0 {
			t.Errorf("%s has no server", path)
			return
		}
		first, _ := sets[0].Value.Int()
		run := first / span
		mu.Lock()
		defer mu.Unlock()
		if seen[run] == nil {
			seen[run] = map[string]bool{}
		}
		for _, e := range s.events {
			value, ok := e.Value.Int()
			if ok && (value/span != run || s.Header.ID != idOf(int(run)/runs, int(run)%runs)) {
				t.Errorf("%s has %s", path, &e)
				return
			}
			if ok {
				seen[run][fmt.Sprint(e.Peer, value)] = true
			}
		}
		if len(seen[run]) == 3*ticks {
			complete++
			delete(seen, run)
		}
	}
	const limit = 2 << 20
	h := newFolderHub(t, t.TempDir(), FolderOptions{Split: ticks / parts * 100 * time.Millisecond, KeepBytes: limit, Changed: func(path, how string) {
		switch how {
		case "saved":
			check(path)
		case "deleted":
			mu.Lock()
			defer mu.Unlock()
			deleted++
		}
	}})
	// The server's connection outlasts its clients', however slow the machine is.
	play := func(room, run int) {
		var conns []net.Conn
		for i, peer := range []string{event.Server, "ana", "bob"} {
			conn, err := net.Dial("tcp", h.address)
			if err == nil {
				conns = append(conns, conn)
				_, err = io.WriteString(conn, withID(idOf(room, run))+stretch{base: (room*runs + run) * span, to: ticks, clock: float64(i * 1000)}.of(peer))
			}
			if err != nil {
				t.Error(err)
			}
		}
		for _, conn := range slices.Backward(conns) {
			if err := errors.Join(conn.(*net.TCPConn).CloseWrite(), readRefusal(conn), conn.Close()); err != nil {
				t.Error(err)
			}
		}
	}
	var heap []uint64
	for run := range runs {
		var games sync.WaitGroup
		for room := range rooms {
			games.Go(func() { play(room, run) })
		}
		games.Wait()
		if run%2 == 1 || run == runs-1 {
			eventually(t, "the runs are saved", func() bool {
				mu.Lock()
				defer mu.Unlock()
				return t.Failed() || complete == rooms*(run+1)
			})
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // pools are emptied by the second
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc>>10)
		}
	}
	must(t, h.Close())
	if size := folderSize(t, h.path); len(seen) > 0 || size > limit || deleted+len(recordings(t, h.path)) != rooms*runs*parts {
		t.Errorf("%d bytes, %d parts deleted, %d kept; incomplete runs: %v", size, deleted, len(recordings(t, h.path)), slices.Collect(maps.Keys(seen)))
	}
	// Once its matches have closed, the recorder holds next to nothing.
	t.Logf("the heap between runs, in KiB: %v", heap)
	if slices.Min(heap[len(heap)/2:]) > 16<<10 {
		t.Errorf("the heap is %v KiB", heap)
	}
}
