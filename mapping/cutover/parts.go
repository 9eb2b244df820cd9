package cutover

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// An overlay is made of parts: each item of a list, and each other field. A record has the digests of those that
// argobridge has written, so that it can write them anew and keep what a person has added, changed or removed.

func digestOf(place string, value any) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(place+jsontree.Canonical(value))))
}

// parts has those of one kustomization file, by their field.
type parts map[string]any

func partsOf(content []byte) (p parts, err error) {
	err = outdir.ReadYAML(fstest.MapFS{kustomizationFile: {Data: content}}, kustomizationFile, &p)
	return p, err
}

// itemsOf takes any other value for a list of one.
func itemsOf(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return items
	}
	return []any{value}
}

// digestsOf returns those of an Application's source and of its overlay.
func digestsOf(source *argov1.ApplicationSource, overlay map[string][]byte) []string {
	digests := []string{digestOfSource(source)}
	for name, content := range overlay {
		fields, _ := partsOf(content) // What does not parse has no part of ours.
		for field, value := range fields {
			for _, item := range itemsOf(value) {
				digests = append(digests, digestOf(name+field, item))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(digests)))
}

// merge returns the new parts of a file, with the edits that a person has made to the old ones.
func merge(name string, present, fresh parts, written []string) parts {
	merged := parts{}
	for field := range jsontree.Merge(present, fresh) {
		wasWritten := func(item any) bool { return slices.Contains(written, digestOf(name+field, item)) }
		isIn := func(list any, item any) bool {
			return slices.ContainsFunc(itemsOf(list), func(other any) bool { return reflect.DeepEqual(item, other) })
		}
		wasRemoved := func(item any) bool { return wasWritten(item) && !isIn(present[field], item) }
		items := slices.DeleteFunc(slices.Clone(itemsOf(fresh[field])), wasRemoved)
		for _, item := range itemsOf(present[field]) {
			if !wasWritten(item) && !isIn(items, item) {
				items = append(items, item)
			}
		}
		_, wasList := present[field].([]any)
		switch _, isList := fresh[field].([]any); {
		case len(items) == 0:
		case wasList || isList:
			merged[field] = items
		default:
			merged[field] = items[len(items)-1]
		}
	}
	return merged
}

// digestOfSource leaves out the address, the revision and the name, which people change without any change to the build.
func digestOfSource(source *argov1.ApplicationSource) string {
	layout := *cmp.Or(source, &argov1.ApplicationSource{})
	layout.RepoURL, layout.TargetRevision, layout.Name = "", "", ""
	return digestOf("source", layout)
}
