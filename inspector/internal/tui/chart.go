package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
	"github.com/repscope/repscope/replay"
)

// gutter is the columns left of a chart, for its scale.
const gutter = 7

type chartKey struct {
	trafficKey
	columns int
}

// plot is traffic reduced to a value a column.
type plot struct {
	axis      widget.Axis
	columns   []plotColumn
	knowsLoss bool
}

type plotColumn struct {
	traffic.Point
	rate float64 // bits a second
}

func readPlot(ctx context.Context, r *replay.Reader, q traffic.Query, columns int) (plot, error) {
	chart, err := traffic.Series(ctx, r, q, columns)
	if err != nil {
		return plot{}, err
	}
	p := plot{axis: widget.Axis{Span: widget.Span{From: q.Span.From, To: q.Span.To}, Columns: columns}}
	p.knowsLoss = slices.ContainsFunc(chart.Lines, func(l *traffic.Line) bool { return l.KnowsLoss })
	// The series is even in time and the axis in ticks. Where a column covers
	// several intervals it shows the busiest.
	interval := func(x int) int {
		if x == columns {
			return len(chart.Total)
		}
		return min(int((r.TimeOf(p.axis.First(x))-chart.Start+time.Microsecond)/chart.Every), len(chart.Total)-1)
	}
	for x, from := 0, 0; x < columns; x++ {
		to := interval(x + 1)
		var column plotColumn
		for _, point := range chart.Total[from:max(to, from+1)] {
			lost, saturated := max(column.Lost, point.Lost), column.Saturated || point.Saturated
			if point.Bits >= column.Bits {
				column = plotColumn{point, chart.Rate(point)}
			}
			column.Lost, column.Saturated = lost, saturated
		}
		p.columns, from = append(p.columns, column), max(min(to, len(chart.Total)-1), 0)
	}
	return p, nil
}

func (v *bandwidthView) drawChart(c screen.Canvas, of trafficKey) {
	v.axis = widget.Axis{Span: v.window.track(&v.playhead), Columns: max(c.W-gutter, 1)}
	key := chartKey{of, v.axis.Columns}
	key.scope = scope{}
	if v.window.ticks != 0 {
		key.scope = scope{v.axis.Span, true}
	}
	answered := v.chart.ask(&v.work, slow, key, func(ctx context.Context) (plot, error) {
		q := key.query(v.app)
		q.Span.Progress = v.chart.reached
		return readPlot(ctx, v.reader, q, key.columns)
	})
	p, note := v.chart.value, "reading…"
	if answered && v.chart.err == nil {
		note = p.describe(v.tick)
	}
	c = widget.Pane(c, routeTitle(of.direction, of.client), note, false)
	if v.chart.waiting(c, answered || len(p.columns) > 0) {
		return
	}
	c, ruler := c.Bottom(1)
	_, ruler = ruler.Left(gutter)
	v.drawRuler(ruler, p.axis)
	scale, bars := p.drawStrips(c).Left(gutter)
	p.drawBars(scale, bars, v.span())
	if x := p.axis.Column(v.tick); p.axis.Has(v.tick) {
		for y := range bars.H {
			if bars.Blank(x, y) {
				bars.Put(x, y, "│", screen.Warning)
			}
		}
	}
	pointer := func(m screen.Mouse) {
		switch m.Action {
		case screen.Press:
			v.anchor = p.axis.First(m.X)
			v.seek(v.anchor)
		case screen.Drag:
			if p.axis.Last(m.X) >= v.anchor {
				v.selectRange(v.anchor, p.axis.Last(m.X))
			} else {
				v.selectRange(p.axis.First(m.X), v.anchor)
			}
		default:
			v.zoom(v.tick, -m.Wheel())
		}
	}
	c.Sub(gutter, 0, c.W, c.H).OnMouse(pointer)
	ruler.OnMouse(pointer)
}

// describe gives the figures of the column that holds tick.
func (p plot) describe(tick int64) string {
	column := p.columns[min(p.axis.Column(tick), len(p.columns)-1)]
	facts := []string{text.BitRate(column.rate)}
	if column.Budget.OK {
		facts[0] += " of " + text.BitRate(column.Budget.V)
	}
	if column.RTT.OK {
		facts = append(facts, "rtt "+text.Seconds(column.RTT.V))
	}
	if p.knowsLoss {
		facts = append(facts, text.Count(column.Lost)+" lost")
	}
	return strings.Join(facts, " · ")
}

// drawBars dims what lies outside the range. The budget is drawn when traffic
// comes near enough for the two to share a scale.
func (p plot) drawBars(scale, c screen.Canvas, within widget.Span) {
	var top, budget float64
	for _, column := range p.columns {
		top, budget = max(top, column.rate), max(budget, column.Budget.V)
	}
	if budget <= 3*top {
		top = max(top, budget)
	}
	if top == 0 {
		widget.Notice(c, "No traffic here.")
		return
	}
	scale, _ = scale.Left(gutter - 1)
	scale.Right(scale.H-1, "bit/s", screen.Faint)
	scale.Right(0, widget.Amount(top), screen.Faint)
	for x, column := range p.columns {
		style := screen.Server
		if column.Saturated {
			style = screen.Red
		}
		if p.axis.Last(x) < within.From || p.axis.First(x) > within.To {
			style = screen.Faint
		}
		if b := column.Budget; b.OK && b.V <= top {
			c.Put(x, c.H-1-min(int(b.V/top*float64(c.H)), c.H-1), "╌", screen.Yellow)
		}
		widget.Bar(c, x, column.rate/top, style)
	}
}

// drawStrips draws loss, round trip and saturation under the bars, and returns
// what is left for those.
func (p plot) drawStrips(c screen.Canvas) screen.Canvas {
	var missing []string
	strip := func(label string, style screen.Style, value func(plotColumn) float64) {
		var top float64
		for _, column := range p.columns {
			top = max(top, value(column))
		}
		if c.H < 3 {
			return
		}
		var row screen.Canvas
		c, row = c.Bottom(1)
		row.Sub(0, 0, gutter-1, 1).Right(0, label, screen.Faint)
		_, row = row.Left(gutter)
		row.Fill("·", screen.Faint)
		for x, column := range p.columns {
			widget.Bar(row, x, value(column)/top, style)
		}
	}
	if slices.ContainsFunc(p.columns, func(c plotColumn) bool { return c.Saturated }) {
		strip("full", screen.Red, func(c plotColumn) float64 { return map[bool]float64{true: 1}[c.Saturated] })
	}
	if slices.ContainsFunc(p.columns, func(c plotColumn) bool { return c.RTT.OK }) {
		strip("rtt", screen.Green, func(c plotColumn) float64 { return c.RTT.V })
	} else {
		missing = append(missing, "round trip and budget need link events")
	}
	if p.knowsLoss {
		strip("lost", screen.Red, func(c plotColumn) float64 { return float64(c.Lost) })
	} else {
		missing = append(missing, "loss needs ack or lost events")
	}
	if len(missing) > 0 && c.H > 3 {
		var row screen.Canvas
		c, row = c.Bottom(1)
		row.Line(gutter, 0, sentences(missing), screen.Faint)
	}
	return c
}
