// Package deployed reads from a live HelmRelease's status what Flux has really deployed.
// That is not always what the spec asks for: an upgrade may have failed, or been rolled back.
package deployed

import (
	"cmp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	fluxvalues "github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

// Status is the status of a HelmRelease.
type Status struct {
	helmv2.HelmReleaseStatus
	// Running is the last revision that Helm completed. It is nil if there is none, or if Flux is too old to say.
	Running *helmv2.Snapshot
	// RunningVersion is that revision's chart version, with any suffix that Flux has added.
	RunningVersion string

	helmRelease *unstructured.Unstructured
}

// Of reads a HelmRelease's status. What is malformed in it counts as absent.
func Of(helmRelease *unstructured.Unstructured) Status {
	s := Status{helmRelease: helmRelease}
	raw := jsontree.Get[map[string]any](helmRelease.Object, "status")
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &s.HelmReleaseStatus) != nil {
		s.HelmReleaseStatus = helmv2.HelmReleaseStatus{}
	}
	// Before helm-controller 0.37 there is no history, only this field.
	s.RunningVersion = jsontree.Get[string](raw, "lastAppliedRevision")
	for _, snapshot := range s.History {
		completed := snapshot != nil && (snapshot.Status == "deployed" || snapshot.Status == "superseded")
		if completed && (s.Running == nil || snapshot.Version > s.Running.Version) {
			s.Running, s.RunningVersion = snapshot, snapshot.ChartVersion
		}
	}
	return s
}

// NotReady says why the release is not Ready, in a word of Flux's, or returns "" if it is.
// It leaves the condition's message out, which can quote values.
func (s Status) NotReady() string {
	ready := meta.FindStatusCondition(s.Conditions, fluxmeta.ReadyCondition)
	switch {
	case ready == nil:
		return "Flux has not reconciled it yet"
	case ready.Status != metav1.ConditionTrue:
		return cmp.Or(ready.Reason, "Flux gives no reason")
	case s.ObservedGeneration < s.helmRelease.GetGeneration():
		return "Flux has not reconciled its latest spec yet"
	}
	return ""
}

// LagsBehind reports whether Flux has tried another chart version than the one that runs.
func (s Status) LagsBehind() bool {
	return s.RunningVersion != "" && s.LastAttemptedRevision != "" && s.LastAttemptedRevision != s.RunningVersion
}

// HasOtherValues reports whether the running revision is known to have other values than these.
func (s Status) HasOtherValues(values map[string]any) bool {
	return s.Running != nil && !fluxvalues.VerifyValues(digest.Digest(s.Running.ConfigDigest), values)
}

// Record returns the Secret in which Helm keeps the running revision. There has to be one that runs.
func (s Status) Record() types.NamespacedName {
	namespace := cmp.Or(
		s.StorageNamespace,
		jsontree.Get[string](s.helmRelease.Object, "spec", "storageNamespace"),
		s.helmRelease.GetNamespace(),
	)
	return types.NamespacedName{Namespace: namespace, Name: helmrecord.SecretName(s.Running.Name, s.Running.Version)}
}

// ServerSide works out from the history alone how the release was applied. Helm 3 knows only the
// client's side. Flux on Helm 4 installs on the server's side, and upgrades as it installed.
func (s Status) ServerSide() (serverSide, known bool) {
	if s.Running == nil {
		return false, false
	}
	if s.Running.APIVersion == "" {
		return false, true
	}
	for _, snapshot := range s.History {
		if snapshot != nil && snapshot.Version == 1 {
			return snapshot.APIVersion != "", true
		}
	}
	return false, false
}

// WithoutSuffix returns a chart version without its build metadata, which is where Flux adds a digest or a commit.
func WithoutSuffix(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}
