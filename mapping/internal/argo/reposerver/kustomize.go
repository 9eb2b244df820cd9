package reposerver

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
)

// KustomizeRoutine is what a worker has to serve for kustomizations, whose patches can multiply an object without bound.
var KustomizeRoutine = worker.Routine[build, built, buildQuestion, buildAnswer]{Name: "kustomize", Do: runBuild}

// build is one run of kustomize.
type build struct {
	Dir       string
	Options   *argov1.ApplicationSourceKustomize
	Variables argov1.Env

	RootOnly, SkipRemote, PassesNamespaceToCharts bool
}

// built keeps the class of a failure, which its text alone would lose.
type built struct {
	Objects                 []kustomize.Object
	Failure                 string
	ReadsOutside, NeedsMore bool
}

// buildQuestion asks for a chart's objects, or else for a file. The zero tree is the source's own.
type buildQuestion struct {
	Chart *kustomize.Chart
	File  worker.FileQuestion[kustomize.Remote]
}

type buildAnswer struct {
	Output []byte
	File   worker.FileAnswer
}

func runBuild(ctx context.Context, b build, host worker.Ask[buildQuestion, buildAnswer]) (result built, err error) {
	folder := kustomize.Folder{Dir: b.Dir, RootOnly: b.RootOnly, SkipRemote: b.SkipRemote, PassesNamespaceToCharts: b.PassesNamespaceToCharts}
	folder.Fetch = func(from kustomize.Remote) (fs.FS, error) {
		return worker.Files(ctx, func(ctx context.Context, q worker.FileQuestion[kustomize.Remote]) (worker.FileAnswer, error) {
			answer, err := host(ctx, buildQuestion{File: q})
			return answer.File, err
		}, from)
	}
	folder.Inflate = func(chart kustomize.Chart) ([]byte, error) {
		answer, err := host(ctx, buildQuestion{Chart: &chart})
		return answer.Output, err
	}
	if folder.Files, err = folder.Fetch(kustomize.Remote{}); err != nil {
		return result, err
	}
	if b.Options != nil {
		folder.Edit = func(k *types.Kustomization) error { return b.edit(k, folder.Files) }
	}
	result.Objects, err = folder.Build()
	if result.ReadsOutside = errors.Is(err, kustomize.ErrReadsOutside); result.ReadsOutside {
		folder.RootOnly = false
		result.Objects, err = folder.Build()
	}
	if err != nil {
		result.Failure, result.NeedsMore = err.Error(), errors.Is(err, kustomize.ErrNeedsMore)
	}
	return result, nil
}

// kustomization builds one source, as often as the analysis of its charts asks for.
type kustomization struct {
	*sourceReader
	// outputs has the objects of each chart as YAML, and charts its place in Inflated, by all that the kustomization says of it.
	outputs map[string][]byte
	charts  map[string]*Source
	trees   map[kustomize.Remote]fs.FS
}

func (s *sourceReader) readKustomization(ctx context.Context, tasks job.Tasks) error {
	k := &kustomization{sourceReader: s, outputs: map[string][]byte{}, charts: map[string]*Source{}, trees: map[kustomize.Remote]fs.FS{}}
	result, err := k.build(ctx, func(ctx context.Context, chart kustomize.Chart) ([]byte, error) { return k.inflate(ctx, chart, tasks) })
	s.ReadsOutside = result.ReadsOutside
	for _, object := range result.Objects {
		s.Objects = append(s.Objects, manifest.New(object.Content, object.File, s.application.Spec.Destination.Namespace))
	}
	return err
}

func (k *kustomization) build(ctx context.Context, inflate worker.Ask[kustomize.Chart, []byte]) (built, error) {
	b := build{
		Dir: folderOf(k.Spec), Options: k.Spec.Kustomize, Variables: k.environment(), SkipRemote: k.SkipRemote,
		RootOnly: !k.Argo.HasBuildOption("LoadRestrictionsNone"), PassesNamespaceToCharts: k.Version.AtLeast(3, 3),
	}
	files := worker.AnswerFiles(k.open)
	result, err := KustomizeRoutine.Run(ctx, k.Charts.Runner(), b, func(ctx context.Context, q buildQuestion) (a buildAnswer, err error) {
		if q.Chart != nil {
			a.Output, err = inflate(ctx, *q.Chart)
		} else {
			a.File, err = files(ctx, q.File)
		}
		return a, err
	})
	switch {
	case result.NeedsMore:
		err = unsupported("%s", result.Failure)
	case result.Failure != "":
		err = errors.New(result.Failure)
	}
	return result, err
}

// open gives a remote base the credentials that Argo CD has for its repository.
func (k *kustomization) open(ctx context.Context, from kustomize.Remote) (fs.FS, error) {
	switch {
	case from == kustomize.Remote{}:
		return k.Checkout.Files, nil
	case k.trees[from] != nil:
	case from.Dir == "":
		data, err := k.Checkouts.Download(ctx, from.URL)
		if err != nil {
			return nil, err
		}
		k.trees[from] = fstest.MapFS{kustomize.RemoteFile: {Data: data}}
	default:
		source := k.locate(argov1.ApplicationSource{RepoURL: from.URL, TargetRevision: from.Revision})
		checkout, err := k.Checkouts.Open(ctx, source)
		if err != nil {
			return nil, err
		}
		k.trees[from] = checkout.Files
	}
	return k.trees[from], nil
}

// inflate renders a chart alone, and adds it to the source's Inflated.
func (k *kustomization) inflate(ctx context.Context, chart kustomize.Chart, tasks job.Tasks) (_ []byte, err error) {
	key := jsontree.Canonical(chart)
	if k.charts[key] != nil {
		return k.outputs[key], k.charts[key].RenderErr
	}
	source := &Source{Spec: argov1.ApplicationSource{Chart: chart.Name, Name: chart.ReleaseName}}
	if source.Chart, err = k.requestFor(ctx, chart); err != nil {
		return nil, err
	}
	k.charts[key], k.Inflated = source, append(k.Inflated, source)
	source.Fetched, source.Result, source.RenderErr = k.Charts.FetchAndRun(ctx, *source.Chart, charts.Work{Tasks: tasks})
	if source.RenderErr != nil {
		return nil, source.RenderErr
	}
	contents := make([]map[string]any, len(source.Result.Objects))
	for i, object := range source.Result.Objects {
		contents[i] = object.Content
	}
	k.outputs[key], err = outputOf(chart, contents)
	source.Chart.PostRender = func(ctx context.Context, objects []map[string]any) ([]map[string]any, error) {
		return k.rebuild(ctx, key, objects)
	}
	return k.outputs[key], err
}

// rebuild returns what the kustomization gives for other objects of one of its charts.
func (k *kustomization) rebuild(ctx context.Context, key string, objects []map[string]any) ([]map[string]any, error) {
	result, err := k.build(ctx, func(_ context.Context, chart kustomize.Chart) ([]byte, error) {
		if other := jsontree.Canonical(chart); other != key {
			return k.outputs[other], nil
		}
		return outputOf(chart, objects)
	})
	contents := make([]map[string]any, len(result.Objects))
	for i, object := range result.Objects {
		contents[i] = object.Content
	}
	return contents, err
}

func outputOf(chart kustomize.Chart, objects []map[string]any) ([]byte, error) {
	var output []byte
	for _, object := range objects {
		if _, isHook := jsontree.Lookup(object, "metadata", "annotations", "helm.sh/hook"); isHook && chart.SkipHooks {
			continue
		}
		text, err := yamlstream.Marshal(object)
		if err != nil {
			return nil, err
		}
		output = append(append(output, "---\n"...), text...)
	}
	return output, nil
}

func (k *kustomization) requestFor(ctx context.Context, chart kustomize.Chart) (_ *charts.Request, err error) {
	options := cmp.Or(k.Spec.Kustomize, &argov1.ApplicationSourceKustomize{})
	request := &charts.Request{
		Source: k.pulledByKustomize(chart.HelmChart), Confidential: k.Confidential, Helm: render.HelmOf(k.Version.String()),
		ReleaseName: cmp.Or(chart.ReleaseName, chart.NameTemplate, "release-name"), Namespace: cmp.Or(chart.Namespace, "default"),
		Destination: k.application.Spec.Destination.Namespace,
		SkipCRDs:    !chart.IncludeCRDs, SkipTests: chart.SkipTests, KubeVersion: cmp.Or(options.KubeVersion, k.KubeVersion, chart.KubeVersion),
		APIVersions: slices.Concat(options.APIVersions, k.APIVersions, chart.ApiVersions),
	}
	for _, content := range chart.Values {
		request.ValuesFiles = append(request.ValuesFiles, charts.File{Name: "the values", Given: true, Content: content})
	}
	if chart.Dir != "" {
		request.Source = fetch.Source{Kind: fetch.Git, Chart: chart.Dir}
		request.Checkout, err = k.open(ctx, chart.In)
	}
	return request, err
}

// pulledByKustomize returns the source of a chart with a repo. Kustomize does not get Argo CD's credentials.
func (s *sourceReader) pulledByKustomize(chart types.HelmChart) fetch.Source {
	from := fetch.Source{Kind: fetch.HelmRepository, URL: chart.Repo, Chart: chart.Name, Version: chart.Version}
	from.Anonymous = s.Argo.Forbids(s.application.Spec.Project, chart.Repo)
	if strings.HasPrefix(chart.Repo, "oci://") {
		from.Kind = fetch.OCI
	}
	if s.Credentials != nil {
		s.Credentials(&from)
	}
	return from
}
