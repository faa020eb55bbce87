package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/recorder"
	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server"
)

func newBotsCommand() *cobra.Command {
	var f joinFlags
	cmd := &cobra.Command{
		Use:   "bots ADDR",
		Short: "Join a live match with bots",
		Long: `Join a match that serve is running, with bots that play until --duration, Ctrl-C
or the end of the match. Of several, one joins late and one reconnects.`,
		Example: `  repscope bots 127.0.0.1:7777 --clients 8 --duration 1m
  repscope bots 127.0.0.1:7777 --clients 1 --net bad`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.players.Bots < 1 {
				return fmt.Errorf("--clients is %d; give 1 or more", f.players.Bots)
			}
			return f.join(cmd.Context(), args[0], &senderLog{cmd: cmd}, func(*event.Event) {})
		},
	}
	f.add(cmd)
	cmd.Flags().IntVar(&f.players.Bots, "clients", 3, "number of bots")
	cmd.Flags().Int64Var(&f.players.Seed, "seed", 1, "seed for the bots and the emulated network")
	return cmd
}

// joinFlags are the flags that bots and play share.
type joinFlags struct {
	players server.Players
	silent  bool
}

func (f *joinFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.players.Token, "token", "", "the secret that the server was started with")
	flags.StringVar(&f.players.Name, "name", "", "the name to join under")
	flags.DurationVar(&f.players.Duration, "duration", 0, "how long to play; 0 means until Ctrl-C or the end of the match")
	flags.BoolVar(&f.silent, "no-events", false, "send no events to the recording, which then has no view of this client")
	addNetFlag(cmd, &f.players.Net)
}

// join plays, and passes each client's events to observe and to the server's
// recording. A side connection that fails costs the recording that client's view, and nothing else.
func (f *joinFlags) join(ctx context.Context, addr string, log *senderLog, observe func(*event.Event)) error {
	var closing sync.WaitGroup
	over := make(chan struct{})
	players := f.players
	players.Report = func(client, token string) func(*event.Event) {
		log.say("joined as " + client)
		if f.silent {
			return observe
		}
		complain := func(err error) {
			if err != nil {
				log.say(fmt.Sprintf("warning: the recording may lack events of %s: %v", client, err))
			}
		}
		rec, err := recorder.Dial(addr, recorder.Options{Peer: client, Token: token})
		if err != nil {
			complain(err)
			return observe
		}
		closing.Go(func() {
			<-over
			complain(rec.Close())
		})
		return func(e *event.Event) {
			observe(e)
			_ = rec.Record(e) // Close gives the failure
		}
	}
	err := server.Join(ctx, addr, players)
	close(over)
	closing.Wait()
	return err
}
