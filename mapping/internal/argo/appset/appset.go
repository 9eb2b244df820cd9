// Package appset expands an ApplicationSet into its Applications, as Argo CD's controller does.
//
// A generator gives sets of parameters, and each set fills in the template once. Argo CD's own code does the filling in.
// The generators are ours: list, Git, OCI, clusters, and the matrix and the merge of those. Argo CD's need a cluster,
// write to the process's log, and bring the clients of every Git host. A differential test holds ours against them.
package appset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"dario.cat/mergo"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

const (
	maxApplications = 20_000
	// maxTime is half of the default for a chart, since a set is rendered only once.
	maxTime = 30 * time.Second
)

// World is what generators read.
type World struct {
	// Version is that of Argo CD. The zero value allows all that any version has.
	Version argocd.Version
	// Clusters are the Secrets that register clusters.
	Clusters []*corev1.Secret
	// Open returns the files of a Git repository or of an OCI artifact.
	Open func(context.Context, Repository) (fs.FS, error)
	// Runner runs the templates, which are programs.
	Runner worker.Runner
}

// Repository is what a Git generator or an OCI generator reads.
type Repository struct{ URL, Revision string }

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
	Field, Reason string
	// LacksInput is set for a generator that may well work, but needs what is not at hand.
	LacksInput  bool
	IsPastLimit bool
}

func problemAt(field string, err error) Problem {
	_, lacksInput := errors.AsType[lackError](err)
	return Problem{Field: field, Reason: err.Error(), LacksInput: lacksInput, IsPastLimit: errors.Is(err, worker.ErrLimit)}
}

// lackError is the error of such a generator.
type lackError struct{ error }

func lacks(format string, args ...any) error { return lackError{fmt.Errorf(format, args...)} }

// Routine is what a worker has to serve for sets.
var Routine = worker.Routine[request, Expansion, worker.FileQuestion[Repository], worker.FileAnswer]{Name: "set", Do: expand}

type request struct {
	Set map[string]any
	// Before36 is set for an Argo CD without the OCI generator and the function tpl.
	Before36 bool
	Clusters []cluster
}

// Expand does not modify the set.
func Expand(ctx context.Context, set *unstructured.Unstructured, world World) Expansion {
	r := request{Set: set.Object, Before36: world.Version != argocd.Version{} && !world.Version.AtLeast(3, 6)}
	for _, secret := range world.Clusters {
		r.Clusters = append(r.Clusters, clusterOf(secret))
	}
	world.Runner.Time = cmp.Or(world.Runner.Time/2, maxTime)
	expansion, err := Routine.Run(ctx, world.Runner, r, worker.AnswerFiles(world.Open))
	if err != nil {
		return Expansion{Problems: []Problem{problemAt("/spec/generators", err)}, MayHaveMore: true}
	}
	return expansion
}

// expander expands one set.
type expander struct {
	request
	// spec has no generators, since each is decoded alone.
	spec         argov1.ApplicationSetSpec
	open         func(Repository) (fs.FS, error)
	usesClusters bool
}

func expand(ctx context.Context, r request, host worker.Ask[worker.FileQuestion[Repository], worker.FileAnswer]) (Expansion, error) {
	opened := map[Repository]fs.FS{}
	e := &expander{request: r, open: func(from Repository) (_ fs.FS, err error) {
		if opened[from] == nil {
			opened[from], err = worker.Files(ctx, host, from)
		}
		return opened[from], err
	}}
	if problem := e.decode(); problem != nil {
		return Expansion{Problems: []Problem{*problem}, MayHaveMore: true}, nil
	}
	var expansion Expansion
	for i, generator := range jsontree.Get[[]any](r.Set, "spec", "generators") {
		applications, err := e.applicationsOf(ctx, generator)
		if err != nil {
			expansion.Problems = append(expansion.Problems, problemAt(jsontree.Index("/spec/generators", i), err))
		}
		expansion.Applications = append(expansion.Applications, applications...)
	}
	expansion.MayHaveMore = e.usesClusters || len(expansion.Problems) > 0
	return expansion, nil
}

func (e *expander) decode() *Problem {
	spec := maps.Clone(jsontree.Get[map[string]any](e.Set, "spec"))
	delete(spec, "generators")
	if err := convert(spec, &e.spec); err != nil {
		return &Problem{Field: "/spec", Reason: err.Error()}
	}
	for _, option := range e.spec.GoTemplateOptions {
		if !slices.Contains([]string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}, option) {
			return &Problem{Field: "/spec/goTemplateOptions", Reason: "there is no option " + option + " for Go templates"}
		}
	}
	var problem *Problem
	jsontree.Walk(e.Set["spec"], "/spec", func(pointer string, value any) {
		if e.Before36 && e.spec.GoTemplate && callsTpl(jsontree.Get[string](value)) {
			problem = &Problem{Field: pointer, Reason: "the function tpl needs Argo CD 3.6"}
		}
	})
	return problem
}

// convert decodes fields into one of Argo CD's types. Its error quotes no value.
func convert(fields, into any) error {
	err := json.Unmarshal([]byte(jsontree.Canonical(fields)), into)
	if wrongType, isKnown := errors.AsType[*json.UnmarshalTypeError](err); isKnown {
		return fmt.Errorf("the field %s has the wrong type", wrongType.Field)
	}
	return err
}

func (e *expander) applicationsOf(ctx context.Context, fields any) ([]*unstructured.Unstructured, error) {
	var generator argov1.ApplicationSetGenerator
	if err := convert(fields, &generator); err != nil {
		return nil, err
	}
	sets, template, err := e.generate(ctx, &generator)
	if err == nil {
		err = mergo.Merge(&template, e.spec.Template)
	}
	applications := make([]*unstructured.Unstructured, len(sets))
	for i := 0; i < len(sets) && err == nil; i++ {
		applications[i], err = e.application(template, sets[i])
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	return applications, nil
}
