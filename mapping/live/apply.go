package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// ownPrefix starts the annotations that Apply keeps in step with the release.
const ownPrefix = "argobridge.github.io/"

// The reasons for which [Apply] and [ApplyRepository] refuse. Test for them with [errors.Is].
var (
	// ErrForeign means that an Application of that name exists, and was not made from this release.
	ErrForeign = errors.New("the Application exists, and was not made from this release")
	// ErrOtherCluster means that the Application exists, and deploys to another cluster.
	ErrOtherCluster = errors.New("the Application exists, and is another cluster's")
	// ErrIncomplete means that the release is blocked, that it was not rendered and would
	// take the rules from an Application that has some, or that a repository Secret lacks its credentials.
	ErrIncomplete = errors.New("what was to be applied is incomplete")
)

// ApplyOptions lift the guards of [Apply]. The zero value keeps them all.
type ApplyOptions struct {
	// Adopt takes over an Application that has no link to any release, such as a hand-written one.
	Adopt bool
	// ChangeCluster lets an Application that exists get another destination cluster.
	// Its workloads in the old cluster are then left without an owner.
	ChangeCluster bool
}

// Apply creates or updates a release's Application, and returns it as the cluster has it.
// It replaces the spec whole, and keeps the labels, annotations and finalizers of others.
// The client should have no cache, since the guards judge by what it reads.
func Apply(
	ctx context.Context, c client.Client, release *mapping.Release, opts ApplyOptions,
) (*argov1.Application, error) {
	release = release.Decided()
	if release.Application == nil {
		return nil, fmt.Errorf("%w: the release is blocked", ErrIncomplete)
	}
	desired := release.Application.DeepCopy()
	dropEnabled(desired)
	isRendered := !finding.Has(release.Findings, finding.NotRendered) &&
		!finding.Has(release.Findings, finding.RenderFailed)

	var applied *argov1.Application
	err := retryOnConflict(func() error {
		current := &argov1.Application{}
		err := c.Get(ctx, client.ObjectKeyFromObject(desired), current)
		if apierrors.IsNotFound(err) {
			applied = desired.DeepCopy()
			return c.Create(ctx, applied)
		}
		if err != nil {
			return err
		}
		if err := mayReplace(current, desired, opts); err != nil {
			return err
		}
		if !isRendered && argocd.LosesRules(current, desired) {
			return fmt.Errorf("%w: without a render, the Application would lose its ignore rules", ErrIncomplete)
		}
		applied = current
		return update(ctx, c, current, desired)
	})
	if err != nil {
		return nil, fmt.Errorf("applying Application %s: %w", desired.Name, err)
	}
	return applied, nil
}

// dropEnabled spells automated sync so that every Argo CD understands it.
// Before 3.1 the API server drops the field enabled, which would turn false into true.
func dropEnabled(application *argov1.Application) {
	switch sync := application.Spec.SyncPolicy; {
	case sync == nil:
	case sync.IsAutomatedSyncEnabled():
		sync.Automated.Enabled = nil
	default:
		sync.Automated = nil
	}
}

func mayReplace(current, desired *argov1.Application, opts ApplyOptions) error {
	currentLink, linked := policy.LinkOf(current)
	desiredLink, _ := policy.LinkOf(desired)
	owner := current.Annotations[policy.ClusterAnnotation]
	switch {
	case linked && currentLink != desiredLink || !linked && !opts.Adopt:
		return ErrForeign
	case owner != "" && owner != desired.Annotations[policy.ClusterAnnotation]:
		return ErrOtherCluster
	case !opts.ChangeCluster && !argocd.SameCluster(current.Spec.Destination, desired.Spec.Destination):
		return ErrOtherCluster
	case current.DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	}
	return nil
}

// update fails with a conflict if the Application is no longer the one that was read.
func update(ctx context.Context, c client.Client, current, desired *argov1.Application) error {
	annotations := maps.Clone(current.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		// The state of a cut-over is no part of the release.
		return strings.HasPrefix(key, ownPrefix) && key != cutoverAnnotation
	})
	others := slices.DeleteFunc(slices.Clone(current.Finalizers), argocd.IsCascading)
	// Unlike a merge patch, this also drops the fields of the spec that our types do not know.
	patch, err := json.Marshal([]map[string]any{
		{"op": "add", "path": "/metadata/resourceVersion", "value": current.ResourceVersion},
		{"op": "add", "path": "/metadata/labels", "value": labels.Merge(current.Labels, desired.Labels)},
		{"op": "add", "path": "/metadata/annotations", "value": labels.Merge(annotations, desired.Annotations)},
		{"op": "add", "path": "/metadata/finalizers", "value": append(others, desired.Finalizers...)},
		{"op": "add", "path": "/spec", "value": desired.Spec},
	})
	if err != nil {
		return err
	}
	*current = argov1.Application{Namespace: current.Namespace, Name: current.Name}
	return c.Patch(ctx, current, client.RawPatch(types.JSONPatchType, patch))
}

// StopAutomation switches an Application's automated sync off, in a way that every Argo CD understands.
func StopAutomation(ctx context.Context, c client.Client, application *argov1.Application) error {
	if application.Spec.SyncPolicy == nil || application.Spec.SyncPolicy.Automated == nil {
		return nil
	}
	// With the UID, the patch fails if another Application has taken the name.
	return mergePatch(ctx, c, application.DeepCopy(), map[string]any{
		"metadata": map[string]any{"uid": application.UID},
		"spec":     map[string]any{"syncPolicy": map[string]any{"automated": nil}},
	})
}

// Delete deletes an Application in the given way, whatever finalizers it has now. It does not wait.
// An Application that has gone, or has been replaced by another of its name, is no error.
func Delete(ctx context.Context, c client.Client, application *argov1.Application, how mapping.Deletion) error {
	cascading := how.Finalizers()
	isReplaced := func(finalizer string) bool {
		// Argo CD runs a chart's delete hooks even if it leaves the objects, and such hooks often delete data.
		runsHooks := strings.HasPrefix(finalizer, argov1.PreDeleteFinalizerName) ||
			strings.HasPrefix(finalizer, argov1.PostDeleteFinalizerName)
		return argocd.IsCascading(finalizer) || runsHooks && len(cascading) == 0
	}
	return client.IgnoreNotFound(retryOnConflict(func() error {
		var current argov1.Application
		if err := c.Get(ctx, client.ObjectKeyFromObject(application), &current); err != nil {
			return err
		}
		isAnother := application.UID != "" && application.UID != current.UID
		if isAnother || current.DeletionTimestamp != nil {
			return nil
		}
		before := current.DeepCopy()
		current.Finalizers = append(slices.DeleteFunc(current.Finalizers, isReplaced), cascading...)
		if !slices.Equal(before.Finalizers, current.Finalizers) {
			lock := client.MergeFromWithOptimisticLock{}
			if err := c.Patch(ctx, &current, client.MergeFromWithOptions(before, lock)); err != nil {
				return err
			}
		}
		// Argo CD puts its finalizers back when it next looks at the Application, and the version notices that.
		return c.Delete(ctx, &current, client.Preconditions{ResourceVersion: &current.ResourceVersion})
	}))
}

// ApplyRepository creates or updates a release's repository Secret, and keeps keys that were filled by hand.
// It refuses a Secret that would lack its credentials, since that hides a working one for the same URL.
// If owner is not nil, it becomes one of the Secret's owners, so that the Secret goes with the last of them.
func ApplyRepository(ctx context.Context, c client.Client, desired *corev1.Secret, owner *argov1.Application) error {
	err := applyRepository(ctx, c, desired, owner)
	if apierrors.IsAlreadyExists(err) {
		// Another release with this source was quicker, and may have written other keys or another owner.
		return retryOnConflict(func() error { return applyRepository(ctx, c, desired, owner) })
	}
	return err
}

func applyRepository(ctx context.Context, c client.Client, desired *corev1.Secret, owner *argov1.Application) error {
	current := &corev1.Secret{ObjectMeta: *desired.ObjectMeta.DeepCopy()}
	err := c.Get(ctx, client.ObjectKeyFromObject(desired), current)
	isNew := apierrors.IsNotFound(err)
	if err != nil && !isNew {
		return err
	}
	changed := current.DeepCopy()
	changed.Data = map[string][]byte{}
	maps.Copy(changed.Data, current.Data)
	maps.Copy(changed.Data, desired.Data)
	for key, value := range desired.StringData {
		changed.Data[key] = []byte(value)
	}
	if missing := repository.MissingKeys(desired); len(missing) > 0 && !repository.HasCredentials(changed) {
		return fmt.Errorf("%w: Secret %s lacks %s", ErrIncomplete, desired.Name, strings.Join(missing, " and "))
	}
	if owner != nil {
		if err := controllerutil.SetOwnerReference(owner, changed, c.Scheme()); err != nil {
			return err
		}
	}
	switch {
	case isNew:
		return c.Create(ctx, changed)
	case equality.Semantic.DeepEqual(current, changed):
		return nil
	}
	return c.Patch(ctx, changed, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}))
}
