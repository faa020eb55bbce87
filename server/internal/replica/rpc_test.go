package replica

import (
	"fmt"
	"testing"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
)

func TestRoles(t *testing.T) {
	r := newRig(t, setup{clients: 2})
	owner, other := r.peers[0], r.peers[1]
	var hostController, hostPawn *Actor
	r.tick(func() { hostController, hostPawn = r.spawnPlayer(nil) })
	role := func(k *kit, a *Actor) Role {
		if copied := k.Find(a.id); copied != nil {
			return copied.Role()
		}
		return "absent"
	}
	for _, row := range []struct {
		name  string
		actor *Actor
		roles []Role // on the server, on the first client, on the second, and the server's remote role
	}{
		{"a client's pawn", owner.pawnActor, []Role{Authority, Autonomous, Simulated, Autonomous}},
		{"a controller", owner.controllerActor, []Role{Authority, Autonomous, "absent", Autonomous}},
		{"another owned actor", r.spawn(owner.pawnActor), []Role{Authority, Simulated, Simulated, Simulated}},
		{"the host's pawn", hostPawn, []Role{Authority, Simulated, Simulated, Simulated}},
		{"the host's controller", hostController, []Role{Authority, "absent", "absent", Simulated}},
	} {
		want(t, row.name, []Role{role(r.kit, row.actor), role(owner.kit, row.actor), role(other.kit, row.actor), row.actor.RemoteRole()}, row.roles)
	}
	want(t, "the host's pawn has a connection", hostPawn.Owned(), false)
}

func TestConnectionFollowsTheOwnerChain(t *testing.T) {
	r := newRig(t, setup{clients: 2})
	gun := r.spawn(r.peers[0].pawnActor)
	sight := r.spawn(gun)
	owned := func() []bool { return []bool{r.peers[0].Find(sight.id).Owned(), r.peers[1].Find(sight.id).Owned()} }
	want(t, "at first", owned(), []bool{true, false})
	r.tick(func() { gun.SetOwner(r.peers[1].pawnActor) })
	want(t, "handed over", owned(), []bool{false, true})
	want(t, "recorded connection", r.find(event.Event{Kind: event.KindOwner, Peer: "server", Actor: sight.label})[0].Client, "c2")
	r.tick(func() { gun.SetOwner(sight) })
	want(t, "a cycle is refused", gun.Owner(), r.peers[1].pawnActor)
	r.tick(func() { r.srv.Destroy(gun) })
	want(t, "chain broken", owned(), []bool{false, false})
}

func TestWhereAnRPCRuns(t *testing.T) {
	const everyone = "server c1 c2"
	for _, row := range []struct{ caller, owner, server, client, multicast string }{
		{"server", "c1", "server", "c1", everyone},
		{"server", "host", "server", "server", everyone},
		{"server", "none", "server", "server", everyone},
		{"c1", "c1", "server", "c1", "c1"},
		{"c1", "c2", "", "c1", "c1"},
		{"c1", "host", "", "c1", "c1"},
		{"c1", "none", "", "c1", "c1"},
	} {
		for column, ran := range []string{row.server, row.client, row.multicast} {
			r := newRig(t, setup{clients: 2})
			owners := map[string]*Actor{"c1": r.peers[0].pawnActor, "c2": r.peers[1].pawnActor}
			r.tick(func() { _, owners["host"] = r.spawnPlayer(nil) })
			a := r.spawn(owners[row.owner])
			call := func(k *kit) func() {
				return func() { k.say([]*RPC{k.toServer, k.toClient, k.toAll}[column], a, "hello") }
			}
			if row.caller == "server" {
				r.tick(call(r.kit))
			} else {
				r.on(r.peers[0], call(r.peers[0].kit))
			}
			got := ""
			for _, k := range []*kit{r.kit, r.peers[0].kit, r.peers[1].kit} {
				for range k.saw {
					got += " " + k.peer
				}
			}
			name := fmt.Sprintf("%s calls RPC %d on an actor of %s", row.caller, column, row.owner)
			if ran == "" {
				want(t, name+": drops", r.count(event.Event{Kind: event.KindDrop, Peer: "c1", Reason: "no-owner"}), 1)
			} else {
				ran = " " + ran
			}
			want(t, name, got, ran)
		}
	}
}

func TestServerChecksOwnershipAgain(t *testing.T) {
	r := newRig(t, setup{clients: 2})
	a, forger := r.spawn(r.peers[0].pawnActor), r.peers[1]
	r.on(forger, func() {
		forger.Find(a.id).standing.owned = true
		forger.say(forger.toServer, a, "mine")
	})
	want(t, "ran", r.saw, nil)
	want(t, "drops", r.count(event.Event{Kind: event.KindDrop, Peer: "server", Reason: "no-owner"}), 1)
}

func TestFailedValidationDisconnects(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	a := r.spawn(p.pawnActor)
	r.on(p, func() {
		for _, word := range words("fair", "cheat", "after") {
			p.say(p.toServer, a, word)
		}
	})
	want(t, "ran", r.saw, words("fair"))
	want(t, "drops", r.count(event.Event{Kind: event.KindDrop, Reason: "validation"}), 1)
	want(t, "leaves", r.count(event.Event{Kind: event.KindLeave, Reason: "validation"}), 1)
	connected, reason := p.client.Connected()
	want(t, "the client's view", []any{connected, reason, len(p.Actors())}, []any{false, Validation, 0})
}

func TestLossDelaysOnlyThatActorsReliableCalls(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	a, b := r.spawn(p.pawnActor), r.spawn(p.pawnActor)
	p.deaf = true
	r.tick(func() { r.say(r.toClient, a, "a1") })
	p.deaf = false
	r.tick(func() {
		r.say(r.partClient, a, "a2")
		r.say(r.toClient, b, "b1")
	})
	want(t, "before the repair", p.saw, words("b1"))
	r.run(5)
	want(t, "after it", p.saw, words("b1", "a1", "a2"))
}

func TestOrderOfCallsAndProperties(t *testing.T) {
	for _, lose := range []bool{false, true} {
		r := newRig(t, setup{clients: 1})
		p, a := r.peers[0], r.spawn(nil)
		r.tick(func() {
			r.say(r.toAll, a, "A")
			if c := r.srv.connections[0]; lose { // give A a packet of its own
				p.deaf = true
				c.putOutbox()
				c.flush()
				p.deaf = false
			}
			r.x.Set(a, 1)
			r.say(r.cosmetic, a, "B")
			r.say(r.toAll, a, "C")
		})
		r.run(5)
		want(t, fmt.Sprint("with loss ", lose), p.saw, map[bool][]string{false: {"A", "C", "X", "B"}, true: {"X", "B", "A", "C"}}[lose])
	}
}

func TestReliableOverflow(t *testing.T) {
	for calls, leaves := range map[int]int{511: 0, 512: 1} {
		r := newRig(t, setup{clients: 1})
		p := r.peers[0]
		a, b := r.spawn(p.pawnActor), r.spawn(p.pawnActor)
		r.tick(func() {
			for i := range calls {
				r.say(r.toClient, a, "")
				if i < 500 { // the limit is for one actor
					r.say(r.toClient, b, "")
				}
			}
		})
		r.run(3)
		want(t, fmt.Sprint(calls, " calls: leaves"), r.count(event.Event{Kind: event.KindLeave, Reason: "reliable-overflow"}), leaves)
		want(t, fmt.Sprint(calls, " calls: ran"), len(p.saw), calls+500)
	}
}

func TestClientsOwnOverflowClosesTheConnection(t *testing.T) {
	r := newRig(t, setup{clients: 1, settings: func(s *Settings) { s.CallRate = 1000 }})
	p := r.peers[0]
	a := r.spawn(p.pawnActor)
	r.on(p, func() {
		for range 512 {
			p.say(p.toServer, a, "")
		}
	})
	want(t, "leaves", r.count(event.Event{Kind: event.KindLeave, Reason: "reliable-overflow"}), 1)
}

func TestUnreliableMulticastsWaitForTheUpdate(t *testing.T) {
	r := newRig(t, setup{clients: 1, declare: func(k *kit) { k.thing.UpdateHz = 1 }})
	p, a := r.peers[0], r.spawn(nil)
	r.tick(func() {
		for _, word := range words("1", "2", "3") {
			r.say(r.cosmetic, a, word)
		}
		r.say(r.sparkle, a, "other")
		r.say(r.toAll, a, "reliable")
	})
	r.run(20)
	want(t, "before the update", p.saw, words("reliable"))
	r.run(10)
	want(t, "after it", p.saw, words("reliable", "1", "2", "other"))
	want(t, "drops", r.count(event.Event{Kind: event.KindDrop, Reason: "throttled"}), 1)
}

func TestLateJoinerGetsStateButNoPastCalls(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	a := r.spawn(nil)
	r.tick(func() {
		r.x.Set(a, 7)
		r.say(r.toAll, a, "past")
	})
	late := r.join()
	r.run(5)
	want(t, "saw", late.saw, words("X"))
	want(t, "X", late.xOf(a), 7)
}

func TestReliableCallsOutliveTheirActor(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	p.deaf = true
	r.tick(func() { r.say(r.toAll, a, "last words") })
	p.deaf = false
	r.tick(func() { r.srv.Destroy(a) })
	r.run(5)
	want(t, "saw", p.saw, words("last words"))
	want(t, "still there", p.has(a), false)
}

func TestCallRateIsCapped(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	a := r.spawn(p.pawnActor)
	r.on(p, func() {
		for range 400 {
			p.say(p.toServer, a, "")
		}
	})
	want(t, "ran", len(r.saw), 330)
	want(t, "recorded", r.count(event.Event{Kind: event.KindDrop, Reason: "throttled"}), 70)
	want(t, "counted", r.gate.Drops, link.Drops{Throttled: 70})
}

func TestFloodDisconnects(t *testing.T) {
	for name, flood := range map[string]func(*peer){
		"calls":   func(p *peer) { p.movement.move.Call(p.Find(p.pawnActor.id)) },
		"packets": func(p *peer) { p.client.end.flush() },
	} {
		r := newRig(t, setup{clients: 1})
		r.on(r.peers[0], func() {
			for range 3000 {
				flood(r.peers[0])
			}
		})
		want(t, name, r.count(event.Event{Kind: event.KindLeave, Reason: "flood"}), 1)
	}
}

func TestSilenceTimesOut(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	p.deaf, p.mute = true, true
	r.run(148)
	want(t, "leaves within 5 s", r.count(event.Event{Kind: event.KindLeave}), 0)
	r.run(5)
	want(t, "leaves", r.count(event.Event{Kind: event.KindLeave, Reason: "timeout"}), 1)
	connected, reason := p.client.Connected()
	want(t, "the client's view", []any{connected, reason}, []any{false, Timeout})
}
