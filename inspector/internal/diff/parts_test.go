package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/match"
)

// Each leaf holds the tick at which it was written, so the first change that a client
// lacks is plain to see.
func TestAMixtureOfPartsIsAsOldAsItsOldest(t *testing.T) {
	parts := []struct {
		path, format string
		leaves       []int
	}{
		{"", `{"a":{"x":%[1]d,"y":%[2]d},"b":%[3]d}`, []int{0, 1, 2}},
		{` path=["a"]`, `{"x":%[1]d,"y":%[2]d}`, []int{0, 1}},
		{` path=["a","x"]`, "%[1]d", []int{0}},
		{` path=["a","y"]`, "%[2]d", []int{1}},
		{` path=["b"]`, "%[3]d", []int{2}},
	}
	const ticks = 24 // all within an allowance
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 3))
		script := `0 tick t=0; set #1.hp={"a":{"x":0,"y":0},"b":0}; @ana apply #1.hp={"a":{"x":0,"y":0},"b":0}`
		server, client := [][3]int{{}}, [][3]int{{}}
		for tick := 1; tick <= ticks; tick++ {
			s, c, part := server[tick-1], client[tick-1], parts[rng.IntN(len(parts))]
			script += fmt.Sprintf("\n%f tick", float64(tick)/30)
			if tick%2 == 1 {
				for i, leaf := range part.leaves {
					if i == 0 || rng.IntN(2) == 0 {
						s[leaf] = tick
					}
				}
				script += fmt.Sprintf("; set #1.hp="+part.format+part.path, s[0], s[1], s[2])
			} else {
				for _, leaf := range part.leaves {
					c[leaf] = max(c[leaf], server[max(0, tick-1-rng.IntN(4))][leaf])
				}
				script += fmt.Sprintf("\n@ana apply tick=%[4]d #1.hp="+part.format+part.path, c[0], c[1], c[2], tick)
			}
			server, client = append(server, s), append(client, c)
		}
		s := NewSeeker(fixture.Open(t, fixture.Script(script+end)))
		for tick, c := range client {
			since := slices.IndexFunc(server[:tick+1], func(s [3]int) bool { return s[0] > c[0] || s[1] > c[1] || s[2] > c[2] })
			rows, err := s.At(t.Context(), int64(tick), Scope{})
			must(t, err)
			if row := rows[0]; since < 0 && row.Verdict != match.Equal || since >= 0 && (row.Verdict != match.Lagging || row.Since.V != int64(since)) {
				t.Fatalf("seed %d, tick %d: %+v, want since %d in\n%s", seed, tick, row, since, script)
			}
		}
	}
}

func TestValuesThatAreWrittenInParts(t *testing.T) {
	const pair = start + "0.1 set #1.hp=[1,1]; @ana apply #1.hp=[1,1]\n"
	const joins = "0 tick t=0; join client=ana; @ana mark text=on\n"
	checkVerdicts(t, []judged{
		{"a part from before the server's memory", pair + "1 set #1.hp=2 path=[0]; @ana apply #1.hp=2 path=[0]\n70 set #1.hp=2 path=[1]\n70.1 set #1.hp=3 path=[0]; @ana apply #1.hp=[2,2]" + longEnd,
			"2110 lagging"},
		{"a part that the client removed", pair + "1 set #1.hp=2 path=[0]\n1.1 tick; @ana unset #1.hp path=[1] applied=true" + end, "45 lagging"},
		{"a whole write that undoes a part", pair + "1 set #1.hp=2 path=[0]\n1.1 set #1.hp=[1,2]\n1.2 set #1.hp=1 path=[1]" + end, "200 equal"},
		{"one that changes another part", pair + "1 set #1.hp=2 path=[0]\n1.1 set #1.hp=[2,2]\n1.2 set #1.hp=1 path=[0]" + end, "200 stale stale-value"},
		{"an empty path is the whole value", start + "1 gap; @ana gap\n2.5 set #1.hp=9 path=[]; @ana apply #1.hp=9 path=[]" + end, "200 equal"},
		{"a first part, on an actor from before a gap", start + "1 gap\n2.5 set #1.mp=1 path=[0]; @ana apply #1.mp=[1,5]" + end, "200 #1.mp unknown not reported by the server"},
		{"a first part over the default", declare(`{"mp":{"default":[0,0]}}`) + start + "0.1 set #1.mp=[0,0]\n1 set #1.mp=2 path=[1]; @ana apply #1.mp=[0,2]" + end, "200 #1.mp equal"},
		{"a starting value that is built in parts", joins + "1 spawn #1 class=Pawn; set #1.hp=1 path=[0]; set #1.hp=1 path=[1]; @ana spawn #1\n5 set #1.hp=2 path=[0]; @ana apply #1.hp=[2,1]" + end,
			"120" + unreported},
		{"a later part is a change", joins + "1 spawn #1 class=Pawn; set #1.hp=[1,1]; @ana spawn #1\n2 set #1.hp=2 path=[0]\n5 set #1.hp=3 path=[0]; @ana apply #1.hp=[3,1]" + end,
			"120 stale stale-value"},
	})
}

func TestAFirstWriteToAPartOfADeclaredDefault(t *testing.T) {
	object, array := declare(`{"mp":{"default":{"a":0,"b":0}}}`)+start, declare(`{"mp":{"default":[0,0]}}`)+start
	const b = `1 set #1.mp=2 path=["b"]; @ana apply #1.mp=2 path=["b"]`
	checkVerdicts(t, []judged{
		{"on the client", object + `0.1 set #1.mp={"a":0,"b":0}` + "\n" + b + end, "200 #1.mp equal"},
		{"of an array", array + "0.1 set #1.mp=[0,0]\n1 set #1.mp=2 path=[1]; @ana apply #1.mp=2 path=[1]" + end, "200 #1.mp equal"},
		{"on both", object + b + end, "200 #1.mp equal"},
		{"on the server", object + `1 set #1.mp=2 path=["b"]; @ana apply #1.mp={"a":0,"b":2}` + end, "200 #1.mp equal"},
		{"with another part missed", object + `0.1 set #1.mp={"a":0,"b":0}` + "\n" + `0.5 set #1.mp=1 path=["a"]` + "\n" + b + end, "200 #1.mp stale stale-value"},
	})
}
