package live

import (
	"encoding/base64"
	"fmt"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
)

// twin returns another cluster that was built from the same repository.
func (w *world) twin(opts worldOptions) *world {
	other := newWorld(w.t, opts)
	other.patch("apiVersion: v1, kind: Namespace, metadata: {name: kube-system}", "metadata: {uid: there}")
	return other
}

func TestAStartedReleaseGoesOnOnlyWithTheSameClusters(t *testing.T) {
	for name, mistake := range map[string]func(w, twin *world){
		"another cluster for Flux":    func(w, twin *world) { w.cutover.Argo, w.cutover.Flux = w.cutover.Flux, twin.cutover.Flux },
		"another cluster for Argo CD": func(w, twin *world) { w.cutover.Argo = twin.cutover.Flux },
	} {
		t.Run(name, func(t *testing.T) {
			w := started(t, worldOptions{})
			twin := w.twin(worldOptions{})
			mistake(w, twin)
			w.expect(Cutover.Start, StateStarting, finding.WrongCluster)
			w.expect(Cutover.Finish, StateStarting, finding.WrongCluster)
			w.expect(Cutover.Undo, StateStarting, finding.WrongCluster)
			w.expectFenced()
			twin.expectUntouched()
		})
	}
}

func TestAnApplicationMustNotDeployBesideAnotherArgoCD(t *testing.T) {
	w := newWorld(t, worldOptions{})
	hub := w.twin(worldOptions{})
	w.cutover.Argo = hub.cutover.Flux
	w.expect(Cutover.Start, StateFlux, finding.WrongCluster)
	w.expectUntouched()
	hub.expectUntouched()
}

var toEast = worldOptions{convert: func(opts *cutover.Options) { opts.DestinationName = "east" }}

// registerEast gives Argo CD a cluster whose address does not show which one it is.
func (w *world) registerEast() {
	encode := func(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }
	w.create(fmt.Sprintf("apiVersion: v1, kind: Secret, data: {name: %s, server: %s}, "+
		"metadata: {namespace: argocd, name: east, labels: {argocd.argoproj.io/secret-type: cluster}}",
		encode("east"), encode("https://east.example.com")))
}

func TestADestinationHasToShowThatItIsThisCluster(t *testing.T) {
	const theProbe = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: argobridge-probe-web-here}"
	w := newWorld(t, toEast)
	w.expect(Cutover.Start, StateFlux, finding.WrongCluster)

	w.registerEast()
	var isProbed bool
	w.beforeCreate = func(object client.Object) {
		isProbed = isProbed || object.GetName() == testkit.Object(theProbe).GetName()
	}
	w.expect(Cutover.Start, StateFlux, finding.WrongCluster)
	testkit.Equal(t, "a probe was made", true, isProbed)
	w.expectUntouched()

	w.argoReports = func(status *argov1.ApplicationStatus) {
		if probe := w.get(theProbe); probe != nil {
			status.Resources = append(status.Resources, argov1.ResourceStatus{Kind: "ConfigMap", Name: probe.GetName()})
		}
	}
	w.expect(Cutover.Start, StateStarted)
	testkit.Equal(t, "the probe is left", false, w.get(theProbe) != nil)
}

func TestARemoteReleaseNeedsTheClusterThatHasItsRevision(t *testing.T) {
	w := newWorld(t, toEast)
	w.registerEast()
	w.patch(theRelease, "spec: {kubeConfig: {secretRef: {name: east}}}")
	w.expect(Cutover.Verify, StateFlux, finding.WrongCluster)

	remote := w.twin(worldOptions{})
	w.cutover.Remote = remote.cutover.Flux
	w.expect(Cutover.Verify, StateFlux)
	remote.remove(theRecord)
	w.expect(Cutover.Verify, StateFlux, finding.WrongCluster)
}

func TestAStartedRemoteReleaseGoesOnOnlyWithItsRemoteCluster(t *testing.T) {
	w := started(t, worldOptions{})
	w.patch(theRelease, "spec: {kubeConfig: {secretRef: {name: east}}}")
	w.cutover.Remote = w.twin(worldOptions{}).cutover.Flux
	w.expect(Cutover.Finish, StateStarted, finding.WrongCluster)
	w.expect(Cutover.Undo, StateStarted, finding.WrongCluster)
	w.expectFenced()
}
