package doctor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// maxActors is how many actors get a row each for one fault. More than that
// shows a fault of the class, and they share a row.
const maxActors = 2

// scope says which occurrences of a code are repeats of one another.
type scope uint8

const (
	perItem  scope = iota // one property or RPC of one actor
	perActor              // one actor: a cause that takes several properties at once
	perClass              // one property or RPC of a class
	perClient
	perMatch
)

// maxGroups bounds the groups of one check. The rest share a row.
const maxGroups = 256

// occurrence is one sighting of a fault. Only at and describe are required.
type occurrence struct {
	scope       scope
	level       Level // if not the check's
	cause       string
	group       string           // keeps it apart from other groups, whatever its scope
	at          match.Stamp      // of its cause
	seen        event.Opt[int64] // a tick at which it shows, if not that of its cause
	until       int64            // the last tick at which it shows, if not the present one
	actor, name string
	member      *match.Member
	prop        string // the property at issue, where member is an RPC
	client      *match.Peer
	clients     []*match.Peer   // any others concerned
	involves    []*match.Member // any others than member, for replacements

	count, bits int64 // count is 1 unless given
	length      time.Duration

	// proof and provided are what the rest of the recording must bear out.
	// Occurrences with one proof must have the same provided, or none.
	proof    match.Proof
	provided func() bool
	// hintIf, if set, makes it a hint where they do not, and it returns true.
	hintIf func() bool
	quoted []string // further evidence
	// describe words the finding, once the repeats have been added up.
	describe func(*tally) (message string, evidence []string)
}

// about starts an occurrence on an actor, which may be nil.
func about(at match.Stamp, a *match.Actor, member *match.Member, client *match.Peer) occurrence {
	o := occurrence{at: at, member: member, client: client}
	if a != nil {
		o.actor, o.name = a.ID, a.Name
	}
	return o
}

// aboutCall starts an occurrence on a call, which shows at its fate.
func aboutCall(c *calls.Call, client *match.Peer, fate match.Stamp) occurrence {
	return occurrence{at: c.Stamp, until: max(c.Tick, fate.Tick), actor: c.Actor, name: c.Name, member: c.Member, client: client}
}

// tally is the earliest of some occurrences, with the count, bits, clients and
// members of them all, and the longest length.
type tally struct {
	occurrence
	check  *check
	order  int      // breaks ties
	others []string // the properties or RPCs of the rest
	crowd  bool     // it stands for more actors than one
}

// kind is what occurrences must share, at the least, to be one row.
type kind struct {
	check        *check
	scope        scope
	level        Level
	cause, group string
}

func (t *tally) kind() kind { return kind{t.check, t.scope, t.level, t.cause, t.group} }

type tallyKey struct {
	kind
	member   *match.Member
	client   *match.Peer
	proof    match.Proof
	provided bool
}

// tallies holds a bounded number for each key, however many actors come and go.
type tallies struct {
	byKey  map[tallyKey][]tally
	groups map[*check][]string
	added  int
}

func (ts tallies) clone() tallies {
	ts.byKey = maps.Clone(ts.byKey)
	for key, list := range ts.byKey {
		ts.byKey[key] = slices.Clone(list)
	}
	return ts
}

func (ts *tallies) add(c *check, o occurrence) {
	if ts.byKey == nil {
		ts.byKey, ts.groups = map[tallyKey][]tally{}, map[*check][]string{}
	}
	ts.added++
	o.count, o.seen = max(o.count, 1), cmp.Or(o.seen, event.Some(o.at.Tick))
	o.level = cmp.Or(o.level, c.level)
	if o.group != "" && !slices.Contains(ts.groups[c], o.group) {
		if len(ts.groups[c]) == maxGroups {
			o.group = ""
		} else {
			ts.groups[c] = append(ts.groups[c], o.group)
		}
	}
	next := tally{occurrence: o, check: c, order: ts.added}
	next.clients, next.involves = union(nil, append([]*match.Peer{o.client}, o.clients...)), union(o.involves, []*match.Member{o.member})
	key := tallyKey{next.kind(), o.member, o.client, o.proof, o.provided != nil}
	list := ts.byKey[key]
	i := slices.IndexFunc(list, func(t tally) bool { return t.actor == o.actor })
	if i < 0 && len(list) <= maxActors {
		ts.byKey[key] = append(list, next)
		return
	}
	if i < 0 {
		i = maxActors
	}
	t := &list[i]
	if o.at.Time < t.at.Time {
		*t, next = next, *t
	}
	t.absorb(&next)
}

// union returns a with what only b has, other than nil. It does not change a.
func union[T any](a, b []*T) []*T {
	for _, x := range b {
		if x != nil && !slices.Contains(a, x) {
			a = append(slices.Clip(a), x)
		}
	}
	return a
}

func (t *tally) absorb(u *tally) {
	t.count, t.bits, t.length = t.count+u.count, t.bits+u.bits, max(t.length, u.length)
	t.crowd = t.crowd || u.actor != t.actor
	t.clients, t.involves = union(t.clients, u.clients), union(t.involves, u.involves)
	if u.member != t.member && u.item() != "" && u.class() == t.class() && !slices.Contains(t.others, u.item()) {
		t.others = append(t.others, u.item())
	}
}

// findings words the tallies that the whole recording bears out, and uses them up.
func (ts tallies) findings(engine string) (findings []Finding) {
	var all []*tally
	for _, list := range ts.byKey {
		for i := range list {
			t := &list[i]
			t.clients = slices.DeleteFunc(slices.Clone(t.clients), func(p *match.Peer) bool { return p.ID == event.Server })
			switch {
			case t.proof.Holds() && (t.provided == nil || t.provided()):
				all = append(all, t)
			case t.hintIf != nil && t.hintIf():
				t.level, t.scope, all = Hint, perClass, append(all, t)
			}
		}
	}
	slices.SortFunc(all, func(a, b *tally) int {
		return cmp.Or(cmp.Compare(a.at.Time, b.at.Time), cmp.Compare(a.at.Tick, b.at.Tick), locate.CompareIDs(a.actor, b.actor), slices.Compare(a.place(), b.place()))
	})
	for _, t := range merge(unreplaced(all)) {
		findings = append(findings, t.finding(engine))
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Level.rank() - b.Level.rank() })
	return findings
}

// place orders the tallies of one actor at one time.
func (t *tally) place() []int {
	place := []int{-1, -1, t.order}
	if t.member != nil {
		place[0] = t.member.Index
	}
	if t.proof.Peer != nil {
		place[1] = t.proof.Peer.Index
	}
	return place
}

// unreplaced leaves out the tallies that another one explains. A hint replaces only hints.
func unreplaced(all []*tally) []*tally {
	byCode, replaced := map[string][]*tally{}, map[*tally]bool{}
	for _, t := range all {
		byCode[t.check.code] = append(byCode[t.check.code], t)
	}
	for _, t := range all {
		for _, r := range t.check.replaces {
			for i := 0; i < len(r.codes) && r.when != nil; i++ {
				for _, other := range byCode[r.codes[i]] {
					replaced[other] = replaced[other] || other != t && t.level.rank() <= max(other.level.rank(), Warning.rank()) && r.when(t, other)
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(t *tally) bool { return replaced[t] })
}

// merge folds tallies, which are in order of time, into the earliest of their kind.
func merge(all []*tally) (rows []*tally) {
	type key struct {
		kind
		class, item, actor string
		client             *match.Peer
	}
	kind := func(t *tally) key {
		switch t.scope {
		case perMatch:
			return key{kind: t.kind()}
		case perClient:
			return key{kind: t.kind(), client: t.client}
		case perActor:
			return key{kind: t.kind(), class: t.class()}
		}
		return key{kind: t.kind(), class: t.class(), item: t.item()}
	}
	actors, firsts := map[key][]string{}, map[key]*tally{}
	for _, t := range all {
		if k := kind(t); len(actors[k]) <= maxActors && !slices.Contains(actors[k], t.actor) {
			actors[k] = append(actors[k], t.actor)
		}
	}
	for _, t := range all {
		k := kind(t)
		if t.scope <= perActor && len(actors[k]) <= maxActors {
			k.actor = t.actor
		}
		if first := firsts[k]; first != nil {
			first.absorb(t)
		} else {
			firsts[k], rows = t, append(rows, t)
		}
	}
	return rows
}
