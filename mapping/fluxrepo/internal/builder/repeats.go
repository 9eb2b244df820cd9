package builder

import (
	"path"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// noteRepeats finds a document that two files of a kustomization have, word for word. Kustomize
// fails the whole build for that, though there is no doubt about what is meant.
func (b *Build) noteRepeats(kustomization string, resources []string) {
	firstIn := map[source.Fingerprint]string{}
	for _, entry := range resources {
		name := path.Join(path.Dir(kustomization), entry)
		f, isFile := b.tree.Files[name]
		if !isFile {
			continue
		}
		outline, _ := f.Outline() // A file that is broken is no longer among the resources.
		for _, document := range outline.Documents {
			first, repeated := firstIn[document]
			if !repeated || first == f.Shown {
				firstIn[document] = f.Shown
				continue
			}
			b.repeats[name] = append(b.repeats[name], document)
			b.Findings.Warn(finding.DuplicateObject, report.File(f.Shown, 0),
				"The file repeats an object of %s, so Flux cannot build this. Remove one of the two.", first)
		}
	}
}

func (b *Build) withoutRepeats(name, text string) string {
	if len(b.repeats[name]) == 0 {
		return text
	}
	var kept []string
	for _, chunk := range yamlstream.Split(text) {
		if !slices.Contains(b.repeats[name], source.FingerprintOf(chunk)) {
			kept = append(kept, chunk.Text)
		}
	}
	return strings.Join(kept, "\n---\n")
}
