package builder

import (
	"io/fs"
	"path"
	"slices"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/konfig"
)

// buildFS shows kustomize a tree, with each kustomization file passed through the build first.
type buildFS struct{ *Build }

// Stat knows the top file even if Flux has to make that up.
func (b buildFS) Stat(name string) (fs.FileInfo, error) {
	switch {
	case b.tree.Folders[name]:
		return fstest.MapFS{}.Stat(".")
	case b.tree.Has(name) || name == b.topFile:
		return fstest.MapFS{name: {}}.Stat(name)
	}
	return nil, fs.ErrNotExist
}

func (b buildFS) Open(name string) (fs.File, error) {
	if err := b.cancelled(); err != nil {
		return nil, err
	}
	data, err := b.content(name)
	if err != nil {
		return nil, err
	}
	b.read[name] = true
	return fstest.MapFS{name: {Data: data}}.Open(name)
}

func (b buildFS) content(name string) ([]byte, error) {
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
		b.Kustomizations[b.shown(name)] = true
		return b.kustomizationFile(name)
	}
	text, err := b.tree.Files[name].Read()
	return []byte(b.withoutRepeats(name, text)), err
}
