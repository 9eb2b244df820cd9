package kustomization

import (
	"cmp"
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// syncPolicy applies on the server's side, as Flux always does.
func (p *Projection) syncPolicy() *argov1.SyncPolicy {
	sync := &argov1.SyncPolicy{SyncOptions: argov1.SyncOptions{argocd.ServerSideApply}}
	isCustom := func(o *object) bool { return !o.isBuiltIn() }
	if slices.ContainsFunc(p.kept, isCustom) {
		// In a new cluster, another Application may not have brought the CRD yet.
		sync.SyncOptions = sync.SyncOptions.AddOption("SkipDryRunOnMissingResource=true")
	}
	if slices.ContainsFunc(p.kept, (*object).isShared) {
		// From 3.1, Argo CD would otherwise take over, and then remove, the fields that `kubectl apply` has set.
		sync.SyncOptions = sync.SyncOptions.AddOption(argocd.NoClientSideApplyMigration)
	}
	if interval := p.spec.RetryInterval; interval != nil && interval.Duration > 0 {
		steady, pause := int64(1), interval.Duration.String()
		sync.Retry = &argov1.RetryStrategy{
			Limit: policy.MaxRetries, Refresh: p.settings.AtLeast(3, 2),
			Backoff: &argov1.Backoff{Duration: pause, Factor: &steady, MaxDuration: pause},
		}
	}
	return sync
}

// automation heals by itself, since Flux always corrects drift.
func (p *Projection) automation(findings []finding.Finding) *argov1.SyncPolicyAutomated {
	automated := p.settings.Automation(true, findings)
	if automated != nil && !p.spec.Prune {
		automated.Prune = nil
	}
	return automated
}

func (p *Projection) finalizers() []string {
	switch deletion := cmp.Or(p.spec.DeletionPolicy, kustomizev1.DeletionPolicyMirrorPrune); {
	case deletion == kustomizev1.DeletionPolicyWaitForTermination:
		return policy.Finalizers("foreground")
	case deletion == kustomizev1.DeletionPolicyDelete || deletion == kustomizev1.DeletionPolicyMirrorPrune && p.spec.Prune:
		return policy.Finalizers("background")
	}
	return nil
}

// substitutes reports whether Flux fills in variables here, or would if a file had one.
func (p *Projection) substitutes() bool {
	return p.spec.PostBuild != nil || slices.ContainsFunc(p.kept, func(o *object) bool { return len(o.substitutions) > 0 })
}

// inspectObjects adds the rules and the findings that keep the Application Synced.
func (p *Projection) inspectObjects(ctx context.Context) error {
	objects := make([]*manifest.Object, len(p.kept))
	for i, o := range p.kept {
		objects[i] = manifest.New(o.wanted(), o.Template, p.Application.Spec.Destination.Namespace)
		p.inspectObject(o)
		policy.AddRules(p.Application, p.rulesFor(o))
	}
	if err := p.reportKept(ctx, objects); err != nil {
		return err
	}
	apply := analysis.Apply{Mode: rule.Mode{ServerSideApply: true, ServerSideDiff: true}, Choice: analysis.ChooseDiff}
	result, err := analysis.Objects(ctx, objects, analysis.RuleOptions{ClusterDrift: !p.SkipClusterDrift, Apply: apply})
	if err != nil {
		return err
	}
	policy.AddRules(p.Application, argocd.IgnoreDifferences(result.Rules))
	policy.AddRules(p.Application, p.settings.ExtraRulesFor(objects))
	argocd.SetServerSideDiff(p.Application, result.Mode.ServerSideDiff)
	p.Findings = append(p.Findings, result.Findings...)
	return nil
}

// reportKept finds the objects that someone has marked, in the cluster alone, for Flux to keep.
func (p *Projection) reportKept(ctx context.Context, objects []*manifest.Object) error {
	if p.Plugin != nil {
		return nil
	}
	var kept, all []finding.Object
	// The cut-over looks at the live objects for itself.
	mustLook := p.spec.Prune && p.KubeConfig.Name == "" && p.settings.Sync != policy.SyncAdopt
	for _, o := range objects {
		all = append(all, o.Ref())
		if !mustLook || o.Role() != manifest.Resource || o.IsNeverPruned() {
			continue
		}
		live, err := p.Source.Live(ctx, o.GVK(), types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
		if err != nil {
			return err
		}
		if live != nil && manifest.New(live.Object, "", "").IsKeptByKustomization() {
			kept = append(kept, o.Ref())
		}
	}
	p.ReportKept(kept, all, p.settings)
	return nil
}

func (o *object) isBuiltIn() bool { return slices.Contains(manifest.GroupsOf(o.Kind), o.Group) }

// lacksNamespace knows the scope of Kubernetes' own kinds only.
func (o *object) lacksNamespace() bool {
	built := o.applied.Unsubstituted
	return built.GetNamespace() == "" && o.isBuiltIn() && manifest.New(built.Object, "", "any").Namespace != ""
}

func (p *Projection) inspectObject(o *object) {
	if o.lacksNamespace() {
		p.Findings.Hold(finding.DefaultNamespace, o.at("/metadata"),
			"The object has no namespace. Flux refuses that, and Argo CD would put it into %s. Give it one.",
			p.Application.Spec.Destination.Namespace)
	}
	if o.Role() != manifest.Resource {
		p.Findings.Hold(finding.HookReruns, o.at("/metadata/annotations"),
			"Flux applies this as an ordinary object, but Argo CD takes it for a hook, which it makes anew on every sync or "+
				"leaves out. Remove the hook annotation.")
		return
	}
	if o.has(mark{"force", "enabled"}) {
		p.Findings.Warn(finding.NoEquivalent, o.at("/metadata"),
			"Flux makes this object anew when a field changes that cannot. Under Argo CD that sync fails: delete the object by hand.")
	}
	if p.settings.AtLeast(3, 0) {
		inspect.ExcludedKind(&p.Findings, o.Object)
	}
	inspect.ExpiringJob(&p.Findings, o.Object)
}
