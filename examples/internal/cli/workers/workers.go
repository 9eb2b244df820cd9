// Package workers lets a program render charts in copies of itself.
package workers

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/mapping/apprender"
)

// argument, as a program's only one, makes it a worker.
const argument = "--serve-as-worker"

type commandKey struct{}

// Main runs the process as a worker if it was started as one, and as the command if not.
func Main(command *cobra.Command) {
	ServeIfAsked()
	command.SetContext(Allow(context.Background()))
	cli.Main(command)
}

// ServeIfAsked does not return in a process that was started as a worker.
func ServeIfAsked() {
	if !slices.Equal(os.Args[1:], []string{argument}) {
		return
	}
	// Ctrl-C reaches every process of the terminal. The host is to end its workers, or it would blame their charts.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	if err := apprender.ServeWorker(os.Stdin, os.Stdout); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Allow returns a context under which a command starts workers. It is for a program that calls [ServeIfAsked].
func Allow(ctx context.Context) context.Context {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	return context.WithValue(ctx, commandKey{}, []string{self, argument})
}

// Flags are the limits of a command that renders.
type Flags struct {
	count     int
	time      time.Duration
	memoryMiB int64
}

// Define adds the flags to a command. A count of zero means one worker for each CPU.
func (f *Flags) Define(command *cobra.Command, count int) {
	cli.Group(command, "Limits", func(flags *pflag.FlagSet) {
		flags.IntVar(&f.count, "workers", count, "processes that render charts; 0 is one for each CPU")
		flags.DurationVar(&f.time, "render-timeout", time.Minute, "longest time for the renders of one chart")
		flags.Int64Var(&f.memoryMiB, "render-memory", 512, "most memory for each of those processes, in `MiB`")
	})
}

// Start returns the workers, which the caller has to close. They are nil unless the context allows them.
func (f *Flags) Start(ctx context.Context) (*ignoregen.Workers, ignoregen.Limits) {
	limits := ignoregen.Limits{Time: f.time, Memory: f.memoryMiB << 20}
	command, isAllowed := ctx.Value(commandKey{}).([]string)
	if !isAllowed {
		return nil, limits
	}
	return ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: command, Count: f.count}), limits
}
