package live

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

func (w *world) expectFenced() {
	w.t.Helper()
	testkit.Equal(w.t, "the HelmRelease is suspended", "true", w.field(theRelease, "spec", "suspend"))
	testkit.Equal(w.t, "Helm's record is there", true, w.get(theRecord) != nil)
}

func TestFinishLeavesOnlyTheWorkloads(t *testing.T) {
	w := started(t, worldOptions{})
	w.expect(Cutover.Finish, StateFinished)
	testkit.Equal(t, "Flux's objects have gone", true, w.get(theRelease) == nil && w.get(theRecord) == nil)
	testkit.Equal(t, "Flux's marks", "", w.annotation(theSettings, helmReleaseAnnotation)+w.get(theSettings).GetLabels()["helm.toolkit.fluxcd.io/name"])
	testkit.Equal(t, "it prunes", "true", w.field(theApplication, "spec", "syncPolicy", "automated", "prune"))
	testkit.Equal(t, "the changes of a second finish", 0, len(w.expect(Cutover.Finish, StateFinished).Changes))
	w.expect(Cutover.Undo, StateFinished, finding.WrongState)
}

func TestFinishDeletesOnlyTheChartThatFluxHasMade(t *testing.T) {
	for status, wantLeft := range map[string]string{"shop/shop-web": theArtifact, "OCIRepository/shop/shop-web": theChart} {
		w := newWorld(t, worldOptions{})
		w.create(theChart)
		w.create(theArtifact)
		w.patch(theRelease, "status: {helmChart: "+status+"}")
		w.expect(Cutover.Start, StateStarted)
		w.removeFromGit()
		w.expect(Cutover.Finish, StateFinished)
		for _, object := range []string{theChart, theArtifact} {
			testkit.Equal(t, status+" leaves "+object, object == wantLeft, w.get(object) != nil)
		}
	}
}

func TestFinishRefuses(t *testing.T) {
	creating := func(object string) func(*world) { return func(w *world) { w.create(object) } }
	const anotherRelease = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: shop, name: other}"
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"while Git has the release": {
			patching(theKustomization, "status: {inventory: {entries: [{id: shop_web_helm.toolkit.fluxcd.io_HelmRelease}]}}"), finding.StillApplied,
		},
		"while Flux cannot fetch":       {patching(theSource, `status: {conditions: [{type: Ready, status: "False"}]}`), finding.UnknownParent},
		"while Flux is still applying":  {patching(theKustomization, `status: {conditions: [{type: Ready, status: Unknown}]}`), finding.UnknownParent},
		"while the source is suspended": {patching(theSource, "spec: {suspend: true}"), finding.UnknownParent},
		"while Flux does not answer":    {func(w *world) { w.isFluxDown = true }, finding.UnknownParent},
		"while a commit is not applied": {patching(theSource, "status: {artifact: {revision: new}}"), finding.UnknownParent},
		"without the Kustomization":     {func(w *world) { w.remove(theKustomization) }, finding.UnknownParent},
		"while something waits for it":  {patching(theKustomization, "spec: {healthChecks: [{kind: HelmRelease, name: web}]}"), finding.StillNeeded},
		"while Argo CD does not answer": {func(w *world) { w.isArgoDown = true }, finding.StepFailed},
		"while an Application applies it": {
			patching(theRelease, "metadata: {annotations: {argocd.argoproj.io/tracking-id: 'root:x/HelmRelease:shop/web'}}"), finding.UnknownParent,
		},
		"while a chart may bring it back": {
			patching(theRelease, "metadata: {labels: {helm.toolkit.fluxcd.io/name: all, helm.toolkit.fluxcd.io/namespace: shop}}"), finding.UnknownParent,
		},
		"while another release depends on it": {creating(anotherRelease + ", spec: {dependsOn: [{name: web}]}"), finding.StillNeeded},
		"while another has its Helm release": {
			creating(anotherRelease + ", status: {storageNamespace: shop, history: [{name: web, namespace: shop, version: 1, status: deployed}]}"),
			finding.SharedOwnership,
		},
		"while it is not Healthy": {
			func(w *world) { w.argoReports = func(s *argov1.ApplicationStatus) { s.Health.Status = "Degraded" } }, finding.NotHealthy,
		},
		"while it is not Synced": {
			patching(theSettings, "metadata: {annotations: {argocd.argoproj.io/tracking-id: null}}"), finding.NotSynced,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := started(t, worldOptions{})
			test.change(w)
			w.expect(Cutover.Finish, StateStarted, test.want)
			w.expectFenced()
		})
	}
}

func TestFinishRefusesWhileAKustomizationThatHasGoneCouldComeBack(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	w.stepOfAll(Cutover.Start)
	w.remove(theKustomization)
	w.create("apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: shop, name: above}, " +
		"status: {inventory: {entries: [{id: shop_apps_kustomize.toolkit.fluxcd.io_Kustomization, v: v1}]}}")
	testkit.Equal(t, "finish", standing{StateStarted, []string{finding.StillApplied}}, w.stepOfAll(Cutover.Finish)["web"])
	w.expectFenced()
}

func TestFinishRefusesAnApplicationThatHasNeverSynced(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.isArgoDown = true
	w.expect(Cutover.Start, StateStarting, finding.StepFailed)
	w.isArgoDown = false
	w.removeFromGit()
	w.remove(theRelease)
	w.cutover.Accept = []string{finding.NotSynced}
	w.expect(Cutover.Finish, StateFinishing, finding.WrongState)
	testkit.Equal(t, "Helm's record is there", true, w.get(theRecord) != nil)
}

func TestFinishWaitsForAParentThatCouldStillBeUndone(t *testing.T) {
	for name, opts := range map[string]worldOptions{"as plain Applications": {movesKustomizations: true}, "on the plugin": {onPlugin: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, opts)
			w.cutover.Only = []string{"HelmRelease/shop/web"}
			w.expect(Cutover.Start, StateStarted)
			w.expect(Cutover.Finish, StateStarted, finding.StillApplied)
			w.cutover.Only = nil
			w.stepOfAll(Cutover.Start)
			w.cutover.Only = []string{"HelmRelease/shop/web"}
			w.expect(Cutover.Finish, StateStarted, finding.StillApplied)
			w.expectFenced()
		})
	}
}

func TestFinishNeedsTheListOfObjectsWhateverIsAccepted(t *testing.T) {
	w := started(t, worldOptions{})
	w.remove(theSettings)
	w.cutover.Accept = []string{finding.NotSynced}
	w.expect(Cutover.Finish, StateStarted, finding.StepFailed)
	w.expectFenced()
}

func TestKustomizationGetsNoFinalizerBesideAnUnprotectedObject(t *testing.T) {
	planned := outdir.Powers{Finalizers: []string{argov1.BackgroundPropagationPolicyFinalizer}}
	m := &planner{kind: kustomizationKind, record: &outdir.Record{Adopted: planned}, desired: &argov1.Application{}, application: &argov1.Application{}}
	testkit.Equal(t, "when all is protected", planned.Finalizers, m.powers(true).Finalizers)
	testkit.Equal(t, "otherwise", nil, m.powers(false).Finalizers)
}

func TestFinishDeletesNoReleaseThatWasResumed(t *testing.T) {
	w := started(t, worldOptions{})
	w.cutover.Progress = func(_ types.NamespacedName, message string) {
		if strings.HasPrefix(message, "delete HelmRelease") {
			w.patch(theRelease, "spec: {suspend: false}")
		}
	}
	w.expect(Cutover.Finish, StateStarting, finding.StepFailed)
	testkit.Equal(t, "it is being deleted", "", w.field(theRelease, "metadata", "deletionTimestamp"))
}

func TestFinishSaysIfAutomatedSyncDidNotStick(t *testing.T) {
	w := started(t, worldOptions{})
	w.webhook = func(patch string) string {
		return strings.Replace(patch, `"automated":{"prune":true}`, `"automated":null`, 1)
	}
	w.expect(Cutover.Finish, StateFinished, finding.StepFailed)
}

func TestFinishMakesADeletedApplicationAnew(t *testing.T) {
	w := started(t, worldOptions{})
	w.remove(theRelease)
	w.remove(theApplication)
	w.expect(Cutover.Start, StateUnknown, finding.WrongCluster)
	w.expect(Cutover.Finish, StateFinished)
	testkit.Equal(t, "Helm's record has gone", true, w.get(theRecord) == nil)

	w.remove(theApplication)
	w.expect(Cutover.Finish, StateUnknown, finding.WrongCluster)
	testkit.Equal(t, "one that was deleted after finish is back", false, w.get(theApplication) != nil)
}

func TestFinishMakesNoApplicationWhereNoneHasSynced(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.remove(theRelease)
	w.removeFromGit()
	testkit.Equal(t, "the changes", 0, len(w.expect(Cutover.Finish, StateUnknown, finding.WrongCluster).Changes))
}
