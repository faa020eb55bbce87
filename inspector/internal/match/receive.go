package match

import (
	"slices"

	"github.com/repscope/repscope/replay/event"
)

// foreignDepth keeps a value that is always foreign from costing a minute's search each time.
const foreignDepth = 256

func (s *State) clientWrite(client *Peer, e *event.Event) {
	kind := e.Kind
	if kind == event.KindUnset && e.Applied {
		kind = event.KindApply
	} else if kind == event.KindUnset {
		kind = event.KindSet
	}
	a := s.copied(e.Actor)
	k := s.Keep(a, client)
	if !k.Has && (a.Alive || k.Destroyed.Time < a.Spawned.Time || !a.Spawned.Known()) {
		s.arrive(k)
	}
	if k.ghost != nil {
		s.ghostWritten(k, kind)
	}
	p := s.property(a, e.Prop)
	m, w := s.mirror(k, p), &s.write
	if m.Kind == 0 {
		m.parts = nil // they were those of the default
	}
	s.store(&m.value, e, p.Member, m.Kind == 0)
	s.change.Mirror, w.OldKind, w.WasHidden = m, m.Kind, m.Hidden
	m.Hidden = m.Hidden && e.Path.Len() > 0
	if kind == event.KindSample && m.Kind == event.KindSample {
		client.pollGap = max(client.pollGap, s.Now.Time-m.Wrote.Time)
	}
	m.Wrote, m.Part = s.Now, w.Path
	if s.change.Changed || kind == event.KindApply || m.Kind == 0 {
		m.Kind, m.restated = kind, s.stage == opening
	}
	if kind == event.KindSet {
		s.localWrite(m, e)
		return
	}
	s.learnFrom(m, kind)
	if kind == event.KindApply {
		m.Applied, p.Member.Applied, m.refusal = true, true, nil
		if packet := client.Down.find(e.Seq.V); e.Seq.OK && packet != nil {
			packet.Arrived = true
		}
		if p.Member.Condition != "" && (m.withheld || m.relation == unjudged || s.excluded(m)) {
			m.withheld = s.withheld(m) != ""
		}
	}
	if p.Known && s.stage != opening {
		s.receive(m, e)
		s.change.Routine = e.Kind == event.KindApply && w.OldKind == event.KindApply && w.Path == nil && m.Accounted() && !m.withheld && !m.Watched && !p.Member.Notify
	}
}

// search returns how to look for m's value, which was before until now.
func (s *State) search(m *Mirror, before *event.Value) search {
	how := search{oldest: s.Now.Time - Memory, mirror: m, before: before}
	if m.relation == foreign || m.relation == predicted {
		how.depth = foreignDepth
	}
	return how
}

// receive judges a value that was applied, or seen in a sample.
func (s *State) receive(m *Mirror, e *event.Event) {
	p, w, changed, sample := m.Property, &s.write, s.change.Changed, e.Kind == event.KindSample
	if sample && !changed && !w.WasHidden && m.fit != smoothed && m.relation != unjudged {
		if m.span != nil {
			m.span.polling = borneOut
		}
		return
	}
	if sample && m.mayWrite() && p.Actor.Owner == m.Peer {
		s.ownerWrite(m, e)
		return
	}
	at, found := position{}, false
	if w.Path == nil && !p.inParts {
		at, found = p.findWhole(m.value.Gist(), s.Now.Time-Memory)
	}
	if !found {
		how := s.search(m, &w.Old)
		how.state = s
		if sample {
			how.smooth = s.Now.Time - m.allowance()
		}
		at = m.relocate(w.Path, &how)
	}
	was := m.relation
	if was == behind && !w.WasHidden && (at.relation == current || at.lacks.number > m.lacks) && m.judged() {
		w.Age = s.Now.Time - m.clock.Time
	}
	if changed {
		m.author = replication
	}
	m.fit = at.fit
	if m.span != nil && sample {
		m.span.polling = max(m.span.polling, polled)
		if at.relation == behind && s.Now.Time-at.lacks.Time > m.allowance() {
			m.span.polling = borneOut
		}
	}
	switch {
	case at.relation == current:
		m.catchUp()
		if !sample {
			p.Multicast = nil // it replicates too
		}
	case at.relation == behind:
		s.fallBehind(m, at.lacks, was == current && !w.WasHidden && !sample && !m.wasCurrentByChance(at.lacks))
	case sample && (p.Member.Predicted || m.mayWrite()):
		m.relation = predicted
	case at.fit != asMangled && s.Now.Time <= s.Server.Gap+m.allowance():
		// The server may have held it during the gap, and has since reported another.
		s.fallBehind(m, change{p.Changed, p.Version}, false)
		m.parts = nil
	case at.fit != asMangled && s.unprovable(m):
		s.closeSpan(m)
		m.relation, m.parts = unjudged, nil
	case !changed && was == foreign && !w.WasHidden:
	default:
		m.relation = foreign
		s.diverge(m, at, w.Path != nil)
	}
	s.sync(m)
}

// unprovable reports whether the server may have held a value in a stretch that
// it did not report: after its log ended, or by another clock.
func (s *State) unprovable(m *Mirror) bool {
	now, p := s.Now.Time, m.Property
	return now > s.Server.End && (m.relation != behind || now > s.Server.End+m.allowance()) ||
		!m.Peer.Aligned || p.byOwner && p.Actor.Owner != nil && !p.Actor.Owner.witnessed(p.Changed.Time, now-m.allowance())
}

// wasCurrentByChance reports whether a client had the server's value only because
// the server went back to it (A, B, A), with B on its way and the last A yet to come.
// It restores the send of that A, which had seemed needless.
func (m *Mirror) wasCurrentByChance(lacks change) bool {
	k := m.latest
	if k.version >= lacks.number && k.packet != nil && !k.packet.Arrived {
		m.carriers = append(m.carriers[:0], k)
		return true
	}
	return k.version > 0 && k.version < lacks.number && !m.Property.byOwner
}

func (s *State) fallBehind(m *Mirror, lacks change, regressed bool) {
	if regressed {
		lacks.Stamp = s.Now
	}
	if m.relation != behind {
		m.clock, m.resumed, m.regressed = s.Now, Never, regressed
	} else if lacks.Time > m.clock.Time {
		m.clock, m.regressed = lacks.Stamp, false
	}
	if m.relation != behind || lacks.number > m.lacks {
		m.Since = lacks.Stamp
	}
	if m.span != nil && lacks.number > m.lacks {
		m.span.progressed = true
	}
	m.relation, m.lacks, m.anchor = behind, lacks.number, lacks.Time
	spent := 0
	for spent < len(m.carriers) && m.carriers[spent].version < m.lacks {
		spent++
	}
	m.carriers = slices.Delete(m.carriers, 0, spent)
}

// localWrite judges a value that the client wrote itself.
func (s *State) localWrite(m *Mirror, e *event.Event) {
	p, w, changed := m.Property, &s.write, s.change.Changed
	member, alive := p.Member, p.Actor.Alive && s.Now.Time >= p.Actor.Spawned.Time // an opening is not in order of time
	if alive && changed && !member.Sent && !member.Applied {
		s.handled(m, e.By)
	}
	switch {
	case alive && m.mayWrite():
		s.ownerWrite(m, e)
		return
	case !changed && !w.WasHidden || s.stage == opening:
		return
	case member.Predicted || member.Lockstep() || member.OwnerWrites() && s.OwnedLately(p.Actor, m.Peer):
		m.relation, m.parts = predicted, nil
		if member.Slack.Close(w.New, p.At(w.Path)) && member.Slack.Close(m.Value(), p.Value()) {
			m.catchUp()
		} else if member.OwnerWrites() && !member.Predicted {
			s.restart(m)
		}
		s.sync(m)
		return
	}
	illicit := m.Applied && !member.Slack.Close(w.Old, w.New) && !s.excluded(m) && alive && m.Peer.Present
	if !p.Known {
		w.Overwrote = illicit && !w.WasHidden && len(p.history) == 0 && s.Server.Gap == Never
		return
	}
	how := s.search(m, &w.Old)
	switch at := m.relocate(w.Path, &how); {
	case at.relation == current:
		m.catchUp()
	case at.relation == behind && (m.relation == behind && at.lacks.number >= m.lacks || w.WasHidden || !m.Peer.Aligned):
		s.fallBehind(m, at.lacks, false) // it worked out a value that was on its way
	case illicit && at.relation == behind:
		w.Overwrote, m.author = true, overwrite
		s.fallBehind(m, at.lacks, true)
	case illicit && !m.Hidden:
		w.Overwrote, m.author, m.relation = true, overwrite, foreign
		s.diverge(m, at, false)
	default:
		if m.author != overwrite {
			m.author = replication
			if at.relation == foreign {
				m.author = guess
			}
		}
		if m.relation != behind && m.relation != foreign {
			s.fallBehind(m, change{s.Now, p.Version}, true)
		}
	}
	s.sync(m)
}

// correct finds what a correction is about. The apply or set beside it changes the value.
func (s *State) correct(by *Peer, e *event.Event) {
	a, client := s.copied(e.Actor), by
	if by == s.Server && e.To != "" {
		client = s.recipient(e.To)
	} else if by == s.Server {
		client, s.change.To = a.Owner, a.Owner
	}
	if p := s.property(a, e.Prop); client != nil && client != s.Server {
		s.change.Mirror = s.Mirror(p, client)
	}
}

// ownerWrite takes a client's write as the authority's.
func (s *State) ownerWrite(m *Mirror, e *event.Event) {
	m.relation, m.Property.byOwner = authoritative, true
	s.closeSpan(m)
	change, write := s.change, s.write
	if s.authorityWrite(m.Property, e); s.change.Changed {
		m.Property.ownerWrote = s.Now.Time
	}
	s.change, s.write = change, write
}
