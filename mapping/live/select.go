package live

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// selectEntries returns the entries that any selector names. One that names none is an error, as it may be a typo.
func selectEntries(entries []outdir.Entry, only []string) ([]outdir.Entry, error) {
	if len(only) == 0 {
		return entries, nil
	}
	var tests []func(outdir.Entry) bool
	for _, selector := range only {
		readings := readingsOf(selector)
		i := slices.IndexFunc(readings, func(test func(outdir.Entry) bool) bool {
			return slices.ContainsFunc(entries, test)
		})
		if i < 0 {
			return nil, fmt.Errorf(
				"%q is no release, namespace or Kustomization that has an Application in the directory", selector)
		}
		tests = append(tests, readings[i])
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry outdir.Entry) bool {
		return !slices.ContainsFunc(tests, func(test func(outdir.Entry) bool) bool { return test(entry) })
	}), nil
}

// readingsOf returns what a selector may mean, the likeliest first.
func readingsOf(selector string) []func(outdir.Entry) bool {
	parts := strings.Split(selector, "/")
	kind := ""
	if len(parts) == 3 {
		kind, parts = strings.ToLower(parts[0]), parts[1:]
	}
	name := strings.Join(parts, "/")
	isRelease := func(entry outdir.Entry) bool {
		object := entry.Object
		return object.Kind == helmReleaseKind.Kind && object.Namespace+"/"+object.Name == name || object.Namespace == name
	}
	isUnderKustomization := func(entry outdir.Entry) bool {
		return entry.Record != nil &&
			slices.ContainsFunc(entry.Record.Kustomizations, func(k outdir.Kustomization) bool {
				return k.Namespace+"/"+k.Name == name
			})
	}
	switch kind {
	case "":
		return []func(outdir.Entry) bool{isRelease, isUnderKustomization}
	case "helmrelease":
		return []func(outdir.Entry) bool{isRelease}
	case "kustomization":
		return []func(outdir.Entry) bool{isUnderKustomization}
	}
	return nil
}

// acceptance is one entry of Cutover.Accept. What is empty in it matches anything.
type acceptance struct {
	release, code     string
	kind, name, field string
}

// acceptableCodes are the findings that a person may overrule. The others guard against the loss of a workload.
var acceptableCodes = []string{
	finding.NotReady, finding.VersionDiffers, finding.ValuesDiffer, finding.InventoryDiffers, finding.ManifestDiffers,
	finding.ClusterDiffers, finding.MissingRule, finding.NotCompared, finding.RenderFailed, finding.NotPushed,
	finding.RepositoryCredentials, finding.EnableHelm, finding.NotSynced, finding.NotHealthy,
	finding.UnknownParent, finding.StillNeeded, finding.MissingDependency,
	// These are errors of a conversion or of a render.
	finding.UnstableName, finding.UnstableOrder, finding.UnstableShape, finding.UnstableHook, finding.InvalidManifest,
	finding.FrozenList, finding.HiddenText, finding.StringData, finding.AmbiguousValue, finding.PodsRestart,
	finding.DependencyCycle, finding.ApplyRefused, finding.DroppedField, finding.SharedValue,
	finding.UnsupportedSource,
}

func parseAcceptance(text string) (acceptance, error) {
	a := acceptance{code: text}
	if parts := strings.SplitN(text, ":", 3); len(parts) > 1 {
		a = acceptance{release: parts[0], code: parts[1]}
		if len(parts) == 3 {
			var rest string
			a.kind, rest, _ = strings.Cut(parts[2], "/")
			a.name, _, _ = strings.Cut(rest, "/")
			a.field = rest[len(a.name):]
		}
	}
	if !slices.Contains(acceptableCodes, a.code) {
		return a, fmt.Errorf("%q cannot be accepted; these can: %s", a.code, strings.Join(acceptableCodes, ", "))
	}
	return a, nil
}

func (a acceptance) covers(release types.NamespacedName, f finding.Finding) bool {
	matches := func(wanted, got string) bool { return wanted == "" || wanted == got }
	return a.code == f.Code && matches(a.release, release.String()) &&
		matches(a.kind, f.Object.Kind) && matches(a.name, f.Object.Name) && jsontree.Within(f.Field, a.field)
}

// Acceptance returns the narrowest entry for [Cutover].Accept that overrules one of the result's
// findings, or "" if the finding refuses nothing or cannot be overruled.
func (r Result) Acceptance(f finding.Finding) string {
	if f.Severity != finding.Error || !slices.Contains(acceptableCodes, f.Code) {
		return ""
	}
	entry := r.Namespace + "/" + r.Name + ":" + f.Code
	isOwn := f.Object.Kind == r.Kind && f.Object.Name == r.Name ||
		f.Object.Kind == "Application" && f.Object.Name == r.Application
	if isOwn {
		return entry
	}
	return entry + ":" + f.Object.Kind + "/" + f.Object.Name + f.Field
}
