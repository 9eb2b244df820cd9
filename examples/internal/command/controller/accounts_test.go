package controller

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestReleaseWithAnAccountSyncsOnlyAsThatAccount(t *testing.T) {
	const ours = "{server: '*', namespace: ns, defaultServiceAccount: tenant}"
	for name, test := range map[string]struct {
		flags, impersonation, accounts string
		wantSyncs                      bool
	}{
		"as that account":            {impersonation: "true", accounts: ours, wantSyncs: true},
		"with its namespace":         {impersonation: "true", accounts: "{server: '*', namespace: '*', defaultServiceAccount: 'ns:tenant'}", wantSyncs: true},
		"without impersonation":      {impersonation: "false", accounts: ours},
		"without an entry":           {impersonation: "true"},
		"after a wider entry":        {impersonation: "true", accounts: "{server: '*', namespace: '*', defaultServiceAccount: 'argocd:admin'}, " + ours},
		"for another cluster":        {impersonation: "true", accounts: ours, flags: "--argo-dest-name east"},
		"on an agent, which may not": {impersonation: "true", accounts: ours, flags: "--mode managed --cluster-name eu --argo-kubeconfig unused"},
	} {
		r := newRig(t, test.flags)
		r.create("apiVersion: v1, kind: ConfigMap, metadata: {namespace: argocd, name: argocd-cm}, " +
			"data: {application.sync.impersonation.enabled: '" + test.impersonation + "'}")
		r.create("apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: default}, " +
			"spec: {destinationServiceAccounts: [" + test.accounts + "]}")
		r.addRelease("web", "serviceAccountName: tenant")
		r.reconcile("web")
		testkit.Equal(t, name, test.wantSyncs, r.application("web").Spec.SyncPolicy.IsAutomatedSyncEnabled())
	}
}
