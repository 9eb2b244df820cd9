package cutover

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/deployed"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
	"github.com/argobridge/argobridge/mapping/internal/repository"
	"github.com/argobridge/argobridge/mapping/internal/rules"
)

// recorder makes the records of one migration.
type recorder struct {
	Migration
	helmReleases map[types.NamespacedName]*unstructured.Unstructured
	builds       map[types.NamespacedName]fluxrepo.Build
	// dependants has, for each release, where each object that waits for it is declared.
	dependants map[types.NamespacedName]map[string]string
	// secretOf has the name of the repository Secret for each URL.
	secretOf map[string]string
}

func newRecorder(m Migration) *recorder {
	r := &recorder{
		Migration:    m,
		helmReleases: map[types.NamespacedName]*unstructured.Unstructured{},
		builds:       map[types.NamespacedName]fluxrepo.Build{},
		dependants:   map[types.NamespacedName]map[string]string{},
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
		if build.Kustomization != nil {
			r.builds[client.ObjectKeyFromObject(build.Kustomization)] = build
			r.noteDependant(build.Kustomization)
		}
	}
	return r
}

func (r *recorder) noteDependant(object *unstructured.Unstructured) {
	origin := r.Source.Origin(object)
	for _, wait := range deployed.AwaitedReleases(object) {
		at := report.Place{Field: wait.Field, LineOf: origin.LineOf}
		if r.dependants[wait.Release] == nil {
			r.dependants[wait.Release] = map[string]string{}
		}
		location := Finding{File: origin.File, Line: at.Line()}.Location()
		r.dependants[wait.Release][finding.ObjectOf(object).String()] = location
	}
}

func (r *recorder) record(release *mapping.Release) *outdir.Record {
	key := types.NamespacedName{Namespace: release.Namespace, Name: release.Name}
	chart := cmp.Or(release.Chart, &mapping.Chart{})
	record := &outdir.Record{
		Format:           outdir.Format,
		Namespace:        release.Namespace,
		Name:             release.Name,
		Application:      release.Application.Name,
		ReleaseName:      chart.ReleaseName,
		StorageNamespace: chart.StorageNamespace,
		Remote:           chart.Remote,
		Wrapped:          helmrelease.HasWrapper(release.Files),
		HasValuesFile:    release.Files[helmrelease.ValuesFile(release.Application.Name)] != nil,
		VersionSuffixed:  chart.VersionSuffixed,
		Confidential:     chart.Confidential,
		ClusterID:        r.ClusterID,
		Removal:          outdir.Edit{Instruction: "Remove it from Git, for this cluster alone."},
		Dependants:       r.dependants[key],
		InstallsFlux:     finding.Has(release.Findings, finding.InstallsFlux),
		Adopted:          outdir.PowersOf(release.Adopted()),
	}
	if r.StayManual {
		record.Adopted.Automated = nil
	}
	if release.Repository != nil {
		record.Repository = r.secretOf[repository.URL(release.Repository)]
	}
	if isRendered(release) {
		record.KubeVersion = cmp.Or(r.KubeVersion, render.DefaultKubeVersion)
		record.ArgoVersion = release.Chart.ArgoVersion
	}
	// A cluster's own list is hundreds of lines long, and its ID says more.
	if isRendered(release) && r.ClusterID == "" {
		record.APIVersions = r.APIVersions
	}
	for _, rule := range release.GeneratedRules {
		record.Rules = append(record.Rules, rules.Digest(rule))
	}
	for _, f := range release.Findings {
		if f.Effect != finding.Informs {
			record.Holds = append(record.Holds, f)
		}
	}
	if helmRelease := r.helmReleases[key]; helmRelease != nil {
		r.addPlaceInGit(record, helmRelease)
	}
	return record
}

func (r *recorder) addPlaceInGit(record *outdir.Record, helmRelease *unstructured.Unstructured) {
	removal := r.Source.Removal(helmRelease)
	record.WaitsThroughParents = len(r.Source.Origin(helmRelease).After) > 0
	record.Removal = outdir.Edit{File: removal.File, Instruction: removal.Instruction, Patch: removal.Patch}
	for key := removal.Kustomization; key.Name != ""; key = r.builds[key].Parent {
		kustomization := outdir.Kustomization{Namespace: key.Namespace, Name: key.Name, Path: r.builds[key].Path}
		record.Kustomizations = slices.Insert(record.Kustomizations, 0, kustomization)
	}
	// An object from a cluster has its Kustomization in its labels.
	if key := deployed.KustomizationOf(helmRelease); key.Name != "" && len(record.Kustomizations) == 0 {
		record.Kustomizations = []outdir.Kustomization{{Namespace: key.Namespace, Name: key.Name}}
	}
}

func isRendered(release *mapping.Release) bool {
	return !finding.Has(release.Findings, finding.NotRendered) && !finding.Has(release.Findings, finding.RenderFailed)
}
