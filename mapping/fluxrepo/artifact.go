package fluxrepo

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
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
					return &generator{sources: jsontree.Get[[]any](e.object.Object, "spec", "sources"), rules: jsontree.Get[[]any](candidate, "copy")}
				}
			}
		}
	}
	return nil
}

// artifact puts an ExternalArtifact together from its generator's copy rules.
func (w *walker) artifact(name key, depth int) (*tree, error) {
	g := w.generatorOf(name)
	if g == nil {
		w.missingArtifacts = append(w.missingArtifacts, name)
		return nil, fmt.Errorf("no ArtifactGenerator in the repository names %s; give a local copy with --source %s=FOLDER", name.ref(), name.name)
	}
	if depth > maxArtifactDepth {
		return nil, errors.New("artifacts are made from each other")
	}
	inputs, identity := make([]*tree, len(g.rules)), canonical(g.rules)
	for i, rule := range g.rules {
		alias, _, _ := strings.Cut(strings.TrimPrefix(jsontree.Get[string](rule, "from"), "@"), "/")
		at := slices.IndexFunc(g.sources, func(source any) bool { return jsontree.Get[string](source, "alias") == alias })
		if at < 0 {
			return nil, fmt.Errorf("the generator of %s has no source @%s", name.ref(), alias)
		}
		field := func(name string) string { return jsontree.Get[string](g.sources[at], name) }
		var err error
		if inputs[i], err = w.treeOf(newKey(sourceGroup, field("kind"), cmp.Or(field("namespace"), name.namespace), field("name")), depth+1); err != nil {
			return nil, err
		}
		identity += fmt.Sprintf("%p", inputs[i])
	}
	if w.sources.artifacts[identity] == nil {
		made := newTree()
		for i, rule := range g.rules {
			if err := made.copyFrom(inputs[i], rule); err != nil {
				return nil, fmt.Errorf("copy rule %d of %s: %w", i+1, name.ref(), err)
			}
		}
		w.sources.artifacts[identity] = made
	}
	return w.sources.artifacts[identity], nil
}

// copyFrom follows source-watcher's code, which keeps the whole path of a match unless the pattern ends in /**.
func (t *tree) copyFrom(source *tree, rule any) error {
	_, pattern, _ := strings.Cut(jsontree.Get[string](rule, "from"), "/")
	to, strategy := jsontree.Get[string](rule, "to"), cmp.Or(jsontree.Get[string](rule, "strategy"), "Overwrite")
	if strategy != "Overwrite" && strategy != "Merge" {
		return fmt.Errorf("the strategy %s is not followed; give the artifact as a folder with --source", strategy)
	}
	target, from := clean(strings.TrimPrefix(to, "@artifact")), clean(pattern)
	destinations, base := map[string]string{}, from
	switch _, isFile := source.files[from]; {
	case strings.ContainsAny(pattern, "*?[]"):
		base, _ = doublestar.SplitPattern(from)
		for name := range source.files {
			if doublestar.MatchUnvalidated(from, name) {
				destinations[name] = path.Join(target, strings.TrimPrefix(name, strings.TrimSuffix(from, "**")))
			}
		}
	case isFile && (strings.HasSuffix(to, "/") || t.folders[target]):
		destinations[from] = path.Join(target, path.Base(from))
	case isFile:
		destinations[from] = target
	default:
		for _, name := range source.under(from) {
			destinations[name] = path.Join(target, path.Base(from), strings.TrimPrefix(name, from+"/"))
		}
	}
	if len(destinations) == 0 {
		return fmt.Errorf("no file matches %s", pattern)
	}
	for name, destination := range destinations {
		if isExcluded(name, base, jsontree.Get[[]any](rule, "exclude")) {
			continue
		}
		copied := source.files[name]
		if under, exists := t.files[destination]; exists && strategy == "Merge" {
			copied = merged(under, copied)
		}
		t.add(destination, copied)
	}
	return nil
}

func isExcluded(name, base string, patterns []any) bool {
	return slices.ContainsFunc(patterns, func(item any) bool {
		pattern, _ := item.(string)
		return slices.ContainsFunc([]string{name, strings.TrimPrefix(name, base+"/"), path.Base(name)}, func(form string) bool {
			matches, _ := doublestar.Match(pattern, form) // a malformed pattern matches nothing
			return matches
		})
	})
}

func merged(under, over file) file {
	return file{shown: over.shown, read: func() (string, error) {
		var layers [2]map[string]any
		for i, f := range []file{under, over} {
			text, err := f.read()
			if err != nil || yaml.Unmarshal([]byte(text), &layers[i]) != nil {
				return "", fmt.Errorf("%s cannot be merged as YAML", f.shown)
			}
		}
		text, err := yaml.Marshal(jsontree.Merge(layers[0], layers[1]))
		return string(text), err
	}}
}
