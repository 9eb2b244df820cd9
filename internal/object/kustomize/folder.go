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
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// ErrNeedsMore is wrapped by the error for a folder that cannot be built from the repository's files alone.
var ErrNeedsMore = errors.New("the build needs more than the repository's files")

// ErrReadsOutside is wrapped by the error for a build that fails for RootOnly.
var ErrReadsOutside = errors.New("the build reads a file outside its folder")

// Folder is a kustomization among some files, to be built as the program kustomize does.
type Folder struct {
	Files fs.FS
	Dir   string
	// Edit, if set, changes the folder's own kustomization first.
	Edit func(*types.Kustomization) error
	// RootOnly keeps a kustomization from loading a file outside its folder, as the program does by default.
	RootOnly bool
	// SkipRemote leaves out the resources and the components that are remote, where the build would fail for them.
	SkipRemote bool
}

// FileIn returns the path of a folder's kustomization file, or "" if it has none.
func FileIn(files fs.FS, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := fs.Stat(files, path.Join(dir, name)); err == nil {
			return path.Join(dir, name)
		}
	}
	return ""
}

// Resources builds the folder. It reads nothing but Files, and its error quotes none of their content.
func (f Folder) Resources() (resmap.ResMap, error) {
	files := &folderFS{FileSystem: filesys.MakeFsInMemory(), Folder: f}
	restrictions := types.LoadRestrictionsNone
	if f.RootOnly {
		restrictions = types.LoadRestrictionsRootOnly
	}
	resources, err := build(files, path.Join(mount, f.Dir), restrictions)
	if err != nil {
		return nil, cmp.Or(files.refusal, withoutMount(err))
	}
	return resources, nil
}

// Build is Resources as plain objects.
func (f Folder) Build() ([]map[string]any, error) {
	resources, err := f.Resources()
	if err != nil {
		return nil, err
	}
	var objects []map[string]any
	for _, resource := range resources.Resources() {
		// The program makes its YAML from this JSON, so Argo CD reads the same.
		var object map[string]any
		text, err := resource.MarshalJSON()
		if err != nil || utiljson.Unmarshal(text, &object) != nil {
			return nil, fmt.Errorf("%s %s cannot be written as JSON", resource.GetKind(), resource.GetName())
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// mount is where kustomize sees the files, so that a path which climbs out of them finds nothing.
const mount = "/repository"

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

// classified is one of this package's errors with another text.
type classified struct {
	error
	class error
}

func (c classified) Is(target error) bool { return target == c.class }

// folderFS shows kustomize the files, and refuses those that would lead it elsewhere.
type folderFS struct {
	// FileSystem is empty; it answers the calls that a build does not make.
	filesys.FileSystem
	Folder
	// refusal is the first one. Kustomize would take the file for absent, and say that.
	refusal error
}

func inRepository(name string) (string, bool) {
	rest, isInside := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mount+"/")
	return path.Clean(rest), isInside
}

func (f *folderFS) stat(name string) fs.FileInfo {
	name, isInside := inRepository(name)
	if info, err := fs.Stat(f.Files, name); isInside && err == nil {
		return info
	}
	return nil
}

func (f *folderFS) Exists(name string) bool { return f.stat(name) != nil }

func (f *folderFS) IsDir(name string) bool {
	info := f.stat(name)
	return info != nil && info.IsDir()
}

func (f *folderFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Clean(filepath.ToSlash(name))
	switch info := f.stat(name); {
	case info == nil:
		return "", "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case info.IsDir():
		return filesys.ConfirmedDir(name), "", nil
	}
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
}

func (f *folderFS) ReadFile(name string) ([]byte, error) {
	if info := f.stat(name); info == nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	name, _ = inRepository(name)
	data, err := fs.ReadFile(f.Files, name)
	if err == nil {
		err = yamlstream.CheckAliases(string(data))
	}
	if err == nil && slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
		data, err = f.prepare(name, data)
	}
	if err != nil {
		f.refusal = cmp.Or(f.refusal, fmt.Errorf("%s: %w", name, err))
	}
	return data, err
}

// prepare returns a kustomization in a form for which kustomize prints no warning.
func (f *folderFS) prepare(name string, data []byte) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(data); err != nil {
		return nil, WithoutContent(err)
	}
	if k.CheckEmpty() == nil && k.MetaData == nil {
		// An empty list is not written back. With this field, a kustomization without resources still does not count as empty.
		k.MetaData = &types.ObjectMeta{Name: "kept"}
	}
	k.FixKustomization()
	if f.Edit != nil && path.Dir(name) == path.Clean(f.Dir) {
		if err := f.Edit(&k); err != nil {
			return nil, err
		}
	}
	Modernize(&k)
	if len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		return nil, fmt.Errorf("%w: it inflates a Helm chart", ErrNeedsMore)
	}
	isRemote := func(entry string) bool {
		info := f.stat(path.Join(mount, path.Dir(name), entry))
		return IsRemote(entry, info != nil && !info.IsDir())
	}
	if f.SkipRemote {
		k.Resources, k.Components = slices.DeleteFunc(k.Resources, isRemote), slices.DeleteFunc(k.Components, isRemote)
	}
	for _, entry := range entriesOf(&k) {
		if isRemote(entry) {
			return nil, fmt.Errorf("%w: %s is remote", ErrNeedsMore, WithoutTokens(entry))
		}
		if err := yamlstream.CheckAliases(entry); err != nil {
			return nil, err
		}
	}
	if err := CheckPatches(slices.Concat(k.Patches, k.PatchesJson6902)); err != nil { //nolint:staticcheck // Users still write it.
		return nil, err
	}
	moveJSONPatches(&k)
	return yaml.Marshal(k)
}
