package table

import (
	"bufio"
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

// Unknown is how a table shows a null.
const Unknown = "-"

const (
	pageRows   = 2000    // rows measured before any is written
	pageBytes  = 4 << 20 // or fewer, if their text reaches this
	gutter     = 2
	minWidth   = 12 // a text column is never cut below this
	roomyWidth = 24 // nor below this while an IfRoom column could go instead
	maxPadding = 72 // one long cell must not push every other row apart
	indent     = "    "
)

// Heading returns the column's title for people.
func (c Column[R]) Heading() string { return cmp.Or(c.Title, c.Name) }

// Text returns row's cell as people read it, escaped. A null is [Unknown].
func (c Column[R]) Text(row R) string {
	if c.Display != nil {
		return text.Escape(c.Display(row))
	}
	switch v := c.Cell(row).(type) {
	case string:
		return text.Escape(v)
	case event.Value:
		return text.Escape(v.String())
	case bool:
		return strconv.FormatBool(v)
	case int64:
		if c.Type == Integer {
			return strconv.FormatInt(v, 10)
		}
		if c.Type == Count {
			return text.Count(v)
		}
		return c.Type.Format(float64(v))
	case float64:
		return c.Type.Format(v)
	}
	return Unknown
}

// Format writes a number of this type for people.
func (t Type) Format(f float64) string {
	switch t {
	case Time:
		return strconv.FormatFloat(f, 'f', 3, 64)
	case Seconds:
		return text.Seconds(f)
	case Share:
		return text.Percent(f)
	case BitRate:
		return text.BitRate(f)
	}
	return text.Number(f)
}

// grid aligns rows a page at a time. Columns only widen from page to page, and
// the heading is repeated when they do.
type grid struct {
	line    []byte // scratch
	out     *bufio.Writer
	width   int
	columns []gridColumn
	page    [][]string
	bytes   int
	widths  []int // of the last page written; 0 for a column left out
}

type gridColumn struct {
	title   string
	kind    Type
	show    Visibility
	natural int  // cells of the widest text so far
	used    bool // a cell was not null
}

func (c gridColumn) elastic() bool { return c.kind == Text || c.kind == Name || c.kind == JSON }

func (g *grid) add(cells []string) error {
	for i, cell := range cells {
		c := &g.columns[i]
		c.natural = max(c.natural, text.Width(cell))
		c.used = c.used || cell != Unknown && cell != ""
		g.bytes += len(cell)
	}
	g.page = append(g.page, cells)
	if len(g.page) < pageRows && g.bytes < pageBytes {
		return nil
	}
	return g.flush()
}

func (g *grid) flush() error {
	if widths := g.layout(); !slices.Equal(widths, g.widths) {
		g.widths = widths
		titles := make([]string, len(g.columns))
		for i, c := range g.columns {
			if c.kind != Prose {
				titles[i] = c.title
			}
		}
		g.page = slices.Insert(g.page, 0, titles)
	}
	for _, cells := range g.page {
		if _, err := g.out.Write(g.render(cells)); err != nil {
			return err
		}
	}
	g.page, g.bytes = g.page[:0], 0
	return nil
}

// layout gives each column its width: natural if there is room, else optional
// columns go and the widest text columns are cut.
func (g *grid) layout() []int {
	widths := make([]int, len(g.columns))
	for i, c := range g.columns {
		if c.kind != Prose && (c.used || c.show == Always) {
			widths[i] = max(c.natural, text.Width(c.title))
		}
	}
	total := func(limit int) int {
		sum := -gutter
		for i, w := range widths {
			if w > 0 {
				sum += gutter + g.columns[i].cut(w, limit)
			}
		}
		return sum
	}
	limit := maxPadding
	if g.width > 0 {
		for i := len(widths) - 1; i >= 0 && total(roomyWidth) > g.width; i-- {
			if g.columns[i].show == IfRoom {
				widths[i] = 0
			}
		}
		for limit = g.width; limit > minWidth && total(limit) > g.width; {
			limit--
		}
	}
	for i, w := range widths {
		widths[i] = g.columns[i].cut(w, limit)
	}
	return widths
}

func (c gridColumn) cut(width, limit int) int {
	if !c.elastic() {
		return width
	}
	return min(width, max(limit, text.Width(c.title)))
}

func (g *grid) render(cells []string) []byte {
	line, below := g.line[:0], ""
	owed := 0 // spaces, written only if something follows
	for i, cell := range cells {
		c, width := g.columns[i], g.widths[i]
		switch {
		case c.kind == Prose && cell != Unknown && cell != "":
			for _, part := range text.Wrap(cell, g.width-len(indent)) {
				below += indent + part + "\n"
			}
			continue
		case width == 0:
			continue
		case c.kind.Numeric() || g.width == 0:
		case c.kind == Name:
			cell = text.Shorten(cell, width)
		default:
			cell = text.Truncate(cell, width)
		}
		spare := max(width-text.Width(cell), 0)
		if c.kind.Numeric() {
			owed, spare = owed+spare, 0
		}
		for ; owed > 0; owed-- {
			line = append(line, ' ')
		}
		line, owed = append(line, cell...), spare+gutter
	}
	g.line = append(append(bytes.TrimRight(line, " "), '\n'), below...)
	return g.line
}
