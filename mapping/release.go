package mapping

import (
	"encoding/json"
	"fmt"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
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
	// Files is the Kustomize wrapper, if there is one, by path from [GitLocation].Path.
	Files map[string][]byte
	// Chart says what to fetch and how to render it. It is nil if the release is blocked.
	Chart *Chart
	// Findings are sorted, most serious first.
	Findings []Finding

	settings        *settings
	objects         Getter
	self            input
	spec            helmv2.HelmReleaseSpec
	applicationName string
	wrapper         *wrapper.Wrapper
	valuesText      string
	// repositoryURL is the chart's repoURL; nativeOCI is set if that is an oci:// one.
	repositoryURL string
	nativeOCI     bool
	needsLogin    bool
	// held is set if something that is no error makes automated sync unsafe.
	held     bool
	attached bool
	// noSelfHeal is set if Flux corrects the drift of some objects only.
	noSelfHeal bool
}

// SourceKind is the kind of place that a chart comes from.
type SourceKind string

// The kinds of source. They convert to the Kind of package fetch.
const (
	SourceHelmRepository SourceKind = "HelmRepository"
	SourceOCI            SourceKind = "OCI"
	SourceGit            SourceKind = "Git"
)

// Chart is a chart as Argo CD will fetch and render it.
type Chart struct {
	Kind SourceKind
	URL  string
	// Name is the chart's name or, in Git, its folder. It is empty if URL names the chart.
	Name string
	// Version is a version, range, tag, digest, branch or commit.
	Version string
	// Floating is set if Version can come to mean another chart.
	Floating  bool
	PlainHTTP bool
	// Folder is a local copy of a Git source, if there is one.
	Folder string
	// Credentials has the keys of the source's Secrets, under Flux's names.
	Credentials map[string][]byte `json:"-"`
	// PassCredentials sends them to every host that a Helm repository's index names.
	PassCredentials bool

	ReleaseName, Namespace string
	// StorageNamespace is where Flux keeps Helm's records of the release.
	StorageNamespace string
	// Remote is set if Flux deploys the release, and keeps those records, in another cluster than its own.
	Remote bool
	// ValuesFiles come before Values. Their paths are from the root of the Git repository, or of the chart.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	Values                   map[string]any `json:"-"`
	SkipCRDs                 bool
	SkipSchemaValidation     bool
	// Confidential is set if these fields may hold a Secret's value, so that errors which quote them must not be shown.
	Confidential bool
	// VersionSuffixed is set if Flux added build metadata to the chart's version, which Argo CD will not.
	VersionSuffixed bool
}

// input is an object that a projection reads.
type input struct {
	*unstructured.Unstructured
	ref    finding.Object
	origin Origin
}

func newInput(object *unstructured.Unstructured, objects Getter) input {
	in := input{Unstructured: object, ref: finding.ObjectOf(object)}
	if origins, ok := objects.(OriginGetter); ok {
		in.origin = origins.Origin(object)
	}
	return in
}

func newRelease(object *unstructured.Unstructured, objects Getter, settings *settings) *Release {
	return &Release{
		Namespace: object.GetNamespace(), Name: object.GetName(),
		settings: settings, objects: objects, self: newInput(object, objects),
	}
}

func (r *Release) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

func (r *Release) report(code string, severity finding.Severity, in input, field, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{
		Code: code, Severity: severity, Object: in.ref, Field: field, File: in.origin.File, Message: fmt.Sprintf(format, args...),
	})
}

// block reports an error, which before the Application is built means that there will be none.
func (r *Release) block(code string, in input, field, format string, args ...any) {
	r.report(code, finding.Error, in, field, format, args...)
}

// hold reports a warning that keeps the Application from syncing by itself.
func (r *Release) hold(code string, in input, field, format string, args ...any) {
	r.held = true
	r.report(code, finding.Warning, in, field, format+" Automated sync is off.", args...)
}

func (r *Release) blocked() bool { return finding.HasError(r.Findings) }

// settle sorts the findings and decides on automated sync.
func (r *Release) settle() {
	if r.Application != nil {
		if !r.attached && !finding.Has(r.Findings, finding.NotRendered) {
			r.report(finding.NotRendered, finding.Warning, r.self, "",
				"The chart was not rendered, so there are no ignore rules and a sync may replace generated passwords. "+
					"Automated sync is off; convert with rendering to switch it on.")
		}
		r.Application.Spec.SyncPolicy.Automated = r.automation()
	}
	r.Findings = finding.Sorted(r.Findings)
}

// MarshalJSON gives the keys namespace, name, application and findings.
func (r Release) MarshalJSON() ([]byte, error) {
	var application map[string]any
	if r.Application != nil {
		manifest, err := Manifest(r.Application)
		if err != nil {
			return nil, err
		}
		application = manifest.Object
	}
	return json.Marshal(struct {
		Namespace   string         `json:"namespace"`
		Name        string         `json:"name"`
		Application map[string]any `json:"application"`
		Findings    []Finding      `json:"findings"`
	}{r.Namespace, r.Name, application, r.Findings})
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
