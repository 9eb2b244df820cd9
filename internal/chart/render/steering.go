package render

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// steering stands in for the template functions during one execution. Rewritten templates call its
// exported methods. Most of those replace the function of the same name, and take the same arguments.
type steering struct {
	*Renderer
	variant Variant
	// abort ends the render with the given cause.
	abort context.CancelCauseFunc
	// template is the file whose output is being made.
	template string
	// randomCalls counts the calls for a random value in that file.
	randomCalls int
	// draws counts those that give a [Draw].
	draws int
	trace Trace
	// runs has an entry for each file that was executed, by its path.
	runs map[string]*templateRun
	// watched are the maps, besides the values and the release, that the executed files could reach and change.
	watched []watchedMap
}

// templateRun is what one file did when it was executed.
type templateRun struct {
	sources Sources
	// included are the files that it included by their path.
	included []string
}

// recordUse records that the current file has used a source. What NOTES.txt uses stays out of
// the trace: it is rendered only because it can fail, and its output is never deployed.
func (s *steering) recordUse(source Sources) {
	if !isNotes(s.template) {
		s.trace.Sources |= source
	}
	if current := s.runs[s.template]; current != nil {
		current.sources |= source
	}
}

// Enter is called at the start of each file, whether Helm executes it or another file includes it.
func (s *steering) Enter(name string, dot any) string {
	top, _ := dot.(chartutil.Values)
	template, _ := top["Template"].(chartutil.Values)
	// Helm sets .Template.Name to the file that it executes. An included file sees the name of its caller.
	executedByHelm := template["Name"] == name && s.runs[name] == nil
	if executedByHelm {
		s.template = name
		s.randomCalls, s.draws = 0, 0
		s.runs[name] = &templateRun{}
		if s.opts.Helm >= Helm4 {
			turnChartsIntoMaps(top)
		}
		s.watchDot(top)
	} else if current := s.runs[s.template]; current != nil {
		current.included = append(current.included, name)
	}
	return ""
}

// Tpl rewrites the template that `tpl` is about to run.
func (s *steering) Tpl(template string) string {
	rewritten := rewrite(template, s.mode, s.opts.Helm)
	for _, p := range rewritten.parts {
		s.trace.HelmSpecific = s.trace.HelmSpecific || p.helmSpecific
	}
	if rewritten.untracedState {
		s.recordUse(ReleaseState)
	}
	return rewritten.String()
}

// State records that a template has read a field such as .Release.IsInstall, and returns its value.
func (s *steering) State(value any) any {
	s.recordUse(ReleaseState)
	return value
}

// Fail does not fail in an upgrade. Many charts refuse an upgrade when `lookup`
// finds no password, and that would hide what else an upgrade changes.
func (s *steering) Fail(message string) (string, error) {
	if s.variant.Upgrade {
		return "", nil
	}
	return "", errors.New(message)
}

// Required does not fail in an upgrade, for the same reason as Fail.
func (s *steering) Required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return s.Fail(message)
	}
	return value, nil
}

// Keys lists the keys of each map in the order that the variant selects.
func (s *steering) Keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		sorted := jsontree.Keys(dict)
		if len(sorted) > 1 {
			s.recordUse(Order)
			s.trace.LargestMap = max(s.trace.LargestMap, len(sorted))
			sorted = reorder(sorted, s.variant.Order)
		}
		keys = append(keys, sorted...)
	}
	return keys
}

// reorder puts sorted keys into the order that a [Variant] names. It may change its argument.
func reorder(sorted []string, order int) []string {
	switch {
	case order == 1:
		slices.Reverse(sorted)
	case order > 1:
		first := (order - 1) % len(sorted)
		return slices.Concat(sorted[first:], sorted[:first])
	}
	return sorted
}

// Values lists the values of a map in the order of Keys.
func (s *steering) Values(dict map[string]any) []any {
	values := []any{}
	for _, key := range s.Keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// callReal calls one of Helm's own functions. Some take and return a type that
// is not exported, so this needs reflection. The template engine turns a panic
// over a wrong argument into an error, as it does for the function itself.
func callReal(function string, args ...any) (any, error) {
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.ValueOf(arg)
	}
	out := reflect.ValueOf(sprigFunctions()[function]).Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, fmt.Errorf("%s: %v", function, out[1])
	}
	return out[0].Interface(), nil
}
