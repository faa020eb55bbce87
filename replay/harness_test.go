package replay_test

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

var everything = replay.Query{}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(t testing.TB, in io.Reader) iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		r := event.NewReader(in)
		var e event.Event
		for {
			err := r.Read(&e)
			if err == io.EOF {
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if !yield(&e) {
				return
			}
		}
	}
}

func create(t testing.TB) (*replay.Writer, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "match.rscope")
	w, err := replay.Create(path)
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w, path
}

func record(t testing.TB, source iter.Seq[*event.Event]) string {
	t.Helper()
	w, path := create(t)
	for e := range source {
		if err := w.Write(e); err != nil {
			t.Fatal(err)
		}
	}
	must(t, w.Close())
	return path
}

func open(t testing.TB, path string) *replay.Reader {
	t.Helper()
	r, err := replay.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func openText(t testing.TB, text string) *replay.Reader {
	t.Helper()
	return open(t, record(t, lines(t, strings.NewReader(text))))
}

func events(t testing.TB, r *replay.Reader, q replay.Query) iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		for e, err := range r.Events(t.Context(), q) {
			if err != nil {
				t.Fatal(err)
			}
			if !yield(e) {
				return
			}
		}
	}
}

func exported(t testing.TB, r *replay.Reader, q replay.Query) (out []string) {
	for e := range events(t, r, q) {
		out = append(out, e.String())
	}
	return out
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func checkState(t testing.TB, r *replay.Reader, peer string, tick int64, want *event.State) {
	t.Helper()
	got, err := r.State(peer, tick)
	must(t, err)
	if len(got.Actors) != len(want.Actors) {
		t.Fatalf("%s at tick %d has %d actors, want %d", peer, tick, len(got.Actors), len(want.Actors))
	}
	for id, a := range want.Actors {
		if !reflect.DeepEqual(got.Actors[id], a) {
			t.Fatalf("%s at tick %d:\n got %+v\nwant %+v", peer, tick, got.Actors[id], a)
		}
	}
}
