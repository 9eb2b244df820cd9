package mapping_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/mapping/finding"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// FuzzProject checks that any input gives releases that are blocked with a reason, or that do not sync by themselves yet.
func FuzzProject(f *testing.F) {
	const more = ", postRenderers: [{kustomize: {images: [{name: a}]}}], valuesFrom: [{kind: ConfigMap, name: c, targetPath: 'a[1]'}], dependsOn: [{name: web}]"
	configMap := holder("ConfigMap", "c", "data: {values.yaml: '1'}")
	f.Add(release("web", fromRepository+more) + repository + configMap)
	f.Add(release("web", fromOCI+more) + source("OCIRepository", "url: oci://r/c, ref: {tag: 1.0.0}, secretRef: {name: s}") + configMap)
	f.Add(release("web", fromGit+", driftDetection: {mode: warn, ignore: [{paths: [/a], target: {kind: 'a|b'}}]}") + source("GitRepository", "url: https://g/r"))
	f.Fuzz(func(t *testing.T, input string) {
		set := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(input)}))
		for _, r := range testkit.Must(mapping.ProjectAll(t.Context(), set.Input(), mapping.Options{Git: mapping.GitLocation{URL: "https://g/r"}})) {
			testkit.Must(json.Marshal(r))
			if r.Application == nil && !slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error }) {
				t.Error("blocked without a reason")
			} else if r.Application != nil && r.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled() {
				t.Error("automated without rules")
			}
		}
	})
}
