package text

import (
	"strings"

	"github.com/rivo/uniseg"
)

const ellipsis = "…"

// Width returns the terminal cells that s, already escaped, takes.
func Width(s string) int {
	if printableASCII(s) {
		return len(s)
	}
	return uniseg.StringWidth(s)
}

// Truncate cuts the end off s to fit width cells, and marks the cut.
func Truncate(s string, width int) string {
	if Width(s) <= width {
		return s
	}
	if width < 1 {
		return ""
	}
	return prefix(s, width-1) + ellipsis
}

// Shorten cuts the middle out of s to fit width cells. Class and property
// names share long prefixes, so most of what it keeps is the end.
func Shorten(s string, width int) string {
	total := Width(s)
	if total <= width || width < 4 {
		return Truncate(s, width)
	}
	head := prefix(s, (width-1)/3)
	tail, room := s, width-1-Width(head)
	for state, cells := -1, 0; total > room && tail != ""; total -= cells {
		_, tail, cells, state = uniseg.FirstGraphemeClusterInString(tail, state)
	}
	return head + ellipsis + tail
}

// Pad adds spaces after s until it takes width cells.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// Wrap breaks s at spaces into lines of at most width cells. A longer word is
// split. A width below 2 means no limit.
func Wrap(s string, width int) []string {
	if width < 2 || Width(s) <= width {
		return []string{s}
	}
	var lines []string
	for {
		line := prefix(s, width)
		if len(line) == len(s) || line == "" {
			return append(lines, s)
		}
		if space := strings.LastIndexByte(s[:len(line)+1], ' '); space > 0 {
			line = s[:space]
		}
		lines = append(lines, line)
		if s = strings.TrimLeft(s[len(line):], " "); s == "" {
			return lines
		}
	}
}

// prefix returns the whole characters at the start of s that fit width cells.
func prefix(s string, width int) string {
	rest, state := s, -1
	for rest != "" {
		_, next, cells, nextState := uniseg.FirstGraphemeClusterInString(rest, state)
		if width -= cells; width < 0 {
			break
		}
		rest, state = next, nextState
	}
	return s[:len(s)-len(rest)]
}
