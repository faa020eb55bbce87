package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	stormSize      = 10
	stormWindow    = 2 * time.Second
	maxPredictions = 256
	// settledState is how long before a storm a property may have begun to change, and still explain it.
	settledState = 5 * time.Second
)

func correctionStorm() *check {
	return &check{
		code: "correction-storm", level: Warning, needs: []need{needPrediction},
		about: "A client's prediction of one property was corrected ten times in 2 s: the player is pulled back. The corrections are `correct` " +
			"events. Without those, they are applies of a `predicted` property that matched none of the client's predictions of about the last " +
			"round trip. Corrections within a second of a server hitch do not count.\n\nCause `backlog`: that client's backlog was reaching its " +
			"`max`. Cause `state`: another property of the actor, which it names, differed between client and server at nine of the ten. One that " +
			"is predicted, or that had been changing all the time for 5 s before, always differs and is not named. A storm with a cause replaces " +
			"those on that property with none.",
		fix: "Run the same simulation on both sides, with the same inputs, time step and state, or stop predicting while the server moves the actor.",
		fixes: fixes{
			"unreal":   "Change what movement depends on inside the predicted move: carry it in FSavedMove_Character and apply it in UpdateFromCompressedFlags or GetMaxSpeed, not through a replicated property or an RPC.",
			"colyseus": "Run one step function on the client and in the room, with the same fixed time step, and give the reconciler every field that it reads.",
		},
		replaces: []replacement{
			{[]string{"buffer-full"}, func(this, other *tally) bool { return this.cause == "backlog" && sameClient(this, other) }},
			{[]string{"correction-storm"}, func(this, other *tally) bool { return this.cause != "" && other.cause == "" && sameMember(this, other) }},
		},
		start: func(x exam) {
			s := &storms{exam: x, reported: map[*match.Member]bool{}}
			x.On(s.correct, event.KindCorrect)
			x.On(s.write, event.KindSet, event.KindSample, event.KindApply)
		},
	}
}

type storms struct {
	exam
	reported    map[*match.Member]bool // the properties that have correct events
	predictions match.Notes[match.Mirror, []prediction]
	runs        byActor[stormKey, storm]
}

// stormKey keeps apart the accounts of one correction: the server's, the client's, and the one inferred.
type stormKey struct {
	property   *match.Property
	client, by *match.Peer
}

type prediction struct {
	at    time.Duration
	value event.Value
}

type storm struct {
	corrections burst
	differed    [][]stateDifference // at each of the latest corrections
	until       time.Duration       // the storm under way goes on if another comes by then
	cause       string
	blamed      stateDifference
}

// stateDifference is a property that differed between a client and the server.
type stateDifference struct {
	property       *match.Property
	at             match.Stamp
	client, server event.Value
}

func (s *storms) correct(e *event.Event, c *match.Change) {
	client := c.To
	if c.Peer != s.Server {
		client = c.Peer
	} else if client != nil && client.Reports(event.KindCorrect) {
		return
	}
	s.reported[c.Property.Member] = true
	moment := ""
	if e.Of.OK {
		moment = fmt.Sprintf(" for tick %d", e.Of.V)
	}
	had, value := e.Had, e.Value
	s.count(c, stormKey{c.Property, client, c.Peer}, func() string {
		if had.IsZero() || value.IsZero() {
			return "corrected; had and value would show by how much"
		}
		return fmt.Sprintf("%s had predicted %s%s, where the server had %s", peerName(client), leaf.Brief(had), moment, leaf.Brief(value))
	})
}

// write looks for corrections. A client that predicts is always ahead, so the
// server's value differs from its latest; it is a correction only if the client
// did not predict it a round trip ago either.
func (s *storms) write(e *event.Event, c *match.Change) {
	if c.Mirror == nil || !c.Property.Member.Predicted || !c.Peer.Aligned || e.Kind == event.KindApply && c.Write.OldKind != event.KindSet {
		return
	}
	now, p, slack, value, recent := s.Now, c.Property, c.Property.Member.Slack, c.Mirror.Value(), s.predictions.Of(c.Mirror.Key)
	if e.Kind != event.KindApply {
		if len(*recent) == maxPredictions {
			*recent = slices.Delete(*recent, 0, maxPredictions/2)
		}
		*recent = append(*recent, prediction{now.Time, value})
		return
	}
	if len(*recent) == 0 || c.Peer.Gap >= (*recent)[len(*recent)-1].at-stormWindow {
		return
	}
	trip := max(c.Peer.RTT, 2*min(now.Time-p.Written(value, now.Time), time.Second))
	reach := max(trip, c.Peer.RTT*3/2)
	if !p.Known {
		reach = max(reach, time.Second/2)
	}
	then := (*recent)[len(*recent)-1]
	for _, made := range slices.Backward(*recent) {
		if slack.Close(made.value, value) {
			return
		}
		if then.at > now.Time-trip {
			then = made
		}
		// This one was still the client's value at the start of the trip.
		if made.at < now.Time-reach-max(100*time.Millisecond, 2*s.Period) {
			break
		}
	}
	client := c.Peer
	s.count(c, stormKey{p, client, nil}, func() string {
		return fmt.Sprintf("%s applied %s; its prediction of a round trip before was %s, and the tolerance is %s",
			client.ID, leaf.Brief(value), leaf.Brief(then.value), text.Number(slack.Tolerance))
	})
}

func (s *storms) count(c *match.Change, key stormKey, latest func() string) {
	now, member := s.Now, key.property.Member
	if s.Hitched(now.Time - time.Second) {
		return
	}
	run := s.runs.of(c.Actor, key)
	run.differed = append(run.differed[max(0, len(run.differed)-stormSize+1):], differences(c.Mirror, now))
	added, began := run.corrections.add(now, stormSize, stormWindow)
	if added == 0 {
		return
	}
	if run.until == 0 || now.Time > run.until {
		run.cause, run.blamed = "", run.blame(began)
		if full, ok := s.backlogs[key.client]; ok && full.Time >= began.Time-stormWindow {
			run.cause = "backlog"
		} else if run.blamed.property != nil {
			run.cause = "state"
		}
	}
	run.until = now.Time + stormWindow
	o, blamed, full := about(began, c.Actor, member, key.client), run.blamed, s.backlogs[key.client]
	if key.by == nil {
		o.provided = func() bool { return !s.reported[member] }
	}
	o.count, o.cause, o.describe = added, run.cause, func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s's prediction of %s was corrected %d times in %s from tick %d%s.",
			capitalName(t.client), t.subject(), stormSize, text.Duration(now.Time-began.Time), t.at.Tick, t.inAll(stormSize))
		evidence := []string{when(now, "%s", latest())}
		switch t.cause {
		case "backlog":
			message, evidence = message+" Its backlog was full, so moves were being thrown away.", append(evidence, when(full, "the backlog is at its max"))
		case "state":
			name := blamed.property.Member.Name
			message += fmt.Sprintf(" At those corrections %s differed between the client and the server.", name)
			evidence = append(evidence, when(blamed.at, "%s is %s on the client and %s on the server", name, leaf.Brief(blamed.client), leaf.Brief(blamed.server)))
		}
		return message, evidence
	}
	s.report(o)
}

// differences lists the other properties on which a mirror's copy and the server differ.
func differences(corrected *match.Mirror, now match.Stamp) (all []stateDifference) {
	if corrected == nil {
		return nil
	}
	for _, p := range corrected.Copy.Actor.Properties {
		m := corrected.Copy.Mirror(p)
		if m == nil || m == corrected || m.Hidden || !p.Known || p.Member.Predicted || m.Has() == p.Version {
			continue
		}
		if held := m.At(nil); !held.IsZero() {
			all = append(all, stateDifference{p, now, held, p.Value()})
		}
	}
	return all
}

// blame returns the difference that best explains a storm, or none.
func (s *storm) blame(began match.Stamp) (best stateDifference) {
	counts, latest := map[*match.Property]int{}, map[*match.Property]stateDifference{}
	var order []*match.Property
	for _, d := range slices.Concat(s.differed...) {
		counts[d.property], latest[d.property], order = counts[d.property]+1, d, union(order, []*match.Property{d.property})
	}
	onset := match.Never
	for _, p := range order {
		since := p.ChangingSince()
		always := p.Streaming() && (since < began.Time-settledState || since <= p.Actor.Spawned.Time+time.Second && since < began.Time-time.Second)
		// Of two that differed as often, the one that began to change last is the likelier.
		if counts[p] >= stormSize-1 && !always && cmp.Or(counts[p]-counts[best.property], cmp.Compare(since, onset)) > 0 {
			best, onset = latest[p], since
		}
	}
	return best
}
