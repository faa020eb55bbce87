package why

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

const (
	// A long story keeps this many steps from its start, and as many from its end.
	edge        = 30
	maxVersions = 4096
)

// story gathers the steps that bear on the client's present value. Each time the
// client takes a value, the steps about earlier ones are let go.
type story struct {
	Question
	authority string
	slack     leaf.Slack

	links    []link
	versions []version
	version  int64 // the latest
	applied  int64 // the version that the client has; 0 for none
	sent     int64 // the latest version sent
	truth    event.Value
	held     event.Value
	seq      event.Opt[int64] // of the latest packet to the client
	packets  map[int64]int64  // the version that a packet carried, by seq
	lastRecv time.Duration
	handler  handler // the latest call to run on the actor

	alive, lived, has, left bool
}

type handler struct {
	peer, id, rpc string
	tick          int64
}

type version struct {
	number      int64
	value, wire event.Value
}

type link struct {
	Step
	// version is the write that the step is about. One about none, such as a hold,
	// has the version current at the time.
	version int64
	seq     event.Opt[int64]
	settled bool       // a send: its packet's fate was reported
	hold    *[3]string // a hold still in force: its recipient, property and reason
	pinned  bool       // it explains why there is no value yet
	omitted int
}

func (s *story) add(e *event.Event, version int64, format string, args ...any) *link {
	if len(s.links) > 2*edge {
		// Holds in force outlive their neighbours, since they may be the answer.
		if i := slices.IndexFunc(s.links[edge+1:], func(l link) bool { return l.hold == nil }); i >= 0 {
			if s.links[edge].Kind != KindOmitted {
				gone := s.links[edge+1+i]
				s.links = slices.Insert(s.links, edge, link{Step: Step{gone.Tick, gone.Time, gone.Peer, KindOmitted, ""}})
				i++
			}
			s.links[edge].omitted++
			s.links[edge].version = s.links[edge+1+i].version
			s.links = slices.Delete(s.links, edge+1+i, edge+2+i)
		}
	}
	s.links = append(s.links, link{Step: Step{e.Tick, e.Time, e.Peer, e.Kind.String(), fmt.Sprintf(format, args...)}, version: version})
	return &s.links[len(s.links)-1]
}

func (s *story) take(e *event.Event) {
	if e.Kind == event.KindExec {
		s.handler = handler{e.Peer, e.ID, e.RPC, e.Tick}
	}
	if e.Prop != "" && e.Prop != s.Prop || e.RPC != "" {
		return
	}
	switch {
	case e.Kind == event.KindGap:
		s.add(e, s.version, "events were lost here")
	case e.Peer == s.authority && writes(e) && (e.Peer == event.Server || e.Kind != event.KindApply):
		s.write(e)
		if e.Peer == s.Client {
			s.held = s.truth
			s.forgetBefore(s.version)
		}
	case e.Peer == event.Server:
		s.onServer(e)
	case e.Peer == s.Client:
		s.onClient(e)
	}
}

func writes(e *event.Event) bool {
	return e.Kind == event.KindSet || e.Kind == event.KindSample || e.Kind == event.KindApply || e.Kind == event.KindUnset
}

// action words a write of any kind.
func (s *story) action(e *event.Event) string {
	name, value := leaf.PathOf(e.Path).Under(s.Prop), leaf.Brief(e.Value)
	switch {
	case e.Kind == event.KindUnset:
		return "removed " + name
	case e.Kind == event.KindSample:
		return fmt.Sprintf("%s seen to be %s", name, value)
	case e.Kind == event.KindApply && e.Seq.OK:
		return fmt.Sprintf("applied %s = %s from packet %d", name, value, e.Seq.V)
	case e.Kind == event.KindApply:
		return fmt.Sprintf("applied %s = %s", name, value)
	case e.By != "" && s.handler == handler{e.Peer, e.By, s.handler.rpc, e.Tick}:
		return fmt.Sprintf("wrote %s = %s in the handler of %s (call %s)", name, value, s.handler.rpc, e.By)
	case e.By != "":
		return fmt.Sprintf("wrote %s = %s in the handler of call %s", name, value, e.By)
	}
	return fmt.Sprintf("wrote %s = %s", name, value)
}

func (s *story) write(e *event.Event) {
	v := s.truth.With(e.Path, e.Value)
	if s.alive, s.lived = true, true; v.Equal(s.truth) {
		return
	}
	if len(s.versions) == maxVersions {
		s.versions = slices.Delete(s.versions, 0, maxVersions/2)
	}
	s.version++
	s.truth, s.versions = v, append(s.versions, version{number: s.version, value: v})
	s.add(e, s.version, "%s", s.action(e))
}

func (s *story) onServer(e *event.Event) {
	if e.To != "" && e.To != s.Client || e.Client != "" && e.Client != s.Client && e.Kind != event.KindOwner {
		return
	}
	switch e.Kind {
	case event.KindJoin:
		s.left = false
		s.add(e, s.version, "%s joined", s.Client).pinned = true
	case event.KindLeave:
		s.left = true
		s.endHolds(func(h [3]string) bool { return h[0] != "" })
		s.add(e, s.version, "%s left%s", s.Client, because(e.Reason))
	case event.KindSpawn:
		if !s.alive && s.lived {
			s.links, s.truth = slices.DeleteFunc(s.links, func(l link) bool { return !s.has && l.Kind != "join" }), event.Value{}
		}
		if !s.alive {
			s.add(e, s.version, "spawned on the server").pinned = true
		}
		s.alive, s.lived = true, true
	case event.KindDestroy:
		s.alive, s.truth = false, event.Value{}
		s.endHolds(func([3]string) bool { return true })
		s.add(e, s.version, "destroyed on the server%s", because(e.Reason))
	case event.KindHold:
		key := [3]string{e.To, e.Prop, e.Reason}
		if !slices.ContainsFunc(s.links, func(l link) bool { return l.hold != nil && *l.hold == key }) {
			s.add(e, s.version, "held from %s: %s", recipients(e.To), e.Reason).hold = &key
		}
	case event.KindRelease:
		released := func(h [3]string) bool { return h[0] == e.To && h[1] == e.Prop && (e.Reason == "" || e.Reason == h[2]) }
		// A hold that kept nothing from the client is no part of the story.
		if s.version > 0 && s.applied == s.version {
			s.links = slices.DeleteFunc(s.links, func(l link) bool { return l.hold != nil && released(*l.hold) })
		}
		if reason := s.endHolds(released); reason != "" {
			s.add(e, s.version, "released to %s: no longer %s", recipients(e.To), reason)
		}
	case event.KindPacket:
		s.seq = e.Seq
		delete(s.packets, e.Seq.V)
	case event.KindSend:
		s.send(e)
	case event.KindLost:
		s.fate(e, "packet %d was lost")
	case event.KindAck:
		s.fate(e, "packet %d was acknowledged")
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

func recipients(to string) string {
	if to == "" {
		return "everyone"
	}
	return to
}

// endHolds returns the reason of the last one that it ended, or "".
func (s *story) endHolds(test func([3]string) bool) (reason string) {
	for i := range s.links {
		if l := &s.links[i]; l.hold != nil && test(*l.hold) {
			reason, l.hold, l.version = l.hold[2], nil, s.version
		}
	}
	return reason
}

func (s *story) send(e *event.Event) {
	what := "sent"
	switch {
	case e.Prop != "" || e.What == "snapshot":
		inForce := slices.ContainsFunc(s.links, func(l link) bool { return l.hold != nil })
		if s.applied == s.version && s.version > 0 || e.Prop == "" && (s.truth.IsZero() || inForce) {
			return
		}
		if s.sent == s.version && s.version > 0 {
			what = "sent again"
		}
		if s.sent = s.version; e.Prop == "" {
			what += " with a snapshot"
		}
	case e.What == "spawn" && e.Actor != "":
		what, s.sent, s.applied = "sent the actor's spawn", 0, 0
	case e.What == "destroy" && e.Actor != "":
		what = "sent the actor's destroy"
	default:
		return
	}
	if what += " to " + s.Client; s.seq.OK {
		what += fmt.Sprintf(" in packet %d", s.seq.V)
		s.packets[s.seq.V] = s.version
	}
	if !e.Value.IsZero() && e.Prop != "" && len(s.versions) > 0 {
		what += " as " + leaf.Brief(e.Value)
		s.versions[len(s.versions)-1].wire = s.truth.With(e.Path, e.Value)
	}
	s.add(e, s.version, "%s", what).seq = s.seq
	if len(s.packets) > maxVersions {
		maps.DeleteFunc(s.packets, func(seq, _ int64) bool { return seq < s.seq.V-maxVersions/2 || seq > s.seq.V })
	}
}

// fate adds the first news of a packet that carried the value.
func (s *story) fate(e *event.Event, format string) {
	version, ok := s.packets[e.Seq.V]
	if !ok || version < s.applied {
		return
	}
	delete(s.packets, e.Seq.V)
	for i := range s.links {
		if l := &s.links[i]; l.seq == e.Seq {
			l.settled = true
		}
	}
	if e.Kind != event.KindAck || version != s.applied {
		s.add(e, version, format, e.Seq.V)
	}
}

func (s *story) onClient(e *event.Event) {
	switch e.Kind {
	case event.KindRecv:
		if s.lastRecv = e.Time; e.From == event.Server {
			s.fate(e, "received packet %d")
		}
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
		s.receive(e)
	}
}

func (s *story) receive(e *event.Event) {
	v := s.held.With(e.Path, e.Value)
	repeated := v.Equal(s.held)
	s.held, s.has = v, true
	if e.Kind == event.KindSet || e.Kind == event.KindUnset && !e.Applied {
		// Of a run of predictions, only the last is of interest.
		if last := len(s.links) - 1; last > 0 && s.links[last].Peer == e.Peer && s.links[last].Kind == "set" {
			s.links = s.links[:last]
		}
		s.add(e, s.version, "%s locally", s.action(e))
		return
	}
	// A mixture of parts goes back to the oldest write that it still lacks, so
	// only a whole match lets earlier steps go.
	for _, had := range slices.Backward(s.versions) {
		if !s.slack.Close(v, had.value) && !s.slack.Close(v, had.wire) {
			continue
		}
		if repeated && had.number == s.applied {
			return
		}
		if had.number < s.applied {
			s.add(e, s.version, "%s, an earlier value than it had", s.action(e))
			s.applied = had.number
			return
		}
		s.applied = had.number
		s.forgetBefore(had.number)
		s.add(e, had.number, "%s", s.action(e))
		return
	}
	switch {
	case repeated && e.Kind == event.KindSample:
	case e.Path.IsZero() && len(s.versions) > 0:
		s.applied = 0
		s.forgetBefore(s.version)
		s.add(e, s.version, "%s, which matches no write of the server's so far", s.action(e))
	default:
		s.add(e, s.version, "%s", s.action(e))
	}
}

// forgetBefore lets go of the steps about earlier versions.
func (s *story) forgetBefore(version int64) {
	s.links = slices.DeleteFunc(s.links, func(l link) bool {
		return l.version < version && l.hold == nil && (!l.pinned || version > 1)
	})
}
