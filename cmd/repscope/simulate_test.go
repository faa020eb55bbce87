package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSimulate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.rscope")
	repscope(t, "simulate", "-o", path, "--scenario", "ownership", "--clients", "2", "--duration", "5s", "--tick-rate", "20").ok(t)
	info := repscope(t, "info", path, "--format", "csv").ok(t)
	wantContains(t, info.stdout, ",20,100,0,99,")
	repscope(t, "simulate", "-o", path).wantError(t, "--force")
}

func TestSimulateLeavesNoFileAfterABadFlag(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.rscope")
	for _, row := range [][3]string{
		{"--scenario", "chess", "use arena, melee"},
		{"--update-hz", "Lamp", "such as NetActor=1"},
		{"--set", "budget=1", "from 1000"},
		{"--net", "loss=2", "such as loss=2%"},
		{"--duration", "0s", "above zero"},
		{"--tick-rate", "0", "from 1 to 1000"},
	} {
		repscope(t, "simulate", "-o", path, row[0], row[1]).wantError(t, row[2])
		if _, err := os.Stat(path); err == nil {
			t.Fatalf("%s %s left a file", row[0], row[1])
		}
	}
}

// BenchmarkCrowd simulates and fully records 64 moving clients among 1,000 other actors, at 30 Hz.
func BenchmarkCrowd(b *testing.B) {
	const length = time.Minute
	path := filepath.Join(b.TempDir(), "crowd.rscope")
	for b.Loop() {
		repscope(b, "simulate", "-o", path, "--force", "--scenario", "crowd", "--clients", "64", "--duration", length.String()).ok(b)
	}
	b.ReportMetric(float64(b.N)*length.Seconds()/b.Elapsed().Seconds(), "x-real-time")
}
