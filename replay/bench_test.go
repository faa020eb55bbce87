package replay_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// BenchmarkGridiron times each stage on the largest real match.
func BenchmarkGridiron(b *testing.B) {
	unzipped, err := gzip.NewReader(corpusFile(b, "gridiron"))
	must(b, err)
	text, err := io.ReadAll(unzipped)
	must(b, err)
	r := open(b, record(b, lines(b, bytes.NewReader(text))))
	info := r.Info()

	b.Run("parse", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			for range lines(b, bytes.NewReader(text)) {
			}
		}
	})
	b.Run("parse and write", func(b *testing.B) {
		for b.Loop() {
			record(b, lines(b, bytes.NewReader(text)))
		}
	})
	for name, q := range map[string]replay.Query{
		"read all":     {},
		"read traffic": {Kinds: []event.Kind{event.KindPacket, event.KindSend}, NoValues: true},
		"read actor":   {Actors: []string{"10"}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for range events(b, r, q) {
				}
			}
		})
	}
	b.Run("seek", func(b *testing.B) {
		for tick := int64(0); b.Loop(); tick += 997 {
			_, err := r.State(event.Server, tick%info.LastTick)
			must(b, err)
		}
	})
}
