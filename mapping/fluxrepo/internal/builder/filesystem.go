package builder

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// mount is where kustomize sees a tree, so that a path which climbs out of it finds nothing.
const mount = "/source"

// buildFS shows kustomize a tree, with each kustomization file passed through the build first.
type buildFS struct {
	// FileSystem is empty; it answers the calls that a build does not make.
	filesys.FileSystem
	*Build
}

func (b buildFS) inTree(name string) (string, bool) {
	rest, ok := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mount+"/")
	return path.Clean(rest), ok
}

func (b buildFS) IsDir(name string) bool {
	name, ok := b.inTree(name)
	return ok && b.tree.Folders[name]
}

func (b buildFS) Exists(name string) bool {
	name, ok := b.inTree(name)
	return ok && (b.tree.Has(name) || name == b.topFile)
}

func (b buildFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Clean(filepath.ToSlash(name))
	switch {
	case b.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case b.Exists(name):
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return "", "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

func (b buildFS) ReadFile(name string) ([]byte, error) {
	if !b.Exists(name) || b.IsDir(name) {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if err := b.cancelled(); err != nil {
		return nil, err
	}
	name, _ = b.inTree(name)
	b.read[name] = true
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
		b.Kustomizations[b.shown(name)] = true
		text, err := b.kustomizationFile(name)
		if err != nil && b.Failure == nil {
			// Kustomize would take the file for absent, and say that.
			b.Failure = fmt.Errorf("%s: %w", name, err)
		}
		return text, err
	}
	text, err := b.tree.Files[name].Read()
	return []byte(b.withoutRepeats(name, text)), err
}
