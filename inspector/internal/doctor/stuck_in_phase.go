package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	// together is how far apart two clients may enter a phase, to be compared.
	together = 5 * time.Second
	stuckFor = 10 * time.Second
	maxHolds = 32
)

func stuckInPhase() *check {
	return &check{
		code: "stuck-in-phase", level: Warning, needs: []need{needPhases},
		about: "A client stayed in a phase 10 s after all the others, at least one, who entered it within 5 s of it had gone on to another. " +
			"A client's own phases and those that the server gives it are compared apart. Leaving the match is not going on, and the phase in " +
			"which the others ended up before is where a client belongs. A server hitch excuses it. The evidence lists the calls and holds around that time.",
		fix: "Look at the order of the calls listed: one end probably spoke before the other was listening. Keep the state and check it when each side becomes ready, and add a timeout.",
		fixes: fixes{
			"unreal": "A client can finish loading before the server does, so a single loaded call may come too early. Check again in HandleSeamlessTravelPlayer or PostSeamlessTravel, and add a timeout.",
		},
		start: func(x exam) {
			p := &phases{exam: x, current: map[phaseOf]*stay{}}
			x.On(p.enter, event.KindPhase)
			x.On(p.hold, event.KindHold, event.KindRelease)
		},
	}
}

type phases struct {
	exam
	current map[phaseOf]*stay
	recent  []*stay // those entered lately
	holds   []clue  // the latest, of the game's own reasons
}

// phaseOf is a client, as it or the server sees it.
type phaseOf struct{ client, by *match.Peer }

// stay is a client's time in one phase.
type stay struct {
	phaseOf
	name          string
	entered, left match.Stamp
	others        []*stay // that entered it at about the same time
	waits         int     // how many have begun; only the latest counts
}

// clue is a line of evidence.
type clue struct {
	at   match.Stamp
	text string
}

func (p *phases) hold(e *event.Event, c *match.Change) {
	for _, h := range c.Holds {
		if !match.Delays(h.Reason) && h.Reason != match.Irrelevant && h.Prop == "" && c.Actor != nil {
			line := fmt.Sprintf("%s of %s from %s: %s", e.Kind, c.Actor.Label(), cmp.Or(h.To, "everyone"), h.Reason)
			p.holds = append(p.holds[max(0, len(p.holds)-maxHolds):], clue{p.Now, line})
		}
	}
}

func (p *phases) enter(e *event.Event, c *match.Change) {
	who := phaseOf{c.Peer, c.Peer}
	if c.Peer == p.Server && e.Client != "" {
		who.client = p.Peer(e.Client)
	}
	last := p.current[who]
	if who.client == p.Server || !c.Peer.Aligned || last != nil && last.name == e.Name && !last.gone() {
		return
	}
	next := &stay{phaseOf: who, name: e.Name, entered: p.Now, left: match.Stamp{Time: match.Never}}
	p.recent = slices.DeleteFunc(p.recent, func(s *stay) bool { return s.entered.Time < p.Now.Time-together })
	for _, s := range p.recent {
		if s.name == e.Name && s.client != who.client && (s.by == p.Server) == (who.by == p.Server) {
			s.others, next.others = append(s.others, next), append(next.others, s)
		}
	}
	p.current[who], p.recent = next, append(p.recent, next)
	if last == nil || last.gone() {
		return
	}
	last.left = p.Now
	for _, other := range last.others {
		p.watch(other)
	}
	last.others = nil
}

// gone reports whether the client has left the match since it entered the phase.
func (s *stay) gone() bool { return s.client.Left.Time >= s.entered.Time }

// watch starts the wait for a client, if all the others have now gone on.
func (p *phases) watch(s *stay) {
	ahead := func() (list []*stay) {
		for _, other := range s.others {
			if !other.gone() && !other.left.Known() {
				return nil
			} else if !other.gone() {
				list = append(list, other)
			}
		}
		return list
	}
	if ahead() == nil {
		return
	}
	s.waits++
	since, around, wait := p.Now, p.around(s), s.waits
	p.At(since.Time+stuckFor, func() {
		others := ahead()
		// One that has come back to this phase shows it to be where clients belong.
		back := slices.ContainsFunc(others, func(other *stay) bool { return p.current[other.phaseOf].name == s.name })
		if others == nil || back || s.left.Known() || s.gone() || s.waits != wait || p.Hitched(since.Time) {
			return
		}
		o := occurrence{scope: perClient, at: s.entered, seen: event.Some(p.Now.Tick), client: s.client}
		o.describe = func(t *tally) (string, []string) {
			names := make([]string, len(others))
			for i, other := range others {
				names[i] = other.client.ID
			}
			message := fmt.Sprintf("%s entered the phase %q at tick %d, and was still there %s after %s had gone on.",
				s.client.ID, s.name, s.entered.Tick, text.Duration(stuckFor), text.List(names, 4))
			if !s.left.Known() {
				message += " It never left it."
			}
			return message + t.times(), append(around, when(since, "the last of the others leaves %q", s.name))
		}
		s.by.IfWitnessed(s.entered.Time, since.Time+stuckFor, func() { p.report(o) })
	})
}

// around lists the first call of each RPC between the server and the clients concerned,
// and the holds, since just before a stay began.
func (p *phases) around(s *stay) (lines []string) {
	const most = 4
	from := s.entered.Time - time.Second
	var found []clue
	for _, client := range []*match.Peer{s.client, s.others[0].client} {
		counts, firsts := map[string]int{}, []*calls.Call{}
		for _, c := range p.calls.Open() {
			if c.Time >= from && (c.Caller == client || c.Kind != "multicast" && c.Fate(client) != nil) {
				counts[c.RPC]++
				if counts[c.RPC] == 1 {
					firsts = append(firsts, c)
				}
			}
		}
		// A call that is made once tells more than a stream.
		slices.SortStableFunc(firsts, func(a, b *calls.Call) int { return counts[a.RPC] - counts[b.RPC] })
		for _, c := range firsts[:min(len(firsts), most)] {
			line := fmt.Sprintf("%s calls %s", peerName(c.Caller), c.RPC)
			if c.Caller != client {
				line += " on " + client.ID
			}
			found = append(found, clue{c.Stamp, line})
		}
	}
	holds := slices.DeleteFunc(slices.Clone(p.holds), func(h clue) bool { return h.at.Time < from })
	found = append(found, holds[:min(len(holds), most)]...)
	slices.SortStableFunc(found, func(a, b clue) int { return cmp.Compare(a.at.Time, b.at.Time) })
	for _, c := range found {
		lines = append(lines, when(c.at, "%s", c.text))
	}
	return lines
}
