package diff

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/repscope/repscope/inspector/internal/fixture"
)

// roughGame writes a script in which anything may happen to a few actors: gaps, holds, changes
// of owner, clients that come and go, writes in parts, removals, and clients' own writes.
type roughGame struct {
	*rand.Rand
	lines, arrivals []string
	now             float64
	step, seq       int
	alive           map[int]bool
	owner           map[int]string
	held            map[string]bool // by actor and client
	away            map[string]bool
}

const roughClass = `{"aim":{"predicted":true},"ammo":{"cond":"owner-only"},"mp":{"default":0},"pos":{"authority":"owner"}}`

// roughMatch has 5 ticks a second.
func roughMatch(rng *rand.Rand, seconds int) string {
	g := roughGame{Rand: rng, alive: map[int]bool{}, owner: map[int]string{}, held: map[string]bool{}, away: map[string]bool{}}
	g.server("tick t=0; class class=Pawn props=%s; join client=ana; join client=bo", roughClass)
	for g.step = 1; g.step < seconds*5; g.step++ {
		g.now = float64(g.step) / 5
		g.server("tick")
		for range g.IntN(3) {
			g.act(g.IntN(4), g.pick("ana", "bo"), g.pick("hp", "aim", "ammo", "mp", "pos", "bag"))
		}
		g.client("ana", "mark text=on")
		g.client("bo", "mark text=on")
		g.lines, g.arrivals = append(g.lines, g.arrivals...), nil
	}
	return fixture.Script(strings.Join(g.lines, "\n"))
}

func (g *roughGame) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g *roughGame) server(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf("%g ", g.now)+fmt.Sprintf(format, args...))
}

func (g *roughGame) client(id, format string, args ...any) {
	g.arrivals = append(g.arrivals, fmt.Sprintf("%.1f @%s ", g.now+0.1, id)+fmt.Sprintf(format, args...))
}

// deliver sends an item to each client that may have it. One in so many is not sent, and as many are lost.
func (g *roughGame) deliver(actor int, prop, item, arrival string, odds int) {
	for _, c := range []string{"ana", "bo"} {
		owns := g.owner[actor] == c
		if g.away[c] || g.held[fmt.Sprint(actor, c)] || prop == "ammo" && !owns || prop == "pos" && owns || g.IntN(odds) == 0 {
			continue
		}
		g.seq++
		if g.server("packet to=%s seq=%d bits=9; send #%d%s to=%[1]s", c, g.seq, actor, item); g.IntN(odds) == 0 {
			g.server("lost to=%s seq=%d", c, g.seq)
		} else {
			g.client(c, "recv from=server seq=%d; %s", g.seq, arrival)
		}
	}
}

func (g *roughGame) act(actor int, c, prop string) {
	write := fmt.Sprintf("#%d.%s=%d", actor, prop, g.step)
	if prop == "bag" {
		write += fmt.Sprintf(` path=[%q]`, g.pick("a", "b"))
	}
	key := fmt.Sprint(actor, c)
	switch n := g.IntN(200); {
	case !g.alive[actor]:
		g.alive[actor] = true
		g.server("spawn #%d class=Pawn", actor)
		g.deliver(actor, "", " what=spawn", fmt.Sprintf("spawn #%d", actor), 50)
	case n < 3:
		g.server("destroy #%d", actor)
		g.alive[actor], g.owner[actor], g.held[fmt.Sprint(actor, "ana")], g.held[fmt.Sprint(actor, "bo")] = false, "", false, false
		g.deliver(actor, "", " what=destroy", fmt.Sprintf("destroy #%d", actor), 10)
	case n < 30 && g.away[c]:
		g.away[c] = false
		g.server("join client=%s", c)
	case n < 4:
		g.away[c] = true
		g.server("leave client=%s", c)
	case n < 5:
		g.server("gap")
	case n < 6:
		g.client(c, "gap")
	case n < 7:
		g.client(c, "destroy #%d", actor)
	case n < 30 && g.held[key]:
		g.held[key] = false
		g.server("release #%d to=%s", actor, c)
	case n < 14:
		g.held[key] = true
		g.server("hold #%d to=%s reason=%s", actor, c, g.pick("irrelevant", "dormant", "saturated"))
	case n < 22:
		g.owner[actor] = c
		g.server("owner #%d client=%s", actor, c)
	case n < 26:
		g.server("unset #%d.%s", actor, prop)
		g.deliver(actor, prop, "."+prop, fmt.Sprintf("unset #%d.%s applied=true", actor, prop), 10)
	case n < 36:
		g.client(c, "%s #%d.%s=-%d", g.pick("set", "set", "apply"), actor, prop, g.step)
	case prop == "pos" && g.owner[actor] != "":
		g.lines = append(g.lines, fmt.Sprintf("%g @%s set %s", g.now, g.owner[actor], write))
		fallthrough
	default:
		g.server("set %s", write)
		g.deliver(actor, prop, "."+prop, "apply "+write, 10)
	}
}
