package game

import (
	"github.com/repscope/repscope/server/internal/replica"
	"github.com/repscope/repscope/server/internal/space"
)

// swings is the number of sections in the attack's animation.
const swings = 3

type melee struct {
	*Game
	canAttack       *replica.Prop[bool]
	attack, swing   *replica.RPC
	section, played replica.Param[int]
}

func newMelee(g *Game) *melee {
	m, c := &melee{Game: g}, g.character
	m.canAttack = replica.NewProp(c, "CanAttack", replica.Bool(), true).Notify(m.onCanAttack)
	m.attack = c.ServerRPC("ServerAttack", replica.Reliable, m.serverAttack).Validate(m.validAttack)
	m.section = replica.NewParam(m.attack, "section", replica.Int())
	m.swing = c.Multicast("MulticastAttack", replica.Reliable, m.multicastAttack)
	m.played = replica.NewParam(m.swing, "section", replica.Int())

	g.hooks.control = append(g.hooks.control, m.control)
	g.hooks.pace = append(g.hooks.pace, func(a *replica.Actor) float64 { return share(m.canAttack.Get(a)) })
	return m
}

func (m *melee) ready(a *replica.Actor) bool { return m.free(a) && m.canAttack.Get(a) }

func (m *melee) control(a *replica.Actor, in Input) {
	state := stateOf(a)
	if in.Attack && (m.Has(AttackSpam) || m.press(m.ready(a), &state.attackAt, m.AttackTime)) {
		// Standing still at once spares a correction while CanAttack is on its way.
		state.stillUntil = m.world.Now + replica.Seconds(m.AttackTime)
		m.attack.Call(a, m.section.Is(m.random.IntN(swings)))
	}
}

func (m *melee) validAttack(_ *replica.Actor, args replica.Args) bool {
	section := m.section.From(args)
	return section >= 0 && section < swings
}

func (m *melee) serverAttack(a *replica.Actor, args replica.Args) {
	if !m.free(a) || (!m.canAttack.Get(a) && !m.Has(AttackSpam)) {
		return
	}
	m.setCanAttack(a, false)
	a.After(m.AttackTime, func() { m.setCanAttack(a, true) })
	m.swing.Call(a, m.played.Is(m.section.From(args)))
}

func (m *melee) setCanAttack(a *replica.Actor, can bool) {
	old := m.canAttack.Get(a)
	m.canAttack.Set(a, can)
	m.canAttack.RunNotify(a, old)
}

func (m *melee) onCanAttack(a *replica.Actor, old bool) {
	if !old && m.canAttack.Get(a) {
		a.Mark("swing ends")
	}
}

func (m *melee) multicastAttack(a *replica.Actor, _ replica.Args) {
	a.Mark("swing")
	if m.server != nil {
		a.After(m.AttackHitTime, func() { m.checkHit(a) })
	}
}

func (m *melee) checkHit(a *replica.Actor) {
	if !m.health.alive(a) {
		return
	}
	from := a.Location().Add(m.facing(a).Scale(m.PawnRadius))
	to := from.Add(m.facing(a).Scale(m.AttackReach))
	m.health.damage(m.trace(a, "swing", from, to, m.AttackRadius, space.Attack), a, m.AttackDamage)
}
