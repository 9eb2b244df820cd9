package live

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/read"
	"github.com/argobridge/argobridge/tracking"
)

// tryFirstSync makes Argo CD's first sync as a dry run, and refuses what that would take from a live object.
// Flux leaves much in place that is in no manifest, and no undo could bring it back.
func (c *comparison) tryFirstSync(ctx context.Context, v *verification) error {
	marks, err := tracking.ConfigFrom(v.argo.Namespace, v.argo.Config)
	if err != nil {
		return err
	}
	for _, key := range slices.SortedFunc(maps.Keys(c.rendered), manifest.Compare) {
		object := c.rendered[key]
		if object.Role() != manifest.Resource || object.Name == "" {
			continue
		}
		var live, synced *unstructured.Unstructured
		err := retryOnConflict(func() (err error) {
			live, synced, err = c.trySync(ctx, v.target, marks, object)
			return err
		})
		switch {
		case errors.Is(err, errRecreated):
			c.findings.Block(finding.ManifestDiffers, placeOf(object, ""),
				"This object has the sync options Replace and Force, so the first sync would delete it and make it anew.")
		case err != nil:
			c.reportRefusedDryRun(object, err)
		case live != nil:
			c.reportLosses(object, live, synced)
		}
	}
	return ctx.Err()
}

var errRecreated = errors.New("the sync makes the object anew")

// trySync returns a live object before and after a sync, both with Argo CD's marks, or nil if there is none.
func (c *comparison) trySync(
	ctx context.Context, cluster *Cluster, marks tracking.Config, object *manifest.Object,
) (live, synced *unstructured.Unstructured, err error) {
	if live, err = cluster.liveObject(ctx, object); live == nil {
		return nil, nil, err
	}
	application, destination := client.ObjectKeyFromObject(c.desired), c.desired.Spec.Destination.Namespace
	target, err := marks.Stamp(placed(object), application, destination)
	if err == nil {
		target, err = c.given.Applied(target, live)
	}
	if err != nil {
		return nil, nil, err
	}
	var options argov1.SyncOptions
	if sync := c.desired.Spec.SyncPolicy; sync != nil {
		options = sync.SyncOptions
	}
	// Argo CD reads these two from the live object as well. The Application's own Replace waits until the end of the cut-over.
	has := func(option string) bool {
		return object.HasSyncOption(option) || manifest.New(live.Object, "", "").HasSyncOption(option)
	}
	isServerSide := options.HasOption(argocd.ServerSideApply) || object.HasSyncOption(argocd.ServerSideApply)
	switch {
	case has(argocd.Replace) && has("Force=true"):
		err = errRecreated
	case has(argocd.Replace):
		synced, err = dryRunReplace(ctx, cluster.client, target, live)
	case isServerSide && !object.HasSyncOption("ServerSideApply=false"):
		synced, err = dryRunServerSide(ctx, cluster.client, target, live, !options.HasOption(argocd.NoClientSideApplyMigration))
	default:
		synced, err = dryRunClientSide(ctx, cluster.client, target, live)
	}
	if err != nil {
		return nil, nil, err
	}
	live, err = marks.Stamp(live, application, destination)
	return live, synced, err
}

// placed returns a copy of a rendered object, with the namespace that it ends up in.
func placed(object *manifest.Object) *unstructured.Unstructured {
	copied := &unstructured.Unstructured{Object: jsontree.Clone(object.Content)}
	copied.SetNamespace(object.Namespace)
	return copied
}

// liveObject returns a rendered object as the cluster has it, in the same version, or nil.
func (c *Cluster) liveObject(ctx context.Context, object *manifest.Object) (*unstructured.Unstructured, error) {
	return read.One(ctx, c.client, object.GVK(), client.ObjectKey{Namespace: object.Namespace, Name: object.Name})
}

// reportRefusedDryRun gives only the server's reason, since its message can quote the object.
func (c *comparison) reportRefusedDryRun(object *manifest.Object, err error) {
	switch reason := apierrors.ReasonForError(err); {
	case apierrors.IsInvalid(err):
		c.findings.Block(finding.ApplyRefused, placeOf(object, ""),
			"The API server refuses this object in a dry run, as it does for a field that cannot change, so the first sync would fail.")
	default:
		c.findings.Block(finding.NotCompared, placeOf(object, ""),
			"A dry run of this object failed (%s), so nothing shows what the first sync would do to it. "+
				"That takes the right to get and patch it.", cmp.Or(reason, "no answer"))
	}
}

// reportLosses names the live values that the sync removes or overwrites.
func (c *comparison) reportLosses(object *manifest.Object, live, synced *unstructured.Unstructured) {
	before := ignoring(c.needed, object.Key, withoutBookkeeping(live))
	fields := slices.DeleteFunc(jsontree.ChangedFields(before, ignoring(c.needed, object.Key, withoutBookkeeping(synced))),
		func(field string) bool {
			// A field that the sync adds loses nothing, but it does make a CRD another than Flux has left in place.
			isAdded := jsontree.Get[any](before, jsontree.Split(field)...) == nil && !object.IsCRD()
			return isAdded || c.isJudged(object, field)
		})
	if object.IsFromCRDsDirectory() && len(fields) > 0 {
		c.findings.Block(finding.ManifestDiffers, placeOf(object, "/spec/versions"),
			"The live CRD differs from the one in the chart's crds/, and the first sync would overwrite it. "+
				"If the cluster's is the newer, that can lose data: set install.crds and upgrade.crds to Skip.")
		return
	}
	for _, field := range fewOrAll(fields) {
		if _, stays := jsontree.Lookup(synced.Object, jsontree.Split(field)...); !stays {
			c.findings.Block(finding.ManifestDiffers, placeOf(object, field),
				"Only the live object has this field, and the first sync would remove it. Put it into Git, or give it an owner that "+
					"Argo CD leaves alone: apply its manifest again with `kubectl apply --server-side`, and remove the annotation %s.",
				corev1.LastAppliedConfigAnnotation)
			continue
		}
		c.findings.Block(finding.ManifestDiffers, placeOf(object, field),
			"Someone has changed this in the cluster, and the first sync would undo that. Put the change into Git, or give the "+
				"Application an ignore rule for it.")
	}
}

// isJudged reports whether the comparison with Flux has already dealt with a field of a live object.
// A list that a sync shortens is not excused by a field inside it, since the sync would remove an entry that only the cluster has.
func (c *comparison) isJudged(object *manifest.Object, field string) bool {
	return slices.ContainsFunc(c.judged[object.Key], func(judged string) bool {
		return jsontree.Within(field, rule.StoredField(rule.ID(object.Key), judged))
	})
}

// withoutBookkeeping returns a live object without what changes with every write, or with the tool that writes.
func withoutBookkeeping(object *unstructured.Unstructured) map[string]any {
	content := jsontree.Clone(object.Object)
	for _, field := range [][]string{
		{"status"}, {"metadata", "managedFields"}, {"metadata", "resourceVersion"}, {"metadata", "generation"},
		{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}, {"metadata", "annotations", manifest.SyncOptionsAnnotation},
		{"metadata", "annotations", manifest.CompareOptionsAnnotation},
		// Helm overwrites what the chart has here.
		{"metadata", "labels", "app.kubernetes.io/managed-by"},
	} {
		unstructured.RemoveNestedField(content, field...)
	}
	return content
}
