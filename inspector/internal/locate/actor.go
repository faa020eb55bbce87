package locate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Actor reads an A: an id, a name, or either with "#2" for one life. It returns
// the lives meant, in spawn order, which all have one id. An actor that the
// server never had is looked for on the clients.
func Actor(r *replay.Reader, a string) ([]replay.Life, error) {
	peers := []string{event.Server}
	for _, p := range r.Info().Peers {
		if p.ID != event.Server {
			peers = append(peers, p.ID)
		}
	}
	for _, peer := range peers {
		lives, err := r.Lives(peer)
		if err != nil {
			return nil, err
		}
		if found, err := among(lives, a); err != nil || len(found) > 0 {
			return found, err
		}
	}
	return nil, fmt.Errorf("unknown actor %q: give an id or a name that 'repscope actors' lists", a)
}

// Choice is the lives of one id that an A names. The zero Choice is every actor.
type Choice struct {
	ID    string
	Lives []replay.Life
	all   []replay.Life // of the id, on the server
}

// Choose is [Actor] for an A that may be empty.
func Choose(r *replay.Reader, a string) (Choice, error) {
	if a == "" {
		return Choice{}, nil
	}
	lives, err := Actor(r, a)
	if err != nil {
		return Choice{}, err
	}
	all, err := r.Lives(event.Server)
	return Choice{lives[0].Actor, lives, slices.DeleteFunc(all, func(l replay.Life) bool { return l.Actor != lives[0].Actor })}, err
}

// During reports whether a tick is in one of the lives, or in the time after it
// before the id is used again.
func (c Choice) During(tick int64) bool {
	for _, l := range slices.Backward(c.all) {
		if l.Spawned <= tick {
			return slices.Contains(c.Lives, l)
		}
	}
	return len(c.all) == 0 || c.Lives[0].Number == 1
}

// among returns nothing, and no error, if a is unknown.
func among(lives []replay.Life, a string) ([]replay.Life, error) {
	found := called(lives, a)
	if cut := strings.LastIndexByte(a, '#'); len(found) == 0 && cut > 0 {
		number, err := strconv.Atoi(a[cut+1:])
		if found = called(lives, a[:cut]); err != nil || len(found) == 0 {
			return nil, nil
		}
		last := found[len(found)-1].Number
		if found = slices.DeleteFunc(found, func(l replay.Life) bool { return l.Number != number }); len(found) == 0 {
			return nil, fmt.Errorf("unknown actor %q: the last life of %s is #%d", a, a[:cut], last)
		}
	}
	if slices.ContainsFunc(found, func(l replay.Life) bool { return l.Actor != found[0].Actor }) {
		labels := make([]string, len(found))
		for i, l := range found {
			labels[i] = l.Actor + "#" + strconv.Itoa(l.Number)
		}
		return nil, fmt.Errorf("several actors are named %q: choose among %s", a, text.List(labels, namesListed))
	}
	return found, nil
}

// called returns the lives with this id, or else those with this name.
func called(lives []replay.Life, a string) []replay.Life {
	var byID, byName []replay.Life
	for _, l := range lives {
		if l.Actor == a {
			byID = append(byID, l)
		} else if l.Name == a && a != "" {
			byName = append(byName, l)
		}
	}
	if len(byID) > 0 {
		return byID
	}
	return byName
}

// CompareIDs orders ids as people count: 2 before 10, and numbers before words.
func CompareIDs(a, b string) int {
	x, integerA := integerID(a)
	y, integerB := integerID(b)
	switch {
	case integerA && integerB:
		return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
	case integerA:
		return -1
	case integerB:
		return 1
	}
	return strings.Compare(a, b)
}

func integerID(id string) (int64, bool) {
	if id == "" || id[0] > '9' { // a failed parse allocates, and this is called to sort
		return 0, false
	}
	n, err := strconv.ParseInt(id, 10, 64)
	return n, err == nil
}
