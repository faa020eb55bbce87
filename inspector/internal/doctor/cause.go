package doctor

import (
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

// cause is how a check explains a span in which a client was stale or diverged.
type cause struct {
	explains func(*match.Span) bool
	// provided, if set, is a condition that only the whole recording can settle.
	// Failing it, the next best cause stands.
	provided func(*match.Span) bool
	// hintIf, if set, says whether a span that the recording does not prove is worth a hint.
	hintIf func(*Examination, *match.Span) bool
	// fromWrite dates the finding from the write, even if the allowance began later.
	fromWrite bool
	// report makes the span a finding. It is nil for a check that reports its own.
	report func(exam, occurrence, *match.Span)
}

// Causes names the causes of spans. It is safe for concurrent use.
type Causes struct{ checks []*check }

// NewCauses returns a Causes with every check.
func NewCauses() Causes { return Causes{checks()} }

// Of returns the code of what caused a span, and the first change to blame. Like the
// span's proof, it is sure only once the whole recording is known.
func (cs Causes) Of(s *match.Span) (code string, since match.Stamp) {
	c := cs.best(s, func(c *cause) bool { return c.provided == nil || c.provided(s) })
	return c.code, c.cause.since(s)
}

// best returns the first eligible check to explain a span that no other replaces.
func (cs Causes) best(s *match.Span, eligible func(*cause) bool) *check {
	var able []*check
	var replaced []string
	for _, c := range cs.checks {
		if c.cause == nil || !c.cause.explains(s) || !eligible(c.cause) {
			continue
		}
		able = append(able, c)
		for _, r := range c.replaces {
			if r.when == nil {
				replaced = append(replaced, slices.DeleteFunc(slices.Clone(r.codes), func(code string) bool { return code == c.code })...)
			}
		}
	}
	return able[max(0, slices.IndexFunc(able, func(c *check) bool { return !slices.Contains(replaced, c.code) }))]
}

func (c *cause) since(s *match.Span) match.Stamp {
	if s.Overdue() && !c.fromWrite && s.Clock.Time > s.Since.Time {
		return s.Clock
	}
	return s.Since
}

// span reports a span under its cause. If that is not yet sure, it also reports it
// under the next best, and only one of the two will stand.
func (x *Examination) span(s *match.Span) {
	causes := Causes{x.checks}
	best, sure := causes.best(s, func(*cause) bool { return true }), causes.best(s, func(c *cause) bool { return c.provided == nil })
	for _, c := range slices.Compact([]*check{best, sure}) {
		since := c.cause.since(s)
		first, _ := s.Ticks(x.Reader)
		o := occurrence{at: since, seen: event.Some(first), until: s.Closed, actor: s.Actor, name: s.Name, member: s.Member, client: s.Peer,
			count: s.Count, length: s.To - since.Time, proof: s.Proof()}
		if best != sure {
			o.provided = func() bool { return best.cause.provided(s) == (c == best) }
		}
		if c.cause.hintIf != nil {
			o.hintIf = func() bool { return c.cause.hintIf(x, s) }
		}
		if c.cause.report != nil {
			c.cause.report(exam{x, c}, o, s)
		}
	}
}

// inTransit reports whether a span is the wait for an update that the server had to deliver.
func inTransit(s *match.Span) bool { return s.Overdue() && !s.Regressed && !s.Unrelayed }

// staleStory is what differs between the findings on a stale client.
type staleStory struct {
	scope    scope
	how      string          // follows the write that the client missed
	after    string          // follows what the client was left with
	hold     *match.Interval // if one is to blame
	held     string          // its line of evidence
	evidence []string        // further lines
}

func (x exam) reportStale(o occurrence, s *match.Span, story staleStory) {
	o.scope = story.scope
	if story.scope == perItem && !s.HasActor {
		o.scope = perActor
	}
	o.describe = func(t *tally) (string, []string) {
		message := missedChange(t, s) + story.how + "; " + outcome(t, s) + story.after
		if t.crowd || t.count > int64(len(t.clients)) {
			message += fmt.Sprintf(" %s went stale %s times, for up to %s.", text.Plural(int64(len(t.clients)), "client"), text.Count(t.count), text.Duration(t.length))
		}
		return message, staleEvidence(t, s, story)
	}
	x.report(o)
}

// missedChange words the write that a client missed, without its ending.
func missedChange(t *tally, s *match.Span) string {
	subject, value := s.Path.Under(t.subject()), s.Path.In(s.Server)
	switch {
	case s.Member.Name == "":
		return fmt.Sprintf("%s was destroyed at tick %d", subject, t.at.Tick)
	case value.IsZero():
		return fmt.Sprintf("%s was removed at tick %d", subject, t.at.Tick)
	case s.Restated:
		return fmt.Sprintf("%s was already %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
	case s.Value.IsZero() && t.check.code != "dormant-write" || s.Regressed:
		return fmt.Sprintf("%s was %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
	}
	return fmt.Sprintf("%s changed to %s at tick %d", subject, leaf.Brief(value), t.at.Tick)
}

// outcome words what the clients were left with.
func outcome(t *tally, s *match.Span) string {
	held, one, many := leaf.Brief(s.Path.In(s.Value)), "still had", "still had"
	switch {
	case s.Member.Name == "":
		held = "it"
	case !s.HasActor && s.Peer.Reports(event.KindSpawn):
		held = "no such actor"
	}
	if s.Ongoing {
		one, many = "still has", "still have"
	}
	who := t.who(one, many)
	if t.crowd || t.count > int64(len(t.clients)) {
		who = s.Peer.ID + " " + one // other actors and later spans had other values
	}
	return fmt.Sprintf("%s %s %s later.", who, held, text.Duration(s.To-t.at.Time))
}

func staleEvidence(t *tally, s *match.Span, story staleStory) []string {
	lines, client := []string{when(t.at, "the server has %s", leaf.Brief(s.Path.In(s.Server)))}, s.Peer.ID
	if s.Member.Name == "" {
		lines[0] = when(t.at, "destroyed on the server")
	}
	lines[0] += writtenAt(s.Site)
	if h := story.hold; h != nil && h.From.Time <= t.at.Time {
		lines = slices.Insert(lines, 0, when(h.From, "%s", story.held))
	} else if h != nil {
		lines = append(lines, when(h.From, "%s", story.held))
	}
	if s.Sent.Known() {
		lines = append(lines, when(s.Sent, "sent to %s in %s", client, packetName(s.Packet)))
	}
	if k := s.Packet; k.Missing() && k.Lost.Known() {
		lines = append(lines, when(k.Lost, "%s reported lost", packetName(k)))
	} else if k.Missing() {
		lines = append(lines, fmt.Sprintf("%s never received %s", client, packetName(k)))
	}
	if s.Refused.Known() {
		lines = append(lines, when(s.Refused, "dropped: %s", s.Reason))
	}
	return append(append(lines, story.evidence...), fmt.Sprintf("tick %d: %s is past its allowance of %s", t.seen.V, client, text.Duration(s.Allowance)))
}
