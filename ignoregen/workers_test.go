package ignoregen_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// TestMain lets the test binary be its own worker. A worker that is given a file adds a line to it.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	for _, name := range os.Args[2:] {
		starts, _ := os.ReadFile(name) // The first worker finds no file.
		testkit.Check(os.WriteFile(name, append(starts, '\n'), 0o600))
	}
	if ignoregen.ServeWorker(os.Stdin, os.Stdout) != nil {
		os.Exit(1)
	}
}

// oneWorker returns workers of which one runs at a time, and a function that counts how many were started.
func oneWorker(t testing.TB) (workers *ignoregen.Workers, starts func() int) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "starts")
	workers = ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: []string{os.Args[0], "worker", log}, Count: 1})
	t.Cleanup(workers.Close)
	return workers, func() int { return len(testkit.Must(os.ReadFile(log))) }
}

const endlessLoops = `{{ $l := until 99999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`

func TestOneWorkerGivesTheSameResultsForAllCharts(t *testing.T) {
	workers, starts := oneWorker(t)
	for _, folder := range testkit.Must(filepath.Glob("testdata/charts/*/Chart.yaml")) {
		c := testkit.Must(loader.Load(filepath.Dir(folder)))
		for _, opts := range []ignoregen.ChartOptions{{}, {ServerSideApply: true, ArgoVersion: "3.5"}} {
			want := analyze(t, c, opts)
			opts.Workers = workers
			testkit.Equal(t, folder, want, analyze(t, c, opts))
		}
	}
	testkit.Equal(t, "workers that were started", 1, starts())
}

func TestValuesKeepTheirTypesOnTheWayToAWorker(t *testing.T) {
	workers, _ := oneWorker(t)
	c := chartOf("templates/a.yaml", `{{ range .Values.all }}{{ $_ := set $ "s" (printf "%s %T" $.s .) }}{{ end }}{{ fail .s }}`)
	opts := ignoregen.ChartOptions{Values: map[string]any{
		"all": []any{int64(1), 1.0, "1", true, nil, []any{}, map[string]any{}, "\xff"},
	}}
	_, here := ignoregen.FromChart(t.Context(), c, opts)
	opts.Workers = workers
	_, there := ignoregen.FromChart(t.Context(), c, opts)
	if here == nil || there == nil || !strings.Contains(here.Error(), "int64 float64 string bool <nil>") {
		t.Fatalf("got %v and %v", here, there)
	}
	testkit.Equal(t, "the types", here.Error(), there.Error())
}

func TestRunawayChartFailsAlone(t *testing.T) {
	const holdsItself = `{{ $m := dict }}{{ $_ := set $m "m" $m }}`
	workers, starts := oneWorker(t)
	good := chartOf("templates/a.yaml", configMap+"{{ uuidv4 }}")
	runaways := []struct {
		template, want string
		time           time.Duration
	}{
		{template: holdsItself + `{{ $m }}`, want: "recurses without end"},
		{template: holdsItself + `{{ tpl "{{ printf \"%v\" .m }}" $m }}`, want: "recurses without end"},
		{template: `{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`, want: "more than 200 MiB"},
		{template: `{{ $s := repeat 99999 "x" }}{{ replace "x" $s $s | len }}`, want: "more than 200 MiB"},
		{template: endlessLoops, want: "more than 1s", time: time.Second},
	}
	for _, test := range runaways {
		opts := ignoregen.ChartOptions{Workers: workers, Limits: ignoregen.Limits{Memory: 200 << 20, Time: test.time}}
		_, err := ignoregen.FromChart(t.Context(), chartOf("templates/a.yaml", test.template), opts)
		if !errors.Is(err, ignoregen.ErrLimit) || !strings.Contains(err.Error(), test.want) || len(err.Error()) > 200 {
			t.Errorf("%s: got %v, want a short error with %q", test.template, err, test.want)
		}
		next := analyze(t, good, ignoregen.ChartOptions{Workers: workers})
		testkit.Equal(t, "the next chart", []string{"cm /data/v"}, outcomeOf(next).Ignored)
	}
	testkit.Equal(t, "workers that were started", len(runaways)+1, starts())
}

func TestCancellationEndsTheWorkerButAnErrorDoesNot(t *testing.T) {
	workers, starts := oneWorker(t)
	opts := ignoregen.ChartOptions{Workers: workers}
	_, err := ignoregen.FromChart(t.Context(), chartOf("templates/a.yaml", `{{ fail "no" }}`), opts)
	if err == nil || errors.Is(err, ignoregen.ErrLimit) {
		t.Errorf("a template that fails gives %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = ignoregen.FromChart(ctx, chartOf("templates/a.yaml", endlessLoops), opts)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled render gives %v", err)
	}
	testkit.Equal(t, "workers until the cancellation", 1, starts())
	analyze(t, chartOf("templates/a.yaml", configMap+"x"), opts)
	testkit.Equal(t, "workers after it", 2, starts())
}

func TestCommandThatIsNoWorker(t *testing.T) {
	for want, command := range map[string][]string{
		"no command":      nil,
		"to start":        {filepath.Join(t.TempDir(), "absent")},
		"does not answer": slices.Concat(os.Args[:1], []string{"-test.run=^$"}),
	} {
		workers := ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: command})
		_, err := ignoregen.FromChart(t.Context(), chartOf(), ignoregen.ChartOptions{Workers: workers})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", command, err, want)
		}
		workers.Close()
	}
}
