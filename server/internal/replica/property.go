package replica

import "github.com/repscope/repscope/replay/event"

// Condition says which clients get a property.
type Condition string

// The conditions, spelled as they are recorded.
const (
	ToAll          Condition = "none"
	Never          Condition = "never"
	InitialOnly    Condition = "initial-only"
	InitialOrOwner Condition = "initial-or-owner"
	ToOwner        Condition = "owner-only"
	SkipOwner      Condition = "skip-owner"
	ToSimulated    Condition = "simulated-only"
	ToAutonomous   Condition = "autonomous-only"
	custom         Condition = "custom"
)

// mask is a set of one class's properties.
type mask uint64

const maxProps = 64

type property struct {
	name      string
	index     int
	component int
	codec     codec
	initial   Value
	cond      Condition
	active    func(*Actor) bool // for a custom condition
	notify    func(a *Actor, old Value)
	always    bool
	tolerance float64
	predicted bool
	local     bool
	use       string
}

func (p *property) bit() mask { return 1 << p.index }

// standing is what an actor is to one client.
type standing struct{ owned, autonomous bool }

// goesTo reports whether a client gets p, in the actor's first update or in a later one.
func (p *property) goesTo(s standing, first bool) bool {
	switch p.cond {
	case Never:
		return false
	case InitialOnly:
		return first
	case InitialOrOwner:
		return first || s.owned
	case ToOwner:
		return s.owned
	case SkipOwner:
		return !s.owned
	case ToSimulated:
		return !s.autonomous || (first && p.predicted) // a prediction needs somewhere to start
	case ToAutonomous:
		return s.autonomous
	}
	return true
}

func (p *property) describe() event.Value {
	members := []event.Member{{Key: "default", Value: p.codec.record(p.initial)}}
	add := func(declared bool, key string, v event.Value) {
		if declared {
			members = append(members, event.Member{Key: key, Value: v})
		}
	}
	add(p.cond != ToAll, "cond", event.String(string(p.cond)))
	add(p.tolerance > 0, "tolerance", event.Float(p.tolerance))
	add(p.notify != nil && !p.always, "notify", event.String("changed"))
	add(p.always, "notify", event.String("always"))
	add(p.predicted, "predicted", event.Bool(true))
	add(true, "authority", event.String("server"))
	add(p.use != "", "use", event.String(p.use))
	return event.Object(members...)
}

// Prop is a replicated property of a class.
type Prop[T any] struct {
	property
	kind  Type[T]
	class *Class
}

// NewProp declares a property and its default value.
func NewProp[T any](in Scope, name string, kind Type[T], initial T) *Prop[T] {
	c := in.scope()
	p := &Prop[T]{kind: kind, class: c.class, property: property{
		name: c.prefix + name, component: c.order, codec: kind.codec, initial: kind.wrap(initial), cond: ToAll}}
	c.class.add(&p.property)
	return p
}

// When limits the clients that get p.
func (p *Prop[T]) When(cond Condition) *Prop[T] {
	p.cond = cond
	return p
}

// While replicates p only while active says so, which is asked at each of the actor's updates.
func (p *Prop[T]) While(active func(*Actor) bool) *Prop[T] {
	p.cond, p.active = custom, active
	p.class.custom = append(p.class.custom, &p.property)
	return p
}

// Notify runs fn on a client when replication changes p there.
func (p *Prop[T]) Notify(fn func(a *Actor, old T)) *Prop[T] {
	p.notify = func(a *Actor, old Value) { fn(a, p.kind.unwrap(old)) }
	return p
}

// NotifyAlways runs fn on a client whenever p arrives, changed or not.
func (p *Prop[T]) NotifyAlways(fn func(a *Actor, old T)) *Prop[T] {
	p.always = true
	return p.Notify(fn)
}

// Tolerance declares how far a client's value may be from the server's and still count as equal.
func (p *Prop[T]) Tolerance(t float64) *Prop[T] {
	p.tolerance = t
	return p
}

// Facing declares that p is the actor's yaw.
func (p *Prop[T]) Facing() *Prop[T] {
	p.use = "yaw"
	return p
}

// Local makes p a plain variable: its writes are recorded, and replication knows nothing of it.
func (p *Prop[T]) Local() *Prop[T] {
	p.local, p.cond = true, Never
	return p
}

// Get returns p's value on a's peer.
func (p *Prop[T]) Get(a *Actor) T { return p.kind.unwrap(a.values[p.index]) }

// Set writes p on a's peer. On the server it also marks p dirty, for the actor's next update.
func (p *Prop[T]) Set(a *Actor, v T) {
	if a.write(&p.property, p.kind.wrap(v)) {
		a.dirty |= p.bit()
	}
}

// SetUnmarked writes p without marking it dirty, so that no update notices.
func (p *Prop[T]) SetUnmarked(a *Actor, v T) { a.write(&p.property, p.kind.wrap(v)) }

// RunNotify runs p's notify here. It is the only way that one runs on the server.
func (p *Prop[T]) RunNotify(a *Actor, old T) { a.runNotify(&p.property, p.kind.wrap(old)) }
