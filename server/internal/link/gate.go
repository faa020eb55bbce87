package link

import (
	"crypto/hmac"
	secure "crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// maxRecent bounds the handshakes remembered against replay, and so the joins in one cookie's life.
const maxRecent = 4096

// GateConfig sets up a [Gate].
type GateConfig struct {
	Token       string // what a client must know; may be empty
	MaxClients  int
	MaxDatagram int     // bytes
	Rules       []byte  // given to each client that is let in
	Network     Network // emulated on every session, both ways; the handshake is spared, since it sets the client's clock
	Seed        uint64
	Transmit    func(to netip.AddrPort, datagram []byte)
}

// Gate is the server's end: it answers handshakes and routes datagrams to sessions.
type Gate struct {
	Drops Drops

	config   GateConfig
	secret   []byte
	guests   []*guest // in order of arrival, so that a simulation repeats
	byAddr   map[netip.AddrPort]*guest
	recent   map[string]time.Duration // when each cookie already spent expires
	arrivals []*Session
	clients  int
	sessions uint64
}

type guest struct {
	*Session
	addr netip.AddrPort
	key  []byte
}

// NewGate returns a Gate with no sessions.
func NewGate(config GateConfig) *Gate {
	return &Gate{config: config, secret: []byte(secure.Text()),
		byAddr: map[netip.AddrPort]*guest{}, recent: map[string]time.Duration{}}
}

// Receive handles one datagram, which it does not keep.
func (g *Gate) Receive(now time.Duration, from netip.AddrPort, d []byte) {
	switch {
	case len(d) > g.config.MaxDatagram:
		g.Drops.Oversized++
	case len(d) >= Overhead && d[0] == kindData:
		if guest := g.byAddr[from]; guest != nil && !guest.closed {
			guest.arrive(now, d)
		} else {
			g.Drops.Stray++
		}
	case len(d) == helloSize && d[0] == kindHello && string(d[1:len(magic)]) == magic[:len(magic)-1]:
		nonce := d[1+len(magic):][:nonceSize]
		if d[len(magic)] != magic[len(magic)-1] {
			g.refuse(from, nonce, causeVersion)
			return
		}
		g.config.Transmit(from, slices.Concat([]byte{kindChallenge}, nonce, g.cookie(now, from, nonce)))
	case len(d) >= responseFixed+signatureSize && len(d) <= responseFixed+MaxName+signatureSize && d[0] == kindResponse:
		g.answer(now, from, d)
	default:
		g.Drops.Malformed++
	}
}

func (g *Gate) cookie(issued time.Duration, addr netip.AddrPort, nonce []byte) []byte {
	stamp := binary.BigEndian.AppendUint64(nil, uint64(issued))
	return append(stamp, sign(g.secret, "cookie", stamp, nonce, []byte(addr.String()))...)
}

func (g *Gate) ticket(client int) []byte {
	return sign(g.secret, "ticket", binary.BigEndian.AppendUint32(nil, uint32(client)))
}

// Issued reports whether ticket is the one that this gate gives to client.
// It is safe to call from any goroutine.
func (g *Gate) Issued(client int, ticket string) bool {
	return hmac.Equal([]byte(ticket), []byte(hex.EncodeToString(g.ticket(client))))
}

func (g *Gate) refuse(to netip.AddrPort, nonce []byte, cause byte) {
	g.Drops.Refused++
	g.config.Transmit(to, slices.Concat([]byte{kindRefusal}, nonce, []byte{cause}))
}

func (g *Gate) answer(now time.Duration, from netip.AddrPort, d []byte) {
	nonce, cookie := d[1:1+nonceSize], d[1+nonceSize:challengeSize]
	issued := time.Duration(binary.BigEndian.Uint64(cookie))
	if !hmac.Equal(cookie, g.cookie(issued, from, nonce)) {
		g.Drops.Malformed++
		return
	}
	if now-issued > cookieLife {
		g.Drops.Replayed++
		return
	}
	if !signed([]byte(g.config.Token), "response", d) {
		g.refuse(from, nonce, causeToken)
		return
	}
	key, stamp := sessionKey(g.config.Token, d), d[challengeSize:][:8]
	if _, spent := g.recent[string(cookie)]; spent {
		// Until the client has spoken, our welcome may have been lost.
		if old := g.byAddr[from]; old != nil && !old.closed && old.newest == 0 && hmac.Equal(old.key, key) {
			g.Drops.Duplicate++
			g.welcome(now, old, stamp)
		} else {
			g.Drops.Replayed++
		}
		return
	}
	client := int(binary.BigEndian.Uint32(d[challengeSize+8:]))
	if !hmac.Equal(d[responseFixed-signatureSize:responseFixed], g.ticket(client)) {
		client = 0
	}
	if !g.makeRoom(now, from, client) {
		g.refuse(from, nonce, causeFull)
		return
	}
	if client == 0 {
		g.clients++
		client = g.clients
	}
	g.recent[string(cookie)] = issued + cookieLife
	g.sessions++
	s := newSession(now, key, true, g.config.Network, rand.New(rand.NewPCG(g.config.Seed, g.sessions)))
	s.Client, s.Drops, s.Handshake = client, &g.Drops, []int{challengeSize}
	s.Name = strings.ToValidUTF8(string(d[responseFixed:len(d)-signatureSize]), "?")
	s.transmit = func(d []byte) { g.config.Transmit(from, d) }
	guest := &guest{s, from, key}
	g.guests, g.byAddr[from], g.arrivals = append(g.guests, guest), guest, append(g.arrivals, s)
	g.welcome(now, guest, stamp)
}

// makeRoom reports whether a session may open, and if so ends those it replaces.
func (g *Gate) makeRoom(now time.Duration, addr netip.AddrPort, client int) bool {
	maps.DeleteFunc(g.recent, func(_ string, expires time.Duration) bool { return now > expires })
	var replaced []*guest
	others := 0
	for _, old := range g.guests {
		switch {
		case old.addr == addr || old.Client == client:
			replaced = append(replaced, old)
		case !old.closed:
			others++
		}
	}
	if others >= g.config.MaxClients || len(g.recent) >= maxRecent {
		return false
	}
	for _, old := range replaced {
		old.Replaced, old.closed, old.out.queue = true, true, nil
	}
	return true
}

func (g *Gate) welcome(now time.Duration, to *guest, stamp []byte) {
	d := append([]byte{kindWelcome}, stamp...)
	d = binary.BigEndian.AppendUint64(d, uint64(now))
	d = binary.BigEndian.AppendUint32(d, uint32(to.Client))
	d = append(append(d, g.ticket(to.Client)...), g.config.Rules...)
	d = append(d, sign(to.key, "welcome", d)...)
	to.Handshake = append(to.Handshake, len(d))
	to.transmit(d)
}

// Arrivals returns the sessions opened since the last call.
func (g *Gate) Arrivals() []*Session {
	arrivals := g.arrivals
	g.arrivals = nil
	return arrivals
}

// Pump transmits what is due, forgets sessions that are over, and reports
// whether the emulated network still holds datagrams.
func (g *Gate) Pump(now time.Duration) (busy bool) {
	g.guests = slices.DeleteFunc(g.guests, func(guest *guest) bool {
		guest.pump(now)
		busy = busy || len(guest.out.queue) > 0
		over := guest.closed && len(guest.out.queue) == 0
		if over && g.byAddr[guest.addr] == guest {
			delete(g.byAddr, guest.addr)
		}
		return over
	})
	return busy
}
