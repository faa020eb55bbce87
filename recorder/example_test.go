package recorder_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// scratch returns a path for a recording, and a function that removes it.
func scratch() (string, func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	return filepath.Join(dir, "match.rscope"), func() { check(os.RemoveAll(dir)) }
}

// show prints a peer's last value of a property.
func show(path, peer, actor, prop string) {
	r, err := replay.Open(path)
	check(err)
	state, err := r.State(peer, r.Info().LastTick)
	check(err)
	fmt.Println(peer, "has", state.Actors[actor].Props[prop].Value)
	check(r.Close())
}

// A server records to a file of its own.
func Example() {
	path, remove := scratch()
	defer remove()

	rec, err := recorder.Create(path, recorder.Options{})
	check(err)
	check(rec.Match(event.Header{Game: "pong", TickRate: 60}))
	check(rec.Spawn("ball", "Ball"))
	for tick := range int64(100) {
		check(rec.Tick(tick))
		check(rec.Set("ball", "pos", event.Vec2(float64(tick), 0.5)))
	}
	// Any other event goes through Record.
	check(rec.Record(&event.Event{Kind: event.KindCall, Actor: "ball", RPC: "Bounce"}))
	check(rec.Close())

	show(path, event.Server, "ball", "pos")
	// Output: server has {"x":99.0,"y":0.5}
}

// A server takes its clients' events into its own recording. A client dials
// "repscope record" in the same way, at [recorder.DefaultAddress].
func ExampleRecorder_Listen() {
	path, remove := scratch()
	defer remove()

	server, err := recorder.Create(path, recorder.Options{})
	check(err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(server.Listen(l, recorder.ListenOptions{}))
	check(server.Tick(0))
	check(server.Set("door", "open", event.Bool(true)))

	client, err := recorder.Dial(l.Addr().String(), recorder.Options{Peer: "ana"})
	check(err)
	check(client.Apply("door", "open", event.Bool(false)))
	check(client.Close())
	check(server.Close())

	show(path, event.Server, "door", "open")
	show(path, "ana", "door", "open")
	// Output:
	// server has true
	// ana has false
}

// Two logs whose clocks are an hour apart become one recording.
func ExampleImport() {
	path, remove := scratch()
	defer remove()

	check(recorder.Import(context.Background(), path, []recorder.Source{
		{Name: "server.log", Reader: strings.NewReader(`{"ev":"set","tick":1,"t":2,"actor":7,"prop":"hp","value":90}`)},
		{Name: "ana.log", Reader: strings.NewReader(`{"ev":"apply","peer":"ana","t":3602,"actor":7,"prop":"hp","value":90}`)},
	}, recorder.ImportOptions{}))

	r, err := replay.Open(path)
	check(err)
	ana := r.Info().Peers[1]
	fmt.Println(ana.ID, ana.Clock.Offset, "by", ana.Clock.Method)
	check(r.Close())
	// Output: ana -1h0m0s by values
}
