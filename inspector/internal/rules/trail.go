package rules

import (
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// trail is the recent past of one peer's value of a property that some rule reads.
type trail struct {
	tick     int64     // of the latest write
	undo     []written // that tick's writes, in order
	before   presence  // of the value before that tick
	now, was times     // was is as of before that tick
	gaps     int       // that the peer had had by the latest write
	inParts  bool
	// relayed is the server's value where the owner has authority, since the state
	// then holds the owner's, which is ahead. It is otherwise nil.
	relayed *leaf.Tree
}

type written struct {
	path leaf.Path
	old  event.Value
}

// times are when a value was last changed and last reported, or [match.Never].
type times struct {
	changed, reported time.Duration
}

// presence says whether a peer has a value.
type presence uint8

const (
	present presence = iota
	absent
	hidden // by a gap, or not to be told from the recording
)

// holder is a [match.Property], a [match.Mirror] or a [leaf.Tree].
type holder interface {
	Value() event.Value
	At(leaf.Path) event.Value
}

// take notes a write, and reports whether it changed what is known of the value.
func (t *trail) take(e *event.Event, c *match.Change, v *view) bool {
	first, write, changed := t.undo == nil, c.Write, c.Changed
	if v.isServer && c.Property.Member.OwnerWrites() {
		write = t.relay(e, c, first)
		changed = !write.Old.Equal(write.New)
	}
	if write == nil {
		return false
	}
	if first {
		t.now = times{match.Never, match.Never}
	}
	if first || e.Tick != t.tick {
		t.tick, t.undo, t.was, t.before = e.Tick, t.undo[:0], t.now, present
	}
	restated := !first && t.gaps != v.gaps || first && v.lostSince(c.Actor)
	if restated {
		t.before, t.was, t.now = hidden, times{match.Never, match.Never}, times{match.Never, match.Never}
	} else if first {
		t.before = absent
	}
	// A clip restates each value at its first tick, which says nothing of when it was written.
	if !restated || e.Time > v.gapAt {
		t.now.reported = e.Time
	}
	if changed && !restated {
		t.now.changed = e.Time
	}
	t.undo = append(t.undo, written{slices.Clone(write.Path), write.Old})
	t.gaps, t.inParts = v.gaps, t.inParts || !e.Path.IsZero()
	return changed || restated
}

func (t *trail) relay(e *event.Event, c *match.Change, first bool) *match.Write {
	if t.relayed == nil {
		t.relayed = new(leaf.Tree)
		if !first {
			t.relayed.Set(c.Property.Value())
		}
		if !first && c.Write != nil {
			t.relayed.Put(c.Write.Path, c.Write.Old)
		}
	}
	path, old := t.relayed.Write(e.Path, e.Value)
	return &match.Write{Path: path, Old: old, New: t.relayed.At(path)}
}

// at returns a part of h, the value that t follows.
func (t *trail) at(h holder, path leaf.Path) event.Value {
	if t.inParts {
		return h.At(path)
	}
	return path.In(h.Value()) // At would take the whole value apart
}

// earlier returns what a part of h was before the writes of t's tick.
func (t *trail) earlier(h holder, path leaf.Path) event.Value {
	if first := t.undo[0]; len(first.path) == 0 {
		return path.In(first.old)
	}
	var part leaf.Tree
	part.Set(t.at(h, path))
	for _, w := range slices.Backward(t.undo) {
		switch {
		case !w.path.Overlaps(path):
		case len(w.path) <= len(path):
			part.Set(path[len(w.path):].In(w.old))
		default:
			part.Put(w.path[len(path):], w.old)
		}
	}
	return part.Value()
}
