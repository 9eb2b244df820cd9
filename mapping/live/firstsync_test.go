package live

import (
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestFirstSyncIsTriedInItsOwnApplyMode(t *testing.T) {
	const (
		lastApplied = `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data": {"added": "x"}}'}}, `
		serverSide  = "install: {serverSideApply: true}, upgrade: {serverSideApply: enabled}"
	)
	for name, test := range map[string]struct {
		spec, manager, patch string
		isRemoved            bool
	}{
		"client-side, after kubectl patch":        {manager: "kubectl-patch"},
		"client-side, after kubectl apply":        {manager: kubectlManager, patch: lastApplied, isRemoved: true},
		"server-side, after kubectl patch":        {spec: serverSide, manager: "kubectl-patch"},
		"server-side, after kubectl apply":        {spec: serverSide, manager: kubectlManager, isRemoved: true},
		"server-side, after another tool's apply": {spec: serverSide, manager: "tool", patch: lastApplied, isRemoved: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{spec: test.spec})
			w.patchAs(test.manager, theSettings, test.patch+"data: {added: hunter2}")
			if !test.isRemoved {
				w.expect(Cutover.Verify, StateFlux)
				return
			}
			refusal := w.expect(Cutover.Verify, StateFlux, finding.ManifestDiffers).Findings[0]
			testkit.Equal(t, "the field", "/data/added", refusal.Field)
			testkit.Equal(t, "the value is shown", false, strings.Contains(refusal.String(), "hunter2"))
		})
	}
}

func TestFirstSyncThatCannotBeTriedHasNotPassed(t *testing.T) {
	for code, failure := range map[string]error{
		finding.NotCompared:  apierrors.NewForbidden(schema.GroupResource{}, "hunter2", nil),
		finding.ApplyRefused: apierrors.NewInvalid(schema.GroupKind{}, "hunter2", nil),
	} {
		w := newWorld(t, worldOptions{})
		w.dryRunFailure = failure
		refusal := w.expect(Cutover.Start, StateFlux, code).Findings[0]
		testkit.Equal(t, "the server's message is shown", false, strings.Contains(refusal.Message, "hunter2"))
	}
}

func TestFirstSyncKeepsWhatARuleIgnores(t *testing.T) {
	w := newWorld(t, worldOptions{spec: "driftDetection: {mode: enabled, ignore: [{paths: [/data/size], target: {kind: ConfigMap}}]}"})
	w.patch(theSettings, "data: {size: large}")
	w.expect(Cutover.Verify, StateFlux)
}

func TestOnlyAHarmlessLineBreakPasses(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  text: |"
	for text, refusals := range map[string][]string{"    one\n    two": nil, "    password": {finding.ManifestDiffers}} {
		w := newWorld(t, worldOptions{chart: head + "\n" + text + "\n", recorded: head + "-\n" + text})
		testkit.Equal(t, text+" is named once", 1, len(slices.DeleteFunc(w.expect(Cutover.Verify, StateFlux, refusals...).Findings,
			func(f finding.Finding) bool { return f.Code != finding.ManifestDiffers })))
	}
}

func TestMigrationDropsOnlyWhatNobodyElseOwns(t *testing.T) {
	entry := func(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	managers := []metav1.ManagedFieldsEntry{
		entry(kubectlManager, "Update", `{"f:shared": {}, "f:own": {}, "f:set": {"v:\"own\"": {}},
			"f:list": {"k:{\"name\":\"own\"}": {".": {}, "f:name": {}}, "k:{\"name\":\"both\"}": {".": {}, "f:own": {}}}}`),
		entry(argoManager, "Apply", `{"f:shared": {}, "f:list": {"k:{\"name\":\"both\"}": {"f:name": {}}}}`),
	}
	object := testkit.Object("apiVersion: v1, kind: A, shared: 1, own: 1, set: [own, other], list: [{name: own}, {name: both, own: 1}]").Object
	for migrates, want := range map[bool]string{
		true:  `{"apiVersion":"v1","kind":"A","list":[{"name":"both"}],"set":["other"],"shared":1}`,
		false: jsontree.Canonical(object),
	} {
		testkit.Equal(t, "what is left", want, jsontree.Canonical(without(object, testkit.Must(droppedByMigration(managers, migrates)))))
	}
}
