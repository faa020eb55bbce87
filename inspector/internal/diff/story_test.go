package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// told is a match, and the steps of why ana has 1.hp at tick 240. It leaves out those
// of tick 0, and the verdict.
type told struct{ name, script, want string }

func checkSteps(t *testing.T, cases []told) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			lines := explain(t, c.script+end, "1", 240)
			lines = slices.DeleteFunc(lines[:len(lines)-1], func(line string) bool { return strings.HasPrefix(line, "0 ") })
			if got := strings.Join(lines, "\n"); got != strings.TrimSpace(strings.ReplaceAll(c.want, "\t", "")) {
				t.Errorf("got\n%s", got)
			}
		})
	}
}

func TestWhatAStoryIncludes(t *testing.T) {
	checkSteps(t, []told{
		{"the client's joins and leaves", start + withBo + "1 leave client=bo\n2 leave client=ana reason=timeout\n3 join client=ana\n4 leave client=ana", `
			60 server leave: ana left: timeout
			90 server join: ana joined
			120 server leave: ana left`},
		{"no hold from another client", start + "1 hold #1 to=bo reason=fog; set #1.hp=9", "30 server set: wrote hp = 9"},
		{"its phases", start + "1 phase name=loading client=ana; phase name=loading client=bo; phase name=travel\n2 tick; @ana phase name=playing", `
			30 server phase: ana is loading
			60 ana phase: ana is playing`},
		{"its corrections", start + withBo + `1 correct #1.hp to=ana; correct #1.hp to=bo; correct #1.hp; correct #1.mp to=ana
			2 tick; @ana correct #1.hp=100 had=9 of=28`, `
			30 server correct: ordered ana corrected
			60 ana correct: was corrected from 9 to 100, as of tick 28`},
		{"marks on the actor or on none", start + withBo + `1 mark text=round; mark #2 text=elsewhere; mark text=ray shape={"kind":"sphere","from":[0,0]}
			2 tick; @ana mark #1 text=oops level=error; @bo mark text=aside`, `
			30 server mark: logged: round
			60 ana mark: logged an error: oops`},
		{"gaps", start + "1 gap\n2 tick; @ana gap", `
			30 server gap: events were lost here
			60 ana gap: events were lost here`},
		{"drops of the update, not of calls", start + `1 set #1.hp=9; drop #1.hp to=ana reason=saturated; drop #1:Use to=ana reason=throttled
			2 tick; @ana drop #1.hp reason=busy`, `
			30 server set: wrote hp = 9
			30 server drop: dropped the update: saturated
			60 ana drop: discarded the update: busy`},
		{"each kind of write, with its site", start + "1 set #1.hp=9 site=Pawn.cpp:88; set #1.hp=9\n2 sample #1.hp=8\n3 unset #1.hp\n4 set #1.hp=7 path=[\"max\"]", `
			30 server set: wrote hp = 9 at Pawn.cpp:88
			60 server sample: hp seen to be 8
			90 server unset: removed hp
			120 server set: wrote hp.max = 7`},
		{"the call whose handler wrote it, if it says so", start + "1 exec #1:Use; exec #1:Heal id=4; exec #1:Hurt id=5; set #1.hp=9; set #1.hp=8 by=4", `
			30 server set: wrote hp = 9
			30 server set: wrote hp = 8 in the handler of Heal (call 4)`},
		{"an owner's writes and marks", declare(`{"hp":{"authority":"owner"}}`) + start + withBo + `0 owner #1 client=bo
			1 tick; @bo set #1.hp=9; mark text=moved
			2 apply #1.hp=9; @bo apply #1.hp=9`, `
			30 bo set: wrote hp = 9
			30 bo mark: logged: moved
			60 server apply: applied hp = 9`},
	})
}

func TestSendsInAStory(t *testing.T) {
	const write = "1 set #1.hp=9\n"
	const wrote = "30 server set: wrote hp = 9\n"
	checkSteps(t, []told{
		{"none of a value that the client has", start + "1 send #1.hp to=ana; send what=snapshot to=ana", ""},
		{"as another value, in a packet with no number", start + write + "2 packet to=ana bits=9; send #1.hp=8 to=ana", wrote + "60 server send: sent to ana as 8"},
		{"snapshots, except under a hold", start + write + `2 send what=snapshot to=ana
			3 send what=snapshot to=ana; hold #1 reason=dormant
			4 send what=snapshot to=ana; send #1.hp to=ana`, wrote + `60 server send: sent with a snapshot to ana
			90 server send: sent again with a snapshot to ana
			90 server hold: held from everyone: dormant
			120 server send: sent again to ana`},
		{"with no write reported", "0 tick t=0; spawn #1; join client=ana\n1 send what=snapshot to=ana\n2 send #1.hp to=ana", "60 server send: sent to ana"},
		{"the actor's spawn and destroy", start + `1 send #1 what=spawn to=ana; send #1.hp to=ana; send what=spawn to=ana; send #1 what=keepalive to=ana
			2 destroy #1 reason=killed; send #1 what=destroy to=ana; send what=destroy to=ana`, `
			30 server send: sent the actor's spawn to ana
			30 server send: sent to ana
			60 server destroy: destroyed on the server: killed
			60 server send: sent the actor's destroy to ana`},
		{"an acknowledgement that came to nothing", start + write + "2 packet to=ana seq=1 bits=9; send #1.hp to=ana\n3 lost to=ana seq=7; ack to=ana seq=1", wrote +
			"60 server send: sent to ana in packet 1\n90 server ack: packet 1 was acknowledged"},
		{"no acknowledgement of what was applied", start + write + "2 packet to=ana seq=1 bits=9; send #1.hp to=ana; @ana apply #1.hp=9\n3 ack to=ana seq=1", wrote +
			"60 server send: sent to ana in packet 1\n60 ana apply: applied hp = 9"},
		{"a packet that never came", wired + write + "2 packet to=ana seq=1 bits=9; send #1.hp to=ana\n3.1 tick; @ana notify #1.mp", wrote +
			"60 server send: sent to ana in packet 1, which ana never received"},
		{"one that still may", wired + write + "2 packet to=ana seq=1 bits=9; send #1.hp to=ana\n2.9 tick; @ana spawn #1", wrote +
			"60 server send: sent to ana in packet 1\n87 ana spawn: spawned its copy"},
	})
}

func TestAStoryStartsAtTheWriteThatTheClientHas(t *testing.T) {
	const two = start + "1 set #1.hp=9\n2 set #1.hp=8\n"
	checkSteps(t, []told{
		{"and not before", two + "3 tick; @ana apply #1.hp=8", "60 server set: wrote hp = 8\n90 ana apply: applied hp = 8"},
		{"but with a hold that is still in force", start + "0.5 hold #1 reason=dormant\n1 set #1.hp=9; @ana apply #1.hp=9", `
			15 server hold: held from everyone: dormant
			30 server set: wrote hp = 9
			30 ana apply: applied hp = 9`},
		{"a hold that kept nothing back is left out", start + "1 hold #1 reason=dormant\n2 release #1", ""},
		{"one that a destroy ended is not", start + "1 hold #1 reason=dormant\n2 destroy #1", "30 server hold: held from everyone: dormant\n60 server destroy: destroyed on the server"},
		{"nor one from before any write", "0 tick t=0; join client=ana; spawn #1\n1 hold #1 reason=fog\n2 release #1", `
			30 server hold: held from everyone: fog
			60 server release: released to everyone: no longer fog`},
		{"the same value again", start + "1 tick; @ana apply #1.hp=100; sample #1.hp=100", ""},
		{"an earlier value", two + "3 tick; @ana apply #1.hp=8; apply #1.hp=9", `
			60 server set: wrote hp = 8
			90 ana apply: applied hp = 8
			90 ana apply: applied hp = 9, an earlier value than it had`},
		{"a value that the server came back to", start + "1 set #1.hp=9\n2 set #1.hp=100\n3 tick; @ana apply #1.hp=100", "60 server set: wrote hp = 100\n90 ana apply: applied hp = 100"},
		{"a foreign value, applied twice and then polled", two + "3 tick; @ana apply #1.hp=7\n4 tick; @ana apply #1.hp=7\n5 tick; @ana sample #1.hp=7", `
			60 server set: wrote hp = 8
			90 ana apply: applied hp = 7, which matches no write of the server's so far
			120 ana apply: applied hp = 7, which matches no write of the server's so far`},
		{"a foreign value, polled", start + "3 tick; @ana sample #1.hp=7", "90 ana sample: hp seen to be 7, which matches no write of the server's so far"},
		{"a value that the server came back to, polled", start + "1 set #1.hp=9\n2 set #1.hp=100\n3 tick; @ana sample #1.hp=100", "60 server set: wrote hp = 100\n90 ana sample: hp seen to be 100"},
		{"a foreign part", start + "3 tick; @ana apply #1.hp=7 path=[0]", "90 ana apply: applied hp[0] = 7"},
		{"a value that the server does not report", "0 tick t=0; join client=ana; spawn #1\n3 tick; @ana apply #1.hp=7", "90 ana apply: applied hp = 7"},
		{"the last of a run of the client's writes", start + "1 set #1.hp=9\n2 tick; @ana set #1.hp=1; set #1.hp=2; mark text=on; unset #1.hp", `
			30 server set: wrote hp = 9
			60 ana set: wrote hp = 2 locally
			60 ana mark: logged: on
			60 ana unset: removed hp locally`},
		{"a removal by replication", start + "1 unset #1.hp; @ana unset #1.hp applied=true", "30 server unset: removed hp\n30 ana unset: removed hp"},
		{"the client's own last write, if it has authority", declare(`{"hp":{"authority":"owner"}}`) + start + "0 owner #1 client=ana\n1 tick; @ana set #1.hp=9\n2 tick; @ana set #1.hp=8",
			"60 ana set: wrote hp = 8"},
		{"and what it applies", declare(`{"hp":{"authority":"owner"}}`) + start + "0 owner #1 client=ana\n1 set #1.hp=9; @ana apply #1.hp=9",
			"30 server set: wrote hp = 9\n30 ana apply: applied hp = 9"},
	})
}

func TestLivesInAStory(t *testing.T) {
	const joined = "0 tick t=0\n0.5 join client=ana\n"
	checkSteps(t, []told{
		{"a spawn is told once", joined + "1 spawn #1; @ana spawn #1; @server spawn #1 class=Pawn\n2 spawn #1 name=Hero",
			"15 server join: ana joined\n30 server spawn: spawned on the server\n30 ana spawn: spawned its copy"},
		{"at the moment of the join", "0 tick t=0\n1 join client=ana; spawn #1", "30 server join: ana joined\n30 server spawn: spawned on the server"},
		{"with what led up to it", joined + "0.7 mark text=round\n1 spawn #1", "15 server join: ana joined\n21 server mark: logged: round\n30 server spawn: spawned on the server"},
		{"the first value keeps the spawn", joined + "1 spawn #1; set #1.hp=9; @ana apply #1.hp=9", `
			15 server join: ana joined
			30 server spawn: spawned on the server
			30 server set: wrote hp = 9
			30 ana apply: applied hp = 9`},
		{"a later one does not", joined + "1 spawn #1; set #1.hp=9\n2 set #1.hp=8; @ana apply #1.hp=8", "60 server set: wrote hp = 8\n60 ana apply: applied hp = 8"},
		{"a life that the client never had is left out", joined + "1 spawn #1; set #1.hp=9\n2 destroy #1\n3 hold #1 reason=fog; spawn #1", `
			15 server join: ana joined
			90 server hold: held from everyone: fog
			90 server spawn: spawned on the server`},
		{"one that it still has is not", joined + "1 spawn #1; @ana spawn #1\n2 destroy #1\n3 spawn #1", `
			15 server join: ana joined
			30 server spawn: spawned on the server
			30 ana spawn: spawned its copy
			60 server destroy: destroyed on the server
			90 server spawn: spawned on the server`},
	})
}

func TestTheVerdictOfAStory(t *testing.T) {
	const joined = "0 tick t=0; join client=ana\n"
	const bag = start + `0.1 set #1.hp={"a":1,"b":1}; @ana apply #1.hp={"a":1,"b":1}` + "\n"
	for _, c := range []struct{ script, want string }{
		{start + "1 tick; @ana set #1.hp=9", "diverged (client-write): ana has 9; the server has 100"},
		{bag + `1 set #1.hp=2 path=["b"]`, "stale (stale-value): ana has 1 at b; the server has 2; out of date since tick 30"},
		{bag + "1 unset #1.hp", `stale (stale-value): ana has {"a":1,"b":1}; the server has no value; out of date since tick 30`},
		{start + "1 unset #1.hp; @ana unset #1.hp applied=true\n2 set #1.hp=[1]", "stale (stale-value): ana has no value; the server has [1]; out of date since tick 60"},
		{start + `1 set #1.hp=["up"]; send #1.hp=[1] to=ana; @ana apply #1.hp=[1]`, `equal: ana has [1]; the server has ["up"]`},
		{bag + "1 spawn #2 class=Pawn; @ana destroy #2\n7.9 destroy #1", `lagging (destroyed on the server): ana has {"a":1,"b":1}; the server has destroyed the actor; out of date since tick 237`},
		{declare(`{"hp":{"authority":"owner"}}`) + start + withBo + "0 owner #1 client=bo\n1 tick; @bo set #1.hp=9; @ana apply #1.hp=9", "equal: ana has 9; its owner, bo, has 9"},
		{start + "1 tick; @ana gap", "unknown (gap on the client): the value on ana is not known; the server has 100"},
		{start + "1 gap", "unknown (gap on the server): ana has 100; the server's is not known"},
		{joined + "1 hold #1 reason=fog; set #1.hp=9", "withheld (fog): ana has no value; the server has 9"},
		{start + "1 set #1.hp=[1]; @ana apply #1.hp=[1]\n2 set #1.hp={}", "stale (stale-value): ana has [1]; the server has {}; out of date since tick 60"},
		{start + "1 leave client=ana", "unknown: ana is not connected"},
		{joined + "1 spawn #1; leave client=ana\n2 join client=ana", "unknown: the server has no value for hp, and ana has no value"},
		{start + "1 unset #1.hp; @ana unset #1.hp applied=true", "unknown: the server has no value for hp, and ana has no value"},
		{"0 set #1.hp=9\n8.5 join client=ana", "unknown: ana has not joined, so it has no such actor"},
		{joined + "1 tick; @ana set #1.hp=3", "unknown: the server has no such actor, so it is ana's own; it has 3"},
		{start + "1 destroy #1", "unknown: the server has destroyed the actor, and ana does not report whether it has"},
		{start + "7 destroy #1; @ana destroy #1", "no such actor: the server has destroyed it, and ana has no copy"},
	} {
		lines := explain(t, c.script+end, "1", 240)
		if got := strings.TrimPrefix(lines[len(lines)-1], "240 ana verdict: "); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAStoryKeepsThirtyStepsAtEachEnd(t *testing.T) {
	// The join and the spawn are steps too.
	writes := func(n int) string {
		return "0 tick t=0; join client=ana; spawn #1\n" + every(0.1, 0.1, float64(n)/10, "%[1] set #1.hp=%[2]")
	}
	if lines := explain(t, writes(58)+longEnd, "1", 3000); len(lines) != 61 || strings.Contains(fmt.Sprint(lines), "omitted") {
		t.Errorf("of 60 steps: %q", lines)
	}
	lines := explain(t, writes(98)+longEnd, "1", 3000)
	want := []string{"84 server set: wrote hp = 28", "omitted: 40 more steps like these", "207 server set: wrote hp = 69"}
	if len(lines) != 62 || !slices.EqualFunc(lines[29:32], want, strings.HasSuffix) {
		t.Errorf("of 100 steps, %d lines: %q", len(lines), lines[29:])
	}
	held := strings.Replace(writes(98), "set #1.hp=50", "hold #1 reason=fog", 1)
	if lines := explain(t, held+longEnd, "1", 3000); !slices.Contains(lines, "150 server hold: held from everyone: fog") {
		t.Errorf("a hold in force is left out: %q", lines)
	}
}

func TestTheStoryOfAClientsWriteStartsAtItsApply(t *testing.T) {
	lines := explain(t, start+"1 mark text=round\n"+every(1, 1, 99, "%[1] tick")+"100 tick; @ana set #1.hp=9"+longEnd, "1", 3000)
	if !slices.Contains(lines, "30 server mark: logged: round") {
		t.Errorf("got %q", lines)
	}
}
