package controller

import (
	"cmp"
	"context"
	"path"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/live"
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
	// cached may not yet show what was just written; direct asks the API server.
	cached client.Reader
	direct client.Client
}

// releaseOf returns the HelmRelease of this cluster that an Application was made for, or the zero name.
func (a applications) releaseOf(application client.Object) types.NamespacedName {
	notes := application.GetAnnotations()
	isCopy := cmp.Or(notes[nameAnnotation], application.GetName()) != application.GetName()
	cluster := cmp.Or(notes[clusterAnnotation], application.GetLabels()[fargocdCluster])
	if isCopy || a.mode == modeManaged && cluster != a.clusterName {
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
		naming.Application(release.Name),
		naming.QualifiedApplication(release.Namespace, release.Name),
		naming.UniqueApplication(release.Namespace, release.Name),
	}
	isExempt := chart != nil && slices.Contains(a.unsuffixedCharts, path.Base(cmp.Or(chart.Name, chart.URL)))
	if a.mode != modeManaged || isExempt {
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
	err := a.cached.List(ctx, &list, client.MatchingFields{releaseIndex: release.String()})
	if err != nil || len(list.Items) == 0 {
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
func (a applications) findLive(
	ctx context.Context, release types.NamespacedName, chart *mapping.Chart,
) (found *argov1.Application, free string, err error) {
	names := a.names(release, chart)
	found, err = a.find(ctx, release)
	if err != nil {
		return nil, "", err
	}
	if found != nil {
		names = slices.Insert(names, 0, found.Name)
	}
	for _, name := range names {
		var application argov1.Application
		err := a.direct.Get(ctx, types.NamespacedName{Namespace: a.bridge.ArgoNamespace, Name: name}, &application)
		switch {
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

// apply writes a release's Application under the name of current, which may be nil.
func (a applications) apply(
	ctx context.Context, current *argov1.Application, release *mapping.Release,
) (*argov1.Application, error) {
	desired := release.Application
	if a.mode == modeManaged {
		desired.Annotations[clusterAnnotation] = a.clusterName
	}
	if current != nil {
		desired.Name = current.Name
	}
	// Apply leaves this field out for the sake of an older Argo CD, and the hash has to be that of what it writes.
	if sync := desired.Spec.SyncPolicy; sync.IsAutomatedSyncEnabled() {
		sync.Automated.Enabled = nil
	}
	desired.Annotations[nameAnnotation], desired.Annotations[specAnnotation] = desired.Name, hash(desired.Spec)
	// findLive has seen to it that current is this release's, by our link or by fargocd's.
	// Its destination follows the flags and the HelmRelease, as everything else in it does.
	opts := live.ApplyOptions{Adopt: current != nil, ChangeCluster: current != nil}
	applied, err := live.Apply(ctx, a.direct, release, opts)
	if err != nil || applied.Annotations[specAnnotation] == hash(applied.Spec) {
		return applied, err
	}
	// An older CRD has dropped a field, or a webhook has added one. That is no edit to undo.
	before := applied.DeepCopy()
	applied.Annotations[specAnnotation] = hash(applied.Spec)
	return applied, a.direct.Patch(ctx, applied, client.MergeFrom(before))
}

func (a applications) stopAutomation(ctx context.Context, application *argov1.Application) error {
	if application == nil {
		return nil
	}
	return live.StopAutomation(ctx, a.direct, application)
}
