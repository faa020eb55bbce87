package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// maxRepairs is how many allowances a spawn whose packet was lost may take.
const maxRepairs = 3

func missingActor() *check {
	return &check{
		code: "missing-actor", level: Error, needs: []need{needSpawns},
		about: "A client that reports `spawn` still lacks an actor after its allowance. Nothing held it, some client reports spawning its class, and " +
			"the server reports `join`, `send` or `hold`. So a server that reports any of those must also report `hold` with reason `irrelevant` " +
			"for what it culls. Where it reports none of them, as when only game code logs, an actor may just be out of range. A spawn whose " +
			"packet was lost gets four allowances, and a resend starts the allowance again.",
		fix: "Check that the actor replicates, that this client can load its class, and that a joiner is sent what already exists. If the client is not meant to have it, report a hold.",
		fixes: fixes{
			"unreal":   "Spawn the actor on the server with bReplicates set. Check bOnlyRelevantToOwner and its cull distance, and that the client has loaded its level.",
			"godot":    "Add the scene to a MultiplayerSpawner whose spawn_path is the node's parent, and add the node with a readable name.",
			"colyseus": "Add the instance to room.state, and to this client's StateView if its collection is a @view().",
		},
		replaces: []replacement{{codes: []string{"never-sent", "stale-value"}}},
		cause: &cause{
			explains: func(s *match.Span) bool {
				return inTransit(s) && !s.HasActor && s.Peer.Reports(event.KindSpawn) && !s.Hitched
			},
			provided: func(s *match.Span) bool { return s.Member.Class.Spawned() },
		},
		start: func(x exam) {
			m := &absences{exam: x}
			x.On(m.expect, event.KindSpawn, event.KindJoin, event.KindRelease)
			x.On(m.send, event.KindSend)
		},
	}
}

type absences struct {
	exam
	notes byActor[*match.Peer, absence]
}

type absence struct {
	since    time.Duration // the allowance began again, if it has
	sent     *match.Stamp  // the latest send of its spawn
	packet   *match.Packet
	reported bool
}

func (m *absences) expect(e *event.Event, c *match.Change) {
	a, to, since := c.Actor, c.To, m.Now
	if c.Peer != m.Server || e.Kind == event.KindRelease && (a == nil || len(c.Holds) == 0 || to != nil && !a.Lacks(to)) {
		return
	}
	if e.Kind == event.KindRelease {
		for _, client := range m.Clients {
			if (to == nil || to == client) && a.Lacks(client) {
				m.notes.of(a, client).since = since.Time
			}
		}
	}
	m.At(since.Time+match.MinAllowance, func() {
		actors, clients := []*match.Actor{a}, []*match.Peer{to}
		if a == nil {
			actors = m.Actors()
		}
		if to == nil {
			clients = m.Clients
		}
		for _, client := range clients {
			for i := 0; i < len(actors) && client.Reports(event.KindSpawn) && !client.Culled(); i++ {
				m.look(actors[i], client, since)
			}
		}
	})
}

func (m *absences) send(e *event.Event, c *match.Change) {
	if e.What != "spawn" || c.Actor == nil || !c.Actor.Lacks(c.To) {
		return
	}
	note := m.notes.of(c.Actor, c.To)
	if note.packet.Missing() {
		note.since = m.Now.Time
	}
	note.sent, note.packet = new(m.Now), c.Packet
}

func (m *absences) look(a *match.Actor, client *match.Peer, since match.Stamp) {
	if !a.Alive || !a.Lacks(client) || !client.Present || !client.Aligned || m.Ended() || a.Copy(client).Destroyed.Time > max(since.Time, client.Joined.Time) ||
		max(a.Spawned.Time, client.Joined.Time) > since.Time || slices.ContainsFunc(m.Holds(a, client), func(h replay.Hold) bool { return h.Prop == "" }) {
		return
	}
	note, allowance := m.notes.of(a, client), client.Allowance(a)
	due := max(since.Time, note.since, m.Hitch.Until) + allowance
	if note.packet.Missing() {
		due = note.sent.Time + (maxRepairs+1)*allowance
	}
	switch {
	case note.reported || client.First == match.Never || m.Server.Gap > since.Time:
	case due > m.Now.Time:
		m.At(due, func() { m.look(a, client, since) })
	case !note.packet.Missing() || len(a.Properties) == 0: // else it is a lost update
		note.reported = true
		m.missing(a, client, since, *note)
	}
}

func (m *absences) missing(a *match.Actor, client *match.Peer, since match.Stamp, note absence) {
	o, now, class := about(since, a, a.Class.Life, client), m.Now, a.Class
	o.scope, o.provided, o.seen = perActor, class.Spawned, event.Some(min(locate.TickAt(m.Reader, now.Time), m.Reader.Info().LastTick-1)+1)
	o.describe = func(t *tally) (string, []string) {
		sent := "nothing holds it, and the recording does not show it being sent"
		if note.sent != nil {
			sent = when(*note.sent, "its spawn is sent in %s", packetName(note.packet))
		}
		if note.packet.Missing() {
			sent += ", which is lost"
		}
		message := fmt.Sprintf("%s was due on %s from tick %d, and had not spawned there %s later.", t.label(), client.ID, t.at.Tick, text.Duration(now.Time-since.Time))
		return message + t.times(), []string{sent, fmt.Sprintf("tick %d: %s is past its allowance", t.seen.V, client.ID)}
	}
	if m.Server.End >= now.Time || m.Terse() {
		client.IfWitnessed(since.Time, now.Time, func() { m.report(o) })
	}
}
