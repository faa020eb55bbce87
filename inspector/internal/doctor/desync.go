package doctor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	confirmWait = 3 * time.Second  // for the other peers to confirm a tick
	confirmKept = 30 * time.Second // how long after a tick it can still be confirmed
)

func desync() *check {
	return &check{
		code: "desync", level: Error, needs: []need{needLockstep},
		about: "Peers differ on a property with `authority` `lockstep` at one tick. A client's value is its `sample` that gives that `tick` and no `t`. It is compared " +
			"exactly, or within a declared `tolerance`, with the server's, or else with that of most other clients. The recording's first tick is not compared. " +
			"The row names the first such tick and every property that differed there. Cause `rollback`: a rollback on either of the two had crossed the tick.",
		fix:      "Start from the first property named. Save and restore all state that the simulation reads, and keep random numbers, iteration order and floats the same on every peer.",
		replaces: []replacement{{codes: append(staleness(), "wrong-value", "applied-twice", "client-write")}},
		cause:    &cause{explains: func(s *match.Span) bool { return s.Member.Lockstep() }},
		start: func(x exam) {
			l := &lockstep{exam: x, waiting: map[int64][]confirmed{}, rollbacks: map[*match.Peer][]rollback{}}
			x.On(l.take, event.KindSample, event.KindSet, event.KindUnset)
			x.On(l.rollback, event.KindRollback)
			x.OnTick(func(int64) { l.compareUntil(x.Now.Time - confirmWait) })
			x.atReport(l.reportAll)
		},
	}
}

type lockstep struct {
	exam
	waiting   map[int64][]confirmed                    // clients' values, by the tick that they confirm
	server    match.Notes[match.Property, []confirmed] // its recent values
	rollbacks map[*match.Peer][]rollback
	found     []*divergence // the first of each client
}

// confirmed is a peer's value of a lockstep property at a tick.
type confirmed struct {
	property *match.Property
	peer     *match.Peer
	at       match.Stamp
	value    event.Value
}

type rollback struct {
	at match.Stamp
	of int64
}

func (r rollback) crossed(tick int64) bool { return r.of <= tick && tick <= r.at.Tick }

type divergence struct {
	occurrence
	with     *match.Peer
	names    []string
	evidence []string
	rollback *rollback
}

func (l *lockstep) take(e *event.Event, c *match.Change) {
	p := c.Property
	switch {
	case p == nil || !p.Member.Lockstep():
	case c.Mirror == nil:
		past := l.server.Of(p.Key)
		for len(*past) > 1 && (*past)[1].at.Time < l.Now.Time-confirmKept {
			*past = (*past)[1:]
		}
		*past = append(*past, confirmed{p, l.Server, match.Stamp{Tick: e.Tick, Time: e.Time}, p.Value()})
	case e.Kind == event.KindSample:
		// A sample of a past tick is filed with its client's other lines, but keeps that tick's time.
		tick := locate.TickAt(l.Reader, e.Time)
		if l.Reader.TimeOf(tick) == e.Time && tick > l.Reader.Info().FirstTick {
			l.waiting[tick] = append(l.waiting[tick], confirmed{p, c.Peer, match.Stamp{Tick: tick, Time: e.Time}, c.Mirror.Value()})
		}
	}
}

func (l *lockstep) rollback(e *event.Event, c *match.Change) {
	recent := l.rollbacks[c.Peer]
	for len(recent) > 0 && recent[0].at.Time < l.Now.Time-confirmKept {
		recent = recent[1:]
	}
	l.rollbacks[c.Peer] = append(recent, rollback{l.Now, e.Of.V})
}

// compareUntil compares the values that were confirmed for ticks before a time.
func (l *lockstep) compareUntil(end time.Duration) {
	for _, tick := range slices.Sorted(maps.Keys(l.waiting)) {
		if l.waiting[tick][0].at.Time >= end {
			return
		}
		byProperty := map[*match.Property][]confirmed{}
		for _, c := range l.waiting[tick] {
			byProperty[c.property] = append(slices.DeleteFunc(byProperty[c.property], func(old confirmed) bool { return old.peer == c.peer }), c)
		}
		for _, c := range l.waiting[tick] {
			all := byProperty[c.property]
			delete(byProperty, c.property)
			for _, own := range all {
				if truth := l.reference(all); !agree(own, truth) {
					l.diverge(own, truth)
				}
			}
		}
		delete(l.waiting, tick)
	}
}

func agree(a, b confirmed) bool {
	slack := leaf.Slack{Tolerance: a.property.Member.Slack.Tolerance}
	return a.value.Equal(b.value) || slack.Tolerance > 0 && slack.Close(a.value, b.value)
}

// reference returns the server's value at the tick, or else the one that most peers have.
func (l *lockstep) reference(all []confirmed) (best confirmed) {
	p, at, most := all[0].property, all[0].at, 0
	past := *l.server.Of(p.Key)
	i := sort.Search(len(past), func(i int) bool { return past[i].at.Tick > at.Tick }) - 1
	logsEveryWrite := !p.Sampled && at.Time <= l.Server.End && !l.Server.MayHaveLost(at.Time)
	if i >= 0 && (past[i].at.Tick == at.Tick || logsEveryWrite && l.Server.Gap <= past[i].at.Time) {
		return past[i]
	}
	for _, c := range all {
		n := 0
		for _, other := range all {
			if agree(c, other) {
				n++
			}
		}
		if n > most {
			best, most = c, n
		}
	}
	return best
}

func (l *lockstep) diverge(own, truth confirmed) {
	i := slices.IndexFunc(l.found, func(d *divergence) bool { return d.client == own.peer })
	if i < 0 {
		d := &divergence{occurrence: about(own.at, own.property.Actor, own.property.Member, own.peer), with: truth.peer}
		for _, r := range slices.Concat(l.rollbacks[truth.peer], l.rollbacks[own.peer]) {
			if r.crossed(own.at.Tick) {
				d.rollback = &r
			}
		}
		i, l.found = len(l.found), append(l.found, d)
	}
	d := l.found[i]
	if d.until != own.at.Tick || d.count == 0 {
		d.until, d.count = own.at.Tick, d.count+1
	}
	if own.at.Tick == d.at.Tick {
		name := own.property.Actor.Label() + "." + own.property.Member.Name
		d.names = append(d.names, name)
		d.evidence = append(d.evidence, when(own.at, "%s is %s on %s and %s on %s", name, leaf.Brief(own.value), own.peer.ID, leaf.Brief(truth.value), peerName(truth.peer)))
	}
}

func (l *lockstep) reportAll() {
	l.compareUntil(math.MaxInt64)
	for _, d := range l.found {
		o, evidence := d.occurrence, slices.Clone(d.evidence[:min(len(d.evidence), 8)])
		if r := d.rollback; r != nil {
			o.cause, evidence = "rollback", append(evidence, when(r.at, "a rollback to tick %d crosses it", r.of))
		}
		o.scope, o.describe = perMatch, func(t *tally) (string, []string) {
			return fmt.Sprintf("%s first differed from %s at tick %d, on %s; they differed at %s.",
				d.client.ID, peerName(d.with), t.at.Tick, strings.Join(d.names, ", "), text.Plural(d.count, "tick")), evidence
		}
		l.report(o)
	}
}
