package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// writeHelp shows examples before flags, and the flags under their headings.
// In a command's Long and Example, $0 stands for its name as it was called.
func writeHelp(command *cobra.Command, _ []string) {
	out := command.OutOrStdout()
	named := strings.NewReplacer("$0", command.CommandPath())
	fmt.Fprintln(out, named.Replace(strings.TrimSpace(cmp.Or(command.Long, command.Short+"."))))
	if !strings.Contains(command.Long, "Usage:") {
		fmt.Fprintf(out, "\nUsage:\n  %s\n", command.UseLine())
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintln(out, "\nCommands:")
		for _, child := range command.Commands() {
			if child.IsAvailableCommand() {
				fmt.Fprintf(out, "  %-14s %s\n", child.Name(), child.Short)
			}
		}
	}
	if command.Example != "" {
		fmt.Fprintf(out, "\nExamples:\n%s\n", named.Replace(command.Example))
	}
	writeFlags(out, command.Flags())
}

func writeFlags(out io.Writer, flags *pflag.FlagSet) {
	var headings []string
	groups := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := cmp.Or(strings.Join(flag.Annotations[groupAnnotation], ""), "Help")
		if groups[heading] == nil {
			headings = append(headings, heading)
			groups[heading] = pflag.NewFlagSet(heading, pflag.ContinueOnError)
			groups[heading].SortFlags = false
		}
		groups[heading].AddFlag(flag)
	})
	for _, heading := range headings {
		fmt.Fprintf(out, "\n%s:\n%s", heading, groups[heading].FlagUsages())
	}
}
