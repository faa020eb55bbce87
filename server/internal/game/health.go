package game

import "github.com/repscope/repscope/server/internal/replica"

// health is the Stat component, which every way of fighting shares.
type health struct {
	*Game
	hp *replica.Prop[int]
}

func newHealth(g *Game) *health {
	h := &health{Game: g}
	stat := g.character.NewComponent("Stat")
	h.hp = replica.NewProp(stat, "CurrentHp", replica.Int(), int(g.MaxHP)).Notify(h.onHP)

	g.hooks.busy = append(g.hooks.busy, func(a *replica.Actor) bool { return !h.alive(a) })
	g.hooks.pace = append(g.hooks.pace, func(a *replica.Actor) float64 { return share(h.alive(a)) })
	g.hooks.respawn = append(g.hooks.respawn, func(a *replica.Actor) { h.set(a, int(g.MaxHP)) })
	if g.Has(ClientHeals) && g.server == nil {
		next := replica.Seconds(2)
		g.hooks.control = append(g.hooks.control, func(a *replica.Actor, _ Input) {
			if g.press(true, &next, 4) {
				h.hp.Set(a, h.hp.Get(a)+25)
			}
		})
	}
	return h
}

func share(all bool) float64 {
	if all {
		return 1
	}
	return 0
}

func (h *health) alive(a *replica.Actor) bool { return h.hp.Get(a) > 0 }

func (h *health) onHP(a *replica.Actor, old int) {
	if old > 0 && !h.alive(a) {
		a.Mark("death")
	}
}

func (h *health) set(a *replica.Actor, hp int) {
	old := h.hp.Get(a)
	h.hp.Set(a, min(max(hp, 0), int(h.MaxHP)))
	h.hp.RunNotify(a, old)
}

// damage runs on the server. target may be nil, or something that cannot be hurt.
func (h *health) damage(target, by *replica.Actor, amount float64) {
	if target == nil || target.Gone() || target.Class != h.character || h.characterBlocks(target) == 0 {
		return
	}
	if h.set(target, h.hp.Get(target)-int(amount)); h.alive(target) {
		return
	}
	h.award(by)
	target.After(h.RespawnTime, func() {
		if h.survivor != nil && h.survivor.state.Get(target) > injured {
			h.set(target, int(h.MaxHP)) // the killer has it, and decides where it goes
		} else {
			h.respawn(target)
		}
	})
}
