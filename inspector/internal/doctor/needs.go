package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// need is something that a recording must have for a check to run, as the doctor words it.
type need string

const (
	needValues      need = "set or sample events from the server"
	needViews       need = "apply or sample events from a client with an aligned clock"
	needApplies     need = "apply events from a client"
	needClientSets  need = "set events from a client"
	needSends       need = "send events"
	needWireValues  need = "send events with a value"
	needHolds       need = "hold events"
	needRelevancy   need = "hold events, or a client's spawn and destroy"
	needLosses      need = "packet events with lost or recv"
	needDrops       need = "drop events"
	needRefusals    need = "drop or leave events"
	needLeaves      need = "leave events"
	needCalls       need = "call events"
	needExecs       need = "exec events"
	needOwnership   need = "drop events, or call and owner"
	needOwners      need = "owner events"
	needSpawns      need = "spawn events from a client"
	needDestroys    need = "destroy events from a client"
	needHandlers    need = `set events with "by"`
	needNotifies    need = "notify events"
	needNotifyProps need = "a class event that declares notify"
	needPredicted   need = "a class event that declares predicted"
	needTicks       need = "tick events"
	needChecks      need = "check events"
	needPrediction  need = "correct events, or a class event that declares predicted"
	needConditions  need = "a class event that declares a cond"
	needLockstep    need = "a class event that declares lockstep"
	needOwnerWrites need = "a property with owner authority"
	needJudges      need = "judge events from the server and a client"
	needGauges      need = "gauge events"
	needPhases      need = "phase events"
	needMarks       need = "mark events"
	needQuality     need = "link events, or packet events with lost or recv"
)

type coverage struct {
	need need
	met  bool
}

// coverage says which needs the recording meets, the most basic first.
func (x *Examination) coverage() []coverage {
	server := x.Server.Reports
	client := func(kind event.Kind) bool {
		return slices.ContainsFunc(x.Peers()[1:], func(p *match.Peer) bool { return p.Reports(kind) })
	}
	anyone := func(kind event.Kind) bool { return server(kind) || client(kind) }
	declared := func(test func(*match.Member) bool) bool { return slices.ContainsFunc(x.Members(), test) }
	return []coverage{
		{needValues, server(event.KindSet, event.KindSample, event.KindApply)},
		{needViews, slices.ContainsFunc(x.Peers()[1:], func(p *match.Peer) bool { return p.Aligned && p.Reports(event.KindApply, event.KindSample) })},
		{needApplies, client(event.KindApply)},
		{needClientSets, client(event.KindSet)},
		{needSends, server(event.KindSend)},
		{needWireValues, x.Wired()},
		{needHolds, server(event.KindHold)},
		{needRelevancy, server(event.KindHold) || client(event.KindDestroy)},
		{needLosses, server(event.KindPacket) && (server(event.KindLost) || anyone(event.KindRecv))},
		{needDrops, anyone(event.KindDrop)},
		{needRefusals, anyone(event.KindDrop) || server(event.KindLeave)},
		{needLeaves, anyone(event.KindLeave)},
		{needCalls, anyone(event.KindCall)},
		{needExecs, anyone(event.KindExec)},
		{needOwnership, anyone(event.KindDrop) || anyone(event.KindCall) && server(event.KindOwner)},
		{needOwners, anyone(event.KindOwner)},
		{needSpawns, client(event.KindSpawn)},
		{needDestroys, client(event.KindDestroy)},
		{needHandlers, x.handled},
		{needNotifies, client(event.KindNotify)},
		{needNotifyProps, declared(func(m *match.Member) bool { return m.Notify })},
		{needPredicted, declared(func(m *match.Member) bool { return m.Predicted })},
		{needPrediction, anyone(event.KindCorrect) || declared(func(m *match.Member) bool { return m.Predicted })},
		{needConditions, declared(func(m *match.Member) bool { return m.Condition != "" })},
		{needLockstep, declared((*match.Member).Lockstep)},
		{needOwnerWrites, declared((*match.Member).OwnerWrites)},
		{needTicks, server(event.KindTick)},
		{needChecks, server(event.KindCheck)},
		{needJudges, server(event.KindJudge) && client(event.KindJudge)},
		{needGauges, anyone(event.KindGauge)},
		{needPhases, anyone(event.KindPhase)},
		{needMarks, anyone(event.KindMark)},
		{needQuality, anyone(event.KindLink) || anyone(event.KindPacket) && (anyone(event.KindLost) || anyone(event.KindRecv))},
	}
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
func (x *Examination) skipped(found []Finding) (groups []Skipped) {
	listed := map[string]bool{}
	for _, f := range found {
		listed[f.Code] = true
	}
	for _, covered := range x.coverage() {
		group := Skipped{Needs: string(covered.need)}
		for _, c := range x.checks {
			if !covered.met && !listed[c.code] && slices.Contains(c.needs, covered.need) {
				group.Codes, listed[c.code] = append(group.Codes, c.code), true
			}
		}
		if group.Codes != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// DescribeSkipped words what could not be checked, as one line. To fit a width, if
// that is not zero, it may leave out what they need, and then some of the codes.
func DescribeSkipped(skipped []Skipped, width int) string {
	var parts, codes []string
	for _, s := range skipped {
		parts, codes = append(parts, fmt.Sprintf("%s (needs %s)", strings.Join(s.Codes, ", "), s.Needs)), append(codes, s.Codes...)
	}
	line := "could not check " + strings.Join(parts, "; ")
	for n := len(codes); n > 0 && width > 0 && len("repscope: "+line) > width; n-- {
		line = "could not check " + strings.Join(codes[:n], ", ")
		if n < len(codes) {
			line += fmt.Sprintf(" and %d more", len(codes)-n)
		}
		line += "; pipe it to see why"
	}
	return line
}
