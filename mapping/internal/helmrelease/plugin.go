package helmrelease

import (
	"context"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// buildForPlugin gives the Application all but its source. It needs no rule for what the chart generates, and so no render.
func (p *Projection) buildForPlugin(serverSide bool) {
	p.startApplication(serverSide)
	for _, ignore := range p.driftIgnores() {
		if !ignore.isLiteral() && p.selfHeal {
			p.selfHeal = false
			p.Findings.Warn(finding.Approximate, p.self.At(ignore.field),
				"Argo CD's rules have no patterns or selectors, so self-heal is off. Name the objects to have their drift corrected.")
		}
	}
}

// HelmRelease returns one that has only the spec.
func (p *Projection) HelmRelease() *helmv2.HelmRelease { return &helmv2.HelmRelease{Spec: p.spec} }

// Wrapper returns the post-renderers and the common metadata, or nil if there are none.
func (p *Projection) Wrapper() *wrapper.Wrapper { return p.wrapper }

// readCredentials gives the chart those of some Secrets of its source. Like Flux, it does not go on without one.
func (s *chartSource) readCredentials(ctx context.Context, source fluxobject.Object, names ...string) error {
	s.Chart.Credentials = map[string][]byte{}
	maps.Copy(s.Chart.Credentials, s.urlCredentials)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		secret, found, err := s.store.Find(ctx, "Secret", types.NamespacedName{Namespace: source.GetNamespace(), Name: name})
		switch {
		case err != nil:
			return err
		case found && secret.Values() != nil && !finding.HasError(secret.Origin.Findings):
			maps.Copy(s.Chart.Credentials, secret.Values())
		case source.Origin.Complete:
			s.Findings.Block(finding.RepositoryCredentials, source.At("/spec"), "Its Secret %s does not exist, or cannot be decrypted.", name)
		}
	}
	return nil
}
