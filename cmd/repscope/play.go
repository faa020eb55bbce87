package main

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"github.com/repscope/repscope/inspector"
	"github.com/repscope/repscope/replay/event"
	"github.com/repscope/repscope/server"
)

func newPlayCommand() *cobra.Command {
	var f joinFlags
	cmd := &cobra.Command{
		Use:   "play ADDR",
		Short: "Join a live match and play it in the terminal",
		Long: `Join a match that serve is running, and play it from above. The screen shows
this client's own world, lag and all, and lists the keys.`,
		Example: `  repscope play 127.0.0.1:7777
  repscope play 127.0.0.1:7777 --net bad`,
		Args: needArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !isTerminal(cmd.OutOrStdout()) {
				return errors.New("play needs a terminal; use 'repscope bots' without one")
			}
			return f.play(cmd, args[0])
		},
	}
	f.add(cmd)
	return cmd
}

func (f *joinFlags) play(cmd *cobra.Command, addr string) error {
	view := inspector.NewLiveMap()
	f.players.Input = func() server.Input {
		in := view.Input()
		return server.Input{MoveX: in.MoveX, MoveY: in.MoveY,
			Attack: in.Attack, Fire: in.Fire, Reload: in.Reload, Dash: in.Dash, Interact: in.Interact}
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	log := &senderLog{cmd: cmd, held: true}
	defer log.release()

	// The map takes the terminal only once there is something to show.
	var viewing sync.WaitGroup
	var viewErr error
	show := sync.OnceFunc(func() {
		viewing.Go(func() {
			viewErr = view.Run(ctx)
			cancel()
		})
	})
	err := f.join(ctx, addr, log, func(e *event.Event) {
		view.Observe(e)
		show()
	})
	cancel()
	viewing.Wait()
	return cmp.Or(viewErr, err)
}
