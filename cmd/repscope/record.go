package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/recorder"
)

type recordFlags struct {
	out           output
	listen, token string
	inspect       bool
}

func newRecordCommand() *cobra.Command {
	var flags recordFlags
	cmd := &cobra.Command{
		Use:   "record -o RECORDING",
		Short: "Record event lines from running games",
		Long: `Record the event lines that a game's server and clients send over TCP or a
WebSocket, until Ctrl-C. Each connection has its own clock, and is aligned with
the server's. Other commands can read the recording while it grows.`,
		Example: `  repscope record -o match.rscope
  repscope record -o match.rscope --inspect
  repscope record -o match.rscope --listen 0.0.0.0:7317 --token SECRET`,
		Args: needArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.record(cmd) },
	}
	flags.out.addFlags(cmd, "the recording to write")
	cmd.Flags().StringVar(&flags.listen, "listen", recorder.DefaultAddress, "the TCP address to listen on; port 0 picks a free one")
	cmd.Flags().StringVar(&flags.token, "token", "", "the secret that senders must give in a hello line; needed beyond loopback")
	cmd.Flags().BoolVar(&flags.inspect, "inspect", false, "watch the match in the inspector; quitting it ends the recording")
	return cmd
}

func (f *recordFlags) record(cmd *cobra.Command) error {
	defer outliveOutput()()
	if _, err := f.out.check(); err != nil {
		return err
	}
	if f.inspect && !isTerminal(cmd.OutOrStdout()) {
		return errors.New("--inspect needs a terminal; leave it out, and run 'repscope inspect --follow' in one")
	}
	l, err := f.openSocket()
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // the recorder has closed it, unless it never got it
	path, err := f.out.livePath()
	if err != nil {
		return err
	}
	log := &senderLog{cmd: cmd, held: f.inspect}
	rec, err := recorder.Create(path, recorder.Options{Wait: true, Warn: func(err error) { log.say("warning: " + err.Error()) }})
	if err != nil {
		return err
	}
	// Said first, so that a script finds it on the first line.
	warn(cmd, "listening on %s", l.Addr())
	err = rec.Listen(l, recorder.ListenOptions{Token: f.token, Connected: func(peer string, from net.Addr) {
		log.say(fmt.Sprintf("%s connected from %s", peer, from))
	}})

	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	go func() {
		<-rec.Done()
		cancel()
	}()
	if err == nil && f.inspect {
		err = watchRecording(ctx, path)
	} else if err == nil {
		<-ctx.Done()
	}
	log.release()
	if err := rec.Close(); err != nil {
		return err
	}
	if err == nil {
		warn(cmd, "saved %s", f.out.path)
	}
	return err
}

// openSocket checks the address before it binds it.
func (f *recordFlags) openSocket() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen %q: %w; give a host and port, such as %s", f.listen, err, recorder.DefaultAddress)
	}
	if !address.IP.IsLoopback() && f.token == "" {
		return nil, fmt.Errorf("other machines can reach %s; add --token, or listen on loopback", f.listen)
	}
	l, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return l, nil
}

// senderLog prints what senders do, and holds it back while the inspector has
// the terminal.
type senderLog struct {
	cmd *cobra.Command

	mu    sync.Mutex
	held  bool
	lines []string
}

func (l *senderLog) say(line string) {
	const maxHeld = 200
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.held:
		warn(l.cmd, "%s", line)
	case len(l.lines) < maxHeld:
		l.lines = append(l.lines, line)
	case len(l.lines) == maxHeld:
		l.lines = append(l.lines, "later messages were not kept")
	}
}

func (l *senderLog) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines {
		warn(l.cmd, "%s", line)
	}
	l.held, l.lines = false, nil
}
