package column

import "encoding/binary"

// bitWriter packs bits into bytes, least significant first.
type bitWriter struct {
	out     []byte
	pending uint64
	count   uint // of pending bits, under 64
}

// write adds the low n bits of u, for n up to 64.
func (w *bitWriter) write(u uint64, n uint) {
	u &= 1<<n - 1
	w.pending |= u << w.count
	if w.count += n; w.count >= 64 {
		w.out = binary.LittleEndian.AppendUint64(w.out, w.pending)
		w.count -= 64
		w.pending = u >> (n - w.count)
	}
}

// unary adds n zeros and a one.
func (w *bitWriter) unary(n uint) {
	if n == 64 {
		w.write(0, 1)
		n--
	}
	w.write(1<<n, n+1)
}

func (w *bitWriter) finish() []byte {
	for ; w.count > 0; w.count -= min(w.count, 8) {
		w.out = append(w.out, byte(w.pending))
		w.pending >>= 8
	}
	return w.out
}

// windowBits is how many of peek's bits are always real.
const windowBits = 57

// peek returns the bits from a position on, with zeros past the end.
func peek(data []byte, position uint) uint64 {
	if at := position / 8; at+8 <= uint(len(data)) {
		return binary.LittleEndian.Uint64(data[at:]) >> (position % 8)
	}
	var tail [8]byte
	copy(tail[:], data[min(position/8, uint(len(data))):])
	return binary.LittleEndian.Uint64(tail[:]) >> (position % 8)
}
