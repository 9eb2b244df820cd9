// Package convert is the command that turns Flux HelmReleases into Argo CD Applications.
package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// Command returns the command.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert",
		Short: "Turn Flux HelmReleases into Argo CD Applications",
		Long: `Turn Flux HelmReleases into Argo CD Applications with the ignore rules that their charts need.

Usage:
  $0 PATH... [flags]
      files, directories or - for standard input
  $0 ROOT [FILE...] --entry DIR [flags]
      a repository, as Flux builds it from DIR; objects in the files stand in for its own
  $0 --from-cluster [flags]
      the HelmReleases that a cluster has`,
		Example: `  # Look at what one file becomes.
  $0 releases.yaml

  # Prepare one cluster of a repository for the cut-over. The cluster supplies its versions,
  # what each release runs, and the ConfigMaps and Secrets that Git lacks.
  $0 . --entry clusters/prod --from-cluster --adopt --out-dir argocd/prod

  # Switch Flux off altogether, with values in files that people can edit.
  $0 . --entry clusters/prod --kustomizations --values-files --adopt --out-dir argocd/prod --git-url https://git.example.com/fleet.git

  # Keep the Flux files as they are, and let the plugin render them inside Argo CD.
  $0 . --entry clusters/prod --plugin --root prod --from-cluster --adopt --out-dir argocd/prod --git-url https://git.example.com/fleet.git

  # One of several clusters that share an Argo CD.
  $0 . --entry clusters/west --adopt --dest-name west --cluster-name west --out-dir argocd/west`,
	}
	c := defineFlags(command)
	command.RunE = cli.RunE(c.run)
	return command
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	commandLine := c.commandLine(args)
	if err := c.complete(ctx, args, streams); err != nil {
		return nil, err
	}
	if c.convert.NoRender && os.Getenv("GOGC") == "" {
		// Without renders the heap is releases that stay, so there is no call to let it double.
		defer debug.SetGCPercent(debug.SetGCPercent(60))
	}
	migration, err := c.migrate(ctx, args, streams)
	if err != nil {
		return nil, err
	}
	migration.Command = commandLine
	advice := c.adviseOnEntry(args, migration.Source)
	if finding.Has(advice, finding.NoEntry) {
		holdUnbuilt(migration.Releases)
	}
	general := finding.Sorted(slices.Concat(migration.Source.Findings, migration.Source.Unused(), advice))
	if c.convert.Dir != "" {
		written, err := migration.Write(ctx, c.convert.Dir)
		if err != nil {
			return nil, err
		}
		general = append(general, written...)
	}
	switch {
	case c.output.Format == "json":
		err = writeJSON(streams.Out, migration, general)
	case c.convert.Dir == "":
		err = writeYAML(ctx, streams.Out, migration)
	}
	if err != nil {
		return nil, err
	}
	return c.report(streams.Err, migration, general)
}

func (c *config) migrate(ctx context.Context, args []string, streams cli.Streams) (cutover.Migration, error) {
	clusterID, err := c.askCluster(ctx)
	if err != nil {
		return cutover.Migration{}, err
	}
	convert := c.toApplications
	if c.toPlugin {
		convert = c.ontoPlugin
	}
	migration, err := convert(ctx, args, streams)
	if err != nil {
		return cutover.Migration{}, err
	}
	migration.ClusterID, migration.StayManual = clusterID, c.stayManual
	migration.Source.Findings = hints.Add(migration.Source.Findings)
	for _, release := range migration.Releases {
		release.Findings = hints.Add(release.Findings)
	}
	for _, k := range migration.Kustomizations {
		k.Findings = hints.Add(k.Findings)
	}
	return migration, nil
}

func (c *config) ontoPlugin(ctx context.Context, args []string, _ cli.Streams) (cutover.Migration, error) {
	opts := cutover.PluginOptions{Entry: c.entry, StandIns: c.read, Offline: c.offline, Image: c.image}
	opts.StandIns.Extra, opts.StandIns.Objects, opts.StayManual = args[1:], nil, c.stayManual
	if c.cluster != nil {
		opts.Cluster = c.cluster.Config()
	}
	return cutover.ConvertToPlugin(ctx, c.convert, opts)
}

func (c *config) toApplications(ctx context.Context, args []string, streams cli.Streams) (cutover.Migration, error) {
	source, err := c.readSource(ctx, args)
	if err != nil {
		return cutover.Migration{}, err
	}
	explainsAbsence := func(f finding.Finding) bool { return f.Severity != finding.Info }
	isEmpty := len(source.Input().HelmReleases) == 0 && !c.convert.Kustomizations
	if isEmpty && !slices.ContainsFunc(source.Findings, explainsAbsence) {
		return cutover.Migration{}, c.noRelease(args, source)
	}

	c.convert.Workers, c.convert.Limits = c.workers.Start(ctx)
	defer c.convert.Workers.Close()
	c.convert.Progress = progressOn(streams.Err)
	return cutover.Convert(ctx, source, c.convert)
}

func (c *config) noRelease(args []string, source *fluxrepo.Set) error {
	if advice := c.adviseOnEntry(args, source); len(advice) > 0 {
		return fmt.Errorf("the input holds no HelmRelease. %s", advice[0].Message)
	}
	return errors.New("the input holds no HelmRelease")
}

func (c *config) readSource(ctx context.Context, args []string) (*fluxrepo.Set, error) {
	switch {
	case c.entry != "":
		c.read.Extra = args[1:]
		set, err := fluxrepo.Walk(ctx, args[0], c.entry, c.read)
		if errors.Is(err, fs.ErrNotExist) && isFolder(args[0]) && !isFolder(filepath.Join(args[0], c.entry)) {
			if commands := commandsForClusters(args[0]); commands != "" {
				err = fmt.Errorf("%w; these clusters were found: %s", err, commands)
			}
		}
		return set, err
	case len(args) == 0:
		return c.cluster.Read(ctx, c.read)
	}
	return fluxrepo.Read(ctx, args, c.read)
}
