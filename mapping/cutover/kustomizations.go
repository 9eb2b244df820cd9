package cutover

import (
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// Kustomization is what became of one Flux Kustomization.
type Kustomization struct {
	// Namespace and Name are the Kustomization's.
	Namespace, Name string
	// Application is nil if a finding blocks it, or if it has the finding nothing-to-apply.
	// Unless a finding says otherwise, it has been built as Argo CD will, and gives the objects that Flux applies.
	Application *argov1.Application
	// Repository is the Secret that Argo CD needs to reach the source, or nil.
	Repository *corev1.Secret
	// Files is the overlay, if there is one, by path from the output directory.
	Files map[string][]byte
	// Findings are sorted, most serious first. One that you append counts in all that this package writes.
	Findings []finding.Finding

	// projection is nil in a Kustomization that the caller has made.
	projection *kustomization.Projection
}

// MarshalJSON gives the keys namespace, name, application and findings.
func (k Kustomization) MarshalJSON() ([]byte, error) { return k.asRelease().MarshalJSON() }

// asRelease returns the parts that are written in the same way as a release's, with every finding in effect.
func (k Kustomization) asRelease() *mapping.Release {
	release := mapping.Release{
		Namespace: k.Namespace, Name: k.Name, Application: k.Application, Repository: k.Repository, Files: k.Files, Findings: k.Findings,
	}
	return release.Decided()
}

func (m *Migration) convertKustomizations(ctx context.Context, existing []*unstructured.Unstructured, opts Options) error {
	if len(m.Source.Builds()) == 0 {
		return errors.New("a walk of the repository is needed to convert its Kustomizations")
	}
	projections, tenants, err := kustomization.ProjectAll(ctx, kustomization.Input{
		Source: m.Source, Releases: m.Releases, Applications: existing, RootPath: m.rootPath,
		Options: opts.Options, Impersonation: opts.Impersonation, SkipClusterDrift: opts.SkipClusterDrift,
	})
	if err != nil {
		return err
	}
	m.Kustomizations, m.Projects = make([]*Kustomization, len(projections)), tenants.Projects()
	for i, p := range projections {
		m.Kustomizations[i] = &Kustomization{
			Namespace: p.Key().Namespace, Name: p.Key().Name,
			Application: p.Application, Repository: p.Repository, Files: p.Files, Findings: p.Findings, projection: p,
		}
	}
	m.holdStaying()
	return nil
}

// outcomes returns the releases, and then the Kustomizations in the same form.
func (m Migration) outcomes() []*mapping.Release {
	all := slices.Clone(m.Releases)
	for _, k := range m.Kustomizations {
		all = append(all, k.asRelease())
	}
	return all
}

const noLoadRestrictor = "--load-restrictor LoadRestrictionsNone"

// ArgoCDConfig returns the keys of the ConfigMap argocd-cm that the migration needs. It leaves
// impersonation out, since that makes the syncs of every project fail that names no service account.
func (m Migration) ArgoCDConfig() map[string]string {
	if m.plugin != nil {
		return plugin.ArgoCDConfig()
	}
	outcomes := m.outcomes()
	config := mapping.ArgoCDConfig(outcomes)
	readsOutside := func(r *mapping.Release) bool {
		return r.Application != nil && finding.Has(r.Findings, finding.LoadRestrictor)
	}
	if slices.ContainsFunc(outcomes, readsOutside) {
		config[argocd.BuildOptionsKey] = strings.TrimSpace(config[argocd.BuildOptionsKey] + " " + noLoadRestrictor)
	}
	return config
}
