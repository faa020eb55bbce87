package block

import (
	"hash/crc32"
	"sync"

	"github.com/repscope/repscope/replay/internal/column"
)

// scratch is what a Decoder needs only while it loads. Decoders take turns with
// one, so its memory stays in the processor's cache.
type scratch struct {
	numbers    []column.Number // each slot's rows
	indexes    []int32
	room       int // numbers that may still be decoded
	coder      column.Coder
	model      orderModel
	successors []successor
	ints       []uint64
	recent     [1024]string
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// maxInterned bounds the names that outlive their blocks in a scratch.
const maxInterned = 128

// intern returns a name's text. Blocks that have one name mostly get one string,
// which is then compared by its address.
func (s *scratch) intern(n *name) string {
	if len(n.text) != len(n.raw) && len(n.raw) <= maxInterned {
		known := &s.recent[crc32.ChecksumIEEE(n.raw)%uint32(len(s.recent))]
		if *known != string(n.raw) {
			*known = string(n.raw)
		}
		n.text = *known
	}
	return n.string()
}
