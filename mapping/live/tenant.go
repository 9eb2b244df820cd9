package live

import (
	"context"
	"errors"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// checkTenant refuses unless Argo CD will sync as the tenant's service account, and no one can overrule that.
func (r *verifier) checkTenant(v *verification) error {
	if r.record.Project == "" {
		return nil
	}
	var wanted argov1.AppProject
	if err := outdir.ReadYAML(r.folder.Root.FS(), outdir.ProjectFile(r.record.Project), &wanted); err != nil {
		return err
	}
	at := r.atApplication("/spec/project")
	if v.argo.Config["application.sync.impersonation.enabled"] != "true" {
		r.findings.Block(finding.Tenant, at,
			"Flux confines this to a service account, and a sync would have Argo CD's own rights. Give every other project its "+
				"destinationServiceAccounts, and then set application.sync.impersonation.enabled to true in argocd-cm.")
	}
	switch project := v.argo.Project(r.desired.Spec.Project); {
	case project == nil:
		v.project = &wanted
		withProject := *v.argo
		withProject.Projects = append(slices.Clone(withProject.Projects), wanted)
		v.argo = &withProject
	case !slices.Equal(project.Spec.DestinationServiceAccounts, wanted.Spec.DestinationServiceAccounts):
		r.findings.Block(finding.Tenant, at,
			"AppProject %s has other destinationServiceAccounts than %s. Apply that file.",
			project.Name, outdir.ProjectFile(r.record.Project))
	}
	return nil
}

func (a *argoSide) createProject(ctx context.Context, v *verification) error {
	if v.project == nil {
		return nil
	}
	return a.change("create AppProject "+v.project.Name, func() error {
		stored := v.project.DeepCopy()
		err := a.Argo.client.Create(ctx, stored)
		if apierrors.IsAlreadyExists(err) {
			// Another release of the tenant may have been quicker.
			stored = &argov1.AppProject{}
			err = a.Argo.client.Get(ctx, client.ObjectKeyFromObject(v.project), stored)
		}
		if err == nil && !slices.Equal(stored.Spec.DestinationServiceAccounts, v.project.Spec.DestinationServiceAccounts) {
			return errors.New("the cluster has it with other destinationServiceAccounts")
		}
		return err
	})
}
