package appdiff_test

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/changecases"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

type files = map[string]string

const (
	chartFile = "{apiVersion: v2, name: c, version: 1.0.0}"
	settings  = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n"
	claim     = "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n"
	password = "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: {{ randAlphaNum 16 | b64enc }} } }\n"

	// clusters is a generator that cannot be expanded, unless a cluster is known.
	clusters = "{clusters: {}}"
	pruning  = "syncPolicy: {automated: {prune: true}, syncOptions: [RespectIgnoreDifferences=true]}"
)

func application(name, source string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {project: default, " +
		"destination: {name: prod, namespace: shop}, " + pruning + ", source: {repoURL: '" + ownURL + "', " + source + "}}}\n"
}

// applicationSet has parts of flow maps. Its Applications deploy the directory app, unless a source is given.
type applicationSet struct {
	name, applicationName, generators, source string
	preserves                                 bool
}

func (s applicationSet) String() string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s}, spec: {generators: [%s], "+
		"syncPolicy: {preserveResourcesOnDeletion: %t}, template: {metadata: {name: '%s'}, spec: {project: default, %s, "+
		"ignoreDifferences: [{kind: Secret, jsonPointers: [/data/password]}], "+
		"destination: {name: '{{name}}', namespace: shop}, source: {repoURL: '%s', %s}}}}}\n",
		cmp.Or(s.name, "shop"), s.generators, s.preserves, cmp.Or(s.applicationName, "{{name}}-shop"), pruning, ownURL, cmp.Or(s.source, "path: app"))
}

// change is a pull request, with the errors that both a diff and a check have to give. An empty file is one that is deleted.
type change struct {
	before, after files
	want          []string
}

// run puts an Application that stays, and the directory app with a claim, beside the files of the change.
func (c change) run(t *testing.T) {
	before := files{"other.yaml": application("other", "path: other"), "app/a.yaml": settings + claim}
	before["other/a.yaml"] = strings.Replace(settings, "settings", "other", 1)
	maps.Copy(before, c.before)
	dir, repository := checkout(t, "shop", changecases.Case{Before: before, After: c.after})
	findings := diffOf(t, dir, repository).AllFindings()
	testkit.Equal(t, fmt.Sprint("the errors of a diff: ", findings), c.want, errorsIn(findings))
	testkit.Equal(t, "those of a check", c.want, errorsOfCheck(t, dir, repository))
}

func TestASetThatIsNotExpandedLosesNoDataUnasked(t *testing.T) {
	const (
		east     = "{list: {elements: [{name: east}]}}"
		west     = "{list: {elements: [{name: west}]}}"
		selected = "{clusters: {selector: {matchLabels: {stage: prod}}}}"
		matrix   = "{matrix: {generators: [{git: {repoURL: '" + ownURL + "', revision: HEAD, " +
			"directories: [{path: 'teams/*'}, {path: teams/old, exclude: true}]}}, " + clusters + "]}}"
		cluster = "{apiVersion: v1, kind: Secret, stringData: {name: east, server: 'https://east.example.com'}, " +
			"metadata: {name: east, labels: {argocd.argoproj.io/secret-type: cluster, stage: prod}}}"
	)
	loss := []string{finding.DataLoss}
	root := func(s applicationSet) files { return files{"root.yaml": s.String()} }
	with := func(generators ...string) files {
		return root(applicationSet{generators: strings.Join(generators, ", ")})
	}
	teams := with(matrix)
	teams["teams/red/a.txt"], teams["teams/red/b.txt"], teams["teams/blue/a.txt"], teams["teams/old/a.txt"] = "a", "b", "a", "a"
	for name, test := range map[string]change{
		"its manifests lose a claim": {with(clusters), files{"app/a.yaml": settings}, loss},
		"its chart does": {
			files{
				"root.yaml":    applicationSet{generators: clusters, source: "path: c, helm: {releaseName: shop}"}.String(),
				"c/Chart.yaml": chartFile, "c/templates/a.yaml": settings + claim,
			},
			files{"c/templates/a.yaml": settings}, loss,
		},
		"it is deleted":                {with(clusters), files{"root.yaml": ""}, loss},
		"it keeps its objects":         {root(applicationSet{generators: clusters, preserves: true}), files{"root.yaml": ""}, nil},
		"its generator goes":           {with(east, clusters), with(east), loss},
		"its generator changes":        {with(clusters), with(selected), loss},
		"it gains a generator":         {with(clusters), with(east, clusters), nil},
		"another generator changes":    {with(east, clusters), with(west, clusters), loss},
		"its Applications' name does":  {with(clusters), root(applicationSet{generators: clusters, applicationName: "{{name}}-store"}), loss},
		"only its spelling does":       {with(clusters), root(applicationSet{generators: clusters, applicationName: "{{ .name }}-shop"}), nil},
		"a directory of a matrix goes": {teams, files{"teams/blue/a.txt": ""}, loss},
		"a file in such a directory":   {teams, files{"teams/red/a.txt": ""}, nil},
		"a directory that it excludes": {teams, files{"teams/old/a.txt": ""}, nil},
		"the last cluster goes": {
			files{"root.yaml": applicationSet{generators: selected}.String(), "east.yaml": cluster}, files{"east.yaml": ""}, loss,
		},
	} {
		t.Run(name, test.run)
	}
}

func TestASetThatIsRenamedKeepsItsPasswordsOnlyWithItsObjects(t *testing.T) {
	for preserves, want := range map[bool][]string{false: {finding.NewPassword}, true: nil} {
		set := applicationSet{generators: "{list: {elements: [{name: east}]}}", source: "path: c", preserves: preserves}
		before := files{"root.yaml": set.String(), "c/Chart.yaml": chartFile, "c/templates/a.yaml": password}
		set.name = "store"
		t.Run(fmt.Sprint("preserves ", preserves), change{before, files{"root.yaml": set.String()}, want}.run)
	}
}

func TestWhatNoSingleRenderShows(t *testing.T) {
	plain := files{"root.yaml": application("shop", "path: app")}
	hook := func(annotations string) files {
		return files{"app/a.yaml": settings + strings.Replace(claim, "name: data", "name: data, annotations: {"+annotations+"}", 1)}
	}
	loss := []string{finding.DataLoss}
	for name, test := range map[string]change{
		"a claim becomes a hook": {plain, hook("argocd.argoproj.io/hook: PreSync"), loss},
		"one that is deleted after it has run": {
			plain, hook("argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded"), loss,
		},
		"another branch":              {plain, files{"root.yaml": application("shop", "path: app, targetRevision: release")}, []string{finding.UnknownUpgrade}},
		"the same branch by its name": {plain, files{"root.yaml": application("shop", "path: app, targetRevision: master")}, nil},
	} {
		t.Run(name, test.run)
	}
}
