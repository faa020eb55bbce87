package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/repscope/repscope/"

// Data moves one way, and each large library stays in one place.
func TestImportDirections(t *testing.T) {
	mayImport := [][]string{ // the first prefix that matches decides
		{"replay/internal/packed"},
		{"replay/event", "replay/internal/packed"},
		{"replay", "replay"},
		{"recorder", "recorder", "replay"},
		{"server", "server", "replay/event"},
		{"inspector", "inspector", "replay"},
		{"cmd", "cmd", "recorder", "replay", "server", "inspector"},
	}
	onlyImporter := map[string]string{
		"go.etcd.io/bbolt":         "replay/internal/store",
		"github.com/spf13/cobra":   "cmd",
		"github.com/gdamore/tcell": "inspector/internal/tui",
	}
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", `{{.ImportPath}} {{join .Imports " "}}`, modulePath+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], modulePath)
		rule := slices.IndexFunc(mayImport, func(rule []string) bool { return strings.HasPrefix(pkg, rule[0]) })
		if rule < 0 {
			t.Errorf("%s is outside the layout", pkg)
			continue
		}
		for _, imported := range paths[1:] {
			if ours, ok := strings.CutPrefix(imported, modulePath); ok &&
				!slices.ContainsFunc(mayImport[rule][1:], func(prefix string) bool { return strings.HasPrefix(ours, prefix) }) {
				t.Errorf("%s imports %s", pkg, ours)
			}
			for library, owner := range onlyImporter {
				if strings.HasPrefix(imported, library) && !strings.HasPrefix(pkg, owner) {
					t.Errorf("%s imports %s, which belongs to %s", pkg, imported, owner)
				}
			}
		}
	}
}
