package harness

import (
	"encoding/json"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// decode fills a typed value from decoded JSON.
func decode(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// readProjects decodes the AppProjects.
func (c *checker) readProjects() {
	for _, object := range c.byKind[kindProject] {
		project := &argov1.AppProject{}
		project.Name = object.GetName()
		if err := decode(object.Object["spec"], &project.Spec); err != nil {
			c.findings.Fail(finding.InvalidInput, placeIn(object, "/spec"),
				"A field has the wrong type, so nothing was checked against this project.")
			continue
		}
		c.projects[project.Name] = project
	}
	// Argo CD adds a project's own repositories to those that it allows.
	for _, secret := range c.byKind[kindRepository] {
		if project := c.projects[secretValue(secret, "project")]; project != nil {
			project.Spec.SourceRepos = append(project.Spec.SourceRepos, secretValue(secret, "url"))
		}
	}
}

// lacksProject reports whether the input has AppProjects, but not this one. An input without any proves nothing.
func (c *checker) lacksProject(name string) bool {
	return len(c.projects) > 0 && c.projects[name] == nil
}

// checkPermitted asks Argo CD's own code what the AppProject forbids. It does not judge what is a template.
func (c *checker) checkPermitted(object *unstructured.Unstructured, projectName string) {
	spec := applicationPointer(object) + "/spec"
	if c.lacksProject(projectName) && projectName != "" && !isTemplated(projectName) {
		c.findings.Warn(finding.ForbiddenByProject, placeIn(object, spec+"/project"),
			"The input has no AppProject %s. Create it, or add it to the input.", projectName)
	}
	project := c.projects[projectName]
	if project == nil {
		return
	}
	application, err := decodeApplication(object, spec)
	if err != nil {
		c.findings.Warn(finding.InvalidInput, placeIn(object, spec),
			"A source or the destination has a field of the wrong type, so the project's limits were not checked.")
		return
	}

	for i, source := range application.Spec.GetSources() {
		field := spec + "/source/repoURL"
		if application.Spec.HasMultipleSources() {
			field = jsontree.Index(spec+"/sources", i) + "/repoURL"
		}
		if !isTemplated(source.RepoURL) && !project.IsSourcePermitted(source) {
			c.findings.Fail(finding.ForbiddenByProject, placeIn(object, field),
				"AppProject %s does not allow this repository. Add it to sourceRepos.", projectName)
		}
	}
	destination := application.Spec.Destination
	isTemplate := isTemplated(destination.Server + destination.Name + destination.Namespace)
	if !isTemplate && !c.allowsDestination(project, destination) {
		c.findings.Fail(finding.ForbiddenByProject, placeIn(object, spec+"/destination"),
			"AppProject %s does not allow this cluster and namespace. Add them to destinations.", projectName)
	}
	if !project.IsAppNamespacePermitted(application, c.Agent.Namespace) {
		c.findings.Fail(finding.ForbiddenByProject, placeIn(object, "/metadata/namespace"),
			"AppProject %s takes no Applications from this namespace. "+
				"Add it to sourceNamespaces; the agent has to watch it too.", projectName)
	}
}

// decodeApplication decodes only what a project limits, so that a mistake in another field does not stop the check.
func decodeApplication(object *unstructured.Unstructured, specPointer string) (*argov1.Application, error) {
	spec := jsontree.Get[map[string]any](object.Object, jsontree.Split(specPointer)...)
	limited := map[string]any{"source": spec["source"], "sources": spec["sources"], "destination": spec["destination"]}
	application := &argov1.Application{}
	application.Namespace = object.GetNamespace()
	err := decode(limited, &application.Spec)
	return application, err
}

func (c *checker) allowsDestination(project *argov1.AppProject, destination argov1.ApplicationDestination) bool {
	// Argo CD adds a project's own clusters to its destinations.
	project = project.DeepCopy()
	var ownClusters []*argov1.Cluster
	for _, secret := range c.byKind[kindCluster] {
		if secretValue(secret, "project") == project.Name {
			own := clusterIn(secret)
			ownClusters = append(ownClusters, own)
			anyNamespace := argov1.ApplicationDestination{Server: own.Server, Namespace: "*"}
			project.Spec.Destinations = append(project.Spec.Destinations, anyNamespace)
		}
	}
	listOwnClusters := func(string) ([]*argov1.Cluster, error) { return ownClusters, nil }
	allowed, err := project.IsDestinationPermitted(c.clusterOf(destination), destination.Namespace, listOwnClusters)
	return allowed && err == nil
}

// clusterOf returns a destination's cluster with both its name and its server, where the input has them.
// A destination gives only one of the two, and a project may allow it by the other.
func (c *checker) clusterOf(destination argov1.ApplicationDestination) *argov1.Cluster {
	cluster := &argov1.Cluster{Server: destination.Server, Name: destination.Name}
	if destination.Server == argov1.KubernetesInternalAPIServerAddr || destination.Name == "in-cluster" {
		cluster = &argov1.Cluster{Server: argov1.KubernetesInternalAPIServerAddr, Name: "in-cluster"}
	}
	for _, secret := range c.byKind[kindCluster] {
		known := clusterIn(secret)
		sameServer := destination.Server != "" && known.Server == destination.Server
		sameName := destination.Name != "" && known.Name == destination.Name
		if sameServer || sameName {
			cluster = known
		}
	}
	return cluster
}

func clusterIn(secret *unstructured.Unstructured) *argov1.Cluster {
	return &argov1.Cluster{Server: secretValue(secret, "server"), Name: secretValue(secret, "name")}
}
