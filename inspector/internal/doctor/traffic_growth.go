package doctor

import (
	"cmp"
	"fmt"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

const (
	minGrowthSends = 20
	growthFactor   = 5
	largeItem      = 1000 // bits
	// smallWrite is how many leaves a write may change, and still be small.
	smallWrite = 8
)

func trafficGrowth() *check {
	return &check{
		code: "traffic-growth", level: Warning, needs: []need{needSends},
		about: "Over 20 sends or more, one property's or RPC's size grew steadily to five times what it was, and past a kilobit, while each write " +
			"stayed small: the whole is sent for every change. Steadily means that it grew at ten of the sends, never by over half its size at once " +
			"beyond the first 200 bits, and never fell by over a fifth. A write is small if it changes up to eight values, or a fifth of them, or while " +
			"the sends are under 500 bits.",
		fix: "Send only what changed, or bound the collection: drop old entries, and stop resending what has been acknowledged.",
		fixes: fixes{
			"unreal":   "Use an FFastArraySerializer, which sends only the items that changed, or bound the collection.",
			"godot":    "A synchronized Array or Dictionary is sent whole. Send each change by RPC, make the entries nodes, or bound the collection.",
			"colyseus": "Keep the entries in an ArraySchema or MapSchema and change them in place, rather than replacing the whole or packing it into a string; or bound it.",
		},
		start: func(x exam) {
			g := &growths{exam: x, loose: map[delivery]*growth{}}
			x.On(g.send, event.KindSend)
			x.On(g.write, event.KindSet)
		},
	}
}

type growths struct {
	exam
	properties match.Notes[match.Property, growth]
	rpcs       byActor[delivery, growth]
	loose      map[delivery]*growth // calls with no actor
}

// growth is a run of sends that has not shrunk.
type growth struct {
	version      int64 // of the property, when it was last counted
	since        match.Stamp
	first, last  int64 // bits
	sends, rises int
	reported     bool
}

func (g *growths) send(e *event.Event, c *match.Change) {
	switch {
	case !e.Bits.OK:
	case c.Property != nil:
		// Clients are sent the same change, and a client that has just got the actor is sent all of it.
		if run := g.properties.Of(c.Property.Key); run.version != c.Property.Version && (c.Mirror.Copy.Has || !c.To.Reports(event.KindSpawn)) {
			run.version = c.Property.Version
			g.count(run, e, c.Actor, c.Property.Member, c.To)
		}
	case e.RPC != "":
		a, to := g.Actor(e.Actor), g.Peer(e.To)
		key, client := delivery{g.RPC(a, e.RPC), c.Peer, to}, cmp.Or(c.To, c.Peer)
		if a != nil {
			g.count(g.rpcs.of(a, key), e, a, key.rpc, client)
			return
		}
		g.loose[key] = cmp.Or(g.loose[key], &growth{})
		g.count(g.loose[key], e, nil, key.rpc, client)
	}
}

// write ends a run at a large write, whose send is large with reason.
func (g *growths) write(_ *event.Event, c *match.Change) {
	if c.Write == nil || c.Mirror != nil {
		return
	}
	run := g.properties.Get(c.Property.Key)
	if run == nil || run.last < largeItem/2 || !leaf.Container(c.Write.New) {
		return
	}
	changed, leaves := 0, 0
	leaf.Slack{}.Differences(c.Write.Old, c.Write.New, func(leaf.Path, event.Value, event.Value) bool {
		changed++
		return true
	})
	if changed <= smallWrite {
		return
	}
	leaf.Any(c.Property.Value(), func(event.Value) bool {
		leaves++
		return false
	})
	if 5*changed > leaves {
		run.sends = 0
	}
}

func (g *growths) count(run *growth, e *event.Event, a *match.Actor, member *match.Member, client *match.Peer) {
	bits := e.Bits.V
	if run.sends == 0 || 5*bits < 4*run.last || bits > run.last+max(run.last/2, largeItem/growthFactor) || bits <= run.first {
		*run = growth{version: run.version, since: g.Now, first: bits, last: bits, sends: 1}
		return
	}
	run.sends++
	if bits > run.last {
		run.last, run.rises = bits, run.rises+1
	}
	if run.reported || run.sends < minGrowthSends || run.rises < minGrowthSends/2 || bits < growthFactor*run.first || bits <= largeItem {
		return
	}
	run.reported = true
	o, now, found := about(run.since, a, member, client), g.Now, *run
	o.seen, o.describe = event.Some(now.Tick), func(t *tally) (string, []string) {
		message := fmt.Sprintf("Each send of %s was larger than before: from %s at tick %d to %s at tick %d, over %d sends.",
			t.subject(), text.Bits(float64(found.first)), t.at.Tick, text.Bits(float64(bits)), now.Tick, found.sends)
		if run.since == found.since && run.last > bits {
			message += " It went on to " + text.Bits(float64(run.last)) + "."
		}
		return message, []string{when(t.at, "a send of %d bits", found.first), when(now, "a send of %d bits", bits)}
	}
	g.report(o)
}
