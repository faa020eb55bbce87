package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/repscope/repscope/replay/internal/packed"
)

func TestIntsOfEveryWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		values := make([]uint64, 1+rng.IntN(40))
		usual, walk := rng.UintN(65), uint64(0)
		for i := range values {
			width := usual
			if rng.IntN(8) == 0 {
				width = rng.UintN(65)
			}
			walk += rng.Uint64() >> width
			values[i] = []uint64{walk, rng.Uint64() >> width, 1 << 63, 0}[rng.IntN(9)%(1+int(usual%4))]
		}
		r, got := Reader{Data: append(AppendInts(nil, values), 0xff)}, make([]uint64, len(values))
		if r.Ints(got); r.Err() != nil || !slices.Equal(got, values) || len(r.Data) != 1 {
			t.Fatalf("%v came back as %v, %v", values, got, r.Err())
		}
	}
}

func TestEachSortOfFloatFindsItsTransform(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for want, next := range map[byte]func() float64{
		asDecimal + 2: func() float64 { return math.Round(rng.NormFloat64()*300) / 100 },
		asFloat32:     func() float64 { return float64(float32(rng.NormFloat64())) },
		asFloat64:     rng.NormFloat64,
		asPrinted: func() float64 {
			f, _ := strconv.ParseFloat(strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(9)-5), 'g', -1, 32), 64)
			return f
		},
	} {
		const n = 20000
		tags, values := slices.Repeat([]packed.Tag{packed.Float}, n), make([]uint64, n)
		for i := range values {
			values[i] = math.Float64bits(next())
		}
		var c Coder
		data := c.Append(nil, tags, values)
		gotTags, got := make([]packed.Tag, n), make([]uint64, n)
		if c.Read(&Reader{Data: data}, gotTags, got); data[0]>>2 != want || !slices.Equal(got, values) || !slices.Equal(gotTags, tags) {
			t.Errorf("transform %d, want %d; same values: %v", data[0]>>2, want, slices.Equal(got, values))
		}
	}
}
