package replica

import (
	"fmt"
	"slices"
	"testing"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/space"
)

var sendsOfX = event.Event{Kind: event.KindSend, Prop: "X"}

func TestOnlyTheLatestChangeIsSent(t *testing.T) {
	r := newRig(t, setup{clients: 1, declare: func(k *kit) { k.thing.UpdateHz = 1 }})
	p, a := r.peers[0], r.spawn(nil)
	writes := func(values ...int) {
		r.forget()
		for _, v := range values {
			r.tick(func() { r.x.Set(a, v) })
		}
		r.run(30 - len(values))
	}
	writes(50, 100)
	want(t, "sends of 50, 100", []int{r.count(sendsOfX), p.xOf(a)}, []int{1, 100})
	writes(200, 100)
	want(t, "sends of 100, 200, 100", r.count(sendsOfX), 0)
	writes(100)
	want(t, "sends of the same value", r.count(sendsOfX), 0)
}

func TestLossSendsTheCurrentValue(t *testing.T) {
	for forget, x := range map[bool]int{false: 1, true: 0} {
		r := newRig(t, setup{clients: 1, settings: func(s *Settings) { s.ForgetLost = forget }})
		p, a := r.peers[0], r.spawn(nil)
		p.deaf = true
		r.tick(func() { r.x.Set(a, 1); r.y.Set(a, 1) })
		p.deaf = false
		r.tick(func() { r.y.Set(a, 2) })
		r.run(5)
		want(t, "X", p.xOf(a), x)
		want(t, "lost packets", r.count(event.Event{Kind: event.KindLost}), 1)
		want(t, "sends of Y, which a newer value had overtaken", r.count(event.Event{Kind: event.KindSend, Prop: "Part/Y"}), 2)
		want(t, "applies of Y", r.count(event.Event{Kind: event.KindApply, Prop: "Part/Y"}), 1)
	}
}

func TestClientsOwnWriteStaysUntilTheServerSends(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	r.on(p, func() { p.x.Set(p.Find(a.id), 9) })
	r.tick(func() { r.y.Set(a, 1) })
	r.run(60)
	want(t, "on the client and the server", []int{p.xOf(a), r.x.Get(a)}, []int{9, 0})
	r.tick(func() { r.x.Set(a, 1) })
	want(t, "once sent", p.xOf(a), 1)
}

func TestUnmarkedWriteIsNotSent(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	a := r.spawn(nil)
	r.tick(func() { r.x.SetUnmarked(a, 1); r.y.Set(a, 1) })
	r.run(30)
	want(t, "sends", r.count(sendsOfX), 0)
}

func TestReconnectBringsThePresentState(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	p.client.Quit()
	r.run(3)
	want(t, "actors while away", len(p.Actors()), 0)
	r.tick(func() { r.x.Set(a, 5) })
	r.connect(p)
	r.run(2)
	want(t, "X", p.xOf(a), 5)
	want(t, "rejoined as", r.find(event.Event{Kind: event.KindJoin})[0].Client, "c1")
}

func TestNotify(t *testing.T) {
	var always *Prop[int]
	r := newRig(t, setup{clients: 1, declare: func(k *kit) {
		k.x.Notify(func(a *Actor, old int) { k.saw = append(k.saw, fmt.Sprint("X was ", old, ", Y is ", k.y.Get(a))) })
		always = NewProp(k.thing, "Always", Int(), 0).NotifyAlways(func(*Actor, int) { k.saw = append(k.saw, "always") })
	}})
	p, a := r.peers[0], r.spawn(nil)
	r.tick(func() { r.x.Set(a, 1); r.y.Set(a, 2) })
	want(t, "on the client", p.saw, words("X was 0, Y is 2"))
	want(t, "on the server", r.saw, nil)
	r.tick(func() { r.x.RunNotify(a, 0) })
	want(t, "on the server, when called", r.saw, words("X was 0, Y is 2"))

	r.forget()
	r.on(p, func() { p.x.Set(p.Find(a.id), 3); always.Set(p.Find(a.id), 3) })
	r.tick(func() { r.x.Set(a, 3); always.Set(a, 3) })
	want(t, "when the client already has the values", p.saw, words("always"))
}

func TestConditions(t *testing.T) {
	// What the owner of a pawn, the owner of a plain actor and another client end up with,
	// when 1 is the first value and 2 a later one.
	for cond, values := range map[Condition][]int{
		ToAll: {2, 2, 2}, Never: {0, 0, 0}, InitialOnly: {1, 1, 1}, InitialOrOwner: {2, 2, 1},
		ToOwner: {2, 2, 0}, SkipOwner: {0, 0, 2}, ToSimulated: {0, 2, 2}, ToAutonomous: {2, 0, 0},
	} {
		var onPawn *Prop[int]
		r := newRig(t, setup{clients: 2, declare: func(k *kit) {
			k.x.When(cond)
			onPawn = NewProp(k.pawn, "X", Int(), 0).When(cond)
		}})
		owner, other := r.peers[0], r.peers[1]
		var pawn, thing *Actor
		r.tick(func() {
			pawn = r.srv.Spawn(r.pawn, "", func(a *Actor) { onPawn.Set(a, 1) })
			owner.controllerActor.Possess(pawn)
			thing = r.srv.Spawn(r.thing, "", func(a *Actor) { r.x.Set(a, 1); a.SetOwner(pawn) })
		})
		r.tick(func() { onPawn.Set(pawn, 2); r.x.Set(thing, 2) })
		r.run(2)
		want(t, string(cond), []int{onPawn.Get(owner.Find(pawn.id)), owner.xOf(thing), other.xOf(thing)}, values)
		held := r.count(event.Event{Kind: event.KindHold, Actor: thing.label, Prop: "X", To: "c2", Reason: "condition"}) == 1
		want(t, string(cond)+" is recorded as held", held, values[2] != 2)
	}
}

func TestConditionsThatChange(t *testing.T) {
	on := false
	r := newRig(t, setup{clients: 1, declare: func(k *kit) {
		k.x.While(func(*Actor) bool { return on })
		k.y.When(ToOwner)
	}})
	p, a := r.peers[0], r.spawn(nil)
	values := func() []int { return []int{p.xOf(a), p.y.Get(p.Find(a.id))} }
	r.tick(func() { r.x.Set(a, 1); r.y.Set(a, 1) })
	want(t, "shut", values(), []int{0, 0})
	r.tick(func() { on = true; a.SetOwner(p.pawnActor) })
	want(t, "open", values(), []int{1, 1})
	want(t, "releases", r.count(event.Event{Kind: event.KindRelease, Reason: "condition"}), 2)
	r.tick(func() { on = false; a.SetOwner(nil); r.x.Set(a, 2); r.y.Set(a, 2) })
	want(t, "shut again", values(), []int{1, 1})
}

func TestReferenceIsNullUntilItsActorArrives(t *testing.T) {
	r := newRig(t, setup{clients: 1, declare: func(k *kit) {
		k.ref.Notify(func(a *Actor, _ ID) { k.saw = append(k.saw, fmt.Sprint("resolved ", k.Find(k.ref.Get(a)) != nil)) })
	}})
	p, a := r.peers[0], r.spawn(nil)
	var far *Actor
	r.tick(func() {
		far = r.srv.Spawn(r.thing, "", func(a *Actor) { r.position.Set(a, space.Vec{X: 20_000}) })
		r.ref.Set(a, far.id)
	})
	r.tick(func() { r.position.Set(far, space.Vec{}) })
	want(t, "notifies", p.saw, words("resolved false", "resolved true"))
}

func TestLifecycle(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	story := func(peer string, a *Actor) (steps []string) {
		for _, e := range r.events {
			if e.Peer == peer && e.Actor == a.label && slices.Contains([]event.Kind{event.KindMark, event.KindApply, event.KindNotify}, e.Kind) {
				steps = append(steps, e.Kind.String()+" "+e.Text+e.Prop)
			}
		}
		return steps
	}
	want(t, "on the server", story("server", r.peers[0].pawnActor),
		words("mark InitializeComponent", "mark ReadyForReplication", "mark BeginPlay", "mark PossessedBy"))
	var a *Actor
	r.tick(func() {
		a = r.srv.Spawn(r.thing, "", func(a *Actor) { a.SetOwner(r.peers[0].pawnActor); r.x.Set(a, 1) })
	})
	want(t, "on a client, with the component last", story("c1", a), words("mark InitializeComponent",
		"apply Owner", "apply Location", "apply X", "apply Ref", "apply Part/Y", "notify Owner", "notify X",
		"mark PostNetInit", "mark ReadyForReplication", "mark BeginPlay"))
}

func TestPositionsAreQuantised(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	r.tick(func() { r.position.Set(a, space.Vec{X: 10.4, Y: -10.6}) })
	r.tick(func() { r.position.Set(a, space.Vec{X: 10.3, Y: -10.7}) })
	r.tick(func() { r.position.Set(a, space.Vec{X: 12}) })
	sends := r.find(event.Event{Kind: event.KindSend, Prop: "Location"})
	want(t, "wire values", []string{sends[0].Value.String(), sends[1].Value.String()}, words(`{"x":10.0,"y":-11.0}`, ""))
	want(t, "sends", len(sends), 2)
	want(t, "location", p.Find(a.id).Location(), space.Vec{X: 12})
}

func TestClassTooLargeForAPacketIsRefused(t *testing.T) {
	s := NewServer(DefaultSettings(), nil, nil)
	c := s.NewClass("Novel", Plain)
	for i := range 4 {
		NewProp(c, fmt.Sprint("Chapter", i), Text(), "")
	}
	want(t, "refused", s.Check() != nil, true)
}
