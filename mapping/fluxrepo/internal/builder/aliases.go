package builder

import (
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// checkAliases refuses the patches and the configuration whose aliases kustomize would expand
// until the memory is gone. The resources were checked when they were first read.
func (b *Build) checkAliases(k *types.Kustomization, dir string) error {
	// Each entry is a path or a text.
	entries := slices.Concat(k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators)
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users still write it.
		entries = append(entries, patch.Patch, patch.Path)
	}
	for _, replacement := range k.Replacements {
		entries = append(entries, replacement.Path)
	}
	for _, entry := range entries {
		what, text := "a patch or a plugin in it", entry
		if file, isFile := b.tree.Files[path.Join(dir, entry)]; isFile {
			what = entry
			text, _ = file.Read() // Kustomize reports a file that cannot be read.
		}
		if err := yamlstream.CheckAliases(text); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
	return nil
}
