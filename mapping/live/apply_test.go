package live_test

import (
	"context"
	"errors"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
	"github.com/argobridge/argobridge/tracking"
)

// The same calls run against a real API server and Argo CD in internal/e2e.

func TestApplyGuards(t *testing.T) {
	type edit = func(*argov1.Application)
	unlink := func(a *argov1.Application) { a.Annotations = nil }
	relink := func(a *argov1.Application) { a.Annotations[tracking.LinkAnnotation] = "other/shop" }
	move := func(a *argov1.Application) { a.Spec.Destination.Server = "https://east.example.com" }
	rename := func(a *argov1.Application) { a.Annotations["argobridge.github.io/cluster"] = "east" }
	for name, test := range map[string]struct {
		existing edit
		convert  bridge.Options
		opts     live.ApplyOptions
		want     error
	}{
		"its own":                     {existing: func(*argov1.Application) {}},
		"a hand-written one":          {existing: unlink, want: live.ErrForeign},
		"a hand-written one, adopted": {existing: unlink, opts: live.ApplyOptions{Adopt: true}},
		"another release's, even adopted": {
			existing: relink, opts: live.ApplyOptions{Adopt: true}, want: live.ErrForeign,
		},
		"another destination":             {existing: move, want: live.ErrOtherCluster},
		"another destination, on purpose": {existing: move, opts: live.ApplyOptions{ChangeCluster: true}},
		"another cluster's name": {
			existing: rename, opts: live.ApplyOptions{ChangeCluster: true}, want: live.ErrOtherCluster,
		},
		"no render": {
			existing: func(*argov1.Application) {}, convert: bridge.Options{NoRender: true}, want: live.ErrIncomplete,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, existing := inMemory(), shop(bridge.Options{}).Application
			test.existing(existing)
			existing.Spec.Project, existing.Labels = "old", map[string]string{"team": "retail"}
			testkit.Check(cluster.Create(t.Context(), existing))

			_, err := live.Apply(t.Context(), cluster, shop(test.convert), test.opts)
			if !errors.Is(err, test.want) {
				t.Fatalf("the error is %v, not %v", err, test.want)
			}
			testkit.Check(cluster.Get(t.Context(), client.ObjectKeyFromObject(existing), existing))
			testkit.Equal(t, "it was updated", test.want == nil, existing.Spec.Project == "default")
			testkit.Equal(t, "another's label", "retail", existing.Labels["team"])
		})
	}
}

func TestCancelledWriteIsAnError(t *testing.T) {
	cancelled := interceptor.NewClient(inMemory(), interceptor.Funcs{
		Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error {
			return context.Canceled
		},
	})
	_, err := live.Apply(t.Context(), cancelled, shop(bridge.Options{}), live.ApplyOptions{})
	testkit.Equal(t, "the cause is passed on", true, errors.Is(err, context.Canceled))
}

func TestHoldSurvivesAnArgoCDThatDropsEnabled(t *testing.T) {
	release := shop(bridge.Options{})
	release.Findings = append(release.Findings, finding.Finding{Effect: finding.Holds})
	applied := testkit.Must(live.Apply(t.Context(), inMemory(), release, live.ApplyOptions{}))
	testkit.Equal(t, "automated", nil, applied.Spec.SyncPolicy.Automated)
}

func TestDeleteSetsTheFinalizersFirst(t *testing.T) {
	const other, hooks = "example.com/keep", "post-delete-finalizer.argocd.argoproj.io"
	for how, want := range map[mapping.Deletion][]string{
		mapping.DeletionNonCascading: {other},
		mapping.DeletionForeground:   {other, hooks, "resources-finalizer.argocd.argoproj.io/foreground"},
	} {
		cluster, application := inMemory(), shop(bridge.Options{}).Application
		application.Finalizers = append(application.Finalizers, other, hooks)
		testkit.Check(cluster.Create(t.Context(), application))
		testkit.Check(live.Delete(t.Context(), cluster, application, how))
		testkit.Check(cluster.Get(t.Context(), client.ObjectKeyFromObject(application), application))
		testkit.Equal(t, string(how), want, application.Finalizers)
		testkit.Equal(t, "it is being deleted", true, application.DeletionTimestamp != nil)
	}
}

func TestUnfilledRepositorySecretIsNotApplied(t *testing.T) {
	cluster, secret := inMemory(), &corev1.Secret{StringData: map[string]string{"url": "https://charts.example.com"}}
	secret.Namespace, secret.Name = "argocd", "charts"
	filledByHand := secret.DeepCopy()
	secret.Annotations = map[string]string{"argobridge.github.io/fill": "username password"}
	testkit.Equal(t, "refused", true,
		errors.Is(live.ApplyRepository(t.Context(), cluster, secret, nil), live.ErrIncomplete))

	filledByHand.StringData, filledByHand.Data = nil, map[string][]byte{"password": []byte("kept")}
	testkit.Check(cluster.Create(t.Context(), filledByHand))
	testkit.Check(live.ApplyRepository(t.Context(), cluster, secret, nil))
	testkit.Check(cluster.Get(t.Context(), client.ObjectKeyFromObject(secret), filledByHand))
	testkit.Equal(t, "the password", "kept", string(filledByHand.Data["password"]))
}
