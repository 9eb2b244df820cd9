package inspect

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// PostHooks reports the objects that keep a post hook from running. Argo CD runs one only once all others are Healthy.
func PostHooks(findings *report.List, objects []*manifest.Object) {
	hooks := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !o.IsPostHook() })
	for _, o := range objects {
		if o.Role() != manifest.Resource || len(hooks) == 0 {
			continue
		}
		at := report.Place{Object: o.Ref()}
		for _, hook := range hooks {
			// A hook that also runs before the other objects has done its work by the time that they start.
			if !hook.IsPreHook() && needs(o, hook) {
				findings.Hold(finding.HookWaits, at,
					"Its Pods need %s, a post hook, which Argo CD makes only once they are Healthy. "+
						"The first sync would never end. Make that object no hook, or a pre hook.", hook.Ref())
			}
		}
		if o.Kind == "Ingress" {
			findings.Warn(finding.HookWaits, at,
				"The chart has a post hook, which Argo CD runs only once this Ingress has an address in its status. "+
					"Helm does not wait for that. If the ingress controller publishes none, no sync ends.")
		}
	}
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
	spec, needed := workload.PodSpec(), false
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
