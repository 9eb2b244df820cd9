package plugin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
	"github.com/argobridge/argobridge/tracking"
)

func (r *request) renderKustomization(ctx context.Context, u *unit) (*Rendering, error) {
	rendering := &Rendering{Findings: u.Findings}
	if err := failure(u.Findings); err != nil {
		// Without a cluster a variable stays as it stands, so that the rest can still be checked.
		if blocked, _ := errors.AsType[blockedError](err); r.cluster != nil || !blocked.mayBeInCluster || len(u.Applied)+len(u.Children) == 0 {
			return nil, err
		}
		rendering.Findings = asUnknown(u.Findings)
	}
	wanted, isWithFlux, err := r.armed(ctx, u, r.applicationOfKustomization(u))
	if err = cmp.Or(err, r.checkPolicy(wanted, isWithFlux)); err != nil {
		return nil, err
	}

	objects := make([]*manifest.Object, len(u.Applied))
	for i, object := range u.Applied {
		objects[i] = manifest.New(object.Object, "", wanted.Spec.Destination.Namespace)
	}
	k := keeper{request: r, tenant: u.Tenant, isKept: (*manifest.Object).IsKeptByKustomization}
	if objects, err = k.markByLive(ctx, objects); err != nil {
		return nil, err
	}
	children, err := r.childrenOf(ctx, u)
	if err != nil {
		return nil, err
	}
	rendering.Objects, err = k.withLeaving(ctx, append(objects, children...))
	return rendering, err
}

// applicationOfKustomization may prune all that it has, since no failure gives an empty render.
func (r *request) applicationOfKustomization(u *unit) *argov1.Application {
	application := u.Application.DeepCopy()
	sync := application.Spec.SyncPolicy
	if sync.Automated != nil {
		sync.Automated.AllowEmpty = sync.Automated.Prune
	}
	policy.Restrain(application, u.Findings)
	interval := u.Interval
	for _, child := range u.Children {
		interval = min(interval, child.Interval)
	}
	application.Annotations[policy.IntervalAnnotation] = interval.String()
	switch source := application.Spec.Source; {
	case application.Name == r.config.Root:
		// To delete the root must not delete the cluster. And a fresh one lacks Flux's namespace, which the entry has objects in.
		application.Finalizers, sync.SyncOptions = nil, sync.SyncOptions.AddOption("CreateNamespace=true")
		delete(application.Annotations, argocd.WaveAnnotation)
	case !r.config.isOwn(source.RepoURL, source.TargetRevision) && r.own.ID != "":
		// Argo CD does not know that this Application depends on the Flux repository too.
		setParameter(application, argocd.InputsParameter, r.own.ID)
	}
	return application
}

// armed takes the powers from an Application for as long as Flux has its object, so that the two never deploy it at once.
func (r *request) armed(ctx context.Context, u *unit, application *argov1.Application) (_ *argov1.Application, isWithFlux bool, _ error) {
	if r.cluster == nil {
		return application, false, nil
	}
	original, err := r.cluster.fluxObject(ctx, u.Object)
	if original != nil {
		policy.Disarm(application)
	}
	return application, original != nil, err
}

// childrenOf fails only if the cluster does not answer.
func (r *request) childrenOf(ctx context.Context, u *unit) ([]*manifest.Object, error) {
	applications, err := parallel.Map(ctx, u.Children, func(child *unit) (*argov1.Application, error) {
		release, err := r.releaseOf(ctx, child)
		if err != nil {
			return nil, err
		}
		application, _, err := r.armed(ctx, child, release.Application)
		return application, err
	})
	if err != nil {
		return nil, err
	}
	unknown, err := r.belowUnknown(ctx, u)
	if err != nil {
		return nil, err
	}
	var children []*manifest.Object
	for i, application := range append(applications, unknown...) {
		// Argo CD writes the spec back in this form, and the parent would be OutOfSync with any other.
		application.Spec = *argo.NormalizeApplicationSpec(&application.Spec)
		object, err := mapping.Manifest(application)
		if err != nil {
			return nil, err
		}
		if children = append(children, manifest.New(object.Object, "", "")); i < len(u.Children) {
			children[i].Template = u.Children[i].File
		}
	}
	return children, nil
}

// releaseOf returns a unit's Application with its powers, and the findings about it. For one that cannot be projected, that is
// the Application as it is live, or else one that does not sync. Its own render then says what is wrong.
func (r *request) releaseOf(ctx context.Context, u *unit) (release mapping.Release, err error) {
	isChart := u.Object.Kind == policy.HelmReleaseKind
	if isChart {
		release, err = r.releaseOfChart(ctx, u)
	} else {
		release = mapping.Release{Application: r.applicationOfKustomization(u), Findings: u.Findings}
	}
	if err == nil && finding.HasError(release.Findings) && r.cluster != nil {
		release.Application, err = r.leftAsLive(ctx, release.Application, isChart)
	}
	if err == nil && isChart {
		// With `source`, Argo CD 3.4 forgets manifest-generate-paths when a live object changes, and syncs over a change by hand.
		spec := &release.Application.Spec
		spec.Source, spec.Sources = nil, argov1.ApplicationSources{*spec.Source}
	}
	release.Namespace, release.Name = u.Object.Namespace, u.Object.Name
	return release, err
}

// leftAsLive is for an Application with an error, whose projection must not replace the one that runs.
func (r *request) leftAsLive(ctx context.Context, application *argov1.Application, isChart bool) (*argov1.Application, error) {
	live, err := r.cluster.application(ctx, r.settings.ArgoNamespace, application.Name)
	if live != nil && argocd.IsOnPlugin(live) {
		application = withOneSource(asRendered(live))
	}
	if isChart {
		setParameter(application, argocd.InputsParameter, blockedInputs)
	}
	return application, err
}

// blockedInputs makes Argo CD render a release anew, and so show its error.
const blockedInputs = "unknown"

// asRendered returns the part of a live Application that a parent has given it.
func asRendered(live *argov1.Application) *argov1.Application {
	application := &argov1.Application{TypeMeta: live.TypeMeta, Namespace: live.Namespace, Name: live.Name, Spec: live.Spec}
	application.Finalizers = outdir.PowersOf(live).Finalizers
	application.Labels, application.Annotations = map[string]string{}, map[string]string{}
	for _, key := range []string{identifier.ServiceLabel, identifier.EnvironmentLabel} {
		if value, isSet := live.Labels[key]; isSet {
			application.Labels[key] = value
		}
	}
	for _, key := range []string{
		tracking.LinkAnnotation, policy.KustomizationAnnotation, policy.ClusterAnnotation, policy.IntervalAnnotation, appliedByAnnotation,
		awaitedAnnotation, argocd.WaveAnnotation, argov1.AnnotationKeyManifestGeneratePaths,
		manifest.SyncOptionsAnnotation, manifest.CompareOptionsAnnotation,
	} {
		if value, isSet := live.Annotations[key]; isSet {
			application.Annotations[key] = value
		}
	}
	return application
}

// belowUnknown returns the live Applications that a failed Kustomization of a tenant may still have.
func (r *request) belowUnknown(ctx context.Context, u *unit) (applications []*argov1.Application, err error) {
	if len(u.Unknown) == 0 || r.cluster == nil {
		return nil, nil
	}
	all, err := read.All(ctx, r.cluster.as(""), argov1.ApplicationSchemaGroupVersionKind, client.InNamespace(r.settings.ArgoNamespace))
	for _, object := range all {
		isUnknown := func(tenant string) bool { return slices.Contains(u.Unknown, tenant) }
		isChild := func(child *unit) bool { return child.Application.Name == object.GetName() }
		if slices.ContainsFunc(strings.Fields(object.GetAnnotations()[appliedByAnnotation]), isUnknown) &&
			!slices.ContainsFunc(u.Children, isChild) {
			live, err := asApplication(object)
			if err != nil {
				return nil, err
			}
			applications = append(applications, asRendered(live))
		}
	}
	return applications, err
}
