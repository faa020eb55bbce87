package doctor

import (
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/world"
	"github.com/repscope/repscope/replay/event"
)

// The codes that are not also the cause of a span.
const (
	rpcNoOwner       = "rpc-no-owner"
	rpcRejected      = "rpc-rejected"
	rpcLost          = "rpc-lost"
	reliableOverflow = "reliable-overflow"
	notANumber       = "not-a-number"
	rpcNoActor       = "rpc-no-actor"
	rpcRanTwice      = "rpc-ran-twice"
	rpcFlood         = "rpc-flood"
	notifySkipped    = "notify-skipped"
	unresolvedRef    = "unresolved-ref"
	relevancyFlap    = "relevancy-flap"
	ownerFlap        = "owner-flap"
	correctionStorm  = "correction-storm"
	rpcBeforeState   = "rpc-before-state"
	skippedValue     = "skipped-value"
	redundantSend    = "redundant-send"
)

// check is what is fixed about a code.
type check struct {
	code  string
	level Level
	needs need
	fix   string
}

// need is a set of things that a recording must have for a check to run.
type need uint32

const (
	needValues need = 1 << iota
	needViews
	needApplies
	needClientSets
	needSends
	needWireValues
	needHolds
	needRelevancy
	needLosses
	needDrops
	needRefusals
	needLeaves
	needCalls
	needExecs
	needOwnership
	needOwners
	needSpawns
	needDestroys
	needHandlers
	needNotifies
	needNotifyProps
	needPredicted
	needDurations
)

// needs words each need, in the order of their bits.
func needs() []string {
	return []string{
		"set or sample events from the server", "apply or sample events from a client with an aligned clock",
		"apply events from a client", "set events from a client", "send events", "send events with a value", "hold events",
		"hold events, or a client's spawn and destroy", "packet events with lost or recv", "drop events", "drop or leave events",
		"leave events", "call events", "exec events", "drop events, or call and owner", "owner events",
		"spawn events from a client", "destroy events from a client", `set events with "by"`, "notify events",
		"a class event that declares notify", "a class event that declares predicted", "tick events with dur",
	}
}

func checks() []check {
	const stale = needValues | needViews
	return []check{
		{rpcNoOwner, Error, needOwnership, "Make the call on an actor that the client owns, such as its pawn or controller, and pass the target as an argument. If the code runs on every machine, guard it so that only the owner calls."},
		{rpcRejected, Error, needRefusals, "Correct the arguments on the client. Keep validation for what no honest client can send, and ignore other bad requests inside the call."},
		{rpcLost, Error, needCalls | needExecs, "Check that the call is queued on the reliable channel, is sent again after loss, and has a handler on the receiver."},
		{reliableOverflow, Error, needLeaves, "Make cosmetic calls unreliable, batch them into one call, or replicate the state as a property."},
		{world.DormantWrite, Error, stale | needHolds, "Flush dormancy before the write."},
		{world.Starved, Error, stale | needHolds, "Cut the update rate or size of what spends the budget, raise the starved actor's priority, or raise the budget."},
		{world.LostUpdate, Error, stale | needSends | needLosses, "When a packet is lost, mark its properties as changed so that their current values are sent again."},
		{world.NeverSent, Error, stale | needSends, "Mark the property dirty wherever it is written, and check that it is registered for replication. If this client is not meant to have it, report a hold."},
		{world.UpdateDiscarded, Error, stale | needDrops, "Keep the update until it can be applied, or leave it unacknowledged so that the server sends it again."},
		{world.StaleValue, Error, stale, "Report send, hold, lost and drop events to find the cause. If the client is not meant to have the value, report a hold or declare the property's cond."},
		{world.ClientWrite, Error, needApplies | needClientSets, "Ask the server for the change with a server RPC. If the client may run ahead, declare the property predicted; if it decides, declare authority owner."},
		{world.WrongValue, Error, stale, "Check that both ends agree on the property's type, order and delta base. If the wire rounds it, declare a tolerance or give the send its value."},
		{world.GhostActor, Error, needDestroys, "Send the destroy reliably to every client that has the actor, dormant or not."},
		{notANumber, Error, needValues, "Guard the calculation at the first write: look for a division by zero or a normalised zero vector."},
		{rpcNoActor, Warning, needCalls | needSpawns, "Put the data in a replicated property, or call on an actor that outlives the call, such as the controller."},
		{rpcRanTwice, Warning, needExecs, "Make the call from one machine only: code in an animation or a notify runs on the server and on the client. If there was one call, discard duplicate packets."},
		{rpcFlood, Warning, needCalls, "Call when the input changes rather than every frame, check a cooldown first, or make the RPC unreliable."},
		{world.MissedMulticast, Warning, needCalls | needHandlers, "Keep lasting state in a replicated property with a notify, and multicasts for passing effects."},
		{notifySkipped, Warning, needApplies | needNotifies | needNotifyProps, "Run the notify whenever an applied value differs from the one before, the class default included."},
		{unresolvedRef, Warning, needNotifies | needSpawns, "Run the notify again when the target arrives, or have the target finish the set-up when it spawns."},
		{world.LossySend, Warning, needWireValues, "Give the property more bits or a wider range, or clamp it where it is written."},
		{relevancyFlap, Warning, needRelevancy, "Keep an actor relevant for a few seconds after it leaves range, or cull at a greater distance than it enters."},
		{ownerFlap, Warning, needOwners, "Keep the present owner until another is clearly better, or for a minimum time."},
		{correctionStorm, Warning, needPredicted | needApplies | needClientSets, "Run the same simulation on both sides, with the same inputs, time step and state, or stop predicting while the server moves the actor."},
		{world.ServerHitch, Warning, needDurations, "Profile that tick, and spread or move its work."},
		{rpcBeforeState, Hint, stale | needCalls | needExecs, "If the call's body reads the property, pass the value as an argument, or act in the property's notify instead."},
		{skippedValue, Hint, stale | needNotifyProps, "Replication sends only the latest value. If each one matters, use a reliable call or a counter."},
		{redundantSend, Hint, needValues | needSends, "Compare with the last value sent, and send only on a change."},
	}
}

func lookup(code string) check {
	all := checks()
	return all[slices.IndexFunc(all, func(c check) bool { return c.code == code })]
}

// Codes returns every finding's code.
func Codes() []string {
	var codes []string
	for _, c := range checks() {
		codes = append(codes, c.code)
	}
	return codes
}

// Skipped is a group of checks that could not run.
type Skipped struct {
	Codes []string
	Needs string // the first thing that they lack
}

func (s Skipped) String() string {
	return "could not check " + strings.Join(s.Codes, ", ") + ": needs " + s.Needs
}

// skipped lists the checks that the recording has too few kinds of event for.
func (d *doctor) skipped(found []Finding) []Skipped {
	has := d.coverage()
	var groups []Skipped
	for bit, words := range needs() {
		group := Skipped{Needs: words}
		for _, c := range checks() {
			lacks := c.needs &^ has
			if lacks&-lacks == 1<<bit && !slices.ContainsFunc(found, func(f Finding) bool { return f.Code == c.code }) {
				group.Codes = append(group.Codes, c.code)
			}
		}
		if group.Codes != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

func (d *doctor) coverage() need {
	has, server := d.seen, d.w.Server
	when := func(n need, met bool) {
		if met {
			has |= n
		}
	}
	when(needValues, server.Reports(event.KindSet) || server.Reports(event.KindSample) || server.Reports(event.KindApply))
	when(needSends, server.Reports(event.KindSend))
	when(needHolds|needRelevancy, server.Reports(event.KindHold))
	when(needLeaves|needRefusals, server.Reports(event.KindLeave))
	for _, p := range d.w.Peers() {
		when(needDrops|needRefusals|needOwnership, p.Reports(event.KindDrop))
		when(needCalls, p.Reports(event.KindCall))
		when(needExecs, p.Reports(event.KindExec))
		when(needOwners, p.Reports(event.KindOwner))
		when(needOwnership, p.Reports(event.KindCall) && server.Reports(event.KindOwner))
		when(needLosses, server.Reports(event.KindPacket) && (server.Reports(event.KindLost) || p.Reports(event.KindRecv)))
		if p == server {
			continue
		}
		when(needViews, p.Aligned && (p.Reports(event.KindApply) || p.Reports(event.KindSample)))
		when(needApplies, p.Reports(event.KindApply))
		when(needClientSets, p.Reports(event.KindSet))
		when(needSpawns, p.Reports(event.KindSpawn))
		when(needDestroys|needRelevancy, p.Reports(event.KindDestroy))
		when(needNotifies, p.Reports(event.KindNotify))
	}
	for _, decl := range d.w.Decls() {
		when(needNotifyProps, decl.Notify)
		when(needPredicted, decl.Predicted)
	}
	return has
}
