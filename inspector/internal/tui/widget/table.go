package widget

import "github.com/repscope/repscope/inspector/internal/tui/screen"

// Column is a column of a table.
type Column struct {
	Title string
	Width int  // cells; the least, if it grows
	Grow  int  // its share of the spare cells
	Most  int  // if not 0, the cells past which it does not grow
	Right bool // aligned right, as numbers are
	Name  bool // holds qualified names, which lose their start rather than their end
	// Spare columns are left out when there is no room, the highest first.
	Spare int
}

// Cell is the content of one row in one column.
type Cell struct {
	Text  string
	Style screen.Style
}

// Table is a list with columns.
type Table struct {
	List
	// Sorted, if set, is called with the column whose title was clicked.
	Sorted func(column int)
}

// Draw draws the titles and the rows in sight. row returns a cell a column.
func (t *Table) Draw(c screen.Canvas, columns []Column, rows int, focused bool, row func(int) []Cell) {
	head, body := c.Top(1)
	room := c.W
	if rows > body.H {
		room-- // for the scrollbar
	}
	widths := Widths(columns, room)
	each := func(c screen.Canvas, do func(i int, c screen.Canvas)) {
		x := 0
		for i, w := range widths {
			if w > 0 {
				do(i, c.Sub(x, 0, w, 1))
				x += w + 1
			}
		}
	}
	each(head, func(i int, c screen.Canvas) {
		Column{Right: columns[i].Right}.draw(c, Cell{columns[i].Title, screen.Faint})
		if t.Sorted != nil {
			c.OnClick(func() { t.Sorted(i) })
		}
	})
	t.List.Draw(body, rows, focused, func(c screen.Canvas, n int) {
		cells := row(n)
		each(c, func(i int, c screen.Canvas) {
			if i < len(cells) {
				columns[i].draw(c, cells[i])
			}
		})
	})
}

func (col Column) draw(c screen.Canvas, cell Cell) {
	switch {
	case col.Right:
		c.Right(0, cell.Text, cell.Style)
	case col.Name:
		c.Text(0, 0, FitName(cell.Text, c.W), cell.Style)
	default:
		c.Line(0, 0, cell.Text, cell.Style)
	}
}

// Widths shares out room among columns. One that is left out gets 0.
func Widths(columns []Column, room int) []int {
	widths := make([]int, len(columns))
	room++ // the last column needs no gap
	for i, col := range columns {
		widths[i] = col.Width
		room -= col.Width + 1
	}
	for room < 0 {
		drop := -1
		for i, col := range columns {
			if widths[i] > 0 && col.Spare > 0 && (drop < 0 || col.Spare >= columns[drop].Spare) {
				drop = i
			}
		}
		if drop < 0 {
			break
		}
		room += widths[drop] + 1
		widths[drop] = 0
	}
	for grew := true; grew; {
		grew = false
		for i, col := range columns {
			n := min(col.Grow, room)
			if col.Most > 0 {
				n = min(n, col.Most-widths[i])
			}
			if widths[i] > 0 && n > 0 {
				widths[i], room, grew = widths[i]+n, room-n, true
			}
		}
	}
	return widths
}
