package link

import (
	"bytes"
	secure "crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	retryEvery = 500 * time.Millisecond
	dialLimit  = 5 * time.Second
)

// The reasons that a [Dialer] gives up.
var (
	ErrNoAnswer = errors.New("no answer; check the address, and that the server is running")
	ErrToken    = errors.New("the server refused the token; give the one it was started with")
	ErrFull     = errors.New("the server is full; try again when a client has left")
	ErrVersion  = errors.New("the server speaks another version of the protocol; use the same repscope on both sides")
)

// Dialer is a client's end. It keeps the client's identity from one session to the next.
type Dialer struct {
	Token, Name string
	Network     Network // emulated here, on top of any at the server
	Seed        uint64
	Transmit    func(datagram []byte)

	// Set by a successful handshake:
	Session *Session
	Rules   []byte
	Offset  time.Duration // the server's clock less ours
	// Err says why the latest handshake failed.
	Err   error
	Drops Drops

	dialing       bool
	began, tried  time.Duration
	nonce         [nonceSize]byte
	challenge     []byte
	sent          []int
	client        uint32
	ticket        [signatureSize]byte
	sessionsTotal uint64
}

// Dial begins a handshake, leaving any session behind.
func (d *Dialer) Dial(now time.Duration) {
	d.Session, d.Err, d.challenge, d.sent = nil, nil, nil, nil
	d.dialing, d.began = true, now
	_, _ = secure.Read(d.nonce[:]) // documented never to fail
	d.try(now)
}

// Ticket returns the secret that proves which client this is.
func (d *Dialer) Ticket() string { return hex.EncodeToString(d.ticket[:]) }

func (d *Dialer) try(now time.Duration) {
	var out []byte
	if d.challenge == nil {
		out = make([]byte, helloSize)
		copy(out, slices.Concat([]byte{kindHello}, []byte(magic), d.nonce[:]))
	} else {
		out = append([]byte{kindResponse}, d.challenge[1:]...)
		out = binary.BigEndian.AppendUint64(out, uint64(now))
		out = binary.BigEndian.AppendUint32(out, d.client)
		out = append(append(out, d.ticket[:]...), d.Name[:min(len(d.Name), MaxName)]...)
		out = append(out, sign([]byte(d.Token), "response", out)...)
	}
	d.tried, d.sent = now, append(d.sent, len(out))
	d.Transmit(out)
}

// Pump repeats an unanswered handshake, transmits what is due, and reports
// whether the emulated network still holds datagrams.
func (d *Dialer) Pump(now time.Duration) (busy bool) {
	switch {
	case d.Session != nil:
		d.Session.pump(now)
		return len(d.Session.out.queue) > 0
	case d.dialing && now-d.began >= dialLimit:
		d.dialing, d.Err = false, ErrNoAnswer
	case d.dialing && now-d.tried >= retryEvery:
		d.try(now)
	}
	return false
}

// Receive handles one datagram, which it does not keep.
func (d *Dialer) Receive(now time.Duration, in []byte) {
	switch {
	case len(in) > MaxDatagram:
		d.Drops.Oversized++
	case len(in) > 0 && in[0] == kindData && d.Session != nil && !d.Session.closed:
		d.Session.arrive(now, in)
	case !d.dialing:
		d.Drops.Stray++
	case len(in) == challengeSize && in[0] == kindChallenge && d.challenge == nil && bytes.HasPrefix(in[1:], d.nonce[:]):
		d.challenge = slices.Clone(in)
		d.try(now)
	case len(in) == refusalSize && in[0] == kindRefusal && bytes.HasPrefix(in[1:], d.nonce[:]):
		d.dialing, d.Err = false, ErrVersion
		switch in[refusalSize-1] {
		case causeToken:
			d.Err = ErrToken
		case causeFull:
			d.Err = ErrFull
		}
	case len(in) >= welcomeFixed+signatureSize && in[0] == kindWelcome && d.challenge != nil:
		d.enter(now, in)
	default:
		d.Drops.Malformed++
	}
}

func (d *Dialer) enter(now time.Duration, welcome []byte) {
	key := sessionKey(d.Token, d.challenge)
	if !signed(key, "welcome", welcome) {
		d.Drops.Malformed++
		return
	}
	d.dialing = false
	d.sessionsTotal++
	if d.sessionsTotal == 1 { // a later estimate could turn the client's clock back
		asked := time.Duration(binary.BigEndian.Uint64(welcome[1:]))
		d.Offset = time.Duration(binary.BigEndian.Uint64(welcome[9:])) - (asked+now)/2
	}
	d.client = binary.BigEndian.Uint32(welcome[17:])
	copy(d.ticket[:], welcome[21:])
	d.Rules = slices.Clone(welcome[welcomeFixed : len(welcome)-signatureSize])
	s := newSession(now, key, false, d.Network, rand.New(rand.NewPCG(d.Seed, d.sessionsTotal<<32|uint64(d.client))))
	s.Client, s.Name, s.Handshake, s.Drops, s.transmit = int(d.client), d.Name, d.sent, &d.Drops, d.Transmit
	d.Session = s
}
