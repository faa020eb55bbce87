package traffic

import (
	"context"
	"time"

	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Connected returns how long each client was connected within span. One whose
// first news is not a join was there from the start.
func Connected(ctx context.Context, r *replay.Reader, span locate.Span) (map[string]time.Duration, error) {
	since, connected, seen := map[string]time.Duration{}, map[string]time.Duration{}, map[string]bool{}
	for _, id := range r.Info().Clients {
		since[id] = span.Start
	}
	query := replay.Query{Peers: []string{event.Server}, Kinds: []event.Kind{event.KindJoin, event.KindLeave}}
	for e, err := range r.Events(ctx, query) {
		if err != nil {
			return nil, err
		}
		now := min(max(e.Time, span.Start), span.End)
		start, present := since[e.Client]
		if e.Kind == event.KindJoin && (!present || !seen[e.Client]) {
			since[e.Client] = now
		} else if e.Kind == event.KindLeave && present {
			connected[e.Client] += now - start
			delete(since, e.Client)
		}
		seen[e.Client] = true
	}
	for id, start := range since {
		connected[id] += span.End - start
	}
	return connected, nil
}
