package world

import (
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

const (
	// Memory is how long a value that the server has replaced still counts as its.
	Memory = 60 * time.Second
	// shortMemory applies beyond maxVersions, and where no client reports values.
	shortMemory = 5 * time.Second
	maxVersions = 1 << 20
	manyProps   = 12
)

// Prop is one property of one actor, as its authority has it.
type Prop struct {
	Actor   *Actor
	Decl    *Decl
	Value   event.Value
	Known   bool  // Value was reported in this life, and no gap followed
	Sampled bool  // only polled, so values may have come and gone unseen
	Changed Stamp // when Value last did
	Version int64 // counts changes
	// Multicast, if set, is the call whose handler wrote the present value.
	Multicast *Multicast

	name    string
	history []version // oldest first; the first is a whole value
	cells   []*Cell   // by peer
	doubted []*Span   // with client values that the server may yet prove to have held
	first   event.Value
	inborn  bool  // first may be what the actor is constructed with on every peer
	asleep  bool  // the latest change was made while the actor was dormant, for anyone
	parted  bool  // some version is a part
	byOwner bool  // the owner has written it
	relayed int64 // the latest of the owner's versions that the server has
}

// version is one change, or the form that the value then current had on the wire.
type version struct {
	Stamp
	value  event.Value
	part   *part // nil for the whole value
	number int64
	wire   bool
	lossy  bool
}

type part struct {
	path leaf.Path
	raw  event.Value
}

func partOf(path event.Value) *part {
	if path.IsZero() {
		return nil
	}
	if steps := leaf.PathOf(path); steps != nil {
		return &part{steps, path}
	}
	return nil
}

func (p *part) steps() leaf.Path {
	if p == nil {
		return nil
	}
	return p.path
}

// Cell returns a client's copy of the property, or nil.
func (p *Prop) Cell(peer *Peer) *Cell {
	if peer.Index < len(p.cells) {
		return p.cells[peer.Index]
	}
	return nil
}

// Streaming reports whether the property changes all the time, as a position does.
func (p *Prop) Streaming(within time.Duration) bool {
	changes := 0
	for i := len(p.history) - 1; i >= 0 && changes < 4 && p.history[i].Time >= p.Changed.Time-within; i-- {
		if !p.history[i].wire {
			changes++
		}
	}
	return changes == 4
}

// Written returns when the property last took this value, if that was in its
// latest changes, and otherwise the fallback.
func (p *Prop) Written(v event.Value, fallback time.Duration) time.Duration {
	for i := len(p.history) - 1; i >= max(0, len(p.history)-64); i-- {
		if p.Decl.Slack.Close(v, p.history[i].value) {
			return p.history[i].Time
		}
	}
	return fallback
}

func (w *World) prop(a *Actor, name string) *Prop {
	p := a.Prop(name)
	if p == nil {
		p = &Prop{Actor: a, Decl: w.decl(a.Class, name), name: name}
		a.Props = append(a.Props, p)
		if a.byName != nil {
			a.byName[name] = p
		} else if len(a.Props) > manyProps {
			a.byName = map[string]*Prop{}
			for _, q := range a.Props {
				a.byName[q.name] = q
			}
		}
	}
	w.touch.Prop = p
	return p
}

func (w *World) serverWrite(e *event.Event) {
	if a := w.find(e.Actor); e.Kind == event.KindUnset && (a == nil || !a.Alive || a.Prop(e.Prop) == nil) {
		return
	}
	p := w.prop(w.living(e.Actor), e.Prop)
	if e.Kind == event.KindApply {
		p.Decl.Relayed = true
	}
	if p.byOwner && p.Known && w.echoes(p, e) {
		return
	}
	w.write(p, e)
	p.relayed = p.Version
}

// echoes reports whether a server's write only repeats one of the owner's.
func (w *World) echoes(p *Prop, e *event.Event) bool {
	v := p.Value.With(e.Path, e.Value)
	m := p.locate(v, search{oldest: w.Now.Time - shortMemory})
	switch m.state {
	case current:
		p.relayed = p.Version
	case behind:
		p.relayed = m.lacks - 1
	}
	return m.state != foreign
}

// write records a value of the authority's, and ages the clients' copies.
func (w *World) write(p *Prop, e *event.Event) {
	where, old := partOf(e.Path), p.Value
	v := e.Value
	if where != nil {
		v = old.With(e.Path, v)
	}
	fresh := len(p.history) == 0 || p.history[len(p.history)-1].Time <= p.Actor.Destroyed.Time && old.IsZero()
	changed := fresh || !leaf.Same(v, old)
	w.touch.Old, w.touch.OldStamp, w.touch.New, w.touch.Changed = old, p.Changed, v, changed
	p.Sampled = e.Kind == event.KindSample && (p.Sampled || changed)
	if !changed && p.Known {
		if p.Sampled {
			w.confirmDoubts(p)
		}
		return
	}
	if fresh {
		p.first, p.inborn = v, w.Now.Time <= p.Actor.Spawned.Time+w.Period || leaf.Blank(v)
	} else if where != nil && p.inborn && w.Now.Time == p.Actor.Spawned.Time {
		p.first = v
	}
	wasKnown := p.Known
	p.Known = p.Known || where == nil || fresh && p.Actor.Spawned.Time > w.Server.Gap
	p.Value, p.Changed, p.Multicast = v, w.Now, w.multicast(w.touch.Peer, e.By, v)
	p.asleep = p.Actor.dormant()
	p.Version++
	// Removing an element moves the others, so it counts as a write to them all.
	if where != nil && !fresh && wasKnown && e.Kind != event.KindUnset {
		p.parted = true
		w.remember(p, version{Stamp: w.Now, value: e.Value, part: where, number: p.Version})
	} else {
		p.parted = p.parted || where != nil
		where = nil
		w.remember(p, version{Stamp: w.Now, value: v, number: p.Version})
	}
	if !p.Known {
		return
	}
	w.clearDoubts(p, v, p.Sampled)
	var initial Habit
	if !fresh && wasKnown {
		initial = p.constructed(old)
	}
	for _, peer := range w.Clients {
		if peer.End == Never {
			continue
		}
		c := w.cell(p, peer)
		if initial != 0 {
			w.outgrow(c, initial)
		}
		w.age(c, where, e.Value)
	}
}

// forget ends the property's life. Its history stays for values still in flight.
func (p *Prop) forget(w *World) {
	for _, c := range p.cells {
		if c != nil {
			w.closeSpan(c)
			c.state, c.carriers, c.refusal, c.withheld, c.Note = unjudged, nil, nil, false, nil
		}
	}
	if len(p.history) > 0 {
		p.Version++
		w.remember(p, version{Stamp: w.Now, number: p.Version})
	}
	p.Value, p.Known, p.Multicast, p.byOwner = event.Value{}, false, nil, false
}

func (w *World) remember(p *Prop, v version) {
	oldest := w.Now.Time - Memory
	if !w.mirrored || w.versions > maxVersions {
		oldest = w.Now.Time - shortMemory
	}
	h := append(p.history, v)
	w.versions++
	for next := 1; next < len(h) && h[next].Time < oldest; next++ {
		if h[next].wire {
			continue
		}
		if where := h[next].part; where != nil {
			h[next].value, h[next].part = h[0].value.With(where.raw, h[next].value), nil
		}
		clear(h[:next])
		w.versions -= next
		h, next = h[next:], 0
	}
	p.history = h
}
