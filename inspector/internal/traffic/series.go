package traffic

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Chart is traffic over time, in equal intervals.
type Chart struct {
	Start time.Duration // of the first interval, on the recording's clock
	Every time.Duration
	Lines []*Line // by client, Out before In
	// Total has the sum of the lines' bits, packets and losses, their worst
	// round trip, and the sum of their budgets.
	Total []Point
	// Classes has the bits of each row that [ByClass] would give, if the scan had actors.
	Classes map[string][]int64
	// Links has each client's round trip, queue, budget and saturation, even with no traffic.
	Links map[string][]Point
}

// Line is one client's traffic in one direction.
type Line struct {
	Client    string
	Direction Direction
	Points    []Point
	// KnowsLoss says that the sender reports fates, so that no Lost means no loss.
	KnowsLoss bool
}

// Point is one interval of a line.
type Point struct {
	Bits      int64
	Packets   int64
	Lost      int64              // packets that the sender gave up in this interval
	RTT       event.Opt[float64] // seconds: the worst in the interval, else the last reported
	Queue     event.Opt[float64] // unacknowledged reliable messages: likewise
	Budget    event.Opt[float64] // bits a second, last reported; only Out has one
	Saturated bool               // something was held or dropped for want of budget
}

// Rate returns p's bits a second.
func (c *Chart) Rate(p Point) float64 { return float64(p.Bits) / c.Every.Seconds() }

// Series divides q's span into at most n intervals, each a whole number of
// ticks long. Of q.Where it uses the terms that name only [ItemColumns].
func Series(ctx context.Context, r *replay.Reader, q Query, n int) (*Chart, error) {
	events := q.Span.Widen(r, openFor, openFor).Query()
	events.NoValues = true
	if q.Client != "" {
		events.Peers = []string{event.Server, q.Client}
	}
	p := match.NewPass(r, events)
	sums, err := Attach(ctx, p, q, false)
	if err != nil {
		return nil, err
	}
	chart := sums.Series(q.Direction, n)
	return chart, p.Run(ctx)
}

// Series plots one direction, or both, as the function Series does.
func (s *Sums) Series(way Direction, n int) *Chart {
	q, period := s.query(way), locate.Period(s.r)
	ticks, intervals := max(1, (q.Span.Duration()+period/2)/period), time.Duration(max(n, 1))
	every := (ticks + intervals - 1) / intervals * period
	p := &plotter{Chart: Chart{Start: q.Span.Start, Every: every, Classes: map[string][]int64{}}, pass: s.pass, q: q, lines: map[*link]*Line{}, lost: map[Route][]int64{}}
	p.Total = make([]Point, intervalOf(q.Span.Duration()-period/2, every)+1)
	s.visit(way, p.addLoad)
	s.pass.Need(match.Lives()...)
	s.pass.On(p.step, event.KindLost, event.KindLink, event.KindHold, event.KindRelease, event.KindDrop, event.KindLeave, event.KindDestroy, event.KindSpawn)
	s.pass.OnTick(func(tick int64) {
		if p.conditions == nil && (q.Span.Contains(tick) || tick > q.Span.To) {
			p.start()
		}
	})
	s.pass.OnFinish(p.sum)
	return &p.Chart
}

type plotter struct {
	Chart
	pass       *match.Pass
	q          Query
	lines      map[*link]*Line // these and Classes belong to the decoder's core until the pass finishes
	lost       map[Route][]int64
	conditions []condition // by peer; nil until the span begins
}

// condition is a client's link over time.
type condition struct {
	now       Point // its RTT, Queue and Budget
	saturated int   // holds in force
	points    []Point
}

func (p *plotter) index(t time.Duration) int {
	return int(min(intervalOf(t-p.Start, p.Every), int64(len(p.Total)-1)))
}

func (p *plotter) addLoad(l *load) {
	at, line := p.index(l.time), p.lines[l.link]
	if line == nil {
		line = &Line{Client: l.Client(), Direction: l.Direction(), Points: make([]Point, len(p.Total))}
		p.lines[l.link] = line
	}
	if l.real {
		line.Points[at].Packets++
	}
	var class string
	var layer []int64
	for i := range l.items {
		item := &l.items[i]
		if name := cmp.Or(item.Class(), bracketed(item.Kind)); name != class {
			if p.Classes[name] == nil {
				p.Classes[name] = make([]int64, len(p.Total))
			}
			class, layer = name, p.Classes[name]
		}
		line.Points[at].Bits += item.Bits.V
		layer[at] += item.Bits.V
	}
}

// start takes on the links and holds from before the span.
func (p *plotter) start() {
	p.conditions = make([]condition, len(p.pass.Peers()))
	for i, client := range p.pass.Peers() {
		p.conditions[i].measure(client)
		for _, a := range p.pass.Actors() {
			p.conditions[i].count(p.pass.Holds(a, client), client, 1)
		}
	}
}

func (c *condition) measure(client *match.Peer) {
	c.now = Point{}
	if client.Link != nil {
		c.now.RTT, c.now.Budget = client.Link.RTT, client.Link.Budget
		c.now.Queue = event.Opt[float64]{V: float64(client.Link.Queue.V), OK: client.Link.Queue.OK}
	}
}

func (c *condition) count(holds []replay.Hold, client *match.Peer, step int) {
	for _, h := range holds {
		if h.Reason == match.Saturated && (h.To == "" || h.To == client.ID) {
			c.saturated += step
		}
	}
}

// fill gives the present condition to every point before one.
func (c *condition) fill(until int) {
	for len(c.points) < until {
		c.points = append(c.points, Point{RTT: c.now.RTT, Queue: c.now.Queue, Budget: c.now.Budget, Saturated: c.saturated > 0})
	}
}

func (p *plotter) step(e *event.Event, change *match.Change) {
	if p.conditions == nil || !p.q.Span.Contains(e.Tick) {
		return
	}
	at, step := p.index(e.Time), -1
	if route := (Route{e.Peer, e.To}); e.Kind == event.KindLost && p.q.Selects(route) {
		if p.lost[route] == nil {
			p.lost[route] = make([]int64, len(p.Total))
		}
		p.lost[route][at]++
	} else if e.Kind == event.KindHold {
		step = 1
	}
	dropped := e.Kind == event.KindDrop && e.Reason == match.Saturated && change.Peer == p.pass.Server
	for i := range p.conditions {
		c, client := &p.conditions[i], p.pass.Peers()[i]
		if !dropped && e.Kind != event.KindLink && e.Kind != event.KindLeave && len(change.Holds) == 0 || e.To != "" && e.To != client.ID || change.To != nil && change.To != client {
			continue
		}
		// A point has the worst of its interval. One that begins with a new round trip has none of the old.
		c.fill(at)
		was := c.saturated > 0
		c.measure(client)
		c.count(change.Holds, client, step)
		c.fill(at + 1)
		point := &c.points[at]
		point.Queue = worst(point.Queue, c.now.Queue)
		point.RTT, point.Budget, point.Saturated = worst(point.RTT, c.now.RTT), cmp.Or(c.now.Budget, point.Budget), point.Saturated || was || dropped || c.saturated > 0
	}
}

func worst(a, b event.Opt[float64]) event.Opt[float64] {
	return event.Opt[float64]{V: max(a.V, b.V), OK: a.OK || b.OK}
}

func (p *plotter) sum() {
	for on, line := range p.lines {
		line.KnowsLoss = p.pass.Peer(on.From).Reports(event.KindAck, event.KindLost)
		for i, lost := range p.lost[on.Route] {
			line.Points[i].Lost = lost
		}
		p.Lines = append(p.Lines, line)
	}
	slices.SortFunc(p.Lines, func(a, b *Line) int {
		return cmp.Or(locate.CompareIDs(a.Client, b.Client), cmp.Compare(b.Direction, a.Direction))
	})
	p.Links = map[string][]Point{}
	for i, client := range p.pass.Peers() {
		var c condition
		if i < len(p.conditions) {
			c = p.conditions[i]
		}
		c.fill(len(p.Total))
		p.Links[client.ID] = c.points
	}
	for _, line := range p.Lines {
		link := p.Links[line.Client]
		for i := range line.Points {
			point, total := &line.Points[i], &p.Total[i]
			point.RTT = link[i].RTT
			if line.Direction == Out {
				point.Budget, point.Saturated = link[i].Budget, link[i].Saturated
			}
			total.Bits, total.Packets, total.Lost = total.Bits+point.Bits, total.Packets+point.Packets, total.Lost+point.Lost
			total.RTT, total.Saturated = worst(total.RTT, point.RTT), total.Saturated || point.Saturated
			total.Budget = event.Opt[float64]{V: total.Budget.V + point.Budget.V, OK: total.Budget.OK || point.Budget.OK}
		}
	}
}
