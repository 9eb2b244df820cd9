// Package cli holds what the example programs share: flags, input, output and exit status.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program does a program's work and returns its findings. An error means that it could not run.
type Program func(ctx context.Context, args []string, streams Streams) ([]finding.Finding, error)

// Main runs a program as the process.
func Main(name string, program Program) {
	// Helm writes warnings to the standard logger, and they can quote values.
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process
	os.Exit(Run(ctx, name, program, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// Run returns the exit status: 0 done, 1 done with error findings, 2 could not run.
func Run(ctx context.Context, name string, program Program, args []string, streams Streams) int {
	findings, err := program(ctx, args, streams)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
		fmt.Fprintf(streams.Err, "%s: %v\n", name, err)
		return 2
	case finding.HasError(findings):
		return 1
	}
	return 0
}

// Flags is a flag set with the flags that every program has.
type Flags struct {
	*pflag.FlagSet
	// Output is the chosen format.
	Output string
	// Verbose shows info findings in the table.
	Verbose bool
	formats []string
}

// NewFlags returns flags whose help starts with usage. The first format is the default.
func NewFlags(usage string, streams Streams, formats ...string) *Flags {
	f := &Flags{FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError), formats: formats}
	f.SortFlags = false
	f.SetOutput(io.Discard)
	f.Usage = func() { fmt.Fprintf(streams.Out, "%s\n\nFlags:\n%s", usage, f.FlagUsages()) }
	f.StringVarP(&f.Output, "output", "o", formats[0], "output format: "+strings.Join(formats, ", "))
	f.BoolVarP(&f.Verbose, "verbose", "v", false, "show info findings too")
	return f
}

// Parse reads the command line.
func (f *Flags) Parse(args []string) error {
	if err := f.FlagSet.Parse(args); err != nil {
		return fmt.Errorf("%w; see --help", err)
	}
	if !slices.Contains(f.formats, f.Output) {
		return fmt.Errorf("--output is one of %s, not %q", strings.Join(f.formats, ", "), f.Output)
	}
	return nil
}

// ReadFile reads a file, or standard input for "-".
func (s Streams) ReadFile(name string) ([]byte, error) {
	in := s.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := yamlstream.ReadAll(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
