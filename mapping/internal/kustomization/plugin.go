package kustomization

import (
	"cmp"
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
)

// Plugin has what the Applications on the plugin need beside the walk.
type Plugin struct {
	// Root names the Application of the entry.
	Root     string
	Accounts Accounts
}

// projectForPlugin gives even a Kustomization that is blocked an Application, without a source.
func (p *Projection) projectForPlugin(ctx context.Context) error {
	p.reader.ReadSpec(p.self, &p.spec)
	p.StartApplication(cmp.Or(p.spec.TargetNamespace, p.Key().Namespace), p.settings)
	p.Application.Spec.SyncPolicy, p.Application.Finalizers = p.syncPolicy(), p.finalizers()
	if p.build.Failed {
		p.repeatFailure()
		return nil
	}
	p.takeFindingsOfBuild()

	ref := p.build.Source
	if ref.Kind == sourcev1.GitRepositoryKind || ref.Kind == sourcev1.OCIRepositoryKind {
		source, found, err := p.store.Find(ctx, ref.Kind, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
		if err != nil {
			return err
		}
		if found {
			// The walk has had the files, so only what the source asks for beside them counts, such as a signature.
			whole, err := helmrelease.ReadWholeSource(ctx, source, p.store, p.settings)
			isAboutCredentials := func(f finding.Finding) bool { return f.Code == finding.RepositoryCredentials }
			p.source, p.Findings = whole.Source, append(p.Findings, slices.DeleteFunc(whole.Findings, isAboutCredentials)...)
			if p.Repository = whole.Repository; err != nil {
				return err
			}
		}
	}
	return p.inspectObjects(ctx)
}

// Objects returns those that the Application is to apply.
func (p *Projection) Objects() []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(p.kept))
	for i, o := range p.kept {
		objects[i] = &unstructured.Unstructured{Object: o.wanted()}
	}
	return objects
}

// Build returns what Flux applies.
func (p *Projection) Build() fluxrepo.Build { return p.build }

// ArgoSource returns the address and the revision of the Kustomization's source, if that is in Git or in a registry.
func (p *Projection) ArgoSource() argov1.ApplicationSource { return p.source }
