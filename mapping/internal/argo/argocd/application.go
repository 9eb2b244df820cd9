package argocd

import (
	"strconv"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// The sync options that several packages look for.
const (
	RespectIgnoreDifferences   = "RespectIgnoreDifferences=true"
	ServerSideApply            = "ServerSideApply=true"
	Replace                    = "Replace=true"
	NoClientSideApplyMigration = "ClientSideApplyMigration=false"
)

// HasOption reports whether an Application has a sync option.
func HasOption(application *argov1.Application, option string) bool {
	return application.Spec.SyncPolicy != nil && application.Spec.SyncPolicy.SyncOptions.HasOption(option)
}

// SetServerSideDiff says whether Argo CD compares by a dry run on the API server.
// An explicit false also overrides the setting of the whole installation.
func SetServerSideDiff(application *argov1.Application, on bool) {
	metav1.SetMetaDataAnnotation(&application.ObjectMeta, manifest.CompareOptionsAnnotation, "ServerSideDiff="+strconv.FormatBool(on))
}

// AsksForServerSideDiff reports whether the Application's own annotation does.
func AsksForServerSideDiff(application *argov1.Application) bool {
	return resource.HasAnnotationOption(application, manifest.CompareOptionsAnnotation, "ServerSideDiff=true")
}

// ModeOf returns how a version of Argo CD applies and compares an Application.
func (in *Installation) ModeOf(application *argov1.Application, version Version) rule.Mode {
	isServerSide := HasOption(application, ServerSideApply)
	isDefault := in.Parameters["controller.diff.server.side"] == "true" || isServerSide && version.AtLeast(3, 6)
	optsOut := resource.HasAnnotationOption(application, manifest.CompareOptionsAnnotation, "ServerSideDiff=false")
	return rule.Mode{ServerSideApply: isServerSide, ServerSideDiff: !optsOut && (isDefault || AsksForServerSideDiff(application))}
}

// RuleSet converts rules from Argo CD's type.
func RuleSet(rules []argov1.ResourceIgnoreDifferences) rule.Set {
	var set rule.Set
	for _, r := range rules {
		set = append(set, rule.Rule(r))
	}
	return set
}

// IgnoreDifferences converts rules to Argo CD's type.
func IgnoreDifferences(set rule.Set) []argov1.ResourceIgnoreDifferences {
	var rules []argov1.ResourceIgnoreDifferences
	for _, r := range set {
		rules = append(rules, argov1.ResourceIgnoreDifferences(r))
	}
	return rules
}

// IsCascading reports whether a finalizer makes Argo CD delete an Application's objects with it.
func IsCascading(finalizer string) bool {
	return strings.HasPrefix(finalizer, argov1.ResourcesFinalizerName)
}

// WaveAnnotation orders the Applications under an app-of-apps root.
const WaveAnnotation = "argocd.argoproj.io/sync-wave"

// WaveOf returns an Application's sync wave. Without one it is in wave 0.
func WaveOf(application *argov1.Application) int {
	wave, _ := strconv.Atoi(application.Annotations[WaveAnnotation])
	return wave
}

// InClusterServer is the address that Argo CD has for the cluster in which it runs.
const InClusterServer = argov1.KubernetesInternalAPIServerAddr

// IsInCluster reports whether a destination is the cluster in which Argo CD runs.
func IsInCluster(destination argov1.ApplicationDestination) bool {
	return strings.TrimRight(destination.Server, "/") == InClusterServer || destination.Name == argov1.KubernetesInClusterName
}

// SameCluster reports whether two destinations are known to be one cluster. A name and an
// address count as different, since only Argo CD knows which go together.
func SameCluster(a, b argov1.ApplicationDestination) bool {
	if IsInCluster(a) && IsInCluster(b) {
		return true
	}
	return a.Name == b.Name && strings.TrimRight(a.Server, "/") == strings.TrimRight(b.Server, "/")
}

// SourcesOf returns the sources that an Application's objects are rendered from. A hydrator renders its dry source.
func SourcesOf(spec *argov1.ApplicationSpec) argov1.ApplicationSources {
	if spec.SourceHydrator != nil {
		return argov1.ApplicationSources{spec.SourceHydrator.GetDrySource()}
	}
	return spec.GetSources()
}

// SourceField returns the JSON pointer of one of those sources.
func SourceField(spec *argov1.ApplicationSpec, index int) string {
	switch {
	case spec.SourceHydrator != nil:
		return "/spec/sourceHydrator/drySource"
	case spec.HasMultipleSources():
		return jsontree.Index("/spec/sources", index)
	}
	return "/spec/source"
}

// LosesRules reports whether a field that one Application ignores may have no rule in its replacement.
func LosesRules(old, replacement *argov1.Application) bool {
	return len(RuleSet(replacement.Spec.IgnoreDifferences).Lacks(RuleSet(old.Spec.IgnoreDifferences))) > 0
}

// IsPatch reports whether a spec lacks so much that it can only be meant to be merged with another.
func IsPatch(spec argov1.ApplicationSpec) bool {
	return spec.Project == "" && spec.Destination.Server == "" && spec.Destination.Name == ""
}
