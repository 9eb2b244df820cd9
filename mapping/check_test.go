package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/mapping/finding"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
)

func TestInstanceLabel(t *testing.T) {
	monitor := testkit.Object("kind: ServiceMonitor, spec: {selector: {matchLabels: {app.kubernetes.io/instance: other}}}")
	for version, want := range map[string]string{"3.0": "", "2.14": "HelmRelease ServiceMonitor"} {
		r := project(release("web", fromRepository+", releaseName: other")+repository, mapping.Options{ArgoVersion: version})[0]
		r.Attach(mapping.Rendered{Objects: []*unstructured.Unstructured{monitor}})
		var kinds []string
		for _, f := range r.Findings {
			if f.Code == "instance-label" && f.Severity == finding.Warning {
				kinds = append(kinds, f.Object.Kind)
			}
		}
		testkit.Equal(t, version, strings.Fields(want), kinds)
	}
}

func ExampleDeletion_Finalizers() {
	fmt.Println(mapping.DeletionForeground.Finalizers(), mapping.DeletionNonCascading.Finalizers())
	// Output: [resources-finalizer.argocd.argoproj.io/foreground] []
}
