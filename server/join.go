package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/game"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/replica"
	"github.com/repscope/repscope/server/internal/space"
)

// Input is what a person asks of their pawn in one frame.
type Input struct {
	MoveX, MoveY                         float64 // a direction, each from −1 to 1
	Attack, Fire, Reload, Dash, Interact bool
}

// Players says who joins a live match: one person, or a group of bots.
type Players struct {
	// Input is asked once a frame for a person's input. If it is nil, bots play.
	Input func() Input
	Bots  int    // how many; zero means one. Of several, one joins late and one reconnects.
	Name  string // of at most 32 bytes
	Token string
	// Duration is how long to play. Zero means until the context or the match ends.
	Duration time.Duration
	Seed     int64
	Net      string // as in [Config], on top of what the server emulates
	// Report, if set, is called once for each client that is let in, with its
	// id and the token that [Live.Authorize] accepts for it. It returns the
	// function that takes that client's events, on the server's clock, and must
	// not keep them. Each client calls from a goroutine of its own.
	Report func(client, token string) func(*event.Event)
}

// Join plays in the live match at addr until the players' duration is over,
// the match ends or ctx does; none of these is an error.
func Join(ctx context.Context, addr string, players Players) error {
	network, err := link.ParseNetwork(players.Net)
	if err != nil {
		return err
	}
	count := cmp.Or(players.Bots, 1)
	switch {
	case count < 0 || count > maxBots || (players.Input != nil && players.Bots != 0):
		return fmt.Errorf("%d bots asked for; give 1 to %d, or none with a person", players.Bots, maxBots)
	case len(players.Name) > link.MaxName:
		return fmt.Errorf("the name %q is %d bytes long; the limit is %d", players.Name, len(players.Name), link.MaxName)
	}
	remote, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		return fmt.Errorf("cannot join %q: %w; give the address as HOST:PORT", addr, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	errs := make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		p := players.player(network)
		p.plan(i, count, players.Duration)
		group.Go(func() {
			if errs[i] = p.run(ctx, remote, players.Duration); errs[i] != nil || p.reason == replica.Shutdown {
				cancel()
			}
		})
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("%s: %w", addr, err)
	}
	return nil
}

func (c Players) player(network link.Network) *player {
	p := &player{seed: uint64(c.Seed), report: c.Report}
	p.dialer = link.Dialer{Token: c.Token, Name: cmp.Or(c.Name, "bot"), Network: network, Seed: p.seed}
	if c.Report == nil {
		p.report = func(string, string) func(*event.Event) { return func(*event.Event) {} }
	}
	if c.Input != nil {
		p.dialer.Name = cmp.Or(c.Name, "player")
		p.input = func() game.Input {
			in := c.Input()
			return game.Input{Move: space.Vec{X: in.MoveX, Y: in.MoveY},
				Attack: in.Attack, Fire: in.Fire, Reload: in.Reload, Dash: in.Dash, Interact: in.Interact}
		}
	}
	return p
}

// run drives p with the real clock and a socket of its own.
func (p *player) run(ctx context.Context, remote *net.UDPAddr, duration time.Duration) error {
	conn, err := net.DialUDP("udp", nil, remote)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	s := &socket{conn: conn, start: time.Now()}
	p.dialer.Transmit = func(d []byte) { _, _ = conn.Write(d) } // to the link, a failed write is a lost packet
	for frameAt := time.Duration(0); ; {
		if now := s.now(); now >= frameAt {
			if ctx.Err() != nil || (duration > 0 && now >= duration) {
				p.leave()
			}
			if err := p.step(now); err != nil {
				return err
			}
			frameAt = p.nextFrame(now)
		}
		if p.finished {
			break
		}
		err := s.listen(frameAt, p.dialer.Pump(s.now()), func(_ netip.AddrPort, d []byte) { p.dialer.Receive(s.now(), d) })
		if err != nil {
			return err
		}
	}
	if p.leaving || p.reason == replica.Shutdown {
		return nil
	}
	return errors.New("disconnected: " + p.reason.String())
}

// nextFrame puts frames halfway between the server's ticks, as a simulation does.
func (p *player) nextFrame(now time.Duration) time.Duration {
	if !p.connected() {
		return now + 5*shortestWait
	}
	rate := p.rules.Engine.TickRate
	tick := math.Round((now+p.dialer.Offset).Seconds()*rate + 0.01)
	return replica.Seconds((tick+0.5)/rate) - p.dialer.Offset
}
