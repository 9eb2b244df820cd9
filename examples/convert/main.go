// Command convert turns Flux HelmReleases into Argo CD Applications with the ignore rules that their charts need.
package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func main() { cli.Main("convert", run) }

func run(ctx context.Context, args []string, streams cli.Streams) ([]mapping.Finding, error) {
	c, err := parseFlags(args, streams)
	if err != nil {
		return nil, err
	}
	if c.bridge.NoRender && os.Getenv("GOGC") == "" {
		// Without renders the heap is releases that stay, so there is no call to let it double.
		defer debug.SetGCPercent(debug.SetGCPercent(60))
	}
	migration, err := c.convert(ctx, streams)
	if err != nil {
		return nil, err
	}
	general := slices.Clone(migration.Source.Findings)
	if c.outDir != "" {
		kept, err := migration.Write(ctx, c.outDir)
		if err != nil {
			return nil, err
		}
		general = append(general, kept...)
	}
	switch {
	case c.Output == "json":
		err = writeJSON(streams.Out, migration, general)
	case c.outDir == "":
		err = writeYAML(ctx, streams.Out, migration)
	}
	return c.report(streams.Err, migration, general), err
}

func explainsAbsence(f mapping.Finding) bool { return f.Severity != mapping.SeverityInfo }

func (c *config) convert(ctx context.Context, streams cli.Streams) (m cutover.Migration, err error) {
	if c.root != "" {
		if m.Root, err = mapping.Root(c.root, c.bridge.Options); err != nil {
			return m, err
		}
	}
	if c.entry == "" {
		m.Source, err = fluxrepo.Read(ctx, c.Args(), c.read)
	} else {
		c.read.Extra = c.Args()[1:]
		m.Source, err = fluxrepo.Walk(ctx, c.Arg(0), c.entry, c.read)
	}
	if err != nil {
		return m, err
	}
	input := m.Source.Input()
	if len(input.HelmReleases) == 0 && !slices.ContainsFunc(m.Source.Findings, explainsAbsence) {
		return m, errors.New("the input holds no HelmRelease")
	}
	if c.outDir != "" {
		written, err := cutover.Applications(ctx, c.outDir)
		if err != nil {
			return m, err
		}
		input.Applications = append(input.Applications, written...)
	}
	c.bridge.Fetcher = fetch.New(fetch.Options{Offline: c.offline, MaxAge: wholeRun})
	c.bridge.Progress = progressOn(streams.Err)
	m.Releases, err = bridge.ConvertAll(ctx, input, c.bridge)
	return m, err
}
