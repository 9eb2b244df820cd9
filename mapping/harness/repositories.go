package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// Harness shows only a repository Secret that has a project, and Argo CD serves such a Secret to that project alone.
// So a Secret is never to be given a project. It stays, and each project that uses it gets a copy.

// use is one project's need for one repository. The project is "" where Argo CD knows none.
type use struct{ url, project string }

// checkRepositoryUses notes which projects use each repository, and reports those that cannot reach it.
func (c *checker) checkRepositoryUses(objects []*unstructured.Unstructured) {
	for _, object := range objects {
		uses := c.usesIn(object)
		for _, field := range jsontree.Keys(uses) {
			for _, each := range uses[field] {
				url := repository.Normalize(each.url)
				if c.repositories[url] == nil || c.isForbidden(each) {
					continue
				}
				if each.project != "" && !slices.Contains(c.uses[url], each.project) {
					c.uses[url] = append(c.uses[url], each.project)
				}
				c.checkReach(placeIn(object, field), each, c.repositories[url])
			}
		}
	}
}

// usesIn returns what an Application or an ApplicationSet fetches, by the JSON pointer of the URL.
func (c *checker) usesIn(object *unstructured.Unstructured) map[string][]use {
	uses := map[string][]use{}
	add := func(field string, each use) {
		if !appset.HasPlaceholder(each.url+each.project) && !slices.Contains(uses[field], each) {
			uses[field] = append(uses[field], each)
		}
	}
	if kind := kindOf(object); kind != kindApplication && kind != kindApplicationSet {
		return nil
	}
	project := cmp.Or(projectOf(object), argov1.DefaultAppProjectName)
	for pointer, source := range sourcesOf(object) {
		add(pointer+"/repoURL", use{jsontree.Get[string](source, "repoURL"), project})
	}
	for _, generated := range c.labels.generatedBy(object).applications {
		sources := sourcesOf(generated)
		for _, pointer := range jsontree.Keys(sources) {
			add(applicationPointer(object)+pointer+"/repoURL", use{jsontree.Get[string](sources[pointer], "repoURL"), projectOf(generated)})
		}
	}
	// A Git generator fetches before there is an Application, so a project that is a template counts as none.
	if appset.HasPlaceholder(project) {
		project = ""
	}
	jsontree.Walk(jsontree.Get[any](object.Object, "spec", "generators"), "/spec/generators", func(pointer string, value any) {
		if strings.HasSuffix(pointer, "/git/repoURL") {
			add(pointer, use{jsontree.Get[string](value), project})
		}
	})
	return uses
}

// isForbidden reports whether the project may not use the repository. A copy would allow it that, so it gets none.
func (c *checker) isForbidden(each use) bool {
	project := c.projects[each.project]
	return project != nil && !project.IsSourcePermitted(argov1.ApplicationSource{RepoURL: each.url})
}

// checkReach takes the part of the installation that bears on the repository.
func (c *checker) checkReach(at report.Place, each use, argo *argocd.Installation) {
	// Until 2.12 a Secret with a project served all projects.
	if argo.Login(each.url, each.project) != nil || isBefore(c.argoVersion, 2, 12) {
		return
	}
	own, secrets := argo.Repository(each.url, each.project), argo.RepositorySecrets()
	severity, lacked := finding.Error, "credentials"
	i := slices.IndexFunc(secrets, repository.HasCredentials)
	if i < 0 && own == nil {
		severity, lacked = finding.Warning, "connection settings"
		i = slices.IndexFunc(secrets, hasConnectionSettings)
	}
	switch {
	case i < 0:
	case own != nil:
		c.findings.Fail(finding.UnreachableRepository, at,
			"Argo CD takes Secret %s for this repository, which has no credentials, and not Secret %s, which has them. "+
				"Unless the repository is public, add the credentials to the first.", own.Name, secrets[i].Name)
	case each.project == "":
		c.findings.Add(finding.UnreachableRepository, severity, at,
			"The generator does not get the %s in Secret %s, which serves only its own project, since the set's project is a template. "+
				"Unless the repository works without, add a copy of the Secret that has no project.", lacked, secrets[i].Name)
	default:
		c.findings.Add(finding.UnreachableRepository, severity, at.See(finding.SetCopies),
			"Project %s does not get the %s in Secret %s, which serves only its own project. "+
				"Unless the repository works without, add the copy %s.", each.project, lacked, secrets[i].Name, c.planCopy(secrets[i], each.project))
	}
}

func hasConnectionSettings(secret *corev1.Secret) bool {
	isOn := func(key string) bool { return repository.Value(secret, key) == "true" }
	return repository.Value(secret, "proxy") != "" ||
		slices.ContainsFunc([]string{"insecure", "insecureIgnoreHostKey", "insecureOCIForceHttp", "enableLfs"}, isOn)
}

// reportSharedRepository advises on a repository Secret that has no project.
func (c *checker) reportSharedRepository(object *unstructured.Unstructured) {
	at, url := placeIn(object, "/data/project"), secretValue(object, "url")
	projects := c.uses[repository.Normalize(url)]
	copies := map[string]string{}
	for _, project := range projects {
		if used := c.repositories[repository.Normalize(url)].Repository(url, project); used != nil && used.Name == object.GetName() {
			copies[project] = c.planCopy(used, project)
		}
	}
	switch {
	case len(copies) > 0:
		c.findings.Warn(finding.Invisible, at.See(finding.SetCopies),
			"The Secret has no project, so Harness will not show it. Leave it so, since with one it would serve no other. "+
				"Add one copy for each project that uses it (%s): %s.",
			strings.Join(jsontree.Keys(copies), ", "), strings.Join(slices.Sorted(maps.Values(copies)), ", "))
	case len(projects) > 0:
		c.findings.Inform(finding.Invisible, at,
			"Harness will not show the Secret, but each project that uses it has one of its own. "+
				"Keep it for generators, for the dependencies of charts and for new projects.")
	default:
		c.findings.Warn(finding.Invisible, at,
			"The Secret has no project, so Harness will not show it, and no Application in the input uses it. "+
				"Leave it so, since with one it would serve no other. Add a copy for each project that needs it.")
	}
}
