package topdown

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
	"github.com/repscope/repscope/replay/event"
)

// Controls is what a player asks for.
type Controls struct {
	MoveX, MoveY                         float64
	Attack, Fire, Reload, Dash, Interact bool
}

// A terminal reports no key release, only repeats. So a key counts as held
// until a repeat is overdue, and the first repeat comes much later than the rest.
const (
	firstRepeat = 500 * time.Millisecond
	laterRepeat = 150 * time.Millisecond
)

const (
	maxLiveShapes = 1024
	frameTime     = time.Second / 30
)

// Live is one peer's world as it happens, and a player's controls. It is safe
// for concurrent use.
type Live struct {
	clock func() time.Duration

	mu      sync.Mutex
	state   event.State
	uses    Uses
	trails  Trails
	shapes  []Shape
	rtt     event.Opt[float64]
	camera  Camera
	pressed Controls
	held    [2]heldKey // x, then y
	quit    bool
}

type heldKey struct {
	sign  float64
	until time.Duration
}

// NewLive returns an empty world. clock gives the time since any fixed moment.
func NewLive(clock func() time.Duration) *Live {
	return &Live{clock: clock, uses: Uses{}, trails: Trails{}, camera: Camera{Track: true}}
}

// Observe applies one of the peer's events.
func (l *Live) Observe(e *event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state.Apply(e)
	switch e.Kind {
	case event.KindClass:
		l.uses.Declare(e)
	case event.KindDestroy:
		delete(l.trails, e.Actor)
	case event.KindLink:
		l.rtt = e.RTT
	case event.KindMark:
		if s, ok := ShapeOf(e); ok {
			now := l.clock()
			s.Born, s.Until = now, now+s.Until-s.Born
			l.shapes = slices.DeleteFunc(l.shapes, func(s Shape) bool { return s.Until <= now })
			if len(l.shapes) < maxLiveShapes {
				l.shapes = append(l.shapes, s)
			}
		}
	}
}

// Controls returns the direction held, and the actions pressed since the last call.
func (l *Live) Controls() Controls {
	l.mu.Lock()
	defer l.mu.Unlock()
	c, now := l.pressed, l.clock()
	l.pressed = Controls{}
	for i, move := range []*float64{&c.MoveX, &c.MoveY} {
		if now < l.held[i].until {
			*move = l.held[i].sign
		}
	}
	if size := math.Hypot(c.MoveX, c.MoveY); size > 1 {
		c.MoveX, c.MoveY = c.MoveX/size, c.MoveY/size
	}
	return c
}

func (l *Live) keys() (keys, pinned widget.Keys) {
	move := func(i int) {
		key, sign, now := &l.held[i/2%2], float64(widget.Sign(i)), l.clock()
		wait := firstRepeat
		if key.sign == sign && now < key.until {
			wait = laterRepeat
		}
		*key = heldKey{sign, now + wait}
	}
	return widget.Keys{
			{Keys: "a d s w left right down up", Label: "wasd", Hint: "move", Do: move},
			{Keys: "space", Label: "Space", Hint: "attack", Do: func(int) { l.pressed.Attack = true }},
			{Keys: "f", Label: "f", Hint: "fire", Do: func(int) { l.pressed.Fire = true }},
			{Keys: "r", Label: "r", Hint: "reload", Do: func(int) { l.pressed.Reload = true }},
			{Keys: "x", Label: "x", Hint: "dash", Do: func(int) { l.pressed.Dash = true }},
			{Keys: "e", Label: "e", Hint: "interact", Do: func(int) { l.pressed.Interact = true }},
			{Keys: "- + _ =", Label: "+-", Hint: "zoom", Do: func(i int) { l.camera.Zoom(math.Pow(1.5, float64(widget.Sign(i)))) }},
		}, widget.Keys{
			{Keys: "q ctrl-c", Label: "q", Hint: "quit", Do: func(int) { l.quit = true }},
		}
}

// Run shows the world until the player quits or ctx ends.
func (l *Live) Run(ctx context.Context, d screen.Display) error {
	ticker := time.NewTicker(frameTime)
	defer ticker.Stop()
	var frame screen.Frame
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			l.draw(frame.Begin(d.Size()))
			d.Show(&frame)
		case in, ok := <-d.Inputs():
			if !ok || l.press(in.Key) {
				return nil
			}
		}
	}
}

func (l *Live) press(key string) (quit bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	keys, pinned := l.keys()
	append(keys, pinned...).Press(key)
	return l.quit
}

func (l *Live) draw(c screen.Canvas) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c, footer := c.Bottom(1)
	keys, pinned := l.keys()
	keys.Footer(footer, pinned)

	scene := Scene{Bodies: l.uses.Bodies(&l.state), Trails: l.trails, Shapes: l.shapes, Now: l.clock()}
	var pawn *event.Actor
	for _, b := range scene.Bodies {
		l.trails[b.ID] = slices.DeleteFunc(l.trails[b.ID], func(s Step) bool { return s.Time < scene.Now-TrailTime })
		l.trails.Add(b.ID, Step{scene.Now, b.At})
		if a := l.state.Actors[b.ID]; a.Role == "autonomous" {
			pawn, scene.Selected = a, b.ID
		}
	}
	note := text.Plural(int64(len(l.state.Actors)), "actor")
	if l.rtt.OK {
		note += " · round trip " + text.Seconds(l.rtt.V)
	}
	if pawn == nil {
		c = widget.Pane(c, "Waiting for a pawn", note, true)
		l.camera.Draw(c, &scene)
		return
	}
	c = widget.Pane(c, Label(pawn), note, true)
	if c.W >= 60 {
		var panel screen.Canvas
		c, panel = c.Left(c.W - min(c.W/3, 36))
		drawProperties(panel, pawn)
	}
	if !l.camera.moved {
		// A player sees a steady 30 m or so, however far actors are spread.
		l.camera.scale, l.camera.upright, l.camera.moved = 3000/float64(max(c.W, 1)), 1, true
	}
	l.camera.Draw(c, &scene)
}

func drawProperties(c screen.Canvas, a *event.Actor) {
	edge, c := c.Left(2)
	edge.Sub(0, 0, 1, edge.H).Fill("│", screen.Faint)
	for y, name := range slices.Sorted(maps.Keys(a.Props)) {
		x := c.Right(y, widget.Value(a.Props[name].Value, c.W/2), screen.Plain)
		if screen.Width(name) >= x {
			name = name[strings.LastIndexByte(name, '/')+1:]
		}
		c.Text(0, y, widget.FitName(name, x-1), screen.Faint)
	}
}
