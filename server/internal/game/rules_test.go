package game

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestRulesSurviveTheHandshake(t *testing.T) {
	figures := map[string]float64{}
	for _, f := range defaultRules(Arena).figures() {
		figures[f.name] = f.most
	}
	rules, err := NewRules("arena", []string{"cull-edge", "attack-spam"}, figures)
	if err != nil {
		t.Fatal(err)
	}
	wire := rules.Encode()
	got, err := DecodeRules(wire)
	want(t, "rules", []any{got, err}, []any{rules, nil})
	want(t, "every figure changed still fits the smallest packet", len(wire) < 560, true)
	for _, bad := range [][]byte{nil, {99, 0}, wire[:len(wire)-1], {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}} {
		if _, err := DecodeRules(bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestManualGivesEveryFigure(t *testing.T) {
	page, err := os.ReadFile("../../../docs/server.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range defaultRules(Arena).figures() {
		if row := "| `" + f.name + "` | " + strconv.FormatFloat(*f.value, 'f', -1, 64) + " |"; !strings.Contains(string(page), row) {
			t.Errorf("docs/server.md lacks %s", row)
		}
	}
}
