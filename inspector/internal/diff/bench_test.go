package diff

import (
	"os"
	"testing"
	"time"

	"github.com/repscope/repscope/replay"
)

// BenchmarkAt steps back through the end of the recording that REPSCOPE_RECORDING
// names, as a playhead does.
func BenchmarkAt(b *testing.B) {
	path := os.Getenv("REPSCOPE_RECORDING")
	if path == "" {
		b.Skip("REPSCOPE_RECORDING is not set")
	}
	r, err := replay.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	info := r.Info()
	lives, err := r.Lives("server")
	if err != nil || len(lives) == 0 || len(info.Clients) == 0 {
		b.Fatalf("%s needs an actor and a client: %v", path, err)
	}
	seeker := NewSeeker(r)
	at := func(b *testing.B, s *Seeker, step int, scope Scope) {
		if _, err := s.At(b.Context(), r.TickAt(info.End-time.Duration(step%100)*time.Second/10), scope); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			at(b, NewSeeker(r), 0, Scope{})
		}
	})
	at(b, seeker, 0, Scope{})
	for name, scope := range map[string]Scope{"actor": {Actor: lives[len(lives)-1].Actor}, "client": {Client: info.Clients[0]}} {
		b.Run(name, func(b *testing.B) {
			for step := 0; b.Loop(); step++ {
				at(b, seeker, step, scope)
			}
		})
	}
}
