package mapping_test

import (
	"context"
	"fmt"
	"log"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func sample() mapping.Input {
	set, err := fluxrepo.Read(context.Background(), []string{"../examples/convert/sample/releases.yaml"}, fluxrepo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return set.Input()
}

func ExampleProject() {
	input := sample()
	release, err := mapping.Project(context.Background(), input.HelmReleases[0], input.Objects, mapping.Options{Project: "retail"})
	if err != nil {
		log.Fatal(err)
	}
	spec := release.Application.Spec
	fmt.Println(spec.Project, spec.Source.RepoURL, spec.Source.Chart, spec.Source.TargetRevision)
	fmt.Println(release.Findings[0].Code, spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output:
	// retail https://charts.example.com shop 1.2.0
	// not-rendered false
}

func ExampleProjectAll() {
	releases, err := mapping.ProjectAll(context.Background(), sample(), mapping.Options{QualifyNames: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(releases[0].Application.Name)
	// Output: retail-shop
}

func ExampleRelease_Attach() {
	releases, err := mapping.ProjectAll(context.Background(), sample(), mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// The caller has rendered releases[0].Chart by its own means, and found that it needs no rule.
	releases[0].Attach(mapping.Rendered{})
	fmt.Println(releases[0].Application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
	// Output: true
}

func ExampleRoot() {
	root, err := mapping.Root("cluster", mapping.Options{Git: mapping.GitLocation{URL: "https://git.example.com/fleet", Path: "argocd"}})
	if err != nil {
		log.Fatal(err)
	}
	manifest, err := mapping.Manifest(root)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.Spec.Source.Path, manifest.GetFinalizers(), manifest.Object["status"])
	// Output: argocd/applications [] <nil>
}
