package export

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/replay"
)

// parquetRow has the columns of [CSV]. An optional string that is empty is null.
type parquetRow struct {
	T         float64 `parquet:"t"`
	Client    string  `parquet:"client,dict"`
	Direction string  `parquet:"direction,dict"`
	Class     string  `parquet:"class,dict"`
	Name      string  `parquet:"name,dict"`
	Bits      *int64  `parquet:"bits,optional"`
	Count     int64   `parquet:"count"`
	Kind      string  `parquet:"kind,dict"`
	Tick      int64   `parquet:"tick"`
	Match     string  `parquet:"match,optional,dict"`
	Build     string  `parquet:"build,optional,dict"`
}

// A row group is held in memory until it is full.
const rowsPerGroup = 1 << 16

// Parquet writes q's bandwidth trace, and returns notes on what the recording lacked.
func Parquet(ctx context.Context, w io.Writer, r *replay.Reader, q traffic.Query, every time.Duration) ([]string, error) {
	out := parquet.NewGenericWriter[parquetRow](w, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	header := r.Info().Header
	batch := make([]parquetRow, 0, 1024)
	flush := func() error {
		_, err := out.Write(batch)
		batch = batch[:0]
		return err
	}
	notes, err := traffic.Trace(ctx, r, q, every, func(i *traffic.Interval) error {
		row := parquetRow{
			T: table.InSeconds(i.Start), Client: valid(i.Client), Direction: string(i.Direction),
			Class: valid(i.ClassName()), Name: valid(i.Name), Count: i.Count, Kind: valid(i.Kind), Tick: i.Tick,
			Match: valid(header.Name), Build: valid(header.Build),
		}
		if i.Bits.OK {
			row.Bits = &i.Bits.V
		}
		if batch = append(batch, row); len(batch) < cap(batch) {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return nil, err
	}
	return notes, out.Close()
}

// valid mends text that is not UTF-8, which makes readers refuse a whole file.
func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
