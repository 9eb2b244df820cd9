package analysis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// controllerChange is something that code in the cluster does to an object, and that no type or schema tells of.
type controllerChange struct {
	why string
	// byAPIServer is set if the code is the API server's own, so that a dry run shows what it does.
	byAPIServer bool
	// fields returns the fields that change. They may be in another object than o, which then causes the change.
	fields func(e *evidence, o *manifest.Object) []field
}

// controllerChanges is the only list of special cases. Each row names a public source.
var controllerChanges = []controllerChange{
	// https://github.com/argoproj/argo-cd/issues/5105
	{why: "An autoscaler sets the replicas", fields: (*evidence).scaledReplicas},
	// https://github.com/actions/actions-runner-controller/issues/614, https://github.com/metallb/metallb/issues/2571
	{why: "A controller fills in the CA bundle", fields: (*evidence).injectedBundles},
	// https://github.com/emberstack/kubernetes-reflector/issues/378
	{why: "A controller fills in this blank key", fields: (*evidence).blankKeys},
	// https://github.com/argoproj/argo-cd/issues/2382
	{why: "Kubernetes fills in the rules of an aggregated ClusterRole", fields: (*evidence).aggregatedRules},
	// https://github.com/istio/istio/issues/44285
	{why: "Istio switches the policy to Fail once it is ready", fields: (*evidence).istioFailurePolicies},
	// https://github.com/cloudnative-pg/charts/issues/426
	{why: "The operator drops an empty list", fields: (*evidence).droppedEmptyLists},
	// The comments on ServiceSpec and PersistentVolumeClaimSpec in k8s.io/api/core/v1
	{why: "The cluster assigns a value in place of this blank", byAPIServer: true, fields: (*evidence).assignedBlanks},
}

// scaledReplicas returns the replicas of the object that scaler scales, if it is an autoscaler.
func (e *evidence) scaledReplicas(scaler *manifest.Object) []field {
	if !scaler.Is("autoscaling", "HorizontalPodAutoscaler") && !scaler.Is("keda.sh", "ScaledObject") {
		return nil
	}
	target := jsontree.Get[map[string]any](scaler.Content, "spec", "scaleTargetRef")
	name := jsontree.Get[string](target, "name")
	kind := cmp.Or(jsontree.Get[string](target, "kind"), "Deployment")
	group, _, hasGroup := strings.Cut(jsontree.Get[string](target, "apiVersion"), "/")
	// Old charts still name the group "extensions", which the workloads have left.
	anyGroup := !hasGroup || group == "extensions"
	for _, o := range e.resources() {
		sameKind := o.Kind == kind && (anyGroup || o.Group == group)
		if sameKind && o.Name == name && o.Namespace == scaler.Namespace {
			return ifSet(o, keyPath("spec", "replicas"))
		}
	}
	return nil
}

// certificateKey matches the names under which a Secret holds a certificate or its key.
var certificateKey = regexp.MustCompile(`\.(?:crt|key|pem)$`)

// blankKeys returns the keys of a Secret that is only there to be filled: all its values are
// blank, and they are for certificates or for a mirror. Any other blank may be meant as it is.
func (e *evidence) blankKeys(o *manifest.Object) []field {
	if !o.Is("", "Secret") {
		return nil
	}
	isMirror := o.Annotation("reflector.v1.k8s.emberstack.com/reflects") != ""
	if isMirror && isBlank(o.Content["data"]) {
		return ifSet(o, keyPath("data"))
	}
	var fields []field
	for _, section := range []string{"data", "stringData"} {
		entries := jsontree.Get[map[string]any](o.Content, section)
		for _, key := range jsontree.Keys(entries) {
			if !isBlank(entries[key]) {
				return nil
			}
			if isMirror || certificateKey.MatchString(key) {
				fields = append(fields, field{o, keyPath(section, key)})
			}
		}
	}
	return fields
}

// aggregatedRules returns the rules of a ClusterRole that Kubernetes fills from other roles.
func (e *evidence) aggregatedRules(o *manifest.Object) []field {
	if !o.Is("rbac.authorization.k8s.io", "ClusterRole") || o.Content["aggregationRule"] == nil {
		return nil
	}
	return ifSet(o, keyPath("rules"))
}

// istioFailurePolicies returns the policies of Istio's validating webhooks, which are installed failing open.
func (e *evidence) istioFailurePolicies(o *manifest.Object) []field {
	if !o.Is("admissionregistration.k8s.io", "ValidatingWebhookConfiguration") {
		return nil
	}
	var fields []field
	for _, webhook := range elementsOf(o, keyPath("webhooks")) {
		name, policy := field{o, webhook.withKey("name")}, field{o, webhook.withKey("failurePolicy")}
		if strings.HasSuffix(name.text(), "validation.istio.io") && policy.text() == "Ignore" {
			fields = append(fields, policy)
		}
	}
	return fields
}

// droppedEmptyLists returns the empty lists in an object that CloudNativePG writes back without them.
// For other kinds an empty list may mean something else than none, and a rule would keep a sync from writing it.
func (e *evidence) droppedEmptyLists(o *manifest.Object) []field {
	if o.Group != "postgresql.cnpg.io" {
		return nil
	}
	var fields []field
	eachEntry(o.Content["spec"], "/spec", func(pointer string, value any) {
		if list, isList := value.([]any); isList && len(list) == 0 {
			fields = append(fields, field{o, pathTo(o, pointer).while(list)})
		}
	})
	return fields
}

// claimTemplateTypes returns the apiVersion and kind that a StatefulSet's claim templates omit.
// See https://github.com/argoproj/argo-cd/issues/11143.
func (e *evidence) claimTemplateTypes(o *manifest.Object) []field {
	if !o.Is("apps", "StatefulSet") {
		return nil
	}
	var fields []field
	for _, claim := range elementsOf(o, keyPath("spec", "volumeClaimTemplates")) {
		for _, p := range []path{claim.withKey("apiVersion"), claim.withKey("kind")} {
			if !p.isSetIn(o) {
				fields = append(fields, field{o, p})
			}
		}
	}
	return fields
}

// assignedBlanks returns the blanks that ask the cluster to choose, such as an address, a port or a volume.
// Argo CD knows Kubernetes' fixed defaults, but not these, and takes the blank for a wish to remove the value.
func (e *evidence) assignedBlanks(o *manifest.Object) []field {
	spec := keyPath("spec")
	var assigned []path
	switch {
	case o.Is("", "Service"):
		assigned = mapSlice([]string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"}, spec.withKey)
		serviceType := jsontree.Get[string](o.Content, "spec", "type")
		if serviceType == "NodePort" || serviceType == "LoadBalancer" {
			assigned = append(assigned, spec.withKey("healthCheckNodePort"))
			for _, port := range elementsOf(o, spec.withKey("ports")) {
				assigned = append(assigned, port.withKey("nodePort"))
			}
		}
	case o.Is("", "PersistentVolumeClaim"):
		assigned = []path{spec.withKey("volumeName")}
		// An empty class asks for no class, and only null for the default one.
		if class := spec.withKey("storageClassName"); class.valueIn(o) == nil {
			assigned = append(assigned, class)
		}
	}
	assigned = slices.DeleteFunc(assigned, func(p path) bool { return !p.isSetIn(o) || !isBlank(p.valueIn(o)) })
	return mapSlice(assigned, func(p path) field { return field{o, p} })
}
