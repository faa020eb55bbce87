package game

import (
	"slices"
	"time"

	"github.com/repscope/repscope/server/internal/replica"
	"github.com/repscope/repscope/server/internal/space"
)

type slot int

// The moving skill and the ultimate both dash. Ready is a stance that turns the next input into the ultimate.
const (
	moving slot = iota
	ready
	ultimate
	slots
)

const (
	skillGap = 0.3
	// lastStep is how far the dash-from-notify fault moves a pawn, unswept, as its animation ends.
	lastStep = 100
)

type dash struct {
	*Game
	canUse, isReady   *replica.Prop[bool]
	speed             *replica.Prop[float64]
	activate, montage *replica.RPC
	pressed, played   replica.Param[slot]
	from, to          replica.Param[space.Vec]

	// Only the dash-from-notify fault calls these.
	onBegin, onTick, onEnd *replica.RPC
	step                   replica.Param[float64]
}

// dashRun is a dash in progress on one peer.
type dashRun struct {
	from, to space.Vec
	began    time.Duration
	passed   []*replica.Actor
}

func newDash(g *Game) *dash {
	d, c := &dash{Game: g}, g.character.NewComponent("Skill")
	names := replica.Enum[slot]("moving", "ready", "ultimate")
	d.canUse = replica.NewProp(c, "CanUseSkill", replica.Bool(), true)
	d.isReady = replica.NewProp(c, "Ready", replica.Bool(), false)
	d.speed = replica.NewProp(c, "DashSpeed", replica.Float(), 0)
	d.activate = c.ServerRPC("ServerActivateSkill", replica.Reliable, d.serverActivate)
	d.pressed = replica.NewParam(d.activate, "slot", names)
	d.montage = c.Multicast("MulticastSkillMontage", replica.Reliable, d.multicastMontage)
	d.played = replica.NewParam(d.montage, "slot", names)
	d.from, d.to = replica.NewParam(d.montage, "from", replica.Vector(100)), replica.NewParam(d.montage, "to", replica.Vector(100))
	if g.Has(DashFromNotify) {
		d.onBegin = c.ServerRPC("ServerDashBegin", replica.Reliable, func(a *replica.Actor, _ replica.Args) { a.Mark("dash begins") })
		d.onTick = c.ServerRPC("ServerDashTick", replica.Reliable, d.serverDashTick)
		d.step = replica.NewParam(d.onTick, "dt", replica.Fixed(10_000))
		d.onEnd = c.ServerRPC("ServerDashEnd", replica.Reliable, func(a *replica.Actor, _ replica.Args) {
			d.movement.Place(a, a.Location().Add(d.facing(a).Scale(lastStep)))
		})
	}

	dashing := func(a *replica.Actor) bool { return stateOf(a).dash != nil }
	g.hooks.busy = append(g.hooks.busy, dashing)
	g.hooks.driven = append(g.hooks.driven, dashing)
	g.hooks.tick = append(g.hooks.tick, d.tick)
	g.hooks.control = append(g.hooks.control, d.control)
	return d
}

func (d *dash) usable(a *replica.Actor) bool { return d.canUse.Get(a) && d.free(a) && d.pace(a) > 0 }

func (d *dash) control(a *replica.Actor, in Input) {
	if !d.press((in.Dash || in.Ready) && d.usable(a), &stateOf(a).skillAt, skillGap) {
		return
	}
	if in.Ready {
		d.activate.Call(a, d.pressed.Is(ready))
	} else {
		d.activate.Call(a, d.pressed.Is(moving))
	}
}

func (d *dash) serverActivate(a *replica.Actor, args replica.Args) {
	s := d.pressed.From(args)
	if d.isReady.Get(a) {
		s = ultimate
	} else if s == ultimate {
		return
	}
	if !d.press(d.usable(a), &stateOf(a).cooldowns[s], d.SkillCooldown) {
		return
	}
	if s == ready {
		d.isReady.Set(a, true)
		a.After(d.ReadyTime, func() { d.endReady(a) })
		d.montage.Call(a, d.played.Is(s))
		return
	}
	d.endReady(a)
	duration := d.DashTime
	if d.Has(DashZeroDuration) {
		duration = 0
	}
	d.speed.Set(a, d.DashDistance/duration)
	d.canUse.Set(a, false)
	d.collision.Set(a, false)
	from := a.Location()
	to := d.walls.Travel(from, from.Add(d.facing(a).Scale(d.speed.Get(a)*duration)), d.PawnRadius, space.World)
	if !to.Finite() {
		to = from
	}
	d.montage.Call(a, d.played.Is(s), d.from.Is(from), d.to.Is(to))
}

func (d *dash) endReady(a *replica.Actor) {
	if d.isReady.Get(a) {
		d.isReady.Set(a, false)
	}
}

func (d *dash) multicastMontage(a *replica.Actor, args replica.Args) {
	if d.played.From(args) == ready {
		a.Mark("ready stance")
		return
	}
	run := &dashRun{from: d.from.From(args), to: d.to.From(args), began: d.world.Now}
	stateOf(a).dash = run
	d.world.Mark(a, "dash", shape("capsule", run.from, run.to, d.DashRadius, "blue", d.DashTime))
	if d.Has(DashFromNotify) {
		d.onBegin.Call(a)
	}
}

func (d *dash) tick() {
	for _, a := range d.world.Actors() {
		if a.Class != d.character {
			continue
		}
		run := stateOf(a).dash
		if run == nil || run.began == d.world.Now {
			continue
		}
		over := d.world.Reached(run.began + replica.Seconds(d.DashTime))
		switch {
		case d.Has(DashFromNotify):
			if d.onTick.Call(a, d.step.Is(d.world.Delta)); over {
				d.onEnd.Call(a)
			}
		case a.Role() == replica.Simulated: // it only plays the animation
		case over:
			d.advance(a, run, run.to)
		default:
			// The place follows from the time since the start, so no tick rate changes the distance.
			gone := d.DashDistance * (d.world.Now - run.began).Seconds() / d.DashTime
			d.advance(a, run, run.from.Add(run.to.Sub(run.from).Limit(gone)))
		}
		if over {
			d.finish(a, run)
		}
	}
}

// advance moves a on the server, and as a prediction on its owner.
func (d *dash) advance(a *replica.Actor, run *dashRun, to space.Vec) {
	if d.server != nil {
		ahead := to.Add(d.facing(a).Scale(d.DashReach))
		for _, body := range d.scene(a).SweepAll(a.Location(), ahead, d.DashRadius, space.Attack) {
			if other := d.world.Find(replica.ID(body.ID)); other != nil && !slices.Contains(run.passed, other) {
				run.passed = append(run.passed, other)
			}
		}
	}
	d.movement.Place(a, to)
}

func (d *dash) finish(a *replica.Actor, run *dashRun) {
	stateOf(a).dash = nil
	if d.server == nil {
		return
	}
	for _, other := range run.passed {
		d.health.damage(other, a, d.DashDamage)
	}
	d.speed.Set(a, 0)
	d.collision.Set(a, true)
	d.canUse.Set(a, true)
}

func (d *dash) serverDashTick(a *replica.Actor, args replica.Args) {
	step := d.facing(a).Scale(d.DashDistance / d.DashTime * d.step.From(args))
	to := d.walls.Travel(a.Location(), a.Location().Add(step), d.PawnRadius, space.World)
	if run := stateOf(a).dash; run != nil {
		d.advance(a, run, to)
	} else {
		d.movement.Place(a, to)
	}
}
