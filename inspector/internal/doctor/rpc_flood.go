package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	floodSize   = 10
	floodWindow = time.Second / 2
	// steadyStream is how long an even stream must last to be taken for design.
	steadyStream = 5 * time.Second
)

func rpcFlood() *check {
	return &check{
		code: "rpc-flood", level: Warning, needs: []need{needCalls},
		about: "One peer made ten calls of a reliable RPC on one actor within 0.5 s. Calls with no actor are not counted, one call to each of " +
			"many clients counts once, and the server's answers to a client's flood are the same flood.\n\nAn even stream, unbroken for 5 s, that " +
			"the link keeps up with is a hint: input on a WebSocket and a paced download are no fault. Even means that no half second has twice " +
			"the mean. Shorter runs of that RPC at up to one and a half times its rate then count as the same stream.",
		fix: "Call when the input changes rather than every frame, check a cooldown first, or make the RPC unreliable.",
		fixes: fixes{
			"unreal": "Do not call a Reliable function from Tick or from a held input. Call when the input changes, check a cooldown first, or make it Unreliable.",
			"godot":  `Call when the input changes rather than in _process, check a cooldown first, or annotate the method "unreliable_ordered".`,
		},
		replaces: []replacement{{[]string{"rpc-flood"}, func(this, other *tally) bool { return this.level != other.level && sameMember(this, other) }}},
		start: func(x exam) {
			f := &floods{exam: x, steady: map[*match.Member]float64{}, short: map[*match.Member]float64{}}
			x.On(f.call, event.KindCall)
			x.onReliableRun(f.ran)
			x.atReport(func() {
				for _, run := range f.open {
					f.end(run)
				}
			})
		},
	}
}

type floods struct {
	exam
	streams byActor[stream, streamNote]
	clients match.Notes[match.Actor, *calls.Call] // the latest call of a client's flood
	runs    match.Notes[calls.Call, *flood]
	open    []*flood // oldest first
	// The highest rate of each RPC in an even stream that lasted, and in one that did not.
	steady, short map[*match.Member]float64
}

// stream is one caller's calls of one RPC. Those made one to a client are one broadcast.
type stream struct {
	rpc    *match.Member
	caller *match.Peer
	to     string
}

type streamNote struct {
	calls burst
	flood *flood // under way
}

// flood is a stream's calls from one burst on, until it has been quiet for a window.
type flood struct {
	occurrence
	tenth, last match.Stamp
	window      time.Duration // when the present one began
	calls, most int64         // in that window, and in any
	late        bool          // the link did not keep up
}

func (f *floods) call(e *event.Event, change *match.Change) {
	c, a := f.calls.Current, change.Actor
	if a == nil || !c.Reliable.V {
		return
	}
	key := stream{c.Member, c.Caller, ""}
	if len(e.Recipients) == 1 {
		key.to = e.Recipients[0]
	}
	note := f.streams.of(a, key)
	added, began := note.calls.add(c.Stamp, floodSize, floodWindow)
	if added == 0 || c.Caller == f.Server && f.answers(c, *f.clients.Of(a.Key)) {
		return
	}
	if c.Caller != f.Server {
		*f.clients.Of(a.Key) = c
	}
	run := note.flood
	if run == nil || c.Time > run.last.Time+floodWindow {
		run = &flood{occurrence: aboutCall(c, c.Caller, c.Stamp), tenth: c.Stamp, last: c.Stamp, window: began.Time}
		run.at, note.flood, f.open = began, run, append(f.open, run)
		f.watch(run)
	}
	if c.Time >= run.window+floodWindow {
		run.window, run.calls = c.Time, 0
	}
	run.count, run.calls, run.last, run.until = run.count+added, run.calls+added, c.Stamp, c.Tick
	run.most, *f.runs.Of(c.Key) = max(run.most, run.calls), run
}

func (f *floods) ran(c *calls.Call, fate *calls.Fate) {
	if run := f.runs.Get(c.Key); run != nil && fate.At.Time-c.Time > c.Client(fate).Allowance(nil) {
		(*run).late = true
	}
}

// watch ends a flood once its last calls have had time to run.
func (f *floods) watch(run *flood) {
	last := run.last.Time
	f.At(last+lasting, func() {
		if run.last.Time > last {
			f.watch(run)
			return
		}
		f.open = slices.DeleteFunc(f.open, func(other *flood) bool { return other == run })
		f.end(run)
	})
}

func (f *floods) end(run *flood) {
	o, tenth, length := run.occurrence, run.tenth, run.last.Time-run.at.Time
	rate := float64(run.count) / max(length, floodWindow).Seconds()
	even := !run.late && float64(run.most) < 2*rate*floodWindow.Seconds()
	if even && length >= steadyStream-floodWindow/floodSize {
		f.steady[o.member] = max(f.steady[o.member], rate)
		o.level, o.scope, o.describe = Hint, perClass, func(t *tally) (string, []string) {
			return fmt.Sprintf("%s called the reliable %s %s times a second for %s from tick %d, evenly, and the link kept up.",
				capitalName(t.client), t.subject(), text.Number(rate), text.Duration(length), t.at.Tick), []string{when(t.at, "the first call"), when(run.last, "the last")}
		}
		f.report(o)
		return
	}
	if even {
		f.short[o.member] = max(f.short[o.member], rate)
		o.provided = func() bool { return f.short[o.member] > 1.5*f.steady[o.member] }
	}
	o.describe = func(t *tally) (string, []string) {
		span := "in " + text.Duration(tenth.Time-t.at.Time)
		if tenth.Time == t.at.Time {
			span = "at once"
		}
		message := fmt.Sprintf("%s called the reliable %s %d times %s from tick %d%s.", capitalName(t.client), t.subject(), floodSize, span, t.at.Tick, t.inAll(floodSize))
		return message, []string{when(t.at, "the first call"), when(tenth, "the tenth")}
	}
	f.report(o)
}

// answers reports whether the server's call c may answer a call of a client's flood.
func (f *floods) answers(c, flood *calls.Call) bool {
	if flood == nil || flood.Fate(f.Server) == nil {
		return false
	}
	fate := flood.Fate(f.Server)
	return c.Time <= max(fate.At.Time, flood.Time)+floodWindow || fate.Outcome == "" && c.Time <= flood.Time+lasting && f.Server.Reports(event.KindExec)
}
