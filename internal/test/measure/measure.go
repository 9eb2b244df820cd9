//go:build unix

// Package measure is for the benchmarks that run side by side with the program helm.
package measure

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var chartList = flag.String("charts", "", "file with the absolute path of a chart on each line, for the benchmarks against Helm")

// Charts returns the directories of the flag -charts, and skips the benchmark without it.
func Charts(b *testing.B) []string {
	if *chartList == "" {
		b.Skip("it needs -charts, and helm on the PATH")
	}
	return strings.Fields(string(testkit.Must(os.ReadFile(*chartList))))
}

// CPUSeconds counts this process and the children that have ended.
func CPUSeconds(work func()) float64 {
	now := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			testkit.Check(syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	runtime.GC()
	start := now()
	work()
	return (now() - start).Seconds()
}

// Helm returns the CPU seconds of one `helm template` for each chart.
func Helm(b *testing.B, charts ...string) float64 {
	return CPUSeconds(func() {
		for _, chart := range charts {
			//nolint:gosec // The caller names the chart.
			helm := exec.CommandContext(b.Context(), "helm", "template", "app", chart, "--include-crds", "--kube-version", "1.34.0")
			testkit.Check(helm.Run())
		}
	})
}
