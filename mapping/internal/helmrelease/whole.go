package helmrelease

import (
	"cmp"
	"context"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// WholeSource is a GitRepository or an OCIRepository as Argo CD names it, whatever it holds.
type WholeSource struct {
	// Source has the address and the revision.
	Source argov1.ApplicationSource
	// Repository is the Secret that Argo CD needs, or nil. It is the same as for a chart from this source.
	Repository   *corev1.Secret
	Confidential bool
	// Chart says how to fetch the source, with the credentials that Flux has.
	Chart    *Chart
	Findings report.List
}

// ReadWholeSource reads a source for a Kustomization in the way in which it is read for a chart.
func ReadWholeSource(
	ctx context.Context, source fluxobject.Object, store *fluxobject.Store, settings *policy.Settings,
) (WholeSource, error) {
	p := withParts(&release{settings: settings, store: store, Chart: &Chart{}})
	p.reader = fluxobject.Reader{Findings: &p.Findings, LiteralVariables: settings.LiteralVariables, ForPlugin: settings.ForPlugin}
	var git sourcev1.GitRepositorySpec
	var oci sourcev1.OCIRepositorySpec
	switch isGit := source.GetKind() == sourcev1.GitRepositoryKind; {
	case isGit && p.reader.ReadSpec(source, &git) && p.readURL(source):
		p.Chart.Kind = fromGit
		p.source.TargetRevision = gitRevision(cmp.Or(git.Reference, &sourcev1.GitRepositoryRef{}))
	case !isGit && p.reader.ReadSpec(source, &oci) && p.readURL(source):
		ref := cmp.Or(oci.Reference, &sourcev1.OCIRepositoryRef{})
		p.Chart.Kind, p.Chart.PlainHTTP = fromOCI, oci.Insecure
		p.source.TargetRevision = cmp.Or(ref.Digest, asRange(ref.SemVer), ref.Tag, "latest")
	default:
		return WholeSource{Findings: p.Findings}, nil
	}
	p.source.RepoURL = p.Chart.URL
	p.Chart.Version = p.source.TargetRevision
	err := p.describeRepository(ctx, source)
	return WholeSource{
		Chart: p.Chart, Source: p.source, Repository: p.Repository, Confidential: p.reader.Confidential, Findings: p.Findings,
	}, err
}
