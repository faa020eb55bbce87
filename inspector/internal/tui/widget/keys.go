// Package widget holds the parts that the inspector's views are made of: the
// key table, lists, tables, the prompt and charts. None of them does I/O.
package widget

import (
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
)

// Binding is one line of the key table, which feeds dispatch, the footer and
// the help alike.
type Binding struct {
	Keys  string // as screen.Input names them, between spaces
	Label string // how the keys are written for people
	Hint  string // a word or two for the footer; empty to leave it out
	Help  string // empty to leave it out of the help
	// Do gets the position in Keys of the key pressed.
	Do func(which int)
}

// Keys is a key table. The first binding of a key wins.
type Keys []Binding

// Press runs key's binding, and reports whether there is one.
func (k Keys) Press(key string) bool {
	for _, b := range k {
		if i := slices.Index(strings.Fields(b.Keys), key); i >= 0 {
			b.Do(i)
			return true
		}
	}
	return false
}

// Sign is the direction of a pair of keys: -1 for the first, 1 for the second.
func Sign(which int) int { return which%2*2 - 1 }

// Footer draws the hints that fit. Those of pinned are kept first, on the right.
func (k Keys) Footer(c screen.Canvas, pinned Keys) {
	width := 0
	for _, b := range pinned {
		width += b.width()
	}
	left, right := c.Left(c.W - width + 2)
	k.hints(left.Sub(0, 0, left.W-2, 1))
	pinned.hints(right)
}

func (b Binding) width() int { return screen.Width(b.Label) + 1 + screen.Width(b.Hint) + 2 }

func (k Keys) hints(c screen.Canvas) {
	x := 0
	for _, b := range k {
		if b.Hint == "" || x+b.width()-2 > c.W {
			continue
		}
		c.Sub(x, 0, b.width()-2, 1).OnClick(func() { b.Do(0) })
		c.Text(c.Text(x, 0, b.Label, screen.Accent)+1, 0, b.Hint, screen.Plain)
		x += b.width()
	}
}

// KeyColumn is the width of the keys in the help.
const KeyColumn = 10

// Help adds the table to a page.
func (k Keys) Help(p *Page) {
	for _, b := range k {
		if b.Help != "" {
			p.Entry(b.Label, KeyColumn, screen.Accent, b.Help, screen.Plain)
		}
	}
}
