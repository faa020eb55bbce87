package main

import (
	"context"
	"strings"
	"testing"
)

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		wantContains(t, repscope(t, cmd.Name(), "--help").ok(t).stdout, "Examples:", "  repscope "+cmd.Name())
	}
}

func TestVersionAndCompletions(t *testing.T) {
	wantContains(t, repscope(t, "--version").ok(t).stdout, "repscope version ")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		wantContains(t, repscope(t, "completion", shell).ok(t).stdout, "repscope")
	}
	wantContains(t, repscope(t, "__complete", "bandwidth", "--by", "").ok(t).stdout, "prop\n", "client\n")
}

func TestUsageMistakesTakeOneLine(t *testing.T) {
	repscope(t, "bandwith").wantError(t, "did you mean bandwidth")
	repscope(t, "info").wantError(t, "repscope info FILE")
	repscope(t, "info", "a", "b").wantError(t, `"b"`)
	repscope(t, "info", "--\x1b[2J").wantError(t, `\x1b[2J`, "repscope info --help")
}

func TestInterruptedReportSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr strings.Builder
	code := run(ctx, []string{"freq", linesToRecording(t, dormantDoor)}, nil, &stdout, &stderr)
	if code != exitError || stderr.String() != "repscope: interrupted\n" || stdout.Len() > 0 {
		t.Errorf("exit %d, stdout %q, stderr %q", code, stdout.String(), stderr.String())
	}
}
