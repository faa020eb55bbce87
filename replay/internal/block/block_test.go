package block

import (
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
)

const sample = `{"ev":"match","name":"n","meta":[1]}
{"ev":"set","actor":1,"prop":"p","path":["a",0],"value":{"x":1.5,"s":"t","l":[2,null]},"by":4}
{"ev":"set","actor":1,"prop":"p","path":["a",0],"value":{"x":2,"s":"t","l":[3,null]},"by":5}
{"ev":"apply","actor":1,"prop":"q","value":"text","seq":1,"of":2}
{"ev":"call","rpc":"r","id":1,"reliable":true,"args":0.33333334,"to":["a","b"]}
{"ev":"link","client":"a","rtt":0.05,"queue":3}
`

func sampleBlock(t testing.TB, repeats int) []byte {
	var c Encoder
	r := event.NewReader(strings.NewReader(strings.Repeat(sample, repeats)))
	for e := new(event.Event); r.Read(e) == nil; {
		c.Add(e, Stamp{Tick: int64(c.Len() / 4), Arrival: int64(c.Len())})
	}
	if c.Len() != 6*repeats {
		t.Fatal("the sample did not parse")
	}
	return new(Workspace).Encode(nil, &c)
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func drain(data []byte, filter Filter) (n int) {
	var d Decoder
	_ = d.Load(data, filter) // a failure leaves nothing to read
	var state event.State
	for ; d.Next() && n < 10000; n++ {
		e := d.Event()
		_ = e.String()
		state.Apply(e)
	}
	return n
}

// FuzzDecoder mutates the sections before they are compressed, where a
// mutation means something, as well as the block as it is stored.
func FuzzDecoder(f *testing.F) {
	for _, repeats := range []int{1, 5} {
		data := sampleBlock(f, repeats)
		r := &column.Reader{Data: data}
		events, numbers := r.Uint(), r.Uint()
		tables, _ := readSection(r).expand(nil)
		values, _ := readSection(r).expand(nil)
		f.Add(uint32(events), uint32(numbers), tables, values)
		f.Add(uint32(0), uint32(0), data, []byte{})
	}
	f.Fuzz(func(t *testing.T, events, numbers uint32, tables, values []byte) {
		data := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(events)), uint64(numbers))
		for _, data := range [][]byte{appendSection(appendSection(data, tables), values), tables} {
			limit := uint64(4 * (allowance + expansion*len(data)))
			if used := allocated(func() { _ = new(Decoder).Load(data, Filter{Kinds: AllKinds}) }); used > limit {
				t.Fatalf("%d bytes claimed %d", len(data), used)
			}
			drain(data, Filter{Kinds: AllKinds})
			drain(data, Filter{Kinds: AllKinds, Outcome: func(at Stamp) bool { return at.Tick < 5 }})
			drain(data, Filter{Kinds: AllKinds, NoValues: true})
			drain(data, Filter{Kinds: KindsOf(event.KindSet), Actors: []string{"1"}})
		}
	})
}

func TestALengthCannotClaimMuchMemory(t *testing.T) {
	var data []byte
	for _, n := range []uint64{MaxEvents, MaxSize / 8, MaxSize, 0, MaxSize, 0} {
		data = binary.AppendUvarint(data, n)
	}
	var err error
	if used := allocated(func() { err = new(Decoder).Load(data, Filter{Kinds: AllKinds}) }); err == nil || used > allowance {
		t.Fatalf("allocated %d bytes: %v", used, err)
	}
}

func TestABlockThatCompressesToNothingStillLoads(t *testing.T) {
	var c Encoder
	for range 200_000 {
		c.Add(&event.Event{Kind: event.KindCheck, Actor: "a"}, Stamp{Arrival: int64(c.Len())})
	}
	c.Add(&event.Event{Kind: event.KindMark, Text: strings.Repeat("a", 8<<20)}, Stamp{})
	if n := drain(new(Workspace).Encode(nil, &c), Filter{Kinds: KindsOf(event.KindMark)}); n != 1 {
		t.Fatalf("%d marks", n)
	}
}
