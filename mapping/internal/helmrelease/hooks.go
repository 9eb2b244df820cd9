package helmrelease

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Argo CD runs a post hook only once every other object is Healthy. With disableWait,
// Helm waits for nothing. This file reports where that matters.

func (s *syncSettings) inspectPostHooks(objects []*manifest.Object) {
	inspect.PostHooks(&s.Findings, objects)
	inspect.MadeLater(&s.Findings, s.Application, objects, s.status.Running != nil || s.settings.Sync == policy.SyncAdopt)
	for _, o := range objects {
		if o.Role() == manifest.Resource {
			s.reportSlowToBeHealthy(o, objects)
		}
	}
}

func (s *syncSettings) reportSlowToBeHealthy(o *manifest.Object, objects []*manifest.Object) {
	at := report.Place{Object: o.Ref()}
	install, upgrade := s.actions()
	fluxWaits := !install.DisableWait && !upgrade.DisableWait
	isPostJob := func(hook *manifest.Object) bool {
		return hook.IsPostHook() && !hook.IsPreHook() && hook.PodSpec() != nil
	}
	runsPodsBeforeJob := o.PodSpec() != nil && o.Kind != "CronJob" && slices.ContainsFunc(objects, isPostJob)
	switch {
	case fluxWaits || !runsPodsBeforeJob:
	case waitsAtStart(o):
		s.Findings.Hold(finding.HookWaits, at,
			"Its Pods wait for something at their start, and Flux runs the chart's post hook without waiting for them. "+
				"Argo CD runs it only once they are Healthy, so a sync may never end. "+
				"Make the hook an ordinary Job, or give it the annotation argocd.argoproj.io/hook: Sync.")
	default:
		s.Findings.Warn(finding.HookWaits, at,
			"Flux runs the chart's post hook without waiting for these Pods, but Argo CD only once they are Healthy. "+
				"If they need its work, no sync ends: then give it the annotation argocd.argoproj.io/hook: Sync.")
	}
}

// waitsAtStart guesses from the names of the init containers whether the Pods wait for something.
func waitsAtStart(o *manifest.Object) bool {
	return slices.ContainsFunc(jsontree.Get[[]any](o.PodSpec(), "initContainers"), func(container any) bool {
		return strings.Contains(jsontree.Get[string](container, "name"), "wait")
	})
}
