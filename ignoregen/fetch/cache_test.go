package fetch_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestCache(t *testing.T) {
	var downloads atomic.Int64
	countDownloads := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isArchive(r) {
				downloads.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}
	inRepositoryAndRegistry(t, web("1.0.0"), countDownloads, func(t *testing.T, source fetch.Source) {
		downloads.Store(0)
		f := newFetcher()
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() { expectVersion(t, f, source, "1.0.0") })
		}
		callers.Wait()
		testkit.Equal(t, "downloads for eight callers", 1, downloads.Swap(0))

		source.Credentials.Username = "another tenant"
		expectVersion(t, f, source, "1.0.0")
		testkit.Equal(t, "downloads with other credentials", 1, downloads.Swap(0))

		tiny := fetch.New(fetch.Options{CacheBytes: 300})
		expectVersion(t, tiny, source, "1.0.0")
		expectVersion(t, tiny, source, "1.0.0")
		testkit.Equal(t, "downloads of a chart that does not fit the cache", 2, downloads.Swap(0))
	})
}

// failOnce gives the first request for an archive to answer.
func failOnce(answer http.HandlerFunc) middleware {
	return func(next http.Handler) http.Handler {
		var once sync.Once
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handler := next
			if isArchive(r) {
				once.Do(func() { handler = answer })
			}
			handler.ServeHTTP(w, r)
		})
	}
}

func TestMisbehavingServersDoNotPoisonTheCache(t *testing.T) {
	size := len(web("1.0.0")[0].Archive())
	for name, fault := range map[string]struct {
		answer http.HandlerFunc
		// firstError is empty if the first fetch has to get over the fault by itself.
		firstError string
	}{
		"stall": {
			answer:     stall,
			firstError: "the limit for one fetch is 3s",
		},
		"rate limit": {
			answer: answerStatus(http.StatusTooManyRequests),
		},
		"other data": {
			answer:     func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) },
			firstError: "version 1.0.0",
		},
		"cut short": {
			answer: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", fmt.Sprint(size))
				fmt.Fprint(w, "x")
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inRepositoryAndRegistry(t, web("1.0.0"), failOnce(fault.answer), func(t *testing.T, source fetch.Source) {
				t.Parallel()
				f := fetch.New(fetch.Options{Timeout: 3 * time.Second, OutageAge: time.Nanosecond})
				if fault.firstError != "" {
					expectError(t, f, source, fault.firstError)
				}
				expectVersion(t, f, source, "1.0.0")
			})
		})
	}
}
