package text

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEscape(t *testing.T) {
	for in, want := range map[string]string{
		"plain \\ text":          "plain \\ text",
		"플레이어 é 🙂":               "플레이어 é 🙂",
		"\x1b[2J\a\x00\x7f":      `\x1b[2J\x07\x00\x7f`,
		"a\r\n\tb":               `a\r\n\tb`,
		"\u009b31m\u0085":        `\u009b31m\u0085`,
		"\u202egpj.exe\u2066":    `\u202egpj.exe\u2066`,
		"\u2028\u200f\u061c":     `\u2028\u200f\u061c`,
		"\x9b\xff\xed\xa0\x80 �": `\x9b\xff\xed\xa0\x80 �`,
	} {
		if got := Escape(in); got != want || Escape(got) != got {
			t.Errorf("Escape(%q) = %q, want %q, and the same twice", in, got, want)
		}
	}
}

func TestCutsNeverExceedTheWidth(t *testing.T) {
	for _, s := range []string{"TAGame.RBActor_TA:ReplicatedRBState", "김철수의 캐릭터 Mesh", "e\u0301e\u0301e\u0301 👩‍👩‍👧 family"} {
		for width := range Width(s) + 2 {
			for _, cut := range []string{Truncate(s, width), Shorten(s, width)} {
				if Width(cut) > width || (cut == s) != (width >= Width(s)) {
					t.Errorf("%q cut to %d gives %q", s, width, cut)
				}
			}
			lines := Wrap(s, width)
			if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(s, " ", "") ||
				width >= 2 && slices.ContainsFunc(lines, func(line string) bool { return Width(line) > width }) {
				t.Errorf("%q wrapped at %d gives %q", s, width, lines)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Shorten("TAGame.RBActor_TA:ReplicatedRBState", 25), "TAGame.R…eplicatedRBState"},
		{Pad("한글", 6) + "7", "한글  7"},
		{strings.Join(Wrap("one two three", 7), "|"), "one two|three"},
		{Count(12710752), "12,710,752"}, {Count(-123), "-123"}, {Count(-1234), "-1,234"},
		{Number(0.03333), "0.0333"}, {Number(29.94), "29.9"}, {Number(99.99), "100"}, {Number(30), "30"}, {Number(1234.5), "1,235"},
		{Bits(87), "87 bit"}, {BitRate(999_999), "1 Mbit/s"},
		{Percent(0.7234), "72.3%"}, {Percent(1e-5), "<0.1%"},
		{Seconds(0.0333), "33.3 ms"}, {Seconds(0.9999), "1 s"}, {Seconds(0), "0 s"},
		{Clock(83500 * time.Millisecond), "1:23.5"}, {Clock(3599990 * time.Millisecond), "1:00:00.0"},
		{Plural(1, "client") + ", " + Plural(2, "client"), "1 client, 2 clients"},
		{List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
