// Package cli holds what the commands share: exit status, flags, help and output.
//
// A command writes its result to standard output, and findings and progress to
// standard error. It exits with 0 if it is done, with 1 if it is done but has an
// error finding or was refused, and with 2 if it could not run.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Action does a command's work and returns its findings. An error means that it could not run.
type Action func(ctx context.Context, args []string, streams Streams) ([]finding.Finding, error)

// errFindings says that the command has run, and has already shown an error finding.
var errFindings = errors.New("there are error findings")

// RunE makes an action a command's.
func RunE(action Action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		streams := Streams{In: command.InOrStdin(), Out: command.OutOrStdout(), Err: command.ErrOrStderr()}
		findings, err := action(command.Context(), args, streams)
		if err == nil && finding.HasError(findings) {
			return errFindings
		}
		return err
	}
}

// CleansUp is the annotation of a command that takes its own time to end after a signal.
const CleansUp = "cleans-up"

// Main runs a command as the process.
func Main(command *cobra.Command) {
	// Helm and Argo CD write warnings to these loggers, and those can quote values.
	log.SetOutput(io.Discard)
	logrus.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(cmp.Or(command.Context(), context.Background()), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if found, _, err := command.Find(os.Args[1:]); err == nil && found.Annotations[CleansUp] == "" {
		// Kustomize and templates cannot be interrupted, and each file is written atomically.
		context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { os.Exit(2) }) })
	}
	os.Exit(Run(ctx, command, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// Run runs a command, and returns its exit status.
func Run(ctx context.Context, command *cobra.Command, args []string, streams Streams) int {
	// Given nil, cobra would read the process's own arguments.
	command.SetArgs(append([]string{}, args...))
	command.SetIn(streams.In)
	command.SetOut(streams.Out)
	command.SetErr(streams.Err)
	command.SilenceErrors, command.SilenceUsage = true, true
	// In a program without subcommands, "completion" is the name of a file.
	command.CompletionOptions.DisableDefaultCmd = !command.HasSubCommands()
	command.SetHelpFunc(writeHelp)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see --help", err) })

	ran, err := command.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	}
	fmt.Fprintf(streams.Err, "%s: %s\n", ran.CommandPath(), Printable(err.Error()))
	return 2
}

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// ErrNoInput is the error of a command that was given nothing to read.
var ErrNoInput = errors.New("give a file, a directory or - for standard input; see --help")

// IsTerminal reports whether a person watches a stream.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
