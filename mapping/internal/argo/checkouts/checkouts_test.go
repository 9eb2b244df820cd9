package checkouts

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestWhichFilesARevisionMeans(t *testing.T) {
	const url = "https://git.example.com/r.git"
	git := chartserver.NewGit(t.TempDir())
	first := git.Commit(map[string]string{"a": "tagged"}, "1.2.0")
	git.Commit(map[string]string{"a": "committed"})
	testkit.Write(git.Dir, map[string]string{"a": "edited"})
	set := testkit.Must(New(nil, map[string]string{url: git.Dir}, nil))
	for revision, want := range map[string]string{
		"": "edited", "HEAD": "edited", "master": "edited",
		"1.2.0": "tagged", "refs/tags/1.2.0": "tagged", "1.*": "tagged", first: "tagged", first[:8]: "tagged",
	} {
		checkout := testkit.Must(set.Open(t.Context(), fetch.Source{Kind: fetch.Git, URL: strings.TrimSuffix(url, ".git"), Version: revision}))
		testkit.Equal(t, revision, want, string(testkit.Must(fs.ReadFile(checkout.Files, "a"))))
	}
}
