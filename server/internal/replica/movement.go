package replica

import (
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/server/internal/space"
)

const (
	// Positions and inputs are kept to 1/fine, which moves and corrections carry
	// exactly: a client that knows what the server knows predicts with no error.
	fine      = 100
	timeScale = 10_000
	// maxSavedMoves is several seconds' worth; no correction is as late as that.
	maxSavedMoves = 512
	// An idle owner still reports now and then, so that it learns if the server has moved it.
	idleEvery = 250 * time.Millisecond
	glideTime = 100 * time.Millisecond
)

// Movement lets a class's owner move it at once, while the server has the last word.
type Movement struct {
	Location *Prop[space.Vec]
	Yaw      *Prop[float64]
	// Step returns where a ends up after walking along input for dt seconds. It runs on
	// the server and on the owner, and again on the owner after a correction.
	Step func(a *Actor, from, input space.Vec, dt float64) space.Vec
	// Driven, if set, reports whether something other than its input is moving a.
	// Moves are then neither made nor checked.
	Driven func(a *Actor) bool

	move, adjust         *RPC
	number, adjustNumber Param[int]
	input, prevInput     Param[space.Vec]
	dt, prevDT           Param[float64]
	end, adjustTo        Param[space.Vec]
}

type move struct {
	number int
	input  space.Vec
	dt     float64
}

// mover is an actor's movement state on one peer.
type mover struct {
	last      int    // the number of the latest move made, or simulated
	saved     []move // on the owner
	nextAt    time.Duration
	glideFrom space.Vec // on the others
	glideAt   time.Duration
}

// NewMovement gives c a Location and a Yaw that its owner predicts. The caller sets Step.
func NewMovement(w *World, c *Class) *Movement {
	m := &Movement{
		Location: c.Position().When(ToSimulated).Tolerance(max(w.settings.MoveError, 1)),
		Yaw:      NewProp(c, "Yaw", Fixed(1), 0).When(ToSimulated).Facing(),
	}
	m.Location.predicted, m.Yaw.predicted = true, true
	m.move = c.ServerRPC("ServerMove", Unreliable, m.serverMove)
	m.number = NewParam(m.move, "move", Int())
	m.input, m.dt = NewParam(m.move, "input", Vector(fine)), NewParam(m.move, "dt", Fixed(timeScale))
	m.end = NewParam(m.move, "end", Vector(fine))
	// Each move travels twice, so that one lost packet needs no correction.
	m.prevInput, m.prevDT = NewParam(m.move, "prev_input", Vector(fine)), NewParam(m.move, "prev_dt", Fixed(timeScale))
	m.adjust = c.ClientRPC("ClientAdjustPosition", Unreliable, m.clientAdjust)
	m.adjustNumber, m.adjustTo = NewParam(m.adjust, "move", Int()), NewParam(m.adjust, "location", Vector(fine))
	return m
}

func (a *Actor) moving() *mover {
	if a.mover == nil {
		a.mover = &mover{glideAt: -glideTime}
	}
	return a.mover
}

func (m *Movement) driven(a *Actor) bool { return m.Driven != nil && m.Driven(a) }

func snap(p space.Vec) space.Vec { return space.Vec{X: round(p.X, fine), Y: round(p.Y, fine)} }

// Place puts a at p on this peer, unless p is not a place.
func (m *Movement) Place(a *Actor, p space.Vec) {
	if p.Finite() && snap(p) != a.Location() {
		m.Location.Set(a, snap(p))
	}
}

func (m *Movement) simulate(a *Actor, from space.Vec, mv move) space.Vec {
	return snap(m.Step(a, from, mv.input.Limit(1), min(max(mv.dt, 0), a.world.settings.MoveStep)))
}

func (m *Movement) perform(a *Actor, mv move) {
	if mv.input == (space.Vec{}) {
		return
	}
	from := a.Location()
	m.Place(a, m.simulate(a, from, mv))
	if yaw := round(mv.input.Yaw(), 1); a.Location() != from && yaw != m.Yaw.Get(a) {
		m.Yaw.Set(a, yaw)
	}
}

// Walk moves a along input, of length at most 1, for this frame. The owner
// calls it every frame, or the server does for a pawn with no connection.
func (m *Movement) Walk(a *Actor, input space.Vec) {
	w, state := a.world, a.moving()
	if m.driven(a) {
		state.saved = state.saved[:0]
		return
	}
	mv := move{state.last + 1, snap(input.Limit(1)), round(w.Delta, timeScale)}
	m.perform(a, mv)
	if w.server != nil {
		return
	}
	var prev move
	if n := len(state.saved); n > 0 {
		prev = state.saved[n-1]
	}
	if mv.input == (space.Vec{}) && prev.input == (space.Vec{}) && !w.Reached(state.nextAt) {
		return
	}
	if len(state.saved) == maxSavedMoves {
		state.saved = slices.Delete(state.saved, 0, maxSavedMoves/2)
	}
	state.last, state.saved, state.nextAt = mv.number, append(state.saved, mv), w.Now+idleEvery
	m.move.Call(a, m.number.Is(mv.number), m.input.Is(mv.input), m.dt.Is(mv.dt), m.end.Is(a.Location()),
		m.prevInput.Is(prev.input), m.prevDT.Is(prev.dt))
}

func (m *Movement) serverMove(a *Actor, args Args) {
	w, state, n := a.world, a.moving(), m.number.From(args)
	missed := n-state.last > 1
	if state.last = n; m.driven(a) {
		return
	}
	if missed {
		m.perform(a, move{n - 1, m.prevInput.From(args), m.prevDT.From(args)})
	}
	m.perform(a, move{n, m.input.From(args), m.dt.From(args)})
	if a.Location().Dist(m.end.From(args)) > w.settings.MoveError && w.Now >= state.nextAt {
		state.nextAt = w.Now + Seconds(w.settings.CorrectionGap)
		m.adjust.Call(a, m.adjustNumber.Is(n), m.adjustTo.Is(a.Location()))
	}
}

// clientAdjust takes the server's position after one move, and replays the moves made since.
func (m *Movement) clientAdjust(a *Actor, args Args) {
	if a.world.client == nil {
		return
	}
	state, at := a.moving(), m.adjustTo.From(args)
	a.world.client.apply(a, &m.Location.property, Value{x: at.X, y: at.Y})
	state.saved = slices.DeleteFunc(state.saved, func(mv move) bool { return mv.number <= m.adjustNumber.From(args) })
	for _, mv := range state.saved {
		at = m.simulate(a, at, mv)
	}
	m.Place(a, at)
}

// Shown returns where a appears on this peer. A simulated proxy glides to each position that arrives.
func (a *Actor) Shown() space.Vec {
	if a.Role() != Simulated {
		return a.Location()
	}
	state := a.moving()
	return state.glideFrom.Lerp(a.Location(), math.Min(float64(a.world.Now-state.glideAt)/float64(glideTime), 1))
}

func (s *mover) glide(a *Actor) { s.glideFrom, s.glideAt = a.Shown(), a.world.Now }
