package render

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// Trace is what a render did that can make another one differ.
type Trace struct {
	// Random is set if a random value was drawn; FewOutcomes, if two draws may well agree.
	Random, FewOutcomes bool
	// Clock is set if the time was read.
	Clock bool
	// Order is set if a map of several entries was listed.
	Order bool
	// ReleaseState is set if the revision, or install versus upgrade, may have been read.
	ReleaseState bool
	Lookups      []Lookup
	Hashes       []Hash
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
	variant   Variant
	start     time.Time
	generated map[generation]any
	template  string
	draws     int // random calls so far
	trace     Trace
}

// note sets a flag of the trace. NOTES.txt is rendered, since it can fail, but never deployed.
func (s *steering) note(flag *bool) {
	*flag = *flag || !isNotes(s.template)
}

// Enter starts a template. An included file passes on its caller's name, or none.
func (s *steering) Enter(dot any) string {
	scope, _ := dot.(chartutil.Values)
	template, _ := scope["Template"].(chartutil.Values)
	if name, _ := template["Name"].(string); name != "" {
		s.template = name
	}
	return ""
}

// Tpl rewrites the template that `tpl` is about to run.
func (s *steering) Tpl(template string) string {
	rewritten, stateHidden := rewrite(template)
	if stateHidden {
		s.note(&s.trace.ReleaseState)
	}
	return rewritten
}

// State passes on a field such as .Release.IsInstall.
func (s *steering) State(value any) any {
	s.note(&s.trace.ReleaseState)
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
			s.note(&s.trace.Order)
			if s.variant.Rotated {
				sorted = append(sorted[1:], sorted[0])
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
