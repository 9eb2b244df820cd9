package traps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/tracking"
)

func (c *applicationCheck) checkSources() {
	if c.spec.Source != nil && c.spec.HasMultipleSources() {
		c.findings.Warn(finding.IgnoredSetting, c.at("/spec/source"),
			"Argo CD ignores source, since there are sources too. Move it into that list, or remove it.")
	}
	for i, source := range c.spec.GetSources() {
		field := argocd.SourceField(&c.spec, i)
		c.checkOwnChart(field, source)
		if source.Helm != nil {
			c.checkValues(field+"/helm", source.Helm)
			c.checkReleaseName(field+"/helm/releaseName", source.Helm.ReleaseName)
		}
	}
}

// reference matches the start of a path that leads into another source. Argo CD's own variables are in capitals.
var reference = regexp.MustCompile(`^\$([\w-]*[a-z][\w-]*)/`)

func (c *applicationCheck) checkValues(field string, helm *argov1.ApplicationSourceHelm) {
	if helm.ValuesObject != nil && strings.TrimSpace(helm.Values) != "" {
		c.findings.Warn(finding.IgnoredSetting, c.at(field+"/values"),
			"Argo CD ignores values, since there is a valuesObject too. Move them into that.")
	}
	for i, name := range helm.ValueFiles {
		match := reference.FindStringSubmatch(name)
		if match == nil || c.mayGain("sources") {
			continue
		}
		isReferred := func(source argov1.ApplicationSource) bool {
			return source.Ref == match[1] || hasPlaceholder(source.Ref)
		}
		if !slices.ContainsFunc(c.spec.Sources, isReferred) {
			c.findings.Fail(finding.MissingValues, c.at(jsontree.Index(field+"/valueFiles", i)),
				"No source has the ref %s, so Argo CD does not find this file. Add such a source.", match[1])
		}
	}
}

func (c *applicationCheck) checkReleaseName(field, releaseName string) {
	marks, _ := tracking.ConfigFrom(c.related.Argo.Namespace, c.related.Argo.Config) // An unknown method writes no label.
	writesLabel := marks.Method == tracking.Label || marks.Method == tracking.AnnotationAndLabel
	isHelmsLabel := marks.LabelKey == "" || marks.LabelKey == "app.kubernetes.io/instance"
	differs := releaseName != "" && releaseName != c.object.GetName() && !hasPlaceholder(releaseName)
	if writesLabel && isHelmsLabel && differs {
		c.findings.Warn(finding.InstanceLabel, c.at(field),
			"Argo CD overwrites the label app.kubernetes.io/instance with the Application's name, so selectors for "+
				"the release's name can stop matching. Track by annotation, or set application.instanceLabelKey.")
	}
}

// checkOwnChart knows the versions of Argo CD's chart whose ApplicationSet CRD is too large, and does not say so itself.
func (c *applicationCheck) checkOwnChart(field string, source argov1.ApplicationSource) {
	if source.Chart != "argo-cd" || !strings.Contains(source.RepoURL, "argoproj") || !c.lacksOption(argocd.ServerSideApply) {
		return
	}
	version, err := semver.NewVersion(source.TargetRevision)
	isAffected := err == nil && version.Major() >= 9 && version.LessThan(semver.New(9, 4, 12, "", ""))
	if isAffected && !c.syncPolicy().SyncOptions.HasOption(argocd.Replace) {
		c.findings.Warn(finding.LargeObject, c.at(field),
			"From Argo CD 3.3 on, this chart's ApplicationSet CRD is too large for client-side apply. "+
				"Add the sync option %s.", argocd.ServerSideApply)
	}
}

// checkProject gives an error only if argocd-cm is known, since global projects in it add to what a project allows.
func (c *applicationCheck) checkProject() {
	project := c.related.Project(c.spec.Project)
	if project == nil {
		return
	}
	severity := finding.Warning
	if c.related.Argo.Config != nil {
		severity = finding.Error
	}
	const advice = "so the Application never syncs. Allow it there, or in a global project."
	for i, source := range c.spec.GetSources() {
		if source.RepoURL != "" && !hasPlaceholder(source.RepoURL) && !project.IsSourcePermitted(source) {
			c.findings.Add(finding.ForbiddenByProject, severity, c.at(argocd.SourceField(&c.spec, i)+"/repoURL"),
				"The AppProject %s does not allow this repository, %s", project.Name, advice)
		}
	}
	d := c.spec.Destination
	isKnown := (d.Server == "") != (d.Name == "") && !hasPlaceholder(d.Server, d.Name, d.Namespace)
	if isKnown && !c.mayGain("destination") && !c.related.Argo.MayAllowDestination(project, d) {
		c.findings.Add(finding.ForbiddenByProject, severity, c.at("/spec/destination"),
			"The AppProject %s does not allow this destination, %s", project.Name, advice)
	}
}
