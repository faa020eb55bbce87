package replay

import (
	"errors"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/block"
	"github.com/repscope/repscope/replay/internal/store"
)

// decoder is a block decoder with the buffer that feeds it. They are pooled.
type decoder struct {
	block.Decoder
	buf []byte
}

func (r *Reader) takeDecoder() *decoder {
	if d, ok := r.decoders.Get().(*decoder); ok {
		return d
	}
	return &decoder{}
}

func (r *Reader) loadChunk(d *block.Decoder, peer, seq uint32, filter block.Filter, buf []byte) (heading, []byte, error) {
	payload, err := r.get(store.Key{Part: store.Events, Peer: peer, Seq: seq}, buf)
	if err != nil {
		return heading{}, buf, err
	}
	h, rest, err := readHeading(payload)
	if err == nil {
		filter.Shared = r.sharedValues
		err = d.Load(rest, filter)
	}
	return h, payload, err
}

// What a cursor is at.
const (
	atEnd   = iota
	atEvent // in its decoder
	atChunk // not yet loaded: at says where it starts, so a merge need not load it early
	atGap   // that stands for damage
)

// cursor walks one peer's events in a range of ticks.
type cursor struct {
	snap     *snapshot
	peer     uint32
	id       string // the peer's
	filter   block.Filter
	from, to int64

	status  int
	at      block.Stamp // placed
	seq     uint32      // of the next chunk
	next    heading     // of that chunk, when atChunk
	passed  block.Stamp // the end of the chunks before it
	expect  int64       // the index that the next chunk should start at, or -1
	decoder *decoder
	loaded  bool
	ended   bool
	gap     event.Event
	gapEnd  block.Stamp // where a second gap is due, if inGap
	inGap   bool
}

var errMissing = errors.New("events are missing")

// newCursor returns a cursor that starts at a chunk. Call advance first.
func (s *snapshot) newCursor(peer, seq uint32, filter block.Filter, from, to int64) *cursor {
	start := block.Stamp{Tick: s.origin.tick, Micros: s.origin.micros}
	c := &cursor{snap: s, peer: peer, id: s.peers[peer].id, filter: filter, from: from, to: to, seq: seq, passed: start, expect: -1}
	if c.at.Tick = unplaced; seq == 0 {
		c.expect = 0
	}
	return c
}

// event returns the event that the cursor is at. Call it once.
func (c *cursor) event() *event.Event {
	e := &c.gap
	if c.status == atEvent {
		e = c.decoder.Event()
	}
	e.Peer, e.Tick, e.Time = c.id, c.at.Tick, toDuration(c.at.Micros)
	e.HasTick, e.HasTime = true, true
	return e
}

func (c *cursor) moveTo(status int, at block.Stamp) {
	at.Tick = max(at.Tick, c.at.Tick)
	if c.status, c.at = status, at; at.Tick > c.to {
		c.close()
	}
}

func (c *cursor) close() {
	if c.decoder != nil {
		c.snap.reader.decoders.Put(c.decoder)
	}
	c.status, c.decoder, c.loaded = atEnd, nil, false
}

func (c *cursor) advance() {
	if c.inGap {
		c.inGap, c.gapEnd.Arrival = false, c.at.Arrival
		c.moveTo(atGap, c.gapEnd)
		return
	}
	if c.status == atChunk && c.load() {
		return
	}
	for c.loaded && c.decoder.Next() {
		at := c.decoder.Stamp
		if at.Tick == unplaced || at.Micros == unplaced {
			at = c.snap.place(at)
		}
		if c.status == atEvent && at.Tick == c.at.Tick { // as nearly all are
			c.at = at
			return
		}
		if max(at.Tick, c.at.Tick) >= c.from {
			c.moveTo(atEvent, at)
			return
		}
	}
	c.loaded = false
	c.findChunk()
}

// findChunk moves to the next chunk that may hold a wanted event, or to the
// gap before it.
func (c *cursor) findChunk() {
	p := c.snap.peers[c.peer]
	for c.seq < p.chunks && c.passed.Tick <= c.to {
		h, err := c.snap.reader.heading(c.snap, c.peer, c.seq)
		if err != nil {
			until := block.Stamp{Tick: p.lastTick, Micros: p.lastMicros}
			if h, c.seq = c.snap.nextHeading(c.peer, c.seq+1); c.seq < p.chunks {
				until = h.first
			}
			if c.lose(c.passed, until, err) {
				return
			}
			continue
		}
		if c.expect >= 0 && h.index != c.expect && c.lose(c.passed, h.first, errMissing) {
			return
		}
		if last := c.snap.place(h.last); last.Tick < c.from || h.kinds&c.filter.Kinds == 0 {
			c.seq, c.passed, c.expect = c.seq+1, last, h.index+h.count
			continue
		}
		c.next = h
		c.moveTo(atChunk, c.snap.place(h.first))
		return
	}
	short := c.expect >= 0 && (c.expect < p.events || c.snap.openEnd[c.peer])
	if c.seq >= p.chunks && short && !c.ended {
		if c.ended = true; c.lose(c.passed, block.Stamp{Tick: c.snap.info.LastTick, Micros: unplaced}, errMissing) {
			return
		}
	}
	c.close()
}

// load decodes the chunk that the cursor is at. It reports whether the cursor
// is at a gap instead.
func (c *cursor) load() bool {
	if c.decoder == nil {
		c.decoder = c.snap.reader.takeDecoder()
	}
	// The writer may have added to an open chunk since the snapshot.
	filter := c.filter
	filter.Limit = int(min(c.snap.peers[c.peer].events-c.next.index, block.MaxEvents))
	h, buf, err := c.snap.reader.loadChunk(&c.decoder.Decoder, c.peer, c.seq, filter, c.decoder.buf)
	c.decoder.buf = buf
	c.seq++
	if err != nil {
		c.passed = c.snap.place(c.next.last)
		return c.lose(c.at, c.passed, err)
	}
	c.loaded, c.passed, c.expect = true, c.snap.place(h.last), h.index+h.count
	return false
}

// lose notes damage that touches the range, and reports whether the cursor is
// now at a gap that stands for it. A second gap marks where the damage ends, or
// the silence between would pass for evidence.
func (c *cursor) lose(from, end block.Stamp, cause error) bool {
	c.expect, end = -1, c.snap.place(end)
	until := max(end.Tick, from.Tick)
	if from.Tick > c.to || until < c.from {
		return false
	}
	c.snap.reader.note(Damage{Peer: c.id, From: from.Tick, To: until, Cause: cause.Error()})
	if c.filter.Kinds&(1<<event.KindGap) == 0 {
		return false
	}
	if from.Tick < c.from {
		from = c.snap.place(block.Stamp{Tick: c.from, Micros: unplaced})
	}
	from.Arrival = c.at.Arrival
	c.gap, c.gapEnd, c.inGap = event.Event{Kind: event.KindGap}, end, end.Tick > from.Tick
	c.moveTo(atGap, from)
	return true
}
