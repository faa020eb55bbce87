package replay

import (
	"github.com/repscope/repscope/replay/internal/block"
	"github.com/repscope/repscope/replay/internal/column"
)

// heading describes a chunk: a run of one peer's events. It is a record of its
// own, for seeking, and also opens the record of the events.
type heading struct {
	peer        string
	index       int64 // of its first event, among the peer's
	count       int64
	first, last block.Stamp
	kinds       block.Kinds
	keyframe    uint32 // the latest chunk, up to this one, that has a keyframe; chunk 0 needs none
	hasLives    bool
}

func (h *heading) append(b []byte) []byte {
	b = appendInts(column.AppendBytes(b, h.peer), h.index, h.count, h.first.Tick, h.first.Micros, h.first.Arrival,
		h.last.Tick, h.last.Micros, int64(h.kinds), int64(h.keyframe))
	return appendBool(b, h.hasLives)
}

// readHeading returns the heading that starts a payload, and the rest.
func readHeading(payload []byte) (h heading, rest []byte, err error) {
	r := &column.Reader{Data: payload}
	h = heading{peer: string(r.Bytes()), index: r.Int(), count: r.Int(),
		first: block.Stamp{Tick: r.Int(), Micros: r.Int(), Arrival: r.Int()},
		last:  block.Stamp{Tick: r.Int(), Micros: r.Int()},
		kinds: block.Kinds(r.Int()), keyframe: uint32(r.Int()), hasLives: r.Byte() != 0}
	return h, r.Data, r.Err()
}
