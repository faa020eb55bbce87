package world

import (
	"time"

	"github.com/repscope/repscope/replay/event"
)

// Multicast is a multicast call, with the value that its handler wrote.
type Multicast struct {
	RPC   string
	Made  Stamp
	Value event.Value
}

// multicasts remembers the server's recent ones by id, in two generations.
type multicasts struct {
	young, old map[string]Multicast
	born       time.Duration
}

func (m *multicasts) add(e *event.Event, now Stamp) {
	if e.ID == "" || e.CallKind != "multicast" {
		return
	}
	if m.young == nil || now.Time-m.born > 2*linger {
		m.young, m.old, m.born = map[string]Multicast{}, m.young, now.Time
	}
	m.young[e.ID] = Multicast{RPC: e.RPC, Made: now}
}

// handlers are the last few calls to have run on a peer. Ids are unique only per
// caller, so a write's "by" names the latest of these with that id.
type handlers struct {
	calls [8]struct{ id, rpc string }
	next  int
}

func (h *handlers) add(e *event.Event) {
	if e.ID != "" {
		h.next = (h.next + 1) % len(h.calls)
		h.calls[h.next].id, h.calls[h.next].rpc = e.ID, e.RPC
	}
}

func (h *handlers) rpc(id string) string {
	for back := range h.calls {
		if c := h.calls[(h.next+len(h.calls)-back)%len(h.calls)]; c.id == id {
			return c.rpc
		}
	}
	return ""
}

// multicast returns the one whose handler made a peer's write, or nil.
func (w *World) multicast(p *Peer, by string, wrote event.Value) *Multicast {
	if by == "" {
		return nil
	}
	call, ok := w.multicasts.young[by]
	if !ok {
		call, ok = w.multicasts.old[by]
	}
	// With no exec to go by, the call must be recent enough to be the one running.
	if ran := p.handlers.rpc(by); !ok || ran != call.RPC && (ran != "" || w.Now.Time > call.Made.Time+p.Allowance(nil)) {
		return nil
	}
	return &Multicast{call.RPC, call.Made, wrote}
}
