package table

import (
	"io"
	"strings"

	"github.com/repscope/repscope/inspector/internal/text"
)

// WriteRecord writes one row for people, a column to a line, wrapped to width.
func WriteRecord[R any](w io.Writer, width int, columns []Column[R], row R) error {
	margin := 0
	for _, c := range columns {
		margin = max(margin, len(c.Heading())+gutter)
	}
	var b strings.Builder
	for _, c := range columns {
		if c.Show == Never || c.Show != Always && c.Cell(row) == nil {
			continue
		}
		heading := c.Heading()
		for _, line := range text.Wrap(c.Text(row), width-margin) {
			b.WriteString(text.Pad(heading, margin) + line + "\n")
			heading = ""
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
