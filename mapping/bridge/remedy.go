package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/remedy"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// remedyFindings gives the values under which a release's chart generates less. The search
// is a job of its own, so that one which runs out of time takes nothing from the rules.
func remedyFindings(
	ctx context.Context, renderer *charts.Renderer, release *mapping.Release, request charts.Request,
) report.List {
	var findings report.List
	at := placeOf(release)
	at.Field = "/spec/values"
	_, result, err := renderer.FetchAndRun(ctx, request, charts.Work{Tasks: job.FindRemedy})
	switch {
	case err != nil:
		findings.Warn(finding.Remedy, at, "The search for values that need no rule has failed: %v.", err)
	case len(result.Remedy.Settings) > 0:
		findings.Warn(finding.Remedy, at, "The chart needs fewer rules with %s. %s",
			result.Remedy.Assignments(), strings.Join(result.Remedy.Advice(), " "))
	case len(result.Remedy.Before) > 0:
		findings.Inform(finding.Remedy, at, "%s", strings.Join(result.Remedy.Advice(), " "))
	}
	return findings
}

// adviseOnSecretValues tells a release that is blocked for a Secret's values which settings take a Secret by name.
// The release is blocked either way, so whatever fails here only leaves its finding as it is.
func adviseOnSecretValues(
	ctx context.Context, server reposerver.Environment, blocked *mapping.Release,
	helmRelease *unstructured.Unstructured, objects *sharedObjects, opts mapping.Options,
) {
	first := slices.IndexFunc(blocked.Findings, isAboutSecretValues)
	if first < 0 {
		return
	}
	bare, secretRefs := withoutSecretRefs(helmRelease)
	release, err := objects.projectDespiteSecrets(ctx, bare, opts)
	if err != nil || release.Chart == nil {
		return
	}
	source, fetched, err := environmentOf(server, release, objects.subchartLogins(release)).FetchChart(ctx, release.Application)
	if err != nil {
		return
	}
	paths := pathsOfSecretVariables(release.Chart.Values, blocked.Findings)
	for _, ref := range secretRefs {
		paths = append(paths, leafPaths(objects.valuesBehind(ctx, ref, blocked.Namespace))...)
	}
	result, err := server.Charts.Run(ctx, *source.Chart, fetched, charts.Work{Tasks: job.FindSecretNames, SecretPaths: paths})
	if err == nil {
		blocked.Findings[first].Message += adviceOn(result.Alternatives)
	}
}

func isAboutSecretValues(f finding.Finding) bool { return f.Code == finding.SecretValues }

// adviceOn names only the paths that have an alternative, since the others may be a Secret's own text.
func adviceOn(alternatives []remedy.Alternative) string {
	var advice []string
	// replaced has the paths for each set of settings, since one Secret often takes the place of several values.
	var remedies []remedy.Remedy
	replaced := map[string][]string{}
	for _, alternative := range alternatives {
		settings := alternative.Assignments()
		if settings == "" {
			continue
		}
		if replaced[settings] == nil {
			remedies = append(remedies, alternative.Remedy)
		}
		replaced[settings] = append(replaced[settings], strings.Join(alternative.Path, "."))
	}
	for _, found := range remedies {
		settings := found.Assignments()
		advice = append(advice, fmt.Sprintf(" In place of %s, set %s.", strings.Join(replaced[settings], " and "), settings))
		for _, need := range found.Needs() {
			advice = append(advice, " "+need)
		}
	}
	return strings.Join(advice, "")
}

// withoutSecretRefs returns a copy of a HelmRelease that takes no values from a Secret, and the entries that did.
// The copy has no post-renderers either, which could block it for another reason.
func withoutSecretRefs(helmRelease *unstructured.Unstructured) (bare *unstructured.Unstructured, secretRefs []any) {
	bare = &unstructured.Unstructured{Object: jsontree.Clone(helmRelease.Object)}
	spec := jsontree.Get[map[string]any](bare.Object, "spec")
	var kept []any
	for _, ref := range jsontree.Get[[]any](spec, "valuesFrom") {
		if jsontree.Get[string](ref, "kind") == "Secret" {
			secretRefs = append(secretRefs, ref)
		} else {
			kept = append(kept, ref)
		}
	}
	if len(secretRefs) > 0 {
		spec["valuesFrom"] = kept
	}
	delete(spec, "postRenderers")
	return bare, secretRefs
}

// projectDespiteSecrets projects a release as if the variables that Secrets hold were meant as they stand.
func (s *sharedObjects) projectDespiteSecrets(
	ctx context.Context, helmRelease *unstructured.Unstructured, opts mapping.Options,
) (*mapping.Release, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	objects := s.getter
	if origins, ok := objects.(mapping.OriginGetter); ok {
		objects = despiteSecrets{origins}
	}
	return mapping.Project(ctx, helmRelease, objects, opts)
}

type despiteSecrets struct{ mapping.OriginGetter }

func (d despiteSecrets) Origin(object *unstructured.Unstructured) mapping.Origin {
	origin := d.OriginGetter.Origin(object)
	origin.Findings = slices.DeleteFunc(slices.Clone(origin.Findings), isAboutSecretValues)
	return origin
}

// valuesBehind returns the values that an entry of valuesFrom sets, or nil if that cannot be seen.
func (s *sharedObjects) valuesBehind(ctx context.Context, ref any, namespace string) map[string]any {
	if targetPath := jsontree.Get[string](ref, "targetPath"); targetPath != "" {
		values, _ := strvals.Parse(targetPath + "=x") // A path that is not valid sets nothing.
		return values
	}
	query := render.Query{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: jsontree.Get[string](ref, "name")}
	found, err := s.lookup(ctx, query)
	if err != nil || len(found) != 1 {
		return nil
	}
	secret := fluxobject.Object{Unstructured: &unstructured.Unstructured{Object: found[0]}}
	key := cmp.Or(jsontree.Get[string](ref, "valuesKey"), "values.yaml")
	var values map[string]any
	text := secret.Values()[key]
	if yamlstream.CheckAliases(string(text)) != nil || yaml.Unmarshal(text, &values) != nil {
		return nil
	}
	return values
}

// pathsOfSecretVariables returns the paths of the values that still have a variable, if one was withheld as a Secret's.
func pathsOfSecretVariables(values map[string]any, findings []finding.Finding) [][]string {
	withholds := slices.ContainsFunc(findings, func(f finding.Finding) bool {
		return isAboutSecretValues(f) && f.Setting == finding.SetVariables
	})
	return slices.DeleteFunc(leafPaths(values), func(path []string) bool {
		return !withholds || !strings.Contains(jsontree.Get[string](values, path...), "${")
	})
}

// leafPaths returns the keys that lead to each scalar which is reached through maps alone.
func leafPaths(values map[string]any) [][]string {
	var paths [][]string
	for _, key := range jsontree.Keys(values) {
		switch value := values[key].(type) {
		case map[string]any:
			for _, path := range leafPaths(value) {
				paths = append(paths, append([]string{key}, path...))
			}
		case []any:
		default:
			paths = append(paths, []string{key})
		}
	}
	return paths
}
