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

// clusterDrift returns the fields that renders agree on but the cluster will change.
func (a *analyzer) clusterDrift() []field {
	resources := slices.DeleteFunc(slices.Clone(a.samples[0].objects), func(o *manifest.Object) bool {
		return o.Role() != manifest.Resource || o.Name == ""
	})
	var fields []field
	add := func(found []field, why string) {
		for _, f := range found {
			if !a.varies(f) {
				a.report(finding.ClusterDrift, finding.Info, f, "%s, so the field is ignored.", why)
				fields = append(fields, f)
			}
		}
	}
	for _, o := range resources {
		add(scaledReplicas(o, resources), "An autoscaler sets the replicas")
		add(injectedBundles(o), "A controller fills in the CA bundle")
		add(aggregatedRules(o), "Kubernetes fills in the rules of an aggregated ClusterRole")
		add(claimTemplateTypes(o), "The API server adds it to a claim template")
		add(defaultDivisors(o), "The API server adds a divisor of 0")
		add(droppedZeros(o), "The API server drops this default")
	}
	for _, f := range fields {
		if f.path.hasKey("volumeClaimTemplates") && f.path.hasKey("kind") {
			a.reportFrozenList(f, finding.Info, "Kubernetes refuses a change to claim templates anyway.")
		}
	}
	return fields
}

// varies reports whether the diff has already decided on the field, or on its object.
func (a *analyzer) varies(f field) bool {
	return slices.ContainsFunc(a.differences, func(d *difference) bool {
		return d.object == f.object && (d.kind == nameVaries || d.path.pointer() == f.path.pointer())
	})
}

// ifSet returns the field if the object has it. Argo CD leaves a field alone that the manifest omits.
func ifSet(object *manifest.Object, p path) []field {
	if _, set := jsontree.Lookup(object.Content, jsontree.Split(p.pointer())...); !set {
		return nil
	}
	return []field{{object, p}}
}

func scaledReplicas(scaler *manifest.Object, objects []*manifest.Object) []field {
	if !scaler.Is("autoscaling", "HorizontalPodAutoscaler") && !scaler.Is("keda.sh", "ScaledObject") {
		return nil
	}
	ref := func(key string) string { return jsontree.Get[string](scaler.Content, "spec", "scaleTargetRef", key) }
	group, _, hasGroup := strings.Cut(ref("apiVersion"), "/")
	for _, o := range objects {
		if o.Name == ref("name") && o.Namespace == scaler.Namespace && o.Kind == cmp.Or(ref("kind"), "Deployment") &&
			(!hasGroup || o.Group == group || group == "extensions") {
			return ifSet(o, keyPath("spec", "replicas"))
		}
	}
	return nil
}

func aggregatedRules(o *manifest.Object) []field {
	if !o.Is("rbac.authorization.k8s.io", "ClusterRole") || o.Content["aggregationRule"] == nil {
		return nil
	}
	return ifSet(o, keyPath("rules"))
}

var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret", "cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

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
		return !isPlaceholder(jsontree.Get[string](o.Content, jsontree.Split(f.path.pointer())...))
	})
}

// isPlaceholder reports whether a CA bundle is blank or one short word, such as "not-ca-cert".
func isPlaceholder(bundle string) bool {
	const longest = 32
	data, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && len(data) <= longest && len(strings.Fields(string(data))) <= 1
}

func claimTemplateTypes(o *manifest.Object) []field {
	if !o.Is("apps", "StatefulSet") {
		return nil
	}
	var fields []field
	for _, claim := range elementsOf(o, keyPath("spec", "volumeClaimTemplates"), "metadata.name") {
		for _, key := range []string{"apiVersion", "kind"} {
			if ifSet(o, claim.withKey(key)) == nil {
				fields = append(fields, field{o, claim.withKey(key)})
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
				if ifSet(o, ref) != nil && ifSet(o, ref.withKey("divisor")) == nil {
					fields = append(fields, field{o, ref.withValue("divisor", "0")})
				}
			}
		}
	}
	return fields
}

// droppedZeros finds a CRD's fields that spell out their default. No live
// object has them, so these rules freeze no list.
func droppedZeros(o *manifest.Object) []field {
	if !o.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		return nil
	}
	candidates := []path{keyPath("spec").withValue("preserveUnknownFields", false)}
	for _, version := range elementsOf(o, keyPath("spec", "versions"), "name") {
		candidates = append(candidates, version.withValue("deprecated", false))
		for _, column := range elementsOf(o, version.withKey("additionalPrinterColumns"), "name") {
			candidates = append(candidates, column.withValue("priority", int64(0)))
		}
	}
	var fields []field
	for _, p := range candidates {
		if jsontree.Get[any](o.Content, jsontree.Split(p.pointer())...) == p[len(p)-1].only {
			fields = append(fields, field{o, p})
		}
	}
	return fields
}

// elementsOf returns the path of each element of a list, selected by the named field where that is unique.
func elementsOf(o *manifest.Object, list path, name string) []path {
	items := jsontree.Get[[]any](o.Content, jsontree.Split(list.pointer())...)
	paths := make([]path, len(items))
	merged := len(items) > 0 && mergeKey(o, list) != ""
	for i := range items {
		paths[i] = list.withElement(element{
			index: i, condition: uniqueCondition([][]any{items}, i, byField(name)), merged: merged,
		})
	}
	return paths
}
