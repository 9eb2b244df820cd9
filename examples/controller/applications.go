package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/naming"
	"github.com/argobridge/argobridge/tracking"
)

const (
	// releaseIndex finds an Application by its HelmRelease.
	releaseIndex = "release"

	ownPrefix = "argobridge.github.io/"
	// clusterAnnotation says whose Application it is on a principal, where link annotations are not unique.
	clusterAnnotation = ownPrefix + "cluster"

	// nameAnnotation holds the Application's own name, so that a copy of it is not taken for it.
	nameAnnotation = ownPrefix + "application"

	fargocdLink    = "fargocd.appscode.com/helmrelease"
	fargocdCluster = "argocd.argoproj.io/agent-name"
)

// applications reads and writes the Applications in Argo CD's namespace.
type applications struct {
	*config
	cached client.Client
	live   client.Reader
}

// releaseOf returns the HelmRelease of this cluster that an Application was made for, or the zero name.
func (a applications) releaseOf(application client.Object) types.NamespacedName {
	notes := application.GetAnnotations()
	isCopy := cmp.Or(notes[nameAnnotation], application.GetName()) != application.GetName()
	if isCopy || a.mode == modeManaged && cmp.Or(notes[clusterAnnotation], application.GetLabels()[fargocdCluster]) != a.clusterName {
		return types.NamespacedName{}
	}
	release, _ := tracking.Link(&metav1.ObjectMeta{Annotations: map[string]string{
		tracking.LinkAnnotation: cmp.Or(notes[tracking.LinkAnnotation], notes[fargocdLink]),
	}})
	return release
}

// names returns the names that a new Application may get, the best first.
func (a applications) names(release types.NamespacedName, chart *mapping.Chart) []string {
	names := []string{
		naming.Application(release.Name), naming.QualifiedApplication(release.Namespace, release.Name), naming.UniqueApplication(release.Namespace, release.Name),
	}
	if a.mode != modeManaged || chart != nil && slices.Contains(a.unsuffixedCharts, path.Base(cmp.Or(chart.Name, chart.URL))) {
		return names
	}
	suffixed := make([]string, len(names))
	for i, name := range names {
		suffixed[i] = naming.ManagedApplication(name, a.clusterName)
	}
	if chart == nil {
		return append(suffixed, names...)
	}
	return suffixed
}

// find returns the release's Application as the cache has it, or nil.
func (a applications) find(ctx context.Context, release types.NamespacedName) (*argov1.Application, error) {
	var list argov1.ApplicationList
	if err := a.cached.List(ctx, &list, client.MatchingFields{releaseIndex: release.String()}); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	// Of fargocd's Application and a copy of it, the older one is the original.
	oldest := slices.MinFunc(list.Items, func(x, y argov1.Application) int {
		return cmp.Or(x.CreationTimestamp.Compare(y.CreationTimestamp.Time), cmp.Compare(x.Name, y.Name))
	})
	return &oldest, nil
}

// findLive asks the API server, since the cache may not yet show what was just
// written. If the release has no Application, it returns the best free name.
func (a applications) findLive(ctx context.Context, release types.NamespacedName, chart *mapping.Chart) (found *argov1.Application, free string, err error) {
	names := a.names(release, chart)
	if found, err = a.find(ctx, release); err != nil {
		return nil, "", err
	} else if found != nil {
		names = slices.Insert(names, 0, found.Name)
	}
	for _, name := range names {
		var application argov1.Application
		switch err := a.live.Get(ctx, types.NamespacedName{Namespace: a.bridge.ArgoNamespace, Name: name}, &application); {
		case apierrors.IsNotFound(err):
			free = cmp.Or(free, name)
		case err != nil:
			return nil, "", err
		case a.releaseOf(&application) == release:
			return &application, "", nil
		}
	}
	return nil, free, nil
}

// apply makes current, which may be nil, into desired. It keeps others' labels, annotations and finalizers.
func (a applications) apply(ctx context.Context, current, desired *argov1.Application) (*argov1.Application, error) {
	if a.mode == modeManaged {
		desired.Annotations[clusterAnnotation] = a.clusterName
	}
	if current != nil {
		desired.Name = current.Name
	}
	desired.Annotations[nameAnnotation], desired.Annotations[specAnnotation] = desired.Name, hash(desired.Spec)
	applied, err := a.write(ctx, current, desired)
	if err != nil || applied.Annotations[specAnnotation] == hash(applied.Spec) {
		return applied, err
	}
	// An older CRD has dropped a field, or a webhook has added one. That is no edit to undo.
	before := applied.DeepCopy()
	applied.Annotations[specAnnotation] = hash(applied.Spec)
	return applied, a.cached.Patch(ctx, applied, client.MergeFrom(before))
}

func (a applications) write(ctx context.Context, current, desired *argov1.Application) (*argov1.Application, error) {
	if current == nil {
		return desired, a.cached.Create(ctx, desired)
	}
	annotations := maps.Clone(current.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, ownPrefix) })
	maps.Copy(annotations, desired.Annotations)
	finalizers := slices.DeleteFunc(slices.Clone(current.Finalizers), isCascading)
	// An operation replaces the spec whole, and the test fails if the object is no longer the one that was read.
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": current.UID},
		{"op": "test", "path": "/metadata/annotations", "value": current.Annotations},
		{"op": "add", "path": "/metadata/annotations", "value": annotations},
		{"op": "add", "path": "/metadata/finalizers", "value": append(finalizers, desired.Finalizers...)},
		{"op": "add", "path": "/spec", "value": desired.Spec},
	})
	if err != nil {
		return nil, err
	}
	patched := &argov1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: current.Namespace, Name: current.Name}}
	return patched, a.cached.Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch))
}

func isCascading(finalizer string) bool {
	return strings.HasPrefix(finalizer, argov1.ResourcesFinalizerName)
}

// stopAutomation works on every Argo CD version, unlike automated.enabled.
func (a applications) stopAutomation(ctx context.Context, application *argov1.Application) error {
	if application == nil || application.Spec.SyncPolicy == nil || application.Spec.SyncPolicy.Automated == nil {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"syncPolicy":{"automated":null}}}`, application.UID)
	return a.cached.Patch(ctx, application, client.RawPatch(types.MergePatchType, patch))
}

// remove deletes an Application in the given way.
func (a applications) remove(ctx context.Context, application *argov1.Application, how mapping.Deletion) error {
	if application.DeletionTimestamp != nil {
		return nil
	}
	before := application.DeepCopy()
	application.Finalizers = append(slices.DeleteFunc(application.Finalizers, isCascading), how.Finalizers()...)
	if !slices.Equal(before.Finalizers, application.Finalizers) {
		if err := a.cached.Patch(ctx, application, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(a.cached.Delete(ctx, application, client.Preconditions{UID: &application.UID}))
}

// applyRepository writes a repository Secret if it differs. Each Application
// that uses it owns it, so that it is collected with the last of them.
func (a applications) applyRepository(ctx context.Context, desired *corev1.Secret, user *argov1.Application) error {
	current := &corev1.Secret{ObjectMeta: *desired.ObjectMeta.DeepCopy()}
	err := a.live.Get(ctx, client.ObjectKeyFromObject(desired), current)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	changed := current.DeepCopy()
	// Keys that the source's Secret does not give may have been filled by hand.
	changed.Data = map[string][]byte{}
	maps.Copy(changed.Data, current.Data)
	for key, value := range desired.StringData {
		changed.Data[key] = []byte(value)
	}
	if user != nil {
		if err := controllerutil.SetOwnerReference(user, changed, a.cached.Scheme()); err != nil {
			return err
		}
	}
	switch {
	case err != nil:
		return client.IgnoreAlreadyExists(a.cached.Create(ctx, changed))
	case equality.Semantic.DeepEqual(current, changed):
		return nil
	}
	return a.cached.Patch(ctx, changed, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}))
}
