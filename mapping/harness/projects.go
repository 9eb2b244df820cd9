package harness

import (
	"cmp"
	"encoding/json"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

func decode(value, into any) bool {
	data, err := json.Marshal(value)
	return err == nil && json.Unmarshal(data, into) == nil
}

func (c *check) readProjects() {
	c.projects = map[string]*argov1.AppProject{}
	for _, object := range c.byKind[kindProject] {
		c.Agent.Namespace = cmp.Or(c.Agent.Namespace, object.GetNamespace())
		var project argov1.AppProject
		if !decode(object.Object["spec"], &project.Spec) {
			c.report(finding.InvalidInput, finding.Error, finding.ObjectOf(object), "/spec", "A field has the wrong type, so nothing was checked against this project.")
			continue
		}
		project.Name, c.projects[object.GetName()] = object.GetName(), &project
	}
	// Argo CD adds a project's own repositories to those that it allows.
	for _, secret := range c.byKind[kindRepository] {
		if project := c.projects[secretKey(secret, "project")]; project != nil {
			project.Spec.SourceRepos = append(project.Spec.SourceRepos, secretKey(secret, "url"))
		}
	}
	c.Agent.Namespace = cmp.Or(c.Agent.Namespace, c.commonNamespace(kindRepository), c.commonNamespace("/Service"), c.commonNamespace(kindApplication), "argocd")
}

// commonNamespace returns the namespace of the objects of a kind, if they all have the same.
func (c *check) commonNamespace(kind string) string {
	var namespaces []string
	for _, object := range c.byKind[kind] {
		namespaces = append(namespaces, object.GetNamespace())
	}
	if namespaces = slices.Compact(namespaces); len(namespaces) == 1 {
		return namespaces[0]
	}
	return ""
}

// checkPermitted asks Argo CD's own code what the AppProject forbids.
func (c *check) checkPermitted(object *unstructured.Unstructured, projectName string) {
	at, project := templateOf(object)+"/spec", c.projects[projectName]
	forbidden := func(field, format string, args ...any) {
		c.report(finding.ForbiddenByProject, finding.Error, finding.ObjectOf(object), field, format, args...)
	}
	if project == nil {
		if len(c.projects) > 0 && projectName != "" && !isTemplated(projectName) {
			c.report(finding.ForbiddenByProject, finding.Warning, finding.ObjectOf(object), at+"/project", "The input has no AppProject %s. Create it, or add it to the input.", projectName)
		}
		return
	}
	var application argov1.Application
	raw := jsontree.Get[map[string]any](object.Object, jsontree.Split(at)...)
	if !decode(map[string]any{"source": raw["source"], "sources": raw["sources"], "destination": raw["destination"]}, &application.Spec) {
		c.report(finding.InvalidInput, finding.Warning, finding.ObjectOf(object), at, "A source or the destination has a field of the wrong type, so the project's limits were not checked.")
		return
	}
	for i, source := range application.Spec.GetSources() {
		field := at + "/source/repoURL"
		if application.Spec.HasMultipleSources() {
			field = jsontree.Index(at+"/sources", i) + "/repoURL"
		}
		if !isTemplated(source.RepoURL) && !project.IsSourcePermitted(source) {
			forbidden(field, "AppProject %s does not allow this repository. Add it to sourceRepos.", projectName)
		}
	}
	if d := application.Spec.Destination; !isTemplated(d.Server+d.Name+d.Namespace) && !c.allowsDestination(project, d) {
		forbidden(at+"/destination", "AppProject %s does not allow this cluster and namespace. Add them to destinations.", projectName)
	}
	if application.Namespace = object.GetNamespace(); !project.IsAppNamespacePermitted(&application, c.Agent.Namespace) {
		forbidden("/metadata/namespace", "AppProject %s takes no Applications from this namespace. Add it to sourceNamespaces; the agent has to watch it too.", projectName)
	}
}

func (c *check) allowsDestination(project *argov1.AppProject, d argov1.ApplicationDestination) bool {
	cluster := &argov1.Cluster{Server: d.Server, Name: d.Name}
	if d.Server == argov1.KubernetesInternalAPIServerAddr || d.Name == "in-cluster" {
		cluster.Server, cluster.Name = argov1.KubernetesInternalAPIServerAddr, "in-cluster"
	}
	var scoped []*argov1.Cluster
	for _, secret := range c.byKind[kindCluster] {
		known := &argov1.Cluster{Server: secretKey(secret, "server"), Name: secretKey(secret, "name")}
		if d.Server != "" && known.Server == d.Server || d.Name != "" && known.Name == d.Name {
			cluster = known
		}
		if secretKey(secret, "project") == project.Name {
			scoped = append(scoped, known)
		}
	}
	// Argo CD adds a project's own clusters to its destinations.
	project = project.DeepCopy()
	for _, own := range scoped {
		project.Spec.Destinations = append(project.Spec.Destinations, argov1.ApplicationDestination{Server: own.Server, Namespace: "*"})
	}
	allowed, err := project.IsDestinationPermitted(cluster, d.Namespace, func(string) ([]*argov1.Cluster, error) { return scoped, nil })
	return allowed && err == nil
}
