package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	stuckAfter          = 2 * time.Second
	streamOfPredictions = 10
)

func predictionStuck() *check {
	return &check{
		code: "prediction-stuck", level: Error, needs: []need{needValues, needPredicted, needClientSets},
		about: "For over 2 s, or two allowances, a client went on predicting values of a `predicted` property that the server never reached, and no `apply` " +
			"or `correct` came. The server reaches a prediction by writing a value within the tolerance of it or, for a quantity that flows, " +
			"within one of the client's steps; or by ending within an eighth of the way travelled. The client must report `apply` or `correct` for something. One prediction is not enough, and it does not count while the client is stale on another property of the actor. " +
			"A property that is kept from the client, as by `skip-owner`, may be cosmetic there: it counts if it has had a `correct`, or is a position with ten predictions.",
		fix: "Have the server answer a prediction that it does not follow: send the value again, or a correction, even though its own did not change.",
		fixes: fixes{
			"unreal": "A property that did not change on the server is not sent. Answer a refused prediction with a Client RPC, or check that ClientAdjustPosition is not turned off.",
		},
		start: func(x exam) {
			p := &predictors{exam: x, corrected: map[*match.Member]bool{}}
			x.On(p.write, event.KindSet, event.KindSample, event.KindApply, event.KindCorrect)
		},
	}
}

type predictors struct {
	exam
	notes     match.Notes[match.Property, []*unanswered]
	corrected map[*match.Member]bool
}

// unanswered is a client's predictions since the server last reached or answered one.
type unanswered struct {
	mirror  *match.Mirror
	key     match.Key[match.Mirror]
	made    []guess // oldest first; thinned beyond maxPredictions
	watched bool    // a timer will look at it, or it has been reported
}

type guess struct {
	match.Stamp
	value event.Value
	step  float64 // from the value before, for a quantity
}

func (s *predictors) write(e *event.Event, c *match.Change) {
	if !c.Property.Member.Predicted {
		return
	}
	if e.Kind == event.KindCorrect {
		s.corrected[c.Property.Member] = true
	}
	list := s.notes.Of(c.Property.Key)
	i := slices.IndexFunc(*list, func(u *unanswered) bool { return u.mirror == c.Mirror })
	switch {
	case c.Mirror == nil:
		for _, u := range *list {
			u.reach(c.Property)
		}
	case e.Kind == event.KindSet && c.Changed:
		if i < 0 {
			i, *list = len(*list), append(*list, &unanswered{mirror: c.Mirror})
		}
		s.predict((*list)[i], c.Write)
	case i >= 0 && (e.Kind == event.KindApply || e.Kind == event.KindCorrect):
		(*list)[i].made = (*list)[i].made[:0]
	}
}

func (s *predictors) predict(u *unanswered, w *match.Write) {
	m := u.mirror
	if u.key != m.Key {
		u.key, u.made = m.Key, u.made[:0]
	}
	// The server is there already, as when a replay after a correction ends where it did.
	if m.Property.Member.Slack.Close(m.Value(), m.Property.Value()) {
		u.made = u.made[:0]
		return
	}
	if len(u.made) == maxPredictions {
		u.made = slices.Delete(u.made, 1, maxPredictions/4)
	}
	step, _ := leaf.Distance(w.Old, w.New)
	if !flows(w.New) {
		step = 0
	}
	u.made = append(u.made, guess{s.Now, m.Value(), step})
	s.watch(u)
}

// reach drops the predictions up to the latest that the server's value matches.
func (u *unanswered) reach(p *match.Property) {
	value := p.Value()
	for i := len(u.made) - 1; i >= 0; i-- {
		g := &u.made[i]
		if apart, ok := leaf.Distance(g.value, value); ok && apart < g.step || p.Member.Slack.Close(g.value, value) {
			u.made = slices.Delete(u.made, 0, i+1)
			return
		}
	}
}

// misinformed reports whether the client is stale or wrong on the actor, which has its own finding.
func misinformed(k *match.Copy) bool {
	return slices.ContainsFunc(k.Actor.Properties, func(p *match.Property) bool {
		m := k.Mirror(p)
		return m != nil && m.Span() != nil && m.Applied
	})
}

// alongside reports whether the server's value has kept up with a quantity that flows.
func (u *unanswered) alongside() bool {
	apart, ok := leaf.Distance(u.mirror.Value(), u.mirror.Property.Value())
	travelled := 0.0
	for _, g := range u.made[1:] {
		travelled += g.step
	}
	return ok && apart < travelled/8
}

func (s *predictors) watch(u *unanswered) {
	if u.watched || len(u.made) == 0 {
		return
	}
	m, first := u.mirror, u.made[0]
	due := first.Time + max(stuckAfter, 2*m.Peer.Allowance(m.Copy.Actor))
	u.watched = true
	s.At(due, func() {
		u.watched = false
		if len(u.made) > 0 && u.made[0].Stamp == first.Stamp {
			if !s.excused(u) {
				s.stuck(m, first, due)
			}
			u.made = u.made[:0]
		}
		s.watch(u)
	})
}

// excused reports whether predictions that have gone unanswered for too long are no fault.
func (s *predictors) excused(u *unanswered) bool {
	m, p, since := u.mirror, u.mirror.Property, u.made[0].Time
	switch {
	case u.key != m.Key || !p.Known || m.Hidden || !m.Peer.Present || !m.Peer.Aligned || !m.Peer.Reports(event.KindApply, event.KindCorrect):
		return true // the recording cannot tell
	case s.Hitched(since) || s.Withholds(p.Actor, m.Peer) || p.Member.OwnerWrites():
		return true // no answer was due
	case p.Member.Slack.Close(m.Value(), p.Value()) || p.Written(m.Value(), match.Never) >= since || u.alongside():
		return true // the client is with the server, or follows it
	}
	cosmetic := m.Withheld() && !s.corrected[p.Member] && (p.Member.Use != "position" || len(u.made) < streamOfPredictions)
	return len(u.made) < 2 || misinformed(m.Copy) || cosmetic
}

func (s *predictors) stuck(m *match.Mirror, first guess, due time.Duration) {
	o, held, server, now := about(first.Stamp, m.Copy.Actor, m.Property.Member, m.Peer), m.Value(), m.Property.Value(), s.Now
	o.seen, o.describe = event.Some(locate.TickAt(s.Reader, now.Time)), func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s predicted %s from tick %d on, and %s later had %s where the server had %s; nothing corrected it.",
			t.client.ID, t.subject(), t.at.Tick, text.Duration(due-first.Time), leaf.Brief(held), leaf.Brief(server))
		return message + t.times(), []string{when(t.at, "%s predicts %s, which the server never reaches", t.client.ID, leaf.Brief(first.value)), "no apply or correct follows"}
	}
	s.Server.IfWitnessed(first.Time, due-match.MinAllowance, func() { m.Peer.IfWitnessed(first.Time, due, func() { s.report(o) }) })
}
