package conformance

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func TestAliasBombIsRefusedWhereverItStands(t *testing.T) {
	bomb := testkit.AliasBomb()
	quoted, inFlow := strconv.Quote(bomb), strings.Replace(bomb, "\n", ", ", 1)
	const resources = "resources: [all.yaml]\n"
	for name, test := range map[string]struct{ input, kustomization, template string }{
		"in a release": {input: webWith("values: {" + inFlow + "}")},
		"behind valuesFrom": {
			input: webWith("valuesFrom: [{kind: ConfigMap, name: v}]") + holder("ConfigMap", "v", "data: {values.yaml: "+quoted+"}"),
		},
		"in a post-renderer": {input: webWith("postRenderers: [{kustomize: {patches: [{patch: " + quoted + "}]}}]")},
		"in a patch":         {input: webWith(""), kustomization: resources + "patches: [{patch: " + quoted + "}]"},
		"in a patch file":    {input: webWith(""), kustomization: resources + "patches: [{path: bomb.txt}]"},
		"in a kustomization": {input: webWith(""), kustomization: resources + bomb},
		"in a template":      {input: webWith(""), template: "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n" + bomb},
	} {
		parent := document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "namespace: ns, name: apps",
			"spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}")
		files := fstest.MapFS{
			"cluster/apps.yaml":       {Data: []byte(parent)},
			"apps/all.yaml":           {Data: []byte(test.input)},
			"apps/bomb.txt":           {Data: []byte(bomb)},
			"apps/kustomization.yaml": {Data: []byte(max(test.kustomization, resources))},
		}
		set := testkit.Must(fluxrepo.WalkFS(t.Context(), files, "cluster", fluxrepo.Options{}))
		opts := effectCase{template: test.template}.bridgeOptions(t)
		findings := set.Findings
		for _, release := range testkit.Must(bridge.ConvertAll(t.Context(), set.Input(), opts)) {
			findings = append(findings, release.Findings...)
		}
		if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return strings.Contains(f.Message, "aliases expand") }) {
			t.Errorf("%s: got %.2000v", name, findings)
		}
	}
}
