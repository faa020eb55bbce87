package digest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/fixture"
)

// nonsense returns valid events in no sensible order, from any peer. If allKinds, some are
// of prediction, shots, gauges and phases.
func nonsense(rng *rand.Rand, n int, allKinds bool) string {
	pick := func(options string) string {
		words := strings.Split(options, "|")
		return words[rng.IntN(len(words))]
	}
	var b strings.Builder
	now := 0.0
	for range n {
		now += []float64{0, 0, 0, 0.02, 0.02, 0.1, 0.7, 0, 0, 0.02, 0.02, 0.1, 0.3, 6}[rng.IntN(14)]
		actor, peer, seq := "#"+pick("1|1|2|3"), pick("ana|ana|bo|server"), pick("0|1|2")
		prop, rpc := actor+pick(".a|.b"), pick(actor+"|"+actor+"|#")+pick(":f|:g")
		value := pick(`1|2|300|44|0.5|null|NaN|[1,2]|{"x":1}|{"x":2,"y":[]}|{"$actor":2}`)
		path, id := pick(`||||path=["x"]|path=[1]|path=[]`), pick("|id=1|id=2")
		line := []string{
			"set " + prop + "=" + value + " " + path + pick("| by=1"), "apply " + prop + "=" + value + " " + path + pick("| seq=1"),
			"set " + prop + "=" + value, "apply " + prop + "=" + value, "sample " + prop + "=" + value + " " + path,
			"unset " + prop + " " + path + pick("| applied=true"), "notify " + prop,
			"spawn " + actor + pick("| class=A| class=A| class=B") + pick("| role=autonomous| update_hz=1e-300"), "destroy " + actor,
			"owner " + actor + pick("| client=ana| client=bo| owner=1| owner=2"),
			"hold " + pick(actor+"|"+prop) + " reason=" + pick("dormant|saturated|irrelevant") + pick("| to="+peer),
			"release " + pick(actor+"|"+prop) + pick("| to="+peer), "packet bits=9 to=" + peer + pick("| seq="+seq),
			"send bits=5 to=" + peer + " " + pick(prop+"|"+prop+"="+value+" "+path+"|"+rpc+" "+id+"|what=snapshot|"+actor+" what="+pick("spawn|destroy|snapshot")),
			pick("ack|lost") + " to=" + peer + " seq=" + seq, "recv from=server seq=" + seq,
			"call " + rpc + " " + id + pick("| kind=server| kind=client| kind=multicast") + pick("| reliable=true| reliable=true") + pick(`|| to=[]| to=["ana"]| args=[{"$actor":3}]`),
			"exec " + rpc + " " + id + pick("| from="+peer),
			"drop " + pick(rpc+"|"+prop) + " " + id + " reason=" + pick("no-owner|validation|no-actor|saturated") + pick("| to="+peer+"| from="+peer),
			pick("join|join|join|leave") + " client=" + peer + pick("| reason=validation| reason=reliable-overflow"),
			pick("gap|mark text=x|mark text=x|link client=" + peer + " budget=1 rtt=" + pick("0.1|0.4|1e300") + "|tick dur=" + pick("0|2|1e300")),
			"class class=A props=" + pick(`{"a":{"notify":"changed","default":1}}|{"a":{"predicted":true,"tolerance":1}}|{"b":{"authority":"owner"}}|{"b":{"cond":"owner-only"}}|{"b":7}`),
		}[rng.IntN(22)]
		if allKinds && rng.IntN(3) == 0 {
			line = []string{
				pick("correct "+prop+"|correct "+prop+"="+value+" had=1") + pick("| to="+peer),
				"judge " + pick(actor+" |") + "id=" + pick("1|2") + " result=" + pick("hit|miss") + pick("| of=3") + pick("| from="+peer),
				"gauge name=g value=" + pick("0|5") + " use=" + pick("buffer|backlog|tick|frame") + pick("| max=5") + pick("| client="+peer),
				"phase name=" + pick("p|q") + pick("| client="+peer), pick("rollback of=2|mark text=x level=error by=1"),
				pick(`reports kinds=["` + pick("send|apply|notify|exec|spawn") + `"]|class class=B props={"b":{"authority":"lockstep"}}`),
			}[rng.IntN(6)]
		}
		fmt.Fprintf(&b, "%.2f @%s %s\n", now, pick("server|server|server|ana|ana|bo"), line)
	}
	return fixture.Script(b.String())
}

// Whatever a game reports, the analyses end, repeat exactly, and word every finding.
func FuzzAnalyses(f *testing.F) {
	for seed := range uint64(30) {
		f.Add(seed, seed%2 == 0)
	}
	f.Add(uint64(1173), false) // several spans end at one instant
	f.Add(uint64(1206), false)
	f.Fuzz(func(t *testing.T, seed uint64, allKinds bool) {
		rng := rand.New(rand.NewPCG(seed, 2))
		r := fixture.Open(t, nonsense(rng, 600, allKinds))
		var reports [2]*Examined
		for i := range reports {
			var err error
			if reports[i], err = (&Watch{Reader: r}).Update(t.Context(), false, nil); err != nil {
				t.Fatal(err)
			}
		}
		if a, b := reports[0], reports[1]; !reflect.DeepEqual(a.Findings, b.Findings) || !reflect.DeepEqual(a.Spans, b.Spans) {
			t.Errorf("two passes differ:\n%v\n%v", a.Findings, b.Findings)
		}
		for _, found := range reports[0].Findings {
			if found.Count < 1 || found.Message == "" || strings.Contains(found.Message+strings.Join(found.Evidence, ""), "%!") {
				t.Errorf("a malformed finding: %+v", found)
			}
		}
		for range 3 {
			q := diff.Question{Client: "ana", Actor: "1", Prop: "a", Tick: rng.Int64N(r.Info().LastTick + 1)}
			if steps, err := diff.NewSeeker(r).Why(t.Context(), q); err != nil || steps[len(steps)-1].Kind != diff.KindVerdict {
				t.Errorf("why at %d: %v, %v", q.Tick, steps, err)
			}
		}
		if err := calls.List(t.Context(), r, calls.Query{}, func(*calls.Call) error { return nil }); err != nil {
			t.Error(err)
		}
	})
}
