//go:build unix

package diff

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/measure"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// BenchmarkAgainstHelm commits an Application for each chart, changes one, and runs the program argobridge from the PATH with an
// empty cache. It compares that with one run of helm for each Application. In the larger run the charts repeat.
func BenchmarkAgainstHelm(b *testing.B) {
	charts, checkout, copies := measure.Charts(b), b.TempDir(), b.TempDir()
	helm := measure.Helm(b, charts...) / float64(len(charts))
	names := make([]string, len(charts))
	for i, chart := range charts {
		names[i] = testkit.Must(chartutil.LoadChartfile(filepath.Join(chart, "Chart.yaml"))).Name
		if _, err := os.Stat(filepath.Join(copies, names[i])); err != nil {
			testkit.Check(os.CopyFS(filepath.Join(copies, names[i]), os.DirFS(chart)))
		}
	}
	application := func(i int, note string) map[string]string {
		const format = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app%d}, spec: {project: default, " +
			"destination: {name: cluster%[1]d, namespace: ns}, syncPolicy: {automated: {}}, source: {repoURL: 'https://charts.example.com', " +
			"chart: %s, targetRevision: '*', helm: {values: 'podAnnotations: {note: %s}'}}}}"
		return map[string]string{fmt.Sprintf("apps/%d.yaml", i): fmt.Sprintf(format, i, names[i%len(names)], note)}
	}
	git := chartserver.NewGit(checkout)
	for _, count := range []int{len(charts), 2000} {
		for i := range count {
			testkit.Write(checkout, application(i, "old"))
		}
		git.Commit(nil)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var seconds float64
			for round := 0; b.Loop(); round++ {
				changed := round * 37 % len(charts)
				testkit.Write(checkout, application(changed, "new"))
				diff := exec.CommandContext(b.Context(), "argobridge", "diff", checkout, "--base=HEAD", "--offline", "--charts", copies, "--cache-dir", b.TempDir())
				seconds += measure.CPUSeconds(func() { testkit.Check(diff.Run()) })
				testkit.Write(checkout, application(changed, "old"))
			}
			b.ReportMetric(seconds/float64(b.N), "diff-s")
			b.ReportMetric(helm*float64(count)/(seconds/float64(b.N)), "helm/diff")
		})
	}
}
