package recorder

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func TestDialledGamesShareARecording(t *testing.T) {
	t.Parallel()
	h := newHub(t, anyPort, ListenOptions{Token: "secret"})
	server, err := Dial(h.address, Options{Token: "secret"})
	must(t, err)
	ana, err := Dial(h.address, Options{Token: "secret", Peer: "ana"})
	must(t, err)
	must(t, server.Match(event.Header{Game: "pong"}))
	for i := range int64(3000) {
		must(t, errors.Join(server.Tick(i), server.Set("ball", "n", event.Int(i)), ana.Apply("ball", "n", event.Int(i))))
	}
	must(t, errors.Join(server.Close(), ana.Close()))
	s := h.finish(t)
	wantCounting(t, s.of(event.Server, event.KindSet), 3000)
	wantCounting(t, s.of("ana", 0), 3000)
	if c := s.clock("ana"); s.Header.Game != "pong" || c.Method != replay.ClockStart {
		t.Errorf("the header is %+v and the clock %v", s.Header, c)
	}
}

func TestASenderFindsARestartedListener(t *testing.T) {
	t.Parallel()
	first := newHub(t, anyPort, ListenOptions{})
	lost := make(chan error, 100)
	r, err := Dial(first.address, Options{Warn: func(err error) { lost <- err }})
	must(t, err)
	must(t, errors.Join(r.Match(event.Header{Game: "pong"}), r.Record(&event.Event{Kind: event.KindClass, Class: "Ball"}), r.Tick(7)))
	first.awaitStored(t, event.Server, 3)
	must(t, first.Close())
	<-lost
	must(t, r.Set("ball", "n", event.Int(1)))

	second := newHub(t, first.address, ListenOptions{})
	must(t, r.Close())
	s := second.finish(t)
	s.wantKinds(t, event.Server, "match gap class set")
	if s.events[3].Tick != 7 {
		t.Errorf("got %s", &s.events[3])
	}
}

func TestARefusalReachesTheGame(t *testing.T) {
	t.Parallel()
	r, err := Dial(newHub(t, anyPort, ListenOptions{Token: "secret"}).address, Options{Token: "guess"})
	must(t, err)
	<-r.Done()
	for _, err := range []error{r.Tick(1), r.Close()} {
		if err == nil || !strings.Contains(err.Error(), "token is wrong") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheGameGoesOnIfTheListenerNeverReads(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", anyPort)
	must(t, err)
	r, err := Dial(l.Addr().String(), Options{QueueSize: 1000})
	must(t, err)
	conn, err := l.Accept()
	must(t, err)
	for value := event.String(strings.Repeat("a", 1000)); r.Dropped() < 100_000; {
		must(t, r.Set("1", "n", value))
	}
	must(t, errors.Join(l.Close(), conn.Close()))
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), "not every event reached") {
		t.Errorf("got %v", err)
	}
}
