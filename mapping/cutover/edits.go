package cutover

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/forecast"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// removalName accepts the removal of all the Flux files that are dead.
const removalName = finding.DeadEdit + " removal"

// projected is what Flux would deploy at one revision.
type projected struct {
	// objects are the HelmReleases and the Kustomizations.
	objects  map[finding.Object]*unstructured.Unstructured
	releases map[finding.Object]*mapping.Release
	// parents has the Kustomization that applies each object.
	parents map[finding.Object]finding.Object
	source  *fluxrepo.Set
}

func projectedOf(source *fluxrepo.Set, releases []*mapping.Release) projected {
	p := projected{
		map[finding.Object]*unstructured.Unstructured{}, map[finding.Object]*mapping.Release{}, map[finding.Object]finding.Object{}, source,
	}
	if source == nil {
		return p
	}
	for _, build := range source.Builds() {
		for _, applied := range build.Objects {
			if key := finding.ObjectOf(applied.Object); deploys(applied.Object) {
				p.objects[key], p.parents[key] = applied.Object, objectOf(build)
			}
		}
	}
	for _, release := range releases {
		p.releases[finding.Object{Kind: policy.HelmReleaseKind, Namespace: release.Namespace, Name: release.Name}] = release
	}
	return p
}

// checkEdits finds the changes since the base revision that Flux would have deployed, and that nothing deploys now.
func (c *converted) checkEdits(ctx context.Context, migration Migration, reading fluxrepo.Options) error {
	top, _ := worktree.Within(c.changes.Top, c.top)
	dir, _ := worktree.Within(c.changes.Top, worktree.RealPath(c.dir))
	files, _ := fs.Sub(c.changes, top) // Both paths are valid.
	output, _ := fs.Sub(c.changes, dir)
	reading.VariablesFor, _ = readVariables(output) // A change may fix that file.
	source, err := fluxrepo.WalkFS(ctx, files, c.entry, reading)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	releases, err := mapping.ProjectAll(ctx, source.Input(), c.optionsOf(source).Options)
	if err != nil {
		return err
	}
	then, now := projectedOf(source, releases), projectedOf(migration.Source, migration.Releases)
	var findings report.List
	isAccepted := apptree.Acceptance(c.changes)
	for key, entry := range c.finished {
		// Until the cut-over has finished, taking a release out of Git is one of its steps.
		if earlier, err := outdir.ReadRecord(output, entry.Application.Name); err != nil || !earlier.Finished || then.objects[key] == nil {
			continue
		}
		at := c.at(entry, outdir.ApplicationFile(entry.Application.Name))
		if now.objects[key] == nil && !isAccepted(removalName) {
			findings.Fail(finding.DeadEdit, at, "%s has moved, so removing it uninstalls nothing. To uninstall it, remove this file too. "+
				"To clear away all the dead Flux files, accept the change %q.", key, removalName)
		} else if field := c.unreadField(entry, then, now); field != "" {
			at.File = filepath.Join(apptree.Shown(c.top), now.source.Origin(now.objects[key]).File)
			findings.Fail(finding.DeadEdit, at, "%s has moved, so nothing deploys the change to its %s. Make it in %s.", key, field,
				c.placeToEdit(entry))
		}
	}
	for key, object := range now.objects {
		if then.objects[key] == nil && c.finished[key].Record == nil && c.hasLeftFlux(now, key) {
			findings.Fail(finding.DeadEdit, report.Place{Object: key, File: filepath.Join(apptree.Shown(c.top), now.source.Origin(object).File)},
				"Flux no longer applies this directory, so nothing deploys this. Convert into %s again without adopting, or write an Application there.", c.dir)
		}
	}
	c.findings = append(c.findings, forecast.Accept(findings, isAccepted)...)
	return nil
}

// hasLeftFlux reports whether a Kustomization above a new object has moved, and the object has no Application yet.
func (c *converted) hasLeftFlux(now projected, key finding.Object) bool {
	entries, _ := c.Entries() // They have been read before.
	if slices.ContainsFunc(entries, func(e outdir.Entry) bool { return e.Object == key }) {
		return false
	}
	isStillWithFlux := func(e outdir.Entry) bool { return e.Record == nil || !e.Record.Finished && !e.Record.IsIdle() }
	isWholeMove := !slices.ContainsFunc(entries, isStillWithFlux)
	parent := now.parents[key]
	isIdle := func(e outdir.Entry) bool { return e.Object == parent && e.Record.IsIdle() }
	return c.finished[parent].Record != nil || isWholeMove && slices.ContainsFunc(entries, isIdle)
}

func (c *converted) placeToEdit(entry outdir.Entry) string {
	name := entry.Application.Name
	switch {
	case entry.Record.HasValuesFile:
		return c.path(helmrelease.ValuesFile(name)) + " or " + c.path(outdir.ApplicationFile(name))
	case entry.Record.Wrapped:
		return c.path(helmrelease.WrapperFolder(name))
	}
	return c.path(outdir.ApplicationFile(name))
}

// unreadField names a field of a Flux object that has changed, and that its Application does not follow. It returns "" if there is none.
func (c *converted) unreadField(entry outdir.Entry, then, now projected) string {
	key := entry.Object
	if now.objects[key] == nil {
		return ""
	}
	// These have no effect without Flux, or are judged below, or are what a fix writes into an overlay.
	passedOver := []string{"interval", "timeout", "retryInterval", "wait", "healthChecks", "healthCheckExprs", "maxHistory"}
	before, after := then.releases[key], now.releases[key]
	switch {
	case key.Kind == policy.KustomizationKind:
		passedOver = append(passedOver, "path", "patches", "images", "components", "ignoreMissingComponents", "postBuild",
			"targetNamespace", "namePrefix", "nameSuffix", "commonMetadata")
	case before != nil && after != nil && before.Chart != nil && after.Chart != nil:
		if field := c.unreadInChart(entry, before.Chart, after.Chart); field != "" {
			return field
		}
		passedOver = append(passedOver, "values", "valuesFrom", "chart", "chartRef")
	}
	for _, pointer := range jsontree.ChangedFields(then.objects[key].Object["spec"], now.objects[key].Object["spec"]) {
		if field := jsontree.Split(pointer)[0]; !slices.Contains(passedOver, field) {
			return "field spec." + field
		}
	}
	return ""
}

// unreadInChart lets an edit pass that has been made in the output directory too.
func (c *converted) unreadInChart(entry outdir.Entry, before, after *mapping.Chart) string {
	source := entry.Application.Spec.GetSource()
	var values map[string]any
	if entry.Record.HasValuesFile {
		_ = outdir.ReadYAML(c.Root.FS(), helmrelease.ValuesFile(entry.Application.Name), &values) // The render says what is wrong with it.
	} else if source.Helm != nil {
		values, _ = render.Helm3.ReadValues(source.Helm.ValuesYAML())
	}
	for _, difference := range jsontree.Diff(before.Values, after.Values) {
		if len(jsontree.Diff(jsontree.At(values, difference.Pointer), difference.After)) > 0 {
			return "value " + strings.Join(jsontree.Split(difference.Pointer), ".")
		}
	}
	switch {
	case before.Version != after.Version && source.TargetRevision != after.Version:
		return "chart's version"
	case before.URL != after.URL && source.RepoURL != after.URL, before.Name != after.Name,
		!slices.Equal(before.ValuesFiles, after.ValuesFiles):
		return "chart's source"
	}
	return ""
}
