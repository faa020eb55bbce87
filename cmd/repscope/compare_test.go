package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
)

func TestUpdateRateShowsInFreqAndCompare(t *testing.T) {
	paths := map[string]string{}
	for hz, want := range map[string]struct{ sent, stale float64 }{"1": {1, 1}, "100": {30, 0.02}} {
		paths[hz] = filepath.Join(t.TempDir(), "match.rscope")
		repscope(t, "simulate", "-o", paths[hz], "--scenario", "ownership", "--duration", "20s", "--update-hz", "NetActor="+hz).ok(t)
		row := repscope(t, "freq", paths[hz], "--format", "json", "--where", `name == "NetActor"`).ok(t).rows(t)
		if math.Abs(sumColumn(row, "sent_hz")/want.sent-1) > 0.06 || math.Abs(sumColumn(row, "stale_p50")-want.stale) > 0.04 {
			t.Errorf("at update_hz %s: %v", hz, row)
		}
	}
	result := repscope(t, "compare", paths["1"], paths["100"], "--format", "json", "--max-growth", "5%",
		"--where", `name == "NetActor" && measure in ["class_bps", "sent_hz", "stale_p95", "changed_hz"]`).wantCode(t, exitCheckFailed)
	if got, want := cellsOf(result.rows(t), "measure status"), `"class_bps" "grew"; "sent_hz" "grew"; "stale_p95" "shrank"; "changed_hz" "same"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	repscope(t, "compare", paths["100"], paths["1"], "--max-growth", "5%").ok(t)
	repscope(t, "compare", paths["1"], paths["1"], "--max-growth", "0%").ok(t)
}

func TestGrowthIsPerClientAndPerSecond(t *testing.T) {
	a := linesToRecording(t, `{"ev":"packet","tick":0,"to":"ana","bits":1000}
{"ev":"tick","tick":29}`)
	b := linesToRecording(t, `{"ev":"packet","tick":0,"to":"ana","bits":2200}
{"ev":"join","tick":30,"client":"bo"}
{"ev":"packet","to":"bo","bits":1100}
{"ev":"tick","tick":59}`)
	wantCells(t, b, "compare "+a, "measure name change", `"bandwidth" "(total)" 0.1`)
	repscope(t, "compare", a, b, "--max-growth", "10%").ok(t)
	wantContains(t, repscope(t, "compare", a, b, "--max-growth", "9.9%").wantCode(t, exitCheckFailed).stderr, "+10.0%")
	repscope(t, "compare", a, b, "--max-growth", "0.1").wantError(t, "10%")
}

func TestCompareNamesNewFindings(t *testing.T) {
	healthy := linesToRecording(t, strings.Replace(dormantDoor, `"value":true`, `"value":false`, 1))
	faulty := linesToRecording(t, dormantDoor)
	wantCells(t, faulty, `compare --where measure=="finding" `+healthy, "name detail a change status", `"dormant-write" "Door.Open" 0 null "new"`)
	wantCells(t, healthy, `compare --where measure=="finding" `+faulty, "name b status", `"dormant-write" 0 "gone"`)
}
