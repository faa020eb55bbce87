package widget

import "github.com/repscope/repscope/inspector/internal/tui/screen"

// List is a cursor over rows, and the scrolling that keeps it in sight.
type List struct {
	Cursor int
	// Moved, if set, is called when the user moves the cursor.
	Moved func(row int)
	// Clicked, if set, is called on a click, with whether the row had the cursor.
	Clicked func(again bool)

	top, rows, height int // as last drawn
}

// Resize tells l how many rows there are.
func (l *List) Resize(rows int) {
	l.rows = rows
	l.Cursor = max(min(l.Cursor, rows-1), 0)
}

// Move moves the cursor by some rows.
func (l *List) Move(by int) {
	if l.rows == 0 {
		return
	}
	l.Cursor = max(min(l.Cursor+by, l.rows-1), 0)
	if l.Moved != nil {
		l.Moved(l.Cursor)
	}
}

// RowAt returns the row that was last drawn so far down the list.
func (l *List) RowAt(y int) int { return l.top + y }

// Mark returns what begins a row: a sign for the cursor, which shows even
// where attributes do not.
func (l *List) Mark(row int) string {
	if row == l.Cursor {
		return "›"
	}
	return " "
}

// Keys returns the bindings that move the cursor.
func (l *List) Keys() Keys { return scrollKeys(l.Move, l.height, l.rows) }

func scrollKeys(move func(by int), page, all int) Keys {
	return Keys{
		{Keys: "up down k j", Label: "↑↓", Help: "move; also k j", Do: func(i int) { move(Sign(i)) }},
		{Keys: "pgup pgdn", Label: "PgUp PgDn", Help: "a page up, down", Do: func(i int) { move(Sign(i) * max(page-1, 1)) }},
		{Keys: "g G", Label: "g G", Help: "first row, last row", Do: func(i int) { move(Sign(i) * all) }},
	}
}

// Draw draws the rows in sight. The cursor is a bar when the list has the
// focus, and underlined when not.
func (l *List) Draw(c screen.Canvas, rows int, focused bool, draw func(c screen.Canvas, row int)) {
	l.Resize(rows)
	l.height = c.H
	if l.Cursor < l.top-1 || l.Cursor > l.top+c.H { // it jumped
		l.top = l.Cursor - c.H/2
	}
	l.top = max(min(l.top, l.Cursor, rows-c.H), l.Cursor-c.H+1, 0)
	top := l.top
	c.OnMouse(func(m screen.Mouse) {
		if m.Action != screen.Press {
			l.Move(m.Wheel() * 3)
		} else if row := top + m.Y; row < rows {
			again := row == l.Cursor
			l.Move(row - l.Cursor)
			if l.Clicked != nil {
				l.Clicked(again)
			}
		}
	})
	body := c
	if rows > c.H {
		body = scrollbar(c, top, rows)
	}
	for y := range min(c.H, rows-top) {
		row := body.Row(y)
		draw(row, top+y)
		if top+y == l.Cursor && focused {
			row.Tint(screen.Selected)
		} else if top+y == l.Cursor {
			row.Tint(screen.Underline | screen.Bold)
		}
	}
}

// scrollbar draws a thumb in c's last column and returns the rest.
func scrollbar(c screen.Canvas, top, rows int) screen.Canvas {
	body, bar := c.Left(c.W - 1)
	size := max(c.H*c.H/rows, 1)
	bar.Sub(0, top*(c.H-size)/max(rows-c.H, 1), 1, size).Fill("┃", screen.Faint)
	return body
}
