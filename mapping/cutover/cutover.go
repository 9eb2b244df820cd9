// Package cutover writes converted releases to a folder that can be committed,
// with a plan for taking the live workloads over from Flux.
package cutover

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const (
	repositoriesFolder = "repositories"
	rootFile           = "root.yaml"
	configPatchFile    = "argocd-cm.patch.yaml"
	planFile           = "PLAN.md"
)

// Migration is the outcome of a conversion.
type Migration struct {
	Releases []*mapping.Release
	// Root is the app-of-apps Application, or nil.
	Root *argov1.Application
	// Source is what the releases were read from, or nil. The plan takes the
	// Kustomizations from it, and the objects that stay behind.
	Source *fluxrepo.Set
}

// Supporting returns the objects that the Applications need: each repository Secret once, and the root.
func (m Migration) Supporting() ([]*unstructured.Unstructured, error) {
	repositories := map[string]runtime.Object{}
	for _, release := range m.Releases {
		if release.Repository != nil {
			repositories[release.Repository.Name] = release.Repository
		}
	}
	var objects []runtime.Object
	for _, name := range jsontree.Keys(repositories) {
		objects = append(objects, repositories[name])
	}
	if m.Root != nil {
		if slices.ContainsFunc(m.converted(), func(r *mapping.Release) bool { return r.Application.Name == m.Root.Name }) {
			return nil, fmt.Errorf("a release's Application is also named %s; choose another name for the root", m.Root.Name)
		}
		objects = append(objects, m.Root)
	}
	manifests := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		var err error
		if manifests[i], err = mapping.Manifest(object); err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

func (m Migration) converted() []*mapping.Release {
	return slices.DeleteFunc(slices.Clone(m.Releases), func(r *mapping.Release) bool { return r.Application == nil })
}

// filesWithCredentials names the repository Secrets that have more than the keys which describe a repository.
func (m Migration) filesWithCredentials() []string {
	public := []string{"type", "url", "name", "project", "enableOCI", "insecureOCIForceHttp"}
	var names []string
	for _, release := range m.Releases {
		if secret := release.Repository; secret != nil &&
			slices.ContainsFunc(jsontree.Keys(secret.StringData), func(key string) bool { return !slices.Contains(public, key) }) {
			names = append(names, secret.Name+".yaml")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// files returns all that is written but the kustomization, by slash-separated path.
func (m Migration) files() (map[string][]byte, error) {
	supporting, err := m.Supporting()
	if err != nil {
		return nil, err
	}
	plan, err := m.plan()
	if err != nil {
		return nil, err
	}
	files, documents := map[string][]byte{planFile: plan}, map[string]any{}
	for _, object := range supporting {
		if object.GetKind() == "Secret" {
			documents[path.Join(repositoriesFolder, object.GetName()+".yaml")] = object.Object
		} else {
			documents[rootFile] = object.Object
		}
	}
	for _, release := range m.converted() {
		application, err := mapping.Manifest(release.Application)
		if err != nil {
			return nil, err
		}
		documents[path.Join(mapping.ApplicationsFolder, application.GetName()+".yaml")] = application.Object
		maps.Copy(files, release.Files)
	}
	if private := m.filesWithCredentials(); len(private) > 0 {
		files[path.Join(repositoriesFolder, ".gitignore")] = []byte(strings.Join(private, "\n") + "\n")
	}
	if config := mapping.ArgoCDConfig(m.Releases); len(config) > 0 {
		documents[configPatchFile] = map[string]any{"data": config}
	}
	for name, document := range documents {
		if files[name], err = yamlstream.Marshal(document); err != nil {
			return nil, err
		}
	}
	return files, nil
}
