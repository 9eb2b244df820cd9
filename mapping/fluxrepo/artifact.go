package fluxrepo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

const (
	externalArtifactKind = "ExternalArtifact"
	maxArtifactDepth     = 8
)

// generator is the part of an ArtifactGenerator that makes one artifact. Flux's pinned API types lack the kind.
type generator struct {
	sources []any
	rules   []any
}

func (w *walker) generatorOf(artifact key) *generator {
	for _, set := range []*Set{w.set, w.previous} {
		for _, e := range set.generators {
			if e.object.GetNamespace() != artifact.namespace {
				continue
			}
			for _, candidate := range jsontree.Get[[]any](e.object.Object, "spec", "artifacts") {
				if jsontree.Get[string](candidate, "name") == artifact.name {
					return &generator{
						sources: jsontree.Get[[]any](e.object.Object, "spec", "sources"),
						rules:   jsontree.Get[[]any](candidate, "copy"),
					}
				}
			}
		}
	}
	return nil
}

// artifact puts an ExternalArtifact together from its generator's copy rules.
func (w *walker) artifact(name key, depth int) (*source.Tree, error) {
	g := w.generatorOf(name)
	if g == nil {
		w.missingArtifacts = append(w.missingArtifacts, name)
		return nil, fmt.Errorf("no ArtifactGenerator in the repository names %s; give a local copy of it", name.ref())
	}
	if depth > maxArtifactDepth {
		return nil, errors.New("artifacts are made from each other")
	}
	inputs, identity := make([]*source.Tree, len(g.rules)), jsontree.Canonical(g.rules)
	for i, rule := range g.rules {
		alias, _, _ := strings.Cut(strings.TrimPrefix(jsontree.Get[string](rule, "from"), "@"), "/")
		at := slices.IndexFunc(g.sources, func(s any) bool { return jsontree.Get[string](s, "alias") == alias })
		if at < 0 {
			return nil, fmt.Errorf("the generator of %s has no source @%s", name.ref(), alias)
		}
		field := func(name string) string { return jsontree.Get[string](g.sources[at], name) }
		from := newKey(sourceGroup, field("kind"), cmp.Or(field("namespace"), name.namespace), field("name"))
		input, err := w.treeOf(from, depth+1)
		if err != nil {
			return nil, err
		}
		inputs[i] = input
		identity += fmt.Sprintf("%p", inputs[i])
	}
	if w.sources.artifacts[identity] == nil {
		made := source.New()
		for i, rule := range g.rules {
			if err := made.CopyFrom(inputs[i], rule); err != nil {
				return nil, fmt.Errorf("copy rule %d of %s: %w", i+1, name.ref(), err)
			}
		}
		w.sources.artifacts[identity] = made
	}
	return w.sources.artifacts[identity], nil
}
