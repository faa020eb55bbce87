package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/repscope/repscope/inspector"
)

// isTerminal reports whether a command's stdin, stdout or stderr is a terminal.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// terminalWidth returns w's columns, or 0 if it is not a terminal.
func terminalWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}

const (
	progressDelay    = 300 * time.Millisecond // quick work shows nothing
	progressInterval = 100 * time.Millisecond
	progressCells    = 20
)

// progress is a line on stderr that shows how far long work has got. It shows
// nothing unless stderr is a terminal. It is safe for concurrent use.
type progress struct {
	terminal io.Writer // nil if there is none
	label    string

	mu    sync.Mutex
	next  time.Time // nothing is drawn before this
	ended bool
	drawn int // bytes on the line now
}

// newProgress starts a progress line. Call clear when the work ends.
func newProgress(cmd *cobra.Command, label string) *progress {
	p := &progress{label: inspector.Escape(label), next: time.Now().Add(progressDelay)}
	if isTerminal(cmd.ErrOrStderr()) {
		p.terminal = cmd.ErrOrStderr()
	}
	return p
}

// set shows the share of the work that is done, from 0 to 1.
func (p *progress) set(share float64) {
	p.draw(func() string {
		if !(share > 0) { // NaN too
			share = 0
		}
		share = min(share, 1)
		return fmt.Sprintf("[%-*s] %3.0f%%", progressCells, strings.Repeat("=", int(share*progressCells)), share*100)
	})
}

// setText shows a status instead, for work whose size is unknown.
func (p *progress) setText(format string, args ...any) {
	p.draw(func() string { return inspector.Escape(fmt.Sprintf(format, args...)) })
}

func (p *progress) draw(status func() string) {
	if p.terminal == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.ended || now.Before(p.next) {
		return
	}
	p.next = now.Add(progressInterval)
	line := p.label + " " + status()
	// A line that wraps cannot be redrawn. No character has more cells than bytes.
	if width := terminalWidth(p.terminal); width > 0 && len(line) >= width {
		line = strings.ToValidUTF8(line[len(line)-width+1:], "")
	}
	p.replace(line)
}

// clear erases the line. Call it before printing anything else; a later set
// draws it again.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		p.replace("")
	}
}

// stop erases the line for good.
func (p *progress) stop() {
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	p.clear()
}

// replace erases with spaces, which every console understands.
func (p *progress) replace(line string) {
	_, _ = fmt.Fprintf(p.terminal, "\r%*s\r%s", p.drawn, "", line)
	p.drawn = len(line)
}
