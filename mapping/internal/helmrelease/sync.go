package helmrelease

import (
	"cmp"
	"context"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// syncSettings turns Flux's settings for Helm's actions and for drift into how the Application acts once it has adopted the objects.
type syncSettings struct {
	*release
	finalizers         []string
	replaces, selfHeal bool
}

func (s *syncSettings) actions() (*helmv2.Install, *helmv2.Upgrade) {
	return cmp.Or(s.spec.Install, &helmv2.Install{}), cmp.Or(s.spec.Upgrade, &helmv2.Upgrade{})
}

// joinSwitches makes one switch of the two that Flux has for install and for upgrade. It is on if either is.
func (s *syncSettings) joinSwitches(field string, onInstall, onUpgrade bool) bool {
	if onInstall != onUpgrade {
		action := "/spec/install/"
		if onUpgrade {
			action = "/spec/upgrade/"
		}
		s.Findings.Inform(finding.Approximate, s.self.At(action+field),
			"Argo CD has one switch for install and upgrade, so this holds for both.")
	}
	return onInstall || onUpgrade
}

func (s *syncSettings) readRenderOptions() {
	install, upgrade := s.actions()
	s.Chart.SkipSchemaValidation = s.joinSwitches("disableSchemaValidation",
		install.DisableSchemaValidation, upgrade.DisableSchemaValidation)

	onInstall, onUpgrade := s.self.At("/spec/install/crds"), s.self.At("/spec/upgrade/crds")
	const updatesToo = "Argo CD will also update CRDs that exist, on every sync."
	switch {
	case s.settings.ForPlugin:
	case install.CRDs == helmv2.Skip && upgrade.CRDs == helmv2.Skip:
		s.Chart.SkipCRDs = true
	case install.CRDs == helmv2.Skip || upgrade.CRDs == helmv2.Skip:
		// That matters only if the render has such CRDs.
	case upgrade.CRDs == helmv2.Create:
		s.Findings.Inform(finding.Approximate, onUpgrade, updatesToo)
	case upgrade.CRDs == "" && install.CRDs != "":
		s.Findings.Inform(finding.Approximate, onInstall, updatesToo)
	}
}

// holdForSkippedCRDs is for a chart that has crds/. Argo CD would overwrite CRDs that the release tells Flux to leave alone.
func (s *syncSettings) holdForSkippedCRDs() {
	const remedy = "That can drop fields and their data. Set both install.crds and upgrade.crds to Skip, or both to CreateReplace."
	switch install, upgrade := s.actions(); {
	case upgrade.CRDs == helmv2.Skip:
		s.Findings.Hold(finding.Approximate, s.self.At("/spec/upgrade/crds"),
			"Flux never updates the chart's CRDs, and Argo CD would overwrite them on every sync. "+remedy)
	case install.CRDs == helmv2.Skip && upgrade.CRDs != helmv2.CreateReplace:
		s.Findings.Hold(finding.Approximate, s.self.At("/spec/install/crds"),
			"Flux leaves the chart's CRDs to their owner, and Argo CD would overwrite them on every sync. "+remedy)
	}
}

func (s *syncSettings) syncOptions(serverSide bool) argov1.SyncOptions {
	install, upgrade := s.actions()
	var options argov1.SyncOptions
	if install.CreateNamespace && s.spec.TargetNamespace != "" {
		options = append(options, "CreateNamespace=true")
	}
	if s.joinSwitches("disableOpenAPIValidation", install.DisableOpenAPIValidation, upgrade.DisableOpenAPIValidation) {
		options = append(options, "Validate=false")
	}
	if install.DisableTakeOwnership || upgrade.DisableTakeOwnership {
		options = append(options, "FailOnSharedResource=true")
	}
	if serverSide {
		options = append(options, argocd.ServerSideApply)
	}
	if upgrade.Force {
		s.replaces = !serverSide
		s.reportForce()
	}
	if s.replaces {
		options = append(options, argocd.Replace)
	}
	if account := s.spec.ServiceAccountName; account != "" && !s.settings.ServiceAccountsEnforced {
		s.Findings.Hold(finding.Approximate, s.self.At("/spec/serviceAccountName").See(finding.SetImpersonation),
			"A sync would deploy with Argo CD's own rights. To keep the limit, switch application.sync.impersonation.enabled on "+
				"in argocd-cm, and add %s:%s for namespace %s to destinationServiceAccounts of AppProject %s.",
			s.self.GetNamespace(), account, s.Chart.Namespace, s.settings.Project)
	}
	return options
}

func (s *syncSettings) reportForce() {
	at := s.self.At("/spec/upgrade/force")
	switch {
	case !s.replaces:
		s.Findings.Inform(finding.Approximate, at, "Flux ignores force under server-side apply, and so does the Application.")
	case s.settings.Sync == policy.SyncAdopt:
		s.Findings.Inform(finding.Approximate, at, "Replace=true is left out while live objects are adopted.")
	default:
		s.Findings.Warn(finding.Approximate, at,
			"Replace=true replaces objects on every sync, and drops fields that controllers have set. "+
				"Remove force unless the chart needs it.")
	}
}

// usesServerSideApply says how Flux would apply the next upgrade.
func (s *syncSettings) usesServerSideApply(ctx context.Context) (bool, error) {
	install, upgrade := s.actions()
	specSays := install.ServerSideApply != nil
	installed := specSays && *install.ServerSideApply

	var serverSide bool
	switch upgrade.ServerSideApply {
	case helmv2.ServerSideApplyEnabled:
		serverSide = true
	case helmv2.ServerSideApplyDisabled:
	case helmv2.ServerSideApplyAuto, "":
		return s.lastApplyMode(ctx, installed, specSays)
	default:
		s.Findings.Block(finding.InvalidInput, s.self.At("/spec/upgrade/serverSideApply"),
			"Flux accepts only enabled, disabled and auto here.")
	}
	if specSays && installed != serverSide {
		s.Findings.Inform(finding.Approximate, s.self.At("/spec/install/serverSideApply"),
			"Argo CD has one switch, and it follows upgrade.serverSideApply.")
	}
	return serverSide, nil
}

// lastApplyMode takes the best evidence there is for how the release was applied.
func (s *syncSettings) lastApplyMode(ctx context.Context, installed, specSays bool) (bool, error) {
	if recorded, known, err := s.recordedApplyMode(ctx); known || err != nil {
		return recorded, err
	}
	if specSays {
		return installed, nil
	}
	if inHistory, known := s.status.ServerSide(); known {
		return inHistory, nil
	}
	return s.settings.ServerSideApply, nil
}

// maxRetries ends every retry. A sync keeps the values that it started with, so an endless one never picks up a fix.
const maxRetries = policy.MaxRetries

// retry returns nil, which is Argo CD's five tries, unless the release asks for retries.
func (s *syncSettings) retry() *argov1.RetryStrategy {
	install, upgrade := s.actions()
	onInstall, onUpgrade := install.GetRemediation().GetRetries(), upgrade.GetRemediation().GetRetries()
	retry := &argov1.RetryStrategy{Limit: int64(max(onInstall, onUpgrade))}
	interval := s.retryInterval()
	if interval > 0 {
		steady := int64(1)
		retry.Backoff = &argov1.Backoff{Duration: interval.String(), Factor: &steady, MaxDuration: interval.String()}
	}
	isEndless := min(onInstall, onUpgrade) < 0 || interval > 0
	if isEndless || retry.Limit > maxRetries {
		retry.Limit = maxRetries
		// This lets a retry move on to a new revision of the chart, though not to new values.
		retry.Refresh = s.settings.AtLeast(3, 2)
		s.Findings.Inform(finding.Approximate, s.self.At("/spec/upgrade"),
			"Argo CD retries a sync with the values that it started with, so it gives up after %d retries. "+
				"A change to the Application, or a sync by hand, then starts anew.", maxRetries)
	}
	if retry.Limit == 0 {
		return nil
	}
	return retry
}

// retryInterval returns the pause of the strategy RetryOnFailure, or 0 if the release has another.
func (s *syncSettings) retryInterval() time.Duration {
	const retryOnFailure, fluxDefault = string(helmv2.ActionStrategyRetryOnFailure), 5 * time.Minute
	var given *metav1.Duration
	switch install, upgrade := s.actions(); {
	case upgrade.Strategy != nil && upgrade.Strategy.Name == retryOnFailure:
		given = upgrade.Strategy.RetryInterval
	case install.Strategy != nil && install.Strategy.Name == retryOnFailure:
		given = install.Strategy.RetryInterval
	default:
		return 0
	}
	if given == nil || given.Duration <= 0 {
		return fluxDefault
	}
	return given.Duration
}

func (s *syncSettings) deletionFinalizers() []string {
	propagation := cmp.Or(s.spec.Uninstall, &helmv2.Uninstall{}).GetDeletionPropagation()
	if propagation == "orphan" {
		s.Findings.Warn(finding.Approximate, s.self.At("/spec/uninstall/deletionPropagation"),
			"Argo CD cannot delete objects and keep their Pods, so the Application has no finalizer: "+
				"deleting it leaves every object.")
	}
	return policy.Finalizers(propagation)
}
