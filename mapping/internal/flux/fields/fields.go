// Package fields has an answer for every field of the Flux kinds that are read:
// what the field becomes in Argo CD, and how loudly to say so when it is set.
//
// The answers are data. They give the findings, and docs/fields.md is made from
// them. A test holds them against Flux's API types, so no field is dropped
// without a word, and a field that has no answer is reported as unknown.
package fields

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// verdict says how well a field carries over. Unless it is exact, it is also the code of the finding.
type verdict string

const (
	exact        verdict = "exact"
	approximate  verdict = finding.Approximate
	noEquivalent verdict = finding.NoEquivalent
)

// notice is how loudly a field that is set gets reported.
type notice int

const (
	// byCode fields are mapped, or reported by the code that maps them.
	byCode notice = iota
	asInfo
	asWarning
	// asHold is a warning that switches automated sync off.
	asHold
)

// answer says what becomes of some fields of a Flux kind.
type answer struct {
	// fields are paths under spec, separated by spaces: a.b, {a,b}.c, list[].a, or a.* for all that is under a.
	fields  string
	verdict verdict
	notice  notice
	// text is the finding's message, and the row in docs/fields.md.
	text string
	// allowed lists the values that Flux accepts, if they are few.
	allowed []string
	// quiet is the default value, which needs no finding. False, zero and empty never need one.
	quiet string
	// isMetByPlugin is set if the plugin does what the field asks for.
	isMetByPlugin bool
}

// fieldIndex finds the answer for a path. The parents of answered paths are present, with nil.
type fieldIndex map[string]*answer

var (
	fieldIndexes  = sync.OnceValue(func() map[string]fieldIndex { return indexesFor(false) })
	pluginIndexes = sync.OnceValue(func() map[string]fieldIndex { return indexesFor(true) })
)

func indexesFor(isPlugin bool) map[string]fieldIndex {
	indexes := map[string]fieldIndex{}
	for kind, answers := range fieldAnswers() {
		index := fieldIndex{}
		for i := range answers {
			if isPlugin && answers[i].isMetByPlugin {
				answers[i].notice = byCode
			}
			for _, path := range answers[i].paths() {
				index.add(path, &answers[i])
			}
		}
		indexes[kind] = index
	}
	return indexes
}

func (index fieldIndex) add(path string, a *answer) {
	for end, c := range path {
		parent := path[:end]
		if (c == '.' || c == '[') && index[parent] == nil {
			index[parent] = nil
		}
	}
	index[path] = a
}

// paths spells out the braces in the answer's fields.
func (a *answer) paths() []string {
	var paths []string
	for queue := strings.Fields(a.fields); len(queue) > 0; queue = queue[1:] {
		before, rest, found := strings.Cut(queue[0], "{")
		if !found {
			paths = append(paths, queue[0])
			continue
		}
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			queue = append(queue, before+choice+after)
		}
	}
	return paths
}

// Answer reports each field of a spec that is unknown, invalid, or does not carry over exactly.
func Answer(findings *report.List, at report.Place, spec map[string]any, forPlugin bool) {
	fieldIndexes := fieldIndexes
	if forPlugin {
		fieldIndexes = pluginIndexes
	}
	fieldIndexes()[at.Object.Kind].answerAll(findings, at, "", spec)
	if at.Object.Kind != "HelmRelease" {
		return
	}
	// The template for a chart is the spec of another kind.
	kind := "HelmChart"
	if jsontree.Get[string](spec, "chart", "kind") == "OCIRepository" {
		kind = "OCIRepository"
	}
	fieldIndexes()[kind].answerAll(findings, at.At(at.Field+"/chart/spec"), "", jsontree.Get[any](spec, "chart", "spec"))
}

func (index fieldIndex) answerAll(findings *report.List, at report.Place, path string, node any) {
	a, known := index[path]
	if whole := index[path+".*"]; whole != nil {
		a = whole
	}
	switch {
	case a != nil:
		a.report(findings, at, path, node)
		return
	case !known && path != "":
		findings.Hold(finding.UnknownField, at,
			"The field is not known, so the Application does nothing about it. "+
				"Check its spelling, and what it does in your Flux version.")
		return
	}
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			// A key with a dot in it must not pass for a path.
			child := strings.TrimPrefix(path+"."+strings.ReplaceAll(key, ".", " "), ".")
			index.answerAll(findings, at.At(jsontree.Child(at.Field, key)), child, value)
		}
	case []any:
		for i, item := range node {
			index.answerAll(findings, at.At(jsontree.Index(at.Field, i)), path+"[]", item)
		}
	}
}

func (a *answer) report(findings *report.List, at report.Place, path string, value any) {
	text, isText := value.(string)
	if isUnset(value) || isText && text == a.quiet {
		return
	}
	code := string(a.verdict)
	switch {
	case a.allowed != nil && !slices.Contains(a.allowed, text):
		findings.Block(finding.InvalidInput, at, "Flux accepts only %s here.", strings.Join(a.allowed, ", "))
	case holdsDuration(path) && !isDuration(text):
		findings.Block(finding.InvalidInput, at, "This is not a duration such as 90s, 10m or 1h.")
	case a.notice == asInfo:
		findings.Inform(code, at, "%s", a.text)
	case a.notice == asWarning:
		findings.Warn(code, at, "%s", a.text)
	case a.notice == asHold:
		findings.Hold(code, at, "%s", a.text)
	}
}

func holdsDuration(path string) bool {
	name := strings.ToLower(path)
	return strings.HasSuffix(name, "interval") || strings.HasSuffix(name, "timeout")
}

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

func isUnset(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == false || value == "" || value == int64(0)
}
