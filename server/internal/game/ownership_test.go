package game

import (
	"math"
	"testing"

	"github.com/repscope/repscope/replay/event"
)

func TestNearestPawnOwnsTheNetActor(t *testing.T) {
	s := newStage(t, "ownership", nil, at(201, netActorY), at(-500, netActorY))
	a := s.ownership.actor
	want(t, "owner at 201", a.Owner(), nil)
	s.movement.Place(s.seats[0].pawn, at(200, netActorY))
	s.run(1)
	want(t, "owner at 200", a.Owner(), s.seats[0].pawn)
	var reports [][]string
	for _, e := range s.events {
		if e.Kind == event.KindOwner {
			reports = append(reports, names(e.Peer, e.Owner, e.Client, e.Role, e.RemoteRole))
		}
	}
	pawn := a.Owner().ID().String()
	want(t, "reports", reports, [][]string{{"server", pawn, "c1", "authority", "simulated"},
		{"c1", pawn, "c1", "simulated", "authority"}, {"c2", pawn, "", "simulated", "authority"}})

	s.tap(s.seats[0], Input{Interact: true})
	want(t, "its owner's call runs on", s.peers(event.KindExec, "ServerChangeColor"), names("server"))
	s.movement.Place(s.seats[1].pawn, at(-150, netActorY))
	s.run(1)
	want(t, "the nearer of two", a.Owner(), s.seats[1].pawn)
	s.movement.Place(s.local, at(0, netActorY-60))
	s.run(1)
	want(t, "the host's pawn owns it with no connection", []bool{a.Owner() == s.local, a.Owned()}, []bool{true, false})
}

func TestNetActorTurnsInStepsThatClientsSmooth(t *testing.T) {
	for hz, step := range map[float64]float64{1: 50, 100: 50.0 / 30} {
		s := newStage(t, "ownership", nil, at(0, 0))
		if err := s.SetUpdateHz("NetActor", hz); err != nil {
			t.Fatal(err)
		}
		s.run(30)
		s.events = nil
		server, client := s.ownership, s.seats[0].ownership
		last := client.yaw.Get(client.actor)
		for range 90 {
			s.run(1)
			yaw := client.yaw.Get(client.actor)
			if yaw != last && math.Abs(yaw-last-step) > 0.01 {
				t.Fatalf("at %v Hz RotYaw went from %v to %v; want steps of %v", hz, last, yaw, step)
			}
			if last = yaw; math.Abs(client.shownYaw()-server.yaw.Get(server.actor)) > 0.01 {
				t.Fatalf("at %v Hz the client shows %v and the server has %v", hz, client.shownYaw(), server.yaw.Get(server.actor))
			}
		}
		want(t, "RotYaw notifies in 3 s", len(s.peers(event.KindNotify, "RotYaw")), 3*min(int(hz), 30))
		want(t, "MatColor notifies in 3 s, on both peers", len(s.peers(event.KindNotify, "MatColor")), 6)
	}
}
