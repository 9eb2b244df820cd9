//go:build unix

package check

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/workers"
	"github.com/argobridge/argobridge/internal/test/measure"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

var inProcess = flag.Bool("in-process", false, "check without workers and leave Helm out, for a profile")

func TestMain(m *testing.M) {
	workers.ServeIfAsked()
	os.Exit(m.Run())
}

// BenchmarkAgainstHelm checks one Application of each chart, first with an empty cache and then
// after a change to one of them. It compares that with one run of the program helm for each chart.
func BenchmarkAgainstHelm(b *testing.B) {
	charts := measure.Charts(b)
	application := func(i int, values string) map[string]string {
		const format = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app%d}, spec: {project: default, " +
			"destination: {name: cluster%[1]d, namespace: ns}, source: {repoURL: 'https://git.example.com/charts', " +
			"path: %q, helm: {values: %q}}}}"
		return map[string]string{fmt.Sprint(i, ".yaml"): fmt.Sprintf(format, i, strings.TrimPrefix(charts[i], "/"), values)}
	}
	for b.Loop() {
		apps, cache := b.TempDir(), b.TempDir()
		for i := range charts {
			testkit.Write(apps, application(i, ""))
		}
		check := func() {
			runCheck(b, apps, "--offline", "--source", "https://git.example.com/charts=/", "--cache-dir", cache)
		}
		cold := measure.CPUSeconds(check)
		testkit.Write(apps, application(0, "changed: true"))
		warm := measure.CPUSeconds(check)
		b.ReportMetric(cold, "cold-s")
		b.ReportMetric(warm, "one-changed-s")
		b.ReportMetric(warm/cold, "one-changed/cold")
		if !*inProcess {
			helm := measure.Helm(b, charts...)
			b.ReportMetric(helm, "helm-s")
			b.ReportMetric(cold/helm, "cold/helm")
		}
	}
}

func runCheck(b *testing.B, args ...string) {
	ctx := b.Context()
	if !*inProcess {
		ctx = workers.Allow(ctx)
	}
	var summary strings.Builder
	cli.Run(ctx, Command(), args, cli.Streams{Out: io.Discard, Err: &summary})
	if !strings.Contains(summary.String(), " rendered, 0 not.") {
		b.Fatal(summary.String())
	}
}
