package traffic

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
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
	Budget    event.Opt[float64] // bits a second, last reported; only Out has one
	Saturated bool               // something was held or dropped for want of budget
}

// Rate returns p's bits a second.
func (c *Chart) Rate(p Point) float64 { return float64(p.Bits) / c.Every.Seconds() }

// Series divides q's span into at most n intervals, each a whole number of
// ticks long. Of q.Where it uses the terms that name only [ItemColumns].
func Series(ctx context.Context, r *replay.Reader, q Query, n int) (*Chart, error) {
	period, duration := locate.Period(r), q.Span.Duration()
	ticks := max(1, (duration+period/2)/period)
	intervals := time.Duration(max(n, 1))
	every := (ticks + intervals - 1) / intervals * period
	where, err := filter.Compile(q.ItemsOnly().Where, ItemColumns())
	if err != nil {
		return nil, err
	}
	info := r.Info()
	p := plotter{Chart: Chart{Start: q.Span.Start, Every: every}, info: info, lines: map[Route]*Line{}}
	p.Total = make([]Point, intervalOf(duration-period/2, every)+1)
	scan := scanner{r: r, q: q, where: where, packetsOnly: true, visit: p.addLoad}
	if err := scan.run(ctx); err != nil {
		return nil, err
	}
	if err := p.addConditions(ctx, r, q); err != nil {
		return nil, err
	}
	p.Lines = slices.SortedFunc(maps.Values(p.lines), func(a, b *Line) int {
		if order := locate.CompareIDs(a.Client, b.Client); order != 0 || a.Direction == b.Direction {
			return order
		} else if a.Direction == Out {
			return -1
		}
		return 1
	})
	p.sum()
	return &p.Chart, nil
}

type plotter struct {
	Chart
	info  replay.Info
	lines map[Route]*Line
}

func (p *plotter) index(t time.Duration) int {
	return int(min(intervalOf(t-p.Start, p.Every), int64(len(p.Total)-1)))
}

func (p *plotter) addLoad(l *load) error {
	line := p.lines[l.Route]
	if line == nil {
		line = &Line{
			Client: l.Client(), Direction: l.Direction(), Points: make([]Point, len(p.Total)),
			KnowsLoss: locate.Reports(p.info, l.From, event.KindAck, event.KindLost),
		}
		p.lines[l.Route] = line
	}
	point := &line.Points[p.index(l.time)]
	if l.real {
		point.Packets++
	}
	for i := range l.items {
		point.Bits += l.items[i].Bits.V
	}
	return nil
}

// condition is a client's link as last reported.
type condition struct {
	rtt, budget event.Opt[float64]
	holds       map[[2]string]bool // for saturation, by actor and property
	filled      int                // points before this have been given the values above
}

// addConditions reads from the start of the match, since a budget or a hold
// may have been reported only once.
func (p *plotter) addConditions(ctx context.Context, r *replay.Reader, q Query) error {
	query := q.Span.Query(event.KindLost, event.KindLink, event.KindHold, event.KindRelease, event.KindDrop, event.KindLeave, event.KindDestroy)
	query.From, query.NoValues = event.Opt[int64]{}, true
	conditions := map[string]*condition{}
	for _, line := range p.lines {
		conditions[line.Client] = &condition{holds: map[[2]string]bool{}}
	}
	if len(conditions) == 0 {
		return nil
	}
	for e, err := range r.Events(ctx, query) {
		if err != nil {
			return err
		}
		at := -1
		if q.Span.Contains(e.Tick) {
			at = p.index(e.Time)
		}
		switch client := e.Client + e.To; { // no kind has both
		case e.Kind == event.KindLost:
			if line := p.lines[Route{e.Peer, e.To}]; line != nil && at >= 0 {
				line.Points[at].Lost++
			}
		case e.Peer != event.Server && e.Kind != event.KindLink:
		case client == "":
			for client, c := range conditions {
				p.change(client, c, e, at)
			}
		case conditions[client] != nil:
			p.change(client, conditions[client], e, at)
		}
	}
	for client, c := range conditions {
		p.fill(client, c, len(p.Total))
	}
	return nil
}

// change applies e, which is in interval at, or before the chart if that is -1.
func (p *plotter) change(client string, c *condition, e *event.Event, at int) {
	p.fill(client, c, at)
	saturated := len(c.holds) > 0 || e.Reason == "saturated"
	switch key := [2]string{e.Actor, e.Prop}; e.Kind {
	case event.KindLink:
		if e.RTT.OK {
			c.rtt = e.RTT
		}
		if e.Budget.OK {
			c.budget = e.Budget
		}
	case event.KindHold:
		if e.Reason == "saturated" {
			c.holds[key] = true
		}
	case event.KindRelease:
		if e.Reason == "" || e.Reason == "saturated" {
			delete(c.holds, key)
		}
	case event.KindDestroy:
		maps.DeleteFunc(c.holds, func(key [2]string, _ bool) bool { return key[0] == e.Actor })
	case event.KindLeave:
		clear(c.holds)
		c.rtt, c.budget = event.Opt[float64]{}, event.Opt[float64]{}
	}
	if at >= 0 {
		p.mark(client, c, at, saturated)
	}
}

func (p *plotter) fill(client string, c *condition, until int) {
	for ; c.filled < until; c.filled++ {
		p.mark(client, c, c.filled, len(c.holds) > 0)
	}
}

func (p *plotter) mark(client string, c *condition, at int, saturated bool) {
	if line := p.lines[Route{client, event.Server}]; line != nil {
		line.Points[at].RTT = worst(line.Points[at].RTT, c.rtt)
	}
	if line := p.lines[Route{event.Server, client}]; line != nil {
		point := &line.Points[at]
		point.RTT, point.Saturated = worst(point.RTT, c.rtt), point.Saturated || saturated
		if c.budget.OK {
			point.Budget = c.budget
		}
	}
}

func worst(a, b event.Opt[float64]) event.Opt[float64] {
	return event.Opt[float64]{V: max(a.V, b.V), OK: a.OK || b.OK}
}

func (p *plotter) sum() {
	for _, line := range p.Lines {
		for i, point := range line.Points {
			total := &p.Total[i]
			total.Bits += point.Bits
			total.Packets += point.Packets
			total.Lost += point.Lost
			total.RTT = worst(total.RTT, point.RTT)
			total.Saturated = total.Saturated || point.Saturated
			if point.Budget.OK {
				total.Budget = event.Some(total.Budget.V + point.Budget.V)
			}
		}
	}
}
