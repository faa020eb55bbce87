// Repscope records multiplayer matches and explains what each client saw.
// Run "repscope help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/repscope/repscope/inspector"
)

const (
	exitOK          = 0
	exitCheckFailed = 1
	exitError       = 2
)

// checkFailed is the error of a command that worked and found the match at
// fault: the doctor proved an error, or a budget was exceeded.
type checkFailed string

func (c checkFailed) Error() string { return string(c) }

func isCheckFailed(err error) bool {
	return errors.As(err, new(checkFailed)) || errors.Is(err, inspector.ErrOverBudget)
}

func main() {
	delayFirstCollection()
	os.Exit(run(interruptContext(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args if given nil
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		err = errors.New("interrupted")
	}
	say(stderr, err.Error())
	if isCheckFailed(err) {
		return exitCheckFailed
	}
	return exitError
}

// say prints a message as one escaped line. If that fails there is nowhere
// left to report it.
func say(stderr io.Writer, message string) {
	_, _ = fmt.Fprintln(stderr, "repscope:", inspector.Escape(message))
}
