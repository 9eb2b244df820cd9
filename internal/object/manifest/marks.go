package manifest

import "github.com/argobridge/argobridge/internal/object/jsontree"

// HookWithDataWarning is the message for an object of which [Object.IsHookWithData] is true.
const HookWithDataWarning = "Argo CD deletes a hook and makes it anew on every full sync, " +
	"and this one takes data with it. Create it outside the chart, or make it no hook."

// IsHookWithData reports whether each full sync would delete the object, and data with it.
func (o *Object) IsHookWithData() bool { return o.HoldsData() && o.Role() == SyncHook }

// OptsOutOfFluxDrift reports whether the object tells Flux not to correct its drift.
func (o *Object) OptsOutOfFluxDrift() bool {
	const mark = "helm.toolkit.fluxcd.io/driftDetection"
	return o.Annotation(mark) == "disabled" || jsontree.Get[string](o.Content, "metadata", "labels", mark) == "disabled"
}

// InstallHookWarning is the message for an object of which [Object.RunsOnlyAtInstall] is true.
const InstallHookWarning = "Helm runs this hook only at an install, but Argo CD runs it at every full sync. Switch it off in the values " +
	"once it has run, or give it the annotation argocd.argoproj.io/hook: Skip. If it can run again without harm, switch automated sync on."

// RunsOnlyAtInstall reports whether the object is a hook with Pods that no upgrade by Helm would start.
func (o *Object) RunsOnlyAtInstall() bool {
	isHelms := o.Role() == SyncHook && o.Annotation(argoHookAnnotation) == ""
	return isHelms && o.PodSpec() != nil && !o.annotationLists(helmHookAnnotation, "pre-upgrade", "post-upgrade")
}
