package harness

import (
	"errors"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Check plans the import of the objects in Argo CD's namespace. Problems with the import
// are findings. It returns an error only if opts.Agent has a Project but no Org.
func Check(objects []*unstructured.Unstructured, opts Options) (*Result, error) {
	if opts.Agent.Project != "" && opts.Agent.Org == "" {
		return nil, errors.New("a project's agent needs its organization too")
	}
	c := newChecker(objects, opts)
	c.findAgentNamespace()
	objects = c.withoutOtherArgoCDs(objects)
	c.index(objects)
	c.readInstallation(objects)
	c.readProjects()
	c.labels = newLabeler(objects, c.argo, opts.Sources)
	c.checkMappings()
	c.checkRepositoryUses(objects)
	for _, object := range objects {
		c.addEntities(object)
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
	argo   *argocd.Installation
	// containers are those of the workloads that run in Argo CD's namespace.
	containers []container
	// agentVersion and argoVersion are "" if neither the options nor an image gives them.
	agentVersion, argoVersion string
	// agentEnv is the environment of an agent that is installed already.
	agentEnv environment
	// projects has the AppProjects by name, with all that they inherit.
	projects map[string]*argov1.AppProject
	// accepted has the mappings that will work, by Argo CD project.
	accepted map[string]Mapping
	labels   *labeler
	// uses has, for each repository that is used, the projects that use it and may do so.
	uses map[string][]string
	// repositories has, for each URL, an installation with only the Secrets of that URL and the credential templates.
	repositories map[string]*argocd.Installation
	// copyNames has the name of each planned copy, and secretNames those and the names of the Secrets that exist.
	copyNames   map[copyOf]string
	secretNames map[string]bool
	// pluginUser is the first object that needs Harness's plugin, or nil.
	pluginUser *unstructured.Unstructured
	plan       Plan
	findings   report.List
}

func newChecker(objects []*unstructured.Unstructured, opts Options) *checker {
	c := &checker{
		Options:   opts,
		projects:  map[string]*argov1.AppProject{},
		accepted:  map[string]Mapping{},
		uses:      map[string][]string{},
		copyNames: map[copyOf]string{},
		// The lists are not nil, so that they encode as JSON lists even if they stay empty.
		plan: Plan{Mappings: []Mapping{}, Entities: []Entity{}, Services: []Link{}, Environments: []Link{}},
	}
	c.index(objects)
	return c
}

// index sorts the objects by kind, in place of any earlier ones.
func (c *checker) index(objects []*unstructured.Unstructured) {
	c.byKind, c.secretNames = map[string][]*unstructured.Unstructured{}, map[string]bool{}
	for _, object := range objects {
		kind := kindOf(object)
		c.byKind[kind] = append(c.byKind[kind], object)
		if object.GetKind() == "Secret" {
			c.secretNames[object.GetName()] = true
		}
	}
}

// readInstallation takes in what the objects show of Argo CD and of an agent.
func (c *checker) readInstallation(objects []*unstructured.Unstructured) {
	isUnread := func(object *unstructured.Unstructured) bool {
		return kindOf(object) != kindProject && c.isElsewhere(object)
	}
	c.argo = argocd.FromObjects(slices.DeleteFunc(slices.Clone(objects), isUnread))
	c.repositories = c.argo.ByRepository()
	c.readContainers()
	c.readVersions()
	c.readAgentEnvironment()
}
