package match

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

const (
	// Memory is how long a value that the server has replaced still counts as its.
	Memory = 60 * time.Second
	// shortMemory applies beyond maxVersions, and where no client reports values.
	shortMemory = 5 * time.Second
	maxVersions = 1 << 20
	// recentVersions is how far back a value is sought whole, before it is leaf by leaf.
	recentVersions = 64
)

// version is one change of a property, or the form that its value then had on the wire.
type version struct {
	change
	gist leaf.Gist // of the whole value
	rest *part     // nil if the gist says it all
	form form
}

// part is a write that is not just a whole number or vector.
type part struct {
	value event.Value
	path  leaf.Path // nil for the whole value
	site  string    // if reported
}

func newVersion(at change, path leaf.Path, value *event.Value, gist leaf.Gist, site string) version {
	v := version{change: at}
	if path == nil {
		v.gist = gist
	}
	if v.gist == (leaf.Gist{}) || site != "" {
		v.rest = &part{*value, path, site}
	}
	return v
}

func (v *version) value() event.Value {
	if v.rest == nil {
		return v.gist.Value()
	}
	return v.rest.value
}

func (v *version) path() leaf.Path {
	if v.rest == nil {
		return nil
	}
	return v.rest.path
}

// is reports whether v gave this very value to this part.
func (v *version) is(path leaf.Path, value *event.Value, gist leaf.Gist) bool {
	if v.rest == nil {
		return path == nil && v.gist == gist
	}
	return v.rest.value == *value && slices.Equal(v.rest.path, path)
}

type form uint8

const (
	written form = iota
	rounded      // on the wire, and as good as the value written
	mangled      // on the wire, and a fault
)

func (s *State) remember(p *Property, v version) {
	oldest := s.Now.Time - Memory
	if !s.mirrored || s.versions > maxVersions {
		oldest = s.Now.Time - shortMemory
	}
	if n := len(p.history); n == cap(p.history) {
		p.history = append(make([]version, 0, 2*n+1), p.history...) // append alone would copy a long one far more often
	}
	h := append(p.history, v)
	if len(h) == 1 {
		p.base.Set(v.value())
	}
	s.versions++
	for next := 1; next < len(h) && h[next].Time < oldest; next++ {
		if h[next].form != written {
			continue
		}
		p.base.Put(h[next].path(), h[next].value())
		clear(h[:next])
		s.versions -= next
		h, next = h[next:], 0
	}
	p.history = h
}

// Streaming reports whether the property changes all the time, as a position does.
func (p *Property) Streaming() bool {
	changes := 0
	for i := len(p.history) - 1; i >= 0 && changes < 4 && p.history[i].Time >= p.Changed.Time-time.Second/2; i-- {
		if p.history[i].form == written {
			changes++
		}
	}
	return changes == 4
}

// ChangingSince returns since when the property has changed without a break, as far
// as its history goes.
func (p *Property) ChangingSince() time.Duration {
	since := p.Changed.Time
	for i := len(p.history) - 1; i >= 0 && p.history[i].Time >= since-time.Second/2; i-- {
		since = p.history[i].Time
	}
	return since
}

// siteOf returns where the game wrote a version, or "".
func (p *Property) siteOf(number int64) string {
	for i := len(p.history) - 1; i >= 0 && p.history[i].number >= number; i-- {
		if v := &p.history[i]; v.number == number && v.rest != nil && v.rest.site != "" {
			return v.rest.site
		}
	}
	return ""
}

// sentSince reports whether p was written in a tick, and no later than a version that was sent.
func (p *Property) sentSince(tick, sent int64) bool {
	for i := len(p.history) - 1; i >= 0 && p.history[i].Tick >= tick; i-- {
		if v := &p.history[i]; v.Tick == tick && v.form == written && v.number <= sent {
			return true
		}
	}
	return false
}

// Written returns when the property last took this value, if that was in its
// latest changes, and otherwise the fallback.
func (p *Property) Written(v event.Value, fallback time.Duration) time.Duration {
	for i := len(p.history) - 1; i >= max(0, len(p.history)-recentVersions); i-- {
		if p.Member.Slack.Close(v, p.history[i].value()) {
			return p.history[i].Time
		}
	}
	return fallback
}

// relation is how a client's value stands to the server's. Of two leaves, the
// greater decides for the value.
type relation uint8

const (
	unjudged      relation = iota // the server's is unknown
	current                       // it is the server's
	behind                        // it was the server's, or there is none
	foreign                       // the server has not held it
	predicted                     // the client may run ahead, and has
	authoritative                 // the client's value is the one that counts
)

// fit is how a client's value was found among the server's.
type fit uint8

const (
	exact      fit = iota
	unresolved     // a null stands for an actor that the client lacks
	smoothed       // a leaf lies on the way from one value to the next
	asMangled      // it is foreign because the wire mangled it
)

// position is where a client's value, or a part of it, lies in a property's history.
type position struct {
	relation relation
	fit      fit
	lacks    change    // if behind, the first that it lacks
	path     leaf.Path // the leaf that is oldest, or foreign
}

// worse returns the position of a value that has both parts.
func (a position) worse(b position) position {
	fit := max(a.fit, b.fit)
	if b.relation > a.relation || b.relation == a.relation && b.lacks.number < a.lacks.number {
		a = b
	}
	a.fit = fit
	return a
}

// search says how to look for a client's value.
type search struct {
	oldest time.Duration // values replaced before this do not count
	depth  int           // the most versions to try; 0 for all
	smooth time.Duration // accept values between changes made since this; 0 for none
	// mirror, if set, is the one whose value it is, and before is what that held. A leaf
	// that it had already is not new, and so keeps its position, however old.
	mirror *Mirror
	before *event.Value
	state  *State      // if set, a null may stand for an actor that the client lacks
	parts  *[]position // if set, gets each leaf that is not current
}

// findWhole is locate for the usual case, a recent number or vector of a property
// that is never written in parts. It gives up on anything else.
func (p *Property) findWhole(g leaf.Gist, oldest time.Duration) (position, bool) {
	slack := p.Member.Slack
	if near, sure := slack.Tell(g, p.value.Gist()); near || !sure {
		return position{relation: current}, sure
	}
	var next *version // the change that replaced the one being tried
	for i := len(p.history) - 1; i >= max(0, len(p.history)-recentVersions) && (next == nil || next.Time >= oldest); i-- {
		v := &p.history[i]
		switch near, sure := slack.Tell(g, v.gist); {
		case !sure || v.form == mangled:
			return position{}, false
		case near && next == nil:
			return position{relation: current}, true
		case near:
			return position{relation: behind, lacks: next.change}, true
		case v.form == written:
			next = v
		}
	}
	return position{}, false
}

// locate finds v, the part at path, in p's history. It goes leaf by leaf: updates
// to parts may be lost or overtaken, which leaves a mixture that the server never held.
func (p *Property) locate(path leaf.Path, v event.Value, s *search) position {
	now, slack := p.At(path), p.Member.Slack
	if slack.Close(v, now) {
		return position{relation: current}
	}
	if !p.inParts && v.Type() != event.TypeNull {
		// Nearly every value is a whole recent one.
		depth := s.depth
		if t := v.Type(); t == event.TypeObject || t == event.TypeArray {
			depth = recentVersions
		}
		if at, ok := p.find(nil, v, s.oldest, depth, exact); ok {
			return at
		}
	}
	result := position{relation: current}
	slack.Differences(v, now, func(within leaf.Path, x, y event.Value) bool {
		at := p.locateLeaf(path, within, x, y, s)
		if s.parts != nil && at.relation != current {
			*s.parts = append(*s.parts, at)
		}
		result = result.worse(at)
		return result.relation != foreign || s.parts != nil
	})
	return result
}

// locateLeaf finds x, a leaf within the part at path, where the server now has y.
func (p *Property) locateLeaf(path, within leaf.Path, x, y event.Value, s *search) position {
	if id, ok := y.Ref(); ok && x.Type() == event.TypeNull && s.state != nil && s.state.mayLack(s.mirror.Peer, id) {
		return position{relation: current, fit: unresolved}
	}
	path = path.Join(within)
	at, found := p.find(path, x, s.oldest, s.depth, exact)
	m := s.mirror
	switch {
	case found:
	case x.IsZero() || m != nil && m.fit != smoothed && m.relation != foreign && !s.before.IsZero() && within.In(*s.before).Equal(x):
		at = position{relation: behind, lacks: change{p.Changed, p.Version}}
		if m != nil && m.relation == behind {
			at.lacks = change{m.Since, m.lacks}
		}
	case s.smooth != 0:
		at, _ = p.find(path, x, s.smooth, s.depth, smoothed)
	}
	at.path = path
	return at
}

// mayLack reports whether a reference to this actor may still be null on a client.
func (s *State) mayLack(p *Peer, id string) bool {
	a := s.Actor(id)
	return a == nil || !a.Copy(p).Has || a.Copy(p).Arrived.Time == s.Now.Time
}

// find looks for the latest version in which the part at path was x or, for a
// smoothed fit, the latest change that passed x on its way. Failing that, x is foreign.
func (p *Property) find(path leaf.Path, x event.Value, oldest time.Duration, depth int, how fit) (position, bool) {
	var next *version // the change that replaced the one being tried
	var nextValue event.Value
	last := 0
	if depth > 0 {
		last = max(0, len(p.history)-depth)
	}
	for i := len(p.history) - 1; i >= last && (next == nil || next.Time >= oldest); i-- {
		v := &p.history[i]
		var held event.Value
		switch {
		case i == 0:
			held = p.base.At(path)
		case v.path() == nil && path == nil:
			held = v.value()
		case !v.path().Overlaps(path):
			continue
		case len(v.path()) <= len(path):
			held = path[len(v.path()):].In(v.value())
		case v.form == written:
			next, nextValue = v, v.value()
			continue
		default:
			continue
		}
		switch found := how == exact && p.Member.Slack.Close(x, held) || how == smoothed && v.form == written && passes(held, x, nextValue); {
		case found && v.form == mangled:
			return position{relation: foreign, fit: asMangled}, true
		case found && next == nil:
			return position{relation: current, fit: how}, true
		case found:
			return position{relation: behind, fit: how, lacks: next.change}, true
		case v.form == written:
			next, nextValue = v, held
		}
	}
	return position{relation: foreign}, false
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
