package screen

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		name string
		draw func(Canvas)
		want string
	}{
		{"Korean takes two cells", func(c Canvas) { c.Text(0, 0, "플레이어", 0); c.Put(9, 0, "|", 0) }, "플레이어 |"},
		{"half a wide character is not drawn", func(c Canvas) { c.Sub(0, 0, 3, 1).Text(0, 0, "플레", 0); c.Put(3, 0, "|", 0) }, "플 |"},
		{"overwriting a right half", func(c Canvas) { c.Text(0, 0, "플레", 0); c.Put(1, 0, "|", 0) }, " |레"},
		{"overwriting a left half", func(c Canvas) { c.Text(0, 0, "플레", 0); c.Put(0, 0, "|", 0) }, "| 레"},
		{"a combining mark takes none", func(c Canvas) { c.Text(0, 0, "Jo\u0308gi", 0); c.Put(4, 0, "|", 0) }, "Jo\u0308gi|"},
		{"escapes stay text", func(c Canvas) { c.Text(0, 0, "\x1b[2J\n", 0) }, `\x1b[2J\n`},
		{"an ellipsis", func(c Canvas) { c.Line(1, 0, "플레이어 one", 0) }, " 플레이어…"},
		{"clipping", func(c Canvas) { c.Sub(2, 0, 3, 1).Text(-1, 0, "abcdef", 0); c.Sub(-5, -5, 2, 2).Fill("x", 0) }, "  bcd"},
	} {
		var f Frame
		if c.draw(f.Begin(10, 1)); f.String() != c.want+"\n" {
			t.Errorf("%s: got %q, want %q", c.name, f.String(), c.want)
		}
	}
}

func TestEveryGlyphHasAStandIn(t *testing.T) {
	if n := utf8.RuneCountInString(glyphs); n != len(standIns) {
		t.Errorf("%d glyphs, %d stand-ins", n, len(standIns))
	}
}

func TestDragStaysWithItsTarget(t *testing.T) {
	var f Frame
	var got []Mouse
	c := f.Begin(10, 4)
	c.OnMouse(func(Mouse) { t.Error("the covered target got the mouse") })
	c.Sub(2, 1, 3, 1).OnMouse(func(m Mouse) { got = append(got, m) })
	f.Point(Mouse{Press, 3, 1})
	f.Point(Mouse{Drag, 9, 3})
	if want := []Mouse{{Press, 1, 0}, {Drag, 7, 2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// simulation is the one use of tcell's simulated screen.
type simulation struct {
	tcell.SimulationScreen
	restored bool
}

func (s *simulation) Fini() {
	s.restored = true
	s.SimulationScreen.Fini()
}

func simulate(charset string) *simulation {
	return &simulation{SimulationScreen: tcell.NewSimulationScreen(charset)}
}

func TestPanicRestoresTheTerminal(t *testing.T) {
	s := simulate("UTF-8")
	defer func() {
		if p := recover(); p != "boom" || !s.restored {
			t.Errorf("panic %v, restored %v", p, s.restored)
		}
	}()
	_ = RunOn(t.Context(), s, func(context.Context, Display) error { panic("boom") })
}

func TestPlainTerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	s := simulate("US-ASCII")
	err := RunOn(t.Context(), s, func(_ context.Context, d Display) error {
		var f Frame
		f.Begin(d.Size()).Text(0, 0, "a─▲█", Alarm)
		d.Show(&f)
		var row strings.Builder
		for x := range 4 {
			char, style, _ := s.Get(x, 0)
			if row.WriteString(char); style != tcell.StyleDefault.Bold(true) {
				t.Errorf("cell %d has style %v, want bold alone", x, style)
			}
		}
		if row.String() != "a-!#" {
			t.Errorf("got %q", row.String())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestInputs(t *testing.T) {
	s := simulate("UTF-8")
	err := RunOn(t.Context(), s, func(_ context.Context, d Display) error {
		s.InjectKey(tcell.KeyRune, ' ', 0)
		s.InjectKey(tcell.KeyLeft, 0, tcell.ModShift)
		s.InjectKey(tcell.KeyCtrlC, 0, tcell.ModCtrl)
		s.InjectKey(tcell.KeyRune, 'q', tcell.ModAlt)
		s.InjectMouse(3, 4, tcell.Button1, 0)
		s.InjectMouse(5, 4, tcell.Button1, 0)
		s.InjectMouse(5, 4, tcell.ButtonNone, 0)
		s.InjectMouse(6, 4, tcell.Button1, 0)
		for _, want := range []Input{{Key: "space"}, {Key: "shift-left"}, {Key: "ctrl-c"}, {Key: "esc"}, {Key: "q"},
			{Mouse: Mouse{Press, 3, 4}}, {Mouse: Mouse{Drag, 5, 4}}, {Mouse: Mouse{Press, 6, 4}}} {
			if got := <-d.Inputs(); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
