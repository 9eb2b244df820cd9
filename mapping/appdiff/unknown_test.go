package appdiff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/changecases"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appdiff"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestWhatIsNotKnownHasNotPassed(t *testing.T) {
	plain := application("plain", "path: app")
	chain := files{"app/a.yaml": settings}
	for i := range 40 {
		chain[fmt.Sprintf("level%d/a.yaml", i)] = application(fmt.Sprint("level", i), fmt.Sprint("path: level", i+1))
	}
	chain["level40/a.yaml"] = settings
	for name, test := range map[string]struct {
		before, after files
		want          []string
	}{
		"no Application": {files{"a.yaml": settings}, files{"a.yaml": settings + "\n"}, []string{finding.NothingChecked}},
		"only a plugin's": {
			files{"root.yaml": application("a", "path: app, plugin: {name: other}"), "app/a.yaml": settings},
			files{"app/a.yaml": settings + "\n"}, []string{finding.NothingChecked},
		},
		"an Application that is not valid": {
			files{"root.yaml": plain, "app/a.yaml": settings}, files{"root.yaml": application("plain", "path: [app]")}, []string{finding.InvalidInput},
		},
		"a tree without an end in sight": {chain, files{"level40/a.yaml": settings + "\n"}, []string{finding.NothingChecked}},
		"a root that renders no Application": {
			files{"c/Chart.yaml": chartFile, "c/templates/a.yaml": settings}, files{".argobridge.yaml": "roots: [{path: c}]"}, []string{finding.NothingChecked},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, repository := checkout(t, "shop", changecases.Case{Before: test.before, After: test.after})
			findings := diffOf(t, dir, repository).AllFindings()
			testkit.Equal(t, fmt.Sprint(findings), test.want, errorsIn(findings))
		})
	}
}

func TestAChangeIsNeverHiddenBehindWhatIsNotRendered(t *testing.T) {
	type outcome struct {
		// IsUnknown is set if the Application is listed, as one that could not be compared.
		IsUnknown bool
		// IsWarned is set if a finding of the report says that the change may reach it.
		IsWarned bool
	}
	const (
		plugin  = "path: app, plugin: {name: other}"
		jsonnet = "path: jsonnet, directory: {jsonnet: {libs: [vendor]}}"
	)
	watching := func(source, paths string) string {
		return strings.Replace(application("a", source), "name: a", "name: a, annotations: {argocd.argoproj.io/manifest-generate-paths: '"+paths+"'}", 1)
	}
	set := func(source string) string { return applicationSet{generators: clusters, source: source}.String() }
	elsewhere := func(text string) string { return strings.Replace(text, ownURL, "https://git.example.com/other.git", 1) }
	unknown, warned := outcome{IsUnknown: true}, outcome{IsWarned: true}
	for name, test := range map[string]struct {
		application, changed string
		want                 outcome
	}{
		"a plugin's directory":                         {application("a", plugin), "app/settings.txt", unknown},
		"a plugin that is discovered":                  {application("a", "path: app, plugin: {}"), "app/settings.txt", unknown},
		"the base of its kustomization":                {application("a", plugin), "base/a.yaml", unknown},
		"another file":                                 {application("a", plugin), "values/a.yaml", warned},
		"a file that it watches":                       {watching(plugin, ".;/values/*.yaml"), "values/a.yaml", unknown},
		"a file that it does not watch":                {watching(plugin, "."), "values/a.yaml", outcome{}},
		"a plugin of another repository":               {elsewhere(application("a", plugin)) + application("b", "path: base"), "app/settings.txt", outcome{}},
		"a checkout that may be a fork":                {elsewhere(application("a", "path: base")), "base/a.yaml", warned},
		"another directory of that":                    {elsewhere(application("a", "path: base")), "values/a.yaml", outcome{}},
		"the base of a set that is not expanded":       {set("path: app"), "base/a.yaml", warned},
		"its chart, which gets the Application's name": {set("path: c"), "c/values.yaml", outcome{IsUnknown: true, IsWarned: true}},
		"a values file with a placeholder": {
			set("path: c, helm: {valueFiles: ['/values/{{name}}.yaml']}"), "values/east.yaml", outcome{IsUnknown: true, IsWarned: true},
		},
		"a file that the set does not read": {set("path: app"), "values/a.yaml", outcome{}},
		"the directory above a placeholder": {set("path: 'values/{{name}}'"), "values/east/a.yaml", outcome{IsUnknown: true, IsWarned: true}},
		"what that could read":              {set("path: 'values/{{name}}'"), "base/a.yaml", warned},
		"a library of Jsonnet":              {application("a", jsonnet), "vendor/a.libsonnet", unknown},
		"what Jsonnet could import":         {application("a", jsonnet), "values/a.yaml", warned},
		"plain manifests":                   {application("a", "path: base, directory: {recurse: true}"), "values/a.yaml", outcome{}},
	} {
		t.Run(name, func(t *testing.T) {
			before := map[string]string{
				"root.yaml": test.application, "c/Chart.yaml": chartFile, "jsonnet/main.jsonnet": "[]", "app/kustomization.yaml": "resources: [../base]",
				"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
			}
			after := map[string]string{test.changed: before[test.changed] + "\n# A change.\n"}
			dir, repository := checkout(t, "shop", changecases.Case{Before: before, After: after})
			report := diffOf(t, dir, repository)
			got := outcome{len(report.Applications) == 1 && report.Applications[0].Change == appdiff.Unknown, finding.Has(report.Findings, finding.NotChecked)}
			testkit.Equal(t, fmt.Sprint(report.AllFindings()), test.want, got)
		})
	}
}

func TestADiffHeedsWhatIsSwitchedOffOrSilenced(t *testing.T) {
	plugin := application("a", "path: app, plugin: {name: other}")
	silenced := strings.Replace(plugin, "name: a", "name: a, annotations: {argobridge.github.io/silence: 'not-checked: It is reviewed.'}", 1)
	for name, test := range map[string]struct {
		application, settings, changed string
		want                           []string
	}{
		"nothing":                   {plugin, "", "app/a.txt", []string{"error:nothing-checked", "not-checked"}},
		"an annotation":             {silenced, "", "app/a.txt", nil},
		"an annotation, of a doubt": {silenced, "", "README.md", nil},
		"a code that is off":        {plugin, "disable: [not-checked]", "app/a.txt", nil},
		"a code that is an error":   {plugin, "failOn: [not-checked]", "README.md", []string{"error:not-checked"}},
	} {
		before := map[string]string{"root.yaml": test.application, ".argobridge.yaml": test.settings, "app/a.txt": "old"}
		dir, repository := checkout(t, "shop", changecases.Case{Before: before, After: map[string]string{test.changed: "new"}})
		testkit.Equal(t, name, test.want, testkit.Codes(diffOf(t, dir, repository).AllFindings()))
	}
}
