package helmrelease

import (
	"cmp"
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/naming"
)

// Projection is one HelmRelease on its way to an Application. Its parts each work out one side of that,
// and it puts the Application together from them.
type Projection struct {
	*release
	chartSource
	mergedValues
	syncSettings

	// Files are those of mapping.Release.
	Files   map[string][]byte
	wrapper *wrapper.Wrapper
	// attached is set once a render has succeeded.
	attached bool
}

// release is the HelmRelease, and what all parts of its projection share.
type release struct {
	policy.Subject
	// Chart is that of mapping.Release.
	Chart *Chart

	settings *policy.Settings
	store    *fluxobject.Store
	reader   fluxobject.Reader
	self     fluxobject.Object
	spec     helmv2.HelmReleaseSpec
	// status is empty unless the HelmRelease was read from a cluster in which Flux runs it.
	status deployed.Status
}

func withParts(r *release) *Projection {
	return &Projection{
		release: r, chartSource: chartSource{release: r}, mergedValues: mergedValues{release: r}, syncSettings: syncSettings{release: r},
	}
}

func newProjection(object *unstructured.Unstructured, store *fluxobject.Store, settings *policy.Settings) *Projection {
	p := withParts(&release{settings: settings, store: store, self: store.Wrap(object)})
	p.Place = p.self.At("")
	p.reader = fluxobject.Reader{Findings: &p.Findings, LiteralVariables: settings.LiteralVariables, ForPlugin: settings.ForPlugin}
	if p.self.Origin.Live {
		p.status = deployed.Of(object)
	}

	// The cluster decides the name, so it is read before the rest of the spec.
	p.KubeConfig = p.self.Origin.KubeConfig
	own := cmp.Or(
		jsontree.Get[string](object.Object, "spec", "kubeConfig", "secretRef", "name"),
		jsontree.Get[string](object.Object, "spec", "kubeConfig", "configMapRef", "name"),
	)
	if own != "" {
		p.KubeConfig = types.NamespacedName{Namespace: object.GetNamespace(), Name: own}
		p.KubeConfigField = "/spec/kubeConfig"
	}
	return p
}

// project builds the Application, or blocks the release with every reason that can be found.
func (p *Projection) project(ctx context.Context) error {
	if !p.readHelmRelease() {
		return nil
	}
	p.Chart = &Chart{
		ReleaseName:      naming.Release(p.self.GetName(), p.spec.TargetNamespace, p.spec.ReleaseName),
		Namespace:        cmp.Or(p.spec.TargetNamespace, p.self.GetNamespace()),
		StorageNamespace: cmp.Or(p.spec.StorageNamespace, p.self.GetNamespace()),
		Remote:           p.KubeConfig.Name != "",
		NewFieldsWritten: p.settings.NewFieldsWritten,
		ArgoVersion:      p.settings.ArgoVersion,
	}
	p.readDependencies()
	if err := p.resolveSource(ctx); err != nil {
		return err
	}
	parameters, err := p.mergeValues(ctx)
	if err != nil {
		return err
	}
	serverSide, err := p.usesServerSideApply(ctx)
	if err != nil {
		return err
	}
	p.Chart.Confidential = p.reader.Confidential
	p.readRenderOptions()
	p.readPostRenderers()
	switch {
	case p.Blocked():
	case p.settings.ForPlugin:
		p.buildForPlugin(serverSide)
	default:
		p.compareWithStatus()
		p.buildApplication(parameters, serverSide)
	}
	return nil
}

func (r *release) readHelmRelease() bool {
	gvk := r.self.GroupVersionKind()
	isHelmRelease := gvk.Group == helmv2.GroupVersion.Group && gvk.Kind == helmv2.HelmReleaseKind
	switch {
	case !isHelmRelease || !slices.Contains([]string{"v2", "v2beta2", "v2beta1"}, gvk.Version):
		r.Findings.Block(finding.InvalidInput, r.self.At("/apiVersion"),
			"This is not a HelmRelease of helm.toolkit.fluxcd.io/v2, v2beta2 or v2beta1.")
	case r.self.GetName() == "":
		r.Findings.Block(finding.InvalidInput, r.self.At("/metadata/name"), "The HelmRelease has no name.")
	case r.self.GetNamespace() == "":
		r.Findings.Block(finding.InvalidInput, r.self.At("/metadata/namespace"), "The HelmRelease has no namespace.")
	}
	if r.Blocked() || !r.reader.ReadSpec(r.self, &r.spec) {
		return false
	}
	r.checkName("/metadata/name", r.self.GetName())
	r.checkName("/metadata/namespace", r.self.GetNamespace())
	r.checkName("/spec/releaseName", r.spec.ReleaseName)
	r.checkName("/spec/targetNamespace", r.spec.TargetNamespace)
	return true
}

func (r *release) checkName(field, name string) {
	if name == "" || fluxobject.HasVariable(name) {
		return
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		r.Findings.Block(finding.InvalidInput, r.self.At(field),
			"The name is not valid: use lower-case letters, digits and dashes.")
	}
}

func (r *release) readDependencies() {
	release := func(namespace, name string) finding.Object {
		return finding.Object{Kind: helmv2.HelmReleaseKind, Namespace: namespace, Name: name}
	}
	for i, dependency := range r.spec.DependsOn {
		r.Needs = append(r.Needs, policy.Need{
			On:    release(cmp.Or(dependency.Namespace, r.self.GetNamespace()), dependency.Name),
			Field: jsontree.Index("/spec/dependsOn", i),
		})
	}
	for _, key := range r.self.Origin.After {
		r.Needs = append(r.Needs, policy.Need{On: release(key.Namespace, key.Name)})
	}
}

// Decide sorts the findings, and derives from them whether there is an Application and whether it syncs by itself.
func (p *Projection) Decide() {
	p.Findings = finding.Sorted(p.Findings)
	if p.Application != nil {
		policy.RecordUnwritten(p.Application, p.Findings)
	}
	switch {
	case p.Blocked():
		p.Application, p.Repository, p.Chart, p.Files = nil, nil, nil, nil
	case p.Application == nil:
	case p.settings.Sync == policy.SyncAdopt:
		policy.Disarm(p.Application)
	default:
		p.Application.Spec.SyncPolicy.Automated = p.settings.Automation(p.selfHeal, p.Findings)
	}
}

// Adopted returns a copy of an Application of this release as it should be once it has adopted the live objects.
func (p *Projection) Adopted(application *argov1.Application, findings []finding.Finding) *argov1.Application {
	adopted := application.DeepCopy()
	if p.settings.Sync != policy.SyncAdopt {
		return adopted
	}
	adopted.Finalizers = append(adopted.Finalizers, p.finalizers...)
	sync := adopted.Spec.SyncPolicy
	sync.Automated = p.settings.Automation(p.selfHeal, findings)
	if p.replaces && !sync.SyncOptions.HasOption(argocd.ServerSideApply) {
		sync.SyncOptions = sync.SyncOptions.AddOption(argocd.Replace)
	}
	return adopted
}
