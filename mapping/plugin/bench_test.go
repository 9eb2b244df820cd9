//go:build unix

package plugin_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/measure"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// BenchmarkAgainstHelm runs the program argobridge from the PATH as argocd-cmp-server does, once for each chart, after the first
// render of the commit has walked the repository. The other releases stand in Kustomizations of ten.
func BenchmarkAgainstHelm(b *testing.B) {
	charts := measure.Charts(b)
	for _, releases := range []int{80, 800} {
		b.Run(fmt.Sprint(releases), func(b *testing.B) {
			w := fleetOf(b, releases, charts)
			checkout := testkit.Folder(b, w.files)
			walk, _ := w.runProgram(b, checkout, "root")
			var own, helm, worst, peak float64
			for b.Loop() {
				for i, chart := range charts {
					w.runProgram(b, checkout, fmt.Sprint("app", i)) // This keeps the chart.
					w.sync(fmt.Sprint("app", i))
					seconds, memory := w.runProgram(b, checkout, fmt.Sprint("app", i))
					helmSeconds := measure.Helm(b, chart)
					own, helm, worst, peak = own+seconds, helm+helmSeconds, max(worst, seconds/helmSeconds), max(peak, memory)
				}
			}
			for unit, value := range map[string]float64{
				"walk-s": walk, "render-s": own / float64(b.N*len(charts)), "plugin/helm": own / helm, "worst-plugin/helm": worst, "peak-MiB": peak,
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}

func fleetOf(b *testing.B, releases int, charts []string) *world {
	w := newWorld(b, nil)
	var served []chartserver.Chart
	for i, dir := range charts {
		chart := chartserver.Chart{Name: "shop", Version: fmt.Sprintf("1.0.%d", i), Files: map[string]string{}}
		testkit.Check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				chart.Files[name] = string(testkit.Must(os.ReadFile(filepath.Join(dir, name))))
			}
			return err
		}))
		served = append(served, chart)
	}
	w.charts = chartserver.Repository("", served...)
	for i := range releases {
		name, group := fmt.Sprint("app", i), fmt.Sprint("group", i/10)
		w.files["cluster/"+group+".yaml"] = kustomization("flux-system", group, "path: ./"+group)
		w.files[group+"/"+name+".yaml"] = strings.Replace(helmRelease(name, name, ""), "1.x", served[i%len(served)].Version, 1)
	}
	for _, node := range testkit.Must(testkit.Must(w.plugin().Walk(b.Context(), w.revision())).Nodes(b.Context())) {
		w.save(node.Application)
	}
	testkit.Write(w.options.CacheDir, map[string]string{"kubeconfig": fmt.Sprintf(
		`{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}`, w.options.Cluster.Host)})
	return w
}

// runProgram returns the CPU seconds and the peak memory in MiB.
func (w *world) runProgram(b *testing.B, checkout, name string) (seconds, memory float64) {
	command := exec.CommandContext(b.Context(), "argobridge", "plugin", "render", "--config", jsontree.Canonical(w.config))
	command.Dir, command.Stderr = checkout, os.Stderr
	command.Env = []string{
		"KUBECONFIG=" + filepath.Join(w.options.CacheDir, "kubeconfig"), "XDG_CACHE_HOME=" + w.options.CacheDir,
		"ARGOCD_APP_NAME=" + name, "ARGOCD_APP_REVISION=" + w.revision().ID, "ARGOCD_APP_PROJECT_NAME=default",
		"ARGOCD_APP_SOURCE_REPO_URL=" + fleetURL, "ARGOCD_APP_SOURCE_TARGET_REVISION=main", "ARGOCD_APP_SOURCE_PATH=.",
		"ARGOCD_APP_PARAMETERS=" + jsontree.Canonical(w.application(name).Spec.GetSource().Plugin.Parameters),
	}
	testkit.Check(command.Run())
	state := command.ProcessState
	return (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}
