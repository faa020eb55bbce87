package doctor

import (
	"fmt"
	"testing"
)

// lateSays has the server make a reliable call every 2 s, which ana runs after a delay.
func lateSays(n int, delay float64) string {
	return each(n, func(i int) string {
		return fmt.Sprintf("%d call #1:Say id=s%d kind=multicast reliable=true\n%f @ana exec #1:Say id=s%[2]d", 1+2*i, i, float64(1+2*i)+delay)
	})
}

func TestRulesOfRPCNoOwner(t *testing.T) {
	const (
		noOwner = "error rpc-no-owner"
		use     = "1 tick\n1 @ana call #1:Use id=1 kind=server reliable=true"
		drop    = "\n1.1 drop #1:Use id=1 from=ana reason=no-owner" + end
		bos     = viewed + withBo + "0 owner #1 client=bo\n"
	)
	runRows(t, []ruled{
		{"dropped", viewed + use + drop, noOwner, "the server RPC Use at tick 30 on Pawn[1], which its connection does not own"},
		{"another's actor", bos + use + drop, noOwner, "which belongs to bo"},
		{"nobody's", viewed + "0 owner #1\n" + use + drop, noOwner, "which no connection owns"},
		{"its own, by the owner events", viewed + owned + use + drop, noOwner, "which its connection does not own"},
		{"dropped by the caller", viewed + "1 @ana call #1:Use id=1 kind=client; drop #1:Use id=1 reason=no-owner" + end, noOwner, "the server RPC Use"},
		{"a call to peers", viewed + "1 @ana call #1:Use id=1 kind=peer; drop #1:Use id=1 reason=no-owner" + end, noOwner, "called the RPC Use"},
		{"dropped by another client", viewed + withBo + "1 @bo drop #1:Use from=ana reason=no-owner" + end, noOwner, "called the RPC Use"},
		{"a drop that names no call", viewed + "1 drop #1 from=ana reason=no-owner" + end, noOwner, "called an RPC"},
		{"the server's call on an actor that nobody owns", viewed + "1 call #1:Tell id=1 kind=client reliable=true; drop #1:Tell id=1 reason=no-owner" + end, "", ""},
		{"three actors of no known class", viewed + steps(3, 1, 1, "%[1] spawn #a%[2]; drop #a%[2]:Use from=ana reason=no-owner"), noOwner + ", " + noOwner + ", " + noOwner, ""},
		{"three that are never reported", viewed + steps(3, 1, 1, "%[1] drop #a%[2]:Use from=ana reason=no-owner"), noOwner + ", " + noOwner + ", " + noOwner, ""},
		{"inferred", bos + use + end, noOwner, "the server's owner events give the actor to another"},
		{"about to be given the actor", bos + use + "\n1.5 owner #1 client=ana" + end, "", ""},
		{"inferred, where the owner's calls run", bos + use + "\n2 @bo call #1:Use id=1 kind=server reliable=true\n2.1 exec #1:Use id=1 from=bo" + end, noOwner, ""},
		{"where anyone's calls run", bos + use + "\n2 @ana call #1:Use id=2 kind=server reliable=true\n2.1 exec #1:Use id=2 from=ana" + end, "error rpc-lost", ""},
	})
}

func TestRulesOfRPCRejected(t *testing.T) {
	const (
		rejected = "error rpc-rejected"
		buy      = " @ana call #1:Buy id=1 kind=server reliable=true args=[-1]"
		kicked   = "\n7 leave client=ana reason=validation" + end
		unknown  = "because a call failed validation. ["
	)
	runRows(t, []ruled{
		{"a drop and its leave are one", viewed + "6.9" + buy + "\n7 drop #1:Buy id=1 from=ana reason=validation" + kicked, rejected, "Pawn[1].Buy with [-1]"},
		{"so are a leave and a drop with no caller", viewed + "7 drop #1:Buy reason=validation" + kicked, rejected, "A peer called"},
		{"a leave long after a drop", viewed + "1 drop #1:Buy from=ana reason=validation" + kicked, rejected + ", " + rejected, ""},
		{"a leave alone", viewed + kicked, rejected, unknown},
		{"a leave after a call that never ran", viewed + "6.9" + buy + kicked, rejected, "It was probably Pawn[1].Buy"},
		{"after one that ran", viewed + "6.9" + buy + "\n6.95 exec #1:Buy id=1" + kicked, rejected, unknown},
		{"long after a call", viewed + "5.9" + buy + kicked, rejected, unknown},
		{"before a call", viewed + "7.1" + buy + kicked, rejected, unknown},
		{"after another's call", viewed + withBo + "6.9 @bo call #1:Buy id=1 kind=server" + kicked, rejected, unknown},
		{"after a call to peers", viewed + "6.9 @ana call #1:Wave id=1 kind=peer" + kicked, rejected, unknown},
	})
}

func TestRulesOfRPCLost(t *testing.T) {
	const (
		lost   = "error rpc-lost"
		say    = "1 call #1:Say id=1 kind=multicast reliable=true"
		said   = viewed + chat + say
		minute = "\n70 tick\n70 @ana mark text=end"
		packet = "; packet to=ana seq=1 bits=99; send #1:Say id=1 to=ana\n1.5 lost to=ana seq=1" + end
	)
	runRows(t, []ruled{
		{"it never runs", said + end, lost, "it never ran on ana...ana reports running this RPC at other times]"},
		{"it runs within 60 s", said + "\n60.5 tick\n60.5 @ana exec #1:Say id=1" + minute, "", ""},
		{"it runs later", said + "\n61.5 tick\n61.5 @ana exec #1:Say id=1" + minute, lost, ""},
		{"a client that says it reports every run", "0 @ana reports kinds=[\"exec\"]\n" + viewed + say + end, lost, "ana says that it reports every run"},
		{"its packet is lost", said + packet, lost, "its packet was lost"},
		{"no ids", viewed + chat + "1 call #1:Say kind=multicast reliable=true; packet to=ana seq=1 bits=99; send #1:Say to=ana\n1.5 lost to=ana seq=1" + end,
			lost, "more often than it ever ran...cannot tell which one was lost; ana reports running this RPC at other times]"},
		{"the actor is destroyed meanwhile", said + "\n1.5 destroy #1" + end, "", ""},
		{"the client quits within 5 s", said + "\n5.9 leave client=ana reason=quit" + end, "", ""},
		{"it quits later", said + "\n6.1 leave client=ana reason=quit" + end, lost, ""},
		{"the connection fails later", said + "\n8 leave client=ana reason=reset" + end, "", ""},
		{"a gap may hide it", said + "\n2 @ana gap" + end, "", ""},
		{"it replaces the delay of its like", viewed + lateSays(3, 1.5) + "7 call #1:Say id=9 kind=multicast reliable=true" + end, lost, ""},
	})
}

func TestRulesOfReliableOverflow(t *testing.T) {
	const (
		overflow = "error reliable-overflow"
		left     = "\n20 leave client=ana reason=reliable-overflow\n21 tick\n21 @ana mark text=end"
		unknown  = "call events would show what filled it"
	)
	made := func(n int, from float64, rpc, more string) string {
		return steps(n, from, 0.001, "%[1] call #1:"+rpc+" id="+rpc+"%[2] kind=multicast "+more)
	}
	const reliable = "reliable=true"
	runRows(t, []ruled{
		{"calls are counted by RPC", viewed + made(2, 19.5, "Ping", reliable) + made(3, 19.6, "Fx", reliable) + left, overflow, "by Fx (3 calls), Ping (2 calls)."},
		{"both ends report it", viewed + "20 @ana leave client=ana reason=reliable-overflow" + left, overflow, unknown},
		{"the client's own calls", viewed + "19.5 @ana call #1:Fire kind=server reliable=true" + left, overflow, "Fire (1 call)"},
		{"calls that may be reliable", viewed + made(1, 19.5, "Fx", "") + left, overflow, "Fx (1 call)"},
		{"unreliable calls", viewed + made(1, 19.5, "Fx", "reliable=false") + left, overflow, unknown},
		{"calls to another client", viewed + made(1, 19.5, "Fx", reliable+` to=["bo"]`) + "19.6 call #1:Tell kind=client reliable=true to=[\"bo\"]" + left, overflow, unknown},
		{"runs with no call", viewed + "19.5 @ana exec #1:Fx" + left, overflow, unknown},
		{"calls of an earlier connection", viewed + made(1, 18, "Fx", reliable) + "18.5 leave client=ana\n19 join client=ana" + left, overflow, unknown},
		{"old calls count if they have not run", viewed + made(3, 17, "Fx", reliable) + made(1, 17.1, "Puff", "") + "17.1 @ana exec #1:Fx id=Fx1" + left, overflow, "by Fx (2 calls)."},
		{"but not where runs are not reported", viewed + made(3, 17, "Fx", reliable) + made(1, 19.5, "Ping", reliable) + left, overflow, "by Ping (1 call)."},
		{"unless there are no others", viewed + made(3, 17, "Fx", reliable) + left, overflow, "by Fx (3 calls)."},
		{"sends alone", viewed + "19.5 send #1:Fx to=ana bits=900" + left, overflow, "by Fx."},
		{"sends of a property", viewed + "19.5 send #1.hp to=ana bits=900" + left, overflow, unknown},
		{"sends and calls", viewed + made(1, 19.5, "Ping", reliable) + "19.5 send #1:Fx to=ana bits=900" + left, overflow, "by Ping (1 call)."},
		{"it replaces the floods that filled it", viewed + made(40, 19.5, "Fx", reliable) + made(10, 19.6, "Ping", reliable) + left, overflow, ""},
		{"but not one of under a quarter the size", viewed + made(41, 19.5, "Fx", reliable) + made(10, 19.6, "Ping", reliable) + left, overflow + ", warning rpc-flood x10", ""},
		{"it replaces starvation by those calls", viewed + "18 set #1.hp=5; hold #1 to=ana reason=saturated; send #1:Fx to=ana bits=900\n" + made(1, 19.5, "Fx", reliable) + left, overflow, ""},
		{"that client's delays", viewed + lateSays(3, 1.5) + left, overflow, ""},
		{"its stalls", stalling{}.script() + left, overflow, ""},
		{"and its drops", viewed + made(1, 19.5, "Fx", reliable) + "19.5 drop #1:Fx id=Fx1 to=ana reason=full" + left, overflow, ""},
	})
}

func TestRulesOfRPCNoActor(t *testing.T) {
	const (
		noActor       = "warning rpc-no-actor"
		before, after = noActor + " (before-spawn)", noActor + " (after-destroy)"

		arm     = " call #2:Arm id=1 kind=multicast reliable=true to=[\"ana\"]"
		fresh   = viewed + "1 spawn #2 class=Gun;"
		had     = viewed + "0.5 spawn #2 class=Gun\n0.55 @ana spawn #2\n"
		dropped = " drop #2:Arm id=1 reason=no-actor"
		// In this match ana reports no spawns.
		plain = "0 tick t=0; join client=ana\n1 spawn #2 class=Gun\n"
		use   = " @ana call #2:Use id=1 kind=server reliable=true\n3.1 drop #2:Use id=1 from=ana reason=no-actor" + end
	)
	runRows(t, []ruled{
		{"run before the spawn", fresh + arm + "\n1.1 @ana exec #2:Arm id=1; 1.2 spawn #2" + end, before, "ran on ana before the actor had spawned there"},
		{"run after the destroy", had + "1" + arm + "; destroy #2\n1.1 @ana destroy #2; exec #2:Arm id=1" + end, after, ""},
		{"unreliable", fresh + " call #2:Arm id=1 kind=multicast\n1.1 @ana exec #2:Arm id=1; 1.2 spawn #2" + end, "", ""},
		{"the actor was there all along", fresh + arm + "\n1.1 @ana exec #2:Arm id=1; 1.2 sample #2.x=1" + end, "", ""},
		{"a spawn much later is another matter", fresh + arm + "; hold #2 reason=irrelevant\n1.1 @ana exec #2:Arm id=1\n6.5 release #2\n6.6 @ana spawn #2" + end, "", ""},
		{"a gap may hide the spawn", had + "0.9 @ana gap; destroy #2\n1" + arm + "\n1.1 @ana exec #2:Arm id=1; 1.2 spawn #2" + end, "", ""},
		{"a client that reports only destroys", plain + "2" + arm + "\n2.1 @ana destroy #2; exec #2:Arm id=1" + end, "", ""},
		{"the client's own call", had + "1 destroy #2\n1.1 @ana destroy #2; call #2:Arm id=1 kind=client reliable=true; exec #2:Arm id=1" + end, "", ""},
		{"a call of an earlier connection", had + "1" + arm + "; leave client=ana\n1.05 @ana destroy #2\n1.2 join client=ana\n1.3 @ana exec #2:Arm id=1; spawn #2" + end, "", ""},
		{"dropped long before the spawn", fresh + " hold #2 reason=irrelevant\n3" + arm + "\n3.1 @ana" + dropped + end, before, ""},
		{"dropped by a client that has the actor", had + "3" + arm + "\n3.1 @ana" + dropped + end, noActor, "because the actor did not exist there"},
		{"dropped before a spawn that never came", fresh + arm + "; destroy #2\n1.1 @ana" + dropped + end, before, ""},
		{"no spawns, just after the server's", plain + "1" + arm + "\n1.1 @ana" + dropped + end, before, ""},
		{"no spawns, long after", plain + "3" + arm + "\n3.1 @ana" + dropped + end, noActor, ""},
		{"no spawns, after the server's destroy", plain + "3" + arm + "; destroy #2\n3.1 @ana" + dropped + end, after, ""},
		{"dropped by the server after its destroy", had + "3 destroy #2\n3" + use, after, ""},
		{"dropped by a server that has the actor", had + "3" + use, noActor, ""},
		{"that has its id in a new life", had + "2 destroy #2; spawn #2 class=Gun\n3" + use, noActor, ""},
		{"an actor that only the client has", viewed + "2 @ana spawn #2\n3" + use, noActor, ""},
		{"an actor that only another client has", viewed + withBo + "1 @bo spawn #2; call #2:Arm id=1 kind=peer reliable=true\n1.1 @ana" + dropped + end, noActor, ""},
		{"an update dropped for want of its actor", viewed + "1 @ana drop #2.hp reason=no-actor" + end, "", ""},
	})
}

func TestRulesOfRPCDropped(t *testing.T) {
	dropped := func(id, more, reason string) string {
		return "1 call #1:Say kind=multicast id=" + id + " " + more + "; drop #1:Say to=ana id=" + id + " reason=" + reason + "\n"
	}
	const reliable, warning = "reliable=true", "warning rpc-dropped"
	runRows(t, []ruled{
		{"reliable", viewed + dropped("1", reliable, "full"), warning, "never ran on ana: the server dropped it (full)"},
		{"unreliable", viewed + dropped("1", "reliable=false", "full"), "", ""},
		{"like other calls of its RPC", viewed + chat + dropped("1", "", "full"), warning, ""},
		{"two reasons", viewed + dropped("1", reliable, "full") + dropped("2", reliable, "closed"), warning + ", " + warning, ""},
		{"by design", viewed + dropped("1", reliable, "throttled") + dropped("2", reliable, "irrelevant") + dropped("3", reliable, "disconnected"), "", ""},
	})
}

func TestRulesOfRPCRanTwice(t *testing.T) {
	const (
		twice   = "warning rpc-ran-twice"
		linked  = viewed + owned + "0 link client=ana rtt=0.2\n"
		servers = " call #1:Use kind=server args=[1]\n"
		owners  = " @ana call #1:Use id=1 kind=server args=[2]\n"
	)
	runRows(t, []ruled{
		{"one id, two runs", viewed + chat + "0.6 @ana exec #1:Say id=0" + end, twice, "ran 2 times on ana"},
		{"the server first", linked + "1" + servers + "1.1 tick\n1.29" + owners + end, twice, "at about tick 30, 290 ms apart"},
		{"the owner first", linked + "1 tick\n1.01" + owners + "1.3" + servers + end, twice, "at about tick 30"},
		{"too far apart", linked + "0.99" + owners + "1.3" + servers + end, "", ""},
		{"the nearest of the server's calls", linked + "0.2" + servers + "1" + owners + "1.1" + servers + "3" + servers + end, twice, "100 ms apart"},
		{"another client than the owner", linked + withBo + "1" + servers + "1 @bo call #1:Use id=1 kind=server\n1.1 exec #1:Use id=1" + end, "", ""},
		{"no word of owners", viewed + "1" + servers + "1" + owners + end, twice, ""},
		{"no server call", linked + "1 call #1:Use kind=multicast\n1 @ana call #1:Use kind=multicast" + end, "", ""},
		{"the owner's is dropped", linked + "1" + servers + "1" + owners + "1.1 drop #1:Use id=1 from=ana reason=throttled" + end, "", ""},
		{"another clock", adrift(linked + "1" + servers + "1" + owners + end), "", ""},
		{"a round trip told from the call's delay", viewed + "1" + servers + "1.25" + owners + "1.33 exec #1:Use id=1" + end, twice, ""},
		{"a reported one comes first", linked + "1" + servers + "1.4" + owners + "1.7 exec #1:Use id=1" + end, "", ""},
		{"a run that seems to come before its call", viewed + "1" + servers + "1.03 exec #1:Use id=1\n1.09" + owners + end, twice, ""},
	})
}
