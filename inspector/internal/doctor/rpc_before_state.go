package doctor

import (
	"fmt"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// maxRecent bounds the server's latest writes that are kept, for a handler that fails.
const maxRecent = 4096

func rpcBeforeState() *check {
	return &check{
		code: "rpc-before-state", level: Hint, needs: []need{needValues, needViews, needCalls, needExecs},
		about: "The server wrote a property and then made a call, and a client ran the call before the value arrived. Calls and properties are not " +
			"ordered. A value that changes all the time, that came with the spawn, or that is late enough to be stale is left out.\n\nIt is a warning if the handler logged an error (a `mark` with `level` `error` " +
			"and the call's id in `by`), whichever actor has the property. It is a hint if the call came within 100 ms of the write, and is " +
			"reliable and on the same actor, or its arguments refer to that actor, or its handler writes that property.",
		fix: "If the call's body reads the property, pass the value as an argument, or act in the property's notify instead.",
		fixes: fixes{
			"unreal":   "RPCs are not ordered with properties. Pass the value as an argument, or act in the property's OnRep instead.",
			"godot":    "RPCs are not ordered with a MultiplayerSynchronizer. Pass the value as an argument, or act in the property's setter instead.",
			"colyseus": "A message leaves at once and state with the next patch. Broadcast with afterNextPatch, put the value in the message, or act in listen instead.",
		},
		replaces: []replacement{{[]string{"rpc-before-state"}, func(this, other *tally) bool { return this.level != other.level && this.member == other.member }}},
		start: func(x exam) {
			o := &overtaking{exam: x}
			x.On(o.write, event.KindSet, event.KindUnset)
			x.On(o.call, event.KindCall)
			x.On(o.exec, event.KindExec)
			x.On(o.mark, event.KindMark)
			x.On(o.apply, event.KindApply)
		},
	}
}

type overtaking struct {
	exam
	recent  []recentWrite // on any actor, oldest first
	written match.Notes[calls.Call, []recentWrite]
	early   match.Notes[match.Mirror, earlyCall]
}

// recentWrite is a write of the server's from just before a call.
type recentWrite struct {
	property *match.Property
	version  int64
	at       match.Stamp
	path     leaf.Path
	value    event.Value
}

// earlyCall is a call that ran on a client that still lacked a write from before it.
type earlyCall struct {
	recentWrite
	call   occurrence
	ran    match.Stamp
	failed bool // the handler logged an error then
}

func (o *overtaking) write(e *event.Event, c *match.Change) {
	p := c.Property
	if c.Write == nil || !c.Changed {
		return
	}
	if m := c.Mirror; m != nil {
		// A handler that writes a property has a use for it.
		if e.By != "" && m.Behind(p.Version) {
			o.ranEarly(o.calls.RanOn(e.By, c.Peer), c.Peer, false, func(w recentWrite) bool { return w.property == p })
		}
		return
	}
	// Only news counts: not what is restated after a gap, nor what each client's handler writes for itself.
	if p.Changed.Time > o.Server.Gap && p.Multicast == nil && !p.Streaming() {
		for len(o.recent) >= maxRecent || len(o.recent) > 0 && o.recent[0].at.Time < o.Now.Time-lasting {
			o.recent[0], o.recent = recentWrite{}, o.recent[1:]
		}
		o.recent = append(o.recent, recentWrite{p, p.Version, p.Changed, c.Write.Path, c.Write.New})
	}
}

// call notes the writes that a call has an evident tie to.
func (o *overtaking) call(_ *event.Event, change *match.Change) {
	c := o.calls.Current
	if c.Caller != o.Server {
		return
	}
	for i := len(o.recent) - 1; i >= 0 && o.recent[i].at.Time >= c.Time-twinSlack; i-- {
		w := &o.recent[i]
		p, a := w.property, w.property.Actor
		// A value that flows is always on its way, whatever is called.
		if w.version != p.Version || w.at.Time <= a.Spawned.Time || w.at.Time != c.Time && flows(w.value) {
			continue
		}
		refers := func(v event.Value) bool {
			id, _ := v.Ref()
			return id == a.ID
		}
		if c.Reliable.V && a == change.Actor || leaf.Any(c.Args, refers) {
			*o.written.Of(c.Key) = append(*o.written.Of(c.Key), *w)
		}
	}
}

func (o *overtaking) exec(_ *event.Event, change *match.Change) {
	c := o.calls.Current
	if written := o.written.Get(c.Key); written != nil {
		o.note(c, change.Peer, false, *written)
	}
}

func (o *overtaking) mark(e *event.Event, c *match.Change) {
	if e.Level == "error" {
		o.ranEarly(o.calls.RanOn(e.By, c.Peer), c.Peer, true, func(recentWrite) bool { return true })
	}
}

// ranEarly looks for a write from before a call, which may be nil, that a client still lacks.
func (o *overtaking) ranEarly(c *calls.Call, on *match.Peer, failed bool, test func(recentWrite) bool) {
	var before []recentWrite
	for i := len(o.recent) - 1; i >= 0 && c != nil && c.Caller == o.Server && o.recent[i].at.Time >= c.Time-on.Allowance(nil); i-- {
		if w := o.recent[i]; w.at.Time <= c.Time && test(w) {
			before = append(before, w)
		}
	}
	if before != nil {
		o.note(c, on, failed, before)
	}
}

// note takes the likeliest of the writes, given latest first, that a client lacks as it runs a call.
func (o *overtaking) note(c *calls.Call, on *match.Peer, failed bool, writes []recentWrite) {
	if c.Time < on.Joined.Time {
		return
	}
	// One value will do to show it, and a state tells more than a quantity.
	var lacking *match.Mirror
	var likeliest recentWrite
	for _, w := range writes {
		m := w.property.Actor.Copy(on).Mirror(w.property)
		better := lacking == nil || w.at.Time == likeliest.at.Time && (flows(likeliest.value) || !flows(w.value))
		if m != nil && m.Behind(w.version) && better {
			lacking, likeliest = m, w
		}
	}
	if lacking == nil {
		return
	}
	lacking.Watched = true
	if note := o.early.Of(lacking.Key); !note.failed {
		*note = earlyCall{likeliest, aboutCall(c, on, o.Now), o.Now, failed}
	}
}

func (o *overtaking) apply(_ *event.Event, change *match.Change) {
	m, now := change.Mirror, o.Now
	if m == nil {
		return
	}
	e := o.early.Get(m.Key)
	if e == nil || m.Behind(e.version) {
		return
	}
	o.early.Forget(m.Key)
	// One that took longer is stale, which has its own finding.
	if now.Time > e.at.Time+m.Peer.Allowance(change.Actor) || m.Peer.Gap >= e.at.Time {
		return
	}
	found, made, holder, ending := e.call, e.call.at, change.Actor.Label(), "."
	for i := 0; i < len(o.errors) && e.failed; i++ {
		if mark := o.errors[i]; mark.client == m.Peer && mark.at == e.ran {
			found.level, found.quoted, ending = Warning, []string{mark.quote()}, ", and the handler logged an error."
		}
	}
	found.scope, found.at, found.until, found.prop, found.seen = perClass, e.at, now.Tick, m.Property.Member.Name, event.Some(e.ran.Tick)
	found.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s ran on %s before %s arrived, which the server had set to %s at tick %d, ahead of the call%s",
			t.item(), t.client.ID, e.path.Under(holder+"."+t.prop), leaf.Brief(e.value), t.at.Tick, ending)
		return message + t.times(), []string{when(made, "%s is called", t.item()), when(e.ran, "it runs on %s", t.client.ID), when(now, "the value is applied")}
	}
	o.report(found)
}
