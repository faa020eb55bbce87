package table

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
)

// Format is a way of writing rows.
type Format uint8

// The formats.
const (
	FormatTable Format = iota
	FormatJSON
	FormatCSV
)

// ParseFormat reads "table", "json" or "csv". Empty means table.
func ParseFormat(name string) (Format, error) {
	switch strings.ToLower(name) {
	case "", "table":
		return FormatTable, nil
	case "json":
		return FormatJSON, nil
	case "csv":
		return FormatCSV, nil
	}
	return 0, fmt.Errorf("unknown format %q: use table, json or csv", name)
}

// Style is how rows are written.
type Style struct {
	Format Format
	Width  int // cells that a table should fit; 0 cuts nothing
}

// Writer streams rows in bounded memory. It does not keep a row.
type Writer[R any] struct {
	out     *bufio.Writer
	columns []Column[R]
	style   Style
	rows    int64
	line    []byte
	grid    *grid
}

// NewWriter returns a Writer. Nothing is complete until Close.
func NewWriter[R any](w io.Writer, style Style, columns []Column[R]) *Writer[R] {
	t := &Writer[R]{out: bufio.NewWriterSize(w, 32<<10), style: style}
	if style.Format != FormatTable {
		t.columns = columns
		return t
	}
	t.grid = &grid{out: t.out, width: style.Width}
	for _, c := range columns {
		if c.Show != Never {
			t.columns = append(t.columns, c)
			t.grid.columns = append(t.grid.columns, gridColumn{title: c.Heading(), kind: c.Type, show: c.Show})
		}
	}
	return t
}

// CountFrom makes the aligned table show column "t" as the time since origin,
// which can be typed back as a position. Call it before the first row.
func (t *Writer[R]) CountFrom(origin time.Duration) {
	for i, c := range t.columns {
		if t.grid == nil || c.Name != "t" {
			continue
		}
		t.grid.columns[i].title = "time"
		t.columns[i].Display = func(row R) string {
			if seconds, ok := c.Cell(row).(float64); ok {
				return Time.Format(seconds-InSeconds(origin)) + "s"
			}
			return Unknown
		}
	}
}

// Write adds a row.
func (t *Writer[R]) Write(row R) error {
	t.rows++
	switch t.style.Format {
	case FormatJSON:
		t.line = t.appendJSONRow(t.line[:0], row)
	case FormatCSV:
		t.line = t.appendCSVRow(t.line[:0], row)
	default:
		cells := make([]string, len(t.columns))
		for i, c := range t.columns {
			cells[i] = c.Text(row)
		}
		return t.grid.add(cells)
	}
	_, err := t.out.Write(t.line)
	return err
}

// Rows returns the number of rows written.
func (t *Writer[R]) Rows() int64 { return t.rows }

// Close ends the output and flushes it. It leaves the underlying writer open.
func (t *Writer[R]) Close() error {
	var end []byte
	switch {
	case t.grid != nil:
		if err := t.grid.flush(); err != nil {
			return err
		}
	case t.style.Format == FormatJSON && t.rows == 0:
		end = []byte("[]\n")
	case t.style.Format == FormatJSON:
		end = []byte("\n]\n")
	case t.rows == 0:
		end = t.appendCSVHeader(nil)
	}
	if _, err := t.out.Write(end); err != nil {
		return err
	}
	return t.out.Flush()
}
