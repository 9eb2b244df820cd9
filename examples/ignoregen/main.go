// Command ignoregen prints the ignoreDifferences that a Helm chart needs under Argo CD.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/yamlstream"
)

const usage = `Print the ignoreDifferences that a Helm chart needs under Argo CD.

Usage:
  ignoregen CHART [flags]                    a folder, an archive or oci://host/path/name
  ignoregen NAME --repo URL [flags]          a chart in a Helm repository
  ignoregen FOLDER --git URL [flags]         a chart in a Git repository
  ignoregen --manifests FILE FILE... [flags] renders of one input, made by any tool`

func main() { cli.Main("ignoregen", run) }

func run(ctx context.Context, args []string, streams cli.Streams) ([]ignoregen.Finding, error) {
	var (
		opts   ignoregen.ChartOptions
		values valueFlags
		source sourceFlags
	)
	flags := cli.NewFlags(usage, streams, "yaml", "json")
	values.register(flags)
	flags.StringVar(&opts.ReleaseName, "release-name", "release-name", "name of the release")
	flags.StringVarP(&opts.Namespace, "namespace", "n", "", "destination namespace; without it, rules name none")
	flags.StringVar(&opts.KubeVersion, "kube-version", "1.34.0", "Kubernetes version of the cluster")
	flags.StringSliceVarP(&opts.APIVersions, "api-versions", "a", nil, "further APIs of the cluster, as group/version[/Kind]")
	flags.BoolVar(&opts.SkipCRDs, "skip-crds", false, "leave out the chart's crds/ folder")
	flags.BoolVar(&opts.SkipSchemaValidation, "skip-schema-validation", false, "accept values that break the chart's schema")
	flags.BoolVar(&opts.SkipClusterDrift, "skip-cluster-drift", false, "give no rules for fields that the cluster changes")
	manifests := flags.Bool("manifests", false, "compare files of rendered manifests")
	source.register(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}

	var result *ignoregen.Result
	var err error
	switch {
	case *manifests:
		result, err = fromManifests(ctx, flags.Args(), streams, opts)
	case flags.NArg() != 1:
		err = errors.New("give one chart; see --help")
	default:
		if opts.Values, err = values.merge(streams); err == nil {
			result, err = fromChart(ctx, flags.Arg(0), source, opts)
		}
	}
	if err != nil {
		return nil, err
	}
	cli.WriteFindings(streams.Err, result.Findings, flags.Verbose)
	if flags.Output == "json" {
		return result.Findings, cli.WriteJSON(streams.Out, result)
	}
	return result.Findings, writeSpec(streams, result.Rules)
}

func fromChart(ctx context.Context, name string, flags sourceFlags, opts ignoregen.ChartOptions) (*ignoregen.Result, error) {
	source, err := flags.source(name)
	if err != nil {
		return nil, err
	}
	fetched, err := fetch.New(fetch.Options{}).Fetch(ctx, source)
	if err != nil {
		return nil, err
	}
	result, err := ignoregen.FromChart(ctx, fetched.Chart, opts)
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", fetched.Chart.Name(), err)
	}
	return result, nil
}

func fromManifests(ctx context.Context, files []string, streams cli.Streams, opts ignoregen.ChartOptions) (*ignoregen.Result, error) {
	if len(files) == 1 {
		fmt.Fprintln(streams.Err, "One render shows only what the cluster changes. Give a second to find what the tool generates.")
	}
	renders := make([][]byte, len(files))
	for i, file := range files {
		var err error
		if renders[i], err = streams.ReadFile(file); err != nil {
			return nil, err
		}
	}
	return ignoregen.FromManifests(ctx, renders, ignoregen.ManifestOptions{Namespace: opts.Namespace, SkipClusterDrift: opts.SkipClusterDrift})
}

// writeSpec prints the fields to paste under an Application's spec.
func writeSpec(streams cli.Streams, rules []ignoregen.Rule) error {
	spec := map[string]any{"ignoreDifferences": rules}
	if len(rules) > 0 {
		spec["syncPolicy"] = map[string]any{"syncOptions": []string{"RespectIgnoreDifferences=true"}}
	}
	text, err := yamlstream.Marshal(spec)
	if err == nil {
		_, err = streams.Out.Write(text)
	}
	return err
}
