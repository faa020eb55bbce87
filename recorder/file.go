package recorder

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/repscope/repscope/recorder/internal/feed"
	"github.com/repscope/repscope/recorder/internal/merge"
	"github.com/repscope/repscope/replay"
)

// flushInterval is how often the file is brought up to date. A client's line
// that is ahead of the server takes two flushes.
const flushInterval = 400 * time.Millisecond

// Create starts a recording at path. It fails with [io/fs.ErrExist] if there is
// a file. Other processes can read the recording as it grows, and if this one
// dies it keeps all but the last moment.
func Create(path string, options Options) (*Recorder, error) {
	r, err := newRecorder(options)
	if err != nil {
		return nil, err
	}
	w, err := replay.Create(path)
	if err != nil {
		return nil, err
	}
	r.startFile(path, w)
	return r, nil
}

// fileWriter is a [replay.Writer], or a slow or failing disk in a test.
type fileWriter interface {
	merge.Writer
	Flush() error
	Close() error
	Abort() error
}

func (r *Recorder) startFile(path string, w fileWriter) {
	var refused int64
	var firstRefusal error
	r.live = merge.NewLive(w, &merge.Stream{Queue: r.queue, Refused: func(err error) {
		if refused++; refused == 1 {
			firstRefusal = err
		}
		r.warnings.warn(fmt.Errorf("%w; recorded a gap", err))
	}})
	go func() {
		defer close(r.done)
		if r.err = r.writeFile(w); r.err != nil {
			r.err = fmt.Errorf("recording stopped: %w; what was written before is kept", r.err)
			r.live.Fail(r.err)
			_ = w.Abort() // it would repeat the same failure
			return
		}
		if r.err = w.Close(); r.err == nil {
			r.correct(path)
		}
		if r.err == nil && refused > 0 {
			r.err = fmt.Errorf("the recording has gaps for %s that it refused; the first: %w", feed.Count(refused, "event"), firstRefusal)
		}
	}()
}

// writeFile runs until r is closed and everything is written.
func (r *Recorder) writeFile(w fileWriter) error {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	flushed := time.Now()
	for closed := false; ; {
		n, err := r.live.Step(time.Now(), closed)
		if err != nil {
			return err
		}
		if closed && n == 0 {
			return r.live.Finish()
		}
		if time.Since(flushed) >= flushInterval {
			flushed = time.Now()
			if err := w.Flush(); err != nil {
				return err
			}
			r.live.Flushed()
		}
		select {
		case <-r.wake:
		case <-poll.C:
		case <-r.closed:
			closed = true
		}
	}
}

// correct replaces the closed recording if a client's lines had to be stored
// before their place was known, and the guess proved wrong.
func (r *Recorder) correct(path string) {
	if !r.live.NeedsCorrection() {
		return
	}
	draft := fmt.Sprintf("%s.%d.part", path, os.Getpid())
	err := r.copyCorrected(path, draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may not have been made
		r.warnings.warn(fmt.Errorf("some clients' lines stay where they were first placed: %w", err))
	}
}

func (r *Recorder) copyCorrected(path, draft string) (err error) {
	in, err := replay.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	out, err := replay.Create(draft)
	if err != nil {
		return err
	}
	if err := r.live.Correct(in, out); err != nil {
		_ = out.Abort() // the draft is removed
		return err
	}
	return out.Close()
}
