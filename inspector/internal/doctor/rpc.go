package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

const (
	floodSize   = 10
	floodWindow = time.Second / 2
	// twinSlack is added to a round trip, for two calls to count as one made twice.
	twinSlack = 100 * time.Millisecond
)

// rpcHabits is what the whole match shows of one RPC.
type rpcHabits struct {
	reliable   bool
	ranUnowned bool // the engine does not ask for ownership
	overflowed bool // it filled a reliable queue
}

func (d *doctor) habitsOf(decl *world.Decl) *rpcHabits {
	h := d.habits[decl]
	if h == nil {
		h = &rpcHabits{}
		d.habits[decl] = h
	}
	return h
}

// rpcKey tells apart the recipients of calls made one to a client, which are one broadcast.
type rpcKey struct {
	decl   *world.Decl
	caller *world.Peer
	to     string
}

type rpcNote struct {
	calls burst
	last  *calls.Call // the latest server call
}

func (n *actorNote) rpc(key rpcKey) *rpcNote {
	r := n.rpcs[key]
	if r == nil {
		if r = new(rpcNote); n.rpcs == nil {
			n.rpcs = map[rpcKey]*rpcNote{}
		}
		n.rpcs[key] = r
	}
	return r
}

// callNote is what was so when a call was made or ran, for when it is settled.
type callNote struct {
	unowned  bool
	owner    *world.Peer
	twin     *world.Stamp // the server's own call of the same RPC, on an owner's call
	rtt      time.Duration
	written  []written
	outsider *world.Peer // ran it without having the actor
	how      string
}

type written struct {
	prop    *world.Prop
	version int64
	at      world.Stamp
	value   event.Value
}

func callNoteOf(c *calls.Call) *callNote {
	n, _ := c.Note.(*callNote)
	if n == nil {
		n = &callNote{}
		c.Note = n
	}
	return n
}

func (n *callNote) outside(p *world.Peer, how string) { n.outsider, n.how = p, how }

func aboutCall(code string, c *calls.Call, client *world.Peer) occurrence {
	return occurrence{code: code, at: c.Stamp, actor: c.Actor, name: c.Name, decl: c.Decl, client: client}
}

func (d *doctor) call(e *event.Event, t *world.Touch, c *calls.Call) {
	switch {
	case e.Kind == event.KindDrop && e.Reason == "validation":
		d.rejections[c.Caller()] = d.w.Now.Time
	case e.Kind == event.KindCall && c.Reliable.V:
		d.habitsOf(c.Decl).reliable = true
	}
	switch {
	case t.Actor == nil:
	case e.Kind == event.KindCall:
		d.made(e, t.Actor, c)
	case e.Kind == event.KindExec:
		d.ran(t.Actor, t.Peer, c)
	}
}

func (d *doctor) made(e *event.Event, a *world.Actor, c *calls.Call) {
	caller, server := c.Caller(), d.w.Server
	if c.Reliable.V {
		key := rpcKey{c.Decl, caller, ""}
		if len(e.Recipients) == 1 && c.Kind != "server" && caller == server {
			key.to = e.Recipients[0]
		}
		d.flood(c, actorNoteOf(a), key)
	}
	switch {
	case c.Kind == "server":
		if caller != server && a.Alive && a.OwnerKnown() && !d.w.OwnedLately(a, caller) && caller.Aligned && caller.Present {
			n := callNoteOf(c)
			n.unowned, n.owner = true, a.Owner
		}
		d.findTwin(a, c)
	case caller == server:
		for _, p := range a.Props {
			// A value that flows is always on its way, whatever is called.
			together := p.Changed.Time == c.Time || p.Changed.Time >= c.Time-twinSlack && !flows(p.Value)
			if together && p.Known && !p.Sampled && p.Changed.Time > max(a.Spawned.Time, server.Gap) && !p.Streaming(time.Second/2) && p.Multicast == nil {
				n := callNoteOf(c)
				n.written = append(n.written, written{p, p.Version, p.Changed, p.Value})
			}
		}
	}
}

func (d *doctor) flood(c *calls.Call, note *actorNote, key rpcKey) {
	now, server := c.Stamp, d.w.Server
	added, began := note.rpc(key).calls.add(now, floodSize, floodWindow)
	if added == 0 {
		return
	}
	// A call that answers each call of a client's flood is the same flood.
	if cause := note.flooding; c.Caller() == server && cause != nil && cause.Decl != c.Decl {
		f := cause.Fate(server)
		if f != nil && (now.Time <= max(f.At.Time, cause.Time)+floodWindow || f.Outcome == "" && now.Time <= cause.Time+lasting && server.Reports(event.KindExec)) {
			return
		}
	}
	if c.Caller() != server {
		note.flooding = c
	}
	o := aboutCall(rpcFlood, c, c.Caller())
	o.at = began
	t := d.report(o, func(t *tally) (string, []string) {
		span := "in " + text.Duration(now.Time-began.Time)
		if now.Time == began.Time {
			span = "at once"
		}
		message := fmt.Sprintf("%s called the reliable %s %d times %s from tick %d%s.",
			capital(peerName(t.client)), t.subject(), floodSize, span, t.at.Tick, t.inAll(floodSize))
		return message, []string{when(began, "the first call"), when(now, "the tenth")}
	})
	if t.count += int64(added - 1); t.finally == nil {
		t.finally = d.unlessOverflowed(rpcFlood, c.Decl)
	}
}

func capital(name string) string {
	switch name {
	case "the server":
		return "The server"
	case "a peer":
		return "A peer"
	}
	return name
}

// unlessOverflowed yields to reliable-overflow, which is the same cause gone further.
func (d *doctor) unlessOverflowed(code string, rpc *world.Decl) func() string {
	return func() string {
		if d.habitsOf(rpc).overflowed {
			return ""
		}
		return code
	}
}

// findTwin pairs an owner's server call with the nearest that the server made itself.
func (d *doctor) findTwin(a *world.Actor, c *calls.Call) {
	caller, server, note := c.Caller(), d.w.Server, actorNoteOf(a)
	if caller != server && (a.OwnerKnown() && a.Owner != caller || !caller.Aligned) {
		return
	}
	// The key with no caller holds the latest call of any owner.
	mine, theirs := rpcKey{decl: c.Decl}, rpcKey{decl: c.Decl, caller: server}
	if caller == server {
		mine, theirs = theirs, mine
	}
	note.rpc(mine).last = c
	other := note.rpcs[theirs]
	if other == nil || other.last == nil {
		return
	}
	owners, servers := c, other.last
	if caller == server {
		owners, servers = servers, owners
	}
	if n := callNoteOf(owners); n.twin == nil || (servers.Time-owners.Time).Abs() < (n.twin.Time-owners.Time).Abs() {
		at := servers.Stamp
		n.twin, n.rtt = &at, owners.Caller().RTT
	}
}

func (d *doctor) ran(a *world.Actor, on *world.Peer, c *calls.Call) {
	// A client goes on running what is in flight after the server has let it go.
	if on == d.w.Server || on == c.Caller() || !on.Present || c.Time < on.Joined.Time {
		return
	}
	if k := a.Copy(on); !k.Has && !k.Unsure && on.Reports(event.KindSpawn) {
		if k.Destroyed.Time > max(on.Gap, a.Spawned.Time) {
			callNoteOf(c).outside(on, "after the actor had been destroyed there")
		} else if waiting := actorNoteOf(a).on(on); len(waiting.premature) < maxWaiters && on.Gap < a.Spawned.Time {
			waiting.premature = append(waiting.premature, c)
		}
	}
	if t := c.Args.Type(); t == event.TypeArray || t == event.TypeObject {
		note := actorNoteOf(a).on(on)
		before := note.notified
		o := aboutCall(unresolvedRef, c, on)
		o.at = d.w.Now
		d.awaitTargets(c.Args, o, "The call", func() bool { return note.notified != before })
	}
	if n, _ := c.Note.(*callNote); n != nil {
		// One value will do to show it, and a state tells more than a quantity.
		var lacking *written
		for i, w := range n.written {
			if cell := w.prop.Cell(on); cell != nil && cell.Behind(w.version) && (lacking == nil || flows(lacking.value) && !flows(w.value)) {
				lacking = &n.written[i]
			}
		}
		if lacking != nil {
			noteOf(lacking.prop.Cell(on)).early = &earlyCall{*lacking, c.Decl, c.Stamp, d.w.Now}
		}
	}
}

// earlyCall is a call that ran on a client that still lacked a write from before it.
type earlyCall struct {
	written
	rpc       *world.Decl
	made, ran world.Stamp
}

func (d *doctor) stateArrived(c *world.Cell, note *cellNote) {
	e, now := note.early, d.w.Now
	if c.Behind(e.version) {
		return
	}
	// One that took longer is stale, which has its own finding.
	if note.early = nil; now.Time > e.at.Time+c.Peer.Allowance(c.Prop.Actor) || c.Peer.Gap >= e.at.Time {
		return
	}
	o := about(rpcBeforeState, e.at, c.Prop.Actor, e.rpc, c.Peer)
	prop := c.Prop.Decl.Name
	o.scope = perClass
	d.report(o, func(t *tally) (string, []string) {
		t.seen, t.prop = e.ran.Tick, prop
		message := fmt.Sprintf("The server set %s.%s to %s at tick %d and then called %s; %s ran the call before the value arrived.",
			t.label(), prop, leaf.Brief(e.value), t.at.Tick, e.rpc.Name, t.client.ID)
		return message + t.times(), []string{when(e.made, "%s is called", e.rpc.Name), when(e.ran, "it runs on %s", t.client.ID), when(now, "the value is applied")}
	})
}

func (d *doctor) leave(e *event.Event, p *world.Peer) {
	if p == nil {
		return
	}
	now := d.w.Now
	switch e.Reason {
	case "reliable-overflow":
		d.overflow(p)
	case "validation":
		d.at(now.Time+world.MinAllowance, func() { d.disconnected(p, now) })
	}
}

// disconnected reports a failed validation that no drop event told of.
func (d *doctor) disconnected(p *world.Peer, left world.Stamp) {
	for _, caller := range [...]*world.Peer{p, nil} {
		if at, ok := d.rejections[caller]; ok && at >= left.Time-lasting {
			return
		}
	}
	o := occurrence{code: rpcRejected, at: left, client: p}
	for _, c := range d.calls.Open() {
		if f := c.Fate(d.w.Server); c.Caller() == p && f != nil && f.Runs == 0 && c.Time >= left.Time-p.Allowance(nil) && c.Time <= left.Time {
			o = aboutCall(rpcRejected, c, p)
			break
		}
	}
	d.report(o, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s was disconnected at tick %d because a call failed validation.", p.ID, left.Tick)
		if t.decl != nil {
			message += fmt.Sprintf(" It was probably %s, made at tick %d, which never ran.", t.subject(), t.at.Tick)
		}
		return message + t.times(), []string{when(left, "%s leaves: validation", p.ID)}
	})
}

// overflow names the calls that were queued when a connection closed: those that
// had not run there, or had too lately for the acknowledgement to be back.
func (d *doctor) overflow(p *world.Peer) {
	left := d.w.Now
	queued, first := map[*world.Decl]int64{}, map[*world.Decl]*calls.Call{}
	for _, horizon := range [...]time.Duration{p.Allowance(nil), 2 * lasting, time.Hour} {
		for _, c := range d.calls.Open() {
			f := c.Fate(p)
			if c.Caller() == p {
				f = c.Fate(d.w.Server)
			}
			if f == nil || !c.Reported || c.Reliable.OK && !c.Reliable.V || f.Outcome == calls.LeftOut || c.Time < p.Joined.Time {
				continue
			}
			if c.Time >= left.Time-horizon || f.Runs == 0 && f.On.Reports(event.KindExec) && c.Reliable.V {
				queued[c.Decl]++
				first[c.Decl] = cmp.Or(first[c.Decl], c)
			}
		}
		if len(queued) > 0 {
			break
		}
	}
	rpcs := slices.SortedFunc(maps.Keys(queued), func(a, b *world.Decl) int {
		return cmp.Or(cmp.Compare(queued[b], queued[a]), cmp.Compare(a.Order(), b.Order()))
	})
	o := occurrence{code: reliableOverflow, at: left, client: p}
	var names []string
	for i, rpc := range rpcs {
		if i == 0 {
			o = aboutCall(reliableOverflow, first[rpc], p)
		}
		if queued[rpc]*4 >= queued[rpcs[0]] {
			d.habitsOf(rpc).overflowed = true
		}
		names = append(names, fmt.Sprintf("%s (%s)", rpc.Name, text.Plural(queued[rpc], "call")))
	}
	if sent := d.w.Spender(p).Item; len(names) == 0 && sent != nil && sent.RPC {
		names = []string{sent.Name}
	}
	o.scope = perClass
	d.report(o, func(t *tally) (string, []string) {
		t.seen = left.Tick
		message := fmt.Sprintf("%s's connection closed at tick %d on a full reliable queue", p.ID, left.Tick)
		if len(names) == 0 {
			message += "; call events would show what filled it."
		} else {
			message += fmt.Sprintf(", filled from tick %d by %s.", t.at.Tick, text.List(names, 3))
		}
		return message + t.times(), []string{when(left, "%s leaves: reliable-overflow", p.ID)}
	})
}
