package table

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay/event"
)

type sample struct {
	name  string
	bits  event.Opt[int64]
	rate  float64
	value event.Value
	note  string
}

func sampleColumns() []Column[sample] {
	return []Column[sample]{
		{Name: "name", Type: Name, Get: func(s sample) any { return s.name }},
		{Name: "bits", Type: Count, Get: func(s sample) any { return s.bits }},
		{Name: "rate", Type: BitRate, Show: IfRoom, Get: func(s sample) any { return s.rate }},
		{Name: "value", Type: JSON, Show: IfAny, Get: func(s sample) any { return s.value }},
		{Name: "note", Type: Prose, Get: func(s sample) any { return s.note }},
	}
}

func render(t *testing.T, style Style, rows ...sample) string {
	t.Helper()
	var b strings.Builder
	w := NewWriter(&b, style, sampleColumns())
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTableAlignsWideCharactersAndMarksUnknowns(t *testing.T) {
	got := render(t, Style{}, sample{name: "김철수", bits: event.Some[int64](12345), rate: 1500, note: "look here"}, sample{name: "bo"})
	want := "name      bits        rate\n" +
		"김철수  12,345  1.5 kbit/s\n" +
		"    look here\n" +
		"bo           -     0 bit/s\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTableFitsATerminalAndCutsNothingInAPipe(t *testing.T) {
	row := sample{name: strings.Repeat("긴이름", 30), bits: event.Some[int64](7), value: event.String(strings.Repeat("v", 200)), note: strings.Repeat("word ", 50)}
	for _, width := range []int{40, 80, 120} {
		got := render(t, Style{Width: width}, row)
		for line := range strings.SplitSeq(got, "\n") {
			if text.Width(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if strings.Contains(got, "rate") != (width > 40) {
			t.Errorf("the optional column at width %d:\n%s", width, got)
		}
	}
	if got := render(t, Style{}, row); !strings.Contains(got, row.name) || !strings.Contains(got, row.value.String()) {
		t.Errorf("cut with no width:\n%s", got)
	}
}

func TestLongTableStreamsAndRepeatsItsHeadingOnlyToWiden(t *testing.T) {
	rows := make([]sample, 3*pageRows)
	rows[len(rows)-1].name = "a much longer name"
	got := render(t, Style{}, rows...)
	if headings := strings.Count(got, "bits"); headings != 2 || strings.Count(got, "\n") != len(rows)+2 {
		t.Errorf("%d headings, %d lines", headings, strings.Count(got, "\n"))
	}
}

func TestJSONIsExactAndSafe(t *testing.T) {
	name := "\x1b[2J\u009b\u202e\"한"
	got := render(t, Style{Format: FormatJSON}, sample{name: name, rate: math.NaN(), value: event.Uint(math.MaxUint64)})
	var rows []map[string]any
	if err := json.Unmarshal([]byte(got), &rows); err != nil {
		t.Fatal(err)
	}
	if rows[0]["name"] != name || !strings.Contains(got, `"bits":null,"rate":null,"value":18446744073709551615`) || strings.ContainsAny(got, "\x1b\u009b\u202e") {
		t.Errorf("got %q", got)
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[Format]string{FormatJSON: "[]\n", FormatCSV: "name,bits,rate,value,note\n", FormatTable: "name  bits\n"} {
		if got := render(t, Style{Format: format}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	for in, want := range map[string]string{
		`=HYPERLINK("x")`: `'=HYPERLINK("x")`, "+1+1": "'+1+1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1",
		"＝1": "'＝1", "\t=1": `\t=1`, "a\r\n=1": `a\r\n=1`, "-7": "-7", "a,b;=c": "a,b;=c",
	} {
		got := render(t, Style{Format: FormatCSV}, sample{name: in, rate: -1.5, value: event.String("=2")})
		records, err := csv.NewReader(strings.NewReader(got)).ReadAll()
		if err != nil || strings.Join(records[1], "|") != want+`||-1.5|"=2"|` {
			t.Errorf("%q gives %q, %v", in, records, err)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteFailureIsReported(t *testing.T) {
	for _, format := range []Format{FormatTable, FormatJSON, FormatCSV} {
		w := NewWriter(fullDisk{}, Style{Format: format}, sampleColumns())
		if err := errors.Join(w.Write(sample{}), w.Close()); !errors.Is(err, errFull) {
			t.Errorf("format %d: %v", format, err)
		}
	}
}
