// Package harness says what an import of Argo CD's entities into Harness GitOps
// will do, and what about it will fail without a message.
//
// Nothing here was tried on a live Harness. docs/harness.md keeps what Harness
// documents apart from what is inferred.
package harness

import (
	"errors"
	"fmt"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Finding is something to know or fix. It has a stable Code, a Severity, the
// Object, the Field as a JSON pointer, and a Message with the remedy.
type Finding = finding.Finding

// Mapping sends the entities of an Argo CD project to a Harness project.
type Mapping struct {
	ArgoProject string `json:"argoProject"`
	Org         string `json:"org"`
	Project     string `json:"project"`
}

// ParseMapping parses "ARGO_PROJECT=ORG/PROJECT".
func ParseMapping(text string) (Mapping, error) {
	argoProject, target, _ := strings.Cut(text, "=")
	org, project, _ := strings.Cut(target, "/")
	if argoProject == "" || org == "" || project == "" {
		return Mapping{}, fmt.Errorf("%q is not of the form ARGO_PROJECT=ORG/PROJECT", text)
	}
	return Mapping{ArgoProject: argoProject, Org: org, Project: project}, nil
}

// String is the inverse of [ParseMapping].
func (m Mapping) String() string { return m.ArgoProject + "=" + m.target() }

func (m Mapping) target() string { return m.Org + "/" + m.Project }

// Agent describes the GitOps agent. The zero value is an account's agent on an existing Argo CD.
type Agent struct {
	// Org is set for an organization's agent, and Project too for a project's.
	Org, Project string
	// OwnArgoCD is set if the agent came with Harness's own Argo CD, and was not added to an existing one.
	OwnArgoCD bool
	// Namespace is Argo CD's; the default is that of the AppProjects, or "argocd".
	Namespace string
	// Version and ArgoVersion, if both are set, are checked against each other.
	Version, ArgoVersion string
	// Settings, if set, are checked against the Services.
	Settings *AgentSettings
}

// Options describe the import.
type Options struct {
	// Mappings may be empty. Then each entity is checked, but none is reported for being unmapped.
	Mappings []Mapping
	Agent    Agent
	// Services and Environments exist in Harness, as "ID" for every project or as "ORG/PROJECT/ID".
	Services, Environments []string
}

// Plan is what the import will do.
type Plan struct {
	Mappings []Mapping `json:"mappings"`
	// Entities are in input order, and those that stay invisible have no Org and Project.
	Entities     []Entity `json:"entities"`
	Services     []Link   `json:"services"`
	Environments []Link   `json:"environments"`
	// Agent has the settings that fit the Services, if they were among the objects.
	Agent *AgentSettings `json:"agent,omitempty"`
}

// Entity is an Application, an ApplicationSet, a Repository or a Cluster.
type Entity struct {
	Kind string `json:"kind"`
	// Name is the object's; HarnessName is what Harness shows, with * for a suffix that cannot be predicted.
	Name        string `json:"name"`
	HarnessName string `json:"harnessName"`
	ArgoProject string `json:"argoProject"`
	Org         string `json:"org"`
	Project     string `json:"project"`
	// Service and Environment are an Application's valid labels.
	Service     string `json:"service,omitempty"`
	Environment string `json:"environment,omitempty"`
}

// Link is a service or an environment that Applications name.
type Link struct {
	Org     string `json:"org"`
	Project string `json:"project"`
	ID      string `json:"id"`
	// Exists is set if it is linked, and not created.
	Exists bool `json:"exists"`
}

// Result is the plan and every problem with it, most serious first.
type Result struct {
	Plan     Plan      `json:"plan"`
	Findings []Finding `json:"findings"`
}

// Check plans the import of an Argo CD namespace's objects. It fails only for an agent that cannot be.
func Check(objects []*unstructured.Unstructured, opts Options) (*Result, error) {
	if opts.Agent.Project != "" && opts.Agent.Org == "" {
		return nil, errors.New("a project's agent needs its organization too")
	}
	c := &check{Options: opts, byKind: map[string][]*unstructured.Unstructured{}, targets: map[string]Mapping{}}
	c.plan = Plan{Mappings: []Mapping{}, Entities: []Entity{}, Services: []Link{}, Environments: []Link{}}
	for _, object := range objects {
		c.byKind[kindOf(object)] = append(c.byKind[kindOf(object)], object)
	}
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

type check struct {
	Options
	byKind   map[string][]*unstructured.Unstructured
	projects map[string]*argov1.AppProject
	// targets has the mappings that will work, by Argo CD project.
	targets  map[string]Mapping
	repairs  map[string]map[string]string
	plan     Plan
	findings []Finding
}

const (
	kindApplication    = "Application"
	kindApplicationSet = "ApplicationSet"
	kindProject        = "AppProject"
	kindRepository     = "Repository"
	kindCluster        = "Cluster"
)

// kindOf tells Argo CD's Secrets apart, and other groups' kinds from Argo CD's of the same name.
func kindOf(object *unstructured.Unstructured) string {
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind.Group == "argoproj.io":
		return kind.Kind
	case kind.String() != "Secret":
		return kind.Group + "/" + kind.Kind
	}
	switch jsontree.Get[string](object.Object, "metadata", "labels", "argocd.argoproj.io/secret-type") {
	case "repository":
		return kindRepository
	case "cluster":
		return kindCluster
	}
	return "/Secret"
}

func (c *check) report(code string, severity finding.Severity, object finding.Object, field, format string, args ...any) {
	c.findings = append(c.findings, Finding{Code: code, Severity: severity, Object: object, Field: field, Message: fmt.Sprintf(format, args...)})
}
