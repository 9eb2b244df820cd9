package harness

import (
	"encoding/json"
	"regexp"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
)

// decode fills a typed value from decoded JSON.
func decode(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// readProjects gives each AppProject what it gets from global projects, and from repositories and clusters of its own.
func (c *checker) readProjects() {
	for _, object := range c.byKind[kindProject] {
		if project := c.argo.Project(object.GetName()); project != nil {
			c.projects[project.Name] = project
		} else {
			c.findings.Fail(finding.InvalidInput, placeIn(object, "/spec"),
				"A field has the wrong type, so nothing was checked against this project.")
		}
	}
}

// lacksProject reports whether the input has AppProjects, but not this one. An input without any proves nothing.
func (c *checker) lacksProject(name string) bool {
	return len(c.projects) > 0 && c.projects[name] == nil
}

// checkPermitted judges an Application, or the Applications of a set and what its template says of the rest.
func (c *checker) checkPermitted(object *unstructured.Unstructured) {
	for _, generated := range c.labels.generatedBy(object).applications {
		c.checkAgainstProject(object, generated)
	}
	if !isSet(object) || !limitedField.MatchString(appset.Additions(object)) {
		c.checkAgainstProject(object, object)
	}
}

// limitedField matches the name of a field that a project limits. A patch or a generator may replace that in a template.
var limitedField = regexp.MustCompile(`source|destination|project`)

// checkAgainstProject asks Argo CD's own code what the AppProject forbids, and reports that in
// the object that declares the Application. It does not judge what has a placeholder.
func (c *checker) checkAgainstProject(object, judged *unstructured.Unstructured) {
	spec, projectName := applicationPointer(object)+"/spec", projectOf(judged)
	if c.lacksProject(projectName) && projectName != "" && !appset.HasPlaceholder(projectName) {
		c.findings.Warn(finding.ForbiddenByProject, placeIn(object, spec+"/project"),
			"The input has no AppProject %s. Create it, or add it to the input.", projectName)
	}
	project := c.projects[projectName]
	if project == nil {
		return
	}
	application, err := decodeApplication(judged, applicationPointer(judged)+"/spec")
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
		if !appset.HasPlaceholder(source.RepoURL) && !project.IsSourcePermitted(source) {
			c.reportForbidden(project, placeIn(object, field), "this repository. Add it to sourceRepos")
		}
	}
	destination := application.Spec.Destination
	isTemplate := appset.HasPlaceholder(destination.Server + destination.Name + destination.Namespace)
	if !isTemplate && !c.argo.MayAllowDestination(project, destination) {
		c.reportForbidden(project, placeIn(object, spec+"/destination"), "this cluster and namespace. Add them to destinations")
	}
	if !project.IsAppNamespacePermitted(application, c.Agent.Namespace) {
		c.findings.Fail(finding.ForbiddenByProject, placeIn(object, "/metadata/namespace"),
			"AppProject %s takes no Applications from this namespace. Add it to sourceNamespaces, "+
				"if all who can write there may deploy what the project allows. If Argo CD does not watch it yet, %s.", projectName, watchRemedy)
	}
}

// reportForbidden only warns if the project may inherit more than the input shows. Global projects choose their heirs by label.
func (c *checker) reportForbidden(project *argov1.AppProject, at report.Place, whatAndRemedy string) {
	if c.argo.Config == nil && len(project.Labels) > 0 && len(c.projects) > 1 {
		c.findings.Warn(finding.ForbiddenByProject, at,
			"AppProject %s does not itself allow %s. A global project may allow it: add argocd-cm to the input to know.",
			project.Name, whatAndRemedy)
		return
	}
	c.findings.Fail(finding.ForbiddenByProject, at,
		"AppProject %s does not allow %s, and see that no entry with ! denies it.", project.Name, whatAndRemedy)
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
