package replica

import (
	"fmt"
	"slices"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/space"
)

// Relevancy says which clients need the actors of a class. Every kind is relevant to its owner.
type Relevancy uint8

// The kinds of relevancy.
const (
	Near      Relevancy = iota // to viewers within the cull distance
	Always                     // to everyone
	AsOwner                    // to those to whom the owning actor is; Near if it has none
	OwnerOnly                  // to nobody else
)

// Archetype is what an actor is to the engine. It gives a class its defaults.
type Archetype uint8

// The archetypes.
const (
	Plain Archetype = iota
	Pawn
	Controller
	PlayerState
	GameState
)

// Class declares a kind of actor. Server and clients must declare the same
// classes in the same order, before their first frame.
type Class struct {
	Component // the actor's own properties and RPCs

	Name               string
	UpdateHz, Priority float64
	Relevancy          Relevancy
	CullDistance       float64
	RelevantTimeout    float64 // seconds for which an actor counts as relevant after it last was
	Dormant            bool    // its actors are dormant from their first update
	Owner              *Prop[ID]
	// BeginPlay runs on every peer, once the actor has its first values.
	BeginPlay func(*Actor)

	archetype  Archetype
	index      int
	components int
	props      []*property // the actor's own, then each component's
	rpcs       []*RPC
	position   *property
	custom     []*property
}

// Component is a named part of a class. It shares its actor's owner, channel and order of calls.
type Component struct {
	class  *Class
	prefix string
	order  int
}

// Scope is a class or one of its components.
type Scope interface{ scope() *Component }

func (c *Component) scope() *Component { return c }

// NewClass declares a class.
func (w *World) NewClass(name string, archetype Archetype) *Class {
	s := w.settings
	c := &Class{Name: name, UpdateHz: 100, Priority: s.Priority[archetype], CullDistance: s.CullDistance,
		RelevantTimeout: s.RelevantTimeout, archetype: archetype, index: len(w.classes)}
	c.class = c
	c.Owner = NewProp(c, "Owner", Ref(), 0).Notify(func(*Actor, ID) {})
	switch archetype {
	case Pawn:
		c.Owner.When(ToOwner) // no other client has the controller
	case Controller:
		c.Relevancy = OwnerOnly
	case PlayerState:
		c.UpdateHz, c.Relevancy = 1, Always
		c.Owner.When(ToOwner)
	case GameState:
		c.UpdateHz, c.Relevancy = 10, Always
	}
	w.classes = append(w.classes, c)
	return c
}

// NewComponent declares a component, whose properties are recorded as "name/Property".
func (c *Class) NewComponent(name string) *Component {
	c.components++
	return &Component{class: c, prefix: name + "/", order: c.components}
}

// Position declares the property that places the class's actors, in whole centimetres on the wire.
func (c *Class) Position() *Prop[space.Vec] {
	p := NewProp(c, "Location", Vector(1), space.Vec{}).Tolerance(1)
	p.use, c.position = "position", &p.property
	return p
}

func (c *Class) add(p *property) {
	c.props = append(c.props, p)
	slices.SortStableFunc(c.props, func(a, b *property) int { return a.component - b.component })
	for i, p := range c.props {
		p.index = i
	}
}

// check makes sure that any one update or call fits in a packet, since none is ever split.
func (c *Class) check(packetBytes int) error {
	if len(c.props) > maxProps {
		return fmt.Errorf("class %s has %d properties; the limit is %d", c.Name, len(c.props), maxProps)
	}
	const headers = 8 * (link.Overhead + 24) // the packet's and the item's
	most := 8 + 8*maxActorName
	for _, p := range c.props {
		most += 8 + p.codec.maxBits()
	}
	for _, r := range c.rpcs {
		size := 0
		for _, p := range r.params {
			size += p.codec.maxBits()
		}
		most = max(most, size)
	}
	if need := (headers + most + 7) / 8; need > packetBytes {
		return fmt.Errorf("class %s may need %d bytes in one packet, and a packet holds %d", c.Name, need, packetBytes)
	}
	return nil
}

func (c *Class) describe() event.Event {
	var props []event.Member
	for _, p := range c.props {
		if !p.local {
			props = append(props, event.Member{Key: p.name, Value: p.describe()})
		}
	}
	return event.Event{Kind: event.KindClass, Class: c.Name, UpdateHz: event.Some(c.UpdateHz),
		Priority: event.Some(c.Priority), Value: event.Object(props...)}
}
