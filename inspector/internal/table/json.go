package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

func (t *Writer[R]) appendJSONRow(b []byte, row R) []byte {
	if t.rows == 1 {
		b = append(b, "[\n{"...)
	} else {
		b = append(b, ",\n{"...)
	}
	for i, c := range t.columns {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, '"'), c.Name...), '"', ':')
		b = AppendJSON(b, c.Cell(row))
	}
	return append(b, '}')
}

// AppendJSON appends a cell, as [Column.Cell] returns it, as JSON that is also
// safe on a terminal.
func AppendJSON(b []byte, cell any) []byte {
	switch v := cell.(type) {
	case bool:
		return strconv.AppendBool(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return strconv.AppendFloat(b, v, 'f', -1, 64)
		}
	case string:
		return append(b, safeJSON(event.String(v))...)
	case event.Value:
		return append(b, safeJSON(v)...)
	}
	return append(b, "null"...)
}

// safeJSON returns v as JSON, with the controls escaped that JSON allows raw. They
// can only stand inside strings, so replacing them keeps the value.
func safeJSON(v event.Value) string {
	s := v.String()
	unsafe := func(r rune) bool { return r >= utf8.RuneSelf && text.Unsafe(r) }
	if utf8.RuneCountInString(s) == len(s) || !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b []byte
	for _, r := range s {
		if unsafe(r) {
			b = fmt.Appendf(b, `\u%04x`, r)
		} else {
			b = utf8.AppendRune(b, r)
		}
	}
	return string(b)
}
