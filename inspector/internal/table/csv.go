package table

import (
	"strings"
	"unicode/utf8"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func (t *Writer[R]) appendCSVHeader(b []byte) []byte {
	for i, c := range t.columns {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, c.Name...)
	}
	return append(b, '\n')
}

func (t *Writer[R]) appendCSVRow(b []byte, row R) []byte {
	if t.rows == 1 {
		b = t.appendCSVHeader(b)
	}
	for i, c := range t.columns {
		if i > 0 {
			b = append(b, ',')
		}
		switch v := c.Cell(row).(type) {
		case nil:
		case string:
			b = appendField(b, defuse(text.Escape(v)))
		case event.Value:
			// As JSON, a string starts with a quote and only a number with a
			// sign, so no value is a formula.
			b = appendField(b, safeJSON(v))
		default:
			b = AppendJSON(b, v)
		}
	}
	return append(b, '\n')
}

// defuse puts an apostrophe before text that a spreadsheet would evaluate. A
// negative integer is an id, and stays as it is.
func defuse(s string) string {
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s)); !strings.ContainsRune("=+-@＝＋－＠", first) {
		return s
	}
	if digits, ok := strings.CutPrefix(s, "-"); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return s
	}
	return "'" + s
}

// appendField quotes semicolons too: some locales split cells on them.
func appendField(b []byte, s string) []byte {
	if !strings.ContainsAny(s, `",;`) {
		return append(b, s...)
	}
	b = append(b, '"')
	for i := range len(s) {
		if b = append(b, s[i]); s[i] == '"' {
			b = append(b, '"')
		}
	}
	return append(b, '"')
}
