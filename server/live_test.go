package server

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// serve runs a live match on loopback until the test ends or stop is called.
func serve(t *testing.T, config Config, access Access, see func(*event.Event)) (live *Live, addr string, stop func()) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	if live, err = NewLive(conn, config, access); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		if err := live.Run(ctx, func(e *event.Event) error { see(e); return e.Validate() }); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		group.Wait()
		_ = conn.Close()
	}
	t.Cleanup(stop)
	return live, conn.LocalAddr().String(), stop
}

func TestAPersonPlaysOverAnEmulatedNetwork(t *testing.T) {
	var rtt float64
	var timed bool
	var reason string
	live, addr, stop := serve(t, Config{Scenario: "melee", Net: "lag=40ms"}, Access{Token: "secret"}, func(e *event.Event) {
		rtt, timed = max(rtt, e.RTT.V), timed || e.Dur.OK
		if e.Kind == event.KindLeave {
			reason = e.Reason
		}
	})
	if err := Join(t.Context(), addr, Players{Token: "guess"}); err == nil || !strings.Contains(err.Error(), "refused the token") {
		t.Errorf("with a wrong token: %v", err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	swung := false
	err := Join(ctx, addr, Players{Token: "secret", Input: func() Input { return Input{Attack: true} },
		Report: func(client, token string) func(*event.Event) {
			if !live.Authorize(client, token) || live.Authorize("c2", token) || live.Authorize("c01", token) || live.Authorize(event.Server, token) {
				t.Errorf("%s's token must stand for it alone", client)
			}
			return func(e *event.Event) {
				if e.Kind == event.KindExec && e.RPC == "MulticastAttack" {
					swung = true
					cancel()
				}
			}
		}})
	stop()
	if err != nil || !swung || rtt < 0.08 || !timed || reason != "quit" {
		t.Errorf("error %v, swung %v, round trip %v, ticks timed %v, left for %q", err, swung, rtt, timed, reason)
	}
	if !strings.Contains(live.Dropped(), " refused") {
		t.Errorf("dropped %q", live.Dropped())
	}
}

func TestBotsGoHomeWhenTheMatchEnds(t *testing.T) {
	joined := make(chan struct{}, 8)
	_, addr, stop := serve(t, Config{Clients: 1}, Access{}, func(e *event.Event) {
		if e.Kind == event.KindRecv && e.From == "c2" && len(joined) == 0 {
			joined <- struct{}{}
		}
	})
	done := make(chan error)
	go func() { done <- Join(t.Context(), addr, Players{Bots: 2}) }() // the second is still to join
	<-joined
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
