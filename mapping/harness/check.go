package harness

import (
	"errors"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Check plans the import of the objects in Argo CD's namespace. Problems with the import
// are findings. It returns an error only if opts.Agent has a Project but no Org.
func Check(objects []*unstructured.Unstructured, opts Options) (*Result, error) {
	if opts.Agent.Project != "" && opts.Agent.Org == "" {
		return nil, errors.New("a project's agent needs its organization too")
	}
	c := newChecker(objects, opts)
	c.findAgentNamespace()
	c.readProjects()
	c.planRepairs()
	c.checkMappings()
	for _, object := range objects {
		c.addEntity(object)
		c.checkExpressions(object)
	}
	c.checkAgent()
	return &Result{Plan: c.plan, Findings: finding.Sorted(c.findings)}, nil
}

// checker accumulates the plan and the findings of one call of Check.
type checker struct {
	Options
	// byKind has the objects by the result of kindOf.
	byKind map[string][]*unstructured.Unstructured
	// projects has the AppProjects by name.
	projects map[string]*argov1.AppProject
	// accepted has the mappings that will work, by Argo CD project.
	accepted map[string]Mapping
	repairs  labelRepairs
	plan     Plan
	findings report.List
}

func newChecker(objects []*unstructured.Unstructured, opts Options) *checker {
	c := &checker{
		Options:  opts,
		byKind:   map[string][]*unstructured.Unstructured{},
		projects: map[string]*argov1.AppProject{},
		accepted: map[string]Mapping{},
		// The lists are not nil, so that they encode as JSON lists even if they stay empty.
		plan: Plan{Mappings: []Mapping{}, Entities: []Entity{}, Services: []Link{}, Environments: []Link{}},
	}
	for _, object := range objects {
		kind := kindOf(object)
		c.byKind[kind] = append(c.byKind[kind], object)
	}
	return c
}
