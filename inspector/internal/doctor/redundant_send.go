package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func redundantSend() *check {
	return &check{
		code: "redundant-send", level: Hint, needs: []need{needValues, needSends},
		about: "A property was sent to a client again, unchanged, with no loss, drop, spawn, snapshot or change of relevancy to explain it. " +
			"The message gives the bits wasted. It leaves out values that are polled or held, and one repeat within 250 ms of a spawn. " +
			"An engine's own replay never gets it, since those bits are no player's.",
		fix: "Compare with the last value sent, and send only on a change.",
		fixes: fixes{
			"godot": "Replicate the property On Change rather than Always, or raise replication_interval.",
		},
		start: func(x exam) {
			if x.fromReplay() {
				return
			}
			r := &repeats{exam: x, snapshots: map[*match.Peer]time.Duration{}}
			x.On(r.send, event.KindSend)
			x.On(r.excuse, event.KindDrop, event.KindHold, event.KindRelease)
			x.OnFinish(r.count)
		},
	}
}

type repeats struct {
	exam
	last      match.Notes[match.Mirror, lastSend]
	snapshots map[*match.Peer]time.Duration // the latest to each client
	waiting   []repeat
	spawn     spawnSend // the latest
}

type spawnSend struct {
	copy *match.Copy
	at   time.Duration
}

type lastSend struct {
	version   int64 // 0 for none
	at        time.Duration
	packet    *match.Packet
	withSpawn bool
	excused   bool            // the server has since had a reason to send again
	part      *[2]event.Value // the path and the wire's value, if it had a path
}

// repeat is a send of an unchanged value, which waits for the fate of the one before.
type repeat struct {
	occurrence
	before *match.Packet
}

func (r *repeats) send(e *event.Event, c *match.Change) {
	switch {
	case c.Mirror != nil:
		r.sendProperty(e, c)
	case e.What == "snapshot":
		r.snapshots[c.To] = r.Now.Time
	case e.What == "spawn" && c.Actor != nil:
		r.spawn = spawnSend{c.Actor.Copy(c.To), r.Now.Time}
		r.forget(r.spawn.copy)
	}
}

func (r *repeats) sendProperty(e *event.Event, c *match.Change) {
	note, p, now := r.last.Of(c.Mirror.Key), c.Property, r.Now
	last := *note
	if sent := c.Resent; sent != nil && last.version != p.Version { // that one was routine
		last = lastSend{version: sent.Version, at: sent.Time, packet: sent.Packet}
	}
	*note = lastSend{version: p.Version, at: now.Time, packet: c.Packet}
	if !e.Path.IsZero() {
		note.part = &[2]event.Value{e.Path, e.Value}
	}
	// Some engines send what a spawn carried once more, with the first update.
	note.withSpawn = r.spawn == spawnSend{c.Mirror.Copy, now.Time}
	if last.excused || last.withSpawn && now.Time <= last.at+frame || last.version != p.Version || !p.Known || p.Sampled || last.part != note.part && (last.part == nil || note.part == nil || *last.part != *note.part) {
		return
	}
	// A hold on the property means that the client is sent some other view of it.
	if snapshot, ok := r.snapshots[c.To]; ok && snapshot == now.Time ||
		last.at < c.To.Joined.Time || c.To.Down.LastLoss >= last.at || c.Mirror.Withheld() {
		return
	}
	o := about(now, c.Actor, p.Member, c.To)
	o.scope, o.bits, o.describe = perClass, e.Bits.V, describeRepeats
	r.waiting = append(r.waiting, repeat{o, last.packet})
	r.count()
}

// excuse follows what gives the server a reason to send again: a drop, or a change of relevancy.
func (r *repeats) excuse(_ *event.Event, c *match.Change) {
	if c.Mirror != nil {
		r.allow(c.Mirror)
	}
	for i := 0; c.Changed && i < len(c.Actor.Copies()); i++ {
		if k := c.Actor.Copies()[i]; c.To == nil || c.To == k.Peer {
			r.forget(k)
		}
	}
}

func (r *repeats) forget(k *match.Copy) {
	for _, p := range k.Actor.Properties {
		if m := k.Mirror(p); m != nil {
			r.allow(m)
		}
	}
}

func (r *repeats) allow(m *match.Mirror) {
	*r.last.Of(m.Key) = lastSend{version: m.LastSend().Version, excused: true}
}

// count reports those whose earlier packet has had time to be found lost.
func (r *repeats) count() {
	for ; len(r.waiting) > 0; r.waiting = r.waiting[1:] {
		next := &r.waiting[0]
		if !r.Ended() && r.Now.Time < next.at.Time+fateWait && next.before != nil && !next.before.Arrived {
			return
		}
		if !next.before.Missing() {
			r.report(next.occurrence)
		}
	}
}

func describeRepeats(t *tally) (string, []string) {
	size := ", of unreported size."
	if t.bits > 0 {
		size = fmt.Sprintf(" wasted %d bits.", t.bits)
	}
	message := fmt.Sprintf("%s was sent again unchanged at tick %d, with no loss to repair; %s%s", t.subject(), t.at.Tick, text.Plural(t.count, "such send"), size)
	return message, []string{when(t.at, "sent to %s, with no change since the send before", t.client.ID)}
}
