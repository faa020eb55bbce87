package calls

import "testing"

func TestPairingByID(t *testing.T) {
	const both = "1 tick; @ana" + ask + " id=1; @bo" + ask + " id=1\n"
	const anaAlone = "1 tick; @ana" + ask + " id=1\n"
	checkFates(t, []fated{
		{"out of order", "1" + tell + " id=1\n2" + tell + " id=2; @ana exec #1:Use id=2\n3 tick; @ana exec #1:Use id=1", "ana ran +2 s; ana ran"},
		{"another id", "1" + tell + " id=1; @ana exec #1:Use id=2", "ana lost; unpaired"},
		{"another RPC", "1" + tell + " id=1; @ana exec #1:Other id=1", "ana lost; unpaired"},
		{"another actor", "1" + tell + " id=1; @ana exec #2:Use id=1", "ana lost; unpaired"},
		{"a run that names no actor", "1" + tell + " id=1; @ana exec #:Use id=1", "ana ran"},
		{"a call that names none", "1 call #:Use id=1; @ana exec #1:Use id=1", "ana ran"},
		{"a run that names its caller", both + "2 exec #1:Use id=1 from=bo", "server lost; server ran +1 s"},
		{"runs that do not", both + "2 exec #1:Use id=1\n3 exec #1:Use id=1", "server ran +1 s; server ran +2 s"},
		{"a third run goes to the latest call", both + "2 exec #1:Use id=1; exec #1:Use id=1; exec #1:Use id=1", "server ran +1 s; server ran 2 times +1 s"},
		{"a call that was dropped is passed over", anaAlone + "1 @ana drop #1:Use id=1 reason=throttled; @bo" + ask + " id=1\n2 exec #1:Use id=1", "server dropped (throttled); server ran +1 s"},
		{"a call that is due comes before one that may run", "1" + cast + " id=1 to=[]; @ana" + ask + " id=1\n2 exec #1:Use id=1", "ana left-out, bo left-out; server ran +1 s"},
		{"a second run may be of a client that logs nothing", anaAlone + "2 join client=cy; exec #1:Use id=1; exec #1:Use id=1", "server ran +1 s; unpaired"},
		{"or that has lost events", "0.6 @bo gap\n" + anaAlone + "2 exec #1:Use id=1; exec #1:Use id=1", "server ran +1 s; unpaired"},
		{"unless it names its caller", anaAlone + "2 join client=cy; exec #1:Use id=1 from=ana; exec #1:Use id=1 from=ana", "server ran 2 times +1 s"},
		{"two runs of no call stay apart", "2 exec #1:Use id=1; exec #1:Use id=1", "unpaired; unpaired"},
		{"a run up to a second before its call", "1 exec #1:Use id=1 from=ana\n1.9 tick; @ana" + ask + " id=1", "server ran"},
		{"one earlier than that", "1 exec #1:Use id=1\n2.1 tick; @ana" + ask + " id=1", "unpaired; server lost"},
		{"an early run of another's call", "1 exec #1:Use id=1 from=bo; @ana" + ask + " id=1", "unpaired; server lost"},
		{"an early run of another RPC", "1 exec #1:Other id=1; @ana" + ask + " id=1", "unpaired; server lost"},
		{"an early run, and then one that names its caller", "1 tick; @ana exec #1:Use id=1; @bo exec #1:Use id=1 from=server\n1.1" + cast + " id=1", "ana ran, bo ran"},
		{"two calls with one id", "1" + tell + " id=1;" + tell + " id=1; @ana exec #1:Use id=1", "ana ran; ana lost"},
		{"an id on the call alone", "1" + tell + " id=1; @ana exec #1:Use", "ana ran"},
		{"an id on the run alone", "1" + tell + "; @ana exec #1:Use id=1", "ana ran"},
	})
}

func TestPairingInOrder(t *testing.T) {
	const runs = " tick; @ana exec #1:Use\n"
	const lacks = "0.6 @bo destroy #1\n"
	const anaRuns = "; @ana exec #1:Use\n"
	checkFates(t, []fated{
		{"the oldest first", "1" + tell + "\n2" + tell + "\n3" + runs, "ana ran +2 s; ana lost"},
		{"not unreliable calls", "1 call #1:Use kind=client\n1.1" + runs, "ana unknown (no id to pair by); unpaired"},
		{"for each caller", "1 tick; @ana" + ask + "; @bo" + ask + "\n2 exec #1:Use from=bo; exec #1:Use from=bo", "server lost; server ran +1 s; unpaired"},
		{"among those made while the peer had the actor", lacks + "2" + cast + anaRuns + "2.2 tick; @bo spawn #1\n2.4" + cast + anaRuns + "2.5 tick; @bo exec #1:Use",
			"bo left-out (no-actor), ana ran; ana ran, bo ran +100 ms"},
		{"or that may have come with it", lacks + "2" + cast + anaRuns + "2.4" + cast + anaRuns + "2.9 tick; @bo spawn #1; exec #1:Use",
			"ana ran, bo ran +900 ms; bo left-out (no-actor), ana ran"},
		{"within an allowance", lacks + "2" + cast + anaRuns + "3.1 tick; @bo spawn #1; exec #1:Use", "bo left-out (no-actor), ana ran; unpaired"},
		{"not one from while it was irrelevant", "1 hold #1 to=bo reason=irrelevant;" + cast + anaRuns + "3 release #1 to=bo;" + cast + anaRuns + "3 @bo exec #1:Use",
			"bo left-out (irrelevant), ana ran; ana ran, bo ran"},
		{"nor one that did not list it", "1" + cast + ` to=["ana"]` + anaRuns + "1 @bo exec #1:Use", "bo left-out, ana ran; unpaired"},
		{"nor one on a copy that it then destroyed", "1" + tell + "\n1.5 tick; @ana destroy #1; spawn #1\n3" + tell + anaRuns, "ana unknown (no-actor); ana ran"},
		{"but one that the server's destroy followed", "1" + tell + "; destroy #1\n3" + runs, "ana ran +2 s"},
		{"nor one from before its log began", "1 join client=cy;" + tell + " to=[\"cy\"]\n3 tick; @cy spawn #1\n4" + tell + " to=[\"cy\"]; @cy exec #1:Use\n9 @cy mark text=on",
			"cy unknown (before the peer's first event); cy ran"},
		{"a run a moment before its call", "1" + runs + "1.2" + tell, "ana ran"},
		{"one longer before", "1" + runs + "1.3" + tell, "unpaired; ana lost"},
		{"two clients' early runs of one multicast", "1" + runs + "1 @bo exec #1:Use\n1.2" + cast, "ana ran, bo ran"},
		{"one client's early runs of two", "1" + runs + "1" + runs + "1.2" + tell + ";" + tell, "ana ran; ana ran"},
		{"the server's early runs of two calls", "1 exec #1:Use; exec #1:Use\n1.1 tick; @ana" + ask + ";" + ask, "server ran; server ran"},
		{"the server's early runs, by caller", "1 exec #1:Use from=bo; exec #1:Use from=ana\n1.1 tick; @ana" + ask + "; @ana" + ask, "unpaired; server ran; server lost"},
	})
}

func TestPairingDrops(t *testing.T) {
	const asks = "1 tick; @ana" + ask
	checkFates(t, []fated{
		{"by the caller, for all", "1" + cast + " id=1; drop #1:Use id=1 reason=throttled", "ana dropped (throttled), bo dropped (throttled)"},
		{"by the caller, after another's call with its id", asks + " id=1; @bo" + ask + " id=1; @ana drop #1:Use id=1 reason=throttled\n2 exec #1:Use id=1 from=bo",
			"server dropped (throttled); server ran +1 s"},
		{"with no id", "1" + cast + "; drop #1:Use reason=throttled", "ana dropped (throttled), bo dropped (throttled)"},
		{"for those that have not run it", "1" + cast + " id=1; @ana exec #1:Use id=1; @server drop #1:Use id=1 reason=saturated", "bo dropped (saturated), ana ran"},
		{"the first reason stands", asks + " id=1; drop #1:Use id=1 reason=no-owner\n2 drop #1:Use id=1 from=ana reason=validation", "server dropped (no-owner)"},
		{"by the caller, of a call for nobody", "1 owner #1;" + tell + " id=1; drop #1:Use id=1 reason=no-owner", "server dropped (no-owner)"},
		{"by the caller, of an earlier call", "1" + tell + " id=1;" + tell + " id=2; drop #1:Use id=1 to=ana reason=throttled", "ana dropped (throttled); ana lost"},
		{"by a caller that names itself", asks + "; drop #1:Use from=ana reason=throttled", "server dropped (throttled)"},
		{"by the caller, with no id, long after", "1" + tell + "\n1.5" + tell + "\n3 drop #1:Use to=ana reason=saturated", "ana dropped (saturated); ana lost"},
		{"by a recipient that names itself", "1" + tell + " id=1; @ana drop #1:Use id=1 to=ana reason=no-actor", "ana dropped (no-actor)"},
		{"by a recipient, of a call that names a property", "1" + tell + "; @ana drop #1:Use prop=hp reason=no-actor", "ana dropped (no-actor)"},
		{"by a caller, whose id another has used", "1 tick; @bo" + ask + " id=1; @ana" + ask + " id=1; drop #1:Use id=1 reason=no-owner", "server lost; server dropped (no-owner)"},
		{"by a recipient", "1" + cast + " id=1; @ana drop #1:Use id=1 reason=no-actor", "ana dropped (no-actor), bo lost"},
		{"by a recipient, of an earlier id", "1" + tell + " id=1;" + tell + " id=2; @ana drop #1:Use id=2 reason=no-actor", "ana lost; ana dropped (no-actor)"},
		{"by a recipient, in order", "1" + tell + ";" + tell + "; @ana drop #1:Use reason=no-actor", "ana dropped (no-actor); ana lost"},
		{"by the server, in order", asks + ";" + ask + "\n1.5 drop #1:Use reason=validation", "server dropped (validation); server lost"},
		{"by the server, of the caller that it names", asks + " id=1; @bo" + ask + " id=1\n1.5 drop #1:Use id=1 from=bo reason=no-owner", "server lost; server dropped (no-owner)"},
		{"by the server, of a client's call and not its own", asks + " id=1\n1.2" + ask + " id=1\n1.5 drop #1:Use id=1 reason=validation", "server dropped (validation); server unknown (not reported)"},
		{"the same with no ids", asks + "\n1.2" + ask + "\n1.5 drop #1:Use reason=validation", "server dropped (validation); server unknown (not reported)"},
		{"of an unreliable call within a second", "1 call #1:Use kind=client\n1.9 tick; @ana drop #1:Use reason=no-actor", "ana dropped (no-actor)"},
		{"and later", "1 call #1:Use kind=client\n2.1 tick; @ana drop #1:Use reason=no-actor", "ana unknown (no id to pair by); unpaired"},
		{"of its caller's unreliable call", "1 tick; @ana call #1:Use kind=server\n1.5 drop #1:Use from=bo reason=no-owner; drop #1:Use from=ana reason=validation", "server dropped (validation); unpaired"},
		{"not of a call that ran", "1" + tell + "; @ana exec #1:Use; drop #1:Use reason=no-actor", "ana ran; unpaired"},
		{"nor of a call for another", "1" + tell + "; @bo drop #1:Use reason=no-actor", "ana lost; unpaired"},
		{"a dropped update is no call", "1" + tell + "; @ana drop #1.hp reason=busy", "ana lost"},
		{"with no RPC, the oldest call still due", "1" + tell + " id=1;" + tell + " id=2; @ana exec #1:Use id=1\n1.9 tick; @ana drop #1 reason=no-actor", "ana ran; ana dropped (no-actor)"},
		{"with no RPC, within an allowance", "1" + tell + " id=1\n2.1 tick; @ana drop #1 reason=no-actor", "ana lost; unpaired"},
		{"with no RPC, a call that the peer made", asks + "; drop #1 reason=no-owner", "server dropped (no-owner)"},
		{"with no RPC, of the caller named", asks + "; @bo" + ask + "\n1.5 drop #1 from=bo reason=no-owner", "server lost; server dropped (no-owner)"},
		{"with no RPC, not a multicast that the server only may run", "1 hold #1 reason=fog;" + cast + " id=1; drop #1 reason=throttled", "ana left-out (irrelevant), bo left-out (irrelevant); unpaired"},
		{"with no RPC, not a call that only may run there", "1" + tell + " id=1; @bo drop #1 reason=no-actor", "ana lost; unpaired"},
	})
}
