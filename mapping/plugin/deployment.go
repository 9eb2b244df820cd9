package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/chart/carry"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// deployment is the render of one revision of a release.
type deployment struct {
	*release
	chart    *chart.Chart
	resolved resolution
	// isAsked is set unless the Application's parameter is for other inputs than Git and the cluster have now.
	isAsked bool
	record  record
	// isNew is set if no sync has applied the revision yet, and isAdopted if Flux has deployed it.
	isNew, isAdopted bool
}

func (d *deployment) options() sampler.Options {
	c := d.projection.Chart
	return sampler.Options{
		Values: c.Values, ReleaseName: c.ReleaseName, Namespace: c.Namespace, Helm: helm, SkipSchemaValidation: c.SkipSchemaValidation,
		KubeVersion: d.capabilities.KubeVersion, KeepVendorSuffix: true, APIVersions: d.capabilities.APIVersions,
		Limits: render.Limits(d.opts.Limits), SkipTests: true, SkipCRDs: d.crdPolicy() == helmv2.Skip, PostRender: d.postRender,
		State: render.State{Revision: d.record.Revision, Time: d.record.Time},
	}
}

func (d *deployment) render(ctx context.Context) (_ *Rendering, err error) {
	if err := d.readState(ctx); err != nil {
		return nil, err
	}
	d.chart.Metadata.Version = cmp.Or(d.record.Version, d.chart.Metadata.Version)
	opts := carry.Options{
		Options: d.options(), Memory: d.record.Fields, IsAdopted: d.isAdopted, IsNewRevision: d.isNew,
		Seed: d.record.Inputs + strconv.Itoa(d.record.Revision), IsDeployed: d.isDeployed,
	}
	if opts.KubeVersion, err = d.cluster.version(); err != nil {
		return nil, err
	}
	lookup, hasSeenSecret := d.cluster.lookup(d.Tenant), false
	opts.Lookup = func(ctx context.Context, query render.Query) ([]map[string]any, error) {
		found, err := lookup(ctx, query)
		hasSeenSecret = hasSeenSecret || query.Kind == "Secret" && len(found) > 0
		return found, err
	}
	objects, memory, err := carry.Render(ctx, d.chart, opts)
	if err != nil {
		return nil, d.explain(err, hasSeenSecret)
	}
	if err := d.checkHooksWillRun(objects); err != nil {
		return nil, err
	}
	if objects, err = d.selectCRDs(ctx, objects); err != nil {
		return nil, err
	}

	d.record.Fields = memory
	k := keeper{request: d.request, tenant: d.Tenant, isKept: func(o *manifest.Object) bool {
		// Some charts leave an object out once they find it, and Helm would not render them again before an upgrade.
		return o.IsKeptByHelm() || !d.isNew && !d.record.isPending(d.application) && d.healsItself()
	}}
	rendering := d.rendering()
	rendering.Objects, err = k.withLeaving(ctx, append(d.forArgoCD(objects), d.recordObject(d.record)))
	return rendering, err
}

func (d *deployment) rendering() *Rendering {
	rendered := &Chart{d.chart.Name(), d.chart.Metadata.Version, d.projection.Chart.Values}
	return &Rendering{Findings: slices.Clone(d.projection.Findings), Chart: rendered}
}

// explain keeps only the place of an error that may quote a Secret's value.
func (d *deployment) explain(err error, hasSeenSecret bool) error {
	if !errors.Is(err, carry.ErrWouldReplace) && !errors.Is(err, render.ErrLookup) && !apierrors.IsForbidden(err) {
		err = charts.Request{Confidential: d.projection.Chart.Confidential || hasSeenSecret}.Redact(err)
	}
	return fmt.Errorf("the chart cannot be rendered: %w", err)
}

// postRender leaves out what Helm does not pass through a post-renderer.
func (d *deployment) postRender(objects []*manifest.Object) ([]*manifest.Object, error) {
	wrapper := d.projection.Wrapper()
	if wrapper == nil {
		return objects, nil
	}
	var result []*manifest.Object
	// A chart may have one object both as a hook and as itself, which kustomize takes only apart.
	var ordinary, hooks []*manifest.Object
	for _, o := range objects {
		switch isHook := o.Annotation(hookAnnotation) != ""; {
		case o.IsFromCRDsDirectory() || o.Name == "" || isHook && d.projection.HelmRelease().Spec.PostRenderStrategy == "nohooks":
			result = append(result, o)
		case isHook && slices.ContainsFunc(objects, func(other *manifest.Object) bool { return other != o && other.Key == o.Key }):
			hooks = append(hooks, o)
		default:
			ordinary = append(ordinary, o)
		}
	}
	for i, group := range [][]*manifest.Object{ordinary, hooks} {
		if len(group) == 0 {
			continue
		}
		patched, err := job.Patched(group, d.projection.Chart.Namespace, wrapper.Apply)
		if err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			patched = group // A patch that names an ordinary object finds none here.
		}
		result = append(result, patched...)
	}
	return result, nil
}

func (d *deployment) crdPolicy() helmv2.CRDsPolicy {
	spec := d.projection.HelmRelease()
	if d.isUpgrade() {
		return cmp.Or(spec.GetUpgrade().CRDs, helmv2.Skip)
	}
	if spec.GetInstall().SkipCRDs {
		return helmv2.Skip
	}
	return cmp.Or(spec.GetInstall().CRDs, helmv2.Create)
}

// selectCRDs follows the policy Create, under which Flux leaves alone a CRD of crds/ that exists.
func (d *deployment) selectCRDs(ctx context.Context, objects []*manifest.Object) (selected []*manifest.Object, _ error) {
	for _, o := range objects {
		if o.IsFromCRDsDirectory() && d.crdPolicy() == helmv2.Create && !slices.Contains(d.record.CRDs, o.Name) {
			live, err := read.One(ctx, d.cluster.as(d.Tenant), o.GVK(), types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
			if err != nil {
				return nil, err
			}
			if live != nil {
				continue
			}
			d.record.CRDs = append(d.record.CRDs, o.Name)
		}
		selected = append(selected, o)
	}
	return selected, nil
}

// forArgoCD tells Argo CD what Helm does with each object.
func (d *deployment) forArgoCD(objects []*manifest.Object) []*manifest.Object {
	for i, o := range objects {
		if o.Annotation(hookAnnotation) != "" {
			o = withAnnotations(o, d.timed)
		} else if o.IsKeptByHelm() || o.IsFromCRDsDirectory() {
			o = withAnnotations(o, protected)
		}
		if o.NeedsServerSideApply() && !o.HasSyncOption(argocd.ServerSideApply) {
			o = withAnnotations(o, func(annotations map[string]string) map[string]string {
				key := manifest.SyncOptionsAnnotation
				return labels.Merge(annotations, labels.Set{key: strings.TrimPrefix(annotations[key]+","+argocd.ServerSideApply, ",")})
			})
		}
		objects[i] = o
	}
	return objects
}

func (d *deployment) healsItself() bool {
	sync := d.application.Spec.SyncPolicy
	return sync != nil && sync.IsAutomatedSyncEnabled() && sync.Automated.GetSelfHeal()
}

// isUpgrade takes a render without a cluster for one, since a release is installed only once.
func (d *deployment) isUpgrade() bool { return d.record.Revision > 1 || d.cluster == nil }
