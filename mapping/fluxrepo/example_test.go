package fluxrepo_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const fleet = "../../examples/convert/testdata/fleet"

func ExampleRead() {
	set, err := fluxrepo.Read(context.Background(), []string{fleet + "/apps/base/shop.yaml"}, fluxrepo.Options{Namespace: "retail"})
	if err != nil {
		log.Fatal(err)
	}
	release := set.Input().HelmReleases[0]
	fmt.Println(release.GetNamespace(), release.GetName())
	// Output: retail shop
}

func ExampleWalk() {
	set, err := fluxrepo.Walk(context.Background(), fleet, "clusters/prod", fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, release := range set.Input().HelmReleases {
		origin := set.Origin(release)
		fmt.Println(release.GetNamespace(), release.GetName(), origin.File, origin.After)
	}
	// Output:
	// retail shop apps/base/shop.yaml [infra/db]
	// infra db infra/db.yaml []
}

func ExampleSet_Applies() {
	const root = "../../examples/convert/testdata/fleet"
	set, err := fluxrepo.Walk(context.Background(), root, "clusters/prod", fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Applies(root+"/clusters/prod/argocd"), set.Applies(root+"/argocd"))
	// Output: true false
}

func ExampleWalkFS() {
	set, err := fluxrepo.WalkFS(context.Background(), os.DirFS(fleet), "clusters/prod", fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(set.Input().HelmReleases))
	// Output: 2
}

func ExampleSet_Builds() {
	set, err := fluxrepo.Walk(context.Background(), fleet, "clusters/prod", fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, build := range set.Builds() {
		fmt.Println(build.Path, len(build.Objects))
	}
	// Output:
	// clusters/prod 4
	// apps/prod 1
	// infra 2
}

func ExampleSet_Removal() {
	set, err := fluxrepo.Walk(context.Background(), fleet, "clusters/prod", fluxrepo.Options{FindOtherEntries: true})
	if err != nil {
		log.Fatal(err)
	}
	removal := set.Removal(set.Input().HelmReleases[0])
	fmt.Println(removal.File)
	fmt.Println(removal.Instruction)
	// Output:
	// apps/base/shop.yaml
	// Delete the file, its line in apps/prod/kustomization.yaml, and any patch for it.
}
