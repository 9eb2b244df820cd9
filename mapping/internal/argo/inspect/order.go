package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/syncwaves"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// step is when a sync first makes an object: its phase, and its wave in that. Each step waits until the one before is Healthy.
type step [2]int

func stepOf(o *manifest.Object) step {
	phase := 0
	if o.IsPreHook() {
		phase = -1
	} else if o.IsPostHook() {
		phase = 1
	}
	return step{phase, syncwaves.Wave(&unstructured.Unstructured{Object: o.Content})}
}

func (s step) isBefore(other step) bool { return slices.Compare(s[:], other[:]) < 0 }

// MadeLater reports the objects that need another, or a kind, which only a later step of the sync makes. The first sync then never ends.
// If the objects are live already, only a post hook can be missing, since Argo CD deletes it before it makes it anew.
func MadeLater(findings *report.List, application *argov1.Application, objects []*manifest.Object, areLive bool) {
	byKey, makers := map[manifest.Key]*manifest.Object{}, map[schema.GroupKind]*manifest.Object{}
	for _, o := range objects {
		if o.Role() == manifest.IdleHook {
			continue
		}
		// A chart may have an object both as a hook and as itself.
		if other := byKey[o.Key]; other == nil || stepOf(o).isBefore(stepOf(other)) {
			byKey[o.Key] = o
		}
		for _, kind := range kindsMadeBy(o) {
			makers[kind] = o
		}
	}
	for _, o := range objects {
		if o.Role() == manifest.IdleHook {
			continue
		}
		for _, key := range needsOf(o) {
			if needed := byKey[key]; needed != nil && stepOf(o).isBefore(stepOf(needed)) && (!areLive || needed.IsPostHook()) {
				reportNeeded(findings, o, needed)
			}
		}
		if maker := makers[o.GVK().GroupKind()]; maker != nil && !areLive {
			reportKind(findings, application, o, maker)
		}
	}
}

func reportNeeded(findings *report.List, o, needed *manifest.Object) {
	switch at := (report.Place{Object: o.Ref(), File: o.Template}); {
	case needed.IsPostHook():
		findings.Hold(finding.HookWaits, at,
			"Its Pods need %s, a post hook, which Argo CD makes only once they are Healthy. "+
				"The first sync would never end. Make that object no hook, or a pre hook.", needed.Ref())
	case o.Role() == manifest.SyncHook:
		findings.Hold(finding.HookWaits, at,
			"The hook needs %s, which Argo CD makes only after it, and it runs at the first sync too. Where that object does not exist yet, "+
				"the sync never ends. Create it beforehand, or sync once without hooks: argocd app sync NAME --strategy apply.", needed.Ref())
	default:
		findings.Hold(finding.MadeLater, at,
			"Its Pods need %s, which is in a later wave. That starts only once they are Healthy, so the first sync would never end. "+
				"Give that object an earlier sync-wave.", needed.Ref())
	}
}

func reportKind(findings *report.List, application *argov1.Application, o, maker *manifest.Object) {
	const skip = "SkipDryRunOnMissingResource=true"
	switch at := (report.Place{Object: o.Ref(), File: o.Template}); {
	case stepOf(o).isBefore(stepOf(maker)):
		findings.Hold(finding.MadeLater, at,
			"Its kind comes from %s, which is in a later phase or wave, so the first sync fails. Give this object the later one.", maker.Ref())
	case !maker.IsCRD() && !o.HasSyncOption(skip) && !argocd.HasOption(application, skip):
		findings.Hold(finding.MadeLater, at,
			"A controller makes its kind from %s. Until then Argo CD's dry run fails, and nothing at all is applied. Add the sync option %s.",
			maker.Ref(), skip)
	}
}

// kindsMadeBy returns the kind that a CRD defines, or those whose CRDs a controller makes from an object.
func kindsMadeBy(o *manifest.Object) []schema.GroupKind {
	text := func(keys ...string) string { return jsontree.Get[string](o.Content["spec"], keys...) }
	switch {
	case o.IsCRD(), o.Is("apiextensions.crossplane.io", "CompositeResourceDefinition"):
		return []schema.GroupKind{{Group: text("group"), Kind: text("names", "kind")}, {Group: text("group"), Kind: text("claimNames", "kind")}}
	case o.Is("templates.gatekeeper.sh", "ConstraintTemplate"):
		return []schema.GroupKind{{Group: "constraints.gatekeeper.sh", Kind: text("crd", "spec", "names", "kind")}}
	case o.Is("kro.run", "ResourceGraphDefinition"):
		return []schema.GroupKind{{Group: cmp.Or(text("schema", "group"), "kro.run"), Kind: text("schema", "kind")}}
	}
	return nil
}

// references are the ends of the paths by which a Pod's spec names an object of each kind.
var references = map[string][]string{
	"ConfigMap":             {"/configMap/name", "/configMapRef/name", "/configMapKeyRef/name"},
	"PersistentVolumeClaim": {"/persistentVolumeClaim/claimName"},
	"Secret":                {"/secret/name", "/secret/secretName", "/secretRef/name", "/secretKeyRef/name"},
	"ServiceAccount":        {"/serviceAccountName"},
}

// needsOf returns the objects without which a workload's Pods cannot start.
func needsOf(workload *manifest.Object) (needed []manifest.Key) {
	if workload.Kind == "CronJob" {
		return nil
	}
	spec := workload.PodSpec()
	jsontree.Walk(spec, "", func(pointer string, value any) {
		for kind, ends := range references {
			if !slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(pointer, end) }) {
				continue
			}
			keys := jsontree.Split(pointer)
			if jsontree.Get[map[string]any](spec, keys[:len(keys)-1]...)["optional"] != true {
				needed = append(needed, manifest.Key{Kind: kind, Namespace: workload.Namespace, Name: jsontree.Get[string](value)})
			}
		}
	})
	return needed
}
