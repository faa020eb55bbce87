package recorder

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func counting(peer string, from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, `{"ev":"set","peer":%q,"tick":%d,"t":%.3f,"actor":1,"prop":"n","value":%d}`+"\n", peer, i, float64(i)/30, i)
	}
	return b.String()
}

func hello(peer, token string) string {
	return fmt.Sprintf(`{"ev":"hello","peer":%q,"token":%q}`+"\n", peer, token)
}

func wantRefusal(t *testing.T, conn net.Conn, fragment string) {
	t.Helper()
	if err := readRefusal(conn); err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("got %v, want %q", err, fragment)
	}
}

func TestSixtyFourSendersLoseNothing(t *testing.T) {
	t.Parallel()
	each := 1500 // more than a sender's queue holds
	if testing.Short() {
		each = 200
	}
	h := newHub(t, anyPort, ListenOptions{})
	peers := []string{event.Server}
	for i := range 63 {
		peers = append(peers, fmt.Sprint("c", i))
	}
	var senders sync.WaitGroup
	for _, peer := range peers {
		conn := h.connect(t, "")
		senders.Go(func() {
			_, err := io.WriteString(conn, counting(peer, 0, each))
			if err = errors.Join(err, conn.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	must(t, h.Close())
	r, err := replay.Open(h.path)
	must(t, err)
	defer func() { must(t, r.Close()) }()
	next := map[string]int64{}
	for e, err := range r.Events(t.Context(), replay.Query{}) {
		if must(t, err); e.Value != event.Int(next[e.Peer]) {
			t.Fatalf("got %s after %d events", e, next[e.Peer])
		}
		next[e.Peer]++
	}
	for _, peer := range peers {
		if next[peer] != int64(each) {
			t.Errorf("%s has %d events", peer, next[peer])
		}
	}
}

func TestSendersThatStallOrDieHoldUpNobody(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{})
	h.connect(t, "")
	stalled := h.connect(t, counting("ana", 0, 1)+`{"ev":"mark","pe`)
	h.send(t, counting("bob", 0, 1)+`{"ev":"set","peer":"bob","act`)
	h.send(t, `{"ev":"set","act`)
	h.connect(t, counting("server", 0, 2)+`{"ev":"set"}`+"\n"+counting("server", 0, 1)+counting("server", 2, 3))
	h.awaitStored(t, event.Server, 5)
	h.awaitStored(t, "ana", 1)
	_, err := io.WriteString(stalled, `er":"ana"}`+"\n")
	must(t, err)
	s := h.finish(t)
	s.wantKinds(t, event.Server, "set set gap gap set")
	s.wantKinds(t, "ana", "set mark")
	s.wantKinds(t, "bob", "set gap")
	h.want(t, "line 2: the last line is cut short", `line 3: a set event needs "actor"`, "goes back")
}

func TestASenderThatReconnectsStaysInOrder(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{})
	for part := range 5 {
		for _, peer := range []string{event.Server, "ana"} {
			h.send(t, `{"ev":"match","start":"2026-01-02T10:00:00Z"}`+"\n"+counting(peer, part*1200, (part+1)*1200))
		}
	}
	s := h.finish(t)
	wantCounting(t, s.of(event.Server, 0)[1:], 6000)
	wantCounting(t, s.of("ana", 0), 6000)
	if c := s.clock("ana"); c != (replay.Clock{Method: replay.ClockStart}) {
		t.Errorf("the clock is %v", c)
	}
}

func TestLiveClocksAlignWhoeverComesFirst(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"together", "server first", "client first"} {
		for method, d := range map[string]duel{
			replay.ClockPackets: {skew: 5 * time.Hour, down: true, up: true, joins: 50},
			replay.ClockStart:   {skew: -3 * time.Hour, start: true},
			replay.ClockValues:  {skew: 20 * time.Second},
		} {
			t.Run(order+" "+method, func(t *testing.T) {
				t.Parallel()
				h := newHub(t, anyPort, ListenOptions{})
				first, second := d.lines()
				peer := event.Server
				if order == "client first" {
					first, second, peer = second, first, "ana"
				}
				if h.send(t, first); order != "together" {
					h.awaitStored(t, peer, duelTicks)
				}
				h.send(t, second)
				d.wantAligned(t, h.finish(t), method, 50*time.Millisecond)
			})
		}
	}
}

func TestLinesStoredAheadOfALateServerGetTheirTicks(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{})
	h.send(t, `{"ev":"mark","peer":"ana","t":2.5}`+"\n")
	h.send(t, `{"ev":"mark","peer":"bob","tick":7}`+"\n")
	h.awaitStored(t, "ana", 1)
	h.awaitStored(t, "bob", 1)
	h.send(t, `{"ev":"tick","tick":5,"t":1}{"ev":"tick","tick":6,"t":2}{"ev":"tick","tick":7,"t":3}`)
	s := h.finish(t)
	if ana, bob := s.of("ana", 0)[0], s.of("bob", 0)[0]; ana.Tick != 6 || bob.Time != 3*time.Second {
		t.Errorf("got %s and %s", &ana, &bob)
	}
}

func TestATokenGuardsTheListener(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{Token: "secret"})
	wantRefusal(t, h.connect(t, goodLine), "needs a token")
	wantRefusal(t, h.connect(t, hello("", "guess")+goodLine), "token is wrong")
	wantRefusal(t, h.connect(t, "\x1f\x8b\x08\x00"), "plain text")
	wantRefusal(t, h.connect(t, strings.Repeat("x", 300<<10)), "128 KiB")
	h.send(t, hello("ana", "secret")+`{"ev":"mark"}`+"\n"+hello("bob", "secret")+`{"ev":"mark","peer":"server"}`+"\n")
	s := h.finish(t)
	s.wantKinds(t, "", "mark gap")
	s.wantKinds(t, "ana", "mark gap")
}

type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestListeningBeyondLoopbackNeedsAToken(t *testing.T) {
	if err := newHub(t, anyPort, ListenOptions{}).Listen(publicListener{}, ListenOptions{}); err == nil || !strings.Contains(err.Error(), "token") {
		t.Errorf("got %v", err)
	}
}

func TestAnUntrustedClientReportsOnlyAsItself(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{Authorize: func(peer, token string) bool { return token == peer+"!" }})
	must(t, h.Tick(1))
	for _, greeting := range []string{hello("bob", "ana!"), hello("server", "server!"), hello("", "!")} {
		wantRefusal(t, h.connect(t, greeting+goodLine), "token is wrong")
	}
	h.send(t, hello("ana", "ana!")+`{"ev":"match","name":"mine"}{"ev":"tick","tick":99999}{"ev":"tick","tick":1}{"ev":"mark","peer":"bob"}`+
		`{"ev":"mark","peer":"server"}{"ev":"leave","client":"bob"}{"ev":"link","client":"bob"}{"ev":"link","client":"ana"}`)
	s := h.finish(t)
	s.wantKinds(t, event.Server, "match tick")
	s.wantKinds(t, "ana", "gap tick gap gap gap gap link")
	if s.Header.Name != "" || s.LastTick != 1 {
		t.Errorf("got %+v", s.Info)
	}
}

func TestAFloodCostsTheGameNothing(t *testing.T) {
	t.Parallel()
	const rate = 100 << 10
	began := time.Now()
	h := newHub(t, anyPort, ListenOptions{Authorize: func(string, string) bool { return true }, MaxRate: rate})
	conn := h.connect(t, hello("ana", ""))
	go func() {
		for flood, err := strings.Repeat(anaLine, 1000), error(nil); err == nil; {
			_, err = io.WriteString(conn, flood)
		}
	}()
	h.awaitStored(t, "ana", 1)
	for i := range int64(20_000) {
		must(t, h.Set("1", "n", event.Int(i)))
	}
	s := h.finish(t)
	wantCounting(t, s.of(event.Server, 0), 20_000)
	if got, most := len(s.of("ana", 0))*len(anaLine), (time.Since(began).Seconds()+4)*rate; float64(got) > most {
		t.Errorf("read %d bytes of the flood; the rate allows %.0f", got, most)
	}
}

func TestConnectionsAreCapped(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{MaxConnections: 1})
	h.connect(t, goodLine)
	wantRefusal(t, h.connect(t, ""), "limit of 1 connections")

	guarded := newHub(t, anyPort, ListenOptions{MaxConnections: 1, Token: "secret"})
	guarded.connect(t, "")
	guarded.send(t, hello("", "secret")+goodLine)
	guarded.finish(t).wantKinds(t, event.Server, "set")
}

func TestLongLinesTakeTurns(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{})
	line := `{"ev":"mark","text":"` + strings.Repeat("a", 2*longLine) + `"}` + "\n"
	const senders = 2 * maxLongLines
	for i := range senders {
		h.connect(t, hello(fmt.Sprint("c", i), "")+line+line+strings.Repeat("a line of the game's log\n", 30_000))
	}
	h.finish(t).wantKinds(t, "", strings.TrimSpace(strings.Repeat("mark ", 2*senders)))
}
