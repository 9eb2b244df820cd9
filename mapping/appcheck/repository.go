package appcheck

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
)

// repository is the input at one revision.
type repository struct {
	objects      []input.Object
	server       reposerver.Environment
	related      *traps.Related
	declarations []*declaration
	applications []*application
	// findings are those that belong to no Application.
	findings []finding.Finding
	// patchesApplications is set if a kustomization may change Applications on their way to Argo CD.
	patchesApplications bool
}

// forArgoCD matches the text of every object that a check reads. Other files are not even parsed.
var forArgoCD = regexp.MustCompile(`argoproj\.io|argocd-[a-z-]*cm\b`)

func (c *checker) readRepository(ctx context.Context, paths []string, stdin io.Reader, from *checkouts.Set) (*repository, error) {
	files, err := input.ReadFiles(paths, stdin)
	if err != nil {
		return nil, err
	}
	repo := &repository{server: c.server, patchesApplications: slices.ContainsFunc(files, targetsApplications)}
	installed := versionInBases(files)
	files = slices.DeleteFunc(files, func(f input.File) bool { return !f.Unreadable && !forArgoCD.MatchString(f.Text) })
	opts := input.AsKubectl()
	opts.Wanted, opts.OldBooleans = isMissed, true
	if repo.objects, repo.findings, err = input.Parse(ctx, files, opts); err != nil {
		return nil, err
	}
	repo.related = traps.Relate(input.Unstructured(repo.objects))
	repo.argo().Version = cmp.Or(repo.argo().Version, installed)
	repo.server.Argo, repo.server.Checkouts = repo.argo(), from
	repo.server.Version, _ = argocd.ParseVersion(cmp.Or(c.ArgoVersion, repo.argo().Version)) // Both have been checked.
	texts := map[string]string{}
	for _, file := range files {
		texts[file.Name] = file.Text
	}
	for _, object := range repo.objects {
		if argocd.Is(object.Unstructured, "Application") || argocd.Is(object.Unstructured, "ApplicationSet") {
			repo.declare(ctx, newDeclaration(object, texts[object.File]))
		}
	}
	return repo, nil
}

var applicationKind = regexp.MustCompile(`kind"?:\s*["']?Application`)

// targetsApplications reports whether a file is a kustomization with a patch or a replacement for Applications.
func targetsApplications(file input.File) bool {
	return isKustomization(file) && applicationKind.MatchString(file.Text)
}

func isKustomization(file input.File) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file.Name))
}

// versionInBases returns the version of Argo CD whose manifests a kustomization takes as its base, or "".
func versionInBases(files []input.File) string {
	for _, file := range files {
		if isKustomization(file) && argocd.VersionIn(file.Text) != "" {
			return argocd.VersionIn(file.Text)
		}
	}
	return ""
}

// isMissed matches a document that a check cannot do without.
var isMissed = regexp.MustCompile(`(?m)^(?:kind|\s*"kind"):\s*"?(?:Application|ApplicationSet|AppProject)\b|name: argocd-cm\b`)

func (r *repository) argo() *argocd.Installation { return r.related.Argo }

func (r *repository) declare(ctx context.Context, d *declaration) {
	r.declarations = append(r.declarations, d)
	if d.isSet() {
		r.expand(ctx, d)
	} else {
		d.add(d.Unstructured)
	}
	r.applications = append(r.applications, d.applications...)
	isPatch := func(app *application) bool { return app.isValid && traps.IsPatch(app.typed.Spec) }
	r.patchesApplications = r.patchesApplications || slices.ContainsFunc(d.applications, isPatch)
}

func (r *repository) expand(ctx context.Context, d *declaration) {
	world := appset.World{Clusters: r.argo().ClusterSecrets(), Open: r.filesOf, Version: r.server.Version, Runner: r.server.Charts.Runner()}
	expansion := appset.Expand(ctx, d.Unstructured, world)
	d.mayHaveMore = expansion.MayHaveMore
	_, findings := silenceOf(d.Unstructured)
	at, names := report.Place{Object: finding.ObjectOf(d)}, map[string]bool{}
	for _, generated := range expansion.Applications {
		if names[generated.GetName()] {
			findings.Fail(finding.DuplicateObject, at.At("/spec/template/metadata/name"),
				"The set gives two Applications the name %s, and Argo CD makes only the first.", generated.GetName())
			continue
		}
		names[generated.GetName()] = true
		d.add(generated)
	}
	findings = append(findings, traps.CheckSet(d.Unstructured)...)
	var standIn *application
	for _, problem := range expansion.Problems {
		if !problem.LacksInput {
			findings.Fail(finding.InvalidInput, at.At(problem.Field), "The generator gives no Applications: %s.", problem.Reason)
			continue
		}
		if standIn == nil {
			standIn = d.addStandIn()
		}
		var note report.List
		note.Inform(finding.NotChecked, at.At(problem.Field),
			"The generator is not expanded, since %s. Only the template is checked.", problem.Reason)
		standIn.findings = append(standIn.findings, d.locate(note)...)
	}
	if len(d.applications) == 0 {
		findings = append(findings, traps.CheckTemplate(d.Unstructured, r.related)...)
	} else if standIn == nil {
		findings = append(findings, traps.UnknownInTemplate(d.Unstructured, r.related)...)
	}
	findings, _ = d.silence.sort(findings)
	r.findings = append(r.findings, d.locate(findings)...)
}

func (r *repository) filesOf(ctx context.Context, from appset.Repository) (fs.FS, error) {
	source := argov1.ApplicationSource{RepoURL: from.URL, TargetRevision: from.Revision}
	checkout, err := r.server.Checkouts.Open(ctx, r.server.Locate(source, ""))
	return checkout.Files, err
}

// learnFrom takes in what rendering some Applications has shown of the installation. The input's own settings win.
func (r *repository) learnFrom(applications []*application) {
	var installed []*unstructured.Unstructured
	for _, app := range applications {
		installed = append(installed, app.partsOfArgoCD...)
		if app.isWhole {
			r.related.NoteRender(app.object, app.hasChildren)
		}
	}
	rendered, argo := argocd.FromObjects(installed), r.argo()
	argo.Version = cmp.Or(argo.Version, rendered.Version)
	argo.Config, argo.Parameters = overlaid(rendered.Config, argo.Config), overlaid(rendered.Parameters, argo.Parameters)
}

func overlaid(base, over map[string]string) map[string]string {
	if base == nil {
		return over
	}
	maps.Copy(base, over)
	return base
}

// reportSharedObjects says nothing of an input that has a name twice. That is for several
// installations of Argo CD, to each of which the same address means another cluster.
func (r *repository) reportSharedObjects() {
	inventories := make([]inspect.Inventory, len(r.applications))
	names := map[finding.Object]bool{}
	for i, app := range r.applications {
		if names[finding.ObjectOf(app.object)] {
			return
		}
		names[finding.ObjectOf(app.object)] = true
		if !app.isStandIn {
			inventories[i] = app.inventory
		}
	}
	for i, findings := range inspect.SharedObjects(inventories) {
		r.applications[i].addAt(r.applications[i].sourceField(0), findings...)
	}
}
