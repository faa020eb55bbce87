package link

// Writer packs values into bits, least significant first.
// The zero Writer is empty and ready to use.
type Writer struct {
	buf  []byte
	bits int
}

// Len returns the number of bits written.
func (w *Writer) Len() int { return w.bits }

// Bytes returns what was written, padded with zero bits. It is valid until the next Reset.
func (w *Writer) Bytes() []byte { return w.buf }

// Reset empties w and keeps its memory.
func (w *Writer) Reset() { w.buf, w.bits = w.buf[:0], 0 }

// Uint writes the low n bits of v.
func (w *Writer) Uint(v uint64, n int) {
	for n > 0 {
		used := w.bits & 7
		if used == 0 {
			w.buf = append(w.buf, 0)
		}
		take := min(8-used, n)
		w.buf[len(w.buf)-1] |= byte(v&(1<<take-1)) << used
		v >>= take
		n -= take
		w.bits += take
	}
}

// Bool writes one bit.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1, 1)
	} else {
		w.Uint(0, 1)
	}
}

// Uvarint writes v in groups of seven bits, each with a bit that says whether more follow.
func (w *Writer) Uvarint(v uint64) {
	for ; v >= 0x80; v >>= 7 {
		w.Uint(v|0x80, 8)
	}
	w.Uint(v, 8)
}

// Varint writes v so that small numbers of either sign are short.
func (w *Writer) Varint(v int64) { w.Uvarint(uint64(v<<1) ^ uint64(v>>63)) }

// MaxText is the length in bytes of the longest text a packet carries.
const MaxText = 255

// Text writes s, which must be no longer than [MaxText].
func (w *Writer) Text(s string) {
	w.Uint(uint64(len(s)), 8)
	for i := range len(s) {
		w.Uint(uint64(s[i]), 8)
	}
}

// Append writes all of other's bits.
func (w *Writer) Append(other *Writer) {
	for i, b := range other.buf {
		w.Uint(uint64(b), min(8, other.bits-8*i))
	}
}

// Reader unpacks what a [Writer] packed. Reading past the end gives zeros and
// makes it fail for good, so a decoder need only check once.
type Reader struct {
	buf    []byte
	pos    int
	failed bool
}

// NewReader returns a Reader of b.
func NewReader(b []byte) *Reader { return &Reader{buf: b} }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.failed = true }

// Failed reports whether the input was malformed.
func (r *Reader) Failed() bool { return r.failed }

// Done reports whether the input was well formed and only padding is left.
func (r *Reader) Done() bool { return !r.failed && len(r.buf)*8-r.pos < 8 }

// Uint reads n bits.
func (r *Reader) Uint(n int) uint64 {
	if r.failed || r.pos+n > len(r.buf)*8 {
		r.failed = true
		return 0
	}
	var v uint64
	for got := 0; got < n; {
		used := r.pos & 7
		take := min(8-used, n-got)
		v |= uint64(r.buf[r.pos>>3]>>used) & (1<<take - 1) << got
		got += take
		r.pos += take
	}
	return v
}

// Bool reads one bit.
func (r *Reader) Bool() bool { return r.Uint(1) == 1 }

// Uvarint reads what [Writer.Uvarint] wrote.
func (r *Reader) Uvarint() uint64 {
	var v uint64
	for shift := 0; shift < 64; shift += 7 {
		b := r.Uint(8)
		if v |= b & 0x7f << shift; b < 0x80 {
			return v
		}
	}
	r.failed = true
	return 0
}

// Varint reads what [Writer.Varint] wrote.
func (r *Reader) Varint() int64 {
	v := r.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// Text reads what [Writer.Text] wrote.
func (r *Reader) Text() string {
	var buf [MaxText]byte
	n := r.Uint(8)
	for i := range n {
		buf[i] = byte(r.Uint(8))
	}
	return string(buf[:n])
}
