package analysis

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// clusterDrift reports and returns the fields that the renders agree on, but that the cluster will change.
func (a *analyzer) clusterDrift() []field {
	var resources []*manifest.Object
	for _, o := range a.base().objects {
		if o.Role() == manifest.Resource && o.Name != "" {
			resources = append(resources, o)
		}
	}
	var drifting []field
	ignore := func(fields []field, why string) {
		for _, f := range fields {
			if !a.variesAlready(f) {
				a.findings.Inform(finding.ClusterDrift, f.place(), "%s, so the field is ignored.", why)
				drifting = append(drifting, f)
			}
		}
	}
	for _, o := range resources {
		ignore(scaledReplicas(o, resources), "An autoscaler sets the replicas")
		ignore(injectedBundles(o), "A controller fills in the CA bundle")
		ignore(aggregatedRules(o), "Kubernetes fills in the rules of an aggregated ClusterRole")
		ignore(claimTemplateTypes(o), "The API server adds it to a claim template")
		ignore(defaultDivisors(o), "The API server adds a divisor of 0")
		ignore(droppedDefaults(o), "The API server drops this default")
	}
	for _, f := range drifting {
		if f.path.hasKey("volumeClaimTemplates") && f.path.hasKey("kind") {
			a.reportFrozenList(f, finding.Info, "Kubernetes refuses a change to claim templates anyway.")
		}
	}
	return drifting
}

// variesAlready reports whether the renders disagree on the field, or on the name of its object.
// The diff has then decided whether it gets a rule.
func (a *analyzer) variesAlready(f field) bool {
	return slices.ContainsFunc(a.differences, func(d *difference) bool {
		return d.object == f.object && (d.kind == nameVaries || d.path.pointer() == f.path.pointer())
	})
}

// ifSet returns the field if the object has it. One that the manifest omits needs no rule: Argo CD leaves it alone.
func ifSet(object *manifest.Object, p path) []field {
	if !p.isSetIn(object) {
		return nil
	}
	return []field{{object, p}}
}

// scaledReplicas returns the replicas of the object that scaler scales, if it is an autoscaler.
func scaledReplicas(scaler *manifest.Object, objects []*manifest.Object) []field {
	if !scaler.Is("autoscaling", "HorizontalPodAutoscaler") && !scaler.Is("keda.sh", "ScaledObject") {
		return nil
	}
	target := jsontree.Get[map[string]any](scaler.Content, "spec", "scaleTargetRef")
	name := jsontree.Get[string](target, "name")
	kind := cmp.Or(jsontree.Get[string](target, "kind"), "Deployment")
	group, _, hasGroup := strings.Cut(jsontree.Get[string](target, "apiVersion"), "/")
	// Old charts still name the group "extensions", which the workloads have left.
	anyGroup := !hasGroup || group == "extensions"
	for _, o := range objects {
		sameKind := o.Kind == kind && (anyGroup || o.Group == group)
		if sameKind && o.Name == name && o.Namespace == scaler.Namespace {
			return ifSet(o, keyPath("spec", "replicas"))
		}
	}
	return nil
}

// aggregatedRules returns the rules of a ClusterRole that Kubernetes fills from other roles.
func aggregatedRules(o *manifest.Object) []field {
	if !o.Is("rbac.authorization.k8s.io", "ClusterRole") || o.Content["aggregationRule"] == nil {
		return nil
	}
	return ifSet(o, keyPath("rules"))
}

// injectorAnnotations ask a controller to write a CA bundle into the object.
var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// injectedBundles returns the CA bundles that a controller will replace: all of
// them if the object asks for that, and otherwise those that hold a placeholder.
func injectedBundles(o *manifest.Object) []field {
	var bundles []field
	switch {
	case o.Is("apiregistration.k8s.io", "APIService"):
		bundles = ifSet(o, keyPath("spec", "caBundle"))
	case o.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		bundles = ifSet(o, keyPath("spec", "conversion", "webhook", "clientConfig", "caBundle"))
	case o.Group == "admissionregistration.k8s.io":
		for _, webhook := range elementsOf(o, keyPath("webhooks"), "name") {
			bundles = append(bundles, ifSet(o, webhook.withKey("clientConfig").withKey("caBundle"))...)
		}
	}
	if slices.ContainsFunc(injectorAnnotations, func(name string) bool { return o.Annotation(name) != "" }) {
		return bundles
	}
	return slices.DeleteFunc(bundles, func(f field) bool {
		bundle, _ := f.path.valueIn(o).(string)
		return !isPlaceholder(bundle)
	})
}

// isPlaceholder reports whether a CA bundle is blank or one short word, such as "not-ca-cert".
func isPlaceholder(bundle string) bool {
	const longest = 32
	data, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && len(data) <= longest && len(strings.Fields(string(data))) <= 1
}

// claimTemplateTypes returns the apiVersion and kind that a StatefulSet's claim templates omit.
func claimTemplateTypes(o *manifest.Object) []field {
	if !o.Is("apps", "StatefulSet") {
		return nil
	}
	var fields []field
	for _, claim := range elementsOf(o, keyPath("spec", "volumeClaimTemplates"), "metadata.name") {
		for _, p := range []path{claim.withKey("apiVersion"), claim.withKey("kind")} {
			if !p.isSetIn(o) {
				fields = append(fields, field{o, p})
			}
		}
	}
	return fields
}

// defaultDivisors finds the resourceFieldRefs in env that omit their divisor. Server-side
// apply compares such a reference as a whole, and so misses what the API server has added.
func defaultDivisors(o *manifest.Object) []field {
	template := o.PodTemplate()
	if template == "" || !o.KnownNamespaced() {
		return nil
	}
	var fields []field
	for _, list := range []string{"/spec/initContainers", "/spec/containers"} {
		for _, container := range elementsOf(o, keyPath(jsontree.Split(template+list)...), "name") {
			for _, variable := range elementsOf(o, container.withKey("env"), "name") {
				ref := variable.withKey("valueFrom").withKey("resourceFieldRef")
				if ref.isSetIn(o) && !ref.withKey("divisor").isSetIn(o) {
					fields = append(fields, field{o, ref.withKeyWhile("divisor", "0")})
				}
			}
		}
	}
	return fields
}

// droppedDefaults finds the fields of a CRD that spell out their default, which the API
// server does not store. No live object has them, so these rules freeze no list.
func droppedDefaults(o *manifest.Object) []field {
	if !o.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		return nil
	}
	var fields []field
	addIfDefault := func(parent path, key string, defaultValue any) {
		p := parent.withKeyWhile(key, defaultValue)
		if p.valueIn(o) == defaultValue {
			fields = append(fields, field{o, p})
		}
	}
	addIfDefault(keyPath("spec"), "preserveUnknownFields", false)
	for _, version := range elementsOf(o, keyPath("spec", "versions"), "name") {
		addIfDefault(version, "deprecated", false)
		for _, column := range elementsOf(o, version.withKey("additionalPrinterColumns"), "name") {
			addIfDefault(column, "priority", int64(0))
		}
	}
	return fields
}

// elementsOf returns the path of each element of a list, selected by the named field where that is unique.
func elementsOf(o *manifest.Object, list path, nameField string) []path {
	items, _ := list.valueIn(o).([]any)
	if len(items) == 0 {
		return nil
	}
	merged := mergeKey(o, list) != ""
	paths := make([]path, len(items))
	for i := range items {
		condition := uniqueCondition([][]any{items}, i, byField(nameField))
		paths[i] = list.withElement(element{index: i, condition: condition, merged: merged})
	}
	return paths
}
