// Package doctor reads a recording once and names the causes of what went wrong
// in it. It reads events alone: no class, property or RPC means anything to it
// by name.
package doctor

import (
	"container/heap"
	"context"
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Options are the choices of [Examine].
type Options struct {
	Spans    bool                // also index the stale and diverged spans
	Progress func(share float64) // may be nil
	// From and To, if set, keep only the occurrences whose cause or symptom is in
	// that range of ticks.
	From, To event.Opt[int64]
}

// Report is what the doctor found.
type Report struct {
	Findings []Finding // errors, then warnings, then hints; each by tick
	Skipped  []Skipped
	Blind    []string    // sentences on the peers that could not be judged in full
	Index    *diff.Index // nil unless asked for
}

type doctor struct {
	r       *replay.Reader
	o       Options
	w       *world.World
	calls   *calls.Tracker
	tallies tallies
	agenda  agenda
	seen    need // those that only a look at each event can tell
	ended   bool

	repeats    []repeat
	snapshots  map[*world.Peer]time.Duration // the latest to each client
	rejections map[*world.Peer]time.Duration // the latest failed validation of each
	unheard    map[*world.Peer][]unheard
	habits     map[*world.Decl]*rpcHabits
}

// Examine runs every check in one pass.
func Examine(ctx context.Context, r *replay.Reader, o Options) (*Report, error) {
	d := &doctor{r: r, o: o, w: world.New(r), tallies: tallies{}, habits: map[*world.Decl]*rpcHabits{},
		unheard: map[*world.Peer][]unheard{}, snapshots: map[*world.Peer]time.Duration{}, rejections: map[*world.Peer]time.Duration{}}
	d.calls = calls.NewTracker(d.w, d.settled)
	d.w.OnSpan = d.span
	var spans *diff.Collector
	if o.Spans {
		spans = diff.NewCollector(r)
		d.w.OnSpan = func(s *world.Span) { d.span(s); spans.Add(s) }
	}
	info := r.Info()
	for e, err := range world.Ordered(ctx, r, replay.Query{Kinds: diff.Kinds()}) {
		if err != nil {
			return nil, err
		}
		if e.Tick != d.w.Now.Tick && o.Progress != nil && info.End > info.Start {
			o.Progress(float64(e.Time-info.Start) / float64(info.End-info.Start))
		}
		d.catchUp(d.w.TimeOf(e))
		d.step(e, d.w.Step(e))
	}
	d.finish(info.End)
	report := &Report{Findings: d.tallies.fold(), Blind: d.blindSpots(info)}
	report.Skipped = d.skipped(report.Findings)
	if o.Spans {
		report.Index = spans.Index(d.w)
	}
	return report, nil
}

func (d *doctor) step(e *event.Event, t *world.Touch) {
	if len(d.unheard) > 0 {
		d.heard(t.Peer)
	}
	if t.Arrived {
		d.arrived(t.Actor, t.Peer, e.Kind == event.KindSpawn)
	}
	switch e.Kind {
	case event.KindSet, event.KindSample, event.KindApply, event.KindUnset:
		if t.Prop != nil {
			d.write(e, t)
		}
		return
	case event.KindSend:
		if t.Peer == d.w.Server {
			d.send(e, t)
		}
		if e.RPC == "" {
			return
		}
	case event.KindNotify:
		d.notify(t)
	case event.KindTick:
		d.tick(e)
	case event.KindHold, event.KindRelease, event.KindOwner, event.KindSpawn, event.KindDestroy:
		d.flip(e, t)
	case event.KindLeave:
		d.leave(e, t.To)
	case event.KindDrop:
		if t.Cell != nil {
			noteOf(t.Cell).sent = sent{}
		}
	}
	if c := d.calls.Step(e, t); c != nil {
		d.call(e, t, c)
	}
}

func (d *doctor) finish(end time.Duration) {
	d.catchUp(end)
	d.w.Advance(world.Stamp{Tick: d.w.Now.Tick, Time: end})
	d.ended = true
	for len(d.agenda) > 0 {
		heap.Pop(&d.agenda).(task).run()
	}
	for _, p := range d.w.Peers() {
		d.heard(p)
	}
	d.countRepeats(world.Never)
	d.w.Finish()
	d.calls.Finish()
}

// report counts an occurrence, and has describe word it if it is the first.
func (d *doctor) report(o occurrence, describe func(*tally) (string, []string)) *tally {
	return d.reportUntil(o, d.w.Now.Tick, describe)
}

func (d *doctor) reportUntil(o occurrence, until int64, describe func(*tally) (string, []string)) *tally {
	if d.o.From.OK && max(until, o.at.Tick) < d.o.From.V || d.o.To.OK && o.at.Tick > d.o.To.V {
		return &tally{}
	}
	t, first := d.tallies.add(o)
	if first {
		t.describe = describe
	}
	return t
}

// about starts an occurrence on an actor, which may be nil.
func about(code string, at world.Stamp, a *world.Actor, decl *world.Decl, client *world.Peer) occurrence {
	o := occurrence{code: code, at: at, decl: decl, client: client}
	if a != nil {
		o.actor, o.name = a.ID, a.Name
	}
	return o
}

func (d *doctor) tick(e *event.Event) {
	if !e.Dur.OK || e.Peer != event.Server {
		return
	}
	d.seen |= needDurations
	if !d.w.Hitch(e.Dur.V) {
		return
	}
	dur, period := e.Dur.V, d.w.Period
	t := d.report(occurrence{code: world.ServerHitch, scope: perMatch, at: d.w.Now}, func(t *tally) (string, []string) {
		message := fmt.Sprintf("Tick %d took %s, %s times the period of %s.", t.at.Tick, text.Seconds(dur), text.Number(dur/period.Seconds()), text.Duration(period))
		if t.count > 1 {
			message += fmt.Sprintf(" %d ticks took over three periods, the longest %s.", t.count, text.Duration(t.longest))
		}
		return message, []string{when(t.at, "dur is %s", text.Seconds(dur))}
	})
	t.longest = max(t.longest, world.Seconds(dur))
}

func (d *doctor) blindSpots(info replay.Info) []string {
	var silent, unaligned, gapped, strangers []string
	for _, p := range d.w.Peers() {
		switch {
		case p.End == world.Never && p != d.w.Server && (p.Present || p.Left.Time != world.Never):
			silent = append(silent, p.ID)
		case !p.Aligned:
			unaligned = append(unaligned, p.ID)
		case p.End != world.Never && !p.Present && p.Left.Time == world.Never:
			strangers = append(strangers, p.ID)
		case p.Gap > info.Start:
			gapped = append(gapped, p.ID)
		}
	}
	var notes []string
	add := func(ids []string, format string) {
		if len(ids) > 0 {
			notes = append(notes, fmt.Sprintf(format, text.List(ids, 8)))
		}
	}
	add(silent, "%s reported nothing, so what it saw is unknown")
	add(unaligned, "the clock of %s is not aligned with the server's, so it cannot be called stale")
	add(strangers, "the server never mentions %s, so it was not compared")
	add(gapped, "%s lost events; nothing behind a gap was judged")
	return notes
}

// when writes one line of evidence.
func when(at world.Stamp, format string, args ...any) string {
	return fmt.Sprintf("tick %d: ", at.Tick) + fmt.Sprintf(format, args...)
}

// task is a check that waits to see what does not happen.
type task struct {
	due time.Duration
	run func()
}

type agenda []task

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due < a[j].due }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(t any)        { *a = append(*a, t.(task)) }

func (a *agenda) Pop() any {
	last := len(*a) - 1
	t := (*a)[last]
	(*a)[last], *a = task{}, (*a)[:last]
	return t
}

// at runs a check at a later time, or at the recording's end if that comes first.
func (d *doctor) at(due time.Duration, run func()) { heap.Push(&d.agenda, task{due, run}) }

func (d *doctor) catchUp(now time.Duration) {
	for len(d.agenda) > 0 && d.agenda[0].due < now {
		t := heap.Pop(&d.agenda).(task)
		d.w.Advance(world.Stamp{Tick: d.w.Now.Tick, Time: t.due})
		t.run()
	}
}

// maxUnheard bounds the findings that wait for one client's next event.
const maxUnheard = 4096

type unheard struct {
	from time.Duration
	run  func()
}

// ifWitnessed runs a report of something that a client did not do between two
// times. If the client has been silent since, that waits for its next event,
// which may be a gap.
func (d *doctor) ifWitnessed(p *world.Peer, from, to time.Duration, run func()) {
	switch {
	case !p.Witnessed(from, to):
	case p.Heard() >= to:
		run()
	case len(d.unheard[p]) < maxUnheard:
		d.unheard[p] = append(d.unheard[p], unheard{from, run})
	}
}

func (d *doctor) heard(p *world.Peer) {
	for _, u := range d.unheard[p] {
		if p.Gap < u.from {
			u.run()
		}
	}
	delete(d.unheard, p)
}

// burst finds n events within a window of time.
type burst struct {
	stamps  []world.Stamp // the latest, up to n
	counted int           // how many of them are already part of a burst
}

// add returns how many events this one adds to a burst, and when the latest n began.
func (b *burst) add(now world.Stamp, n int, window time.Duration) (int, world.Stamp) {
	if len(b.stamps) == n {
		b.stamps, b.counted = append(b.stamps[:0], b.stamps[1:]...), max(b.counted-1, 0)
	}
	b.stamps = append(b.stamps, now)
	// Recorded times are rounded to the microsecond.
	if len(b.stamps) < n || now.Time-b.stamps[0].Time > window+time.Microsecond {
		return 0, now
	}
	added := n - b.counted
	b.counted = n
	return added, b.stamps[0]
}
