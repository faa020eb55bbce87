package diff

import "testing"

// Each verdict depends on something from more than lookBack before it.
func TestWhatASeekMustLookBackFor(t *testing.T) {
	owners := declare(`{"hp":{"authority":"owner"}}`)
	checkVerdicts(t, []judged{
		{"a removal that never arrived", start + "1 unset #1.hp" + end, "240 stale stale-value"},
		{"a client's write", start + "1 tick; @ana set #1.hp=7" + end, "240 diverged client-write"},
		{"a prediction over which a value was applied", declare(`{"hp":{"predicted":true}}`) + start +
			"1 tick; @ana set #1.hp=7\n2 set #1.hp=8; @ana apply #1.hp=8\n6 set #1.hp=9" + end, "240 stale stale-value"},
		{"a property older than the client's gap", start + "1 set #1.mp=1\n2 tick; @ana gap\n4 set #1.mp=2; hold #1 reason=fog\n7.8 release #1\n8.5 tick; @ana apply #1.mp=2" + end,
			"240 #1.mp unknown gap on the client"},
		{"a write from before the actor's life", owners + start + "1 tick; @ana set #2.hp=5\n2 spawn #2 class=Pawn" + end, "240 #2.hp unknown not reported by the server"},
		{"a server that goes back on the owner's write", owners + start + withBo + "0.5 owner #1 client=ana\n" +
			"1 tick; @ana set #1.hp=7\n1.1 set #1.hp=7; @bo apply #1.hp=7\n2 set #1.hp=100" + endBo, "240 @bo stale stale-value"},
	})
}

func TestAViewOfOneActorDatesAGapByAllOfThem(t *testing.T) {
	checkVerdicts(t, []judged{
		{"the client's", start + "1 set #1.hp=9; spawn #2 class=Pawn\n8.5 tick; @ana spawn #2\n8.7 tick; @ana gap" + end, "240 stale stale-value"},
		{"the server's", start + "1 set #1.hp=9; spawn #2 class=Pawn\n8.5 set #2.hp=1\n8.7 gap" + end, "240 stale stale-value"},
	})
}
