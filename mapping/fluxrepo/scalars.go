package fluxrepo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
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
		if !keyOf(e.object).isRelease() || !jsontree.Within(scalar.Pointer, "/spec/values") || isFileMode(scalar) {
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

// isFileMode recognises defaultMode: 0755, where octal is what is meant.
func isFileMode(scalar yamlstream.Scalar) bool {
	return strings.HasSuffix(strings.ToLower(scalar.Pointer), "mode") && scalar.Text[0] == '0'
}

func onLine(line int) string {
	if line <= 0 {
		return ""
	}
	return " on line " + strconv.Itoa(line)
}

var unquotedVersion = regexp.MustCompile(`(?:version|tag|semver|branch|commit):[ \t]+\d+\.?\d*(?:e\d+)?[\s,}]`)

// quoteVersions quotes a version such as 1.10 in a file's Flux objects, before a JSON patch can make it 1.1.
func quoteVersions(text string) string {
	if !strings.Contains(text, "toolkit.fluxcd.io/") || !unquotedVersion.MatchString(text+"\n") {
		return text
	}
	lines := strings.Split(text, "\n")
	for _, chunk := range yamlstream.Split(text) {
		documents, _ := chunk.Decode() // a broken one is reported when it is built
		for _, document := range documents {
			for _, scalar := range slices.Backward(document.Ambiguous) {
				if !slices.Contains(textFields, scalar.Pointer) || scalar.Line > len(lines) {
					continue
				}
				line := []rune(lines[scalar.Line-1])
				at := min(scalar.Column-1, len(line))
				if rest, found := strings.CutPrefix(string(line[at:]), scalar.Text); found {
					lines[scalar.Line-1] = string(line[:at]) + strconv.Quote(scalar.Text) + rest
				}
			}
		}
	}
	return strings.Join(lines, "\n")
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
