package replay_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestAReaderFollowsTheWriter(t *testing.T) {
	w, path := create(t)
	r := open(t, path)
	const ticks, perTick = 60, 700
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		var err error
		for n := int64(0); n < ticks*perTick && err == nil; n++ {
			err = w.Write(&event.Event{Kind: event.KindSet, Tick: 1 + n/perTick, Actor: "a", Prop: "n", Value: event.Int(n)})
			if err == nil && (n+1)%perTick == 0 {
				err = w.Flush()
			}
		}
		if err = errors.Join(err, w.Close()); err != nil {
			t.Error(err)
		}
	})
	for !r.Info().Complete && !t.Failed() {
		_, err := r.Refresh()
		must(t, err)
		n := int64(0)
		for e := range events(t, r, everything) {
			if got, _ := e.Value.Int(); got != n {
				t.Fatalf("event %d is %s", n, e)
			}
			n++
		}
		if n != r.Info().Events || n%perTick != 0 || len(r.Damage()) > 0 {
			t.Fatalf("read %d of %d events; damage %v", n, r.Info().Events, r.Damage())
		}
	}
}

func TestFlushStoresAClientThatIsAhead(t *testing.T) {
	w, path := create(t)
	must(t, w.Write(&event.Event{Kind: event.KindMark, Peer: "ana", Time: time.Second}))
	must(t, w.Flush())
	must(t, w.Flush())
	if info := open(t, path).Info(); info.Events != 1 || info.Complete {
		t.Fatalf("%+v", info)
	}
	must(t, w.Write(&event.Event{Kind: event.KindTick, Tick: 900, Time: 2 * time.Second}))
	must(t, w.Close())
	if got := places(t, open(t, path)); got != "a:900@1" {
		t.Fatal(got)
	}
}

func TestTheFileIsSoundBbolt(t *testing.T) {
	db, err := bolt.Open(record(t, newRandomMatch(1, 500).interleaved(9)), 0, &bolt.Options{ReadOnly: true})
	must(t, err)
	must(t, db.View(func(tx *bolt.Tx) error { return <-tx.Check() }))
	must(t, db.Close())
}

func TestFilesThatAreNotRecordings(t *testing.T) {
	dir := t.TempDir()
	db, err := bolt.Open(filepath.Join(dir, "other.db"), 0o600, nil)
	must(t, err)
	must(t, db.Close())
	for name, content := range map[string]string{"empty": "", "lines": `{"ev":"gap"}`, "text": strings.Repeat("text ", 9999)} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for name, want := range map[string]string{"empty": "empty", "lines": "repscope import", "text": "not a repscope recording",
		"other.db": "not a repscope recording", "": "folder", "missing": "missing"} {
		path := filepath.Join(dir, name)
		if _, err := replay.Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := replay.Create(filepath.Join(dir, "text")); !errors.Is(err, fs.ErrExist) || len(readFile(t, filepath.Join(dir, "text"))) != 5*9999 {
		t.Errorf("creating over a file: %v", err)
	}
}
