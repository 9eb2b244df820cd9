package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// CheckOptions say how to check the output directories of a repository.
type CheckOptions struct {
	apprender.Repository
	// Base is the revision that is deployed. Without it, no edit of a Flux file can be seen.
	Base string
	// Fix writes the overlays anew.
	Fix bool
}

// CheckResult is for the option Also of package appcheck, so that one report has all findings.
type CheckResult struct {
	// Findings each have an Application as their object, or else a file.
	Findings []finding.Finding
	Fixed    []string
}

// Check keeps the output directories under some paths true to the Flux files that they were made from, after the cut-over.
// It finds an overlay that no longer builds what its Kustomization would, and an edit of a Flux object that nothing will deploy.
// It fetches no chart. An error means a path or a revision that cannot be read, or a cancelled context.
func Check(ctx context.Context, paths []string, opts CheckOptions) (*CheckResult, error) {
	result := &CheckResult{}
	for _, dir := range outputsUnder(paths) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		c := &converted{CheckOptions: opts, Folder: outdir.Folder{Root: root}, dir: dir}
		if err := errors.Join(c.check(ctx), root.Close()); err != nil {
			return nil, err
		}
		result.Findings, result.Fixed = append(result.Findings, c.findings...), append(result.Fixed, c.fixed...)
	}
	return result, nil
}

func outputsUnder(paths []string) (dirs []string) {
	records := filepath.Dir(filepath.FromSlash(outdir.RecordFile("any")))
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // The check of the Applications says what cannot be read.
			switch {
			case err != nil || !entry.IsDir():
			case strings.HasSuffix(worktree.RealPath(name), records):
				dirs = append(dirs, filepath.Join(name, "..", ".."))
				return fs.SkipDir
			case name != top && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			}
			return nil //nolint:nilerr // See above.
		})
	}
	return slices.Compact(dirs)
}

// converted is one output directory whose releases have left Flux.
type converted struct {
	CheckOptions
	outdir.Folder
	dir string
	// finished has the entries that have left Flux.
	finished map[finding.Object]outdir.Entry
	// top is the directory on disk that Flux builds from, and entry the one in that which is walked.
	top, entry string
	// changes is nil without a base revision.
	changes *checkouts.Base

	findings report.List
	fixed    []string
}

func (c *converted) check(ctx context.Context) error {
	entries, err := c.Entries()
	if err != nil {
		c.findings.Fail(finding.InvalidInput, report.File(c.dir, 0), "The output directory cannot be read: %v.", err)
		return nil
	}
	c.finished = map[finding.Object]outdir.Entry{}
	top := checkouts.Top(c.dir)
	for _, entry := range entries {
		if record := entry.Record; record != nil && record.Finished {
			c.finished[entry.Object], c.top, c.entry = entry, filepath.Join(top, record.Top), cmp.Or(record.Entry, c.entry)
			// Records of format 2 have only the chain of Kustomizations, which mostly starts at the entry.
			if len(record.Kustomizations) > 0 && c.entry == "" {
				c.entry = record.Kustomizations[0].Path
			}
		}
	}
	if c.entry == "" || top == "" {
		return nil
	}
	if c.Base != "" {
		if c.changes, err = checkouts.Fetching(nil).Base(top, c.Base); err != nil || len(c.changes.Paths()) == 0 {
			return err
		}
	}
	return c.compare(ctx)
}

func (c *converted) compare(ctx context.Context) error {
	given, err := readVariables(c.Root.FS())
	if err != nil {
		c.findings.Fail(finding.InvalidInput, report.File(filepath.Join(c.dir, outdir.VariablesFile), 0), "The variables cannot be read: %v.", err)
		return nil
	}
	reading := fluxrepo.Options{VariablesFor: given}
	if !c.Offline {
		reading.Fetcher = c.Fetcher
	}
	var now Migration
	source, err := fluxrepo.Walk(ctx, c.top, c.entry, reading)
	if err == nil {
		now, err = Convert(ctx, source, c.optionsOf(source))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", c.dir, err)
	}
	if err := c.checkOverlays(ctx, now); err != nil || c.changes == nil {
		return err
	}
	return c.checkEdits(ctx, now, reading)
}

// optionsOf returns those under which a conversion gives the Applications that are there, as far as those show them.
func (c *converted) optionsOf(source *fluxrepo.Set) Options {
	opts := Options{Dir: c.dir, Checkout: c.top, NoRender: true, Sync: mapping.SyncAdopt, Clusters: map[string]string{}}
	for _, entry := range slices.SortedFunc(maps.Values(c.finished), outdir.CompareMoves) {
		application, record := entry.Application, entry.Record
		opts.ArgoNamespace, opts.ClusterName = application.Namespace, application.Annotations[policy.ClusterAnnotation]
		opts.ArgoVersion, opts.Kustomizations = cmp.Or(opts.ArgoVersion, record.ArgoVersion), opts.Kustomizations || record.Kind != ""
		opts.AllowSecretValues = opts.AllowSecretValues || record.Confidential
		if destination := application.Spec.Destination; !record.Remote {
			opts.DestinationServer, opts.DestinationName = destination.Server, destination.Name
		}
		// The last source of these is the repository itself.
		isFromOwn := record.HasOverlay || record.HasValuesFile || record.Wrapped || opts.Git.URL == "" && record.Kind != ""
		if sources := application.Spec.GetSources(); isFromOwn && len(sources) > 0 {
			opts.Git.URL, opts.Git.Revision = sources[len(sources)-1].RepoURL, sources[len(sources)-1].TargetRevision
		}
	}
	for _, build := range source.Builds() {
		if entry, isMoved := c.finished[objectOf(build)]; isMoved && build.KubeConfig.Name != "" {
			opts.Clusters[build.KubeConfig.String()] = entry.Application.Spec.Destination.Name
		}
	}
	return opts
}

func (c *converted) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

// at returns the place for a finding about an entry's Application, in a file of the output directory.
func (c *converted) at(entry outdir.Entry, file string) report.Place {
	application := entry.Application
	object := finding.Object{Kind: "Application", Namespace: application.Namespace, Name: application.Name}
	return report.Place{Object: object, File: c.path(file)}
}
