package analysis

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

func (a *analyzer) reportLookups() {
	for _, s := range a.samples {
		for _, call := range s.trace.Lookups {
			a.findings = append(a.findings, finding.Finding{
				Code: finding.Lookup, Severity: finding.Warning, File: call.Template,
				Object: finding.Object{Kind: call.Kind, Namespace: call.Namespace, Name: call.Name},
				Message: "The template looks this up in the cluster, and under Argo CD finds nothing. The rules keep values that it " +
					"would generate instead; set anything else that it read from there in the values.",
			})
		}
	}
}

func (a *analyzer) reportAbsentAPIs(c *chart.Chart) {
	// A template may ask for any text, such as a value.
	asked := slices.DeleteFunc(slices.Clone(a.samples[0].trace.AbsentAPIs), func(api string) bool { return !apiPattern.MatchString(api) })
	if len(asked) > 0 {
		a.reportChart(c, finding.AbsentAPI, finding.Info, "The chart asks for "+strings.Join(slices.Compact(slices.Sorted(slices.Values(asked))), ", ")+
			", and was told no. Add those that the cluster has to the API versions, or what the chart renders for them has no rules.")
	}
}

var apiPattern = regexp.MustCompile(`^(?:[a-z0-9.-]+/)?v\d\w*(?:/\w+)?$`)

func (a *analyzer) reportRetyped() {
	for _, place := range a.samples[0].retyped {
		if place.Object.Role() == manifest.Resource {
			a.findings = append(a.findings, finding.Finding{
				Code: finding.AmbiguousValue, Severity: finding.Error, Object: place.Object.Ref(), Field: place.Pointer, File: place.Object.Template,
				Message: "The template prints y, n, yes, no, on or off without quotes. Flux deploys that as text, but Argo CD as true or false. " +
					"Quote it in the template, or put quotes into the value itself.",
			})
		}
	}
}

// changesIn returns where another render differs from the base, apart from what varies anyway.
func (a *analyzer) changesIn(other sample) []*difference {
	variesAnyway := map[place]bool{}
	for _, d := range a.differences {
		variesAnyway[d.place()] = true
	}
	return slices.DeleteFunc(compare([]sample{a.samples[0], other}), func(d *difference) bool { return variesAnyway[d.place()] })
}

// reportVersionSuffix reports the workloads that carry the chart's version where a change matters.
func (a *analyzer) reportVersionSuffix(suffixed sample) {
	for _, d := range a.changesIn(suffixed) {
		template, pointer := d.object.PodTemplate(), d.path.pointer()
		switch {
		case d.object.Role() != manifest.Resource:
		case d.kind == nameVaries:
			a.report(finding.PodsRestart, finding.Error, d.field,
				"The name holds the suffix that Flux adds to the chart's version, so Argo CD will create another object. Fix the name in the values.")
		case template == "":
		case jsontree.Within(pointer, "/spec/selector") || jsontree.Within(pointer, "/spec/volumeClaimTemplates") ||
			d.object.Is("batch", "Job") && jsontree.Within(pointer, template):
			a.report(finding.PodsRestart, finding.Error, d.field,
				"Flux adds a suffix to the chart's version and Argo CD does not, and this field cannot be changed: the first sync will fail. "+
					"Delete the object with --cascade=orphan just before it.")
		case jsontree.Within(pointer, template) && d.object.Kind != "CronJob":
			a.report(finding.PodsRestart, finding.Warning, field{d.object, keyPath(jsontree.Split(template)...)},
				"Flux adds a suffix to the chart's version and Argo CD does not, so the first sync restarts these Pods. Choose its time.")
		}
	}
}

// reportReleaseState reports where an upgrade renders differently from the install that Argo CD always renders.
func (a *analyzer) reportReleaseState(upgrade sample) {
	for _, d := range a.changesIn(upgrade) {
		switch d.kind {
		case nameVaries:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The name follows the revision, which under Argo CD is always 1: a Job will not run again, and a change to it "+
					"fails to sync. Make it a hook, or name it after what it runs.")
		case presenceVaries:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The object is rendered only on install or only on upgrade, and Argo CD always renders an install. "+
					"Check that the release is sound that way, or switch the object in the values.")
		default:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The field differs between install and upgrade, and Argo CD always renders revision 1 of an install. "+
					"If a running release needs the upgrade's value, set it in the values.")
		}
	}
}
