package analysis

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// This file compares what Argo CD will render with what a running release may have been rendered as.

// compareWithUpgrade reports where an upgrade differs from the install that Argo CD always renders.
// It returns an error only if the context has ended.
func (r *reporter) compareWithUpgrade(ctx context.Context, s *sampler.Sampler, wholeChart report.Place) error {
	upgrade, err := takeSample(ctx, s, render.Variant{Upgrade: true})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		r.findings.Warn(finding.ReleaseState, wholeChart,
			"The chart does not render as an upgrade without a cluster, so what an upgrade changes is unknown. "+
				"Argo CD always renders a first install: review the diff before the first sync.")
	default:
		for _, d := range r.changesIn(upgrade) {
			r.reportUpgradeChange(d)
		}
	}
	return nil
}

func (r *reporter) reportUpgradeChange(d *difference) {
	switch d.kind {
	case nameVaries:
		r.findings.Warn(finding.ReleaseState, d.place(),
			"The name follows the revision, which under Argo CD is always 1: a Job will not run again, "+
				"and a change to it fails to sync. Make it a hook, or name it after what it runs.")
	case presenceVaries:
		r.findings.Warn(finding.ReleaseState, d.place(),
			"The object is rendered only on install or only on upgrade, and Argo CD always renders an install. "+
				"Check that the release is sound that way, or switch the object in the values.")
	default:
		r.findings.Warn(finding.ReleaseState, d.place(),
			"The field differs between install and upgrade, and Argo CD always renders revision 1 of an install. "+
				"If a running release needs the upgrade's value, set it in the values.")
	}
}

// compareWithSuffixedVersion reports the objects that carry the chart's version in a place where a change matters.
func (r *reporter) compareWithSuffixedVersion(ctx context.Context, s *sampler.Sampler) {
	suffixed, err := takeSample(ctx, s, render.Variant{Suffixed: true})
	if err != nil {
		return // A chart that does not render with the suffix was never deployed with one.
	}
	for _, d := range r.changesIn(suffixed) {
		if d.object.Role() == manifest.Resource {
			r.reportSuffixChange(d)
		}
	}
}

func (r *reporter) reportSuffixChange(d *difference) {
	if d.kind == nameVaries {
		r.findings.Fail(finding.PodsRestart, d.place(),
			"The name holds the suffix that Flux adds to the chart's version, so Argo CD will create another object. "+
				"Fix the name in the values.")
		return
	}
	template := d.object.PodTemplate()
	if template == "" {
		return
	}
	pointer := d.path.pointer()
	inTemplate := jsontree.Within(pointer, template)
	isImmutable := jsontree.Within(pointer, "/spec/selector") ||
		jsontree.Within(pointer, "/spec/volumeClaimTemplates") ||
		(inTemplate && d.object.Is("batch", "Job"))
	switch {
	case isImmutable:
		r.findings.Fail(finding.PodsRestart, d.place(),
			"Flux adds a suffix to the chart's version and Argo CD does not, and this field cannot be changed: "+
				"the first sync will fail. Delete the object with --cascade=orphan just before it.")
	case inTemplate && d.object.Kind != "CronJob":
		r.findings.Warn(finding.PodsRestart, d.place().At(template),
			"Flux adds a suffix to the chart's version and Argo CD does not, "+
				"so the first sync restarts these Pods. Choose its time.")
	}
}

// changesIn returns where another render differs from the base, apart from what varies anyway.
func (e *evidence) changesIn(other sample) []*difference {
	variesAnyway := map[fieldKey]bool{}
	for _, d := range e.differences {
		variesAnyway[d.key()] = true
	}
	changes := compare([]sample{*e.base(), other})
	return slices.DeleteFunc(changes, func(d *difference) bool { return variesAnyway[d.key()] })
}
