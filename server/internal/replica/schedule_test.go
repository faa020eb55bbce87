package replica

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/space"
)

func TestClassDefaults(t *testing.T) {
	for _, row := range []struct {
		archetype     Archetype
		checks        int // in two seconds
		hz, priority  float64
		near, distant bool // reaches a client that does not own it
	}{
		{Plain, 60, 100, 1, true, false}, {Pawn, 60, 100, 3, true, false}, {Controller, 60, 100, 3, false, false},
		{PlayerState, 2, 1, 1, true, true}, {GameState, 20, 10, 1, true, true},
	} {
		var position *Prop[space.Vec]
		r := newRig(t, setup{clients: 1, declare: func(k *kit) { position = k.NewClass("Subject", row.archetype).Position() }})
		declared := r.find(event.Event{Kind: event.KindClass})[3]
		var near, distant *Actor
		r.tick(func() {
			near = r.srv.Spawn(r.classes[3], "", nil)
			distant = r.srv.Spawn(r.classes[3], "", func(a *Actor) { position.Set(a, space.Vec{X: 1e6}) })
		})
		r.run(59)
		want(t, fmt.Sprint("archetype ", row.archetype),
			[]any{r.count(event.Event{Kind: event.KindCheck, Actor: near.label}), declared.UpdateHz.V, declared.Priority.V, r.peers[0].has(near), r.peers[0].has(distant)},
			[]any{row.checks, row.hz, row.priority, row.near, row.distant})
	}
}

func TestUpdateRate(t *testing.T) {
	for hz, sends := range map[float64]int{1: 10, 7: 70, 20: 200, 30: 300, 100: 300} {
		r := newRig(t, setup{clients: 1, declare: func(k *kit) { k.thing.UpdateHz = hz }})
		a := r.spawn(nil)
		for i := range 300 {
			r.tick(func() { r.x.Set(a, i+1) })
		}
		want(t, fmt.Sprint("sends in 10 s at ", hz), r.count(sendsOfX), sends)
	}
}

func TestForceNetUpdate(t *testing.T) {
	r := newRig(t, setup{clients: 1, declare: func(k *kit) { k.thing.UpdateHz, k.thing.Dormant = 1, true }})
	a := r.spawn(nil)
	r.tick(func() { r.x.Set(a, 1); a.ForceNetUpdate() })
	want(t, "X", r.peers[0].xOf(a), 1)
}

func TestAdaptiveFrequency(t *testing.T) {
	for slowest, checks := range map[float64]int{DefaultSettings().AdaptiveHz: 150, 2: 10} {
		r := newRig(t, setup{settings: func(s *Settings) { s.AdaptiveHz = slowest }})
		a := r.spawn(nil)
		r.run(240)
		r.forget()
		r.run(150)
		want(t, "checks in 5 idle seconds", r.count(event.Event{Kind: event.KindCheck}), checks)
		r.tick(func() { r.x.Set(a, 1) })
		r.run(15)
		r.forget()
		r.run(30)
		want(t, "checks in the second after a change", r.count(event.Event{Kind: event.KindCheck}), 30)
	}
}

func TestRelevancyRules(t *testing.T) {
	const near, far = 14_999, 15_000
	for _, row := range []struct {
		name      string
		relevancy Relevancy
		x         float64
		owner     string
		has       bool
	}{
		{"near", Near, near, "", true},
		{"far", Near, far, "", false},
		{"far and always", Always, far, "", true},
		{"far and owned", Near, far, "viewer", true},
		{"far with a near owner", AsOwner, far, "near", true},
		{"near with a far owner", AsOwner, near, "far", false},
		{"near with no owner to follow", AsOwner, near, "", true},
		{"owner-only and another's", OwnerOnly, near, "near", false},
		{"owner-only and owned", OwnerOnly, far, "viewer", true},
	} {
		r := newRig(t, setup{clients: 1, declare: func(k *kit) { k.thing.Relevancy = row.relevancy }})
		var a *Actor
		r.tick(func() {
			owners := map[string]*Actor{"viewer": r.peers[0].pawnActor, "near": r.srv.Spawn(r.pawn, "", nil),
				"far": r.srv.Spawn(r.pawn, "", func(a *Actor) { r.movement.Location.Set(a, space.Vec{X: far}) })}
			a = r.srv.Spawn(r.thing, "", func(a *Actor) {
				r.position.Set(a, space.Vec{X: row.x})
				a.SetOwner(owners[row.owner])
			})
			r.say(r.toAll, a, "multicast")
		})
		r.run(2)
		held := r.count(event.Event{Kind: event.KindHold, Actor: a.label, Reason: "irrelevant"}) == 1
		left := r.count(event.Event{Kind: event.KindDrop, Reason: "irrelevant"}) == 1
		want(t, row.name, []bool{r.peers[0].has(a), slices.Contains(r.peers[0].saw, "multicast"), !held, !left}, slices.Repeat([]bool{row.has}, 4))
	}
}

func TestIrrelevantCopyGoesAfterFiveSeconds(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	r.tick(func() { r.position.Set(a, space.Vec{X: 20_000}) })
	r.run(148)
	want(t, "there after 149 ticks", p.has(a), true)
	r.run(1)
	want(t, "there after 150", p.has(a), false)
	r.tick(func() { r.x.Set(a, 4) })
	r.tick(func() { r.position.Set(a, space.Vec{}) })
	want(t, "X on its return", p.xOf(a), 4)
	want(t, "holds and releases", []int{r.count(event.Event{Kind: event.KindHold}), r.count(event.Event{Kind: event.KindRelease})}, []int{1, 1})
}

func TestDormancy(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p, a := r.peers[0], r.spawn(nil)
	r.tick(func() { a.SetDormant(true) })
	r.forget()
	r.tick(func() { r.x.Set(a, 1); r.movement.Place(p.pawnActor, space.Vec{X: 50_000}) })
	r.run(200)
	want(t, "checks", r.count(event.Event{Kind: event.KindCheck, Actor: a.label}), 0)
	want(t, "X, on a client that has walked far away", p.xOf(a), 0)
	late := r.join()
	r.run(2)
	want(t, "X on a late joiner", late.xOf(a), 1)

	p.deaf = true
	r.tick(a.FlushDormancy)
	p.deaf = false
	r.run(5)
	want(t, "X after a flush whose packet was lost", p.xOf(a), 1)
	want(t, "checks and holds since", []int{r.count(event.Event{Kind: event.KindCheck, Actor: a.label}), r.count(event.Event{Kind: event.KindHold, Reason: "dormant"})}, []int{1, 1})
}

// crowded returns a rig with a loud and a quiet class of bulky actors, and a function that changes them all.
func crowded(t *testing.T, loudPriority float64) (r *rig, loud, quiet []*Actor, churn func()) {
	var texts [2]*Prop[string]
	r = newRig(t, setup{clients: 1, declare: func(k *kit) {
		for i, priority := range []float64{loudPriority, 1} {
			c := k.NewClass(fmt.Sprint("Bulk", i), Plain)
			c.Priority, texts[i] = priority, NewProp(c, "Text", Text(), "")
		}
	}})
	r.tick(func() {
		for range 20 {
			loud, quiet = append(loud, r.srv.Spawn(r.classes[3], "", nil)), append(quiet, r.srv.Spawn(r.classes[4], "", nil))
		}
	})
	r.run(2)
	return r, loud, quiet, func() {
		for i := range loud {
			text := strings.Repeat("x", 240) + fmt.Sprint(r.ticks)
			texts[0].Set(loud[i], text)
			texts[1].Set(quiet[i], text)
		}
	}
}

func TestBudgetAndPriority(t *testing.T) {
	r, loud, quiet, churn := crowded(t, 3)
	r.forget()
	r.sizes = nil
	for range 300 {
		r.tick(churn)
	}
	bytes := 0
	for _, size := range r.sizes {
		bytes += size
	}
	if bytes < 990_000 || bytes > 1_000_300 || slices.Max(r.sizes) > 1024 || slices.Max(r.sizes) < 1000 {
		t.Errorf("sent %d bytes in 10 s, in packets of up to %d; want 1,000,000, and up to 1,024", bytes, slices.Max(r.sizes))
	}
	sends := func(a *Actor) int { return r.count(event.Event{Kind: event.KindSend, Actor: a.label}) }
	for i := range loud {
		if l, q := sends(loud[i]), sends(quiet[i]); q < 30 || l < 2*q {
			t.Errorf("priority 3 was sent %d times and priority 1 %d; want a turn for both, and far more for the first", l, q)
		}
	}
	r.run(10)
	holds := r.count(event.Event{Kind: event.KindHold, Reason: "saturated"})
	want(t, "holds recorded and released", []any{holds > 0, r.count(event.Event{Kind: event.KindRelease, Reason: "saturated"})}, []any{true, holds})
}

func TestSaturationHoldsPropertiesDropsUnreliableAndLetsReliableThrough(t *testing.T) {
	r, _, _, churn := crowded(t, 1000)
	p := r.peers[0]
	a := r.spawn(p.pawnActor)
	r.tick(func() {
		churn()
		r.x.Set(a, 1)
		r.say(r.cosmetic, a, "cosmetic")
		for range 30 {
			r.say(r.toClient, a, strings.Repeat("r", 200))
		}
		r.say(r.hint, a, "hint")
	})
	want(t, "calls that ran, and X", []int{len(p.saw), p.xOf(a)}, []int{30, 0})
	want(t, "drops", r.count(event.Event{Kind: event.KindDrop, Reason: "saturated"}), 2)
	r.run(10)
	want(t, "X once there is room", p.xOf(a), 1)
}
