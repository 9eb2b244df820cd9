package mapping

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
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
// if nothing speaks against it: the zero Rendered says that the chart needs no rule.
// It has no effect on a blocked release, nor after a render that succeeded.
func (r *Release) Attach(rendered Rendered) {
	if r.Application == nil || r.settings == nil || r.attached && !finding.Has(r.Findings, finding.RenderFailed) {
		return
	}
	r.attached = true
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Code == finding.NotRendered || f.Code == finding.RenderFailed })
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

func (r *Release) pinOrWarn(rendered Rendered) {
	if r.Chart.Kind != SourceGit && rendered.Revision != r.Chart.Version && partialVersion.MatchString(rendered.Revision) {
		r.hold(finding.Approximate, r.self, "",
			"For this range Argo CD takes %s, but Flux passes over a version without three parts. Name the version that runs.", rendered.Revision)
		return
	}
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
