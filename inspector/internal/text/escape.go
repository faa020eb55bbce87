// Package text makes recorded strings safe to show, measures them in terminal
// cells, and formats quantities for people.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Escape returns s with everything that could act on a terminal spelled out:
// C0 and C1 controls, line separators, bidirectional controls, and bytes that
// are not UTF-8. The result is one line, and escaping it again changes nothing.
func Escape(s string) string {
	if printableASCII(s) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < ' ' || r == 0x7f || r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case Unsafe(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteString(s[i : i+size])
		}
		i += size
	}
	return b.String()
}

// Unsafe reports whether r moves the cursor, starts a control sequence or
// reorders the text around it.
func Unsafe(r rune) bool {
	return r < ' ' ||
		r >= 0x7f && r <= 0x9f || // DEL and C1
		r == 0x061c || r == 0x200e || r == 0x200f || // direction marks
		r >= 0x2028 && r <= 0x202e || // line separators, embeddings, overrides
		r >= 0x2066 && r <= 0x2069 // isolates
}

func printableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] >= 0x7f {
			return false
		}
	}
	return true
}
