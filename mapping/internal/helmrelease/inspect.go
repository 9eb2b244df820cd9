package helmrelease

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/tracking"
)

// inspectObject reports what one rendered object means for the sync and the cut-over.
func (s *syncSettings) inspectObject(o *manifest.Object) {
	at := report.Place{Object: o.Ref()}
	if !argocd.HasOption(s.Application, argocd.Replace) && o.NeedsServerSideApply() {
		s.Findings.Inform(finding.LargeObject, at,
			"The object is too large for client-side apply, so the Application has ServerSideApply=true.")
	}
	if o.Role() != manifest.Resource {
		s.inspectHook(o)
		return
	}
	if s.settings.AtLeast(3, 0) {
		inspect.ExcludedKind(&s.Findings, o)
	}
	inspect.ExpiringJob(&s.Findings, o)
	if _, isAnnotated := rule.OfAnnotation(o.Placed()); isAnnotated && s.settings.AtLeast(3, 6) {
		s.Findings.Hold(finding.BroadRule, at.At("/metadata/annotations").Under("argocd.argoproj.io/ignore-differences"),
			"From 3.6 Argo CD ignores the fields that this annotation names, so a change to them that Flux deploys would show "+
				"as Synced. Remove the annotation in the values, or accept that and switch automated sync on.")
	}
	if o.OptsOutOfFluxDrift() {
		s.leaveDriftAlone(at)
	}
	isFluxCRD := o.IsCRD() && o.Name == "helmreleases.helm.toolkit.fluxcd.io"
	if isFluxCRD || o.Is("fluxcd.controlplane.io", "FluxInstance") {
		s.reportInstallsFlux()
	}
}

// reportKept finds the objects that Helm would never delete.
func (s *syncSettings) reportKept(objects []*manifest.Object, rendered Rendered) {
	var kept, all []finding.Object
	for _, o := range objects {
		if o.Role() != manifest.Resource {
			continue
		}
		all = append(all, o.Ref())
		isLooseCRD := o.IsCRD() && !slices.Contains(rendered.TemplatedCRDs, o.Name)
		isKept := o.IsKeptByHelm() || slices.Contains(rendered.KeptInCluster, o.Ref()) || isLooseCRD && s.tracksCRD(o)
		if isKept && !o.IsNeverPruned() {
			kept = append(kept, o.Ref())
		}
		if isLooseCRD {
			s.holdForSkippedCRDs()
		}
	}
	s.ReportKept(kept, all, s.settings)
}

// tracksCRD reports whether Argo CD would count a CRD as the Application's, and so could prune it.
// It marks only a CRD that names a namespace, but under label tracking the chart's own label serves as a mark.
func (s *syncSettings) tracksCRD(crd *manifest.Object) bool {
	_, isMarked := tracking.Config{Method: s.settings.Tracking}.Read(&unstructured.Unstructured{Object: crd.Content})
	return isMarked || jsontree.Get[string](crd.Content, "metadata", "namespace") != ""
}

// leaveDriftAlone switches self-heal off, for an object that opts out of Flux's drift correction.
func (s *syncSettings) leaveDriftAlone(at report.Place) {
	if !s.correctsDrift() {
		return
	}
	s.selfHeal = false
	s.Findings.Warn(finding.Approximate, at.At("/metadata"),
		"Flux leaves this object's drift alone, and Argo CD cannot, so self-heal is off for the whole Application. "+
			"Name the fields that drift in driftDetection.ignore instead.")
}

func (s *syncSettings) inspectHook(o *manifest.Object) {
	at := report.Place{Object: o.Ref(), Field: "/metadata/annotations"}
	at.Object.Name = hookName(o, s.Findings)
	helmEvents, argoPhases := o.Annotation("helm.sh/hook"), o.Annotation("argocd.argoproj.io/hook")
	runs := o.Role() == manifest.SyncHook
	switch {
	case o.IsHookWithData():
		s.Findings.Hold(finding.HookReruns, at, "%s", manifest.HookWithDataWarning)
	case o.RunsOnlyAtInstall():
		s.Findings.Hold(finding.HookReruns, at.Under("helm.sh/hook"), "%s", manifest.InstallHookWarning)
	case helmEvents == "" && runs:
		s.Findings.Warn(finding.HookReruns, at.Under("argocd.argoproj.io/hook"),
			"Flux deploys this as an ordinary object, but Argo CD makes it anew on every full sync. "+
				"Check that it can run again, or switch it off in the values.")
	case helmEvents == "":
		s.Findings.Warn(finding.Approximate, at.Under("argocd.argoproj.io/hook"),
			"Flux deploys this as an ordinary object, but Argo CD leaves it out of every sync. "+
				"Remove the annotation if the release needs it.")
	case runs && argoPhases == "":
		s.Findings.Warn(finding.HookReruns, at.Under("helm.sh/hook"),
			"Argo CD runs install and upgrade hooks alike on every full sync, the first too. "+
				"Check that this one can run again, or switch it off in the values.")
	case strings.Contains(helmEvents, "pre-delete") && !s.settings.AtLeast(3, 3):
		s.Findings.Warn(finding.NoEquivalent, at.Under("helm.sh/hook"),
			"Before 3.3, Argo CD runs no pre-delete hook. Do its work by hand before you delete the Application.")
	}
}

// hookName returns the name under which findings know a hook whose name varies, or else its own.
func hookName(hook *manifest.Object, findings []finding.Finding) string {
	for _, f := range findings {
		stem, varies := strings.CutSuffix(f.Object.Name, "*")
		if varies && f.Object.Kind == hook.Kind && strings.HasPrefix(hook.Name, stem) {
			return f.Object.Name
		}
	}
	return hook.Name
}
