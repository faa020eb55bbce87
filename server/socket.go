package server

import (
	"errors"
	"net"
	"net/netip"
	"time"
)

const (
	// longestWait bounds how long a cancelled context goes unnoticed.
	longestWait = 50 * time.Millisecond
	// shortestWait lets datagrams in even when every tick is late. It is also
	// how often an emulated network's delayed datagrams are looked at.
	shortestWait = 2 * time.Millisecond
)

// socket is the real clock and the real network, for one goroutine.
type socket struct {
	conn  *net.UDPConn
	start time.Time
	buf   [1 << 16]byte // any datagram fits, so an oversized one is seen as such
}

func (s *socket) now() time.Duration { return time.Since(s.start) }

// listen passes on the datagrams that arrive until about the given time, or for a moment if hurried.
func (s *socket) listen(until time.Duration, hurried bool, receive func(from netip.AddrPort, datagram []byte)) error {
	wait := min(max(until-s.now(), shortestWait), longestWait)
	if hurried {
		wait = shortestWait
	}
	if err := s.conn.SetReadDeadline(time.Now().Add(wait)); err != nil {
		return err
	}
	for {
		n, from, err := s.conn.ReadFromUDPAddrPort(s.buf[:])
		var netErr net.Error
		switch {
		case err == nil:
			receive(from, s.buf[:n])
		case errors.Is(err, net.ErrClosed):
			return err
		case errors.As(err, &netErr) && netErr.Timeout():
			return nil
		}
		// Any other error tells of one datagram that was not delivered, which the link repairs or times out.
	}
}
