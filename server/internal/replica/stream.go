package replica

const (
	orderBits = 10
	orderMask = 1<<orderBits - 1
	// MaxReliableLimit is half of the order numbers: within it a receiver can tell early from repeated.
	MaxReliableLimit = 1 << (orderBits - 1)
)

// message is a call or a destroy on its way out.
type message struct {
	item
	stream *stream // nil if unreliable
	acked  bool
}

// stream is the sending side of one actor's reliable messages. A message leaves
// it when it and all before it are acknowledged.
type stream struct {
	next  uint16
	queue []*message
}

func (s *stream) push(it item) *message {
	it.order, s.next = s.next, (s.next+1)&orderMask
	m := &message{item: it, stream: s}
	s.queue = append(s.queue, m)
	return m
}

func (m *message) acknowledge() {
	m.acked = true
	for s := m.stream; len(s.queue) > 0 && s.queue[0].acked; {
		s.queue[0], s.queue = nil, s.queue[1:]
	}
}

// inbox is the receiving side of a stream.
type inbox struct {
	next  uint16
	early map[uint16]item
}

// receive passes it to run in its turn, with any that were waiting for it, and ignores a repeat.
func (b *inbox) receive(it *item, run func(*item)) {
	switch ahead := (it.order - b.next) & orderMask; {
	case ahead >= MaxReliableLimit:
		return
	case ahead > 0:
		if b.early == nil {
			b.early = map[uint16]item{}
		}
		b.early[it.order] = *it
		return
	}
	for {
		b.next = (b.next + 1) & orderMask
		run(it)
		waiting, ok := b.early[b.next]
		if !ok {
			return
		}
		delete(b.early, b.next)
		it = &waiting
	}
}
