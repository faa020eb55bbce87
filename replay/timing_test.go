package replay_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// marks turns "a:tick=1,t=2" into a mark line of peer a; "s" is the server.
func marks(spec string) string {
	var b strings.Builder
	for _, item := range strings.Fields(spec) {
		peer, fields, _ := strings.Cut(item, ":")
		fields = strings.NewReplacer("tick=", `"tick":`, "t=", `"t":`).Replace(fields)
		line := fmt.Sprintf(`{"ev":"mark","peer":%q,%s}`, strings.Replace(peer, "s", "server", 1), fields)
		b.WriteString(strings.Replace(line, ",}", "}", 1) + "\n")
	}
	return b.String()
}

func places(t *testing.T, r *replay.Reader) string {
	var out []string
	for e := range events(t, r, replay.Query{Kinds: []event.Kind{event.KindMark}}) {
		out = append(out, fmt.Sprintf("%s:%d@%v", e.Peer[:1], e.Tick, e.Time.Seconds()))
	}
	return strings.Join(out, " ")
}

func TestTicksAndTimes(t *testing.T) {
	for _, c := range []struct{ name, lines, want string }{
		{"the first tick is at zero", marks("s:tick=100 s: s:tick=130"), "s:100@0 s:100@0 s:130@1"},
		{"counting gathers no rounding", marks("s:tick=0 s:tick=1 s:tick=2 s:tick=3"), "s:0@0 s:1@0.033333 s:2@0.066667 s:3@0.1"},
		{"the stated rate", `{"ev":"match","tick_rate":10}` + marks("s:tick=0,t=5 s:tick=3"), "s:0@5 s:3@5.3"},
		{"a server's time begins no tick", marks("s:tick=1 s:t=9 s: s:tick=31"), "s:1@0 s:1@9 s:1@9 s:31@1"},
		{"lines before the first tick", marks("s: a: s:tick=50,t=2"), "s:50@2 a:50@2 s:50@2"},
		{"a client's time decides", marks("s:tick=0 s:tick=30 s:tick=60 a:tick=60,t=0.5 a: a:t=1"), "s:0@0 a:0@0.5 a:0@0.5 s:30@1 a:30@1 s:60@2"},
		{"a client's log first", marks("a:t=0.5 a:tick=30 a:t=7 s:tick=0 s:tick=30 s:tick=60"), "s:0@0 a:0@0.5 s:30@1 a:30@1 s:60@2 a:60@7"},
		{"line order within a tick", marks("s:tick=0 s:tick=1 a:tick=2 s:tick=2 b:tick=2 s:"), "s:0@0 s:1@0.033333 a:2@0.066667 s:2@0.066667 b:2@0.066667 s:2@0.066667"},
		{"a skipped tick", marks("s:tick=0 s:tick=30 a:tick=15 a:tick=45"), "s:0@0 a:15@0.5 s:30@1 a:45@1.5"},
		{"a client that never says", marks("s:tick=0 a: s:tick=3 a:"), "s:0@0 a:0@0 s:3@0.1 a:3@0.1"},
		{"no ticks at all", marks("s:t=10 a:t=10.5 s:t=11"), "s:0@10 a:15@10.5 s:30@11"},
		{"the highest tick", marks("s:tick=9223372036854775806 s:tick=9223372036854775807"), "s:9223372036854775806@0 s:9223372036854775807@0.033333"},
	} {
		r := openText(t, c.lines)
		if got := places(t, r); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
		if again := places(t, openText(t, strings.Join(exported(t, r, everything), "\n"))); again != c.want {
			t.Errorf("%s, exported and imported:\n got %s\nwant %s", c.name, again, c.want)
		}
	}
}

func TestARefusedEventCostsNothingElse(t *testing.T) {
	w, path := create(t)
	must(t, w.Write(&event.Event{Kind: event.KindTick, Tick: 5}))
	deep := event.Array()
	for range 64 {
		deep = event.Array(deep)
	}
	for _, e := range []event.Event{{Kind: event.KindTick, Tick: 4}, {Kind: event.KindSet}, {Kind: event.KindSet, Actor: "a", Prop: "p", Value: deep}} {
		if err := w.Write(&e); !errors.Is(err, replay.ErrBadEvent) {
			t.Errorf("%s: %v", &e, err)
		}
	}
	must(t, w.Write(&event.Event{Kind: event.KindHello, Text: "secret"}))
	must(t, w.Write(&event.Event{Kind: event.KindTick, Tick: 35}))
	must(t, w.Close())
	if info := open(t, path).Info(); info.Events != 2 || info.Ticks != 2 || info.End != time.Second || !info.Complete {
		t.Fatalf("%+v", info)
	}
}
