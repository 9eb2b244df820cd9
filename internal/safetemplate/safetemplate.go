// Package safetemplate runs the small Go templates of ResourceSets in this process.
// It bounds their time, their output, and the functions with which one call takes all memory.
package safetemplate

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
)

// maxTextBytes is more than etcd stores of one object.
const maxTextBytes = 2 << 20

var errTooLarge = errors.New("a template makes more than 2 MiB of text, or counts beyond 10,000")

// maxTime is far more than any object takes.
const maxTime = 2 * time.Second

// Execute returns a template's output, and refuses more than an object can hold.
// Nothing can interrupt a template that loops without output, so that is left behind at the limit.
func Execute(ctx context.Context, parsed *template.Template) (string, error) {
	routine := worker.Routine[any, string, any, any]{Do: func(context.Context, any, worker.Ask[any, any]) (string, error) {
		var output boundedText
		err := parsed.Execute(&output, nil)
		return output.String(), err
	}}
	return routine.Run(ctx, worker.Runner{Time: maxTime}, nil, nil)
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(data []byte) (int, error) {
	if b.Len()+len(data) > maxTextBytes {
		return 0, errTooLarge
	}
	return b.Builder.Write(data)
}

// Bound guards those of Sprig's functions with which one call takes all memory, or makes a map that holds itself.
func Bound(all template.FuncMap) {
	counting := []string{
		"until", "untilStep", "seq", "repeat", "indent", "nindent",
		"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes",
	}
	for _, name := range counting {
		if function, has := all[name]; has {
			all[name] = withArguments(function, refuseLargeCounts)
		}
	}
	for _, name := range []string{"set", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		all[name] = withArguments(all[name], copyAllButFirst)
	}
}

// withArguments returns a function of the same type, whose arguments pass through prepare first.
func withArguments(function any, prepare func([]reflect.Value)) any {
	original := reflect.ValueOf(function)
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		prepare(args)
		if original.Type().IsVariadic() {
			return original.CallSlice(args)
		}
		return original.Call(args)
	}).Interface()
}

// refuseLargeCounts panics, which the template engine turns into the template's error.
func refuseLargeCounts(args []reflect.Value) {
	const largest = 10_000
	for _, arg := range args {
		counts, _ := arg.Interface().([]int)
		if arg.CanInt() {
			counts = []int{int(arg.Int())}
		}
		if slices.ContainsFunc(counts, func(count int) bool { return count > largest || count < -largest }) {
			panic(errTooLarge)
		}
	}
}

func copyAllButFirst(args []reflect.Value) {
	for i, arg := range args[1:] {
		switch value := arg.Interface().(type) {
		case map[string]any:
			args[i+1] = reflect.ValueOf(jsontree.Clone(value))
		case []any:
			args[i+1] = reflect.ValueOf(jsontree.Map(value, func(scalar any) any { return scalar }))
		case []map[string]any:
			for j := range value {
				value[j] = jsontree.Clone(value[j])
			}
		}
	}
}
