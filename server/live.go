package server

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/replica"
)

// Access says who may join a live match.
type Access struct {
	Token      string // what a client must know; required unless the socket is on loopback
	MaxClients int    // remote clients at a time; zero means 64
}

// Live is a match on a UDP socket.
type Live struct {
	match  *match
	socket socket
	// The events of the tick in progress. They wait because the first of them says how long the tick took.
	held    []event.Event
	holding bool
	noted   link.Drops
}

// NewLive prepares a match on conn, which stays the caller's to close.
func NewLive(conn *net.UDPConn, config Config, access Access) (*Live, error) {
	if addr, ok := conn.LocalAddr().(*net.UDPAddr); access.Token == "" && (!ok || !addr.IP.IsLoopback()) {
		return nil, fmt.Errorf("%v is not a loopback address, so it needs a token", conn.LocalAddr())
	}
	if access.MaxClients < 0 || access.MaxClients > maxBots {
		return nil, fmt.Errorf("room for %d clients asked for; give 1 to %d", access.MaxClients, maxBots)
	}
	m, err := newMatch(config, access.Token, cmp.Or(access.MaxClients, 64), func(to netip.AddrPort, d []byte) {
		_, _ = conn.WriteToUDPAddrPort(d, to) // to the link, a failed write is a lost packet
	})
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(1 << 20) // a hint: datagrams wait there during a tick
	return &Live{match: m, socket: socket{conn: conn}}, nil
}

// Authorize reports whether token is the one that [Join] was given for client.
// It is safe to call from any goroutine.
func (l *Live) Authorize(client, token string) bool {
	number, ok := replica.ClientNumber(client)
	return ok && l.match.gate.Issued(number, token)
}

// Run plays the match, once, until its duration is over or ctx ends; neither
// is an error. It passes emit the events of the server and of its own bots, as
// [Simulate] does.
func (l *Live) Run(ctx context.Context, emit func(*event.Event) error) error {
	m := l.match
	l.socket.start = time.Now()
	m.begin(func(e *event.Event) error {
		if l.holding {
			l.held = append(l.held, *e)
			return nil
		}
		return emit(e)
	}, l.socket.start.UTC().Truncate(time.Microsecond))

	for tick := int64(0); m.err == nil && ctx.Err() == nil && !m.over(tick); {
		l.step(tick)
		if l.wait(ctx, m.timeOf(float64(tick)+0.5)); len(m.bots) > 0 {
			m.stepBots(l.socket.now())
		}
		l.wait(ctx, m.timeOf(float64(tick)+1))
		// After a stall, ticks are skipped: the match keeps to the wall clock.
		tick = max(tick+1, int64(l.socket.now().Seconds()*m.rules.Engine.TickRate))
	}
	m.server.Shutdown(l.socket.now())
	for m.gate.Pump(l.socket.now()) {
		time.Sleep(shortestWait)
	}
	return m.err
}

func (l *Live) step(tick int64) {
	m, began := l.match, l.socket.now()
	l.holding = true
	m.stepServer(tick, began)
	if drops := m.gate.Drops; drops != l.noted && tick%int64(m.rules.Engine.TickRate) == 0 {
		l.noted = drops
		m.server.Mark(nil, "dropped so far: "+drops.String(), event.Value{})
	}
	l.holding = false
	l.held[0].Dur = event.Some(float64((l.socket.now() - began).Microseconds()) / 1e6)
	for i := range l.held {
		m.record(&l.held[i])
	}
	l.held = l.held[:0]
}

func (l *Live) wait(ctx context.Context, until time.Duration) {
	m := l.match
	for waiting := true; waiting; waiting = m.err == nil && ctx.Err() == nil && l.socket.now() < until {
		m.now = l.socket.now()
		m.fail(l.socket.listen(until, m.gate.Pump(m.now), func(from netip.AddrPort, d []byte) {
			m.now = l.socket.now()
			m.gate.Receive(m.now, from, d)
		}))
	}
}

// Dropped says, after Run, how many datagrams and calls were refused and why. It is empty if none were.
func (l *Live) Dropped() string { return l.match.gate.Drops.String() }
