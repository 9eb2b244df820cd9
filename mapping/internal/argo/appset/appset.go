// Package appset expands an ApplicationSet into its Applications, as Argo CD's controller does.
//
// A generator gives sets of parameters, and each set fills in the template once. This package runs the
// generators that need no network: list, Git, clusters, and the matrix and the merge of those.
// Argo CD's own package for this cannot be imported from outside its module.
package appset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

const (
	maxApplications = 20_000
	timeLimit       = 30 * time.Second
)

// ErrNotExpanded is wrapped by the error for a generator that may well work, but needs what is not at hand.
var ErrNotExpanded = errors.New("it is not expanded")

type notExpandedError struct{ error }

func (notExpandedError) Is(target error) bool { return target == ErrNotExpanded }

func notExpanded(format string, args ...any) error {
	return notExpandedError{fmt.Errorf(format, args...)}
}

// World is what generators read.
type World struct {
	// Clusters are the Secrets that register clusters.
	Clusters []*corev1.Secret
	// Repository returns the files of a Git repository. It may be nil.
	Repository func(ctx context.Context, url, revision string) (fs.FS, error)
}

// Expansion is what came of an ApplicationSet.
type Expansion struct {
	Applications []*unstructured.Unstructured
	// Problems has one entry for each generator that gave no Applications because of an error.
	Problems []Problem
	// MayHaveMore is set if Argo CD may generate further Applications, for clusters that are not known or past a problem.
	MayHaveMore bool
}

// Problem is why a generator, at a JSON pointer into the set, was not expanded.
type Problem struct {
	Field string
	Err   error
}

// Expand does not modify the set.
func Expand(ctx context.Context, set *unstructured.Unstructured, world World) Expansion {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, notExpanded("it takes more than %s", timeLimit))
	defer cancel()
	// Nothing can interrupt a template that loops without output, so it is left behind at the limit.
	done := make(chan Expansion, 1)
	own := set.DeepCopy()
	go func() { done <- expand(ctx, own, world) }()
	select {
	case expansion := <-done:
		return expansion
	case <-ctx.Done():
		return Expansion{Problems: []Problem{{"/spec/generators", context.Cause(ctx)}}, MayHaveMore: true}
	}
}

// expander expands one set.
type expander struct {
	World
	set *unstructured.Unstructured
	templates
	usesClusters bool
}

func expand(ctx context.Context, set *unstructured.Unstructured, world World) Expansion {
	e := &expander{World: world, set: set}
	var err error
	if e.templates, err = templatesOf(set); err != nil {
		return Expansion{Problems: []Problem{{"/spec/goTemplateOptions", err}}, MayHaveMore: true}
	}
	var expansion Expansion
	for i, generator := range jsontree.Get[[]any](set.Object, "spec", "generators") {
		applications, err := e.applicationsOf(ctx, jsontree.Get[map[string]any](generator))
		if err != nil {
			expansion.Problems = append(expansion.Problems, Problem{jsontree.Index("/spec/generators", i), err})
			continue
		}
		expansion.Applications = append(expansion.Applications, applications...)
	}
	expansion.MayHaveMore = e.usesClusters || len(expansion.Problems) > 0
	return expansion
}

func (e *expander) applicationsOf(ctx context.Context, generator map[string]any) ([]*unstructured.Unstructured, error) {
	sets, err := e.generate(ctx, generator)
	if err != nil {
		return nil, err
	}
	template := Template(e.set).Object
	own := jsontree.Get[map[string]any](generator, kindOf(generator), "template")
	template = jsontree.Merge(template, withoutBlanks(own))
	applications := make([]*unstructured.Unstructured, len(sets))
	for i, parameters := range sets {
		if applications[i], err = e.application(template, parameters); err != nil {
			return nil, err
		}
	}
	return applications, ctx.Err()
}

// Template returns a set's template as an Application, with its placeholders. It shares the set's spec.
func Template(set *unstructured.Unstructured) *unstructured.Unstructured {
	identity := map[string]any{
		"apiVersion": set.GetAPIVersion(),
		"kind":       "Application",
		"metadata":   map[string]any{"namespace": set.GetNamespace()},
	}
	template := jsontree.Get[map[string]any](set.Object, "spec", "template")
	return &unstructured.Unstructured{Object: jsontree.Merge(template, identity)}
}

// Additions returns a text that has the name of each field that a set adds to its template, by a patch or a generator.
func Additions(set *unstructured.Unstructured) string {
	additions := jsontree.Get[string](set.Object, "spec", "templatePatch")
	for _, generator := range jsontree.Get[[]any](set.Object, "spec", "generators") {
		fields := jsontree.Get[map[string]any](generator)
		additions += jsontree.Canonical(withoutBlanks(jsontree.Get[map[string]any](fields, kindOf(fields), "template")))
	}
	return additions
}

// withoutBlanks drops what a generator's template leaves to the set's. In a live set that is spelled out as empty.
func withoutBlanks(fields map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		if inner, isMap := value.(map[string]any); isMap {
			if inner = withoutBlanks(inner); len(inner) > 0 || key == "automated" {
				kept[key] = inner
			}
		} else if value != nil && value != "" {
			kept[key] = value
		}
	}
	return kept
}

func (e *expander) application(template map[string]any, parameters parameters) (*unstructured.Unstructured, error) {
	content, err := e.fillTree(template, parameters)
	if err != nil {
		return nil, err
	}
	application := &unstructured.Unstructured{Object: content}
	preserves := jsontree.Get[bool](e.set.Object, "spec", "syncPolicy", "preserveResourcesOnDeletion")
	if !preserves && len(application.GetFinalizers()) == 0 {
		application.SetFinalizers([]string{argov1.ResourcesFinalizerName})
	}
	if patch := jsontree.Get[string](e.set.Object, "spec", "templatePatch"); patch != "" {
		if application.Object, err = e.patch(content, patch, parameters); err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	application.SetNamespace(e.set.GetNamespace())
	return application, nil
}

func (e *expander) patch(application map[string]any, template string, parameters parameters) (map[string]any, error) {
	text, err := e.fill(template, parameters)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := decode(text, &patch); err != nil {
		return nil, err
	}
	// A patch cannot change the project.
	unstructured.RemoveNestedField(patch, "spec", "project")
	// An Application has no list with a merge key but its finalizers, and has free-form values.
	finalizers := slices.Concat(
		jsontree.Get[[]any](patch, "metadata", "finalizers"), jsontree.Get[[]any](application, "metadata", "finalizers"),
	)
	patched := mergePatch(application, patch)
	if metadata, isMap := patched["metadata"].(map[string]any); isMap && len(finalizers) > 0 {
		metadata["finalizers"] = finalizers
	}
	return patched, nil
}

// mergePatch merges maps, replaces anything else, and removes a key for a null.
func mergePatch(base, patch map[string]any) map[string]any {
	merged := jsontree.Merge(base, nil)
	for key, value := range patch {
		inner, isMap := value.(map[string]any)
		switch {
		case value == nil:
			delete(merged, key)
		case isMap:
			merged[key] = mergePatch(jsontree.Get[map[string]any](base, key), inner)
		default:
			merged[key] = value
		}
	}
	return merged
}
