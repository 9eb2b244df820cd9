package harness

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamledit"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// FixOptions say what [Fix] does beyond repairing plain labels.
type FixOptions struct {
	// Templates repairs a label in an ApplicationSet that has placeholders, where an expansion shows the repair to be right.
	Templates bool
	// AddService gives an Application without a service label one that is named after it.
	// A set that deploys one source to several places gets one that is named after the set.
	AddService bool
	// AddEnvironment, if set, is the environment for each Application without that label.
	AddEnvironment string
	// Sources are as in [Options].
	Sources map[string]fs.FS
}

// Fix returns YAML or JSON manifests with the invalid Harness labels of Applications and ApplicationSets
// repaired, and all else, comments too, as it was. Different values stay different. An Application that a set
// generates is left alone, since the set would undo an edit, and so are scoped values and values with a YAML anchor.
func Fix(manifests []byte, opts FixOptions) ([]byte, error) {
	text, err := yamlstream.Text(manifests)
	if err != nil {
		return nil, err
	}
	file, err := yamledit.Open([]byte(text))
	if err != nil {
		return nil, err
	}
	documents, err := file.Documents()
	if err != nil {
		return nil, err
	}
	byDocument := make([]map[string]*unstructured.Unstructured, len(documents))
	var all []*unstructured.Unstructured
	for i, document := range documents {
		byDocument[i] = objectsIn(document.Value, "")
		for _, pointer := range jsontree.Keys(byDocument[i]) {
			all = append(all, byDocument[i][pointer])
		}
	}
	f := newFixer(all, opts)
	for i, document := range documents {
		changes := map[string]any{}
		for pointer, object := range byDocument[i] {
			for field, value := range f.changesTo(object) {
				changes[pointer+field] = value
			}
		}
		document.Set(changes)
	}
	return file.Bytes()
}

// objectsIn returns the objects in a document by their JSON pointers, however deep a List or a report has them.
func objectsIn(node any, pointer string) map[string]*unstructured.Unstructured {
	found := map[string]*unstructured.Unstructured{}
	switch node := node.(type) {
	case map[string]any:
		if slices.Contains([]string{kindApplication, kindApplicationSet, "Secret"}, jsontree.Get[string](node, "kind")) {
			// A finding or a reference names a kind too, and is no object.
			if node["metadata"] != nil || node["spec"] != nil {
				found[pointer] = &unstructured.Unstructured{Object: node}
			}
			break
		}
		for key, value := range node {
			maps.Copy(found, objectsIn(value, jsontree.Child(pointer, key)))
		}
	case []any:
		for i, item := range node {
			maps.Copy(found, objectsIn(item, jsontree.Index(pointer, i)))
		}
	}
	return found
}

type fixer struct {
	FixOptions
	*labeler
	// services has the service for each name of an Application or a set.
	services map[string]string
}

func newFixer(objects []*unstructured.Unstructured, opts FixOptions) fixer {
	f := fixer{FixOptions: opts, labeler: newLabeler(objects, argocd.FromObjects(objects), opts.Sources)}
	// A new service must not get the name of one that a label has already.
	names := jsontree.Keys(f.repairs[identifier.ServiceLabel])
	for _, object := range objects {
		if object.GetKind() != "Secret" && needs(object, identifier.ServiceLabel) {
			names = append(names, object.GetName())
		}
	}
	f.services = suggestions(names)
	return f
}

// needs reports whether a label is to be added. A misspelled key has the value that is meant, so a person has to rename it.
func needs(object *unstructured.Unstructured, key string) bool {
	isMeant := func(problem identifier.LabelProblem) bool {
		return problem.Kind == identifier.ProblemMisspelled && problem.Suggestion == key
	}
	return lacksLabel(object, key) && generatorOf(object) == "" && !slices.ContainsFunc(identifier.CheckLabels(labelsOf(object)), isMeant)
}

// changesTo returns new values by their JSON pointers in the object.
func (f fixer) changesTo(object *unstructured.Unstructured) map[string]any {
	if object.GetKind() == "Secret" {
		return nil
	}
	labels := map[string]any{}
	for _, key := range harnessLabels {
		if value := f.valueFor(object, key); value != "" {
			labels[key] = value
		}
	}
	if len(labels) > 0 && len(labelsOf(object)) == 0 {
		return map[string]any{labelsPointer(object): labels}
	}
	changes := map[string]any{}
	for key, value := range labels {
		changes[jsontree.Child(labelsPointer(object), key)] = value
	}
	return changes
}

// valueFor returns the new value of a label, or "" to leave it.
func (f fixer) valueFor(object *unstructured.Unstructured, key string) string {
	switch {
	case appset.HasPlaceholder(labelsOf(object)[key]) && !f.Templates:
		return ""
	case !needs(object, key):
		return f.repairOf(object, key)
	case ordersSyncsBy(object, key):
		return ""
	case key == identifier.EnvironmentLabel && f.AddEnvironment != "":
		if isInvalidValue(f.AddEnvironment) {
			return cmp.Or(f.repairs[key][f.AddEnvironment], identifier.Suggest(f.AddEnvironment))
		}
		return f.AddEnvironment
	case key == identifier.ServiceLabel && f.AddService && object.GetName() != "":
		return f.serviceFor(object)
	}
	return ""
}

func (f fixer) serviceFor(object *unstructured.Unstructured) string {
	for _, source := range sourcesOf(object) {
		what := jsontree.Get[string](source, "repoURL") + jsontree.Get[string](source, "path") + jsontree.Get[string](source, "chart")
		// A set whose source is a template deploys different things, which a pipeline must be able to sync one by one.
		if !isSet(object) || !appset.HasPlaceholder(what) {
			continue
		}
		// Kubernetes refuses an Application whose label is too long, so the template has to be tried on the real names.
		if yield := f.generatedBy(object); yield.problem != nil || len(yield.applications) == 0 {
			return ""
		}
		return f.validTemplate(object, identifier.ServiceLabel, appset.Template(object).GetName())
	}
	return f.services[object.GetName()]
}
