package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image/png"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func busyMatch(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "match.rscope")
	repscope(t, "simulate", "-o", path, "--duration", "6s", "--net", "bad").ok(t)
	return path
}

func exportFile(t *testing.T, path, name string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), name)
	repscope(t, append([]string{"export", path, "-o", out}, flags...)...).ok(t)
	return out
}

func reportedBits(t *testing.T, path string, flags ...string) float64 {
	t.Helper()
	bits := sumColumn(repscope(t, append([]string{"bandwidth", path, "--format", "json", "--direction", "both"}, flags...)...).ok(t).rows(t), "bits")
	if bits == 0 {
		t.Fatalf("no traffic with %q", flags)
	}
	return bits
}

func exportSelections() [][]string {
	return [][]string{
		nil,
		{"--from", "1.5s", "--to", "100", "--direction", "in"},
		{"--client", "c2", "--where", `class == "Character" && kind != "spawn"`},
	}
}

func TestExportedEventsImportToTheSameLines(t *testing.T) {
	path := busyMatch(t)
	lines := repscope(t, "export", path, "--format", "events", "-o", "-").ok(t).stdout
	if again := repscope(t, "export", linesToRecording(t, lines)).ok(t).stdout; again != lines {
		t.Error("the lines differ after a round trip")
	}
	door := linesToRecording(t, dormantDoor)
	got := repscope(t, "export", door, "--from", "6", "--where", `class == "Door" && ev == "set"`).ok(t).stdout
	if want := `{"ev":"match","name":"doors","build":"b1","tick_rate":30}
{"ev":"set","peer":"server","tick":30,"t":1,"actor":1,"prop":"Open","value":true}
`; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	repscope(t, "export", door, "-o", door, "--force").wantError(t, "also the input")
}

type exportedTrace struct {
	TraceEvents []struct {
		Ph, Name string
		Args     struct{ Bits float64 }
	}
}

func (trace exportedTrace) count(phase, prefix string) (n int, bits float64) {
	for _, e := range trace.TraceEvents {
		if e.Ph == phase && strings.HasPrefix(e.Name, prefix) {
			n, bits = n+1, bits+e.Args.Bits
		}
	}
	return n, bits
}

func readTrace(t *testing.T, path string) (trace exportedTrace) {
	t.Helper()
	if err := json.Unmarshal([]byte(fileText(t, path)), &trace); err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestExportsAddUpToTheReport(t *testing.T) {
	path := busyMatch(t)
	for _, flags := range exportSelections() {
		want := reportedBits(t, path, flags...)
		records, err := csv.NewReader(strings.NewReader(fileText(t, exportFile(t, path, "out.csv", append(flags, "--every", "250ms")...)))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		var inCSV float64
		for _, record := range records[1:] {
			bits, _ := strconv.ParseFloat(record[slices.Index(records[0], "bits")], 64)
			inCSV += bits
		}
		if _, inTrace := readTrace(t, exportFile(t, path, "out.trace", flags...)).count("C", ""); inCSV != want || inTrace != want {
			t.Errorf("%q: %.0f bits in csv and %.0f in the trace, want %.0f", flags, inCSV, inTrace, want)
		}
	}
	wantContains(t, fileText(t, exportFile(t, linesToRecording(t, dormantDoor), "out.html")), "160 bits in 1 packet", "dormant-write")
}

// toolOutput runs an outside program, with a limit so that a hang names its test.
func toolOutput(t *testing.T, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}

func TestDuckDBReadsCSVAndParquet(t *testing.T) {
	duckdb := outsideTool(t, "duckdb")
	query := func(format string, args ...any) string {
		return toolOutput(t, duckdb, "-csv", "-noheader", "-c", fmt.Sprintf(format, args...))
	}
	path := busyMatch(t)
	for _, flags := range exportSelections() {
		asCSV, asParquet := exportFile(t, path, "out.csv", flags...), exportFile(t, path, "out.parquet", flags...)
		got := query(`select (select sum(bits) from '%s'), (select sum(bits) from '%s'),
			(select count(*) from (from '%[1]s' except from '%[2]s'))`, asCSV, asParquet)
		if want := fmt.Sprintf("%.0f,%.0[1]f,0", reportedBits(t, path, flags...)); got != want {
			t.Errorf("%q: got %s, want %s", flags, got, want)
		}
	}
	door := exportFile(t, linesToRecording(t, dormantDoor), "door.parquet")
	bare := exportFile(t, linesToRecording(t, `{"ev":"packet","to":"a","bits":8}`), "bare.parquet")
	none := exportFile(t, linesToRecording(t, `{"ev":"tick","tick":0}`), "none.parquet")
	got := query(`select "match", build, sum(bits) from read_parquet(['%s', '%s', '%s']) group by all order by 3`, door, bare, none)
	if got = strings.Join(strings.Fields(got), " "); got != "NULL,NULL,8 doors,b1,160" {
		t.Errorf("a fleet of files gives %s", got)
	}
}

func TestDevToolsLoadsTheTrace(t *testing.T) {
	node, dir := outsideTool(t, "node"), filepath.Join("testdata", "trace-engine")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Skip("the trace engine is not installed: run npm ci in " + dir)
	}
	path := exportFile(t, busyMatch(t), "out.trace")
	var loaded struct {
		Peers        []string
		Ticks, Flows int
	}
	if err := json.Unmarshal([]byte(toolOutput(t, node, filepath.Join(dir, "load.mjs"), path)), &loaded); err != nil {
		t.Fatal(err)
	}
	slices.Sort(loaded.Peers)
	flows, _ := readTrace(t, path).count("s", "")
	if strings.Join(loaded.Peers, " ") != "c1 c2 c3 server" || loaded.Ticks != 180 || flows == 0 || loaded.Flows != flows {
		t.Errorf("DevTools found %+v; the file has %d flows", loaded, flows)
	}
}

func TestChromiumRendersThePageOffline(t *testing.T) {
	chromium := outsideTool(t, "chromium", "chromium-browser", "google-chrome")
	page, picture := exportFile(t, hostileRecording(t), "out.html"), filepath.Join(t.TempDir(), "page.png")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + t.TempDir(), "--window-size=1200,1200", "--screenshot=" + picture, "--dump-dom",
		(&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(page), "/")}).String(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root without it
	}
	dom := toolOutput(t, chromium, args...)
	wantContains(t, dom, "<svg", "<table", "dormant-write", "&lt;img src=x")
	for _, active := range []string{"<img", "<script", "<link", "<iframe", "url(", "://"} {
		if strings.Contains(dom, active) {
			t.Errorf("the page has %s", active)
		}
	}
	image, err := png.Decode(strings.NewReader(fileText(t, picture)))
	if err != nil {
		t.Fatal(err)
	}
	painted := 0
	for y := range image.Bounds().Dy() {
		for x := range image.Bounds().Dx() {
			if r, g, b, _ := image.At(x, y).RGBA(); r>>8 == 0x5b && g>>8 == 0x93 && b>>8 == 0xdc { // the first layer's colour
				painted++
			}
		}
	}
	if painted < 300 {
		t.Errorf("the chart has %d pixels", painted)
	}
}
