package harness

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// addEntity checks the object and adds it to the plan, if it is of a kind that Harness imports.
func (c *checker) addEntity(object *unstructured.Unstructured) {
	entity := Entity{Kind: kindOf(object), Name: object.GetName()}
	switch entity.Kind {
	case kindApplication, kindApplicationSet:
		c.addApplication(object, entity)
	case kindRepository, kindCluster:
		c.addSecret(object, entity)
	}
}

// addApplication adds an Application or an ApplicationSet, and the services and environments that it names.
func (c *checker) addApplication(object *unstructured.Unstructured, entity Entity) {
	projectField := applicationPointer(object) + "/spec/project"
	entity.ArgoProject = jsontree.Get[string](object.Object, jsontree.Split(projectField)...)
	entity.HarnessName = entity.Name
	if c.isElsewhere(object) {
		entity.HarnessName = object.GetNamespace() + "/" + entity.Name
	}
	valid, generated := c.checkLabels(object)
	entity.Service = valid[identifier.ServiceLabel]
	entity.Environment = valid[identifier.EnvironmentLabel]
	c.checkPermitted(object, entity.ArgoProject)

	trackedByLabel := entity.Kind == kindApplication && c.Agent.OwnArgoCD
	if trackedByLabel && len(entity.HarnessName) > validation.LabelValueMaxLength {
		c.findings.Warn(finding.LongName, placeIn(object, "/metadata/name"),
			"Harness's own Argo CD tracks by a label, which holds 63 characters, so a sync will fail. "+
				"Shorten the name, or track by annotation.")
	}

	if target, mapped := c.accepted[entity.ArgoProject]; mapped {
		entity.Org, entity.Project = target.Org, target.Project
		for _, id := range append(generated[identifier.ServiceLabel], entity.Service) {
			c.plan.Services = addLink(c.plan.Services, target, id, c.Services)
		}
		for _, id := range append(generated[identifier.EnvironmentLabel], entity.Environment) {
			c.plan.Environments = addLink(c.plan.Environments, target, id, c.Environments)
		}
	} else {
		c.reportUnmapped(object, projectField, entity.ArgoProject)
	}
	c.plan.Entities = append(c.plan.Entities, entity)
}

// addSecret adds a repository or a cluster.
func (c *checker) addSecret(secret *unstructured.Unstructured, entity Entity) {
	entity.ArgoProject = secretValue(secret, "project")
	entity.HarnessName = secretValue(secret, "name")
	visible := true
	if entity.HarnessName == "" {
		visible = false
		c.findings.Warn(finding.Invisible, placeIn(secret, "/data/name"),
			"The Secret has no key name, so Harness will not show it. Add one.")
	}
	if c.isElsewhere(secret) {
		visible = false
		c.findings.Warn(finding.Invisible, placeIn(secret, "/metadata/namespace"),
			"Argo CD reads such Secrets only in %s. Move it there.", c.Agent.Namespace)
	}
	if entity.Kind == kindRepository {
		entity.HarnessName = naming.RepositoryStem(secretValue(secret, "url")) + "_*"
	}

	target, mapped := c.accepted[entity.ArgoProject]
	switch {
	case !mapped:
		c.reportUnmapped(secret, "/data/project", entity.ArgoProject)
	case visible:
		entity.Org, entity.Project = target.Org, target.Project
	}
	c.plan.Entities = append(c.plan.Entities, entity)
}

// reportUnmapped reports an object whose project, which is in the given field, has no mapping that works.
func (c *checker) reportUnmapped(object *unstructured.Unstructured, field, project string) {
	at := placeIn(object, field)
	switch {
	case project == "" && secretValue(object, "server") == argov1.KubernetesInternalAPIServerAddr:
		// The local cluster needs no project, because it takes the agent's scope.
	case project == "":
		c.findings.Warn(finding.Invisible, at,
			"The object has no project, so Harness will not show it. Give it one that is mapped.")
	case isTemplated(project):
		c.findings.Inform(finding.Invisible, at,
			"The project is a template. Each project that it yields has to be mapped.")
	case len(c.Mappings) > 0:
		c.findings.Warn(finding.Invisible, at,
			"Argo CD project %s has no mapping that works, so Harness will not show the object. "+
				"Map it to a Harness organization and project.", project)
	}
}

// addLink adds the service or environment with that ID to links, unless the ID is empty or it is there already.
func addLink(links []Link, target Mapping, id string, existing []string) []Link {
	if id == "" {
		return links
	}
	// Harness cannot create one with a scope, such as org.prod, so that has to exist.
	isScoped := strings.Contains(id, ".")
	isListed := slices.Contains(existing, id) || slices.Contains(existing, target.harnessProject()+"/"+id)
	link := Link{Org: target.Org, Project: target.Project, ID: id, Exists: isScoped || isListed}
	if slices.Contains(links, link) {
		return links
	}
	return append(links, link)
}
