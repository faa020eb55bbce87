package widget

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
)

// Prompt is a line of text being typed.
type Prompt struct {
	Label       string
	Placeholder string
	text        []rune
	cursor      int
}

// Text returns what has been typed.
func (p *Prompt) Text() string { return string(p.text) }

// SetText replaces the text and puts the cursor after it.
func (p *Prompt) SetText(s string) { p.text, p.cursor = []rune(s), utf8.RuneCountInString(s) }

// Press edits the text as a shell would.
func (p *Prompt) Press(key string) {
	erase := func(from int) { p.text, p.cursor = slices.Delete(p.text, from, p.cursor), from }
	switch key {
	case "left":
		p.cursor = max(p.cursor-1, 0)
	case "right":
		p.cursor = min(p.cursor+1, len(p.text))
	case "home", "ctrl-a":
		p.cursor = 0
	case "end", "ctrl-e":
		p.cursor = len(p.text)
	case "backspace":
		erase(max(p.cursor-1, 0))
	case "ctrl-u":
		erase(0)
	case "ctrl-w":
		before := strings.TrimRight(string(p.text[:p.cursor]), " ")
		erase(utf8.RuneCountInString(before[:strings.LastIndexByte(before, ' ')+1]))
	case "space":
		p.Press(" ")
	default:
		if r := []rune(key); len(r) == 1 {
			p.text = slices.Insert(p.text, p.cursor, r[0])
			p.cursor++
		}
	}
}

// Draw draws the label and the text, scrolled so that the cursor shows.
func (p *Prompt) Draw(c screen.Canvas) {
	_, c = c.Left(c.Text(0, 0, p.Label, screen.Accent))
	if len(p.text) == 0 {
		c.Line(2, 0, p.Placeholder, screen.Faint)
	}
	cursor := screen.Width(string(p.text[:p.cursor]))
	shift := max(cursor-c.W+1, 0)
	c.Text(-shift, 0, p.Text(), screen.Plain)
	c.Sub(cursor-shift, 0, 1, 1).Tint(screen.Selected)
}
