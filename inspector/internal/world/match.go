package world

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// state is how a client's value stands to the server's.
type state uint8

const (
	unjudged      state = iota // the server's is unknown
	current                    // it is the server's
	behind                     // it was the server's, or there is none
	foreign                    // the server has not held it
	predicted                  // the client may run ahead, and has
	authoritative              // the client's value is the one that counts
)

// match is where a client's value lies in a property's history.
type match struct {
	state state
	since Stamp     // behind: the first change that it lacks
	lacks int64     // that change's version
	path  leaf.Path // the leaf that is oldest, or foreign
	lossy bool      // foreign because the wire mangled it
	// between says that a leaf was never the server's, but lies on its way from
	// one value to the next, as a smoothed position does.
	between bool
	// unresolved says that a null stands for an actor that the client lacks.
	unresolved bool
}

// search says how to look for a client's value.
type search struct {
	oldest time.Duration // values replaced before this do not count
	depth  int           // the most versions to try; 0 for all
	// before is the client's previous value. A leaf that it had already is not
	// new, and so keeps the standing in was, however old.
	before event.Value
	was    match
	smooth time.Duration // accept values between changes made since this; 0 for none
	// With these set, a null may stand for an actor that the client lacks.
	world  *World
	client *Peer
}

// locate finds v in p's history, leaf by leaf: updates to parts may be lost or
// overtaken, which leaves a mixture that the server never held as a whole.
func (p *Prop) locate(v event.Value, s search) match {
	slack := p.Decl.Slack
	if slack.Close(v, p.Value) {
		return match{state: current}
	}
	if !p.parted && v.Type() != event.TypeNull {
		// Nearly every value is a whole recent one.
		recent := s
		if leaf.Container(v) {
			recent.depth = 64
		}
		if m, ok := p.findLeaf(nil, v, recent, false); ok {
			return m
		}
	}
	result := match{state: current}
	slack.Differences(v, p.Value, func(path leaf.Path, x, y event.Value) bool {
		m, ok := p.findLeaf(path, x, s, false)
		if id, ref := y.Ref(); ref && x.Type() == event.TypeNull && s.world != nil && s.world.lacks(s.client, id) {
			result.unresolved = true
			return true
		}
		if !ok {
			m = p.unmatched(path, x, s)
		}
		result.between = result.between || m.between
		if m.state > result.state || m.state == behind && result.state == behind && m.lacks < result.lacks {
			result.state, result.since, result.lacks, result.lossy = m.state, m.since, m.lacks, m.lossy
			result.path = slices.Clone(path)
		}
		return result.state != foreign
	})
	return result
}

func (p *Prop) unmatched(path leaf.Path, x event.Value, s search) match {
	inherited := !s.before.IsZero() && !s.was.between && s.was.state != foreign && path.In(s.before).Equal(x)
	if x.IsZero() || inherited {
		if s.was.state == behind {
			return match{state: behind, since: s.was.since, lacks: s.was.lacks}
		}
		return match{state: behind, since: p.Changed, lacks: p.Version}
	}
	if s.smooth != 0 {
		s.oldest = s.smooth
		if m, ok := p.findLeaf(path, x, s, true); ok {
			m.between = true
			return m
		}
	}
	return match{state: foreign}
}

// findLeaf looks for the latest version in which the part at path was x or, if
// between, the latest change that passed x on its way.
func (p *Prop) findLeaf(path leaf.Path, x event.Value, s search, between bool) (match, bool) {
	var next *version // the change that replaced the one being tried
	var nextValue event.Value
	last := 0
	if s.depth > 0 {
		last = max(0, len(p.history)-s.depth)
	}
	for i := len(p.history) - 1; i >= last && (next == nil || next.Time >= s.oldest); i-- {
		v := &p.history[i]
		held, at := v.value, v.part.steps()
		if !at.Overlaps(path) {
			continue
		}
		if len(at) <= len(path) {
			if len(path) > 0 {
				held = path[len(at):].In(held)
			}
			if between && !v.wire && passes(held, x, nextValue) || !between && p.Decl.Slack.Close(x, held) {
				switch {
				case v.lossy && !p.Decl.Slack.Close(x, path.In(p.Value)):
					return match{state: foreign, lossy: true}, true
				case next == nil:
					return match{state: current}, true
				}
				return match{state: behind, since: next.Stamp, lacks: next.number}, true
			}
		}
		if !v.wire {
			next, nextValue = v, held
		}
	}
	return match{}, false
}

// passes reports whether x is a fraction between two numbers. A whole number is
// more likely a count that went wrong than a step of smoothing.
func passes(from, x, to event.Value) bool {
	a, okA := from.Float()
	b, okB := to.Float()
	f, okX := x.Float()
	_, intA := from.Int()
	_, intB := to.Int()
	_, intX := x.Int()
	return okA && okB && okX && (!intA || !intB || !intX) && min(a, b) < f && f < max(a, b)
}
