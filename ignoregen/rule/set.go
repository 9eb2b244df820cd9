package rule

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Set is the rules of one Application, in their order. No method changes an object that it is given.
// An object has to name the namespace that it ends up in, since a rule can match by that.
type Set []Rule

// Ignored returns the JSON pointers of what the rules remove from an object before Argo CD compares it.
// They include a field that a rule names and the object lacks.
func (s Set) Ignored(object *unstructured.Unstructured) []string {
	var pointers []string
	id, removal := idOf(object), newRemoval(object.Object)
	for _, rule := range s {
		if rule.Matches(id) {
			for _, entry := range rule.Entries() {
				pointers = append(pointers, removal.apply(entry)...)
			}
		}
	}
	return pointers
}

// Without returns a copy of an object without what the rules ignore.
func (s Set) Without(object *unstructured.Unstructured) *unstructured.Unstructured {
	ignored := keyTree{}
	for _, pointer := range s.Ignored(object) {
		ignored.add(jsontree.Split(pointer))
	}
	return &unstructured.Unstructured{Object: jsontree.Clone(jsontree.Get[map[string]any](ignored.takenFrom(object.Object)))}
}

// Coverage says from which forms of an object the rules remove a field.
type Coverage struct {
	// InManifest is set if a sync takes the field out of the manifest, and InCluster if it puts the live value there.
	InManifest, InCluster bool
	// Kept is set if the live value stays, given the sync option RespectIgnoreDifferences=true.
	// A key of a Secret's stringData needs both of the above for that, since it wins over the live data.
	Kept bool
}

// Covers says what the rules do to a field of a manifest, given as a JSON pointer.
func (s Set) Covers(manifest *unstructured.Unstructured, field string) Coverage {
	has := func(object *unstructured.Unstructured, field string) bool {
		return slices.ContainsFunc(s.Ignored(object), func(above string) bool { return jsontree.Within(field, above) })
	}
	stored := StoredField(idOf(manifest), field)
	c := Coverage{InManifest: has(manifest, field), InCluster: has(AsLive(manifest), stored)}
	c.Kept = c.InCluster && (c.InManifest || stored == field)
	return c
}

// Lacks returns, as rules of one entry each, what the other rules ignore in a live object and these may not.
// It needs no object, and so errs on the side of too many.
func (s Set) Lacks(other Set) Set {
	var lacking Set
	for _, wanted := range other {
		var entries []Entry
		var managers []string
		for _, rule := range s {
			if rule.Matches(ID{Group: wanted.Group, Kind: wanted.Kind, Namespace: wanted.Namespace, Name: wanted.Name}) {
				entries, managers = append(entries, rule.Entries()...), append(managers, rule.ManagedFieldsManagers...)
			}
		}
		bare := Rule{Group: wanted.Group, Kind: wanted.Kind, Namespace: wanted.Namespace, Name: wanted.Name}
		for _, entry := range wanted.Entries() {
			if !slices.Contains(entries, entry) && !slices.ContainsFunc(entries, func(own Entry) bool { return own.includes(entry) }) {
				lacking = append(lacking, bare.WithEntries(entry))
			}
		}
		for _, manager := range wanted.ManagedFieldsManagers {
			if bare.ManagedFieldsManagers = []string{manager}; !slices.Contains(managers, manager) {
				lacking = append(lacking, bare)
			}
		}
	}
	return lacking
}

const liveUID = "live"

// AsLive returns a manifest as a rule sees it in the cluster: with a UID, and with a Secret's stringData under data.
// The result shares the rest of its content with the manifest.
func AsLive(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	live := jsontree.Merge(manifest.Object, map[string]any{"metadata": map[string]any{"uid": liveUID}})
	if texts, hasTexts := live["stringData"].(map[string]any); hasTexts && idOf(manifest).isSecret() {
		data := map[string]any{}
		maps.Copy(data, jsontree.Get[map[string]any](live, "data"))
		for key, text := range texts {
			data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, text))
		}
		live["data"] = data
		delete(live, "stringData")
	}
	return &unstructured.Unstructured{Object: live}
}

// StoredField returns the JSON pointer at which the cluster has a field of a manifest. It differs only for a Secret's stringData.
func StoredField(id ID, field string) string {
	if id.isSecret() && jsontree.Within(field, "/stringData") {
		return "/data" + field[len("/stringData"):]
	}
	return field
}

func (id ID) isSecret() bool { return id.Group == "" && id.Kind == "Secret" }
