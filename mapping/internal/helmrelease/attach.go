package helmrelease

import (
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

// Rendered has the fields of mapping.Rendered, which documents them.
type Rendered struct {
	Rules            []argov1.ResourceIgnoreDifferences
	Findings         []finding.Finding
	Mode             *rule.Mode
	Objects          []*unstructured.Unstructured
	TemplatedCRDs    []string
	KeptInCluster    []finding.Object
	Revision, Digest string
	CoversNewFields  bool
}

// awaitsRender reports whether a finding says that there are no rules yet.
func awaitsRender(f finding.Finding) bool {
	return f.Code == finding.NotRendered || f.Code == finding.RenderFailed
}

// IsAttached reports whether a render has succeeded.
func (p *Projection) IsAttached() bool { return p.attached }

// Attach adds what a render has shown. It does nothing to a blocked release, or after a render that succeeded.
func (p *Projection) Attach(rendered Rendered) {
	if p.Application == nil || p.attached {
		return
	}
	p.attached = !slices.ContainsFunc(rendered.Findings, awaitsRender)
	p.Findings = slices.DeleteFunc(slices.Clone(p.Findings), awaitsRender)
	// The holds of an earlier upgrade are worked out anew, now that there is a render.
	p.Findings = slices.DeleteFunc(p.Findings, policy.IsAboutUnwritten)
	for _, f := range rendered.Findings {
		p.addRenderFinding(f)
	}

	objects := make([]*manifest.Object, len(rendered.Objects))
	for i, object := range rendered.Objects {
		objects[i] = manifest.New(object.Object, "", p.Chart.Namespace)
		p.inspectObject(objects[i])
	}
	p.inspectPostHooks(objects)
	p.reportKept(objects, rendered)
	p.takeMode(rendered, objects)
	marks := tracking.Config{Method: p.settings.Tracking, Namespace: p.Application.Namespace}
	for _, f := range marks.CheckSelectors(client.ObjectKeyFromObject(p.Application), rendered.Objects) {
		p.Findings.Hold(f.Code, report.Place{Object: f.Object, Field: f.Field}, "%s", f.Message)
	}
	policy.AddRules(p.Application, p.selectedDriftRules(objects))
	policy.AddRules(p.Application, rendered.Rules)
	if p.attached {
		policy.AddRules(p.Application, p.settings.ExtraRulesFor(objects))
	}
	if p.attached && len(objects) == 0 {
		p.holdWithoutObjects(rendered)
	}
	if p.Chart.Floating && (len(objects) > 0 || rendered.Revision != "") {
		p.pin(rendered)
	}
	if !rendered.CoversNewFields {
		p.holdUnwritten()
		p.holdNewRules(rendered.Rules)
	}
	p.Decide()
}

// addRenderFinding grades a finding about the chart by what it means for this release.
func (p *Projection) addRenderFinding(f finding.Finding) {
	// A render that knew nothing of Flux gives as infos what matters only under Flux.
	isObservation := f.Severity == finding.Info
	switch {
	case f.Code == finding.StringData && p.settings.DropsStringData():
		f.Severity = finding.Error
	case isObservation && f.Code == finding.AmbiguousValue && p.wrapper == nil:
		f.Severity = finding.Error
	case isObservation && f.Code == finding.PodsRestart && p.Chart.VersionSuffixed:
		f.Severity = finding.Error
	case isObservation && f.Code == finding.Approximate && f.Field == "/metadata":
		p.leaveDriftAlone(report.Place{Object: f.Object})
		return
	}
	p.Findings = append(p.Findings, f)
}

// holdWithoutObjects holds a release whose rules cannot be right unless they were made from its final objects.
// A caller who gives nothing at all vouches that the release needs no rule.
func (p *Projection) holdWithoutObjects(rendered Rendered) {
	if rendered.Rules == nil && rendered.Findings == nil {
		return
	}
	selectsByPattern := slices.ContainsFunc(p.driftIgnores(), func(ignore driftIgnore) bool { return !ignore.isLiteral() })
	switch {
	case p.wrapper != nil && len(p.wrapper.Layers) > 0:
		p.Findings.Hold(finding.Approximate, p.self.At("/spec/postRenderers"),
			"The rules came without the objects that they were made from, so they may not fit what the post-renderers "+
				"make of the chart. Attach the post-rendered objects too.")
	case selectsByPattern:
		p.Findings.Hold(finding.Approximate, p.self.At("/spec/driftDetection/ignore"),
			"The rules came without the chart's objects, so an entry with a pattern or a selector has no rule, "+
				"and a sync would undo the drift that Flux leaves alone. Attach the objects too.")
	}
}
