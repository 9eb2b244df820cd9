package kustomization

import (
	"cmp"
	"context"
	"path"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
)

// resolveSource finds the address and the revision at which Argo CD gets the files.
func (p *Projection) resolveSource(ctx context.Context) error {
	at := p.self.At("/spec/sourceRef")
	bootstrap := finding.Object{Kind: sourcev1.GitRepositoryKind, Namespace: deployed.BootstrapName, Name: deployed.BootstrapName}
	ref := cmp.Or(p.build.Location.Source, bootstrap)
	isOCI := ref.Kind == sourcev1.OCIRepositoryKind
	if ref.Kind != sourcev1.GitRepositoryKind && (!isOCI || !p.settings.AtLeast(3, 1)) {
		p.Findings.Block(finding.UnsupportedSource, at,
			"Argo CD cannot read %s. It reads Git, and from 3.1 OCI artifacts. Publish the files to one of those.", ref)
		return nil
	}
	source, found, err := p.store.Find(ctx, ref.Kind, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	if err != nil {
		return err
	}
	if !found {
		source, found = p.sourceOfInstance(ref)
	}
	if !found {
		p.assumeSource(ref)
		return nil
	}
	whole, err := helmrelease.ReadWholeSource(ctx, source, p.store, p.settings)
	p.source, p.Repository, p.Confidential = whole.Source, whole.Repository, p.Confidential || whole.Confidential
	p.Findings = append(p.Findings, whole.Findings...)
	if isOCI {
		p.Findings.Hold(finding.UnsupportedSource, at,
			"Argo CD refuses the layer that `flux push artifact` makes. Add application/vnd.cncf.flux.content.v1.tar+gzip to "+
				"reposerver.oci.layer.media.types in argocd-cmd-params-cm, and see that the Application renders.")
	}
	return err
}

// sourceOfInstance returns the source that the Flux Operator makes for its own sync.
func (p *Projection) sourceOfInstance(ref finding.Object) (_ fluxobject.Object, found bool) {
	field := func(name string) string { return jsontree.Get[string](p.instance, "sync", name) }
	isThatSource := cmp.Or(field("kind"), sourcev1.GitRepositoryKind) == ref.Kind &&
		cmp.Or(field("name"), deployed.BootstrapName) == ref.Name && ref.Namespace == deployed.BootstrapName
	if field("url") == "" || !isThatSource {
		return fluxobject.Object{}, false
	}
	revision := map[string]any{"name": cmp.Or(field("ref"), "refs/heads/main")}
	if ref.Kind == sourcev1.OCIRepositoryKind {
		revision = map[string]any{"tag": field("ref")}
	}
	source := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": sourcev1.GroupVersion.String(), "kind": ref.Kind,
		"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name},
		"spec": map[string]any{
			"url": field("url"), "ref": revision,
			"provider": field("provider"), "secretRef": map[string]any{"name": field("pullSecret")},
		},
	}}
	return fluxobject.Object{Unstructured: source}, true
}

// assumeSource is for the many repositories that keep their bootstrap files out of Git.
func (p *Projection) assumeSource(ref finding.Object) {
	const remedy = "Add it to the input, ask the cluster, or give the repository's place in Git."
	at, location, git := p.self.At("/spec/sourceRef"), p.build.Location, p.settings.Git
	switch {
	case location.Own && git.URL != "":
		p.source.RepoURL, p.source.TargetRevision = git.URL, git.Revision
		p.moveUpToCheckout()
	case location.Own && location.Remote != "" && redact.Login(location.Remote) == "":
		p.source.RepoURL, p.source.TargetRevision = location.Remote, git.Revision
		p.Findings.Hold(finding.MissingSource, at.See(finding.SetGitLocation),
			"%s was not found, so the checkout's remote stands in for it, and Flux may follow another branch. %s", ref, remedy)
	default:
		p.Findings.Block(finding.MissingSource, at.See(finding.SetGitLocation), "%s was not found, so its address is unknown. %s", ref, remedy)
	}
}

// moveUpToCheckout gives the paths from the top of the Git repository, where the walk began below that.
func (p *Projection) moveUpToCheckout() {
	if p.RootPath == "" {
		return
	}
	location := &p.build.Location
	p.belowTop, location.Path = p.RootPath, path.Join(p.RootPath, location.Path)
	location.Folder = worktree.Top(worktree.RealPath(location.Folder))
}
