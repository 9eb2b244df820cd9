package ignoregen_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/argobridge/argobridge/ignoregen"
)

func TestLimits(t *testing.T) {
	const tooLong = "more than 5000000 elements"
	for _, test := range []struct{ template, want string }{
		{`{{ until 9999999999 }}`, tooLong},
		{`{{ repeat 99999 (repeat 99999 "x") }}`, tooLong},
		{`{{ randAlpha 9999999999 }}`, tooLong},
		{`{{ untilStep 0 9223372036854775807 9223372036854775806 }}`, tooLong},
		{`{{ $s := repeat 4000000 "x" }}{{ range until 27 }}{{ $s }}{{ end }}`, "renders more than 100 MiB"},
		{`{{ $m := dict }}{{ $_ := set $m "m" $m }}{{ deepCopy $m }}`, "holds itself"},
		{`{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`, "more than 512 MiB"},
	} {
		goroutinesBefore := runtime.NumGoroutine()
		t.Run(test.template, func(t *testing.T) {
			expectError(t, chartOf("templates/a.yaml", test.template), test.want)
		})
		// The limit on memory applies to the whole process, so this render must not count towards the next one's.
		waitForGoroutines(goroutinesBefore)
		runtime.GC()
	}
}

func TestEndlessTemplatesStopWhenCancelled(t *testing.T) {
	for name, template := range map[string]string{
		"nested loops": `{{ $l := until 99999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`,
		"a tree of calls": `{{ define "x" }}{{ if lt . 99 }}{{ include "x" (add1 .) }}{{ include "x" (add1 .) }}` +
			`{{ end }}{{ end }}{{ include "x" 0 }}`,
	} {
		goroutinesBefore := runtime.NumGoroutine()
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := ignoregen.FromChart(ctx, chartOf("templates/a.yaml", template), ignoregen.ChartOptions{})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		waitForGoroutines(goroutinesBefore)
	}
}

// waitForGoroutines returns once no more than count are left. A render
// that ran on in the background without end would time the test out.
func waitForGoroutines(count int) {
	for runtime.NumGoroutine() > count {
		time.Sleep(10 * time.Millisecond)
	}
}
