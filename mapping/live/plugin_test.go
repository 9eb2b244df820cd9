package live

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

const theBootstrap = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: flux-system, name: flux-system}"

// bootstrap creates the Kustomization that applies the entry, with the sources, and returns their file.
func (w *world) bootstrap(gitURL string) string {
	const ownSource = "apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: flux-system, name: flux-system}"
	source := "spec: {url: '" + gitURL + "', ref: {branch: master}}"
	objects := []string{theBootstrap + ", spec: {path: ./cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}", ownSource + ", " + source}
	for _, object := range objects {
		w.create(object)
	}
	w.patch(theSource, source)
	w.patch(theBootstrap, "status: {"+readyFields+", inventory: {entries: [{id: shop_apps_kustomize.toolkit.fluxcd.io_Kustomization, v: v1}]}}")
	w.patch(theKustomization, "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}}")
	return "{" + strings.Join(append(objects, theSource+", "+source), "}\n---\n{") + "}"
}

func allIn(state State) map[string]standing {
	return map[string]standing{"flux-system": {State: state}, "apps": {State: state}, "web": {State: state}}
}

func TestOnThePluginOnlyTheParentGivesAnApplicationItsPowers(t *testing.T) {
	w := newWorld(t, worldOptions{onPlugin: true})
	testkit.Equal(t, "start", allIn(StateStarted), w.stepOfAll(Cutover.Start))
	testkit.Equal(t, "finish", allIn(StateFinished), w.stepOfAll(Cutover.Finish))
	testkit.Equal(t, "the cut-over's mark", "", w.annotation(theApplication, cutoverAnnotation))
	testkit.Equal(t, "automated sync", "", w.field(theApplication, "spec", "syncPolicy", "automated"))

	w.cutover.Only = []string{"shop/web"}
	testkit.Equal(t, "until the parent syncs", []string{finding.NotSynced}, codesOf(w.expect(Cutover.Finish, StateFinished), finding.Warning))
	w.patch(theApplication, "spec: {syncPolicy: {automated: {prune: true}}}")
	testkit.Equal(t, "afterwards", nil, codesOf(w.expect(Cutover.Finish, StateFinished), finding.Warning))
}

func TestThePluginHasToRenderWhatRuns(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"other values":     {patching(theRelease, running("1.0.0", map[string]any{"size": "large"})), finding.ValuesDiffer},
		"another version":  {patching(theRelease, running("0.9.0", map[string]any{})), finding.VersionDiffers},
		"a change by hand": {patching(theSettings, "data: {size: large}"), finding.ManifestDiffers},
		"a release that has left Git": {
			func(w *world) { w.git.Commit(map[string]string{"apps/web.yaml": limitsInGit}) }, finding.RenderFailed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{onPlugin: true})
			test.change(w)
			testkit.Equal(t, "start", standing{StateFlux, []string{test.want}}, w.stepOfAll(Cutover.Start)["web"])
			w.expectUntouched()
		})
	}
}

func TestUndoDeletesThePluginsRecordAndKeepsHelms(t *testing.T) {
	const pluginsRecord = "apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: " + argocd.PluginRecordPrefix + "web}"
	w := newWorld(t, worldOptions{onPlugin: true})
	w.stepOfAll(Cutover.Start)
	w.create(pluginsRecord)
	testkit.Equal(t, "undo", allIn(StateFlux), w.stepOfAll(Cutover.Undo))
	testkit.Equal(t, "the plugin's record is there", false, w.get(pluginsRecord) != nil)
	testkit.Equal(t, "Helm's record is there", true, w.get(theRecord) != nil)
}
