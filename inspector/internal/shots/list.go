package shots

import (
	"cmp"
	"context"
	"fmt"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// List calls emit with each shot begun in a span, in order. emit may keep the shot.
// With a client, it lists only the shots that are that client's.
func List(ctx context.Context, r *replay.Reader, span locate.Span, client string, emit func(*Shot) error) error {
	q := span.Widen(r, Wait, Wait).Query(match.Lives()...)
	if client != "" {
		q.Peers = []string{event.Server, client}
	}
	p := match.NewPass(r, q)
	p.Progress = span.Reached
	Track(p, func(s *Shot) {
		if p.Stopped() || !span.Contains(s.First().Tick) || client != "" && s.Shooter() != client {
			return
		}
		if err := emit(s); err != nil {
			p.Stop(err)
		}
	})
	return p.Run(ctx)
}

// Shooter returns the id of the client that judged the shot, else of its caller, else "".
func (s *Shot) Shooter() string {
	if p := cmp.Or(s.Client.Peer, s.Caller); p != nil {
		return p.ID
	}
	return ""
}

// Rewind returns how many ticks later a world the server tested than the client did.
func (s *Shot) Rewind() event.Opt[int64] {
	if !s.Client.Of.OK || !s.Server.Of.OK {
		return event.Opt[int64]{}
	}
	return event.Some(s.Server.Of.V - s.Client.Of.V)
}

// OriginGap returns how far apart the two shapes start.
func (s *Shot) OriginGap() event.Opt[float64] {
	gap, ok := leaf.Distance(s.Client.Shape.Field("from"), s.Server.Shape.Field("from"))
	return event.Opt[float64]{V: gap, OK: ok}
}

// String writes the verdict as in "hit Target as of 58".
func (j Judge) String() string {
	if !j.Known() {
		return "no verdict"
	}
	s := j.Result
	if j.Label != "" {
		s += " " + j.Label
	}
	if j.Of.OK {
		s += fmt.Sprintf(" as of %d", j.Of.V)
	}
	return s
}

// Columns describes shots. label gives what the aligned table calls a client.
func Columns(label func(id string) string) []table.Column[*Shot] {
	type column = table.Column[*Shot]
	columns := []column{
		{Name: "tick", Type: table.Integer, Get: func(s *Shot) any { return s.First().Tick }},
		{Name: "t", Type: table.Time, Show: table.Never, Get: func(s *Shot) any { return s.First().Time }},
		{Name: "client", Type: table.ID, Get: func(s *Shot) any { return s.Shooter() },
			Display: func(s *Shot) string { return cmp.Or(label(s.Shooter()), table.Unknown) }},
		{Name: "id", Type: table.ID, Show: table.IfRoom, Get: func(s *Shot) any { return s.ID }},
	}
	for _, end := range []string{"client", "server"} {
		judge := func(s *Shot) Judge {
			if end == "client" {
				return s.Client
			}
			return s.Server
		}
		columns = append(columns,
			column{Name: end + "_result", Title: "on the " + end, Type: table.Name, Get: func(s *Shot) any { return judge(s).Result },
				Display: func(s *Shot) string { return judge(s).String() }},
			column{Name: end + "_actor", Type: table.ID, Show: table.Never, Get: func(s *Shot) any { return judge(s).Actor }},
			column{Name: end + "_of", Type: table.Integer, Show: table.Never, Get: func(s *Shot) any { return judge(s).Of }},
			column{Name: end + "_shape", Type: table.JSON, Show: table.Never, Get: func(s *Shot) any { return judge(s).Shape }})
	}
	return append(columns,
		column{Name: "differs", Type: table.Bool, Get: func(s *Shot) any { return event.Opt[bool]{V: s.Differs(), OK: s.Paired()} },
			Display: func(s *Shot) string { return map[bool]string{true: "yes"}[s.Differs()] }},
		column{Name: "rewind", Type: table.Integer, Show: table.IfRoom, Get: func(s *Shot) any { return s.Rewind() }},
		column{Name: "origin_gap", Type: table.Number, Show: table.IfRoom, Get: func(s *Shot) any { return s.OriginGap() }},
		column{Name: "delay", Type: table.Seconds, Show: table.Never, Get: func(s *Shot) any {
			if !s.Paired() || !s.Client.Peer.Aligned {
				return nil
			}
			return s.Server.Time - s.Client.Time
		}})
}

// Tally counts shots for a summary.
type Tally struct{ all, paired, differing int64 }

// Add counts a shot.
func (t *Tally) Add(s *Shot) {
	t.all++
	if s.Paired() {
		t.paired++
	}
	if s.Differs() {
		t.differing++
	}
}

func (t Tally) String() string {
	s := fmt.Sprintf("%s: client and server differ on %s", text.Plural(t.all, "shot"), text.Count(t.differing))
	if t.paired < t.all {
		s += fmt.Sprintf(", and only one of them judged %s", text.Count(t.all-t.paired))
	}
	return s
}
