package match

import "time"

// timer asks for a look at a mirror, or for a call of run. Timers are never
// cancelled: whatever fires checks whether it still matters.
type timer struct {
	due    time.Duration
	order  int64
	mirror *Mirror
	run    func()
}

func (t *timer) before(u *timer) bool { return t.due < u.due || t.due == u.due && t.order < u.order }

// timers is a binary heap. container/heap would allocate for every push.
type timers struct {
	heap   []timer
	pushed int64
	next   time.Duration // while timers fire: when the next event is
}

func (h *timers) push(t timer) {
	h.pushed++
	t.order = h.pushed
	s, i := append(h.heap, t), len(h.heap)
	for ; i > 0 && t.before(&s[(i-1)/2]); i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], h.heap = t, s
}

func (h *timers) pop() timer {
	s, n, i := h.heap, len(h.heap)-1, 0
	first, last := s[0], s[n]
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s[child+1].before(&s[child]) {
			child++
		}
		if last.before(&s[child]) {
			break
		}
		s[i] = s[child]
	}
	s[i] = last
	s[n], h.heap = timer{}, s[:n]
	return first
}

// At calls run once a time has passed, or when the recording ends if that is sooner.
func (s *State) At(due time.Duration, run func()) { s.timers.push(timer{due: due, run: run}) }

// Advance lets time pass with no event. Time never goes back.
func (s *State) Advance(to Stamp) {
	s.timers.next = to.Time
	for len(s.timers.heap) > 0 && s.timers.heap[0].due < to.Time {
		t := s.timers.pop()
		s.Now.Time = max(s.Now.Time, t.due)
		if t.run != nil {
			t.run()
		} else {
			s.expire(t.mirror)
		}
	}
	s.Now = Stamp{to.Tick, max(s.Now.Time, to.Time)}
}

// nextLook is when a timer that waits for events should fire again.
func (s *State) nextLook() time.Duration { return max(s.Now.Time+s.Period, s.timers.next) }
