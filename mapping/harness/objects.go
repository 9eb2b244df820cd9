package harness

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// These are results of kindOf. A kind that is not Argo CD's has its group and a slash before it.
const (
	kindApplication    = "Application"
	kindApplicationSet = "ApplicationSet"
	kindProject        = "AppProject"
	kindRepository     = "Repository"
	kindCluster        = "Cluster"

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
	switch jsontree.Get[string](object.Object, "metadata", "labels", "argocd.argoproj.io/secret-type") {
	case "repository":
		return kindRepository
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
	if object.GetKind() == kindApplicationSet {
		return "/spec/template"
	}
	return ""
}

// isTemplated reports whether the text has a part that an ApplicationSet fills in.
func isTemplated(text string) bool { return strings.Contains(text, "{{") }

// secretValue returns what a Secret has for a key. A value that is not valid base64 is read as far as it goes.
func secretValue(secret *unstructured.Unstructured, key string) string {
	if value := jsontree.Get[string](secret.Object, "stringData", key); value != "" {
		return value
	}
	decoded, _ := base64.StdEncoding.DecodeString(jsontree.Get[string](secret.Object, "data", key))
	return strings.TrimSpace(string(decoded))
}
