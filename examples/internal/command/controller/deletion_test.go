package controller

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestDeletion(t *testing.T) {
	for name, test := range map[string]struct {
		spec               string
		deletesApplication bool
	}{
		"a release":           {spec: "{}", deletesApplication: true},
		"a suspended release": {spec: `{"suspend": true}`},
	} {
		r := newRig(t, "")
		r.addRelease("web", "")
		r.reconcile("web")
		before := r.application("web")
		r.patchSpec("web", test.spec)
		testkit.Check(r.flux.Delete(t.Context(), r.release("web").Unstructured))
		r.reconcile("web")
		after := r.application("web")
		testkit.Equal(t, name+" deletes its Application", test.deletesApplication, after.DeletionTimestamp != nil)
		testkit.Equal(t, name+" deletes its workloads", test.deletesApplication, !after.Spec.SyncPolicy.SyncOptions.HasOption("Delete=false"))
		testkit.Equal(t, name+" waits for that", test.deletesApplication, r.release("web").GetName() != "")

		r.warnOfDeletion(t.Context(), before, after)
		testkit.Equal(t, name+" gets a warning", false, strings.Contains(r.takeEvents(), "ApplicationDeleted"))
	}
}

func TestNoApplicationTakesItsWorkloadsWithIt(t *testing.T) {
	for name, spec := range map[string]string{
		"a release": "{}", "a suspended one": `{"suspend": true}`, "one that does not render": `{"values": {"refuse": "no"}}`,
	} {
		r := newRig(t, "")
		expectSpared := func(when string) {
			application := r.application("web")
			testkit.Equal(t, name+when+": the finalizers", 0, len(application.Finalizers))
			testkit.Equal(t, name+when+": the option", true, application.Spec.SyncPolicy.SyncOptions.HasOption("Delete=false"))
		}
		r.addRelease("web", "")
		r.reconcile("web")
		expectSpared("")
		r.editApplication("web", func(a *argov1.Application) {
			a.Finalizers, a.Spec.SyncPolicy.SyncOptions = []string{argov1.BackgroundPropagationPolicyFinalizer}, nil
		})
		r.patchSpec("web", spec)
		r.reconcile("web")
		expectSpared(" of the second release")
	}
}

func TestCascadingDeletionByHandIsWarnedOfOnce(t *testing.T) {
	r := newRig(t, "")
	r.addRelease("web", "")
	r.reconcile("web")
	r.editApplication("web", func(a *argov1.Application) { a.Finalizers = []string{argov1.ResourcesFinalizerName} })
	before := r.application("web")
	testkit.Check(r.flux.Delete(t.Context(), r.application("web")))
	deleting := r.application("web")
	r.warnOfDeletion(t.Context(), before, before)
	r.warnOfDeletion(t.Context(), before, deleting)
	r.warnOfDeletion(t.Context(), deleting, deleting)
	testkit.Equal(t, "warnings", 1, strings.Count(r.takeEvents(), "Warning ApplicationDeleted"))
}
