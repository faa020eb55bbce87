package doctor

import (
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

func ownerRace() *check {
	return &check{
		code: "owner-race", level: Error, needs: []need{needOwners, needClientSets, needOwnerWrites},
		about: "An owner's write was dropped or overwritten because ownership changed while it travelled. The client wrote a property with owner " +
			"authority within an allowance of gaining or losing the actor, and either the server reported a `drop` of it, or the server never " +
			"took the value. The last steps of a value that changes all the time count only if they were reported dropped.",
		fix: "Hand an actor over in the same reliable message as its final state, or have the server accept the old owner's writes until it has acknowledged the change.",
		fixes: fixes{
			"godot": "Send the final state in the RPC that hands the node over, and only then call set_multiplayer_authority, on every peer.",
		},
		replaces: []replacement{{[]string{"client-write", "wrong-value", "update-discarded", "stale-value", "never-sent"}, sameFault}},
		start: func(x exam) {
			r := &races{exam: x}
			x.On(r.write, event.KindSet, event.KindApply)
			x.On(r.drop, event.KindDrop)
		},
	}
}

type races struct {
	exam
	writes match.Notes[match.Property, []*ownerWrite] // the latest of each client
}

// ownerWrite is a client's write that the server has yet to take.
type ownerWrite struct {
	mirror    *match.Mirror
	at        match.Stamp
	write     match.Write
	run       int          // of writes in quick succession
	dropped   *match.Stamp // by the server
	reason    string
	unsettled bool // the server has not taken it
	watched   bool // a timer will look at it
}

func (r *races) write(e *event.Event, c *match.Change) {
	p := c.Property
	if !p.Member.OwnerWrites() {
		return
	}
	list := r.writes.Of(p.Key)
	if c.Peer == r.Server {
		for _, w := range *list {
			w.unsettled = w.unsettled && !p.Member.Slack.Close(e.Value, w.write.New)
		}
		return
	}
	if e.Kind != event.KindSet || !c.Changed || !c.Peer.Aligned {
		return
	}
	i := slices.IndexFunc(*list, func(w *ownerWrite) bool { return w.mirror == c.Mirror })
	if i < 0 {
		i, *list = len(*list), append(*list, &ownerWrite{mirror: c.Mirror})
	}
	w := (*list)[i]
	if r.Now.Time > w.at.Time+frame {
		w.run = 0
	}
	w.at, w.write, w.run, w.unsettled = r.Now, *c.Write, w.run+1, true
	w.write.New = e.Value
	r.watch(w, c.Actor.Key)
}

func (r *races) drop(e *event.Event, c *match.Change) {
	if c.Peer != r.Server || c.Actor == nil || c.Actor.Property(e.Prop) == nil || e.To != "" {
		return
	}
	for _, w := range *r.writes.Of(c.Actor.Property(e.Prop).Key) {
		if w.unsettled && (e.From == "" || e.From == w.mirror.Peer.ID) {
			w.dropped, w.reason = new(r.Now), e.Reason
		}
	}
}

func (r *races) watch(w *ownerWrite, life match.Key[match.Actor]) {
	if w.watched {
		return
	}
	m, a, at := w.mirror, w.mirror.Copy.Actor, w.at
	wait := m.Peer.Allowance(a)
	w.watched = true
	r.At(at.Time+wait, func() {
		w.watched = false
		if w.at != at && w.dropped == nil {
			r.watch(w, life)
			return
		}
		// Silence shows that the server never took it only if the server reports taking others.
		silent := w.run < 4 && m.Property.Member.Relayed && r.Server.End >= at.Time+wait && r.Server.Gap < at.Time
		if a.Alive && a.Key == life && w.unsettled && a.HandedOver(m.Peer, at.Time-max(m.Peer.RTT, match.Skew), at.Time+wait) && (w.dropped != nil || silent) {
			r.raced(*w)
		}
		w.dropped = nil
	})
}

func (r *races) raced(w ownerWrite) {
	m := w.mirror
	o, owner := about(w.at, m.Copy.Actor, m.Property.Member, m.Peer), "nobody"
	if a := m.Copy.Actor; a.Owner != nil {
		owner = a.Owner.ID
	}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s set %s to %s at tick %d, but the actor passed to %s while that travelled, and the write was lost.",
			m.Peer.ID, w.write.Path.Under(t.subject()), leaf.Brief(w.write.New), t.at.Tick, owner)
		fate := "the server never applies it"
		if w.dropped != nil {
			fate = when(*w.dropped, "the server drops it: %s", w.reason)
		}
		return message + t.times(), []string{when(t.at, "set on %s", m.Peer.ID), fate}
	}
	r.report(o)
}
