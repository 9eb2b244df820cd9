package appcheck

import (
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argopath "github.com/argoproj/argo-cd/v3/util/app/path"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// reportUnwatchedPaths finds the files that a render reads, and a change to which Argo CD would not notice.
func (a *application) reportUnwatchedPaths(sources []*reposerver.Source) {
	declared := a.Typed.Annotations[argov1.AnnotationKeyManifestGeneratePaths]
	if declared == "" {
		return
	}
	var watched, missed []string
	for _, source := range a.Typed.Spec.GetSources() {
		watched = append(watched, argopath.GetSourceRefreshPaths(a.Typed, source)...)
	}
	read, _ := reposerver.ReadPaths(sources)
	for _, name := range read {
		// A directory is watched if a new file in it is.
		if !argopath.AppFilesHaveChanged(watched, []string{name}) && !argopath.AppFilesHaveChanged(watched, []string{name + "/any"}) {
			missed = append(missed, name)
		}
	}
	if len(missed) > 0 {
		var findings report.List
		findings.Fail(finding.UnwatchedPath, a.at(jsontree.Child("/metadata/annotations", argov1.AnnotationKeyManifestGeneratePaths)),
			"The render reads %s, which the annotation leaves out. A change there would not be deployed, and would show as Synced. Add it.",
			strings.Join(missed, ", "))
		a.watchedPaths = declared + ";" + strings.Join(missed, ";")
		a.addOwn(findings...)
	}
}
