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
		{`{{ indent 9999999999 "x" }}`, tooLong},
		{`{{ "x" | nindent (int 9999999999) }}`, tooLong},
		{`{{ untilStep 0 9223372036854775807 9223372036854775806 }}`, tooLong},
		{`{{ $s := repeat 4000000 "x" }}{{ range until 27 }}{{ $s }}{{ end }}`, "renders more than 100 MiB"},
		{`{{ $m := dict }}{{ $_ := set $m "m" $m }}{{ deepCopy $m }}`, "holds itself"},
		{`{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`, "more than 512 MiB"},
	} {
		t.Run(test.template, func(t *testing.T) {
			expectError(t, chartOf("templates/a.yaml", test.template), test.want)
		})
	}
}

func TestLimitsAreOptions(t *testing.T) {
	for template, limits := range map[string]ignoregen.Limits{
		`{{ $_ := until 11 }}`:    {Length: 10},
		`# {{ repeat 2000 "x" }}`: {Output: 1000},
		`{{ $l := list }}{{ range until 40 }}{{ $l = append $l (repeat 4000000 "x") }}{{ end }}` + spin: {Memory: 32 << 20},
		spin: {Time: time.Nanosecond},
	} {
		c := chartOf("templates/a.yaml", template)
		analyze(t, c, ignoregen.ChartOptions{})
		// Without workers, memory is seen only when the collector runs, and the last render has put that off.
		runtime.GC()
		_, err := ignoregen.FromChart(t.Context(), c, ignoregen.ChartOptions{Limits: limits})
		if !errors.Is(err, ignoregen.ErrLimit) {
			t.Errorf("%+v: got %v", limits, err)
		}
	}
}

// spin keeps a template busy, with little memory.
const spin = `{{ range until 500 }}{{ range until 500 }}{{ $_ := add1 . }}{{ end }}{{ end }}`

func TestChartIsNotBlamedForTheProgramsMemory(t *testing.T) {
	const step, steps = 8 << 20, 32
	ctx, stop := context.WithCancel(t.Context())
	held := make(chan [][]byte)
	go func() {
		var blocks [][]byte
		for range steps {
			blocks = append(blocks, make([]byte, step))
			runtime.GC()
			time.Sleep(5 * time.Millisecond)
		}
		stop()
		held <- blocks
	}()
	opts := ignoregen.ChartOptions{Limits: ignoregen.Limits{Memory: 2 * step}}
	for ctx.Err() == nil {
		analyze(t, chartOf("templates/a.yaml", spin), opts)
	}
	<-held
}

func TestEndlessTemplatesStopWhenCancelled(t *testing.T) {
	for name, template := range map[string]string{
		"nested loops": endlessLoops,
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
