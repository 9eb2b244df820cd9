package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stallInTheBody(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Length", "1000")
	w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
	w.Header().Set("Docker-Content-Digest", chartserver.Digest(nil))
	testkit.Check(http.NewResponseController(w).Flush())
	stall(w, r)
}

// counted returns a server's URL, and how many requests it has had.
func counted(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int64) {
	t.Helper()
	var requests atomic.Int64
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	})), &requests
}

func inGitAt(url string) fetch.Source {
	return fetch.Source{Kind: fetch.Git, URL: url + "/r.git", Chart: "web"}
}

func TestStalledServerIsAskedOnce(t *testing.T) {
	for _, answer := range []http.HandlerFunc{stall, stallInTheBody} {
		for _, sourceAt := range []func(string) fetch.Source{inRepository, inRegistry, inGitAt} {
			url, requests := counted(t, answer)
			f := fetch.New(fetch.Options{StallTimeout: 300 * time.Millisecond})
			for _, chart := range []string{"web", "web", "other"} {
				_, err := f.Fetch(t.Context(), withChart(sourceAt(url), chart))
				if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "nothing for 300ms") {
					t.Errorf("%s: got %v", sourceAt(url).Kind, err)
				}
			}
			testkit.Equal(t, "requests", 1, requests.Load())
		}
	}
}

func TestStalledSSHHandshake(t *testing.T) {
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	source := inGitAt("ssh://git@" + listener.Addr().String())
	source.Credentials.SSHKey = testkit.Must(keyutil.MakeEllipticPrivateKeyPEM())
	source.Credentials.KnownHosts = []byte("# none\n")
	expectError(t, fetch.New(fetch.Options{StallTimeout: 100 * time.Millisecond}), source, "nothing for 100ms")
}

func TestAfterAnOutageOneCallerAsksForAll(t *testing.T) {
	const age = 500 * time.Millisecond
	var hasRecovered atomic.Bool
	asked, answer := make(chan struct{}, 9), make(chan struct{})
	repository := chartserver.Repository("", web("1.0.0")...)
	source := inRepository(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hasRecovered.Load() {
			stall(w, r)
			return
		}
		asked <- struct{}{}
		<-answer
		repository.ServeHTTP(w, r)
	})))
	f := fetch.New(fetch.Options{StallTimeout: 2 * age, OutageAge: age})
	expectError(t, f, source, "has sent nothing")
	hasRecovered.Store(true)
	time.Sleep(age)

	var first sync.WaitGroup
	first.Go(func() { expectVersion(t, f, source, "1.0.0") })
	<-asked
	expectError(t, f, source, "has sent nothing")
	close(answer)
	first.Wait()
	expectVersion(t, f, source, "1.0.0")
}

func TestRetryAfter(t *testing.T) {
	busyFor := func(header string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	t.Run("a short pause is kept", func(t *testing.T) {
		t.Parallel()
		// The server goes on refusing for as long as it has asked for.
		refusesUntil := sync.OnceValue(func() time.Time { return time.Now().Add(4 * time.Second) })
		repository := chartserver.Repository("", web("1.0.0")...)
		url, requests := counted(t, func(w http.ResponseWriter, r *http.Request) {
			if time.Now().Before(refusesUntil()) {
				busyFor("4")(w, r)
				return
			}
			repository.ServeHTTP(w, r)
		})
		expectVersion(t, newFetcher(), inRepository(url), "1.0.0")
		testkit.Equal(t, "requests: one refused, the index and the archive", 3, requests.Load())
	})
	for _, header := range []string{"300", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		url, requests := counted(t, busyFor(header))
		f := fetch.New(fetch.Options{OutageAge: time.Nanosecond})
		expectError(t, f, inRepository(url), "asks for a pause of")
		expectError(t, f, inRepository(url), "asks for a pause of")
		testkit.Equal(t, "requests after "+header, 1, requests.Load())
	}
}

func TestErrorsShowNoQuery(t *testing.T) {
	expectError(t, newFetcher(), inRepository(serve(t, http.NotFoundHandler())+"/?token="+password), "404")

	storage := serve(t, answerStatus(http.StatusForbidden))
	toStorage := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isArchive(r) {
				http.Redirect(w, r, fmt.Sprintf("%s/blob?signature=%s", storage, password), http.StatusTemporaryRedirect)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	inRepositoryAndRegistry(t, web("1.0.0"), toStorage, func(t *testing.T, source fetch.Source) {
		expectError(t, newFetcher(), source, "403")
	})
}
