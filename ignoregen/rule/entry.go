package rule

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Entry is one JSON pointer or one jq expression of a rule.
type Entry struct {
	Text string
	IsJQ bool
}

// Ignored returns the JSON pointers of what the entry alone removes from an object, whichever objects its rule is for.
// They include a field that the entry names and the object lacks.
func (e Entry) Ignored(object *unstructured.Unstructured) []string {
	return newRemoval(object.Object).apply(e)
}

// Field returns the JSON pointer of the one field that the entry removes from every live object, whatever its value.
// It is empty for an entry that searches a list, names several fields or tests a value.
func (e Entry) Field() string {
	probe := &unstructured.Unstructured{Object: map[string]any{}}
	probe.SetUID(liveUID)
	fields := e.Ignored(probe)
	if len(fields) != 1 || fields[0] == "" {
		return ""
	}
	// A test for null passes while the field is absent.
	if unstructured.SetNestedField(probe.Object, "any value", jsontree.Split(fields[0])...) != nil || !slices.Equal(e.Ignored(probe), fields) {
		return ""
	}
	return fields[0]
}

// IsLiveOnly reports whether the entry starts with a test that a live object passes, and a manifest does not.
func (e Entry) IsLiveOnly() bool {
	stages := e.stages()
	if len(stages) < 2 {
		return false
	}
	test, probe := Entry{Text: stages[0], IsJQ: true}, &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{}}}
	return len(test.Ignored(probe)) == 0 && slices.Equal(test.Ignored(AsLive(probe)), []string{""})
}

// stages returns the parts of an expression between its pipes, each as jq would print it.
func (e Entry) stages() []string {
	query, err := gojq.Parse(e.Text)
	if !e.IsJQ || err != nil {
		return nil
	}
	var stages []string
	for ; query.Op == gojq.OpPipe && len(query.Patterns)+len(query.FuncDefs) == 0; query = query.Right {
		stages = append(stages, query.Left.String())
	}
	return append(stages, query.String())
}

// includes reports whether the entry is sure to remove from a live object all that another one does.
func (e Entry) includes(other Entry) bool {
	field, ours, theirs := e.Field(), e.stagesWhenLive(), other.stagesWhenLive()
	isInField := func(inner Entry) bool {
		return field != "" && inner.Field() != "" && jsontree.Within(inner.Field(), field)
	}
	// Each further stage leads deeper into what the earlier ones have found, or filters it.
	for end := 1; end <= len(theirs); end++ {
		if slices.Equal(ours, theirs[:end]) || isInField(Entry{Text: strings.Join(theirs[:end], " | "), IsJQ: true}) {
			return true
		}
	}
	return e == other || isInField(other)
}

func (e Entry) stagesWhenLive() []string {
	if e.IsLiveOnly() {
		return e.stages()[1:]
	}
	return e.stages()
}

func compile(program string) (*gojq.Code, error) {
	query, err := gojq.Parse(program)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// pathsOf returns the paths that `del(expression)` would delete. There are none if
// that fails or takes more than one second, since Argo CD then skips the expression.
func pathsOf(expression string, document any) []any {
	code, err := compile("[path(" + expression + ")] as $paths | delpaths($paths) | $paths")
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	paths, _ := code.RunWithContext(ctx, document).Next()
	return jsontree.Get[[]any](paths)
}
