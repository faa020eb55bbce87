package traffic

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// A packet takes items until the next one on its route, within these bounds.
const (
	openFor   = time.Second
	maxItems  = 1 << 16
	maxQueued = 1 << 14
)

// load is a packet with its selected items, overhead last. Sends that belong to
// no packet at hand make a load too, which is not real.
type load struct {
	*link
	tick    int64
	time    time.Duration
	real    bool
	index   int // among the route's packets in this tick
	bits    event.Opt[int64]
	sent    int64 // bits in all of its items, selected or not
	unsized int64 // items that gave no bits
	items   []Item
}

// link is a route's state during a scan.
type link struct {
	Route
	index    int // counts links in the order met
	selected bool
	open     *load
	lastTick int64
	inTick   int // packets so far in lastTick
	// packets says whether the route has packet events anywhere.
	packets event.Opt[bool]
}

// scanner gathers sends into their packets.
type scanner struct {
	ctx   context.Context
	r     *replay.Reader
	q     Query
	where *filter.Filter[Carried]
	// visits get the loads of q's span in order. They must not keep one.
	visits []func(*load)
	err    error

	roster *locate.Roster // nil if nothing needs actors
	links  map[Route]*link
	recent *link
	queue  []*load
	spare  []*load
	tick   int64
}

// newScanner applies the terms of q's filter that name only [ItemColumns].
func newScanner(ctx context.Context, r *replay.Reader, q Query, needActors bool, visits ...func(*load)) (*scanner, error) {
	where, err := filter.Compile(q.ItemsOnly().Where, ItemColumns())
	s := &scanner{ctx: ctx, r: r, q: q, where: where, visits: visits, links: map[Route]*link{}}
	if err == nil && (needActors || q.Class != "" || q.Actor != "" || where.Uses("class", "actor")) {
		s.roster, err = locate.NewRoster(r)
	}
	return s, err
}

func (s *scanner) narrowed() bool { return s.where != nil || s.q.Class != "" || s.q.Actor != "" }

func (s *scanner) kinds() []event.Kind {
	if s.roster == nil {
		return []event.Kind{event.KindPacket, event.KindSend}
	}
	return []event.Kind{event.KindPacket, event.KindSend, event.KindSpawn, event.KindDestroy}
}

// scan reads on its own. A sum of bits needs no state, so it is spared the cost of a pass.
func scan(ctx context.Context, r *replay.Reader, q Query, needActors bool, visit func(*load)) error {
	s, err := newScanner(ctx, r, q, needActors, visit)
	query := q.Span.Widen(r, openFor, openFor).Query(s.kinds()...)
	query.Peers, query.NoValues = q.senders(r.Info()), true
	if err != nil || len(query.Peers) == 0 {
		return err
	}
	for e, err := range r.Events(ctx, query) {
		if err = cmp.Or(err, s.err); err != nil {
			return err
		}
		s.step(e)
	}
	return s.finishAll()
}

func (s *scanner) step(e *event.Event) {
	if e.Tick != s.tick || len(s.queue) > maxQueued {
		s.tick = e.Tick
		s.q.Span.Reached(e.Time)
		s.release(e.Time)
	}
	switch e.Kind {
	case event.KindPacket:
		s.packet(e)
	case event.KindSend:
		s.send(e)
	default:
		s.roster.Of(e)
	}
}

func (s *scanner) finishAll() error {
	for _, l := range s.queue {
		s.finish(l)
	}
	return cmp.Or(s.err, s.where.Err())
}

func (s *scanner) link(e *event.Event) *link {
	if l := s.recent; l != nil && l.To == e.To && l.From == e.Peer {
		return l
	}
	route := Route{e.Peer, e.To}
	s.recent = s.links[route]
	if s.recent == nil {
		s.recent = &link{Route: route, index: len(s.links), selected: s.q.Selects(route)}
		s.links[route] = s.recent
	}
	return s.recent
}

func (s *scanner) begin(on *link, e *event.Event) *load {
	var l *load
	if n := len(s.spare); n > 0 {
		l, s.spare = s.spare[n-1], s.spare[:n-1]
	} else {
		l = new(load)
	}
	*l = load{link: on, tick: e.Tick, time: e.Time, items: l.items[:0]}
	on.open, s.queue = l, append(s.queue, l)
	return l
}

func (s *scanner) packet(e *event.Event) {
	on := s.link(e)
	if !on.selected {
		return
	}
	if on.lastTick != e.Tick {
		on.lastTick, on.inTick = e.Tick, 0
	}
	l := s.begin(on, e)
	l.real, l.bits, l.index = true, e.Bits, on.inTick
	on.inTick++
	on.packets = event.Some(true)
}

func (s *scanner) send(e *event.Event) {
	on := s.link(e)
	if !on.selected {
		return
	}
	l := on.open
	if l == nil || !l.real && l.tick != e.Tick || len(l.items) == maxItems {
		s.learnPackets(on)
		// On a route with packets these bits were counted in one of them, so
		// the load is of size zero and takes them back out of the overhead.
		l = s.begin(on, e)
		l.bits.OK = on.packets.V
	}
	l.sent += e.Bits.V
	if !e.Bits.OK {
		l.unsized++
	}
	item := l.grow()
	item.Kind, item.Bits = e.What, e.Bits
	if e.Prop != "" {
		item.Kind, item.Prop = KindProp, e.Prop
	} else if e.RPC != "" {
		item.Kind, item.RPC = KindRPC, e.RPC
	}
	if s.roster != nil {
		item.Life = s.roster.Of(e)
	}
	s.sift(l)
}

// grow adds an item in place: copying one costs as much as decoding its send.
func (l *load) grow() *Item {
	l.items = append(l.items, Item{})
	return &l.items[len(l.items)-1]
}

// sift takes l's last item off again unless the query selects it.
func (s *scanner) sift(l *load) {
	if last := len(l.items) - 1; s.narrowed() && !s.keeps(Carried{&l.Route, &l.items[last]}) {
		l.items = l.items[:last]
	}
}

func (s *scanner) keeps(c Carried) bool {
	if s.q.Class != "" && c.Class() != s.q.Class {
		return false
	}
	if a := s.q.Actor; a != "" && c.Actor() != a && (c.Life == nil || !strings.HasPrefix(a, c.Actor()) || c.Life.Label() != a) {
		return false
	}
	return s.where.Match(c)
}

// learnPackets finds out whether a route has packet events at all.
func (s *scanner) learnPackets(on *link) {
	if on.packets.OK {
		return
	}
	on.packets.OK = true
	for e, err := range s.r.Events(s.ctx, replay.Query{Peers: []string{on.From}, Kinds: []event.Kind{event.KindPacket}, NoValues: true}) {
		if err != nil || e.To == on.To {
			on.packets.V, s.err = true, cmp.Or(s.err, err)
			return
		}
	}
}

// release visits the loads at the head of the queue that can take no more.
func (s *scanner) release(now time.Duration) {
	n := 0
	for ; n < len(s.queue); n++ {
		l := s.queue[n]
		if l.open == l && now-l.time < openFor && len(s.queue)-n < maxQueued/2 {
			break
		}
		s.finish(l)
	}
	s.spare = append(s.spare, s.queue[:n]...)
	s.queue = slices.Delete(s.queue, 0, n)
}

func (s *scanner) finish(l *load) {
	if l.open == l {
		l.open = nil
	}
	if !s.q.Span.Contains(l.tick) {
		return
	}
	overhead := l.grow()
	overhead.Kind = KindOverhead
	if l.bits.OK {
		overhead.Bits = event.Some(l.bits.V - l.sent)
	}
	s.sift(l)
	for _, visit := range s.visits {
		visit(l)
	}
}

// size returns the packet's bits, or its items' where there is no packet.
func (l *load) size() int64 {
	if l.bits.OK {
		return l.bits.V
	}
	return l.sent
}

// count returns what item adds to a row's count: overhead counts packets.
func (l *load) count(item *Item) int64 {
	if item.Kind == KindOverhead && !l.real {
		return 0
	}
	return 1
}
