package bridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/analysis"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

type renderer struct {
	Options
	localCharts []os.DirEntry
}

func newRenderer(opts Options) (*renderer, error) {
	r := &renderer{Options: opts}
	if r.Fetcher == nil {
		r.Fetcher = fetch.New(fetch.Options{})
	}
	if _, err := chartutil.ParseKubeVersion(opts.KubeVersion); err != nil && opts.KubeVersion != "" {
		return nil, fmt.Errorf("invalid Kubernetes version: %w", err)
	}
	var err error
	if opts.ChartsDir != "" {
		r.localCharts, err = os.ReadDir(opts.ChartsDir)
	}
	return r, err
}

func (r *renderer) render(ctx context.Context, release *mapping.Release) mapping.Rendered {
	fetched, err := r.fetchChart(ctx, release.Chart)
	if err != nil {
		return failed(release, "fetched", err, "Check the source and its credentials, or give a local copy with --charts.")
	}
	result, err := r.analyse(ctx, release, fetched)
	if err != nil {
		return failed(release, "rendered", err, "Check the values, and give the cluster's --kube-version and --api-versions.")
	}
	rendered := mapping.Rendered{
		Findings: result.Findings, Objects: asUnstructured(result.Objects), Revision: fetched.Revision, Digest: fetched.Digest,
	}
	for _, rule := range result.Rules {
		rendered.Rules = append(rendered.Rules, argov1.ResourceIgnoreDifferences(rule))
	}
	return rendered
}

func (r *renderer) analyse(ctx context.Context, release *mapping.Release, fetched *fetch.Result) (*analysis.Result, error) {
	c := release.Chart
	values, err := valuesOf(c, fetched.Files)
	if err != nil {
		return nil, err
	}
	opts := analysis.ChartOptions{
		ClusterDrift: !r.SkipClusterDrift, VersionSuffixed: c.VersionSuffixed, FindRetyped: len(release.Files) == 0,
		Options: render.Options{
			Values: values, ReleaseName: c.ReleaseName, Namespace: c.Namespace, KubeVersion: r.KubeVersion, APIVersions: r.APIVersions,
			SkipCRDs: c.SkipCRDs, SkipSchemaValidation: c.SkipSchemaValidation,
		},
	}
	if len(release.Files) > 0 {
		if name := uncommittedSubchart(fetched.Chart); name != "" && c.Kind == mapping.SourceGit {
			return nil, fmt.Errorf("subchart %s is not committed under charts/, and a Kustomize wrapper does not fetch it", name)
		}
		opts.PostRender = func(objects []*manifest.Object) ([]*manifest.Object, error) { return postRender(release, objects) }
	}
	return analysis.Chart(ctx, fetched.Chart, opts)
}

func uncommittedSubchart(c *chart.Chart) string {
	for _, need := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Raw, func(file *chart.File) bool { return strings.HasPrefix(file.Name, "charts/"+need.Name) }) {
			return need.Name
		}
	}
	return ""
}

// valuesOf merges as Argo CD will: the files in order, then the values.
func valuesOf(c *mapping.Chart, files map[string][]byte) (map[string]any, error) {
	var merged map[string]any
	for _, name := range c.ValuesFiles {
		data, found := files[name]
		if !found && !c.IgnoreMissingValuesFiles {
			return nil, fmt.Errorf("the values file %s does not exist", name)
		}
		values, err := chartutil.ReadValues(data)
		if err != nil {
			return nil, fmt.Errorf("the values file %s is not a YAML map", name)
		}
		merged = jsontree.Merge(merged, values)
	}
	return jsontree.Merge(merged, c.Values), nil
}

func postRender(release *mapping.Release, objects []*manifest.Object) ([]*manifest.Object, error) {
	patched, err := release.PostRender(asUnstructured(objects))
	if err != nil {
		return nil, err
	}
	templates := map[manifest.Key]string{}
	for _, object := range objects {
		templates[object.Key] = object.Template
	}
	result := make([]*manifest.Object, len(patched))
	for i, object := range patched {
		result[i] = manifest.New(object.Object, "", release.Chart.Namespace)
		result[i].Template = templates[result[i].Key]
	}
	return result, nil
}

func asUnstructured(objects []*manifest.Object) []*unstructured.Unstructured {
	converted := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		converted[i] = &unstructured.Unstructured{Object: object.Content}
	}
	return converted
}

// templatePlace matches the file and line that Helm puts at the start of its errors.
var templatePlace = regexp.MustCompile(`^(?:template: |(?:execution|parse) error at \(|output of )([\w./-]+(?::\d+)?)`)

// discreet keeps only the place of an error that may quote a Secret's value:
// templates and schemas quote the values that they refuse, in any encoding.
func discreet(c *mapping.Chart, err error) error {
	const withheld = "the cause is withheld, since it may quote a Secret's value"
	if !c.Confidential {
		return err
	}
	if place := templatePlace.FindStringSubmatch(err.Error()); place != nil {
		return errors.New(place[1] + " fails; " + withheld)
	}
	return errors.New(withheld)
}

func failed(release *mapping.Release, verb string, err error, remedy string) mapping.Rendered {
	err = discreet(release.Chart, err)
	return mapping.Rendered{Findings: []mapping.Finding{{
		Code: finding.RenderFailed, Severity: finding.Error,
		Object:  finding.Object{Kind: "HelmRelease", Namespace: release.Namespace, Name: release.Name},
		Message: fmt.Sprintf("The chart cannot be %s: %v. There are no ignore rules, so automated sync is off. %s", verb, err, remedy),
	}}}
}
