package fluxrepo

import (
	"cmp"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/finding"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping"
)

// textFields are the fields that hold text but are often written as numbers.
var textFields = []string{
	"/metadata/name", "/metadata/namespace", "/spec/releaseName", "/spec/targetNamespace",
	"/spec/chart/spec/version", "/spec/version", "/spec/ref/tag", "/spec/ref/semver", "/spec/ref/branch", "/spec/ref/commit",
}

// newEntry gives an unquoted version its spelling back, and warns of values that may not mean what they say.
func newEntry(content map[string]any, file string, ambiguous []yamlstream.Scalar) *entry {
	e := &entry{object: &unstructured.Unstructured{Object: content}, origin: mapping.Origin{File: file}}
	if !keyOf(e.object).matters() {
		return e
	}
	spelling := map[string]string{}
	for _, scalar := range ambiguous {
		spelling[scalar.Pointer] = scalar.Text
		if !keyOf(e.object).isRelease() || !jsontree.Within(scalar.Pointer, "/spec/values") {
			continue
		}
		// The message leaves the value out: people put passwords into values too.
		problem := "a number that loses its spelling, as 1.10 becomes 1.1"
		if _, isText := jsontree.Get[any](content, jsontree.Split(scalar.Pointer)...).(string); isText {
			problem = "kept as text, though other tools read it as a boolean or a date"
		}
		e.report(finding.AmbiguousValue, finding.Warning, scalar.Pointer,
			"The unquoted value%s is %s. Quote it, or write what you mean.", onLine(scalar.Line), problem)
	}
	numbersToText(content, spelling)
	return e
}

func onLine(line int) string {
	if line <= 0 {
		return ""
	}
	return " on line " + strconv.Itoa(line)
}

func numbersToText(content map[string]any, spelling map[string]string) {
	for _, pointer := range textFields {
		keys := jsontree.Split(pointer)
		parent, last := jsontree.Get[map[string]any](content, keys[:len(keys)-1]...), keys[len(keys)-1]
		switch number := parent[last].(type) {
		case int64, float64:
			parent[last] = cmp.Or(spelling[pointer], fmt.Sprint(number))
		}
	}
}
