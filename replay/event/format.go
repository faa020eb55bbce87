package event

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/repscope/repscope/replay/internal/packed"
)

// String returns v as compact JSON, or "" if v is absent. Control characters
// are escaped. NaN and the infinities are written as {"$float":"NaN"}.
func (v Value) String() string {
	if v.IsZero() {
		return ""
	}
	return string(v.appendJSON(make([]byte, 0, 32+len(v.raw().Text()))))
}

// MarshalJSON writes v as [Value.String] does, and an absent value as null.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

// excerpt returns the start of v, for an error message.
func (v Value) excerpt() string {
	const limit = 40
	s := v.String()
	if len(s) <= limit {
		return s
	}
	end := limit
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

func (v Value) appendJSON(b []byte) []byte {
	switch r := v.raw(); r.Tag() {
	case packed.None, packed.Null:
		return append(b, "null"...)
	case packed.False, packed.True:
		return strconv.AppendBool(b, r.Tag() == packed.True)
	case packed.Int:
		return strconv.AppendInt(b, int64(r.Bits()), 10)
	case packed.Uint:
		return strconv.AppendUint(b, r.Bits(), 10)
	case packed.Float:
		return appendFloat(b, math.Float64frombits(r.Bits()))
	case packed.Big:
		return append(b, r.Text()...)
	case packed.String:
		return appendString(b, r.Text())
	case packed.Array:
		return append(appendItems(append(b, '['), r.Text(), false), ']')
	case packed.Object:
		return append(appendItems(append(b, '{'), r.Text(), true), '}')
	}
	axes, n := v.raw().Axes()
	for i, axis := range axes[:n] {
		b = append(appendString(append(b, "{,,"[i]), packed.AxisName(i)), ':')
		b = appendFloat(b, math.Float64frombits(axis))
	}
	return append(b, '}')
}

func appendItems(b []byte, body string, keyed bool) []byte {
	for body != "" {
		if keyed {
			var key string
			key, body = packed.NextKey(body)
			b = append(appendString(b, key), ':')
		}
		var item packed.Value
		item, body = packed.Next(body)
		if b = Value(item).appendJSON(b); body != "" {
			b = append(b, ',')
		}
	}
	return b
}

// appendFloat always writes a point or an exponent, so a float reads back as one.
func appendFloat(b []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(b, `{"$float":"NaN"}`...)
	case math.IsInf(f, 1):
		return append(b, `{"$float":"Infinity"}`...)
	case math.IsInf(f, -1):
		return append(b, `{"$float":"-Infinity"}`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, 'f', -1, 64)
	if bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}

// appendString escapes C1 controls, DEL and direction overrides as well as what
// JSON demands, so that lines are safe to print on a terminal.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	start := 0
	for i := 0; i < len(s); {
		c := s[i]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r >= 0xa0 && size > 1 && (r < '\u2028' || r > '\u202e') && (r < '\u2066' || r > '\u2069') {
			i += size
			continue
		}
		if size == 1 && c == 0xed && i+2 < len(s) && s[i+1]&0xe0 == 0xa0 && s[i+2]&0xc0 == 0x80 {
			// Half a surrogate pair, as the parser keeps it.
			r, size = 0xd000|rune(s[i+1]&0x3f)<<6|rune(s[i+2]&0x3f), 3
		}
		b = appendEscape(append(b, s[start:i]...), r)
		i += size
		start = i
	}
	return append(append(b, s[start:]...), '"')
}

func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch r {
	case '"', '\\':
		return append(b, '\\', byte(r))
	case '\n':
		return append(b, `\n`...)
	case '\r':
		return append(b, `\r`...)
	case '\t':
		return append(b, `\t`...)
	}
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
