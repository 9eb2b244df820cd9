//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const goodReleases = 100

// runawayFleet returns bad releases followed by good ones, and the code of the finding that each bad one has to get.
func runawayFleet(t *testing.T) (input string, codes map[string]string) {
	t.Helper()
	const holdsItself = `{{ $m := dict }}{{ $_ := set $m "m" $m }}`
	templates := map[string]string{
		"doubling":     `{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`,
		"include-self": `{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`,
		"indent":       `{{ indent 4000000000 "x" }}`,
		"replace":      `{{ $s := repeat 99999 "x" }}{{ replace "x" $s $s | len }}`,
		"self-print":   holdsItself + `{{ $m }}`,
	}
	chartOf := func(name, file, text string) chartserver.Chart {
		return chartserver.Chart{Name: name, Version: "1.0.0", Files: map[string]string{file: text}}
	}
	ofChart := func(name string) string { return strings.Replace(hourly, "chart: web", "chart: "+name, 1) }
	charts := []chartserver.Chart{web("1.0.0"), chartOf("bomb", "values.yaml", testkit.AliasBomb())}
	codes = map[string]string{"bomb": finding.RenderFailed, "aliases": finding.InvalidValues}
	input = release("runaway", "bomb", ofChart("bomb")) +
		release("runaway", "aliases", hourly+", valuesFrom: [{kind: ConfigMap, name: bomb}]") +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: runaway, name: bomb}, " +
		"data: {values.yaml: " + strconv.Quote(testkit.AliasBomb()) + "}}\n"
	for name, template := range templates {
		charts = append(charts, chartOf(name, "templates/a.yaml", template))
		input, codes[name] = input+release("runaway", name, ofChart(name)), finding.RenderFailed
	}

	stalled := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	toStalled := strings.NewReplacer("name: charts", "name: stalled").Replace
	input += toStalled(source("runaway", "HelmRepository", "url: "+stalled))
	for i := range 12 {
		name := fmt.Sprint("a-stalled", i)
		input, codes[name] = input+toStalled(release("runaway", name, hourly)), finding.RenderFailed
	}
	input += source("runaway", "HelmRepository", "url: "+newRepository(t, charts...).url)
	for i := range goodReleases {
		input += release("runaway", fmt.Sprint("good", i), hourly)
	}
	// A fixed version needs no look at the source before the render.
	return strings.ReplaceAll(input, "version: 1.x", "version: 1.0.0"), codes
}

// watchMemory returns a function that gives the most memory, in MiB, that a process and its children have had together.
func watchMemory(t *testing.T, pid int) func() int64 {
	t.Helper()
	fields := regexp.MustCompile(`(?s)\nPid:\s*(\d+)\nPPid:\s*(\d+).*VmRSS:\s*(\d+)`)
	var peak atomic.Int64
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			var sum int64
			for _, entry := range testkit.Must(os.ReadDir("/proc")) {
				status, _ := os.ReadFile("/proc/" + entry.Name() + "/status") // Not every entry is a process that still runs.
				if found := fields.FindStringSubmatch(string(status)); found != nil && slices.Contains(found[1:3], strconv.Itoa(pid)) {
					sum += int64(testkit.Must(strconv.Atoi(found[3]))) >> 10
				}
			}
			peak.Store(max(peak.Load(), sum))
		}
	}()
	return peak.Load
}

func expectWithinTwoGiB(t *testing.T, peak int64) {
	t.Helper()
	t.Logf("peak memory with the workers: %d MiB", peak)
	if peak == 0 || peak > 2048 {
		t.Fail()
	}
}

func TestRunawayReleasesFailAloneInConvert(t *testing.T) {
	input, want := runawayFleet(t)
	convert := exec.CommandContext(t.Context(), "argobridge", "convert", "-", "-o", "json", "--workers", "2")
	var stdout bytes.Buffer
	convert.Stdin, convert.Stdout = strings.NewReader(input), &stdout
	testkit.Check(convert.Start())
	peak := watchMemory(t, convert.Process.Pid)
	_ = convert.Wait() // The status is checked below.
	testkit.Equal(t, "the exit status", 1, convert.ProcessState.ExitCode())
	expectWithinTwoGiB(t, peak())

	var result struct {
		Releases []struct {
			Name     string
			Findings []finding.Finding
		}
	}
	testkit.Check(json.Unmarshal(stdout.Bytes(), &result))
	got := map[string]string{}
	for _, release := range result.Releases {
		for _, f := range release.Findings {
			if f.Severity == finding.Error && len(f.Message) < 1000 {
				got[release.Name] += f.Code
			}
		}
	}
	testkit.Equal(t, "releases", len(want)+goodReleases, len(result.Releases))
	testkit.Equal(t, "short errors", want, got)
}

func TestRunawayReleasesFailAloneInTheController(t *testing.T) {
	input, codes := runawayFleet(t)
	c := principal()
	c.apply(namespace("runaway") + input)
	running := c.startController(t, "runaway", "--argo-namespace argocd")
	peak := watchMemory(t, running.Process.Pid)
	c.awaitLinked(t, "runaway", func(n int) bool { return n == goodReleases })
	reasons := map[string]string{finding.RenderFailed: "RenderFailed", finding.InvalidValues: "InvalidValues"}
	for name, code := range codes {
		c.await(t, "-n runaway helmrelease/"+name, readyReason, reasons[code])
	}
	c.apply(release("runaway", "later", hourly))
	c.awaitLinked(t, "runaway", func(n int) bool { return n == goodReleases+1 })
	expectWithinTwoGiB(t, peak())
}
