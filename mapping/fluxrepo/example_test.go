package fluxrepo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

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

func ExampleEntries() {
	entries, err := fluxrepo.Entries(os.DirFS(fleet))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entries)
	// Output: [clusters/prod]
}

func ExampleSet_Unused() {
	opts := fluxrepo.Options{Variables: map[string]string{"DOMIAN": "example.com"}}
	set, err := fluxrepo.Walk(context.Background(), fleet, "clusters/prod", opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range set.Unused() {
		fmt.Println(f.Code, f.Object)
	}
	// Output: unused-option Variable DOMIAN
}

func ExampleSet_MissingVariables() {
	helmRelease := `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop},
  spec: {values: {host: "shop.${DOMAIN}", zone: "${ZONE}"}}}`
	set, err := fluxrepo.Read(context.Background(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(helmRelease)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.MissingVariables())
	// Output: [DOMAIN ZONE]
}
