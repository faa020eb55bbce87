package replica

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repscope/repscope/server/internal/link"
	"github.com/repscope/repscope/server/internal/space"
)

// storm plays random writes, calls, spawns, destroys and changes of owner,
// relevancy and dormancy over a random network, then lets it all settle.
func storm(t *testing.T, seed uint64, clients, ticks int) *rig {
	random := rand.New(rand.NewPCG(seed, 1))
	r := newRig(t, setup{clients: clients, seed: seed,
		network: link.Network{
			Lag: time.Duration(random.IntN(200)) * time.Millisecond, Jitter: time.Duration(random.IntN(80)) * time.Millisecond,
			Loss: random.Float64() * 0.3, Dup: random.Float64() * 0.2, Reorder: random.Float64() * 0.2},
		settings: func(s *Settings) { s.RelevantTimeout, s.Budget = 0.2, []float64{2500, 100_000}[seed%2] },
		declare:  func(k *kit) { k.thing.UpdateHz = []float64{100, 10, 2}[seed%3] }})
	r.quiet = true

	// Each client owns a mailbox for good. Calls on it are numbered, and must arrive as 0, 1, 2…
	var things []*Actor
	mailboxes, down, up := make([]*Actor, clients), make([]int, clients), make([]int, clients)
	r.tick(func() {
		for i, p := range r.peers {
			mailboxes[i] = r.srv.Spawn(r.thing, "", func(a *Actor) { a.SetOwner(p.pawnActor) })
		}
	})
	for i, p := range r.peers {
		p.play = func() {
			if p.has(mailboxes[i]) && random.IntN(2) == 0 {
				p.say([]*RPC{p.toServer, p.partServer}[random.IntN(2)], mailboxes[i], fmt.Sprint("up", i, " ", up[i]))
				up[i]++
			}
		}
	}
	multicasts := 0
	change := func() {
		if len(things) < 8 {
			things = append(things, r.srv.Spawn(r.thing, "", nil))
		}
		i, c := random.IntN(len(things)), random.IntN(clients)
		switch a := things[i]; random.IntN(12) {
		case 0:
			r.srv.Destroy(a)
			things = slices.Delete(things, i, i+1)
		case 1:
			a.FlushDormancy()
			r.position.Set(a, space.Vec{X: float64(random.IntN(2) * 20_000)})
		case 2:
			a.FlushDormancy()
			a.SetOwner([]*Actor{nil, r.peers[c].pawnActor}[random.IntN(2)])
		case 3:
			a.SetDormant(random.IntN(2) == 0)
		case 4:
			multicasts++
			r.say(r.toAll, a, fmt.Sprint("all", a.id, " ", multicasts))
		case 5, 6, 7:
			r.say([]*RPC{r.toClient, r.partClient}[random.IntN(2)], mailboxes[c], fmt.Sprint("down ", down[c]))
			down[c]++
		default:
			a.FlushDormancy()
			[]*Prop[int]{r.x, r.y}[random.IntN(2)].Set(a, random.IntN(3))
		}
	}
	for range ticks {
		r.tick(func() { change(); change() })
	}
	for _, p := range r.peers {
		p.play = func() {}
	}
	r.run(600)

	for i, p := range r.peers {
		checkCopies(t, r, p)
		checkCalls(t, p.saw, "down", down[i])
		checkCalls(t, r.saw, fmt.Sprint("up", i), up[i])
	}
	return r
}

func checkCopies(t *testing.T, r *rig, p *peer) {
	conn := p.pawnActor.connection
	if conn == nil {
		t.Fatalf("%s was disconnected", p.peer)
	}
	for _, copied := range p.Actors() {
		if a := r.Find(copied.id); a == nil || (!conn.relevant(a) && !a.asleep) {
			t.Errorf("%s keeps %s", p.peer, copied.Name)
		} else if a.Class == r.thing && (!slices.Equal(a.values, copied.values) || copied.Owned() != (a.connection == conn)) {
			t.Errorf("%s has %s as %v; the server has %v", p.peer, a.Name, copied.values, a.values)
		}
	}
	for _, a := range r.Actors() {
		if conn.relevant(a) && !p.has(a) {
			t.Errorf("%s lacks %s", p.peer, a.Name)
		}
	}
}

// checkCalls wants all the calls of one series, and of every series none repeated or out of order.
func checkCalls(t *testing.T, saw []string, series string, made int) {
	next, ran := map[string]int{}, 0
	for _, word := range saw {
		name, number, isCall := strings.Cut(word, " ")
		var n int
		if _, _ = fmt.Sscan(number, &n); isCall && n < next[name] {
			t.Fatalf("%q ran after number %d", word, next[name]-1)
		}
		if next[name] = n + 1; name == series {
			ran++
		}
	}
	want(t, "calls of "+series, ran, made)
}

func TestConvergence(t *testing.T) {
	seeds := uint64(60)
	if testing.Short() {
		seeds = 6
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { storm(t, seed, 3, 400) })
	}
}

func TestConvergenceAcrossWrapAround(t *testing.T) {
	if testing.Short() {
		t.Skip("plays 70,000 ticks")
	}
	r := storm(t, 1, 1, 70_000)
	if p := r.peers[0]; p.session.NextSeq() < 1<<16 || len(r.saw) < 2<<orderBits {
		t.Errorf("%d packets and %d calls did not wrap their numbers", p.session.NextSeq(), len(r.saw))
	}
}
