package appcheck_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

const unproven = "unwritten-field /data/password"

func TestFixAddsAndThenReplacesItsOwnRule(t *testing.T) {
	f := newFleet(t)
	before := "# Ours.\n" + application(withValues(""), "ignoreDifferences:", "- kind: Secret # theirs",
		"  name: gone", "  jsonPointers: [/a]", "# Sync.", "syncPolicy:", "  automated: {}")
	f.write(before)
	f.expect(fixing, unproven, "stale-rule "+firstRule)
	testkit.Golden(t, "testdata/fixed.yaml", f.read())
	testkit.Equal(t, "a second fix", nil, f.expect(fixing, "stale-rule "+firstRule).Fixed)

	f.edit("valuesObject: {}", "valuesObject: {name: renamed}")
	f.expect(plainly, missingPassword, "stale-rule "+firstRule, "stale-rule /spec/ignoreDifferences/1")
	f.edit("valuesObject: {name: renamed}", "valuesObject: {fixed: set}")
	f.expect(plainly, "broad-rule /data/password", "stale-rule "+firstRule)
	f.expect(fixing, "stale-rule "+firstRule)
	f.edit("fixed: set", "")
	testkit.Equal(t, "what is left", before+"    syncOptions:\n    - RespectIgnoreDifferences=true\n", f.read())
}

func TestFixRemovesNothingInDoubt(t *testing.T) {
	for name, change := range map[string][2]string{
		"a person has edited the rule": {"- /data/password", "- /data/password\n    - /data/mine"},
		"another source is not known":  {"}}}]", "}}}, {repoURL: 'https://git.example.com/other.git', path: x}]"},
		"the chart does not render":    {"1.0.0", "2.0.0"},
		"the object is not rendered":   {"helm: {", "helm: {parameters: [{name: name, value: other}], "},
		"a values file is remote":      {"helm: {", "helm: {valueFiles: ['https://example.com/v.yaml'], "},
		"the finding is silenced": {"  name: shop\n", "  name: shop\n  annotations: {" + appcheck.SilenceAnnotation +
			": 'stale-rule: Soon.'}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.write(application("sources: [{" + fromChart + ", helm: {valuesObject: {}}}]"))
			f.expect(fixing, unproven)
			f.edit(change[0], change[1])
			f.edit("valuesObject: {}", "valuesObject: {keys: []}")
			before := f.read()
			f.check(fixing)
			testkit.Equal(t, "the file", before, f.read())
		})
	}
}

func TestFixRemovesOnlyWhatArgoCDWouldRenderAsStable(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: {{ .Values.fixed | default (randAlpha 8) }} } }"
	for name, test := range map[string]struct {
		branch, later string
		more          map[string]string
		kubeVersion   string
		wantRemoved   bool
	}{
		"the main branch": {branch: "main", wantRemoved: true},
		"another branch":  {branch: "production"},
		"an Application that a kustomization changes": {
			branch: "main", more: map[string]string{"apps/kustomization.yaml": "{resources: [shop.yaml], labels: [{pairs: {a: b}}]}"},
		},
		"a field that a guessed version leaves out": {branch: "main", later: "{{/* .Capabilities.KubeVersion */}}"},
		"the same, with the version":                {branch: "main", later: "{{/* .Capabilities.KubeVersion */}}", kubeVersion: "1.33.0", wantRemoved: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			testkit.Write(f.Dir, map[string]string{"own/Chart.yaml": "{apiVersion: v2, name: own, version: 1.0.0}", "own/templates/a.yaml": secret})
			f.write(application("source: {repoURL: '" + ownURL + "', path: own, targetRevision: " + test.branch + "}"))
			f.expect(fixing, unproven)
			testkit.Write(f.Dir, test.more)
			testkit.Write(f.Dir, map[string]string{"own/values.yaml": "fixed: c2V0"})
			if test.later != "" {
				testkit.Write(f.Dir, map[string]string{"own/templates/a.yaml": test.later + "{apiVersion: v1, kind: Secret, metadata: {name: a} }"})
			}
			f.check(appcheck.Options{Fix: true, KubeVersion: test.kubeVersion})
			testkit.Equal(t, "the rule is removed", test.wantRemoved, !strings.Contains(f.read(), "/data/password"))
		})
	}
}

func TestFixKeepsARuleThatAnAbsentAPIWouldNeed(t *testing.T) {
	f := newFleet(t, strings.Replace(onlyWithAPI, "extra}", "extra}, data: {a: {{ randAlpha 8 }} }", 1))
	f.write(application(withValues("keys: []")))
	f.expect(appcheck.Options{Fix: true, APIVersions: []string{"x.example.com/v1"}}, "unwritten-field /data/a")
	testkit.Equal(t, "fixed without the API", nil, f.expect(fixing).Fixed)
}

func TestFixWritesNoRuleThatWouldDropStringData(t *testing.T) {
	f := newFleet(t)
	f.write(application(withValues("under: stringData")))
	report := f.expect(appcheck.Options{Fix: true, ArgoVersion: "3.5"}, "error:missing-rule /stringData/password",
		"error:string-data /stringData/password")
	testkit.Equal(t, "fixed", nil, report.Fixed)
}

func TestFixWritesAllOrNothing(t *testing.T) {
	f := newFleet(t)
	before := application(withValues(""), "syncPolicy: &shared {syncOptions: [Validate=false]}") + "status: {copy: *shared}\n"
	f.write(before)
	f.expect(fixing, missingPassword, "error:not-fixed /spec/ignoreDifferences")
	testkit.Equal(t, "the file", before, f.read())
}

func TestFixKeepsLinkModeAndJSON(t *testing.T) {
	f := newFleet(t)
	target, link := filepath.Join(f.Dir, "real.json"), filepath.Join(f.Dir, "apps", "link.json")
	f.write("")
	app := testkit.Object("apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, " +
		"spec: {project: default, destination: {name: prod}, " + withValues("") + "}")
	testkit.Check(os.WriteFile(target, testkit.Must(app.MarshalJSON()), 0o640))
	testkit.Check(os.Symlink(target, link))
	f.expect(fixing, unproven)
	testkit.Check(app.UnmarshalJSON(testkit.Must(os.ReadFile(target))))
	testkit.Equal(t, "the link", target, testkit.Must(os.Readlink(link)))
	testkit.Equal(t, "the mode", 0o640, testkit.Must(os.Stat(target)).Mode())
}

func applicationSet(generator, source, more string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: shops}\nspec:\n  generators: [" + generator + "]\n" +
		more + "  template:\n    metadata: {name: 'shop-{{c}}'}\n    spec:\n      project: default\n" +
		"      destination: {name: '{{c}}', namespace: ns}\n      " + source + "\n"
}

func TestFixOfASetServesEachApplication(t *testing.T) {
	f := newFleet(t)
	f.write(applicationSet("{list: {elements: [{c: a}, {c: b}]}}", withValues("name: 'login-{{c}}'"), ""))
	f.expect(plainly, missingPassword, missingPassword)
	f.expect(fixing, unproven, unproven)
	f.expect(plainly)

	testkit.Equal(t, "rules with a placeholder", 2, strings.Count(f.read(), "login-{{c}}"))
	f.edit("{c: b}", "{c: b}, {c: later}")
	f.expect(plainly)
}

func TestASetKeepsARuleThatAnUnknownApplicationMayNeed(t *testing.T) {
	f := newFleet(t)
	f.write(applicationSet("{list: {elements: [{c: a}]}}", withValues("name: 'login-{{c}}'"), ""))
	f.expect(fixing, unproven)
	f.edit("{c: a}]}}", "{c: a}]}}, {pullRequest: {}}")
	f.edit("valuesObject: {", "valuesObject: {fixed: set, ")
	testkit.Equal(t, "fixed", nil, f.check(fixing).Fixed)
}

func TestTemplateWithoutPlaceholdersIsRendered(t *testing.T) {
	f := newFleet(t)
	f.write(applicationSet("{clusters: {}}", "source: {"+fromChart+", helm: {releaseName: till}}", ""))
	const notExpanded = "not-checked /spec/generators/0"
	f.expect(plainly, missingPassword, notExpanded)
	f.edit(", helm: {releaseName: till}", "")
	testkit.Equal(t, "rendered", false, f.expect(plainly, "error:nothing-checked", notExpanded).Applications[0].Rendered)
}

func TestFixRefusesRulesThatAPatchReplaces(t *testing.T) {
	f := newFleet(t)
	f.write(applicationSet("{list: {elements: [{c: a}]}}", withValues(""), "  templatePatch: 'spec: {ignoreDifferences: []}'\n"))
	f.expect(fixing, missingPassword, "error:not-fixed /spec/ignoreDifferences")
}

const runner = "{apiVersion: example.com/v1, kind: Runner, metadata: {name: web}, spec: {size: 1, containers: [{name: web, level: info}]}}"

func TestFixNeverChangesWhatAHandWrittenRuleDoes(t *testing.T) {
	const notRespected, notFixed = "rules-not-respected /spec/syncPolicy/syncOptions", "error:not-fixed /spec/ignoreDifferences"
	const ofRunner = "group: example.com, kind: Runner, "
	for name, test := range map[string]struct {
		values, rule string
		noRender     bool
		wantFixed    bool
		wantFindings []string
	}{
		"a field in a list without a merge key": {
			values: "keys: []", rule: ofRunner + "jsonPointers: [/spec/containers/0/image]",
			wantFindings: []string{"frozen-list /spec/containers", notRespected},
		},
		"a field that the chart sets": {
			values: "keys: []", rule: ofRunner + "jsonPointers: [/spec/size]", wantFindings: []string{notRespected},
		},
		"the fields of a manager": {
			values: "keys: []", rule: ofRunner + "managedFieldsManagers: [operator]", wantFindings: []string{notRespected},
		},
		"a rule that was not judged": {
			values: "keys: []", rule: ofRunner + "jsonPointers: [/spec/size]", noRender: true, wantFindings: []string{notRespected},
		},
		"a password needs the option too": {
			rule: ofRunner + "jsonPointers: [/spec/size]", wantFindings: []string{missingPassword, notFixed, notRespected},
		},
		"a field that the chart may set later": {
			values: "keys: []", rule: ofRunner + "jsonPointers: [/spec/node]", wantFindings: []string{notRespected},
		},
		"a rule for just the password": {rule: "kind: Secret, jsonPointers: [/data/password]", wantFixed: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, runner)
			f.write(application(withValues(test.values), "ignoreDifferences: [{"+test.rule+"}]"))
			f.expect(appcheck.Options{Fix: true, NoRender: test.noRender}, test.wantFindings...)
			testkit.Equal(t, "it has the option", test.wantFixed, strings.Contains(f.read(), "RespectIgnoreDifferences"))
		})
	}
}

func TestFixWritesNothingOutsideTheCheckout(t *testing.T) {
	f, before := newFleet(t), application(withValues(""))
	outside := testkit.Folder(t, map[string]string{"shop.yaml": before})
	testkit.Check(os.Symlink(outside, filepath.Join(f.Dir, "apps")))
	f.expect(fixing, missingPassword, "error:not-fixed /spec/ignoreDifferences")
	testkit.Equal(t, "the file", before, f.read())
}

func TestFixOfAFileThatEndsWithinItsValues(t *testing.T) {
	f := newFleet(t)
	source := "# The chart.\n  source:\n    repoURL: https://charts.example.com\n    chart: till\n    targetRevision: 1.0.0\n" +
		"    helm:\n      values: |\n        a: 1"
	f.write(strings.TrimSuffix(application(source), "\n"))
	f.expect(fixing, unproven)
	testkit.Equal(t, "the end of the file is as it was", true, strings.HasSuffix(f.read(), source))
}
