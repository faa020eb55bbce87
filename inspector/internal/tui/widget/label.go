package widget

import (
	"math"
	"strconv"
	"strings"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/replay/event"
)

// Short returns a name without the packages and classes that qualify it:
// "Engine.Pawn:Health" is "Health". A component's "Stat/Hp" is kept whole.
func Short(name string) string {
	if i := strings.LastIndexByte(name, ':'); i >= 0 && i+1 < len(name) {
		name = name[i+1:]
	} else if strings.Count(name, ".") < 2 && !strings.Contains(name, "__") {
		return name // "pos.x" needs both halves
	}
	if i := strings.LastIndexByte(name, '.'); i >= 0 && len(name)-i > 4 {
		name = name[i+1:]
	}
	if rest := strings.TrimPrefix(name, "Default__"); rest != "" {
		return rest
	}
	return name
}

// FitName fits a name in width cells. It drops qualifiers first, and then the
// middle, since names that share a start tend to differ at the end.
func FitName(name string, width int) string {
	if screen.Width(name) > width {
		name = Short(name)
	}
	return text.Shorten(text.Escape(name), width)
}

// Number writes f to about so many significant digits, and never rounds away
// digits before the point.
func Number(f float64, digits int) string {
	size := math.Abs(f)
	switch {
	case f == 0:
		return "0"
	case math.IsNaN(f) || size >= 1e12 || size < 1e-4:
		return strconv.FormatFloat(f, 'g', digits, 64)
	}
	s := strconv.FormatFloat(f, 'f', max(digits-1-int(math.Floor(math.Log10(size))), 0), 64)
	if strings.Contains(s, ".") {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// Amount writes f to three digits with a decimal prefix: 12.3k, 4.56M.
func Amount(f float64) string {
	for _, prefix := range []string{"", "k", "M", "G"} {
		if math.Abs(f) < 999.5 {
			return Number(f, 3) + prefix
		}
		f /= 1000
	}
	return Number(f, 3) + "T"
}

// Value writes v for a glance, in at most width cells: floats are rounded as
// far as they must be, and a vector loses its keys. Value.String is exact.
func Value(v event.Value, width int) string {
	var b []byte
	for _, digits := range []int{7, 4, 3} {
		if b = appendValue(b[:0], v, digits, 4*width+8); screen.Width(string(b)) <= width {
			break
		}
	}
	return screen.Fit(string(b), width)
}

// IsVector reports whether v is an object of two to four numbers named for axes.
func IsVector(v event.Value) bool {
	n := 0
	for key, member := range v.Members() {
		if n == 4 || !strings.EqualFold(key, "xyzw"[n:n+1]) || member.Type() != event.TypeNumber {
			return false
		}
		n++
	}
	return n >= 2
}

// appendValue stops soon after b is limit bytes long.
func appendValue(b []byte, v event.Value, digits, limit int) []byte {
	if id, ok := v.Ref(); ok {
		return append(append(b, "→ "...), id...)
	}
	first := true
	item := func(key string, v event.Value) bool {
		if !first {
			b = append(b, ", "...)
		}
		first = false
		b = appendValue(append(b, key...), v, digits, limit)
		return len(b) < limit
	}
	switch v.Type() {
	case event.TypeAbsent:
		return append(b, "–"...)
	case event.TypeNumber:
		f, _ := v.Float()
		if s := v.String(); !strings.ContainsAny(s, ".e{") {
			return append(b, s...) // an integer keeps every digit
		}
		return append(b, Number(f, digits)...)
	case event.TypeString:
		s, _ := v.Text()
		return append(append(append(b, '"'), s[:min(len(s), limit)]...), '"')
	case event.TypeArray:
		b = append(b, '[')
		for _, element := range v.Elements() {
			if !item("", element) {
				break
			}
		}
		return append(b, ']')
	case event.TypeObject:
		brackets, vector := "{}", IsVector(v)
		if vector {
			brackets = "()"
		}
		b = append(b, brackets[0])
		for key, member := range v.Members() {
			if key += ": "; vector {
				key = ""
			}
			if !item(key, member) {
				break
			}
		}
		return append(b, brackets[1])
	}
	return append(b, v.String()...)
}
