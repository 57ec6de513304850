// Command binsync moves live MySQL tables into shards and keeps them exact until the cutover.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/binsync/binsync/pkg/fault"
)

func main() {
	os.Exit(execute(untilSignal(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// untilSignal ends at the first signal, which lets work in flight finish. The second ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		fmt.Fprintln(os.Stderr, "binsync: stopped at once; the next run resumes from the last checkpoint")
		os.Exit(fault.ExitRetry)
	}()
	return ctx
}
