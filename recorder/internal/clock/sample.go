package clock

import (
	"math/bits"
	"time"

	"github.com/repscope/repscope/replay/event"
)

const (
	maxKeys        = 512 // of each topic
	maxClientTimes = 4   // for one key
	maxServerTimes = 256 // for one key; a key seen more often says nothing
)

// Sample is a bounded, even sample of the clues in one file or connection,
// with the server's clues about the same things. The zero Sample is empty.
type Sample struct {
	Start       time.Time     // from its header; zero if unstated
	Timed       bool          // some line has a time of its own
	First, Last time.Duration // the earliest and latest of those

	witness Witness
	stamps  map[string]*Stamp // by peer
	things  map[uint64]*thing // by key
	count   [topics]int       // keys kept
	level   [topics]int       // a key is kept if it starts with this many zero bits
}

// thing is when each side saw one packet number or value.
type thing struct{ client, server []time.Duration }

// Add takes the next line of a client on this clock.
func (s *Sample) Add(e *event.Event) {
	if s.stamps == nil {
		s.stamps, s.things = map[string]*Stamp{}, map[uint64]*thing{}
	}
	stamp := s.stamps[e.Peer]
	if stamp == nil {
		stamp = &Stamp{}
		s.stamps[e.Peer] = stamp
		s.keep(newClue(trip, hashText(e.Peer), 0))
	}
	if stamp.Advance(e); !stamp.HasTime {
		return
	}
	if !s.Timed {
		s.Timed, s.First, s.Last = true, stamp.Time, stamp.Time
	}
	s.First, s.Last = min(s.First, stamp.Time), max(s.Last, stamp.Time)
	if c, ok := s.witness.Clue(e, stamp.Time); ok && c.topic() == trip {
		s.Offer(c)
	} else if ok {
		s.keep(c)
	}
}

func (s *Sample) keep(c Clue) {
	i := c.topic()
	if bits.LeadingZeros64(c.key) < s.level[i] {
		return
	}
	t := s.things[c.key]
	if t == nil {
		t = &thing{}
		s.things[c.key] = t
		s.count[i]++
	}
	if len(t.client) < maxClientTimes {
		t.client = append(t.client, c.time)
	}
	for s.count[i] > maxKeys {
		s.level[i]++
		for key := range s.things {
			if topic(key&3) == i && bits.LeadingZeros64(key) < s.level[i] {
				delete(s.things, key)
				s.count[i]--
			}
		}
	}
}

// Offer takes one of the server's clues. Offer them in order, after the
// client's lines.
func (s *Sample) Offer(c Clue) {
	if bits.LeadingZeros64(c.key) < s.level[c.topic()] {
		return
	}
	switch t := s.things[c.key]; {
	case t == nil:
	case c.topic() == trip && len(t.server) > 0:
		t.server[0] = min(t.server[0], c.time)
	case len(t.server) <= maxServerTimes:
		t.server = append(t.server, c.time)
	}
}

func (s *Sample) forgetServer() {
	for key, t := range s.things {
		if topic(key&3) != trip {
			t.server = t.server[:0]
		}
	}
}

// roundTrip returns the shortest round trip that either side reported.
func (s *Sample) roundTrip() (shortest time.Duration, ok bool) {
	for key, t := range s.things {
		if topic(key&3) == trip && len(t.server) > 0 && (!ok || t.server[0] < shortest) {
			shortest, ok = t.server[0], true
		}
	}
	return shortest, ok
}

// Release frees the clues, and keeps the start and the span of times.
func (s *Sample) Release() { *s = Sample{Start: s.Start, Timed: s.Timed, First: s.First, Last: s.Last} }

// Index finds the samples that a clue of the server's concerns.
type Index map[uint64][]*Sample

// NewIndex indexes samples to which no more lines will be added.
func NewIndex(samples []*Sample) Index {
	index := Index{}
	for _, s := range samples {
		for key := range s.things {
			index[key] = append(index[key], s)
		}
	}
	return index
}

// Offer offers c to each sample that has a use for it.
func (x Index) Offer(c Clue) {
	for _, s := range x[c.key] {
		s.Offer(c)
	}
}
