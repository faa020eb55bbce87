package replay

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repscope/repscope/replay/internal/store"
)

// Reader reads a recording. It takes no lock, so it can follow a recording
// that is being written and can never hold the writer up. It is safe for
// concurrent use.
//
// Damage is not an error: a chunk that cannot be read counts as a gap, and
// [Reader.Damage] lists it.
type Reader struct {
	store     *store.Reader
	snapshot  atomic.Pointer[snapshot]
	decoders  sync.Pool
	scratches sync.Pool

	checkpoints checkpoints

	mu       sync.Mutex
	damage   []Damage
	headings map[store.Key]heading // of closed chunks
}

// Open opens a recording as it stands.
func Open(path string) (*Reader, error) {
	file, err := store.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, cause(err))
	}
	r := &Reader{store: file, headings: map[store.Key]heading{}}
	if err := r.open(); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r *Reader) open() error {
	commit := r.store.Commit()
	s, err := r.readSummary()
	if newer := (*store.NewerError)(nil); errors.As(err, &newer) {
		return err
	}
	whole := r.store.Check()
	if err == nil {
		r.noteFile(whole)
		r.snapshot.Store(r.newSnapshot(s, commit))
		return nil
	}
	if looksLikeLines(r.store.Head()) {
		return errors.New("not a recording; if it holds event lines, turn it into one with: repscope import")
	}
	if whole == nil {
		whole = fmt.Errorf("the summary is lost: %w", err)
	}
	return r.rebuild(whole)
}

func looksLikeLines(head []byte) bool {
	for _, prefix := range []string{"{", "[", "\ufeff", "\xff\xfe", "\x1f\x8b", "\x28\xb5\x2f\xfd"} {
		if bytes.HasPrefix(head, []byte(prefix)) {
			return true
		}
	}
	return false
}

func (r *Reader) readSummary() (*summary, error) {
	payload, err := r.store.Get(store.Key{Part: store.Summary}, nil)
	if err != nil {
		return nil, err
	}
	return readSummary(payload)
}

// Close closes the file.
func (r *Reader) Close() error { return r.store.Close() }

// Refresh takes in what has been committed since the last Open or Refresh, and
// reports whether there was any. Queries under way are not affected.
func (r *Reader) Refresh() (changed bool, err error) {
	old, commit := r.snapshot.Load(), r.store.Commit()
	if commit <= old.commit || old.rebuilt {
		return false, nil
	}
	s, err := r.readSummary()
	if err != nil {
		return false, fmt.Errorf("the recording is damaged: %w", err)
	}
	return r.snapshot.CompareAndSwap(old, r.newSnapshot(s, commit)), nil
}

// Info sums up the recording.
func (r *Reader) Info() Info { return r.snapshot.Load().info }

// TimeOf returns a tick's time. For a tick that was skipped, or lies outside
// the recording, it is counted from the nearest one before at the tick rate.
func (r *Reader) TimeOf(tick int64) time.Duration { return toDuration(r.snapshot.Load().timeOf(tick)) }

// TickAt returns the last tick begun by a time, or the first tick.
func (r *Reader) TickAt(t time.Duration) int64 { return r.snapshot.Load().tickAt(t.Microseconds()) }

// get returns a record, from anywhere in the file if its own place is damaged.
func (r *Reader) get(k store.Key, buf []byte) ([]byte, error) {
	payload, err := r.store.Get(k, buf)
	if err == nil || r.store.Closed() {
		return payload, err
	}
	payload, lost := r.store.Salvage(k, buf)
	if lost != nil {
		return nil, err
	}
	if !r.snapshot.Load().rebuilt {
		r.noteFile(err)
	}
	return payload, nil
}

func (r *Reader) heading(s *snapshot, peer, seq uint32) (heading, error) {
	k := store.Key{Part: store.Heading, Peer: peer, Seq: seq}
	r.mu.Lock()
	h, cached := r.headings[k]
	r.mu.Unlock()
	if cached {
		return h, nil
	}
	payload, err := r.store.Get(k, nil)
	if problem := err; problem != nil {
		if payload, err = r.get(store.Key{Part: store.Events, Peer: peer, Seq: seq}, nil); err != nil {
			return h, err
		}
		if !s.rebuilt {
			r.noteFile(problem)
		}
	}
	if h, _, err = readHeading(payload); err == nil && (s.complete || s.rebuilt || seq+1 < s.peers[peer].chunks) {
		const maxHeadings = 1 << 15
		r.mu.Lock()
		if len(r.headings) == maxHeadings {
			clear(r.headings)
		}
		r.headings[k] = h
		r.mu.Unlock()
	}
	return h, err
}
