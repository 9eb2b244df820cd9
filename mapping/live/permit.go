package live

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// checkRepository works out whether Argo CD needs the directory's repository Secret, and whether that is ready.
func (r *verifier) checkRepository(v *verification) error {
	secret, err := r.folder.Repository(r.record)
	if err != nil || r.record.Repository == "" {
		return err
	}
	url, project := r.desired.Spec.GetSource().RepoURL, r.desired.Spec.Project
	if secret != nil {
		url = repository.Value(secret, "url")
	}
	hasLogin, isKnown := v.argo.Login(url, project) != nil, v.argo.Repository(url, project) != nil
	switch lacksLogin := secret == nil ||
		len(repository.MissingKeys(secret)) > 0 && !repository.HasCredentials(secret); {
	case lacksLogin && !hasLogin:
		r.findings.Block(finding.RepositoryCredentials, r.atApplication("/spec/source/repoURL"),
			"Flux logs in to this source, and Argo CD has no credentials for it. Put them into %s, as the plan says.",
			outdir.RepositoryFile(r.record.Repository))
	case lacksLogin:
	case !isKnown || !hasLogin && repository.HasCredentials(secret):
		// Beside a Secret that serves the URL, a second one could only hide it.
		v.repository = secret
		withSecret := *v.argo
		withSecret.Secrets = slices.Insert(slices.Clone(withSecret.Secrets), 0, *secret)
		v.argo = &withSecret
	}
	return nil
}

// checkPermitted asks Argo CD's own code whether the AppProject allows the Application and each of its objects.
func (r *verifier) checkPermitted(v *verification, objects []*manifest.Object) {
	spec := r.desired.Spec
	if r.record.Wrapped && !v.argo.HasBuildOption("--enable-helm") {
		r.findings.Block(finding.EnableHelm, r.atApplication("/spec/source"),
			"The source is a Kustomize wrapper, and argocd-cm lacks --enable-helm in kustomize.buildOptions. "+
				"Apply argocd-cm.patch.yaml, as the plan says.")
	}
	forbid := func(at report.Place, what, list string) {
		r.findings.Block(finding.ForbiddenByProject, at,
			"AppProject %s does not allow %s. Change its %s.", spec.Project, what, list)
	}
	project, cluster := v.argo.Project(spec.Project), v.argo.Cluster(spec.Destination)
	if project == nil {
		r.findings.Block(finding.ForbiddenByProject, r.atApplication("/spec/project"),
			"The namespace %s at %s has no AppProject %s. Create it, or check Argo CD's context and namespace.",
			v.argo.Namespace, r.Argo.host, spec.Project)
		return
	}
	for i, source := range spec.GetSources() {
		if !project.IsSourcePermitted(source) {
			forbid(r.atApplication(argocd.SourceField(&spec, i)+"/repoURL"), "this repository", "sourceRepos")
		}
	}
	if cluster == nil {
		return
	}
	if !v.argo.AllowsDestination(project, cluster, spec.Destination.Namespace) {
		forbid(r.atApplication("/spec/destination"), "this cluster and namespace", "destinations")
		return
	}
	inspect.ForbiddenObjects(&r.findings, v.argo, project, spec.Destination, objects)
}
