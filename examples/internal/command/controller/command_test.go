package controller

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping"
)

func TestFlags(t *testing.T) {
	for args, want := range map[string]string{
		"run": "", "--argo-dest-name prod run": "",
		"run --mode x": "--mode is", "run --mode managed": "needs --argo-kubeconfig",
		"run --argo-dest-name a --argo-dest-server b": "not both",
		"run --watch-label-selector a=(":              "--watch-label-selector",
	} {
		var c config
		command := &cobra.Command{}
		c.defineFlags(command)
		err := errors.Join(command.ParseFlags(strings.Fields(args)), c.complete())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

// TestStoredNames pins what is written into clusters. None of it may ever change.
func TestStoredNames(t *testing.T) {
	managed := applications{config: &config{mode: modeManaged, clusterName: "eu", unsuffixedCharts: []string{"ace"}}}
	release := types.NamespacedName{Namespace: "ns", Name: "web"}
	got := append(managed.names(release, &mapping.Chart{Name: "web"})[:2],
		managed.names(release, &mapping.Chart{URL: "oci://r/ace"})[0],
		finalizer, clusterAnnotation, inputsAnnotation, specAnnotation, revisionAnnotation, heldAnnotation,
		nameAnnotation)
	want := []string{"web-eu", "ns-web-eu", "web"}
	for name := range strings.FieldsSeq("finalizer cluster inputs spec revision held application") {
		want = append(want, "argobridge.github.io/"+name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
