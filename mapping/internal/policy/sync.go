package policy

import (
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// MaxRetries bounds the retries of a sync. One without end keeps its first revision, and never picks up a fix.
const MaxRetries = 10

// Automation returns the automated sync policy for an Application with these findings.
// It is the only code that switches automated sync on.
func (s *Settings) Automation(selfHeal bool, findings []finding.Finding) *argov1.SyncPolicyAutomated {
	if s.Sync == SyncManual {
		return nil
	}
	allowed := finding.AllowAutomation(findings)
	prunes := !s.NoPrune && !slices.ContainsFunc(findings, forbidsPruning)
	automated := &argov1.SyncPolicyAutomated{Prune: onlyIfTrue(prunes), SelfHeal: onlyIfTrue(selfHeal)}
	switch {
	case s.AtLeast(3, 1):
		// A person who lifts the hold then has one word to change.
		automated.Enabled = &allowed
	case !allowed:
		return nil
	}
	return automated
}

// onlyIfTrue leaves a switch out of the manifest where it has its default.
func onlyIfTrue(isOn bool) *bool {
	if !isOn {
		return nil
	}
	return &isOn
}

// Restrain takes from an Application what its findings forbid: pruning, or automated sync altogether.
func Restrain(application *argov1.Application, findings []finding.Finding) {
	if sync := application.Spec.SyncPolicy; sync != nil && sync.Automated != nil && slices.ContainsFunc(findings, forbidsPruning) {
		sync.Automated.Prune = nil
	}
	if !finding.AllowAutomation(findings) {
		StopAutomation(application)
	}
}

// StopAutomation switches an Application's automated sync off, in the form in which it was on.
func StopAutomation(application *argov1.Application) {
	policy := application.Spec.SyncPolicy
	switch {
	case policy == nil || policy.Automated == nil:
	case policy.Automated.Enabled != nil:
		policy.Automated.Enabled = new(bool)
	default:
		policy.Automated = nil
	}
}

// Disarm takes from an Application all that could change or delete live objects unasked:
// automated sync, Replace=true and the cascading finalizer. That is the form in which it adopts them.
func Disarm(application *argov1.Application) {
	application.Finalizers = slices.DeleteFunc(slices.Clone(application.Finalizers), argocd.IsCascading)
	if policy := application.Spec.SyncPolicy; policy != nil {
		policy.Automated = nil
		policy.SyncOptions = slices.Clone(policy.SyncOptions).RemoveOption(argocd.Replace)
	}
}

// Finalizers returns the finalizers for a propagation policy, "foreground" or "background".
// For any other word there are none, so that deleting the Application leaves its objects.
func Finalizers(propagation string) []string {
	switch propagation {
	case "foreground":
		return []string{argov1.ForegroundPropagationPolicyFinalizer}
	case "background":
		return []string{argov1.BackgroundPropagationPolicyFinalizer}
	}
	return nil
}

// AddRules adds ignore rules to an Application, with the option without which a sync overwrites their fields.
func AddRules(application *argov1.Application, rules []argov1.ResourceIgnoreDifferences) {
	if len(rules) == 0 {
		return
	}
	spec := &application.Spec
	spec.IgnoreDifferences = append(spec.IgnoreDifferences, rules...)
	spec.SyncPolicy.SyncOptions = spec.SyncPolicy.SyncOptions.AddOption(argocd.RespectIgnoreDifferences)
}

// ExtraRulesFor returns the user's rules that match one of the objects, or all of them if no objects are known.
func (s *Settings) ExtraRulesFor(objects []*manifest.Object) []argov1.ResourceIgnoreDifferences {
	var matching []argov1.ResourceIgnoreDifferences
	for _, extra := range s.ExtraRules {
		matches := func(o *manifest.Object) bool { return rule.Rule(extra).Matches(rule.ID(o.Key)) }
		if len(objects) == 0 || slices.ContainsFunc(objects, matches) {
			matching = append(matching, *extra.DeepCopy())
		}
	}
	return matching
}

// Disarmed returns a copy of an Application after [Disarm].
func Disarmed(application *argov1.Application) *argov1.Application {
	application = application.DeepCopy()
	Disarm(application)
	return application
}
