package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Lines carry no tick of their own, so n, the line's number, orders them.
const sqliteLoad = `PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-200000; PRAGMA temp_store=MEMORY;
CREATE TEMP TABLE raw(line TEXT);
.mode ascii
.separator "\037" "\n"
.import lines.jsonl raw
CREATE TABLE events(n INTEGER PRIMARY KEY, ev, tick, t, actor, class, prop, value, dest, what, seq, bits);
INSERT INTO events SELECT rowid, line->>'ev', line->>'tick', line->>'t', line->>'actor', line->>'class', line->>'prop',
  line->'value', line->>'to', line->>'what', line->>'seq', line->>'bits' FROM raw;
CREATE INDEX writes ON events(actor, prop, n) WHERE ev = 'set';
CREATE INDEX ticks ON events(tick, n) WHERE ev = 'tick';
CREATE INDEX lives ON events(actor, n, ev) WHERE ev IN ('spawn', 'destroy');
`

const sqliteState = `WITH cut(n) AS (SELECT n FROM events WHERE ev = 'tick' AND tick > %d ORDER BY tick LIMIT 1),
latest AS (SELECT actor, prop, max(n) AS n FROM events INDEXED BY writes
  WHERE ev = 'set' AND n < (SELECT n FROM cut) GROUP BY actor, prop),
life AS (SELECT actor, max(n) AS n, ev FROM events INDEXED BY lives
  WHERE ev IN ('spawn', 'destroy') AND n < (SELECT n FROM cut) GROUP BY actor)
SELECT latest.actor, spawn.class, latest.prop, write.value FROM latest
JOIN life ON life.actor = latest.actor AND life.ev = 'spawn' AND life.n < latest.n
JOIN events spawn ON spawn.n = life.n JOIN events write ON write.n = latest.n`

const duckdbLoad = `COPY (FROM read_json('lines.jsonl', format = 'newline_delimited', columns = {ev: 'VARCHAR', tick: 'BIGINT',
t: 'DOUBLE', actor: 'BIGINT', class: 'VARCHAR', prop: 'VARCHAR', value: 'JSON', 'to': 'VARCHAR', what: 'VARCHAR', seq: 'BIGINT',
bits: 'BIGINT'})) TO 'match.parquet' (COMPRESSION zstd)`

const duckdbBandwidth = `SELECT coalesce(prop, what, ev) AS name, sum(bits), count(*) FROM 'match.parquet'
WHERE ev IN ('send', 'packet') GROUP BY name ORDER BY 2 DESC`

// BenchmarkPeers runs repscope, SQLite and DuckDB as programs on the same
// lines. They take turns, so a noisy machine slows all alike, and it reports
// each one's median.
func BenchmarkPeers(b *testing.B) {
	ours, sqlite, duckdb := builtBinary(b), outsideTool(b, "sqlite3"), outsideTool(b, "duckdb")
	zipped, err := gzip.NewReader(bytes.NewReader([]byte(fileText(b, corpusFile(b, "gridiron")))))
	if err != nil {
		b.Fatal(err)
	}
	text, err := io.ReadAll(zipped)
	if err != nil {
		b.Fatal(err)
	}
	dir := filepath.Dir(tempFile(b, "lines.jsonl", string(text)))
	run := func(b *testing.B, args ...string) []byte {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.Output()
		if err != nil {
			b.Fatalf("%q: %v", args, err)
		}
		return out
	}
	race := func(b *testing.B, before func(), programs func(round int) map[string][]string) {
		times := map[string][]time.Duration{}
		for round := 0; b.Loop(); round++ {
			before()
			for name, args := range programs(round) {
				start := time.Now()
				run(b, args...)
				times[name] = append(times[name], time.Since(start))
			}
		}
		b.ReportMetric(0, "ns/op")
		for name, list := range times {
			slices.Sort(list)
			b.ReportMetric(list[len(list)/2].Seconds()*1000, name+"-ms")
		}
	}

	loads := map[string][]string{
		"repscope": {ours, "import", "-o", "match.rscope", "lines.jsonl"},
		"sqlite":   {sqlite, "match.db", ".read '" + tempFile(b, "load.sql", sqliteLoad) + "'"},
		"duckdb":   {duckdb, "-c", duckdbLoad},
	}
	for _, args := range loads {
		run(b, args...)
	}
	b.Run("import", func(b *testing.B) {
		race(b, func() {
			for _, name := range []string{"match.rscope", "match.db", "match.parquet"} {
				_ = os.Remove(filepath.Join(dir, name)) // a load that finds its file fails
			}
		}, func(int) map[string][]string { return loads })
	})
	b.Run("state", func(b *testing.B) {
		states := func(round int) map[string][]string {
			tick := (5000 + round*997) % 11_000 // all over the match
			return map[string][]string{
				"repscope": {ours, "state", "match.rscope", "--at", fmt.Sprint(tick), "--format", "csv"},
				"sqlite":   {sqlite, "-csv", "-header", "match.db", fmt.Sprintf(sqliteState, tick)},
			}
		}
		count := func(name string) int { return bytes.Count(run(b, states(0)[name]...), []byte("\n")) }
		if got, want := count("repscope"), count("sqlite"); got != want {
			b.Fatalf("%d rows against SQLite's %d", got, want)
		}
		race(b, func() {}, states)
	})
	b.Run("bandwidth", func(b *testing.B) {
		race(b, func() {}, func(int) map[string][]string {
			return map[string][]string{
				"repscope": {ours, "bandwidth", "match.rscope", "--by", "prop"},
				"duckdb":   {duckdb, "-c", duckdbBandwidth},
			}
		})
	})
}
