package builder

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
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
	if err := b.host.Cancelled(); err != nil {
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
	format, mayBeEncrypted := b.decrypted[name]
	if !mayBeEncrypted || !strings.Contains(text, fluxobject.SOPSMark) {
		return []byte(b.withoutRepeats(name, text)), err
	}
	if b.HasEncryptedInput = true; b.host.Decrypt == nil {
		return []byte(text), nil
	}
	b.HasDecryptedPatch = b.HasDecryptedPatch || format == ""
	plain, err := b.host.Decrypt(cmp.Or(format, name), []byte(text))
	if err != nil {
		b.Findings.Fail(finding.Encrypted, report.File(b.shown(name), 0), "The file cannot be decrypted: %v.", err)
	}
	return plain, err
}

// noteDecrypted finds the inputs of a kustomization that Flux decrypts. Those of a configMapGenerator are not among them.
func (b *Build) noteDecrypted(k *types.Kustomization, dir string) {
	for _, generator := range k.SecretGenerator {
		for _, entry := range generator.FileSources {
			key, file, isNamed := strings.Cut(entry, "=")
			if !isNamed {
				file = key
			}
			b.decrypted[path.Join(dir, file)] = key
		}
		for _, file := range generator.EnvSources {
			b.decrypted[path.Join(dir, file)] = "any.env"
		}
	}
	for _, patch := range k.Patches {
		b.decrypted[path.Join(dir, patch.Path)] = ""
	}
}
