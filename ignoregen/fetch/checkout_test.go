package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func ExampleFetcher_Checkout() {
	url, stop := serveExampleRepository()
	defer stop()

	fetcher := fetch.New(fetch.Options{})
	files, _, err := fetcher.Checkout(context.Background(), fetch.Source{Kind: fetch.Git, URL: url, Version: "1.x"})
	if err != nil {
		log.Print(err)
		return
	}
	values, err := fs.ReadFile(files, "prod/values.yaml")
	fmt.Println(string(values), err)
	// Output: replicas: 3 <nil>
}

func serveExampleRepository() (url string, stop func()) {
	dir := testkit.Must(os.MkdirTemp("", "example"))
	git := chartserver.NewGit(dir)
	git.Commit(map[string]string{"prod/values.yaml": "replicas: 3"}, "1.2.0")
	server := httptest.NewServer(git)
	return server.URL + "/fleet.git", func() {
		server.Close()
		testkit.Check(os.RemoveAll(dir))
	}
}

func TestCheckout(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	commits := map[string]string{
		"old": git.Commit(map[string]string{"a.txt": "old"}, "v1.0.0"),
		"new": git.Commit(map[string]string{"a.txt": "new"}),
	}
	source := fetch.Source{Kind: fetch.Git, URL: serve(t, git) + "/fleet.git"}
	for version, want := range map[string]string{"": "new", "master": "new", "v1.0.0": "old", commits["old"]: "old"} {
		files, commit, err := newFetcher().Checkout(t.Context(), withVersion(source, version))
		testkit.Check(err)
		testkit.Equal(t, "commit of "+version, commits[want], commit)
		testkit.Equal(t, "file at "+version, want, string(testkit.Must(fs.ReadFile(files, "a.txt"))))
	}
}

func TestCheckoutFails(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	git.Commit(map[string]string{"a.txt": "a"})
	open := fetch.Source{Kind: fetch.Git, URL: serve(t, git) + "/fleet.git"}
	closed := fetch.Source{Kind: fetch.Git, URL: serve(t, requireLogin(git)) + "/fleet.git"}
	closed.URL = strings.Replace(closed.URL, "://", "://stranger:"+password+"@", 1)

	for name, c := range map[string]struct {
		opts   fetch.Options
		source fetch.Source
		// reason is nil if any error will do.
		reason error
	}{
		"no such branch": {source: withVersion(open, "nothing"), reason: fetch.ErrNotFound},
		"offline":        {opts: fetch.Options{Offline: true}, source: open, reason: fetch.ErrNotFound},
		"a wrong login":  {source: closed, reason: fetch.ErrUnauthorized},
		"not Git":        {source: inRepository(open.URL)},
	} {
		_, _, err := fetch.New(c.opts).Checkout(t.Context(), c.source)
		if err == nil || (c.reason != nil && !errors.Is(err, c.reason)) || strings.Contains(err.Error(), password) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
