package tui

import (
	"context"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/replay"
)

// nullTerminal is a 160x45 terminal that takes what is written and types nothing.
type nullTerminal struct{ drained chan struct{} }

func (nullTerminal) Start() error                { return nil }
func (nullTerminal) Stop() error                 { return nil }
func (nullTerminal) Close() error                { return nil }
func (nullTerminal) NotifyResize(func())         {}
func (nullTerminal) Write(p []byte) (int, error) { return len(p), nil }
func (t nullTerminal) Drain() error              { close(t.drained); return nil }
func (t nullTerminal) Read([]byte) (int, error)  { <-t.drained; return 0, io.EOF }
func (nullTerminal) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: 160, Height: 45}, nil
}

// onTerminal runs body with the recording that REPSCOPE_RECORDING names.
func onTerminal(b *testing.B, body func(d screen.Display, open func() (a *app, done func()))) {
	path := os.Getenv("REPSCOPE_RECORDING")
	if path == "" {
		b.Skip("REPSCOPE_RECORDING does not name a recording")
	}
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	b.Setenv("TERM", "xterm-256color")
	s, err := tcell.NewTerminfoScreenFromTty(nullTerminal{make(chan struct{})})
	must(err)
	must(screen.RunOn(b.Context(), s, func(ctx context.Context, d screen.Display) error {
		body(d, func() (*app, func()) {
			r, err := replay.Open(path)
			must(err)
			ctx, cancel := context.WithCancel(ctx)
			a := newApp(ctx, r, Options{})
			return a, func() { cancel(); a.work.wait(); must(r.Close()) }
		})
		return nil
	}))
}

// catchUp renders as Run does, until a frame has shown the state at the playhead.
func (a *app) catchUp(d screen.Display) {
	for a.render(d, frameWait); a.work.busy(quick); a.render(d, frameWait) {
		(<-a.work.results)()
	}
}

// BenchmarkOpen is the time from opening the file to the first full frame.
func BenchmarkOpen(b *testing.B) {
	onTerminal(b, func(d screen.Display, open func() (*app, func())) {
		for b.Loop() {
			a, done := open()
			a.catchUp(d)
			b.StopTimer()
			done()
			b.StartTimer()
		}
	})
}

// BenchmarkScrub holds a key down, 60 presses a second, from the middle of the
// match. A frame lasts from the press until the terminal has been sent the
// state at the new tick. The "seek" key goes to a far tick each time.
func BenchmarkScrub(b *testing.B) {
	for _, c := range []struct{ name, view, key string }{
		{"actors/tick", "1", "right"}, {"actors/back", "1", "left"}, {"actors/second", "1", "L"}, {"actors/seek", "1", "seek"},
		{"diff/tick", "2", "right"}, {"calls/tick", "4", "right"}, {"map/tick", "5", "right"},
	} {
		b.Run(c.name, func(b *testing.B) {
			onTerminal(b, func(d screen.Display, open func() (*app, func())) {
				a, done := open()
				defer done()
				a.seek(a.match.From + int64(a.match.Len()/2))
				a.catchUp(d)
				// The actor with the most properties is the most work to draw.
				busiest := slices.MaxFunc(a.now().actors, func(a, b listed) int { return len(a.Props) - len(b.Props) })
				a.actor = identity{busiest.ID, busiest.Class}
				a.handle(screen.Input{Key: c.view})
				for a.catchUp(d); len(a.work.running) > 0; a.catchUp(d) {
					(<-a.work.results)()
				}
				var frames []time.Duration
				repeat := time.NewTicker(time.Second / 60)
				defer repeat.Stop()
				for n := uint64(1); b.Loop(); n++ {
					var pressed time.Time
					for pressed.IsZero() {
						select {
						case then := <-a.work.results:
							then()
							a.render(d, frameWait)
						case pressed = <-repeat.C: // when it was due, so a key that waits behind a frame counts
						}
					}
					if a.handle(screen.Input{Key: c.key}); c.key == "seek" || a.tick == a.match.From || a.tick == a.match.To {
						a.seek(a.match.From + int64(n*0x9e3779b97f4a7c15>>8%a.match.Len()))
					}
					a.catchUp(d)
					frames = append(frames, time.Since(pressed))
				}
				slices.Sort(frames)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(frames[len(frames)/2].Seconds()*1000, "p50-ms")
				b.ReportMetric(frames[len(frames)*99/100].Seconds()*1000, "p99-ms")
			})
		})
	}
}
