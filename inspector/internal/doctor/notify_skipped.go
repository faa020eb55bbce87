package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

const (
	// frame is how long a game may put off a notify, and so have one serve for several applies.
	frame = 250 * time.Millisecond
	// instant is how long before its apply a notify may be logged.
	instant = time.Millisecond
)

func notifySkipped() *check {
	return &check{
		code: "notify-skipped", level: Warning, needs: []need{needApplies, needNotifies, needNotifyProps},
		about: "An apply changed a property declared `notify`, and no `notify` followed within 1 s or before the next change. " +
			"Changes within 250 ms may share a notify, and one may wait for a reference to resolve. " +
			"The first apply counts if the class declares a `default` that differs. Cause `initial`: the value came with the spawn. " +
			"Cause `element`: the apply had a `path`.\n\nIt is a hint where the client reports notifies, but never of this property, " +
			"unless it has sent a `reports` event with `notify`.",
		fix: "Run the notify whenever an applied value differs from the one before, the class default included.",
		fixes: fixes{
			"unreal":   "An OnRep runs only if the value differs from the client's own, and never on the server in C++. Use REPNOTIFY_Always, or apply the state in BeginPlay too.",
			"godot":    "Apply the state in the property's setter or in _ready: the synchronized signal does not fire for spawn state.",
			"colyseus": "Use listen, which also runs for the present value, and onAdd or onChange for the elements of a collection.",
		},
		// A notify that never runs is not about the spawn.
		replaces: []replacement{{[]string{"notify-skipped"}, func(this, other *tally) bool {
			return this.level == Hint && this.cause == "" && other.cause != "" && sameMember(this, other)
		}}},
		start: func(x exam) {
			n := &notifies{exam: x}
			x.On(n.apply, event.KindApply, event.KindUnset)
			x.On(n.notify, event.KindNotify)
		},
	}
}

type notifies struct {
	exam
	notes match.Notes[match.Mirror, owedNotify]
}

type owedNotify struct {
	owed    bool // an apply has changed the value, and no notify has followed
	watched bool // a timer will look at it
	since   match.Stamp
	write   match.Write
	cause   string
	spare   *match.Stamp // when a notify ran with no apply before it
}

func (n *notifies) apply(e *event.Event, c *match.Change) {
	if c.Mirror == nil || !c.Property.Member.Notify || e.Kind == event.KindUnset && !e.Applied {
		return
	}
	w, now := c.Write, n.Now
	old := w.Old
	if w.OldKind == 0 {
		old = w.Path.In(c.Property.Member.Default)
	}
	if w.OldKind == 0 && c.Property.Member.Default.IsZero() || w.WasHidden || (leaf.Slack{}).Close(old, w.New) {
		return
	}
	note := n.notes.Of(c.Mirror.Key)
	if note.owed && now.Time > note.since.Time+frame {
		n.skipped(c.Mirror, note, now.Time)
	}
	if note.owed || note.spare != nil && now.Time <= note.spare.Time+instant {
		return
	}
	note.owed, note.since, note.write = true, now, *w
	note.write.Old, note.cause = old, ""
	if e.Path.Len() > 0 {
		note.cause = "element"
	} else if w.OldKind == 0 && now.Time <= c.Mirror.Copy.Arrived.Time+frame {
		note.cause = "initial"
	}
	n.watch(c.Mirror, note)
}

func (n *notifies) notify(_ *event.Event, c *match.Change) {
	if c.Mirror == nil {
		return
	}
	note := n.notes.Of(c.Mirror.Key)
	if !note.owed {
		note.spare = new(n.Now)
	}
	note.owed = false
}

func (n *notifies) watch(m *match.Mirror, note *owedNotify) {
	if note.watched {
		return
	}
	note.watched = true
	n.At(note.since.Time+match.MinAllowance, func() {
		note.watched = false
		switch {
		case !note.owed || n.notes.Get(m.Key) != note:
		case n.Ended() || n.Now.Time >= note.since.Time+match.MinAllowance:
			n.skipped(m, note, note.since.Time+match.MinAllowance)
		default:
			n.watch(m, note)
		}
	})
}

// skipped reports a notify that was due by a time.
func (n *notifies) skipped(m *match.Mirror, note *owedNotify, due time.Duration) {
	note.owed = false
	client, member, at, w := m.Peer, m.Property.Member, note.since, note.write
	// An engine may hold a notify back until the reference resolves.
	if client.Left.Time >= at.Time || len(n.missingTargets(w.New, client)) > 0 {
		return
	}
	o := about(at, m.Copy.Actor, member, client)
	o.proof = match.Proof{Member: member, Peer: client, Needs: match.Notifies}
	o.cause, o.hintIf = note.cause, func() bool { return client.Reports(event.KindNotify) }
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s changed from %s to %s on %s at tick %d, and its notify did not run.",
			w.Path.Under(t.subject()), leaf.Brief(w.Old), leaf.Brief(w.New), client.ID, at.Tick)
		applied := map[string]string{"initial": ", with the actor's spawn", "element": ", to one element"}[t.cause]
		reports := " reports this notify at other times"
		if t.level == Hint {
			reports = " reports other notifies, and never this one"
		} else if client.Promises(event.KindNotify) {
			reports = " says that it reports every notify"
		}
		return message + t.times(), []string{when(at, "apply on %s%s", client.ID, applied), client.ID + reports}
	}
	client.IfWitnessed(at.Time, due, func() { n.report(o) })
}
