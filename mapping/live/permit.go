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

// checkRepository works out whether Argo CD needs the folder's repository Secret, and whether that is ready.
func (m *move) checkRepository(v *verification) error {
	secret, err := m.folder.Repository(m.record)
	if err != nil || m.record.Repository == "" {
		return err
	}
	url, project := m.desired.Spec.GetSource().RepoURL, m.desired.Spec.Project
	if secret != nil {
		url = repository.Value(secret, "url")
	}
	hasLogin, isKnown := v.argo.Login(url, project) != nil, v.argo.Repository(url, project) != nil
	switch lacksLogin := secret == nil ||
		len(repository.MissingKeys(secret)) > 0 && !repository.HasCredentials(secret); {
	case lacksLogin && !hasLogin:
		m.findings.Block(finding.RepositoryCredentials, m.atApplication("/spec/source/repoURL"),
			"Flux logs in to this source, and Argo CD has no login for it. Put one into %s, as the plan says.",
			outdir.RepositoryFile(m.record.Repository))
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
func (m *move) checkPermitted(v *verification, objects []*manifest.Object) {
	spec := m.desired.Spec
	if m.record.Wrapped && !v.argo.HasBuildOption("--enable-helm") {
		m.findings.Block(finding.EnableHelm, m.atApplication("/spec/source"),
			"The source is a Kustomize wrapper, and argocd-cm lacks --enable-helm in kustomize.buildOptions. "+
				"Apply argocd-cm.patch.yaml, as the plan says.")
	}
	forbid := func(at report.Place, what, list string) {
		m.findings.Block(finding.ForbiddenByProject, at,
			"AppProject %s does not allow %s. Change its %s.", spec.Project, what, list)
	}
	project, cluster := v.argo.Project(spec.Project), v.argo.Cluster(spec.Destination)
	if project == nil {
		m.findings.Block(finding.ForbiddenByProject, m.atApplication("/spec/project"),
			"The namespace %s at %s has no AppProject %s. Create it, or check Argo CD's context and namespace.",
			v.argo.Namespace, m.Argo.host, spec.Project)
		return
	}
	for i, source := range spec.GetSources() {
		if !project.IsSourcePermitted(source) {
			forbid(m.atApplication(argocd.SourceField(&spec, i)+"/repoURL"), "this repository", "sourceRepos")
		}
	}
	if cluster == nil {
		return
	}
	if !v.argo.AllowsDestination(project, cluster, spec.Destination.Namespace) {
		forbid(m.atApplication("/spec/destination"), "this cluster and namespace", "destinations")
		return
	}
	inspect.ForbiddenObjects(&m.findings, v.argo, project, spec.Destination, objects)
}
