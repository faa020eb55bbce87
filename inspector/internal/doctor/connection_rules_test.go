package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// packetsTo has the server send a client n packets, ten a second from 1 s on. Each has
// a size, arrives or not, and may carry an item.
func packetsTo(client string, n int, packet func(i int) (bits int, arrives bool, item string)) string {
	return each(n, func(i int) string {
		at := 1 + float64(i)/10
		bits, arrives, item := packet(i)
		return fmt.Sprintf("%f packet to=%s seq=%d bits=%d", at, client, i+1, bits) + either(item == "", "", fmt.Sprintf("; send %s to=%s bits=%d", item, client, bits-8)) +
			either(arrives, fmt.Sprintf("\n%f @%s recv from=server seq=%d", at+0.05, client, i+1), "")
	})
}

// losingLarge loses these packets, which are the only large ones.
func losingLarge(large ...int) func(int) (int, bool, string) {
	return func(i int) (int, bool, string) {
		return either(slices.Contains(large, i), 12_000, 800), !slices.Contains(large, i), ""
	}
}

func TestRulesOfPacketTooLarge(t *testing.T) {
	const tooLarge, poor, last = "error packet-too-large x5", "hint poor-connection", "\n70 tick\n70 @ana mark text=end"
	five := losingLarge(10, 30, 50, 70, 90)
	// but changes some of those packets.
	but := func(changed func(int) bool, bits int, arrives bool) string {
		return viewed + packetsTo("ana", 100, func(i int) (int, bool, string) {
			if changed(i) && i%20 != 10 {
				return bits, arrives, ""
			}
			return five(i)
		}) + last
	}
	between := func(from, to int) func(int) bool { return func(i int) bool { return i >= from && i <= to } }
	beside := func(more string) string { return byTime(viewed + packetsTo("ana", 100, five) + more + last) }
	carrying := func(items ...string) string {
		return viewed + "0 spawn #2\n0.05 @ana spawn #2\n" + packetsTo("ana", 100, func(i int) (int, bool, string) {
			bits, arrives, _ := five(i)
			return bits, arrives, either(arrives, "", items[i/20])
		}) + last
	}
	many := packetsTo("ana", 601, func(i int) (int, bool, string) { return either(i%2 == 1, 12_000, 800), i%2 == 0, "" })
	const sync = "#1:Sync"
	runRows(t, []ruled{
		{"five", beside(""), tooLarge, "All 5 packets of 1,500 bytes or more to ana were lost, from tick 60; the largest that arrived had 100 bytes. ["},
		{"four", viewed + packetsTo("ana", 100, losingLarge(10, 30, 50, 70)) + last, "", ""},
		{"one as large arrives", but(between(95, 95), 12_000, true), "", ""},
		{"a small one is lost too", but(between(95, 95), 800, false), tooLarge, ""},
		{"a smaller one arrives within half a second", but(between(91, 94), 800, false), tooLarge, ""},
		{"only later", but(between(91, 95), 800, false), "", ""},
		{"a link that loses one in eight", but(func(i int) bool { return i%8 == 3 }, 800, false), tooLarge, ""},
		{"one in five", but(func(i int) bool { return i%5 == 3 }, 800, false), poor, ""},
		{"five at one instant", byTime(but(between(5, 5), 800, false) + "\n20.5 packet to=ana seq=200 bits=12000\n20.6 ack to=ana seq=200\n" +
			steps(5, 30, 0, "30 packet to=ana seq=30%[2] bits=13000") + "30.1 packet to=ana seq=400 bits=800\n30.2 ack to=ana seq=400"), "", ""},
		{"before any has arrived", viewed + packetsTo("ana", 100, losingLarge(0, 1, 2, 3, 4)) + last, poor, ""},
		{"what they carried", carrying("#1:Chat", "", sync, sync, ""), tooLarge, "They mostly carried Pawn.Sync."},
		{"on an actor of no known class", carrying("#2:Sync", "", "", "", ""), tooLarge, "They mostly carried Sync."},
		{"on none", carrying("", "", "", "", "#:sync"), tooLarge, "They mostly carried sync."},
		{"two clients", beside(withBo + packetsTo("bo", 100, five) + "70 @bo mark text=end"), "error packet-too-large x10", "2 clients are affected."},
		{"hundreds", viewed + many + last, "error packet-too-large x300", ""},
		{"hundreds, and then one arrives", viewed + many + "62 packet to=ana seq=999 bits=12000\n62.1 ack to=ana seq=999" + last, poor + " x12", ""},
		{"it replaces a lost update", beside("2 set #1.hp=5; send #1.hp to=ana"), tooLarge, ""},
		{"a lost call", beside(chat + "2 call #1:Say id=1 kind=multicast reliable=true"), tooLarge, ""},
		{"late calls", beside(lateSays(3, 1.9)), tooLarge, ""},
		{"stalls", beside(strings.TrimPrefix(stalling{terse: true, stalls: []int{120, 135, 150}}.script(), viewed)), tooLarge, ""},
		{"and an overflow", beside("20 tick\n60 leave client=ana reason=reliable-overflow"), tooLarge, ""},
	})
}

func TestRulesOfConnectionLost(t *testing.T) {
	const (
		lost    = "warning connection-lost"
		timeout = "\n20 leave client=ana reason=timeout"
		// Only the last three packets are in the last 10 s.
		sent = viewed + "9.9 packet to=ana seq=1 bits=9\n10.1 packet to=ana seq=2 bits=9\n11 packet to=ana seq=3 bits=9\n12 packet to=ana seq=4 bits=9\n"
	)
	runRows(t, []ruled{
		{"with nothing else known", viewed + timeout, lost, "the loss is unknown; the round trip was unknown, and the reliable queue unknown]"},
		{"with the link's measures", viewed + "19 link client=ana rtt=0.08 queue=40; send #1:Chunk to=ana bits=800" + timeout, lost,
			"the round trip was 80 ms, and the reliable queue 40; most bits went on Pawn.Chunk]"},
		{"packets with no fates", sent + timeout, lost, "the loss is unknown"},
		{"fates with no packets", viewed + "12 lost to=ana seq=3" + timeout, lost, "the loss is unknown"},
		{"losses", sent + "12 lost to=ana seq=3" + timeout, lost, "of the last 3 packets, 1 were lost"},
		{"acknowledgements", sent + "12 ack to=ana seq=2" + timeout, lost, "2 were lost...the last to arrive was sent at tick 303"},
		{"receipts", sent + "12 @ana recv from=server seq=3" + timeout, lost, "2 were lost"},
		{"in a hitch of over 2 s", viewed + "17.9 tick dur=2.1" + timeout, "warning server-hitch", ""},
		{"in a shorter one", viewed + "18.1 tick dur=1.9" + timeout, "warning server-hitch, " + lost, ""},
		{"well after a long one", viewed + "15 tick dur=3" + timeout, "warning server-hitch, " + lost, ""},
		{"it replaces a poor connection", viewed + steps(7, 1, 1, "%[1] link client=ana rtt=0.4") + timeout, lost, ""},
		{"but not another's", viewed + steps(7, 1, 1, "%[1] link client=bo rtt=0.4") + timeout, lost + ", hint poor-connection", ""},
	})
}

func TestRulesOfPoorConnection(t *testing.T) {
	const poor = "hint poor-connection"
	// losing has the server send so many packets a second, and lose the first few.
	losing := func(perSecond, lost int, length float64) string {
		return viewed + "0 @ana reports kinds=[\"recv\"]\n" + each(int(length*float64(perSecond)), func(i int) string {
			at := 1 + float64(i)/float64(perSecond)
			return fmt.Sprintf("%f packet to=ana seq=%d bits=99", at, i) + either(i < lost, "", fmt.Sprintf("\n%f @ana recv from=server seq=%d", at+0.02, i))
		}) + "12 tick\n12 @ana mark text=end"
	}
	up := viewed + each(36, func(i int) string {
		return fmt.Sprintf("%f @ana packet to=server seq=%d bits=99", 1+float64(i)/6, i) + either(i < 4, "", fmt.Sprintf("\n%f recv from=ana seq=%d", 1.04+float64(i)/6, i))
	}) + "12 tick"
	slow := func(from float64, n int) string { return steps(n, from, 0.1, "%[1] link client=ana rtt=0.31") }
	runRows(t, []ruled{
		{"over 5%", losing(30, 8, 6), poor, "from the server to ana were lost in the 5 s from tick 30. [8 of 150 packets]"},
		{"under", losing(30, 7, 6), "", ""},
		{"four packets", losing(6, 4, 6), poor, ""},
		{"three", losing(6, 3, 6), "", ""},
		{"for under 5 s", losing(30, 30, 4.9), "", ""},
		{"from the client", up, poor, "from ana to the server"},
		{"a slow round trip for 5 s", viewed + slow(1, 51), poor, "ana's round trip was 310 ms"},
		{"for less", viewed + slow(1, 50), "", ""},
		{"for a long time", viewed + slow(1, 150), poor, ""},
		{"with a quick one between", viewed + slow(1, 30) + "4 link client=ana rtt=0.3\n" + slow(4.1, 30), "", ""},
		{"with no later measure of it", viewed + slow(1, 1) + "8 link client=ana queue=3", "", ""},
		{"through a hitch", viewed + slow(1, 30) + "4 tick dur=0.5\n" + slow(4.5, 30), "warning server-hitch", ""},
	})
}

func TestRulesOfStuckInPhase(t *testing.T) {
	const (
		stuck = "warning stuck-in-phase"
		three = viewed + withBo + "0 join client=cy\n"
		last  = "\n30 tick\n30 @ana mark text=end\n30 @bo mark text=end"
	)
	// Each step reads "TIME CLIENT PHASE" if the server reports it, or "TIME @CLIENT PHASE".
	phases := func(list ...string) string {
		script := three
		for _, step := range list {
			words := strings.Fields(step)
			switch {
			case len(words) != 3 || strings.Contains(step, "="):
				script += step + "\n"
			case words[1][0] == '@':
				script += fmt.Sprintf("%s %s phase name=%s\n", words[0], words[1], words[2])
			default:
				script += fmt.Sprintf("%s phase client=%s name=%s\n", words[0], words[1], words[2])
			}
		}
		return byTime(script + last)
	}
	// behind has bo go on at 8 s, and leave ana loading.
	behind := func(more ...string) string {
		return phases(append([]string{"3 ana loading", "3 bo loading", "8 bo playing"}, more...)...)
	}
	const none = "[tick 240: the last of the others leaves"
	runRows(t, []ruled{
		{"for good", behind(), stuck, "10 s after bo had gone on. It never left it. " + none},
		{"for over 10 s", behind("18.1 ana playing"), stuck, "had gone on. ["},
		{"for less", behind("17.9 ana playing"), "", ""},
		{"entered 5 s apart", phases("1 ana loading", "6 bo loading", "8 bo playing"), stuck, ""},
		{"further apart", phases("1 ana loading", "6.1 bo loading", "8 bo playing"), "", ""},
		{"in another phase", phases("3 ana travelling", "3 bo loading", "8 bo playing"), "", ""},
		{"the wait starts when the last goes on", behind("3 cy loading", "12 cy playing", "21.9 ana playing"), "", ""},
		{"even if that one came after the others had gone", phases("3 ana loading", "3 bo loading", "4 bo playing", "7 cy loading", "9 cy playing", "18.9 ana playing"), "", ""},
		{"it is then one finding", phases("3 ana loading", "3 bo loading", "4 bo playing", "7 cy loading", "9 cy playing"), stuck, "after bo, cy had gone on"},
		{"one that left is not waited for", behind("3 cy loading", "4 leave client=cy"), stuck, "after bo had gone on"},
		{"one that gave up late was slow too", behind("3 cy loading", "17 leave client=cy"), "", ""},
		{"the other comes after it has gone on", phases("3 ana loading", "4 ana playing", "5 bo loading", "8 bo playing"), "", ""},
		{"the other leaves after going on", behind("9 leave client=bo"), "", ""},
		{"the other comes back to that phase", behind("12 bo loading"), "", ""},
		{"the client leaves", behind("12 leave client=ana"), "", ""},
		{"it leaves stuck, and comes back", behind("20 leave client=ana", "21 join client=ana", "22 ana playing"), stuck, "It never left it."},
		{"it is stuck when it comes back", phases("1 ana loading", "2 leave client=ana", "3 join client=ana", "4 ana loading", "4 bo loading", "8 bo playing"), stuck, "at tick 120"},
		{"its phase is reported again", behind("12 ana loading"), stuck, ""},
		{"it tries again", behind("4 ana retrying", "5 ana loading"), stuck, "at tick 150"},
		{"the clients' own phases", phases("3 @ana loading", "3 @bo loading", "8 @bo playing"), stuck, ""},
		{"under names of their own", phases("3 @ana phase client=me name=loading", "3 @bo loading", "8 @bo playing"), stuck, "ana entered"},
		{"one's own, and the server's of another", phases("3 @ana loading", "3 bo loading", "8 bo playing"), "", ""},
		{"the server's own phases", phases("3 ana loading", "3 phase name=loading", "8 phase name=playing"), "", ""},
		{"another clock", adrift(phases("3 @ana loading", "3 @bo loading", "8 @bo playing")), "", ""},
		{"phases restated after a gap", phases("3 gap; phase client=ana name=loading; phase client=bo name=loading", "3.1 bo playing"), "", ""},
		{"a hitch", behind("9 tick dur=8"), "warning server-hitch", ""},
		{"a recording that ends first", three + "3 phase client=ana name=loading; phase client=bo name=loading\n8 phase client=bo name=playing\n17.9 tick", "", ""},
		{"the calls around it", behind("4 @ana call #1:Loaded kind=server", "5 call #1:Start kind=client to=[\"bo\"]"), stuck, "ana calls Loaded; tick 150: the server calls Start on bo; tick 240"},
		{"not old ones, others' or multicasts", behind("1 @ana call #1:Hello kind=server", "4 call #1:Tell kind=client to=[\"cy\"]", "5 call #1:Fx kind=multicast"), stuck, none},
		{"the holds around it", behind("4 hold #1 to=ana reason=travel"), stuck, "hold of Pawn[1] from ana: travel"},
		{"beside the clients' own phases too", phases("3 @ana loading", "3 @bo loading", "4 hold #1 reason=travel", "8 tick", "8 @bo playing"), stuck, "from everyone: travel"},
		{"not the usual ones", behind("4 hold #1 reason=dormant; hold #1 to=cy reason=irrelevant; hold #1.hp reason=condition"), stuck, none},
	})
}
