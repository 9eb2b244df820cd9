package render

import (
	"context"
	"maps"
	"reflect"

	"helm.sh/helm/v3/pkg/chartutil"
)

// executePartially executes only the files that the variant can change, and takes the output
// of the others from the base render. It reports false if that is not known to be right.
func (r *Renderer) executePartially(
	ctx context.Context, abort context.CancelCauseFunc, variant Variant,
) (*execution, bool) {
	only := r.affectedBy(variant)
	if only == nil {
		return nil, false
	}
	r.assemble(only)
	partial, err := r.execute(ctx, abort, variant)
	if err != nil || !partial.sharedStateUnchanged() {
		return nil, false
	}
	texts := maps.Clone(r.base.texts)
	for name := range partial.runs {
		texts[name] = partial.texts[name]
	}
	partial.texts = texts
	return partial, true
}

// affectedBy returns the files whose output the variant can change, with
// those that they include. It returns nil if any file may be affected.
func (r *Renderer) affectedBy(variant Variant) selection {
	// Reading the chart's version is never traced, and reading the release's state is not always.
	changeIsUntraced := variant.Suffixed || (variant.Upgrade && r.untracedState)
	if r.base == nil || changeIsUntraced {
		return nil
	}
	affected := selection{}
	var add func(name string)
	add = func(name string) {
		if affected[name] {
			return
		}
		affected[name] = true
		if run := r.base.runs[name]; run != nil {
			for _, included := range run.included {
				add(included)
			}
		}
	}
	changed := variant.sources()
	for name, run := range r.base.runs {
		if run.sources.Has(changed) && !isNotes(name) {
			add(name)
		}
	}
	return affected
}

// scope is the dot that all templates of one chart share.
type scope struct {
	dot chartutil.Values
	// before is a copy of the dot's top level, from when the chart's first template began.
	before chartutil.Values
}

// watchScope remembers a dot, unless the template before had the same one.
func (s *steering) watchScope(dot chartutil.Values) {
	if len(s.scopes) > 0 && sameMap(s.scopes[len(s.scopes)-1].dot, dot) {
		return
	}
	s.scopes = append(s.scopes, scope{dot: dot, before: maps.Clone(dot)})
}

// unchanged reports whether the dot has gained no key, and still has the same values and release.
func (sc scope) unchanged() bool {
	return len(sc.dot) == len(sc.before) &&
		sameMap(sc.dot["Values"], sc.before["Values"]) &&
		sameMap(sc.dot["Release"], sc.before["Release"])
}

// sameMap reports whether a and b are one and the same map, and not just equal.
func sameMap(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return x.Kind() == reflect.Map && y.Kind() == reflect.Map && x.UnsafePointer() == y.UnsafePointer()
}

// sharedStateUnchanged reports whether the templates left their dot, the release and the
// values as they found them. If so, no template's output depends on which others were executed.
func (e *execution) sharedStateUnchanged() bool {
	for _, sc := range e.scopes {
		if !sc.unchanged() {
			return false
		}
	}
	if !reflect.DeepEqual(e.top["Release"], e.release(e.variant)) {
		return false
	}
	valuesAfter, _ := e.top["Values"].(chartutil.Values)
	return reflect.DeepEqual(map[string]any(valuesAfter), e.values)
}
