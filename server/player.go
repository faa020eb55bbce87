package server

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/game"
	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/replica"
)

// The schedule of a group of bots, for a match of 20 s or more. A shorter one shrinks it in proportion.
const (
	fullSchedule = 20 * time.Second
	lateJoin     = 2950 * time.Millisecond
	dropOut      = 12900 * time.Millisecond
	away         = time.Second
)

// player is one client, a bot or a person, through all its connections.
type player struct {
	dialer link.Dialer
	seed   uint64
	input  func() game.Input // nil for a bot
	// report is called once, when the server has said who this client is, and returns where its events go.
	report func(client, token string) func(*event.Event)

	dialAt   time.Duration
	quitAt   time.Duration // 0 for never
	away     time.Duration // between connections
	dialing  bool
	leaving  bool // for good
	finished bool
	reason   replica.Reason // why the last connection ended

	rules  *game.Rules
	client *replica.Client
	game   *game.Game
}

// plan has the last bot of a group join late, and the second reconnect.
func (p *player) plan(index, group int, duration time.Duration) {
	scale := 1.0
	if duration > 0 {
		scale = min(float64(duration)/float64(fullSchedule), 1)
	}
	scaled := func(d time.Duration) time.Duration { return time.Duration(float64(d) * scale) }
	p.away = scaled(away)
	if index > 0 && index == group-1 {
		p.dialAt = scaled(lateJoin)
	}
	if index == 1 {
		p.quitAt = scaled(dropOut)
	}
}

func (p *player) connected() bool {
	if p.client == nil {
		return false
	}
	connected, _ := p.client.Connected()
	return connected
}

// leave begins to quit for good.
func (p *player) leave() {
	if p.leaving = true; p.connected() {
		p.client.Quit()
	} else {
		p.finished = true
	}
}

// step runs one frame.
func (p *player) step(now time.Duration) error {
	if p.finished {
		return nil
	}
	p.dialer.Pump(now)
	if !p.connected() {
		if err := p.connect(now); err != nil || !p.connected() {
			return err
		}
	}
	if p.leaving || (p.quitAt > 0 && now >= p.quitAt) {
		p.quitAt = 0
		p.client.Quit()
	}
	p.client.Step(now, p.dialer.Offset, p.play)
	if connected, reason := p.client.Connected(); !connected {
		p.reason, p.dialAt = reason, now+max(p.away, away/10)
		// A bot comes back from anything but the end of the match. A person is told what happened.
		p.finished = p.leaving || reason == replica.Shutdown || p.input != nil
	}
	return nil
}

func (p *player) play() {
	if p.input != nil && p.client.Delta == 0 {
		p.game.DrawWalls()
	}
	p.game.Tick()
	p.game.Play(p.input)
}

func (p *player) connect(now time.Duration) error {
	if !p.dialing && now >= p.dialAt {
		p.dialing = true
		p.dialer.Dial(now)
	}
	session := p.dialer.Session
	switch {
	case !p.dialing:
		return nil
	case errors.Is(p.dialer.Err, link.ErrFull) && p.client != nil: // somebody took its place
		p.dialing, p.dialAt, p.finished = false, now+away, p.leaving
		return nil
	case session == nil:
		return p.dialer.Err
	case p.client == nil:
		rules, err := game.DecodeRules(p.dialer.Rules)
		if err != nil {
			return err
		}
		p.rules = rules
		p.client = replica.NewClient(session.Client, rules.Engine, p.report(replica.ClientID(session.Client), p.dialer.Ticket()))
		p.game = game.New(rules, &p.client.World, nil, rand.New(rand.NewPCG(p.seed, uint64(session.Client)<<32)))
	}
	p.dialing = false
	p.client.Connect(session)
	return nil
}
