package world

import (
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// Class is what the match has shown of one class of actor.
type Class struct {
	Name     string
	UpdateHz float64
	// Life stands for the actors' existence, where a Decl stands for a property.
	Life  *Decl
	Owned bool // the server reports who owns such actors
	props map[string]*Decl
	rpcs  map[string]*Decl
}

// Decl is one property or RPC of a class: what the game declared, and what the
// events have shown.
type Decl struct {
	Name  string
	Class *Class
	RPC   bool

	Declared  bool
	Default   event.Value
	Slack     leaf.Slack
	Tolerant  bool // a tolerance was declared, if only zero
	Notify    bool
	Predicted bool
	cond      string // in lower case with hyphens; empty for none
	authority string

	Sent    bool // the server reports sending it
	Relayed bool // the server applies it, so some client has authority
	Applied bool // some client applies it

	index  int
	habits []Habit // by peer
}

// Habit is a set of things that a peer has been seen to report for one Decl.
// A missing event is evidence only against a peer with the habit.
type Habit uint16

// The habits.
const (
	Mirrors     Habit = 1 << iota // applies or samples it
	Applies                       // applies it
	Initials                      // mirrors the value that an actor is born with
	Blanks                        // does so even when that is zero, false or empty
	Strangers                     // mirrors it on actors that it does not own
	Possessions                   // mirrors it on actors that it owns
	// Public is the game's habit, kept as the server's: two clients mirror it on one
	// actor. It is taken for granted while only one client mirrors it at all.
	Public
	Notifies
	Spawns
	Destroys
	Execs
)

// Shows reports whether p has every habit in h.
func (d *Decl) Shows(p *Peer, h Habit) bool {
	if h&Public != 0 && d.private() {
		return false
	}
	h &^= Public
	return h == 0 || p.Index < len(d.habits) && d.habits[p.Index]&h == h
}

func (d *Decl) learn(p *Peer, h Habit) {
	for len(d.habits) <= p.Index {
		d.habits = append(d.habits, 0)
	}
	d.habits[p.Index] |= h
}

// Ran notes that p reports running this RPC.
func (d *Decl) Ran(p *Peer) { d.learn(p, Execs) }

// OwnerWrites reports whether the owning client has authority over the property.
func (d *Decl) OwnerWrites() bool { return d.authority == "owner" || d.authority == "" && d.Relayed }

// SharesAuthority reports whether one client's verdicts may depend on another's writes.
func (w *World) SharesAuthority() bool {
	return w.Server.Reports(event.KindApply) || slices.ContainsFunc(w.decls, (*Decl).OwnerWrites)
}

// StatesAuthority reports whether the game declared who may write the property.
func (d *Decl) StatesAuthority() bool { return d.authority != "" }

// Order ranks Decls by when they were first met. It accepts nil.
func (d *Decl) Order() int {
	if d == nil {
		return -1
	}
	return d.index
}

// Decls returns every property, RPC and life met so far.
func (w *World) Decls() []*Decl { return w.decls }

func (w *World) class(name string) *Class {
	c := w.classes[name]
	if c == nil {
		c = &Class{Name: name, props: map[string]*Decl{}, rpcs: map[string]*Decl{}}
		c.Life = w.newDecl(c, "", false)
		w.classes[name] = c
	}
	return c
}

func (w *World) decl(c *Class, name string) *Decl {
	d := c.props[name]
	if d == nil {
		d = w.newDecl(c, name, false)
		c.props[name] = d
	}
	return d
}

// RPC returns the Decl of a call on a, which may be nil.
func (w *World) RPC(a *Actor, name string) *Decl {
	c := w.classOf(a)
	d := c.rpcs[name]
	if d == nil {
		d = w.newDecl(c, name, true)
		c.rpcs[name] = d
	}
	return d
}

func (w *World) classOf(a *Actor) *Class {
	if a == nil {
		return w.class("")
	}
	return a.Class
}

func (w *World) newDecl(c *Class, name string, rpc bool) *Decl {
	d := &Decl{Name: name, Class: c, RPC: rpc, index: len(w.decls)}
	w.decls = append(w.decls, d)
	w.recall(d)
	return d
}

func (w *World) declare(e *event.Event) {
	c := w.class(e.Class)
	if e.UpdateHz.OK {
		c.UpdateHz = e.UpdateHz.V
	}
	for name, fields := range e.Value.Members() {
		d := w.decl(c, name)
		d.Declared = true
		for key, v := range fields.Members() {
			d.declare(strings.ToLower(key), v)
		}
	}
	for _, a := range w.Actors() {
		if a.Class == c {
			w.reconsider(a, nil)
		}
	}
}

func (d *Decl) declare(key string, v event.Value) {
	word, isText := v.Text()
	word = strings.ToLower(word)
	flag, _ := v.Bool()
	switch key {
	case "default":
		d.Default = v
	case "cond":
		d.cond = condition(word)
	case "tolerance":
		if isText && v.UnmarshalJSON([]byte(word)) != nil {
			return
		}
		if f, ok := v.Float(); ok && f >= 0 {
			d.Slack.Tolerance, d.Tolerant = f, true
		}
	case "notify":
		d.Notify = flag || word == "changed" || word == "always"
	case "predicted":
		d.Predicted = flag || word == "true"
	case "authority":
		d.authority = word
	}
}

// condition also accepts other spellings, such as COND_OwnerOnly.
func condition(word string) string {
	bare := strings.NewReplacer("-", "", "_", "", " ", "")
	plain := bare.Replace(strings.TrimPrefix(word, "cond_"))
	if plain == "none" {
		return ""
	}
	for _, name := range []string{"never", "initial-only", "initial-or-owner", "owner-only", "skip-owner", "simulated-only", "autonomous-only"} {
		if plain == bare.Replace(name) {
			return name
		}
	}
	return word
}

// Habits is what a whole pass learned of a game's ways of reporting, for a
// later pass that sees only part of the match. It is immutable.
type Habits struct {
	peers []string
	decls map[declKey]learned
}

type declKey struct {
	class, name string
	rpc         bool
}

type learned struct {
	quantum       float64
	sent, relayed bool
	habits        []Habit
}

// Habits returns what w has learned so far.
func (w *World) Habits() *Habits {
	h := &Habits{decls: make(map[declKey]learned, len(w.decls))}
	for _, p := range w.byIndex {
		h.peers = append(h.peers, p.ID)
	}
	for _, d := range w.decls {
		h.decls[declKey{d.Class.Name, d.Name, d.RPC}] = learned{d.Slack.Quantum, d.Sent, d.Relayed, append([]Habit(nil), d.habits...)}
	}
	return h
}

// Recall adds h, which may be nil, to what w knows.
func (w *World) Recall(h *Habits) {
	w.habits = h
	for _, d := range w.decls {
		w.recall(d)
	}
}

func (w *World) recall(d *Decl) {
	if w.habits == nil {
		return
	}
	l := w.habits.decls[declKey{d.Class.Name, d.Name, d.RPC}]
	d.Slack.Quantum, d.Sent, d.Relayed = max(d.Slack.Quantum, l.quantum), d.Sent || l.sent, d.Relayed || l.relayed
	for i, h := range l.habits {
		d.learn(w.Peer(w.habits.peers[i]), h)
	}
}
