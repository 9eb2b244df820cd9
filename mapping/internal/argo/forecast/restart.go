package forecast

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
)

// A chart restarts its Pods through a checksum or a random annotation. If a rule keeps that, an annotation of ours takes its place.

// restartAnnotation ends the name of the Helm parameter that sets it.
const restartAnnotation = `.argobridge\.github\.io/restart`

// IsRestartParameter reports whether a Helm parameter is one that [Result.RestartParameters] has made.
func IsRestartParameter(parameter argov1.HelmParameter) bool {
	return strings.HasSuffix(parameter.Name, restartAnnotation)
}

// reportMissedRestarts finds the workloads that Helm would restart for this change, and Argo CD will not.
func (r *run) reportMissedRestarts() {
	// Helm makes a new mark at each upgrade, so that Pods read what has changed beside them.
	var configuration []string
	for _, o := range r.Objects {
		if o.Change == Changed && !o.Hook && o.Group == "" && (o.Kind == "ConfigMap" || o.Kind == "Secret") {
			configuration = append(configuration, stableFormOf(r.wanted[o.key()]))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.wanted), manifest.Compare) {
		workload, live := r.wanted[key], r.live[key]
		restarts := slices.ContainsFunc(r.Objects, func(o Object) bool { return o.key() == key && (o.Restarts || o.Change == Refused) })
		if live == nil || restarts || workload.isHook() || key.Group == "batch" {
			continue
		}
		for _, field := range workload.varying {
			was, wasGenerated := live.counterpart(field)
			isStale := field.Content == analysis.Checksum && was.Stable != field.Stable
			if wasGenerated && workload.keeps(field) && (isStale || field.Content == analysis.RestartMark && configuration != nil) {
				r.unrestarted[key] += fmt.Sprint(field.Stable, configuration)
				r.Findings.Add(finding.HiddenChange, r.severity(), workload.place(field.Field).See(finding.SetFix),
					"The chart restarts the Pods through this field, but a rule keeps it, so they would go on with their old configuration. "+
						"Unless a fix gives them a new annotation, run after the sync: %s.", kubectl("rollout restart", key))
			}
		}
	}
}

// RestartParameters returns the Helm parameters that restart the workloads which would miss their restart, and the
// index of the source that they are for. It leaves out a workload for whose Pod annotations the chart has no value.
func (r *Result) RestartParameters(ctx context.Context) (source int, parameters []argov1.HelmParameter) {
	if len(r.unrestarted) == 0 {
		return 0, nil
	}
	server := r.after.Server
	for i, resolved := range server.Resolve(ctx, r.after.Application) {
		if resolved.Chart == nil || resolved.Chart.Wrapper != nil || resolved.IsOverridden {
			continue
		}
		_, found, err := server.Charts.FetchAndRun(ctx, *resolved.Chart, charts.Work{Tasks: job.FindPodAnnotations})
		causes := map[string]string{}
		for _, workload := range slices.SortedFunc(maps.Keys(r.unrestarted), manifest.Compare) {
			if err == nil && found.PodAnnotations[workload] != nil {
				causes[parameterName(found.PodAnnotations[workload])] += r.unrestarted[workload]
			}
		}
		for _, name := range jsontree.Keys(causes) {
			// With the earlier value in it, the digest changes also if the configuration returns to an older state.
			digest := sha256.Sum256([]byte(parameterValue(resolved.Spec.Helm, name) + causes[name]))
			parameters = append(parameters, argov1.HelmParameter{Name: name, Value: fmt.Sprintf("sha256-%.6x", digest), ForceString: true})
		}
		if len(parameters) > 0 {
			return i, parameters
		}
	}
	return 0, nil
}

func parameterName(path []string) string {
	escaper := strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = escaper.Replace(key)
	}
	return strings.Join(keys, ".") + restartAnnotation
}

func parameterValue(helm *argov1.ApplicationSourceHelm, name string) string {
	for _, parameter := range cmp.Or(helm, &argov1.ApplicationSourceHelm{}).Parameters {
		if parameter.Name == name {
			return parameter.Value
		}
	}
	return ""
}
