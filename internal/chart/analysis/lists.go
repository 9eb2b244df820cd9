package analysis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// mergeKey returns the field by which a sync merges the list at p, or "" if it replaces
// the list. The answer is in the struct tags of Kubernetes' types, which Argo CD reads too.
func mergeKey(object *manifest.Object, p path) string {
	typed, err := scheme.Scheme.New(object.GVK())
	if err != nil {
		return ""
	}
	var schema strategicpatch.LookupPatchMeta
	schema, err = strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return ""
	}
	var meta strategicpatch.PatchMeta
	for i, s := range p {
		if s.element != nil {
			continue // Looking up a list has already led to the type of its elements.
		}
		leadsToList := i == len(p)-1 || p[i+1].element != nil
		if leadsToList {
			schema, meta, err = schema.LookupPatchMetadataForSlice(s.key)
		} else {
			schema, meta, err = schema.LookupPatchMetadataForStruct(s.key)
		}
		if err != nil {
			return ""
		}
	}
	if p.endsAtElement() || !slices.Contains(meta.GetPatchStrategies(), "merge") {
		return ""
	}
	return meta.GetPatchMergeKey()
}

// namingFields are the fields that may identify an element where there is no merge key.
// Not just any field will do, because its value ends up in a rule, which must hold no secret.
var namingFields = []string{
	"name", "metadata.name", "key", "id", "type", "host", "path", "port", "alert", "record",
	"job_name", "secretRef.name", "configMapRef.name",
}

// identity is a way to tell list elements apart. It returns the condition,
// in jq, that picks out an element, or "" if it has none for that element.
type identity func(item any) string

// byField identifies a map by the value of a field, such as "metadata.name".
func byField(dotted string) identity {
	keys := strings.Split(dotted, ".")
	return func(item any) string {
		switch value := jsontree.Get[any](item, keys...).(type) {
		case string, int64:
			return "." + dotted + " == " + jqLiteral(value)
		}
		return ""
	}
}

// flagPrefix matches the start of "--flag=value" and of "VARIABLE=value".
var flagPrefix = regexp.MustCompile(`^(?:--?[A-Za-z][\w.-]*|[A-Z][A-Z_]*)=`)

// byFlag identifies a container's argument such as --token=VALUE by its name.
func byFlag(item any) string {
	text, _ := item.(string)
	if prefix := flagPrefix.FindString(text); prefix != "" {
		return `type == "string" and startswith(` + jqLiteral(prefix) + ")"
	}
	return ""
}

// conditionsInAll returns the condition of each element of each list.
// It fails if an element has none, or if two in one list have the same.
func (id identity) conditionsInAll(lists [][]any) ([][]string, bool) {
	conditions := make([][]string, len(lists))
	for i, list := range lists {
		conditions[i] = make([]string, len(list))
		seen := make(map[string]bool, len(list))
		for j, item := range list {
			condition := id(item)
			if condition == "" || seen[condition] {
				return nil, false
			}
			seen[condition] = true
			conditions[i][j] = condition
		}
	}
	return conditions, true
}

// uniqueConditions returns, for each index, a condition that picks that element and no other out of
// every list. It tries the identities in order, and gives "" where none has one. The lists have one length.
func uniqueConditions(lists [][]any, identities ...identity) []string {
	unique := make([]string, len(lists[0]))
	for _, id := range identities {
		for i, condition := range id.uniqueInAll(lists) {
			unique[i] = cmp.Or(unique[i], condition)
		}
	}
	return unique
}

func (id identity) uniqueInAll(lists [][]any) []string {
	unique := mapSlice(lists[0], id)
	for _, list := range lists {
		conditions, count := mapSlice(list, id), map[string]int{}
		for _, condition := range conditions {
			count[condition]++
		}
		_, allMaps := allOfType[map[string]any](list)
		for i, condition := range unique {
			// Reading a field of anything but a map can make the whole jq expression fail.
			mayFail := strings.HasPrefix(condition, ".") && !allMaps
			if conditions[i] != condition || count[condition] != 1 || mayFail {
				unique[i] = ""
			}
		}
	}
	return unique
}

// FrozenList returns the list that a sync copies whole from the live object if a rule ignores the field, or "".
func FrozenList(object *manifest.Object, pointer string) string {
	list, _ := pathTo(object, pointer).frozenList()
	return list.pointer()
}
