package widget

import (
	"math"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
)

// Block returns the bar of so many eighths of a cell, from 1 to 8.
func Block(eighths int) string {
	const blocks = "▁▂▃▄▅▆▇█"
	i := 3 * (max(min(eighths, 8), 1) - 1)
	return blocks[i : i+3]
}

// Bar draws a bar up column x that takes a share of c's height. Anything
// above zero shows.
func Bar(c screen.Canvas, x int, share float64, style screen.Style) {
	if !(share > 0) {
		return
	}
	eighths := max(int(math.Round(min(share, 1)*float64(c.H*8))), 1)
	for y := c.H - 1; y >= 0 && eighths > 0; y, eighths = y-1, eighths-8 {
		c.Put(x, y, Block(eighths), style)
	}
}

// Meter returns a horizontal bar that takes a share of width cells.
func Meter(share float64, width int) string {
	bar := ""
	for i := 0; i < width && float64(i)+0.5 <= share*float64(width); i++ {
		bar += "■"
	}
	return bar
}

// Dots is a canvas drawn on with Braille dots, two across and four down a cell.
type Dots struct {
	canvas screen.Canvas
	cells  []byte
}

// NewDots returns an empty plot over c.
func NewDots(c screen.Canvas) Dots { return Dots{c, make([]byte, c.W*c.H)} }

// Dot draws a dot at a place measured in cells.
func (d Dots) Dot(x, y float64, style screen.Style) {
	if !(x >= 0 && y >= 0 && x < float64(d.canvas.W) && y < float64(d.canvas.H)) {
		return
	}
	cell := &d.cells[int(y)*d.canvas.W+int(x)]
	*cell |= [2][4]byte{{1, 2, 4, 64}, {8, 16, 32, 128}}[int(x*2)%2][int(y*4)%4]
	d.canvas.Put(int(x), int(y), string(0x2800+rune(*cell)), style)
}

// Line draws the part of a line that is in sight.
func (d Dots) Line(x0, y0, x1, y1 float64, style screen.Style) {
	dx, dy := x1-x0, y1-y0
	from, to := 0.0, 1.0
	clip := func(start, delta float64, size int) {
		if delta != 0 {
			a, b := -start/delta, (float64(size)-start)/delta
			from, to = max(from, min(a, b)), min(to, max(a, b))
		}
	}
	clip(x0, dx, d.canvas.W)
	clip(y0, dy, d.canvas.H)
	steps := math.Ceil(max(math.Abs(dx)*2, math.Abs(dy)*4, 1) * (to - from))
	if !(to >= from && steps <= float64(4*(d.canvas.W+d.canvas.H)+1)) {
		return // out of sight, or not a number
	}
	for i := 0.0; i <= steps; i++ {
		t := from + (to-from)*i/max(steps, 1)
		d.Dot(x0+dx*t, y0+dy*t, style)
	}
}
