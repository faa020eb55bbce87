package screen

import (
	"slices"

	"github.com/gdamore/tcell/v2"
)

// Input is a key, a mouse action, or, with neither, a change of size.
type Input struct {
	// Key is a character, or a name: "space", "enter", "esc", "tab",
	// "shift-tab", "backspace", "up", "shift-left", "pgdn", "home", "ctrl-c".
	Key   string
	Mouse Mouse
}

// Mouse is one action of the left button or the wheel.
type Mouse struct {
	Action Action
	X, Y   int
}

// Action is what the mouse did.
type Action uint8

// The mouse's actions.
const (
	Press Action = iota + 1
	Drag
	WheelUp
	WheelDown
)

// Wheel returns -1 for up, 1 for down and 0 for a button.
func (m Mouse) Wheel() int {
	switch m.Action {
	case WheelUp:
		return -1
	case WheelDown:
		return 1
	}
	return 0
}

// OnMouse sends the mouse's actions on c to do, in c's coordinates, until the
// next frame. A later target covers an earlier one. A drag stays with the
// target where it began, and so may lie outside it.
func (c Canvas) OnMouse(do func(Mouse)) {
	if c.onMouse = do; c.W > 0 && c.H > 0 {
		c.frame.targets = append(c.frame.targets, c)
	}
}

// OnClick calls do when the button goes down on c.
func (c Canvas) OnClick(do func()) {
	c.OnMouse(func(m Mouse) {
		if m.Action == Press {
			do()
		}
	})
}

// Point hands m to the target under it.
func (f *Frame) Point(m Mouse) {
	target := f.held
	if m.Action != Drag {
		target = Canvas{}
		for _, c := range slices.Backward(f.targets) {
			if m.X >= c.x && m.X < c.x+c.W && m.Y >= c.y && m.Y < c.y+c.H {
				target = c
				break
			}
		}
	}
	if m.Action == Press {
		f.held = target
	}
	if target.onMouse != nil {
		target.onMouse(Mouse{m.Action, m.X - target.x, m.Y - target.y})
	}
}

func keyName(e *tcell.EventKey) string {
	name := ""
	switch key := e.Key(); key {
	case tcell.KeyRune:
		if e.Rune() == ' ' {
			return "space"
		}
		return string(e.Rune())
	case tcell.KeyEnter:
		return "enter"
	case tcell.KeyEsc:
		return "esc"
	case tcell.KeyTab:
		return "tab"
	case tcell.KeyBacktab:
		return "shift-tab"
	case tcell.KeyBackspace, tcell.KeyCtrlH:
		return "backspace"
	case tcell.KeyUp:
		name = "up"
	case tcell.KeyDown:
		name = "down"
	case tcell.KeyLeft:
		name = "left"
	case tcell.KeyRight:
		name = "right"
	case tcell.KeyPgUp:
		return "pgup"
	case tcell.KeyPgDn:
		return "pgdn"
	case tcell.KeyHome:
		return "home"
	case tcell.KeyEnd:
		return "end"
	default:
		if key >= tcell.KeyCtrlA && key <= tcell.KeyCtrlZ {
			return "ctrl-" + string(rune('a'+key-tcell.KeyCtrlA))
		}
		return ""
	}
	if e.Modifiers()&tcell.ModShift != 0 {
		return "shift-" + name
	}
	return name
}
