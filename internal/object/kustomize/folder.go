package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
)

// ErrNeedsMore is wrapped by the error for a directory that cannot be built from the files at hand.
var ErrNeedsMore = errors.New("the build needs more than the repository's files")

// ErrReadsOutside is wrapped by the error for a build that fails for RootOnly.
var ErrReadsOutside = errors.New("the build reads a file outside its directory")

// Folder is a kustomization among some files, to be built as the program kustomize does.
type Folder struct {
	Files fs.FS
	Dir   string
	// Edit, if set, changes the directory's own kustomization first.
	Edit func(*types.Kustomization) error
	// RootOnly keeps a kustomization from loading a file outside its directory, as the program does by default.
	RootOnly bool
	// Fetch, if set, returns the files of a remote entry. For a single file, that has the name [RemoteFile].
	Fetch func(Remote) (fs.FS, error)
	// SkipRemote leaves out the resources and the components that cannot be fetched, where the build would fail for them.
	SkipRemote bool
	// Inflate, if set, returns the objects of a Helm chart as YAML.
	Inflate func(Chart) ([]byte, error)
	// PassesNamespaceToCharts is as in kustomize from 5.8: a chart gets the namespace as its own, and its objects stay as they are.
	PassesNamespaceToCharts bool
}

// FileIn returns the path of a directory's kustomization file, or "" if it has none.
func FileIn(files fs.FS, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := fs.Stat(files, path.Join(dir, name)); err == nil {
			return path.Join(dir, name)
		}
	}
	return ""
}

// IsFileName reports whether a path is that of a kustomization file.
func IsFileName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(filepath.ToSlash(name)))
}

// Resources builds the directory. It reads nothing but what the directory's fields give it, and its error quotes none of that.
func (f Folder) Resources() (resmap.ResMap, error) {
	files := newSandbox(f)
	resources, err := files.build()
	if err != nil {
		return nil, cmp.Or(files.refusal, withoutMount(err))
	}
	return resources, nil
}

// Object is one object of a build.
type Object struct {
	Content map[string]any
	// File declares it. It is empty for an object that is generated, or is not from the directory's Files.
	File string
}

// Build is Resources as plain objects.
func (f Folder) Build() ([]Object, error) {
	edit, wantsOrigins := f.Edit, false
	f.Edit = func(k *types.Kustomization) (err error) {
		if edit != nil {
			err = edit(k)
		}
		// Kustomize refuses an empty file, which has to stay empty for that.
		if wantsOrigins = slices.Contains(k.BuildMetadata, types.OriginAnnotations); !wantsOrigins && k.CheckEmpty() == nil {
			k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
		}
		return err
	}
	resources, err := f.Resources()
	if err != nil {
		return nil, err
	}
	objects := make([]Object, resources.Size())
	for i, resource := range resources.Resources() {
		objects[i].File = f.FileOf(resource)
		if !wantsOrigins {
			err = resource.SetOrigin(nil)
		}
		// The program makes its YAML from this JSON, so Argo CD reads the same.
		text, marshalErr := resource.MarshalJSON()
		if cmp.Or(err, marshalErr) != nil || utiljson.Unmarshal(text, &objects[i].Content) != nil {
			return nil, fmt.Errorf("%s %s cannot be written as JSON", resource.GetKind(), resource.GetName())
		}
	}
	return objects, nil
}

// FileOf returns the one among the Files that declares a resource with an origin annotation, or "".
func (f Folder) FileOf(r *resource.Resource) string {
	origin, err := r.GetOrigin()
	if err != nil || origin == nil || origin.Path == "" {
		return ""
	}
	if name := path.Join(f.Dir, origin.Path); fs.ValidPath(name) && !strings.HasPrefix(path.Base(name), madeUp) {
		return name
	}
	return ""
}

func withoutMount(err error) error {
	shown := WithoutContent(errors.New(strings.ReplaceAll(err.Error(), mount+"/", "")))
	// Kustomize has no error values for these.
	switch {
	case errors.Is(err, ErrNeedsMore) || strings.Contains(err.Error(), "external plugins disabled"):
		return classified{shown, ErrNeedsMore}
	case strings.Contains(err.Error(), "security; file"):
		return classified{shown, ErrReadsOutside}
	}
	return shown
}

// classified is one of this package's errors with another string.
type classified struct {
	error
	class error
}

func (c classified) Is(target error) bool { return target == c.class }
