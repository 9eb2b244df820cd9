package appset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// flatten returns each scalar of a set as a text, under the keys that lead to it joined by dots.
func flatten(set parameters) map[string]string {
	flat := map[string]string{}
	jsontree.Walk(set, "", func(pointer string, value any) {
		name := strings.Join(jsontree.Split(pointer), ".")
		texts, isMap := value.(map[string]string)
		for key, text := range texts {
			flat[name+"."+key] = text
		}
		if !isMap {
			flat[name] = fmt.Sprint(value)
		}
	})
	return flat
}

// Selects applies a label selector. Kubernetes' own code would refuse the values, which here can be URLs.
func Selects(selector map[string]any, labels map[string]string) bool {
	for key, wanted := range jsontree.Get[map[string]any](selector, "matchLabels") {
		if value, exists := labels[key]; !exists || value != fmt.Sprint(wanted) {
			return false
		}
	}
	for _, expression := range jsontree.Get[[]any](selector, "matchExpressions") {
		value, exists := labels[jsontree.Get[string](expression, "key")]
		isListed := exists && slices.ContainsFunc(jsontree.Get[[]any](expression, "values"), func(listed any) bool {
			return value == fmt.Sprint(listed)
		})
		holds := map[string]bool{"In": isListed, "NotIn": !isListed, "Exists": exists, "DoesNotExist": !exists}
		if !holds[jsontree.Get[string](expression, "operator")] {
			return false
		}
	}
	return true
}
