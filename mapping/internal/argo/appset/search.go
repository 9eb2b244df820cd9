package appset

import (
	"regexp"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Search is what a Git generator looks for. A placeholder in a pattern is taken for any name.
type Search struct {
	Repository
	// Entries are those of its files or of its directories.
	Entries []argov1.GitFileGeneratorItem
}

// Finds reports whether the generator would give an Application for a file or a directory.
func (s Search) Finds(name string) bool {
	return isSelected(s.Entries, name, doublestar.MatchUnvalidated)
}

// UnexpandedSearches returns those of the Git generators in each matrix or merge that lacks an input.
func UnexpandedSearches(set *unstructured.Unstructured, problems []Problem) (searches []Search) {
	for _, problem := range problems {
		if problem.LacksInput {
			searches = append(searches, searchesIn(jsontree.At(set.Object, problem.Field))...)
		}
	}
	return searches
}

var anyPlaceholder = regexp.MustCompile(`{{.*?}}`)

func searchesIn(generator any) (searches []Search) {
	for _, combination := range []string{"matrix", "merge"} {
		for _, inner := range jsontree.Get[[]any](generator, combination, "generators") {
			searches = append(searches, searchesIn(inner)...)
		}
	}
	git := jsontree.Get[map[string]any](generator, "git")
	if git == nil {
		return searches
	}
	search := Search{Repository: Repository{URL: jsontree.Get[string](git, "repoURL"), Revision: jsontree.Get[string](git, "revision")}}
	for _, item := range slices.Concat(jsontree.Get[[]any](git, "files"), jsontree.Get[[]any](git, "directories")) {
		pattern := anyPlaceholder.ReplaceAllString(jsontree.Get[string](item, "path"), "*")
		search.Entries = append(search.Entries, argov1.GitFileGeneratorItem{Path: pattern, Exclude: jsontree.Get[bool](item, "exclude")})
	}
	return append(searches, search)
}
