package mapping

import (
	"encoding/json"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Release is what became of one HelmRelease.
type Release struct {
	// Namespace and Name are the HelmRelease's.
	Namespace, Name string
	// Application is nil if the release is blocked; an error finding says why.
	Application *argov1.Application
	// Repository is the Secret that Argo CD needs to reach the chart, or nil.
	// Releases with one source have equal ones.
	Repository *corev1.Secret
	// Files is the Kustomize wrapper or the values file, if there is one, by path from [GitLocation].Path.
	Files map[string][]byte
	// FilesAt is where those files have to be committed.
	FilesAt GitLocation
	// Chart says what to fetch and how to render it. It is nil if the release is blocked.
	Chart *Chart
	// GeneratedRules are those of the Application's rules that come from rendering the chart.
	GeneratedRules []argov1.ResourceIgnoreDifferences
	// Findings are sorted, most serious first. Add your own with [Release.Add].
	Findings []finding.Finding
	// Existing is the Application that this one is to replace, with its status if it has one, or nil.
	// It shows which generated fields are new. [ProjectAll] takes it from its input.
	// After [Project], set it yourself before the chart is rendered. It is only read.
	Existing *argov1.Application

	// projection is nil in a Release that the caller has made.
	projection *helmrelease.Projection
}

func newRelease(p *helmrelease.Projection) *Release {
	return &Release{
		Namespace:   p.Key().Namespace,
		Name:        p.Key().Name,
		Application: p.Application,
		Repository:  p.Repository,
		Files:       p.Files,
		FilesAt:     GitLocation(p.Git()),
		Chart:       chartOf(p.Chart),
		Findings:    p.Findings,
		Existing:    p.Existing,
		projection:  p,
	}
}

// Rendered is what rendering a release's [Chart] has shown.
type Rendered struct {
	Rules []argov1.ResourceIgnoreDifferences
	// Findings has an error if the render failed or the rules are not enough.
	Findings []finding.Finding
	// Mode is the one that the rules were made for, if the chart was analysed for [Release.Mode]. The Application takes it.
	Mode *rule.Mode
	// Objects is one render, after [Release.PostRender]. It is read for sizes, hooks and labels, and not kept.
	// Without it, a release is held if it has post-renderers, or selects the drift to ignore by a pattern.
	Objects []*unstructured.Unstructured
	// TemplatedCRDs names the CRDs that come from a template. Any other counts as one of crds/, which Helm never deletes.
	TemplatedCRDs []string
	// KeptInCluster are the objects that have helm.sh/resource-policy: keep in the cluster, whatever the chart says.
	KeptInCluster []finding.Object
	// Revision is the chart version, OCI tag or commit that was rendered, and Digest that of the OCI manifest.
	Revision, Digest string
	// CoversNewFields is set if the chart was analysed as an upgrade of [Release.Previous].
	// Otherwise a release is held for each field that has a rule now, and had none there.
	CoversNewFields bool
}

// Mode returns how the Application would like to apply and compare, for the option of that name in package ignoregen.
// It is nil for a release that is blocked, or whose objects are replaced and not applied.
func (r *Release) Mode() *rule.Mode {
	if r.Application == nil || argocd.HasOption(r.Application, argocd.Replace) {
		return nil
	}
	isServerSide := argocd.HasOption(r.Application, argocd.ServerSideApply)
	return &rule.Mode{ServerSideApply: isServerSide, ServerSideDiff: isServerSide}
}

// Previous returns what Existing says about the live objects, for the option Upgrade in package ignoregen. It is nil without Existing.
func (r *Release) Previous() *rule.Previous {
	if r.projection == nil || r.Chart == nil {
		return nil
	}
	p := *r.projection
	p.Application, p.Existing = r.Application, r.Existing
	previous := p.Previous()
	if previous != nil {
		previous.NowWritten = r.Chart.NewFieldsWritten
	}
	return previous
}

// Attach adds the generated rules and findings, and switches automated sync on
// if no finding speaks against it. The zero Rendered says that the chart needs no rule.
// Attach has no effect on a blocked release, nor after a render that succeeded.
func (r *Release) Attach(rendered Rendered) {
	p := r.projection
	if p == nil || r.Application == nil {
		return
	}
	p.Application, p.Findings, p.Existing = r.Application, r.Findings, r.Existing
	if !p.IsAttached() {
		r.GeneratedRules = slices.Concat(r.GeneratedRules, rendered.Rules)
	}
	p.Attach(helmrelease.Rendered(rendered))
	r.Findings = p.Findings
	if p.Application != nil && r.Chart != nil {
		r.Files, r.Chart.Version = p.Files, p.Chart.Version
	}
	r.Add()
}

// Add adds findings of your own, and they count like any other: one that holds
// switches automated sync off for good, and one that blocks removes the Application.
//
// A finding that you append to Findings yourself counts from the next call of
// Add or Attach, and in all that this module writes or applies.
func (r *Release) Add(findings ...finding.Finding) {
	r.Findings = finding.Sorted(slices.Concat(r.Findings, findings))
	switch {
	case finding.Blocked(r.Findings):
		r.Application, r.Repository, r.Chart, r.Files = nil, nil, nil, nil
	case r.Application != nil:
		policy.Restrain(r.Application, r.Findings)
	}
}

// Decided returns a copy of the release in which every finding has taken its effect,
// also one that was appended to Findings. The release itself stays as it is.
func (r *Release) Decided() *Release {
	decided := *r
	decided.Application = r.Application.DeepCopy()
	decided.Add()
	return &decided
}

// Adopted returns the Application as it should be once it has taken the live objects over.
// Under [SyncAdopt] that has the finalizer, and automated sync unless a finding holds it.
// It prunes, so first call package live's Protect, as the cut-over does.
// Under any other mode it is a copy of Application. It is nil if the release is blocked.
func (r *Release) Adopted() *argov1.Application {
	decided := r.Decided()
	if decided.Application == nil || r.projection == nil {
		return decided.Application.DeepCopy()
	}
	return r.projection.Adopted(decided.Application, decided.Findings)
}

// PostRender returns rendered objects as the release's wrapper will leave them,
// or as they are if it has none.
func (r *Release) PostRender(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if r.projection == nil {
		return objects, nil
	}
	return r.projection.PostRender(objects)
}

// MarshalJSON gives the keys namespace, name, application and findings.
func (r Release) MarshalJSON() ([]byte, error) {
	decided := r.Decided()
	var application map[string]any
	if decided.Application != nil {
		manifest, err := Manifest(decided.Application)
		if err != nil {
			return nil, err
		}
		application = manifest.Object
	}
	return json.Marshal(struct {
		Namespace   string            `json:"namespace"`
		Name        string            `json:"name"`
		Application map[string]any    `json:"application"`
		Findings    []finding.Finding `json:"findings"`
	}{r.Namespace, r.Name, application, decided.Findings})
}

// Manifest returns an object as it should be applied or written to Git: without a status.
func Manifest(object runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	unstructured.RemoveNestedField(content, "metadata", "creationTimestamp")
	return &unstructured.Unstructured{Object: content}, nil
}
