package harness

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/naming"
)

// generated is what an ApplicationSet yields.
type generated struct {
	// applications are those that the input shows it to yield.
	applications []*unstructured.Unstructured
	// labels has what they have for each Harness label, by the key and then by their names.
	labels map[string]map[string]string
	// samples are those that it would yield for a made-up directory or cluster with a dash in its name.
	// There are some only if a generator lacks the real ones.
	samples []*unstructured.Unstructured
	// problem says why a generator was not expanded, or is nil.
	problem error
}

// expander expands ApplicationSets with the clusters and the repositories that are at hand.
type expander struct {
	clusters []*corev1.Secret
	sources  map[string]fs.FS
}

func (e expander) expand(set *unstructured.Unstructured) generated {
	// An expansion has a time limit of its own.
	ctx := context.Background()
	world := appset.World{Clusters: e.clusters, Open: e.filesOr(nil)}
	expansion := appset.Expand(ctx, set, world)
	yield := generated{applications: expansion.Applications, labels: map[string]map[string]string{}}
	for _, key := range harnessLabels {
		yield.labels[key] = valuesOf(yield.applications, key)
	}
	if len(expansion.Problems) == 0 {
		return yield
	}
	world.Open = e.filesOr(sampleRepository(set))
	if len(world.Clusters) == 0 {
		world.Clusters = []*corev1.Secret{{StringData: map[string]string{"name": "in-cluster", "server": argov1.KubernetesInternalAPIServerAddr}}}
	}
	yield.samples, yield.problem = appset.Expand(ctx, set, world).Applications, errors.New(expansion.Problems[0].Reason)
	return yield
}

// filesOr returns a function that finds a repository among the sources, and otherwise gives the stand-in, which may be nil.
func (e expander) filesOr(standIn fs.FS) func(context.Context, appset.Repository) (fs.FS, error) {
	return func(_ context.Context, from appset.Repository) (fs.FS, error) {
		for _, known := range jsontree.Keys(e.sources) {
			if naming.CanonicalURL(known) == naming.CanonicalURL(from.URL) {
				return e.sources[known], nil
			}
		}
		if standIn == nil {
			return nil, errNoSource
		}
		return standIn, nil
	}
}

var (
	errNoSource = errors.New("no copy of it is given")

	// gitPattern matches the pointer to a path in a Git generator, and captures whether it is for directories or files.
	gitPattern = regexp.MustCompile(`/git/(directories|files)/\d+/path$`)
	wildcard   = regexp.MustCompile(`\*+`)
)

// sampleRepository has a directory or a file for each pattern of a set's Git generators.
func sampleRepository(set *unstructured.Unstructured) fs.FS {
	files := fstest.MapFS{}
	jsontree.Walk(jsontree.Get[any](set.Object, "spec", "generators"), "", func(pointer string, value any) {
		match := gitPattern.FindStringSubmatch(pointer)
		name := path.Clean(wildcard.ReplaceAllString(jsontree.Get[string](value), "a-name"))
		if match == nil || !fs.ValidPath(name) || name == "." || strings.Contains(name, "{{") {
			return
		}
		if match[1] == "directories" {
			name += "/.keep"
		}
		files[name] = &fstest.MapFile{Data: []byte("{}")}
	})
	return files
}

// valuesOf returns what each Application has for a label. A value with a parameter that no generator gave is left out.
func valuesOf(applications []*unstructured.Unstructured, key string) map[string]string {
	values := map[string]string{}
	for _, application := range applications {
		value, found := labelsOf(application)[key]
		if found && !appset.HasPlaceholder(value) && !strings.Contains(value, "<no value>") {
			values[application.GetName()] = value
		}
	}
	return values
}
