package replica

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/space"
)

var corrections = event.Event{Kind: event.KindCall, RPC: "ClientAdjustPosition"}

func walking(p *peer, input space.Vec) *Actor {
	pawn := p.Find(p.pawnActor.id)
	p.play = func() { p.movement.Walk(pawn, input) }
	return pawn
}

func TestOwnerPredictsAndIsCorrected(t *testing.T) {
	r := newRig(t, setup{clients: 1, network: link.Network{Lag: 100 * time.Millisecond}})
	r.run(10)
	p := r.peers[0]
	pawn := walking(p, space.Vec{X: 1})
	r.run(2)
	if pawn.Location().X < 39 || p.pawnActor.Location().X != 0 {
		t.Errorf("after two frames the owner is at %v and the server at %v; want only the owner to have moved", pawn.Location(), p.pawnActor.Location())
	}
	r.run(20)
	want(t, "corrections of a true prediction", r.count(corrections), 0)

	r.tick(func() { r.movement.Place(p.pawnActor, p.pawnActor.Location().Add(space.Vec{Y: 100})) })
	for pawn.Location().Y == 0 {
		before := pawn.Location().X
		r.run(1)
		if step := pawn.Location().X - before; math.Abs(step-20) > 0.1 {
			t.Fatalf("the owner moved %v in a frame, not 20: its later inputs were not replayed", step)
		}
	}
	walking(p, space.Vec{})
	r.run(20)
	want(t, "place", pawn.Location(), p.pawnActor.Location())
	want(t, "corrections", r.count(corrections), 1)
}

func TestCorrectionThreshold(t *testing.T) {
	for off, n := range map[float64]int{1.72: 0, 1.74: 1} {
		r := newRig(t, setup{clients: 1})
		walking(r.peers[0], space.Vec{})
		r.tick(func() { r.movement.Place(r.peers[0].pawnActor, space.Vec{X: off}) })
		r.run(30)
		want(t, fmt.Sprint("corrections at ", off), r.count(corrections), n)
	}
}

func TestOneLostMoveNeedsNoCorrection(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	walking(p, space.Vec{X: 1})
	for i := range 30 {
		p.mute = i%3 == 1
		r.run(1)
	}
	want(t, "corrections", r.count(corrections), 0)
}

func TestServerCapsAMove(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, m := r.peers[0], r.peers[0].movement
	r.on(p, func() { m.move.Call(p.Find(p.pawnActor.id), m.number.Is(1), m.input.Is(space.Vec{X: 50}), m.dt.Is(10)) })
	want(t, "place", p.pawnActor.Location(), space.Vec{X: 600 * 0.125})
}

func TestSimulatedProxyInterpolates(t *testing.T) {
	r := newRig(t, setup{clients: 2})
	moved := r.peers[0].pawnActor
	proxy := r.peers[1].Find(moved.id)
	proxy.Shown()
	r.tick(func() { r.movement.Place(moved, space.Vec{X: 300}) })
	var shown []float64
	for range 5 {
		shown = append(shown, math.Round(proxy.Shown().X))
		r.run(1)
	}
	want(t, "shown", shown, []float64{0, 100, 200, 300, 300})
}
