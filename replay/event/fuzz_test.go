package event_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/repscope/repscope/replay/event"
)

// FuzzReader checks that any input is survived, that how it arrives makes no
// difference, and that what was read is written as JSON that reads back the same.
func FuzzReader(f *testing.F) {
	for line := range strings.Lines(everyKind) {
		f.Add([]byte(line))
	}
	f.Add([]byte("[" + indented(lineA) + "," + lineB + "]\nLog: " + lineA))
	f.Add([]byte(gzipped(clean)))
	f.Fuzz(func(t *testing.T, data []byte) {
		events := func(lines []string) (out []string) {
			for _, line := range lines {
				if line[0] == '{' {
					out = append(out, line)
				}
			}
			return out
		}
		whole, _ := readAll(t, bytes.NewReader(data))
		dripped, _ := readAll(t, iotest.OneByteReader(bytes.NewReader(data)))
		if !reflect.DeepEqual(events(whole), events(dripped)) {
			t.Fatalf("whole %q, dripped %q", whole, dripped)
		}
		for _, line := range events(whole) {
			again, _ := readAll(t, strings.NewReader(line))
			if !json.Valid([]byte(line)) || len(again) != 1 || again[0] != line {
				t.Fatalf("%s came back as %q", line, again)
			}
		}
	})
}

// FuzzAgainstEncodingJSON holds a line's value to what encoding/json makes of
// it, but for the documented differences: bare NaN and infinity are accepted,
// and invalid UTF-8 and deep nesting are refused.
func FuzzAgainstEncodingJSON(f *testing.F) {
	for _, seed := range []string{lineA, `[1e5,-0,0.1,12345678901234567890,1.7976931348623157e308]`, `"\ud83d\ude00\ud83d\/"`, `{"a":1,"a":2}`, `1.`, `tru`, `[1,]`} {
		f.Add(seed)
	}
	bare := regexp.MustCompile(`(?i)nan|inf`)
	f.Fuzz(func(t *testing.T, text string) {
		var v event.Value
		err := v.UnmarshalJSON([]byte(text))
		if !json.Valid([]byte(text)) {
			if err == nil && !bare.MatchString(text) {
				t.Fatalf("accepted %q", text)
			}
			return
		}
		if !utf8.ValidString(text) || strings.Count(text, "[")+strings.Count(text, "{") > 64 {
			return
		}
		var e event.Event
		if err := event.NewReader(strings.NewReader(`{"ev":"set","actor":1,"prop":"p","value":` + text + "}\n")).Read(&e); err != nil {
			t.Fatalf("refused %q: %v", text, err)
		}
		if err != nil || e.Value.String() != v.String() {
			t.Fatalf("%q: %s in a line, %s (%v) alone", text, e.Value, v, err)
		}
		var want, got any
		wantErr, gotErr := json.Unmarshal([]byte(text), &want), json.Unmarshal([]byte(v.String()), &got)
		if (wantErr == nil) != (gotErr == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %#v, want %#v", text, got, want)
		}
	})
}
