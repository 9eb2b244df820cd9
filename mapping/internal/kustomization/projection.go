package kustomization

import (
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Projection is one Kustomization on its way to an Application.
type Projection struct {
	policy.Subject
	// Object is the Flux Kustomization.
	Object *unstructured.Unstructured
	// Idle is set if it has nothing to apply but Flux's own objects. It is then neither converted nor blocked.
	Idle bool
	// Repository is the Secret that Argo CD needs to reach the source, or nil.
	Repository *corev1.Secret
	// Files is the overlay, if there is one, by path from the output directory.
	Files map[string][]byte
	// LeftOut are the ConfigMaps and Secrets that only a HelmRelease can use, and that the Application does not have.
	LeftOut []manifest.Key
	// Confidential is set if the Application or its overlay may hold a Secret's value.
	Confidential bool

	*conversion
	build  fluxrepo.Build
	self   fluxobject.Object
	reader fluxobject.Reader
	spec   spec
	// kept are the objects that the Application is to apply, and dropped are the others.
	kept, dropped []*object
	// source has the address and the revision.
	source argov1.ApplicationSource
	// belowTop leads from the top of that source to the directory that the walk names its files from.
	belowTop string
}

// spec is a Kustomization's, with targets in its ignore rules that can be matched against objects.
type spec struct {
	kustomizev1.KustomizationSpec
	Ignore []struct {
		Paths  []string          `json:"paths"`
		Target manifest.Selector `json:"target"`
	} `json:"ignore"`
}

func newProjection(c *conversion, build fluxrepo.Build) *Projection {
	p := &Projection{conversion: c, build: build, Object: build.Kustomization}
	if p.Object == nil {
		p.Object = bootstrapKustomization(build.Path)
	}
	p.self = c.store.Wrap(p.Object)
	p.Place, p.KubeConfig = p.self.At(""), build.KubeConfig
	p.reader = fluxobject.Reader{Findings: &p.Findings, LiteralVariables: c.settings.LiteralVariables, ForPlugin: c.settings.ForPlugin}
	return p
}

func bootstrapKustomization(path string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": kustomizev1.GroupVersion.String(), "kind": policy.KustomizationKind,
		"metadata": map[string]any{"namespace": deployed.BootstrapName, "name": deployed.BootstrapName},
		"spec":     map[string]any{"path": path, "prune": true},
	}}
}

// project builds the Application, or blocks the Kustomization with every reason that can be found.
func (p *Projection) project(ctx context.Context) error {
	if p.Plugin != nil {
		return p.projectForPlugin(ctx)
	}
	if p.build.Failed {
		p.repeatFailure()
		return nil
	}
	if p.build.Kustomization == nil {
		p.Findings.Hold(finding.Approximate, p.Place,
			"No Kustomization in the repository applies the entry directory, so the one that a bootstrap makes is assumed. "+
				"Export the real one from the cluster, and commit it there.")
	}
	p.reader.ReadSpec(p.self, &p.spec)
	p.takeFindingsOfBuild()
	if err := p.resolveSource(ctx); err != nil || p.Blocked() {
		return err
	}
	p.StartApplication(p.destinationNamespace(), p.settings)
	if err := p.chooseLayout(ctx); err != nil || p.Blocked() {
		return err
	}
	p.Confidential = p.Confidential || p.reader.Confidential
	p.Application.Spec.SyncPolicy = p.syncPolicy()
	p.Application.Finalizers = p.finalizers()
	return p.inspectObjects(ctx)
}

// repeatFailure blocks the Kustomization with what the walk has said about it.
func (p *Projection) repeatFailure() {
	for _, f := range p.Source.Findings {
		if f.Object == p.Place.Object && (f.Code == finding.ForeignSource || f.Code == finding.BuildFailed) {
			f.Severity, f.Effect = finding.Error, finding.Blocks
			p.Findings = append(p.Findings, f)
		}
	}
	if !p.Blocked() {
		p.Findings.Block(finding.BuildFailed, p.self.At("/spec/path"), "The directory does not build.")
	}
}

// destinationNamespace is for objects that name none. Flux refuses those, so it changes nothing that Flux applies.
func (p *Projection) destinationNamespace() string {
	if p.spec.TargetNamespace != "" {
		return p.spec.TargetNamespace
	}
	for _, o := range p.kept {
		if namespace := o.applied.Object.GetNamespace(); namespace != "" {
			return namespace
		}
	}
	return p.Key().Namespace
}

// decide derives from the findings whether there is an Application, and whether it syncs by itself.
func (p *Projection) decide() {
	p.Findings = finding.Sorted(p.Findings)
	switch {
	case p.Blocked() && p.Plugin == nil:
		p.Application, p.Repository, p.Files = nil, nil, nil
	case p.Application == nil:
	case p.settings.Sync == policy.SyncAdopt:
		policy.Disarm(p.Application)
	default:
		p.Application.Spec.SyncPolicy.Automated = p.automation(p.Findings)
	}
}

// Adopted returns a copy of an Application of this Kustomization as it should be once it has adopted the live objects.
func (p *Projection) Adopted(application *argov1.Application, findings []finding.Finding) *argov1.Application {
	adopted := application.DeepCopy()
	if p.settings.Sync == policy.SyncAdopt {
		adopted.Finalizers = slices.Concat(adopted.Finalizers, p.finalizers())
		adopted.Spec.SyncPolicy.Automated = p.automation(findings)
	}
	return adopted
}
