package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/shots"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const minMismatches = 3

func hitMismatch() *check {
	return &check{
		code: "hit-mismatch", level: Warning, needs: []need{needJudges},
		about: "A client and the server judged the same shots differently, three times and for a fifth of that client's shots of that RPC. " +
			"A shot does not count within a second of a server hitch, or if the client's copy of the target was stale or starved on a value that " +
			"changes all the time. Cause `rewind`: in most of them the two `of` differ. Cause `origin`: in most, the shapes start apart by a twentieth of their length.",
		fix: "Judge the shot on the server as the client saw it: rewind to the tick that the client was showing, interpolation delay included, and trace from the same origin.",
		fixes: fixes{
			"unreal":   "Rewind hit boxes to the time that the client was showing, smoothing included, and trace from the same point on both ends: GetPlayerViewPoint, not the muzzle socket, which a dedicated server does not animate.",
			"colyseus": "Read targets through allowRewindState at the input's renderTime, check that maxRewindMs covers it, and trace from the same origin on both ends.",
		},
		start: func(x exam) {
			m := &mismatches{exam: x}
			m.shots = shots.Track(x.Pass, m.done)
			x.On(m.judge, event.KindJudge)
			x.atReport(m.reportAll)
		},
	}
}

type mismatches struct {
	exam
	shots   *shots.Tracker
	notes   match.Notes[shots.Shot, shotNote]
	tallies []*shotTally
}

type shotNote struct {
	call    occurrence // on the call that carries it, if that is known
	excused bool
}

// shotTally is one client's shots of one RPC.
type shotTally struct {
	client        *match.Peer
	rpc           *match.Member
	shots, differ int64
	causes        map[string]int64
	first         map[string]*firstMismatch // by cause
}

type firstMismatch struct {
	shots.Shot
	call occurrence
}

func (m *mismatches) judge(e *event.Event, _ *match.Change) {
	shot := m.shots.Current
	note := m.notes.Of(shot.Key)
	if call := m.calls.WithID(shot.ID, shot.Caller); call != nil {
		note.call = aboutCall(call, nil, m.Now)
	}
	note.excused = note.excused || m.Hitched(m.Now.Time-time.Second) || m.misplaced(m.Actor(e.Actor), shot.Caller)
}

// misplaced reports whether a client aimed at a copy that another finding is about. Either may be nil.
func (m *mismatches) misplaced(target *match.Actor, client *match.Peer) bool {
	return target != nil && client != nil && slices.ContainsFunc(target.Properties, func(p *match.Property) bool {
		on := target.Copy(client).Mirror(p)
		if on == nil || !p.Streaming() {
			return false
		}
		h := m.Delay(on, match.Saturated)
		return on.Span() != nil || h != nil && h.Until >= m.Now.Time-time.Second
	})
}

func (m *mismatches) done(s *shots.Shot) {
	note := m.notes.Of(s.Key)
	if !s.Paired() || note.excused {
		return
	}
	i := slices.IndexFunc(m.tallies, func(t *shotTally) bool { return t.client == s.Client.Peer && t.rpc == note.call.member })
	if i < 0 {
		i, m.tallies = len(m.tallies), append(m.tallies, &shotTally{client: s.Client.Peer, rpc: note.call.member, causes: map[string]int64{}, first: map[string]*firstMismatch{}})
	}
	t := m.tallies[i]
	t.shots++
	if !s.Differs() {
		return
	}
	t.differ++
	apart, length := origins(s)
	for cause, shown := range map[string]bool{"": true, "rewind": s.Rewind().V != 0, "origin": apart > 0 && apart >= length/20} {
		if shown {
			t.first[cause] = cmp.Or(t.first[cause], &firstMismatch{*s, note.call})
			t.causes[cause]++
		}
	}
}

// origins returns how far apart a shot's two shapes start, and the length of the longer.
func origins(s *shots.Shot) (apart, length float64) {
	for _, shape := range [...]event.Value{s.Client.Shape, s.Server.Shape} {
		reach, _ := leaf.Distance(shape.Field("from"), shape.Field("to"))
		radius, _ := shape.Field("radius").Float()
		length = max(length, reach, radius)
	}
	return s.OriginGap().V, length
}

func (m *mismatches) reportAll() {
	for _, t := range m.tallies {
		if t.differ < minMismatches || 5*t.differ < t.shots {
			continue
		}
		cause := "rewind"
		if t.causes["origin"] > t.causes[cause] {
			cause = "origin"
		}
		if 2*t.causes[cause] <= t.differ {
			cause = ""
		}
		first := t.first[cause]
		o := first.call
		o.scope, o.cause, o.at, o.until, o.client, o.count = perClass, cause, first.First().Stamp, m.Now.Tick, t.client, t.differ
		o.describe = func(row *tally) (string, []string) { return t.describe(row, &first.Shot) }
		m.report(o)
	}
}

func (t *shotTally) describe(row *tally, s *shots.Shot) (string, []string) {
	message := fmt.Sprintf("%s and the server judged %d of its %d shots differently", t.client.ID, t.differ, t.shots)
	if t.rpc != nil {
		message += ", fired by " + row.subject()
	}
	apart, length := origins(s)
	switch row.cause {
	case "rewind":
		message += fmt.Sprintf("; the server tested the first against tick %d, and %s against tick %d", s.Server.Of.V, t.client.ID, s.Client.Of.V)
	case "origin":
		message += fmt.Sprintf("; their traces of the first, which is %s long, start %s apart", text.Number(length), text.Number(apart))
	}
	if len(row.clients) > 1 {
		message += fmt.Sprintf(". In all %s shots of %d clients differ", text.Count(row.count), len(row.clients))
	}
	verdict := func(j shots.Judge) string {
		return strings.TrimSpace(when(j.Stamp, "%s judges shot %s: %s %s", peerName(j.Peer), s.ID, j.Result, j.Label))
	}
	return message + ".", []string{verdict(s.Client), verdict(s.Server)}
}
