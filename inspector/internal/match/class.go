package match

import (
	"strings"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay/event"
)

// Class is what the match has shown of one class of actor.
type Class struct {
	Name     string
	UpdateHz event.Opt[float64]
	// Life is the member that stands for the actors' existence.
	Life       *Member
	owned      bool // the server reports who owns such actors
	properties map[string]*Member
	rpcs       map[string]*Member
}

// Member is one property or RPC of a class: what the game declared, and what the
// events have shown.
type Member struct {
	Name  string
	Class *Class
	RPC   bool
	Index int // counts members in the order that they were met

	Declared  bool
	Default   event.Value
	Slack     leaf.Slack
	Notify    bool
	Predicted bool
	Condition string // in lower case with hyphens; empty for none
	Authority string
	Use       string
	tolerant  bool // a tolerance was declared, if only zero

	Sent    bool // the server reports sending it
	Relayed bool // the server applies it, so some client has authority
	Applied bool // some client applies it

	inParts  bool         // the server has written a part of it
	reported []Reporting  // by peer
	starts   []firstStart // by peer
	server   *Peer
}

// OwnerWrites reports whether the owning client has authority over the property.
func (m *Member) OwnerWrites() bool { return m.Authority == "owner" || m.Authority == "" && m.Relayed }

// Lockstep reports whether every peer computes the property, so that nothing is sent.
func (m *Member) Lockstep() bool { return m.Authority == "lockstep" }

// Members returns every property, RPC and life met so far.
func (s *State) Members() []*Member { return s.members }

func (s *State) class(name string) *Class {
	c := s.classes[name]
	if c == nil {
		c = &Class{Name: name, properties: map[string]*Member{}, rpcs: map[string]*Member{}}
		c.Life = s.newMember(c, "", false)
		s.classes[name] = c
	}
	return c
}

func (s *State) member(c *Class, name string) *Member {
	m := c.properties[name]
	if m == nil {
		m = s.newMember(c, name, false)
		c.properties[name] = m
	}
	return m
}

// RPC returns the member for a call on a, which may be nil.
func (s *State) RPC(a *Actor, name string) *Member {
	var c *Class
	if a == nil {
		c = s.class("")
	} else {
		c = a.Class
	}
	m := c.rpcs[name]
	if m == nil {
		m = s.newMember(c, name, true)
		c.rpcs[name] = m
	}
	return m
}

func (s *State) newMember(c *Class, name string, rpc bool) *Member {
	m := &Member{Name: name, Class: c, RPC: rpc, Index: len(s.members), server: s.Server}
	s.members = append(s.members, m)
	s.recall(m)
	return m
}

// declare takes all that stands of a class.
func (s *State) declare(e *event.Event) {
	c := s.class(e.Class)
	c.UpdateHz = e.UpdateHz
	for name, fields := range e.Value.Members() {
		m := s.member(c, name)
		m.Declared = true
		for key, v := range fields.Members() {
			m.declare(strings.ToLower(key), v)
		}
	}
	for _, a := range s.Actors() {
		if a.Class == c {
			s.reclass(a, c)
			s.reconsider(a, nil)
		}
	}
}

func (m *Member) declare(key string, v event.Value) {
	word, isText := v.Text()
	word = strings.ToLower(word)
	flag, _ := v.Bool()
	switch key {
	case "default":
		m.Default = v
	case "use":
		m.Use = word
	case "cond":
		m.Condition = condition(word)
	case "tolerance":
		if isText && v.UnmarshalJSON([]byte(word)) != nil {
			return
		}
		if f, ok := v.Float(); ok && f >= 0 {
			m.Slack.Tolerance, m.tolerant = f, true
		}
	case "notify":
		m.Notify = flag || word == "changed" || word == "always"
	case "predicted":
		m.Predicted = flag || word == "true"
	case "authority":
		m.Authority = word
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
