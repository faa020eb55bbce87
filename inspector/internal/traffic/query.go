// Package traffic accounts for the bits that peers sent: packets, their items,
// and sums of them by key and over time.
//
// An item counts at the tick and time of its packet, and what a packet's items
// leave over is its overhead, so every sum equals the packets' total.
package traffic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Direction is which way packets go.
type Direction string

// The directions. The empty one is both.
const (
	Out  Direction = "out" // server to clients
	In   Direction = "in"  // clients to server
	Both Direction = ""
)

// ParseDirection reads "out", "in" or "both". Empty gives fallback.
func ParseDirection(name string, fallback Direction) (Direction, error) {
	switch name {
	case "":
		return fallback, nil
	case "out", "in":
		return Direction(name), nil
	case "both":
		return Both, nil
	}
	return "", fmt.Errorf("unknown direction %q: use out (server to clients), in or both", name)
}

// source ends a sentence about missing events.
func (d Direction) source() string {
	return map[Direction]string{Out: " from the server", In: " from clients"}[d]
}

// Query selects traffic.
type Query struct {
	Span      locate.Span
	Direction Direction
	Client    string // empty for all
	Class     string // only this class's items
	Actor     string // only this actor's items: an id, or a life as "7#2"
	// Where is a filter. Its terms that name only [ItemColumns] select items;
	// the others select the rows made of them.
	Where string
}

// ItemsOnly returns q without the terms of its filter that select rows.
func (q Query) ItemsOnly() Query {
	q.Where, _ = filter.Split(q.Where, ItemColumns())
	return q
}

// senders returns the peers whose packets q may select.
func (q Query) senders(info replay.Info) []string {
	var peers []string
	for _, p := range info.Peers {
		if p.ID == event.Server && q.Direction != In ||
			p.ID != event.Server && q.Direction != Out && (q.Client == "" || q.Client == p.ID) {
			peers = append(peers, p.ID)
		}
	}
	return peers
}

func (q Query) sendersReport(info replay.Info, kinds ...event.Kind) bool {
	return slices.ContainsFunc(q.senders(info), func(peer string) bool { return locate.Reports(info, peer, kinds...) })
}

// Selects reports whether route has q's direction and client.
func (q Query) Selects(route Route) bool {
	return (q.Direction == Both || q.Direction == route.Direction()) && (q.Client == "" || q.Client == route.Client())
}

// Route is the two ends of a packet's journey.
type Route struct{ From, To string }

// Direction returns Out for the server's packets and In for a client's.
func (r Route) Direction() Direction {
	if r.From == event.Server {
		return Out
	}
	return In
}

// Client returns the end that is not the server.
func (r Route) Client() string {
	if r.From == event.Server {
		return r.To
	}
	return r.From
}

// Kind is what an item carries: one of these, or the game's own word.
type Kind = string

// The kinds that are not a send's "what".
const (
	KindProp     Kind = "prop"
	KindRPC      Kind = "rpc"
	KindOverhead Kind = "overhead"
)

// Overhead names the bits of a packet that are in none of its items.
const Overhead = "(overhead)"

// Item is one send in a packet, or the packet's overhead.
type Item struct {
	Life *locate.Life // nil if it has no actor, or the scan did not need actors
	Kind Kind
	Prop string // if Kind is KindProp
	RPC  string // if Kind is KindRPC
	Bits event.Opt[int64]
}

// Name returns the property, the RPC, or the kind in brackets.
func (i *Item) Name() string {
	if name := cmp.Or(i.Prop, i.RPC); name != "" {
		return name
	}
	return bracketed(i.Kind)
}

// Class returns the class of the item's actor, or "".
func (i *Item) Class() string {
	if i.Life == nil {
		return ""
	}
	return i.Life.Class
}

// Actor returns the id of the item's actor, or "".
func (i *Item) Actor() string {
	if i.Life == nil {
		return ""
	}
	return i.Life.Actor
}

// bracketed does not allocate for the kinds that every packet has.
func bracketed(kind Kind) string {
	switch kind {
	case KindOverhead:
		return Overhead
	case KindProp:
		return "(properties)"
	case KindRPC:
		return "(rpcs)"
	case "spawn":
		return "(spawn)"
	}
	return "(" + kind + ")"
}

// Carried is an item on its route, as a filter sees it.
type Carried struct {
	*Route
	*Item
}

// ItemColumns are what a filter may ask of an item before it is added up.
func ItemColumns() []table.Column[Carried] {
	return []table.Column[Carried]{
		{Name: "client", Type: table.ID, Get: func(c Carried) any { return c.Client() }},
		{Name: "direction", Type: table.Name, Get: func(c Carried) any { return string(c.Direction()) }},
		{Name: "class", Type: table.Name, Get: func(c Carried) any { return c.Class() }},
		{Name: "actor", Type: table.ID, Get: func(c Carried) any { return c.Actor() }},
		{Name: "kind", Type: table.Name, Get: func(c Carried) any { return c.Kind }},
		{Name: "prop", Type: table.Name, Get: func(c Carried) any { return c.Prop }},
		{Name: "rpc", Type: table.Name, Get: func(c Carried) any { return c.RPC }},
	}
}
