package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// result is what a command line printed and returned.
type result struct {
	args           []string
	code           int
	stdout, stderr string
}

// repscope runs a command line in this process, with empty stdin.
func repscope(t testing.TB, args ...string) result {
	t.Helper()
	return repscopeStdin(t, "", args...)
}

func repscopeStdin(t testing.TB, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{args, code, stdout.String(), stderr.String()}
}

// repscopeProcess runs a command line with the built binary.
func repscopeProcess(t testing.TB, args ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), builtBinary(t), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err, exit := cmd.Run(), (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return result{args, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// wantCode ends the test unless the command exited with code.
func (r result) wantCode(t testing.TB, code int) result {
	t.Helper()
	if r.code != code {
		t.Fatalf("repscope %q: exit %d, want %d\nstderr: %s", r.args, r.code, code, r.stderr)
	}
	return r
}

// ok ends the test unless the command succeeded.
func (r result) ok(t testing.TB) result {
	t.Helper()
	return r.wantCode(t, exitOK)
}

// wantError checks for exit 2 and one line on stderr that has every fragment.
func (r result) wantError(t testing.TB, fragments ...string) {
	t.Helper()
	r.wantCode(t, exitError)
	if strings.Count(r.stderr, "\n") != 1 {
		t.Errorf("repscope %q: want one line on stderr, got %q", r.args, r.stderr)
	}
	wantContains(t, r.stderr, fragments...)
}

// rows decodes the output of --format json. Numbers are float64.
func (r result) rows(t testing.TB) []map[string]any {
	t.Helper()
	var rows []map[string]any
	if err := json.Unmarshal([]byte(r.stdout), &rows); err != nil || rows == nil {
		t.Fatalf("repscope %q: stdout is not a JSON array (%v): %.300s\nstderr: %s", r.args, err, r.stdout, r.stderr)
	}
	return rows
}

func wantContains(t testing.TB, got string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(got, fragment) {
			t.Errorf("missing %q in:\n%.2000s", fragment, got)
		}
	}
}

// tempFile writes a file in a folder of its own and returns its path.
func tempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fileText(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// corpusFile returns the path of a real match's event lines, or skips the test.
func corpusFile(t testing.TB, match string) string {
	t.Helper()
	dir := os.Getenv("REPSCOPE_CORPUS")
	if dir == "" {
		t.Skip("REPSCOPE_CORPUS is not set")
	}
	return filepath.Join(dir, match+".jsonl.gz")
}

// outsideTool returns the first of these programs on PATH, or skips the test.
func outsideTool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

// built is the binary that process tests share. TestMain removes it.
var built struct {
	once      sync.Once
	dir, path string
	err       error
}

// builtBinary builds repscope on first use and returns its path.
func builtBinary(t testing.TB) string {
	t.Helper()
	built.once.Do(func() {
		if built.dir, built.err = os.MkdirTemp("", "repscope-test-"); built.err != nil {
			return
		}
		built.path = filepath.Join(built.dir, "repscope")
		if runtime.GOOS == "windows" {
			built.path += ".exe"
		}
		if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", built.path, ".").CombinedOutput(); err != nil {
			built.err = fmt.Errorf("go build: %w\n%s", err, out)
		}
	})
	if built.err != nil {
		t.Fatal(built.err)
	}
	return built.path
}

func TestMain(m *testing.M) {
	m.Run()
	if built.dir != "" {
		_ = os.RemoveAll(built.dir)
	}
}
