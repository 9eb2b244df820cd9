// Package check is the command that checks existing Argo CD Applications, and mends their ignore rules.
package check

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/logins"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

type config struct {
	appcheck.Options
	output         cli.Output
	workers        workers.Flags
	cache          workers.Cache
	registryConfig string
}

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check Argo CD Applications for missing rules and known traps, and fix the rules",
		Long: `Render the Applications and ApplicationSets in files and folders as Argo CD would, and report
the ignore rules that are missing, stale or too broad, and the known traps. It needs no cluster.`,
		Example: `  # Check a repository.
  $0 .

  # Mend the rules on a branch that upgrades a chart.
  $0 apps --base origin/main --fix`,
		RunE: cli.RunE(c.run),
	}
	cli.Group(command, "Changes", func(flags *pflag.FlagSet) {
		flags.StringVar(&c.Base, "base", "", "Git `revision` that is deployed, to find the generated fields that are new")
		flags.BoolVar(&c.Fix, "fix", false, "write the missing rules and sync options into the files")
		flags.BoolVar(&c.NewFieldsWritten, "new-fields-written", false, "the generated fields that an upgrade added are live by now")
	})
	cli.Group(command, "Rendering", c.defineRendering)
	cli.Group(command, "Findings", func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&c.Disable, "disable", nil, "`codes` of findings that are neither reported nor fixed")
		flags.StringSliceVar(&c.FailOn, "fail-on", nil, "`codes` of findings that fail the run; warning stands for all warnings")
	})
	c.workers.Define(command, 0)
	c.output.Define(command, "table", "json", "sarif", "github")
	return command
}

func (c *config) defineRendering(flags *pflag.FlagSet) {
	flags.BoolVar(&c.NoRender, "no-render", false, "fetch and render nothing, and look only for the known traps")
	flags.StringVar(&c.ChartsDir, "charts", "", "folder of charts, as NAME/ or NAME-VERSION.tgz, to use in place of their sources")
	flags.Var(cli.Pairs(&c.Sources), "source", "local copy of a Git repository, as `URL=FOLDER`")
	flags.BoolVar(&c.Offline, "offline", false, "use local charts and repositories only")
	flags.StringVar(&c.registryConfig, "registry-config", "", "docker config with registry logins (default: your own)")
	flags.StringVar(&c.ArgoVersion, "argo-version", "", "version of Argo CD, from 2.14 (default: the one in the input, or else 3.4)")
	flags.StringVar(&c.KubeVersion, "kube-version", "", "Kubernetes version of the clusters (default 1.34.0)")
	flags.StringSliceVarP(&c.APIVersions, "api-versions", "a", nil, "further APIs of the clusters, as group/version[/Kind]")
	c.cache.Define(flags)
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if len(args) == 0 {
		return nil, cli.ErrNoInput
	}
	// Charts are read and dropped one after another, so with the default the collector would run all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	c.Stdin = streams.In
	if !c.NoRender {
		registryLogins, err := logins.FromDockerConfig(c.registryConfig)
		if err != nil {
			return nil, err
		}
		c.CacheDir = c.cache.Dir(ctx)
		// Each index is kept for as long as the program runs, so that all Applications see the same versions.
		c.Fetcher = fetch.New(fetch.Options{
			Offline: c.Offline, CacheDir: c.CacheDir, MaxAge: 24 * time.Hour, RegistryLogins: registryLogins,
		})
		c.Workers, c.Limits = c.workers.Start(ctx)
		defer c.Workers.Close()
	}
	report, err := appcheck.Check(ctx, args, c.Options)
	if err != nil {
		return nil, err
	}
	report.Findings = hints.Add(report.Findings)
	for i, application := range report.Applications {
		report.Applications[i].Findings = hints.Add(application.Findings)
	}
	if err := c.write(streams.Out, report); err != nil {
		return nil, err
	}
	writeSummary(streams.Err, report)
	return report.AllFindings(), nil
}

var hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetSources:          "That is --source URL=FOLDER.",
		finding.SetNewFieldsWritten: "That is --fix --base REV, and later --fix --new-fields-written.",
		finding.SetBase:             "That is --fix --base REV.",
		finding.SetArgoVersion:      "That is --argo-version.",
		finding.SetChartsDir:        "That is --charts.",
		finding.SetCapabilities:     "Those are --kube-version and --api-versions.",
		finding.SetLimits:           "See --render-memory and --render-timeout.",
	},
	ByCode: map[string]string{
		finding.MissingRule:  "--fix adds the rule.",
		finding.ClusterDrift: "--fix adds a rule.",
		finding.AbsentAPI:    "That is --api-versions.",
	},
}

// write puts the findings on standard output, since here they are the result.
func (c *config) write(out io.Writer, report *appcheck.Report) error {
	switch c.output.Format {
	case "json":
		return cli.WriteJSON(out, report)
	case "sarif":
		return cli.WriteJSON(out, sarifOf(c.shown(report)))
	case "github":
		return writeAnnotations(out, c.shown(report))
	}
	cli.WriteFindings(out, withOwners(report), c.output.Verbose)
	return nil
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
	for _, f := range report.AllFindings() {
		counts[f.Severity]++
	}
	fmt.Fprintf(w, "Applications: %d rendered, %d not. Errors: %d. Warnings: %d. Silenced: %d.\n",
		rendered, len(report.Applications)-rendered, counts[finding.Error], counts[finding.Warning], silenced)
}
