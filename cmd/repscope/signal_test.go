//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startUnheard starts a recorder, closes its stderr after the first line as
// "2>&1 | head -1" would, and waits until an event has reached the file.
func startUnheard(t *testing.T, prefix ...string) (cmd *exec.Cmd, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "live.rscope")
	args := append(prefix, builtBinary(t), "record", "-o", path, "--listen", "127.0.0.1:0")
	cmd = exec.CommandContext(t.Context(), args[0], args[1:]...)
	stderr, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	address := listeningAddress(t, strings.NewReader(line))
	_ = stderr.Close()
	if len(prefix) > 0 {
		_ = cmd.Process.Signal(syscall.SIGHUP)
	}
	recordRun{address: address}.sendFiles(t, []string{tempFile(t, "in", importedLine)})
	for start := time.Now(); repscope(t, "info", path, "--format", "json").ok(t).rows(t)[0]["events"] != 1.0; {
		if time.Sleep(20 * time.Millisecond); time.Since(start) > time.Minute {
			t.Fatal("the event was never recorded")
		}
	}
	return cmd, path
}

func wantClosedProperly(t *testing.T, cmd *exec.Cmd, path string) {
	t.Helper()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := repscope(t, "info", path, "--format", "json").ok(t); got.rows(t)[0]["complete"] != true {
		t.Error(got.stdout)
	}
}

func TestRecordOutlivesItsOutputAndClosesOnHangup(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run with SIGHUP ignored")
	}
	cmd, path := startUnheard(t)
	_ = cmd.Process.Signal(syscall.SIGHUP)
	wantClosedProperly(t, cmd, path)
}

func TestRecordUnderNohupTakesABurstOfSignalsAsOne(t *testing.T) {
	cmd, path := startUnheard(t, outsideTool(t, "nohup"))
	for range 1000 {
		_ = cmd.Process.Signal(syscall.SIGTERM)
	}
	wantClosedProperly(t, cmd, path)
}

func TestClosedPipeLeavesNoTemporaryRecording(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), builtBinary(t), "import", "-o", "-", tempFile(t, "in", importedLine))
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	_ = in.Close()
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TMPDIR="+dir), out, io.Discard
	if cmd.Run() == nil {
		t.Error("writing to a closed pipe succeeded")
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v (%v)", left, err)
	}
}
