package cutover_test

import (
	"context"
	"fmt"
	"log"

	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func ExampleConvert() {
	ctx := context.Background()
	source, err := fluxrepo.Read(ctx, []string{"testdata/twins.yaml"}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// The directory already has an Application for the first release, which so keeps its short name.
	opts := cutover.Options{Dir: "testdata/first-release",
		NoRender: true}
	migration, err := cutover.Convert(ctx, source, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, release := range migration.Releases {
		fmt.Println(release.Namespace, release.Application.Name)
	}
	// Output:
	// retail shop
	// outlet outlet-shop
}

func ExampleMigration_Unfilled() {
	ctx := context.Background()
	source, err := fluxrepo.Read(ctx, []string{"testdata/twins.yaml"}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var opts cutover.Options
	opts.NoRender = true
	migration, err := cutover.Convert(ctx, source, opts)
	if err != nil {
		log.Fatal(err)
	}
	secrets, err := migration.Unfilled()
	fmt.Println(secrets[0].GetAnnotations(), err)
	// Output: map[argobridge.github.io/fill:username password] <nil>
}

func ExampleKustomization() {
	ctx := context.Background()
	source, err := fluxrepo.Walk(ctx, "testdata/whole", "cluster", fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	migration, err := cutover.Convert(ctx, source, cutover.Options{Kustomizations: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range migration.Kustomizations {
		if k.Application == nil {
			fmt.Println(k.Name, k.Findings[0].Code)
			continue
		}
		fmt.Println(k.Name, k.Application.Spec.Source.Path, k.Application.Spec.Source.Kustomize.Namespace)
	}
	fmt.Println(migration.ArgoCDConfig())
	// Output:
	// flux-system nothing-to-apply
	// shop shop retail
	// map[]
}
