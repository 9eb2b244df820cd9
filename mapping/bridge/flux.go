package bridge

import (
	"slices"

	"github.com/argobridge/argobridge/internal/chart/contrast"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// compareWithFlux reports why Argo CD would not deploy what Flux does, although chart and values are the same.
func compareWithFlux(release *mapping.Release, source *reposerver.Source) []finding.Finding {
	at, result := placeOf(release), source.Result
	var overrides report.List
	if source.IsOverridden {
		overrides.Hold(finding.ManifestDiffers, at,
			"The chart's directory has an .argocd-source file, which changes the values for Argo CD and not for Flux. Remove it.")
	}
	return slices.Concat(
		overrides, helmFindings(&result.Helms, source.Chart.Helm, at), suffixFindings(&result.VendorSuffix, at),
		lookupFindings(&result.Lookups, at),
	)
}

// helmFindings only warns, since Flux may well have the same Helm as Argo CD.
func helmFindings(result *contrast.Result, helm render.Helm, at report.Place) report.List {
	const advice = "Argo CD will use %s, and Flux has Helm 4 from 2.8. Compare with what runs before you sync."
	var findings report.List
	if result.FirstFails != nil || result.SecondFails != nil {
		findings.Warn(finding.HelmDiffers, at, "Only one of Helm 3 and Helm 4 renders the chart. "+advice, helm)
	}
	for _, place := range placesNotKept(result) {
		findings.Warn(finding.HelmDiffers, place, "Helm 3 and Helm 4 render this differently. "+advice, helm)
	}
	return findings
}

func suffixFindings(result *contrast.Result, at report.Place) report.List {
	const cause = "Flux shows the chart the whole Kubernetes version, and Argo CD cuts off an ending such as -gke.1. "
	var findings report.List
	if result.SecondFails != nil {
		findings.Warn(finding.VendorSuffix, at, cause+"The chart does not render with that ending, so Flux may not have deployed it.")
	}
	for _, place := range placesNotKept(result) {
		findings.Hold(finding.VendorSuffix, place, cause+"A sync would therefore change this. Set it in the values, or accept the change.")
	}
	return findings
}

func lookupFindings(result *contrast.Result, at report.Place) report.List {
	var findings report.List
	if result.SecondFails != nil {
		at.File = result.SecondFails.Place
		findings.Hold(finding.Lookup, at,
			"The chart does not render with the objects that it looks up, so what they change is not known. "+
				"If one is encrypted, give it decrypted.")
	}
	for _, place := range placesNotKept(result) {
		findings.Hold(finding.Lookup, place,
			"This depends on an object that the chart looks up. Argo CD finds none, so a sync would change it, "+
				"and no rule keeps it. Set it in the values.")
	}
	return findings
}

// placesNotKept leaves out the generated values, each of which has a rule or a finding of its own.
func placesNotKept(result *contrast.Result) []report.Place {
	var places []report.Place
	for _, d := range result.Differences {
		if d.Change != contrast.Changed || !d.Generated {
			places = append(places, report.Place{Object: d.Object.Ref(), Field: d.Field, File: d.Template})
		}
	}
	return places
}
