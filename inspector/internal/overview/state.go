package overview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// LifeColumns returns the columns of a list of lives.
func LifeColumns() []table.Column[replay.Life] {
	type life = replay.Life
	return []table.Column[life]{
		{Name: "actor", Type: table.ID, Get: func(l life) any { return l.Actor }},
		{Name: "life", Type: table.Integer, Get: func(l life) any { return l.Number }},
		{Name: "class", Type: table.Name, Get: func(l life) any { return l.Class }},
		{Name: "name", Type: table.Name, Get: func(l life) any { return l.Name }},
		{Name: "spawned", Type: table.Integer, Get: func(l life) any { return l.Spawned }},
		{Name: "destroyed", Type: table.Integer, Get: func(l life) any { return l.Destroyed }},
	}
}

// Held is one property of one actor in a peer's state.
type Held struct {
	Actor *event.Actor
	Prop  string
	event.Property
}

// Describe gives a client's actors the server's class and name where the client
// reported none: an actor has one id on every peer.
func Describe(client, server *event.State) {
	for id, actor := range client.Actors {
		original := server.Actors[id]
		if original == nil {
			continue
		}
		if actor.Class == event.UnknownClass {
			actor.Class = original.Class
		}
		actor.Name = cmp.Or(actor.Name, original.Name)
	}
}

// Properties lists a state by actor and property.
func Properties(state *event.State) []*Held {
	var rows []*Held
	for _, id := range slices.SortedFunc(maps.Keys(state.Actors), locate.CompareIDs) {
		actor := state.Actors[id]
		for _, prop := range slices.Sorted(maps.Keys(actor.Props)) {
			rows = append(rows, &Held{actor, prop, actor.Props[prop]})
		}
	}
	return rows
}

// HeldColumns returns the columns of a state. Behind a gap a value is null.
func HeldColumns() []table.Column[*Held] {
	return []table.Column[*Held]{
		{Name: "actor", Type: table.ID, Get: func(h *Held) any { return h.Actor.ID }},
		{Name: "class", Type: table.Name, Get: func(h *Held) any { return h.Actor.Class }},
		{Name: "name", Type: table.Name, Show: table.IfRoom, Get: func(h *Held) any { return h.Actor.Name }},
		{Name: "prop", Type: table.Name, Get: func(h *Held) any { return h.Prop }},
		{Name: "value", Type: table.JSON, Get: func(h *Held) any {
			if h.Unknown {
				return nil
			}
			return h.Value
		}, Display: func(h *Held) string {
			if h.Unknown {
				return "unknown; before a gap, " + h.Value.String()
			}
			return h.Value.String()
		}},
		{Name: "known", Type: table.Bool, Show: table.Never, Get: func(h *Held) any { return !h.Unknown }},
	}
}
