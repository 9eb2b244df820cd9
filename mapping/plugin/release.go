package plugin

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// release is a HelmRelease that has been projected, with its values from Git and from the cluster.
type release struct {
	*request
	*unit
	projection *helmrelease.Projection
	// notInGit has a warning for each source that only the cluster has.
	notInGit report.List
}

// projectWith returns a projection whose Application has the name of an existing one, if that is given.
func (p *Plugin) projectWith(
	ctx context.Context, helmRelease *unstructured.Unstructured, existing []*unstructured.Unstructured,
	objects getter, originOf func(*unstructured.Unstructured) fluxobject.Origin,
) (*helmrelease.Projection, error) {
	store := &fluxobject.Store{Objects: objects, OriginOf: originOf}
	input := helmrelease.Input{HelmReleases: []*unstructured.Unstructured{helmRelease}, Applications: existing, Store: store, Alone: true}
	projections, err := helmrelease.ProjectAll(ctx, input, p.settings)
	if err != nil {
		return nil, err
	}
	return projections[0], nil
}

// project gives a release that is blocked its findings. An error means that the cluster could not be read.
func (r *request) project(ctx context.Context, u *unit) (*release, error) {
	named, err := mapping.Manifest(u.Application)
	if err != nil {
		return nil, err
	}
	rel := &release{request: r, unit: u}
	if rel.projection, err = r.projectWith(ctx, u.Declared[0].Object, []*unstructured.Unstructured{named}, rel.find, rel.originOf); err != nil {
		return nil, err
	}
	rel.projection.Findings = slices.Concat(rel.projection.Findings, u.Findings, finding.Sorted(rel.notInGit))
	rel.projection.Decide()
	return rel, nil
}

func (rel *release) inGit(kind schema.GroupKind, name types.NamespacedName) declared {
	for _, d := range rel.Declared {
		if d.Object.GroupVersionKind().GroupKind() == kind && client.ObjectKeyFromObject(d.Object) == name {
			return d
		}
	}
	return declared{}
}

// find prefers Git. What is in a tenant's own namespace is read as that tenant, and a source elsewhere as the plugin.
func (rel *release) find(ctx context.Context, kind schema.GroupVersionKind, name types.NamespacedName) (*unstructured.Unstructured, error) {
	d, tenant := rel.inGit(kind.GroupKind(), name), rel.Tenant
	if d.IsFollowed || rel.cluster == nil {
		return d.Object, nil
	}
	if name.Namespace != rel.Object.Namespace {
		tenant = ""
	}
	live, err := read.One(ctx, rel.cluster.as(tenant), kind, name)
	if err != nil {
		return nil, err
	}
	if live != nil && d.Object == nil && deployed.IsFluxKind(kind.Group) {
		rel.notInGit.Warn(finding.NeedsFlux, report.Place{Object: finding.ObjectOf(live)},
			"Only the cluster has this source, so the release stops rendering once Flux's CRDs are removed. Add it to Git.")
	}
	return cmp.Or(live, d.Object), nil
}

func (rel *release) originOf(object *unstructured.Unstructured) fluxobject.Origin {
	origin := fluxobject.Origin{Complete: rel.cluster != nil}
	if d := rel.inGit(object.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(object)); object.GetUID() == "" {
		origin.File, origin.Findings, origin.Confidential = d.File, d.Findings, d.IsConfidential
	}
	return origin
}

// releaseOfChart is for the parent's render, which nothing about one release may fail.
func (r *request) releaseOfChart(ctx context.Context, u *unit) (mapping.Release, error) {
	var findings report.List
	rel, err := r.project(ctx, u)
	if err != nil {
		findings.Block(finding.MissingValues, report.Place{Object: u.Object}, "The cluster cannot be read: %v.", err)
		return mapping.Release{Application: u.Application.DeepCopy(), Findings: findings}, ctx.Err()
	}
	if findings = rel.projection.Findings; rel.projection.Application == nil {
		application := u.Application.DeepCopy()
		// Without a cluster, this still tells whether a change bears on the release.
		setParameter(application, argocd.InputsParameter, digestOf(u.Declared)[:inputsLength])
		return mapping.Release{Application: application, Findings: findings}, nil
	}
	application := rel.wanted()
	resolved, err := rel.resolve(ctx, resolutionAge)
	if err != nil {
		findings.Fail(finding.RenderFailed, report.Place{Object: u.Object}, "The chart cannot be fetched: %v.", err)
	}
	setParameter(application, argocd.InputsParameter, rel.inputs(resolved))
	return mapping.Release{Application: application, Findings: findings, Chart: rel.outlineOfChart()}, ctx.Err()
}

// outlineOfChart leaves out the values and the credentials.
func (rel *release) outlineOfChart() *mapping.Chart {
	c := rel.projection.Chart
	return &mapping.Chart{
		Kind: mapping.SourceKind(c.Kind), URL: c.URL, Name: c.Name, Version: c.Version, Floating: c.Floating, Confidential: c.Confidential,
		ReleaseName: c.ReleaseName, Namespace: c.Namespace, StorageNamespace: c.StorageNamespace,
	}
}

// unwatchedPath is in no repository. So no commit starts a sync by itself, which would undo a change by hand and run the hooks.
// The parent changes the parameter inputs whenever Flux would upgrade, and that starts one.
const unwatchedPath = "/.argobridge-inputs"

// wanted joins the projection's Application with the place that the walk has given it.
func (rel *release) wanted() *argov1.Application {
	application, placed := rel.projection.Application.DeepCopy(), rel.Application.DeepCopy()
	application.Labels, application.Spec.Project, application.Spec.Source = placed.Labels, placed.Spec.Project, placed.Spec.Source
	diffOption := application.Annotations[manifest.CompareOptionsAnnotation]
	application.Annotations = labels.Merge(application.Annotations, placed.Annotations)
	if own := placed.Annotations[manifest.CompareOptionsAnnotation]; own != "" && diffOption != "" {
		application.Annotations[manifest.CompareOptionsAnnotation] = diffOption + "," + own
	}
	application.Annotations[argov1.AnnotationKeyManifestGeneratePaths] = unwatchedPath
	application.Annotations[policy.IntervalAnnotation] = rel.Interval.String()
	policy.AddRules(application, rel.settings.ExtraRulesFor(nil))
	return application
}

const inputsLength = 16

// inputs changes with all for which Flux upgrades a release.
func (rel *release) inputs(resolved resolution) string {
	c, spec := rel.projection.Chart, rel.projection.HelmRelease().Spec
	forcedAt := rel.Declared[0].Object.GetAnnotations()[fluxmeta.ForceRequestAnnotation]
	return digestOf(rel.chartIdentity(resolved), c.Values, c.ReleaseName, c.Namespace, spec.PostRenderers, spec.CommonMetadata,
		forcedAt)[:inputsLength]
}

func (r *request) renderRelease(ctx context.Context, u *unit) (*Rendering, error) {
	rel, err := r.project(ctx, u)
	if err != nil {
		return nil, err
	}
	if err := failure(rel.projection.Findings); err != nil {
		return nil, err
	}
	wanted, isWithFlux, err := r.armed(ctx, u, rel.wanted())
	if err = cmp.Or(err, r.checkPolicy(wanted, isWithFlux)); err != nil {
		return nil, err
	}

	asked := argocd.Parameter(r.application.Spec.Source, argocd.InputsParameter)
	resolved, err := rel.resolve(ctx, math.MaxInt64)
	if err == nil && rel.inputs(resolved) != asked {
		// The parent may have seen a newer chart.
		resolved, err = rel.resolve(ctx, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("the chart cannot be fetched: %w", err)
	}
	d := &deployment{release: rel, resolved: resolved, isAsked: asked == rel.inputs(resolved) || asked == blockedInputs}
	if d.chart, err = rel.load(ctx, resolved); err != nil {
		return nil, err
	}
	if r.cluster == nil {
		return d.renderWithoutCluster(ctx)
	}
	return d.render(ctx)
}
