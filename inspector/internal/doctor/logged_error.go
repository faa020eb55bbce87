package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	// errorWait is how long an error waits for a finding that has it as evidence.
	errorWait = 20 * time.Second
	maxErrors = 4096
)

func loggedError() *check {
	return &check{
		code: "logged-error", level: Warning, needs: []need{needMarks},
		about: "A peer logged a `mark` with `level` `error`. Marks are grouped by their text, with the numbers left out; past 256 texts, the rest share a row. " +
			"One that another finding has as evidence gets no row: an error in a handler that ran too early, or in the tick of a dropped call.",
		fix: "Read the error. `repscope inspect --at` that tick shows what the peer had just been sent.",
		start: func(x exam) {
			report := func(e *errorMark) {
				if !e.quoted {
					e.group = " " + text.WithoutNumbers(e.text)
					x.report(e.occurrence)
				}
			}
			x.On(func(e *event.Event, c *match.Change) {
				all := &x.errors
				for len(*all) >= maxErrors || len(*all) > 0 && (*all)[0].at.Time < x.Now.Time-errorWait {
					report((*all)[0])
					(*all)[0], *all = nil, (*all)[1:]
				}
				if e.Level == "error" {
					*all = append(*all, newErrorMark(x, e, c.Peer))
				}
			}, event.KindMark)
			x.atReport(func() {
				for _, e := range x.errors {
					report(e)
				}
			})
		},
	}
}

type errorMark struct {
	occurrence
	text   string
	quoted bool // as another finding's evidence
}

func newErrorMark(x exam, e *event.Event, by *match.Peer) *errorMark {
	m := &errorMark{occurrence: occurrence{scope: perMatch, at: x.Now, until: x.Now.Tick, client: by, actor: e.Actor}, text: e.Text}
	if a := x.Actor(e.Actor); a != nil {
		m.name, m.member = a.Name, a.Class.Life
	}
	var evidence []string
	if c := x.calls.RanOn(e.By, by); c != nil {
		m.member, m.actor, m.name, evidence = c.Member, c.Actor, c.Name, []string{"it is in the handler of " + c.RPC}
	}
	m.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s logged an error at tick %d: %s", capitalName(by), t.at.Tick, m.brief())
		if t.count > 1 {
			message = strings.TrimRight(message, ".") + "." + t.times()
		}
		return message, append([]string{when(t.at, "a mark with level error on %s", peerName(by))}, evidence...)
	}
	return m
}

func (m *errorMark) brief() string {
	line, _, _ := strings.Cut(m.text, "\n")
	return text.Truncate(line, 300)
}

// quote takes an error as another finding's evidence.
func (m *errorMark) quote() string {
	m.quoted = true
	return when(m.at, "%s logs an error: %s", peerName(m.client), m.brief())
}

// aboutDrop starts an occurrence on a call that was dropped, with the errors that the peer logged as it did so.
func (x exam) aboutDrop(c *calls.Call, client *match.Peer, f *calls.Fate) occurrence {
	o := aboutCall(c, client, f.At)
	i, _ := slices.BinarySearchFunc(x.errors, f.At.Time-instant, func(m *errorMark, at time.Duration) int { return cmp.Compare(m.at.Time, at) })
	for ; i < len(x.errors) && x.errors[i].at.Time <= f.At.Time+x.Period/2; i++ {
		if m := x.errors[i]; m.client == f.By && (m.actor == "" || m.actor == c.Actor) {
			o.quoted = append(o.quoted, m.quote())
		}
	}
	o.quoted = o.quoted[:min(len(o.quoted), 2)]
	return o
}
