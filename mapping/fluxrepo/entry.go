package fluxrepo

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/resourceset"
)

const (
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	generatorGroup = "source.extensions.fluxcd.io"
)

// key leaves out the API version: an object is the same under each.
type key struct {
	schema.GroupKind
	namespace, name string
}

func newKey(group, kind, namespace, name string) key {
	return key{schema.GroupKind{Group: group, Kind: kind}, namespace, name}
}

func keyOf(object *unstructured.Unstructured) key {
	return key{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (k key) ref() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.namespace, Name: k.name}
}

func (k key) namespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: k.namespace, Name: k.name}
}

func (k key) isRelease() bool              { return k.Group == helmGroup && k.Kind == "HelmRelease" }
func (k key) isKustomization() bool        { return k.Group == kustomizeGroup && k.Kind == "Kustomization" }
func (k key) isApplication() bool          { return k.Group == "argoproj.io" && k.Kind == "Application" }
func (k key) isOperators(kind string) bool { return k.Group == resourceset.Group && k.Kind == kind }
func (k key) holdsData() bool              { return k.Group == "" && (k.Kind == "ConfigMap" || k.Kind == "Secret") }

// canBeLookedUp reports whether a conversion may ask for the object by its name.
func (k key) canBeLookedUp() bool {
	return k.holdsData() || slices.Contains([]string{helmGroup, sourceGroup, kustomizeGroup, generatorGroup}, k.Group)
}

// entry is an object with how it was read.
type entry struct {
	object *unstructured.Unstructured
	// origin has its Findings once the entry is in a Set. Until then they are in findings,
	// since a substitution may still change the object's name.
	origin   mapping.Origin
	findings report.List
	// inMetadata are the findings about its labels and annotations. They matter only where the object itself is deployed.
	inMetadata report.List
	// marked is the object with a marker in the place of each variable that was withheld.
	marked map[string]any
	// standsIn is set if the object came from Options.Extra.
	standsIn bool
	// parent is the Kustomization that applies the object, and built is the object before substitution.
	// Both are nil outside a walk.
	parent *kustomization
	built  *builder.Object
	// generator is the ResourceSet that makes the object, if one does.
	generator *entry
	// imageMarks are the values that image automation updates in the files which the object may be made from.
	imageMarks []string
	// missingVariables are those that the object needs and has no value for.
	missingVariables []string
}

func (e *entry) key() key { return keyOf(e.object) }

// at returns the place of one of the object's fields.
func (e *entry) at(field string) report.Place {
	return report.Place{Object: e.key().ref(), Field: field, File: e.origin.File, LineOf: e.origin.LineOf}
}

// publishFindings points the findings at the object under its final name, and makes them part of its origin.
func (e *entry) publishFindings() {
	for i, f := range e.findings {
		at := e.at(f.Field)
		e.findings[i].Object, e.findings[i].File, e.findings[i].Line = at.Object, at.File, at.Line()
	}
	e.origin.Findings = e.findings
}

// hasMark reports whether the object has one of kustomize-controller's marks, as a label or an annotation.
func (e *entry) hasMark(name, value string) bool {
	name = kustomizeGroup + "/" + name
	return strings.EqualFold(e.object.GetAnnotations()[name], value) ||
		strings.EqualFold(e.object.GetLabels()[name], value)
}

// checkDuplicate blocks an object if another of its name is not the same.
func (e *entry) checkDuplicate(other *entry) {
	deploys := e.key().isRelease() || e.key().isKustomization()
	switch {
	case e.standsIn:
	case deploys && e.origin.KubeConfig != other.origin.KubeConfig:
		e.findings.Block(finding.DuplicateObject, e.at(""),
			"Kustomizations apply the object to more than one cluster, and one conversion has one release of a name. "+
				"Convert what each cluster has by itself, each with its own destination.")
	case !reflect.DeepEqual(contentOf(e.object), contentOf(other.object)):
		e.findings.Block(finding.DuplicateObject, e.at("").See(finding.SetEntry),
			"The object is also in %s, with other content. "+
				"Give one of them; for bases and overlays, convert the repository from one cluster's entry.",
			other.origin.File)
	}
	e.publishFindings()
}

func contentOf(object *unstructured.Unstructured) map[string]any {
	content := maps.Clone(object.Object)
	for _, field := range []string{"apiVersion", "metadata", "status"} {
		delete(content, field)
	}
	return content
}
