package harness

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/argobridge/argobridge/mapping/finding"
)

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
func (m Mapping) String() string { return m.ArgoProject + "=" + m.harnessProject() }

// harnessProject returns "ORG/PROJECT".
func (m Mapping) harnessProject() string { return m.Org + "/" + m.Project }

// Agent describes the GitOps agent. The zero value is an account's agent on an existing Argo CD.
// A scope, a version or settings that it leaves out are read from the images and the ConfigMap of what is installed.
type Agent struct {
	// Org is set for an organization's agent, and Project too for a project's.
	Org, Project string
	// Account says that it is an account's agent, whatever one that is installed says.
	Account bool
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
	// Sources has the files of Git repositories by their URLs, for the Git generators of ApplicationSets.
	Sources map[string]fs.FS
}

// Plan is what the import will do.
type Plan struct {
	// Mappings are those of the options that will work.
	Mappings []Mapping `json:"mappings"`
	// Entities are in input order, and those that stay invisible have no Org, Project or Scope.
	Entities []Entity `json:"entities"`
	// Services and Environments are those that the visible Applications name.
	Services     []Link `json:"services"`
	Environments []Link `json:"environments"`
	// Agent has the settings that fit the Services, if they were among the objects.
	Agent *AgentSettings `json:"agent,omitempty"`
	// Copies are the repository Secrets to add before the import. [Plan.CopyManifests] writes them.
	Copies []RepositoryCopy `json:"copies,omitempty"`
}

// Entity is an Application, an ApplicationSet, a Repository, a Cluster, a CredentialTemplate, a GnuPGKey or a Certificate.
type Entity struct {
	Kind string `json:"kind"`
	// Name is the object's; HarnessName is what Harness shows, with * for a suffix that cannot be predicted.
	Name        string `json:"name"`
	HarnessName string `json:"harnessName"`
	ArgoProject string `json:"argoProject"`
	Org         string `json:"org"`
	Project     string `json:"project"`
	// Scope is set for an entity that belongs to no Argo CD project, and so goes
	// where the agent is. It is "account", "ORG" or "ORG/PROJECT".
	Scope string `json:"scope,omitempty"`
	// Service and Environment are an Application's valid labels.
	Service     string `json:"service,omitempty"`
	Environment string `json:"environment,omitempty"`
}

// Link is a service or an environment that Applications name.
type Link struct {
	Org     string `json:"org"`
	Project string `json:"project"`
	ID      string `json:"id"`
	// Exists is set if Harness has it already and will only link it. If not, Harness will create it.
	Exists bool `json:"exists"`
}

// Result is the plan and every problem with it, most serious first.
type Result struct {
	Plan     Plan              `json:"plan"`
	Findings []finding.Finding `json:"findings"`
}
