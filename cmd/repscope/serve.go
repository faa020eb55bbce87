package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server"
)

const (
	defaultGameAddress = "127.0.0.1:7777"
	// clientEventRate is the most bytes a second of events taken from one client.
	clientEventRate = 4 << 20
	// lastWords is how long clients get, once the match is over, to send their last events.
	lastWords = 500 * time.Millisecond
)

type serveFlags struct {
	out     output
	match   matchFlags
	access  server.Access
	listen  string
	inspect bool
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve -o FILE",
		Short: "Run the built-in server live on UDP, and record it",
		Long: `Run the built-in server live on UDP, and record it until --duration or Ctrl-C.
Join it with play or bots. Clients send their own events over TCP to the same
port number. Other commands can read the recording while it grows.

` + faultsHelp(),
		Example: `  repscope serve -o match.rscope --bots 3
  repscope serve -o match.rscope --scenario melee --net bad --inspect
  repscope serve -o match.rscope --listen 0.0.0.0:7777 --token SECRET`,
		Args: needArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	f.out.addFlags(cmd, "the recording to write")
	f.match.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", defaultGameAddress, "the address to listen on; port 0 picks a free one")
	flags.StringVar(&f.access.Token, "token", "", "the secret that clients must know; needed beyond loopback")
	flags.IntVar(&f.access.MaxClients, "max-clients", 64, "the most remote clients at a time")
	flags.IntVar(&f.match.config.Clients, "bots", 0, "number of bots to run in this process")
	flags.DurationVar(&f.match.config.Duration, "duration", 0, "length of the match; 0 means until Ctrl-C")
	flags.BoolVar(&f.inspect, "inspect", false, "watch the match in the inspector; quitting it ends the match")
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command) error {
	defer outliveOutput()()
	if _, err := f.out.check(); err != nil {
		return err
	}
	config, err := f.match.parse(cmd)
	switch {
	case err != nil:
		return err
	case f.access.MaxClients < 1:
		return fmt.Errorf("--max-clients is %d; give 1 or more", f.access.MaxClients)
	case f.inspect && !isTerminal(cmd.OutOrStdout()):
		return errors.New("--inspect needs a terminal; leave it out, and run 'repscope inspect --follow' in one")
	}
	game, side, err := listenForGame(f.listen, f.access.Token)
	if err != nil {
		return err
	}
	defer func() { _, _ = game.Close(), side.Close() }() // the recorder has closed side, unless it never got it
	live, err := server.NewLive(game, config, f.access)
	if err != nil {
		return err
	}
	path, err := f.out.livePath()
	if err != nil {
		return err
	}
	log := &senderLog{cmd: cmd, held: f.inspect}
	rec, err := recorder.Create(path, recorder.Options{Warn: func(err error) { log.say("warning: " + err.Error()) }})
	if err != nil {
		return err
	}
	warn(cmd, "listening on %s", game.LocalAddr())
	var reporters atomic.Bool
	err = rec.Listen(side, recorder.ListenOptions{Authorize: live.Authorize, MaxRate: clientEventRate,
		MaxConnections: 2*f.access.MaxClients + 16, Connected: func(string, net.Addr) { reporters.Store(true) }})
	if err == nil {
		err = f.host(cmd.Context(), live, rec, path, log)
	}
	if reporters.Load() {
		time.Sleep(lastWords)
	}
	log.release()
	if dropped := live.Dropped(); dropped != "" {
		warn(cmd, "dropped from the network: %s", dropped)
	}
	if err = cmp.Or(rec.Close(), err); err == nil {
		warn(cmd, "saved %s", f.out.path)
	}
	return err
}

// host runs the match, under the inspector if asked. If the recording fails, the match goes on.
func (f *serveFlags) host(ctx context.Context, live *server.Live, rec *recorder.Recorder, path string, log *senderLog) error {
	failed := false
	emit := func(e *event.Event) error {
		switch e.Kind {
		case event.KindJoin:
			log.say(fmt.Sprintf("%s joined (%s)", e.Client, e.Name))
		case event.KindLeave:
			log.say(fmt.Sprintf("%s left (%s)", e.Client, e.Reason))
		}
		if err := rec.Record(e); err != nil && !failed {
			failed = true
			log.say("the match goes on unrecorded: " + err.Error())
		}
		return nil
	}
	if !f.inspect {
		return live.Run(ctx, emit)
	}
	ctx, cancel := context.WithCancel(ctx)
	ran := make(chan error)
	go func() { ran <- live.Run(ctx, emit) }()
	err := watchRecording(ctx, path)
	cancel()
	return cmp.Or(<-ran, err)
}

// listenForGame checks an address, then binds one port number for both UDP and TCP.
func listenForGame(address, token string) (*net.UDPConn, net.Listener, error) {
	addr, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("--listen %q: %w; give a host and port, such as %s", address, err, defaultGameAddress)
	}
	if addr.IP == nil && token == "" {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	if !addr.IP.IsLoopback() && token == "" {
		return nil, nil, fmt.Errorf("other machines can reach %s; add --token, or listen on loopback", address)
	}
	for tries := 1; ; tries++ {
		game, err := net.ListenUDP("udp", addr)
		if err == nil {
			var side net.Listener
			if side, err = net.ListenTCP("tcp", &net.TCPAddr{IP: addr.IP, Zone: addr.Zone, Port: game.LocalAddr().(*net.UDPAddr).Port}); err == nil {
				return game, side, nil
			}
			_ = game.Close()
		}
		if addr.Port != 0 || tries == 10 { // a port free for UDP may be taken for TCP
			return nil, nil, fmt.Errorf("%w; choose another address with --listen", err)
		}
	}
}
