package reposerver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
)

// ErrUnsupported is wrapped by the error for a source that Argo CD may well render, and this package cannot.
var ErrUnsupported = errors.New("it is not supported")

type unsupportedError struct{ error }

func (unsupportedError) Is(target error) bool { return target == ErrUnsupported }

func unsupported(format string, args ...any) error {
	return unsupportedError{fmt.Errorf(format, args...)}
}

// Source is one source of an Application, and what has come of it.
type Source struct {
	// Spec is normalized, and has the overrides in its directory applied. IsOverridden is set if there are any.
	Spec         argov1.ApplicationSource
	IsOverridden bool
	// Checkout is zero unless the source's repository was opened.
	Checkout checkouts.Checkout
	// Tool is empty for a source that only lends its files to others.
	Tool argov1.ApplicationSourceType
	// Chart is nil unless the tool is Helm. Objects are those of any other, each with the file that declares it as its template.
	Chart   *charts.Request
	Objects []*manifest.Object
	// Inflated are the charts of a kustomization. Each has its Chart, and what a render of that alone gives.
	Inflated []*Source
	// ReadsOutside is set for a kustomization that builds only without the load restrictor, which this Argo CD has on.
	ReadsOutside bool
	// Err says why the source could not be read. It quotes no value.
	Err error

	// Fetched and Result are set by a render, and RenderErr if that fails.
	Fetched   *fetch.Result
	Result    *job.Result
	RenderErr error

	reader *sourceReader
}

// Read resolves the sources of an Application, in their order, reads directories and builds kustomizations.
func (e Environment) Read(ctx context.Context, application *argov1.Application) []*Source {
	sources := e.Resolve(ctx, application)
	for _, source := range sources {
		source.reader.load(ctx, job.Analyse|job.KeepObjects)
	}
	return sources
}

// load gives a source without a chart its objects. The tasks are for the charts that a kustomization inflates.
func (s *sourceReader) load(ctx context.Context, tasks job.Tasks) {
	var err error
	switch {
	case s.Err != nil:
		return
	case s.Tool == argov1.ApplicationSourceTypeKustomize:
		err = s.readKustomization(ctx, tasks)
	case s.Tool == argov1.ApplicationSourceTypeDirectory:
		err = s.readDirectory()
	case s.Tool == argov1.ApplicationSourceTypePlugin:
		err = s.runPlugin(ctx)
	}
	if s.Err = cmp.Or(s.Checkout.MissedSubmodule(), err); s.Err != nil {
		s.Objects = nil
	}
}

// Resolve finds the tool of each source, and the chart and the values files of one for Helm. It builds and renders nothing.
func (e Environment) Resolve(ctx context.Context, application *argov1.Application) []*Source {
	normalized := &argov1.Application{ObjectMeta: application.ObjectMeta, Spec: *argo.NormalizeApplicationSpec(&application.Spec)}
	var sources []*Source
	for _, spec := range argocd.SourcesOf(&normalized.Spec) {
		sources = append(sources, &Source{Spec: *argo.NormalizeSource(&spec)})
	}
	for _, source := range sources {
		source.reader = &sourceReader{Environment: e, Source: source, application: normalized, siblings: sources}
		if source.Err = source.reader.read(ctx); source.Err != nil {
			source.Chart = nil
		}
	}
	return sources
}

// sourceReader fills in one source.
type sourceReader struct {
	Environment
	*Source
	application *argov1.Application
	// siblings are all sources of the Application, and lenders those whose files this one reads.
	siblings, lenders []*Source
	// valuesPlaces are where the chart looks for values, whether or not a file is there.
	valuesPlaces []filePlace
}

func (s *sourceReader) locate(spec argov1.ApplicationSource) fetch.Source {
	return s.Locate(spec, s.application.Spec.Project)
}

func (s *sourceReader) read(ctx context.Context) error {
	from := s.locate(s.Spec)
	isWholeArtifact := s.Spec.IsOCI() && folderOf(s.Spec) == "."
	hasLocalChart := s.Charts != nil && (!s.Spec.IsOCI() || isWholeArtifact) && len(s.Charts.LocalCopies(from)) > 0
	switch {
	case s.Spec.Plugin != nil:
		return s.readPlugin()
	case s.application.Spec.HasMultipleSources() && s.Spec.Ref != "" && s.Spec.Path == "" && s.Spec.Chart == "":
		return nil
	case s.Spec.Chart != "" && !s.Spec.IsOCI(), isWholeArtifact && (s.Spec.Helm != nil || hasLocalChart):
		return s.readChart(ctx)
	case hasLocalChart && s.Spec.Helm != nil && !s.Checkouts.Has(from.URL):
		return s.readChart(ctx)
	}

	var err error
	s.Checkout, err = s.Checkouts.Open(ctx, from)
	if err == nil {
		err = checkFolder(s.Checkout.Files, folderOf(s.Spec))
	}
	if err != nil && s.Checkout.Dir != "" && worktree.IsSparse(s.Checkout.Dir) {
		err = fmt.Errorf("%w, perhaps since the checkout is sparse; `git sparse-checkout add` brings it", err)
	}
	if err != nil && hasLocalChart && (s.Checkout.Files == nil || s.Spec.Helm != nil && s.Checkout.HasUnpushed) {
		s.Checkout = checkouts.Checkout{}
		return s.readChart(ctx)
	}
	if err == nil {
		err = s.readFolder(ctx)
	}
	// A file in a submodule that is not at hand looks absent, and a build may do without it.
	return cmp.Or(s.Checkout.MissedSubmodule(), err)
}

func checkFolder(files fs.FS, dir string) error {
	if info, err := fs.Stat(files, dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the repository has no directory %s", dir)
	}
	return nil
}

func (s *sourceReader) readFolder(ctx context.Context) (err error) {
	files := s.Checkout.Files
	if s.Spec, err = s.withOverrides(files); err != nil {
		return err
	}
	kind, err := s.Spec.ExplicitType()
	if err != nil {
		return err
	}
	if kind == nil {
		kind = discover(files, folderOf(s.Spec))
	}
	switch s.Tool = *kind; s.Tool {
	case argov1.ApplicationSourceTypeHelm:
		return s.readChart(ctx)
	case argov1.ApplicationSourceTypeKustomize:
		s.readWrapper()
	case argov1.ApplicationSourceTypePlugin:
		return unsupported("a plugin renders it")
	}
	return nil
}

func discover(files fs.FS, dir string) *argov1.ApplicationSourceType {
	kind := argov1.ApplicationSourceTypeDirectory
	if kustomize.FileIn(files, dir) != "" {
		kind = argov1.ApplicationSourceTypeKustomize
	} else if _, err := fs.Stat(files, path.Join(dir, "Chart.yaml")); err == nil {
		kind = argov1.ApplicationSourceTypeHelm
	}
	return &kind
}

// withOverrides applies the files in a source's directory through which tools such as the image updater change it.
func (s *sourceReader) withOverrides(files fs.FS) (argov1.ApplicationSource, error) {
	source := s.Spec
	for _, name := range s.overrideFiles() {
		override, err := fs.ReadFile(files, name)
		if err != nil {
			continue
		}
		s.IsOverridden = true
		source, err = patched(source, override)
		if err != nil {
			return source, fmt.Errorf("%s does not hold the fields of a source", name)
		}
	}
	// An override cannot move the source.
	source.RepoURL, source.Path = s.Spec.RepoURL, s.Spec.Path
	source.Chart, source.TargetRevision = s.Spec.Chart, s.Spec.TargetRevision
	return source, nil
}

func (s *sourceReader) overrideFiles() []string {
	dir := folderOf(s.Spec)
	return []string{path.Join(dir, ".argocd-source.yaml"), path.Join(dir, ".argocd-source-"+s.instanceName()+".yaml")}
}

func patched(source argov1.ApplicationSource, override []byte) (argov1.ApplicationSource, error) {
	var result argov1.ApplicationSource
	if err := yamlstream.CheckAliases(string(override)); err != nil {
		return result, err
	}
	original, encodeErr := json.Marshal(source)
	patch, decodeErr := yaml.YAMLToJSON(override)
	if err := errors.Join(encodeErr, decodeErr); err != nil {
		return result, err
	}
	merged, err := jsonpatch.MergePatch(original, patch)
	if err == nil {
		err = json.Unmarshal(merged, &result)
	}
	return result, err
}

func (s *sourceReader) instanceName() string {
	if s.Argo.Namespace == "" || s.application.Namespace == "" {
		return s.application.Name
	}
	return s.application.InstanceName(s.Argo.Namespace)
}

// environment has the variables that Argo CD offers to a source.
func (s *sourceReader) environment() argov1.Env {
	revision := s.Checkout.Commit
	switch {
	case s.Spec.Chart != "" || s.Spec.IsOCI():
		revision = s.Spec.TargetRevision
	case revision == "":
		// Files that are not committed yet have no commit. Any will do, since it only changes values.
		revision = strings.Repeat("a", 40)
	}
	return argov1.Env{
		{Name: "ARGOCD_APP_NAME", Value: s.instanceName()},
		{Name: "ARGOCD_APP_NAMESPACE", Value: s.application.Spec.Destination.Namespace},
		{Name: "ARGOCD_APP_PROJECT_NAME", Value: s.application.Spec.Project},
		{Name: "ARGOCD_APP_REVISION", Value: revision},
		{Name: "ARGOCD_APP_REVISION_SHORT", Value: revision[:min(len(revision), 7)]},
		{Name: "ARGOCD_APP_REVISION_SHORT_8", Value: revision[:min(len(revision), 8)]},
		{Name: "ARGOCD_APP_SOURCE_REPO_URL", Value: s.Spec.RepoURL},
		{Name: "ARGOCD_APP_SOURCE_PATH", Value: s.Spec.Path},
		{Name: "ARGOCD_APP_SOURCE_TARGET_REVISION", Value: s.Spec.TargetRevision},
	}
}
