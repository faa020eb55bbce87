package recorder

import (
	"cmp"
	"errors"
	"time"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/recorder/internal/match"
	"github.com/repscope/repscope/recorder/internal/merge"
	"github.com/repscope/repscope/recorder/internal/queue"
	"github.com/repscope/repscope/replay/event"
)

const (
	// holdTime is the longest that lines wait for a later one to show their match.
	holdTime = 250 * time.Millisecond
	// serverTime is how long a client waits for a server's lines that would place it.
	serverTime = time.Second
)

// seating is which match a connection's lines go to.
type seating struct {
	divider   match.Divider
	holdUntil time.Time // zero unless the divider holds lines
	unplaced  error     // why lines that had waited so long found no match

	seat     *seat         // nil until the first line has been placed
	stream   *merge.Stream // into that seat's match
	queue    *queue.Queue  // the stream's, which forgets it when it has ended
	section  *match.Section
	stamped  bool   // the section had a tick or a time when it was seated
	id       string // the match's, as the connection last gave it
	sections int    // how many it has had
	checked  bool   // the section's units have been
	earlier  earlier
}

// earlier is where a server's connection sent its lines before it went on to the
// next match. Its clients' last lines may still come.
type earlier struct {
	section *match.Section
	queue   *queue.Queue
}

// isServers counts a section that has only the server's gap, as when it reconnects.
func isServers(s *match.Section) bool { return s.Peer() == event.Server }

// take passes on a sender's next event.
func (c *connection) take(e *event.Event) error {
	c.sinceEvent = 0
	if s := c.divider.Add(e, c.feed.Line(), c.feed.Offset()); s != nil {
		return c.deliver(e, s)
	}
	if c.longLine {
		return c.release()
	}
	if c.holdUntil.IsZero() {
		c.holdUntil = time.Now().Add(holdTime)
	}
	return c.deliverReleased()
}

// release stops waiting for the line that would place those before it.
func (c *connection) release() error {
	c.divider.Release()
	return c.deliverReleased()
}

func (c *connection) deliverReleased() error {
	if !c.divider.Holding() {
		c.holdUntil = time.Time{}
	}
	for {
		l, ok := c.divider.Next()
		if !ok {
			return nil
		}
		if err := c.deliver(l.Event, l.Section); err != nil {
			return err
		}
	}
}

// deliver queues a line of a section for its match.
func (c *connection) deliver(e *event.Event, s *match.Section) error {
	if c.untrusted() {
		s = cmp.Or(c.section, s)
	}
	if !c.introduced && s.Peer() != "" {
		c.introduce(s)
	}
	if e.Kind == event.KindMatch && !c.introduced && match.ID(s.Header) == "" {
		c.section = s // a header does not say whose connection this is
		return nil
	}
	if s == c.earlier.section && e.Kind != event.KindMatch && clock.PeerOf(e) != event.Server && c.earlier.queue.Push(e, "") == nil {
		if c.longLine {
			c.earlier.queue.AwaitEmpty()
		}
		return nil
	}
	for ended := false; ; ended = true {
		if ended || c.moves(s) {
			if err := c.reseat(e, s); err != nil {
				return err
			}
		}
		err := c.push(e)
		if !errors.Is(err, errMatchEnded) || c.untrusted() {
			c.seat.match.observe(e)
			if s.Timed() {
				c.checkUnits(s)
			}
			return err
		}
	}
}

// moves reports whether a section's next line may belong in another match.
func (c *connection) moves(s *match.Section) bool {
	switch {
	case c.seat == nil:
		return true
	case c.untrusted():
		return false
	case s != c.section || isServers(s) != c.seat.server || (!c.stamped && !s.Span.IsZero()):
		return true
	}
	// A client with no id follows its server, once it has been read up to date.
	next := c.seat.match.next.Load()
	return next != nil && !isServers(s) && c.id == "" && c.caughtUp.After(next.servedSince())
}

// reseat finds a match for e, the next line, and begins a stream into it.
func (c *connection) reseat(e *event.Event, s *match.Section) error {
	all, old := c.listener.recorder.matches, c.seat
	fresh := s.Index >= c.sections
	c.sections = max(c.sections, s.Index+1)
	if s.Header != nil {
		c.id = s.Header.ID
	}
	a := applicant{id: c.id, header: cmp.Or(s.Header, s.Inherited()), server: isServers(s), peer: s.Peer(), first: s.Span.Last, restart: fresh && s.Restart && old != nil}
	a.came = c.came
	if old != nil && c.section.Peer() != "" {
		a.came = time.Now()
	}
	if old != nil {
		a.from = old.match
	}
	var found *seat
	if c.untrusted() {
		found = all.seatFirst()
	}
	for deadline := time.Now().Add(serverTime); found == nil; {
		a.patient = time.Now().Before(deadline)
		var err error
		found, err = all.admit(a)
		if err != nil {
			return err
		} else if found == nil {
			time.Sleep(pollInterval)
		}
	}
	defer all.arrived(c) // once its stream has been added
	c.seated.Store(isServers(s))
	stays := old != nil && found.match == old.match && (a.server || !a.restart)
	if old != nil {
		all.leave(old, c.section.Peer(), c.section.Span)
	}
	if old != nil && !stays {
		c.earlier.end()
		c.earlier = (earlier{c.section, c.queue})
		if !old.server {
			c.earlier.end()
		}
	}
	if s == c.earlier.section {
		c.earlier.end()
	}
	c.seat, c.section, c.stamped, c.checked = found, s, !s.Span.IsZero(), c.checked && !fresh
	if stays {
		return nil
	}
	c.queue = queue.New(queue.Config{Limit: senderEvents, Wait: true, Wake: found.match.wake})
	c.stream = &merge.Stream{Queue: c.queue, Refused: c.refused, Untrusted: c.untrusted()}
	found.match.live.Add(c.stream)
	// If these fail then so does e, and the caller deals with that.
	if a.header != nil && e.Kind != event.KindMatch {
		_ = c.push(&event.Event{Kind: event.KindMatch, Header: a.header})
	}
	if old != nil && !fresh && !a.server && s.Span.First != s.Span.Last {
		_ = c.push(new(clock.StampOf(e).Gap(s.Peer(), 0))) // its earlier lines are in another file
	}
	return nil
}

// unseat ends the connection's streams, and gives up its seat.
func (c *connection) unseat() {
	c.earlier.end()
	if c.seat != nil {
		c.checkUnits(c.section)
		c.queue.Fail(ErrClosed)
		c.listener.recorder.matches.leave(c.seat, c.section.Peer(), c.section.Span)
	}
}

func (e *earlier) end() {
	if e.queue != nil {
		e.queue.Fail(ErrClosed)
	}
	*e = earlier{}
}

// checkUnits warns, once, if a section's times are in milliseconds.
func (c *connection) checkUnits(s *match.Section) {
	if !c.checked {
		c.checked = true
		if err := s.CheckUnits(s.Header); err != nil {
			c.warn(err)
		}
	}
}
