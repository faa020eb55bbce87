package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// edge is how many steps a long story keeps from its start, and from its end.
const edge = 30

// story gathers the steps that bear on the client's present value. Each time the
// client takes a value, the steps about earlier ones are let go.
type story struct {
	*match.Pass
	Question
	client, authority *match.Peer

	links   []link
	version int64 // the latest
	first   int64 // of this life
	applied int64 // the version that the client has; 0 for none
	sent    int64 // the latest version sent
	verdict string
	// What the state forgets of an actor that is gone:
	held       event.Value
	lived, has bool
}

type link struct {
	Step
	// version is the write that the step is about. One about none, such as a hold,
	// has the version current at the time.
	version int64
	packet  *match.Packet // of a send, until its fate has been told
	hold    replay.Hold   // if it is still in force
	pinned  bool          // it explains why there is no value yet
	omitted int
}

func (l link) inForce() bool { return l.hold.Reason != "" }

func tell(p *match.Pass, q Question, authority string) *story {
	s := &story{Pass: p, Question: q, client: p.Peer(q.Client), authority: p.Peer(authority)}
	p.On(s.take, append(match.Verdicts(), event.KindPhase)...)
	p.OnOpening(s.take)
	return s
}

func (s *story) add(e *event.Event, version int64, format string, args ...any) *link {
	// Holds in force outlive their neighbours, since they may be the answer.
	spare := func(l link) bool { return !l.inForce() && l.Kind != KindOmitted }
	if i := edge + slices.IndexFunc(s.links[min(edge, len(s.links)):], spare); len(s.links) >= 2*edge && i >= edge {
		gone := s.links[i]
		s.links = slices.Delete(s.links, i, i+1)
		if s.links[edge].Kind != KindOmitted {
			s.links = slices.Insert(s.links, edge, link{Step: Step{gone.Tick, gone.Time, gone.Peer, KindOmitted, ""}})
		}
		s.links[edge].omitted, s.links[edge].version = s.links[edge].omitted+1, gone.version
	}
	s.links = append(s.links, link{Step: Step{e.Tick, e.Time, e.Peer, e.Kind.String(), fmt.Sprintf(format, args...)}, version: version})
	return &s.links[len(s.links)-1]
}

func (s *story) take(e *event.Event, c *match.Change) {
	if e.Prop != "" && e.Prop != s.Prop || e.RPC != "" || e.Actor != "" && e.Actor != s.Actor {
		return
	}
	switch {
	case e.Kind == event.KindGap:
		s.add(e, s.version, "events were lost here")
	case e.Kind == event.KindMark:
		if e.Value.IsZero() { // one with a shape is a drawing
			s.add(e, s.version, "logged%s: %s", map[string]string{"warning": " a warning", "error": " an error"}[e.Level], e.Text)
		}
	case e.Kind == event.KindCorrect && c.Mirror != nil && c.Mirror.Peer == s.client:
		s.correct(e, c)
	case e.Kind == event.KindPhase:
		if c.Peer == s.client || e.Client == s.Client {
			s.add(e, s.version, "%s is %s", s.Client, e.Name)
		}
	case c.Write != nil && (c.Peer == s.Server || c.Peer == s.authority && e.Kind != event.KindApply):
		s.write(e, c)
	case c.Peer == s.Server && (c.To == nil || c.To == s.client):
		s.onServer(e, c)
	case c.Peer == s.client:
		s.onClient(e, c)
	}
}

func (s *story) correct(e *event.Event, c *match.Change) {
	what := "was corrected"
	if c.Peer == s.Server {
		what = "ordered " + s.Client + " corrected"
	}
	if !e.Had.IsZero() {
		what += " from " + leaf.Brief(e.Had)
	}
	if !e.Value.IsZero() {
		what += " to " + leaf.Brief(e.Value)
	}
	if e.Of.OK {
		what += fmt.Sprintf(", as of tick %d", e.Of.V)
	}
	s.add(e, s.version, "%s", what)
}

// action words a write of any kind, with its site.
func (s *story) action(e *event.Event) string {
	if e.Site != "" {
		return s.verb(e) + " at " + e.Site
	}
	return s.verb(e)
}

func (s *story) verb(e *event.Event) string {
	name, value := leaf.PathOf(e.Path).Under(s.Prop), leaf.Brief(e.Value)
	switch running := s.Peer(e.Peer).Running(e.By, e.Tick); {
	case e.Kind == event.KindUnset:
		return "removed " + name
	case e.Kind == event.KindSample:
		return fmt.Sprintf("%s seen to be %s", name, value)
	case e.Seq.OK:
		return fmt.Sprintf("applied %s = %s from packet %d", name, value, e.Seq.V)
	case e.Kind == event.KindApply:
		return fmt.Sprintf("applied %s = %s", name, value)
	case running != "":
		return fmt.Sprintf("wrote %s = %s in the handler of %s (call %s)", name, value, running, e.By)
	case e.By != "":
		return fmt.Sprintf("wrote %s = %s in the handler of call %s", name, value, e.By)
	}
	return fmt.Sprintf("wrote %s = %s", name, value)
}

func (s *story) write(e *event.Event, c *match.Change) {
	s.lived = true
	if c.Property.Version != s.version {
		s.version, s.first = c.Property.Version, cmp.Or(s.first, c.Property.Version)
		s.add(e, s.version, "%s", s.action(e))
	}
	if c.Peer == s.client {
		s.forgetBefore(s.version)
	}
}

func (s *story) onServer(e *event.Event, c *match.Change) {
	reason := s.followHolds(e, c.Holds)
	switch e.Kind {
	case event.KindJoin:
		s.add(e, s.version, "%s joined", s.Client).pinned = true
	case event.KindLeave:
		s.add(e, s.version, "%s left%s", s.Client, because(e.Reason))
	case event.KindSpawn:
		if c.Actor.Spawned == s.Now && !slices.ContainsFunc(s.links, func(l link) bool { return l.pinned && l.Kind == "spawn" && l.Time == e.Time }) {
			s.links = slices.DeleteFunc(s.links, func(l link) bool { return s.lived && !s.has && l.Kind != "join" && !l.inForce() })
			s.add(e, s.version, "spawned on the server").pinned = true
		}
		s.lived = true
	case event.KindDestroy:
		s.add(e, s.version, "destroyed on the server%s", because(e.Reason))
	case event.KindRelease:
		if reason != "" {
			s.add(e, s.version, "released to %s: no longer %s", cmp.Or(e.To, "everyone"), reason)
		}
	case event.KindSend:
		s.send(e, c)
	case event.KindLost:
		s.fate(e, c.Packet, "packet %d was lost")
	case event.KindAck:
		s.fate(e, c.Packet, "packet %d was acknowledged")
	case event.KindDrop:
		s.add(e, s.version, "dropped the update%s", because(e.Reason))
	case event.KindSet, event.KindApply, event.KindUnset:
		s.add(e, s.version, "%s", s.action(e))
	}
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

// followHolds tells of a hold that began, and returns the reason of the last that ended, or "".
func (s *story) followHolds(e *event.Event, holds []replay.Hold) (reason string) {
	for _, h := range holds {
		switch i := slices.IndexFunc(s.links, func(l link) bool { return l.hold == h }); {
		case e.Kind == event.KindHold:
			s.add(e, s.version, "held from %s: %s", cmp.Or(h.To, "everyone"), h.Reason).hold = h
		case i < 0:
		case e.Kind == event.KindRelease && s.upToDate():
			s.links = slices.Delete(s.links, i, i+1) // it kept nothing from the client
		default:
			reason, s.links[i].hold, s.links[i].version = h.Reason, replay.Hold{}, s.version
		}
	}
	return reason
}

func (s *story) upToDate() bool { return s.version > 0 && s.applied == s.version }

func (s *story) send(e *event.Event, c *match.Change) {
	what := "sent"
	switch {
	case e.Prop != "" || e.What == "snapshot":
		if s.upToDate() || e.Prop == "" && (s.version == 0 || slices.ContainsFunc(s.links, link.inForce)) {
			return
		}
		if s.sent == s.version && s.version > 0 {
			what = "sent again"
		}
		if e.Prop == "" {
			what += " with a snapshot"
		}
		s.sent = s.version
	case e.What == "spawn" && e.Actor != "":
		what, s.sent, s.applied = "sent the actor's spawn", 0, 0
	case e.What == "destroy" && e.Actor != "":
		what = "sent the actor's destroy"
	default:
		return
	}
	what += " to " + s.Client
	if k := c.Packet; k != nil && k.Seq.OK {
		what += fmt.Sprintf(" in packet %d", k.Seq.V)
	}
	if !e.Value.IsZero() {
		what += " as " + leaf.Brief(e.Value)
	}
	s.add(e, s.version, "%s", what).packet = c.Packet
}

// fate adds the first news of a packet that carried the value.
func (s *story) fate(e *event.Event, k *match.Packet, format string) {
	version := int64(-1)
	for i := range s.links {
		if l := &s.links[i]; k != nil && l.packet == k {
			l.packet, version = nil, l.version
		}
	}
	if version > s.applied || version == s.applied && e.Kind != event.KindAck {
		s.add(e, version, format, e.Seq.V)
	}
}

func (s *story) onClient(e *event.Event, c *match.Change) {
	switch e.Kind {
	case event.KindRecv:
		s.fate(e, c.Packet, "received packet %d")
	case event.KindLeave:
		s.add(e, s.version, "left%s", because(e.Reason))
	case event.KindSpawn:
		s.has = true
		s.add(e, s.version, "spawned its copy")
	case event.KindDestroy:
		s.has, s.held, s.applied = false, event.Value{}, 0
		s.forgetBefore(s.version)
		s.add(e, s.version, "destroyed its copy%s", because(e.Reason))
	case event.KindNotify:
		s.add(e, max(s.applied, 1), "ran the notify")
	case event.KindDrop:
		s.add(e, s.version, "discarded the update%s", because(e.Reason))
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		s.receive(e, c)
	}
}

func (s *story) receive(e *event.Event, c *match.Change) {
	s.has, s.held = true, c.Write.New
	switch has := c.Mirror.Has(); {
	case e.Kind == event.KindSet || e.Kind == event.KindUnset && !e.Applied:
		// Of a run of predictions, only the last is of interest.
		if last := len(s.links) - 1; last > 0 && s.links[last].Peer == e.Peer && s.links[last].Kind == "set" {
			s.links = s.links[:last]
		}
		s.add(e, s.version, "%s locally", s.action(e))
	case !c.Changed && (has == s.applied && has > 0 || has == 0 && e.Kind == event.KindSample):
	case has > 0 && has < s.applied:
		s.applied = has
		s.add(e, s.version, "%s, an earlier value than it had", s.action(e))
	case has > 0:
		s.applied = has
		s.forgetBefore(has)
		s.add(e, has, "%s", s.action(e))
	case e.Path.IsZero() && c.Property.Known && !s.Opening():
		s.applied = 0
		s.forgetBefore(s.version)
		s.add(e, s.version, "%s, which matches no write of the server's so far", s.action(e))
	default:
		s.add(e, s.version, "%s", s.action(e))
	}
}

// forgetBefore lets go of the steps about earlier versions.
func (s *story) forgetBefore(version int64) {
	s.links = slices.DeleteFunc(s.links, func(l link) bool { return l.version < version && !l.inForce() && (!l.pinned || version > s.first) })
}

// steps puts the story in order, and words what hindsight adds to it.
func (s *story) steps() (steps []Step) {
	for _, l := range s.links {
		if l.packet.Missing() && s.client.Heard > l.Time+match.MinAllowance {
			l.Text += ", which " + s.Client + " never received"
		}
		if l.Kind == KindOmitted {
			l.Text = fmt.Sprintf("%d more steps like these", l.omitted)
		}
		steps = append(steps, l.Step)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Time, b.Time) })
	return steps
}
