package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

const (
	stormSize      = 10
	stormWindow    = 2 * time.Second
	maxPredictions = 256
	// fateWait is how long a packet's loss may take to come to light.
	fateWait = 2 * time.Second
	// lasting is how long a multicast's write must stand, once a joiner lacks it,
	// to be state rather than a passing effect.
	lasting = 5 * time.Second
)

// cellNote is what the checks remember of one value on one client.
type cellNote struct {
	sent       sent
	notify     *notifyNote
	prediction *predictionNote
	early      *earlyCall
}

func noteOf(c *world.Cell) *cellNote {
	n, _ := c.Note.(*cellNote)
	if n == nil {
		n = &cellNote{}
		c.Note = n
	}
	return n
}

func (d *doctor) write(e *event.Event, t *world.Touch) {
	if e.By != "" {
		d.seen |= needHandlers
	}
	applied := e.Kind == event.KindApply || e.Applied
	// A copy that the server accounts for cannot be where a NaN came from.
	broken := t.Changed && (!applied && e.Kind != event.KindSample || t.Cell == nil || !t.Cell.Accounted()) && d.notFinite(e, t)
	if t.Cell == nil {
		if t.Changed && t.Prop.Decl.Notify {
			d.superseded(t)
		}
		return
	}
	if t.Overwrote && !broken {
		d.overwrote(t)
	}
	if t.Prop.Decl.Predicted && t.Peer.Aligned {
		d.predict(t, applied)
	}
	if applied {
		d.applied(t)
	}
}

func (d *doctor) notFinite(e *event.Event, t *world.Touch) bool {
	if !leaf.Any(e.Value, leaf.NotFinite) {
		return false
	}
	var path leaf.Path
	var before, value event.Value
	leaf.Slack{}.Differences(t.Old, t.New, func(at leaf.Path, old, v event.Value) bool {
		if leaf.Any(v, leaf.NotFinite) && !leaf.NotFinite(old) {
			path, before, value = slices.Clone(at), old, v
		}
		return value.IsZero()
	})
	if value.IsZero() {
		return true
	}
	o := about(notANumber, d.w.Now, t.Actor, t.Prop.Decl, t.Peer)
	o.scope = perActor
	kind := e.Kind
	d.report(o, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s became %s at tick %d, first written on %s", path.Under(t.subject()), leaf.Brief(value), t.at.Tick, peerName(t.client))
		if !before.IsZero() {
			message += "; it was " + leaf.Brief(before)
		}
		return message + ".", []string{when(t.at, "%s of %s on %s", kind, leaf.Brief(value), peerName(t.client))}
	})
	return true
}

func peerName(p *world.Peer) string {
	switch {
	case p == nil:
		return "a peer"
	case p.ID == event.Server:
		return "the server"
	}
	return p.ID
}

func (d *doctor) overwrote(t *world.Touch) {
	decl := t.Prop.Decl
	o := about(world.ClientWrite, d.w.Now, t.Actor, decl, t.Peer)
	o.proof = world.Proof{Decl: decl, Peer: t.Peer, Unowned: !decl.StatesAuthority()}
	old, value, server := t.Old, t.New, t.Prop.Value
	d.report(o, func(t *tally) (string, []string) {
		var path leaf.Path
		decl.Slack.Differences(old, value, func(at leaf.Path, _, _ event.Value) bool { path = slices.Clone(at); return false })
		message := fmt.Sprintf("%s changed %s from %s to %s at tick %d, but the property is replicated and not its to write",
			t.client.ID, path.Under(t.subject()), leaf.Brief(path.In(old)), leaf.Brief(path.In(value)), t.at.Tick)
		if !server.IsZero() {
			message += "; the server had " + leaf.Brief(path.In(server))
		}
		return message + "." + t.times(), []string{when(t.at, "set on %s, after an apply", t.client.ID), "it is not declared predicted, and the client has no authority"}
	})
}

type predictionNote struct {
	recent      []prediction // oldest first
	corrections burst
}

type prediction struct {
	at    time.Duration
	value event.Value
}

// predict looks for corrections. A client that predicts is always ahead, so the
// server's value differs from its latest; it is a correction only if the client
// did not predict it a round trip ago either.
func (d *doctor) predict(t *world.Touch, applied bool) {
	note := noteOf(t.Cell)
	if note.prediction == nil {
		note.prediction = &predictionNote{}
	}
	n, now, slack := note.prediction, d.w.Now, t.Prop.Decl.Slack
	if !applied {
		if len(n.recent) == maxPredictions {
			n.recent = slices.Delete(n.recent, 0, maxPredictions/2)
		}
		n.recent = append(n.recent, prediction{now.Time, t.New})
		return
	}
	if t.OldKind != event.KindSet || slack.Close(t.Old, t.New) || len(n.recent) == 0 || t.Peer.Gap >= n.recent[len(n.recent)-1].at-stormWindow {
		return
	}
	trip := max(t.Peer.RTT*3/2, 2*min(now.Time-t.Prop.Written(t.New, now.Time), time.Second))
	if !t.Prop.Known {
		trip = max(trip, time.Second/2)
	}
	for i := len(n.recent) - 1; i >= 0; i-- {
		if slack.Close(n.recent[i].value, t.New) {
			return
		}
		// This one was still the client's value at the start of the trip.
		if n.recent[i].at < now.Time-trip-max(100*time.Millisecond, 2*d.w.Period) {
			break
		}
	}
	added, began := n.corrections.add(now, stormSize, stormWindow)
	if added == 0 {
		return
	}
	old, value := t.Old, t.New
	d.report(about(correctionStorm, began, t.Actor, t.Prop.Decl, t.Peer), func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s's prediction of %s was corrected %d times in %s from tick %d%s.",
			t.client.ID, t.subject(), stormSize, text.Duration(now.Time-began.Time), t.at.Tick, t.inAll(stormSize))
		return message, []string{when(now, "%s had %s and applied %s; the tolerance is %s", t.client.ID, leaf.Brief(old), leaf.Brief(value), text.Number(slack.Tolerance))}
	}).count += int64(added - 1)
}

// sent is a property's last send to a client.
type sent struct {
	version int64 // 0 for none
	at      time.Duration
	packet  *world.Packet
	form    *[2]event.Value // the path and the wire's value, if it had either
}

// repeat is a send of an unchanged value, which waits for the fate of the one before.
type repeat struct {
	occurrence
	before *world.Packet
	bits   event.Opt[int64]
}

func (d *doctor) send(e *event.Event, t *world.Touch) {
	now := d.w.Now
	if e.Prop == "" && e.What == "snapshot" {
		d.snapshots[t.To] = now.Time
	} else if e.What == "spawn" && t.Actor != nil {
		forgetSends(t.Actor, t.To)
	}
	if t.Cell == nil {
		return
	}
	this := sent{version: t.Prop.Version, at: now.Time, packet: t.To.Packet()}
	if !e.Value.IsZero() {
		if d.seen |= needWireValues; !t.Lossy.Wire.IsZero() {
			d.lossy(t)
		}
	}
	n := noteOf(t.Cell)
	last := n.sent
	if !e.Path.IsZero() {
		this.form = &[2]event.Value{e.Path, e.Value}
	}
	n.sent = this
	if last.version != this.version || !t.Prop.Known || t.Prop.Sampled || (last.form == nil) != (this.form == nil) || last.form != nil && *last.form != *this.form {
		return
	}
	// A hold on the property means that the client is sent some other view of it.
	if snapshot, ok := d.snapshots[t.To]; ok && snapshot == now.Time || last.at <= d.w.Server.Gap ||
		last.at < t.To.Joined.Time || t.To.LastLoss >= last.at || t.Cell.Withheld() {
		return
	}
	d.repeats = append(d.repeats, repeat{about(redundantSend, now, t.Actor, t.Prop.Decl, t.To), last.packet, e.Bits})
	d.countRepeats(now.Time)
}

func forgetSends(a *world.Actor, to *world.Peer) {
	for _, p := range a.Props {
		if c := p.Cell(to); c != nil && c.Note != nil {
			noteOf(c).sent = sent{}
		}
	}
}

// countRepeats reports those whose earlier packet has had time to be found lost.
func (d *doctor) countRepeats(now time.Duration) {
	for len(d.repeats) > 0 {
		r := d.repeats[0]
		if !d.ended && now < r.at.Time+fateWait && r.before != nil && !r.before.Arrived {
			return
		}
		if d.repeats = d.repeats[1:]; r.before.Missing(r.client) || r.before != nil && r.before.Lost.Time != world.Never {
			continue
		}
		r.scope = perClass
		d.report(r.occurrence, describeRepeats).bits += r.bits.V
	}
}

func describeRepeats(t *tally) (string, []string) {
	message := fmt.Sprintf("%s was sent again unchanged at tick %d, with no loss to repair", t.subject(), t.at.Tick)
	if message += "; " + text.Plural(t.count, "such send"); t.bits > 0 {
		message += fmt.Sprintf(" wasted %d bits.", t.bits)
	} else {
		message += ", of unreported size."
	}
	return message, []string{when(t.at, "sent to %s, with no change since the send before", t.client.ID)}
}

func (d *doctor) lossy(t *world.Touch) {
	loss, tolerance := t.Lossy, t.Prop.Decl.Slack.Tolerance
	d.report(about(world.LossySend, d.w.Now, t.Actor, t.Prop.Decl, t.To), func(t *tally) (string, []string) {
		how := "beyond its tolerance of " + text.Number(tolerance)
		if loss.WrapBits > 0 && loss.WrapBits%8 == 0 {
			how = fmt.Sprintf("as an integer of %d bits wraps", loss.WrapBits)
		} else if loss.WrapBits > 0 {
			how = "as an integer wraps in too few bits" // several widths may fit
		}
		message := fmt.Sprintf("%s was written as %s but sent as %s at tick %d, %s.", loss.Path.Under(t.subject()), leaf.Brief(loss.Written), leaf.Brief(loss.Wire), t.at.Tick, how)
		return message + t.times(), []string{when(t.at, "send to %s with value %s", t.client.ID, leaf.Brief(loss.Wire))}
	})
}

// checkJoiner looks, once a late copy has had time to fill, for what only a
// multicast ever wrote.
func (d *doctor) checkJoiner(a *world.Actor, p *world.Peer, arrived world.Stamp) {
	k := a.Copy(p)
	if !a.Alive || !k.Has || k.Arrived != arrived || !p.Present || !p.Aligned || d.w.Withholds(a, p) {
		return
	}
	for _, prop := range a.Props {
		m, c := prop.Multicast, d.w.CellFor(prop, p)
		if m == nil || m.Made.Time >= arrived.Time || c.Blind() || c.Carried() || prop.Decl.Sent && c.Starving(arrived.Time) ||
			prop.Decl.Slack.Close(c.Effective(), m.Value) {
			continue
		}
		value := c.Value
		d.at(arrived.Time+lasting, func() {
			// A span that is proved makes its own report.
			if prop.Multicast == nil || c.Applied && c.Wrote.Time > arrived.Time+p.Allowance(a) || c.Kind == event.KindSample && !c.Value.Equal(value) || c.Alarmed() {
				return
			}
			o := about(world.MissedMulticast, m.Made, a, prop.Decl, p)
			finally := func() string {
				if (o.decl.Applied || o.decl.Sent) && !o.decl.Shows(p, world.Mirrors) {
					return "" // it replicates, and this client does not say what it gets
				}
				return world.MissedMulticast
			}
			d.ifWitnessed(p, arrived.Time, arrived.Time+p.Allowance(a), func() { d.reportMissed(o, m, value, arrived.Tick).finally = finally })
		})
	}
}

func (d *doctor) reportMissed(o occurrence, m *world.Multicast, held event.Value, seen int64) *tally {
	joined := o.client.Joined
	return d.reportUntil(o, seen, func(t *tally) (string, []string) {
		t.seen = seen
		message := fmt.Sprintf("The multicast %s set %s to %s at tick %d; %s the actor later, never ran the call, and had %s.",
			m.RPC, t.subject(), leaf.Brief(m.Value), t.at.Tick, t.who("got", "got"), leaf.Brief(held))
		evidence := []string{when(m.Made, "%s is called, and its handler writes %s", m.RPC, leaf.Brief(m.Value))}
		if joined.Time > m.Made.Time {
			evidence = append(evidence, when(joined, "%s joins", t.client.ID))
		}
		return message, append(evidence, "the value is not sent to "+t.client.ID)
	})
}
