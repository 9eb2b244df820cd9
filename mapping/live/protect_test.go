package live

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

const (
	keptChart = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {helm.sh/resource-policy: keep} } }"
	protected = "Prune=false,Delete=false"
)

func TestProtect(t *testing.T) {
	const (
		helmKeeps, fluxKeeps = "helm.sh/resource-policy: keep", "kustomize.toolkit.fluxcd.io/prune: disabled"
		ownOptions           = ", argocd.argoproj.io/sync-options: Validate=false"
		release, built       = "argobridge.github.io/helmrelease", "argobridge.github.io/kustomization"
	)
	for name, test := range map[string]struct {
		link, annotations, manager string
		hasLeft                    bool
		syncOptions                argov1.SyncOptions
		want                       string
		wantWarning                bool
	}{
		"an ordinary object":               {link: release},
		"one that Helm keeps":              {link: release, annotations: helmKeeps, want: protected},
		"one that a Kustomization keeps":   {link: built, annotations: fluxKeeps, want: protected},
		"Helm's mark, in a Kustomization":  {link: built, annotations: helmKeeps},
		"the cut-over's own guard":         {link: built, annotations: fluxKeeps, manager: policy.GuardPrefix + "shop-web"},
		"one with sync options of its own": {link: release, annotations: helmKeeps + ownOptions, want: "Validate=false", wantWarning: true},
		"the same, once it has left the chart": {
			link: release, annotations: helmKeeps + ownOptions, hasLeft: true, want: protected + ",Validate=false",
		},
		"one that each sync replaces": {
			link: release, annotations: helmKeeps, syncOptions: argov1.SyncOptions{"Replace=true"}, want: protected, wantWarning: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{t: t, store: newStore()}
			w.create(theSettings)
			w.patchAs(cmp.Or(test.manager, "kubectl-annotate"), theSettings, "metadata: {annotations: {"+test.annotations+"}}")
			application := &argov1.Application{Annotations: map[string]string{test.link: "shop/web"}}
			application.Spec.SyncPolicy = &argov1.SyncPolicy{SyncOptions: test.syncOptions}
			application.Status.Resources = []argov1.ResourceStatus{
				{Version: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "settings", RequiresPruning: test.hasLeft},
				{Version: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "not-yet-made"},
			}
			warnings := testkit.Must(Protect(t.Context(), w.store, application))
			testkit.Equal(t, "its sync options", test.want, w.annotation(theSettings, manifest.SyncOptionsAnnotation))
			testkit.Equal(t, "there is a warning", test.wantWarning, finding.Has(warnings, finding.KeepPolicy))

			version := w.get(theSettings).GetResourceVersion()
			testkit.Must(Protect(t.Context(), w.store, application))
			testkit.Equal(t, "the version after a second call", version, w.get(theSettings).GetResourceVersion())
		})
	}
}

func TestOnlyATrackedCRDOfTheCRDsDirectoryIsKept(t *testing.T) {
	p := protector{application: &argov1.Application{}}
	for name, test := range map[string]struct {
		annotations map[string]string
		want        bool
	}{
		"one that Argo CD tracks": {map[string]string{trackingAnnotation: "web"}, true},
		"one that it does not":    {nil, false},
		"one from a template":     {map[string]string{trackingAnnotation: "web", helmReleaseAnnotation: "web"}, false},
	} {
		crd := &metav1.PartialObjectMetadata{Annotations: test.annotations}
		crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		testkit.Equal(t, name, test.want, testkit.Must(p.isKept(crd)))
	}
}

func TestCutoverProtectsWhatIsKeptAtEitherEnd(t *testing.T) {
	w := started(t, worldOptions{chart: keptChart})
	testkit.Equal(t, "after start", protected+" IgnoreExtraneous",
		w.annotation(theSettings, manifest.SyncOptionsAnnotation)+" "+w.annotation(theSettings, manifest.CompareOptionsAnnotation))

	w = started(t, worldOptions{})
	w.patch(theSettings, "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	w.expect(Cutover.Finish, StateFinished)
	testkit.Equal(t, "marked since start", protected, w.annotation(theSettings, manifest.SyncOptionsAnnotation))
	testkit.Equal(t, "it prunes", "true", w.field(theApplication, "spec", "syncPolicy", "automated", "prune"))
}

func TestFinishedApplicationDoesNotPruneBesideAnUnprotectedObject(t *testing.T) {
	w := started(t, worldOptions{chart: strings.Replace(keptChart, "keep", "keep, argocd.argoproj.io/sync-options: Validate=false", 1)})
	w.expect(Cutover.Finish, StateFinished)
	testkit.Equal(t, "the live Application", "map[]", w.field(theApplication, "spec", "syncPolicy", "automated"))
	file := testkit.Must(os.ReadFile(filepath.Join(w.cutover.Dir, "applications/web.yaml")))
	testkit.Equal(t, "its file prunes", false, strings.Contains(string(file), "prune: true"))
}
