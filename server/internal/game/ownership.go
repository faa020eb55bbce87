package game

import (
	"fmt"
	"math"
	"time"

	"github.com/repscope/repscope/server/internal/replica"
	"github.com/repscope/repscope/server/internal/space"
)

// turnTime is how long each player is invited to the NetActor. Taking turns keeps bots from crowding it.
const turnTime = 5

type ownership struct {
	*Game
	class          *replica.Class
	position       *replica.Prop[space.Vec]
	yaw            *replica.Prop[float64]
	color          *replica.Prop[string]
	visitor        *replica.Prop[int]
	repaint, paint *replica.RPC
	painted        replica.Param[string]

	actor   *replica.Actor
	yawAt   time.Duration // when RotYaw last arrived
	callAt  time.Duration
	colored bool
}

func newOwnership(g *Game) *ownership {
	o := &ownership{Game: g, callAt: 2 * time.Second}
	o.class = g.world.NewClass("NetActor", replica.Plain)
	o.position = o.class.Position()
	o.yaw = replica.NewProp(o.class, "RotYaw", replica.Float(), 0).Facing().Notify(func(*replica.Actor, float64) { o.yawAt = g.world.Now })
	o.color = replica.NewProp(o.class, "MatColor", replica.Text(), "#ffffff").Notify(o.onColor)
	o.class.Owner.Notify(o.onOwner)
	o.class.BeginPlay = o.beginPlay
	o.repaint = o.class.ServerRPC("ServerChangeColor", replica.Reliable, func(*replica.Actor, replica.Args) { o.recolor() })
	o.paint = o.class.Multicast("MulticastSetColor", replica.Reliable, func(a *replica.Actor, args replica.Args) {
		o.color.Set(a, o.painted.From(args))
	})
	o.painted = replica.NewParam(o.paint, "color", replica.Text())
	if g.Has(ColorByMulticast) {
		o.color.Local()
	}
	o.visitor = replica.NewProp(g.gameState, "Visitor", replica.Int(), -1)

	g.hooks.begin = append(g.hooks.begin, func() {
		g.server.Spawn(o.class, "NetActor", func(a *replica.Actor) { o.position.Set(a, at(0, netActorY)) })
	})
	g.hooks.control = append(g.hooks.control, o.control)
	if g.server != nil {
		g.hooks.tick = append(g.hooks.tick, o.serverTick)
	}
	return o
}

func (o *ownership) beginPlay(a *replica.Actor) {
	o.actor, o.yawAt = a, o.world.Now
	switch {
	case o.server == nil:
		const period = 0.25
		every(a, period, func() {
			tip := a.Location().Add(space.Heading(o.shownYaw()).Scale(o.OwnRange))
			o.world.Mark(a, "smoothed yaw", shape("line", a.Location(), tip, 0, "cyan", period))
		})
	case !o.Has(ColorByMulticast):
		every(a, o.ColorTime, o.recolor)
	}
}

// shownYaw extrapolates from the latest RotYaw, which hides the steps between updates.
func (o *ownership) shownYaw() float64 {
	return math.Mod(o.yaw.Get(o.actor)+o.TurnRate*(o.world.Now-o.yawAt).Seconds(), 360)
}

func (o *ownership) serverTick() {
	a := o.actor
	o.yaw.Set(a, math.Mod(math.Round(o.TurnRate*o.world.Now.Seconds()*1000), 360_000)/1000)
	owner := o.nearest(o.character, a.Location(), func(p *replica.Actor) bool { return p.Location().Dist(a.Location()) <= o.OwnRange })
	if old := o.class.Owner.Get(a); owner != a.Owner() {
		a.SetOwner(owner)
		o.class.Owner.RunNotify(a, old)
	}
	if len(o.pawns) == 0 {
		return
	}
	if o.press(true, &o.callAt, turnTime) {
		o.visitor.Set(o.match, o.number.Get(o.pawns[int(o.world.Now.Seconds()/turnTime)%len(o.pawns)]))
	}
	if o.Has(ColorByMulticast) && !o.colored && len(o.pawns) > int(o.ListenServer) {
		o.colored = true
		a.After(0.5, o.recolor)
	}
}

func (o *ownership) recolor() {
	color := fmt.Sprintf("#%06x", o.random.IntN(0xffffff))
	if o.Has(ColorByMulticast) {
		o.paint.Call(o.actor, o.painted.Is(color))
		return
	}
	old := o.color.Get(o.actor)
	o.color.Set(o.actor, color)
	o.color.RunNotify(o.actor, old)
}

func (o *ownership) onColor(a *replica.Actor, _ string) { a.Mark("painted " + o.color.Get(a)) }

func (o *ownership) onOwner(a *replica.Actor, _ replica.ID) {
	if owner := a.Owner(); owner != nil {
		a.Mark("OnRep_Owner: " + owner.Name)
	} else {
		a.Mark("OnRep_Owner: none")
	}
}

func (o *ownership) control(pawn *replica.Actor, in Input) {
	a := o.actor
	if a == nil || a.Gone() {
		return
	}
	near := pawn.Location().Dist(a.Location()) <= o.OwnRange+o.PawnRadius // Owner alone may be out of date
	if o.Has(CallUnowned) && o.server == nil {
		if o.press(true, &o.callAt, 2) {
			o.repaint.Call(a)
		}
	} else if o.press(in.Interact && near && a.Owner() == pawn, &stateOf(pawn).interactAt, interactGap) {
		o.repaint.Call(a)
	}
}
