package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

const (
	flapSize   = 6
	flapWindow = 5 * time.Second
)

// actorNote is what the checks remember of one life.
type actorNote struct {
	peers map[*world.Peer]*peerNote // nil stands for everyone
	rpcs  map[rpcKey]*rpcNote
	// flooding is the latest call of a client's flood.
	flooding *calls.Call
}

type peerNote struct {
	relevancy, owners burst
	notified          int64 // counts the notifies on this copy
	waiters           []waiter
	premature         []*calls.Call // ran before the copy existed
}

func actorNoteOf(a *world.Actor) *actorNote {
	n, _ := a.Note.(*actorNote)
	if n == nil {
		n = &actorNote{}
		a.Note = n
	}
	return n
}

func (n *actorNote) on(p *world.Peer) *peerNote {
	k := n.peers[p]
	if k == nil {
		if k = new(peerNote); n.peers == nil {
			n.peers = map[*world.Peer]*peerNote{}
		}
		n.peers[p] = k
	}
	return k
}

// flip counts changes of owner and of relevancy. It takes the server's word for
// them, and a client's only where the server gives none.
func (d *doctor) flip(e *event.Event, t *world.Touch) {
	a, server, now := t.Actor, d.w.Server, d.w.Now
	if a == nil || !a.Alive || now.Time <= a.Spawned.Time || !t.Peer.Aligned {
		return
	}
	switch {
	case e.Kind == event.KindOwner:
		if t.Changed && (t.Peer == server || !server.Reports(event.KindOwner)) {
			d.flap(ownerFlap, a, t.Peer, &actorNoteOf(a).on(t.Peer).owners)
		}
	case t.Peer == server:
		if !t.Changed || e.Kind != event.KindHold && e.Kind != event.KindRelease {
			return
		}
		if t.To == nil || now.Time > t.To.Joined.Time {
			d.flap(relevancyFlap, a, t.To, &actorNoteOf(a).on(t.To).relevancy)
		}
		for _, p := range d.w.Clients {
			if t.To == nil || t.To == p {
				forgetSends(a, p)
			}
		}
	case server.Reports(event.KindHold) || !t.Peer.Present:
	case server.MayHaveLost(now.Time - 2*d.w.Period): // these may be whole lives
	case t.Changed || t.Arrived && a.Copy(t.Peer).Destroyed.Time > max(a.Spawned.Time+t.Peer.Allowance(a), t.Peer.Joined.Time):
		d.flap(relevancyFlap, a, t.Peer, &actorNoteOf(a).on(t.Peer).relevancy)
	}
}

func (d *doctor) flap(code string, a *world.Actor, p *world.Peer, flips *burst) {
	now := d.w.Now
	added, began := flips.add(now, flapSize, flapWindow)
	if added == 0 {
		return
	}
	t := d.report(about(code, began, a, a.Class.Life, p), func(t *tally) (string, []string) {
		what := "changed owner"
		if code == relevancyFlap {
			if what = "went in and out of relevancy"; t.client != nil {
				what += " for " + t.client.ID
			}
		}
		message := fmt.Sprintf("%s %s %d times in %s from tick %d%s.", t.label(), what, flapSize, text.Duration(now.Time-began.Time), t.at.Tick, t.inAll(flapSize))
		return message, []string{when(began, "the first flip"), when(now, "the sixth")}
	})
	if t.count += int64(added - 1); code == ownerFlap {
		t.include(a.Owner)
	}
}
