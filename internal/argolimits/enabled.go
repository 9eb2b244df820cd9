package argolimits

import argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

// DropEnabled spells automated sync so that every Argo CD understands it.
// Before 3.1 the API server drops the field enabled, which would turn false into true.
func DropEnabled(application *argov1.Application) {
	switch sync := application.Spec.SyncPolicy; {
	case sync == nil:
	case sync.IsAutomatedSyncEnabled():
		sync.Automated.Enabled = nil
	default:
		sync.Automated = nil
	}
}
