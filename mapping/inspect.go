package mapping

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// excludedKinds are those in resource.exclusions of the argocd-cm that Argo CD 3 ships, as far as a chart can render them.
var excludedKinds = map[string][]string{
	"":                    {"Endpoints"},
	"discovery.k8s.io":    {"EndpointSlice"},
	"coordination.k8s.io": {"Lease"},
	"certificates.k8s.io": {"CertificateSigningRequest"},
	"cert-manager.io":     {"CertificateRequest"},
}

// inspect reports what one rendered object means for the sync and the cut-over.
func (r *Release) inspect(o *manifest.Object) {
	in := input{ref: o.Ref()}
	if options := &r.Application.Spec.SyncPolicy.SyncOptions; !options.HasOption(optionReplace) && tooLargeToApply(o) {
		*options = options.AddOption(optionServerSide)
		r.report(finding.LargeObject, finding.Info, in, "", "The object is too large for client-side apply, so the Application has ServerSideApply=true.")
	}
	if o.Role() != manifest.Resource {
		r.inspectHook(o)
		return
	}
	if o.Annotation("helm.sh/resource-policy") == "keep" && !strings.Contains(o.Annotation("argocd.argoproj.io/sync-options"), "Prune=false") {
		r.report(finding.KeepPolicy, finding.Warning, in, "/metadata/annotations/helm.sh~1resource-policy",
			"Helm keeps this object when it leaves the chart, but Argo CD prunes it. Annotate it with argocd.argoproj.io/sync-options: Prune=false.")
	}
	if r.settings.since(0) && slices.Contains(excludedKinds[o.Group], o.Kind) {
		r.report(finding.ExcludedKind, finding.Warning, in, "",
			"As installed, Argo CD 3 neither creates nor updates objects of this kind. Take it out of resource.exclusions in argocd-cm.")
	}
	if r.detectsDrift() && optsOutOfDrift(o) {
		r.noSelfHeal = true
		r.report(finding.Approximate, finding.Warning, in, "/metadata",
			"Flux leaves this object's drift alone, and Argo CD cannot, so self-heal is off for the whole Application. "+
				"Name the fields that drift in driftDetection.ignore instead.")
	}
	if o.Is("fluxcd.controlplane.io", "FluxInstance") || o.Is("apiextensions.k8s.io", "CustomResourceDefinition") && o.Name == "helmreleases.helm.toolkit.fluxcd.io" {
		r.reportInstallsFlux()
	}
}

func optsOutOfDrift(o *manifest.Object) bool {
	const mark = "helm.toolkit.fluxcd.io/driftDetection"
	return o.Annotation(mark) == "disabled" || jsontree.Get[string](o.Content, "metadata", "labels", mark) == "disabled"
}

func (r *Release) inspectHook(o *manifest.Object) {
	const helmField, argoField = "/metadata/annotations/helm.sh~1hook", "/metadata/annotations/argocd.argoproj.io~1hook"
	in := input{ref: o.Ref()}
	in.ref.Name = hookName(o, r.Findings)
	helmEvents, argoPhases := o.Annotation("helm.sh/hook"), o.Annotation("argocd.argoproj.io/hook")
	holdsState := o.Is("", "PersistentVolumeClaim") || o.Is("", "Namespace") || o.Is("apiextensions.k8s.io", "CustomResourceDefinition")
	switch runs := o.Role() == manifest.SyncHook; {
	case runs && holdsState:
		r.hold(finding.HookReruns, in, "/metadata/annotations",
			"Argo CD deletes a hook and makes it anew on every full sync, and this one takes data with it. Create it outside the chart, or make it no hook.")
	case helmEvents == "" && runs:
		r.report(finding.HookReruns, finding.Warning, in, argoField,
			"Flux deploys this as an ordinary object, but Argo CD makes it anew on every full sync. Check that it can run again, or switch it off in the values.")
	case helmEvents == "":
		r.report(finding.Approximate, finding.Warning, in, argoField,
			"Flux deploys this as an ordinary object, but Argo CD leaves it out of every sync. Remove the annotation if the release needs it.")
	case runs && argoPhases == "":
		r.report(finding.HookReruns, finding.Warning, in, helmField,
			"Argo CD runs install and upgrade hooks alike on every full sync, the first too. Check that this one can run again, or switch it off in the values.")
	case strings.Contains(helmEvents, "pre-delete") && !r.settings.since(3):
		r.report(finding.NoEquivalent, finding.Warning, in, helmField,
			"Before 3.3, Argo CD runs no pre-delete hook. Do its work by hand before you delete the Application.")
	}
}

// hookName returns the name under which findings know a hook whose name varies, or else its own.
func hookName(hook *manifest.Object, findings []Finding) string {
	for _, f := range findings {
		if stem, varies := strings.CutSuffix(f.Object.Name, "*"); varies && f.Object.Kind == hook.Kind && strings.HasPrefix(hook.Name, stem) {
			return f.Object.Name
		}
	}
	return hook.Name
}

// tooLargeToApply reports whether a copy of the object would not fit its last-applied annotation.
func tooLargeToApply(o *manifest.Object) bool {
	const trackingMarks = 2048
	size := trackingMarks
	for _, part := range []any{o.Content, jsontree.Get[any](o.Content, "metadata", "annotations")} {
		data, _ := json.Marshal(part) // it was decoded from JSON
		size += len(data)
	}
	return size > validation.TotalAnnotationSizeLimitB
}

func installsFlux(chart string) bool {
	return slices.Contains([]string{"flux2", "flux2-sync", "flux-operator", "flux-instance"}, chart)
}

func (r *Release) reportInstallsFlux() {
	r.report(finding.InstallsFlux, finding.Warning, r.self, "",
		"The release installs Flux itself, and removing Flux's CRDs uninstalls every release that is left. Move it last, or leave it out.")
}
