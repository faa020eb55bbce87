package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalEcho is how long further signals count as the first one. timeout(1)
// signals a process and then its group, and a closing terminal hangs up twice.
const signalEcho = time.Second

// interruptContext ends at the first signal, so that a command can close its
// recording. A later signal ends the process.
func interruptContext() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })
	return ctx
}

// outliveOutput keeps the process alive if stdout or stderr is a pipe that
// nobody reads any more, until stop is called. A live recording matters more
// than its messages.
func outliveOutput() (stop func()) {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	return func() { signal.Stop(ignored) }
}
