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

	"github.com/argobridge/argobridge/internal/jsontree"
)

// Sources is a set of the things that can make two renders differ.
type Sources uint8

// The sources.
const (
	// Random is a random value; FewOutcomes, one on which two draws may well agree.
	Random Sources = 1 << iota
	FewOutcomes
	// Clock is the present time.
	Clock
	// Order is that of a map of several entries.
	Order
	// ReleaseState is the revision, or install versus upgrade.
	ReleaseState
)

// Has reports whether the sets have a source in common.
func (s Sources) Has(other Sources) bool { return s&other != 0 }

// Trace is what a render did that can make another one differ.
type Trace struct {
	Sources
	Lookups []Lookup
	Hashes  []Hash
	// LargestMap is the size of the largest map whose order was used.
	LargestMap int
	// AbsentAPIs are those that templates asked for in vain.
	AbsentAPIs []string
}

// Lookup is one call of `lookup`.
type Lookup struct {
	Kind, Namespace, Name string
	Template              string
}

// Hash is one call of a function that hides its input: a checksum, a password hash, a cipher.
type Hash struct {
	Input, Output string
}

// steering stands in for the template functions during one render.
// Its exported methods are called from rewritten templates.
type steering struct {
	*Renderer
	variant Variant
	abort   context.CancelCauseFunc
	// template is the file whose output is being made, and draws counts its random calls.
	template string
	draws    int
	trace    Trace
	runs     map[string]*run
	// scopes has each chart's dot as it was when its first template began.
	scopes []scope
}

// run is what one template did.
type run struct {
	sources Sources
	// included are the files that it included by their path.
	included []string
}

// note records the use of a source. NOTES.txt is rendered, since it can fail, but never deployed.
func (s *steering) note(source Sources) {
	if !isNotes(s.template) {
		s.trace.Sources |= source
	}
	if current := s.runs[s.template]; current != nil {
		current.sources |= source
	}
}

// Enter starts a file: on Helm's behalf if the dot is made for it, or else for an `include`.
func (s *steering) Enter(name string, dot any) string {
	top, _ := dot.(chartutil.Values)
	if template, _ := top["Template"].(chartutil.Values); template["Name"] == name && s.runs[name] == nil {
		s.template, s.draws, s.runs[name] = name, 0, &run{}
		s.watchScope(top)
	} else if current := s.runs[s.template]; current != nil {
		current.included = append(current.included, name)
	}
	return ""
}

// Tpl rewrites the template that `tpl` is about to run.
func (s *steering) Tpl(template string) string {
	rewritten := rewrite(template, s.mode)
	if rewritten.stateHidden {
		s.note(ReleaseState)
	}
	return rewritten.String()
}

// State passes on a field such as .Release.IsInstall.
func (s *steering) State(value any) any {
	s.note(ReleaseState)
	return value
}

// Fail lets an upgrade through: charts refuse one when `lookup` finds no
// password, which would hide what else an upgrade changes.
func (s *steering) Fail(message string) (string, error) {
	if s.variant.Upgrade {
		return "", nil
	}
	return "", errors.New(message)
}

// Required lets an upgrade through as Fail does.
func (s *steering) Required(message string, value any) (any, error) {
	if text, isText := value.(string); value == nil || isText && text == "" {
		return s.Fail(message)
	}
	return value, nil
}

func (s *steering) Keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		sorted := jsontree.Keys(dict)
		if len(sorted) > 1 {
			s.note(Order)
			s.trace.LargestMap = max(s.trace.LargestMap, len(sorted))
			if order := s.variant.Order; order == 1 {
				slices.Reverse(sorted)
			} else if order > 1 {
				first := (order - 1) % len(sorted)
				sorted = slices.Concat(sorted[first:], sorted[:first])
			}
		}
		keys = append(keys, sorted...)
	}
	return keys
}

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
