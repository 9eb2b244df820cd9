package cutover

import (
	"cmp"
	"path"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// recorder makes the records of one migration.
type recorder struct {
	Migration
	helmReleases map[types.NamespacedName]*unstructured.Unstructured
	builds       map[types.NamespacedName]fluxrepo.Build
	// dependants has, for each Flux object, where each object that waits for it is declared.
	dependants map[finding.Object]map[string]string
	// secretOf has the name of the repository Secret for each URL.
	secretOf map[string]string
	// entry is empty unless the source is a walk.
	entry string
}

func newRecorder(m Migration) *recorder {
	r := &recorder{
		Migration:    m,
		helmReleases: map[types.NamespacedName]*unstructured.Unstructured{},
		builds:       map[types.NamespacedName]fluxrepo.Build{},
		dependants:   map[finding.Object]map[string]string{},
		secretOf:     map[string]string{},
	}
	for _, secret := range m.repositories() {
		r.secretOf[repository.URL(secret)] = secret.Name
	}
	if m.Source == nil {
		return r
	}
	for _, helmRelease := range m.Source.Input().HelmReleases {
		r.helmReleases[client.ObjectKeyFromObject(helmRelease)] = helmRelease
		r.noteDependant(helmRelease)
	}
	for _, build := range m.Source.Builds() {
		if r.entry = cmp.Or(r.entry, build.Path); build.Kustomization != nil {
			r.builds[client.ObjectKeyFromObject(build.Kustomization)] = build
			r.noteDependant(build.Kustomization)
		}
	}
	return r
}

func (r *recorder) noteDependant(object *unstructured.Unstructured) {
	origin := r.Source.Origin(object)
	for _, kind := range []string{policy.HelmReleaseKind, policy.KustomizationKind} {
		for _, wait := range deployed.Awaited(object, kind) {
			on := finding.Object{Kind: kind, Namespace: wait.On.Namespace, Name: wait.On.Name}
			if r.dependants[on] == nil {
				r.dependants[on] = map[string]string{}
			}
			at := report.Place{Field: wait.Field, LineOf: origin.LineOf}
			r.dependants[on][finding.ObjectOf(object).String()] = finding.Finding{File: origin.File, Line: at.Line()}.Location()
		}
	}
}

// moves returns each release and each Kustomization that has an Application, with its record.
func (r *recorder) moves() []move {
	var moves []move
	for _, release := range r.Releases {
		if release.Application != nil {
			moves = append(moves, move{Release: release, Record: r.recordOfRelease(release)})
		}
	}
	for _, k := range r.Kustomizations {
		if outcome := k.asRelease(); outcome.Application != nil {
			moves = append(moves, move{Release: outcome, Record: r.recordOfKustomization(k)})
		}
	}
	return moves
}

// newRecord has what the records of both kinds have.
func (r *recorder) newRecord(kind string, outcome *mapping.Release) *outdir.Record {
	record := &outdir.Record{
		Format: outdir.Format, Kind: kind, Namespace: outcome.Namespace, Name: outcome.Name, ClusterID: r.ClusterID,
		Removal: outdir.Edit{Instruction: "Remove it from Git, for this cluster alone."},
	}
	record.Dependants, record.Entry, record.Top = r.dependants[record.Object()], r.entry, r.rootPath
	if outcome.Application == nil {
		return record
	}
	record.Application = outcome.Application.Name
	if finding.Has(outcome.Findings, finding.Tenant) {
		record.Project = outcome.Application.Spec.Project
	}
	if outcome.Repository != nil {
		record.Repository = r.secretOf[repository.URL(outcome.Repository)]
	}
	for _, f := range afterCutover(outcome).Findings {
		if f.Effect != finding.Informs {
			record.Holds = append(record.Holds, f)
		}
	}
	return record
}

// afterCutover lifts a tenant's hold where the cut-over decides on automated sync, since that refuses without impersonation.
func afterCutover(outcome *mapping.Release) *mapping.Release {
	after := *outcome
	if outdir.PowersOf(outcome.Application).Automated == nil {
		after.Findings = slices.DeleteFunc(slices.Clone(after.Findings), func(f finding.Finding) bool { return f.Code == finding.Tenant })
	}
	return &after
}

func (r *recorder) powersOf(adopted *argov1.Application) outdir.Powers {
	powers := outdir.PowersOf(adopted)
	if r.StayManual {
		powers.Automated = nil
	}
	return powers
}

func (r *recorder) recordOfRelease(release *mapping.Release) *outdir.Record {
	record, chart := r.newRecord("", release), cmp.Or(release.Chart, &mapping.Chart{})
	record.ReleaseName, record.StorageNamespace, record.Remote = chart.ReleaseName, chart.StorageNamespace, chart.Remote
	record.VersionSuffixed, record.Confidential = chart.VersionSuffixed, chart.Confidential
	record.Wrapped = helmrelease.HasWrapper(release.Files)
	record.HasValuesFile = release.Files[helmrelease.ValuesFile(record.Application)] != nil
	record.InstallsFlux = finding.Has(release.Findings, finding.InstallsFlux)
	record.Adopted = r.powersOf(afterCutover(release).Adopted())
	if isRendered(release) {
		record.KubeVersion, record.ArgoVersion = cmp.Or(r.KubeVersion, render.DefaultKubeVersion), chart.ArgoVersion
	}
	// A cluster's own list is hundreds of lines long, and its ID says more.
	if isRendered(release) && r.ClusterID == "" {
		record.APIVersions = r.APIVersions
	}
	for _, generated := range argocd.RuleSet(release.GeneratedRules) {
		record.Rules = append(record.Rules, outdir.RuleDigest(generated))
	}
	if helmRelease := r.helmReleases[record.Key()]; helmRelease != nil {
		r.addPlaceInGit(record, helmRelease)
	}
	return record
}

func (r *recorder) recordOfKustomization(k *Kustomization) *outdir.Record {
	outcome, p := k.asRelease(), k.projection
	record := r.newRecord(policy.KustomizationKind, outcome)
	record.HasOverlay = len(outcome.Files) > 0
	if p == nil {
		return record
	}
	record.Confidential, record.Remote = p.Confidential, p.KubeConfig.Name != ""
	for _, key := range p.LeftOut {
		record.LeftOut = append(record.LeftOut, key.Ref())
	}
	if outcome.Application != nil {
		record.Written = digestsOf(outcome.Application.Spec.Source, outcome.Files)
		record.Adopted = r.powersOf(p.Adopted(outcome.Application, afterCutover(outcome).Findings))
	}
	r.addPlaceInGit(record, p.Object)
	r.endWithItself(record)
	return record
}

// endWithItself makes a Kustomization the last of its record's list. The entry's own is its own parent too, and is listed once.
func (r *recorder) endWithItself(record *outdir.Record) {
	record.Kustomizations = slices.DeleteFunc(record.Kustomizations, func(above outdir.Kustomization) bool {
		return above.Namespace == record.Namespace && above.Name == record.Name
	})
	self := outdir.Kustomization{Namespace: record.Namespace, Name: record.Name, Path: r.builds[record.Key()].Path}
	record.Kustomizations = append(record.Kustomizations, self)
}

func (r *recorder) addPlaceInGit(record *outdir.Record, object *unstructured.Unstructured) {
	removal := r.Source.Removal(object)
	record.WaitsThroughParents = len(r.Source.Origin(object).After) > 0
	record.Removal = outdir.Edit{File: removal.File, Instruction: removal.Instruction, Patch: removal.Patch}
	if r.rootPath != "" && removal.File != "" {
		record.Removal.File = path.Join(r.rootPath, removal.File)
		record.Removal.Instruction += " Flux's own paths start in " + r.rootPath + "."
	}
	for key := removal.Kustomization; key.Name != ""; key = r.builds[key].Parent {
		kustomization := outdir.Kustomization{Namespace: key.Namespace, Name: key.Name, Path: r.builds[key].Path}
		record.Kustomizations = slices.Insert(record.Kustomizations, 0, kustomization)
	}
	// An object from a cluster has its Kustomization in its labels.
	if key := deployed.KustomizationOf(object); key.Name != "" && len(record.Kustomizations) == 0 {
		record.Kustomizations = []outdir.Kustomization{{Namespace: key.Namespace, Name: key.Name}}
	}
}

func isRendered(release *mapping.Release) bool {
	return !finding.Has(release.Findings, finding.NotRendered) && !finding.Has(release.Findings, finding.RenderFailed)
}
