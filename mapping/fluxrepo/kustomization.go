package fluxrepo

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// kustomization is a Flux Kustomization, or the entry folder.
type kustomization struct {
	key key
	// entry is nil for an entry folder that no Kustomization describes.
	entry    *entry
	spec     buildSpec
	parent   *kustomization
	children []*kustomization
	releases []*entry
}

func (w *walker) newKustomization(e *entry, parent *kustomization) *kustomization {
	k := &kustomization{key: keyOf(e.object), entry: e, parent: parent}
	spec := maps.Clone(jsontree.Get[map[string]any](e.withMarkers(), "spec"))
	for _, unused := range []string{"interval", "retryInterval", "timeout"} {
		delete(spec, unused) // they may hold a withheld variable
	}
	if err := utiljson.Unmarshal([]byte(canonical(spec)), &k.spec); err != nil {
		field := "/spec"
		if wrongType := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrongType) {
			field += "/" + strings.ReplaceAll(strings.TrimPrefix(wrongType.Field, "KustomizationSpec."), ".", "/")
		}
		w.report(k, finding.BuildFailed, finding.Error, field,
			"The field has the wrong type, so the Kustomization is passed over. Quote a value that is meant as text.")
		return nil
	}
	return k
}

func (k *kustomization) sourceKey() key {
	ref := k.spec.SourceRef
	if ref.Namespace == "" {
		ref.Namespace = k.key.namespace
	}
	return newKey(sourceGroup, ref.Kind, ref.Namespace, ref.Name)
}

// isLeftAlone reports whether the object tells its Kustomization not to apply it, or to do so only once.
func (e *entry) isLeftAlone() bool {
	marked := func(name, value string) bool {
		name = kustomizeGroup + "/" + name
		return strings.EqualFold(e.object.GetAnnotations()[name], value) || strings.EqualFold(e.object.GetLabels()[name], value)
	}
	return marked("reconcile", "disabled") || marked("ssa", "Ignore") || marked("ssa", "IfNotPresent")
}

// inherit passes on to an object what its Kustomization means for it.
func (e *entry) inherit(k *kustomization, incomplete []Finding) {
	e.origin.Findings = append(e.origin.Findings, incomplete...)
	own := keyOf(e.object)
	deploys := own.isRelease() || own.isKustomization()
	if deploys && e.isLeftAlone() {
		e.report(finding.SuspendedParent, finding.Warning, "",
			"%s is marked so that Flux does not update it, and the cluster may run another state of it, or none. Check before you sync. Automated sync is off.", own.ref())
	}
	if k.entry == nil {
		// Whatever applies the entry folder is not in the repository, and may substitute.
		e.origin.Unsubstituted = true
		return
	}
	parent := k.entry.origin
	e.origin.Confidential, e.origin.KubeConfig = parent.Confidential, parent.KubeConfig
	if config := k.spec.KubeConfig; config != nil && config.SecretRef != nil {
		e.origin.KubeConfig = types.NamespacedName{Namespace: k.key.namespace, Name: config.SecretRef.Name}
	} else if config != nil && config.ConfigMapRef != nil {
		e.origin.KubeConfig = types.NamespacedName{Namespace: k.key.namespace, Name: config.ConfigMapRef.Name}
	}
	for _, f := range parent.Findings {
		if f.Field == "" { // a doubt about the whole Kustomization is one about all that it applies
			e.origin.Findings = append(e.origin.Findings, f)
		}
	}
	if k.spec.Suspend && deploys {
		e.report(finding.SuspendedParent, finding.Warning, "",
			"%s is suspended, so the cluster may run another state of this release, or none. Check before you sync. Automated sync is off.", k.key.ref())
	}
}
