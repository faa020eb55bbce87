package world

import (
	"slices"
	"time"
)

// timer asks for another look at one of a cell, a span and an actor. Timers are
// never cancelled: whatever fires checks whether it still matters.
type timer struct {
	due   time.Duration
	cell  *Cell
	span  *Span
	actor *Actor
}

// timers is a binary heap. container/heap would allocate for every push.
type timers []timer

func (h *timers) push(t timer) {
	s := append(*h, t)
	for i := len(s) - 1; i > 0 && s[i].due < s[(i-1)/2].due; i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], s[i]
	}
	*h = s
}

func (h *timers) pop() timer {
	s := *h
	first, last := s[0], len(s)-1
	s[0], s[last] = s[last], timer{}
	s = s[:last]
	for i, child := 0, 1; child < len(s); i, child = child, 2*child+1 {
		if child+1 < len(s) && s[child+1].due < s[child].due {
			child++
		}
		if s[i].due <= s[child].due {
			break
		}
		s[i], s[child] = s[child], s[i]
	}
	*h = s
	return first
}

func median(lengths []time.Duration) time.Duration {
	if len(lengths) == 0 {
		return 0
	}
	slices.Sort(lengths)
	return lengths[(len(lengths)-1)/2]
}
