package mapping

import (
	"errors"
	"fmt"
	"path"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/naming"
)

// ApplicationsFolder is where, under [GitLocation].Path, the root looks for Applications.
const ApplicationsFolder = "applications"

// Root returns the app-of-apps Application under which sync waves have effect.
// It has no finalizer, so deleting it deletes no workload. It prunes an Application whose file is removed, as Flux would its release.
func Root(name string, opts Options) (*argov1.Application, error) {
	s, err := opts.settings()
	switch {
	case err != nil:
		return nil, err
	case s.Git.URL == "":
		return nil, errors.New("a root Application needs the Git location of the others")
	case naming.Application(name) != name:
		return nil, fmt.Errorf("%q is not a valid name for an Application", name)
	}
	root := s.NewApplication(name)
	root.Spec.Source = &argov1.ApplicationSource{
		RepoURL: s.Git.URL, TargetRevision: s.Git.Revision, Path: path.Join(s.Git.Path, ApplicationsFolder),
	}
	root.Spec.Destination = argov1.ApplicationDestination{Server: argocd.InClusterServer, Namespace: s.ArgoNamespace}
	if s.Sync == policy.SyncAutomated {
		root.Spec.SyncPolicy = &argov1.SyncPolicy{Automated: s.Automation(false, nil)}
		root.Spec.SyncPolicy.Automated.Enabled = nil
	}
	return root, nil
}

// applicationHealth makes a child Application Progressing until it is synced, and then passes its health on.
// Before its first sync an Application can be Healthy for want of resources.
const applicationHealth = `local status = obj.status or {}
local health, sync = status.health or {}, status.sync or {}
if health.status == nil or (health.status == "Healthy" and sync.status ~= "Synced") then
  return {status = "Progressing", message = "Waiting for the Application to sync"}
end
return {status = health.status, message = health.message or ""}
`

// ArgoCDConfig returns the keys of the ConfigMap argocd-cm that the releases
// need: Helm in Kustomize for wrappers, and the health check without which sync waves do not wait.
func ArgoCDConfig(releases []*Release) map[string]string {
	config := map[string]string{}
	for _, r := range releases {
		if helmrelease.HasWrapper(r.Files) {
			config[argocd.BuildOptionsKey] = "--enable-helm"
		}
		if r.Application != nil && r.Application.Annotations[argocd.WaveAnnotation] != "" {
			config["resource.customizations.health.argoproj.io_Application"] = applicationHealth
		}
	}
	return config
}
