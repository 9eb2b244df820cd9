package appset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dario.cat/mergo"
	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
)

// generate returns the sets of parameters that a generator gives and its selector keeps, and its own template.
func (e *expander) generate(ctx context.Context, g *argov1.ApplicationSetGenerator) ([]parameters, argov1.ApplicationSetTemplate, error) {
	var sets []parameters
	var template argov1.ApplicationSetTemplate
	selector, err := setutils.LabelSelectorAsSelector(cmp.Or(g.Selector, &metav1.LabelSelector{}))
	switch err = cmp.Or(context.Cause(ctx), err); {
	case err != nil:
	case g.List != nil:
		template = g.List.Template
		sets, err = e.list(g.List)
	case g.Git != nil:
		template = g.Git.Template
		sets, err = e.paths(g.Git, pathspecMatcher())
	case g.Oci != nil && e.Before36:
		err = errors.New("the generator oci needs Argo CD 3.6")
	case g.Oci != nil:
		template = g.Oci.Template
		sets, err = e.oci(g.Oci)
	case g.Clusters != nil:
		template = g.Clusters.Template
		sets, err = e.clusters(g.Clusters)
	case g.Matrix != nil:
		template = g.Matrix.Template
		sets, err = e.matrix(ctx, g.Matrix.Generators)
	case g.Merge != nil:
		template = g.Merge.Template
		sets, err = e.merge(ctx, g.Merge)
	case g.SCMProvider != nil || g.PullRequest != nil || g.ClusterDecisionResource != nil || g.Plugin != nil:
		err = lacks("the generator asks another system")
	default:
		err = errors.New("it is of no kind that Argo CD knows")
	}
	if err != nil || g.Selector == nil {
		return sets, template, err
	}
	return slices.DeleteFunc(sets, func(set parameters) bool { return !selector.Matches(flatten(set)) }), template, nil
}

// nested runs a generator of a matrix or a merge, once the parameters of another are filled into it.
func (e *expander) nested(ctx context.Context, nested argov1.ApplicationSetNestedGenerator, from parameters) ([]parameters, error) {
	generator := &argov1.ApplicationSetGenerator{}
	if err := convert(nested, generator); err != nil {
		return nil, err
	}
	generator, err := new(setutils.Render).RenderGeneratorParams(generator, from, e.spec.GoTemplate, e.spec.GoTemplateOptions)
	if err != nil {
		return nil, withoutTemplate(err)
	}
	sets, _, err := e.generate(ctx, generator)
	return sets, err
}

// flatten returns each scalar of a set as a string, under the keys that lead to it joined by dots.
func flatten(set parameters) labels.Set {
	flat := labels.Set{}
	jsontree.Walk(set, "", func(pointer string, value any) {
		name := strings.Join(jsontree.Split(pointer), ".")
		switch value := value.(type) {
		case map[string]string:
			for key, text := range value {
				flat[name+"."+key] = text
			}
		case map[string]any, []any:
		default:
			flat[name] = fmt.Sprint(value)
		}
	})
	return flat
}

func (e *expander) list(g *argov1.ListGenerator) ([]parameters, error) {
	sets := make([]parameters, len(g.Elements))
	for i, element := range g.Elements {
		if json.Unmarshal(element.Raw, &sets[i]) != nil {
			return nil, fmt.Errorf("element %d of the list is no map", i)
		}
		if err := e.requireStrings(sets[i]); err != nil {
			return nil, fmt.Errorf("element %d of the list: %w", i, err)
		}
	}
	var fromText []parameters
	if err := readYAML(g.ElementsYaml, &fromText); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	return append(sets, fromText...), nil
}

// requireStrings gives an element the form for the old syntax, which has only strings, and a map of them under values.
func (e *expander) requireStrings(element parameters) error {
	if e.spec.GoTemplate {
		return nil
	}
	if values, isMap := element["values"].(map[string]any); isMap {
		delete(element, "values")
		for key, value := range values {
			element["values."+key] = value
		}
	}
	for _, key := range jsontree.Keys(element) {
		if _, isString := element[key].(string); !isString || key == "values" {
			return fmt.Errorf("%s has a type that Argo CD refuses without goTemplate", key)
		}
	}
	return nil
}

// matrix combines each set of the first generator with each of the second, which may use the first one's parameters.
func (e *expander) matrix(ctx context.Context, generators []argov1.ApplicationSetNestedGenerator) ([]parameters, error) {
	if len(generators) != 2 {
		return nil, errors.New("a matrix needs exactly two generators")
	}
	outer, err := e.nested(ctx, generators[0], nil)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, first := range outer {
		inner, err := e.nested(ctx, generators[1], first)
		for i := 0; i < len(inner) && err == nil; i++ {
			inner[i], err = e.combine(first, inner[i])
		}
		if err != nil {
			return nil, err
		}
		if sets = append(sets, inner...); len(sets) > maxApplications {
			return nil, fmt.Errorf("%w: it has more than %d Applications", worker.ErrLimit, maxApplications)
		}
	}
	return sets, nil
}

func (e *expander) combine(first, second parameters) (parameters, error) {
	if e.spec.GoTemplate {
		err := mergo.Merge(&second, jsontree.Clone(first), mergo.WithOverride)
		return second, err
	}
	return setutils.CombineStringMaps(first, second)
}

// merge lets later generators override those sets of the first that agree with theirs in the merge keys.
func (e *expander) merge(ctx context.Context, g *argov1.MergeGenerator) ([]parameters, error) {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		return nil, errors.New("a merge needs mergeKeys, and at least two generators")
	}
	var base []parameters
	positions := map[string]int{}
	for i, generator := range g.Generators {
		sets, err := e.nested(ctx, generator, nil)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, set := range sets {
			identity := identityOf(set, g.MergeKeys)
			switch position, isInBase := positions[identity]; {
			case seen[identity]:
				return nil, errors.New("two sets of parameters of one generator agree in all mergeKeys")
			case i == 0:
				positions[identity], base = len(base), append(base, set)
			case isInBase:
				if err := mergo.Merge(&base[position], set, mergo.WithOverride); err != nil {
					return nil, err
				}
			}
			seen[identity] = true
		}
	}
	return base, nil
}

func identityOf(set parameters, keys []string) string {
	var values []any
	for _, key := range keys {
		values = append(values, set[key])
	}
	return jsontree.Canonical(values)
}

// addValues adds a generator's own values to each set. They may use its other parameters, but not each other.
func (e *expander) addValues(sets []parameters, templates map[string]string) (err error) {
	for _, set := range sets {
		values := map[string]string{}
		for _, key := range jsontree.Keys(templates) {
			if values[key], err = e.fill(templates[key], set); err != nil {
				return err
			}
		}
		e.addStrings(set, "values", values)
	}
	return nil
}

// addStrings adds a map, unless it is empty. The type matters: a template gets "" from it for a missing key.
func (e *expander) addStrings(set parameters, name string, texts map[string]string) {
	if e.spec.GoTemplate && len(texts) > 0 {
		set[name] = maps.Clone(texts)
		return
	}
	for key, text := range texts {
		set[name+"."+key] = text
	}
}
