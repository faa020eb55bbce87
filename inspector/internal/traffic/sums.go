package traffic

import (
	"cmp"
	"context"
	"slices"

	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/replay/event"
)

// Sums are any number of sums of the traffic in one pass. Each is filled in when
// the pass has run.
type Sums struct {
	*scanner
	pass *match.Pass
}

// Attach gathers the traffic that q selects. Sums by class or actor need actors.
func Attach(ctx context.Context, p *match.Pass, q Query, needActors bool) (*Sums, error) {
	s, err := newScanner(ctx, p.Reader, q, needActors)
	if err != nil {
		return nil, err
	}
	kinds, info := s.kinds(), p.Reader.Info()
	// Where only sizes are wanted, the packets have them.
	if s.roster == nil && !s.narrowed() && !slices.ContainsFunc(q.senders(info), func(peer string) bool {
		return locate.Reports(info, peer, event.KindSend) && !locate.Reports(info, peer, event.KindPacket)
	}) {
		kinds = kinds[:1]
	}
	p.OnDecode(s.step, kinds...)
	p.OnFinish(func() { p.Stop(s.finishAll()) })
	return &Sums{s, p}, nil
}

func (s *Sums) query(way Direction) Query {
	q := s.q
	q.Direction = way
	return q
}

func (s *Sums) visit(way Direction, visit func(*load)) {
	s.visits = append(s.visits, func(l *load) {
		if way == Both || way == l.Direction() {
			visit(l)
		}
	})
}

// Total adds up one direction by key, and keeps the rows that pass where.
func (s *Sums) Total(way Direction, key Key, where string) *Totals {
	t := newTally(key, s.q.Span.Start, -1)
	s.visit(way, t.add)
	s.pass.OnFinish(func() {
		t.close()
		_, rows, err := filter.Stages(where, ItemColumns(), Columns(key))
		s.pass.Stop(cmp.Or(err, t.complete(s.r, s.query(way), rows)))
	})
	return &t.Totals
}
