package doctor

import (
	"fmt"
	"time"

	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/text"
)

// burst finds n events within a window of time.
type burst struct {
	stamps  []match.Stamp // the latest, up to n
	counted int           // how many of them are already part of a burst
}

// add returns how many events this one adds to a burst, and when the latest n began.
func (b *burst) add(now match.Stamp, n int, window time.Duration) (int64, match.Stamp) {
	if len(b.stamps) == n {
		b.stamps, b.counted = append(b.stamps[:0], b.stamps[1:]...), max(b.counted-1, 0)
	}
	b.stamps = append(b.stamps, now)
	// Recorded times are rounded to the microsecond.
	if len(b.stamps) < n || now.Time-b.stamps[0].Time > window+time.Microsecond {
		return 0, now
	}
	added := n - b.counted
	b.counted = n
	return int64(added), b.stamps[0]
}

// inAll ends a sentence on a burst of n with the count of all such bursts, if that is more.
func (t *tally) inAll(n int64) string {
	if t.count <= n {
		return ""
	}
	return fmt.Sprintf(", and %s times in all such bursts", text.Count(t.count))
}

// byActor is a note on each of several things within one life of an actor.
type byActor[K comparable, T any] struct {
	notes match.Notes[match.Actor, map[K]*T]
}

// get returns nil if there is no such note.
func (b *byActor[K, T]) get(a *match.Actor, key K) *T {
	if notes := b.notes.Get(a.Key); notes != nil {
		return (*notes)[key]
	}
	return nil
}

func (b *byActor[K, T]) of(a *match.Actor, key K) *T {
	notes := b.notes.Of(a.Key)
	if *notes == nil {
		*notes = map[K]*T{}
	}
	if (*notes)[key] == nil {
		(*notes)[key] = new(T)
	}
	return (*notes)[key]
}

const (
	flapSize   = 6
	flapWindow = 5 * time.Second
)

// flap counts one flip of a's, as p saw it, and reports it if it is one of too many.
func (x exam) flap(flips *byActor[*match.Peer, burst], c *match.Change, p *match.Peer, what string, also *match.Peer) {
	a, now := c.Actor, x.Now
	if !a.Alive || now.Time <= a.Spawned.Time || !c.Peer.Aligned {
		return
	}
	added, began := flips.of(a, p).add(now, flapSize, flapWindow)
	if added == 0 {
		return
	}
	o := about(began, a, a.Class.Life, p)
	o.count, o.clients = added, []*match.Peer{also}
	o.describe = func(t *tally) (string, []string) {
		message := fmt.Sprintf("%s %s %d times in %s from tick %d%s.", t.label(), what, flapSize, text.Duration(now.Time-began.Time), t.at.Tick, t.inAll(flapSize))
		return message, []string{when(began, "the first flip"), when(now, "the sixth")}
	}
	x.report(o)
}
