package analysis

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
)

// mergeKey returns the field by which a sync merges the list at p, or "" if it
// replaces the list. Argo CD reads the same struct tags.
func mergeKey(object *manifest.Object, p path) string {
	typed, err := scheme.Scheme.New(object.GVK())
	if err != nil {
		return ""
	}
	var schema strategicpatch.LookupPatchMeta
	if schema, err = strategicpatch.NewPatchMetaFromStruct(typed); err != nil {
		return ""
	}
	var meta strategicpatch.PatchMeta
	for i, s := range p {
		switch {
		case s.element != nil:
			continue
		case i == len(p)-1 || p[i+1].element != nil:
			schema, meta, err = schema.LookupPatchMetadataForSlice(s.key)
		default:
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

// identity gives the jq test that picks out a list element, or "" if it has none.
type identity func(item any) string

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

// namingFields are the fields that may identify an element where there is no
// merge key. The list is closed because the value ends up in a rule, where no secret may.
var namingFields = []string{
	"name", "metadata.name", "key", "id", "type", "host", "path", "port", "alert", "record",
	"job_name", "secretRef.name", "configMapRef.name",
}

// conditions returns each element's test. It fails unless all have one and no two share it.
func (id identity) conditions(list []any) ([]string, bool) {
	conditions := make([]string, len(list))
	seen := make(map[string]bool, len(list))
	for i, item := range list {
		conditions[i] = id(item)
		if conditions[i] == "" || seen[conditions[i]] {
			return nil, false
		}
		seen[conditions[i]] = true
	}
	return conditions, true
}

var flagPrefix = regexp.MustCompile(`^(?:--?[A-Za-z][\w.-]*|[A-Z][A-Z_]*)=`)

// byFlag identifies an argument such as --token=VALUE by its name.
func byFlag(item any) string {
	text, _ := item.(string)
	if prefix := flagPrefix.FindString(text); prefix != "" {
		return `type == "string" and startswith(` + jqLiteral(prefix) + ")"
	}
	return ""
}

// uniqueCondition returns the test that picks element i, and no other, out of every list; or "".
func uniqueCondition(lists [][]any, i int, candidates ...identity) string {
	for _, id := range candidates {
		condition := id(lists[0][i])
		fails := func(list []any) bool {
			for j, item := range list {
				if _, isMap := item.(map[string]any); (id(item) == condition) != (j == i) || !isMap && condition[0] == '.' {
					return true
				}
			}
			return false
		}
		if condition != "" && !slices.ContainsFunc(lists, fails) {
			return condition
		}
	}
	return ""
}
