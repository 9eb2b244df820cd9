package fluxrepo

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
)

// kustomization is a Flux Kustomization, or the entry directory.
type kustomization struct {
	key key
	// entry is nil for an entry directory that no Kustomization describes.
	entry *entry
	// declared is the object as a parent builds it from a file. It is nil if it is generated, or only given as an extra.
	declared *entry
	spec     builder.Spec
	// parent is nil for the entry, and for a Kustomization that is only given as an extra.
	parent   *kustomization
	children []*kustomization

	// build is nil if the source's files cannot be had.
	build *builder.Build
	// failure is why it applies nothing. It quotes no content.
	failure error
	// location is where Git has its path.
	location Location
	// waits are the releases, and needs the Kustomizations, that have to be ready before it is applied.
	waits, needs []types.NamespacedName
	// given has the variables that it uses, and that the repository does not have.
	given map[string]string
	// topFile is the kustomization file in its path as the user sees it, or "" if there is none.
	topFile string
	// applied is all that it applies, and releases are the HelmReleases that no other has applied before it.
	applied, releases []*entry
}

func (w *walker) newKustomization(e *entry, parent *kustomization) *kustomization {
	k := &kustomization{key: e.key(), entry: e, parent: parent}
	spec := maps.Clone(jsontree.Get[map[string]any](e.withMarkers(), "spec"))
	// These are of no use here, and may hold a withheld variable that is no duration.
	for _, field := range []string{"interval", "retryInterval", "timeout"} {
		delete(spec, field)
	}
	err := utiljson.Unmarshal([]byte(jsontree.Canonical(spec)), &k.spec)
	if err == nil {
		return k
	}
	field := "/spec"
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field += "/" + strings.ReplaceAll(strings.TrimPrefix(wrongType.Field, "KustomizationSpec."), ".", "/")
	}
	w.set.findings().Fail(finding.BuildFailed, w.at(k, field),
		"The field has the wrong type, so the Kustomization is skipped. Quote a value that is meant as text.")
	return nil
}

func (k *kustomization) sourceKey() key {
	ref := k.spec.SourceRef
	return newKey(sourceGroup, ref.Kind, cmp.Or(ref.Namespace, k.key.namespace), ref.Name)
}

// kubeConfig returns the Secret or ConfigMap with which the Kustomization, or a parent, reaches another cluster.
func (k *kustomization) kubeConfig() types.NamespacedName {
	switch config := k.spec.KubeConfig; {
	case config != nil && config.SecretRef != nil:
		return types.NamespacedName{Namespace: k.key.namespace, Name: config.SecretRef.Name}
	case config != nil && config.ConfigMapRef != nil:
		return types.NamespacedName{Namespace: k.key.namespace, Name: config.ConfigMapRef.Name}
	case k.entry != nil:
		return k.entry.origin.KubeConfig
	}
	return types.NamespacedName{}
}

// inherit passes on to an object the doubts about its Kustomization, before the object's variables are substituted.
func (e *entry) inherit(k *kustomization) {
	e.findings = append(e.findings, k.build.Doubts...)
	e.origin.KubeConfig = k.kubeConfig()
	if k.entry == nil {
		// Whatever applies the entry directory is not in the repository, and may substitute.
		e.origin.Unsubstituted = true
		return
	}
	e.origin.Confidential = e.origin.Confidential || k.entry.origin.Confidential
	e.imageMarks = slices.Concat(e.imageMarks, k.entry.imageMarks)
	for _, f := range k.entry.findings {
		// A doubt about the whole Kustomization is one about all that it applies.
		if f.Field == "" {
			e.findings = append(e.findings, f)
		}
	}
}

// addCommonMetadata does what Flux does last, after the substitution.
func (e *entry) addCommonMetadata(k *kustomization) {
	common := k.spec.CommonMetadata
	if common == nil {
		return
	}
	if len(common.Labels) > 0 {
		e.object.SetLabels(labels.Merge(e.object.GetLabels(), common.Labels))
	}
	if len(common.Annotations) > 0 {
		e.object.SetAnnotations(labels.Merge(e.object.GetAnnotations(), common.Annotations))
	}
}
