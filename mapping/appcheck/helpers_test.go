package appcheck_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	ownURL    = "https://git.example.com/fleet.git"
	fromChart = "repoURL: 'https://charts.example.com', chart: till, targetRevision: 1.0.0"
	respects  = "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}"
	liveOnly  = "select(.metadata.uid != null) | "

	// login has a stable key, and a generated one for each name in the value keys.
	login = `apiVersion: v1
kind: Secret
metadata: {name: {{ .Values.name | default "login" }} }
{{ .Values.under | default "data" }}:
  user: YWxpY2U=
  {{- range .Values.keys }}
  {{ . }}: {{ $.Values.fixed | default (randAlphaNum 16) | b64enc }}
  {{- end }}
`
)

// fleet is a Git checkout with the directories apps and charts.
type fleet struct {
	*chartserver.Git
	t *testing.T
}

// newFleet has the chart till, with the template login and any more.
func newFleet(t *testing.T, templates ...string) fleet {
	f := fleet{Git: chartserver.NewGit(t.TempDir()), t: t}
	remote := &config.RemoteConfig{Name: "origin", URLs: []string{"git@git.example.com:fleet"}}
	testkit.Must(testkit.Must(git.PlainOpen(f.Dir)).CreateRemote(remote))
	f.Commit(chartserver.Chart{Name: "till", Version: "1.0.0", Files: map[string]string{
		"values.yaml":        "keys: [password]",
		"templates/all.yaml": strings.Join(append([]string{login}, templates...), "\n---\n"),
	}}.Under("charts/till/"))
	return f
}

// application returns one in block style, with further lines in its spec.
func application(source string, more ...string) string {
	text := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: shop\nspec:\n" +
		"  project: default\n  destination: {name: prod, namespace: ns}\n"
	for _, line := range append([]string{source}, more...) {
		text += "  " + line + "\n"
	}
	return text
}

func withValues(values string) string {
	return "source: {" + fromChart + ", helm: {valuesObject: {" + values + "}}}"
}

func (f fleet) write(app string) { testkit.Write(f.Dir, map[string]string{"apps/shop.yaml": app}) }

func (f fleet) read() string {
	return string(testkit.Must(os.ReadFile(filepath.Join(f.Dir, "apps/shop.yaml"))))
}

func (f fleet) edit(old, replacement string) {
	if !strings.Contains(f.read(), old) {
		f.t.Fatalf("no %q in\n%s", old, f.read())
	}
	f.write(strings.ReplaceAll(f.read(), old, replacement))
}

func (f fleet) check(opts appcheck.Options) *appcheck.Report {
	opts.Offline, opts.ChartsDir = true, filepath.Join(f.Dir, "charts")
	return testkit.Must(appcheck.Check(f.t.Context(), []string{filepath.Join(f.Dir, "apps")}, opts))
}

// expect checks the warnings and errors, each as "code field", with "error:" before an error.
func (f fleet) expect(opts appcheck.Options, want ...string) *appcheck.Report {
	f.t.Helper()
	report := f.check(opts)
	var got []string
	for _, found := range report.AllFindings() {
		if codes := testkit.Codes([]finding.Finding{found}); len(codes) > 0 {
			got = append(got, strings.TrimSpace(fmt.Sprint(codes[0], " ", found.Field)))
		}
		if found.Object.Kind != "File" && (found.File == "" || found.Line == 0) {
			f.t.Errorf("no file or no line: %s", found)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if testkit.Equal(f.t, "findings", want, got); f.t.Failed() {
		f.t.Log(report.AllFindings(), "\n", f.read())
	}
	return report
}

var (
	plainly = appcheck.Options{}
	fixing  = appcheck.Options{Fix: true}
)
