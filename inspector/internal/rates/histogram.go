package rates

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Histogram counts lengths of time in buckets about 3% wide, so its size does
// not depend on how many there are. The zero Histogram is empty.
type Histogram struct {
	Buckets []Bucket // those in use, shortest first
	Count   int64

	longest time.Duration
	recent  int // the bucket last added to
}

// Bucket is the samples of nearly one length.
type Bucket struct {
	Count int64
	key   uint64
	sum   float64 // microseconds
}

// Seconds returns the mean of the bucket's samples, which is exact for events
// on a fixed schedule.
func (b Bucket) Seconds() float64 { return math.Round(b.sum/float64(b.Count)) / 1e6 }

// Add counts d. A negative d, from clocks slightly apart, counts as zero.
func (h *Histogram) Add(d time.Duration) {
	d = max(d, 0)
	micros := float64(d.Microseconds())
	key := math.Float64bits(micros) >> 47 // the exponent and five bits of the fraction
	if h.recent >= len(h.Buckets) || h.Buckets[h.recent].key != key {
		var found bool
		h.recent, found = slices.BinarySearchFunc(h.Buckets, key, func(b Bucket, key uint64) int { return cmp.Compare(b.key, key) })
		if !found {
			h.Buckets = slices.Insert(h.Buckets, h.recent, Bucket{key: key})
		}
	}
	h.Buckets[h.recent].Count++
	h.Buckets[h.recent].sum += micros
	h.Count++
	h.longest = max(h.longest, d)
}

// Percentile returns the seconds that share p of the samples do not exceed,
// or nothing if there are none. Percentile(1) is the exact maximum.
func (h *Histogram) Percentile(p float64) event.Opt[float64] {
	if h.Count == 0 {
		return event.Opt[float64]{}
	}
	rank := int64(math.Ceil(p * float64(h.Count)))
	for _, b := range h.Buckets {
		if rank -= b.Count; rank <= 0 && p < 1 {
			return event.Some(b.Seconds())
		}
	}
	return event.Some(float64(h.longest.Microseconds()) / 1e6)
}
