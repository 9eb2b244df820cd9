package plugin_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// Without a cluster, the plugin renders what Git alone decides.
func ExamplePlugin_Walk() {
	repository := fstest.MapFS{
		"cluster/site.yaml": {Data: []byte(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: flux-system, name: site}
spec:
  path: ./site
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {DOMAIN: example.com}}`)},
		"site/site.yaml": {Data: []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: site}, data: {host: "www.${DOMAIN}"}}`)},
	}
	config := plugin.Config{RepoURL: "https://git.example.com/fleet.git", Revision: "main", Entry: "cluster", Root: "prod", Projects: []string{"default"}}
	p, err := plugin.New(config, plugin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	tree, err := p.Walk(ctx, plugin.Revision{Files: repository})
	if err != nil {
		log.Fatal(err)
	}
	nodes, err := tree.Nodes(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range nodes {
		rendering, err := tree.Render(ctx, node.Application, apprender.Capabilities{})
		if err != nil {
			log.Fatal(err)
		}
		object := rendering.Objects[0]
		fmt.Println(node.Application.Name, "renders", object.GetKind(), object.GetName())
		if data, hasData := object.Object["data"]; hasData {
			fmt.Println(data)
		}
	}
	// Output:
	// prod renders Application site
	// site renders ConfigMap site
	// map[host:www.example.com]
}
