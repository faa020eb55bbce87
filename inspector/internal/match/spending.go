package match

import (
	"cmp"
	"slices"
	"time"
)

// spending is what the last second or two of a client's packets went on.
type spending struct {
	this, last second
}

type second struct {
	start, latest time.Duration
	moments       int64   // at which something was sent
	total         int64   // of the packets
	bits          []int64 // by Member
}

func (s *spending) at(now time.Duration) *second {
	if s.this.moments == 0 || now >= s.this.start+time.Second {
		s.last, s.this = s.this, second{start: now, latest: now, moments: 1, bits: s.last.bits}
		clear(s.this.bits)
		if now >= s.last.start+2*time.Second {
			s.last.moments = 0
		}
	} else if now > s.this.latest {
		s.this.latest, s.this.moments = now, s.this.moments+1
	}
	return &s.this
}

func (s *State) spend(to *Peer, m *Member, bits int64) {
	if k := to.Down.latest; k != nil && bits > k.largest {
		k.Largest, k.largest = m, bits
	}
	b := to.spending.at(s.Now.Time)
	if len(b.bits) <= m.Index {
		b.bits = append(b.bits, make([]int64, m.Index+1-len(b.bits))...)
	}
	b.bits[m.Index] += bits
}

// Spender is the class that took most of a client's bits, in the last second or two.
type Spender struct {
	Item  *Member   // the class's costliest property or RPC; nil if sizes are not reported
	Items []*Member // the three costliest of any class
	Share float64   // the class's, of all items' bits
	Rate  float64   // bits a second, of everything sent
	Limit float64   // the connection's budget; zero if not reported
}

// Spender returns what the packets to p have lately been spent on.
func (s *State) Spender(p *Peer) Spender {
	byClass, byMember := map[*Class]int64{}, make([]int64, len(s.members))
	var items, packets, moments int64
	start := s.Now.Time
	for _, b := range [...]*second{&p.spending.this, &p.spending.last} {
		if b.moments == 0 || b.start < s.Now.Time-p.Allowance(nil)-2*time.Second {
			continue
		}
		start, packets, moments = min(start, b.start), packets+b.total, moments+b.moments
		for i, bits := range b.bits {
			if bits > 0 {
				byClass[s.members[i].Class] += bits
				byMember[i] += bits
				items += bits
			}
		}
	}
	lasted := max(s.Now.Time-start, time.Second)
	if moments > 1 { // the latest packet pays for the time until the next is due
		lasted = max(lasted, (p.spending.this.latest-start)*time.Duration(moments)/time.Duration(moments-1))
	}
	top := Spender{Limit: p.Budget.V, Rate: float64(max(items, packets)) / lasted.Seconds()}
	best := []int64{0, 0}
	for i, bits := range byMember {
		if bits == 0 {
			continue
		}
		top.Items = append(top.Items, s.members[i])
		if rank := []int64{byClass[s.members[i].Class], bits}; slices.Compare(rank, best) > 0 {
			top.Item, top.Share, best = s.members[i], float64(rank[0])/float64(items), rank
		}
	}
	slices.SortStableFunc(top.Items, func(a, b *Member) int { return cmp.Compare(byMember[b.Index], byMember[a.Index]) })
	top.Items = top.Items[:min(len(top.Items), 3)]
	return top
}
