package harness

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// These are results of kindOf. A kind that is not Argo CD's has its group and a slash before it.
const (
	kindApplication    = "Application"
	kindApplicationSet = "ApplicationSet"
	kindProject        = "AppProject"
	kindRepository     = "Repository"
	kindCluster        = "Cluster"

	kindCredentialTemplate = "CredentialTemplate" //nolint:gosec // It names a kind, and is no credential.

	kindConfigMap   = "/ConfigMap"
	kindSecret      = "/Secret"
	kindService     = "/Service"
	kindDeployment  = "apps/Deployment"
	kindStatefulSet = "apps/StatefulSet"
)

// kindOf returns what the object is to Argo CD, which keeps its repositories and clusters in Secrets.
func kindOf(object *unstructured.Unstructured) string {
	gvk := object.GroupVersionKind()
	if gvk.Group == "argoproj.io" {
		return gvk.Kind
	}
	kind := gvk.Group + "/" + gvk.Kind
	if kind != kindSecret {
		return kind
	}
	switch jsontree.Get[string](object.Object, "metadata", "labels", repository.TypeLabel) {
	case "repository":
		return kindRepository
	case "repo-creds":
		return kindCredentialTemplate
	case "cluster":
		return kindCluster
	}
	return kindSecret
}

// placeIn returns the place of a field for a finding. An empty field means the whole object.
func placeIn(object *unstructured.Unstructured, field string) report.Place {
	return report.Place{Object: finding.ObjectOf(object), Field: field}
}

// applicationPointer returns the JSON pointer to the Application in an
// object, which is the object itself or the template of an ApplicationSet.
func applicationPointer(object *unstructured.Unstructured) string {
	if isSet(object) {
		return "/spec/template"
	}
	return ""
}

func isSet(object *unstructured.Unstructured) bool { return object.GetKind() == kindApplicationSet }

// projectOf returns the project that an Application or the template of an ApplicationSet names.
func projectOf(object *unstructured.Unstructured) string {
	return jsontree.Get[string](object.Object, jsontree.Split(applicationPointer(object)+"/spec/project")...)
}

// sourcesOf returns the sources of an Application or of a template, by their JSON pointers.
func sourcesOf(object *unstructured.Unstructured) map[string]any {
	spec := applicationPointer(object) + "/spec"
	sources := map[string]any{}
	for i, source := range jsontree.Get[[]any](object.Object, jsontree.Split(spec+"/sources")...) {
		sources[jsontree.Index(spec+"/sources", i)] = source
	}
	if source, found := jsontree.Lookup(object.Object, jsontree.Split(spec+"/source")...); found && len(sources) == 0 {
		sources[spec+"/source"] = source
	}
	return sources
}

// generatorOf returns the name of the ApplicationSet that generated an Application, or "".
func generatorOf(application *unstructured.Unstructured) string {
	for _, owner := range jsontree.Get[[]any](application.Object, "metadata", "ownerReferences") {
		if jsontree.Get[string](owner, "kind") == kindApplicationSet {
			return jsontree.Get[string](owner, "name")
		}
	}
	return ""
}

// secretValue returns what a Secret has for a key. A value that is not valid base64 is read as far as it goes.
func secretValue(secret *unstructured.Unstructured, key string) string {
	if value := jsontree.Get[string](secret.Object, "stringData", key); value != "" {
		return value
	}
	decoded, _ := base64.StdEncoding.DecodeString(jsontree.Get[string](secret.Object, "data", key))
	return strings.TrimSpace(string(decoded))
}
