package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const groupAnnotation = "argobridge-group"

// Group adds the flags that define declares to a command, under one heading of its help.
func Group(command *cobra.Command, heading string, define func(flags *pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags = false
	define(flags)
	command.Flags().SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{groupAnnotation: {heading}}
		command.Flags().AddFlag(flag)
	})
}

// Output is the flags that every command with a result has.
type Output struct {
	Format string
	// Verbose shows info findings too.
	Verbose bool
}

// Define adds the flags to a command. The first format is the default.
func (o *Output) Define(command *cobra.Command, formats ...string) {
	o.Format = formats[0]
	Group(command, "Output", func(flags *pflag.FlagSet) {
		flags.VarP(choice{&o.Format, formats}, "output", "o", "output format: "+strings.Join(formats, ", "))
		flags.BoolVarP(&o.Verbose, "verbose", "v", false, "show info findings too")
	})
	Complete(command, "output", formats...)
}

// Complete offers a flag's values to the shell.
func Complete(command *cobra.Command, flag string, values ...string) {
	// This fails only if the flag is not defined, and the shell then offers file names.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// choice is a flag with one of a few values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("it is one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

// Pairs returns a repeatable KEY=VALUE flag. Unlike pflag's own, it leaves commas and quotes in the value alone.
func Pairs(into *map[string]string) pflag.Value { return pairs{into} }

type pairs struct{ into *map[string]string }

func (pairs) String() string { return "" }
func (pairs) Type() string   { return "pair" }

func (p pairs) Set(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found || key == "" {
		return errors.New("it is not of the form KEY=VALUE")
	}
	if *p.into == nil {
		*p.into = map[string]string{}
	}
	(*p.into)[key] = value
	return nil
}
