package analysis

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// The API server prunes and defaults a custom resource by the schema in its CRD.
// This file reads those schemas, as far as the chart brings them.

// schemas has the OpenAPI schema of each custom kind that is known.
type schemas map[schema.GroupVersionKind]map[string]any

func isCRD(o *manifest.Object) bool { return o.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

func isCustomResource(o *manifest.Object) bool {
	_, isBuiltIn := clientGoType(o)
	return !isBuiltIn && !isCRD(o) && o.Group != "apiregistration.k8s.io"
}

func schemasIn(objects []*manifest.Object) schemas {
	known := schemas{}
	for _, o := range objects {
		if !isCRD(o) {
			continue
		}
		for _, version := range jsontree.Get[[]any](o.Content, "spec", "versions") {
			kind := schema.GroupVersionKind{
				Group:   jsontree.Get[string](o.Content, "spec", "group"),
				Version: jsontree.Get[string](version, "name"),
				Kind:    jsontree.Get[string](o.Content, "spec", "names", "kind"),
			}
			known[kind] = jsontree.Get[map[string]any](version, "schema", manifest.SchemaKey)
		}
	}
	return known
}

// schemaNode is a value in a custom resource, with what the schema says of it.
type schemaNode struct {
	pointer string
	value   any
	inList  bool
	// schema is nil if the value is not described.
	schema map[string]any
	// isUnknown is set if the schema of the parent leaves no room for the value.
	isUnknown bool
}

// nodes returns every value of a custom resource, apart from its metadata and status.
func (s schemas) nodes(o *manifest.Object) []schemaNode {
	if !isCustomResource(o) {
		return nil
	}
	root := schemaNode{value: o.Content, schema: s[o.GVK()]}
	return root.appendDescendants(nil)
}

func (n schemaNode) appendDescendants(nodes []schemaNode) []schemaNode {
	for _, child := range n.children() {
		nodes = child.appendDescendants(append(nodes, child))
	}
	return nodes
}

func (n schemaNode) children() []schemaNode {
	var children []schemaNode
	switch value := n.value.(type) {
	case []any:
		for i, item := range value {
			children = append(children, schemaNode{
				pointer: jsontree.Index(n.pointer, i),
				value:   item,
				inList:  true,
				schema:  jsontree.Get[map[string]any](n.schema, "items"),
			})
		}
	case map[string]any:
		for _, key := range jsontree.Keys(value) {
			if !n.leavesToKubernetes(key) {
				children = append(children, n.child(key, value[key]))
			}
		}
	}
	return children
}

// leavesToKubernetes reports whether a key is one that a resource has whatever its schema says.
func (n schemaNode) leavesToKubernetes(key string) bool {
	isResource := n.pointer == "" || n.schema["x-kubernetes-embedded-resource"] == true
	return isResource && slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key)
}

func (n schemaNode) child(key string, value any) schemaNode {
	child := schemaNode{pointer: jsontree.Child(n.pointer, key), value: value, inList: n.inList,
		schema: jsontree.Get[map[string]any](n.schema, "properties", key)}
	if child.schema == nil {
		child.schema = jsontree.Get[map[string]any](n.schema, "additionalProperties")
	}
	takesAnyKey := n.schema["x-kubernetes-preserve-unknown-fields"] == true || n.schema["additionalProperties"] == true
	child.isUnknown = n.schema["type"] == "object" && child.schema == nil && !takesAnyKey
	return child
}

// unknownFields returns the fields that the object's CRD does not know.
func (s schemas) unknownFields(o *manifest.Object) []field {
	if s[o.GVK()] == nil {
		return nil
	}
	var fields []field
	for _, n := range s.nodes(o) {
		if n.isUnknown && n.value != nil {
			fields = append(fields, field{o, pathTo(o, n.pointer)})
		}
	}
	return fields
}

// forbiddenNulls returns the nulls that the schema does not allow. Without a schema it guesses: few fields may be
// null, so a few nulls are slips of a template, while many belong to a free-form document such as a dashboard.
func (s schemas) forbiddenNulls(o *manifest.Object) []schemaNode {
	const mostSlips = 10
	nulls := slices.DeleteFunc(s.nodes(o), func(n schemaNode) bool { return n.value != nil })
	switch {
	case s[o.GVK()] != nil:
		return slices.DeleteFunc(nulls, func(n schemaNode) bool {
			isFreeForm := n.schema["type"] == nil && !n.isUnknown
			return isFreeForm || n.schema["nullable"] == true
		})
	case len(nulls) > mostSlips:
		return nil
	}
	return nulls
}

// droppedNulls returns the nulls that client-side apply has pruned or replaced by a default, and that Argo CD
// would miss. Outside a list, it takes a null for a wish that the field be absent.
func (s schemas) droppedNulls(o *manifest.Object) []field {
	var fields []field
	for _, n := range s.forbiddenNulls(o) {
		p := pathTo(o, n.pointer)
		isMissed := n.inList || n.schema["default"] != nil
		if isMissed && !p.endsAtElement() {
			// If the cluster does store the null, a rule that matched it there would freeze the list around it.
			fields = append(fields, field{o, p.while(nil).unlessLive()})
		}
	}
	return fields
}

// refusedNulls returns the nulls for which server-side apply refuses the object.
func (s schemas) refusedNulls(o *manifest.Object) []field {
	var fields []field
	for _, n := range s.forbiddenNulls(o) {
		if n.schema["default"] == nil {
			fields = append(fields, field{o, pathTo(o, n.pointer)})
		}
	}
	return fields
}

// defaultInList returns a place inside a list at which the API server adds a default,
// or at which it may, for all that is known of the schema.
func (s schemas) defaultInList(o *manifest.Object) (field, bool) {
	hasSchema := s[o.GVK()] != nil
	for _, n := range s.nodes(o) {
		entries, isMap := n.value.(map[string]any)
		if isMap && n.inList && (!hasSchema || lacksDefault(entries, n.schema)) {
			return field{o, pathTo(o, n.pointer)}, true
		}
	}
	return field{}, false
}

func lacksDefault(entries, schema map[string]any) bool {
	for key, property := range jsontree.Get[map[string]any](schema, "properties") {
		if entries[key] == nil && jsontree.Get[any](property, "default") != nil {
			return true
		}
	}
	return false
}

// transitionRule matches a validation rule that compares a field with what it was.
var transitionRule = regexp.MustCompile(`\boldSelf\b`)

// forbidsChange reports whether the schema has a rule about changes to the field, or to one around it.
func (s schemas) forbidsChange(f field) bool {
	return slices.ContainsFunc(s.nodes(f.object), func(n schemaNode) bool {
		rules := n.schema["x-kubernetes-validations"]
		isAround := jsontree.Within(f.path.pointer(), n.pointer)
		return isAround && transitionRule.MatchString(jsontree.Canonical(rules))
	})
}
