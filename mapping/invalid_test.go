package mapping_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

// refusal is why a release is blocked, and the field that a person has to change.
type refusal struct{ Code, Field string }

func refusalsOf(release *mapping.Release) (all []refusal) {
	for _, f := range release.Findings {
		if f.Effect == finding.Blocks {
			all = append(all, refusal{f.Code, f.Field})
		}
	}
	return all
}

func TestABadFieldBlocksItsReleaseAndIsNamed(t *testing.T) {
	with := func(fields string) string { return fromRepository + ", " + fields }
	invalid := func(field string) refusal { return refusal{finding.InvalidInput, field} }
	const patched = ", postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"
	git := source("GitRepository", "url: https://git.example.com/r")
	for name, test := range map[string]struct {
		spec, objects string
		opts          mapping.Options
		want          refusal
	}{
		"no chart":         {spec: strings.Replace(fromRepository, "chart: web, ", "", 1), want: invalid("/spec/chart/spec/chart")},
		"no source's name": {spec: "chartRef: {kind: OCIRepository}", want: invalid("/spec/chartRef/name")},
		"no URL":           {spec: fromRepository, objects: source("HelmRepository", ""), want: invalid("/spec/url")},
		"an OCI URL without the type": {
			spec: fromRepository, objects: source("HelmRepository", "url: 'oci://r.example.com/c'"), want: invalid("/spec/type"),
		},
		"an OCI URL without a path, for a wrapper": {
			spec: fromOCI + patched, objects: source("OCIRepository", "url: web, ref: {tag: 1.0.0}"), want: invalid("/spec/url"),
			opts: mapping.Options{Git: mapping.GitLocation{URL: "https://git.example.com/r"}},
		},
		"a chart above its repository": {
			spec: strings.Replace(fromGit, "charts/web", "../web", 1), objects: git, want: invalid("/spec/chart/spec/chart"),
		},
		"a packaged chart in Git": {
			spec: strings.Replace(fromGit, "charts/web", "web-1.0.0.tgz", 1), objects: git,
			want: refusal{finding.UnsupportedSource, "/spec/chart/spec/chart"},
		},
		"a source in another namespace, where that is forbidden": {
			spec: "chartRef: {kind: OCIRepository, name: src, namespace: other}", opts: mapping.Options{NoCrossNamespaceRefs: true},
			want: refusal{finding.MissingSource, "/spec/chartRef/namespace"},
		},
		"a namespace in capitals": {spec: with("targetNamespace: Shop"), want: invalid("/spec/targetNamespace")},
		"an unknown apply mode":   {spec: with("upgrade: {serverSideApply: always}"), want: invalid("/spec/upgrade/serverSideApply")},
		"values from nowhere":     {spec: with("valuesFrom: [{kind: ConfigMap}]"), want: invalid("/spec/valuesFrom/0")},
		"a pattern that is not valid": {
			spec: with("driftDetection: {mode: enabled, ignore: [{paths: [/spec], target: {name: '('}}]}"),
			want: invalid("/spec/driftDetection/ignore/0/target"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if test.objects == "" {
				test.objects = repository
			}
			r := project(release("web", test.spec)+test.objects, test.opts)[0]
			r.Attach(mapping.Rendered{})
			testkit.Equal(t, "the refusals", []refusal{test.want}, refusalsOf(r))
			testkit.Equal(t, "the Application", nil, r.Application)
		})
	}
}

func TestAnObjectThatNoFileCouldHoldIsBlocked(t *testing.T) {
	for field, change := range map[string]func(*unstructured.Unstructured){
		"/apiVersion":         func(o *unstructured.Unstructured) { o.SetAPIVersion("helm.fluxcd.io/v1") },
		"/metadata/name":      func(o *unstructured.Unstructured) { o.SetName("") },
		"/metadata/namespace": func(o *unstructured.Unstructured) { o.SetNamespace("") },
	} {
		input := read(release("web", fromRepository) + repository)
		change(input.HelmReleases[0])
		r := testkit.Must(mapping.ProjectAll(t.Context(), input, mapping.Options{}))[0]
		testkit.Equal(t, field, []refusal{{finding.InvalidInput, field}}, refusalsOf(r))
	}
}

func TestAReleaseThatIsGivenTwiceGetsOneApplication(t *testing.T) {
	input := read(release("web", fromRepository) + repository)
	input.HelmReleases = append(input.HelmReleases, input.HelmReleases[0].DeepCopy())
	releases := testkit.Must(mapping.ProjectAll(t.Context(), input, mapping.Options{}))
	testkit.Equal(t, "the first", nil, refusalsOf(releases[0]))
	testkit.Equal(t, "the second", []refusal{{Code: finding.DuplicateObject}}, refusalsOf(releases[1]))
}

func TestAReleaseWithTwoApplicationsTakesNeither(t *testing.T) {
	input := read(release("web", fromRepository) + repository)
	for _, name := range []string{"one", "two"} {
		input.Applications = append(input.Applications, testkit.Object("apiVersion: argoproj.io/v1alpha1, kind: Application, "+
			"metadata: {name: "+name+", annotations: {argobridge.github.io/helmrelease: ns/web}}"))
	}
	r := testkit.Must(mapping.ProjectAll(t.Context(), input, mapping.Options{}))[0]
	testkit.Equal(t, "the refusals", []refusal{{Code: finding.DuplicateObject}}, refusalsOf(r))
}
