package block

import (
	"hash/crc32"

	"github.com/repscope/repscope/replay/internal/column"
)

// Scratch is what a Decoder needs only while it loads. Decoders that take turns with
// one keep its memory in the processor's cache, and share their names.
type Scratch struct {
	numbers    []column.Number // each slot's rows
	indexes    []int32
	room       int // numbers that may still be decoded
	coder      column.Coder
	model      orderModel
	successors []successor
	ints       []uint64
	recent     [1024]string
}

// maxInterned bounds the names that outlive their blocks in a Scratch.
const maxInterned = 128

// intern returns a name's text. Blocks that have one name mostly get one string,
// which is then compared by its address.
func (s *Scratch) intern(n *name) string {
	if len(n.text) != len(n.raw) && len(n.raw) <= maxInterned {
		known := &s.recent[crc32.ChecksumIEEE(n.raw)%uint32(len(s.recent))]
		if *known != string(n.raw) {
			*known = string(n.raw)
		}
		n.text = *known
	}
	return n.string()
}
