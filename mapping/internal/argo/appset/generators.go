package appset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// kindOf returns the key that says which generator this is.
func kindOf(generator map[string]any) string {
	for _, key := range jsontree.Keys(generator) {
		if key != "selector" && generator[key] != nil {
			return key
		}
	}
	return ""
}

// generate returns the sets of parameters that a generator gives and its selector keeps.
func (e *expander) generate(ctx context.Context, generator map[string]any) ([]parameters, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	kind := kindOf(generator)
	spec := jsontree.Get[map[string]any](generator, kind)
	var sets []parameters
	var err error
	switch kind {
	case "list":
		sets, err = e.list(spec)
	case "git":
		sets, err = e.git(ctx, spec)
	case "clusters":
		sets, err = e.clusters(spec)
	case "matrix":
		sets, err = e.matrix(ctx, spec)
	case "merge":
		sets, err = e.merge(ctx, spec)
	case "scmProvider", "pullRequest", "clusterDecisionResource", "plugin":
		err = notExpanded("the generator %s asks another system", kind)
	default:
		err = fmt.Errorf("there is no generator %q", kind)
	}
	selector := jsontree.Get[map[string]any](generator, "selector")
	return slices.DeleteFunc(sets, func(set parameters) bool { return !Selects(selector, flatten(set)) }), err
}

func (e *expander) list(spec map[string]any) ([]parameters, error) {
	var sets []parameters
	for i, element := range jsontree.Get[[]any](spec, "elements") {
		set, isMap := element.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("element %d of the list is no map", i)
		}
		if !e.isGo() {
			var err error
			if set, err = textsOfElement(set); err != nil {
				return nil, fmt.Errorf("element %d of the list: %w", i, err)
			}
		}
		sets = append(sets, jsontree.Clone(set))
	}
	var fromText []any
	if err := decode(jsontree.Get[string](spec, "elementsYaml"), &fromText); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	for _, element := range fromText {
		sets = append(sets, jsontree.Get[map[string]any](element))
	}
	return sets, nil
}

// textsOfElement gives an element the form for the old syntax, which has only texts, and a map of them under values.
func textsOfElement(element map[string]any) (parameters, error) {
	set := maps.Clone(element)
	if values, isMap := element["values"].(map[string]any); isMap {
		delete(set, "values")
		for key, value := range values {
			set["values."+key] = value
		}
	}
	for _, key := range jsontree.Keys(set) {
		if _, isText := set[key].(string); !isText {
			return nil, fmt.Errorf("%s is no text, which Argo CD refuses without goTemplate", key)
		}
	}
	return set, nil
}

// matrix combines each set of the first generator with each of the second, which may use the first one's parameters.
func (e *expander) matrix(ctx context.Context, spec map[string]any) ([]parameters, error) {
	generators := jsontree.Get[[]any](spec, "generators")
	if len(generators) != 2 {
		return nil, errors.New("a matrix needs exactly two generators")
	}
	outer, err := e.generate(ctx, jsontree.Get[map[string]any](generators[0]))
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, first := range outer {
		generator, err := e.fillGenerator(jsontree.Get[map[string]any](generators[1]), first)
		if err != nil {
			return nil, err
		}
		inner, err := e.generate(ctx, generator)
		if err != nil {
			return nil, err
		}
		for _, second := range inner {
			if err := e.combine(second, first); err != nil {
				return nil, err
			}
		}
		if sets = append(sets, inner...); len(sets) > maxApplications {
			return nil, notExpanded("it has more than %d Applications", maxApplications)
		}
	}
	return sets, nil
}

func (e *expander) fillGenerator(generator map[string]any, from parameters) (map[string]any, error) {
	if len(from) == 0 {
		return generator, nil
	}
	return e.fillTree(generator, from)
}

// combine adds the first generator's parameters to the second one's.
func (e *expander) combine(second, first parameters) error {
	if !e.isGo() {
		for _, key := range jsontree.Keys(first) {
			if value, isInBoth := second[key]; isInBoth && fmt.Sprint(value) != fmt.Sprint(first[key]) {
				return fmt.Errorf("both generators of the matrix give the parameter %s, and differently", key)
			}
		}
	}
	return override(second, first)
}

func override(set, with parameters) error {
	if set == nil {
		return errors.New("a set of parameters is no map")
	}
	return mergo.Merge(&set, jsontree.Clone(with), mergo.WithOverride)
}

// merge lets later generators override those sets of the first that agree with theirs in the merge keys.
func (e *expander) merge(ctx context.Context, spec map[string]any) ([]parameters, error) {
	generators, keys := jsontree.Get[[]any](spec, "generators"), jsontree.Get[[]any](spec, "mergeKeys")
	if len(generators) < 2 || len(keys) == 0 {
		return nil, errors.New("a merge needs mergeKeys, and at least two generators")
	}
	var base []parameters
	var baseByKey map[string]parameters
	for i, generator := range generators {
		sets, err := e.generate(ctx, jsontree.Get[map[string]any](generator))
		if err != nil {
			return nil, err
		}
		byKey, err := byMergeKeys(sets, keys)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			base, baseByKey = sets, byKey
			continue
		}
		for key, set := range baseByKey {
			if err := override(set, byKey[key]); err != nil {
				return nil, err
			}
		}
	}
	return base, nil
}

func byMergeKeys(sets []parameters, keys []any) (map[string]parameters, error) {
	byKey := map[string]parameters{}
	for _, set := range sets {
		var values []any
		for _, key := range keys {
			values = append(values, set[fmt.Sprint(key)])
		}
		identity := jsontree.Canonical(values)
		if _, isTaken := byKey[identity]; isTaken {
			return nil, errors.New("two sets of parameters of one generator agree in all mergeKeys")
		}
		byKey[identity] = set
	}
	return byKey, nil
}

// addValues adds a generator's own values to a set. They may use its other parameters, but not each other.
func (e *expander) addValues(set parameters, spec map[string]any) error {
	values := map[string]string{}
	for key, template := range jsontree.Get[map[string]any](spec, "values") {
		var err error
		if values[key], err = e.fill(fmt.Sprint(template), set); err != nil {
			return err
		}
	}
	e.addTexts(set, "values", values)
	return nil
}

// addTexts adds a map, unless it is empty. The type matters: a template gets "" from it for a missing key.
func (e *expander) addTexts(set parameters, name string, texts map[string]string) {
	if e.isGo() && len(texts) > 0 {
		set[name] = maps.Clone(texts)
		return
	}
	for key, text := range texts {
		set[name+"."+key] = text
	}
}
