// Package doctor names the causes of what went wrong in a match. It reads events
// alone: no class, property or RPC means anything to it by name.
//
// Each check is one value in the file named for its code. check.go lists them.
package doctor

import (
	"context"
	"fmt"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

// Options narrow an examination to the occurrences whose cause or symptom is in a
// range of ticks.
type Options struct {
	From, To event.Opt[int64]
}

// Report is what the doctor found.
type Report struct {
	Findings []Finding // errors, then warnings, then hints; each by tick
	Skipped  []Skipped
	Blind    []string // sentences on the peers that could not be judged in full
}

// Examination is every check, run on one pass.
type Examination struct {
	*match.Pass
	// On is how a check gets events. It leaves out those that are [match.Change.Routine].
	On       func(match.Handler, ...event.Kind)
	calls    *calls.Tracker
	options  Options
	checks   []*check
	tallies  tallies
	handled  bool // some set has named the call that made it
	onFate   []func(*calls.Call, *calls.Fate)
	onReport []func()
	// What several checks share:
	packets  packetFates
	errors   []*errorMark                // the latest, oldest first
	backlogs map[*match.Peer]match.Stamp // when each client's last reached its max
}

// exam is one check's part in an examination.
type exam struct {
	*Examination
	check *check
}

// Examine runs every check on a whole recording.
func Examine(ctx context.Context, p *match.Pass, o Options) (*Report, error) {
	x := Attach(p, o)
	if err := p.Run(ctx); err != nil {
		return nil, err
	}
	return x.Report(), nil
}

// Attach adds every check to a pass, which should start with the recording.
func Attach(p *match.Pass, o Options) *Examination { return attach(p, o, p.OnNotable) }

func attach(p *match.Pass, o Options, on func(match.Handler, ...event.Kind)) *Examination {
	x := &Examination{Pass: p, On: on, calls: calls.Track(p), options: o, checks: checks(), backlogs: map[*match.Peer]match.Stamp{}}
	x.On(func(e *event.Event, _ *match.Change) { x.handled = x.handled || e.By != "" }, event.KindSet)
	x.watchPackets()
	p.OnSpan(x.span)
	x.calls.OnSettled(func(c *calls.Call) {
		for i := range c.Fates {
			x.fate(c, &c.Fates[i])
		}
	})
	for _, c := range x.checks {
		if c.start != nil {
			c.start(exam{x, c})
		}
	}
	return x
}

// Calls returns the examination's tracker, for another analysis on its pass.
func (x *Examination) Calls() *calls.Tracker { return x.calls }

// onFailure calls run with each settled fate, other than that of running once.
func (x *Examination) onFailure(run func(*calls.Call, *calls.Fate)) { x.onFate = append(x.onFate, run) }

// atReport calls run for each report, to add what only the match so far can show.
// What it adds counts for that report alone, so it must change nothing else.
func (x *Examination) atReport(run func()) { x.onReport = append(x.onReport, run) }

func (x *Examination) fate(c *calls.Call, f *calls.Fate) {
	for i := 0; i < len(x.onFate) && f.Runs != 1; i++ {
		x.onFate[i](c, f)
	}
}

// Report returns what has been found. Before the recording's end that includes
// the values that are stale now, and the calls that have been dropped.
func (x *Examination) Report() *Report {
	settled := x.tallies
	x.tallies = settled.clone()
	for _, s := range x.OpenSpans() {
		x.span(s)
	}
	for _, c := range x.calls.Open() {
		for i := range c.Fates {
			if c.Fates[i].Outcome == calls.Dropped {
				x.fate(c, &c.Fates[i])
			}
		}
	}
	for _, run := range x.onReport {
		run()
	}
	findings := x.tallies.findings(x.Reader.Info().Header.Engine)
	x.tallies = settled
	return &Report{Findings: findings, Skipped: x.skipped(findings), Blind: x.blindSpots()}
}

// report counts an occurrence of the check's fault.
func (x exam) report(o occurrence) {
	if o.until == 0 {
		o.until = x.Now.Tick
	}
	if x.options.From.OK && max(o.until, o.at.Tick) < x.options.From.V || x.options.To.OK && o.at.Tick > x.options.To.V {
		return
	}
	x.tallies.add(x.check, o)
}

// fromReplay reports whether the match is an engine's own replay. That has frames in
// place of ticks, and its bits are no player's.
func (x *Examination) fromReplay() bool {
	source, _ := x.Reader.Info().Header.Meta.Field("source").Text()
	return source == "replay"
}

func (x *Examination) blindSpots() []string {
	var silent, unaligned, gapped, strangers []string
	for _, p := range x.Peers() {
		joined := p.Present || p.Left.Known()
		switch {
		case p.End == match.Never && p != x.Server && joined:
			silent = append(silent, p.ID)
		case !p.Aligned:
			unaligned = append(unaligned, p.ID)
		case p.End != match.Never && !joined:
			strangers = append(strangers, p.ID)
		case p.Gap > x.Reader.Info().Start:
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
