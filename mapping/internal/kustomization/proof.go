package kustomization

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// attempt is what came of building one layout as Argo CD will.
type attempt struct {
	layout
	failure     error
	differences report.List
	// readsOutside is set if it builds only without kustomize's load restrictor.
	readsOutside bool
	read         *reposerver.Source
}

// chooseLayout gives the Application the plainest source that is proven, or else the nearest.
func (p *Projection) chooseLayout(ctx context.Context) error {
	if p.build.Location.Folder == "" {
		p.Findings.Block(finding.BuildFailed, p.self.At("/spec/path"), "A Kustomization is proven only from a directory on disk.")
		return nil
	}
	files := p.treeOf(p.build.Location.Folder)
	var best *attempt
	for _, l := range p.layouts(files) {
		a := p.try(ctx, l, files)
		if best == nil || best.failure != nil || a.failure == nil && len(a.differences) < len(best.differences) {
			best = a
		}
		if best.failure == nil && len(best.differences) == 0 {
			break
		}
	}
	if best.failure != nil && p.mayHaveOverlay() {
		best = cmp.Or(p.tryWithoutReferences(ctx, files), best)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.adopt(best, files)
	return nil
}

// tryWithoutReferences leaves the variables in names and namespaces of other objects to kustomize, or returns nil. It sets
// such a reference only after the patches, which therefore cannot test it. Those that it does not follow get their patch back.
func (p *Projection) tryWithoutReferences(ctx context.Context, files fs.FS) *attempt {
	all := map[*object][]operation{}
	for _, o := range p.kept {
		all[o] = o.substitutions
	}
	a := &attempt{}
	for range 2 {
		for o, operations := range all {
			o.substitutions = slices.DeleteFunc(slices.Clone(operations), func(op operation) bool {
				differs := func(f finding.Finding) bool { return f.Object == o.Ref() && f.Field == op.Path }
				return reference.MatchString(op.Path) && !strings.HasPrefix(op.Path, "/metadata/") && !slices.ContainsFunc(a.differences, differs)
			})
		}
		if a = p.try(ctx, p.withOverlay(files), files); a.failure != nil {
			return nil
		}
	}
	return a
}

var reference = regexp.MustCompile(`(?i)name(?:space)?$`)

func (p *Projection) adopt(a *attempt, files fs.FS) {
	at := p.self.At("/spec/path")
	if (a.failure != nil || len(a.differences) > 0) && !p.mayHaveOverlay() {
		// Such an Application could apply Flux's own objects, or a variable as it stands.
		p.Findings.Block(finding.Overlay, at,
			"Argo CD's own options do not give what Flux applies, and an overlay has to be in the same repository as the directory. "+
				"Give the directory a kustomization.yaml, or keep the output in that repository.")
	}
	if a.failure != nil {
		cause := a.failure.Error()
		if p.Confidential || p.reader.Confidential {
			cause = "the cause is withheld, since it may quote a Secret's value"
		}
		p.Findings.Block(finding.BuildFailed, at, "Argo CD could not build this: %s.", cause)
		return
	}
	p.Application.Spec.Source, p.Files = &a.source, a.files
	reposerver.WatchOnly(p.Application, []*reposerver.Source{a.read})
	p.Findings = append(p.Findings, a.differences...)
	if a.readsOutside {
		p.Findings.Warn(finding.LoadRestrictor, at,
			"The build reads a file outside its own directory, which Argo CD refuses. "+
				"Add --load-restrictor LoadRestrictionsNone to kustomize.buildOptions in argocd-cm; it counts for all Applications.")
	}
	if len(a.files) > 0 {
		p.Findings.Inform(finding.Overlay, at, "The Application builds an overlay in the output directory. Commit it.")
	}
	if len(a.files) > 0 && kustomize.FileIn(files, p.build.Location.Path) == "" {
		p.Findings.Warn(finding.Overlay, at,
			"The directory has no kustomization file, so the overlay lists its files. A check fails for one that you add, and its fix lists it.")
	}
	if p.substitutes() {
		p.Findings.Warn(finding.Approximate, p.self.At("/spec/postBuild"),
			"Patches fill in the variables that the files have now. When a variable or its use changes, a check fails, and its fix "+
				"writes the patches anew. Keep the Kustomization and its variables in Git for that.")
	}
}

func (p *Projection) try(ctx context.Context, l layout, files fs.FS) *attempt {
	overlay := map[string][]byte{}
	for name, content := range l.files {
		overlay[path.Join(p.settings.Git.Path, name)] = content
	}
	// The local copy stands in for the source, of whatever kind that is.
	server := reposerver.Environment{
		Argo: &argocd.Installation{}, Version: p.settings.Version, SkipRemote: true,
		Checkouts: checkouts.Fetching(p.Source.Fetcher()).With(l.source.RepoURL, files).WithUnpushed(l.source.RepoURL, overlay),
	}
	application := p.Application.DeepCopy()
	application.Spec.Source = &l.source

	source := server.Read(ctx, application)[0]
	a := &attempt{layout: l, failure: source.Err, readsOutside: source.ReadsOutside, read: source}
	if a.failure == nil {
		a.differences = p.compare(source.Objects)
	}
	return a
}

// compare holds what Argo CD builds against what Flux applies. It names fields, and never shows a value.
func (p *Projection) compare(objects []*manifest.Object) report.List {
	var differences report.List
	built := map[manifest.Key]*manifest.Object{}
	for _, object := range objects {
		o := manifest.New(object.Content, "", "")
		built[o.Key] = o
	}
	for _, o := range p.kept {
		theirs := built[o.Key]
		delete(built, o.Key)
		if theirs == nil {
			differences.Fail(finding.InventoryDiffers, o.at(""),
				"Flux applies this object, and the Application does not have it under this name. It would stay, without an owner.")
			continue
		}
		for _, field := range jsontree.ChangedFields(o.wanted(), theirs.Content) {
			differences.Fail(finding.ManifestDiffers, o.at(field),
				"Argo CD builds this field differently from Flux, so the first sync would change it. "+
					"Move what the Kustomization's spec does into the directory's own files.")
		}
	}
	for key := range built {
		differences.Fail(finding.InventoryDiffers, report.Place{Object: key.Ref()},
			"The Application has this object, and it is not to take it over from Flux. The first sync would apply it.")
	}
	return differences
}

// Builds returns an error unless Argo CD can build a source, with an overlay that has a person's edits in it.
func (p *Projection) Builds(ctx context.Context, source *argov1.ApplicationSource, overlay map[string][]byte) error {
	if a := p.try(ctx, layout{*cmp.Or(source, p.Application.Spec.Source), overlay}, p.treeOf(p.build.Location.Folder)); a.failure != nil {
		return errors.New("an edit of the overlay does not fit the new files or variables")
	}
	return nil
}
