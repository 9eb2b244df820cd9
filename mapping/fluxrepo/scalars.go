package fluxrepo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// newEntry takes a document's value for its own. It spells dates as Flux does, gives an
// unquoted version its spelling back, and warns of values that may not mean what they say.
func newEntry(document yamlstream.Document, file string) *entry {
	content := jsontree.Get[map[string]any](document.Value)
	e := &entry{object: &unstructured.Unstructured{Object: content}, origin: mapping.Origin{File: file}}
	if len(document.Lines) > 0 {
		e.origin.LineOf = document.Lines.Line
	}
	for _, scalar := range document.Ambiguous {
		if scalar.Time != "" && !slices.Contains(source.TextFields, scalar.Pointer) {
			setScalar(content, scalar.Pointer, scalar.Time)
		}
		if e.key().isRelease() && isDoubtfulValue(scalar) {
			e.warnOfUnquoted(scalar)
		}
	}
	if e.key().canBeLookedUp() {
		numbersToText(content, document.Ambiguous)
	}
	return e
}

// isDoubtfulValue leaves out defaultMode: 0755, where octal is what is meant.
func isDoubtfulValue(scalar yamlstream.Scalar) bool {
	isFileMode := strings.HasSuffix(strings.ToLower(scalar.Pointer), "mode") && scalar.Text[0] == '0'
	return jsontree.Within(scalar.Pointer, "/spec/values") && !isFileMode && scalar.Time != scalar.Text
}

// warnOfUnquoted leaves the value out of its message: people put passwords into values too.
func (e *entry) warnOfUnquoted(scalar yamlstream.Scalar) {
	problem := "a number that loses its spelling, as 1.10 becomes 1.1"
	switch {
	case scalar.Time != "":
		problem = "a date, which Flux passes on with a time, as 2024-01-02 becomes 2024-01-02T00:00:00Z"
	case yamlstream.IsOldBoolean(scalar.Text):
		problem = "kept as text, though other tools read it as a boolean"
	}
	e.findings.Warn(finding.AmbiguousValue, e.at(scalar.Pointer),
		"The unquoted value is %s. Quote it, or write what you mean.", problem)
}

// numbersToText makes text of the numbers in the fields that hold text, in the spelling that they had.
func numbersToText(content map[string]any, ambiguous []yamlstream.Scalar) {
	spelling := map[string]string{}
	for _, scalar := range ambiguous {
		spelling[scalar.Pointer] = scalar.Text
	}
	for _, pointer := range source.TextFields {
		switch number := jsontree.Get[any](content, jsontree.Split(pointer)...).(type) {
		case int64, float64:
			setScalar(content, pointer, cmp.Or(spelling[pointer], fmt.Sprint(number)))
		}
	}
}

// setScalar replaces a value that is there.
func setScalar(content map[string]any, pointer, text string) {
	keys := jsontree.Split(pointer)
	if len(keys) == 0 {
		return
	}
	last := keys[len(keys)-1]
	switch parent := jsontree.Get[any](content, keys[:len(keys)-1]...).(type) {
	case map[string]any:
		parent[last] = text
	case []any:
		if i, err := strconv.Atoi(last); err == nil && i < len(parent) {
			parent[i] = text
		}
	}
}
