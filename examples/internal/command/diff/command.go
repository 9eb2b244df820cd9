// Package diff is the command that says what a change will do to the cluster.
package diff

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/tree"
	"github.com/argobridge/argobridge/mapping/appdiff"
	"github.com/argobridge/argobridge/mapping/finding"
)

type config struct {
	appdiff.Options
	tree     *tree.Flags
	output   cli.Output
	color    string
	maxBytes int
}

var fixHint = cli.Hints{BySetting: map[finding.Setting]string{finding.SetFix: "The fix is check --base REV --fix."}}

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "diff PATH... --base REVISION",
		Short: "Say what a change will do to the cluster, before it is merged",
		Long: `Compare the working directory with a base revision, and say which objects Argo CD will add, change or delete, which
workloads restart, and what the API server will refuse. It needs no cluster.`,
		Example: `  # See what a branch will do.
  $0 . --base origin/main

  # Write a comment for a pull request.
  $0 . --base origin/main -o markdown`,
		RunE: cli.RunE(c.run),
	}
	cli.Group(command, "Changes", func(flags *pflag.FlagSet) {
		flags.StringVar(&c.Base, "base", "", "Git `revision` that is deployed")
		flags.StringVar(&c.color, "color", "auto", "`when` to use colour: auto, always or never")
		flags.IntVar(&c.maxBytes, "max-bytes", 65_000, "most `bytes` of Markdown; a comment on GitHub holds 65,536")
	})
	c.tree = tree.Define(command, &c.Repository)
	c.output.Define(command, "text", "json", "markdown")
	return command
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	switch {
	case c.Base == "":
		return nil, errors.New("give the revision that is deployed, as in --base origin/main")
	case !slices.Contains([]string{"auto", "always", "never"}, c.color):
		return nil, errors.New("--color is auto, always or never")
	case c.maxBytes < 1000:
		return nil, errors.New("--max-bytes is at least 1000")
	}
	paths, stop, err := c.tree.Start(ctx, args, streams.In)
	if err != nil {
		return nil, err
	}
	defer stop()
	report, err := appdiff.Diff(ctx, paths, c.Options)
	if err != nil {
		return nil, err
	}
	report.Findings = tree.Hints.Add(report.Findings)
	for i, application := range report.Applications {
		report.Applications[i].Findings = fixHint.Add(tree.Hints.Add(application.Findings))
	}
	switch c.output.Format {
	case "json":
		err = cli.WriteJSON(streams.Out, report)
	case "markdown":
		_, err = io.WriteString(streams.Out, reviewOf(report).markdown(c.maxBytes))
	default:
		hasColor := c.color == "always" || c.color == "auto" && cli.IsTerminal(streams.Out) && os.Getenv("NO_COLOR") == ""
		reviewOf(report).writeText(streams.Out, hasColor)
	}
	return report.AllFindings(), err
}
