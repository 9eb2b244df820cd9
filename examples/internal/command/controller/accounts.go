package controller

import (
	"context"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/glob"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncsAsAccount reports whether Argo CD will sync an Application as the service account that its release names.
// What an agent does cannot be seen from the principal, so in managed mode the answer is no.
func (r *reconciler) syncsAsAccount(ctx context.Context, h helmRelease, application *argov1.Application) (bool, error) {
	account := h.text("spec", "serviceAccountName")
	if account == "" || application == nil || r.mode == modeManaged || !r.reachesWorkloads(h) {
		return false, nil
	}
	var settings corev1.ConfigMap
	var project argov1.AppProject
	for name, object := range map[string]client.Object{"argocd-cm": &settings, application.Spec.Project: &project} {
		err := r.applications.direct.Get(ctx, client.ObjectKey{Namespace: application.Namespace, Name: name}, object)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	if settings.Data["application.sync.impersonation.enabled"] != "true" {
		return false, nil
	}
	namespace := application.Spec.Destination.Namespace
	// Argo CD takes the first entry that matches, and looks for an account without a namespace in the destination's.
	for _, entry := range project.Spec.DestinationServiceAccounts {
		if glob.Match(entry.Server, defaultServer) && glob.Match(entry.Namespace, namespace) {
			named := entry.DefaultServiceAccount
			if !strings.Contains(named, ":") {
				named = namespace + ":" + named
			}
			return named == h.GetNamespace()+":"+account, nil
		}
	}
	return false, nil
}
