package helmrelease

import (
	"cmp"
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/naming"
)

// Projection is one HelmRelease on its way to an Application.
type Projection struct {
	policy.Subject
	// Chart, Repository and Files are those of mapping.Release.
	Chart      *Chart
	Repository *corev1.Secret
	Files      map[string][]byte

	settings *policy.Settings
	store    *fluxobject.Store
	reader   fluxobject.Reader
	self     fluxobject.Object
	spec     helmv2.HelmReleaseSpec
	// status is empty unless the HelmRelease was read from a cluster in which Flux runs it.
	status deployed.Status

	// source is how Argo CD names the chart. The Application has another if there is a wrapper.
	source     argov1.ApplicationSource
	valuesText string
	// originals are the documents that the values come from, for their comments.
	originals  []yamlstream.Original
	needsLogin bool
	// urlCredentials are those that stood in the source's URL, under the keys of a Flux Secret.
	urlCredentials map[string][]byte
	followsBranch  bool
	wrapper        *wrapper.Wrapper
	// attached is set once a render has succeeded.
	attached bool

	// finalizers, replaces and selfHeal are how the Application acts once it has adopted the live objects.
	finalizers []string
	replaces   bool
	selfHeal   bool
}

func newProjection(object *unstructured.Unstructured, store *fluxobject.Store, settings *policy.Settings) *Projection {
	p := &Projection{settings: settings, store: store, self: store.Wrap(object)}
	p.Place = p.self.At("")
	p.reader = fluxobject.Reader{Findings: &p.Findings, LiteralVariables: settings.LiteralVariables}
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
	if !p.Blocked() {
		p.compareWithStatus()
		p.buildApplication(parameters, serverSide)
	}
	return nil
}

func (p *Projection) readHelmRelease() bool {
	gvk := p.self.GroupVersionKind()
	isHelmRelease := gvk.Group == helmv2.GroupVersion.Group && gvk.Kind == helmv2.HelmReleaseKind
	switch {
	case !isHelmRelease || !slices.Contains([]string{"v2", "v2beta2", "v2beta1"}, gvk.Version):
		p.Findings.Block(finding.InvalidInput, p.self.At("/apiVersion"),
			"This is not a HelmRelease of helm.toolkit.fluxcd.io/v2, v2beta2 or v2beta1.")
	case p.self.GetName() == "":
		p.Findings.Block(finding.InvalidInput, p.self.At("/metadata/name"), "The HelmRelease has no name.")
	case p.self.GetNamespace() == "":
		p.Findings.Block(finding.InvalidInput, p.self.At("/metadata/namespace"), "The HelmRelease has no namespace.")
	}
	if p.Blocked() || !p.reader.ReadSpec(p.self, &p.spec) {
		return false
	}
	p.checkName("/metadata/name", p.self.GetName())
	p.checkName("/metadata/namespace", p.self.GetNamespace())
	p.checkName("/spec/releaseName", p.spec.ReleaseName)
	p.checkName("/spec/targetNamespace", p.spec.TargetNamespace)
	return true
}

func (p *Projection) checkName(field, name string) {
	if name == "" || fluxobject.HasVariable(name) {
		return
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		p.Findings.Block(finding.InvalidInput, p.self.At(field),
			"The name is not valid: use lower-case letters, digits and dashes.")
	}
}

func (p *Projection) readDependencies() {
	release := func(namespace, name string) finding.Object {
		return finding.Object{Kind: helmv2.HelmReleaseKind, Namespace: namespace, Name: name}
	}
	for i, dependency := range p.spec.DependsOn {
		p.Needs = append(p.Needs, policy.Need{
			On:    release(cmp.Or(dependency.Namespace, p.self.GetNamespace()), dependency.Name),
			Field: jsontree.Index("/spec/dependsOn", i),
		})
	}
	for _, key := range p.self.Origin.After {
		p.Needs = append(p.Needs, policy.Need{On: release(key.Namespace, key.Name)})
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
