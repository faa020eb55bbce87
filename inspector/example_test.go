package inspector_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay"
)

// In this match a door opens on the server while it is dormant.
const door = `{"ev":"set","tick":0,"t":0,"actor":"Door_3","prop":"Open","value":false}
{"ev":"apply","peer":"ana","tick":1,"actor":"Door_3","prop":"Open","value":false}
{"ev":"hold","tick":6,"actor":"Door_3","reason":"dormant"}
{"ev":"set","tick":30,"actor":"Door_3","prop":"Open","value":true}
{"ev":"tick","tick":150}
{"ev":"mark","peer":"ana","tick":150,"text":"end"}
`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// open records event lines, and returns the recording with a function that removes it.
func open(lines string) (*replay.Reader, func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	path := filepath.Join(dir, "match.rscope")
	check(recorder.Import(context.Background(), path, []recorder.Source{{Name: "match.log", Reader: strings.NewReader(lines)}}, recorder.ImportOptions{}))
	r, err := replay.Open(path)
	check(err)
	return r, func() {
		check(r.Close())
		check(os.RemoveAll(dir))
	}
}

func ExampleFindings() {
	r, remove := open(door)
	defer remove()

	findings, err := inspector.Findings(context.Background(), r, inspector.ReportOptions{Where: `level == "error"`})
	check(err)
	for _, f := range findings {
		fmt.Println(f.Code, "at tick", f.Tick, "on", f.Client)
	}
	// Output: dormant-write at tick 30 on ana
}

func ExampleDiff() {
	r, remove := open(door)
	defer remove()

	rows, err := inspector.Diff(context.Background(), r, inspector.DiffOptions{At: "120"})
	check(err)
	for _, row := range rows {
		fmt.Println(row.Client, "is", row.Verdict, "with", row.Value, "where the server has", row.Server)
	}
	// Output: ana is stale with false where the server has true
}
