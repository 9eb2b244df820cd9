//go:build unix

package diff

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/argobridge/argobridge/internal/test/measure"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// BenchmarkAgainstHelm commits the charts and their Applications, changes one of those, and runs the program argobridge from the
// PATH with an empty cache. It compares that with one run of helm for each Application, whose charts repeat in the larger run.
func BenchmarkAgainstHelm(b *testing.B) {
	charts, checkout := measure.Charts(b), b.TempDir()
	helm := measure.Helm(b, charts...) / float64(len(charts))
	for i, chart := range charts {
		testkit.Check(os.CopyFS(filepath.Join(checkout, "charts", fmt.Sprint(i)), os.DirFS(chart)))
	}
	run := func(words ...string) string {
		command := exec.CommandContext(b.Context(), words[0], words[1:]...)
		command.Dir = checkout
		return string(testkit.Must(command.Output()))
	}
	application := func(i int, annotation string) map[string]string {
		const format = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app%d}, spec: {project: default, " +
			"destination: {name: cluster%[1]d, namespace: ns}, syncPolicy: {automated: {}}, source: {repoURL: 'https://git.example.com/r', " +
			"path: charts/%d, helm: {values: 'podAnnotations: {note: %s}'}}}}"
		return map[string]string{fmt.Sprintf("apps/%d.yaml", i): fmt.Sprintf(format, i, i%len(charts), annotation)}
	}
	run("git", "init", "-b", "main")
	run("git", "remote", "add", "origin", "https://git.example.com/r")
	for _, count := range []int{len(charts), 2000} {
		for i := range count {
			testkit.Write(checkout, application(i, "old"))
		}
		run("git", "add", "-A")
		run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "commit", "-qm", "change")
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var seconds float64
			for round := 0; b.Loop(); round++ {
				changed := round * 37 % len(charts)
				testkit.Write(checkout, application(changed, "new"))
				seconds += measure.CPUSeconds(func() { run("argobridge", "diff", ".", "--base", "HEAD", "--offline", "--cache-dir=") })
				testkit.Write(checkout, application(changed, "old"))
			}
			b.ReportMetric(seconds/float64(b.N), "diff-s")
			b.ReportMetric(helm*float64(count)/(seconds/float64(b.N)), "helm/diff")
		})
	}
}
