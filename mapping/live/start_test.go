package live

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"os"
	"path/filepath"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

func (w *world) expectUntouched() {
	w.t.Helper()
	testkit.Equal(w.t, "the fence", "", w.annotation(theRelease, cutoverAnnotation)+w.field(theRelease, "spec", "suspend"))
	testkit.Equal(w.t, "there is an Application", false, w.get(theApplication) != nil)
}

func TestStartFencesBeforeItSyncs(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.expect(Cutover.Finish, StateFlux, finding.WrongState)
	w.cutover.DryRun = true
	planned := w.expect(Cutover.Start, StateFlux).Changes
	w.expectUntouched()

	w.cutover.DryRun = false
	made := w.expect(Cutover.Start, StateStarted).Changes
	testkit.Equal(t, "the changes", []string{
		"apply Application web, without automated sync or a finalizer",
		"fence HelmRelease shop/web, so that Flux neither acts on it nor prunes it",
		"keep Flux from pruning Namespace shop",
		"sync Application web, without pruning and without hooks",
	}, made)
	testkit.Equal(t, "those of the dry run", made, planned)
	testkit.Equal(t, "its powers", "", w.field(theApplication, "spec", "syncPolicy", "automated")+w.field(theApplication, "metadata", "finalizers"))
	testkit.Equal(t, "the changes of a second start", 0, len(w.expect(Cutover.Start, StateStarted).Changes))
}

func TestStartRefuses(t *testing.T) {
	for name, test := range map[string]struct{ object, patch, want string }{
		"a release that is not Ready": {theRelease, `status: {conditions: [{type: Ready, status: "False"}]}`, finding.NotReady},
		"an object that only Flux has": {
			theRelease, "status: {inventory: {entries: [{id: shop_more__Secret, v: v1}]}}", finding.InventoryDiffers,
		},
		"a release that runs other values":       {theRelease, running("1.0.0", map[string]any{"size": "large"}), finding.ValuesDiffer},
		"a release that runs another version":    {theRelease, running("0.9.0", map[string]any{}), finding.VersionDiffers},
		"a release that has never been deployed": {theRelease, "status: {history: null}", finding.NotCompared},
		"a change by hand":                       {theSettings, "data: {size: large}", finding.ManifestDiffers},
		"another cluster's path":                 {theKustomization, "spec: {path: ./east}", finding.WrongCluster},
		"a forbidden repository":                 {theProject, "spec: {sourceRepos: ['https://other.example.com']}", finding.ForbiddenByProject},
		"a forbidden namespace":                  {theProject, "spec: {destinations: [{namespace: other, server: '*'}]}", finding.ForbiddenByProject},
		"a forbidden kind":                       {theProject, "spec: {namespaceResourceBlacklist: [{group: '', kind: ConfigMap}]}", finding.ForbiddenByProject},
		"a Namespace that Git wants pruned": {
			theNamespace, "metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}}", finding.KeepPolicy,
		},
		"an object that the sync makes anew": {
			theSettings, "metadata: {annotations: {argocd.argoproj.io/sync-options: 'Replace=true,Force=true'}}", finding.ManifestDiffers,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{})
			w.patch(test.object, test.patch)
			w.expect(Cutover.Verify, StateFlux, test.want)
			w.expect(Cutover.Start, StateFlux, test.want)
			w.expectUntouched()
		})
	}
}

func TestStartRefusesWhatArgoCDIsNotPreparedFor(t *testing.T) {
	for name, test := range map[string]struct {
		world worldOptions
		want  string
	}{
		"a project that does not exist": {worldOptions{convert: func(opts *cutover.Options) { opts.Project = "absent" }}, finding.ForbiddenByProject},
		"a wrapper without Helm in kustomize": {
			worldOptions{spec: "postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"}, finding.EnableHelm,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.world)
			w.expect(Cutover.Start, StateFlux, test.want)
			w.expectUntouched()
		})
	}
}

func TestStartRefusesARenderThatIsNotHelmsRecord(t *testing.T) {
	w := newWorld(t, worldOptions{recorded: strings.Replace(settingsChart, "small", "large", 1)})
	testkit.Equal(t, "the field", "/data/size", w.expect(Cutover.Start, StateFlux, finding.ManifestDiffers).Findings[0].Field)
	w.expectUntouched()
}

func TestStartRefusesAReleaseThatHelmKnowsByAnotherName(t *testing.T) {
	w := newWorld(t, worldOptions{spec: "releaseName: renamed"})
	testkit.Equal(t, "the field", "/spec/releaseName", w.expect(Cutover.Start, StateFlux, finding.ValuesDiffer).Findings[0].Field)
	w.expectUntouched()
}

func TestStartDoesNotSyncAReleaseThatFluxHasUpgradedMeanwhile(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.beforeCreate = func(client.Object) { w.patch(theRelease, running("1.1.0", map[string]any{})) }
	w.expect(Cutover.Start, StateStarting, finding.WrongState)
	testkit.Equal(t, "Argo CD's mark", "", w.annotation(theSettings, trackingAnnotation))
}

func TestStartTakesNoApplicationOfTheSameReleaseInAnotherCluster(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.create(theApplication + ", spec: {destination: {server: 'https://east.example.com'}}")
	w.patch(theApplication, "metadata: {annotations: {argobridge.github.io/helmrelease: shop/web}}")
	w.expect(Cutover.Start, StateFlux, finding.OtherCluster)
	testkit.Equal(t, "its destination", "https://east.example.com", w.field(theApplication, "spec", "destination", "server"))
}

func TestStartNeedsTheRecordOfTheConversion(t *testing.T) {
	for name, damage := range map[string]func(file string){
		"removed": func(file string) { testkit.Check(os.Remove(file)) },
		"broken":  func(file string) { testkit.Check(os.WriteFile(file, []byte("{"), 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{})
			damage(filepath.Join(w.cutover.Dir, outdir.RecordFile("web")))
			w.expect(Cutover.Start, StateFlux, finding.InvalidInput)
			w.expectUntouched()
		})
	}
}

func TestStartRefusesRulesThatWereMadeForAnotherCluster(t *testing.T) {
	for name, convert := range map[string]func(*cutover.Options){
		"another Kubernetes":            func(opts *cutover.Options) { opts.KubeVersion = "1.31.0" },
		"an API that the cluster lacks": func(opts *cutover.Options) { opts.APIVersions = []string{"example.com/v1"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{convert: convert})
			w.expect(Cutover.Start, StateFlux, finding.ClusterDiffers)
			w.expectUntouched()
		})
	}
}

func TestStartRefusesWhatTheConversionHasHeld(t *testing.T) {
	const hook = `
---
{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}, stringData: {key: "{{ uuidv4 }}"}}`
	w := newWorld(t, worldOptions{recorded: settingsChart, chart: settingsChart + hook})
	w.expect(Cutover.Start, StateFlux, finding.UnstableHook)
	w.expectUntouched()
}

func TestStartRefusesAReleaseThatNobodyHasRendered(t *testing.T) {
	w := newWorld(t, worldOptions{convert: func(opts *cutover.Options) { opts.NoRender = true }})
	w.cutover.ChartsDir, w.cutover.Fetcher = "", fetch.New(fetch.Options{Offline: true})
	w.cutover.Accept = []string{finding.RenderFailed}
	w.expect(Cutover.Start, StateFlux, finding.MissingRule)
	w.expectUntouched()
}

func TestStartFencesNothingForAnApplicationThatArgoCDObjectsTo(t *testing.T) {
	for condition, want := range map[string]string{
		argov1.ApplicationConditionSharedResourceWarning: finding.SharedOwnership,
		argov1.ApplicationConditionComparisonError:       finding.RenderFailed,
	} {
		w := newWorld(t, worldOptions{})
		w.argoReports = func(status *argov1.ApplicationStatus) {
			status.Conditions = []argov1.ApplicationCondition{{Type: condition}}
		}
		w.expect(Cutover.Start, StateStarting, want)
		testkit.Equal(t, "the fence", "", w.field(theRelease, "spec", "suspend"))
	}
}

func TestAFailedSyncNamesItsObjectAndCannotBeFinished(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.argoReports = func(status *argov1.ApplicationStatus) {
		if state := status.OperationState; state != nil {
			state.Phase = "Failed"
			state.SyncResult = &argov1.SyncOperationResult{Resources: argov1.ResourceResults{
				{Kind: "Service", Name: "fine", Status: "Synced"}, {Kind: "ConfigMap", Name: "settings", Status: "SyncFailed", Message: "denied"},
			}}
		}
	}
	failure := w.expect(Cutover.Start, StateStarting, finding.StepFailed).Findings[0].Message
	if !strings.Contains(failure, "ConfigMap settings: denied") {
		t.Errorf("the failure does not name the object: %s", failure)
	}
	w.removeFromGit()
	w.expect(Cutover.Finish, StateStarting, finding.WrongState)
}

func TestStartWaitsUntilGitHasTheValuesFile(t *testing.T) {
	w := newWorld(t, worldOptions{spec: "values: {unused: 1}", convert: func(opts *cutover.Options) { opts.ValuesFiles = true }})
	w.patch(theRelease, running("1.0.0", map[string]any{"unused": 1}))
	testkit.Write(w.cutover.Dir, map[string]string{helmrelease.ValuesFile("web"): "unused: 1 # An edit.\n"})
	w.expect(Cutover.Start, StateFlux, finding.NotPushed)
	w.expectUntouched()
	w.git.Commit(nil)
	w.expect(Cutover.Start, StateStarted)
}

func TestNamespaceOfAClusterScopedObjectIsNoDifference(t *testing.T) {
	w := newWorld(t, worldOptions{chart: "{apiVersion: v1, kind: Namespace, metadata: {name: made}}"})
	w.patch(theRelease, "status: {inventory: {entries: [{id: shop_made__Namespace, v: v1}]}}")
	w.expect(Cutover.Verify, StateFlux)
}

func TestStartDoesNotSyncBehindAFenceThatDidNotHold(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.webhook = func(patch string) string { return strings.Replace(patch, `"suspend":true`, `"suspend":false`, 1) }
	w.expect(Cutover.Start, StateStarting, finding.StepFailed)
	testkit.Equal(t, "Argo CD's mark", "", w.annotation(theSettings, trackingAnnotation))
}

func TestStartDoesNotGoOnWithAnApplicationThatWasArmed(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.beforeCreate = func(object client.Object) { object.SetFinalizers([]string{"resources-finalizer.argocd.argoproj.io"}) }
	w.expect(Cutover.Start, StateStarting, finding.StepFailed)
	testkit.Equal(t, "the fence", "", w.field(theRelease, "spec", "suspend"))
}

func TestWhatAnotherHasJustCreatedIsLookedAt(t *testing.T) {
	w := &world{t: t, store: newStore()}
	m := newMove(&run{Argo: w.connect()}, outdir.Entry{})
	project := &argov1.AppProject{}
	project.Namespace, project.Name = "argocd", "red"
	project.Spec.DestinationServiceAccounts = []argov1.ApplicationDestinationServiceAccount{{DefaultServiceAccount: "red"}}
	w.create("apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: red}")
	testkit.Equal(t, "a project without the account is refused", true, m.createProject(t.Context(), &verification{project: project}) != nil)

	const repository = "apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: charts}"
	w.beforeCreate = func(client.Object) { w.create(repository) }
	secret := &corev1.Secret{Data: map[string][]byte{"url": []byte("u")}}
	secret.Namespace, secret.Name = "argocd", "charts"
	testkit.Check(ApplyRepository(t.Context(), m.Argo.client, secret, nil))
	testkit.Equal(t, "the repository's URL", "dQ==", w.field(repository, "data", "url"))
}

func TestStartLeavesFluxAloneWhileArgoCDIsDown(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.isArgoDown = true
	w.expect(Cutover.Start, StateStarting, finding.StepFailed)
	testkit.Equal(t, "the fence", "", w.field(theRelease, "spec", "suspend"))
}

func TestEachNamespaceOfTheReleaseIsGuarded(t *testing.T) {
	w := newWorld(t, worldOptions{chart: settingsChart + `
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: applied, name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: generated, name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: plain, name: a}}`})
	w.create("apiVersion: v1, kind: Namespace, metadata: {name: applied, labels: {" + appliedByApps + "}}")
	w.create("apiVersion: v1, kind: Namespace, metadata: {name: generated, labels: {resourceset.fluxcd.controlplane.io/name: set}}")
	w.create("apiVersion: v1, kind: Namespace, metadata: {name: plain}")
	guards := func() (all []map[string]string) {
		for _, name := range []string{"shop", "applied", "generated", "plain"} {
			all = append(all, w.get("apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}").GetAnnotations())
		}
		return all
	}
	w.expect(Cutover.Start, StateStarted)
	testkit.Equal(t, "after start", []map[string]string{
		{pruneAnnotation: disabled}, {pruneAnnotation: disabled}, {resourceSetPruneAnnotation: disabled}, nil,
	}, guards())
	w.expect(Cutover.Undo, StateFlux)
	testkit.Equal(t, "after undo", make([]map[string]string, 4), guards())
}

func TestStartWaitsForTheCredentialsThatFluxHas(t *testing.T) {
	w := newWorld(t, worldOptions{source: "secretRef: {name: login}"})
	w.expect(Cutover.Start, StateFlux, finding.RepositoryCredentials)
	w.expectUntouched()

	const login = "apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: login, labels: {argocd.argoproj.io/secret-type: repository}}"
	w.create(login + ", data: {url: aHR0cDovLzEyNy4wLjAuMTox, username: dQ==, password: cA==}")
	w.expect(Cutover.Start, StateStarted)
}

func TestStartTakesNoApplicationOfAnother(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.create(theApplication + ", spec: {project: theirs, destination: {server: 'https://kubernetes.default.svc'}}")
	w.expect(Cutover.Start, StateFlux, finding.NameCollision)
	testkit.Equal(t, "its project", "theirs", w.field(theApplication, "spec", "project"))
}

func TestStartMakesNoSecondApplication(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.create("apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {destination: {server: 'https://kubernetes.default.svc'}}, " +
		"metadata: {namespace: argocd, name: earlier, annotations: {argobridge.github.io/helmrelease: shop/web}}")
	w.expect(Cutover.Start, StateFlux, finding.DuplicateObject)
	w.expectUntouched()
}

func TestAReleaseWaitsWhileItsDependencyIsInTrouble(t *testing.T) {
	for troubled, want := range map[string][]string{"db": {"error:missing-dependency"}, "unrelated": nil} {
		m := newMove(&run{}, outdir.Entry{Record: &outdir.Record{}, Application: &argov1.Application{}})
		m.original = testkit.Object(theRelease + ", spec: {dependsOn: [{name: db}]}")
		m.troubled.Store(finding.Object{Kind: "HelmRelease", Namespace: "shop", Name: troubled}, 0)
		m.checkDependencies()
		testkit.Equal(t, troubled, want, testkit.Codes(m.findings))
	}
}
