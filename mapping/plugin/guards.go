package plugin

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// admit checks all that needs no walk, and returns the Flux object that an Application asks for.
func (p *Plugin) admit(application *argov1.Application) (finding.Object, error) {
	spec, source := application.Spec, application.Spec.GetSource()
	parts := strings.Split(argocd.Parameter(&source, argocd.ObjectParameter), "/")
	switch {
	case spec.SourceHydrator != nil || !argocd.IsOnPlugin(application):
		return finding.Object{}, refuse("the plugin has to be its only source")
	case !p.config.isOwn(source.RepoURL, source.TargetRevision) && !p.config.lists(source.RepoURL):
		return finding.Object{}, refuse("its repository and revision are not those of the plugin's configuration")
	case path.Clean(source.Path) != ".":
		return finding.Object{}, refuse("its path has to be the top of the repository")
	case !slices.Contains(p.config.Projects, spec.GetProject()):
		return finding.Object{}, refuse("the plugin's configuration does not list the project %s", spec.GetProject())
	case !argocd.IsInCluster(spec.Destination):
		return finding.Object{}, refuse("the plugin serves only the cluster in which Argo CD runs")
	case len(parts) != 3:
		return finding.Object{}, refuse("its parameter %s has to be KIND/NAMESPACE/NAME", argocd.ObjectParameter)
	}
	return finding.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]}, nil
}

// withOneSource returns an Application in the form that this package works on.
func withOneSource(application *argov1.Application) *argov1.Application {
	application = application.DeepCopy()
	if len(application.Spec.Sources) == 1 {
		application.Spec.Source, application.Spec.Sources = &application.Spec.Sources[0], nil
	}
	return application
}

// checkPlace keeps one tenant from rendering what is another's.
func (r *request) checkPlace(u *unit) error {
	has, wanted := r.application.Spec, u.Application.Spec
	switch {
	case has.GetProject() != wanted.Project:
		return refuse("%s belongs to the project %s", u.Object, wanted.Project)
	case !isSameRepository(has.Source.RepoURL, wanted.Source.RepoURL) ||
		!isSameRevision(has.Source.TargetRevision, wanted.Source.TargetRevision):
		return refuse("%s comes from another source; if that has just changed, sync the parent", u.Object)
	}
	return nil
}

// checkPolicy fails the render of an Application that its parent has not caught up with. Otherwise one commit that
// both suspends a Kustomization and edits it, or that switches pruning off and removes a file, could be synced under the old policy.
func (r *request) checkPolicy(wanted *argov1.Application, isWithFlux bool) error {
	automation := func(application *argov1.Application) *argov1.SyncPolicyAutomated {
		if sync := application.Spec.SyncPolicy; sync != nil && sync.IsAutomatedSyncEnabled() {
			return sync.Automated
		}
		return nil
	}
	switch has, allowed := automation(r.application), automation(wanted); {
	case r.cluster == nil:
	case has != nil && isWithFlux:
		return errors.New("the Application syncs by itself while Flux still has its object. Switch automated sync off, and use the cut-over")
	case r.application.Spec.Destination.Namespace != wanted.Spec.Destination.Namespace:
		return fmt.Errorf("the destination has to be the namespace %s; the next sync of the parent sees to that", wanted.Spec.Destination.Namespace)
	case has != nil && (allowed == nil && !r.config.ManualSync || has.GetPrune() && !allowed.GetPrune() && allowed != nil):
		return errors.New("the Application may no longer sync or prune by itself; the next sync of the parent, or an edit of the root, sees to that")
	}
	return nil
}
