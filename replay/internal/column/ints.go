package column

import (
	"encoding/binary"
	"math/bits"
)

// A predictor guesses each integer from those before it. It fills the low two
// bits of a column's first byte.
const (
	constant = iota // all equal the first; no residuals follow
	level           // the first value
	step            // the previous value
	slope           // the previous value plus the previous step
)

// appendDense writes a column with a residual for every integer.
func appendDense(b []byte, mode byte, values []uint64) []byte {
	predictor, _ := choosePredictor(values)
	return appendResiduals(b, mode, predictor, values)
}

func appendResiduals(b []byte, mode, predictor byte, values []uint64) []byte {
	b = binary.AppendUvarint(append(b, mode|predictor), zigzag(values[0]))
	if predictor == constant {
		return b
	}
	out := bitWriter{out: b}
	keepValue, keepStep := masks(predictor)
	base, stride, width := values[0], uint64(0), adaptiveWidth(0)
	for i, v := range values[1:] {
		u := zigzag(v - base - stride)
		stride, base = (v-base)&keepStep, base+(v-base)&keepValue
		if i == 0 {
			width = firstWidth(u)
			out.out = binary.AppendUvarint(out.out, u)
			continue
		}
		k := width.bits()
		extra := uint(bits.Len64(u >> k))
		n := k + max(extra, 1) - 1 // the top bit is implied
		if extra+1+n <= 64 {
			out.write((u<<1|1)<<extra, extra+1+n)
		} else {
			out.unary(extra)
			out.write(u, n)
		}
		width.update(u)
	}
	return out.finish()
}

func (r *Reader) residuals(mode byte, values []uint64) {
	values[0] = unzigzag(r.Uint())
	if mode&3 == constant || len(values) == 1 {
		for i := range values {
			values[i] = values[0]
		}
		return
	}
	values[1] = r.Uint()
	position := readCodes(r.Data, values[2:], firstWidth(values[1]))
	if used := (position + 7) / 8; used > uint(len(r.Data)) {
		r.Fail()
	} else {
		r.Data = r.Data[used:]
	}
	keepValue, keepStep := masks(mode & 3)
	base, stride, rest := values[0], uint64(0), values[1:]
	for i, u := range rest {
		step := stride + unzigzag(u)
		rest[i], stride, base = base+step, step&keepStep, base+step&keepValue
	}
}

// readCodes returns how many bits it read, which is more than data has if that is
// malformed. It is most of the cost of reading, so each shift shows that it is short.
func readCodes(data []byte, codes []uint64, width adaptiveWidth) (position uint) {
	for i := range codes {
		var window uint64
		if at := position / 8; at+8 <= uint(len(data)) {
			window = binary.LittleEndian.Uint64(data[at:at+8]) >> (position % 8)
		} else {
			window = peek(data, position)
		}
		k, extra := width.bits(), uint(bits.TrailingZeros64(window|1<<63))
		top := min(extra, 1)
		n := k + extra - top
		u := window>>((extra+1)&63)&(1<<(n&63)-1) | uint64(top)<<(n&63)
		if size := extra + 1 + n; size <= windowBits {
			position += size
		} else if u, position = longResidual(data, position, k); position == 0 {
			return uint(len(data))*8 + 1
		}
		codes[i] = u
		width.update(u)
	}
	return position
}

// longResidual reads a code too long for one window. It returns position 0 if
// the code is malformed.
func longResidual(data []byte, position, k uint) (uint64, uint) {
	extra := uint(0)
	for ; peek(data, position+extra)&1 == 0; extra++ {
		if extra+k >= 64 {
			return 0, 0
		}
	}
	position += extra + 1
	n := k + max(extra, 1) - 1
	u := peek(data, position)&(1<<32-1) | peek(data, position+32)<<32
	return u&(1<<n-1) | uint64(min(extra, 1))<<n, position + n
}

// masks select what a predictor carries forward, so the loops need no branch.
func masks(predictor byte) (value, stride uint64) {
	if predictor >= step {
		value = ^uint64(0)
	}
	if predictor == slope {
		stride = ^uint64(0)
	}
	return value, stride
}

// choosePredictor also returns the sum of its residuals' bit lengths.
func choosePredictor(values []uint64) (predictor byte, length int) {
	var levels, steps, slopes int
	previous, stride := values[0], uint64(0)
	for _, v := range values[1:] {
		levels += bits.Len64(zigzag(v - values[0]))
		steps += bits.Len64(zigzag(v - previous))
		slopes += bits.Len64(zigzag(v - previous - stride))
		previous, stride = v, v-previous
	}
	switch {
	case levels == 0:
		return constant, 0
	case levels < steps && levels < slopes:
		return level, levels
	case steps <= slopes:
		return step, steps
	}
	return slope, slopes
}

// adaptiveWidth is a running mean of recent residuals' bit lengths, in
// sixteenths. A mean of lengths, unlike one of values, shrugs off a teleport.
type adaptiveWidth uint

func firstWidth(u uint64) adaptiveWidth { return adaptiveWidth(bits.Len64(u)) * 16 }

func (w adaptiveWidth) bits() uint { return min(uint(max(w, 4)-4)/16, 63) }

func (w *adaptiveWidth) update(u uint64) { *w = (*w*5 + firstWidth(u)*3) / 8 }
