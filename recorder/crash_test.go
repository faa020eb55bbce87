//go:build unix

package recorder

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// TestMain runs as a game if asked to, for the tests that kill one.
func TestMain(m *testing.M) {
	if mode := os.Getenv("RECORDER_TEST_GAME"); mode != "" {
		fmt.Println(playGame(mode, os.Args[1]))
		return
	}
	m.Run()
}

// playGame counts, and prints each stage as it reaches it.
func playGame(mode, path string) error {
	if mode == "full" {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: 2 << 20}); err != nil {
			return err
		}
	}
	fmt.Println("creating")
	r, err := Create(path, Options{Wait: true})
	if err != nil {
		return err
	}
	fmt.Println("playing")
	for i := int64(0); mode != "short" || i < 2000; i++ {
		e := event.Event{Kind: event.KindSet, Tick: i / 10, Actor: "1", Prop: "n", Value: event.Int(i)}
		if mode == "full" {
			e.By = fmt.Sprint(rand.Uint64(), rand.Uint64())
		}
		if err := r.Record(&e); err != nil {
			return fmt.Errorf("the game goes on after: %w; closing: %w", err, r.Close())
		}
		if mode != "short" && i%100 == 99 {
			time.Sleep(2 * time.Millisecond)
		}
	}
	fmt.Println("closing")
	return r.Close()
}

func game(t *testing.T, mode, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], path)
	cmd.Env = append(os.Environ(), "RECORDER_TEST_GAME="+mode)
	return cmd
}

// killGame kills a game a while after it reaches a stage. Before that, it calls meanwhile.
func killGame(t *testing.T, mode, path, stage string, meanwhile func()) {
	cmd := game(t, mode, path)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != stage; {
	}
	meanwhile()
	_, _ = cmd.Process.Kill(), cmd.Wait() // it may have finished
}

func TestAKillWhileCreatingOrClosingLeavesASoundFile(t *testing.T) {
	t.Parallel()
	rounds := 60
	if testing.Short() {
		rounds = 5
	}
	random := rand.New(rand.NewPCG(7, 7))
	for range rounds {
		for _, stage := range []string{"creating", "closing"} {
			path := tempPath(t)
			killGame(t, "short", path, stage, func() { time.Sleep(time.Duration(random.IntN(1<<random.IntN(15))) * time.Microsecond) })
			if _, err := os.Stat(path); stage == "creating" && errors.Is(err, fs.ErrNotExist) {
				continue
			}
			s := load(t, path)
			if wantCounting(t, s.events, len(s.events)); s.Complete && len(s.events) != 2000 {
				t.Fatalf("killed while %s: complete with %d events", stage, len(s.events))
			}
		}
	}
}

func TestAKillInMidMatchKeepsWhatReadersSaw(t *testing.T) {
	t.Parallel()
	var games sync.WaitGroup
	for round := range 8 {
		games.Go(func() {
			t.Run(fmt.Sprint(round), func(t *testing.T) {
				path := tempPath(t)
				var seen int64
				killGame(t, "long", path, "playing", func() {
					eventually(t, "events are stored", func() bool { seen = load(t, path).Events; return seen > 0 })
					time.Sleep(flushInterval * time.Duration(round) / 7)
				})
				s := load(t, path)
				if wantCounting(t, s.events, int(s.Events)); s.Complete || s.Events < seen {
					t.Errorf("complete %v with %d events, after %d were seen", s.Complete, s.Events, seen)
				}
			})
		})
	}
	games.Wait()
}

func TestAFullDiskStopsTheRecordingAndNotTheGame(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	out, err := game(t, "full", path).Output()
	must(t, err)
	if want := "the game goes on after: recording stopped: write " + path; !strings.Contains(string(out), want) || !strings.Contains(string(out), "file too large") {
		t.Errorf("the game printed %q", out)
	}
	s := load(t, path)
	if wantCounting(t, s.events, int(s.Events)); s.Complete || s.Events == 0 {
		t.Errorf("complete %v with %d events", s.Complete, s.Events)
	}
}
