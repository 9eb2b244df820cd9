package apptree

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// FindCRD looks for the CRD of a kind among the files of the input. It returns nil if there is none.
func (t *Tree) FindCRD(kind schema.GroupKind) map[string]any {
	t.crdFiles.Do(func() {
		hasCRD := func(_ string, text []byte) bool { return bytes.Contains(text, []byte("CustomResourceDefinition")) }
		paths := slices.DeleteFunc(slices.Clone(t.files.searched), func(name string) bool { return isPipe(name) || filepath.Base(name) == "-" })
		t.crdFiles.all, _ = input.ReadFiles(paths, nil, input.Filter{Skip: t.Settings.excluder(), Keep: hasCRD}) // They have been read before.
	})
	declares := regexp.MustCompile(`kind"?: *["']?` + regexp.QuoteMeta(kind.Kind) + `\b`)
	for _, f := range t.crdFiles.all {
		if !strings.Contains(f.Text, kind.Group) {
			continue
		}
		for _, chunk := range yamlstream.Split(f.Text) {
			if !strings.Contains(chunk.Text, "CustomResourceDefinition") || !declares.MatchString(chunk.Text) {
				continue
			}
			objects, _ := manifest.NewParser("").Parse("", chunk.Text) // A template is no CRD yet.
			if crd := manifest.CRDOf(kind, objects); crd != nil {
				return crd
			}
		}
	}
	return nil
}
