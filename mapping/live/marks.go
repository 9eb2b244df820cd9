package live

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping/internal/deployed"
)

const trackingAnnotation = "argocd.argoproj.io/tracking-id"

// marks are what one owner leaves on the objects that it deploys.
type marks struct {
	owner string
	// isOwn reports whether an object has this owner's marks for this release.
	isOwn               func(*metav1.PartialObjectMetadata) bool
	labels, annotations []string
	// managers co-own the fields that the owner has set. Under server-side apply such a
	// field stays live after it has left the chart, while everything shows as in sync.
	managers []string
}

func (m *move) fluxMarks() marks {
	if m.kind == kustomizationKind {
		return marks{
			owner: "Flux",
			isOwn: func(object *metav1.PartialObjectMetadata) bool {
				labels := object.GetLabels()
				return labels[deployed.KustomizationNamespaceLabel] == m.key.Namespace &&
					labels[deployed.KustomizationNameLabel] == m.key.Name
			},
			labels:   []string{deployed.KustomizationNameLabel, deployed.KustomizationNamespaceLabel},
			managers: []string{kustomizeController},
		}
	}
	return marks{
		owner: "Flux",
		isOwn: func(object *metav1.PartialObjectMetadata) bool {
			labels := object.GetLabels()
			return labels[deployed.ReleaseNamespaceLabel] == m.key.Namespace &&
				labels[deployed.ReleaseNameLabel] == m.key.Name
		},
		labels:      []string{deployed.ReleaseNameLabel, deployed.ReleaseNamespaceLabel},
		annotations: []string{"meta.helm.sh/release-name", "meta.helm.sh/release-namespace"},
		// The second is the helm program, with which the release may have been installed before Flux took it over.
		managers: []string{"helm-controller", "helm"},
	}
}

// argoMarks leaves a tracking label, since the chart may set the same one.
func (m *move) argoMarks() marks {
	const manager = "argocd-controller"
	return marks{
		owner: "Argo CD",
		isOwn: func(object *metav1.PartialObjectMetadata) bool {
			isArgo := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }
			return m.fluxMarks().isOwn(object) && slices.ContainsFunc(object.ManagedFields, isArgo)
		},
		annotations: []string{
			trackingAnnotation, "argocd.argoproj.io/installation-id", corev1.LastAppliedConfigAnnotation,
		},
		managers: []string{manager},
	}
}

// removeMarks takes an owner's marks off each of the Application's objects. It reads only their metadata.
func (m *move) removeMarks(ctx context.Context, target *Cluster, marks marks) error {
	for _, resource := range m.application.Status.Resources {
		kind := schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind}
		key := types.NamespacedName{Namespace: resource.Namespace, Name: resource.Name}
		object, err := metadataOf(ctx, target, kind, key)
		if err != nil {
			return err
		}
		if object == nil || !marks.isOwn(object) {
			continue
		}
		err = m.change(fmt.Sprintf("remove %s's marks and field ownership from %s %s", marks.owner, kind.Kind,
			key.Name), func() error {
			return retryOnConflict(func() error {
				latest, err := metadataOf(ctx, target, kind, key)
				if err != nil || latest == nil {
					return err
				}
				return mergePatch(ctx, target.client, latest, marks.removal(latest))
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func metadataOf(
	ctx context.Context, cluster *Cluster, kind schema.GroupVersionKind, key types.NamespacedName,
) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	// A hook that has only a generateName is listed without a name.
	if key.Name == "" {
		return nil, nil
	}
	err := cluster.client.Get(ctx, key, object)
	if isAbsent(err) {
		return nil, nil
	}
	return object, err
}

// removal returns one patch for all the marks, so that no object is left with only some.
func (marks marks) removal(object *metav1.PartialObjectMetadata) map[string]any {
	nulls := func(keys []string) map[string]any {
		patch := map[string]any{}
		for _, key := range keys {
			patch[key] = nil
		}
		return patch
	}
	kept := slices.DeleteFunc(slices.Clone(object.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return slices.Contains(marks.managers, entry.Manager)
	})
	if len(kept) == 0 {
		// The API server ignores an empty list, and takes a list of one empty entry to mean none.
		kept = []metav1.ManagedFieldsEntry{{}}
	}
	return map[string]any{"metadata": map[string]any{
		"resourceVersion": object.ResourceVersion,
		"labels":          nulls(marks.labels),
		"annotations":     nulls(marks.annotations),
		"managedFields":   kept,
	}}
}
