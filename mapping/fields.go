package mapping

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// verdict says how well a field carries over.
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
}

// fieldIndex finds the answer for a path. The parents of answered paths are present, with nil.
type fieldIndex map[string]*answer

var fieldIndexes = sync.OnceValue(func() map[string]fieldIndex {
	indexes := map[string]fieldIndex{}
	for kind, answers := range fieldAnswers() {
		index := fieldIndex{}
		for i := range answers {
			for _, path := range answers[i].paths() {
				for end, c := range path {
					if parent := path[:end]; (c == '.' || c == '[') && index[parent] == nil {
						index[parent] = nil
					}
				}
				index[path] = &answers[i]
			}
		}
		indexes[kind] = index
	}
	return indexes
})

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

// answerFields reports each field under node that is unknown, invalid or does not carry over exactly.
func (r *Release) answerFields(in input, pointer, path string, node any) {
	index := fieldIndexes()[in.ref.Kind]
	a, known := index[path]
	if whole := index[path+".*"]; whole != nil {
		a = whole
	}
	switch {
	case a != nil:
		r.answerField(in, pointer, path, a, node)
		return
	case !known && path != "":
		r.report(finding.UnknownField, finding.Warning, in, pointer,
			"The field is not known, so the Application does nothing about it. Check its spelling, and what it does in your Flux version.")
		return
	}
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			child := strings.ReplaceAll(key, ".", " ") // a dotted key is no path
			r.answerFields(in, jsontree.Child(pointer, key), strings.TrimPrefix(path+"."+child, "."), value)
		}
	case []any:
		for i, item := range node {
			r.answerFields(in, jsontree.Index(pointer, i), path+"[]", item)
		}
	}
}

func (r *Release) answerField(in input, pointer, path string, a *answer, value any) {
	text, isText := value.(string)
	if isUnset(value) || isText && text == a.quiet {
		return
	}
	if a.allowed != nil && !slices.Contains(a.allowed, text) {
		r.block(finding.InvalidInput, in, pointer, "Flux accepts only %s here.", strings.Join(a.allowed, ", "))
		return
	}
	if name := strings.ToLower(path); strings.HasSuffix(name, "interval") || strings.HasSuffix(name, "timeout") {
		if _, err := time.ParseDuration(text); err != nil || !isText {
			r.block(finding.InvalidInput, in, pointer, "This is not a duration such as 90s, 10m or 1h.")
			return
		}
	}
	switch a.notice {
	case asInfo:
		r.report(string(a.verdict), finding.Info, in, pointer, "%s", a.text)
	case asWarning:
		r.report(string(a.verdict), finding.Warning, in, pointer, "%s", a.text)
	case asHold:
		r.hold(string(a.verdict), in, pointer, "%s", a.text)
	case byCode:
	}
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
