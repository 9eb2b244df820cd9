package live

import (
	"context"
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

const (
	trackingAnnotation    = "argocd.argoproj.io/tracking-id"
	instanceLabel         = "app.kubernetes.io/instance"
	helmReleaseAnnotation = "meta.helm.sh/release-name"
)

// marks are what one owner leaves on the objects that it deploys.
type marks struct {
	owner string
	// isOwn reports whether an object has this owner's marks for this release.
	isOwn               func(metav1.Object) bool
	labels, annotations []string
	// managers co-own the fields that the owner has set. Under server-side apply such a
	// field stays live after it has left the chart, while everything shows as in sync.
	managers []string
}

func (p *planner) fluxMarks() marks {
	if p.kind == kustomizationKind {
		return marks{
			owner: "Flux",
			isOwn: func(object metav1.Object) bool {
				labels := object.GetLabels()
				return labels[deployed.KustomizationNamespaceLabel] == p.key.Namespace &&
					labels[deployed.KustomizationNameLabel] == p.key.Name
			},
			labels:   []string{deployed.KustomizationNameLabel, deployed.KustomizationNamespaceLabel},
			managers: []string{kustomizeController},
		}
	}
	return marks{
		owner: "Flux",
		isOwn: func(object metav1.Object) bool {
			labels := object.GetLabels()
			return labels[deployed.ReleaseNamespaceLabel] == p.key.Namespace &&
				labels[deployed.ReleaseNameLabel] == p.key.Name
		},
		labels:      []string{deployed.ReleaseNameLabel, deployed.ReleaseNamespaceLabel},
		annotations: []string{helmReleaseAnnotation, "meta.helm.sh/release-namespace"},
		// The second is the helm program, with which the release may have been installed before Flux took it over.
		managers: []string{"helm-controller", "helm"},
	}
}

// argoMarks leaves a tracking label, since the chart may set the same one.
func (p *planner) argoMarks() marks {
	return marks{
		owner: "Argo CD",
		isOwn: func(object metav1.Object) bool {
			return p.fluxMarks().isOwn(object) && isManagedBy(object, argoManager)
		},
		annotations: []string{
			trackingAnnotation, "argocd.argoproj.io/installation-id", corev1.LastAppliedConfigAnnotation,
		},
		managers: []string{argoManager},
	}
}

// removeMarks takes an owner's marks off each of the Application's objects. It reads only their metadata.
func (w *workloads) removeMarks(ctx context.Context, target *Cluster, marks marks) error {
	return w.forEachObject(ctx, target, func(resource argov1.ResourceStatus, object *metav1.PartialObjectMetadata) error {
		if !marks.isOwn(object) {
			return nil
		}
		return w.change(fmt.Sprintf("remove %s's marks and field ownership from %s %s", marks.owner, resource.Kind, resource.Name), func() error {
			return retryOnConflict(func() error {
				latest, err := metadataOf(ctx, target.client, resource)
				if err != nil || latest == nil {
					return err
				}
				return mergePatch(ctx, target.client, latest, marks.removal(latest))
			})
		})
	})
}

// forEachObject visits the metadata of each live object in the Application's status.
func (w *workloads) forEachObject(
	ctx context.Context, target *Cluster, visit func(argov1.ResourceStatus, *metav1.PartialObjectMetadata) error,
) error {
	for _, resource := range w.application.Status.Resources {
		object, err := metadataOf(ctx, target.client, resource)
		if err == nil && object != nil {
			err = visit(resource, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// metadataOf returns nil for an object that is not there.
func metadataOf(ctx context.Context, c client.Client, resource argov1.ResourceStatus) (*metav1.PartialObjectMetadata, error) {
	// A hook that has only a generateName is listed without a name.
	if resource.Name == "" {
		return nil, nil
	}
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(resource.GroupVersionKind())
	err := c.Get(ctx, types.NamespacedName{Namespace: resource.Namespace, Name: resource.Name}, object)
	if read.IsAbsent(err) {
		return nil, nil
	}
	return object, err
}

// removal returns one patch for all the marks, so that no object is left with only some.
func (marks marks) removal(object metav1.Object) map[string]any {
	nulls := func(keys []string) map[string]any {
		patch := map[string]any{}
		for _, key := range keys {
			patch[key] = nil
		}
		return patch
	}
	kept := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return slices.Contains(marks.managers, entry.Manager)
	})
	if len(kept) == 0 {
		// The API server ignores an empty list, and takes a list of one empty entry to mean none.
		kept = []metav1.ManagedFieldsEntry{{}}
	}
	return map[string]any{"metadata": map[string]any{
		"resourceVersion": object.GetResourceVersion(),
		"labels":          nulls(marks.labels),
		"annotations":     nulls(marks.annotations),
		"managedFields":   kept,
	}}
}
