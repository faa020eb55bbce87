package recorder

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/recorder/internal/match"
	"github.com/repscope/repscope/recorder/internal/merge"
	"github.com/repscope/repscope/replay/event"
)

// grace is how long a match stays open after its server has gone, for the server
// to reconnect and its clients to finish.
const grace = 2 * time.Second

// errMatchEnded tells a connection to find its next line another match.
var errMatchEnded = errors.New("the match has ended")

// matches are those that a Recorder has open, each written by a goroutine of its own.
type matches struct {
	recorder *Recorder
	folder   *matchFolder // nil if the matches are numbered after path
	path     string
	first    *liveMatch // the one that has the Recorder's own events, if there is a path

	running sync.WaitGroup
	closing chan struct{} // no more matches begin, and the open ones end
	failed  chan struct{} // err is set

	mu        sync.Mutex           // guards what follows, and each match's attendance
	open      []*liveMatch         // oldest first
	arriving  map[*connection]bool // those with no match yet
	begun     int
	listening bool
	err       error
}

// liveMatch is a match that is being written.
type liveMatch struct {
	all    *matches
	number int
	live   *merge.Live
	wake   chan struct{}
	// next, once set, is the match that its server went on to.
	next atomic.Pointer[liveMatch]
	attendance

	// These belong to the goroutine that writes it.
	part          *part
	flushed, busy time.Time      // when it last was
	finishing     sync.WaitGroup // the part before

	mu     sync.Mutex // guards what follows
	span   match.Span // of the server's lines
	joined map[string]bool
}

// attendance is who has been in a match.
type attendance struct {
	id      string
	header  *event.Header // the server's
	began   time.Time     // when its server came
	served  bool          // a server has been in it
	servers int           // connections, and the Recorder itself
	senders int           // the same, clients included
	left    time.Time     // when the latest of those went that kept it open
	// clients has the spans of the connections that have gone.
	clients map[string]match.Span
}

func newMatches(r *Recorder, f *matchFolder) *matches {
	return &matches{recorder: r, folder: f, arriving: map[*connection]bool{}, closing: make(chan struct{}), failed: make(chan struct{})}
}

// start begins writing a match. The caller holds the mutex, if it is shared yet.
func (all *matches) start(p *part, own *merge.Stream) *liveMatch {
	all.begun++
	m := &liveMatch{
		all: all, number: all.begun, part: p, live: merge.NewLive(p, own),
		wake: make(chan struct{}, 1), joined: map[string]bool{},
	}
	m.left, m.clients = time.Now(), map[string]match.Span{}
	if own != nil {
		m.wake = all.recorder.wake
	}
	if all.listening {
		m.live.Expect()
	}
	if p.standing != nil {
		m.live.Split(all.folder.options.Split, m.turn, all.coming)
	}
	all.open = append(all.open, m)
	all.running.Go(func() {
		if err := m.run(); err != nil {
			all.fail(err)
		}
	})
	return m
}

// begin opens a new match, or returns nil while too many are about to close. The
// caller holds the mutex.
func (all *matches) begin(id string, h *event.Header) (*liveMatch, error) {
	if all.err != nil || isClosed(all.closing) {
		return nil, cmp.Or(all.err, ErrClosed)
	}
	const maxDeserted = 128
	if len(all.where(func(m *liveMatch) bool { return m.senders == 0 })) >= maxDeserted {
		return nil, nil
	}
	named := *cmp.Or(h, &event.Header{})
	named.ID = id
	var p *part
	var err error
	if all.folder != nil {
		p = all.folder.begin(cmp.Or(id, named.Name))
	} else {
		p, err = all.recorder.later(all.path, all.begun+1, named)
	}
	if err != nil {
		all.failLocked(stopped(err))
		return nil, err
	}
	return all.start(p, nil), nil
}

// listen says that senders are to be expected.
func (all *matches) listen() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.listening = true
	for _, m := range all.open {
		m.live.Expect()
	}
}

// claim keeps the first match open for the Recorder's own events, and takes their
// header if they have one. It refuses the header of another match.
func (all *matches) claim(h *event.Header, server, first bool) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	m := all.first
	if first {
		m.senders, m.servers, m.served = m.senders+1, m.servers+1, m.served || server
	}
	if h == nil || !server {
		return nil
	}
	if m.id != "" && h.ID != "" && h.ID != m.id {
		return errors.New("this recording is of match " + m.id + "; Create another for match " + h.ID)
	}
	m.id, m.header = cmp.Or(m.id, h.ID), cmp.Or(m.header, h)
	return nil
}

// retire takes m out of the open matches if its time has come, and reports whether it has.
func (all *matches) retire(m *liveMatch) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	switch {
	case m.servers > 0, !m.served && m.senders > 0:
		return false
	case all.folder == nil && m.number == all.begun:
		return false // its server may come back at any time
	case time.Since(m.left) < grace || time.Since(m.busy) < grace/8:
		return false
	}
	// On a busy machine, a sender that came in time may not have been read yet.
	for c := range all.arriving {
		if c.came.Before(m.left.Add(grace)) && time.Since(c.came) < 5*grace && !c.idle() {
			return false
		}
	}
	all.open = slices.DeleteFunc(all.open, func(other *liveMatch) bool { return other == m })
	return true
}

// expect notes a connection that has no match yet, until arrived is called.
func (all *matches) expect(c *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.arriving[c] = true
}

func (all *matches) arrived(c *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.arriving, c)
}

// coming reports whether a connection has lines that have yet to be given a match.
func (all *matches) coming() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	for c := range all.arriving {
		if !c.idle() {
			return true
		}
	}
	return false
}

func (all *matches) fail(err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.failLocked(err)
}

func (all *matches) failLocked(err error) {
	if all.err == nil {
		all.err = err
		all.recorder.queue.Fail(err)
		close(all.failed)
	}
}

// finish ends every match, and returns the first failure.
func (all *matches) finish() error {
	all.mu.Lock()
	close(all.closing)
	all.open = nil
	all.mu.Unlock()
	all.running.Wait()
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.err
}

// observe notes how far the server has got, and whom it has accepted.
func (m *liveMatch) observe(e *event.Event) {
	at := match.StampOf(e)
	if clock.PeerOf(e) != event.Server || (at.IsZero() && e.Kind != event.KindJoin && e.Kind != event.KindLeave) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.span.Add(at)
	switch {
	case e.Kind == event.KindLeave:
		delete(m.joined, e.Client)
	case e.Kind == event.KindJoin && len(m.joined) < maxRemembered:
		m.joined[e.Client] = true
	}
}

// maxRemembered bounds the clients of which a match keeps anything for routing.
const maxRemembered = 4096

func (m *liveMatch) startsAgain(at clock.Stamp) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.span.Returns(at, match.Rate(m.header))
}

// servedSince returns when its server came.
func (m *liveMatch) servedSince() time.Time {
	m.all.mu.Lock()
	defer m.all.mu.Unlock()
	return m.began
}

func (m *liveMatch) hasJoined(client string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.joined[client]
}
