package replica

import (
	"bytes"
	"testing"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server/internal/link"
)

func encode(items []item, classes int, fromServer bool) []byte {
	var w link.Writer
	if fromServer {
		w.Uvarint(7)
	}
	for i := range items {
		items[i].encode(&w, classes)
	}
	w.Bool(false)
	return w.Bytes()
}

func TestRecordedBitsAreThoseOnTheWire(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	a := r.spawn(nil)
	r.sizes = nil
	r.tick(func() {
		r.x.Set(a, 1000)
		r.say(r.toAll, a, "hi")
	})
	var bits []int64
	for _, e := range r.find(event.Event{Kind: event.KindSend}) {
		bits = append(bits, e.Bits.V)
	}
	const head = 1 + 3 + 8 + 2 // more, kind, actor, class
	const call, prop = head + 3 + orderBits + 8 + 3*8, 1 + 3 + 16
	want(t, "items", bits, []int64{call, prop})
	size := link.Overhead + (8+call+head+2+prop+1+1+7)/8 // tick, call, update, end, padding
	want(t, "datagram", r.sizes, []int{size})
	want(t, "packet", r.find(event.Event{Kind: event.KindPacket, Peer: "server"})[0].Bits.V, int64(8*size))
}

func TestClientMaySendOnlyServerCalls(t *testing.T) {
	r := newRig(t, setup{clients: 1})
	p := r.peers[0]
	a := r.spawn(p.pawnActor)
	forged := []item{
		{kind: itemUpdate, fields: []field{{prop: &r.x.property, value: Value{x: 5}}}},
		{kind: itemSpawn}, {kind: itemDestroy},
		{kind: itemCall, call: call{rpc: r.toAll, args: make(Args, 1)}},
	}
	for _, it := range forged {
		it.actor, it.class = a.id, r.thing
		p.session.Send(r.now, encode([]item{it}, len(r.classes), false))
		p.client.end.inFlight = append(p.client.end.inFlight, nil)
	}
	r.tick(func() {})
	want(t, "drops", r.gate.Drops, link.Drops{Malformed: int64(len(forged))})
	want(t, "effects", []any{r.x.Get(a), a.Gone(), len(r.saw)}, []any{0, false, 0})
}

// FuzzPacket gives a payload, as if authentic, to a running server and to a running client.
func FuzzPacket(f *testing.F) {
	k := newRig(f, setup{})
	for _, it := range []item{
		{kind: itemCall, actor: 3, class: k.thing, call: call{rpc: k.toServer, args: Args{{text: "word"}}}},
		{kind: itemCall, actor: 2, class: k.pawn, call: call{rpc: k.movement.move, args: make(Args, 6)}},
		{kind: itemCall, actor: 2, class: k.pawn, call: call{rpc: k.movement.adjust, args: make(Args, 2)}},
		{kind: itemSpawn, actor: 9, class: k.thing, name: "new", fields: []field{{prop: &k.thing.Owner.property, value: Value{x: 8}}}},
		{kind: itemUpdate, actor: 3, class: k.thing, fields: []field{{prop: &k.position.property}}},
		{kind: itemDestroy, actor: 3, class: k.thing}, {kind: itemClose},
	} {
		f.Add(encode([]item{it}, len(k.classes), false))
		f.Add(encode([]item{it, it}, len(k.classes), true))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		r := newRig(t, setup{clients: 1})
		p := r.peers[0]
		r.spawn(p.pawnActor)
		for _, fromServer := range []bool{false, true} {
			var first, second contents
			if !first.decode(payload, r.classes, fromServer) {
				continue
			}
			again := encode(first.items, len(r.classes), fromServer)
			if !second.decode(again, r.classes, fromServer) || !bytes.Equal(again, encode(second.items, len(r.classes), fromServer)) {
				t.Fatalf("%x decodes to items that do not survive encoding", payload)
			}
		}
		for _, end := range []*endpoint{p.client.end, &r.srv.connections[0].endpoint} {
			end.session.Send(r.now, payload)
			end.inFlight = append(end.inFlight, nil)
		}
		r.run(3) // the rig validates every event
	})
}
