//go:build e2e

package differential

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/git"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
)

var repositoryFiles = map[string]string{
	"apps/A_1/x": "", "apps/b/x": "", "apps/b/deep/x": "", "apps/.hidden/x": "",
	"config.json":              `{"k": "top"}`,
	"envs/eu/prod/config.json": `{"k": "a", "size": {"cpu": 2000000, "list": [1, {"a": null}], "none": {}}}`,
	"envs/us/config.json":      `[{"k": "b", "path": "lost"}, {"k": "c"}]`,
	"envs/us/empty.yaml":       "",
	"envs/us/notes/text.yaml":  "text",
}

// checkout answers as the repo server does: with Git itself, and with its rules for directories and artifacts.
type checkout struct {
	dir string
	git git.Client
}

func (c checkout) read(names []string, err error) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		files[name] = []byte(repositoryFiles[name])
	}
	return files, err
}

func (c checkout) GetFiles(ctx context.Context, _, _, _, pattern string, _ bool, _ *argov1.SourceIntegrity) (map[string][]byte, error) {
	return c.read(c.git.LsFiles(ctx, pattern, false))
}

func (c checkout) GetOciFiles(_ context.Context, _, _, _, pattern string, _ bool) (map[string][]byte, error) {
	return c.read(doublestar.Glob(os.DirFS(c.dir), pattern, doublestar.WithFilesOnly()))
}

func (c checkout) GetDirectories(context.Context, string, string, string, bool, *argov1.SourceIntegrity) ([]string, error) {
	return []string{"apps", "apps/A_1", "apps/b", "apps/b/deep", "envs", "envs/eu", "envs/eu/prod", "envs/us", "envs/us/notes"}, nil
}

func (c checkout) GetOciDirectories(ctx context.Context, _, _, _ string, _ bool) ([]string, error) {
	return c.GetDirectories(ctx, "", "", "", false, nil)
}

func clusterSecret(name, tier string) *corev1.Secret {
	return &corev1.Secret{
		Name: name, Namespace: "argocd", Annotations: map[string]string{"owner": name},
		Labels: map[string]string{"tier": tier, "argocd.argoproj.io/secret-type": "cluster"},
		Data:   map[string][]byte{"name": []byte(name + "_1"), "server": []byte("https://" + name)},
	}
}

// In these, <k> stands for the parameter k in the set's syntax.
var (
	simpleGenerators = []string{
		"list: {elements: [{k: a, size: s}, {k: b, values: {v: x}}]}",
		"list: {elements: [{k: a, size: {cpu: 1000000}}, {k: c, empty: ''}]}",
		"list: {elements: [{m: 'of-<k>', size: ''}]}",
		"list: {elements: [], elementsYaml: '[{k: b, size: 3}]'}",
		"list: {elements: [{k: a}], template: {metadata: {labels: {own: '<k>'}}, spec: {source: {path: own}, syncPolicy: {automated: {}}}}}",
		"git: {directories: [{path: 'apps/*'}]}",
		"git: {directories: [{path: '*/*'}, {path: 'envs/e*', exclude: true}], pathParamPrefix: p, values: {v: '<k>-<path>'}}",
		"git: {files: [{path: 'envs/*/config.json'}]}",
		"git: {files: [{path: '**/config.json'}, {path: envs/us, exclude: true}], values: {v: '<k>'}}",
		"git: {files: [{path: 'config.json'}, {path: 'envs/us/e*.yaml'}], pathParamPrefix: p}",
		"git: {files: [{path: '*.yaml'}]}",
		"oci: {files: [{path: 'envs/*/config.json'}]}",
		"oci: {directories: [{path: 'envs/*'}]}",
		"clusters: {values: {k: '<name>'}}",
		"clusters: {selector: {matchExpressions: [{key: tier, operator: In, values: [prod]}]}}",
	}
	selectors = []string{
		"", "", "", ", selector: {matchLabels: {k: a}}", ", selector: {matchExpressions: [{key: values.v, operator: DoesNotExist}]}",
		", selector: {matchExpressions: [{key: path.basename, operator: NotIn, values: [b]}]}",
		", selector: {matchLabels: {metadata.labels.tier: prod}}",
	}
	patches = []string{
		"", "", "metadata: {finalizers: [own], namespace: other}", "spec: {project: other, source: {targetRevision: '<k>', helm: null}}",
		"spec: {source: {helm: {valuesObject: {b: 1}}}}", "spec: {source: {helm: {valuesObject: {m: {b: 1}}}}}", "spec: {info: 1}",
	}
)

func randomGenerator(random *rand.Rand, depth int) string {
	generator := pick(random, simpleGenerators)
	if depth < 2 && random.IntN(2+2*depth) == 0 {
		generator = fmt.Sprintf(pick(random, []string{"matrix: {generators: [%s, %s]}", "merge: {mergeKeys: [k], generators: [%s, %s]}"}),
			randomGenerator(random, depth+1), randomGenerator(random, depth+1))
	}
	return "{" + generator + pick(random, selectors) + "}"
}

func randomSet(random *rand.Rand) *unstructured.Unstructured {
	syntax, all := "{{$1}}", "<k> <m> <size> <size.cpu> <size.list.1.a> <size.none> <values.v> <values.k> <path> <path[1]> <path.filename> "+
		"<p.path.basenameNormalized> <nameNormalized> <server> <metadata.labels.tier> <metadata.annotations.owner>"
	options := ""
	if random.IntN(3) > 0 {
		syntax, all = "{{.$1}}", "{{ toJson . }} <size>"
		options = "goTemplate: true, " + pick(random, []string{"", "", "goTemplateOptions: [missingkey=error], "})
	}
	if patch := pick(random, patches); patch != "" {
		options += fmt.Sprintf("templatePatch: %q, ", patch)
	}
	text := fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {namespace: argocd}, spec: {%sgenerators: [%s],
 template: {metadata: {name: x, labels: {a: b}, annotations: {all: %q}},
  spec: {project: default, source: {path: p, helm: {valuesObject: {none: null, m: {a: 10000000}}}}}}}`, options, randomGenerator(random, 0), all)
	return testkit.Object(regexp.MustCompile(`<([\w.\[\]]+)>`).ReplaceAllString(text, syntax))
}

func TestOnRandomSets(t *testing.T) {
	dir := t.TempDir()
	chartserver.NewGit(dir).Commit(repositoryFiles)
	repos := checkout{dir, testkit.Must(git.NewClientExt(gitURL, dir, git.NopCreds{}, false, false, "", ""))}
	clusters := []*corev1.Secret{clusterSecret("east", "prod"), clusterSecret("west", "test")}
	scheme := runtime.NewScheme()
	testkit.Check(errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)))
	project := &argov1.AppProject{Name: "default", Namespace: "argocd"}
	cluster := fake.NewClientBuilder().WithScheme(scheme).WithObjects(clusters[0], clusters[1], project).Build()
	all := map[string]generators.Generator{
		"List": generators.NewListGenerator(), "Clusters": generators.NewClusterGenerator(cluster, "argocd"),
		"Git": generators.NewGitGenerator(repos, "argocd"), "Oci": generators.NewOciGenerator(repos),
	}
	all["Matrix"], all["Merge"] = generators.NewMatrixGenerator(all), generators.NewMergeGenerator(all)
	world := appset.World{Clusters: clusters, Open: func(context.Context, appset.Repository) (fs.FS, error) { return os.DirFS(dir), nil }}

	generate := func(set argov1.ApplicationSet) (applications []argov1.Application, err error) {
		defer func() {
			// The matrix panics if one generator has values, and the other a parameter of that name.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("a panic: %v", cause)
			}
		}()
		applications, _, err = template.GenerateApplications(logrus.NewEntry(logrus.StandardLogger()), set, all, &setutils.Render{}, cluster)
		return applications, err
	}

	applications, refused := 0, 0
	for seed := range *seeds * 5 {
		set := randomSet(rand.New(rand.NewPCG(seed, 0)))
		var typed argov1.ApplicationSet
		testkit.Check(yaml.UnmarshalStrict([]byte(jsontree.Canonical(set.Object)), &typed))
		theirs, err := generate(typed)
		ours := appset.Expand(t.Context(), set, world)
		what := jsontree.Canonical(set.Object["spec"])
		if (err != nil) != (len(ours.Problems) > 0) {
			t.Errorf("%s:\nArgo CD says %v,\nand we say %v", what, err, ours.Problems)
		}
		if err != nil {
			refused++
			continue
		}
		var want, got []string
		for _, application := range theirs {
			want = append(want, jsontree.Canonical(application))
		}
		for _, object := range ours.Applications {
			var application argov1.Application
			testkit.Check(yaml.UnmarshalStrict([]byte(jsontree.Canonical(object.Object)), &application))
			application.TypeMeta = metav1.TypeMeta{}
			got = append(got, jsontree.Canonical(application))
		}
		applications += len(want)
		testkit.Equal(t, what, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
	}
	t.Logf("%d sets with %d Applications; %d sets are refused", *seeds*5, applications, refused)
}
