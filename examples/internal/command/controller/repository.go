package controller

import (
	"context"
	"errors"

	"github.com/argobridge/argobridge/mapping/live"
	"github.com/argobridge/argobridge/naming"
)

// applyRepository writes the release's repository Secret, if that is wanted and it has one.
func (o *rollout) applyRepository(ctx context.Context) error {
	if !o.repositorySecrets || o.release.Repository == nil {
		return nil
	}
	secret, owner := o.release.Repository.DeepCopy(), o.current
	// The principal passes on only the Secrets of its own namespace, which all its clusters share.
	if o.mode == modeManaged && secret.Namespace != o.principalNamespace {
		secret.Namespace, secret.Name = o.principalNamespace, naming.ManagedApplication(secret.Name, o.clusterName)
		// Kubernetes would delete a Secret whose owner is in another namespace.
		owner = nil
	}
	err := live.ApplyRepository(ctx, o.applications.direct, secret, owner)
	if errors.Is(err, live.ErrIncomplete) {
		// The finding repository-credentials has said so, and Argo CD may have credentials of its own.
		return nil
	}
	return err
}
