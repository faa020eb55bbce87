package recorder

import (
	"errors"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// disk is a recording whose writes wait for a gate, and whose flushes can fail.
type disk struct {
	*replay.Writer
	gate chan struct{}
	full chan struct{}
}

func (d *disk) Write(e *event.Event) error {
	<-d.gate
	return d.Writer.Write(e)
}

func (d *disk) Flush() error {
	if isClosed(d.full) {
		return syscall.ENOSPC
	}
	return d.Writer.Flush()
}

func onStalledDisk(t testing.TB, options Options) (*Recorder, *disk, string) {
	path := tempPath(t)
	w, err := replay.Create(path)
	must(t, err)
	r, err := newRecorder(options)
	must(t, err)
	d := &disk{w, make(chan struct{}), make(chan struct{})}
	r.startFile(path, d)
	return r, d, path
}

func TestOverflowLeavesAGapForEachPeerThatLostEvents(t *testing.T) {
	r, d, path := onStalledDisk(t, Options{QueueSize: 100})
	must(t, r.Record(&event.Event{Kind: event.KindMark, Peer: "bob", HasTime: true}))
	for i := range int64(1000) {
		must(t, r.Record(&event.Event{Kind: event.KindSet, Tick: i + 1, Actor: "1", Prop: "n", Value: event.Int(i)}))
	}
	must(t, r.Record(&event.Event{Kind: event.KindMark, Peer: "ana", Time: time.Second}))
	if r.Dropped() != 902 {
		t.Errorf("dropped %d", r.Dropped())
	}
	close(d.gate)
	eventually(t, "the gaps are stored", func() bool { return len(load(t, path).of("", event.KindGap)) == 3 })
	must(t, r.Set("1", "after", event.Null()))
	must(t, r.Close())

	s := load(t, path)
	sets, gaps := s.of(event.Server, event.KindSet), s.of(event.Server, event.KindGap)
	wantCounting(t, sets[:len(sets)-1], 99)
	if gaps[0].Tick != 100 || gaps[0].Count.V != 901 || sets[99].Tick != 1000 {
		t.Errorf("the gap is %s, and then comes %s", &gaps[0], &sets[99])
	}
	s.wantKinds(t, "ana", "gap")
	s.wantKinds(t, "bob", "mark")
}

func TestClosingAFullQueueStillRecordsTheGap(t *testing.T) {
	r, d, path := onStalledDisk(t, Options{QueueSize: 8})
	for i := range int64(20) {
		must(t, r.Set("1", "n", event.Int(i)))
	}
	r.queue.Fail(ErrClosed)
	close(d.gate)
	must(t, r.Close())
	load(t, path).wantKinds(t, event.Server, strings.Repeat("set ", 8)+"gap")
}

func TestWaitingLosesNothingFromManyGoroutines(t *testing.T) {
	path := tempPath(t)
	r, err := Create(path, Options{Wait: true, QueueSize: 100})
	must(t, err)
	var games sync.WaitGroup
	peers := []string{"server", "ana", "bob"}
	for _, peer := range peers {
		games.Go(func() {
			for i := range int64(5000) {
				if err := r.Record(&event.Event{Kind: event.KindSet, Peer: peer, Tick: i, Actor: "1", Prop: "n", Value: event.Int(i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	games.Wait()
	must(t, r.Close())
	s := load(t, path)
	for _, peer := range peers {
		wantCounting(t, s.of(peer, 0), 5000)
	}
	if err := r.Tick(9999); !s.Complete || !errors.Is(err, ErrClosed) || r.Close() != nil {
		t.Errorf("complete %v; after closing: %v", s.Complete, err)
	}
}

func TestAFailedWriteReachesTheCallerAndKeepsWhatWasCommitted(t *testing.T) {
	r, d, path := onStalledDisk(t, Options{Wait: true})
	close(d.gate)
	must(t, r.Set("1", "n", event.Int(0)))
	eventually(t, "it is stored", func() bool { return load(t, path).Events == 1 })
	close(d.full)
	<-r.Done()
	for _, err := range []error{r.Set("1", "n", event.Int(1)), r.Close()} {
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
	}
	if s := load(t, path); s.Complete || s.Events != 1 {
		t.Errorf("got %+v", s.Info)
	}
}

func TestBadEventsAreReported(t *testing.T) {
	path := tempPath(t)
	r, err := Create(path, Options{})
	must(t, err)
	if _, err := Create(path, Options{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	if err := r.Set("1", "", event.Null()); err == nil || !strings.Contains(err.Error(), `"prop"`) {
		t.Errorf("a set with no property: %v", err)
	}
	must(t, errors.Join(r.Tick(5), r.Tick(4), r.Spawn("1", "Door"), r.Destroy("1")))
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), "goes back from 5 to 4") {
		t.Errorf("closing: %v", err)
	}
	load(t, path).wantKinds(t, event.Server, "match tick gap spawn destroy")
}

func TestTheCallerMayReuseWhatItRecorded(t *testing.T) {
	r, d, path := onStalledDisk(t, Options{})
	header, to := event.Header{Name: "first"}, []string{"ana"}
	must(t, r.Record(&event.Event{Kind: event.KindMatch, Header: &header}))
	must(t, r.Record(&event.Event{Kind: event.KindCall, RPC: "Fire", Recipients: to}))
	header.Name, to[0] = "second", "bob"
	close(d.gate)
	must(t, r.Close())
	if s := load(t, path); s.Header.Name != "first" || s.events[1].Recipients[0] != "ana" {
		t.Errorf("got %s and %s", &s.events[0], &s.events[1])
	}
}

func TestANilRecorderDoesNothing(t *testing.T) {
	var r *Recorder
	must(t, errors.Join(r.Match(event.Header{}), r.Tick(1), r.Apply("1", "n", event.Null()), r.Close()))
}

func TestAWriteDoesNotAllocate(t *testing.T) {
	r, d, _ := onStalledDisk(t, Options{Peer: "ana"})
	// One run of many writes, since the average would round a rare allocation down to none.
	allocs := testing.AllocsPerRun(1, func() {
		for i := range 1500 {
			_ = r.Set("1", "hp", event.Int(int64(i)))
			_ = r.Record(&event.Event{Kind: event.KindSet, Actor: "1", Prop: "pos", Value: event.Vec3(float64(i), 2, 3)})
		}
	})
	close(d.gate)
	must(t, r.Close())
	// The writing goroutine makes a few of its own as it starts.
	if allocs > 20 || r.Dropped() != 0 {
		t.Errorf("%v allocations in 3,000 writes, %d dropped", allocs, r.Dropped())
	}
}

func TestAReaderLeftOpenCostsNoEvents(t *testing.T) {
	path := tempPath(t)
	r, err := Create(path, Options{})
	must(t, err)
	must(t, r.Set("1", "n", event.Int(0)))
	eventually(t, "it is stored", func() bool { return load(t, path).Events == 1 })
	reader, err := replay.Open(path)
	must(t, err)
	defer func() { must(t, reader.Close()) }()
	for range reader.Events(t.Context(), replay.Query{}) {
		for i := range int64(20_000) {
			must(t, r.Set("1", "n", event.Int(i+1)))
		}
		eventually(t, "they are stored", func() bool { return load(t, path).Events == 20_001 })
		must(t, r.Close())
	}
	wantCounting(t, load(t, path).events, 20_001)
}
