package mapping

import (
	"encoding/json"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/finding"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/tracking"
)

// Rendered is what rendering a release's [Chart] has shown.
type Rendered struct {
	Rules []argov1.ResourceIgnoreDifferences
	// Findings has an error if the render failed or the rules are not enough.
	Findings []Finding
	// Objects is one render. It is read for sizes, hooks and labels, and not kept.
	Objects []*unstructured.Unstructured
	// Revision is the chart version, OCI tag or commit that was rendered, and Digest that of the OCI manifest.
	Revision, Digest string
}

// Attach adds the generated rules and findings, and switches automated sync on
// if nothing speaks against it. It has effect once, and none on a blocked release.
func (r *Release) Attach(rendered Rendered) {
	if r.Application == nil || r.settings == nil || r.attached {
		return
	}
	r.attached = true
	r.Findings = slices.DeleteFunc(r.Findings, isNotRendered)
	for _, f := range rendered.Findings {
		if f.Code == finding.StringData && r.settings.dropsStringData() {
			f.Severity = finding.Error
		}
		r.Findings = append(r.Findings, f)
	}
	objects := make([]*manifest.Object, len(rendered.Objects))
	for i, object := range rendered.Objects {
		objects[i] = manifest.New(object.Object, "", r.Chart.Namespace)
		r.inspect(objects[i])
	}
	marks := tracking.Config{Method: r.settings.Tracking, Namespace: r.Application.Namespace}
	r.Findings = append(r.Findings, marks.CheckSelectors(client.ObjectKeyFromObject(r.Application), rendered.Objects)...)
	r.addRules(r.selectedDriftRules(objects))
	r.addRules(rendered.Rules)
	if r.Chart.Floating && len(objects) > 0 {
		r.pinOrWarn(rendered)
	}
	r.settle()
}

// inspect reports what one rendered object means for the sync and the cut-over.
func (r *Release) inspect(o *manifest.Object) {
	in := input{ref: o.Ref()}
	if options := &r.Application.Spec.SyncPolicy.SyncOptions; !options.HasOption(optionReplace) && tooLargeToApply(o) {
		*options = options.AddOption(optionServerSide)
		r.report(finding.LargeObject, finding.Info, in, "", "The object is too large for client-side apply, so the Application has ServerSideApply=true.")
	}
	if o.Role() == manifest.SyncHook && o.Annotation("argocd.argoproj.io/hook") == "" {
		in.ref.Name = hookName(o, r.Findings)
		r.report(finding.HookReruns, finding.Warning, in, "/metadata/annotations/helm.sh~1hook",
			"Argo CD runs install and upgrade hooks alike on every full sync, the first too. Check that this one can run again, or switch it off in the values.")
	}
	if o.Role() == manifest.Resource && o.Annotation("helm.sh/resource-policy") == "keep" &&
		!strings.Contains(o.Annotation("argocd.argoproj.io/sync-options"), "Prune=false") {
		r.report(finding.KeepPolicy, finding.Warning, in, "/metadata/annotations/helm.sh~1resource-policy",
			"Helm keeps this object when it leaves the chart, but Argo CD prunes it. Annotate it with argocd.argoproj.io/sync-options: Prune=false.")
	}
	if o.Is("fluxcd.controlplane.io", "FluxInstance") || o.Is("apiextensions.k8s.io", "CustomResourceDefinition") && o.Name == "helmreleases.helm.toolkit.fluxcd.io" {
		r.reportInstallsFlux()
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

func (r *Release) pinOrWarn(rendered Rendered) {
	if !r.settings.PinVersions || rendered.Revision == "" || r.wrapper != nil && r.Chart.Kind == SourceGit {
		r.report(finding.FloatingVersion, finding.Warning, r.self, "",
			"The rules fit the chart as it is now, and the Application will follow later versions, which may need others. "+
				"Convert again when the chart changes, or pin it with --pin-versions.")
		return
	}
	pinned := rendered.Revision
	if version := strings.ReplaceAll(pinned, "_", "+"); r.Chart.Kind == SourceOCI && (!r.nativeOCI || r.wrapper != nil) {
		pinned = version
	} else if r.nativeOCI && !isVersion(version) && rendered.Digest != "" {
		pinned = rendered.Digest
	}
	if r.Chart.Version = pinned; r.wrapper != nil {
		r.writeWrapper()
	} else {
		r.Application.Spec.Source.TargetRevision = pinned
	}
}
