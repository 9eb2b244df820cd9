package helmrelease

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Argo CD runs a post hook only once every other object is Healthy. Helm never waits
// for an Ingress, and with disableWait for nothing. This file reports where that matters.

func (p *Projection) inspectPostHooks(objects []*manifest.Object) {
	// A hook that also runs before the other objects has done its work by the time that they start.
	isOnlyPostHook := func(o *manifest.Object) bool { return o.IsPostHook() && !o.IsPreHook() }
	for _, o := range objects {
		if o.Role() != manifest.Resource {
			continue
		}
		for _, hook := range objects {
			if isOnlyPostHook(hook) && needs(o, hook) {
				p.Findings.Hold(finding.HookWaits, report.Place{Object: o.Ref()},
					"Its Pods need %s, a post hook, which Argo CD makes only once they are Healthy. "+
						"The first sync would never end. Make that object no hook, or a pre hook.", hook.Ref())
			}
		}
		if slices.ContainsFunc(objects, (*manifest.Object).IsPostHook) {
			p.reportSlowToBeHealthy(o, objects)
		}
	}
}

func (p *Projection) reportSlowToBeHealthy(o *manifest.Object, objects []*manifest.Object) {
	at := report.Place{Object: o.Ref()}
	install, upgrade := p.actions()
	fluxWaits := !install.DisableWait && !upgrade.DisableWait
	isPostJob := func(hook *manifest.Object) bool {
		return hook.IsPostHook() && !hook.IsPreHook() && podSpec(hook) != nil
	}
	runsPodsBeforeJob := podSpec(o) != nil && o.Kind != "CronJob" && slices.ContainsFunc(objects, isPostJob)
	switch {
	case o.Kind == "Ingress":
		p.Findings.Warn(finding.HookWaits, at,
			"The chart has a post hook, which Argo CD runs only once this Ingress has an address in its status. "+
				"Helm does not wait for that. If the ingress controller publishes none, no sync ends.")
	case fluxWaits || !runsPodsBeforeJob:
	case waitsAtStart(o):
		p.Findings.Hold(finding.HookWaits, at,
			"Its Pods wait for something at their start, and Flux runs the chart's post hook without waiting for them. "+
				"Argo CD runs it only once they are Healthy, so a sync may never end. "+
				"Make the hook an ordinary Job, or give it the annotation argocd.argoproj.io/hook: Sync.")
	default:
		p.Findings.Warn(finding.HookWaits, at,
			"Flux runs the chart's post hook without waiting for these Pods, but Argo CD only once they are Healthy. "+
				"If they need its work, no sync ends: then give it the annotation argocd.argoproj.io/hook: Sync.")
	}
}

// podSpec returns the spec of the Pods that an object runs, or nil.
func podSpec(o *manifest.Object) map[string]any {
	if o.PodTemplate() == "" && !o.Is("", "Pod") {
		return nil
	}
	return jsontree.Get[map[string]any](o.Content, jsontree.Split(o.PodTemplate()+"/spec")...)
}

// waitsAtStart guesses from the names of the init containers whether the Pods wait for something.
func waitsAtStart(o *manifest.Object) bool {
	return slices.ContainsFunc(jsontree.Get[[]any](podSpec(o), "initContainers"), func(container any) bool {
		return strings.Contains(jsontree.Get[string](container, "name"), "wait")
	})
}

// references are the ends of the paths by which a Pod's spec names an object of each kind.
var references = map[string][]string{
	"ConfigMap":             {"/configMap/name", "/configMapRef/name", "/configMapKeyRef/name"},
	"PersistentVolumeClaim": {"/persistentVolumeClaim/claimName"},
	"Secret":                {"/secret/name", "/secret/secretName", "/secretRef/name", "/secretKeyRef/name"},
	"ServiceAccount":        {"/serviceAccountName"},
}

// needs reports whether a workload's Pods cannot start without another object.
func needs(workload, other *manifest.Object) bool {
	if other.Group != "" || other.Namespace != workload.Namespace || workload.Kind == "CronJob" {
		return false
	}
	spec, needed := podSpec(workload), false
	jsontree.Walk(spec, "", func(pointer string, value any) {
		isReference := func(end string) bool { return strings.HasSuffix(pointer, end) }
		if value != other.Name || !slices.ContainsFunc(references[other.Kind], isReference) {
			return
		}
		keys := jsontree.Split(pointer)
		reference := jsontree.Get[map[string]any](spec, keys[:len(keys)-1]...)
		needed = needed || reference["optional"] != true
	})
	return needed
}
