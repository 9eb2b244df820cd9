package reposerver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/charts"
)

// ErrUnsupported is wrapped by the error for a source that Argo CD may well render, and this package cannot.
var ErrUnsupported = errors.New("it is not supported")

type unsupportedError struct{ error }

func (unsupportedError) Is(target error) bool { return target == ErrUnsupported }

func unsupported(format string, args ...any) error {
	return unsupportedError{fmt.Errorf(format, args...)}
}

// Reader reads the sources of Applications.
type Reader struct {
	Argo *argocd.Installation
	Helm render.Helm
	// Open returns the files of a Git source.
	Open func(context.Context, fetch.Source) (checkouts.Checkout, error)
	// HasLocalChart reports whether a chart can be had without its repository. It may be nil.
	HasLocalChart func(fetch.Source) bool
	// Strict builds a kustomization as an Argo CD without kustomize.buildOptions does.
	Strict bool
	// SkipRemote builds a kustomization without its remote bases.
	SkipRemote bool
}

// Part is what one source adds to an Application. A source that only lends its files to others adds nothing.
type Part struct {
	// Chart is nil unless the source renders one.
	Chart *charts.Request
	// Objects are those of any other source.
	Objects []map[string]any
}

// Read reads one source of an Application. Its error quotes no value.
func (r *Reader) Read(ctx context.Context, application *argov1.Application, source argov1.ApplicationSource) (Part, error) {
	s := sourceReader{Reader: r, application: application, source: source}
	switch {
	case source.Plugin != nil:
		return Part{}, unsupported("a plugin renders it")
	case source.Ref != "" && source.Path == "" && source.Chart == "":
		return Part{}, nil
	case source.IsOCI() && folderOf(source) != ".":
		return Part{}, unsupported("it is a folder within an OCI artifact")
	case source.IsOCI() || source.Chart != "":
		return s.chart(ctx, nil)
	}
	return s.fromGit(ctx)
}

// sourceReader reads one source.
type sourceReader struct {
	*Reader
	application *argov1.Application
	source      argov1.ApplicationSource
	// commit is empty if the files are those of a folder, or not in Git.
	commit string
}

func (s sourceReader) fetchSource(source argov1.ApplicationSource) fetch.Source {
	return SourceOf(source, s.application.Spec.Project, s.Argo)
}

func (s sourceReader) fromGit(ctx context.Context) (Part, error) {
	checkout, err := s.Open(ctx, s.fetchSource(s.source))
	if err != nil {
		if s.HasLocalChart != nil && s.HasLocalChart(s.fetchSource(s.source)) {
			return s.chart(ctx, nil)
		}
		return Part{}, err
	}
	files, dir := checkout.Files, folderOf(s.source)
	if info, err := fs.Stat(files, dir); err != nil || !info.IsDir() {
		return Part{}, fmt.Errorf("the repository has no folder %s", dir)
	}
	s.commit = checkout.Commit
	if s.source, err = s.withOverrides(files); err != nil {
		return Part{}, err
	}
	kind, err := s.source.ExplicitType()
	if err != nil {
		return Part{}, err
	}
	if kind == nil {
		kind = discover(files, dir)
	}
	switch *kind {
	case argov1.ApplicationSourceTypeHelm:
		return s.chart(ctx, checkout.Local())
	case argov1.ApplicationSourceTypeKustomize:
		return s.kustomization(checkout)
	case argov1.ApplicationSourceTypeDirectory:
		return s.directory(files)
	}
	return Part{}, unsupported("a plugin renders it")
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

// chart takes the local copy of the source's repository, or nil.
func (s sourceReader) chart(ctx context.Context, checkout fs.FS) (Part, error) {
	request, err := s.chartRequest(ctx)
	request.Checkout = checkout
	return Part{Chart: &request}, err
}

// withOverrides applies the files in a source's folder through which tools such as the image updater change it.
func (s sourceReader) withOverrides(files fs.FS) (argov1.ApplicationSource, error) {
	source := s.source
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.instanceName() + ".yaml"} {
		name = path.Join(folderOf(s.source), name)
		override, err := fs.ReadFile(files, name)
		if err != nil {
			continue
		}
		source, err = patched(source, override)
		if err != nil {
			return source, fmt.Errorf("%s does not hold the fields of a source", name)
		}
	}
	// An override cannot move the source.
	source.RepoURL, source.Path = s.source.RepoURL, s.source.Path
	source.Chart, source.TargetRevision = s.source.Chart, s.source.TargetRevision
	return source, nil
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

func (s sourceReader) instanceName() string {
	if s.Argo.Namespace == "" || s.application.Namespace == "" {
		return s.application.Name
	}
	return s.application.InstanceName(s.Argo.Namespace)
}

// environment has the variables that Argo CD offers to a source.
func (s sourceReader) environment() argov1.Env {
	revision := s.commit
	switch {
	case s.source.Chart != "" || s.source.IsOCI():
		revision = s.source.TargetRevision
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
		{Name: "ARGOCD_APP_SOURCE_REPO_URL", Value: s.source.RepoURL},
		{Name: "ARGOCD_APP_SOURCE_PATH", Value: s.source.Path},
		{Name: "ARGOCD_APP_SOURCE_TARGET_REVISION", Value: s.source.TargetRevision},
	}
}
