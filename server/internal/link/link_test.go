package link

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func address(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
}

// bench is a gate and its dialers, joined in memory. It keeps every datagram.
type bench struct {
	gate     *Gate
	dialers  map[netip.AddrPort]*Dialer
	now      time.Duration
	up, down [][]byte
	lose     func() bool
}

func newBench(token string) *bench {
	b := &bench{dialers: map[netip.AddrPort]*Dialer{}, lose: func() bool { return false }}
	b.gate = NewGate(GateConfig{Token: token, MaxClients: 2, MaxDatagram: 1024, Rules: []byte("rules"),
		Transmit: func(to netip.AddrPort, d []byte) {
			if b.down = append(b.down, d); b.dialers[to] != nil && !b.lose() {
				b.dialers[to].Receive(b.now, d)
			}
		}})
	return b
}

func (b *bench) dial(port uint16, token string) *Dialer {
	d := &Dialer{Token: token, Name: "name"}
	b.attach(d, port)
	d.Dial(b.now)
	return d
}

func (b *bench) attach(d *Dialer, port uint16) {
	b.dialers[address(port)] = d
	d.Transmit = func(datagram []byte) {
		if b.up = append(b.up, datagram); !b.lose() {
			b.gate.Receive(b.now, address(port), datagram)
		}
	}
}

// drain accepts what has arrived, and returns the payloads and the fates learned.
func (b *bench) drain(s *Session) (payloads []string, fates []bool) {
	for p, ok := s.Next(b.now); ok; p, ok = s.Next(b.now) {
		payloads = append(payloads, string(p.Payload))
		s.Accept(b.now, p, func(_ uint64, delivered bool) { fates = append(fates, delivered) })
	}
	return payloads, fates
}

func TestBitsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var w Writer
	var widths []int
	var values []uint64
	for range 1000 {
		n := 1 + random.IntN(64)
		v := random.Uint64() >> (64 - n)
		widths, values = append(widths, n), append(values, v)
		var part Writer
		part.Uint(v, n)
		part.Varint(int64(v))
		w.Append(&part)
	}
	w.Text("문")
	r := NewReader(w.Bytes())
	for i, v := range values {
		if plain, variable := r.Uint(widths[i]), r.Varint(); plain != v || variable != int64(v) {
			t.Fatalf("value %d: got %d and %d, want %d", i, plain, variable, v)
		}
	}
	if r.Text() != "문" || !r.Done() || r.Uint(8) != 0 || !r.Failed() {
		t.Error("the reader did not end where the writer did")
	}
}

func TestHandshake(t *testing.T) {
	b := newBench("secret")
	if d := b.dial(1, "guess"); !errors.Is(d.Err, ErrToken) {
		t.Errorf("with a wrong token: %v", d.Err)
	}
	first, second := b.dial(1, "secret"), b.dial(2, "secret")
	if first.Session.Client != 1 || second.Session.Client != 2 || string(first.Rules) != "rules" {
		t.Errorf("got clients %d and %d, and rules %q", first.Session.Client, second.Session.Client, first.Rules)
	}
	if d := b.dial(3, "secret"); !errors.Is(d.Err, ErrFull) {
		t.Errorf("past the cap: %v", d.Err)
	}
	if bytes.Contains(slices.Concat(slices.Concat(b.up, b.down)...), []byte("secret")) {
		t.Error("the token travelled")
	}
	if !b.gate.Issued(1, first.Ticket()) || b.gate.Issued(2, first.Ticket()) || b.gate.Issued(1, "") {
		t.Error("a ticket must stand for its own client alone")
	}
}

func TestHandshakeSurvivesLossAndGivesUp(t *testing.T) {
	for _, lost := range []int{1, 2, 3, 4, math.MaxInt} {
		b, n := newBench(""), 0
		b.lose = func() bool { n++; return n == lost || lost == math.MaxInt }
		d := b.dial(1, "")
		for ; d.Session == nil && d.Err == nil; b.now += 100 * time.Millisecond {
			d.Pump(b.now)
		}
		if sessions := len(b.gate.Arrivals()); errors.Is(d.Err, ErrNoAnswer) != (lost == math.MaxInt) || (sessions == 1) != (d.Err == nil) {
			t.Errorf("losing datagram %d: %d sessions, error %v", lost, sessions, d.Err)
		}
	}
}

func TestOnlyATicketBringsAClientBack(t *testing.T) {
	b := newBench("")
	d := b.dial(1, "")
	old := b.gate.Arrivals()[0]
	impostor := &Dialer{client: 1}
	b.attach(impostor, 2)
	if impostor.Dial(b.now); impostor.Session.Client == 1 || old.Replaced {
		t.Error("a client took another's number")
	}
	b.attach(d, 3)
	if d.Dial(b.now); d.Session.Client != 1 || !old.Replaced {
		t.Error("a client could not come back from a new address")
	}
}

func TestBadDatagramsAreCountedAndDropped(t *testing.T) {
	b := newBench("")
	one, two := b.dial(1, ""), b.dial(2, "")
	response, s := b.up[1], b.gate.Arrivals()[0]
	last := func(from *Session, payload string) []byte {
		from.Send(b.now, []byte(payload))
		return slices.Clone(b.up[len(b.up)-1])
	}
	ancient := last(one.Session, "ancient")
	for one.Session.NextSeq() < 1<<16 { // until its sequence number comes round again
		b.up = b.up[:0]
		b.drain(s)
		last(one.Session, "")
	}
	old := last(one.Session, "old")
	var recent []byte
	for range 40 {
		b.drain(s)
		recent = last(one.Session, "recent")
	}
	b.drain(s)
	s.Send(b.now, nil)
	flipped := slices.Clone(recent)
	flipped[2]++

	for _, row := range []struct {
		name     string
		from     uint16
		datagram []byte
		want     Drops
	}{
		{"empty", 1, nil, Drops{Malformed: 1}},
		{"noise", 1, []byte("GET / HTTP/1.1\r\nHost: localhost\r\n"), Drops{Malformed: 1}},
		{"altered", 1, flipped, Drops{Malformed: 1}},
		{"oversized", 1, make([]byte, 1025), Drops{Oversized: 1}},
		{"duplicate", 1, recent, Drops{Duplicate: 1}},
		{"replayed", 1, old, Drops{Replayed: 1}},
		{"replayed after a wrap", 1, ancient, Drops{Malformed: 1}},
		{"reflected", 1, b.down[len(b.down)-1], Drops{Malformed: 1}},
		{"another client's", 1, last(two.Session, "mine"), Drops{Malformed: 1}},
		{"from a stranger", 9, recent, Drops{Stray: 1}},
		{"replayed handshake", 1, response, Drops{Replayed: 1}},
		{"handshake from another address", 9, response, Drops{Malformed: 1}},
	} {
		b.gate.Drops = Drops{}
		b.gate.Receive(b.now, address(row.from), row.datagram)
		if got, _ := b.drain(s); got != nil || b.gate.Drops != row.want || b.gate.Arrivals() != nil {
			t.Errorf("%s: delivered %q and counted %v; want nothing and %v", row.name, got, b.gate.Drops, row.want)
		}
	}
	b.gate.Drops = Drops{}
	if b.gate.Receive(time.Minute, address(1), response); b.gate.Drops != (Drops{Replayed: 1}) {
		t.Errorf("an expired handshake counted as %v", b.gate.Drops)
	}
}

func TestSenderLearnsEachFate(t *testing.T) {
	b := newBench("")
	client, server := b.dial(1, "").Session, b.gate.Arrivals()[0]
	sent := []bool{true, false, false, true, false, true}
	for _, arrives := range sent {
		b.lose = func() bool { return !arrives }
		client.Send(b.now, nil)
	}
	b.drain(server)
	server.Send(b.now, nil)
	b.now = 80 * time.Millisecond
	_, fates := b.drain(client)
	if rtt, _ := client.RTT(); !slices.Equal(fates, sent) || rtt != b.now {
		t.Errorf("got fates %v and round trip %v; want %v and %v", fates, rtt, sent, b.now)
	}
}

// FuzzGate checks that whatever an unproved address sends, it gets no more back and costs no memory.
func FuzzGate(f *testing.F) {
	seeds := newBench("")
	seeds.dial(1, "").Session.Send(0, []byte("payload"))
	for _, d := range slices.Concat(seeds.up, seeds.down) {
		f.Add(d)
	}
	f.Add(append([]byte{kindHello}, "RSCP\x09"+string(make([]byte, helloSize-6))...))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		b := newBench("")
		b.gate.Receive(0, address(1), datagram)
		if back := len(slices.Concat(b.down...)); back > len(datagram) {
			t.Errorf("answered %d bytes with %d", len(datagram), back)
		}
		if g := b.gate; len(g.guests)+len(g.byAddr)+len(g.recent)+len(g.arrivals) > 0 {
			t.Error("the gate kept state")
		}
		d := b.dial(1, "")
		b.gate.Receive(0, address(1), datagram)
		d.Receive(0, datagram)
		if got, _ := b.drain(b.gate.Arrivals()[0]); got != nil {
			t.Errorf("a forged packet was delivered: %q", got)
		}
		b.lose = func() bool { return true }
		d.Dial(0)
		if d.Receive(0, datagram); d.Session != nil {
			t.Error("a forged welcome was believed")
		}
	})
}
