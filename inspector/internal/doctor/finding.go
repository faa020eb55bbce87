package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

// Level says how sure a finding is.
type Level string

// The levels.
const (
	Error   Level = "error"   // proved by the recording
	Warning Level = "warning" // very likely wrong
	Hint    Level = "hint"    // depends on intent
)

func (l Level) rank() int { return slices.Index([]Level{Error, Warning, Hint}, l) }

// Finding is one cause, with all its repeats. Its text holds recorded names, so
// it must be escaped for display.
type Finding struct {
	Code  string
	Level Level
	Tick  int64 // of the first cause
	Seen  int64 // a tick at which its symptom shows
	// The first occurrence's particulars. Any may be empty.
	Actor, Class, Name string
	Prop, RPC          string
	Client             string
	Clients            []string // all concerned
	Count              int64
	Message            string
	Evidence           []string
	Fix                string
}

// Columns describes findings.
func Columns() []table.Column[Finding] {
	return []table.Column[Finding]{
		{Name: "code", Type: table.ID, Get: func(f Finding) any { return f.Code }},
		{Name: "level", Type: table.ID, Get: func(f Finding) any { return string(f.Level) }},
		{Name: "tick", Type: table.Integer, Get: func(f Finding) any { return f.Tick }},
		{Name: "actor", Type: table.ID, Get: func(f Finding) any { return f.Actor }},
		{Name: "client", Type: table.ID, Get: func(f Finding) any { return f.Client }},
		{Name: "count", Type: table.Count, Get: func(f Finding) any { return f.Count }},
		{Name: "message", Type: table.Prose, Get: func(f Finding) any { return f.Message }},
		{Name: "evidence", Type: table.Prose, Get: func(f Finding) any { return f.evidence() },
			Display: func(f Finding) string { return labelled("Evidence: ", f.evidence()) }},
		{Name: "fix", Type: table.Prose, Get: func(f Finding) any { return f.Fix },
			Display: func(f Finding) string { return labelled("Fix: ", f.Fix) }},
		{Name: "class", Type: table.Name, Show: table.Never, Get: func(f Finding) any { return f.Class }},
		{Name: "prop", Type: table.Name, Show: table.Never, Get: func(f Finding) any { return f.Prop }},
		{Name: "rpc", Type: table.Name, Show: table.Never, Get: func(f Finding) any { return f.RPC }},
		{Name: "clients", Type: table.JSON, Show: table.Never, Get: func(f Finding) any { return f.Clients }},
		{Name: "seen", Type: table.Integer, Show: table.Never, Get: func(f Finding) any { return f.Seen }},
	}
}

func (f Finding) evidence() (joined string) {
	for i, line := range f.Evidence {
		if i > 0 {
			joined += "; "
		}
		joined += line
	}
	return joined
}

func labelled(label, s string) string {
	if s == "" {
		return ""
	}
	return label + s
}

// maxActors is how many actors get a row each for one fault. More than that
// shows a fault of the class, and they share a row.
const maxActors = 2

// scope says which occurrences of a code are repeats of one another.
type scope uint8

const (
	perItem  scope = iota // one property or RPC of one actor
	perActor              // one actor: a cause that takes several properties at once
	perClass              // one property or RPC of a class
	perMatch
)

// occurrence is one sighting of a fault.
type occurrence struct {
	code        string
	scope       scope
	at          world.Stamp
	actor, name string
	decl        *world.Decl // nil if it concerns no property or RPC
	client      *world.Peer // nil if none
	proof       world.Proof // what the rest of the recording must show
}

// tally is the occurrences that will fold into one row.
type tally struct {
	occurrence     // the first
	order      int // breaks ties between tallies
	seen       int64
	count      int64
	bits       int64
	longest    time.Duration
	clients    []*world.Peer
	items      []string // the properties or RPCs
	prop       string   // the property at issue, where decl is an RPC
	crowd      bool     // it stands for more actors than one
	// describe words the finding once the tally is complete.
	describe func(*tally) (message string, evidence []string)
	// finally, if set, gives the code in the light of the whole recording, or "" for none.
	finally func() string
}

type tallyKey struct {
	code  string
	scope scope
	decl  *world.Decl
	proof world.Proof
}

// tallies holds a bounded number for each key, however many actors come and go.
type tallies map[tallyKey][]*tally

// add counts an occurrence. If it is the earliest so far, the caller must set
// the tally's describe.
func (ts tallies) add(o occurrence) (t *tally, first bool) {
	key := tallyKey{o.code, o.scope, o.decl, o.proof}
	list := ts[key]
	i := slices.IndexFunc(list, func(t *tally) bool { return t.actor == o.actor })
	switch {
	case i >= 0:
		t = list[i]
	case len(list) <= maxActors:
		t = &tally{order: len(ts) * (maxActors + 1)}
		if len(list) > 0 {
			t.order = list[0].order + len(list)
		}
		ts[key] = append(list, t)
	default:
		t = list[maxActors]
		t.crowd = true
	}
	if first = t.count == 0 || o.at.Time < t.at.Time; first {
		t.occurrence, t.seen = o, o.at.Tick
	}
	t.count++
	t.include(o.client)
	return t, first
}

func (t *tally) include(p *world.Peer) {
	if p != nil && p.ID != event.Server && !slices.Contains(t.clients, p) {
		t.clients = append(t.clients, p)
	}
}

func (t *tally) absorb(u *tally) {
	t.count, t.bits, t.longest = t.count+u.count, t.bits+u.bits, max(t.longest, u.longest)
	t.crowd = t.crowd || u.crowd || u.actor != t.actor
	for _, p := range u.clients {
		t.include(p)
	}
	if u.decl != nil && u.decl.Name != "" && u.class() == t.class() && !slices.Contains(t.items, u.decl.Name) && u.decl != t.decl {
		t.items = append(t.items, u.decl.Name)
	}
}

func (o occurrence) class() string {
	if o.decl == nil {
		return ""
	}
	return o.decl.Class.Name
}

func (o occurrence) item() string {
	if o.decl == nil {
		return ""
	}
	return o.decl.Name
}

// subject names the actor and its property or RPC, as in Door_3.Open.
func (o occurrence) subject() string {
	switch {
	case o.actor == "":
		return o.item()
	case o.item() == "":
		return o.label()
	}
	return o.label() + "." + o.item()
}

func (o occurrence) label() string { return world.Label(o.actor, o.name, o.class()) }

// who names the clients, and picks the verb that agrees with them.
func (t *tally) who(one, many string) string {
	if len(t.clients) > 1 {
		return fmt.Sprintf("%d clients %s", len(t.clients), many)
	}
	return t.client.ID + " " + one
}

// times words the count, for the end of a message.
func (t *tally) times() string {
	if t.count < 2 {
		return ""
	}
	if len(t.clients) > 1 {
		return fmt.Sprintf(" This happened %s times, with %d clients.", text.Count(t.count), len(t.clients))
	}
	return fmt.Sprintf(" This happened %s times.", text.Count(t.count))
}

// fold turns the tallies that the whole recording bears out into findings.
func (ts tallies) fold() []Finding {
	var all []*tally
	for _, list := range ts {
		for _, t := range list {
			if t.finally != nil {
				t.code = t.finally()
			}
			if t.code != "" && t.proof.Holds() {
				all = append(all, t)
			}
		}
	}
	index := func(p *world.Peer) int {
		if p == nil {
			return -1
		}
		return p.Index
	}
	slices.SortFunc(all, func(a, b *tally) int {
		return cmp.Or(cmp.Compare(a.at.Time, b.at.Time), cmp.Compare(a.at.Tick, b.at.Tick), locate.CompareIDs(a.actor, b.actor),
			cmp.Compare(a.decl.Order(), b.decl.Order()), cmp.Compare(index(a.client), index(b.client)),
			cmp.Compare(a.order, b.order))
	})
	var findings []Finding
	for _, t := range merge(all) {
		findings = append(findings, t.finding())
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Level.rank() - b.Level.rank() })
	return findings
}

// merge folds tallies, which are in order of time, into the earliest of their kind.
func merge(all []*tally) []*tally {
	type key struct {
		code, class, item, actor string
		scope                    scope
	}
	kind := func(t *tally) key {
		switch t.scope {
		case perMatch:
			return key{code: t.code}
		case perActor:
			return key{code: t.code, class: t.class(), scope: t.scope}
		}
		return key{code: t.code, class: t.class(), item: t.item(), scope: t.scope}
	}
	actors := map[key]map[string]bool{}
	for _, t := range all {
		k := kind(t)
		if actors[k] == nil {
			actors[k] = map[string]bool{}
		}
		actors[k][t.actor] = true
	}
	var rows []*tally
	firsts := map[key]*tally{}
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

func (t *tally) finding() Finding {
	c := lookup(t.code)
	message, evidence := t.describe(t)
	f := Finding{Code: t.code, Level: c.level, Tick: t.at.Tick, Seen: t.seen, Actor: t.actor, Class: t.class(), Name: t.name,
		Count: t.count, Message: message, Evidence: evidence, Fix: c.fix, Clients: []string{}}
	if t.decl != nil && t.decl.RPC {
		f.RPC, f.Prop = t.item(), t.prop
	} else {
		f.Prop = t.item()
	}
	if t.client != nil && t.client.ID != event.Server {
		f.Client = t.client.ID
	}
	for _, p := range t.clients {
		f.Clients = append(f.Clients, p.ID)
	}
	slices.SortFunc(f.Clients, locate.CompareIDs)
	if len(t.items) > 0 {
		f.Message += " It also affects " + text.List(t.items, 4) + "."
	}
	switch {
	case !t.crowd:
	case t.scope == perMatch || t.class() == event.UnknownClass:
		f.Message += " Other actors are affected too."
	default:
		f.Message += " Other " + t.class() + " actors are affected too."
	}
	return f
}

// inAll ends a sentence on a burst of n with the count of all such bursts, if that is more.
func (t *tally) inAll(n int64) string {
	if t.count <= n {
		return ""
	}
	return fmt.Sprintf(", and %s times in all such bursts", text.Count(t.count))
}
