package cutover

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const (
	kustomizationFile = "kustomization.yaml"
	planFile          = "PLAN.md"
	workflowFile      = "github-workflow.yaml"
)

//go:embed github-workflow.yaml
var workflow []byte

// Migration is the outcome of a conversion.
type Migration struct {
	Releases []*mapping.Release
	// Kustomizations are in the order of the walk, and Projects confine the tenants. Both are nil unless they were asked for.
	Kustomizations []*Kustomization
	Projects       []*argov1.AppProject
	// Root is the app-of-apps Application, or nil.
	Root *argov1.Application
	// Source is what the releases were read from, or nil. The plan takes from it
	// the edits to make in Git, and the objects that stay behind.
	Source *fluxrepo.Set

	// Capabilities are those that the charts were rendered with.
	apprender.Capabilities
	// ClusterID, if set, is that of the cluster which was read. The cut-over then refuses any other.
	ClusterID string
	// StayManual keeps automated sync off after the cut-over, for releases that were converted to adopt.
	StayManual bool
	// Command, if set, is the command line that made the migration, for the plan to show. It must hold no secret.
	Command []string

	// rootPath is where the directory that Flux builds from lies in the Git repository. It is empty if that is the top.
	rootPath string
	// plugin is nil unless the migration is to the plugin.
	plugin *onPlugin
}

// Supporting returns the objects to apply with the Applications: one repository Secret for each URL, the projects, and the root.
// A Secret that lacks its credentials is left out, since it would hide a working one; see [Migration.Unfilled].
func (m Migration) Supporting() ([]*unstructured.Unstructured, error) {
	m = m.decided()
	var objects []runtime.Object
	for _, secret := range m.repositories() {
		if len(repository.MissingKeys(secret)) == 0 {
			objects = append(objects, secret)
		}
	}
	for _, project := range m.Projects {
		objects = append(objects, project)
	}
	// On the plugin, the root is the Application of the entry's Kustomization.
	if m.Root != nil && m.plugin == nil {
		hasRootsName := func(r *mapping.Release) bool { return r.Application.Name == m.Root.Name }
		if slices.ContainsFunc(m.converted(), hasRootsName) {
			return nil, fmt.Errorf("a release's Application is also named %s; choose another name for the root",
				m.Root.Name)
		}
		objects = append(objects, m.Root)
	}
	return manifests(objects)
}

// Unfilled returns the repository Secrets that need credentials before they may be applied.
// The annotation argobridge.github.io/fill of each lists the keys to fill.
func (m Migration) Unfilled() ([]*unstructured.Unstructured, error) {
	var objects []runtime.Object
	for _, secret := range m.decided().repositories() {
		if len(repository.MissingKeys(secret)) > 0 {
			objects = append(objects, secret)
		}
	}
	return manifests(objects)
}

func manifests(objects []runtime.Object) ([]*unstructured.Unstructured, error) {
	converted := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		var err error
		if converted[i], err = mapping.Manifest(object); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// decided returns the migration with every finding in effect, also one that a caller has appended.
func (m Migration) decided() Migration {
	m.Releases = slices.Clone(m.Releases)
	for i, release := range m.Releases {
		m.Releases[i] = release.Decided()
	}
	return m
}

func (m Migration) converted() []*mapping.Release {
	return slices.DeleteFunc(m.outcomes(), func(r *mapping.Release) bool { return r.Application == nil })
}

func (m Migration) repositories() []*corev1.Secret {
	var secrets []*corev1.Secret
	for _, release := range m.outcomes() {
		if release.Repository != nil {
			secrets = append(secrets, release.Repository)
		}
	}
	return repository.OnePerURL(secrets)
}

// fileSet has the content of files by their slash-separated path, without their stamps.
type fileSet map[string][]byte

func (f fileSet) addYAML(name string, document any) (err error) {
	f[name], err = yamlstream.Marshal(document)
	return err
}

func (f fileSet) addObject(name string, object runtime.Object) error {
	manifest, err := mapping.Manifest(object)
	if err != nil {
		return err
	}
	return f.addYAML(name, manifest.Object)
}

// filesOf returns the files that belong to one release.
func filesOf(release *mapping.Release, record *outdir.Record) (fileSet, error) {
	files := fileSet{}
	maps.Copy(files, release.Files)
	name := release.Application.Name
	if err := files.addYAML(outdir.RecordFile(name), record); err != nil {
		return nil, err
	}
	return files, files.addObject(outdir.ApplicationFile(name), release.Application)
}

// sharedFiles returns the files that belong to no one release, but for the plan and the kustomization.
func (m Migration) sharedFiles() (fileSet, error) {
	files := fileSet{}
	var private []string
	for _, secret := range m.repositories() {
		name := outdir.RepositoryFile(secret.Name)
		unfilled := len(repository.MissingKeys(secret)) > 0
		if unfilled || repository.HasCredentials(secret) {
			private = append(private, path.Base(name))
		}
		if unfilled {
			name += outdir.TemplateSuffix
		}
		if unfilled && repository.HasCredentials(secret) {
			private = append(private, path.Base(name))
		}
		if err := files.addObject(name, secret); err != nil {
			return nil, err
		}
	}
	if len(private) > 0 {
		files[gitignoreFile] = []byte(strings.Join(private, "\n") + "\n")
	}
	for _, project := range m.Projects {
		if err := files.addObject(outdir.ProjectFile(project.Name), project); err != nil {
			return nil, err
		}
	}
	files[workflowFile] = workflow
	if m.Root != nil {
		if err := files.addObject(outdir.RootFile, m.Root); err != nil {
			return nil, err
		}
	}
	return files, nil
}
