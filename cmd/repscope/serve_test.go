package main

import (
	"bufio"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// startServer runs serve as a process, and returns its address and a function that
// waits for it, after an interrupt if asked and if the system has them.
func startServer(t *testing.T, args ...string) (addr string, wait func(interrupt bool)) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), builtBinary(t), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stderr)
	first, _ := lines.ReadString('\n')
	_, addr, found := strings.Cut(strings.TrimSpace(first), "listening on ")
	if !found {
		t.Fatalf("serve began with %q", first)
	}
	return addr, func(interrupt bool) {
		if interrupt {
			_ = cmd.Process.Signal(os.Interrupt) // on Windows, its duration ends it
		}
		rest, _ := io.ReadAll(lines)
		if err := cmd.Wait(); err != nil {
			t.Fatalf("serve: %v\n%s", err, rest)
		}
	}
}

// tap stands between one client and a server, and measures the datagrams that pass.
type tap struct {
	addr     string
	mu       sync.Mutex
	client   netip.AddrPort
	up, down []int64 // bits
}

func newTap(t *testing.T, server string) *tap {
	front, side, err := listenForGame("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	back, err := net.Dial("udp", server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = front.Close(), side.Close(), back.Close() })
	p := &tap{addr: front.LocalAddr().String()}
	go func() {
		for buf := make([]byte, 2048); ; {
			n, from, err := front.ReadFromUDPAddrPort(buf)
			if err != nil {
				return
			}
			p.mu.Lock()
			p.client, p.up = from, append(p.up, int64(8*n))
			p.mu.Unlock()
			_, _ = back.Write(buf[:n])
		}
	}()
	go func() {
		const challenge = 2 // the one datagram that the server keeps no count of: a slow machine may be asked twice
		for buf := make([]byte, 2048); ; {
			n, err := back.Read(buf)
			if err != nil {
				return
			}
			p.mu.Lock()
			if buf[0] != challenge || len(p.down) == 0 {
				p.down = append(p.down, int64(8*n))
			}
			_, _ = front.WriteToUDPAddrPort(buf[:n], p.client)
			p.mu.Unlock()
		}
	}()
	go func() {
		in, err := side.Accept()
		if err != nil {
			return
		}
		if out, err := net.Dial("tcp", server); err == nil {
			go func() {
				_, _ = io.Copy(out, in)
				_ = out.(*net.TCPConn).CloseWrite()
			}()
			_, _ = io.Copy(in, out)
			_ = out.Close()
		}
		_ = in.Close()
	}()
	return p
}

func TestRecordedPacketsAreTheDatagrams(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "live.rscope")
	addr, wait := startServer(t, "-o", path, "--bots", "1", "--duration", "30s", "--net", "lag=20ms")
	p := newTap(t, addr)
	repscopeProcess(t, "bots", p.addr, "--clients", "1", "--duration", "1500ms").ok(t)
	wait(true)

	r, err := replay.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	var up, down []int64
	for e, err := range r.Events(t.Context(), replay.Query{Kinds: []event.Kind{event.KindPacket}}) {
		switch {
		case err != nil:
			t.Fatal(err)
		case e.To == "c2":
			down = append(down, e.Bits.V)
		case e.Peer == "c2":
			up = append(up, e.Bits.V)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(down) < 5 || !slices.Equal(down, p.down) {
		t.Errorf("to the client, recorded\n%v\nand measured\n%v", down, p.down)
	}
	if len(up) < 5 || !slices.Equal(up, p.up) {
		t.Errorf("from the client, recorded\n%v\nand measured\n%v", up, p.up)
	}
}

func TestClientThatSendsNoEventsIsUnknown(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "live.rscope")
	addr, wait := startServer(t, "-o", path, "--scenario", "melee", "--duration", "4s", "--token", "secret")
	repscope(t, "bots", addr, "--token", "guess").wantError(t, "refused the token")
	repscope(t, "bots", addr, "--clients", "1", "--token", "secret", "--no-events").ok(t)
	wait(false)
	rows := repscope(t, "diff", path, "--at", "end", "--all", "--format", "json").ok(t).rows(t)
	if !slices.ContainsFunc(rows, func(row map[string]any) bool { return row["verdict"] == "unknown" }) {
		t.Errorf("nothing is unknown in %v", rows)
	}
	for _, row := range rows {
		if row["verdict"] != "unknown" && row["verdict"] != "withheld" {
			t.Errorf("got %v", row)
		}
	}
}

func TestServeRefusesBeforeItWrites(t *testing.T) {
	path := tempFile(t, "old.rscope", "precious")
	repscope(t, "serve", "-o", path).wantError(t, "--force")
	repscope(t, "serve", "-o", path, "--force", "--listen", "0.0.0.0:0").wantError(t, "add --token")
	repscope(t, "serve", "-o", path, "--force", "--listen", "127.0.0.1:0", "--fault", "gremlins").wantError(t, "unknown fault")
	repscope(t, "serve", "-o", path, "--force", "--inspect").wantError(t, "needs a terminal")
	wantContains(t, fileText(t, path), "precious")
}
