package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const formatFixture = "../../replay/testdata/v1.rscope"

// damagedFixture flips a bit in the server's second chunk, ticks 4081 on.
func damagedFixture(t *testing.T) string {
	data := []byte(fileText(t, formatFixture))
	data[bytes.Index(data, []byte("RSCP\x01e\x00\x00\x00\x00\x01"))+100] ^= 1
	return tempFile(t, "damaged.rscope", string(data))
}

func TestVerifyNamesTheDamagedTicks(t *testing.T) {
	if rows := repscope(t, "verify", formatFixture, "--format", "json").ok(t).rows(t); len(rows) != 0 {
		t.Errorf("a sound file: %v", rows)
	}
	got := repscope(t, "verify", damagedFixture(t), "--format", "json")
	got.wantError(t, "damaged")
	if rows := got.rows(t); len(rows) != 1 || rows[0]["peer"] != "server" || rows[0]["from"] != 4082.0 || rows[0]["to"] != 4509.0 {
		t.Errorf("got %v", rows)
	}
}

func TestReportsReadUpToTheDamageAndSaySo(t *testing.T) {
	path := damagedFixture(t)
	got := repscope(t, "export", path, "--format", "events", "-o", "-")
	got.wantError(t, "damaged")
	wantContains(t, got.stdout, `"tick":4081,`, `{"ev":"gap","peer":"server","tick":4082,`)
	repscope(t, "state", path, "--at", "100").ok(t)
	repscope(t, "state", path, "--at", "end").wantCode(t, exitError)
}

func TestRecoverLeavesASoundCopy(t *testing.T) {
	path, saved := damagedFixture(t), filepath.Join(t.TempDir(), "saved.rscope")
	wantContains(t, repscope(t, "recover", path, "-o", saved).ok(t).stderr, "damaged", "4082 to 4509")
	repscope(t, "verify", saved).ok(t)
	readable := repscope(t, "export", path, "--format", "events", "-o", "-").stdout
	if got := repscope(t, "export", saved, "--format", "events", "-o", "-").ok(t).stdout; got != readable {
		t.Errorf("saved %d lines of %d", strings.Count(got, "\n"), strings.Count(readable, "\n"))
	}
	repscope(t, "recover", path, "-o", saved).wantError(t, "--force")
}

func TestCutOpensAloneWithTheRightState(t *testing.T) {
	clip := filepath.Join(t.TempDir(), "clip.rscope")
	repscope(t, "cut", formatFixture, "--from", "300", "--to", "200", "-o", clip).wantError(t, "after --to")
	if _, err := os.Stat(clip); err == nil {
		t.Fatal("a refused cut left a file")
	}
	repscope(t, "cut", formatFixture, "--from", "7", "--to", "200", "-o", clip).ok(t)
	if info := repscope(t, "info", clip, "--format", "json").ok(t).rows(t)[0]; info["first_tick"] != 7.0 || info["last_tick"] != 200.0 {
		t.Errorf("got %v", info)
	}
	for _, peer := range []string{"server", "ana"} {
		state := func(path string) string {
			return repscope(t, "state", path, "--at", "7", "--peer", peer, "--format", "json").ok(t).stdout
		}
		if got, want := state(clip), state(formatFixture); got != want {
			t.Errorf("%s has %s, want %s", peer, got, want)
		}
	}
}
