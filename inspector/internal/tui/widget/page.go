package widget

import (
	"math"
	"strings"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
)

// Page is running text that wraps to its canvas and scrolls. It is filled
// anew for each frame, and keeps only its place between them.
type Page struct {
	entries           []entry
	top, rows, height int
}

// entry is a paragraph that hangs beside a label.
type entry struct {
	label, text Cell
	indent      int
}

// Entry adds a paragraph, indented, with a label in the margin.
func (p *Page) Entry(label string, indent int, labelStyle screen.Style, text string, style screen.Style) {
	p.entries = append(p.entries, entry{Cell{label, labelStyle}, Cell{text, style}, indent})
}

// Add adds a paragraph.
func (p *Page) Add(text string, style screen.Style) { p.Entry("", 0, 0, text, style) }

// Scroll moves the page by some lines.
func (p *Page) Scroll(by int) { p.top = max(min(p.top+by, p.rows-p.height), 0) }

// Rewind goes back to the top.
func (p *Page) Rewind() { p.top = 0 }

// Forward goes to the end, whatever the next Draw is given.
func (p *Page) Forward() { p.top = math.MaxInt32 }

// Keys returns the bindings that scroll.
func (p *Page) Keys() Keys { return scrollKeys(p.Scroll, p.height, p.rows) }

func (p *Page) lines(width int) []entry {
	var lines []entry
	for _, e := range p.entries {
		e.indent = min(e.indent, width/2)
		for _, line := range wrap(e.text.Text, width-e.indent) {
			lines = append(lines, entry{e.label, Cell{line, e.text.Style}, e.indent})
			e.label = Cell{}
		}
	}
	return lines
}

// Height returns the lines that what was added takes in a canvas so wide.
func (p *Page) Height(width int) int { return len(p.lines(width - 1)) }

// Draw draws what was added since the last Draw.
func (p *Page) Draw(c screen.Canvas) {
	lines := p.lines(c.W - 1)
	p.entries, p.rows, p.height = p.entries[:0], len(lines), c.H
	p.Scroll(0)
	c.OnMouse(func(m screen.Mouse) { p.Scroll(m.Wheel() * 3) })
	if len(lines) > c.H {
		scrollbar(c, p.top, len(lines))
	}
	for y, line := range lines[p.top:min(p.top+c.H, len(lines))] {
		c.Sub(0, y, line.indent-1, 1).Line(0, 0, line.label.Text, line.label.Style)
		c.Text(line.indent, y, line.text.Text, line.text.Style)
	}
}

// wrap bounds a paragraph, since a recorded value may be megabytes long.
func wrap(s string, width int) []string {
	const most = 16 << 10
	if len(s) > most {
		s = s[:most] + "…"
	}
	return text.Wrap(text.Escape(s), width)
}

// Notice says, in the middle of c, why there is nothing else to see there.
func Notice(c screen.Canvas, paragraphs ...string) {
	var lines []string
	for _, p := range paragraphs {
		lines = append(lines, wrap(p, min(c.W-2, 66))...)
	}
	for y, line := range lines {
		c.Text(max((c.W-screen.Width(line))/2, 0), max((c.H-len(lines))/2, 0)+y, line, screen.Plain)
	}
}

// Pane draws a rule with a title across the top of c, and returns the rest of
// c. Of a note's parts, which " · " divides, those that fit end the rule.
func Pane(c screen.Canvas, title, note string, focused bool) screen.Canvas {
	rule, body := c.Top(1)
	rule.Fill("─", screen.Faint)
	style := screen.Heading
	if focused {
		style = screen.Accent
	}
	end := rule.Text(1, 0, " "+screen.Fit(title, c.W-4)+" ", style)
	room := c.W - end - 4
	for screen.Width(note) > room && strings.Contains(note, " · ") {
		note = note[:strings.LastIndex(note, " · ")]
	}
	if note != "" && room >= min(screen.Width(note), 12) {
		rule.Sub(0, 0, c.W-1, 1).Right(0, " "+screen.Fit(note, room)+" ", screen.Faint)
	}
	return body
}
