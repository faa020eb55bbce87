package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
)

// workers runs queries away from the goroutine that owns the inspector's
// state. Its fields belong to that goroutine.
type workers struct {
	ctx     context.Context
	results chan func() // each is run by the owner
	running map[*job]bool
	edition int // counts the times that the recording has grown
}

type job struct {
	pace   pace
	cancel context.CancelFunc
	wanted bool // by the frame being drawn
}

// pace says what becomes of a job whose answer is no longer wanted.
type pace uint8

const (
	slow       pace = iota // it is cancelled
	background             // it finishes, so that a moving playhead still sees answers
	quick                  // it finishes, and frames wait a little for it
)

// sweep cancels the slow jobs that the last frame did not ask for.
func (w *workers) sweep() {
	for j := range w.running {
		if j.pace == slow && !j.wanted {
			j.cancel()
		}
		j.wanted = false
	}
}

func (w *workers) busy(p pace) bool {
	for j := range w.running {
		if j.pace == p {
			return true
		}
	}
	return false
}

// wait returns when every job has ended.
func (w *workers) wait() {
	for len(w.running) > 0 {
		(<-w.results)()
	}
}

// start runs work, and then has the owner run the function that it returns.
// A panic is passed to the owner, which can put the terminal back.
func (w *workers) start(p pace, work func(context.Context) func()) *job {
	ctx, cancel := context.WithCancel(w.ctx)
	j := &job{pace: p, cancel: cancel, wanted: true}
	w.running[j] = true
	go func() {
		var then func()
		defer func() {
			if p := recover(); p != nil {
				stack := debug.Stack()
				then = func() { panic(fmt.Sprintf("%v\n\n%s", p, stack)) }
			}
			w.results <- func() {
				cancel()
				delete(w.running, j)
				then()
			}
		}()
		then = work(ctx)
	}()
	return j
}

// query holds the latest answer to one kind of question. A view asks as it
// draws, gets what there is, and is drawn again when there is more.
type query[K comparable, V any] struct {
	key   K // the question that value answers
	value V
	err   error
	have  bool

	edition int
	asking  K
	job     *job
	// Of the last job:
	ended     time.Time
	took      time.Duration
	abandoned bool

	percent atomic.Int32 // of the job under way, if it tells
}

// reached is for a load to tell the share of its work that is done.
func (q *query[K, V]) reached(share float64) { q.percent.Store(int32(max(min(share, 1), 0) * 100)) }

// progress says how far a load has got, after what it is doing.
func (q *query[K, V]) progress(doing string) string {
	if n := q.percent.Load(); n > 0 {
		return fmt.Sprintf("%s… %d%%", doing, n)
	}
	return doing + "…"
}

// waiting says so in c and reports true, unless q has a good answer.
func (q *query[K, V]) waiting(c screen.Canvas, answered bool) bool {
	if !answered {
		widget.Notice(c, q.progress("Reading"))
	} else if q.err != nil {
		widget.Notice(c, q.err.Error())
	}
	return !answered || q.err != nil
}

// keyRepeat is longer than the gap between a held key's repeats.
const keyRepeat = 60 * time.Millisecond

// ask reports whether q.value and q.err answer key, and otherwise has load
// run. load must touch nothing that the inspector's goroutine changes.
func (q *query[K, V]) ask(w *workers, p pace, key K, load func(context.Context) (V, error)) bool {
	answered := q.have && q.key == key
	switch {
	case q.job != nil && q.asking == key:
		q.job.wanted = true
	case q.job != nil && q.job.pace == slow:
		q.job.cancel()
	case q.job == nil && (!answered || q.edition != w.edition):
		edition, rest := w.edition, time.Duration(0)
		switch since := time.Since(q.ended); {
		case p == quick:
		case answered: // following a match takes at most a fifth of a core
			rest = 4*q.took - since
		case q.abandoned: // a key is held, so the question will change again
			rest = keyRepeat - since
		case p == background: // leave a core for drawing
			rest = min(q.took, keyRepeat) - since
		}
		q.asking = key
		q.percent.Store(0)
		q.job = w.start(p, func(ctx context.Context) func() {
			if rest > 0 {
				select {
				case <-time.After(rest):
				case <-ctx.Done():
				}
			}
			var value V
			began, err := time.Now(), ctx.Err()
			if err == nil {
				value, err = load(ctx)
			}
			abandoned, took := err != nil && ctx.Err() != nil, time.Since(began)
			return func() {
				if q.job, q.abandoned, q.ended = nil, abandoned, time.Now(); !abandoned {
					q.key, q.value, q.err, q.have, q.edition, q.took = key, value, err, true, edition, took
				}
			}
		})
	}
	return answered
}
