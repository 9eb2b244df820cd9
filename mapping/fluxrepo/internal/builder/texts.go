package builder

import (
	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// gatherTexts keeps what people have written, since kustomize drops their comments.
func (b *Build) gatherTexts() {
	type target struct{ kind, name string }
	patches := map[target][]string{}
	for _, name := range jsontree.Keys(b.read) {
		file, exists := b.tree.Files[name]
		if !exists {
			continue
		}
		text, _ := file.Read() // The build has read it.
		outline, err := file.Outline()
		if err != nil || len(outline.Declarations) == 0 || b.Kustomizations[file.Shown] {
			b.OtherTexts = append(b.OtherTexts, text)
			continue
		}
		for _, patch := range outline.Declarations {
			key := target{patch.Kind, patch.Name}
			patches[key] = append(patches[key], patch.Text)
		}
	}
	named := map[target]bool{}
	for i, object := range b.Objects {
		if declared := object.Declaration; declared != nil {
			key := target{declared.Kind, declared.Name}
			b.Objects[i].Texts, named[key] = append([]string{declared.Text}, patches[key]...), true
		}
	}
	// A patch with a target may have any name.
	for key, texts := range patches {
		if !named[key] {
			b.OtherTexts = append(b.OtherTexts, texts...)
		}
	}
}
