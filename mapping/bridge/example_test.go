package bridge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const sample = "../../examples/convert/sample"

func ExampleConvertAll() {
	ctx := context.Background()
	set, err := fluxrepo.Read(ctx, []string{sample}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	releases, err := bridge.ConvertAll(ctx, set.Input(), bridge.Options{ChartsDir: sample + "/charts"})
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range releases[0].Application.Spec.IgnoreDifferences {
		fmt.Println(rule.Kind, rule.Name, rule.JSONPointers)
	}
	// Output:
	// Deployment shop [/spec/template/metadata/annotations/checksum~1secret]
	// Secret shop-db [/data/password]
}

func ExampleRender() {
	ctx, opts := context.Background(), bridge.Options{ChartsDir: sample + "/charts"}
	set, err := fluxrepo.Read(ctx, []string{sample}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	release, err := mapping.Project(ctx, set.Input().HelmReleases[0], set, opts.Options)
	if err != nil {
		log.Fatal(err)
	}
	// A controller renders only if the projection or this revision has changed.
	revision, err := bridge.Resolve(ctx, release, opts)
	fmt.Println(revision, err)
	fmt.Println(bridge.Render(ctx, release, opts), len(release.Application.Spec.IgnoreDifferences))
	// Output:
	// 1.2.0 <nil>
	// <nil> 2
}

func ExampleConvert() {
	ctx := context.Background()
	set, err := fluxrepo.Read(ctx, []string{sample}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// In a controller, a client takes the place of the set.
	release, err := bridge.Convert(ctx, set.Input().HelmReleases[0], set, bridge.Options{ChartsDir: sample + "/charts"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Application.Spec.SyncPolicy.SyncOptions)
	// Output: [RespectIgnoreDifferences=true]
}
