//go:build e2e

package differential

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/reposerver/repository"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/git"
	utilio "github.com/argoproj/argo-cd/v3/util/io"
	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	argoSource = flag.String("argocd", "", "directory of Argo CD's module, for its test data")
	seeds      = flag.Uint64("seeds", 300, "number of random sources, and of random sets")
)

const gitURL = "https://git.example.com/r.git"

func TestMain(m *testing.M) {
	logrus.SetOutput(io.Discard)
	m.Run()
}

// tally counts how the comparisons of a test came out.
type tally struct{ rendered, refused, notChecked int }

// compare renders one source of the repository in a directory, here and with Argo CD.
func (n *tally) compare(t *testing.T, root string, source argov1.ApplicationSource) {
	t.Helper()
	source.RepoURL = gitURL
	what := jsontree.Canonical(source)
	environment := testkit.Must(apprender.NewEnvironment(apprender.Options{
		ArgoVersion: "3.6.7", KubeVersion: "1.34.0", Sources: map[string]string{gitURL: root},
		Fetcher: fetch.New(fetch.Options{Offline: true}),
	}))
	application := &argov1.Application{
		Name: "shop", Spec: argov1.ApplicationSpec{Project: "p", Source: &source, Destination: argov1.ApplicationDestination{Namespace: "ns"}},
	}
	ours := testkit.Must(apprender.Render(t.Context(), application, environment))
	if finding.Has(ours.Findings, finding.NotChecked) {
		n.notChecked++
		return
	}
	theirs, err := generateManifests(t, root, source)
	isRefused := !ours.Complete || finding.Has(ours.Findings, finding.LoadRestrictor)
	switch {
	case isRefused != (err != nil):
		t.Errorf("%s:\nArgo CD says %v,\nand we say %v", what, err, ours.Findings)
	case isRefused:
		n.refused++
	default:
		n.rendered++
		want, got := byIdentity(theirs), map[string]any{}
		for _, object := range ours.Objects {
			got[identityOf(object.Object)] = object.Object
			for _, pointer := range object.Generated {
				unstructured.RemoveNestedField(object.Object, jsontree.Split(pointer)...)
				unstructured.RemoveNestedField(jsontree.Get[map[string]any](want[identityOf(object.Object)]), jsontree.Split(pointer)...)
			}
		}
		testkit.Equal(t, what, string(testkit.Must(yaml.Marshal(want))), string(testkit.Must(yaml.Marshal(got))))
	}
}

// generateManifests works on a copy, since Argo CD edits the files.
func generateManifests(t *testing.T, root string, source argov1.ApplicationSource) (objects []map[string]any, err error) {
	copied := filepath.Join(t.TempDir(), "repository")
	testkit.Check(os.CopyFS(copied, os.DirFS(root)))
	request := &apiclient.ManifestRequest{
		AppName: "shop", ProjectName: "p", Namespace: "ns", KubeVersion: "1.34.0", ProjectSourceRepos: []string{"*"},
		Repo: &argov1.Repository{Repo: gitURL}, ApplicationSource: argo.NormalizeSource(source.DeepCopy()),
	}
	response, err := repository.GenerateManifests(t.Context(), filepath.Join(copied, source.Path), copied, strings.Repeat("a", 40),
		request, false, git.NoopCredsStore{}, resource.MustParse("0"), utilio.NewRandomizedTempPaths(t.TempDir()))
	for _, text := range response.GetManifests() {
		var object map[string]any
		testkit.Check(utiljson.Unmarshal([]byte(text), &object))
		objects = append(objects, object)
	}
	return objects, err
}

func identityOf(object map[string]any) string {
	return fmt.Sprint(object["kind"], " ", jsontree.Get[any](object, "metadata", "namespace"), "/", jsontree.Get[any](object, "metadata", "name"))
}

func byIdentity(objects []map[string]any) map[string]any {
	all := map[string]any{}
	for _, object := range objects {
		all[identityOf(object)] = object
	}
	return all
}

func TestOnTheTestDataOfArgoCD(t *testing.T) {
	var n tally
	for _, data := range []string{"reposerver/repository/testdata", "util/helm/testdata", "util/kustomize/testdata"} {
		root := filepath.Join(*argoSource, data)
		for _, entry := range testkit.Must(os.ReadDir(root)) {
			if entry.IsDir() {
				n.compare(t, root, argov1.ApplicationSource{Path: entry.Name()})
				n.compare(t, root, argov1.ApplicationSource{Path: entry.Name(), Directory: &argov1.ApplicationSourceDirectory{Recurse: true}})
			}
		}
	}
	t.Logf("%+v", n)
}

// The fixture prints all that a source can change.
var fixture = map[string]string{
	"chart/Chart.yaml":  "{apiVersion: v2, name: shop, version: 1.0.0}",
	"chart/values.yaml": "{a: 1, m: {x: 1, z: 2}, l: [1]}",
	"chart/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {seen: ` +
		`{{ list .Values .Release .Capabilities.KubeVersion (.Capabilities.APIVersions.Has "x/v1") | toJson | quote }} }}`,
	"chart/templates/test.yaml":      "{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}",
	"chart/crds/a.yaml":              "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b.c}}",
	"chart/envs/1.yaml":              "{a: one, m: {x: null}}",
	"chart/envs/2.yaml":              "{a: two, big: 12345678901234567890, l: []}",
	"chart/envs/deep/3.yaml":         "a: three\n---\nb: 1e3",
	"chart/envs/shop.yaml":           "a: own",
	"shared.yaml":                    "m: {z: off}",
	"overridden/.argocd-source.yaml": "kustomize: {namePrefix: o-}",
	"overridden/kustomization.yaml":  "resources: [../base]",
	"base/kustomization.yaml":        "{resources: [web.yaml], commonLabels: {team: a}, images: [{name: web, newTag: '2'}]}",
	"base/web.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {note: a}}, " +
		"spec: {template: {spec: {containers: [{name: web, image: 'web:1'}]}}}}",
	"outside/kustomization.yaml":   "resources: [../base/web.yaml]",
	"component/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, configMapGenerator: [{name: c}]}",
	"plain/a.yaml":                 "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: a}}]}",
	"plain/other.yml":              "no: object",
	"plain/deep/b.json":            `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "b"}}`,
	"plain/deep/c.txt":             "apiVersion: v1\nkind: Service\nmetadata: {name: c}",
	"plain/bad/d.yaml":             "apiVersion: v1\nkind: Service\nmetadata: {name: d, labels: {on: true}}",
}

// variation is one tool's directories, and the values that each of its options can take.
type variation struct {
	tool    string
	paths   []string
	options [][]string
}

var variations = []variation{{"helm", []string{"chart"}, [][]string{
	{"releaseName: other", "releaseName: Not_Valid"},
	{"namespace: other"}, {"kubeVersion: 1.30.2", "kubeVersion: v1.31.0-gke.1"}, {"apiVersions: [x/v1]"},
	{"skipCrds: true"}, {"skipTests: true"}, {"ignoreMissingValueFiles: true"},
	{"values: 'a: text'", "valuesObject: {a: null, m: {y: 1000000}}", "values: 'a: text', valuesObject: {b: 1}"},
	{
		"valueFiles: ['envs/*.yaml']", "valueFiles: [envs/2.yaml, 'envs/**/*.yaml']", "valueFiles: [envs/1.yaml, envs/2.yaml, envs/1.yaml]",
		"valueFiles: [/shared.yaml]", "valueFiles: [../shared.yaml, absent.yaml]", "valueFiles: ['none/*']", "valueFiles: [../../up.yaml]",
		"valueFiles: [envs/$ARGOCD_APP_NAME.yaml]", "valueFiles: [envs/deep/3.yaml]",
	},
	{
		"parameters: [{name: a, value: '1,2'}]", "parameters: [{name: l, value: '{x,y}'}, {name: m.x, value: '007'}]",
		"parameters: [{name: a, value: 'true', forceString: true}, {name: m, value: 'null'}]",
		"parameters: [{name: 'l[2]', value: $ARGOCD_APP_NAMESPACE$$}]",
	},
	{"fileParameters: [{name: f, path: envs/1.yaml}]", "fileParameters: [{name: f, path: absent}]"},
}}, {"kustomize", []string{"base", "base", "overridden", "outside"}, [][]string{
	{"namePrefix: p-"}, {"nameSuffix: -s"}, {"namespace: other"},
	{"images: ['web:3']", "images: [web=mirror/web]", "images: ['web=mirror/web:*']", "images: ['web@sha256:1234']", "images: ['web=*:4']"},
	{"commonLabels: {tier: $ARGOCD_APP_NAME}", "commonLabels: {team: b}"},
	{"forceCommonLabels: true"}, {"labelWithoutSelector: true"}, {"labelIncludeTemplates: true"},
	{"commonAnnotations: {note: $ARGOCD_APP_NAME}"}, {"commonAnnotationsEnvsubst: true"},
	{"replicas: [{name: web, count: 3}]", "replicas: [{name: web, count: '0'}]", "replicas: [{name: absent, count: 1}]"},
	{"components: [../component]", "components: [../absent]"}, {"ignoreMissingComponents: true"},
	{"patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/paused, value: true}]'}]"},
}}, {"directory", []string{"plain", "plain/deep", "chart", "base"}, [][]string{
	{"recurse: true", "recurse: true", "recurse: false"}, {"disableExtensionFilter: true"},
	{"include: '*.json'", "include: '{a.yaml,deep/*}'"}, {"exclude: 'bad/*'", "exclude: '**/*.json'"},
}}}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestOnRandomSources(t *testing.T) {
	var n tally
	root := testkit.Folder(t, fixture)
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		v := pick(random, variations)
		var options []string
		for _, values := range v.options {
			if random.IntN(3) == 0 {
				options = append(options, pick(random, values))
			}
		}
		var source argov1.ApplicationSource
		testkit.Check(yaml.UnmarshalStrict(fmt.Appendf(nil, "{path: %s, %s: {%s}}", pick(random, v.paths), v.tool, strings.Join(options, ", ")), &source))
		n.compare(t, root, source)
	}
	t.Logf("%+v", n)
}
