package kustomize

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

const (
	// mount is where kustomize sees the files, so that a path which climbs out of them finds nothing.
	mount = "/repository"
	// madeUp starts the name of each file that stands for a download or for a chart's output.
	madeUp = ".argobridge-"
	// maxRemotes ends remote bases that name each other.
	maxRemotes = 500
)

// sandbox is all the files that one build sees: the directory's, those of its remote bases, and some that are made up.
type sandbox struct {
	// FileSystem is empty; it answers the calls that a build does not make.
	filesys.FileSystem
	Folder
	// trees are by the directory at which each is mounted, and madeUp by their whole paths.
	trees  map[string]tree
	madeUp fstest.MapFS
	// served has the kustomizations that were handed over, or that stand in for one while its plugins are read.
	served map[string][]byte
	// namespaces has, for the directory of a kustomization, the namespace of the nearest one that includes it.
	namespaces map[string]string
	// refusal is the first one. Kustomize would take the file for absent, and say that.
	refusal error
}

type tree struct {
	fs.FS
	// from is zero for the directory's own files.
	from Remote
}

func newSandbox(f Folder) *sandbox {
	return &sandbox{
		FileSystem: filesys.MakeFsInMemory(), Folder: f, trees: map[string]tree{mount: {FS: f.Files}},
		madeUp: fstest.MapFS{}, served: map[string][]byte{}, namespaces: map[string]string{},
	}
}

// locate returns the tree that has a path, and the path in that tree.
func (s *sandbox) locate(name string) (tree, string) {
	name = path.Clean(filepath.ToSlash(name))
	relative := strings.TrimPrefix(name, "/")
	top, rest, _ := strings.Cut(relative, "/")
	if files, isMounted := s.trees["/"+top]; isMounted && s.madeUp[relative] == nil {
		return files, path.Clean(rest)
	}
	return tree{FS: s.madeUp}, relative
}

func (s *sandbox) stat(name string) fs.FileInfo {
	files, name := s.locate(name)
	info, _ := fs.Stat(files.FS, name) // Whatever the cause, there is then no such file.
	return info
}

func (s *sandbox) Exists(name string) bool { return s.stat(name) != nil }

func (s *sandbox) IsDir(name string) bool {
	info := s.stat(name)
	return info != nil && info.IsDir()
}

func (s *sandbox) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Clean(filepath.ToSlash(name))
	switch info := s.stat(name); {
	case info == nil:
		return "", "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case info.IsDir():
		return filesys.ConfirmedDir(name), "", nil
	}
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
}

func (s *sandbox) ReadFile(name string) ([]byte, error) {
	name = path.Clean(filepath.ToSlash(name))
	if data, isServed := s.served[name]; isServed {
		return data, nil
	}
	if info := s.stat(name); info == nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	files, inTree := s.locate(name)
	data, err := fs.ReadFile(files.FS, inTree)
	if err == nil {
		err = yamlstream.CheckAliases(string(data))
	}
	if err == nil && IsFileName(name) {
		if data, err = s.prepare(name, data); err == nil {
			s.served[name] = data
		}
	}
	if err != nil {
		s.refusal = cmp.Or(s.refusal, fmt.Errorf("%s: %w", inTree, err))
	}
	return data, err
}

// addFile makes up a file in a directory, and returns its name there.
func (s *sandbox) addFile(dir string, data []byte) string {
	name := fmt.Sprintf("%s%d.yaml", madeUp, len(s.madeUp))
	s.madeUp[path.Join(dir, name)[1:]] = &fstest.MapFile{Data: data}
	return name
}

// prepare returns a kustomization in a form for which kustomize makes no request, starts no program and prints no warning.
func (s *sandbox) prepare(name string, data []byte) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(data); err != nil {
		return nil, WithoutContent(err)
	}
	if k.CheckEmpty() == nil && k.MetaData == nil {
		// An empty list is not written back. With this field, a kustomization without resources still does not count as empty.
		k.MetaData = &types.ObjectMeta{Name: "kept"}
	}
	k.FixKustomization()
	dir := path.Dir(name)
	if s.Edit != nil && dir == path.Join(mount, s.Dir) {
		if err := s.Edit(&k); err != nil {
			return nil, err
		}
	}
	Modernize(&k)
	if err := s.fetchRemotes(dir, &k); err != nil {
		return nil, err
	}
	if err := CheckPatches(slices.Concat(k.Patches, k.PatchesJson6902)); err != nil { //nolint:staticcheck // Users still write it.
		return nil, err
	}
	moveJSONPatches(&k)
	if err := cmp.Or(s.confine(name, &k), s.inflateCharts(dir, &k)); err != nil {
		return nil, err
	}
	return yaml.Marshal(k)
}
