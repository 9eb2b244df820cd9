package harness

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/naming"
)

// addEntities checks the object and adds what Harness imports of it to the plan.
func (c *checker) addEntities(object *unstructured.Unstructured) {
	entity := Entity{Kind: kindOf(object), Name: object.GetName()}
	switch entity.Kind {
	case kindApplication, kindApplicationSet:
		c.addApplication(object, entity)
	case kindRepository, kindCluster:
		c.addSecret(object, entity)
	case kindCredentialTemplate:
		c.addToAgentScope(object, kindCredentialTemplate, object.GetName())
	case kindConfigMap:
		c.addTrust(object)
	case kindProject: // Harness imports none; a mapping stands for it.
	default:
		c.checkMisspelledKind(object)
	}
}

// checkMisspelledKind goes by the fields, since Rollouts and Workflows are in Argo CD's API group too.
func (c *checker) checkMisspelledKind(object *unstructured.Unstructured) {
	hasField := func(name string) bool { return jsontree.Get[any](object.Object, "spec", name) != nil }
	if object.GroupVersionKind().Group == "argoproj.io" && slices.ContainsFunc([]string{"project", "generators", "sourceRepos"}, hasField) {
		c.findings.Fail(finding.InvalidInput, placeIn(object, "/kind"),
			"Argo CD has no such kind, so the object is skipped. Write Application, ApplicationSet or AppProject.")
	}
}

// addApplication adds an Application or an ApplicationSet, and the services and environments that it names.
func (c *checker) addApplication(object *unstructured.Unstructured, entity Entity) {
	entity.ArgoProject = projectOf(object)
	entity.HarnessName = entity.Name
	if c.isElsewhere(object) {
		entity.HarnessName = object.GetNamespace() + "/" + entity.Name
	}
	c.checkLabels(object)
	entity.Service = linkedBy(object, identifier.ServiceLabel)
	entity.Environment = linkedBy(object, identifier.EnvironmentLabel)
	c.checkPermitted(object)
	c.checkWatched(object)

	tracksByLabel := c.Agent.OwnArgoCD && !strings.HasPrefix(c.argo.Config["application.resourceTrackingMethod"], "annotation")
	if !isSet(object) && tracksByLabel && len(entity.HarnessName) > validation.LabelValueMaxLength {
		c.findings.Warn(finding.LongName, placeIn(object, "/metadata/name"),
			"Harness's own Argo CD tracks by a label, which holds 63 characters, so a sync will fail. "+
				"Set application.resourceTrackingMethod in argocd-cm to annotation, and sync each Application once. "+
				"A new name is a new Application, and deleting the old one deletes its objects unless it has no finalizer.")
	}

	if target, mapped := c.accepted[entity.ArgoProject]; mapped {
		entity.Org, entity.Project = target.Org, target.Project
	} else {
		c.reportUnmapped(object, applicationPointer(object)+"/spec/project", entity.ArgoProject)
	}
	c.addLinks(object)
	for _, generated := range c.labels.generatedBy(object).applications {
		c.addLinks(generated)
	}
	c.plan.Entities = append(c.plan.Entities, entity)
}

// addSecret adds a repository or a cluster.
func (c *checker) addSecret(secret *unstructured.Unstructured, entity Entity) {
	entity.ArgoProject = secretValue(secret, "project")
	entity.HarnessName = secretValue(secret, "name")
	isShared := entity.Kind == kindRepository && entity.ArgoProject == ""
	visible := c.checkNamespace(secret) && entity.HarnessName != ""
	if entity.HarnessName == "" && !isShared {
		c.findings.Warn(finding.Invisible, placeIn(secret, "/data/name"),
			"The Secret has no key name, so Harness will not show it. Add a name that no other %s has.%s",
			strings.ToLower(entity.Kind), renameWarning(secret, "name"))
	}
	if entity.Kind == kindRepository {
		entity.HarnessName = naming.RepositoryStem(secretValue(secret, "url")) + "_*"
	}

	target, mapped := c.accepted[entity.ArgoProject]
	switch {
	case isShared:
		c.reportSharedRepository(secret)
	case entity.ArgoProject == "" && secretValue(secret, "server") == argov1.KubernetesInternalAPIServerAddr:
		if visible {
			entity.Scope = c.Agent.scope()
		}
	case !mapped:
		c.reportUnmapped(secret, "/data/project", entity.ArgoProject)
	case visible:
		entity.Org, entity.Project = target.Org, target.Project
	}
	c.plan.Entities = append(c.plan.Entities, entity)
}

// renameWarning returns a sentence for advice that changes a key of a cluster's Secret, which generators pass on.
func renameWarning(secret *unstructured.Unstructured, key string) string {
	if kindOf(secret) != kindCluster {
		return ""
	}
	return " First see that no ApplicationSet names its Applications by the parameter " + key + ": it would delete them for new ones."
}

// addTrust adds the keys and the certificates in one of Argo CD's ConfigMaps.
func (c *checker) addTrust(configMap *unstructured.Unstructured) {
	data := argocd.Texts(configMap, "data")
	switch configMap.GetName() {
	case "argocd-gpg-keys-cm":
		c.addToAgentScope(configMap, "GnuPGKey", jsontree.Keys(data)...)
	case "argocd-tls-certs-cm":
		c.addToAgentScope(configMap, "Certificate", jsontree.Keys(data)...)
	case "argocd-ssh-known-hosts-cm":
		c.addToAgentScope(configMap, "Certificate", knownHosts(data["ssh_known_hosts"])...)
	}
}

// knownHosts returns each host of a known_hosts file once.
func knownHosts(text string) []string {
	var hosts []string
	for line := range strings.Lines(text) {
		words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.HasPrefix(word, "@") })
		if len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			hosts = append(hosts, words[0])
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// addToAgentScope adds entities of a kind that serves all of Argo CD's projects.
func (c *checker) addToAgentScope(object *unstructured.Unstructured, kind string, harnessNames ...string) {
	entity := Entity{Kind: kind, Name: object.GetName()}
	if len(harnessNames) > 0 && c.checkNamespace(object) {
		entity.Scope = c.Agent.scope()
	}
	for _, entity.HarnessName = range harnessNames {
		c.plan.Entities = append(c.plan.Entities, entity)
	}
}

// reportUnmapped reports an object whose project, which is in the given field, has no mapping that works.
func (c *checker) reportUnmapped(object *unstructured.Unstructured, field, project string) {
	at := placeIn(object, field)
	switch {
	case project == "" && kindOf(object) == kindCluster:
		c.findings.Warn(finding.Invisible, at.See(finding.SetMappings),
			"The cluster has no project, so Harness will not show it. Give it one that is mapped, if that project may deploy "+
				"to all of its namespaces. Other projects keep their access. Make no copy: Argo CD refuses a name that two clusters have.%s",
			renameWarning(object, "project"))
	case project == "":
		c.findings.Warn(finding.Invisible, at,
			"The object names no project, so Harness will not show it. Argo CD takes it to be in default: write that.")
	case appset.HasPlaceholder(project):
		c.findings.Inform(finding.Invisible, at.See(finding.SetMappings),
			"The project is a template. Each project that it yields has to be mapped.")
	case len(c.Mappings) > 0:
		c.findings.Warn(finding.Invisible, at.See(finding.SetMappings),
			"Argo CD project %s has no mapping that works, so Harness will not show the object. "+
				"Map it to a Harness organization and project.", project)
	}
}

// addLinks adds the service and the environment of an Application, if its project is mapped.
func (c *checker) addLinks(application *unstructured.Unstructured) {
	if target, mapped := c.accepted[projectOf(application)]; mapped {
		c.plan.Services = addLink(c.plan.Services, target, linkedBy(application, identifier.ServiceLabel), c.Services)
		c.plan.Environments = addLink(c.plan.Environments, target, linkedBy(application, identifier.EnvironmentLabel), c.Environments)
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
