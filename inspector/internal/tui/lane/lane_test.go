package lane

import (
	"math"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
	"github.com/repscope/repscope/replay/event"
)

func set(tick int64, v event.Value) event.Event {
	return event.Event{Kind: event.KindSet, Tick: tick, Actor: "1", Prop: "p", Value: v}
}

func build(ticks int64, columns int, events ...event.Event) Lanes {
	axis := widget.Axis{Span: widget.Span{To: ticks - 1}, Columns: columns}
	b := NewBuilder(axis, "1", "Door", nil, nil)
	for _, e := range events {
		b.Add(&e)
	}
	return b.Lanes()
}

func picture(key Key, l Lane) string {
	var f screen.Frame
	if c := f.Begin(len(l), 1); key.Kind == Property {
		ScaleOf(l).Draw(c, l, 0)
	} else {
		DrawEvents(c, l, 0)
	}
	return strings.TrimSuffix(f.String(), "\n")
}

func TestPictures(t *testing.T) {
	p, fire := Key{Name: "p"}, Key{Kind: Call, Name: "Fire"}
	call := func(kind event.Kind, tick int64) event.Event {
		return event.Event{Kind: kind, Tick: tick, Actor: "1", RPC: "Fire"}
	}
	field := func(name string, n int64) event.Value {
		return event.Object(event.Member{Key: name, Value: event.Int(n)})
	}
	for _, c := range []struct {
		name    string
		key     Key
		ticks   int64
		events  []event.Event
		picture string
	}{
		{"numbers", p, 16, []event.Event{set(2, event.Int(0)), set(6, event.Int(70)), set(9, event.Int(30))}, "  ▁▁▁▁▇▇▇▄▄▄▄▄▄▄"},
		{"a spike inside one column", p, 1600, []event.Event{set(0, event.Int(0)), set(510, event.Int(9)), set(511, event.Int(0))}, "▁▁▁▁▁▇▁▁▁▁▁▁▁▁▁▁"},
		{"states", p, 16, []event.Event{set(0, event.String("Idle")), set(7, event.String("Reloading"))}, "├Idle──├Reloadi…"},
		{"a blip inside one column", p, 160, []event.Event{set(0, event.Bool(false)), set(80, event.Bool(true)), set(81, event.Bool(false))}, "├false──┃false──"},
		{"a write of the same value", p, 16, []event.Event{set(0, event.Int(5)), set(8, event.Float(5))}, "├5──────────────"},
		{"ticks wider than columns", p, 4, []event.Event{set(0, event.Int(0)), set(3, event.Int(1))}, "▁▁▁▁▁▁▁▁▁▁▁▁▇▇▇▇"},
		{"a gap", p, 16, []event.Event{set(0, event.Int(5)), {Kind: event.KindGap, Tick: 4}, set(8, event.Int(5))}, "├5──????5───────"},
		{"a destroy", p, 16, []event.Event{set(0, event.Int(5)), {Kind: event.KindDestroy, Tick: 4, Actor: "1"}}, "├5──"},
		{"another class's life", p, 16, []event.Event{set(0, event.Int(5)), {Kind: event.KindDestroy, Tick: 4, Actor: "1"},
			{Kind: event.KindSpawn, Tick: 6, Actor: "1", Class: "Car"}, set(6, event.Int(9))}, "├5──"},
		{"not a number", p, 16, []event.Event{set(0, event.Int(0)), set(2, event.Int(1)), set(4, event.Float(math.NaN()))}, "▁▁▇▇├NaN────────"},
		{"a vector's widest axis", p, 16, []event.Event{set(0, event.Vec2(1, 50)), set(8, event.Vec2(2, 0))}, "▇▇▇▇▇▇▇▇▁▁▁▁▁▁▁▁"},
		{"a field that goes", Key{Name: "p", path: "\x00a"}, 16, []event.Event{set(0, field("a", 1)), set(5, field("b", 2))}, "├1───"},
		{"calls", fire, 16, []event.Event{call(event.KindCall, 1), call(event.KindCall, 4), call(event.KindCall, 4), call(event.KindDrop, 9)}, "·◆··2····×······"},
	} {
		if got := picture(c.key, build(c.ticks, 16, c.events...)[c.key]); got != c.picture {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.picture)
		}
	}
}

func TestKeyFindsItsPart(t *testing.T) {
	whole := event.Object(event.Member{Key: "a", Value: event.Array(event.Int(4), event.Vec2(5, 6))})
	var found []string
	var walk func(Key, event.Value)
	walk = func(key Key, v event.Value) {
		if !key.In(whole).Equal(v) {
			t.Errorf("%s is %s, want %s", key, key.In(whole), v)
		}
		found = append(found, key.String())
		for part, v := range key.Parts(v) {
			walk(part, v)
		}
	}
	walk(Key{Name: "p"}, whole)
	if got, want := strings.Join(found, " "), "p p.a p.a[0] p.a[1] p.a[1].x p.a[1].y"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
