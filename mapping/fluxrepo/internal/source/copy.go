package source

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// CopyFrom follows one copy rule of an ArtifactGenerator.
// Like source-watcher, it keeps the whole path of a match unless the pattern ends in /**.
func (t *Tree) CopyFrom(source *Tree, rule any) error {
	_, pattern, _ := strings.Cut(jsontree.Get[string](rule, "from"), "/")
	to, strategy := jsontree.Get[string](rule, "to"), cmp.Or(jsontree.Get[string](rule, "strategy"), "Overwrite")
	if strategy != "Overwrite" && strategy != "Merge" {
		return fmt.Errorf("the strategy %s is not followed; give a local copy of the artifact", strategy)
	}
	target, from := Clean(strings.TrimPrefix(to, "@artifact")), Clean(pattern)
	destinations, base := map[string]string{}, from
	switch _, isFile := source.Files[from]; {
	case strings.ContainsAny(pattern, "*?[]"):
		base, _ = doublestar.SplitPattern(from)
		for name := range source.Files {
			if doublestar.MatchUnvalidated(from, name) {
				destinations[name] = path.Join(target, strings.TrimPrefix(name, strings.TrimSuffix(from, "**")))
			}
		}
	case isFile && (strings.HasSuffix(to, "/") || t.Folders[target]):
		destinations[from] = path.Join(target, path.Base(from))
	case isFile:
		destinations[from] = target
	default:
		for _, name := range source.Under(from) {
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
		copied := source.Files[name]
		if under, exists := t.Files[destination]; exists && strategy == "Merge" {
			copied = merged(under, copied)
		}
		t.add(destination, copied)
	}
	return nil
}

func isExcluded(name, base string, patterns []any) bool {
	return slices.ContainsFunc(patterns, func(item any) bool {
		pattern, _ := item.(string)
		return slices.ContainsFunc([]string{name, strings.TrimPrefix(name, base+"/"), path.Base(name)},
			func(form string) bool {
				matches, _ := doublestar.Match(pattern, form) // a malformed pattern matches nothing
				return matches
			})
	})
}

func merged(under, over File) File {
	return newFile(over.Shown, func() (string, error) {
		var layers [2]map[string]any
		for i, f := range []File{under, over} {
			text, err := f.Read()
			if err != nil || yaml.Unmarshal([]byte(text), &layers[i]) != nil {
				return "", fmt.Errorf("%s cannot be merged as YAML", f.Shown)
			}
		}
		text, err := yaml.Marshal(jsontree.Merge(layers[0], layers[1]))
		return string(text), err
	})
}
