package analysis

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// The API server decodes an object into a Go type, and stores what that type encodes.
// This file takes an object the same way, and compares what comes out with what went in.

// storage says how an object's stored form differs from its manifest, as far as Argo CD's own diff would show it.
type storage struct {
	// dropped are the fields that the type leaves out, such as an empty map or false.
	dropped []field
	// filled are those that the type adds.
	filled []field
	// nullEntries are the keys of a map of strings whose value is null.
	nullEntries []field
}

func storedByType(o *manifest.Object) storage {
	var s storage
	// Argo CD passes the kinds of client-go through their types too, so it misses nothing that those drop.
	if typed, known := clientGoType(o); known {
		if stored, ok := roundTrip(o.Content, typed); ok {
			s.filled = filledIn(o, stored)
			s.nullEntries = nullEntries(o, stored)
		}
		return s
	}
	given, otherType := typedPart(o)
	if stored, ok := roundTrip(given, otherType); ok {
		s.dropped = droppedFrom(o, given, stored)
		s.nullEntries = nullEntries(o, stored)
	}
	return s
}

// clientGoType returns an empty object of one of client-go's own kinds. Helm, and any
// program, can add further kinds to its scheme, but Argo CD does not know those.
func clientGoType(o *manifest.Object) (any, bool) {
	typed, err := scheme.Scheme.New(o.GVK())
	if err != nil {
		return nil, false
	}
	return typed, strings.HasPrefix(reflect.TypeOf(typed).Elem().PkgPath(), "k8s.io/api/")
}

// typedPart returns the part of an object that has a Go type although client-go does not know its kind, and that type.
func typedPart(o *manifest.Object) (content map[string]any, typed any) {
	content = map[string]any{"metadata": o.Content["metadata"]}
	switch {
	case isCRD(o) && o.Version == "v1":
		content["spec"] = withoutHashedSchemas(o.Content["spec"])
		return content, &apiextensionsv1.CustomResourceDefinition{}
	case o.Is("apiregistration.k8s.io", "APIService"):
		content["spec"] = o.Content["spec"]
		return content, &apiregistrationv1.APIService{}
	}
	return content, &metav1.PartialObjectMetadata{}
}

// withoutHashedSchemas returns a CRD's spec without the hashes that a parser has put in place of its schemas.
func withoutHashedSchemas(spec any) any {
	if jsontree.Get[string](spec, "versions", "0", "schema", manifest.SchemaKey) == "" {
		return spec
	}
	shorter := jsontree.Clone(jsontree.Get[map[string]any](spec))
	for _, version := range jsontree.Get[[]any](shorter, "versions") {
		delete(jsontree.Get[map[string]any](version), "schema")
	}
	return shorter
}

// roundTrip returns content as it comes back out of a type. It fails if the content does not fit the type.
func roundTrip(content map[string]any, typed any) (map[string]any, bool) {
	if utiljson.Unmarshal([]byte(jsontree.Canonical(content)), typed) != nil {
		return nil, false
	}
	data, err := json.Marshal(typed)
	if err != nil {
		return nil, false
	}
	var stored map[string]any
	err = utiljson.Unmarshal(data, &stored)
	return stored, err == nil
}

// droppedFrom returns the fields that are given but not stored. A rule for a blank holds only while the field
// is blank, so that any other value shows. A field that the type does not know can have no value that is stored.
func droppedFrom(o *manifest.Object, given, stored map[string]any) []field {
	var fields []field
	eachMissing(given, stored, "", func(pointer string, value any) {
		p := pathTo(o, pointer)
		switch {
		case value == nil && !p.isInList():
			// Argo CD reads this as a wish that the field be absent, which it is.
		case isBlank(value):
			fields = append(fields, field{o, p.while(value)})
		case p.hasKey(manifest.SchemaKey):
			// Elsewhere, an unknown field may be one that a later Kubernetes stores.
			fields = append(fields, field{o, p})
		}
	})
	return fields
}

// filledIn returns the strings that a type adds inside lists, such as the divisor "0" of a resourceFieldRef.
// Server-side apply compares some elements as a whole, and so takes such an addition for a change.
func filledIn(o *manifest.Object, stored map[string]any) []field {
	var fields []field
	eachMissing(stored, o.Content, "", func(pointer string, value any) {
		if text, _ := value.(string); text != "" {
			fields = append(fields, field{o, pathTo(o, pointer).while(text)})
		}
	})
	return fields
}

// nullEntries returns the nulls that the type turns into empty strings. Helm stores those; client-side apply does not.
func nullEntries(o *manifest.Object, stored map[string]any) []field {
	var fields []field
	eachEntry(o.Content, "", func(pointer string, value any) {
		if value != nil {
			return
		}
		keys := jsontree.Split(pointer)
		// The values of a Secret are bytes, for which the type keeps a null.
		isSecretData := o.Is("", "Secret") && len(keys) == 2 && keys[0] == "data"
		if isSecretData || jsontree.Get[any](stored, keys...) == "" {
			fields = append(fields, field{o, pathTo(o, pointer).while(nil, "")})
		}
	})
	return fields
}

// emptiedMaps returns the maps of which the rules for these nulls leave nothing. The live object has no such map.
func emptiedMaps(nulls []field) []field {
	var fields []field
	for _, f := range nulls {
		parent := f.path[:len(f.path)-1]
		entries, _ := parent.valueIn(f.object).(map[string]any)
		values := slices.Collect(maps.Values(entries))
		hasValue := slices.ContainsFunc(values, func(value any) bool { return value != nil })
		if !hasValue && len(parent) > 0 && !parent.endsAtElement() {
			fields = append(fields, field{f.object, parent.while(map[string]any{})})
		}
	}
	return fields
}

// eachMissing calls visit for each map entry that node has and other lacks, but not for the entries below such a one.
func eachMissing(node, other any, pointer string, visit func(pointer string, value any)) {
	switch node := node.(type) {
	case map[string]any:
		others, isMap := other.(map[string]any)
		if !isMap {
			return
		}
		for _, key := range jsontree.Keys(node) {
			if counterpart, found := others[key]; found {
				eachMissing(node[key], counterpart, jsontree.Child(pointer, key), visit)
			} else {
				visit(jsontree.Child(pointer, key), node[key])
			}
		}
	case []any:
		others, _ := other.([]any)
		for i := range min(len(node), len(others)) {
			eachMissing(node[i], others[i], jsontree.Index(pointer, i), visit)
		}
	}
}

// eachEntry calls visit for each map entry below node, whatever its value is.
func eachEntry(node any, pointer string, visit func(pointer string, value any)) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range jsontree.Keys(node) {
			child := jsontree.Child(pointer, key)
			visit(child, node[key])
			eachEntry(node[key], child, visit)
		}
	case []any:
		for i, item := range node {
			eachEntry(item, jsontree.Index(pointer, i), visit)
		}
	}
}
