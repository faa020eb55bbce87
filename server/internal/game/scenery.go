package game

import (
	"fmt"
	"math"
	"strings"

	"github.com/repscope/repscope/server/internal/replica"
	"github.com/repscope/repscope/server/internal/space"
)

// newLamps lines the yard with actors that each change seldom: the values that stay wrong if a lost packet is not repaired.
func newLamps(g *Game) {
	const count, period = 32, 4.0
	class := g.world.NewClass("Lamp", replica.Plain)
	class.UpdateHz = 10
	position := class.Position()
	brightness := replica.NewProp(class, "Brightness", replica.Int(), 100)
	g.hooks.begin = append(g.hooks.begin, func() {
		for i := range count {
			x, y := (float64(i/2)/(count/2-1)*2-1)*(halfWidth-125), float64(i%2*2-1)*(halfHeight-60)
			a := g.spawnAt(class, position, at(math.Round(x), y))
			flicker := func() { brightness.Set(a, (brightness.Get(a)+1+g.random.IntN(99))%100) }
			a.After(period*float64(i+1)/count, func() {
				flicker()
				every(a, period, flicker)
			})
		}
	})
}

// newSentry adds an actor with a cull distance short enough to matter in the yard.
func newSentry(g *Game) {
	const cull = 1500
	class := g.world.NewClass("Sentry", replica.Plain)
	class.CullDistance = cull
	position := class.Position()
	place := func() space.Vec { return at(1800*math.Cos(g.world.Now.Seconds()/5), 1350) }
	if g.Has(CullEdge) {
		class.RelevantTimeout = 0
		place = func() space.Vec {
			var ward space.Vec
			if len(g.pawns) > int(g.ListenServer) {
				ward = g.pawns[int(g.ListenServer)].Location()
			}
			return ward.Add(at(cull+150*math.Sin(2*math.Pi*g.world.Now.Seconds()/1.2), 0))
		}
	}
	if g.server == nil {
		return
	}
	var a *replica.Actor
	g.hooks.begin = append(g.hooks.begin, func() { a = g.spawnAt(class, position, place()) })
	g.hooks.tick = append(g.hooks.tick, func() {
		p := place()
		position.Set(a, at(math.Round(p.X), math.Round(p.Y)))
	})
}

// newBillboards is the saturate fault: scrolling text, replicated whole at every step and ahead of everything else.
func newBillboards(g *Game) {
	const letters, delay, most = 240, 2, 2000
	class := g.world.NewClass("Billboard", replica.Plain)
	class.Priority, class.Relevancy = 10_000, replica.Always
	text := replica.NewProp(class, "Text", replica.Text(), "")
	if g.server == nil {
		return
	}
	var boards []*replica.Actor
	g.hooks.begin = append(g.hooks.begin, func() {
		g.match.After(delay, func() {
			fill := g.Engine.Budget / min(g.Engine.TickRate, class.UpdateHz) / letters
			for range int(min(fill*1.2+2, most)) {
				boards = append(boards, g.server.Spawn(class, "", nil))
			}
		})
	})
	g.hooks.tick = append(g.hooks.tick, func() {
		line := strings.Repeat(fmt.Sprintf("%11.3f ", g.world.Now.Seconds()), letters/12)
		for _, a := range boards {
			text.Set(a, line)
		}
	})
}

// crowdPoint returns a random place in a field so large that a viewer has about a tenth of it in range.
func (g *Game) crowdPoint() space.Vec {
	side := 5 * g.Engine.CullDistance
	return at(math.Round((g.random.Float64()-0.5)*side), math.Round((g.random.Float64()-0.5)*side))
}

// newCrowd is the load test: many actors, of which a twentieth change each second.
func newCrowd(g *Game) {
	class := g.world.NewClass("Crate", replica.Plain)
	position := class.Position()
	stock := replica.NewProp(class, "Stock", replica.Int(), 0)
	if g.server == nil {
		return
	}
	var crates []*replica.Actor
	var owed float64
	g.hooks.begin = append(g.hooks.begin, func() {
		for range int(g.CrowdSize) {
			crates = append(crates, g.spawnAt(class, position, g.crowdPoint()))
		}
	})
	g.hooks.tick = append(g.hooks.tick, func() {
		for owed += g.CrowdSize / 20 * g.world.Delta; owed >= 1; owed-- {
			a := crates[g.random.IntN(len(crates))]
			stock.Set(a, stock.Get(a)+1)
		}
	})
}
