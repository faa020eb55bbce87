package block

import (
	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/replay/internal/column"
)

// openEnvelopes gathers the envelopes of a block's events: a column for each
// field, in which a peer is its number among the block's first names.
type openEnvelopes struct {
	columns [envelopeCount][]uint64
	peers   []string
	numbers map[string]uint64 // of the peers
}

func (o *openEnvelopes) reset() {
	for i := range o.columns {
		o.columns[i] = o.columns[i][:0]
	}
	o.peers = o.peers[:0]
	clear(o.numbers)
}

func (o *openEnvelopes) latest(field int) uint64 { return o.columns[field][len(o.columns[field])-1] }

// add takes the fields in mask from e. If one has changed, all get a new value.
func (o *openEnvelopes) add(e *event.Event, mask uint64) (flag int32) {
	if mask == 0 {
		return 0
	}
	values := [envelopeCount]uint64{envelopeSeq: uint64(e.Seq.V), envelopeOf: uint64(e.Of.V)}
	if mask&hasTo != 0 {
		values[envelopeTo] = o.peer(envelopeTo, e.To)
	}
	if mask&hasFrom != 0 {
		values[envelopeFrom] = o.peer(envelopeFrom, e.From)
	}
	for field, bit := range envelopeBits {
		if mask&bit != 0 && (len(o.columns[field]) == 0 || o.latest(field) != values[field]) {
			flag = newEnvelope
		}
	}
	for field, bit := range envelopeBits {
		if mask&bit != 0 && flag != 0 {
			o.columns[field] = append(o.columns[field], values[field])
		}
	}
	return flag
}

func (o *openEnvelopes) peer(field int, id string) uint64 {
	if len(o.columns[field]) > 0 && o.peers[o.latest(field)] == id {
		return o.latest(field)
	}
	n, known := o.numbers[id]
	if !known {
		if o.numbers == nil {
			o.numbers = map[string]uint64{}
		}
		n = uint64(len(o.peers))
		o.numbers[id], o.peers = n, append(o.peers, id)
	}
	return n
}

// envelopes are a loaded block's. Each column starts with a zero that no event
// should get, so that no order can reach outside it.
type envelopes struct {
	columns [envelopeCount][]uint64
	at      [envelopeCount]int
}

func (d *Decoder) readEnvelopes(r *column.Reader) bool {
	for field := range envelopeCount {
		count := r.Count(len(d.order))
		values := resize(d.envelopes.columns[field], 1+count)
		values[0] = 0
		d.coder.Ints(r, values[1:])
		d.envelopes.columns[field] = values
		if field > envelopeFrom {
			continue
		}
		for _, peer := range values {
			if peer > 0 && peer >= uint64(len(d.names)) {
				return false
			}
			d.intern(&d.names[peer])
		}
	}
	return r.Err() == nil
}

// advance moves the fields in mask on to their next values.
func (v *envelopes) advance(mask uint64) {
	for field, bit := range &envelopeBits {
		if mask&bit != 0 && v.at[field]+1 < len(v.columns[field]) {
			v.at[field]++
		}
	}
}

func (v *envelopes) value(field int) uint64 { return v.columns[field][v.at[field]] }

func (d *Decoder) fillEnvelope(mask uint64) {
	e, v := &d.event, &d.envelopes
	if mask&hasTo != 0 {
		e.To = d.names[v.value(envelopeTo)].string()
	}
	if mask&hasFrom != 0 {
		e.From = d.names[v.value(envelopeFrom)].string()
	}
	if mask&hasSeq != 0 {
		e.Seq = event.Some(int64(v.value(envelopeSeq)))
	}
	if mask&hasOf != 0 {
		e.Of = event.Some(int64(v.value(envelopeOf)))
	}
}
