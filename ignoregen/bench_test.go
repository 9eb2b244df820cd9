//go:build unix

package ignoregen_test

import (
	"flag"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

var (
	chartsFolder = flag.String("charts", "testdata/charts", "directory of charts for BenchmarkAgainstPlain")
	onlyOurs     = flag.Bool("only-ours", false, "leave the plain way out of BenchmarkAgainstPlain, for a profile")
)

// cpuTime includes the garbage collection that the work leaves behind.
func cpuTime(work func()) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		testkit.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start := now()
	work()
	return now() - start
}

// renderWithHelm loads, renders and parses a chart with the Helm SDK, and returns the text.
func renderWithHelm(dir string) string {
	chart := testkit.Must(loader.Load(dir))
	testkit.Check(chartutil.ProcessDependenciesWithMerge(chart, nil))
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *testkit.Must(chartutil.ParseKubeVersion("1.34.0"))
	release := chartutil.ReleaseOptions{Name: "rel", Namespace: "ns", Revision: 1, IsInstall: true}
	top := testkit.Must(chartutil.ToRenderValues(chart, nil, release, capabilities))
	files := testkit.Must(engine.Render(chart, top))
	for _, crd := range chart.CRDObjects() {
		files[crd.Filename] = string(crd.File.Data)
	}
	var all strings.Builder
	for name, text := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		all.WriteString(text)
		for _, document := range releaseutil.SplitManifests(text) {
			var object map[string]any
			testkit.Check(yaml.Unmarshal([]byte(document), &object))
		}
	}
	return all.String()
}

// BenchmarkAgainstPlain compares the CPU time of our analysis with that of rendering and parsing each chart twice.
func BenchmarkAgainstPlain(b *testing.B) {
	log.SetOutput(io.Discard)
	var plain, ours, plainWithCerts, oursWithCerts time.Duration
	chartFiles := testkit.Must(filepath.Glob(filepath.Join(*chartsFolder, "*", "Chart.yaml")))
	for b.Loop() {
		for _, file := range chartFiles {
			dir := filepath.Dir(file)
			var first, second string
			theirs := cpuTime(func() {
				if !*onlyOurs {
					first, second = renderWithHelm(dir), renderWithHelm(dir)
				}
			})
			own := cpuTime(func() {
				fetcher := fetch.New(fetch.Options{Offline: true})
				fetched := testkit.Must(fetcher.Fetch(b.Context(), fetch.Source{Kind: fetch.Local, URL: dir}))
				analyze(b, fetched.Chart, ignoregen.ChartOptions{ReleaseName: "rel", Namespace: "ns"})
			})
			plain += theirs
			ours += own
			if hasNewCertificate(first, second) {
				plainWithCerts += theirs
				oursWithCerts += own
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(chartFiles)), "charts")
	b.ReportMetric(plain.Seconds()/float64(b.N), "plain-cpu-s")
	b.ReportMetric(ours.Seconds()/float64(b.N), "our-cpu-s")
	b.ReportMetric(float64(plain)/float64(ours), "times-faster")
	b.ReportMetric(float64(plainWithCerts)/float64(max(oursWithCerts, 1)), "times-faster-with-certificates")
}

// hasNewCertificate reports whether the first render has a certificate that the second lacks.
func hasNewCertificate(first, second string) bool {
	const encodedHeader = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t" // This is "-----BEGIN CERTIFICATE-----" in base64.
	for word := range strings.FieldsSeq(first) {
		if strings.Contains(word, encodedHeader) && !strings.Contains(second, word) {
			return true
		}
	}
	return false
}

// BenchmarkObjects shows how time and memory grow with the size of a chart.
func BenchmarkObjects(b *testing.B) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s{{ . }} }, " +
		"data: {user: YQ==, password: {{ randAlpha 12 | b64enc }} } }\n"
	for _, count := range []string{"20", "200", "2000"} {
		c := chartOf("templates/a.yaml", "{{ range until "+count+" }}\n---\n"+secret+"{{ end }}")
		b.Run(count, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				analyze(b, c, ignoregen.ChartOptions{})
			}
		})
	}
}

// BenchmarkFields analyses one object with many generated fields.
func BenchmarkFields(b *testing.B) {
	const (
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
		pod    = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n containers:\n - name: c\n"
	)
	for _, shape := range []struct{ name, head, line string }{
		{"data", secret + "data:", "  k{{ . }}: {{ randAlpha 16 | b64enc }}"},
		{"stringData", secret + "stringData:", "  k{{ . }}: {{ randAlpha 16 }}"},
		{"env", pod + "   env:", "   - {name: k{{ . }}, value: {{ randAlpha 16 }} }"},
		{"args", pod + "   args:", "   - --k{{ . }}={{ randAlpha 16 }}"},
	} {
		for _, count := range []int{500, 5000} {
			c := chartOf("templates/a.yaml", fmt.Sprintf("%s{{ range until %d }}\n%s{{ end }}", shape.head, count, shape.line))
			b.Run(fmt.Sprint(shape.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					analyze(b, c, ignoregen.ChartOptions{})
				}
			})
		}
	}
}
