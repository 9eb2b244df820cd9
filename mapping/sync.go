package mapping

import (
	"cmp"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	optionRespectIgnore = "RespectIgnoreDifferences=true"
	optionServerSide    = "ServerSideApply=true"
	optionReplace       = "Replace=true"
)

func (r *Release) actions() (*helmv2.Install, *helmv2.Upgrade) {
	return cmp.Or(r.spec.Install, &helmv2.Install{}), cmp.Or(r.spec.Upgrade, &helmv2.Upgrade{})
}

// either joins a switch that Flux has for install and for upgrade, and Argo CD has once.
func (r *Release) either(field string, install, upgrade bool) bool {
	if install != upgrade {
		action := "/spec/install/"
		if upgrade {
			action = "/spec/upgrade/"
		}
		r.report(finding.Approximate, finding.Info, r.self, action+field, "Argo CD has one switch for install and upgrade, so this holds for both.")
	}
	return install || upgrade
}

func (r *Release) readRenderOptions() {
	install, upgrade := r.actions()
	r.Chart.SkipSchemaValidation = r.either("disableSchemaValidation", install.DisableSchemaValidation, upgrade.DisableSchemaValidation)
	switch skipInstall, skipUpgrade := install.CRDs == helmv2.Skip, upgrade.CRDs == helmv2.Skip; {
	case skipInstall && skipUpgrade:
		r.Chart.SkipCRDs = true
	case skipInstall:
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/install/crds",
			"Argo CD will apply the chart's CRDs on every sync, the first too. Set upgrade.crds to Skip as well if something else owns them.")
	case skipUpgrade:
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/upgrade/crds",
			"Argo CD will update the chart's CRDs on every sync. Set install.crds to Skip as well if something else owns them.")
	case upgrade.CRDs != helmv2.CreateReplace && install.CRDs+upgrade.CRDs != "":
		field := "/spec/upgrade/crds"
		if upgrade.CRDs == "" {
			field = "/spec/install/crds"
		}
		r.report(finding.Approximate, finding.Info, r.self, field, "Argo CD will also update CRDs that exist, on every sync.")
	}
}

func (r *Release) syncOptions() argov1.SyncOptions {
	install, upgrade := r.actions()
	var options argov1.SyncOptions
	if install.CreateNamespace && r.spec.TargetNamespace != "" {
		options = append(options, "CreateNamespace=true")
	}
	if r.either("disableOpenAPIValidation", install.DisableOpenAPIValidation, upgrade.DisableOpenAPIValidation) {
		options = append(options, "Validate=false")
	}
	if install.DisableTakeOwnership || upgrade.DisableTakeOwnership {
		options = append(options, "FailOnSharedResource=true")
	}
	serverSide := r.usedServerSideApply()
	if serverSide {
		options = append(options, optionServerSide)
	}
	switch {
	case !upgrade.Force:
	case serverSide:
		r.report(finding.Approximate, finding.Info, r.self, "/spec/upgrade/force", "Flux ignores force under server-side apply, and so does the Application.")
	case r.settings.Sync == SyncAdopt:
		r.report(finding.Approximate, finding.Info, r.self, "/spec/upgrade/force", "Replace=true is left out while live objects are adopted.")
	default:
		options = append(options, optionReplace)
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/upgrade/force",
			"Replace=true replaces objects on every sync, and drops fields that controllers have set. Remove force unless the chart needs it.")
	}
	if account := r.spec.ServiceAccountName; account != "" {
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/serviceAccountName",
			"Argo CD will deploy with its own rights. To keep the limit, switch application.sync.impersonation.enabled on in argocd-cm, and "+
				"add %s:%s for namespace %s to destinationServiceAccounts of AppProject %s.", r.Namespace, account, r.Chart.Namespace, r.settings.Project)
	}
	return options
}

// usedServerSideApply reads the raw object: the fields are newer than the API types.
func (r *Release) usedServerSideApply() bool {
	onInstall := jsontree.Get[any](r.self.Object, "spec", "install", "serverSideApply")
	installed, said := onInstall.(bool)
	if !said && onInstall != nil {
		r.block(finding.InvalidInput, r.self, "/spec/install/serverSideApply", "Flux accepts only true and false here.")
	}
	upgraded := installed || !said && r.settings.ServerSideApply
	switch jsontree.Get[any](r.self.Object, "spec", "upgrade", "serverSideApply") {
	case "enabled":
		upgraded = true
	case "disabled":
		upgraded = false
	case "auto", nil:
	default:
		r.block(finding.InvalidInput, r.self, "/spec/upgrade/serverSideApply", "Flux accepts only enabled, disabled and auto here.")
	}
	if said && installed != upgraded {
		r.report(finding.Approximate, finding.Info, r.self, "/spec/install/serverSideApply", "Argo CD has one switch, and it follows upgrade.serverSideApply.")
	}
	return upgraded
}

// retry returns nil, which is Argo CD's five tries, unless the release asks for retries.
func (r *Release) retry() *argov1.RetryStrategy {
	const endless, retryOnFailure, defaultInterval = -1, string(helmv2.ActionStrategyRetryOnFailure), 5 * time.Minute
	install, upgrade := r.actions()
	onInstall, onUpgrade := install.GetRemediation().GetRetries(), upgrade.GetRemediation().GetRetries()
	retry := &argov1.RetryStrategy{Limit: int64(max(onInstall, onUpgrade))}
	if min(onInstall, onUpgrade) < 0 {
		retry.Limit = endless
	}
	var interval time.Duration
	if s := install.Strategy; s != nil && s.Name == retryOnFailure {
		interval = durationOr(s.RetryInterval, defaultInterval)
	}
	if s := upgrade.Strategy; s != nil && s.Name == retryOnFailure {
		interval = durationOr(s.RetryInterval, defaultInterval)
	}
	if interval > 0 {
		steady := int64(1)
		retry.Limit, retry.Backoff = endless, &argov1.Backoff{Duration: interval.String(), Factor: &steady, MaxDuration: interval.String()}
	}
	switch {
	case retry.Limit == 0:
		return nil
	case retry.Limit == endless && r.settings.since(2):
		retry.Refresh = true // or it would retry a broken revision for ever
	case retry.Limit == endless:
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/upgrade",
			"Before 3.2, an endless retry stays on the revision that failed. Terminate the sync after a fix, or limit the retries.")
	}
	return retry
}

func (r *Release) finalizers() []string {
	propagation := cmp.Or(r.spec.Uninstall, &helmv2.Uninstall{}).GetDeletionPropagation()
	switch {
	case propagation == "orphan":
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/uninstall/deletionPropagation",
			"Argo CD cannot delete objects and keep their Pods, so the Application has no finalizer: deleting it leaves every object.")
		return nil
	case r.settings.Sync == SyncAdopt:
		return nil
	}
	return Deletion(propagation).Finalizers()
}

func (r *Release) detectsDrift() bool {
	return r.spec.DriftDetection != nil && r.spec.DriftDetection.Mode == helmv2.DriftDetectionEnabled
}

// automation lets an Application sync by itself only when that is known to be safe.
func (r *Release) automation() *argov1.SyncPolicyAutomated {
	if r.settings.Sync != SyncAutomated {
		return nil
	}
	automated := &argov1.SyncPolicyAutomated{
		Prune:    !r.settings.NoPrune,
		SelfHeal: r.detectsDrift() && !r.noSelfHeal,
	}
	safe := r.attached && !r.held && !r.spec.Suspend && !finding.HasError(r.Findings)
	switch {
	case r.settings.since(1):
		automated.Enabled = &safe
	case !safe:
		return nil
	}
	return automated
}

func durationOr(given *metav1.Duration, fallback time.Duration) time.Duration {
	if given == nil || given.Duration <= 0 {
		return fallback
	}
	return given.Duration
}
