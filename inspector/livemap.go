package inspector

import (
	"context"
	"time"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/topdown"
	"github.com/repscope/repscope/replay/event"
)

// LiveMap shows one client's world from above as it happens, and reads a
// player's keys. It is safe for concurrent use.
type LiveMap struct{ live *topdown.Live }

// Input is what the player of a [LiveMap] asks for.
type Input struct {
	// MoveX and MoveY are a direction of length 0 or 1, in the world's axes:
	// x points right on the screen and y up.
	MoveX, MoveY float64
	// Each action is reported once for each press of its key.
	Attack, Fire, Reload, Dash, Interact bool
}

// NewLiveMap returns a map of an empty world.
func NewLiveMap() *LiveMap {
	start := time.Now()
	return &LiveMap{topdown.NewLive(func() time.Duration { return time.Since(start) })}
}

// Observe takes in one of the client's events, and does not keep e. The map
// follows the actor that has a position and the role "autonomous". Class
// events say which properties are positions; without them it goes by names.
func (m *LiveMap) Observe(e *event.Event) { m.live.Observe(e) }

// Input returns the direction that is held now, and the actions pressed since
// the last call. Call it once a tick.
func (m *LiveMap) Input() Input { return Input(m.live.Controls()) }

// Run takes over the terminal until the player quits, a signal arrives or ctx
// ends, all of which return nil. It fails if standard output is not a terminal.
func (m *LiveMap) Run(ctx context.Context) error { return screen.Run(ctx, m.live.Run) }
