package match

import (
	"slices"
	"sort"
	"time"

	"github.com/repscope/repscope/replay/event"
)

const (
	// FateWait is how long news of a packet is awaited, unless maxPackets follow it.
	FateWait   = 30 * time.Second
	maxPackets = 1 << 13
	// maxEarly bounds the receipts kept that a skewed clock puts before their packets.
	maxEarly = 32
)

// Fate is what became of a packet. The empty Fate is unknown.
type Fate string

// The fates.
const (
	Acked    Fate = "acked"    // the sender learned that it arrived
	Lost     Fate = "lost"     // the sender gave it up
	Received Fate = "received" // the sender learned nothing, but the receiver logged it
)

// Packet is one packet between two peers.
type Packet struct {
	From, To *Peer
	Seq      event.Opt[int64]
	Bits     int64
	Sent     Stamp
	Lost     Stamp         // when the sender gave it up; else Never
	Received time.Duration // when the receiver logged it; else Never
	Fate     Fate
	Largest  *Member // what most of it went on, if the server reported sizes
	largest  int64
	// Arrived says that some event shows it did, as an apply from it does. A packet
	// that is Lost and Arrived lost only its acknowledgement.
	Arrived bool
	// Closed says that no news of it will be taken any more.
	Closed bool
}

// Missing reports whether the packet is known not to have arrived: the sender said
// so, or the receiver lists what it gets and left this one out. It accepts nil.
func (k *Packet) Missing() bool {
	if k == nil || k.Arrived {
		return false
	}
	return k.Lost.Known() || k.Seq.OK && k.To.Reports(event.KindRecv) && k.To.Gap < k.Sent.Time
}

// Route is the packets from one peer to another.
type Route struct {
	LastLoss time.Duration // when the sender last gave one up, or Never

	latest *Packet
	open   []*Packet       // those with a seq, oldest first
	sent   []time.Duration // by open, so that the oldest packet need not be fetched to be kept
	// bySeq is nil while each seq in open is one more than the last.
	bySeq map[int64]*Packet
	early []receipt
}

type receipt struct {
	seq int64
	at  time.Duration
}

// Latest returns the packet that sends now belong to, or nil.
func (r *Route) Latest() *Packet { return r.latest }

// Since returns the packets with a seq that were sent from a time on, within [FateWait].
// The list is valid until the next event.
func (r *Route) Since(from time.Duration) []*Packet {
	return r.open[sort.Search(len(r.open), func(i int) bool { return r.sent[i] >= from }):]
}

// Route returns the route from one peer to another.
func (s *State) Route(from, to *Peer) *Route {
	switch s.Server {
	case from:
		return &to.Down
	case to:
		return &from.Up
	}
	key := [2]*Peer{from, to}
	if s.routes[key] == nil {
		s.routes[key] = &Route{LastLoss: Never}
	}
	return s.routes[key]
}

func (s *State) stepPacket(by *Peer, e *event.Event) {
	from, to := by, by
	if e.Kind == event.KindRecv {
		from = s.recipient(e.From)
	} else {
		to = s.recipient(e.To)
	}
	r := s.Route(from, to)
	if e.Kind == event.KindPacket {
		s.open(r, &Packet{From: from, To: to, Seq: e.Seq, Bits: e.Bits.V, Sent: Stamp{e.Tick, s.Now.Time}, Lost: never(), Received: Never})
		return
	}
	k := r.find(e.Seq.V)
	s.change.Packet = k
	switch {
	case e.Kind == event.KindLost:
		r.LastLoss = s.Now.Time
		if k != nil && !k.Lost.Known() {
			k.Lost = s.Now
		}
		if k != nil && k.Fate != Acked {
			k.Fate = Lost
		}
	case k == nil && e.Kind == event.KindRecv:
		r.early = append(r.early[max(0, len(r.early)-maxEarly):], receipt{e.Seq.V, e.Time})
	case k == nil:
	case e.Kind == event.KindRecv:
		k.receive(e.Time)
	default:
		k.Fate, k.Arrived = Acked, true
	}
}

func (k *Packet) receive(at time.Duration) {
	k.Arrived = true
	if k.Received == Never {
		k.Received = at
	}
	if k.Fate == "" {
		k.Fate = Received
	}
}

func (s *State) open(r *Route, k *Packet) {
	if k.From == s.Server {
		// Where the server reports joins, this may be part of a handshake.
		if !k.To.Present && !k.To.Left.Known() && !s.Server.Reports(event.KindJoin) {
			s.join(k.To)
		}
		k.To.spending.at(s.Now.Time).total += k.Bits
	}
	r.latest, s.change.Packet, k.Closed = k, k, !k.Seq.OK
	if !k.Seq.OK {
		return
	}
	for len(r.open) >= maxPackets || len(r.open) > 0 && r.sent[0] < s.Now.Time-FateWait {
		old := r.open[0]
		if r.bySeq != nil && r.bySeq[old.Seq.V] == old {
			delete(r.bySeq, old.Seq.V)
		}
		old.Closed, r.open[0], r.open, r.sent = true, nil, r.open[1:], r.sent[1:]
	}
	if n := len(r.open); r.bySeq == nil && n > 0 && r.open[n-1].Seq.V+1 != k.Seq.V {
		r.bySeq = map[int64]*Packet{}
		for _, old := range r.open {
			r.bySeq[old.Seq.V] = old
		}
	}
	r.open, r.sent = append(r.open, k), append(r.sent, k.Sent.Time)
	if r.bySeq != nil {
		if old := r.bySeq[k.Seq.V]; old != nil {
			old.Closed = true // its number now names this one
		}
		r.bySeq[k.Seq.V] = k
	}
	if i := slices.IndexFunc(r.early, func(c receipt) bool { return c.seq == k.Seq.V && s.Now.Time-c.at < time.Second }); i >= 0 {
		k.receive(r.early[i].at)
		r.early = slices.Delete(r.early, i, i+1)
	}
}

// find returns the latest packet with this seq, or nil.
func (r *Route) find(seq int64) *Packet {
	if r.bySeq != nil || len(r.open) == 0 {
		return r.bySeq[seq]
	}
	if back := uint64(r.open[len(r.open)-1].Seq.V - seq); back < uint64(len(r.open)) {
		return r.open[len(r.open)-1-int(back)]
	}
	return nil
}
