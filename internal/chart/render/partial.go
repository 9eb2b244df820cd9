package render

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/object/jsontree"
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

// watchedMap is a map that templates share, such as the dot of a chart.
type watchedMap struct {
	current map[string]any
	// before is a copy of its top level, from before any template could change it.
	before map[string]any
}

// watchDot remembers the dot of a chart, with those of the subcharts, which it leads to.
func (s *steering) watchDot(dot map[string]any) {
	isWatched := slices.ContainsFunc(s.watched, func(w watchedMap) bool { return sameMap(w.current, dot) })
	if isWatched {
		return
	}
	subcharts := jsontree.Get[map[string]any](dot, "Subcharts")
	chartInHelm4 := jsontree.Get[map[string]any](dot, "Chart")
	for _, shared := range []map[string]any{dot, subcharts, chartInHelm4} {
		s.watched = append(s.watched, watchedMap{current: shared, before: maps.Clone(shared)})
	}
	for _, sub := range subcharts {
		s.watchDot(jsontree.Get[map[string]any](sub))
	}
}

// unchanged reports whether each key still holds what it did, and no key was added.
func (w watchedMap) unchanged() bool {
	current, before := maps.Clone(w.current), maps.Clone(w.before)
	// Helm itself sets this key of a dot, before each file.
	delete(current, "Template")
	delete(before, "Template")
	return maps.EqualFunc(current, before, func(a, b any) bool {
		if reflect.ValueOf(a).Kind() == reflect.Map {
			return sameMap(a, b)
		}
		return reflect.DeepEqual(a, b)
	})
}

// sameMap reports whether a and b are one and the same map, and not just equal.
func sameMap(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return x.Kind() == reflect.Map && y.Kind() == reflect.Map && x.UnsafePointer() == y.UnsafePointer()
}

// sharedStateUnchanged reports whether the templates left their dots, the release and the
// values as they found them. If so, no template's output depends on which others were executed.
func (e *execution) sharedStateUnchanged() bool {
	for _, shared := range e.watched {
		if !shared.unchanged() {
			return false
		}
	}
	if !reflect.DeepEqual(e.top["Release"], e.release(e.variant)) {
		return false
	}
	valuesAfter, _ := e.top["Values"].(chartutil.Values)
	return reflect.DeepEqual(map[string]any(valuesAfter), e.values)
}
