package replica

import "github.com/repscope/repscope/server/internal/link"

// A packet's payload, with sizes in bits. An index takes as few as its list needs.
//
//	payload = [tick varint, from the server] (1 item)* 0
//	item    = kind 3, then by kind:
//	  update   actor, standing 2, (1 property-index value)* 0
//	  spawn    actor, standing 2, name, (1 property-index value)* 0
//	  call     actor, rpc-index, [order 10, if reliable], id varint, arguments
//	  destroy  actor, order 10, irrelevant 1
//	  close    reason-index
//	actor   = id varint, class-index
//
// Every item names its class, so a packet decodes whatever actors the receiver has.
type itemKind uint8

const (
	itemUpdate itemKind = iota
	itemSpawn
	itemCall
	itemDestroy
	itemClose
	itemKinds
)

// Reason says why a connection closed.
type Reason uint8

// The reasons.
const (
	Quit Reason = iota
	Timeout
	Validation
	Overflow
	Shutdown
	Replaced
	Flood
	reasons
)

func (r Reason) String() string {
	return [...]string{"quit", "timeout", "validation", "reliable-overflow", "shutdown", "replaced", "flood"}[r]
}

type item struct {
	kind       itemKind
	actor      ID
	class      *Class
	standing   standing
	name       string
	fields     []field
	call       call
	order      uint16
	irrelevant bool
	reason     Reason
}

type field struct {
	prop  *property
	value Value
	bits  int // set by encode
}

func (it *item) reliable() bool {
	return it.kind == itemDestroy || (it.kind == itemCall && it.call.rpc.reliable)
}

func (it *item) encode(w *link.Writer, classes int) {
	w.Bool(true)
	w.Uint(uint64(it.kind), indexBits(int(itemKinds)))
	if it.kind == itemClose {
		w.Uint(uint64(it.reason), indexBits(int(reasons)))
		return
	}
	w.Uvarint(uint64(it.actor))
	w.Uint(uint64(it.class.index), indexBits(classes))
	switch it.kind {
	case itemUpdate, itemSpawn:
		w.Bool(it.standing.owned)
		w.Bool(it.standing.autonomous)
		if it.kind == itemSpawn {
			w.Text(it.name)
		}
		for i := range it.fields {
			f, start := &it.fields[i], w.Len()
			w.Bool(true)
			w.Uint(uint64(f.prop.index), indexBits(len(it.class.props)))
			f.prop.codec.write(w, f.value)
			f.bits = w.Len() - start
		}
		w.Bool(false)
	case itemCall:
		rpc := it.call.rpc
		w.Uint(uint64(rpc.index), indexBits(len(it.class.rpcs)))
		if rpc.reliable {
			w.Uint(uint64(it.order), orderBits)
		}
		w.Uvarint(it.call.id)
		for i := range rpc.params {
			rpc.params[i].codec.write(w, it.call.args[i])
		}
	case itemDestroy:
		w.Uint(uint64(it.order), orderBits)
		w.Bool(it.irrelevant)
	}
}

// contents is a decoded packet. Its items and their fields last until the next decode.
type contents struct {
	tick   int64
	items  []item
	fields []field
}

// decode reads a whole payload before any of it is acted on, and reports
// whether it is well formed and holds only what its sender may send.
func (c *contents) decode(payload []byte, classes []*Class, fromServer bool) bool {
	r := link.NewReader(payload)
	c.items, c.fields = c.items[:0], c.fields[:0]
	if fromServer {
		c.tick = int64(r.Uvarint())
	}
	for r.Bool() {
		it := item{kind: itemKind(readIndex(r, int(itemKinds)))}
		if it.kind == itemClose {
			it.reason = Reason(readIndex(r, int(reasons)))
		} else {
			it.actor, it.class = readID(r), classes[readIndex(r, len(classes))]
			if it.actor == 0 || (!fromServer && it.kind != itemCall) {
				return false
			}
			c.decodeBody(r, &it)
		}
		if r.Failed() || (it.kind == itemCall && (it.call.rpc.kind == kindServer) == fromServer) {
			return false
		}
		c.items = append(c.items, it)
	}
	return r.Done()
}

func (c *contents) decodeBody(r *link.Reader, it *item) {
	switch it.kind {
	case itemUpdate, itemSpawn:
		it.standing = standing{owned: r.Bool(), autonomous: r.Bool()}
		if it.kind == itemSpawn {
			it.name = r.Text()
		}
		start := len(c.fields)
		for r.Bool() {
			p := it.class.props[readIndex(r, len(it.class.props))]
			c.fields = append(c.fields, field{prop: p, value: p.codec.read(r)})
		}
		it.fields = c.fields[start:]
	case itemCall:
		i := readIndex(r, len(it.class.rpcs))
		if r.Failed() {
			return
		}
		rpc := it.class.rpcs[i]
		if rpc.reliable {
			it.order = uint16(r.Uint(orderBits))
		}
		it.call = call{rpc: rpc, id: r.Uvarint(), args: make(Args, len(rpc.params))}
		for i := range rpc.params {
			it.call.args[i] = rpc.params[i].codec.read(r)
		}
	case itemDestroy:
		it.order, it.irrelevant = uint16(r.Uint(orderBits)), r.Bool()
	}
}
