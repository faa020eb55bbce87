package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The guide's first example is run as it is printed, on a clock that only its sleeps move.
func TestGuideGivesItsDiff(t *testing.T) {
	guide := fileText(t, "../../docs/your-game.md")
	block := func(opening string) string {
		_, rest, _ := strings.Cut(guide, opening)
		body, _, found := strings.Cut(rest, "```\n")
		if !found {
			t.Fatalf("the guide has no block that opens with %q", opening)
		}
		return body
	}
	const virtualTime = "import time\nslept = []\ntime.sleep = slept.append\ntime.time = lambda: 1.8e9 + sum(slept)\n"
	game := tempFile(t, "game.py", virtualTime+block("```python\n"))
	lines, err := exec.CommandContext(t.Context(), outsideTool(t, "python3"), game).Output()
	if err != nil {
		t.Fatal(err)
	}
	recording := filepath.Join(t.TempDir(), "game.rscope")
	repscopeStdin(t, string(lines), "import", "-o", recording, "-").ok(t)
	rows := repscope(t, "diff", recording, "--at", "end", "--format", "json").ok(t).rows(t)
	if len(rows) != 1 {
		t.Fatalf("got %v, want one row", rows)
	}
	for _, column := range []string{"client", "prop", "verdict", "server", "value", "cause"} {
		wantContains(t, block("\n\n```\n"), fmt.Sprint(rows[0][column], " "))
	}
}
