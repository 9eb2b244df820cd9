package fetch_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestLogins(t *testing.T) {
	inRepositoryAndRegistry(t, web("1.0.0"), requireLogin, func(t *testing.T, source fetch.Source) {
		expectError(t, newFetcher(), withLogin(source, "wrong", password), "401")
		expectVersion(t, newFetcher(), withLogin(source, "me", password), "1.0.0")

		if source.Kind == fetch.OCI {
			host := testkit.Must(url.Parse(source.URL)).Host
			login := base64.StdEncoding.EncodeToString([]byte("me:" + password))
			withConfig := source
			withConfig.Credentials.DockerConfig = fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, login)
			expectVersion(t, newFetcher(), withConfig, "1.0.0")
		}

		// Credentials in the URL have to get as far as the list of versions, and stay out of the error.
		source.URL = strings.Replace(source.URL, "//", "//me:"+password+"@", 1)
		expectError(t, newFetcher(), withVersion(source, "9.x"), "none of the 1 versions")
	})
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	var otherHostSawLogin atomic.Bool
	serveElsewhere := func(next http.Handler) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				otherHostSawLogin.Store(true)
			}
			next.ServeHTTP(w, r)
		}))
	}
	redirectArchives := func(next http.Handler) http.Handler {
		mirror := serveElsewhere(next)
		return requireLogin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isArchive(r) {
				http.Redirect(w, r, mirror+r.URL.Path, http.StatusTemporaryRedirect)
				return
			}
			next.ServeHTTP(w, r)
		}))
	}
	inRepositoryAndRegistry(t, web("1.0.0"), redirectArchives, func(t *testing.T, source fetch.Source) {
		expectVersion(t, newFetcher(), withLogin(source, "me", password), "1.0.0")
	})
	testkit.Equal(t, "the credentials followed a redirect", false, otherHostSawLogin.Load())

	archives := serveElsewhere(chartserver.Repository("", web("1.0.0")...))
	index := serve(t, chartserver.Repository(archives+"/", web("1.0.0")...))
	source := withLogin(inRepository(index), "me", password)
	expectVersion(t, newFetcher(), source, "1.0.0")
	testkit.Equal(t, "the credentials went to the host in the index", false, otherHostSawLogin.Load())

	source.Credentials.PassToOtherHosts = true
	expectVersion(t, newFetcher(), source, "1.0.0")
	testkit.Equal(t, "the credentials were passed on request", true, otherHostSawLogin.Load())
}

func TestMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(chartserver.Repository("", web("1.0.0")...))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS13}
	server.StartTLS()
	defer server.Close()

	source := inRepository(server.URL)
	expectError(t, newFetcher(), source, "certificate")

	source.Credentials.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	expectError(t, newFetcher(), source, "index.yaml")

	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	testkit.Check(err)
	source.Credentials.ClientCert = certificate
	source.Credentials.ClientKey = key
	expectVersion(t, newFetcher(), source, "1.0.0")
}

func TestSourcesDoNotPrintCredentials(t *testing.T) {
	source := fetch.Source{Credentials: fetch.Credentials{Password: password}}
	printed := fmt.Sprintf("%v %+[1]v %#[1]v %s", source, testkit.Must(json.Marshal(source)))
	if strings.Contains(printed, password) {
		t.Errorf("the password is in %s", printed)
	}
}

func TestLongestPathAmongAHostsLogins(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0")...)
	source := inRegistry(serve(t, requireLogin(registry)))
	host := testkit.Must(url.Parse(source.URL)).Host
	for _, test := range []struct{ right, others string }{
		{right: "/charts/web", others: "/charts / /charts/web/more /other"},
		{right: "/charts", others: "/ /charts/w /charts/other"},
		{right: "/v1/", others: "/ch /other"},
		{right: "/other"},
	} {
		auths := map[string]any{"https://" + host + test.right: map[string]string{"username": "me", "password": password}}
		for path := range strings.FieldsSeq(test.others) {
			auths[host+path] = map[string]string{"username": "wrong", "password": "wrong"}
		}
		source.Credentials.DockerConfig = testkit.Must(json.Marshal(map[string]any{"auths": auths}))
		expectVersion(t, newFetcher(), source, "1.0.0")
	}
}

func TestRegistryLogin(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0")...)
	open, closed := inRegistry(serve(t, registry)), inRegistry(serve(t, requireLogin(registry)))
	var askedFor []string
	answering := func(login fetch.Login, err error) *fetch.Fetcher {
		find := func(_ context.Context, repository string) (fetch.Login, error) {
			askedFor = append(askedFor, repository)
			return login, err
		}
		return fetch.New(fetch.Options{RegistryLogins: fetch.LoginFunc(find), LoginsOverPlainHTTP: true})
	}
	good := fetch.Login{Username: "me", Password: password}
	expectVersion(t, answering(good, nil), closed, "1.0.0")
	expectVersion(t, answering(good, nil), open, "1.0.0")
	expectError(t, answering(good, nil), withLogin(closed, "own", "wrong"), "401")
	testkit.Equal(t, "the questions", []string{strings.TrimPrefix(closed.URL, "oci://") + "/web"}, askedFor)

	expectError(t, answering(fetch.Login{}, errors.New("the helper is locked")), closed, "the helper is locked")
	testkit.Equal(t, "a printed login", "[login] [login]", fmt.Sprintf("%v %#[1]v", good))
}

func TestTheCallersLoginsNeedTLSAndASourceThatMayLogIn(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0")...)
	var inTheClear atomic.Int32
	plain := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			inTheClear.Add(1)
		}
		requireLogin(registry).ServeHTTP(w, r)
	}))
	withTLS := func(handler http.Handler) fetch.Source {
		server := httptest.NewTLSServer(handler)
		t.Cleanup(server.Close)
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		url := "oci://" + server.Listener.Addr().String() + "/charts"
		return fetch.Source{Kind: fetch.OCI, URL: url, Chart: "web", Credentials: fetch.Credentials{CA: ca}}
	}
	fetcher := fetch.New(fetch.Options{RegistryLogins: fetch.LoginFunc(func(context.Context, string) (fetch.Login, error) {
		return fetch.Login{Username: "me", Password: password}, nil
	})})

	secure := withTLS(requireLogin(registry))
	expectVersion(t, fetcher, secure, "1.0.0")
	secure.Anonymous = true
	expectError(t, fetcher, secure, "credential not found")
	expectError(t, fetcher, inRegistry(plain), "only over TLS")
	expectError(t, fetcher, withTLS(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+plain+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	})), "")
	testkit.Equal(t, "requests with credentials and without TLS", 0, inTheClear.Load())
}
