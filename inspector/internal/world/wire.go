package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

const (
	maxPackets  = 1024 // remembered for each client, to hear of their fates
	maxCarriers = 256
	// patience is how many allowances a lost value may wait to be sent again, and
	// still count as being repaired.
	patience = 3
)

// Packet is one packet from the server to a client.
type Packet struct {
	Seq     event.Opt[int64]
	Sent    Stamp
	Lost    Stamp // when the server learned that it was; else Never
	Arrived bool
}

// Missing reports whether the packet is known not to have reached to: the server
// said so, or the client lists what it receives and left this one out.
func (k *Packet) Missing(to *Peer) bool {
	if k == nil || k.Arrived {
		return false
	}
	return k.Lost.Time != Never || k.Seq.OK && to.Reports(event.KindRecv) && to.Gap < k.Sent.Time
}

type packets struct {
	latest *Packet
	bySeq  map[int64]*Packet
	ring   []*Packet
	next   int
}

// Packet returns the latest packet to p, or nil.
func (p *Peer) Packet() *Packet { return p.packets.latest }

func (p *Peer) open(e *event.Event, now Stamp) {
	ps := &p.packets
	ps.latest = &Packet{Seq: e.Seq, Sent: now, Lost: Stamp{Time: Never}}
	p.spending.at(now.Time).total += e.Bits.V
	if !e.Seq.OK {
		return
	}
	if ps.bySeq == nil {
		ps.bySeq = map[int64]*Packet{}
	}
	if len(ps.ring) < maxPackets {
		ps.ring = append(ps.ring, ps.latest)
	} else {
		if old := ps.ring[ps.next]; ps.bySeq[old.Seq.V] == old {
			delete(ps.bySeq, old.Seq.V)
		}
		ps.ring[ps.next], ps.next = ps.latest, (ps.next+1)%maxPackets
	}
	ps.bySeq[e.Seq.V] = ps.latest
}

func (p *Peer) arrived(seq int64) {
	if k := p.packets.bySeq[seq]; k != nil {
		k.Arrived = true
	}
}

func (p *Peer) lost(seq int64, now Stamp) {
	p.LastLoss = now.Time
	if k := p.packets.bySeq[seq]; k != nil && k.Lost.Time == Never {
		k.Lost = now
	}
}

// carrier is one send of something that a client lacks.
type carrier struct {
	packet  *Packet // nil if the game reports none
	sent    Stamp
	version int64
	part    *part
	spawn   bool // it carried the actor, and perhaps not this property
}

// refusal is an update that a client discarded, or that the server dropped.
type refusal struct {
	reason   string
	at       Stamp
	byClient bool
}

func (c *Cell) refuse(reason string, now Stamp, byClient bool) {
	if c.state == behind {
		c.refusal = &refusal{reason, now, byClient}
	}
}

func (w *World) serverDrop(e *event.Event) {
	if w.find(e.Actor) == nil || e.Prop == "" || e.To == "" {
		return
	}
	if c := w.cellOf(w.recipient(e.To), e); c != nil {
		c.refuse(e.Reason, w.Now, false)
	}
}

func (w *World) send(e *event.Event) {
	to := w.recipient(e.To)
	if !to.Present && to.Left.Time == Never {
		w.join(to)
	}
	a := w.find(e.Actor)
	switch {
	case e.Prop != "" && a != nil:
		w.sendProp(w.prop(a, e.Prop), to, e)
	case e.RPC != "":
		to.spending.add(w.Now.Time, w.RPC(a, e.RPC), e.Bits.V)
	case e.What == "snapshot" && e.Actor == "":
		w.snapshots = true
		to.waiting = slices.DeleteFunc(to.waiting, unlist)
		for _, c := range to.waiting {
			w.snapshot(c)
		}
	case a == nil:
	default:
		to.spending.add(w.Now.Time, a.Class.Life, e.Bits.V)
		w.sendActor(a, to, e.What)
	}
}

func (w *World) sendActor(a *Actor, to *Peer, what string) {
	k := a.Copy(to)
	switch what {
	case "snapshot":
		for _, p := range a.Props {
			p.Decl.Sent = true
		}
		a.eachCell(to, w.snapshot)
	case "destroy":
		if k.ghost != nil {
			w.carry(k.ghost, carrier{})
		}
	case "spawn":
		if k.dropped {
			k.dropped = false
			a.eachCell(to, w.restart)
		}
		if !k.Has {
			a.eachCell(to, func(c *Cell) { w.carry(c, carrier{spawn: true}) })
		}
	}
}

func (w *World) snapshot(c *Cell) {
	if c.state != behind || c.withheld || c.Prop.Actor.held(c.Peer, func(h *hold) bool { return h.until == stillOn && h.covers(c.Prop.name) }) != nil {
		return
	}
	w.carry(c, carrier{})
}

func (w *World) sendProp(p *Prop, to *Peer, e *event.Event) {
	p.Decl.Sent, p.Multicast = true, nil
	to.spending.add(w.Now.Time, p.Decl, e.Bits.V)
	where := partOf(e.Path)
	c := w.cell(p, to)
	w.touch.Cell = c
	if !e.Value.IsZero() && p.Known {
		w.encode(p, where, e.Value)
		if c.state == behind && where == nil && w.touch.Lossy.Wire.IsZero() && c.Value.Equal(e.Value) {
			c.catchUp()
			w.sync(c)
		}
	}
	if k := p.Actor.copyIfAny(to); k != nil && k.dropped && w.Now.Time > k.Destroyed.Time+c.allowance() {
		// The server goes on as if the client had the actor.
		k.dropped = false
		p.Actor.eachCell(to, func(c *Cell) { w.restart(c); c.regressed = true })
	}
	c.latest = carrier{packet: to.packets.latest, sent: w.Now, version: p.Version, part: where}
	w.carry(c, c.latest)
	if c.withheld && p.Decl.cond != "" {
		w.reconsiderCell(c)
	}
}

func (w *World) carry(c *Cell, k carrier) {
	if c.state != behind {
		return
	}
	k.packet, k.sent, k.version = c.Peer.packets.latest, w.Now, c.Prop.Version
	if c.Prop.byOwner && c.Prop.Decl.Relayed {
		k.version = c.Prop.relayed
	}
	n := len(c.carriers)
	switch {
	case k.version < c.lacks:
	case n > 0 && c.carriers[n-1].spawn && c.carriers[n-1].packet == k.packet && c.carriers[n-1].sent == k.sent:
		c.carriers[n-1] = k
	case n < maxCarriers:
		c.carriers = append(c.carriers, k)
	default:
		// Fold the older half into the clock, if it was all loss under repair.
		if start := c.repaired(c.carriers[:n/2+1], true); start == c.carriers[n/2].sent.Time {
			c.resumed, c.carriers = start, append(slices.Delete(c.carriers, 0, n/2), k)
		} else {
			c.carriers[n-1] = k
		}
	}
}

// repaired returns when the allowance starts, given that each timely resend
// after a loss starts it again. With hindsight, a packet that the client has not
// listed by now counts as lost; without, it may only be slow.
func (c *Cell) repaired(carriers []carrier, hindsight bool) time.Duration {
	start, allowance := max(c.clock.Time, c.resumed), c.allowance()
	var lost *carrier
	for i := range carriers {
		k := &carriers[i]
		limit := start + allowance
		if lost != nil {
			limit = max(start, lost.packet.Lost.Time) + allowance
			if lost.version == k.version {
				limit += (patience - 1) * allowance
			}
		}
		if k.sent.Time > limit {
			break
		}
		if lost != nil {
			start = max(start, k.sent.Time)
		}
		switch {
		case k.packet != nil && (k.packet.Lost.Time != Never || hindsight && k.packet.Missing(c.Peer)):
			lost = k
		case !k.spawn:
			return start
		}
	}
	return start
}

func unlist(c *Cell) bool {
	c.listed = c.state == behind
	return !c.listed
}

// await lists a cell for snapshots of all actors.
func (p *Peer) await(c *Cell) {
	if len(p.waiting) >= p.compactAt {
		p.waiting = slices.DeleteFunc(p.waiting, unlist)
		p.compactAt = 2*len(p.waiting) + 64
	}
	c.listed, p.waiting = true, append(p.waiting, c)
}

// spending is what the last second or two of a client's packets went on.
type spending struct {
	this, last bucket
}

type bucket struct {
	start time.Duration
	total int64   // of the packets
	bits  []int64 // by Decl
	used  bool
}

func (s *spending) at(now time.Duration) *bucket {
	if !s.this.used || now >= s.this.start+time.Second {
		s.last, s.this = s.this, s.last
		if now >= s.last.start+2*time.Second {
			s.last.used = false
		}
		clear(s.this.bits)
		s.this.start, s.this.total, s.this.used = now, 0, true
	}
	return &s.this
}

func (s *spending) add(now time.Duration, d *Decl, bits int64) {
	b := s.at(now)
	if len(b.bits) <= d.index {
		b.bits = append(b.bits, make([]int64, d.index+1-len(b.bits))...)
	}
	b.bits[d.index] += bits
}

// Spender is the class that took most of a client's bits, in the second or two
// before the client went stale.
type Spender struct {
	Item  *Decl   // the class's costliest property or RPC; nil if sizes are not reported
	Share float64 // the class's, of all items' bits
	Rate  float64 // bits a second, of everything sent
	Limit float64 // the connection's budget; zero if not reported
}

// Spender returns what p's packets have lately been spent on.
func (w *World) Spender(p *Peer) Spender {
	s := Spender{Limit: p.Budget}
	byClass, byDecl := map[*Class]int64{}, map[*Decl]int64{}
	var items, packets int64
	start := w.Now.Time
	for _, b := range [...]*bucket{&p.spending.this, &p.spending.last} {
		if !b.used || b.start < w.Now.Time-p.Allowance(nil)-2*time.Second {
			continue
		}
		start, packets = min(start, b.start), packets+b.total
		for i, bits := range b.bits {
			if d := w.decls[i]; bits > 0 {
				byClass[d.Class] += bits
				byDecl[d] += bits
				items += bits
			}
		}
	}
	for d, bits := range byDecl {
		if s.Item == nil {
			s.Item = d
		}
		rank := [...]int64{byClass[d.Class], bits, int64(s.Item.index)}
		best := [...]int64{byClass[s.Item.Class], byDecl[s.Item], int64(d.index)}
		if slices.Compare(rank[:], best[:]) > 0 {
			s.Item = d
		}
	}
	if s.Item != nil {
		s.Share = float64(byClass[s.Item.Class]) / float64(items)
	}
	s.Rate = float64(max(items, packets)) / max(w.Now.Time-start, time.Second).Seconds()
	return s
}
