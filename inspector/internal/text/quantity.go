package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Count writes n with thousands separators: 12,710,752.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural writes a count with a regular noun: "1 client", "3 clients".
func Plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Number rounds f to three significant digits, or to a whole number if it has
// more before the point: 0.0333, 29.9, 1,234.
func Number(f float64) string {
	size := math.Abs(f)
	switch {
	case f == 0:
		return "0"
	case math.IsNaN(f) || size >= 1e15 || size < 1e-4:
		return strconv.FormatFloat(f, 'g', 3, 64)
	case size >= 100:
		return Count(int64(math.Round(f)))
	}
	s := strconv.FormatFloat(f, 'f', 2-int(math.Floor(math.Log10(size))), 64)
	return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
}

// Bits writes a size in bits: 87 bit, 12.7 Mbit.
func Bits(bits float64) string { return scaled(bits, "bit") }

// BitRate writes bits a second: 35.8 kbit/s.
func BitRate(bps float64) string { return scaled(bps, "bit/s") }

func scaled(f float64, unit string) string {
	prefixes := [...]string{"", "k", "M", "G", "T"}
	i := 0
	for ; math.Abs(f) >= 999.5 && i < len(prefixes)-1; i++ {
		f /= 1000
	}
	return Number(f) + " " + prefixes[i] + unit
}

// Percent writes a share of one: 0.723 is 72.3%.
func Percent(share float64) string {
	if share > 0 && share < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(share*100, 'f', 1, 64) + "%"
}

// Seconds writes a length of time: 33.3 ms, 8.2 s.
func Seconds(s float64) string {
	if s != 0 && math.Abs(s) < 0.9995 {
		return Number(s*1000) + " ms"
	}
	return Number(s) + " s"
}

// Duration is [Seconds] for a time.Duration.
func Duration(d time.Duration) string { return Seconds(d.Seconds()) }

// Clock writes a position in a match, as a T may be typed: 1:23.5, 1:02:03.0.
func Clock(d time.Duration) string {
	sign := ""
	if d < 0 {
		sign, d = "-", -d
	}
	tenths := int64(d.Round(100*time.Millisecond) / (100 * time.Millisecond))
	minutes, tenths := tenths/600, tenths%600
	if minutes >= 60 {
		return fmt.Sprintf("%s%d:%02d:%02d.%d", sign, minutes/60, minutes%60, tenths/10, tenths%10)
	}
	return fmt.Sprintf("%s%d:%02d.%d", sign, minutes, tenths/10, tenths%10)
}

// List joins the first few names for a message: "a, b, c and 4 more".
func List(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
