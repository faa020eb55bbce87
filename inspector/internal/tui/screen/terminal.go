package screen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// ErrNoTerminal is returned by [Run] when standard output is a file or a pipe.
var ErrNoTerminal = errors.New("standard output is not a terminal")

// Display is where frames go and input comes from.
type Display interface {
	Size() (w, h int)
	Show(*Frame)
	// Inputs is closed when the terminal is gone.
	Inputs() <-chan Input
}

// Run takes over the terminal for as long as body runs, and gives it back as
// it was, also when body panics. The signals that end a process cancel body's
// context instead.
func Run(ctx context.Context, body func(context.Context, Display) error) error {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return ErrNoTerminal
	}
	s, err := tcell.NewScreen()
	if err != nil {
		return fmt.Errorf("cannot draw on a terminal of type %q (try TERM=xterm-256color): %w", os.Getenv("TERM"), err)
	}
	return RunOn(ctx, s, body)
}

// RunOn is [Run] on a screen that the caller made.
func RunOn(ctx context.Context, s tcell.Screen, body func(context.Context, Display) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	if err := s.Init(); err != nil {
		return fmt.Errorf("cannot open the terminal: %w", err)
	}
	defer s.Fini()
	s.EnableMouse(tcell.MouseDragEvents)
	t := &terminal{
		screen: s,
		inputs: make(chan Input, 64),
		ascii:  uniseg.EastAsianAmbiguousWidth > 1 || !strings.HasPrefix(strings.ToLower(s.CharacterSet()), "utf"),
		color:  s.Colors() >= 8 && os.Getenv("NO_COLOR") == "",
	}
	go t.listen(ctx)
	return body(ctx, t)
}

type terminal struct {
	screen       tcell.Screen
	inputs       chan Input
	ascii, color bool
	shown        Frame // what tcell holds, so that only changes are passed on
}

func (t *terminal) Size() (w, h int) { return t.screen.Size() }

func (t *terminal) Inputs() <-chan Input { return t.inputs }

func (t *terminal) listen(ctx context.Context) {
	defer close(t.inputs)
	down := false
	for {
		var inputs []Input
		switch e := t.screen.PollEvent().(type) {
		case nil, *tcell.EventError:
			return
		case *tcell.EventResize:
			inputs = []Input{{}}
		case *tcell.EventKey:
			// Esc and a key in quick succession look like Alt, which nothing here uses.
			if e.Modifiers()&tcell.ModAlt != 0 {
				inputs = []Input{{Key: "esc"}}
			}
			inputs = append(inputs, Input{Key: keyName(e)})
		case *tcell.EventMouse:
			var m Mouse
			m.X, m.Y = e.Position()
			switch b := e.Buttons(); {
			case b&tcell.WheelUp != 0:
				m.Action = WheelUp
			case b&tcell.WheelDown != 0:
				m.Action = WheelDown
			case b&tcell.Button1 == 0:
				down = false
				continue
			case down:
				m.Action = Drag
			default:
				m.Action, down = Press, true
			}
			inputs = []Input{{Mouse: m}}
		}
		for _, in := range inputs {
			select {
			case t.inputs <- in:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (t *terminal) Show(f *Frame) {
	resized := f.w != t.shown.w || f.h != t.shown.h
	for i, c := range f.cells {
		if !resized && c == t.shown.cells[i] {
			continue
		}
		char := c.text
		if char == "" {
			char = " "
		} else if r, _ := utf8.DecodeRuneInString(char); t.ascii && r >= utf8.RuneSelf {
			if plain, ok := standIn(r); ok {
				char = plain
			}
		}
		t.screen.Put(i%f.w, i/f.w, char, t.style(c.style))
	}
	t.shown.w, t.shown.h, t.shown.cells = f.w, f.h, append(t.shown.cells[:0], f.cells...)
	if resized {
		t.screen.Sync()
	} else {
		t.screen.Show()
	}
}

func (t *terminal) style(s Style) tcell.Style {
	style := tcell.StyleDefault.Bold(s&Bold != 0).Dim(s&Dim != 0).Reverse(s&Reverse != 0).Underline(s&Underline != 0)
	if color := s & colorMask; color != 0 && t.color {
		style = style.Foreground(tcell.PaletteColor(int(color)))
	}
	return style
}
