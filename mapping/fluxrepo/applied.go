package fluxrepo

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// scannedFolder is one that has no kustomization file, so that Flux applies all that it finds under it.
type scannedFolder struct {
	// root is the repository's absolute path, and dir is given from there.
	root, dir string
	tree      *source.Tree
}

// Applies reports whether Flux would apply a manifest that is added to a local
// directory, which need not exist yet. It is false unless the Set comes from [Walk].
func (s *Set) Applies(folder string) bool {
	for _, scanned := range s.scanned {
		if scanned.takesIn(filepath.ToSlash(relativeTo(scanned.root, folder))) {
			return true
		}
	}
	return false
}

func (f scannedFolder) takesIn(dir string) bool {
	outside := dir == "" || dir == ".." || strings.HasPrefix(dir, "../")
	if outside || f.tree.Hides(path.Join(dir, "added.yaml")) {
		return false
	}
	for at := dir; at != f.dir; at = path.Dir(at) {
		if at == "." || at != dir && builder.KustomizationIn(f.tree, at) != "" {
			return false
		}
	}
	return true
}
