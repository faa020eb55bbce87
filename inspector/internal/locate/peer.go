package locate

import (
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

const namesListed = 8

// Client checks that id is one of the recording's clients. An empty id, which
// selects them all, passes.
func Client(r *replay.Reader, id string) error {
	clients := r.Info().Clients
	switch {
	case id == "" || slices.Contains(clients, id):
		return nil
	case len(clients) == 0:
		return fmt.Errorf("unknown client %q: the recording has no clients", id)
	}
	return fmt.Errorf("unknown client %q: the recording has %s", id, text.List(clients, namesListed))
}

// Peer checks that id is the server, a client, or empty.
func Peer(r *replay.Reader, id string) error {
	peers := append([]string{event.Server}, r.Info().Clients...)
	if id == "" || slices.Contains(peers, id) {
		return nil
	}
	return fmt.Errorf("unknown peer %q: the recording has %s", id, text.List(peers, namesListed))
}

// Reports says whether peer recorded any event of these kinds.
func Reports(info replay.Info, peer string, kinds ...event.Kind) bool {
	for _, p := range info.Peers {
		if p.ID == peer {
			return slices.ContainsFunc(kinds, func(k event.Kind) bool { return p.Kinds[k] > 0 })
		}
	}
	return false
}

// ClientsReporting returns the clients that recorded any event of these kinds.
func ClientsReporting(info replay.Info, kinds ...event.Kind) []string {
	var clients []string
	for _, p := range info.Peers {
		if p.ID != event.Server && Reports(info, p.ID, kinds...) {
			clients = append(clients, p.ID)
		}
	}
	return clients
}
