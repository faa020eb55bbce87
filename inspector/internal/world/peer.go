package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

const (
	// MinAllowance is the least time that a client may be out of date.
	MinAllowance = time.Second
	maxAllowance = 24 * time.Hour
	// Skew is how far an effect may seem to come before its cause on another peer.
	Skew = 250 * time.Millisecond
)

// Peer is the server, or a client with its connection.
type Peer struct {
	ID      string
	Index   int           // from 0, the server's
	End     time.Duration // of its last event in the whole recording, or Never
	Aligned bool          // its times can be compared with the server's

	Present      bool
	Joined, Left Stamp
	First        time.Duration // of its first event, or Never until then
	Gap          time.Duration // when it last lost events, or Never
	BeforeGap    time.Duration // of its last event before that
	RTT          time.Duration // zero if not reported
	Budget       float64       // bits a second; zero if not reported
	LastLoss     time.Duration // when the server last learned of a lost packet, or Never

	kinds uint64
	// culled says that the server reports nothing of its connections, as game code
	// cannot, so an actor that never spawned on this client may be out of its range.
	culled    bool
	heard     time.Duration // its latest event so far
	pollGap   time.Duration // the longest wait between two samples of one value
	handlers  handlers
	packets   packets
	spending  spending
	waiting   []*Cell // those behind, which a snapshot would bring up to date
	unheard   []*Span // those that wait for its next event
	compactAt int
}

// Reports says whether the recording has any event of this kind from p.
func (p *Peer) Reports(kind event.Kind) bool { return p.kinds&(1<<kind) != 0 }

func (p *Peer) mirrors() bool {
	return p.Reports(event.KindApply) || p.Reports(event.KindSample) || p.Reports(event.KindSet)
}

// Allowance returns how long p may be out of date on a, which may be nil.
func (p *Peer) Allowance(a *Actor) time.Duration {
	return max(MinAllowance, a.updateDelay()+4*p.RTT)
}

// Witnessed reports whether p's events are complete from one time to another,
// so that one missing from there did not happen.
func (p *Peer) Witnessed(from, to time.Duration) bool { return p.Gap < from && p.End >= to }

// MayHaveLost reports whether p has been silent since before a time, and its next
// event may be a gap.
func (p *Peer) MayHaveLost(at time.Duration) bool {
	return p.Reports(event.KindGap) && p.heard < at && p.heard < p.End
}

// Heard returns the time of p's latest event so far, or Never.
func (p *Peer) Heard() time.Duration { return p.heard }

func (p *Peer) measure(e *event.Event) {
	if e.RTT.OK {
		p.RTT = Seconds(e.RTT.V)
	}
	if e.Budget.OK {
		p.Budget = e.Budget.V
	}
}

// Peer returns the peer with this id, adding it if it is new.
func (w *World) Peer(id string) *Peer {
	p := w.peers[id]
	if p == nil {
		p = &Peer{ID: id, Index: len(w.byIndex), End: Never, Aligned: true, Present: id == event.Server,
			Joined: Stamp{Time: Never}, Left: Stamp{Time: Never}, First: Never, Gap: Never, LastLoss: Never, heard: Never}
		w.peers[id], w.byIndex = p, append(w.byIndex, p)
	}
	return p
}

// Peers returns the server and every client, present or not.
func (w *World) Peers() []*Peer { return w.byIndex }

func (w *World) recipient(id string) *Peer {
	if id != w.lastTo.ID {
		w.lastTo = w.Peer(id)
	}
	w.touch.To = w.lastTo
	return w.lastTo
}

// addressee is recipient for a packet, which shows a client to be connected
// where the server reports no joins. Otherwise it may be part of a handshake.
func (w *World) addressee(id string) *Peer {
	p := w.recipient(id)
	if !p.Present && p.Left.Time == Never && !w.Server.Reports(event.KindJoin) {
		w.join(p)
	}
	return p
}

func (w *World) join(p *Peer) {
	if p.Present {
		return
	}
	p.Present, p.Joined, p.packets = true, w.Now, packets{}
	w.Clients = append(w.Clients, p)
	for _, a := range w.Actors() {
		if !a.Alive {
			continue
		}
		a.Copy(p).dropped = false
		for _, prop := range a.Props {
			c := w.cell(prop, p)
			c.carriers, c.refusal, c.regressed = nil, nil, false
			c.withheld = w.withheld(c) != ""
			w.restart(c)
		}
	}
}

func (w *World) leave(p *Peer) {
	if p == w.Server {
		return
	}
	for _, a := range w.Actors() {
		a.eachCell(p, w.closeSpan)
		if k := a.copyIfAny(p); k != nil {
			k.holds, k.ghost = holds{}, nil
			k.Has = k.Has && a.Alive
		}
	}
	p.Present, p.Left = false, w.Now
	p.waiting = slices.DeleteFunc(p.waiting, func(c *Cell) bool { c.listed = false; return true })
	w.Clients = slices.DeleteFunc(w.Clients, func(q *Peer) bool { return q == p })
}

// The events of a gap were lost at some time since the peer's previous line, so
// a span stands only as far as that.
func (w *World) clientGap(p *Peer) {
	p.Gap, p.BeforeGap = w.Now.Time, p.heard
	for _, a := range w.Actors() {
		a.eachCell(p, func(c *Cell) {
			w.cutSpan(c, p.heard)
			c.blind = true
		})
		if k := a.copyIfAny(p); k != nil {
			k.Unsure = true
		}
	}
}

func (w *World) serverGap() {
	w.Server.Gap, w.Server.BeforeGap = w.Now.Time, w.Server.heard
	for _, a := range w.Actors() {
		a.ownerUnsure = true
		for _, k := range a.copies {
			if k != nil && k.ghost != nil && k.Arrived.Time > w.Server.heard {
				w.dropSpan(k.ghost, Unknown) // the copy may be of a life that began in the gap
				w.exorcise(k)
			}
		}
		for _, p := range a.Props {
			for len(p.doubted) > 0 {
				w.settleDoubts(p.doubted[0], false)
			}
			p.Known, p.Multicast = false, nil
			for _, c := range p.cells {
				if c != nil {
					w.cutSpan(c, w.Server.heard)
					c.state = unjudged
				}
			}
		}
	}
}
