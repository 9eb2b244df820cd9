package appcheck_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

// These tests take the checkout for a pull request from a stranger.

const marker = "PRIVATE"

// recorder is a server that has nothing, and notes the path and the credentials of each request.
type recorder struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func newRecorder(t *testing.T) *recorder {
	r := &recorder{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		_, password, _ := request.BasicAuth()
		r.requests = append(r.requests, request.URL.Path+" "+password)
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(r.Close)
	return r
}

func TestAChartReadsOnlyWhatIsPushed(t *testing.T) {
	const inGit = "source: {repoURL: '" + ownURL + "', path: charts/till}"
	const printsFile = `{{ fail (print .Values.x (.Files.Get "file")) }}`
	withFile := func(name string) string {
		return strings.TrimSuffix(inGit, "}") + ", helm: {fileParameters: [{name: x, path: " + name + "}]}}"
	}
	outside := filepath.Join(testkit.Folder(t, map[string]string{"secret": marker}), "secret")
	for name, test := range map[string]struct {
		source, link string
		// exposes removes the pattern from .gitignore, after the base revision.
		exposes, wantRead bool
	}{
		"a file that is not committed yet":     {source: withFile("/new.txt"), wantRead: true},
		"a file in .git":                       {source: withFile("/.git/token")},
		"an ignored file":                      {source: withFile("/creds.json")},
		"a file that the base ignores":         {source: withFile("/creds.json"), exposes: true},
		"a link to an ignored file":            {source: inGit, link: "../../creds.json"},
		"a link out of the checkout":           {source: inGit, link: outside},
		"a link out of the local charts":       {source: withValues(""), link: "../../new.txt"},
		"a local chart's link to ignored file": {source: withValues(""), link: "../creds.json"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, printsFile)
			f.Commit(map[string]string{".gitignore": "creds.json"})
			f.write(application(test.source))
			testkit.Write(f.Dir, map[string]string{
				"new.txt": marker, ".git/token": marker, "creds.json": marker, "charts/creds.json": marker,
			})
			opts := plainly
			if test.exposes {
				testkit.Write(f.Dir, map[string]string{".gitignore": ""})
				opts.Base = "HEAD"
			}
			if test.link != "" {
				testkit.Check(os.Symlink(test.link, filepath.Join(f.Dir, "charts/till/file")))
			}
			findings := fmt.Sprint(f.expect(opts, "error:render-failed /spec/source").AllFindings())
			testkit.Equal(t, findings, test.wantRead, strings.Contains(findings, marker))
		})
	}
}

func TestAGeneratorDoesNotSeeIgnoredFiles(t *testing.T) {
	f := newFleet(t)
	testkit.Write(f.Dir, map[string]string{".gitignore": "creds.json", "creds.json": `{"c": "private"}`, "prod.json": `{"c": "prod"}`})
	f.write(applicationSet("{git: {repoURL: '"+ownURL+"', files: [{path: '*.json'}]}}", withValues("keys: []"), ""))
	applications := f.expect(plainly).Applications
	testkit.Equal(t, "the Applications", 1, len(applications))
	testkit.Equal(t, "its name", "shop-prod", applications[0].Name)
}

func TestCredentialsGoOnlyToTheirOwnOriginAndAnAllowedSource(t *testing.T) {
	for name, test := range map[string]struct {
		// cut is how many characters the credential template's URL lacks at its end.
		cut     int
		allowed string
		want    string
	}{
		"their own origin":                   {allowed: "*", want: "/index.yaml " + marker},
		"a port that starts in the same way": {cut: 1, allowed: "*", want: "/index.yaml "},
		"a source that the project forbids":  {allowed: "https://charts.example.com", want: "/index.yaml "},
	} {
		t.Run(name, func(t *testing.T) {
			server := newRecorder(t)
			dir := testkit.Folder(t, map[string]string{
				"app.yaml": application("source: {repoURL: '" + server.URL + "', chart: till, targetRevision: 1.0.0}"),
				"argocd.yaml": fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {argocd.argoproj.io/secret-type: repo-creds}},
 stringData: {url: %q, username: me, password: %s}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {sourceRepos: [%q]}}`,
					server.URL[:len(server.URL)-test.cut], marker, test.allowed),
			})
			testkit.Must(appcheck.Check(t.Context(), []string{dir}, plainly))
			testkit.Equal(t, "the requests", []string{test.want}, server.requests)
		})
	}
}

func TestOfflineMakesNoRequestForAPlugin(t *testing.T) {
	f, server := newFleet(t), newRecorder(t)
	testkit.Write(f.Dir, map[string]string{
		"k/kustomization.yaml": "generators: [gen.yaml]",
		"k/gen.yaml":           "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: g}, files: [a=gen.yaml, 'b=" + server.URL + "']}",
	})
	f.write(application("source: {repoURL: '" + ownURL + "', path: k}"))
	f.expect(plainly, "error:nothing-checked", "not-checked /spec/source")
	testkit.Equal(t, "the requests", nil, server.requests)
}
