// Package check is the command that checks existing Argo CD Applications, and fixes their ignore rules.
package check

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/tree"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
)

type config struct {
	appcheck.Options
	tree                *tree.Flags
	output              cli.Output
	showTree, showKnown bool
}

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check Argo CD Applications for missing rules and known traps, and fix the rules",
		Long: `Follow a repository's tree of Applications and ApplicationSets, render each as Argo CD would, and report
the ignore rules that are missing, stale or too broad, and the known traps. It needs no cluster.`,
		Example: `  # Check a repository.
  $0 .

  # Check a tree whose root is a chart that Terraform installs.
  $0 --root charts/apps -f charts/apps/values-production.yaml --tree

  # Fix the rules on a branch that upgrades a chart.
  $0 apps --base origin/main --fix`,
		RunE: cli.RunE(c.run),
	}
	cli.Group(command, "Changes", func(flags *pflag.FlagSet) {
		flags.StringVar(&c.Base, "base", "", "Git `revision` that is deployed; only what is new since then fails the run or is fixed")
		flags.BoolVar(&c.Fix, "fix", false, "write the missing rules and sync options into the files")
		flags.BoolVar(&c.NewFieldsWritten, "new-fields-written", false, "the generated fields that an upgrade added are live by now")
	})
	c.tree = tree.Define(command, &c.Repository)
	cli.Group(command, "Findings", func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&c.Disable, "disable", nil, "`codes` of findings that are neither reported nor fixed")
		flags.StringSliceVar(&c.FailOn, "fail-on", nil, "`codes` of findings that fail the run; warning stands for all warnings")
		flags.BoolVar(&c.NoRender, "no-render", false, "fetch and render nothing, and look only for the known traps")
		flags.BoolVar(&c.showKnown, "show-known", false, "also show the findings that the base revision has")
		flags.BoolVar(&c.showTree, "tree", false, "show the tree of Applications")
	})
	c.output.Define(command, "table", "json", "sarif", "github")
	return command
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	paths, stop, err := c.tree.Start(ctx, args, streams.In)
	if err != nil {
		return nil, err
	}
	defer stop()
	converted := &cutover.CheckResult{}
	if !c.NoRender {
		if converted, err = cutover.Check(ctx, paths, cutover.CheckOptions{Repository: c.Repository, Base: c.Base, Fix: c.Fix}); err != nil {
			return nil, err
		}
	}
	c.Also = converted.Findings
	report, err := appcheck.Check(ctx, paths, c.Options)
	if err != nil {
		return nil, err
	}
	isListed := func(name string) bool { return slices.Contains(converted.Fixed, name) }
	report.Fixed = append(converted.Fixed, slices.DeleteFunc(report.Fixed, isListed)...)
	addHints := func(findings []finding.Finding) []finding.Finding { return hints.Add(tree.Hints.Add(findings)) }
	report.Findings = addHints(report.Findings)
	for i, application := range report.Applications {
		report.Applications[i].Findings = addHints(application.Findings)
	}
	if err := c.write(streams.Out, report); err != nil {
		return nil, err
	}
	writeSummary(streams.Err, report)
	return report.AllFindings(), nil
}

var hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetNewFieldsWritten: "That is --fix --base REV, and later --fix --new-fields-written.",
		finding.SetFix:              "That is --fix.",
		finding.SetBase:             "That is --fix --base REV.",
	},
	ByCode: map[string]string{finding.MissingRule: "--fix adds the rule.", finding.ClusterDrift: "--fix adds a rule."},
}

// write puts the findings on standard output, since here they are the result.
func (c *config) write(out io.Writer, report *appcheck.Report) error {
	causes := causesOf(report, c.showKnown)
	switch c.output.Format {
	case "json":
		return cli.WriteJSON(out, report)
	case "sarif":
		return cli.WriteJSON(out, sarifOf(c.forReview(causes)))
	case "github":
		return writeAnnotations(out, c.forReview(causes))
	}
	if c.showTree {
		writeTree(out, report)
	}
	cli.WriteFindings(out, rowsOf(causes, c.output.Verbose), c.output.Verbose)
	return nil
}

func writeTree(w io.Writer, report *appcheck.Report) {
	for _, application := range report.Applications {
		notes := []string{application.File}
		if application.ApplicationSet != "" {
			notes = append(notes, "ApplicationSet "+application.ApplicationSet)
		}
		if !application.Rendered {
			notes = append(notes, "not rendered")
		}
		indent := strings.Repeat("  ", application.Depth)
		fmt.Fprintln(w, cli.Printable(fmt.Sprintf("%s%s  (%s)", indent, application.Name, strings.Join(notes, ", "))))
	}
	fmt.Fprintln(w)
}

func writeSummary(w io.Writer, report *appcheck.Report) {
	for _, file := range report.Fixed {
		fmt.Fprintf(w, "Fixed %s.\n", cli.Printable(file))
	}
	rendered, silenced := 0, 0
	for _, application := range report.Applications {
		silenced += len(application.Silenced)
		if application.Rendered {
			rendered++
		}
	}
	counts := map[finding.Severity]int{}
	for _, cause := range causesOf(report, false) {
		counts[cause.Severity]++
	}
	known := slices.DeleteFunc(causesOf(report, true), func(c *cause) bool { return !c.isKnown || c.Severity == finding.Info })
	if len(known) > 0 {
		fmt.Fprintf(w, "Errors and warnings that the base has too: %d; --show-known shows them.\n", len(known))
	}
	fmt.Fprintf(w, "Applications: %d rendered, %d not. Errors: %d. Warnings: %d. Silenced: %d.\n",
		rendered, len(report.Applications)-rendered, counts[finding.Error], counts[finding.Warning], silenced)
}
