// Package ignoregen is the command that prints the ignore rules which a Helm chart needs under Argo CD.
package ignoregen

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

type config struct {
	output    cli.Output
	opts      ignoregen.ChartOptions
	values    valueFlags
	source    sourceFlags
	workers   workers.Flags
	manifests bool
	remedy    bool
}

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "ignoregen",
		Short: "Print the ignore rules that a Helm chart needs under Argo CD",
		Long: `Print the ignoreDifferences that a Helm chart needs under Argo CD.

Usage:
  $0 CHART [flags]                     a directory, an archive or oci://host/path/name
  $0 NAME --repo URL [flags]           a chart in a Helm repository
  $0 FOLDER --git URL [flags]          a chart in a Git repository
  $0 --manifests FILE FILE... [flags]  renders of one input, made by any tool`,
		Example: `  # The rules hold for one release name, namespace and set of values.
  $0 ./charts/shop --release-name shop -n retail -f values-prod.yaml

  # Search the chart's values for the settings that make it read a Secret of yours.
  $0 ./charts/shop --release-name shop -n retail --remedy

  # Compare two renders of any other tool.
  $0 --manifests first.yaml second.yaml`,
		RunE: cli.RunE(c.run),
	}
	cli.Group(command, "Values", c.values.define)
	cli.Group(command, "Rendering", c.defineRendering)
	cli.Group(command, "Source", c.source.define)
	c.workers.Define(command, 1)
	c.output.Define(command, "yaml", "json")
	return command
}

func (c *config) defineRendering(flags *pflag.FlagSet) {
	o := &c.opts
	flags.StringVar(&o.ReleaseName, "release-name", "release-name", "name of the release")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "destination namespace; without it, rules name none")
	flags.StringVar(&o.KubeVersion, "kube-version", "1.34.0", "Kubernetes version of the cluster")
	flags.StringSliceVarP(&o.APIVersions, "api-versions", "a", nil,
		"further APIs of the cluster, as group/version[/Kind]")
	flags.StringVar(&o.ArgoVersion, "argo-version", "3.4", "version of Argo CD, which has Helm 4 from 3.5")
	flags.BoolVar(&o.SkipCRDs, "skip-crds", false, "leave out the chart's crds/ directory")
	flags.BoolVar(&o.SkipSchemaValidation, "skip-schema-validation", false,
		"accept values that break the chart's schema")
	flags.BoolVar(&o.SkipClusterDrift, "skip-cluster-drift", false, "give no rules for fields that the cluster changes")
	flags.BoolVar(&o.ServerSideApply, "server-side", false,
		"give live-only rules, for an Application with server-side apply")
	flags.BoolVar(&c.remedy, "remedy", false, "in place of rules, print the values under which the chart needs none")
	flags.BoolVar(&c.manifests, "manifests", false, "compare files of rendered manifests")
}

var hints = cli.Hints{
	ByCode: map[string]string{
		finding.AbsentAPI: "The flag is --api-versions.",
	},
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	c.opts.Workers, c.opts.Limits = c.workers.Start(ctx)
	defer c.opts.Workers.Close()
	if c.remedy {
		return nil, c.printRemedy(ctx, args, streams)
	}
	result, err := c.analyse(ctx, args, streams)
	if err != nil {
		return nil, err
	}
	result.Findings = hints.Add(result.Findings)
	cli.WriteFindings(streams.Err, result.Findings, c.output.Verbose)
	if c.output.Format == "json" {
		return result.Findings, cli.WriteJSON(streams.Out, result)
	}
	return result.Findings, c.writeSpec(streams, result)
}

func (c *config) analyse(ctx context.Context, args []string, streams cli.Streams) (*ignoregen.Result, error) {
	if c.manifests {
		return fromManifests(ctx, args, streams, c.opts)
	}
	fetched, err := c.load(ctx, args, streams)
	if err != nil {
		return nil, err
	}
	result, err := ignoregen.FromChart(ctx, fetched.Chart, c.opts)
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", fetched.Chart.Name(), err)
	}
	if fetched.StaleDigest {
		result.Findings = finding.Sorted(append(result.Findings, report.StaleDigest(report.Place{})...))
	}
	return result, nil
}

// load fetches the chart, and puts the values into the options.
func (c *config) load(ctx context.Context, args []string, streams cli.Streams) (*fetch.Result, error) {
	if len(args) != 1 {
		return nil, errors.New("give one chart; see --help")
	}
	var err error
	if c.opts.Values, err = c.values.merge(streams); err != nil {
		return nil, err
	}
	return c.source.fetch(ctx, args[0])
}

func fromManifests(
	ctx context.Context, files []string, streams cli.Streams, opts ignoregen.ChartOptions,
) (*ignoregen.Result, error) {
	if len(files) == 1 {
		fmt.Fprintln(streams.Err,
			"One render shows only what the cluster changes. Give a second to find what the tool generates.")
	}
	renders := make([][]byte, len(files))
	for i, name := range files {
		file, err := input.ReadFile(name, streams.In)
		if err != nil {
			return nil, err
		}
		renders[i] = []byte(file.Text)
	}
	return ignoregen.FromManifests(ctx, renders, ignoregen.ManifestOptions{
		Namespace:        opts.Namespace,
		SkipClusterDrift: opts.SkipClusterDrift,
		ServerSideApply:  opts.ServerSideApply,
	})
}

// writeSpec prints the fields to paste under an Application's spec.
func (c *config) writeSpec(streams cli.Streams, result *ignoregen.Result) error {
	var syncOptions []string
	if len(result.Rules) > 0 {
		syncOptions = append(syncOptions, "RespectIgnoreDifferences=true")
	}
	if c.opts.ServerSideApply {
		syncOptions = append(syncOptions, "ServerSideApply=true")
		fmt.Fprintf(streams.Out, "# The Application also needs this annotation:\n"+
			"#   argocd.argoproj.io/compare-options: ServerSideDiff=%t\n", result.ServerSideDiff)
	}
	spec := map[string]any{"ignoreDifferences": result.Rules}
	if len(syncOptions) > 0 {
		spec["syncPolicy"] = map[string]any{"syncOptions": syncOptions}
	}
	text, err := yamlstream.Marshal(spec)
	if err == nil {
		_, err = streams.Out.Write(text)
	}
	return err
}
