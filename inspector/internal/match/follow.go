package match

import (
	"context"
	"slices"
	"time"

	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// maxLag is how far a peer's lines may trail the others' before a pass that follows
// a recording goes on without them.
const maxLag = 5 * time.Second

// Follow reads on through a recording that is still being written, as far as every
// peer has got. When it has grown, call Refresh and then Follow again, or Run for the last time.
func (p *Pass) Follow(ctx context.Context) error {
	until := p.followed.LastTick
	for _, peer := range p.followed.Peers {
		if peer.End >= p.followed.End-maxLag {
			until = min(until, peer.LastTick)
		}
	}
	if until <= p.followed.FirstTick || p.query.From.OK && until <= p.query.From.V {
		return nil
	}
	err := p.read(ctx, event.Some(until-1))
	p.query.From, p.tick = event.Some(until), event.Some(until-1)
	return err
}

// Outdated reports whether the recording has grown in a way that bears on what was
// already followed, so that a new pass might judge it differently: a peer has begun to
// report another kind of event, or has spoken again after it was given up.
func (p *Pass) Outdated() bool { return p.outdated }

// Refresh takes in what the reader's summary now says.
func (p *Pass) Refresh(ctx context.Context) error {
	before, period := p.followed, p.Period
	p.followed = p.Reader.Info()
	p.survey(p.Reader)
	if !p.query.From.OK {
		return nil
	}
	p.outdated = p.outdated || period != p.Period
	for _, now := range p.followed.Peers {
		was := replay.Peer{LastTick: before.FirstTick, Clock: now.Clock}
		if i := slices.IndexFunc(before.Peers, func(old replay.Peer) bool { return old.ID == now.ID }); i >= 0 {
			was = before.Peers[i]
		}
		peer := p.Peer(now.ID)
		known := peer.Heard != Never || peer.Present
		p.outdated = p.outdated || known && (len(now.Kinds) != len(was.Kinds) || now.Clock.Method != was.Clock.Method)
		if was.LastTick >= p.query.From.V || now.LastTick == was.LastTick {
			continue
		}
		p.outdated = p.outdated || known
		// Lines that came for ticks already read are a gap to this pass.
		late := replay.Query{From: event.Some(was.LastTick + 1), To: event.Some(p.query.From.V - 1), Peers: []string{now.ID}, NoValues: true}
		for _, err := range p.Reader.Events(ctx, late) {
			if err != nil {
				return err
			}
			p.take(peer, &event.Event{Kind: event.KindGap, Peer: now.ID, Tick: p.Now.Tick, Time: p.Now.Time}, &leaf.Gist{})
			p.outdated = true
			break
		}
	}
	return nil
}
