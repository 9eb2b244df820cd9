package argocd

import (
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// PluginName is that of package plugin's config management plugin.
const PluginName = "argobridge"

// PluginRecordPrefix starts the name of the Secret in which that plugin keeps the state of a release.
const PluginRecordPrefix = "argobridge.release."

// IsOnPlugin reports whether that plugin is an Application's only source.
func IsOnPlugin(application *argov1.Application) bool {
	sources := application.Spec.GetSources()
	return len(sources) == 1 && sources[0].Plugin != nil && sources[0].Plugin.Name == PluginName
}

// NamesPlugin is [IsOnPlugin] for an Application that has not been parsed.
func NamesPlugin(application *unstructured.Unstructured) bool {
	return jsontree.At(application.Object, "/spec/source/plugin/name") == PluginName ||
		jsontree.At(application.Object, "/spec/sources/0/plugin/name") == PluginName
}

// The parameters of an Application on that plugin. Anyone who may see the Application can read them.
const (
	// ObjectParameter is the Flux object, as KIND/NAMESPACE/NAME.
	ObjectParameter = "object"
	// ConfigParameter is the path of the plugin's configuration in Git. Only a render without a cluster reads that copy.
	ConfigParameter = "config"
	// ConfigRepositoryParameter is the repository that has that file, as URL#REVISION, if it is not the source's.
	ConfigRepositoryParameter = "configRepository"
	// InputsParameter is a digest of what a render depends on beside its source. A change of it starts a sync.
	InputsParameter = "inputs"
)

// Parameter returns one of those of a source, or "".
func Parameter(source *argov1.ApplicationSource, name string) string {
	if source == nil || source.Plugin == nil {
		return ""
	}
	for _, parameter := range source.Plugin.Parameters {
		if parameter.Name == name && parameter.String_ != nil {
			return *parameter.String_
		}
	}
	return ""
}
